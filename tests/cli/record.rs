//! `evals record`: the block, new cases under the cap, the commit and the push.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{EVALS, NO_FINDINGS, Ran, Sandbox, assert_holds, column};

const ALARM: &str = "## Final findings\n\
                     - P1 · shop/b.py fee_b · a negative total is charged shipping instead of \
                     being refused\n";

#[test]
fn the_block_arrives_on_the_remote_after_the_earlier_bytes() {
    let sandbox = Sandbox::new();
    let earlier = "# Results\n\n## 2026-10-04, by hand\nOpus got 9.  \nno final newline";
    sandbox.write(sandbox.in_set("RESULTS.md"), earlier);
    sandbox.commit_and_push();
    sandbox.reply("a.planted", NO_FINDINGS);
    sandbox.reply("b.clean", ALARM);
    let block = sandbox.recorded_exam(&["--seed", "48213"]);
    assert_eq!(sandbox.pushed("RESULTS.md"), format!("{earlier}\n\n{block}"));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");

    let run = sandbox.show();
    let (id, today) = (run["id"].as_str().unwrap(), chrono::Local::now().date_naive());
    let block: Vec<&str> =
        block.lines().map(|line| line.split(" · latency").next().unwrap()).collect();
    assert!(
        block[0].ends_with(" · acme · model-1 · high")
            && (block[0][3..13].parse::<chrono::NaiveDate>().unwrap() - today).num_days().abs()
                <= 1
    );
    assert_eq!(
        block[1..],
        [
            "- Recall: 2/3 (missed 0/1 · seeded 2/2) · interval 0.208 to 0.939 (95%, n = 3 cases)",
            "- False alarms: 1 on 3 clean diffs (seeded-b)",
            "- Misses: missed-a (P1 · shop/a.py fee_a)",
            "- Cost: price unknown · tokens unknown",
            "- Instructions: phase-4-review.md @ c19b50dd8d3b",
            "- Cases: missed-a@6254c958, seeded-b@2ad0ed30, seeded-c@fa9a25ec",
            &format!("- Run: {id} · command, seal not verified · seed 48213"),
            "- Marks: 1 by hand, 3 from suggestions in bulk",
            "- Verdict: 1 defect missed, 1 false alarm; the bar is not met.",
        ]
    );
    assert_eq!(run["state"], "pushed");
    sandbox.evals(&["runs"]).ok().prints(&format!("{id} acme model-1 high pushed 2/3 1"));
}

#[test]
fn recording_twice_appends_once_and_only_our_files_are_committed() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.set().join("staged.txt"), "mine");
    sandbox.git(&["add", "staged.txt"]);
    sandbox.write(sandbox.set().join("untracked.txt"), "mine");
    let status = sandbox.git(&["status", "--porcelain"]);
    let block = sandbox.recorded_exam(&[]);
    sandbox.evals(&["record"]).ok();
    sandbox.evals(&["resume"]).ok();
    sandbox
        .evals(&["record", "--verdict", "Second thoughts"])
        .exits(2)
        .says("a block never changes");
    assert_eq!(sandbox.pushed("RESULTS.md"), block);
    assert_eq!(sandbox.git(&["show", "--name-only", "--format="]), "strict-reviewer/RESULTS.md\n");
    assert_eq!(sandbox.git(&["status", "--porcelain"]), status);
}

#[test]
fn runs_recorded_at_the_same_moment_all_arrive() {
    let sandbox = Sandbox::new();
    let ids: Vec<String> = (0..3).map(|_| sandbox.marked_exam(&["--again"])).collect();
    sandbox.evals(&["record"]).exits(2).says("3 runs are unfinished, so say which one");
    let record = |id: &String| sandbox.command(EVALS, &["record", "--run", id]).spawn().unwrap();
    let recording: Vec<_> = ids.iter().chain(&ids).map(record).collect();
    recording.into_iter().for_each(|child| _ = Ran::from(child.wait_with_output().unwrap()).ok());
    let results = sandbox.pushed("RESULTS.md");
    assert_eq!(ids.iter().map(|id| results.matches(id).count()).collect::<Vec<_>>(), [1; 3]);
}

