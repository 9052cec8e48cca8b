//! `evals show`

use anyhow::Result;

use super::args::RunArgs;
use super::{Exit, sitting};
use crate::exam::Run;
use crate::score::ItemId;
use crate::ui::{item, terminal};

/// Show a run: how far it is, or its table and scores
#[derive(clap::Args)]
pub struct Show {
    /// Show this defect or alarm (D1, A1) instead, with its findings and the whole reply
    #[arg(conflicts_with = "json")]
    item: Option<ItemId>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    run: RunArgs,
}

impl Show {
    pub fn run(self) -> Result<Exit> {
        let run = Run::read(&self.run.to_read()?)?;
        match self.item {
            Some(id) => terminal::out(&item::in_full(&run.sheet().item(id)?))?,
            None => sitting::report(&run, self.json)?,
        }
        Ok(Exit::Done)
    }
}
