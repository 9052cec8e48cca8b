//! The files that people write, and those that earlier versions wrote.

use serde_json::json;

use super::{EXAMPLE, FILE, Shop, assert_lacks, verdict};
use crate::files::encodings;
use crate::support::{assert_holds, column};

const SAMPLE: &str = include_str!("../../../fixtures/formats/evals.json");
const OWN: &str = ".agents/skills/release-notes/evals/evals.json";

#[test]
fn a_write_keeps_every_byte_that_it_need_not_change() {
    let shop = Shop::new();
    shop.sh(&format!("mv {FILE} ../real.json; chmod 640 ../real.json"));
    shop.link(FILE, shop.path("real.json"));
    shop.put(FILE, SAMPLE);
    // The file is read again just before it is written.
    let file = shop.at(FILE).display().to_string();
    shop.play(
        "agent",
        &format!("usual; new=$(sed s/platform/payments/ {file}); printf '%s\\n' \"$new\" > {file}"),
    );
    shop.skill("run add-column --trials 1 --yes").ok();

    let (after, now) = (shop.text(FILE), shop.json(FILE)["last_updated"].to_string());
    let expected = SAMPLE
        .replace("platform", "payments")
        .replacen("\"2027-01-04T09:30:00Z\"", &now, 1)
        .replace(
            "\"pass_count\": 2, \"trial_count\": 2,",
            "\"pass_count\": 1, \"trial_count\": 1,",
        );
    let (head, tail) = expected.split_once("\n  ],\n  \"comparisons\"").unwrap();
    assert!(after.starts_with(head) && after.ends_with(tail), "{after}");
    assert_eq!(column(&shop.json(FILE)["scores"], "weighted_total"), ["0.8", "0.91", "0.945"]);
    assert!(shop.at(FILE).is_symlink() && shop.sh("ls -l ../real.json").starts_with("-rw-r-----"));
}

#[test]
fn runs_at_once_lose_none_of_each_others_scores() {
    let shop = Shop::new();
    let runs: Vec<_> =
        (0..6).map(|_| shop.start("run add-column --trials 1 --again --yes")).collect();
    runs.into_iter().for_each(|run| assert!(run.wait_with_output().unwrap().status.success()));
    assert_eq!(column(&shop.json(FILE)["scores"], "passed"), ["true"; 6]);
}

#[test]
fn the_sample_reads_the_same_in_every_encoding() {
    let shop = Shop::new();
    for bytes in encodings(SAMPLE) {
        shop.put(FILE, bytes);
        shop.skill("run migrations").exits(2).says("add-column: 2 trials, all to reach 0.85");
        shop.evals(&["skill", "status"])
            .ok()
            .prints("add-column pass 1/1 0.91 ▇█ +0.11 error_recovery 0.70");
    }
}

#[test]
fn weights_that_do_not_add_up_are_scaled_and_the_bill_says_so() {
    let shop = Shop::new();
    shop.set(
        json!({ "dimensions": { "tool_selection": 30, "task_completion": { "weight": 10 } } }),
    );
    let ran =
        shop.skill("run add-column --yes --json").ok().says("weights add up to 40, and are scaled");
    assert_eq!(ran.json()["evals"][0]["score"], 0.925);
}

