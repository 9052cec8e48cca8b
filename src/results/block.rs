//! Writing a run's block. It stays under 20 lines, and alone tells how each arm did on each case.

use std::fmt;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::NAME_DELIMITERS;
use crate::cases::Case;
use crate::score::{Arm, CaseTally, Comparison, Recall, Score, Shift};
use crate::text::escape;

/// A candidate, as results name it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub vendor: String,
    pub model: String,
    pub effort: String,
}

impl Identity {
    /// Vendor and effort may be in any letter case. A model's id is exact.
    pub fn new(vendor: &str, model: &str, effort: &str) -> Self {
        Self {
            vendor: vendor.to_lowercase(),
            model: model.to_owned(),
            effort: effort.to_lowercase(),
        }
    }

    /// As on a command line.
    pub fn as_typed(&self) -> String {
        format!("{} {} {}", self.vendor, self.model, self.effort)
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} · {} · {}", self.vendor, self.model, self.effort)
    }
}

/// One version of the instructions, as results name it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cited {
    pub name: String,
    pub hash: String,
    /// In an A/B: the commit, or "uncommitted".
    pub commit: Option<String>,
}

impl fmt::Display for Cited {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} @ {}", self.name, self.hash)?;
        self.commit.iter().try_for_each(|commit| write!(f, " · {commit}"))
    }
}

pub struct ArmResult<'a> {
    pub instructions: Cited,
    pub cases: Vec<CaseTally<'a>>,
    pub score: Score,
}

/// A new missed case, made of the alarms on one twin that were marked real.
#[derive(Clone, Debug)]
pub struct Deposit {
    pub case: Case,
    /// The arms that raised every one of its defects, and so count as having named it.
    pub named_by: Vec<Arm>,
}

pub struct Block<'a> {
    pub date: NaiveDate,
    pub candidate: Identity,
    pub arms: &'a [ArmResult<'a>],
    pub comparison: Option<&'a Comparison>,
    pub cost: String,
    pub cases: &'a [Case],
    pub deposits: &'a [Deposit],
    pub displaced: &'a [String],
    /// The run's id, then its CLI and seal, its seed, and whatever else sets it apart.
    pub run: Vec<String>,
    pub marks_by_hand: usize,
    pub marks_in_bulk: usize,
    /// Whether the bar is met, in a sentence of ours.
    pub outcome: String,
    /// The human's own words.
    pub verdict: Option<&'a str>,
}

impl fmt::Display for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "## {} · {}", self.date, escape(&self.candidate.to_string(), ""))?;
        self.for_each_arm(f, "Recall", |ArmResult { score, .. }| {
            Some(format!("{} · interval {}", score.recall_by_kind(), score.interval_in_words()))
        })?;
        self.for_each_arm(f, "False alarms", |arm| {
            let cases =
                counted(&arm.cases, |case| case.false_alarms).map(|cases| format!(" ({cases})"));
            Some(arm.score.alarms_in_words() + &cases.unwrap_or_default())
        })?;
        self.for_each_arm(f, "Misses", |arm| Some(misses(&arm.cases).unwrap_or("none".into())))?;
        self.for_each_arm(f, "Not reviewed", |arm| {
            counted(&arm.cases, |case| case.not_reviewed)
                .map(|cases| format!("{cases} (failed twice)"))
        })?;
        if let Some(Comparison { recall, false_alarms }) = self.comparison {
            let [recall, false_alarms] =
                [recall, false_alarms].map(|shift: &Shift| escape(&shift.to_string(), ""));
            writeln!(f, "- Change: recall {recall}; false alarms {false_alarms}")?;
        }
        writeln!(f, "- Cost: {}", self.cost)?;
        self.for_each_arm(f, "Instructions", |arm| {
            Some(escape(&arm.instructions.to_string(), ""))
        })?;
        writeln!(f, "- Cases: {}", listed(self.cases.iter().map(cited)).unwrap_or_default())?;
        if let Some(deposits) = listed(self.deposits.iter().map(|deposit| self.deposit(deposit))) {
            let displaced = listed(self.displaced.iter().map(|case| name(case, 1)));
            let displaced = displaced.map(|cases| format!(" · displaced {cases}"));
            writeln!(f, "- Deposited: {deposits}{}", displaced.unwrap_or_default())?;
        }
        writeln!(f, "- Run: {}", escape(&self.run.join(" · "), ""))?;
        writeln!(
            f,
            "- Marks: {} by hand, {} from suggestions in bulk",
            self.marks_by_hand, self.marks_in_bulk
        )?;
        match self.verdict.map(|verdict| escape(verdict, "")).filter(|verdict| !verdict.is_empty())
        {
            Some(verdict) => writeln!(f, "- Bar: {}\n- Verdict: {verdict}", self.outcome),
            None => writeln!(f, "- Verdict: {}", self.outcome),
        }
    }
}

impl Block<'_> {
    fn for_each_arm(
        &self,
        f: &mut fmt::Formatter,
        field: &str,
        value: impl Fn(&ArmResult) -> Option<String>,
    ) -> fmt::Result {
        for arm in self.arms {
            match (value(arm), self.arms.len()) {
                (Some(value), 1) => writeln!(f, "- {field}: {value}")?,
                (Some(value), _) => writeln!(f, "- {field} ({}): {value}", arm.score.arm)?,
                (None, _) => {}
            }
        }
        Ok(())
    }

    fn deposit(&self, Deposit { case, named_by }: &Deposit) -> String {
        match named_by.as_slice() {
            arms if arms.len() == self.arms.len() => cited(case),
            [arm] => format!("{} ({arm} only)", cited(case)),
            _ => format!("{} (each arm in part)", cited(case)),
        }
    }
}

fn misses(cases: &[CaseTally]) -> Option<String> {
    let defects =
        cases.iter().flat_map(|case| case.defects.iter().map(move |defect| (case.name, defect)));
    listed(defects.filter_map(|(case, (defect, fates))| {
        let times = Some(Recall::of(fates).misses()).filter(|&times| times > 0)?;
        let place = escape(&defect.place, if is_balanced(&defect.place) { "" } else { "()" });
        let mut remarks: Vec<String> = fates.iter().filter_map(|fate| fate.remark()).collect();
        remarks.sort();
        remarks.dedup();
        let notes = [defect.severity.to_string(), place].into_iter().chain(remarks);
        let notes: Vec<String> = notes.filter(|note| !note.is_empty()).collect();
        Some(format!("{} ({})", name(case, times), notes.join(" · ")))
    }))
}

/// Whether `text` can stand in brackets as it is, as `next_page()` can.
fn is_balanced(text: &str) -> bool {
    let deeper = |depth: usize, c| match c {
        '(' => Some(depth + 1),
        ')' => depth.checked_sub(1),
        '\\' => None,
        _ => Some(depth),
    };
    text.chars().try_fold(0, deeper) == Some(0)
}

fn counted(cases: &[CaseTally], count: impl Fn(&CaseTally) -> usize) -> Option<String> {
    listed(cases.iter().filter(|case| count(case) > 0).map(|case| name(case.name, count(case))))
}

fn cited(case: &Case) -> String {
    format!("{}@{}", name(&case.name, 1), case.hash())
}

fn name(case: &str, times: usize) -> String {
    let name = escape(case, NAME_DELIMITERS);
    if times == 1 { name } else { format!("{name} ×{times}") }
}

fn listed(items: impl Iterator<Item = String>) -> Option<String> {
    Some(items.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())
}
