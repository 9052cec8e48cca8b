//! `evals runs`

use anyhow::Result;

use super::Exit;
use super::args::SetArgs;
use crate::cases::Set;
use crate::exam::Summary;
use crate::ui::{runs, terminal};

/// List the runs on the set, newest first
#[derive(clap::Args)]
pub struct Runs {
    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    set: SetArgs,
}

impl Runs {
    pub fn run(self) -> Result<Exit> {
        let readable = |run: Result<Summary>| {
            run.map_err(|error| terminal::say(&format!("A run is left out: {error:#}"))).ok()
        };
        let summaries: Vec<Summary> = self.set.runs()?.summaries().filter_map(readable).collect();
        match (self.json, summaries.is_empty()) {
            (true, _) => terminal::out_json(&runs::list_json(&summaries))?,
            (false, true) => terminal::say(&format!(
                "There is no run on {} yet. Start one with `evals run reviewer`.",
                Set::locate(&self.set.root())?.display()
            )),
            (false, false) => terminal::out(&runs::list(&summaries).to_string())?,
        }
        Ok(Exit::Done)
    }
}
