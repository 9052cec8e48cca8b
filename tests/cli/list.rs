//! `evals list`, and the faults that it finds in cases.

use std::fs;

use crate::support::{EVALS, Sandbox, assert_holds, case, column};

/// Whether `file` is usable, and its problems as "line: message".
pub fn problems(name: &str, file: impl AsRef<[u8]>) -> (bool, String) {
    let sandbox = Sandbox::empty();
    sandbox.write_case(name, file);
    let case = &sandbox.evals(&["list", "--json"]).ok().json()["cases"][0];
    let problems =
        column(&case["problems"], "line").into_iter().zip(column(&case["problems"], "message"));
    (
        case["usable"] == true,
        problems.map(|(line, message)| format!("{line}: {message}\n")).collect(),
    )
}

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
fn what_spoils_a_case_is_flagged_on_its_line_and_the_case_still_runs() {
    let clean = case("seeded-b", "2026-01-02");
    assert_eq!(problems("seeded-b", &clean), (true, String::new()));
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
        let (is_usable, problems) = problems("seeded-b", clean.replace(from, to));
        assert!(is_usable, "{to}");
        assert_holds(&problems, expected);
    }
}

#[test]
fn a_case_whose_diff_would_not_arrive_whole_is_skipped() {
    let clean = case("seeded-b", "2026-01-02");
    for (from, to, expected) in [
        ("## Diff\n", "## Notes\n", "there is no diff"),
        (
            "+    return 5\n```\n\n## Clean",
            "+    return 5\n\n## Clean",
            "10: this fence is still open at the heading on line 19",
        ),
        (
            "+    return 5\n```\n\n## Must",
            "+    return 5\n ```\n\n## Must",
            "22: this fence is still open at the heading on line 32",
        ),
        (
            "+        return 0\n",
            "```\n+        return 0\n```\n",
            "18: this second fence holds no diff header",
        ),
        ("+    return 5\n```\n", "```\n+    return 5\n", "18: this line is outside the fence"),
        ("```diff\n", "", "this fence is still open"),
        (
            "## Clean diff\nAs shipped.",
            "",
            "9: this section changes the same lines of shop/b.py twice",
        ),
        ("```diff\n", "```diff\ncommit 1a2b3c\n", "11: the fence starts with text"),
        ("## Context", "## Diff", "9: a second \"## Diff\" section"),
        ("## Context\n", "## Context\n<<<<<<< HEAD\n", "7: the file holds a merge conflict"),
        ("\n", "\r", "1: cannot be read: its lines end in CR alone"),
    ] {
        let (is_usable, problems) =
            problems("seeded-b", clean.replacen(from, to, if to == "\r" { 99 } else { 1 }));
        assert!(!is_usable, "{to:?}");
        assert_holds(&problems, expected);
    }
    assert_holds(&problems("seeded-b", b"# Caf\xe9\n").1, "not UTF-8 text; save it as UTF-8");
    assert_holds(&problems("seeded-b", clean + &"x".repeat(4 << 20)).1, "over the limit of 4 MiB");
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
fn backups_are_passed_over_and_no_case_counts_twice() {
    let sandbox = Sandbox::new();
    let file = fs::read(sandbox.in_set("seeded-b.md")).unwrap();
    for name in [
        "seeded-b.md~",
        ".seeded-b.md.swp",
        "#seeded-b.md#",
        "seeded-b.md.orig",
        "seeded-b.bak.md",
        "._seeded-b.md",
        "Readme.MD",
        "old/seeded-x.md",
        "seeded-b copy.md",
        "seeded-e.md.txt",
    ] {
        sandbox.write(sandbox.in_set(name), &file);
    }
    let elsewhere = sandbox.write("work/ärende.md", case("missed-ärende", "2026-03-01"));
    for (target, name) in [
        (elsewhere, "missed-ärende.MD"),
        ("seeded-c.md".into(), "seeded.md"),
        ("gone".into(), "seeded-gone.md"),
        ("me@host".into(), ".#seeded-b.md"),
    ] {
        std::os::unix::fs::symlink(target, sandbox.in_set(name)).unwrap();
    }
    let cases = &sandbox.evals(&["list", "--json"]).ok().json()["cases"];
    let listed: Vec<String> = column(cases, "name")
        .iter()
        .zip(column(cases, "usable"))
        .map(|(name, usable)| format!("{name}={usable}"))
        .collect();
    assert_eq!(
        listed.join(" "),
        "missed-a=true missed-ärende=true seeded=false seeded-b=true seeded-b copy=false seeded-c=true seeded-e.md=false seeded-gone=false"
    );
    sandbox
        .evals(&["list"])
        .prints("a copy of strict-reviewer/seeded-b.md")
        .prints("leads nowhere")
        .prints("rename it to end in .md");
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
