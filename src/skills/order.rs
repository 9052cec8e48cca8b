//! What is asked of a skill run, before the project's files have been looked at.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::cast::Cast;
use super::files::{Eval, Project};
use super::learning::Evidence;
use super::learning::pattern::Request;
use super::learning::workflow::Finish;
use super::run::Run;
use super::runs::Runs;

pub struct Order {
    pub purpose: Purpose,
    pub evals: Vec<Eval>,
    pub cast: Cast,
    pub settings: Settings,
    /// Whether its bill is accepted already.
    pub yes: bool,
    /// Whether a like run is to be passed over.
    pub again: bool,
}

/// What the trials are for. Journals store it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Gate {
        sequels: Vec<Sequel>,
    },
    Compare,
    Improve {
        /// The ids of the evals to mend. The skill's others must only not break.
        targets: Vec<String>,
        rounds: usize,
        apply: bool,
    },
    Crystallize(Request),
}

impl Purpose {
    /// Whether the run is for this eval's sake.
    pub fn is_about(&self, eval: &Eval) -> bool {
        match self {
            Self::Gate { .. } | Self::Compare => true,
            Self::Improve { targets, .. } => targets.contains(&eval.id),
            Self::Crystallize(request) => request.eval_id == eval.id,
        }
    }

    /// The most drafts that a writer is asked for.
    pub fn rounds(&self) -> usize {
        match self {
            Self::Gate { .. } | Self::Compare => 0,
            Self::Improve { rounds, .. } => *rounds,
            Self::Crystallize(_) => 1,
        }
    }

    pub fn sequels(&self) -> &[Sequel] {
        if let Self::Gate { sequels } = self { sequels } else { &[] }
    }
}

/// Journals store it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub seed: u64,
    /// `None` leaves it to the CLIs' defaults.
    pub jobs: Option<usize>,
    pub timeout_seconds: u64,
    pub junit: Option<PathBuf>,
    pub handoff: Option<PathBuf>,
}

impl Settings {
    /// The files that it names. No agent may see them.
    pub fn secret(&self) -> Vec<PathBuf> {
        self.junit.iter().chain(&self.handoff).cloned().collect()
    }

    /// Those, and our private `state` folder.
    pub fn secret_with(&self, state: &Path) -> Vec<PathBuf> {
        [self.secret(), vec![state.to_owned()]].concat()
    }
}

/// An eval to crystallize once a gate is passed. The gate's bill covers it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sequel {
    pub eval_id: String,
    /// The ids of its skill's evals, each with its trials in one arm.
    measured: Vec<(String, usize)>,
}

impl Sequel {
    /// `None` for an eval that has a pattern already. `trials` overrides the evals' own.
    pub fn new(project: &Project, eval: &Eval, trials: Option<usize>) -> Result<Option<Self>> {
        let listing = project.listing_of(eval)?;
        let is_new = project.patterns(&listing.skill)?.iter().all(|it| it.eval_id != eval.id);
        let evals = project.evals_of(listing)?.into_iter();
        let measured = evals.map(|eval| (eval.id, trials.unwrap_or(eval.trials))).collect();
        Ok(is_new.then(|| Self { eval_id: eval.id.clone(), measured }))
    }

    /// The writer's call, and the agent's and the judge's for each trial of two arms.
    pub fn calls(&self) -> usize {
        self.measured
            .iter()
            .fold(1, |calls, (_, trials)| trials.saturating_mul(4).saturating_add(calls))
    }

    /// `project` is as the `gate` left it.
    pub fn order(&self, gate: &Run, project: &Project, runs: &Runs) -> Result<Order> {
        let evidence = Evidence::of(project.eval(&self.eval_id)?);
        let skill = evidence.eval.skill.clone();
        let measured = self.measured.iter().map(|(id, trials)| {
            Ok(Eval { trials: *trials, skill: skill.clone(), ..project.eval(id)? })
        });
        Ok(Order {
            evals: measured.collect::<Result<_>>()?,
            purpose: Purpose::Crystallize(Request::new(
                &evidence,
                project,
                runs,
                Finish::default(),
            )?),
            cast: gate.cast.clone(),
            settings: Settings { junit: None, ..gate.plan.settings.clone() },
            yes: true,
            again: false,
        })
    }
}
