//! The same work for `evals`, promptfoo, Inspect and `xargs`: prompts of 20 kB, each handed to a
//! script that sleeps.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::stopwatch::{Lap, median};
use crate::support::{EVALS, Sandbox, case, column};

struct Work {
    sandbox: Sandbox,
    calls: usize,
    /// `None` leaves each tool at its default.
    at_once: Option<&'static str>,
    script: String,
    prompts: Vec<String>,
}

pub fn run() {
    println!("| Work | evals | xargs | promptfoo | Inspect |\n|---|---|---|---|---|");
    for (calls, seconds, at_once) in [(20, 2, None), (20, 2, Some("20")), (200, 0, Some("20"))] {
        let work = Work::new(calls, seconds, at_once);
        let quick = if seconds == 0 { 21 } else { 5 };
        let laps = [
            work.time(quick, || Some(work.evals(&["--yes", "--again"]))),
            work.time(quick, || Some(work.xargs())),
            work.time(3, || work.promptfoo()),
            work.time(3, || work.inspect()),
        ];
        let laps = laps.map(|lap| lap.map_or("not on PATH".into(), |lap| lap.to_string()));
        let width = at_once.map_or("defaults".into(), |n| format!("{n} at once"));
        println!("| {calls} calls of {seconds} s, {width} | {} |", laps.join(" | "));
    }
}

impl Work {
    fn new(calls: usize, seconds: u32, at_once: Option<&'static str>) -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.environment.push(("PATH".into(), std::env::var("PATH").unwrap()));
        for number in 4..=10 {
            sandbox.write_case(
                &format!("seeded-n{number}"),
                case(&format!("seeded-n{number}"), "2026-02-01"),
            );
        }
        sandbox.commit_and_push();
        sandbox.write(
            "work/guide.md",
            "Check each rule of the specification against the diff.\n".repeat(350),
        );
        // The prompt comes on standard input, as a file from xargs, or as an argument from
        // promptfoo.
        let script = format!(
            "case $1 in '') cat;; /*) cat \"$1\";; esac >/dev/null\n\
             sleep {seconds}\nprintf . >> {}\nprintf '## Final findings\\n\
             - none\\n'\n",
            sandbox.path("called").display()
        );
        let script = sandbox.write("work/sleep.sh", script).display().to_string();
        let mut work = Self { sandbox, calls, at_once, script, prompts: Vec::new() };

        let planned =
            crate::support::Ran::from(work.evals(&["--dry-run", "--json"]).output().unwrap())
                .ok()
                .json();
        work.prompts = column(&planned["calls"], "prompt");
        let files =
            work.prompts.iter().enumerate().map(|(number, prompt)| {
                work.sandbox.write(format!("work/prompts/{number}"), prompt)
            });
        work.sandbox.write(
            "work/list",
            files.map(|file| format!("{}\n", file.display())).collect::<String>(),
        );
        work
    }

    /// Also makes sure that the tool made every call, each time.
    fn time(&self, times: usize, command: impl Fn() -> Option<Command>) -> Option<Lap> {
        command()?;
        let called = self.sandbox.write("called", "");
        let lap = median(times, || command().unwrap());
        assert_eq!(fs::read(called).unwrap().len(), self.calls * (times + 1));
        Some(lap)
    }

    /// Always at its defaults.
    fn evals(&self, more: &[&str]) -> Command {
        let (script, trials) = (format!("sh {}", self.script), (self.calls / 20).to_string());
        let mut command =
            self.sandbox.command(EVALS, &["run", "reviewer", "acme", "model-1", "high"]);
        command
            .args(["--command", &script, "--instructions", "guide.md", "--trials", &trials])
            .args(more);
        command
    }

    /// Always 20 at once: it is the floor.
    fn xargs(&self) -> Command {
        let mut command =
            self.sandbox.command("xargs", &["-P", "20", "-n", "1", "sh", &self.script]);
        command.stdin(fs::File::open(self.sandbox.path("work/list")).unwrap());
        command
    }

    fn promptfoo(&self) -> Option<Command> {
        which::which("promptfoo").ok()?;
        let tests: Vec<_> =
            self.prompts.iter().map(|prompt| json!({ "vars": { "prompt": prompt } })).collect();
        let config = json!({
            "prompts": ["{{prompt}}"],
            "providers": [format!("exec: sh {}", self.script)],
            "tests": tests,
        });
        self.sandbox.write("work/promptfoo.json", config.to_string());
        let mut command = self
            .sandbox
            .command("promptfoo", &["eval", "-c", "promptfoo.json", "--no-cache", "--no-table"]);
        command.args(self.at_once.into_iter().flat_map(|n| ["--max-concurrency", n]));
        command.envs(
            ["TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION"]
                .map(|name| (format!("PROMPTFOO_DISABLE_{name}"), "1")),
        );
        Some(command)
    }

    fn inspect(&self) -> Option<Command> {
        which::which("inspect").ok()?;
        self.sandbox.write("work/task.py", include_str!("inspect_task.py"));
        let (prompts, script) = (
            format!("prompts={}", self.sandbox.path("work/prompts").display()),
            format!("script={}", self.script),
        );
        let mut command = self
            .sandbox
            .command("inspect", &["eval", "task.py", "--model", "none", "--display", "none"]);
        command.args(["-T", &prompts, "-T", &script]);
        command.args(
            self.at_once.into_iter().flat_map(|n| ["--max-samples", n, "--max-subprocesses", n]),
        );
        Some(command)
    }
}
