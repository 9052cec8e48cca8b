//! `evals skill`, on a copy of the example project, with its scripts for models.

mod compare;
mod copies;
mod crystallize;
mod files;
mod gate;
mod improve;
mod judge;
mod resume;
mod rules;
mod status;

use std::fs;
use std::ops::{Deref, DerefMut};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Child;

use serde_json::{Value, json};

use crate::support::{EVALS, Ran, Sandbox};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/example-project");
const FILE: &str = ".agents/evals/evals.json";
const TELEMETRY: &str = ".agents/ops/telemetry.json";
const SKILL: &str = ".agents/skills/migrations/SKILL.md";

/// Keeps its prompt, runs the test's script for its role if there is one, and else acts as the
/// example's does. That script has `$prompt`, `$call` (which of its role's calls this is) and
/// `usual`.
const MODEL: &str = r#"
here=${0%/*} role=$1 prompt=$(cat) call=1
while ! mkdir "$here/$role.$call" 2>/dev/null; do call=$((call + 1)); done
printf '%s\n' "$prompt" > "$here/$role.$call/prompt"
usual() { printf '%s\n' "$prompt" | sh "$example/.agents/evals/scripted/$role.sh"; }
keep() { cat > "$here/$role.$call/$1"; }
if [ -f "$here/$role.sh" ]; then . "$here/$role.sh"; else usual; fi
"#;

/// The example project as a repository, in the folder where commands run.
struct Shop(Sandbox);

impl Shop {
    fn new() -> Self {
        let shop = Self(Sandbox::empty());
        shop.write("models/model.sh", format!("example='{EXAMPLE}'{MODEL}"));
        shop.sh(&format!("cp -R '{EXAMPLE}/.' . && git init -q"));
        shop.commit();
        shop
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        Ran::from(self.command("sh", &["-ec", script]).output().unwrap()).ok().stdout
    }

    fn commit(&self) {
        self.sh("git add -A && git commit -qm Shop");
    }

    fn at(&self, file: &str) -> PathBuf {
        self.path("work").join(file)
    }

    fn put(&self, file: &str, content: impl AsRef<[u8]>) {
        self.write(self.at(file), content);
    }

    fn link(&self, file: &str, target: impl Into<PathBuf>) {
        fs::create_dir_all(self.at(file).parent().unwrap()).unwrap();
        symlink(target.into(), self.at(file)).unwrap();
    }

    #[track_caller]
    fn text(&self, file: &str) -> String {
        fs::read_to_string(self.at(file)).unwrap()
    }

    #[track_caller]
    fn json(&self, file: &str) -> Value {
        serde_json::from_str(&self.text(file)).unwrap()
    }

    fn edit(&self, change: impl FnOnce(&mut Value)) {
        let mut file = self.json(FILE);
        change(&mut file);
        self.put(FILE, format!("{file:#}\n"));
    }

    /// Sets fields of the eval add-column.
    fn set(&self, fields: Value) {
        let fields = fields.as_object().unwrap().clone();
        self.edit(|file| file["evals"][0].as_object_mut().unwrap().extend(fields));
    }

    /// Has the agent, the judge or the writer run `script`.
    fn play(&self, role: &str, script: &str) {
        self.write(format!("models/{role}.sh"), script);
    }

    fn model(&self, role: &str) -> String {
        format!("sh {} {role}", self.path("models/model.sh").display())
    }

    /// `evals skill`, the words of `line`, and the scripted models.
    fn arguments(&self, line: &str) -> Vec<String> {
        let roles = ["agent", "judge"]
            .into_iter()
            .chain((!line.starts_with("compare")).then_some("writer"));
        let models = roles.flat_map(|role| [format!("--{role}-command"), self.model(role)]);
        format!("skill {line}").split(' ').map(String::from).chain(models).collect()
    }

    fn start(&self, line: &str) -> Child {
        self.command(EVALS, &[]).args(self.arguments(line)).spawn().unwrap()
    }

    fn skill(&self, line: &str) -> Ran {
        self.start(line).wait_with_output().unwrap().into()
    }

    /// One trial of add-column, as `--json` gives it.
    #[track_caller]
    fn trial(&self, code: i32) -> Value {
        let run = self.skill("run add-column --trials 1 --yes --json").exits(code).json();
        run["evals"][0]["trials"][0].clone()
    }

    /// What each of a role's calls has kept under `name`, in order.
    fn kept(&self, role: &str, name: &str) -> Vec<String> {
        let kept =
            |call| fs::read_to_string(self.path(&format!("models/{role}.{call}/{name}"))).ok();
        (1..=self.calls(role)).filter_map(kept).collect()
    }

    fn prompts(&self, role: &str) -> Vec<String> {
        self.kept(role, "prompt")
    }

    fn calls(&self, role: &str) -> usize {
        (1..).take_while(|call| self.path(&format!("models/{role}.{call}")).exists()).count()
    }

    /// What is left in the temporary folder.
    fn litter(&self) -> usize {
        fs::read_dir(self.path("tmp")).unwrap().count()
    }
}

impl Deref for Shop {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl DerefMut for Shop {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.0
    }
}

/// A judge's script that gives `score` for every dimension, and rules so on one assertion.
fn verdict(score: f64, passed: bool) -> String {
    let dimensions = evals::skills::files::Dimension::ALL.map(|it| (it.to_string(), json!(score)));
    let verdict = json!({
        "dimension_scores": serde_json::Map::from_iter(dimensions),
        "assertions": [{ "passed": passed, "evidence": "seen" }],
        "weighted_total": 1.0,
    });
    format!("echo '{verdict}'")
}

#[track_caller]
fn assert_lacks(whole: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(!whole.contains(part), "{part:?} is in:\n{whole}"));
}
