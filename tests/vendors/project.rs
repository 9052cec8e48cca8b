//! A user's repository with one skill and one eval, and a scripted model that works in its copies.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use evals::runner::Cli;
use serde_json::{Map, Value, json};

use crate::server::{Answer, ModelServer, Request};
use crate::support::Ran;
use crate::user::{User, files};

pub struct Project {
    pub user: User,
    pub server: ModelServer,
}

/// What the scripted model knows when it is asked for a turn.
pub struct Scene<'a> {
    /// Of the turn, from 0.
    pub number: usize,
    pub request: &'a Request,
    /// It holds the user's `home`, `tmp`, and the repository in `work`.
    pub root: &'a Path,
    pub copy: &'a Path,
}

pub fn skill(name: &str, words: &str) -> String {
    format!("---\nname: {name}\ndescription: {words}-description\n---\n{words}-body\n")
}

/// What a judge says of an eval with one sentence to check.
pub fn verdict(passed: bool) -> Value {
    let dimensions = "tool_selection argument_extraction result_utilization error_recovery
        plan_coherence task_completion";
    let score = |name: &str| (name.to_owned(), json!(if passed { 1.0 } else { 0.5 }));
    let scores: Map<_, _> = dimensions.split_whitespace().map(score).collect();
    json!({
        "dimension_scores": scores,
        "assertions": [{ "passed": passed, "evidence": "The diff" }],
    })
}

/// Makes the user's folder a repository that holds all its files.
pub fn commit(user: &User) {
    for command in [&["init"][..], &["add", "-A"], &["commit", "-m", "Start"]] {
        user.git_in(&user.path("work"), command);
    }
}

impl Project {
    /// The skill `notes` is in the folder `skill`.
    pub fn new(
        cli: Cli,
        skill: &str,
        script: impl Fn(Scene) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let root = Arc::new(OnceLock::<PathBuf>::new());
        let known = root.clone();
        let server = ModelServer::start(move |number, request| {
            let root = known.wait();
            let mut files =
                files(&root.join("tmp").canonicalize().unwrap()).into_iter().map(|(path, _)| path);
            let marker = files.find(|path| path.ends_with("marker.txt")).expect("a trial's copy");
            script(Scene { number, request, root, copy: marker.parent().unwrap() })
        });
        let user = User::with_programs(cli, &server);
        root.set(user.path("")).unwrap();
        user.write("work/marker.txt", "in the copy\n");
        user.write(format!("work/{skill}/SKILL.md"), self::skill("notes", "ours"));
        user.write(format!("work/{skill}/reference.txt"), "ours-reference\n");
        let evals = json!({
            "schema_version": 2,
            "skills": [{ "name": "notes", "path": skill, "evals": ["task"] }],
            "evals": [{ "id": "task", "name": "task", "task": "Do the task", "assertions": ["CANARY"] }],
        });
        user.write("work/.agents/evals/evals.json", evals.to_string());
        Self { user, server }
    }

    /// Puts the shell code `script` in the place of bubblewrap, except for questions about it.
    pub fn replace_sandbox(&mut self, script: &str) {
        // Claude Code prefers the system's, wherever that is on PATH.
        if self.user.cli == Cli::Claude {
            symlink(which::which("socat").unwrap(), self.user.path("bin/socat")).unwrap();
            self.user.export("PATH", self.user.path("bin").display());
        }
        let real = which::which("bwrap").unwrap();
        let questions = format!("case $1 in --help | --version) exec {real:?} \"$1\";; esac");
        self.user.executable("bin/bwrap", &format!("{questions}\n{script}"));
    }

    /// Runs one trial, with a judge that passes anything.
    pub fn run(&self) -> Ran {
        commit(&self.user);
        let judge = format!("/bin/echo '{}'", verdict(true));
        let agent = ["--agent", &self.user.agent(), "--judge-command", &judge];
        let run = ["skill", "run", "notes", "--trials", "1", "--yes"];
        self.user.evals(&[&run[..], &agent].concat())
    }

    /// The agent's first attempt and its steps, as the journal of the run has them.
    pub fn work(&self, ran: &Ran) -> Value {
        let stored = files(&self.user.path("home/.local/state/evals"));
        let events = stored.iter().flat_map(|(_, text)| text.lines()).flat_map(str::parse::<Value>);
        let mut works = events.filter_map(|event| event.pointer("/answer/agent/work").cloned());
        works.next().unwrap_or_else(|| panic!("no agent was called: {}", ran.stderr))
    }

    /// All that the model was sent in its last request.
    pub fn seen(&self) -> String {
        self.server.requests().last().unwrap().body.to_string()
    }
}
