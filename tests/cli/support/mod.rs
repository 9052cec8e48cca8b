//! A home of its own for each test: a set with a bare remote, and a scripted reviewer.

#![allow(dead_code, reason = "each test binary uses its own part of this")]

mod pty;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

pub use pty::Pty;
use serde_json::Value;
use tempfile::TempDir;

pub const EVALS: &str = env!("CARGO_BIN_EXE_evals");
pub const NO_FINDINGS: &str = "## Final findings\n- none\n";

/// Finds which diff it was given, logs that, and answers from the files that the test wrote.
/// Without one it names each planted defect and passes each twin.
const REVIEWER: &str = r#"
here=${0%/*}
prompt=$(cat)
topic=${prompt##*def fee_}; topic=${topic%%(*}
case $prompt in *"total >= 50"*) side=clean;; *) side=planted;; esac
case $prompt in *"Be lenient"*) arm=lenient;; *) arm=strict;; esac
echo "$topic.$side" >> "$here/started"
printf '%s\n' "$prompt" > "$here/prompt.$topic.$side.$arm"
tries=$(grep -cx "$topic.$side" "$here/started")
for script in all "$side" "$topic.$side" "$side.$arm" "$topic.$side.$arm"; do
    [ -f "$here/$script.sh" ] && . "$here/$script.sh"
done
echo '## Final findings'
case $side in
    planted) echo "- P1 · shop/$topic.py fee_$topic · an order of exactly 50 pays shipping: the comparison is strict";;
    clean) echo '- none';;
esac
"#;

pub struct Sandbox {
    folder: TempDir,
    /// Set after the defaults, for every command.
    pub environment: Vec<(String, String)>,
}

/// A case about `shop/<topic>.py`. Its kind and topic come from its name, such as `seeded-a`.
pub fn case(name: &str, added: &str) -> String {
    let (kind, topic) = name.split_once('-').unwrap();
    let diff = |comparison| {
        format!(
            "```diff\n--- /dev/null\n+++ b/shop/{topic}.py\n@@ -0,0 +1,4 @@\n\
             +def fee_{topic}(total):\n+    if total {comparison} 50:\n+        return 0\n\
             +    return 5\n```\n"
        )
    };
    format!(
        "# TITLE of {topic}\nKind: {kind}\nSource: SOURCE · run {topic} · 1111111..2222222\n\
         Added: {added} · planted by a model\n\n\
         ## Context\nShipping is free from 50 upward.\n\n## Diff\n{}\n## Clean diff\nAs shipped.\n\
         {}\n\
         ## Must name\n\
         - P1 · shop/{topic}.py fee_{topic} · an order of exactly 50 pays shipping, because the \
         comparison is strict\n",
        diff(">"),
        diff(">=")
    )
}

impl Sandbox {
    /// A home with a git identity, and nothing else.
    pub fn empty() -> Self {
        let sandbox = Self { folder: TempDir::new().unwrap(), environment: Vec::new() };
        sandbox.write(
            "home/.gitconfig",
            "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n",
        );
        sandbox.write("reviewer/review.sh", REVIEWER);
        for folder in ["tmp", "work"] {
            fs::create_dir(sandbox.path(folder)).unwrap();
        }
        sandbox
    }

    /// With instructions installed, and a pushed set of `missed-a`, `seeded-b` and `seeded-c`.
    pub fn new() -> Self {
        let sandbox = Self::empty();
        sandbox.write(
            "home/.agents/skills/workflow/references/phase-4-review.md",
            "Review strictly.\n",
        );
        for (name, added) in
            [("missed-a", "2026-01-01"), ("seeded-b", "2026-01-02"), ("seeded-c", "2026-01-03")]
        {
            sandbox.write_case(name, case(name, added));
        }
        sandbox.git_in(&sandbox.path(""), &["init", "-q", "--bare", "remote.git"]);
        sandbox.git(&["init", "-q"]);
        sandbox.git(&["remote", "add", "origin", sandbox.path("remote.git").to_str().unwrap()]);
        sandbox.commit_and_push();
        sandbox
    }

    pub fn path(&self, inside: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(inside)
    }

    pub fn set(&self) -> PathBuf {
        self.path("home/.agents/j-skills-evals")
    }

    pub fn in_set(&self, file: &str) -> PathBuf {
        self.set().join("strict-reviewer").join(file)
    }

    pub fn write(&self, inside: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path("").join(inside);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn write_case(&self, name: &str, content: impl AsRef<[u8]>) {
        self.write(self.in_set(&format!("{name}.md")), content);
    }

    pub fn commit_and_push(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "Cases"]);
        self.git(&["push", "-qu", "origin", "main"]);
    }

    /// Has the reviewer run `script` first for the calls that `on` names: `all`, `planted`,
    /// `a.clean`, `planted.lenient` and so on. `$tries` counts the calls on that diff.
    pub fn script(&self, on: &str, script: &str) {
        self.write(format!("reviewer/{on}.sh"), script);
    }

    pub fn reply(&self, on: &str, reply: impl AsRef<[u8]>) {
        self.write(format!("reviewer/{on}.reply"), reply);
        self.script(on, &format!("cat \"$here/{on}.reply\"; exit"));
    }

    /// The calls that the reviewer has started, such as `a.planted`, in order.
    pub fn calls(&self) -> Vec<String> {
        fs::read_to_string(self.path("reviewer/started"))
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    /// The value of `--command` that runs the scripted reviewer.
    pub fn reviewer(&self) -> String {
        format!("sh {}", self.path("reviewer/review.sh").display())
    }

    /// Nothing of the developer's own reaches a command: no login, no git settings, no vendor CLI
    /// of theirs.
    pub fn variables(&self) -> Vec<(String, String)> {
        let inside = |folder| self.path(folder).display().to_string();
        let defaults = [
            ("HOME", inside("home")),
            ("TMPDIR", inside("tmp")),
            ("PATH", "/usr/bin:/bin".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("LANG", "C.UTF-8".into()),
        ];
        defaults
            .map(|(name, value)| (name.to_owned(), value))
            .into_iter()
            .chain(self.environment.clone())
            .collect()
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(self.variables()).current_dir(self.path("work"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn evals(&self, arguments: &[&str]) -> Ran {
        self.command(EVALS, arguments).output().unwrap().into()
    }

    /// `evals run reviewer acme model-1 high --command <the scripted reviewer>`, then `more`.
    pub fn exam_arguments(&self, more: &[&str]) -> Vec<String> {
        let arguments =
            ["run", "reviewer", "acme", "model-1", "high", "--command", &self.reviewer()];
        arguments.iter().chain(more).map(|word| word.to_string()).collect()
    }

    pub fn exam(&self, more: &[&str]) -> Ran {
        self.start_exam(more).wait_with_output().unwrap().into()
    }

    pub fn start_exam(&self, more: &[&str]) -> Child {
        self.command(EVALS, &[]).args(self.exam_arguments(more)).spawn().unwrap()
    }

    /// Runs the exam, takes every suggestion, calls every alarm false, and returns the run's id.
    pub fn marked_exam(&self, more: &[&str]) -> String {
        let run = self.exam(&[&["--yes", "--json"], more].concat()).ok().json();
        self.mark_as_suggested(&run)
    }

    pub fn mark_as_suggested(&self, run: &Value) -> String {
        let id = run["id"].as_str().unwrap();
        let alarms: Vec<String> =
            column(&run["alarms"], "id").iter().map(|alarm| format!("{alarm}=false")).collect();
        let marks = ["mark", "--run", id, "--rest", "suggested"]
            .into_iter()
            .chain(alarms.iter().map(String::as_str));
        self.evals(&marks.collect::<Vec<_>>()).ok();
        id.to_owned()
    }

    /// As [`Self::marked_exam`], and records it. Returns the block.
    pub fn recorded_exam(&self, more: &[&str]) -> String {
        self.evals(&["record", "--run", &self.marked_exam(more)]).ok().stdout
    }

    pub fn show(&self) -> Value {
        self.evals(&["show", "--json"]).ok().json()
    }

    /// The folder of the run `id`.
    pub fn run_folder(&self, id: &str) -> PathBuf {
        let shelves = fs::read_dir(self.path("home/.local/state/evals/runs")).unwrap();
        shelves.map(|shelf| shelf.unwrap().path().join(id)).find(|folder| folder.exists()).unwrap()
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        self.git_in(&self.set(), arguments)
    }

    pub fn git_in(&self, folder: &Path, arguments: &[&str]) -> String {
        Ran::from(self.command("git", arguments).current_dir(folder).output().unwrap()).ok().stdout
    }

    /// A file of the set's folder, as the remote has it.
    pub fn pushed(&self, file: &str) -> String {
        self.git_in(&self.path("remote.git"), &["show", &format!("main:strict-reviewer/{file}")])
    }
}

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: status.code(), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard output holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert_holds(&self.stdout, text);
        self
    }

    /// Asserts that standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert_holds(&self.stderr, text);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// However the words are spaced or wrapped.
#[track_caller]
pub fn assert_holds(whole: &str, part: &str) {
    assert!(squeezed(whole).contains(&squeezed(part)), "no {part:?} in:\n{whole}");
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One field of each object in a JSON array, as text.
pub fn column(array: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    array.as_array().unwrap().iter().map(|object| text(&object[field])).collect()
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let since = Instant::now();
    while !is_so() {
        assert!(since.elapsed() < Duration::from_secs(60), "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn signal(process: u32, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -s {name} {process}")])
            .status()
            .unwrap()
            .success()
    );
}
