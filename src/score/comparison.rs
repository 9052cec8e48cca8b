//! Two arms or two candidates on the same cases: which moved, and whether by more than chance.

use std::fmt;

use serde::Serialize;

use super::CaseTally;
use crate::stats::{self, Conclusion};

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub recall: Shift,
    pub false_alarms: Shift,
}

/// How one measure moved, case by case.
#[derive(Debug, Serialize)]
pub struct Shift {
    /// The cases on which the new side did better.
    pub gained: Vec<String>,
    pub lost: Vec<String>,
    /// By the exact sign-flip test.
    pub p: f64,
    pub conclusion: Conclusion,
    /// How this measure says gained and lost: "gained" a false alarm would read backwards.
    #[serde(skip)]
    pub words: [&'static str; 2],
}

impl Comparison {
    /// Each pair is one case: its old tally, then its new one.
    pub fn new<'a>(
        pairs: impl Iterator<Item = (&'a CaseTally<'a>, &'a CaseTally<'a>)> + Clone,
    ) -> Self {
        // Each side's count is scaled by the other's trials, so rates compare as whole numbers.
        let trials = |case: &CaseTally| case.defects.first().map_or(0, |(_, fates)| fates.len());
        let scaled = |count: usize, other: &CaseTally| (count * trials(other)) as i64;
        let recall = pairs.clone().map(|(old, new)| {
            (new.name, scaled(new.recall().named, old) - scaled(old.recall().named, new))
        });
        // A twin that was not reviewed raised no alarm, which must not pass for doing better.
        let reviewed = pairs.filter(|(old, new)| old.not_reviewed + new.not_reviewed == 0);
        let false_alarms = reviewed.map(|(old, new)| {
            (new.name, scaled(old.false_alarms, new) - scaled(new.false_alarms, old))
        });
        Self {
            recall: Shift::new(recall, ["gained", "lost"]),
            false_alarms: Shift::new(false_alarms, ["fewer on", "more on"]),
        }
    }
}

impl Shift {
    fn new<'a>(gains: impl Iterator<Item = (&'a str, i64)>, words: [&'static str; 2]) -> Self {
        let (names, gains): (Vec<&str>, Vec<i64>) = gains.unzip();
        let with_sign = |sign| {
            let cases = names.iter().zip(&gains).filter(|(_, gain)| gain.signum() == sign);
            cases.map(|(name, _)| name.to_string()).collect()
        };
        let p = stats::sign_flip(&gains);
        let conclusion = Conclusion { p, leans_better: gains.iter().sum::<i64>() > 0 };
        Self { gained: with_sign(1), lost: with_sign(-1), p, conclusion, words }
    }
}

/// "inconclusive (p = 0.500): gained a, b · lost none"
impl fmt::Display for Shift {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let listed =
            |names: &[String]| if names.is_empty() { "none".into() } else { names.join(", ") };
        let Self { conclusion, gained, lost, words: [better, worse], .. } = self;
        write!(f, "{conclusion}: {better} {} · {worse} {}", listed(gained), listed(lost))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::score::Fate::{Missed, Named};
    use crate::score::tally::tests::tally;

    #[test]
    fn sides_with_different_trials_compare_by_rate() {
        let old = [
            tally("same", &[Named], [1, 1, 0]),
            tally("up", &[Missed], [1, 1, 0]),
            tally("down", &[Named], [0, 1, 0]),
        ];
        let new = [
            tally("same", &[Named; 2], [2, 2, 0]),
            tally("up", &[Named, Missed], [1, 2, 0]),
            tally("down", &[Named, Missed], [1, 2, 0]),
        ];
        let comparison = Comparison::new(old.iter().zip(&new));
        assert_eq!(
            comparison.recall.to_string(),
            "inconclusive (p = 1.000): gained up · lost down"
        );
        assert_eq!(
            comparison.false_alarms.to_string(),
            "inconclusive (p = 1.000): fewer on up · more on down"
        );
    }

    #[test]
    fn recall_and_alarms_are_tested_apart_and_an_unreviewed_twin_is_no_gain() {
        let mut old = vec![tally("s", &[Missed], [0, 1, 0]); 6];
        let mut new = vec![tally("s", &[Named], [1, 1, 0]); 6];
        old.push(tally("failed", &[Named], [3, 1, 0]));
        new.push(tally("failed", &[Named], [0, 0, 1]));
        let comparison = Comparison::new(old.iter().zip(&new));
        assert_eq!(comparison.recall.conclusion.to_string(), "better (p = 0.031)");
        assert_eq!(
            comparison.false_alarms.to_string(),
            "worse (p = 0.031): fewer on none · more on s, s, s, s, s, s"
        );
    }
}
