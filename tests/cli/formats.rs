//! What users have stored still opens.
//! The samples are never regenerated: a new format gets a new sample.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, column};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/formats/exam-1");

/// Puts the stored run on a shelf, and returns its id.
fn shelve(sandbox: &Sandbox, edit: impl Fn(String) -> String) -> &'static str {
    let id = "20270102-1906-akl";
    for file in ["plan.json", "journal.jsonl"] {
        let text = fs::read_to_string(format!("{SAMPLES}/run/{file}")).unwrap();
        sandbox.write(format!("home/.local/state/evals/runs/shelf/{id}/{file}"), edit(text));
    }
    id
}

#[test]
fn a_stored_run_opens_whole() {
    let sandbox = Sandbox::empty();
    let run =
        sandbox.evals(&["show", "--json", "--run", shelve(&sandbox, |text| text)]).ok().json();
    let then: Value =
        serde_json::from_str(&fs::read_to_string(format!("{SAMPLES}/show.json")).unwrap()).unwrap();
    for field in [
        "state",
        "candidate",
        "scores",
        "comparison",
        "cost",
        "calls",
        "block",
        "served_by",
        "instructions",
    ] {
        assert_eq!(run[field], then[field], "{field}");
    }
    // Suggestions may improve. What the human marked may not move.
    for (items, field) in [
        ("defects", "id"),
        ("defects", "mark"),
        ("defects", "remark"),
        ("alarms", "text"),
        ("alarms", "mark"),
    ] {
        assert_eq!(column(&run[items], field), column(&then[items], field));
    }
}

#[test]
fn a_run_in_a_later_format_is_refused_and_left_alone() {
    let sandbox = Sandbox::empty();
    let id =
        shelve(&sandbox, |text| text.replace("{\"format\":1,\"plan\"", "{\"format\":2,\"scheme\""));
    sandbox.evals(&["resume", "--run", id]).exits(2).says("is in format 2").says("upgrade evals");
    let id = shelve(&sandbox, |text| {
        if text.contains("\"plan\"") { text } else { text + "{\"new_event\":1}\n" }
    });
    sandbox.evals(&["resume", "--run", id]).exits(2).says("upgrade evals");
    assert!(
        fs::read_to_string(sandbox.run_folder(id).join("journal.jsonl"))
            .unwrap()
            .contains("new_event")
    );
}

#[test]
fn stored_cases_and_results_still_match_each_other() {
    let (sandbox, instructions) = (Sandbox::empty(), format!("{SAMPLES}/instructions.md"));
    let check = [
        "check",
        "acme",
        "model-1",
        "high",
        "--json",
        "--set",
        SAMPLES,
        "--instructions",
        &instructions,
    ];
    let check = sandbox.evals(&check).exits(1).json();
    assert_eq!(check["reasons"], json!(["the bar is not met: 2 defects missed, 2 false alarms"]));
    assert_eq!(
        column(&check["cases"], "newest"),
        ["2 false alarms", "named: that run deposited it", "2 defects missed", "named"]
    );
}
