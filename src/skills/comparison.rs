//! Two arms on the same evals: how far apart they are, and whether that is more than chance.
//!
//! The test is the exam's. For one eval its pairs are trials.
//! For a skill they are evals, since more trials of one task say nothing about the others.

use serde::Serialize;

use super::tally::{Grade, Tally};
use crate::stats::{self, Conclusion, mean, tidy};

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub score: Option<Shift>,
    pub pass_rate: Option<Shift>,
    pub tokens: Option<Shift>,
}

/// How one measure moved. There is none when nothing was measured on both sides.
#[derive(Debug, Serialize)]
pub struct Shift {
    /// The new side's less the old one's.
    pub delta: f64,
    pub pairs: usize,
    /// By the exact sign-flip test.
    pub p: f64,
    pub conclusion: Conclusion,
}

impl Comparison {
    pub fn of_eval(old: &Tally, new: &Tally) -> Self {
        let shift = |measure: fn(&Grade) -> Option<f64>, more_is_better| {
            let [old, new] =
                [old, new].map(|it| it.grades.iter().filter_map(measure).collect::<Vec<_>>());
            let delta = mean(new.clone())? - mean(old.clone())?;
            let differences: Vec<f64> = new.iter().zip(&old).map(|(new, old)| new - old).collect();
            Some(Shift::new(delta, &differences, more_is_better))
        };
        let has_tokens = old.tokens().and(new.tokens()).is_some();
        Self {
            // A crashed or unjudged trial says nothing of its arm, and must not flatter the other.
            score: shift(|grade| grade.judged_total(), true),
            pass_rate: shift(
                |grade| grade.judged_total().map(|_| f64::from(grade.has_passed())),
                true,
            ),
            tokens: shift(|grade| grade.tokens(), false).filter(|_| has_tokens),
        }
    }

    pub fn of_skill(evals: &[Self]) -> Self {
        let shift = |measure: fn(&Self) -> &Option<Shift>, more_is_better| {
            let deltas: Vec<f64> = evals.iter().flat_map(measure).map(|it| it.delta).collect();
            Some(Shift::new(mean(deltas.clone())?, &deltas, more_is_better))
        };
        Self {
            score: shift(|eval| &eval.score, true),
            pass_rate: shift(|eval| &eval.pass_rate, true),
            tokens: shift(|eval| &eval.tokens, false),
        }
    }
}

impl Shift {
    fn new(delta: f64, differences: &[f64], more_is_better: bool) -> Self {
        let p = stats::sign_flip_measured(differences);
        let leans_better = (differences.iter().sum::<f64>() > 0.0) == more_is_better;
        let conclusion = Conclusion { p, leans_better };
        Self { delta: tidy(delta), pairs: differences.len(), p, conclusion }
    }
}
