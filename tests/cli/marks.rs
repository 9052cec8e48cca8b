//! Suggestions, `evals mark`, and the scores that marks give.

use serde_json::json;

use crate::support::{NO_FINDINGS, Sandbox, column};

const NAMED: &str =
    "shop/b.py fee_b · orders of exactly 50 pay shipping since the comparison is strict";

#[test]
fn suggestions_are_labelled_and_do_not_score() {
    let sandbox = Sandbox::new();
    sandbox.reply("a.planted", NO_FINDINGS);
    sandbox.reply(
        "b.planted",
        format!("## Final findings\n- P1 · README.md · a link is dead\n- P0 · {NAMED}\n"),
    );
    let exam = sandbox
        .exam(&["--yes"])
        .ok()
        .prints("D1 suggested: —")
        .prints("D2 suggested F2")
        .says("evals mark --run")
        .says("evals record --run");
    assert!(!exam.stdout.contains("Recall"));
    assert!(exam.stdout.lines().all(|line| line.chars().count() <= 80));

    let run = sandbox.show();
    assert_eq!(
        (&run["format"], &run["state"], &run["scores"]),
        (&json!(1), &json!("marking"), &json!([]))
    );
    assert_eq!(
        run["candidate"],
        json!({ "vendor": "acme", "model": "model-1", "effort": "high", "cli": "command" })
    );
    assert_eq!(column(&run["defects"], "suggested"), ["none", "F2", "F3"]);
    assert_eq!(column(&run["defects"][1]["findings"], "id"), ["F2", "F1"]);
    sandbox.evals(&["record"]).exits(2).says("3 marks still open (D1 D2 D3)");
    sandbox.evals(&["show", "D2"]).ok().prints("F2 P0 · shop/b.py").prints("L2 - P1 · README.md");
}

