//! `evals discard`

use anyhow::{Result, ensure};

use super::Exit;
use super::args::RunArgs;
use crate::ui::terminal;

/// Set an unfinished run aside, so that other commands stop asking about it
///
/// Its replies are kept, and `evals resume --run ID` takes it up again.
#[derive(clap::Args)]
pub struct Discard {
    #[command(flatten)]
    run: RunArgs,
}

impl Discard {
    pub fn run(self) -> Result<Exit> {
        let mut run = self.run.open()?;
        let state = if run.is_discarded { "set aside" } else { "finished" };
        ensure!(
            !run.is_finished(),
            "run {} is {state} already; `evals runs` shows which are not",
            run.id
        );
        run.discard()?;
        terminal::say(&format!(
            "Run {} is set aside. Its replies are kept in {}.",
            run.id,
            run.folder.display()
        ));
        Ok(Exit::Done)
    }
}
