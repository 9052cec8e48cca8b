//! `evals demo` and the sample set.

use std::fs;

use evals::cases::samples;

use crate::support::{Pty, Sandbox};

fn is_untouched(sandbox: &Sandbox) -> bool {
    let count = |folder| fs::read_dir(sandbox.path(folder)).unwrap().count();
    // The git settings are the one file in the home folder.
    [count("home"), count("work"), count("tmp")] == [1, 0, 0]
}

#[test]
fn off_a_terminal_the_demo_marks_by_itself_and_leaves_nothing_behind() {
    let mut sandbox = Sandbox::empty();
    sandbox.write("home/.gitconfig", "[commit]\ngpgsign = true\n[gpg]\nprogram = false\n");
    sandbox.environment.push(("PATH".into(), "/nowhere".into()));
    let demo = sandbox
        .evals(&["demo"])
        .ok()
        .prints("the demo marked by itself")
        .prints("That score is a floor");
    let demo = demo
        .prints("builtin · lint-baseline · default")
        .prints("Marks: 0 by hand")
        .prints("the bar is not met")
        .says("pushed to origin/main");
    assert!(demo.stdout.contains("/10 (missed 0/0"));
    assert!(is_untouched(&sandbox));
}

#[test]
fn on_a_terminal_the_person_marks() {
    let sandbox = Sandbox::empty();
    let mut terminal = Pty::start(&sandbox, &["demo"]);
    terminal.expect("Make 20 calls?").type_line("y");
    for item in 1.. {
        crate::support::wait_until("the next screen", || {
            [format!("Item {item} of"), "Record this".into()]
                .iter()
                .any(|text| terminal.screen().contains(text))
        });
        if terminal.screen().contains("Record this") {
            break;
        }
        terminal.press("n");
    }
    terminal.type_line("y").expect("That score is a floor").exits(0);
    assert!(terminal.transcript().contains("- Recall: 0/10") && is_untouched(&sandbox));
}

#[test]
fn ctrl_c_at_the_bill_leaves_no_folder_behind() {
    let sandbox = Sandbox::empty();
    Pty::start(&sandbox, &["demo"]).expect("Make 20 calls?").send("\x03").exits(130);
    assert!(is_untouched(&sandbox));
}

#[test]
fn with_a_candidate_the_bill_must_be_accepted_and_paid_replies_are_kept() {
    let sandbox = Sandbox::empty();
    let demo = |command: &str, more: &[&str]| {
        sandbox.evals(&[&["demo", "acme", "model-1", "high", "--command", command], more].concat())
    };
    let silent = "printf '## Final findings\\n- none\\n'";
    demo(silent, &[]).exits(2).says("add --yes");
    let examined =
        demo(silent, &["--yes"]).ok().prints("acme · model-1 · high").prints("Recall: 0/10");
    assert!(!examined.stdout.contains("floor") && is_untouched(&sandbox));
    let stopped = demo("false", &["--yes"]).exits(3).says("XDG_STATE_HOME=").stderr;
    assert_eq!(
        (stopped.matches("evals resume").count(), stopped.matches("failed twice").count()),
        (1, 1)
    );
    assert!(!is_untouched(&sandbox));
}

#[test]
fn an_exam_on_the_samples_says_that_they_are_public() {
    let sandbox = Sandbox::new();
    let root = sandbox.path("samples");
    samples::install(&root).unwrap();
    let set = ["--set", root.to_str().unwrap()];
    sandbox
        .evals(&[&["check", "a", "b", "c"], &set[..]].concat())
        .prints("10 of the 10 cases are the public sample cases");
}
