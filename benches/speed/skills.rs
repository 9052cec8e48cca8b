//! Skill evals on the example project, with its scripts for models, as it is and with 20,000 more
//! files.

use crate::stopwatch::median;
use crate::support::{EVALS, Ran, Sandbox};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/example-project");

pub fn run() {
    println!(
        "| Project | `skill run`, 3 trials | `skill status` | One `cp -R` and `rm -r` of it |\n\
         |---|--:|--:|--:|"
    );
    for files in [0, 20_000] {
        let sandbox = Sandbox::empty();
        for number in 0..files {
            let line = format!("export const value{number} = compute({number});\n");
            sandbox
                .write(format!("work/src/part{}/file{number}.ts", number % 400), line.repeat(50));
        }
        let sh = |script: &str| sandbox.command("sh", &["-ec", script]);
        let start = format!(
            "cp -R '{EXAMPLE}/.' .; git init -q; git add -A; git -c gc.auto=0 commit -qm Start; \
             git gc -q"
        );
        Ran::from(sh(&start).output().unwrap()).ok();

        let [agent, judge] = ["agent", "judge"]
            .map(|role| format!("--{role}-command=sh {EXAMPLE}/.agents/evals/scripted/{role}.sh"));
        let run = median(3, || {
            sandbox.command(
                EVALS,
                &["skill", "run", "add-column", "--trials=3", "--yes", &agent, &judge],
            )
        });
        let status = median(11, || sandbox.command(EVALS, &["skill", "status"]));
        let copy = median(3, || sh("cp -R . ../tmp/copy; rm -rf ../tmp/copy"));
        println!("| {files} more files | {run} | {:.1?} | {:.2?} |", status.wall, copy.wall);
    }
}
