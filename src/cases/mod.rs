//! The case loader: parsing, checking and writing cases, and the rolling cap.

mod case;
pub mod diff;

pub use case::{Case, Defect, Kind, Paper, Severity, Side, Twin};
