//! What is read back from the lists that runs add to. Other tools write rows too, with fewer fields.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Dimension, Figures};

#[derive(Debug, Deserialize)]
pub struct ScoreRow {
    pub eval_id: String,
    pub run_id: Option<String>,
    pub timestamp: Option<String>,
    dimension_scores: Option<BTreeMap<String, Option<f64>>>,
    pub weighted_total: Option<f64>,
    pub passed: bool,
    pub model_used: Option<String>,
    pub trace_id: Option<String>,
    /// See [`super::Eval::hash`].
    pub eval_hash: Option<String>,
    /// Tells two versions of a skill apart within one run.
    pub arm: Option<String>,
}

impl ScoreRow {
    pub fn scores(&self) -> Figures {
        let scores = self.dimension_scores.iter().flatten();
        Figures(
            scores.filter_map(|(name, &score)| Some((Dimension::named(name)?, score?))).collect(),
        )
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
    pub run_id: Option<String>,
    /// Whether the difference in score is more than chance.
    pub conclusion: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Side {
    pub score: Option<f64>,
    pub pass_count: usize,
    pub trial_count: usize,
    /// In and out, in the mean trial.
    pub tokens: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Delta {
    pub score: Option<f64>,
    pub pass_rate: Option<f64>,
    pub tokens: Option<f64>,
}
