//! The mark sheet: a run's items under their ids, and the scores that their marks add up to.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::item::{AlarmItem, Answer, DefectItem, Item, Script};
use super::run::Run;
use super::{Call, deposit};
use crate::cases::{Case, Side};
use crate::results::ArmResult;
use crate::runner::Standing;
use crate::score::{Arm, CaseTally, Comparison, ItemId, Mark, Score};
use crate::text::count;

pub struct Sheet<'a> {
    pub run: &'a Run,
    pub defects: Vec<DefectItem<'a>>,
    pub alarms: Vec<AlarmItem<'a>>,
    /// Every call, by case and trial.
    pub answers: Vec<(&'a Call, Answer<'a>)>,
}

/// What a run comes to once no mark is open.
pub struct Scored<'a> {
    /// Head first.
    pub arms: Vec<ArmResult<'a>>,
    /// In an A/B: head against parent.
    pub comparison: Option<Comparison>,
    /// Whether the bar is met, as a sentence.
    pub outcome: String,
}

impl Run {
    pub fn sheet(&self) -> Sheet<'_> {
        // The sort is stable, so the arms of a case stay shuffled, and an id does not tell its arm.
        let mut calls: Vec<&Call> = self.plan.calls.iter().collect();
        calls.sort_by_key(|call| (&call.case, call.diff, call.trial));
        let answer = |call| match &self.calls[call] {
            Standing::Open { .. } => Answer::Awaited,
            Standing::FailedTwice(why) => Answer::FailedTwice(why),
            Standing::Replied(reply) => Answer::Script(Script { reply, first_number: 0 }),
        };
        let answers = calls.into_iter().map(|call| (call, answer(call))).collect();
        let mut sheet = Sheet { run: self, defects: Vec::new(), alarms: Vec::new(), answers };
        sheet.number_findings_and_alarms();
        sheet.number_defects();
        sheet
    }
}

impl<'a> Sheet<'a> {
    fn number_findings_and_alarms(&mut self) {
        let Self { run, alarms, answers, .. } = self;
        let scripts = answers.iter_mut().filter_map(|(call, answer)| match answer {
            Answer::Script(script) => Some((*call, script)),
            _ => None,
        });
        let mut scripts: Vec<_> = scripts.collect();
        scripts.sort_by_key(|(call, script)| (script.reply.round, call.diff));
        let mut next_number = 1;
        for (call, script) in scripts {
            script.first_number = next_number;
            next_number += script.findings().count();
            let (Side::Clean, Some(case)) = (call.diff, run.plan.case(&call.case)) else {
                continue;
            };
            let review = &script.reply.review;
            let serious = review.findings.iter().filter(|finding| finding.severity.is_serious());
            for finding in serious.map(Some).chain(review.doubt.as_ref().map(|_| None)) {
                let id = ItemId::Alarm(alarms.len() + 1);
                let deposited_as = finding
                    .and_then(|finding| deposit::holder(&run.plan.known, case, &finding.text));
                let mark = run.marks.get(&id).map(|marked| marked.mark);
                alarms.push(AlarmItem {
                    id,
                    call,
                    case,
                    script: *script,
                    finding,
                    deposited_as,
                    mark,
                });
            }
        }
    }

    fn number_defects(&mut self) {
        for &(call, answer) in &self.answers {
            let (Side::Planted, Some(case)) = (call.diff, self.run.plan.case(&call.case)) else {
                continue;
            };
            for defect in &case.defects {
                let id = ItemId::Defect(self.defects.len() + 1);
                let mark = match answer {
                    Answer::Awaited => None,
                    Answer::FailedTwice(_) => Some(Mark::None),
                    Answer::Script(_) => self.run.marks.get(&id).map(|marked| marked.mark),
                };
                self.defects.push(DefectItem { id, call, case, defect, answer, mark });
            }
        }
    }

