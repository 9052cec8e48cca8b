//! Faults that are flagged while the case still runs.

use super::*;

#[test]
fn what_spoils_a_case_is_flagged_on_its_line_and_the_case_still_runs() {
    assert_eq!(problems(CLEAN), (true, String::new()));
    let context = "Shipping is free from 50 upward.";
    for (from, to, expected) in [
        ("Kind: seeded", "Kind: missed", "2: the kind is missed, but the file name"),
        ("Kind: seeded\n", "", "1: no kind is given"),
        ("2026-01-02", "01/02/2026", "4: \"01/02/2026\" may be 2026-02-01 or 2026-01-02"),
        (context, "", "6: there is no context"),
        (
            context,
            "An order of exactly 50 pays shipping, because the comparison is strict.",
            "6: the context gives the defect away",
        ),
        (context, "Free from 50. The bug is on line 2.", "6: the context gives the defect away"),
        (context, "Free from 50.\n## Rules\nMore.", "8: this heading ends the context"),
        ("total >= 50", "total > 50", "20: the clean twin is the same as the diff"),
        (
            ">= 50:\n+        return 0",
            ">= 50:\n+        return 1",
            "20: a seeded diff and its twin must differ in one line",
        ),
        ("b/shop/", "b/.workflow/", "12: the diff holds .workflow/b.py"),
        (
            "is strict\n",
            "is strict\n- P2 · a.py f · slow\n",
            "34: this Must name line is not counted",
        ),
    ] {
        let (is_usable, problems) = problems(&CLEAN.replace(from, to));
        assert!(is_usable, "{to}");
        assert_holds(&problems, expected);
    }
}

#[test]
fn the_twin_of_a_missed_case_may_differ_in_many_lines() {
    let file = CLEAN.replace("seeded", "missed").replacen("return 5", "return 6", 1);
    assert_eq!(listed(&Reading::new("missed-b", &file)), "");
}

#[test]
fn a_twin_that_only_removes_one_more_line_is_not_the_same() {
    flawless(&CLEAN.replace("+    if total >= 50:", "-    audit()\n+    if total > 50:"));
}

#[test]
fn a_context_repeats_a_must_name_line_from_two_thirds_of_its_phrases() {
    let with_context = |context| {
        let file = CLEAN.replace("Shipping is free from 50 upward.", context);
        problems(&file.replace(" is strict", " errs")).1
    };
    // The line has eleven words, and so nine phrases of three.
    assert_eq!(with_context("An order of exactly 50 pays shipping."), "");
    assert_holds(
        &with_context("An order of exactly 50 pays shipping because…"),
        "repeats a Must name line",
    );
}

#[test]
fn a_file_that_moves_out_of_the_workflow_folder_is_flagged() {
    let header = "diff --git a/.workflow/plan.py b/shop/b.py\n--- a/.workflow/plan.py";
    let file = CLEAN.replace("--- /dev/null", header);
    assert_holds(&problems(&file).1, "11: the diff holds .workflow/plan.py");
}
