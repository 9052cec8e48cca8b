//! `evals init`

use std::fs;

use crate::project::Project;
use crate::support::Sandbox;

#[test]
fn a_new_set_is_committed_says_what_comes_next_and_survives_a_clone() {
    let sandbox = Sandbox::empty();
    sandbox.evals(&["init"]).ok().says("private remote").says("evals case seed");
    assert!(fs::read_to_string(sandbox.set().join("README.md")).unwrap().contains("private"));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");

    let clone = sandbox.path("clone");
    sandbox.git(&["clone", "-q", ".", clone.to_str().unwrap()]);
    let listed = sandbox.evals(&["list", "--json", "--set", clone.to_str().unwrap()]).ok().json();
    assert_eq!(listed["cases"], serde_json::json!([]));
}

#[test]
fn samples_go_into_an_existing_empty_folder() {
    let sandbox = Sandbox::empty();
    sandbox.evals(&["init", "--samples", "--set", "."]).ok().says("export EVALS_SET=");
    sandbox.evals(&["list", "--set", "."]).ok().prints("10 usable cases");
    assert_eq!(sandbox.git_in(&sandbox.path("work"), &["status", "--porcelain"]), "");
}

#[test]
fn a_clone_of_an_empty_remote_becomes_a_set_that_can_be_pushed() {
    let sandbox = Sandbox::empty();
    sandbox.git_in(&sandbox.path(""), &["init", "-q", "--bare", "remote.git"]);
    sandbox.git_in(&sandbox.path(""), &["clone", "-q", "remote.git", "work"]);
    sandbox.evals(&["init", "--samples", "--set", "."]).ok();
    sandbox.evals(&["case", "push", "--set", "."]).ok().says("Pushed to origin/main");
    assert!(sandbox.pushed("seeded-room-booking.md").contains("## Must name"));
}

#[test]
fn nothing_is_overwritten_and_no_set_nests_in_another() {
    let sandbox = Sandbox::new();
    let notes = sandbox.write("work/README.md", "mine");
    let nested = sandbox.in_set("inner/deeper");
    sandbox.evals(&["init", "--samples"]).exits(2).says("never overwritten");
    sandbox.evals(&["init", "--set", nested.to_str().unwrap()]).exits(2).says("inside the set");
    sandbox.evals(&["init", "--set", "."]).exits(2).says("not empty");
    sandbox.evals(&["init", "--set", "README.md"]).exits(2).says("--set DIR");
    assert_eq!(fs::read_to_string(notes).unwrap(), "mine");
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    assert!(!sandbox.in_set("inner").exists() && !sandbox.path("work/.git").exists());
}

#[test]
fn a_set_inside_another_repository_is_a_repository_of_its_own() {
    let sandbox = Sandbox::empty();
    sandbox.git_in(&sandbox.path("home"), &["init", "-q"]);
    sandbox.evals(&["init"]).ok();
    assert_eq!(
        sandbox.git(&["rev-parse", "--show-toplevel"]).trim(),
        sandbox.set().to_str().unwrap()
    );
}

#[test]
fn without_an_identity_the_files_stay_and_the_remedy_is_named() {
    let sandbox = Sandbox::empty();
    sandbox.write("home/.gitconfig", "");
    sandbox.evals(&["init"]).exits(3).says("user.email").says("j-skills-evals commit`");
    sandbox.evals(&["list"]).ok();
}

#[test]
fn git_converts_no_line_end_in_a_case_of_a_new_set() {
    let project = Project::new();
    project.code(&["config", "core.autocrlf", "false"]);
    project.code(&["config", "--global", "core.autocrlf", "input"]);
    project.commit("Root", &[("a.py", "def a(b):\r\n    return min(b, 5)\r\n")]);
    project.evals(&["init", "--set", "../new"]).ok();
    project
        .case("seed --range HEAD --context ../context.md --topic a --set ../new --yes", &[])
        .ok();
    let held = project.git_in(&project.path("new"), &["show", "HEAD:strict-reviewer/seeded-a.md"]);
    assert!(held.contains("+def a(b):\r\n"), "{held:?}");
}
