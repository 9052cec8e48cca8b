//! What an `--agent-command` says that it did: a plain reply, or a JSON object with `steps`.

use serde_json::{Map, Value};

use super::{Step, Usage};

const REPLY: [&str; 5] = ["reply", "result", "output", "response", "text"];
const TOKENS_IN: [&str; 3] = ["tokens_in", "input_tokens", "prompt_tokens"];
const TOKENS_OUT: [&str; 3] = ["tokens_out", "output_tokens", "completion_tokens"];

#[derive(Debug, Default, PartialEq)]
pub struct Account {
    pub reply: String,
    pub steps: Vec<Step>,
    pub usage: Usage,
}

impl Account {
    pub fn read(printed: String) -> Self {
        // An agent may log as it goes, and end with its account on one line.
        let lines = [printed.trim_start_matches('\u{feff}')].into_iter();
        let object = (lines.chain(printed.trim_end().lines().next_back()))
            .filter_map(|text| serde_json::from_str::<Value>(text).ok())
            .find(|object| object["steps"].is_array());
        let Some(mut object) = object else {
            return Self { reply: printed, ..Self::default() };
        };
        let Value::Array(steps) = object["steps"].take() else { unreachable!("it was an array") };
        let figure = |names: &[&str]| {
            let places = [&object, &object["usage"]];
            let mut values = places.into_iter().flat_map(|at| names.iter().map(|&name| &at[name]));
            values.find(|value| value.as_f64().is_some_and(|figure| figure >= 0.0)).cloned()
        };
        let usage = Usage {
            tokens_in: figure(&TOKENS_IN).and_then(|count| count.as_u64()),
            tokens_out: figure(&TOKENS_OUT).and_then(|count| count.as_u64()),
            cost_usd: figure(&["cost_usd"]).and_then(|cost| cost.as_f64()),
            premium_requests: None,
        };
        let reply = REPLY.iter().find_map(|&name| object[name].as_str()).unwrap_or_default();
        Self { reply: reply.to_owned(), steps: steps.into_iter().map(step).collect(), usage }
    }
}

fn step(step: Value) -> Step {
    let mut fields = match step {
        Value::Object(fields) => fields,
        other => Map::from_iter([("result".to_owned(), other)]),
    };
    let mut take = |name| fields.shift_remove(name).filter(|value| !value.is_null());
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    take("step");
    let mut step = Step {
        tool: take("tool").map_or("unknown".into(), text),
        result: take("result").or(take("result_summary")).map(text).unwrap_or_default(),
        duration_ms: take("duration_ms").and_then(|ms| ms.as_f64()).map(|ms| ms as u64),
        error: take("error").filter(|error| error != false && error != "").map(text),
        turn: take("turn").and_then(|turn| turn.as_u64()).map(|turn| turn as usize),
        arguments: Map::new(),
    };
    for (name, value) in fields {
        match value {
            Value::Object(nested) if name == "arguments" => step.arguments.extend(nested),
            value => step.arguments.extend([(name, value)]),
        }
    }
    step
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn anything_without_steps_is_the_reply_verbatim() {
        for printed in ["", "Done.\n", "{\"answer\": 42}", "[1]", "{\"steps\": 3}"] {
            let reply = printed.to_owned();
            assert_eq!(Account::read(reply.clone()), Account { reply, ..Account::default() });
        }
    }

    #[test]
    fn the_other_keys_of_a_step_are_its_arguments() {
        let object = json!({
            "reply": "Done.", "tokens_in": 70, "usage": { "output_tokens": 5, "cost_usd": 0.5 },
            "result": { "files_changed": [] },
            "steps": [
                { "step": 1, "tool": "grep", "pattern": "orders", "result_summary": "4 matches",
                  "duration_ms": 120, "error": null },
                { "tool": "bash", "arguments": { "command": "make" }, "result": "whole",
                  "result_summary": "part", "error": "exit 2", "turn": 2 },
            ],
        });
        for printed in [format!("{object:#}"), format!("working\n{object}\n\n")] {
            let Account { reply, steps, usage } = Account::read(printed);
            assert_eq!(reply, "Done.");
            let spent = (usage.tokens_in, usage.tokens_out, usage.cost_usd);
            assert_eq!(spent, (Some(70), Some(5), Some(0.5)));
            let expected = json!([
                { "tool": "grep", "arguments": { "pattern": "orders" }, "result": "4 matches",
                  "duration_ms": 120, "error": null, "turn": null },
                { "tool": "bash", "arguments": { "command": "make" }, "result": "whole",
                  "duration_ms": null, "error": "exit 2", "turn": 2 },
            ]);
            assert_eq!(json!(steps), expected);
        }
    }
}
