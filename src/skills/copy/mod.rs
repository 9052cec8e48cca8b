//! The throwaway copies of a project in which agents work.
//!
//! A `survey` decides what a copy may hold, and leaves out the answer `key`. A run takes one
//! `snapshot` of that, in layers. Each trial lays some of the layers in a folder of its own, and
//! its `changes` are found by comparing the two.

mod archive;
mod changes;
mod installed;
mod key;
mod passage;
pub mod scripts;
mod shell;
mod snapshot;
mod survey;
mod tree;

pub use changes::Change;
pub use installed::Installed;
pub use snapshot::{Layers, Snapshot};
pub use survey::{Survey, home};
