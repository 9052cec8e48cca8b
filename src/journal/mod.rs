//! Runs on disk. A run is a private folder that holds its plan, which never changes, and a journal
//! of events, one JSON line each, which only grows.

mod log;
mod open;
mod shelf;
mod syncer;

use log::Stored;
pub use log::{Journal, length};
pub use open::{Open, Replay, read};
pub use shelf::{Shelf, state_folder};
