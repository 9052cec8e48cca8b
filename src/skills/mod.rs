//! Skill evals: an agent does a task in a copy of the project, and a judge grades what it did.
//!
//! `files` reads what the project keeps, and a `plan` says which trials to make. `calls` makes them,
//! each in a `copy` and then before the `judge`, into a journal that replays as a `run`. `tally` and
//! `comparison` count, and `record` writes back.

mod calls;
pub mod cast;
mod comparison;
mod copy;
mod event;
pub mod files;
mod judge;
mod objects;
mod phrases;
mod plan;
pub mod record;
mod run;
mod runs;
pub mod status;
mod tally;
pub mod trace;
mod transcript;

pub use calls::{Stage, call};
pub use comparison::{Comparison, Shift};
pub use copy::Survey;
pub use plan::{Arm, Plan, Purpose, Settings};
pub use run::{OpenRun, Run};
pub use runs::Runs;
pub use tally::{Fate, Grade, Tally};
