//! What came of one try at one call. Journals store these types, so their fields are a format.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub outcome: Outcome,
    pub usage: Usage,
    pub latency_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The model's whole reply, verbatim.
    Reply(String),
    /// A crash, a timeout, or an empty, cut or refused reply: it uses up one of two attempts.
    Failed(String),
    /// A rate limit or an overloaded server: it is waited out.
    RateLimited(String),
    /// Not the candidate's fault, and no retry will help. Says what happened and what to do.
    Stop(String),
}

/// What a CLI reports having spent. `None` is unknown, which is never shown as 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Cached tokens included.
    pub tokens_in: Option<u64>,
    /// Reasoning tokens included.
    pub tokens_out: Option<u64>,
    /// At list price, whoever pays.
    pub cost_usd: Option<f64>,
    pub premium_requests: Option<f64>,
}
