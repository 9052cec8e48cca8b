//! What a run's journal holds. These types are a stored format: add to them, and change nothing.

use serde::{Deserialize, Serialize};

use super::Call;
use super::admission::Admission;
use crate::runner::{Attempt, Provenance};
use crate::score::{ItemId, Mark, Review};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Calls begin, or go on.
    Calling(Provenance),
    /// The one small call that some logins need first.
    WarmUp(Attempt),
    Attempt {
        call: Call,
        attempt: Attempt,
        /// A reply's findings. Marks point at them, so they are stored, and no later reader can
        /// move them.
        review: Option<Review>,
    },
    /// Calls ended early, for this reason.
    Stopped(String),
    /// The calls that have failed twice are open again.
    RetryFailed,
    Marks {
        by_hand: Vec<(ItemId, Mark)>,
        in_bulk: Vec<(ItemId, Mark)>,
    },
    /// The human asked to record. From here the marks are final, and publishing only repeats this.
    Recording(Recording),
    /// The human said whether and where to push.
    Asked(Asked),
    Published(Reached),
    /// The human wants no more of this run. Any later event takes that back.
    Discarded,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    pub block: String,
    pub message: String,
    pub admission: Admission,
    pub asked: Asked,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    pub push: bool,
    pub allow_public: bool,
}

/// How far publishing has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reached {
    /// The block is in RESULTS.md, and this keeps it from going as far as was asked.
    Stalled(String),
    /// The block has gone as far as was asked, or as this set lets it, which is said here.
    Kept(String),
    /// To this remote.
    Pushed(String),
}
