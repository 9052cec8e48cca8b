//! The check before a routing change: does the ledger show this candidate meeting the bar on
//! today's cases and instructions?

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::routing::Incumbent;
use super::{Instructions, plan};
use crate::cases::{Case, Set, samples};
use crate::results::{CaseResult, Entry, Identity, Ledger, Recorded, RecordedArm};
use crate::runner::{Candidate, Server};
use crate::score::Bar;
use crate::text::{self, count};

/// Whose results count.
pub enum Subject {
    Exact(Identity),
    Incumbent(Incumbent),
}

impl Subject {
    fn is(&self, candidate: &Identity) -> bool {
        match self {
            Self::Exact(exact) => exact.to_string().eq_ignore_ascii_case(&candidate.to_string()),
            Self::Incumbent(incumbent) => incumbent.is(candidate),
        }
    }

    /// As it was given, which for an incumbent may be a display name.
    pub fn identity(&self) -> &Identity {
        match self {
            Self::Exact(identity) | Self::Incumbent(Incumbent(identity)) => identity,
        }
    }
}

/// One arm's result on one case.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub block: &'a Recorded,
    pub arm: &'a RecordedArm,
    pub case: &'a CaseResult,
}

impl Evidence<'_> {
    /// What went wrong on the case.
    pub fn faults(&self) -> Vec<String> {
        let CaseResult { misses, false_alarms, not_reviewed, .. } = *self.case;
        let mut faults = Bar { misses, false_alarms, not_reviewed, ..Bar::default() }.faults();
        faults.extend(
            (!self.arm.adds_up).then(|| "the block's totals do not match its lists".to_owned()),
        );
        faults
    }
}

/// Why a case has no result that counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    NeverExamined,
    CaseChanged,
    InstructionsChanged,
}

impl Gap {
    pub fn words(self) -> &'static str {
        match self {
            Self::NeverExamined => "never examined",
            Self::CaseChanged => "the case changed since its result",
            Self::InstructionsChanged => "the instructions changed since its result",
        }
    }
}

pub struct CaseCheck<'a> {
    pub case: &'a Case,
    /// The newest result on this content, under these instructions.
    pub newest: Result<Evidence<'a>, Gap>,
    /// How many such results there are, and how many of them had a fault: a lucky rerun shows here.
    pub results: usize,
    pub faulty_results: usize,
    pub is_sample: bool,
}

pub struct Check<'a> {
    pub cases: Vec<CaseCheck<'a>>,
    /// The set's files that are not current cases. A broken file must not hide a miss unnoticed.
    pub left_out: Vec<&'a str>,
    /// Where the ledger lacks this candidate, those that it has, newest first.
    pub others: Vec<&'a Identity>,
    /// How many of the ledger's blocks are the candidate's, on any cases and instructions.
    pub results: usize,
    /// The newest freehand block that mentions the model, else the newest of all if nothing else
    /// does.
    pub freehand: Option<&'a str>,
    /// Why the answer is no. Empty when it is yes.
    pub reasons: Vec<String>,
}