#[test]
fn a_faulty_eval_is_refused_with_its_remedy_and_holds_up_no_other() {
    let shop = Shop::new();
    for (fields, remedy) in [
        (json!({ "threshold": 85 }), "threshold is 85; write a number from 0 to 1"),
        (json!({ "threshold": "0.9" }), "write a number from 0 to 1"),
        (json!({ "task": " " }), "it has no task"),
        (json!({ "trial_count": -1 }), "write a whole number"),
        (json!({ "assertions": [{ "cmd": "true" }] }), "is no assertion"),
        (json!({ "dimensions": { "speed": 1 } }), "\"speed\" is not a dimension"),
        (json!({ "dimensions": { "task_completion": -1 } }), "write a number, 0 or more"),
    ] {
        shop.set(fields);
        shop.skill("run migrations --yes")
            .exits(2)
            .says("cannot use the eval add-column")
            .says(remedy);
        shop.skill("run add-table").exits(2).says("The bill");
        shop.sh("git checkout -q .");
    }
    shop.set(json!({ "id": "add-table" }));
    shop.skill("all --yes").exits(2).says("two evals have the id");
    shop.put(FILE, "{\n  \"evals\": [],\n}");
    shop.skill("all --yes").exits(2).says("trailing comma at line 3");
    shop.put(FILE, r#"{"evals": [{"id": "a", "task": "b"}], "scores": {}}"#);
    shop.skill("run a --yes").exits(2).says("\"scores\" is not a list");
    assert_eq!(shop.calls("agent"), 0);
}

#[test]
fn a_skills_own_evals_run_in_both_forms_with_their_inputs_and_stay_unchanged() {
    let shop = Shop::new();
    shop.sh("rm -r .agents/evals");
    shop.play("agent", super::copies::SNOOP);
    for (list, line) in
        [("assertions", "run release-notes"), ("expectations", &format!("all --file {OWN}"))]
    {
        let own = shop.text(OWN).replace("assertions", list);
        shop.put(OWN, &own);
        shop.skill(&format!("{line} --yes")).ok().prints("release-notes-1 pass 3/3");
        assert_eq!(shop.text(OWN), own);
    }
    assert_eq!(column(&shop.json(FILE)["scores"], "eval_id"), ["release-notes-1"; 6]);
    assert_holds(&shop.prompts("judge")[0], "A NOTES.md with the feature and the fix");

    shop.play("judge", &verdict(0.9, true));
    shop.skill("compare release-notes --trials 1 --yes").ok();
    for (contents, prompt) in shop.kept("agent", "contents").iter().zip(shop.prompts("agent")) {
        assert_holds(contents, "round refunds to whole cents");
        assert_lacks(&(prompt + contents), &["do not mention", "with the feature"]);
    }
    for (input, why) in [
        ("evals/evals.json", "its answer key"),
        ("evals", "its answer key"),
        ("x", "missing"),
        ("../x", "leads out"),
    ] {
        shop.put(
            OWN,
            json!({ "evals": [{ "id": 1, "prompt": "Go", "files": [input] }] }).to_string(),
        );
        shop.skill("run release-notes --yes").exits(2).says(why);
    }
}

#[test]
fn a_stored_run_in_format_1_opens() {
    let shop = Shop::new();
    let (stored, id) = (format!("{EXAMPLE}/../formats/skill-run-1"), "20270104-0930-k3f");
    let shelf = "~/.local/state/evals/skill-runs/any";
    shop.sh(&format!("mkdir -p {shelf}; cp -R '{stored}' {shelf}/{id}"));
    let run = shop.evals(&["skill", "resume", "--run", id, "--json"]).ok().json();
    assert_eq!(column(&run["evals"], "score"), ["0.775"]);
    assert_eq!(column(&run["rounds"], "ruling"), ["thrown_away", "kept"]);
    assert_eq!(column(&run["rounds"][1]["evals"], "score"), ["0.945"]);
    assert_eq!(
        (&run["applied"], &run["cost"]["agent"]["tokens_in"]),
        (&json!(true), &json!(26000))
    );
}

#[test]
fn whole_numbers_may_have_a_point() {
    let shop = Shop::new();
    shop.put(
        FILE,
        SAMPLE.replace("_count\": 3", "_count\": 3.0").replace("_count\": 2", "_count\": 2.0"),
    );
    shop.put(OWN, shop.text(OWN).replace("\"id\": 1", "\"id\": 1.0"));
    shop.evals(&["skill", "status"]).ok().prints("0.90 (3/3) with").prints("release-notes-1 never");
    shop.skill("run add-column").exits(2).says("add-column: 2 trials");
}

#[test]
fn a_misspelt_field_is_named_and_weakens_no_gate() {
    let shop = Shop::new();
    let sound = shop.text(FILE);
    for (field, slip) in [("assertions", "assertion"), ("threshold", "treshold")] {
        shop.put(FILE, sound.replace(&format!("\"{field}\""), &format!("\"{slip}\"")));
        shop.skill("all --yes")
            .exits(2)
            .says(&format!("{slip:?} would be passed over; rename it {field:?}"));
    }
    shop.put(FILE, sound);
    shop.put("gate.json", r#"{"eval_id": "add-column", "requiredScore": 0.99}"#);
    shop.skill("run --handoff gate.json --yes").exits(2).says(r#"rename it "required_score""#);
    shop.put("gate.json", "Notes\n{\n  \"eval_id\": \"add-column\",\n}");
    shop.skill("run --handoff gate.json --yes").exits(2).says("near line 4");

    let rules = ".agents/.tool-rules.yaml";
    shop.put(rules, "skill: migration\ntool_rules: [{ pattern: column, aviod: [find] }]");
    shop.skill("run add-column")
        .exits(2)
        .says(r#"rules for "migration", which migrations does not"#);
    shop.put(rules, shop.text(rules).replace("migration", "migrations"));
    shop.skill("run add-column --yes").exits(2).says(r#"rename it "avoid""#);
    assert_eq!(shop.calls("agent"), 0);
}
