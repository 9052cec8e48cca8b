//! Skills learn from their evals: a `revision` mends what fails, and a `pattern` keeps what passes.
//!
//! Either is a `draft`, which a writer makes with no sight of the answer key. It is then run as an
//! arm of its own, and `rounds` rules on it. `workflow` and `insights` are written without a model.

mod draft;
mod evidence;
mod footing;
mod insights;
pub mod pattern;
pub mod revision;
mod rounds;
pub mod workflow;

pub use draft::{Draft, SYSTEM};
pub use evidence::Evidence;
pub use footing::Footing;
pub use pattern::kept_pattern;
pub use rounds::{Round, Ruling};
