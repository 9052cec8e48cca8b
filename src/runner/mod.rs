//! The candidate runner: the prompt, the schedule, supervised processes and the vendors' CLIs.

mod attempt;
mod caller;
mod candidate;
mod environment;
mod family;
mod installation;
mod interrupt;
mod process;
mod scratch;
mod seal;
mod vendors;

pub use attempt::{Attempt, Outcome, Usage};
pub use caller::{Caller, Provenance, Request};
pub use candidate::{Candidate, Cli, Server};
pub use installation::Installation;
pub use interrupt::Interrupt;
