//! `evals skill crystallize`

use anyhow::Result;

use super::args::{TrialArgs, WriterArgs};
use crate::cli::Exit;
use crate::skills::learning::Evidence;
use crate::skills::learning::pattern::Request;
use crate::skills::learning::workflow::Finish;
use crate::skills::{Purpose, Runs};
use crate::ui::{self, terminal};

/// Turn an eval's passing traces into a short pattern in its skill, and measure the tokens it saves
///
/// It takes three passing trials. All the skill's evals are run with and without the pattern, and
/// it is thrown away, with exit 1, if they do worse with it.
#[derive(clap::Args)]
pub struct Crystallize {
    /// A passing trace's id or file, or its eval's id or name
    trace: String,

    /// From the skill's third pattern on, also write its workflow to .agents/workflows/
    #[arg(long)]
    promote: bool,

    /// Commit the skill's patterns, its SKILL.md and the workflow, and nothing else
    #[arg(long)]
    commit: bool,

    #[command(flatten)]
    trials: TrialArgs,

    #[command(flatten)]
    writer: WriterArgs,
}

impl Crystallize {
    pub fn run(self) -> Result<Exit> {
        let (project, sitting) = (self.trials.project.load()?, self.trials.sitting()?);
        let runs = Runs::new(&sitting.state, &project.root);
        let mut finish = Finish { promote: self.promote, commit: self.commit };
        let evidence = Evidence::find(&project, &runs, &self.trace)?;
        let listing = project.listing_of(&evidence.eval)?;

        let known = evidence.pattern(&project)?.filter(|_| !self.trials.again);
        if let Some(why) = finish.defer(&project, &listing.skill, known.is_none().into())? {
            terminal::say(&format!("Promotion waits: {why}."));
        }
        if let Some(pattern) = known {
            finish.carry_out(&project, &listing.skill, &pattern)?;
            match self.trials.json {
                true => terminal::out_json(&ui::skills::json::pattern(&pattern))?,
                false => {
                    terminal::out(&ui::skills::learning::known(&pattern, &listing.skill, finish))?
                }
            }
            return Ok(Exit::Done);
        }
        let purpose = Purpose::Crystallize(Request::new(&evidence, &project, &runs, finish)?);
        finish.ensure_possible(&project, &listing.skill)?;
        let order =
            self.trials.order(&project, purpose, project.evals_of(listing)?, &self.writer)?;
        sitting.start(&project, order)
    }
}
