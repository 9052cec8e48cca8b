//! `evals skill improve`

use anyhow::{Context, Result, ensure};

use super::args::{TrialArgs, WriterArgs};
use crate::cli::Exit;
use crate::skills::learning::revision;
use crate::skills::{OpenRun, Purpose, Runs, record};
use crate::ui::terminal;

/// Have a model revise a skill whose eval fails, and keep the revision only if a rerun does better
///
/// All the skill's evals are run first, and again on each revision. One that does better and breaks
/// none becomes SKILL.md.proposed. Exits with 1 when an eval fails and no revision is kept.
#[derive(clap::Args)]
pub struct Improve {
    /// A skill's name or folder, or an eval's id or name
    name: String,

    /// Put the revision in place. Where one is already proposed, no model is called
    #[arg(long)]
    apply: bool,

    /// The most revisions to try
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=10))]
    rounds: u8,

    #[command(flatten)]
    trials: TrialArgs,

    #[command(flatten)]
    writer: WriterArgs,
}

impl Improve {
    pub fn run(self) -> Result<Exit> {
        let (project, sitting) = (self.trials.project.load()?, self.trials.sitting()?);
        let junit = self.trials.junit.as_deref();
        junit.map(record::ensure_replaceable).transpose()?;
        let named = project.select(&self.name)?;
        let listing = project.listing_of(&named[0])?;

        let proposer = revision::proposer(
            &Runs::new(&sitting.state, &project.root),
            &project.root,
            &listing.skill,
        )?;
        let proposer = proposer.filter(|_| !self.trials.again);
        if let Some(proposer) = proposer.as_ref().filter(|_| self.apply) {
            let mut thresholds = proposer.plan.evals.iter().map(|eval| eval.threshold);
            ensure!(
                thresholds.all(|threshold| Some(threshold) >= self.trials.threshold),
                "the proposal was measured under a lower threshold, so it is not applied; measure \
                 again with --again"
            );
            let mut run = OpenRun::claim(&proposer.folder)?;
            revision::apply(&mut run, &sitting.state)?;
            return sitting.recall(&run, junit);
        }
        let targets = named.into_iter().map(|eval| eval.id).collect();
        let purpose = Purpose::Improve { targets, rounds: self.rounds.into(), apply: self.apply };
        let order = self.trials.order(&project, purpose, project.evals_of(listing)?, &self.writer);
        let order = match self.apply && !self.trials.again {
            true => {
                order.context("there is no proposal to apply yet, and making one takes a run")?
            }
            false => order?,
        };
        match proposer.filter(|it| revision::answers(&it.plan, &order, &sitting.state)) {
            Some(proposer) => {
                terminal::say(
                    "This is proposed already, so nothing is called (--again tries afresh).\n ",
                );
                sitting.recall(&proposer, junit)
            }
            None => sitting.start(&project, order),
        }
    }
}
