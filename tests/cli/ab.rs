//! The instruction A/B, and `evals compare`.

use std::fs;

use serde_json::json;

use crate::support::{NO_FINDINGS, Pty, Sandbox, assert_holds, case, column};

const GUIDE: &str = "work/skill/phase-4-review.md";

/// Makes the working folder a repository in which the guide was lenient, then strict.
/// Returns the commits.
fn history(sandbox: &Sandbox) -> Vec<String> {
    let git = |arguments: &[&str]| sandbox.git_in(&sandbox.path("work"), arguments);
    git(&["init", "-q"]);
    let commit = |(file, text): (&str, &str)| {
        sandbox.write(file, text);
        git(&["add", "-A"]);
        git(&["commit", "-qm", text.trim()]);
        git(&["rev-parse", "--short=7", "HEAD"]).trim().to_owned()
    };
    [
        (GUIDE, "Be lenient.\n"),
        (GUIDE, "Be strict.\nMind boundaries.\n"),
        ("work/other.txt", "Unrelated\n"),
    ]
    .map(commit)
    .into()
}

#[test]
fn both_arms_are_examined_in_one_run_and_recorded_in_one_block() {
    let sandbox = Sandbox::new();
    let commits = history(&sandbox);
    "def".chars().for_each(|topic| {
        sandbox
            .write_case(&format!("seeded-{topic}"), case(&format!("seeded-{topic}"), "2026-02-01"))
    });
    sandbox.reply("planted.lenient", NO_FINDINGS);
    sandbox.reply("b.clean.strict", "## Final findings\n- P1 · b.py f · it may overflow\n");
    let bill =
        sandbox.exam(&["--change"]).exits(2).says(&format!("Arm parent commit {}", commits[0]));
    bill.says(&commits[2])
        .says(&format!("+2 -1 lines, from commit {}", commits[1]))
        .says("24 calls (12 diffs × 2 arms");

    let block = sandbox.recorded_exam(&["--change"]);
    assert!(block.lines().count() < 20);
    for line in [
        "- Recall (head): 6/6",
        "- Recall (parent): 0/6",
        "- False alarms (head): 1 on 6 clean diffs (seeded-b)",
        "- Change: recall better (p = 0.031): gained missed-a, seeded-b, seeded-c, seeded-d, \
         seeded-e, seeded-f · lost none;",
        "false alarms inconclusive (p = 1.000): fewer on none · more on seeded-b",
        &format!("commit {}", commits[0]),
    ] {
        assert_holds(&block, line);
    }
    let run = sandbox.show();
    assert_eq!(
        (column(&run["scores"], "arm"), &run["comparison"]["recall"]["p"]),
        (vec!["head".into(), "parent".into()], &json!(0.03125))
    );
    sandbox.evals(&["show"]).prints("parent: —").prints("recall better (p = 0.031)");

    // Either arm is a result for its own text.
    sandbox.write("old.md", "Be lenient.");
    let check = |file| {
        sandbox.evals(&["check", "acme", "model-1", "high", "--instructions", file]).exits(1)
    };
    check("skill/phase-4-review.md").prints("The bar is not met: 1 false alarm.");
    check("../old.md").prints("The bar is not met: 6 defects missed.");
}

#[test]
fn the_longest_block_is_under_twenty_lines() {
    let sandbox = Sandbox::new();
    history(&sandbox);
    sandbox.script("a.clean", "exit 1");
    sandbox.reply(
        "b.clean.strict",
        "## Final findings\n- P1 · b.py f · a negative total is not refused\n",
    );
    sandbox.marked_exam(&["--change"]);
    sandbox.evals(&["mark", "A1=real"]).ok();
    let block =
        sandbox.evals(&["record", "--verdict", "Keep it."]).ok().prints("(head only)").stdout;
    assert_eq!(block.lines().count(), 19);
    sandbox.write("old.md", "Be lenient.");
    sandbox
        .evals(&["check", "acme", "model-1", "high", "--instructions", "../old.md"])
        .prints("The instructions changed since its result: missed-b-twin.");
}

