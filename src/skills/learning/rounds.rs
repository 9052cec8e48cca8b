//! Which drafts a run has tried, and what their reruns showed. All of it follows from the journal.

use serde::Serialize;

use super::Draft;
use crate::skills::order::Purpose;
use crate::skills::plan::Arm;
use crate::skills::run::Run;
use crate::skills::tally::{Fate, Grade, Tally};
use crate::stats::{mean, tidy};
use crate::text;

/// A judge's scores wander, so one eval's must move this far to be worse, or better.
const MARGIN: f64 = 0.05;
/// The mean of several wanders less.
const MEAN_MARGIN: f64 = 0.02;

pub struct Round<'a> {
    /// Counted from 1.
    pub number: usize,
    /// What it must do better than: the skill, or the last draft that was kept.
    pub base: Arm,
    pub draft: Option<&'a Draft>,
    pub ruling: Ruling,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", tag = "ruling", content = "why")]
pub enum Ruling {
    Open,
    Kept,
    ThrownAway(String),
}

impl Run {
    /// Those that have begun. Only the last can be open.
    pub fn rounds(&self) -> Vec<Round<'_>> {
        let (mut rounds, mut base) = (Vec::new(), Arm::WithSkill);
        for (number, standing) in (1..).zip(&self.drafts) {
            let (arm, old) = (Arm::Draft(number), self.tallies(base));
            if matches!(self.plan.purpose, Purpose::Improve { .. }) && !self.needs_mending(&old) {
                break;
            }
            let (draft, new) = (self.draft_of(arm), self.tallies(arm));
            let ruling = match standing.failure() {
                Some(why) => Ruling::ThrownAway(why.to_owned()),
                None if !old.iter().chain(&new).all(Tally::is_settled) => Ruling::Open,
                None => self.fault(&old, &new).map_or(Ruling::Kept, Ruling::ThrownAway),
            };
            let (is_open, is_kept) = (ruling == Ruling::Open, ruling == Ruling::Kept);
            rounds.push(Round { number, base, draft, ruling });
            if is_open {
                break;
            } else if is_kept {
                base = arm;
            }
        }
        rounds
    }

    /// The last draft that was kept, with its arm.
    pub fn kept(&self) -> Option<(Arm, &Draft)> {
        let round = self.rounds().into_iter().rfind(|round| round.ruling == Ruling::Kept)?;
        Some((Arm::Draft(round.number), round.draft?))
    }

    /// The arm that has the skill as the run leaves it. A revision waits to be applied.
    pub fn standing_arm(&self) -> Arm {
        let is_pattern = matches!(self.plan.purpose, Purpose::Crystallize(_));
        self.kept().filter(|_| is_pattern).map_or(Arm::WithSkill, |(arm, _)| arm)
    }

    /// Whether the run is about this eval, and it fails by more than a mishap in some of its
    /// trials.
    pub fn is_failing(&self, tally: &Tally) -> bool {
        self.plan.purpose.is_about(tally.eval)
            && !tally.has_passed()
            && (tally.count(Fate::Failed) > 0 || tally.count(Fate::Crashed) == tally.grades.len())
    }

    /// A draft is worth paying for only against a whole baseline.
    fn needs_mending(&self, tallies: &[Tally]) -> bool {
        tallies.iter().all(|tally| tally.is_settled() && tally.score().is_some())
            && tallies.iter().any(|tally| self.is_failing(tally))
    }

    /// Why the draft that made `new` is not to be kept.
    fn fault(&self, old: &[Tally], new: &[Tally]) -> Option<String> {
        if let Some(harm) = old.iter().zip(new).find_map(|(old, new)| harm(old, new)) {
            return Some(harm);
        }
        let pairs = || old.iter().zip(new);
        let own = || pairs().filter(|(old, _)| self.plan.purpose.is_about(old.eval));
        let fall = |(old, new)| -rise(old, new, score);
        let fall = [mean(own().map(fall)), mean(pairs().map(fall))]
            .into_iter()
            .flatten()
            .fold(0.0, f64::max);
        if fall > MEAN_MARGIN && own().all(|(old, new)| rise(old, new, passed) == 0.0) {
            return Some(format!("it scores {fall:.3} lower"));
        }
        let (is_enough, why) = match self.plan.purpose {
            Purpose::Crystallize(_) => {
                (own().all(|(_, new)| new.passes() > 0), "its eval no longer passes")
            }
            _ => (
                own().any(|(old, new)| self.is_failing(old) && gains(old, new)),
                "it does no better",
            ),
        };
        (!is_enough).then(|| why.into())
    }
}

/// Whether a draft does better on one eval.
pub(super) fn gains(old: &Tally, new: &Tally) -> bool {
    rise(old, new, passed) > 0.0 || rise(old, new, held) > 0.0 || rise(old, new, score) >= MARGIN
}

/// How a draft does worse on one eval, if it does.
fn harm(old: &Tally, new: &Tally) -> Option<String> {
    let id = text::one_line(&old.eval.id);
    let rise = |measure| rise(old, new, measure);
    let fall = -rise(score);
    if old.score().is_none() || new.grades.iter().any(|grade| grade.fate == Fate::Unjudged) {
        Some(format!("a trial of {id} is unjudged, so it may do worse"))
    } else if old.has_passed() && !new.has_passed() {
        Some(format!("it breaks {id}"))
    } else if rise(passed) < 0.0 {
        Some(format!("{id} passes less often"))
    } else if fall > MARGIN {
        Some(format!("{id} scores {fall:.3} lower"))
    } else {
        (rise(passed) == 0.0 && rise(held) < 0.0).then(|| format!("fewer assertions of {id} hold"))
    }
}

/// Of the mean trial. No mishap flatters a draft: its own crashes count, and the old arm's do not.
fn rise(old: &Tally, new: &Tally, measure: fn(&Grade) -> f64) -> f64 {
    let old = old.grades.iter().filter(|grade| grade.judged_total().is_some());
    let new = new.grades.iter().filter(|grade| grade.total.is_some());
    tidy(mean(new.map(measure)).unwrap_or_default() - mean(old.map(measure)).unwrap_or_default())
}

fn passed(grade: &Grade) -> f64 {
    grade.has_passed().into()
}

fn held(grade: &Grade) -> f64 {
    grade.assertions_passed() as f64
}

fn score(grade: &Grade) -> f64 {
    grade.total.unwrap_or_default()
}
