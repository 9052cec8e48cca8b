//! Making cases from a repository's history. `slips` is the only code that knows tree-sitter.

mod change;
pub mod context;
pub mod duplicate;
mod fix;
mod planting;
pub mod secrets;
mod slips;

pub use change::{Change, Omission};
pub use fix::{is_mended_elsewhere, twin};
pub use planting::{Planting, plantings};
pub use slips::{Changed, Slip, is_test, slips};
