//! A command that a message suggests works when it is typed as it stands.

use crate::support::{NO_FINDINGS, Pty, Ran, Sandbox, case};

/// The first command in `text` that starts with `start`, in backticks or on its own line.
fn suggested<'a>(text: &'a str, start: &str) -> &'a str {
    let at = text.find(start).unwrap_or_else(|| panic!("no {start:?} in:\n{text}"));
    text[at..].split(['`', '\n']).next().unwrap()
}

fn typed(sandbox: &Sandbox, line: &str) -> Ran {
    let line = line.replacen("evals ", "\"$0\" ", usize::from(line.starts_with("evals")));
    sandbox.command("sh", &["-c", &line, crate::support::EVALS]).output().unwrap().into()
}

#[test]
fn a_suggested_command_keeps_the_set_the_cap_and_the_instructions() {
    let sandbox = Sandbox::empty();
    let missing = sandbox.evals(&["runs", "--set", "my set"]).exits(2);
    let init = suggested(&missing.stderr, "evals init");
    let made = typed(&sandbox, &format!("{init} --samples")).ok();
    let exam = suggested(&made.stderr, "evals run reviewer");
    typed(&sandbox, &format!("{exam} acme m1 high --command true")).exits(2).says("20 calls");

    let check = typed(&sandbox, "evals check a b c --set 'my set' --cap 4 --instructions builtin");
    let top_up = suggested(&check.stdout, "evals run reviewer");
    typed(&sandbox, &format!("{top_up} --command true")).exits(2).says("8 calls");
}

#[test]
fn a_suggested_command_keeps_to_the_run_that_was_named() {
    let sandbox = Sandbox::new();
    let older = sandbox.exam(&["--yes", "--json"]).ok().json()["id"].as_str().unwrap().to_owned();
    sandbox.reply("all", NO_FINDINGS);
    sandbox.exam(&["--yes", "--again"]).ok();
    let refused = sandbox.evals(&["mark", "--run", &older, "D1=F99"]).exits(2);
    typed(&sandbox, suggested(&refused.stderr, "evals show")).ok().prints("Suggested F1");
}

#[test]
fn a_suggested_git_command_acts_on_the_set_from_any_folder() {
    let sandbox = Sandbox::new();
    sandbox.git(&["remote", "remove", "origin"]);
    let refused = sandbox.evals(&["case", "push"]).exits(2);
    let remote = sandbox.path("remote.git").display().to_string();
    typed(&sandbox, &suggested(&refused.stderr, "git -C").replace("URL", &remote)).ok();
    sandbox.evals(&["case", "push"]).ok().says("Pushed");
}

#[test]
fn a_case_that_was_not_let_go_leads_to_the_command_that_takes_the_flag() {
    let sandbox = Sandbox::new();
    sandbox.reply("c.clean", "## Final findings\n- P1 · shop/c.py fee_c · a total overflows\n");
    sandbox.exam(&["--yes", "--cap", "3"]).ok();
    let marked = sandbox.evals(&["mark", "A1=real", "--rest", "suggested", "--cap", "4"]).ok();
    assert!(suggested(&marked.stderr, "evals record").ends_with(" --cap 4"));
    let mut terminal = Pty::start(&sandbox, &["resume"]);
    terminal.expect("Record this result").type_line("y").expect("Remove seeded-b").type_line("");
    terminal.expect("evals record --run").exits(3);
    let screen = terminal.screen();
    typed(&sandbox, &format!("{} --displace seeded-b", suggested(&screen, "evals record"))).ok();
}

#[test]
fn likely_slips_on_the_command_line_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write_case("missed-d", case("missed-d", "2026-02-01"));
    sandbox.recorded_exam(&[]);
    for (line, told) in [
        ("run acme m1 high", "evals run reviewer VENDOR"),
        ("run reviewer acme m1 high --change HEAD", "--change=HEAD"),
        (
            "run reviewer antropic claude-opus-5-5 high",
            "`antropic` is neither anthropic nor openai",
        ),
        ("run reviewer acme m1 high --trials 0", "give a whole number, 1 or more"),
        ("check acme m1 high --instructions buildin", "a file, or `builtin`"),
        ("show --html D1", "leave out D1"),
    ] {
        typed(&sandbox, &format!("evals {line}")).exits(2).says(told);
    }
    typed(&sandbox, "evals check acme model-1 hihg")
        .exits(1)
        .prints("Examined acme · model-1 · high");
}
