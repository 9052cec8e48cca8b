//! `evals show`

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::args::RunArgs;
use super::{Exit, sitting};
use crate::exam::Run;
use crate::results::Ledger;
use crate::score::ItemId;
use crate::text;
use crate::ui::{item, report, terminal};

/// Show a run: how far it is, or its table and scores
#[derive(clap::Args)]
pub struct Show {
    /// Show this defect or alarm (D1, A1) instead, with its findings and the whole reply
    #[arg(conflicts_with_all = ["json", "html"])]
    item: Option<ItemId>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Write one self-contained page, and print its path [default: in the run's private folder]
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    html: Option<Option<PathBuf>>,

    #[command(flatten)]
    run: RunArgs,
}

impl Show {
    pub fn run(self) -> Result<Exit> {
        let run = Run::read(&self.run.to_read()?)?;
        match (self.item, self.html) {
            (Some(id), _) => terminal::out(&item::in_full(&run.sheet().item(id)?))?,
            (_, Some(file)) => write_page(&run, file)?,
            (None, None) => sitting::report(&run, self.json)?,
        }
        Ok(Exit::Done)
    }
}

fn write_page(run: &Run, file: Option<PathBuf>) -> Result<()> {
    if let Some(id) = file.as_ref().and_then(|file| file.to_str()?.parse::<ItemId>().ok()) {
        bail!(
            "--html takes a file's name, and the page holds every item; leave out {id}, or --html"
        );
    }
    let path = std::path::absolute(file.unwrap_or_else(|| run.folder.join("report.html")))?;
    // The run keeps all else that the page needs, so it outlives its set.
    let ledger = ledger(run).inspect_err(|error| {
        terminal::say(&format!("The chart shows no recorded results: {error:#}"));
    });
    report::run::write(run, ledger.ok().as_ref(), &path)?;
    terminal::out(&text::inert(&path.to_string_lossy()))
}

fn ledger(run: &Run) -> Result<Ledger> {
    let set = &run.plan.set;
    ensure!(set.exists(), "this run's set is no longer at {}", set.display());
    Ledger::load(set)
}
