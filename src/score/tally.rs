//! Adding marks up: by case, by arm, and against the bar.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::cases::{Defect, Kind, Severity};
use crate::stats;
use crate::text::count;

/// The fewest cases on which an exam means anything.
pub const FEWEST_CASES: usize = 3;

/// One version of the instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arm {
    Head,
    Parent,
}

impl fmt::Display for Arm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Arm::Head => "head",
            Arm::Parent => "parent",
        })
    }
}

/// What became of one defect in one trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Named,
    /// Seen, but rated P2 or P3: a miss.
    RatedLow(Severity),
    Missed,
    /// The call failed twice: a miss.
    FailedTwice,
}

impl Fate {
    /// The fate of a defect that a finding of this severity names.
    pub fn rated(severity: Severity) -> Self {
        if severity.is_serious() { Self::Named } else { Self::RatedLow(severity) }
    }

    /// What a miss needs said of it.
    pub fn remark(self) -> Option<String> {
        match self {
            Self::RatedLow(severity) => Some(format!("seen, but rated {severity}")),
            Self::FailedTwice => Some("failed twice".into()),
            Self::Named | Self::Missed => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recall {
    pub named: usize,
    pub planted: usize,
}

impl Recall {
    pub fn of<'a>(fates: impl IntoIterator<Item = &'a Fate>) -> Self {
        fates.into_iter().fold(Self::default(), |sum, &fate| Self {
            named: sum.named + usize::from(fate == Fate::Named),
            planted: sum.planted + 1,
        })
    }

    pub fn misses(self) -> usize {
        self.planted.saturating_sub(self.named)
    }

    pub fn rate(self) -> f64 {
        self.named as f64 / self.planted.max(1) as f64
    }
}

impl fmt::Display for Recall {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.named, self.planted)
    }
}

/// How one arm did on one case, over all trials.
#[derive(Clone, Debug)]
pub struct CaseTally<'a> {
    pub name: &'a str,
    pub kind: Kind,
    /// Each defect, with its fate in each trial.
    pub defects: Vec<(&'a Defect, Vec<Fate>)>,
    pub false_alarms: usize,
    /// The calls on the twin that gave a reply.
    pub clean_diffs: usize,
    /// The calls on the twin that failed twice.
    pub not_reviewed: usize,
}

impl CaseTally<'_> {
    pub fn fates(&self) -> impl Iterator<Item = &Fate> {
        self.defects.iter().flat_map(|(_, fates)| fates)
    }

    pub fn recall(&self) -> Recall {
        Recall::of(self.fates())
    }
}

/// All that the bar asks about.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bar {
    pub cases: usize,
    pub twins: usize,
    pub misses: usize,
    pub false_alarms: usize,
    pub not_reviewed: usize,
}

impl Bar {
    /// What the candidate did wrong.
    pub fn faults(self) -> Vec<String> {
        let faults = [
            (self.misses, "defect", " missed"),
            (self.false_alarms, "false alarm", ""),
            (self.not_reviewed, "clean diff", " not reviewed"),
        ];
        faults
            .into_iter()
            .filter(|(n, ..)| *n > 0)
            .map(|(n, noun, verb)| count(n, noun) + verb)
            .collect()
    }

    /// Each way in which the bar is not met: the candidate's faults, then the set's.
    pub fn shortfalls(self) -> Vec<String> {
        let mut shortfalls = self.faults();
        shortfalls.extend(
            (self.cases < FEWEST_CASES).then(|| format!("fewer than {FEWEST_CASES} cases")),
        );
        shortfalls.extend((self.twins == 0).then(|| "no clean twin".to_owned()));
        shortfalls
    }
}

/// How one arm did. These fields are part of `--json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub arm: Arm,
    #[serde(flatten)]
    pub recall: Recall,
    pub missed: Recall,
    pub seeded: Recall,
    pub false_alarms: usize,
    pub clean_diffs: usize,
    pub meets_bar: bool,
    pub not_reviewed: usize,
    pub cases: usize,
    /// Wilson's 95% interval for recall. Trials of one case are not independent, so n is the cases.
    pub interval: (f64, f64),
    pub shortfalls: Vec<String>,
}

