//! A run's plan: all that was agreed at the bill, with its own copy of the cases and instructions.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, FixedOffset, Local};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Arms;
use super::deposit::{self, Known};
use crate::cases::{Case, Set, Side};
use crate::results::Identity;
use crate::runner::{self, Candidate};
use crate::score::Arm;
use crate::text;

/// One diff, shown once, under one version of the instructions.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    pub case: String,
    pub diff: Side,
    pub arm: Arm,
    /// Counted from 1.
    pub trial: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub trials: usize,
    pub seed: u64,
    /// `None` leaves it to the CLI's default.
    pub jobs: Option<usize>,
    pub timeout_seconds: u64,
    /// Only the cases without a result are examined.
    pub is_top_up: bool,
    pub allow_public: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub created: DateTime<FixedOffset>,
    pub set: PathBuf,
    pub cap: usize,
    pub candidate: Candidate,
    pub settings: Settings,
    pub arms: Arms,
    /// By name.
    pub cases: Vec<Case>,
    /// The defects that earlier runs found on these cases' twins.
    pub(super) known: Vec<Known>,
    /// In the order in which they start. It is stored, so no later shuffle has to repeat it.
    pub calls: Vec<Call>,
}

pub(super) fn identity(Candidate { vendor, model, effort, .. }: &Candidate) -> Identity {
    Identity::new(vendor, model, effort)
}

impl Plan {
    pub fn new(
        set: &Set,
        cases: Vec<Case>,
        candidate: Candidate,
        arms: Arms,
        settings: Settings,
    ) -> Result<Self> {
        let mut once = Vec::new();
        for case in &cases {
            for diff in
                [Side::Planted, Side::Clean].into_iter().filter(|&side| case.paper(side).is_some())
            {
                once.extend(arms.iter().map(|(arm, _)| Call {
                    case: case.name.clone(),
                    diff,
                    arm,
                    trial: 1,
                }));
            }
        }
        let total = once.len().saturating_mul(settings.trials);
        runner::ensure_within_limit(total, "--trials or --cap")?;
        let trials = (1..=settings.trials)
            .flat_map(|trial| once.iter().map(move |call| Call { trial, ..call.clone() }));
        let mut calls: Vec<Call> = trials.collect();
        runner::shuffle(&mut calls, settings.seed);
        Ok(Self {
            created: Local::now().fixed_offset(),
            set: set.root.clone(),
            cap: set.cap,
            known: deposit::known(&cases, set),
            candidate,
            settings,
            arms,
            cases,
            calls,
        })
    }

    /// Takes out the cases with a prompt of more than `limit` characters, since none is ever cut,
    /// and names them.
    pub fn drop_cases_over(&mut self, limit: usize) -> Vec<String> {
        let is_over = |call: &&Call| {
            call.trial == 1
                && self.prompt(call).is_some_and(|prompt| prompt.chars().count() > limit)
        };
        let over: BTreeSet<String> =
            self.calls.iter().filter(is_over).map(|call| call.case.clone()).collect();
        self.calls.retain(|call| !over.contains(&call.case));
        self.cases.retain(|case| !over.contains(&case.name));
        over.into_iter().collect()
    }

    pub fn identity(&self) -> Identity {
        identity(&self.candidate)
    }

    pub fn case(&self, name: &str) -> Option<&Case> {
        self.cases
            .binary_search_by(|case| case.name.as_str().cmp(name))
            .ok()
            .map(|at| &self.cases[at])
    }

    /// `None` for a call that is not one of this plan's.
    pub fn prompt(&self, call: &Call) -> Option<String> {
        Some(runner::prompt(
            &self.arms.get(call.arm)?.text,
            self.case(&call.case)?.paper(call.diff)?,
        ))
    }

    /// At four bytes a token, which is near enough for code and English.
    pub fn estimated_tokens(&self) -> usize {
        let first_trial = self.calls.iter().filter(|call| call.trial == 1);
        first_trial.filter_map(|call| self.prompt(call)).map(|prompt| prompt.len()).sum::<usize>()
            * self.settings.trials
            / 4
    }

    /// Equal for runs that would pay for the same calls.
    pub fn likeness(&self) -> String {
        let candidate = format!("{:?} × {}", self.candidate, self.settings.trials);
        let mut parts: Vec<String> = self.arms.iter().map(|(_, arm)| arm.hash()).collect();
        parts.par_extend(self.cases.par_iter().map(Case::hash).chain([candidate]));
        text::fingerprint(parts.iter().map(String::as_str), 16)
    }
}
