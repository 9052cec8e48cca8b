//! `evals check` and `--top-up`, which work from RESULTS.md alone.

use std::fs;

use crate::support::{NO_FINDINGS, Ran, Sandbox, case};

pub const ROUTING: &str = "| Seat | Model | Trial | Fallbacks |\n|---|---|---|---|\n\
     | Strict reviewer | Anthropic · Opus 5.5 · medium (review: high) | none | OpenAI · GPT-6 · \
     high |\n\n\
     | Seat | Job |\n|---|---|\n| Strict reviewer | Reads every diff |\n";

pub fn record_as(sandbox: &Sandbox, candidate: &str) {
    let reviewer = sandbox.reviewer();
    let arguments: Vec<&str> = ["run", "reviewer", "--yes", "--json", "--command", &reviewer]
        .into_iter()
        .chain(candidate.split(' '))
        .collect();
    let id = sandbox.mark_as_suggested(&sandbox.evals(&arguments).ok().json());
    sandbox.evals(&["record", "--run", &id]).ok();
}

fn check(sandbox: &Sandbox) -> Ran {
    sandbox.evals(&["check", "ACME", "model-1", "high"])
}

#[test]
fn a_result_that_meets_the_bar_passes_on_another_machine() {
    let sandbox = Sandbox::new();
    check(&sandbox).exits(1).prints("never examined");
    sandbox.recorded_exam(&[]);
    fs::remove_dir_all(sandbox.path("home/.local")).unwrap();

    let passed = check(&sandbox)
        .ok()
        .prints("Yes: the bar is met by acme · model-1 · high")
        .prints("references/phase-4-review.md @");
    passed
        .prints("seal not verified · 3 marks from suggestions in bulk")
        .prints("1 result for this candidate");
    assert_eq!(
        sandbox.evals(&["check", "acme", "model-1", "high", "--json"]).ok().json()["meets_bar"],
        true
    );
    for other in
        [["acme", "model-1", "low"], ["acme", "model-10", "high"], ["other", "model-1", "high"]]
    {
        sandbox.evals(&[&["check"], &other[..]].concat()).exits(1).prints("never examined");
    }
    assert!(!sandbox.path("home/.local").exists() && sandbox.calls().len() == 6);
}

#[test]
fn the_newest_result_counts_and_a_lucky_rerun_is_plain() {
    let sandbox = Sandbox::new();
    sandbox.recorded_exam(&[]);
    sandbox.reply("b.planted", NO_FINDINGS);
    sandbox.recorded_exam(&[]);
    check(&sandbox)
        .exits(1)
        .prints("The bar is not met: 1 defect missed.")
        .prints("seeded-b 1 defect missed 1 of 2");
    sandbox.script("b.planted", "");
    sandbox.recorded_exam(&[]);
    check(&sandbox).ok().prints("3 results").prints("seeded-b named 2 of 3");
    sandbox.script("c.clean", "exit 1");
    sandbox.recorded_exam(&[]);
    check(&sandbox).exits(1).prints("1 clean diff not reviewed");
}

#[test]
fn an_old_run_that_is_recorded_late_is_not_the_newest() {
    let sandbox = Sandbox::new();
    let lucky = sandbox.marked_exam(&[]);
    sandbox.reply("b.planted", NO_FINDINGS);
    sandbox.recorded_exam(&["--again"]);
    sandbox.evals(&["record", "--run", &lucky]).ok();
    check(&sandbox).exits(1).prints("1 defect missed");
}

#[test]
fn only_a_change_that_could_affect_a_result_voids_it() {
    let sandbox = Sandbox::new();
    sandbox.recorded_exam(&[]);
    fs::remove_file(sandbox.in_set("seeded-b.md")).unwrap();
    sandbox.write_case(
        "seeded-renamed",
        case("seeded-b", "2026-05-05").replace("TITLE", "A better title").replace('\n', "\r\n"),
    );
    check(&sandbox).ok();

    for (from, to) in [
        ("upward", "and up"),
        ("total > 50", "total > 51"),
        (">= 50:", ">= 50 :"),
        ("is strict", "is wrong"),
    ] {
        sandbox.write_case("seeded-c", case("seeded-c", "2026-01-03").replace(from, to));
        check(&sandbox).exits(1).prints("The case changed since its result: seeded-c.");
    }
    sandbox.write("work/new.md", "Review more strictly.");
    let changed =
        sandbox.evals(&["check", "acme", "model-1", "high", "--instructions", "new.md"]).exits(1);
    changed.prints("The instructions changed since its result: missed-a, seeded-renamed.");
}

#[test]
fn a_missed_case_whose_file_is_broken_still_keeps_the_answer_no() {
    let sandbox = Sandbox::new();
    sandbox.write_case("missed-d", case("missed-d", "2026-02-01"));
    sandbox.reply("d.planted", NO_FINDINGS);
    sandbox.recorded_exam(&[]);
    sandbox.write_case("missed-d", case("missed-d", "2026-02-01").replace("name", "nmae"));
    check(&sandbox).exits(1).prints("now skipped; mend or remove missed-d");
    fs::remove_file(sandbox.in_set("missed-d.md")).unwrap();
    check(&sandbox).ok();
}

