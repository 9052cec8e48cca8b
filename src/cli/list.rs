//! `evals list`

use anyhow::Result;

use super::Exit;
use super::args::SetArgs;
use crate::results::Ledger;
use crate::ui::cases::Listing;
use crate::ui::terminal;

/// List the set's cases, their problems, and the last result
#[derive(clap::Args)]
pub struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    set: SetArgs,
}

impl List {
    pub fn run(self) -> Result<Exit> {
        let set = self.set.load()?;
        let ledger = Ledger::load(&set.root);
        let listing = Listing::new(&set, &ledger);
        if self.json {
            terminal::out_json(&listing.json())?
        } else {
            terminal::out(&listing.text())?
        }
        Ok(Exit::Done)
    }
}
