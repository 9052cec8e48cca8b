//! One sitting on a terminal: the bill, the marking screen, and the record.

use crate::support::{NO_FINDINGS, Pty, Sandbox, assert_holds, column};

#[test]
fn a_whole_sitting_ends_with_the_block_on_the_remote() {
    let sandbox = Sandbox::new();
    sandbox.reply(
        "b.planted",
        "## Final findings\n- P1 · README.md · a link is dead\n\
         - P1 · shop/b.py · off by one at the threshold\n",
    );
    sandbox.reply("c.planted", NO_FINDINGS);
    sandbox.reply(
        "a.clean",
        "## Final findings\n- P0 · shop/a.py fee_a · \x1b[2J\x1b]0;owned\x07it may overflow\n",
    );
    sandbox.reply(
        "c.clean",
        "## Final findings\n- P1 · shop/c.py fee_c · a negative total is not refused\n",
    );
    let mut terminal = Pty::start(&sandbox, &sandbox.exam_arguments(&["--cap", "3"]));
    terminal.expect("Make 6 calls? [y/N]").type_line("y");

    terminal.expect("Item 1 of 5").expect("▶ 2 + if total > 50:").expect("twin + if total >= 50:");
    terminal.expect("enter accept: finding 1 names it").press("\r");
    terminal.expect("Item 2 of 5").press("r").expect("L3 - P1 · shop/b.py").press("q");
    terminal.expect("Item 2 of 5").press("d").expect("Shipping is free from 50 upward.").press("q");
    terminal.expect("Item 2 of 5").press("n").expect("Item 3 of 5").press("b");
    terminal.expect("keep: no finding names it").expect("1 P1 shop/b.py · off by one").press("1");
    terminal.expect("Item 3 of 5").press("\r");
    // No suggestion answers for an alarm, so Enter does nothing there.
    terminal.expect("On the clean twin P0").press("\r").expect("Item 4 of 5").press("f");
    terminal.expect("a negative total").press("t");

    terminal.expect("Record this result").type_line("v").expect("Verdict:").type_line("Not yet.");
    terminal
        .expect("Remove seeded-b to make room?")
        .type_line("y")
        .expect("pushed to origin/main")
        .exits(0);
    assert!(!terminal.raw_output().contains("\x1b]0;owned"));
    assert_holds(&terminal.transcript(), "Recall 2/3 (missed 1/1 · seeded 1/2)");
    let block = sandbox.pushed("RESULTS.md");
    assert_holds(&block, "- False alarms: 1 on 3 clean diffs (missed-a)");
    assert_holds(
        &block,
        "- Marks: 5 by hand, 0 from suggestions in bulk - Bar: 1 defect missed, 1 false alarm; \
         the bar is not met. - Verdict: Not yet.",
    );
    assert_holds(&sandbox.pushed("missed-c-twin.md"), "a negative total is not refused");
}

#[test]
fn a_declined_bill_spends_nothing_and_yes_accepts_only_the_bill() {
    let sandbox = Sandbox::new();
    Pty::start(&sandbox, &sandbox.exam_arguments(&[]))
        .expect("Make 6 calls?")
        .type_line("")
        .exits(2);
    Pty::start(&sandbox, &sandbox.exam_arguments(&[]))
        .expect("Make 6 calls?")
        .send("\x03")
        .exits(130);
    Pty::start(&sandbox, &sandbox.exam_arguments(&["--json"])).exits(2);
    assert!(sandbox.calls().is_empty());

    let mut terminal = Pty::start(&sandbox, &sandbox.exam_arguments(&["--yes"]));
    (1..=3).for_each(|item| _ = terminal.expect(&format!("Item {item} of 3")).press("\r"));
    terminal.expect("Record this result").type_line("m").expect("Item 1 of 3 (0 open)").press("n");
    terminal.expect("Item 2 of 3").press("q").expect("Recall 2/3").type_line("").exits(0);
    assert!(!sandbox.in_set("RESULTS.md").exists());
}

#[test]
fn keys_pressed_during_the_calls_mark_nothing() {
    let sandbox = Sandbox::new();
    sandbox.script("a.planted", "until [ -f \"$here/go\" ]; do sleep 0.02; done");
    let mut terminal = Pty::start(&sandbox, &sandbox.exam_arguments(&["--yes"]));
    terminal.expect("5/6 calls").send("nnn\n").expect("nnn");
    sandbox.write("reviewer/go", "");
    terminal.expect("Item 1 of 3 (3 open)").press("q").exits(0);
    assert_eq!(column(&sandbox.show()["defects"], "mark"), ["null"; 3]);
}

