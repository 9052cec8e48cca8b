//! The commands that call no model: at the usual size, and with one thing at a time made large.

use std::fs;

use crate::stopwatch::median;
use crate::support::{EVALS, Sandbox};

#[derive(Clone, Copy)]
struct Size {
    cases: usize,
    /// Lines of 50 bytes added to each sample's diffs.
    padding: usize,
    findings: usize,
    results: usize,
    runs: usize,
}

const USUAL: Size = Size { cases: 10, padding: 0, findings: 6, results: 30, runs: 30 };

const SIZES: [(&str, Size); 6] = [
    ("usual", USUAL),
    ("100 cases", Size { cases: 100, ..USUAL }),
    ("1 MB diffs", Size { padding: 20_000, ..USUAL }),
    ("200 findings", Size { findings: 200, ..USUAL }),
    ("1,000 results", Size { results: 1000, ..USUAL }),
    ("1,000 runs", Size { runs: 1000, ..USUAL }),
];

/// OLD and NEW stand for the ids of a recorded run and a marked one.
const COMMANDS: [&str; 11] = [
    "list",
    "check acme model-1 high",
    "show",
    "show --json",
    "show --html",
    "mark D1=none",
    "runs",
    "compare OLD NEW",
    "resume",
    "run reviewer acme model-1 high --command true --dry-run",
    "record --run OLD",
];

pub fn run() {
    let worlds = SIZES.map(|(_, size)| world(size));
    println!(
        "| Milliseconds | {} |\n|---|{}",
        SIZES.map(|(name, _)| name).join(" | "),
        "--:|".repeat(SIZES.len())
    );
    for command in COMMANDS {
        let time = |(sandbox, old, new): &(Sandbox, String, String)| {
            let words = format!("{command} --cap 100").replace("OLD", old).replace("NEW", new);
            let lap = median(11, || sandbox.command(EVALS, &words.split(' ').collect::<Vec<_>>()));
            format!("{:.1}", lap.wall.as_secs_f64() * 1e3)
        };
        println!("| `{command}` | {} |", worlds.each_ref().map(time).join(" | "));
    }
}

/// A set made from the samples, with a recorded run and a newer one that is marked.
fn world(size: Size) -> (Sandbox, String, String) {
    let sandbox = Sandbox::new();
    fs::remove_dir_all(sandbox.in_set("")).unwrap();
    evals::cases::samples::install(&sandbox.set()).unwrap();
    let padding: String = (0..size.padding)
        .map(|number| {
            format!(
                "+    total_{number:05} = price_{number:05} * rate(order, {:05})\n",
                number * 7 % 9973
            )
        })
        .collect();
    for file in fs::read_dir(sandbox.in_set(""))
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect::<Vec<_>>()
    {
        let sample =
            fs::read_to_string(&file).unwrap().replace("\n```\n", &format!("\n{padding}```\n"));
        fs::remove_file(&file).unwrap();
        for copy in 0..size.cases / 10 {
            let name = format!("{}-{copy}", file.file_stem().unwrap().display());
            sandbox.write_case(
                &name,
                sample.replace("## Context\n", &format!("## Context\nPart {copy}.\n")),
            );
        }
    }
    sandbox.commit_and_push();

    sandbox.write("reviewer/reply", reply(size.findings));
    sandbox.write("reviewer/review.sh", "cat >/dev/null; cat \"${0%/*}/reply\"");
    let old = sandbox.marked_exam(&["--cap", "100"]);
    let block = sandbox.evals(&["record"]).ok().stdout;
    sandbox.write(sandbox.in_set("RESULTS.md"), format!("{block}\n").repeat(size.results));
    sandbox.commit_and_push();
    let folder = sandbox.run_folder(&old);
    for number in 2..size.runs {
        let id = format!("20260101-{number:04}-000");
        let copy = folder.with_file_name(&id);
        fs::create_dir(&copy).unwrap();
        for file in ["plan.json", "journal.jsonl"] {
            fs::hard_link(folder.join(file), copy.join(file)).unwrap();
        }
        fs::write(
            copy.join("summary.json"),
            fs::read_to_string(folder.join("summary.json")).unwrap().replace(&old, &id),
        )
        .unwrap();
    }
    let new = sandbox.marked_exam(&["--cap", "100"]);
    (sandbox, old, new)
}

/// A section for each finding, and the closing list. One finding in ten is a P1.
fn reply(findings: usize) -> String {
    let words = [
        "cursor", "lock", "retry", "buffer", "token", "stock", "header", "span", "coupon",
        "archive", "booking",
    ];
    let finding = |number: usize| {
        let [one, two, three] = [1, 3, 7].map(|step| words[number * step % words.len()]);
        let severity = if number.is_multiple_of(10) { "P1" } else { "P2" };
        format!(
            "{severity} · src/{one}.rs handle_{two} · the {two} is read before the {three} is \
             checked, in path {number}"
        )
    };
    let detail =
        "When two callers arrive together, the second sees the old value and goes on with it. "
            .repeat(5);
    let body: String =
        (0..findings).map(|number| format!("### {}\n{detail}\n\n", finding(number))).collect();
    let list: String = (0..findings).map(|number| format!("- {}\n", finding(number))).collect();
    format!("{body}## Final findings\n{list}")
}
