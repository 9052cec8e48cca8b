//! `evals skill compare`

use anyhow::Result;

use super::args::{TrialArgs, WriterArgs};
use crate::cli::Exit;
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
        let project = self.trials.project.load()?;
        let evals = project.select(&self.name)?;
        project.listing_of(&evals[0])?;
        let order = self.trials.order(&project, Purpose::Compare, evals, &WriterArgs::default())?;
        self.trials.sitting()?.start(&project, order)
    }
}
