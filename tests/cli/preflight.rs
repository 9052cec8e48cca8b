//! What is refused, and what the bill says, before anything is spent.

use std::fs;

use crate::support::{Sandbox, case, column};

#[test]
fn with_no_set_it_says_how_to_get_one() {
    let refused = Sandbox::empty().exam(&["--yes"]).exits(2);
    refused
        .says("gh repo clone johnviklund/j-skills-evals ~/.agents/j-skills-evals")
        .says("evals init");
}

#[test]
fn a_run_that_could_mean_nothing_is_refused() {
    let sandbox = Sandbox::new();
    sandbox
        .evals(&["run", "reviewer", "anthropic", "opus", "high", "--yes"])
        .exits(2)
        .says("family name");
    sandbox.evals(&["run", "reviewer", "--yes"]).exits(2).says("VENDOR MODEL EFFORT");
    sandbox.evals(&["run", "reviewer", "acme", "model-1"]).exits(2).says("<EFFORT>");
    sandbox.exam(&["--yes", "--trials", "334"]).exits(2).says("2004 calls, and the limit is 2,000");
    sandbox.exam(&["--yes", "--trials", "0"]).exits(2);
    fs::remove_file(sandbox.in_set("seeded-c.md")).unwrap();
    sandbox
        .exam(&["--yes"])
        .exits(2)
        .says("2 usable cases, and with fewer than 3 the exam is not meaningful");
    assert!(sandbox.calls().is_empty());
}

#[test]
fn missing_instructions_are_never_swapped_for_others() {
    let mut sandbox = Sandbox::new();
    fs::remove_dir_all(sandbox.path("home/.agents/skills")).unwrap();
    sandbox.exam(&["--yes"]).exits(2).says("--instructions FILE");
    sandbox.exam(&["--dry-run", "--instructions", "builtin"]).ok().says("Instructions builtin @");
    let mine = sandbox.write("work/mine.md", "My own words.");
    sandbox.environment.push(("EVALS_INSTRUCTIONS".into(), mine.display().to_string()));
    sandbox.exam(&["--dry-run"]).ok().prints("My own words.");
}

#[test]
fn off_a_terminal_the_bill_is_printed_and_nothing_is_called() {
    let sandbox = Sandbox::new();
    sandbox.write_case(
        "missed-d",
        case("missed-d", "2026-01-04")
            .replace("## Clean diff\n", "## Clean diff\nnone\n## Notes\n"),
    );
    let bill = sandbox
        .exam(&["--trials", "2"])
        .exits(2)
        .says("Candidate acme · model-1 · high")
        .says("seal not verified");
    let bill = bill
        .says("Cases 4 (2 missed, 2 seeded), 3 with a clean twin")
        .says("14 calls (7 diffs × 2 trials; no grader model)");
    let bill =
        bill.says("phase-4-review.md @").says("Input about").says("origin/main").says("add --yes");
    assert_eq!((bill.stdout.as_str(), sandbox.calls().len()), ("", 0));
    assert!(sandbox.evals(&["runs", "--json"]).json()["runs"].as_array().unwrap().is_empty());
}

#[test]
fn the_bill_tells_of_the_last_run_and_of_the_remote() {
    let sandbox = Sandbox::new();
    let id = sandbox.marked_exam(&[]);
    sandbox.evals(&["record", "--no-push"]).ok();
    sandbox
        .exam(&[])
        .says(&format!("Last run price unknown · tokens unknown · for 6 calls ({id})"))
        .says("1 unpushed commit");
    sandbox.git(&["push", "-q"]);
    sandbox.git(&["reset", "-q", "--hard", "HEAD~"]);
    sandbox.exam(&[]).says("behind");
}

#[test]
fn instructions_that_quote_the_key_are_named_in_the_bill() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "work/guide.md",
        "Check whether an order of exactly 50 pays shipping because the comparison is strict.",
    );
    sandbox
        .exam(&["--instructions", "guide.md"])
        .says("the instructions quote a Must name line of missed-a, seeded-b");
}

#[test]
fn a_dry_run_shows_prompts_that_differ_only_in_the_diff_and_calls_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .exam(&["--dry-run"])
        .ok()
        .prints("Prompt 6 of 6")
        .prints("Review strictly.")
        .says("6 calls");
    let calls =
        |seed| sandbox.exam(&["--dry-run", "--json", "--seed", seed]).ok().json()["calls"].clone();
    let mut prompts = column(&calls("7"), "prompt");
    assert_eq!(calls("7"), calls("7"));
    assert_ne!(calls("7"), calls("8"));
    prompts.sort();
    assert!(
        prompts
            .chunks(2)
            .all(|pair| pair[0] != pair[1] && pair[0] == pair[1].replace(">= 50", "> 50"))
    );
    assert!(sandbox.calls().is_empty());
    // No CLI has to be installed for it.
    sandbox.evals(&["run", "reviewer", "Anthropic", "claude-opus-5-5", "xhigh", "--dry-run"]).ok();
}
