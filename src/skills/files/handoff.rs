//! A handoff block: another tool's demand that an eval reach a score.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Deserializer, Value};

use super::spelling::ensure_spelled;
use super::{fraction, label};
use crate::skills::objects;
use crate::text;

pub struct Handoff {
    pub eval_id: String,
    pub required_score: Option<f64>,
    pub skill_path: Option<String>,
    pub crystallize_on_success: bool,
}

impl Handoff {
    /// Every block in the file: it may be the whole of it, nested in other JSON, or amid Markdown.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        let read = || {
            let text = text::read(path, text::FILE_LIMIT)?;
            let blocks = objects::with_key(&text, "eval_id");
            // A block that is passed over would be a gate left open.
            ensure!(
                blocks.len() >= text.matches("\"eval_id\"").count(),
                "a block in it is not valid JSON; mend it{}",
                broken_line(&text).map_or(String::new(), |line| format!(" near line {line}"))
            );
            ensure!(
                !blocks.is_empty(),
                r#"it holds no block; write {{"eval_id": "…", "required_score": 0.9}}"#
            );
            blocks.iter().map(Self::of).collect::<Result<_>>()
        };
        read().with_context(|| format!("cannot use the handoff {}", path.display()))
    }

    fn of(block: &Value) -> Result<Self> {
        ensure_spelled(block, &["required_score", "skill_path", "crystallize_on_success"])?;
        let crystallize = &block["crystallize_on_success"];
        ensure!(
            crystallize.is_boolean() || crystallize.is_null(),
            "its crystallize_on_success is {crystallize}; write true or false"
        );
        Ok(Self {
            eval_id: label(&block["eval_id"]).context("its eval_id is empty; name an eval")?,
            required_score: fraction(block, "required_score")?,
            skill_path: label(&block["skill_path"]),
            crystallize_on_success: crystallize == true,
        })
    }
}

/// The line at which the first block that cannot be read goes wrong.
fn broken_line(text: &str) -> Option<usize> {
    text.match_indices("\"eval_id\"").find_map(|(at, _)| {
        let (before, block) = text.split_at(text[..at].rfind('{')?);
        let error = Deserializer::from_str(block).into_iter::<Value>().next()?.err()?;
        Some(before.matches('\n').count() + error.line())
    })
}
