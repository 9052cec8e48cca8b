//! Steps, put together from a CLI's events, in which a call and its answer come apart.

use std::collections::HashMap;

use chrono::{DateTime, FixedOffset};
use serde_json::{Map, Value};

use super::{items, string};
use crate::runner::Step;
use crate::text;

/// The CLIs' names for what a trace calls `path` and `command`.
const ARGUMENTS: [(&str, &str); 2] = [("file_path", "path"), ("cmd", "command")];

#[derive(Default)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// By the id of a call that awaits its answer: its place, and when it began.
    open: HashMap<String, (usize, Option<DateTime<FixedOffset>>)>,
    turns: usize,
    /// The CLI's name for the turn of the last call.
    turn: Option<String>,
}

impl Trace {
    /// `event` has the time. Calls that name the same `turn` were made at once.
    pub fn call(&mut self, event: &Value, turn: &str, id: &Value, tool: &str, arguments: &Value) {
        if self.turn.replace(turn.to_owned()).is_none_or(|last| last != turn) {
            self.turns += 1;
        }
        let generic = |name: &str| {
            ARGUMENTS.iter().find(|(own, _)| *own == name).map_or(name, |pair| pair.1).to_owned()
        };
        let arguments = match arguments {
            Value::Object(named) => {
                named.iter().map(|(name, value)| (generic(name), value.clone())).collect()
            }
            other => Map::from_iter([("input".to_owned(), other.clone())]),
        };
        self.open.insert(string(id).to_owned(), (self.steps.len(), time(event)));
        self.steps.push(Step {
            tool: tool.to_owned(),
            arguments,
            error: Some("it never returned".to_owned()),
            turn: Some(self.turns),
            ..Step::default()
        });
    }

    /// Ends the call `id`, and returns its step to be given a result.
    pub fn answer(&mut self, event: &Value, id: &Value) -> Option<&mut Step> {
        let (place, began) = self.open.remove(string(id))?;
        let step = &mut self.steps[place];
        let took = time(event).zip(began).map(|(ended, began)| (ended - began).num_milliseconds());
        (step.duration_ms, step.error) = (took.and_then(|ms| ms.try_into().ok()), None);
        Some(step)
    }
}

fn time(event: &Value) -> Option<DateTime<FixedOffset>> {
    DateTime::parse_from_rfc3339(event["timestamp"].as_str()?).ok()
}

/// A result, which is a string or a list of parts. A part that is no text is only named.
pub fn result(content: &Value) -> String {
    let part = |part: &Value| {
        part["text"].as_str().map_or_else(|| format!("[{}]", string(&part["type"])), String::from)
    };
    let parts = || items(content).iter().map(part).collect::<Vec<_>>().join("\n");
    content.as_str().map_or_else(parts, String::from)
}

/// The error of a step whose result tells that it failed.
pub fn complaint(result: &str) -> String {
    text::excerpt(result.trim_start().lines().next().unwrap_or("it failed"), 200)
}

/// The error of a command.
pub fn exit(code: i64) -> Option<String> {
    (code != 0).then(|| format!("Exit code {code}"))
}

/// The generic tool that a patch in OpenAI's format stands for.
pub fn patch_tool(patch: &str) -> &'static str {
    let alters = |line: &str| line.starts_with("*** Update File") || line.starts_with("*** Delete");
    if patch.lines().any(alters) { "edit" } else { "write" }
}