#[test]
fn marks_score_and_can_be_changed_until_the_run_is_recorded() {
    let sandbox = Sandbox::new();
    sandbox.reply("b.planted", format!("## Final findings\n- P2 · {NAMED}\n"));
    sandbox.reply(
        "c.clean",
        "## Final findings\n- P1 · c.py f · it may overflow\n- P3 · c.py f · a typo\n\
         - P0 · c.py g · no lock\n",
    );
    sandbox.exam(&["--yes"]).ok();
    sandbox
        .evals(&["mark", "d1=NONE", "--rest", "suggested"])
        .ok()
        .says("2 marks still open (A1 A2)");
    let marked = sandbox
        .evals(&["mark", "A1=false", "A2=none"])
        .ok()
        .prints("seen, but rated P2")
        .prints("Recall 1/3 (missed 0/1 · seeded 1/2)");
    marked.prints("False alarms 1 on 3 clean diffs");

    sandbox.evals(&["mark", "D1=F1"]).ok();
    let run = sandbox.show();
    assert_eq!(run["state"], "marked");
    let expected = json!({
        "arm": "head", "named": 2, "planted": 3,
        "missed": { "named": 1, "planted": 1 }, "seeded": { "named": 1, "planted": 2 },
        "false_alarms": 1, "clean_diffs": 3, "meets_bar": false,
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(run["scores"][0][field], *value));

    let recorded = sandbox
        .evals(&["record"])
        .ok()
        .prints("seeded-b (P1 · shop/b.py fee_b · seen, but rated P2)");
    recorded.prints("Marks: 3 by hand, 2 from suggestions in bulk");
    sandbox.evals(&["mark", "D1=none"]).exits(2).says("its marks are final");
}

#[test]
fn one_bad_mark_refuses_them_all() {
    let sandbox = Sandbox::new();
    sandbox.reply("c.clean", "## Final findings\n- P1 · c.py f · it may overflow\n");
    sandbox.exam(&["--yes"]).ok();
    for (mark, why) in [
        ("D2=F1", "F1 is not in the reply for D2"),
        ("D2=L9", "no text on line 9"),
        ("D2=real", "D2 is a defect"),
        ("A1=F4", "A1 is an alarm"),
        ("A1=L2", "A1 is an alarm"),
        ("D9=none", "has no D9: it has 3 defects and 1 alarm"),
        ("D1=none", "D1 is given two marks"),
        ("D2", "write ID=MARK"),
        ("D2=yes", "is no mark"),
    ] {
        sandbox.evals(&["mark", "D1=F1", mark]).exits(2).says(why);
    }
    sandbox.evals(&["mark"]).exits(2).says("there is no terminal");
    assert_eq!(column(&sandbox.show()["defects"], "mark"), ["null"; 3]);
}

#[test]
fn a_reply_that_cannot_be_read_is_neither_a_miss_nor_clean() {
    let sandbox = Sandbox::new();
    sandbox.reply("a.planted", "I read it.\nAt exactly fifty the fee is still charged.\n");
    sandbox.reply("b.planted", format!("### P1 — {NAMED}\nDetails.\n\n{NO_FINDINGS}"));
    sandbox.reply("a.clean", "Looks sound to me.");
    sandbox
        .reply("b.clean", format!("### P1 — The fee is never refunded\nDetails.\n\n{NO_FINDINGS}"));
    let run = sandbox.exam(&["--yes", "--json"]).ok().json();
    assert_eq!(column(&run["defects"], "suggested"), ["null", "null", "F2"]);
    assert_eq!(column(&run["alarms"], "case"), ["missed-a", "seeded-b"]);

    sandbox.evals(&["mark", "--rest", "suggested"]).ok().says("(D1 D2 A1 A2)");
    let marked = sandbox.evals(&["mark", "D1=L2", "D2=F1", "A1=none", "A2=false"]).ok();
    marked.prints("At exactly fifty").prints("Recall 3/3").prints("False alarms 1 on 3");
}

#[test]
fn a_line_mark_does_not_lift_a_low_finding() {
    let sandbox = Sandbox::new();
    let body = "### P2 — The boundary of 50 is off\n\nAn order of **exactly** 50 pays shipping.\n";
    sandbox.reply("b.planted", format!("{body}\n## Final findings\n- P2 · {NAMED}\n"));
    sandbox.marked_exam(&[]);
    for mark in ["D2=L1", "D2=L3", "D2=L6"] {
        sandbox.evals(&["mark", mark]).ok().prints("Recall 2/3").prints("seen, but rated P2");
    }
}

#[test]
fn an_unread_reply_becomes_a_case_only_by_the_line_that_tells_of_the_defect() {
    let sandbox = Sandbox::new();
    sandbox.reply("b.clean", "I read it.\nA negative total is charged shipping.\n");
    sandbox.marked_exam(&[]);
    sandbox.evals(&["mark", "A1=real"]).exits(2).says("A1=L12");
    sandbox.evals(&["mark", "A1=L2"]).ok();
    sandbox.evals(&["record"]).ok();
    assert!(
        sandbox
            .pushed("missed-b-twin.md")
            .ends_with("- P1 · A negative total is charged shipping.\n")
    );
}

#[test]
fn marks_given_at_once_from_several_processes_all_arrive() {
    let sandbox = Sandbox::new();
    sandbox.exam(&["--yes", "--trials", "3"]).ok();
    let mark = |number| {
        sandbox
            .command(crate::support::EVALS, &["mark", &format!("D{number}=F{number}")])
            .spawn()
            .unwrap()
    };
    let marking: Vec<_> = (1..=9).map(mark).collect();
    marking
        .into_iter()
        .for_each(|child| _ = crate::support::Ran::from(child.wait_with_output().unwrap()).ok());
    assert_eq!(sandbox.show()["scores"][0]["named"], 9);
}

#[test]
fn with_trials_each_defect_shows_k_of_n_and_the_bar_needs_them_all() {
    let sandbox = Sandbox::new();
    sandbox.script("b.planted", &format!("[ $tries = 2 ] && {{ echo '{NO_FINDINGS}'; exit; }}"));
    let block = sandbox.recorded_exam(&["--trials", "3", "--jobs", "1"]);
    assert_eq!(sandbox.calls().len(), 18);
    sandbox
        .evals(&["show"])
        .prints("3 of 3:")
        .prints("2 of 3:")
        .prints("Recall 8/9")
        .prints("the bar is not met");
    assert!(
        block.contains("interval 0.349 to 0.992 (95%, n = 3 cases)")
            && block.contains("· 3 trials"),
        "{block}"
    );
}