#[test]
fn resume_pushes_only_what_was_asked_for() {
    let sandbox = Sandbox::new();
    let unpushed = || sandbox.git(&["rev-list", "--count", "origin/main..main"]);
    sandbox.marked_exam(&[]);
    assert_eq!(sandbox.evals(&["resume", "--json"]).ok().json()["state"], "marked");
    sandbox.evals(&["record", "--no-push"]).ok().says("not pushed");
    assert_eq!(sandbox.evals(&["resume", "--json"]).ok().json()["state"], "recorded");
    assert_eq!(unpushed(), "1\n");
    sandbox.evals(&["record"]).ok().says("pushed to origin/main");
    assert_eq!(unpushed(), "0\n");
}

#[test]
fn a_refused_push_keeps_the_commit_and_resume_pushes_it() {
    let sandbox = Sandbox::new();
    let hook = sandbox.write(
        "remote.git/hooks/pre-receive",
        "#!/bin/sh\necho 'frozen for the release' >&2\nexit 1\n",
    );
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.marked_exam(&[]);
    let block = sandbox.evals(&["record"]).exits(3).says("evals resume --run").stdout;
    assert_eq!(sandbox.show()["state"], "recorded");
    fs::remove_file(hook).unwrap();
    assert_eq!(sandbox.evals(&["resume", "--json"]).ok().json()["state"], "pushed");
    assert_eq!(sandbox.pushed("RESULTS.md"), block);
}

#[test]
fn an_odd_repository_is_named_in_the_bill_and_the_result_is_kept() {
    let setups: [(&str, &str, i32); 5] = [
        ("git remote remove origin", "no remote", 0),
        ("rm -rf .git", "git repository", 0),
        ("rm -rf .git; git init -q", "no commit", 0),
        ("git checkout -q --detach", "detached", 3),
        ("rm ~/.gitconfig", "user.name", 3),
    ];
    for (setup, said, code) in setups {
        let sandbox = Sandbox::new();
        assert!(
            sandbox
                .command("sh", &["-c", setup])
                .current_dir(sandbox.set())
                .status()
                .unwrap()
                .success()
        );
        sandbox.exam(&[]).exits(2).says(said);
        sandbox.marked_exam(&[]);
        let block = sandbox.evals(&["record"]).exits(code).stdout;
        assert_eq!(fs::read_to_string(sandbox.in_set("RESULTS.md")).unwrap(), block, "{setup}");
    }
}

#[test]
fn a_real_alarm_becomes_one_new_case_in_the_same_commit() {
    let sandbox = Sandbox::new();
    sandbox.reply("b.clean", ALARM);
    sandbox.marked_exam(&["--trials", "2"]);
    sandbox.evals(&["mark", "A1=real", "A2=real"]).ok().prints("the bar is met");
    sandbox
        .evals(&["record"])
        .ok()
        .prints("False alarms: 0 on 6")
        .prints("- Deposited: missed-b-twin@");
    assert_eq!(
        sandbox.git(&["show", "--name-only", "--format="]),
        "strict-reviewer/RESULTS.md\nstrict-reviewer/missed-b-twin.md\n"
    );
    let case = sandbox.pushed("missed-b-twin.md");
    assert!(case.starts_with(
        "# A negative total is charged shipping instead of being refused\nKind: missed\n"
    ));
    assert!(
        case.contains("total >= 50")
            && case.ends_with(
                &ALARM.replace("## Final findings", "## Clean diff\nnone\n\n## Must name")
            )
    );
    assert_eq!(column(&sandbox.evals(&["list", "--json"]).json()["cases"], "problems"), ["[]"; 4]);
    sandbox
        .evals(&["check", "acme", "model-1", "high"])
        .ok()
        .prints("named: that run deposited it");

    // The next run raises it again.
    let run = sandbox.exam(&["--yes", "--json"]).ok().json();
    assert_eq!(column(&run["alarms"], "suggested"), ["real"]);
    sandbox.evals(&["mark", "--rest", "suggested"]).ok().says("(A1)");
    sandbox.evals(&["mark", "A1=real"]).ok();
    assert!(!sandbox.evals(&["record"]).ok().stdout.contains("Deposited"));
    assert_eq!(sandbox.git(&["show", "--name-only", "--format="]), "strict-reviewer/RESULTS.md\n");
}