impl<'a> Check<'a> {
    pub fn new(
        set: &'a Set,
        instructions: &str,
        ledger: &'a Ledger,
        subject: &Subject,
        allow_unsealed: bool,
    ) -> Self {
        let blocks: Vec<&Recorded> =
            ledger.recorded().filter(|block| subject.is(&block.candidate)).collect();
        let (mut by_hash, mut names) = (HashMap::<_, Vec<Evidence>>::new(), HashSet::new());
        for &block in &blocks {
            for arm in &block.arms {
                for case in &arm.cases {
                    by_hash.entry(case.hash.as_str()).or_default().push(Evidence {
                        block,
                        arm,
                        case,
                    });
                    names.insert(case.name.as_str());
                }
            }
        }
        let check_case = |case: &'a Case| {
            let on_content = by_hash.get(case.hash().as_str());
            let all = || {
                on_content
                    .into_iter()
                    .flatten()
                    .filter(|evidence| evidence.arm.instructions == instructions)
            };
            let gap = match on_content {
                Some(_) => Gap::InstructionsChanged,
                None if names.contains(case.name.as_str()) => Gap::CaseChanged,
                None => Gap::NeverExamined,
            };
            CaseCheck {
                case,
                newest: all().next_back().copied().ok_or(gap),
                results: all().count(),
                faulty_results: all().filter(|evidence| !evidence.faults().is_empty()).count(),
                is_sample: samples::contains(case),
            }
        };
        let freehand = freehand(ledger, subject.identity(), blocks.is_empty());
        let left_out =
            set.entries.iter().filter(|entry| entry.is_over_cap || entry.reading.case.is_none());
        let mut check = Self {
            cases: Vec::from_iter(set.current()).into_par_iter().map(check_case).collect(),
            left_out: left_out.map(|entry| entry.name.as_str()).collect(),
            others: if blocks.is_empty() { candidates(ledger) } else { Vec::new() },
            results: blocks.len(),
            freehand,
            reasons: Vec::new(),
        };
        // These two vendors' models can be examined sealed, so there is no reason to trust less.
        let needs_seal =
            !allow_unsealed && matches!(subject.identity().vendor.as_str(), "anthropic" | "openai");
        check.reasons = check.reasons(needs_seal);
        check.reasons.extend(hidden_faults(set, instructions, &blocks));
        check
    }

    pub fn passes(&self) -> bool {
        self.reasons.is_empty()
    }

    /// The blocks that the answer rests on, oldest case first.
    pub fn blocks(&self) -> Vec<&'a Recorded> {
        let mut blocks: Vec<&Recorded> = Vec::new();
        for Evidence { block, .. } in self.evidence() {
            if !blocks.iter().any(|&seen| std::ptr::eq(seen, block)) {
                blocks.push(block);
            }
        }
        blocks
    }

    fn evidence(&self) -> impl Iterator<Item = Evidence<'a>> {
        self.cases.iter().filter_map(|case| case.newest.ok())
    }

    fn reasons(&self, needs_seal: bool) -> Vec<String> {
        let mut reasons = Vec::new();
        if self.results == 0 {
            let freehand =
                if self.freehand.is_some() { ", and a freehand block never passes" } else { "" };
            reasons.push(format!("this candidate was never examined{freehand}"));
        }
        for gap in [Gap::NeverExamined, Gap::CaseChanged, Gap::InstructionsChanged] {
            let cases =
                self.cases.iter().filter(|case| self.results > 0 && case.newest.err() == Some(gap));
            let names: Vec<&str> = cases.map(|case| case.case.name.as_str()).collect();
            reasons.extend(
                (!names.is_empty()).then(|| format!("{}: {}", gap.words(), names.join(", "))),
            );
        }
        let sum = |figure: fn(&CaseResult) -> usize| {
            self.evidence().fold(0_usize, |sum, evidence| sum.saturating_add(figure(evidence.case)))
        };
        let bar = Bar {
            cases: self.cases.len(),
            twins: self.cases.iter().filter(|case| case.case.twin.is_some()).count(),
            misses: sum(|case| case.misses),
            false_alarms: sum(|case| case.false_alarms),
            not_reviewed: sum(|case| case.not_reviewed),
        };
        let shortfalls = bar.shortfalls();
        reasons.extend(
            (!shortfalls.is_empty())
                .then(|| format!("the bar is not met: {}", shortfalls.join(", "))),
        );
        if let Some(Evidence { block, .. }) = self.evidence().find(|evidence| !evidence.arm.adds_up)
        {
            reasons.push(format!(
                "the block of run {} was edited, and its totals no longer match its lists",
                block.run
            ));
        }
        let unsealed =
            self.evidence().filter(|evidence| needs_seal && !evidence.block.is_sealed).count();
        if unsealed > 0 {
            reasons.push(format!(
                "the seal was not verified on {}; --allow-unsealed accepts that",
                count(unsealed, "case")
            ));
        }
        reasons
    }
}

/// A slip of the pen in a case's file must not turn the candidate's fault on it into a pass.
fn hidden_faults(set: &Set, instructions: &str, blocks: &[&Recorded]) -> Option<String> {
    let has_fault = |name: &&String| {
        let arms = blocks.iter().flat_map(|&block| block.arms.iter().map(move |arm| (block, arm)));
        let mut newest_first = arms.rev().filter(|(_, arm)| arm.instructions == instructions);
        let newest = newest_first.find_map(|(block, arm)| {
            Some(Evidence { block, arm, case: arm.cases.iter().find(|case| case.name == **name)? })
        });
        newest.is_some_and(|newest| !newest.faults().is_empty())
    };
    let skipped = set.entries.iter().filter(|entry| entry.reading.case.is_none());
    let names = text::first_few(skipped.map(|entry| &entry.name).filter(has_fault))?;
    Some(format!("a case with a fault in its newest result is now skipped; mend or remove {names}"))
}

/// The cases that a top-up calls: those on which `candidate` has no result under `instructions`.
pub fn lacking(
    set: &Set,
    instructions: &Instructions,
    ledger: &Ledger,
    candidate: &Candidate,
) -> Vec<Case> {
    let subject = Subject::Exact(plan::identity(candidate));
    let check = Check::new(set, &instructions.hash(), ledger, &subject, true);
    // An unsealed result does not pass, so a sealed call in its place is worth making.
    let is_sealed = matches!(candidate.server, Server::Cli(_));
    let counts = |newest: Evidence| newest.arm.adds_up && (newest.block.is_sealed || !is_sealed);
    let lacking = check.cases.iter().filter(|case| !case.newest.is_ok_and(counts));
    lacking.map(|case| case.case.clone()).collect()
}

fn candidates(ledger: &Ledger) -> Vec<&Identity> {
    let mut seen = HashSet::new();
    let newest_first = ledger.recorded().rev().map(|block| &block.candidate);
    newest_first.filter(|candidate| seen.insert(candidate.to_string())).collect()
}

fn freehand<'a>(ledger: &'a Ledger, candidate: &Identity, is_any_of_use: bool) -> Option<&'a str> {
    let spaced = |text: &str| {
        format!(
            " {} ",
            text::words(text).filter(|word| word != "claude").collect::<Vec<_>>().join(" ")
        )
    };
    let model = spaced(&candidate.model);
    let mut blocks = ledger.entries.iter().rev().filter(|entry| entry.recorded.is_none());
    let newest = blocks.clone().next().filter(|_| is_any_of_use);
    blocks
        .find(|entry| spaced(&entry.text).contains(&model))
        .or(newest)
        .map(|Entry { text, .. }| text.as_str())
}
