//! Two runs side by side, on the cases that both saw. It makes no call.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use super::Run;
use crate::cases::Content;
use crate::results::ArmResult;
use crate::score::{CaseTally, Comparison, Score};

pub struct Contender<'a> {
    pub run: &'a Run,
    /// The shared cases, in the same order on both sides.
    pub cases: Vec<CaseTally<'a>>,
    pub score: Score,
}

pub struct SideBySide<'a> {
    pub first: Contender<'a>,
    pub second: Contender<'a>,
    /// The second against the first.
    pub comparison: Comparison,
    /// The cases that only one run saw, or that changed in between.
    pub left_out: Vec<&'a str>,
}

impl<'a> SideBySide<'a> {
    pub fn new(first: &'a Run, second: &'a Run) -> Result<Self> {
        ensure!(
            first.folder != second.folder,
            "both are run {}; `evals runs` lists the others",
            first.id
        );
        let (ours, theirs) = (arms(first)?, arms(second)?);
        // Either arm of an A/B will do, as long as the other run had the same instructions.
        let mut pairs = ours.iter().flat_map(|one| theirs.iter().map(move |other| (one, other)));
        let (one, other) = pairs
            .find(|(one, other)| one.instructions.hash == other.instructions.hash)
            .with_context(|| {
                format!(
                    "the runs had different instructions ({} and {}), so a difference would not be \
                 the candidates'; examine both with the same, or compare instructions with `evals \
                     run reviewer --change`",
                    ours[0].instructions, theirs[0].instructions
                )
            })?;

        let mut by_content: HashMap<Content, &CaseTally> =
            second.plan.cases.iter().map(Content).zip(&other.cases).collect();
        let (mut shared, mut left_out) = ((Vec::new(), Vec::new()), Vec::new());
        for (case, tally) in first.plan.cases.iter().zip(&one.cases) {
            match by_content.remove(&Content(case)) {
                Some(theirs) => shared.extend([(tally.clone(), theirs.clone())]),
                None => left_out.push(tally.name),
            }
        }
        ensure!(
            !shared.0.is_empty(),
            "the runs have no case in common; examine both candidates on the set as it is now"
        );
        left_out.extend(by_content.values().map(|tally| tally.name));
        left_out.sort_unstable();
        left_out.dedup();

        let comparison = Comparison::new(shared.0.iter().zip(&shared.1));
        let contender = |run, arm: &ArmResult, cases: Vec<CaseTally<'a>>| Contender {
            run,
            score: Score::new(arm.score.arm, &cases),
            cases,
        };
        Ok(Self {
            first: contender(first, one, shared.0),
            second: contender(second, other, shared.1),
            comparison,
            left_out,
        })
    }
}

fn arms(run: &Run) -> Result<Vec<ArmResult<'_>>> {
    run.sheet().scored().map(|scored| scored.arms).ok_or_else(|| run.not_scored())
}