    /// Defects, then alarms.
    pub fn items(&self) -> impl Iterator<Item = Item<'a>> {
        self.defects
            .iter()
            .copied()
            .map(Item::Defect)
            .chain(self.alarms.iter().copied().map(Item::Alarm))
    }

    pub fn open_items(&self) -> impl Iterator<Item = Item<'a>> {
        self.items().filter(|item| item.mark().is_none())
    }

    pub fn item(&self, id: ItemId) -> Result<Item<'a>> {
        let item = match id {
            ItemId::Defect(number) => self.defects.get(number - 1).copied().map(Item::Defect),
            ItemId::Alarm(number) => self.alarms.get(number - 1).copied().map(Item::Alarm),
        };
        let (defects, alarms) =
            (count(self.defects.len(), "defect"), count(self.alarms.len(), "alarm"));
        item.with_context(|| {
            format!(
                "run {} has no {id}: it has {defects} and {alarms}, which `evals show` lists",
                self.run.id
            )
        })
    }

    /// How many marks the human gave one by one, and how many were suggestions taken in bulk.
    pub fn marks_given(&self) -> (usize, usize) {
        let in_bulk = self.run.marks.values().filter(|marked| marked.is_bulk).count();
        (self.run.marks.len() - in_bulk, in_bulk)
    }

    /// `None` while a call or a mark is open: only marks score.
    pub fn scored(&self) -> Option<Scored<'a>> {
        if self.run.open_calls().next().is_some() || self.open_items().next().is_some() {
            return None;
        }
        let result = |(arm, instructions): (Arm, &super::Instructions)| {
            let cases = self.tallies(arm);
            ArmResult { instructions: instructions.cited(), score: Score::new(arm, &cases), cases }
        };
        let arms: Vec<ArmResult> = self.run.plan.arms.iter().map(result).collect();
        let comparison =
            arms.get(1).map(|parent| Comparison::new(parent.cases.iter().zip(&arms[0].cases)));
        Some(Scored { outcome: self.outcome(&arms), arms, comparison })
    }

    fn tallies(&self, arm: Arm) -> Vec<CaseTally<'a>> {
        let blank = |case: &'a Case| {
            let defects = case.defects.iter().map(|defect| (defect, Vec::new())).collect();
            let (name, kind) = (case.name.as_str(), case.kind);
            (
                name,
                CaseTally { name, kind, defects, false_alarms: 0, clean_diffs: 0, not_reviewed: 0 },
            )
        };
        let mut tallies: HashMap<&str, CaseTally> = self.run.plan.cases.iter().map(blank).collect();
        let mut tally = |call: &'a Call, change: &dyn Fn(&mut CaseTally)| {
            tallies.get_mut(call.case.as_str()).filter(|_| call.arm == arm).map(change);
        };
        for items in self.defects.chunk_by(|a, b| a.call == b.call) {
            let fates = || items.iter().map(|item| item.fate(item.mark.unwrap_or(Mark::None)));
            tally(items[0].call, &|case| {
                case.defects.iter_mut().zip(fates()).for_each(|((_, all), fate)| all.push(fate))
            });
        }
        for alarm in self.alarms.iter().filter(|alarm| alarm.mark == Some(Mark::False)) {
            tally(alarm.call, &|case| case.false_alarms += 1);
        }
        for (call, answer) in self.answers.iter().filter(|(call, _)| call.diff == Side::Clean) {
            tally(call, &|case| match answer {
                Answer::Script(_) => case.clean_diffs += 1,
                _ => case.not_reviewed += 1,
            });
        }
        self.run.plan.cases.iter().filter_map(|case| tallies.remove(case.name.as_str())).collect()
    }

    fn outcome(&self, arms: &[ArmResult]) -> String {
        let is_top_up = self.run.plan.settings.is_top_up;
        let words = |ArmResult { score, .. }: &ArmResult| match (score.faults(), is_top_up) {
            (faults, true) if faults.is_empty() => {
                "every defect named and no false alarm in this top-up; `evals check` tells \
                 whether the bar is met"
                    .into()
            }
            (faults, true) => format!("{}; the bar is not met", faults.join(", ")),
            _ if score.meets_bar => "every defect named and no false alarm; the bar is met".into(),
            _ => format!("{}; the bar is not met", score.shortfalls.join(", ")),
        };
        match arms {
            [head, parent] => format!("Head: {}. Parent: {}.", words(head), words(parent)),
            _ => arms.iter().map(|arm| crate::text::sentence(&words(arm))).collect(),
        }
    }
}
