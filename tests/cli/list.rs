//! `evals list`, and the faults that it finds in cases.

use crate::support::{EVALS, Sandbox, case, column};

#[test]
fn cases_are_listed_by_kind_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    let listed =
        sandbox.evals(&["list"]).ok().prints("3 usable cases").prints("seeded-b goes next");
    let listed = listed
        .prints("missed-a 2026-01-01 1 yes — Seeded (2)")
        .prints("No result is recorded yet.");
    assert!(!listed.stdout.contains("Problems"));
    assert_eq!(sandbox.git(&["status", "--porcelain", "--ignored"]), "");
    assert!(!sandbox.path("home/.local").exists());
}

#[test]
fn a_problem_names_its_file_and_line() {
    let sandbox = Sandbox::new();
    sandbox.write_case("seeded-no-key", include_str!("../../fixtures/cases/seeded-no-key.md"));
    sandbox
        .evals(&["list"])
        .ok()
        .prints("strict-reviewer/seeded-no-key.md:20: (skipped) there is no Must name line");
    sandbox.exam(&["--yes"]).ok().says("Skipped seeded-no-key: there is no Must name line");
    assert_eq!(sandbox.calls().len(), 6);
}

#[test]
fn over_the_cap_missed_and_newer_cases_run_and_the_rest_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write_case("seeded-d", case("seeded-d", "2026-02-01"));
    sandbox
        .evals(&["list", "--cap", "3"])
        .ok()
        .prints("seeded-b.md:1: the set holds 4 cases and the cap is 3");
    let run = sandbox
        .exam(&["--cap", "3", "--yes", "--json"])
        .ok()
        .says("Over the cap seeded-b (not run");
    assert_eq!(column(&run.json()["defects"], "case"), ["missed-a", "seeded-c", "seeded-d"]);
}

#[test]
fn the_last_result_is_shown_even_when_it_is_freehand() {
    let sandbox = Sandbox::new();
    let quoting = "## October, Opus\n8 of 10.\n```\n## not a block\n```";
    for (ledger, last) in [
        (format!("# Results\n\n## First\nfine\n\n{quoting}\n\n"), quoting),
        (
            "# Results\r\n\r\n### 2026-10-04 opus\r\nrecall 9/10\r\n".into(),
            "### 2026-10-04 opus\nrecall 9/10",
        ),
        ("Results\n\nopus: 7/10\n\ngpt: 9/10\nno alarms\n".into(), "gpt: 9/10\nno alarms"),
    ] {
        sandbox.write(sandbox.in_set("RESULTS.md"), ledger);
        assert_eq!(sandbox.evals(&["list", "--json"]).ok().json()["last_result"], last);
        sandbox.evals(&["list"]).ok().prints(last);
    }
    sandbox.write(sandbox.in_set("RESULTS.md"), "# Results\n");
    assert!(sandbox.evals(&["list", "--json"]).json()["last_result"].is_null());
    sandbox.write(sandbox.in_set("RESULTS.md"), b"## Caf\xe9\n");
    sandbox.evals(&["list"]).ok().prints("RESULTS.md: it is not UTF-8 text");
    sandbox.exam(&["--yes"]).exits(2).says("RESULTS.md: it is not UTF-8 text");
}

#[test]
fn each_case_shows_how_often_it_was_missed() {
    let sandbox = Sandbox::new();
    sandbox.recorded_exam(&[]);
    sandbox.reply("a.planted", crate::support::NO_FINDINGS);
    sandbox.recorded_exam(&[]);
    sandbox
        .evals(&["list"])
        .prints("missed-a 2026-01-01 1 yes 1 of 2")
        .prints("seeded-c 2026-01-03 1 yes 0 of 2");
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let sandbox = Sandbox::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = sandbox.command(EVALS, &["list"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
