//! What a `--command` is given, and what is left when `evals` is killed under it.

use std::fs;

use crate::support::{Sandbox, column, signal, wait_until};

#[test]
fn a_command_gets_an_empty_private_folder_and_no_word_of_the_set() {
    let mut sandbox = Sandbox::new();
    let set = sandbox.set().display().to_string();
    sandbox
        .environment
        .extend(["EVALS_SET", "PWD", "OLDPWD"].map(|name| (name.into(), set.clone())));
    sandbox.environment.push(("EVALS_INSTRUCTIONS".into(), "builtin".into()));
    sandbox.script("all", "ls -A; ls -ld . | cut -c-10; env | grep -i evals | sort; exit");
    let run = sandbox.exam(&["--yes", "--json"]).ok().says("seal not verified").json();
    assert_eq!(
        column(&run["calls"], "reply"),
        ["drwx------\nEVALS_EFFORT=high\nEVALS_MODEL=model-1\n"; 6]
    );
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_blank_reply_or_a_crash_fails_and_its_secrets_are_not_quoted() {
    let mut sandbox = Sandbox::new();
    sandbox.environment.push(("ACME_TOKEN".into(), "very-secret".into()));
    sandbox.script("a.planted", "printf ' \\n\\t'; exit");
    sandbox.script("b.planted", "echo half; echo \"bad $ACME_TOKEN\" >&2; exit 7");
    let mut failures =
        column(&sandbox.exam(&["--yes", "--json"]).ok().json()["calls"], "failed_twice");
    failures.retain(|failure| failure != "null");
    failures.sort();
    assert_eq!(failures, ["it ended with exit status: 7: bad ***", "it ended with no reply"]);
}

#[test]
fn a_command_that_cannot_start_scores_nothing() {
    let sandbox = Sandbox::new();
    let run = |command| {
        sandbox.evals(&["run", "reviewer", "a", "m-1", "high", "--yes", "--command", command])
    };
    run("no-such-program").exits(2).says("cannot run \"no-such-program\"");
    sandbox.write("work/review", "#!/no/such/interpreter\n");
    assert!(sandbox.command("chmod", &["+x", "review"]).status().unwrap().success());
    run("./review").exits(3).says("cannot run");
}

#[test]
fn calls_die_with_a_killed_evals_and_the_next_run_removes_their_folders() {
    let sandbox = Sandbox::new();
    // Each grandchild holds a pipe open, so the reader ends exactly when the last of them has.
    let pipe = sandbox.path("pipe");
    assert!(sandbox.command("mkfifo", &[pipe.to_str().unwrap()]).status().unwrap().success());
    let mut reader = sandbox.command("cat", &[pipe.to_str().unwrap()]).spawn().unwrap();
    sandbox.script(
        "all",
        &format!("exec 3> {}; sleep 300 & echo >> \"$here/held\"; wait", pipe.display()),
    );
    let mut run = sandbox.start_exam(&["--yes"]);
    wait_until("all calls run", || {
        fs::read(sandbox.path("reviewer/held")).is_ok_and(|held| held.len() == 6)
    });
    signal(run.id(), "KILL");
    run.wait().unwrap();
    wait_until("the calls are dead", || reader.try_wait().unwrap().is_some());

    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 1);
    sandbox.script("all", "");
    sandbox.evals(&["resume"]).ok();
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
}
