//! The judge: what it is shown of a trial, and what is made of its answer.

mod blind;
mod prompt;
mod verdict;

pub use blind::Blind;
pub use prompt::{SYSTEM, prompt};
pub use verdict::{Finding, Verdict};
