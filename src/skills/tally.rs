//! How each trial did, and each eval in each arm.

use serde::Serialize;

use super::files::{Assertion, Dimension, Eval, Figures, Side};
use super::judge::Finding;
use super::order::Purpose;
use super::plan::{Arm, Trial};
use super::run::Run;
use super::transcript::Effort;
use crate::stats::mean;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Passed,
    Failed,
    /// The agent failed twice. It scores 0, and no comparison counts it.
    Crashed,
    /// The judge failed twice. It has no score, and never passes.
    Unjudged,
    /// The run has yet to finish it.
    Open,
}

pub struct Grade<'a> {
    /// Its position in the plan's trials.
    pub at: usize,
    pub trial: Trial,
    pub fate: Fate,
    /// Why it crashed, or is unjudged.
    pub trouble: Option<&'a str>,
    pub effort: &'a Effort,
    pub scores: Option<&'a Figures>,
    pub total: Option<f64>,
    /// In the eval's order, each with its finding where it has one.
    pub assertions: Vec<(&'a Assertion, Option<&'a Finding>)>,
}

impl Grade<'_> {
    pub fn has_passed(&self) -> bool {
        self.fate == Fate::Passed
    }

    /// Its total, if the judge gave it one.
    pub fn judged_total(&self) -> Option<f64> {
        self.total.filter(|_| self.fate != Fate::Crashed)
    }

    /// In and out. What a crash spent says nothing of what the task takes.
    pub fn tokens(&self) -> Option<f64> {
        self.effort.tokens().filter(|_| self.fate != Fate::Crashed).map(|tokens| tokens as f64)
    }

    pub fn assertions_passed(&self) -> usize {
        self.assertions.iter().filter(|(_, finding)| finding.is_some_and(|it| it.passed)).count()
    }
}

/// The trials of one eval in one arm.
pub struct Tally<'a> {
    pub eval: &'a Eval,
    pub arm: Arm,
    /// By their numbers.
    pub grades: Vec<Grade<'a>>,
}

impl Tally<'_> {
    pub fn passes(&self) -> usize {
        self.count(Fate::Passed)
    }

    pub fn count(&self, fate: Fate) -> usize {
        self.grades.iter().filter(|grade| grade.fate == fate).count()
    }

    pub fn has_passed(&self) -> bool {
        self.passes() >= self.eval.required_passes.unwrap_or(self.grades.len()).max(1)
    }

    pub fn is_settled(&self) -> bool {
        self.grades.iter().all(|grade| grade.fate != Fate::Open)
    }

    /// The mean of the trials that have one.
    pub fn score(&self) -> Option<f64> {
        mean(self.grades.iter().filter_map(|grade| grade.total))
    }

    pub fn scores(&self) -> Figures {
        Figures::mean(self.grades.iter().filter_map(|grade| grade.scores))
    }

    /// The dimensions that count and are under the threshold, from the lowest up. Where none is,
    /// the lowest of those that fall short of 1.
    pub fn weak(&self) -> Vec<(Dimension, f64)> {
        let mut ranked = self.scores().ranked();
        ranked.retain(|&(dimension, score)| self.eval.weights.counts(dimension) && score < 1.0);
        ranked.truncate(ranked.partition_point(|&(_, score)| score < self.eval.threshold).max(1));
        ranked
    }

    /// The mean of the trials that ran to their end, unless one of those reported none.
    pub fn tokens(&self) -> Option<f64> {
        let finished = self.grades.iter().filter(|grade| grade.fate != Fate::Crashed);
        mean(finished.map(Grade::tokens).collect::<Option<Vec<_>>>()?)
    }

    pub fn side(&self) -> Side {
        Side {
            score: mean(self.grades.iter().filter_map(Grade::judged_total)),
            pass_count: self.passes(),
            trial_count: self.grades.len(),
            tokens: self.tokens(),
            crashed_count: self.count(Fate::Crashed),
            unjudged_count: self.count(Fate::Unjudged),
        }
    }
}

impl Run {
    /// Whether every eval passed with the skill as it is.
    pub fn has_passed(&self) -> bool {
        let tallies = self.tallies(Arm::WithSkill);
        !tallies.is_empty() && tallies.iter().all(Tally::has_passed)
    }

    /// Whether it did what it was for. A comparison does if it compares every eval, whichever way.
    pub fn has_succeeded(&self) -> bool {
        let is_mended =
            |tally: &Tally| tally.has_passed() || !self.plan.purpose.is_about(tally.eval);
        match self.plan.purpose {
            Purpose::Gate { .. } => self.has_passed(),
            Purpose::Compare => [Arm::WithSkill, Arm::WithoutSkill]
                .into_iter()
                .flat_map(|arm| self.tallies(arm))
                .all(|tally| tally.side().score.is_some()),
            Purpose::Improve { .. } => {
                self.kept().is_some() || self.tallies(Arm::WithSkill).iter().all(is_mended)
            }
            Purpose::Crystallize(_) => self.kept().is_some(),
        }
    }

    /// One for each eval, in the plan's order.
    pub fn tallies(&self, arm: Arm) -> Vec<Tally<'_>> {
        let mut tallies: Vec<Tally> =
            self.plan.evals.iter().map(|eval| Tally { eval, arm, grades: Vec::new() }).collect();
        for (at, trial) in self.plan.trials.iter().enumerate().filter(|(_, it)| it.arm == arm) {
            tallies[trial.eval].grades.push(self.grade(at));
        }
        tallies.iter_mut().for_each(|tally| tally.grades.sort_by_key(|grade| grade.trial.number));
        tallies
    }

    pub fn grade(&self, at: usize) -> Grade<'_> {
        let (trial, course) = (self.plan.trials[at], &self.courses[at]);
        let (eval, verdict) =
            (&self.plan.evals[trial.eval], course.judge.reply().and_then(Option::as_ref));
        let mut commands = course.findings.iter();
        let mut sentences = verdict.into_iter().flat_map(|verdict| &verdict.findings);
        let found = |assertion| {
            let is_command = Assertion::is_command(assertion);
            (assertion, if is_command { commands.next() } else { sentences.next() })
        };
        let scores = verdict.map(|verdict| &verdict.scores);
        let mut grade = Grade {
            at,
            trial,
            fate: Fate::Open,
            trouble: course.agent.failure().or(course.judge.failure()),
            effort: &course.effort,
            scores,
            total: scores.map(|scores| scores.weighted(&eval.weights)),
            assertions: eval.assertions.iter().map(found).collect(),
        };
        let all_hold = grade.assertions_passed() == eval.assertions.len();
        (grade.fate, grade.total) = match grade.total {
            Some(total) if total >= eval.threshold && all_hold => (Fate::Passed, grade.total),
            Some(_) => (Fate::Failed, grade.total),
            None if course.agent.failure().is_some() => (Fate::Crashed, Some(0.0)),
            None if course.judge.failure().is_some() => (Fate::Unjudged, None),
            None => (Fate::Open, None),
        };
        grade
    }
}
