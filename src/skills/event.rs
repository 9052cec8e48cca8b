//! What a skill run's journal holds.
//! These types are a stored format: add to them, and change nothing.
//!
//! A `trial` is a position in the plan's trials.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::cast::Cast;
use super::copy::Change;
use super::judge::{Finding, Verdict};
use super::learning::Draft;
use crate::runner::{Attempt, Provenance, Work};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Calls begin, or go on.
    Calling {
        cast: Box<Cast>,
        agent: Provenance,
        judge: Provenance,
    },
    /// The one small call that some logins need first.
    WarmUp(Attempt),
    Answer(Answer),
    /// The trial's command assertions were run, in order.
    Checked {
        trial: usize,
        findings: Vec<Finding>,
    },
    /// The trial's copy vanished before it was checked, so its work must be done again.
    Lost {
        trial: usize,
    },
    /// Calls ended early, for this reason.
    Stopped(String),
    /// The judge's calls that have failed twice are open again.
    RetryFailed,
    /// The results are in the project's files.
    Recorded,
    /// The revision that was kept is the skill now.
    Applied,
}

/// One attempt at one call.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Agent {
        trial: usize,
        work: Work,
        changes: Vec<Change>,
        /// Where the copy is held until command assertions have run in it.
        held: Option<PathBuf>,
    },
    Judge {
        trial: usize,
        attempt: Attempt,
        verdict: Option<Verdict>,
        /// A reply that was paid for and of no use. Its attempt counts as failed.
        unusable: Option<String>,
        /// How many results were pruned from its prompt.
        prunes: usize,
    },
    Writer {
        /// Counted from 1.
        round: usize,
        attempt: Attempt,
        draft: Option<Draft>,
        unusable: Option<String>,
    },
}

impl AsRef<Attempt> for Answer {
    fn as_ref(&self) -> &Attempt {
        match self {
            Self::Agent { work, .. } => &work.attempt,
            Self::Judge { attempt, .. } | Self::Writer { attempt, .. } => attempt,
        }
    }
}
