//! The calls: blind, at once, retried once, and never scored when the fault is not the candidate's.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Sandbox, case, column, signal, wait_until};

fn is_alive(process: &str) -> bool {
    let state = std::process::Command::new("ps")
        .args(["-o", "stat=", "-p", process])
        .output()
        .unwrap()
        .stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

#[test]
fn a_call_learns_nothing_of_the_exam() {
    let mut sandbox = Sandbox::new();
    let set = sandbox.set().display().to_string();
    sandbox
        .environment
        .extend(["EVALS_SET", "PWD", "OLDPWD"].map(|name| (name.to_owned(), set.clone())));
    sandbox.script(
        "all",
        "{ env; pwd; ls -A; echo \"$prompt\"; } > \"$here/seen.$topic.$side\"; \
         pwd >> \"$here/folders\"",
    );
    sandbox.exam(&["--yes"]).ok();
    for call in sandbox.calls() {
        let seen = fs::read_to_string(sandbox.path(&format!("reviewer/seen.{call}"))).unwrap();
        let seen =
            seen.replace("EVALS_MODEL=model-1", "MODEL").replace("EVALS_EFFORT=high", "EFFORT");
        assert!(seen.contains("MODEL\n") && seen.contains("EFFORT\n"));
        for tell in [
            "title",
            "source",
            "seeded",
            "missed",
            "planted",
            "twin",
            "shipped",
            "exam",
            "evals",
            "strict\n",
            "must name",
        ] {
            assert!(!seen.to_lowercase().contains(tell), "{tell} in {seen}");
        }
    }
    let folders = fs::read_to_string(sandbox.path("reviewer/folders")).unwrap();
    assert_eq!(folders.lines().collect::<std::collections::HashSet<_>>().len(), 6);
    assert!(folders.lines().all(|folder| fs::metadata(folder).is_err()));
}

#[test]
fn twenty_calls_run_at_once() {
    let sandbox = Sandbox::new();
    "defghij".chars().for_each(|topic| {
        sandbox
            .write_case(&format!("seeded-{topic}"), case(&format!("seeded-{topic}"), "2026-02-01"))
    });
    sandbox.script("all", "until [ $(wc -l < \"$here/started\") -ge 20 ]; do sleep 0.05; done");
    sandbox.exam(&["--yes", "--timeout", "60"]).ok().says("20/20 calls finished");
    assert_eq!(sandbox.calls().len(), 20);
}

#[test]
fn calls_start_in_the_seeded_order_and_no_more_at_once_than_asked() {
    let sandbox = Sandbox::new();
    sandbox.script("all", "mkdir \"$here/busy\" || exit 1; sleep 0.02; rmdir \"$here/busy\"");
    let planned = &sandbox.exam(&["--dry-run", "--json", "--seed", "5"]).json()["calls"];
    let planned = column(planned, "case")
        .into_iter()
        .zip(column(planned, "diff"))
        .map(|(case, diff)| format!("{}.{diff}", &case[7..]));
    assert_eq!(
        sandbox.exam(&["--yes", "--json", "--jobs", "1", "--seed", "5"]).ok().json()["seed"],
        5
    );
    assert_eq!(sandbox.calls(), planned.collect::<Vec<_>>());
}

#[test]
fn a_failure_is_retried_once_and_a_second_is_a_miss_or_an_unreviewed_twin() {
    let sandbox = Sandbox::new();
    sandbox.script("a.planted", "[ $tries = 1 ] && exit 1");
    sandbox.script("b.planted", "echo 'out of memory' >&2; exit 9");
    sandbox.reply("c.clean", " \n");
    let block = sandbox.recorded_exam(&[]);
    assert_eq!(sandbox.calls().len(), 9);
    let score = &sandbox.show()["scores"][0];
    assert_eq!(
        (&score["named"], &score["clean_diffs"], &score["meets_bar"]),
        (&json!(2), &json!(2), &json!(false))
    );
    assert!(
        block.contains(
            "- Misses: seeded-b (P1 · shop/b.py fee_b · failed twice)\n\
             - Not reviewed: seeded-c (failed twice)\n"
        ),
        "{block}"
    );
    sandbox.evals(&["show"]).prints("failed twice").prints("out of memory");
}

#[test]
fn retry_failed_calls_only_the_failures_and_moves_no_mark() {
    let sandbox = Sandbox::new();
    sandbox.script("a.planted", "[ $tries -le 2 ] && exit 1");
    sandbox.script(
        "a.clean",
        "[ $tries -le 2 ] && exit 1; printf '## Final findings\\n- P0 · a.py f · late alarm\\n\
         '; exit",
    );
    sandbox.reply("c.clean", "## Final findings\n- P1 · c.py g · early alarm\n");
    sandbox.marked_exam(&[]);
    let before = sandbox.show();
    sandbox.evals(&["mark", "D1=none"]).ok();

    let after = sandbox.evals(&["resume", "--retry-failed", "--json"]).ok().json();
    assert_eq!(sandbox.calls().len(), 10);
    assert_eq!(
        (&after["defects"][1], &after["alarms"][0]),
        (&before["defects"][1], &before["alarms"][0])
    );
    assert_eq!(
        (&after["defects"][0]["mark"], &after["alarms"][1]["mark"]),
        (&json!(null), &json!(null))
    );
    sandbox.evals(&["mark", "A2=none", "--rest", "suggested"]).ok();
    sandbox
        .evals(&["record"])
        .ok()
        .prints("Recall: 3/3")
        .prints("2 failed calls retried with --retry-failed");
    sandbox.evals(&["resume", "--retry-failed"]).exits(2).says("is recorded");
}

#[test]
fn when_every_call_fails_nothing_is_scored_and_no_attempt_is_used_up() {
    let sandbox = Sandbox::new();
    sandbox.script("all", "echo 'no such model' >&2; exit 1");
    let stopped = sandbox
        .exam(&["--yes", "--json"])
        .exits(3)
        .says("every call failed")
        .says("no such model")
        .says("evals resume --run");
    assert_eq!(
        (&stopped.json()["state"], &stopped.json()["scores"]),
        (&json!("calling"), &json!([]))
    );
    sandbox.evals(&["mark", "--rest", "suggested"]).exits(2).says("has calls to make");

    sandbox.script("all", "[ $tries = 3 ] && exit 1");
    let run = sandbox.evals(&["resume", "--json"]).ok().json();
    assert_eq!(column(&run["defects"], "suggested"), ["F1", "F2", "F3"]);
}

#[test]
fn a_command_that_meets_a_limit_or_a_lost_login_is_not_scored_for_it() {
    let sandbox = Sandbox::new();
    let fail = |on, times, words| {
        sandbox.script(on, &format!("[ $tries -le {times} ] && {{ echo '{words}' >&2; exit 22; }}"))
    };
    fail("a.planted", 2, "curl: (22) The requested URL returned error: 429");
    fail("b.planted", 9, "line 429: file does not exist");
    let run = sandbox.exam(&["--yes", "--json"]).ok().says("Rate-limited: waiting").json();
    assert_eq!(column(&run["defects"], "remark"), ["null", "failed twice", "null"]);
    for words in ["insufficient_quota", "Not logged in", "HTTP/1.1 401"] {
        fail("c.clean", 99, words);
        sandbox.exam(&["--yes", "--again"]).exits(3).says(words);
    }
}

#[test]
fn a_timeout_ends_the_whole_family() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "a.planted",
        "(trap '' TERM; exec sleep 300) & echo $! >> \"$here/grandchildren\"; wait",
    );
    let run = sandbox.exam(&["--yes", "--json", "--timeout", "2"]).ok().json();
    assert_eq!(run["defects"][0]["remark"], "failed twice");
    let grandchildren = fs::read_to_string(sandbox.path("reviewer/grandchildren")).unwrap();
    assert_eq!(grandchildren.lines().count(), 2);
    wait_until("the grandchildren are gone", || !grandchildren.lines().any(is_alive));
}

