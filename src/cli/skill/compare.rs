//! `evals skill compare`

use anyhow::Result;

use super::args::TrialArgs;
use super::sitting;
use crate::cli::Exit;
use crate::skills::Purpose;

/// Run the same trials with and without a skill, and test the difference
///
/// It is no gate: it exits with 0 whichever side does better.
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
        sitting::start(&project, Purpose::Compare, project.select(&self.name)?, &self.trials, &[])
    }
}
