//! Skill evals: an agent does a task in a copy of the project, and a judge grades what it did.
//!
//! `files` reads what the project keeps, and a `plan` says which trials to make. `calls` makes
//! them, each in a `copy` and then before the `judge`, into a journal that replays as a `run`.
//! `tally` and `comparison` count, and `record` writes back. `learning` turns the results into a
//! better skill.

mod calls;
pub mod cast;
mod comparison;
mod copy;
mod event;
pub mod files;
mod judge;
pub mod learning;
mod objects;
mod order;
mod phrases;
mod plan;
pub mod record;
mod run;
mod runs;
pub mod status;
mod tally;
mod telemetry;
pub mod trace;
mod transcript;

pub use calls::{Stage, call};
pub use comparison::{Comparison, Shift};
pub use copy::Survey;
pub use order::{Order, Purpose, Sequel, Settings};
pub use plan::{Arm, Plan};
pub use run::{OpenRun, Run};
pub use runs::Runs;
pub use tally::{Fate, Grade, Tally};
pub use telemetry::Cycle;
