//! `evals skill compare`

use anyhow::Result;

use super::args::{TrialArgs, WriterArgs};
use super::sitting::Sitting;
use crate::cli::Exit;
use crate::journal;
use crate::skills::Purpose;

/// Run the same trials with and without a skill, and test the difference
///
/// It is no gate: it exits with 0 whichever side does better, and with 1 only when an eval has no
/// judged trial on one side.
#[derive(clap::Args)]
pub struct Compare {
    /// A skill's name or folder, or an eval's id or name
    name: String,

    #[command(flatten)]
    trials: TrialArgs,
}

impl Compare {
    pub fn run(self) -> Result<Exit> {
        let (project, state) = (self.trials.project.load()?, journal::state_folder()?);
        let evals = project.select(&self.name)?;
        project.listing_of(&evals[0])?;
        let order = self.trials.order(&project, Purpose::Compare, evals, &WriterArgs::default())?;
        Sitting { state: &state, json: self.trials.json, timeout: None }.start(&project, order)
    }
}