#[test]
fn each_signal_ends_the_family_and_keeps_the_finished_calls() {
    for name in ["INT", "TERM", "HUP"] {
        let sandbox = Sandbox::new();
        sandbox.script(
            "a.planted",
            "[ $tries = 1 ] && { sleep 300 & echo $! > \"$here/grandchild\"; wait; }",
        );
        let exam = sandbox.start_exam(&["--yes"]);
        let grandchild =
            || fs::read_to_string(sandbox.path("reviewer/grandchild")).unwrap_or_default();
        wait_until("five calls are in", || {
            !grandchild().is_empty() && sandbox.show()["progress"]["finished"] == 5
        });
        signal(exam.id(), name);
        crate::support::Ran::from(exam.wait_with_output().unwrap()).exits(130).says("5 of 6 calls");
        wait_until("the grandchild is gone", || !is_alive(grandchild().trim()));
        assert_eq!(sandbox.evals(&["resume", "--json"]).ok().json()["state"], "marking");
        assert_eq!(sandbox.calls().len(), 7);
    }
}

#[test]
fn replies_are_kept_verbatim_and_for_their_owner_alone() {
    let sandbox = Sandbox::new();
    let reply = "  Odd \x1b[2J\u{9b}\u{202e}\ttext\r\n## Final findings\n- none\n\n";
    sandbox.reply("a.planted", reply);
    let printed = sandbox.exam(&["--yes", "--json"]).ok();
    assert!(!printed.stdout.contains(['\x1b', '\u{9b}', '\u{202e}']));
    let run = printed.json();
    assert_eq!(run["calls"][0]["reply"], reply);
    assert!(run["cost"]["usd"].is_null() && run["cost"]["tokens_in"].is_null());

    let folder = sandbox.run_folder(run["id"].as_str().unwrap());
    let files = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
    for path in files.chain(folder.ancestors().take(4).map(Into::into)) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}
