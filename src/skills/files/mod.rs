//! The files that a project keeps about its skills.
//! People write them, so they are read as they are.

mod dimension;
mod document;
mod eval;
mod handoff;
mod location;
mod project;
mod rows;
mod rules;
mod skill;
mod spelling;

pub use dimension::{Dimension, Figures};
pub use document::Document;
pub use eval::{Assertion, Eval};
pub use handoff::Handoff;
pub use project::{Listing, Project};
pub use rows::{ComparisonRow, Delta, PatternRow, ScoreRow, Side};
pub use rules::{RuleBook, Rules};
pub use skill::{SKILL_FILE, Skill, front_matter_name, skill_hash, split_front_matter};

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

/// From the project's root.
pub const EVALS_FILE: &str = ".agents/evals/evals.json";
pub const TELEMETRY: &str = ".agents/ops/telemetry.json";
pub const TOOL_RULES: &str = ".agents/.tool-rules.yaml";

/// A path as a file spells it, made plain. It may not lead out of the folder that it starts from.
pub fn inner_path(spelled: &str) -> Result<PathBuf> {
    let mut path = PathBuf::new();
    for part in Path::new(&spelled.trim().replace('\\', "/")).components() {
        match part {
            Component::CurDir => {}
            Component::Normal(name) if name != "~" && name != ".git" => path.push(name),
            Component::ParentDir if path.pop() => {}
            _ => bail!("{spelled:?} leads out of its folder"),
        }
    }
    Ok(path)
}

/// The id of an entry of `evals`.
pub fn id_of(entry: &Value) -> Option<String> {
    label(&entry["id"]).or(label(&entry["name"]))
}

/// An id or a name, which some files write as a number.
fn label(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string().trim_end_matches(".0").to_owned()),
        _ => None,
    }
}

/// The entries of a list. A lone entry may stand for one, and null for none.
fn listed(value: &Value) -> &[Value] {
    match value {
        Value::Array(entries) => entries,
        Value::Null => &[],
        lone => std::slice::from_ref(lone),
    }
}

/// A score from 0 to 1, unless the field is absent.
fn fraction(object: &Value, field: &str) -> Result<Option<f64>> {
    match (&object[field], object[field].as_f64()) {
        (Value::Null, _) => Ok(None),
        (_, Some(score @ 0.0..=1.0)) => Ok(Some(score)),
        (other, _) => bail!("its {field} is {other}; write a number from 0 to 1, such as 0.85"),
    }
}