#[test]
fn nothing_tells_the_arm_until_the_marks_are_in() {
    let sandbox = Sandbox::new();
    history(&sandbox);
    let table = sandbox.exam(&["--change", "--yes", "--seed", "3", "--trials", "2"]).ok().stdout;
    let arms = column(&sandbox.show()["defects"], "arm");
    assert!(
        arms.chunks(2).any(|pair| pair[0] == "head")
            && arms.chunks(2).any(|pair| pair[0] == "parent")
    );
    let mut terminal = Pty::start(&sandbox, &["mark"]);
    let mut seen = table + &sandbox.evals(&["show", "D1"]).stdout;
    for item in 1..=12 {
        seen += &terminal.expect(&format!("Item {item} of 12")).screen();
        terminal.press("\r");
    }
    terminal.expect("parent: 6/6").exits(0);
    assert!(!seen.contains("head") && !seen.contains("parent"), "{seen}");
}

#[test]
fn uncommitted_edits_are_pointed_to_and_can_be_the_head_arm() {
    let sandbox = Sandbox::new();
    history(&sandbox);
    sandbox.exam(&["--uncommitted", "--yes"]).exits(2);
    sandbox.write(GUIDE, "A new idea.\n");
    sandbox.exam(&["--change"]).says("--uncommitted examines them");
    let calls = &sandbox
        .exam(&["--uncommitted", "--dry-run", "--json"])
        .ok()
        .says("Arm head uncommitted")
        .json()["calls"];
    for (arm, prompt) in column(calls, "arm").iter().zip(column(calls, "prompt")) {
        assert_holds(&prompt, if arm == "head" { "A new idea." } else { "Mind boundaries." });
    }
}

#[test]
fn a_change_with_nothing_to_compare_is_refused_before_any_call() {
    let sandbox = Sandbox::new();
    sandbox.exam(&["--change", "--yes"]).exits(2).says("--instructions");
    let commits = history(&sandbox);
    sandbox.exam(&["--change", "--yes", "--instructions", "builtin"]).exits(2).says("no history");
    sandbox.exam(&[&format!("--change={}", commits[0]), "--yes"]).exits(2).says("root commit");
    sandbox.exam(&["--change=HEAD", "--yes"]).exits(2).says("identical");
    sandbox.write(GUIDE, "Be strict.\r\nMind boundaries.\r\n\r\n");
    sandbox.exam(&["--uncommitted", "--yes"]).exits(2).says("identical");
    assert!(sandbox.calls().is_empty());
}

#[test]
fn an_ab_takes_the_incumbent_once_its_exact_id_is_known() {
    let sandbox = Sandbox::new();
    history(&sandbox);
    sandbox.write("home/.agents/skills/workflow/ROUTING.md", crate::check::ROUTING);
    let ab = || {
        sandbox.evals(&["run", "reviewer", "--change", "--command", &sandbox.reviewer()]).exits(2)
    };
    ab().says("name the candidate");
    crate::check::record_as(&sandbox, "anthropic claude-opus-5.5 medium");
    ab().says("Candidate anthropic · claude-opus-5.5 · high");
}

#[test]
fn two_runs_are_compared_on_the_cases_that_both_saw() {
    let sandbox = Sandbox::new();
    sandbox.reply("b.planted", NO_FINDINGS);
    let first = sandbox.marked_exam(&[]);
    fs::remove_file(sandbox.path("reviewer/b.planted.sh")).unwrap();
    sandbox.write_case("seeded-c", case("seeded-c", "2026-01-03").replace("upward", "and up"));
    sandbox.reply("a.clean", "## Final findings\n- P1 · a.py f · it may overflow\n");
    let second = sandbox.exam(&["--yes", "--json", "--trials", "2"]).ok().json();
    sandbox
        .evals(&["compare", &first, second["id"].as_str().unwrap()])
        .exits(2)
        .says("marks still open");
    let (second, calls) = (sandbox.mark_as_suggested(&second), sandbox.calls().len());

    let compared = sandbox
        .evals(&["compare", &first, &second])
        .ok()
        .prints("recall inconclusive (p = 1.000): gained seeded-b · lost none");
    compared
        .prints("fewer on none · more on missed-a")
        .prints("Left out seeded-c")
        .prints("Latency median");
    let json = sandbox.evals(&["compare", &first, &second, "--json"]).ok().json();
    assert_eq!(
        (&json["cases"], &json["runs"][1]["score"]["named"]),
        (&json!(["missed-a", "seeded-b"]), &json!(4))
    );
    assert_eq!(sandbox.calls().len(), calls);

    let other = sandbox.marked_exam(&["--instructions", "builtin"]);
    sandbox.evals(&["compare", &second, &other]).exits(2).says("different instructions");
}