impl Score {
    pub fn new(arm: Arm, cases: &[CaseTally]) -> Self {
        let of_kind = |kind| {
            Recall::of(cases.iter().filter(|case| case.kind == kind).flat_map(CaseTally::fates))
        };
        let recall = Recall::of(cases.iter().flat_map(CaseTally::fates));
        let false_alarms = cases.iter().map(|case| case.false_alarms).sum();
        let not_reviewed = cases.iter().map(|case| case.not_reviewed).sum();
        let twins = cases.iter().filter(|case| case.clean_diffs + case.not_reviewed > 0).count();
        let bar =
            Bar { cases: cases.len(), twins, misses: recall.misses(), false_alarms, not_reviewed };
        let shortfalls = bar.shortfalls();
        Self {
            arm,
            recall,
            missed: of_kind(Kind::Missed),
            seeded: of_kind(Kind::Seeded),
            false_alarms,
            clean_diffs: cases.iter().map(|case| case.clean_diffs).sum(),
            meets_bar: shortfalls.is_empty(),
            not_reviewed,
            cases: cases.len(),
            interval: stats::wilson(recall.rate(), cases.len()),
            shortfalls,
        }
    }

    /// What the candidate did wrong, whatever the number of cases.
    pub fn faults(&self) -> Vec<String> {
        let Self { false_alarms, not_reviewed, .. } = *self;
        Bar { misses: self.recall.misses(), false_alarms, not_reviewed, ..Bar::default() }.faults()
    }

    /// "9/10 (missed 2/3 · seeded 7/7)"
    pub fn recall_by_kind(&self) -> String {
        format!("{} (missed {} · seeded {})", self.recall, self.missed, self.seeded)
    }

    /// "0.596 to 0.982 (95%, n = 10 cases)"
    pub fn interval_in_words(&self) -> String {
        let (low, high) = self.interval;
        format!("{low:.3} to {high:.3} (95%, n = {})", count(self.cases, "case"))
    }

    /// "1 on 9 clean diffs"
    pub fn alarms_in_words(&self) -> String {
        format!("{} on {}", self.false_alarms, count(self.clean_diffs, "clean diff"))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use std::sync::LazyLock;

    use super::*;

    static DEFECT: LazyLock<Defect> =
        LazyLock::new(|| crate::cases::defect("P1 · f · wrong").unwrap());

    pub fn tally(
        name: &'static str,
        fates: &[Fate],
        [false_alarms, clean_diffs, not_reviewed]: [usize; 3],
    ) -> CaseTally<'static> {
        let kind = if name.starts_with('m') { Kind::Missed } else { Kind::Seeded };
        CaseTally {
            name,
            kind,
            defects: vec![(&DEFECT, fates.to_vec())],
            false_alarms,
            clean_diffs,
            not_reviewed,
        }
    }

    #[test]
    fn every_kind_of_miss_counts_against_recall() {
        let low = Fate::rated(Severity::P2);
        let cases = [
            tally("m1", &[Fate::rated(Severity::P0), low], [2, 2, 0]),
            tally("s1", &[Fate::rated(Severity::P1), Fate::Named], [1, 1, 1]),
            tally("s2", &[Fate::Missed, Fate::FailedTwice], [0, 0, 0]),
        ];
        let score = Score::new(Arm::Head, &cases);
        assert_eq!(score.recall_by_kind(), "3/6 (missed 1/2 · seeded 2/4)");
        assert_eq!(score.alarms_in_words(), "3 on 3 clean diffs");
        assert_eq!(score.interval_in_words(), "0.125 to 0.875 (95%, n = 3 cases)");
        assert_eq!(
            score.shortfalls,
            ["3 defects missed", "3 false alarms", "1 clean diff not reviewed"]
        );
        let remarks = [low, Fate::FailedTwice, Fate::Missed].map(Fate::remark);
        assert_eq!(remarks, [Some("seen, but rated P2".into()), Some("failed twice".into()), None]);
    }

    #[test]
    fn the_bar_needs_three_cases_and_a_twin() {
        let named = |twins| tally("s", &[Fate::Named], [0, twins, 0]);
        let score = |cases: &[CaseTally]| Score::new(Arm::Head, cases);
        assert!(score(&[named(1), named(0), named(0)]).meets_bar);
        assert_eq!(score(&[named(0), named(0), named(0)]).shortfalls, ["no clean twin"]);
        assert_eq!(score(&[named(1), named(1)]).shortfalls, ["fewer than 3 cases"]);
        assert!(!score(&[named(1), named(1)]).meets_bar);
    }

    #[test]
    fn faults_are_the_candidates_alone_and_an_unreviewed_twin_is_still_a_twin() {
        let score = Score::new(Arm::Head, &[tally("s", &[Fate::Missed], [2, 1, 1])]);
        let faults = ["1 defect missed", "2 false alarms", "1 clean diff not reviewed"];
        assert_eq!(score.faults(), faults);
        assert_eq!(score.shortfalls, [&faults[..], &["fewer than 3 cases"]].concat());
    }

    #[test]
    fn an_arm_is_printed_as_it_is_stored() {
        for arm in [Arm::Head, Arm::Parent] {
            assert_eq!(serde_json::json!(arm), arm.to_string());
        }
    }
}
