//! History and publishing: the only code that knows git2.
//!
//! `publish` is the way in. Under it, `turn` keeps two `evals` apart and recovers from a kill,
//! `edit` and `commit` make the change, `merge` and `advance` take in the remote's, and `link`
//! carries it. `command` is the one place that runs the `git` program.

mod addition;
mod address;
mod advance;
mod batch;
mod command;
mod commit;
mod concern;
mod content;
mod copy;
mod destination;
mod edit;
mod history;
mod index;
mod init;
mod link;
mod merge;
mod plumbing;
mod privacy;
mod publish;
mod repo;
pub mod source;
mod standing;
mod transport;
mod turn;

pub use concern::{Concern, addressed};
pub use copy::{commit_afresh, hunks, ignorer, other_views, working_files};
pub use edit::{Edit, Publication, holds_unchanged};
pub use history::{Against, Change, Version, change, find_tracked};
pub use init::{init, init_practice};
pub use privacy::ensure_private;
pub use publish::{Published, Push, publish};
pub use standing::{Standing, obstacles, standing, unpushed_paths};
