//! Planting slips: the only code that knows tree-sitter.

mod slips;

pub use slips::{Changed, Slip, is_test, slips};
