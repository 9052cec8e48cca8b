//! The six things that a judge scores, and how much each weighs.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::stats::{mean, tidy};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    ToolSelection,
    ArgumentExtraction,
    ResultUtilization,
    ErrorRecovery,
    PlanCoherence,
    TaskCompletion,
}

impl Dimension {
    pub const ALL: [Self; 6] = [
        Self::ToolSelection,
        Self::ArgumentExtraction,
        Self::ResultUtilization,
        Self::ErrorRecovery,
        Self::PlanCoherence,
        Self::TaskCompletion,
    ];

    /// Its name in files, its default weight, and what it asks.
    fn facts(self) -> (&'static str, f64, &'static str) {
        match self {
            Self::ToolSelection => ("tool_selection", 0.1, "Was each step's tool the right one?"),
            Self::ArgumentExtraction => ("argument_extraction", 0.15, "Were the arguments right?"),
            Self::ResultUtilization => ("result_utilization", 0.2, "Was output read and acted on?"),
            Self::ErrorRecovery => ("error_recovery", 0.15, "Were failures, if any, handled?"),
            Self::PlanCoherence => {
                ("plan_coherence", 0.2, "Was the order sensible, with no wasted steps?")
            }
            Self::TaskCompletion => {
                ("task_completion", 0.2, "Was the whole task done, with nothing broken?")
            }
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub fn question(self) -> &'static str {
        self.facts().2
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dimension| dimension.name() == name)
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A score, or a weight, for each dimension.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures(pub BTreeMap<Dimension, f64>);

impl Figures {
    /// An eval's `dimensions`. Those that it leaves out keep their default weights, unless the ones
    /// that it gives already add up to 1.
    pub(super) fn weights(dimensions: &Value) -> Result<Self> {
        ensure!(
            dimensions.is_object() || dimensions.is_null(),
            r#"its dimensions are not an object; write {{"task_completion": {{"weight": 1}}}}"#
        );
        let mut weights = BTreeMap::new();
        for (name, given) in dimensions.as_object().into_iter().flatten() {
            let dimension = Dimension::named(name).with_context(|| {
                let known = Dimension::ALL.map(Dimension::name).join(", ");
                format!("{name:?} is not a dimension; use {known}")
            })?;
            let weight = if given.is_object() { &given["weight"] } else { given };
            match weight.as_f64() {
                Some(weight @ 0.0..=1e6) => weights.insert(dimension, weight),
                None if weight.is_null() => weights.insert(dimension, dimension.facts().1),
                _ => bail!("the weight of {name} is {weight}; write a number, 0 or more"),
            };
        }
        if tidy(weights.values().sum()) < 1.0 {
            for dimension in Dimension::ALL {
                weights.entry(dimension).or_insert(dimension.facts().1);
            }
        }
        let weights = Self(weights);
        ensure!(weights.sum() > 0.0, "all its weights are 0; give some dimension a weight");
        Ok(weights)
    }

    pub fn sum(&self) -> f64 {
        tidy(self.0.values().sum())
    }

    /// Whether these weights give `dimension` any.
    pub fn counts(&self, dimension: Dimension) -> bool {
        self.0.get(&dimension).is_some_and(|&weight| weight > 0.0)
    }

    /// The mean of these scores under `weights`, which need not add up to 1.
    pub fn weighted(&self, weights: &Self) -> f64 {
        let weigh = |(dimension, score): (_, &f64)| Some(score * weights.0.get(dimension)?);
        tidy(self.0.iter().filter_map(weigh).sum::<f64>() / weights.0.values().sum::<f64>())
    }

    pub fn mean<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let of = |dimension| {
            let figures = all.clone().filter_map(|figures| figures.0.get(&dimension).copied());
            Some((dimension, mean(figures)?))
        };
        Self(Dimension::ALL.into_iter().filter_map(of).collect())
    }

    /// From the lowest up.
    pub fn ranked(&self) -> Vec<(Dimension, f64)> {
        let mut ranked: Vec<_> = self.0.clone().into_iter().collect();
        ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
        ranked
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn scores(figures: [f64; 6]) -> Figures {
        Figures(Dimension::ALL.into_iter().zip(figures).collect())
    }

    #[test]
    fn equal_scores_total_exactly_that_score_under_any_weights() {
        let thirds = json!({ "tool_selection": 1, "error_recovery": 1, "task_completion": 1 });
        for dimensions in [json!(null), thirds, json!({ "plan_coherence": { "weight": 0.7 } })] {
            let weights = Figures::weights(&dimensions).unwrap();
            for score in (0..=100).map(|hundredths| f64::from(hundredths) / 100.0) {
                assert_eq!(scores([score; 6]).weighted(&weights), score);
            }
        }
    }

    #[test]
    fn dimensions_that_are_left_out_weigh_nothing_once_the_rest_add_up() {
        let total = |dimensions| {
            scores([0.9, 0.85, 0.95, 0.7, 1.0, 1.0])
                .weighted(&Figures::weights(&dimensions).unwrap())
        };
        assert_eq!(total(json!({})), 0.9125);
        assert_eq!(total(json!({ "error_recovery": 0.5, "task_completion": 0.5 })), 0.85);
        assert_eq!(total(json!({ "error_recovery": 0 })), 0.95);
    }
}
