//! What is read back from the lists that runs add to.
//! Other tools write rows too, with fewer fields.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Dimension, Figures};
use crate::text;

#[derive(Debug, Deserialize)]
pub struct ScoreRow {
    pub eval_id: String,
    pub run_id: Option<String>,
    pub timestamp: Option<String>,
    /// When the project was as the trial had it. A run that is resumed is recorded much later.
    pub as_of: Option<DateTime<Utc>>,
    /// Read only when asked for: a long history has thousands of rows.
    dimension_scores: Option<Box<RawValue>>,
    pub weighted_total: Option<f64>,
    pub passed: bool,
    pub outcome: Option<String>,
    pub model_used: Option<String>,
    pub trace_id: Option<String>,
    /// See [`super::Eval::hash`].
    pub eval_hash: Option<String>,
    /// See [`super::skill_hash`].
    pub skill_hash: Option<String>,
    /// Tells two versions of a skill apart within one run.
    pub arm: Option<String>,
}

impl ScoreRow {
    pub fn scores(&self) -> Figures {
        let text = self.dimension_scores.as_deref().map_or("", RawValue::get);
        let scores: Value = serde_json::from_str(text).unwrap_or_default();
        let score = |dimension: Dimension| Some((dimension, scores[dimension.name()].as_f64()?));
        Figures(Dimension::ALL.into_iter().filter_map(score).collect())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ComparisonRow {
    pub skill_path: String,
    pub eval_id: String,
    pub without_skill: Side,
    pub with_skill: Side,
    #[serde(default)]
    pub delta: Delta,
    pub timestamp: Option<String>,
    /// See [`ScoreRow::as_of`].
    pub as_of: Option<DateTime<Utc>>,
    pub run_id: Option<String>,
    /// Whether the difference in score is more than chance.
    pub conclusion: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Side {
    pub score: Option<f64>,
    #[serde(deserialize_with = "count")]
    pub pass_count: usize,
    #[serde(deserialize_with = "count")]
    pub trial_count: usize,
    /// In and out, in the mean trial.
    pub tokens: Option<f64>,
    /// These two are among the trials, and not in the score.
    #[serde(default)]
    pub crashed_count: usize,
    #[serde(default)]
    pub unjudged_count: usize,
}

/// Some tools write 3 as 3.0.
fn count<'de, D: Deserializer<'de>>(number: D) -> Result<usize, D::Error> {
    f64::deserialize(number).map(|count| count as usize)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Delta {
    pub score: Option<f64>,
    pub pass_rate: Option<f64>,
    pub tokens: Option<f64>,
}

/// A pattern that was kept. Paths are from the project's root, and tokens are those of the mean
/// trial.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PatternRow {
    pub skill_path: PathBuf,
    pub path: PathBuf,
    pub title: String,
    pub eval_id: String,
    pub trace_id: Option<String>,
    pub run_id: Option<String>,
    pub timestamp: Option<String>,
    pub tokens_without: Option<f64>,
    pub tokens_with: Option<f64>,
    /// Below 0 when it costs tokens.
    pub tokens_saved: Option<f64>,
    /// Whether that is more than chance.
    pub conclusion: Option<String>,
}

impl PatternRow {
    pub fn name(&self) -> String {
        text::one_line(&self.path.file_stem().unwrap_or_default().to_string_lossy())
    }
}