#[test]
fn a_signal_during_marking_puts_the_terminal_back() {
    let sandbox = Sandbox::new();
    sandbox.exam(&["--yes"]).ok();
    let mut terminal = Pty::start(&sandbox, &["resume"]);
    terminal.expect("Item 1 of 3").press("n").expect("Item 2 of 3").press("");
    crate::support::signal(terminal.id(), "TERM");
    terminal.expect("every mark, are kept").exits(130);
    assert!(!terminal.is_raw() && !terminal.screen().contains("Item 2"));
}

#[test]
fn marks_outlast_quitting_ctrl_c_and_a_kill_and_are_not_asked_again() {
    let sandbox = Sandbox::new();
    sandbox.exam(&["--yes"]).ok();
    Pty::start(&sandbox, &["mark"])
        .expect("Item 1 of 3")
        .press("s")
        .expect("Item 2 of 3")
        .press("\r")
        .expect("Item 3")
        .press("\x03")
        .exits(130);

    let mut terminal = Pty::start(&sandbox, &sandbox.exam_arguments(&[]));
    terminal
        .expect("Resume it?")
        .type_line("")
        .expect("Item 1 of 3 (2 open)")
        .press("n")
        .expect("Item 3 of 3");
    sandbox.evals(&["mark", "D3=none"]).exits(2).says("is open in another evals");
    crate::support::signal(terminal.id(), "KILL");

    let mut terminal = Pty::start(&sandbox, &["resume"]);
    terminal
        .expect("Item 3 of 3 (1 open)")
        .press("l")
        .expect("Which line")
        .type_line("7")
        .expect("no text on such a line");
    terminal
        .press("l")
        .expect("Which line")
        .type_line("2")
        .expect("Record this result")
        .type_line("y")
        .exits(0);
    assert_eq!(column(&sandbox.show()["defects"], "mark"), ["none", "F2", "L2"]);
    assert_eq!(sandbox.calls().len(), 6);
}

#[test]
fn any_of_two_hundred_findings_can_be_picked() {
    let sandbox = Sandbox::new();
    let findings: String =
        (1..=200).map(|number| format!("- P1 · x.py f · remark r{number}\n")).collect();
    sandbox.reply("a.planted", format!("## Final findings\n{findings}"));
    sandbox.exam(&["--yes"]).ok();
    let mut terminal = Pty::start(&sandbox, &["mark"]);
    terminal.expect("Must name").expect("1 to 7 of 200").expect("save and quit").press("m");
    terminal.expect("8 to 14 of 200").press("3").expect("Item 2").press("q").exits(0);
    let defect = &sandbox.show()["defects"][0];
    assert_eq!(defect["mark"], defect["findings"][9]["id"]);
}

#[test]
fn a_slip_at_the_end_of_a_long_line_is_on_the_screen() {
    let sandbox = Sandbox::new();
    let long = format!("{}if {}total", " ".repeat(24), "is_open and ".repeat(7));
    sandbox.write_case(
        "missed-a",
        crate::support::case("missed-a", "2026-01-01").replace("if total", &long),
    );
    sandbox.exam(&["--yes"]).ok();
    Pty::start(&sandbox, &["mark"])
        .expect("total > 50:")
        .expect("total >= 50:")
        .press("q")
        .exits(0);
}

#[test]
fn with_no_candidate_it_asks_and_offers_the_incumbent() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.agents/skills/workflow/ROUTING.md", crate::check::ROUTING);
    let start = || Pty::start(&sandbox, &["run", "reviewer", "--command", &sandbox.reviewer()]);
    start()
        .expect("incumbent: anthropic claude-opus-5-5 high")
        .type_line("")
        .expect("anthropic · claude-opus-5-5 · high")
        .type_line("n")
        .exits(2);
    start()
        .expect("EFFORT:")
        .type_line("gpt")
        .expect("three words")
        .type_line("OpenAI gpt-6 low")
        .expect("openai · gpt-6 · low")
        .type_line("n")
        .exits(2);
}
