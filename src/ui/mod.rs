//! All that people see: the bill, progress, the marking screen, tables and reports.

pub mod advice;
pub mod bill;
pub mod cases;
pub mod check;
pub mod editor;
mod grid;
mod hunk;
pub mod item;
pub mod json;
pub mod marking;
pub mod preview;
mod progress;
pub mod prompts;
pub mod report;
mod rows;
pub mod run;
pub mod runs;
mod screen;
pub mod skills;
mod table;
pub mod terminal;

pub use grid::Grid;
pub use progress::Progress;
pub use rows::Rows;
