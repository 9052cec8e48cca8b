//! Tool rules, and the telemetry that counts them.

use serde_json::json;

use super::{Shop, TELEMETRY, assert_lacks};
use crate::files::encodings;
use crate::support::{assert_holds, column};

const RULES: &str = ".agents/.tool-rules.yaml";

#[test]
fn the_rules_that_match_go_to_the_agent_and_its_steps_are_counted() {
    let shop = Shop::new();
    shop.skill("run add-column --trials 2 --yes")
        .ok()
        .prints("Tool rules 6 steps kept to them, 2 did not");
    shop.skill("run add-table --trials 1 --yes").ok();
    let prompts = shop.prompts("agent");
    assert_holds(&prompts[0], "Prefer grep, read. Avoid find. Look first at db/schema.sql.");
    assert_lacks(&prompts[2], &["Prefer", "rules"]);
    let cycles = &shop.json(TELEMETRY)["cycles"];
    assert_eq!(column(cycles, "tool_rag_hits"), ["6", "null"]);
    assert_eq!(column(cycles, "tool_rag_misses"), ["2", "null"]);
}

#[test]
fn the_other_shape_is_read_in_every_encoding_and_a_repeated_key_keeps_its_first_value() {
    let shop = Shop::new();
    for bytes in encodings(include_str!("../../../fixtures/formats/tool-rules.yaml")) {
        shop.put(RULES, bytes);
        shop.skill("run add-column --trials 1 --yes").ok().says("repeats a key on line 10");
        let prompt = shop.prompts("agent").pop().unwrap();
        let rules = "- Prefer read. Look first at db/schema.sql.\n\
                     - Prefer grep, edit. Read the code around a change first.\n\
                     - Otherwise reach for tools in the order read, grep, glob, bash, write, edit. \
                     Where output may be large, avoid bash.\n";
        assert!(prompt.ends_with(&format!("for this task:\n{rules}")), "{prompt}");
    }
}

#[test]
fn rules_or_telemetry_that_cannot_be_read_are_refused_before_the_bill() {
    let shop = Shop::new();
    for (file, text, why) in [
        (RULES, "tool_rules: [", "it is not YAML"),
        (RULES, "rulez: []", "neither `tool_rules` nor `skills`"),
        (RULES, "tool_rules: [{preferred_tool: grep}]", "has no pattern"),
        (TELEMETRY, "{\"cycles\": 3}", "\"cycles\" is not a list"),
        (TELEMETRY, "[]", "is not a JSON object"),
    ] {
        shop.put(file, text);
        shop.skill("run add-column --yes").exits(2).says(why);
        shop.put(file, "");
    }
    shop.trial(0);
}

#[test]
fn a_cycle_holds_what_was_measured_and_null_for_the_rest() {
    let shop = Shop::new();
    shop.put(TELEMETRY, "{\"since\": 1.10, \"cycles\": [{\"evals_run\": 9}]}");
    shop.put(".agents/skills/migrations/references/locks.md", "Locks");
    shop.put(".agents/skills/migrations/references/unread.md", "Unread");
    let steps = json!([
        { "tool": "View", "path": ".agents/skills/migrations/references/locks.md", "turn": 1 },
        { "tool": "grep", "pattern": "orders", "turn": 1, "result": "a\n".repeat(201) },
        { "tool": "bash", "command": "cd db && find .", "turn": 2 },
    ]);
    shop.write("models/steps", json!({ "steps": steps }).to_string());
    shop.play("agent", r#"usual > /dev/null; [ $call = 1 ] && cat "$here/steps" || echo Done"#);
    (0..2).for_each(|_| _ = shop.trial(0));

    assert!(shop.text(TELEMETRY).starts_with("{\"since\": 1.10, \"cycles\": [{\"evals_run\": 9},"));
    let cycles = &shop.json(TELEMETRY)["cycles"];
    for (field, values) in [
        ("evals_run", ["1", "1"]),
        ("evals_passed", ["1", "1"]),
        ("evals_score", ["0.945", "0.945"]),
        ("crystallizations", ["0", "0"]),
        ("skill_refs_used", [r#"[".agents/skills/migrations/references/locks.md"]"#, "null"]),
        ("tool_rag_hits", ["2", "null"]),
        ("tool_rag_misses", ["1", "null"]),
        ("trajectory_prunes", ["1", "null"]),
        ("parallel_batches", ["1", "null"]),
        ("tokens_saved_by_crystallization", ["null", "null"]),
    ] {
        assert!(cycles[2].get(field).is_some(), "{field}");
        assert_eq!(column(cycles, field)[1..], values, "{field}");
    }
}
