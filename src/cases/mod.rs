//! The case loader: parsing, checking and writing cases, and the rolling cap.

pub mod cap;
mod case;
pub mod diff;
pub(crate) mod fence;
pub(crate) mod fields;
mod integrity;
mod key;
mod outline;
mod reading;
pub mod samples;
mod set;
mod spoilers;
#[cfg(test)]
mod tests;
mod write;

pub use case::{Case, Content, Defect, Kind, Paper, Severity, Side, Twin};
pub use key::defect;
pub use reading::{Problem, Reading};
pub use set::{Entry, FOLDER, Set};
pub use spoilers::is_workflow_file;
pub use write::markdown;
