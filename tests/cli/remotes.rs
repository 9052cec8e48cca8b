//! Recording to a remote over HTTP: the login, a public remote, and another machine's block.

#[path = "../git/web.rs"]
#[allow(dead_code, reason = "the tests of `git` use the rest")]
mod web;

use std::fs;

use web::{Http, LOGIN, Strangers};

use crate::support::Sandbox;

const ALARM: &str = "## Final findings\n- P1 · shop/b.py fee_b · a negative total is charged\n";

/// Puts the sandbox's remote behind a server, and gives git a helper that knows the login.
fn serve(sandbox: &Sandbox, strangers: Strangers) -> Http {
    let server = Http::start(&sandbox.path(""), strangers);
    sandbox.git(&["remote", "set-url", "origin", &server.url]);
    store_password(sandbox, "dummy");
    server
}

fn store_password(sandbox: &Sandbox, password: &str) {
    let helper = format!("!echo username=tester; echo password={password}; :");
    sandbox.git(&["config", "--global", "credential.helper", &helper]);
}

fn remote_tip(sandbox: &Sandbox) -> String {
    sandbox.git_in(&sandbox.path("remote.git"), &["rev-parse", "main"])
}

#[test]
fn an_expired_login_is_named_in_the_bill_and_resume_pushes_once_it_is_renewed() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, Strangers::Get(401));
    store_password(&sandbox, "expired");
    sandbox.exam(&[]).exits(2).says("cannot be reached");
    sandbox.marked_exam(&[]);
    let block = sandbox.evals(&["record"]).exits(3).says("Authentication failed").stdout;
    store_password(&sandbox, "dummy");
    sandbox.evals(&["resume"]).ok().says(&server.url);
    assert_eq!(sandbox.pushed("RESULTS.md"), block);
    let seen = server.seen();
    let mut accepted = seen.iter().filter(|request| request.credentials.as_deref() == Some(LOGIN));
    assert!(accepted.all(|request| request.by_libgit2));
}

#[test]
fn a_public_remote_gets_no_block_until_it_is_private() {
    let sandbox = Sandbox::new();
    serve(&sandbox, Strangers::MayRead);
    let before = remote_tip(&sandbox);
    sandbox.exam(&[]).exits(2).says("The remote is public");
    sandbox.marked_exam(&[]);
    let block = sandbox.evals(&["record"]).exits(3).says("--allow-public").stdout;
    sandbox.evals(&["resume"]).exits(3);
    assert_eq!(remote_tip(&sandbox), before);
    serve(&sandbox, Strangers::Get(401));
    sandbox.evals(&["resume"]).ok();
    assert_eq!(sandbox.pushed("RESULTS.md"), block);
}

#[test]
fn no_case_is_written_for_a_public_remote_unless_that_is_allowed() {
    let sandbox = Sandbox::new();
    serve(&sandbox, Strangers::MayRead);
    sandbox.reply("b.clean", ALARM);
    sandbox.marked_exam(&[]);
    sandbox.evals(&["mark", "A1=real"]).ok();
    let state = || sandbox.git(&["status", "--porcelain", "--branch"]);
    let before = state();
    for arguments in [&["record"][..], &["record", "--no-push"]] {
        sandbox.evals(arguments).exits(2).says("The remote is public");
        assert_eq!(state(), before);
    }
    sandbox.evals(&["record", "--allow-public"]).ok();
    assert!(sandbox.pushed("missed-b-twin.md").contains("a negative total is charged"));
}

#[test]
fn a_set_of_only_samples_may_be_public() {
    let sandbox = Sandbox::new();
    fs::remove_dir_all(sandbox.in_set("")).unwrap();
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/samples");
    for sample in fs::read_dir(samples).unwrap().map(Result::unwrap) {
        let file = sandbox.in_set("").join(sample.file_name());
        sandbox.write(file, fs::read(sample.path()).unwrap());
    }
    sandbox.commit_and_push();
    serve(&sandbox, Strangers::MayRead);
    sandbox.reply("all", crate::support::NO_FINDINGS);
    assert!(!sandbox.exam(&[]).exits(2).stderr.contains("public"));
    let block = sandbox.recorded_exam(&[]);
    assert_eq!(sandbox.pushed("RESULTS.md"), block);

    // A private case that came and went would still travel in the history.
    sandbox.write_case("missed-secret", crate::support::case("missed-secret", "2026-02-01"));
    for step in [
        &["add", "-A"][..],
        &["commit", "-qm", "In"],
        &["rm", "-q", "*secret.md"],
        &["commit", "-qm", "Out"],
    ] {
        sandbox.git(step);
    }
    let before = remote_tip(&sandbox);
    sandbox.evals(&["record", "--run", &sandbox.marked_exam(&[])]).exits(3).says("--allow-public");
    assert_eq!(remote_tip(&sandbox), before);
}

#[test]
fn a_block_that_arrives_between_run_and_record_comes_first() {
    let sandbox = Sandbox::new();
    serve(&sandbox, Strangers::Get(401));
    let ours = sandbox.marked_exam(&[]);

    let mut other = Sandbox::new();
    other.git_in(
        &other.path(""),
        &["clone", "-q", sandbox.path("remote.git").to_str().unwrap(), "copy"],
    );
    other.environment.push(("EVALS_SET".into(), other.path("copy").display().to_string()));
    let theirs = other.recorded_exam(&[]);

    let block = sandbox.evals(&["record", "--run", &ours]).ok().stdout;
    assert_eq!(sandbox.pushed("RESULTS.md"), format!("{theirs}\n{block}"));
    assert_eq!(sandbox.git(&["status", "--porcelain", "--branch"]), "## main...origin/main\n");
}
