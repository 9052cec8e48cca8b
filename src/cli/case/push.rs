//! `evals case push`, and telling how far a case has got.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::cases::Set;
use crate::cli::Exit;
use crate::cli::args::{SetArgs, help};
use crate::cli::exit::Halt;
use crate::exam::Reached;
use crate::git::{self, Publication, Published};
use crate::ui::terminal;

/// Push the set's commits to its remote, if that is private
///
/// It goes on after a failed push, after --no-push, or once a new set has a remote.
#[derive(clap::Args)]
pub struct Push {
    #[arg(long, help = help::ALLOW_PUBLIC)]
    allow_public: bool,

    #[command(flatten)]
    set: SetArgs,
}

impl Push {
    pub fn run(self) -> Result<Exit> {
        let set = self.set.load()?;
        // Its history may hold private cases, whatever the folder holds now.
        let rule = if self.allow_public { git::Push::Anywhere } else { git::Push::IfPrivate };
        let nothing_new = Publication { message: "Push the set".into(), edits: Vec::new() };
        match git::publish(&set.root, &nothing_new, rule)? {
            Published::Committed { why: Some(concern) } => {
                bail!(git::addressed(concern, &set.root))
            }
            Published::Written => bail!(git::addressed(git::Concern::NoRepository, &set.root)),
            published => {
                tell(published, &set, &[])?;
                let is_held = |path: &&PathBuf| git::holds_unchanged(&set.root, path);
                for path in
                    set.entries.iter().map(|entry| &entry.path).filter(|path| !is_held(path))
                {
                    terminal::say(&format!(
                        "{} is not committed as it is now; commit it, and push again.",
                        path.display()
                    ));
                }
                Ok(Exit::Done)
            }
        }
    }
}

/// Says what became of the files that were `written`. Stopping short is an error, with the way on.
pub fn tell(published: Published, set: &Set, written: &[PathBuf]) -> Result<()> {
    let push = "\n  evals case push";
    let is_held_back = published == Published::Committed { why: None };
    terminal::say(&match Reached::new(published, &set.root) {
        Reached::Pushed(destination) => format!("Pushed to {destination}."),
        Reached::Kept(how) if is_held_back => format!("{how} To push it:{push}"),
        Reached::Kept(how) => how,
        Reached::Stalled(why) => {
            let is_committed = written.iter().all(|path| git::holds_unchanged(&set.root, path));
            let state = if is_committed { "every commit is kept" } else { "the case is written" };
            return Err(Halt(
                Exit::Stopped,
                format!("{state}, but: {why}\nThen go on with:{push}"),
            )
            .into());
        }
    });
    Ok(())
}
