//! Runs on disk. A run is a private folder that holds its plan, which never changes, and a journal
//! of events, one JSON line each, which only grows.

mod log;
mod shelf;
mod syncer;

pub use log::{Journal, Stored, length, private_file};
pub use shelf::{Shelf, state_folder};
