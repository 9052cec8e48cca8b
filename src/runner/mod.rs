//! The candidate runner: the prompt, the schedule, supervised processes and the vendors' CLIs.

mod attempt;
mod interrupt;

pub use attempt::{Attempt, Outcome, Usage};
pub use interrupt::Interrupt;
