//! Seeded properties of the formats.

use std::fs;

use evals::cases::{self, Case, Defect, Kind, Reading, Severity, Side, Twin};
use evals::exam::{OpenRun, Run, State};
use evals::results::Ledger;
use evals::score::Review;
use evals::{runner, text};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::{Sandbox, case};

/// The pieces that mean something to one of the formats.
const PIECES: [&str; 44] = [
    "```",
    "````",
    "~~~",
    "```diff",
    "`",
    "# ",
    "## Diff",
    "## Must name",
    "## Context",
    "Must name:",
    "**Notes**",
    "- P1 · a · b",
    "P0",
    "Kind: seeded",
    "---",
    "===",
    "<!--",
    "-->",
    "<b>",
    "](",
    "[",
    "\\",
    "·",
    " · ",
    " - ",
    "|",
    "(",
    ")",
    "@",
    "×",
    ",",
    " ",
    "  ",
    "\t",
    "\r",
    "é",
    "没有",
    "\u{202e}",
    "\x1b[2J",
    "word",
    "none",
    "99999999999999999999",
    "<<<<<<< ",
    "@@ -1 +1 @@",
];

fn phrase(random: &mut ChaCha8Rng) -> String {
    (0..random.random_range(0..5)).map(|_| *PIECES.choose(random).unwrap()).collect()
}

fn lines(random: &mut ChaCha8Rng, markers: &[&str]) -> String {
    (0..random.random_range(0..8))
        .map(|_| format!("{}{}\n", markers.choose(random).unwrap(), phrase(random)))
        .collect()
}

fn any_case(random: &mut ChaCha8Rng) -> Case {
    let diff = |random: &mut ChaCha8Rng| {
        format!("--- a/x.md\n+++ b/x.md\n@@ -1 +1 @@\n+x\n{}", lines(random, &["+", "-", " "]))
    };
    // What must never reach a prompt is marked.
    let secret = |random: &mut ChaCha8Rng| text::one_line(&format!("SECRET{}", phrase(random)));
    let defect = |random: &mut ChaCha8Rng| Defect {
        severity: Severity::P0,
        place: secret(random).replace(['·', '`', '*'], "x"),
        what: secret(random) + "x",
    };
    Case {
        name: "missed-SECRET".into(),
        title: secret(random),
        kind: Kind::Missed,
        source: secret(random) + "x",
        added: "2027-01-04".parse().ok(),
        credit: format!("missed by {}x", secret(random)),
        context: lines(random, &[""]),
        diff: diff(random),
        twin: random.random_bool(0.7).then(|| Twin { note: secret(random), diff: diff(random) }),
        defects: (0..random.random_range(1..4)).map(|_| defect(random)).collect(),
    }
}

#[test]
fn any_case_that_we_write_reads_back_equal_and_no_prompt_holds_its_key() {
    for seed in 0..3000 {
        let case = any_case(&mut ChaCha8Rng::seed_from_u64(seed));
        let file =
            cases::markdown(&case).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{case:?}"));
        let read = Reading::new(&case.name, &file).case.unwrap();
        // A context that would break the file is quoted, and keeps its words.
        let words =
            |context: &str| context.replace('>', " ").split_whitespace().collect::<String>();
        assert_eq!(words(&read.context), words(&case.context), "seed {seed}");
        assert_eq!(read, Case { context: read.context.clone(), ..case }, "seed {seed}");
        assert_eq!(cases::markdown(&read).unwrap(), file, "seed {seed}");
        for paper in [Side::Planted, Side::Clean].into_iter().filter_map(|side| read.paper(side)) {
            assert!(!runner::prompt("Review.", paper).contains("SECRET"), "seed {seed}");
        }
    }
}

/// `text` with a few of its lines dropped, indented, cut or given odd neighbours.
fn damaged(text: &str, random: &mut ChaCha8Rng) -> String {
    let mut all: Vec<String> = text.lines().map(String::from).collect();
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..all.len());
        match random.random_range(0..5) {
            0 => drop(all.remove(at)),
            1 => all[at].insert(0, ' '),
            2 => {
                all[at] = all[at]
                    .chars()
                    .take(random.random_range(0..30))
                    .chain(phrase(random).chars())
                    .collect()
            }
            _ => all.insert(at, phrase(random)),
        }
    }
    all.join("\n")
}

#[test]
fn no_damage_to_a_case_puts_its_key_in_a_diff() {
    let clean = case("seeded-b", "2026-01-02");
    let mut usable = 0;
    for seed in 0..5000 {
        let file = damaged(&clean, &mut ChaCha8Rng::seed_from_u64(seed));
        let Some(case) = Reading::new("seeded-b", &file).case else { continue };
        usable += 1;
        for paper in [Side::Planted, Side::Clean].into_iter().filter_map(|side| case.paper(side)) {
            assert!(
                !runner::prompt("Review.", paper).contains("pays shipping"),
                "seed {seed}:\n{file}"
            );
            assert!(
                !paper.diff.contains("As shipped") && !paper.diff.contains("Shipping is free"),
                "seed {seed}:\n{file}"
            );
            assert!(
                !(paper.diff.contains("> 50") && paper.diff.contains(">= 50")),
                "seed {seed}:\n{file}"
            );
        }
    }
    assert!(usable > 2000, "{usable}");
}

#[test]
fn no_text_makes_a_parser_panic() {
    let block = "## 2027-01-04 · a · b · c\n- Recall: 2/3\n- False alarms: 2 on 3 (x ×2)\n- Misses: y (P1 · f)\n- Instructions: i @ 12\n- Cases: x@1, y@2\n- Deposited: z@3\n- Run: r\n";
    let mut blocks = 0;
    for seed in 0..3000 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        for text in [lines(random, &["", "- "]), damaged(block, random)] {
            assert!(
                Reading::new("x", &text)
                    .problems
                    .iter()
                    .all(|problem| problem.line <= text.split('\n').count())
            );
            assert!(
                Review::read(&text).findings.iter().all(|finding| !finding.text.contains('\n'))
            );
            blocks += Ledger::read(&text).map_or(0, |ledger| ledger.records().len().min(1));
        }
    }
    assert!(blocks > 500, "{blocks}");
}

#[test]
fn a_journal_cut_at_any_byte_opens_with_all_that_came_before() {
    let sandbox = Sandbox::new();
    sandbox.recorded_exam(&[]);
    let folder = sandbox.run_folder(sandbox.show()["id"].as_str().unwrap());
    let journal = folder.join("journal.jsonl");
    let whole = fs::read(&journal).unwrap();
    let mut reached = (State::Calling, 0);
    for length in 0..=whole.len() {
        fs::write(&journal, &whole[..length]).unwrap();
        // Another test's child may hold the lock for the moment between its fork and its exec.
        let mut run =
            std::iter::repeat_with(|| OpenRun::open(&folder).unwrap()).flatten().next().unwrap();
        let now = (run.state(), run.finished_calls());
        assert!(now >= reached, "at byte {length}");
        reached = now;
        if length % 97 == 0 || whole.get(length) == Some(&b'\n') {
            run.discard().unwrap();
            let again = Run::read(&folder).unwrap();
            assert!(
                again.is_discarded && (again.state(), again.finished_calls()) == now,
                "at byte {length}"
            );
        }
    }
    assert_eq!(reached, (State::Pushed, 6));
}
