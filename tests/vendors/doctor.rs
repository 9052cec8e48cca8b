//! `evals doctor`

use evals::runner::Cli;

use crate::for_each_cli;
use crate::server::{Answer, ModelServer};
use crate::support::{Sandbox, column};
use crate::user::User;

/// With no CLI on the PATH, whatever this machine has.
fn without_clis(mut sandbox: Sandbox) -> Sandbox {
    sandbox.environment.push(("PATH".into(), sandbox.path("work").display().to_string()));
    sandbox
}

#[test]
fn a_sound_setup_passes_and_a_missing_cli_is_a_fault_only_when_it_is_named() {
    let sandbox = without_clis(Sandbox::new());
    sandbox
        .evals(&["doctor"])
        .ok()
        .prints("3 usable cases")
        .prints("origin/main")
        .prints("not installed");
    sandbox
        .evals(&["doctor", "openai", "gpt-5.5", "high"])
        .exits(1)
        .prints("npm install -g @openai/codex");
}

#[test]
fn each_fault_comes_with_its_remedy() {
    let doctor = without_clis(Sandbox::empty()).evals(&["doctor"]).exits(1);
    doctor.prints("2 faults").prints("evals init").prints("--instructions builtin");

    let sandbox = Sandbox::new();
    sandbox.git(&["remote", "remove", "origin"]);
    sandbox.write("home/.gitconfig", "");
    sandbox.write_case("seeded-c", "# Not a case\n");
    let doctor = without_clis(sandbox).evals(&["doctor"]).exits(1);
    doctor
        .prints("3 faults")
        .prints("evals case seed")
        .prints("user.name")
        .prints("j-skills-evals remote add");
}

for_each_cli!(the_seal_is_proved_for_no_tokens_even_without_a_login);
fn the_seal_is_proved_for_no_tokens_even_without_a_login(cli: Cli) {
    let server = ModelServer::start(|_, _| Answer::text("paid for"));
    let pinned: serde_json::Value =
        serde_json::from_str(include_str!("../../.ci/vendors/package.json")).unwrap();
    let mut pinned = pinned["dependencies"].as_object().unwrap().iter();
    let version =
        pinned.find(|(package, _)| package.contains(cli.name())).unwrap().1.as_str().unwrap();
    let doctor = User::new(cli, &server).evals(&["doctor"]).ok();
    doctor.prints(version).prints(&server.url).prints("effort high, no tools, no canary");

    let user = User::logged_out(cli, &server);
    let report = user.evals(&["doctor", "--cli", cli.name(), "--json"]).exits(1).json();
    assert_eq!(column(&report["checks"], "status"), ["ok", "ok", "ok", "ok", "fault", "ok"]);

    // The remedy for a broken seal is the version that these tests have passed with.
    user.wrap("case $* in *--version) echo 9.9.9; exit;; *--model*) exit 1; esac");
    user.evals(&["doctor"]).exits(1).prints("cannot be sealed").prints(&format!("@{version}`"));
    assert!(server.requests().is_empty());
}
