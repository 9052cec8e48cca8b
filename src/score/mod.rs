//! The scorer: findings, suggestions, marks and tallies. It does no I/O.

mod comparison;
mod mark;
mod review;
mod suggestion;
mod tally;
mod terms;

pub use comparison::{Comparison, Shift};
pub use mark::{ItemId, Mark};
pub use review::{Doubt, Finding, Review};
pub use suggestion::{Ranking, Target, evidence, rank, same_fault};
pub use tally::{Arm, Bar, CaseTally, FEWEST_CASES, Fate, Recall, Score};