#[test]
fn a_top_up_calls_only_the_new_case() {
    let sandbox = Sandbox::new();
    sandbox.recorded_exam(&[]);
    sandbox.exam(&["--top-up", "--yes"]).ok().says("nothing to call");
    sandbox.write_case("missed-d", case("missed-d", "2026-02-01"));
    sandbox.write_case("missed-broken", "# No diff");
    check(&sandbox)
        .exits(1)
        .prints("Never examined: missed-d.")
        .prints("--top-up")
        .prints("Left out missed-broken");
    sandbox.exam(&["--top-up"]).says("2 calls").says("the other 3 cases already have a result");
    assert!(sandbox.recorded_exam(&["--top-up"]).contains("· top-up"));
    assert_eq!(sandbox.calls().len(), 8);
    check(&sandbox).ok();
}

#[test]
fn a_freehand_or_doctored_block_never_passes() {
    let sandbox = Sandbox::new();
    let freehand = "## 2026-10-04 · acme · model-1 · high\n- Recall: 3/3\n- False alarms: 0\n\
                    - Verdict: the bar is met\n";
    sandbox.write(sandbox.in_set("RESULTS.md"), freehand);
    check(&sandbox).exits(1).prints("a freehand block never passes").prints(freehand);

    sandbox.recorded_exam(&[]);
    sandbox.reply("b.planted", NO_FINDINGS);
    sandbox.recorded_exam(&[]);
    let ledger = fs::read_to_string(sandbox.in_set("RESULTS.md")).unwrap();
    sandbox.write(
        sandbox.in_set("RESULTS.md"),
        ledger.replace("seeded-b (P1 · shop/b.py fee_b)", "none"),
    );
    check(&sandbox).exits(1).prints("its totals no longer match its lists");
    let (before, failing) = ledger.rsplit_once("## ").unwrap();
    for (heading, said) in [
        ("## 2027-01-02 · acme · model-1 · high (a bad day)", "1 defect missed"),
        ("## Rerun — 2 Jan 2027 — acme — model-1 — high — again", "1 defect missed"),
        ("Again:", "its totals no longer match"),
    ] {
        sandbox.write(
            sandbox.in_set("RESULTS.md"),
            format!("{before}{heading}\n{}", failing.split_once('\n').unwrap().1),
        );
        check(&sandbox).exits(1).prints(said);
    }
    sandbox.write(sandbox.in_set("RESULTS.md"), format!("```\nleft open\n{ledger}"));
    check(&sandbox).exits(1).prints("1 defect missed");
}

#[test]
fn the_ledger_reads_the_same_however_it_is_saved() {
    let sandbox = Sandbox::new();
    sandbox.reply("b.planted", NO_FINDINGS);
    sandbox.reply("c.clean", "## Final findings\n- P1 · c.py f · one\n- P1 · c.py g · two\n");
    let block = sandbox.recorded_exam(&[]);
    let expected = check(&sandbox).exits(1).prints("1 defect missed, 2 false alarms").stdout;
    let retyped = [
        block.replace("\n- ", "\n* **").replace(": ", ":** "),
        block.replace(" · ", " — ").replace("False alarms", "FALSE ALARMS").replace("acme", "Acme"),
        block.replace(", seeded", ",\n  seeded").replace('_', "\\_").replace("\n- ", "  \n\n- "),
        format!(
            "---\ntitle: Results\n---\n# Results\nA note.\n\n{}",
            block.trim_end().replace("## ", "### ")
        ),
    ];
    for ledger in crate::files::encodings(&block).into_iter().chain(retyped.map(String::into_bytes))
    {
        sandbox.write(sandbox.in_set("RESULTS.md"), &ledger);
        assert_eq!(check(&sandbox).stdout, expected, "{}", String::from_utf8_lossy(&ledger));
    }
    sandbox.write(sandbox.in_set("RESULTS.md"), format!("<<<<<<< HEAD\n{block}"));
    check(&sandbox).exits(2).says("merge conflict");
}

#[test]
fn the_incumbent_is_checked_at_its_review_effort_and_needs_a_verified_seal() {
    let sandbox = Sandbox::new();
    sandbox.evals(&["check"]).exits(2).says("ROUTING.md").says("VENDOR MODEL EFFORT");
    sandbox.write("home/.agents/skills/workflow/ROUTING.md", ROUTING);
    record_as(&sandbox, "anthropic claude-opus-5 high");
    record_as(&sandbox, "anthropic claude-opus-5-5 medium");
    sandbox
        .evals(&["check", "--allow-unsealed"])
        .exits(1)
        .prints("Opus 5.5 · high")
        .prints("never examined");

    record_as(&sandbox, "anthropic claude-opus-5-5 high");
    sandbox.evals(&["check"]).exits(1).prints("The seal was not verified on 3 cases");
    sandbox.evals(&["check", "--allow-unsealed"]).ok().prints("anthropic · claude-opus-5-5 · high");
    let ledger = fs::read_to_string(sandbox.in_set("RESULTS.md")).unwrap();
    sandbox.write(
        sandbox.in_set("RESULTS.md"),
        ledger.replace("command, seal not verified", "claude 2.1.358, sealed"),
    );
    sandbox.evals(&["check"]).ok();
}
