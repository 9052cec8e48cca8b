//! A scratch home with a set and its remote, and a process of its own for each test.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use evals::git::{Edit, Publication, Published, Push, publish};

pub const RESULTS: &str = "strict-reviewer/RESULTS.md";
pub const HEADING: &str = "# Results\n";
pub const CASE: &str = "strict-reviewer/seeded-one.md";

/// Runs `test` in a copy of this binary with a cleared environment, since git's settings are the
/// process's.
pub fn isolated(test: impl FnOnce()) {
    if let Ok(job) = env::var("TEST_JOB") {
        let (root, publication): (PathBuf, _) = serde_json::from_str(&job).unwrap();
        let outcome = publish(&root, &publication, Push::IfPrivate);
        std::process::exit(match outcome {
            Ok(Published::Pushed { .. }) => 0,
            Ok(_) => 3,
            Err(_) => 2,
        });
    }
    if env::var_os("TEST_HOME").is_some() {
        return test();
    }
    let scratch = tempfile::tempdir().unwrap();
    let home = scratch.path().canonicalize().unwrap();
    write(
        &home.join(".gitconfig"),
        "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n",
    );
    let output = this_test(&[])
        .env_clear()
        .envs([("HOME", &home), ("TEST_HOME", &home), ("TMPDIR", &home)])
        .env("PATH", env::var_os("PATH").unwrap())
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .current_dir(&home)
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
}

fn this_test(wrapper: &[&str]) -> Command {
    let binary = env::current_exe().unwrap();
    let mut words = wrapper.iter().map(Path::new).chain([binary.as_path()]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args(["--exact", thread::current().name().unwrap(), "--include-ignored"]);
    command.stdin(Stdio::null());
    command
}

#[allow(unsafe_code)]
pub fn set_env(name: &str, value: impl AsRef<std::ffi::OsStr>) {
    // SAFETY: the test has its process to itself, and sets variables only while it calls nothing
    // else.
    unsafe { env::set_var(name, value) }
}

pub fn home() -> PathBuf {
    env::var_os("TEST_HOME").unwrap().into()
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn script(path: &Path, body: &str) {
    write(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Blocks share lines, as real ones do, which is what trips a merge by lines.
pub fn block(id: &str) -> String {
    format!("## 2027-01-04 · model\n- Recall: 9/10\n- Run: {id}\n- Verdict: The bar is not met.\n")
}

/// RESULTS.md with these blocks.
pub fn results(ids: &[&str]) -> String {
    ids.iter().fold(HEADING.to_owned(), |text, id| format!("{text}\n{}", block(id)))
}

pub fn record(id: &str) -> Publication {
    let append =
        Edit::Append { path: RESULTS.into(), text: block(id), marker: format!("- Run: {id}\n") };
    Publication { message: format!("Record {id}"), edits: vec![append] }
}

pub fn edits(edits: impl Into<Vec<Edit>>) -> Publication {
    Publication { message: "Change the cases".into(), edits: edits.into() }
}

pub fn create(path: &str, text: &str) -> Edit {
    Edit::Create { path: path.into(), text: text.into() }
}

#[track_caller]
pub fn assert_mentions(text: impl std::fmt::Display, parts: &[&str]) {
    let text = format!("{text:#}");
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} not all in {text:?}");
}

/// A folder under the scratch home.
pub struct Folder(pub PathBuf);

/// A set with RESULTS.md and one case, and the bare remote that it has been pushed to.
pub fn world() -> (Folder, Folder) {
    let (set, remote) = (Folder::new("set"), Folder::new("remote.git"));
    remote.sh("git init -q --bare");
    set.write(RESULTS, HEADING);
    set.write(CASE, "one\n");
    set.write("README.md", "read me\n");
    set.sh(
        "git init -q; git add .; git commit -qm Start; git remote add origin ~/remote.git; git \
         push -qu origin main",
    );
    (set, remote)
}

impl Folder {
    pub fn new(name: &str) -> Self {
        fs::create_dir_all(home().join(name)).unwrap();
        Self(home().join(name))
    }

    pub fn clone_as(&self, name: &str) -> Self {
        let clone = Self::new(name);
        clone.sh(&format!("git clone -q '{}' .", self.0.display()));
        clone
    }

    #[track_caller]
    pub fn bytes(&self, script: &str) -> Vec<u8> {
        let mut shell = Command::new("sh");
        for redirect in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY"] {
            shell.env_remove(redirect);
        }
        let output = shell.args(["-ec", script]).current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        output.stdout
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        String::from_utf8(self.bytes(script)).unwrap()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(&self.0.join(path), content);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.join(path)).unwrap()
    }

    #[track_caller]
    pub fn committed(&self, path: &str) -> String {
        self.sh(&format!("git show 'HEAD:{path}'"))
    }

    pub fn head(&self) -> String {
        self.sh("git rev-parse HEAD").trim().to_owned()
    }

    pub fn status(&self) -> String {
        self.sh("git status --porcelain --untracked-files=all")
    }

    pub fn publish(&self, publication: &Publication, push: Push) -> Published {
        publish(&self.0, publication, push).unwrap()
    }

    #[track_caller]
    pub fn push(&self, publication: &Publication) {
        let outcome = self.publish(publication, Push::IfPrivate);
        assert!(matches!(outcome, Published::Pushed { .. }), "{outcome:?}");
    }

    #[track_caller]
    pub fn stall(&self, publication: &Publication) -> String {
        match self.publish(publication, Push::IfPrivate) {
            Published::Stalled { reason } => reason,
            outcome => panic!("{outcome:?}"),
        }
    }

    /// Another process that publishes, and exits with 0 if it pushed, 2 on an error and 3
    /// otherwise.
    pub fn publisher(&self, wrapper: &[&str], publication: &Publication) -> Command {
        let mut command = this_test(wrapper);
        command.env("TEST_JOB", serde_json::to_string(&(&self.0, publication)).unwrap());
        command.stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// The remote and this copy both hold just these blocks, and git sees nothing left to do.
    #[track_caller]
    pub fn assert_in_step(&self, remote: &Folder, ids: &[&str]) {
        assert_eq!(remote.committed(RESULTS), results(ids));
        assert_eq!(self.read(RESULTS), results(ids));
        assert_eq!(self.head(), remote.head());
        assert_eq!(self.status(), "");
        assert!(!self.sh("git status -sb").contains('['), "ahead or behind");
    }
}

/// Puts a `git` on PATH that notes each subcommand, and returns a function that reads the notes.
pub fn watch_git() -> impl Fn() -> Vec<String> {
    let real = which::which("git").unwrap();
    script(
        &home().join("bin/git"),
        &format!("echo \"$1\" >> {}/calls; exec {} \"$@\"", home().display(), real.display()),
    );
    set_env("PATH", format!("{}/bin:{}", home().display(), env::var("PATH").unwrap()));
    || fs::read_to_string(home().join("calls")).unwrap().lines().map(str::to_owned).collect()
}
