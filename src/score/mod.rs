//! The scorer: findings, suggestions, marks and tallies. It does no I/O.

mod review;
mod suggestion;
mod terms;

pub use review::{Doubt, Finding, Review};
pub use suggestion::{Ranking, Target, evidence, rank, same_fault};