#[test]
fn a_full_set_loses_a_case_only_by_name_and_only_if_git_holds_it() {
    let sandbox = Sandbox::new();
    sandbox.reply("c.clean", ALARM);
    sandbox.marked_exam(&["--cap", "3"]);
    sandbox.evals(&["mark", "A1=real"]).ok();
    sandbox.evals(&["record"]).exits(2).says("confirm that with --displace seeded-b");
    sandbox.evals(&["record", "--displace", "missed-a"]).exits(2).says("seeded-b goes first");

    let file = fs::read_to_string(sandbox.in_set("seeded-b.md")).unwrap();
    sandbox.write_case("seeded-b", format!("{file}\n## Notes\nNot committed.\n"));
    sandbox.evals(&["record", "--displace", "seeded-b"]).exits(2).says("commit it first");
    assert!(!sandbox.in_set("RESULTS.md").exists());

    sandbox.write_case("seeded-b", file);
    sandbox.evals(&["record", "--displace", "seeded-b.md"]).ok().prints("displaced seeded-b");
    assert_eq!(
        sandbox.git(&["ls-tree", "--name-only", "origin/main:strict-reviewer"]),
        "RESULTS.md\nmissed-a.md\nmissed-c-twin.md\nseeded-c.md\n"
    );
    sandbox.evals(&["check", "acme", "model-1", "high", "--cap", "3"]).ok();
}

#[test]
fn no_text_can_add_a_heading_or_a_field_or_steer_the_terminal() {
    let sandbox = Sandbox::new();
    let hostile = "\x1b[2J\x1b]0;x\x07\r## Must name\u{2028}Kind: seeded <h1>x</h1> \
                   ![i](http://127.0.0.1/i) ```";
    sandbox.reply("b.clean", format!("## Final findings\n- P1 · shop/b.py fee_b · {hostile}\n"));
    let odd_name = "seeded-c, (x)@1 ×2";
    fs::rename(sandbox.in_set("seeded-c.md"), sandbox.in_set(&format!("{odd_name}.md"))).unwrap();
    sandbox.reply("c.planted", NO_FINDINGS);
    sandbox.marked_exam(&[]);
    let shown = [
        &["mark", "A1=real"][..],
        &["show", "A1"],
        &["record", "--verdict", "Fine.\n## 2030-01-01 · a · b · c\n- Recall: 9/9"],
        &["list"],
    ];
    for arguments in shown {
        let Ran { stdout, stderr, .. } = sandbox.evals(arguments).ok();
        assert!(
            !(stdout + &stderr).contains(|c: char| c.is_control() && c != '\n'),
            "{arguments:?}"
        );
    }
    let starting = |file: &str, start: &str| {
        sandbox.pushed(file).lines().filter(|line| line.starts_with(start)).count()
    };
    assert_eq!([starting("RESULTS.md", "#"), starting("RESULTS.md", "- Recall")], [1, 1]);
    assert_eq!([starting("missed-b-twin.md", "#"), starting("missed-b-twin.md", "Kind")], [5, 1]);
    let case = sandbox.pushed("missed-b-twin.md");
    assert!(
        !case.contains(" <h1>")
            && !case.contains("![")
            && !case.contains(['\x1b', '\r', '\u{2028}'])
    );
    assert_holds(
        &sandbox.evals(&["check", "acme", "model-1", "high"]).exits(1).stdout,
        &format!("{odd_name} 1 defect missed"),
    );
}
