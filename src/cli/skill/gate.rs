//! `evals skill run` and `evals skill all`

use std::path::PathBuf;

use anyhow::Result;

use super::args::{TrialArgs, WriterArgs};
use crate::cli::Exit;
use crate::skills::files::{Eval, Handoff, Project};
use crate::skills::{Purpose, Sequel};

/// Run a skill's evals, or one eval. Exits with 1 when one fails
///
/// Each trial gives the agent a throwaway copy of the repository, and a judge grades what it did.
/// Off a terminal nothing is asked: it prints the bill, and with --yes makes the calls.
#[derive(clap::Args)]
pub struct Run {
    /// A skill's name or folder, or an eval's id or name
    #[arg(required_unless_present = "handoff")]
    name: Option<String>,

    #[command(flatten)]
    gate: Gate,
}

/// Run every eval. Exits with 1 when one fails
#[derive(clap::Args)]
pub struct All {
    #[command(flatten)]
    gate: Gate,
}

#[derive(clap::Args)]
struct Gate {
    /// Also gate on the handoff block in this file: its eval must reach its required_score
    #[arg(long, value_name = "FILE")]
    handoff: Option<PathBuf>,

    #[command(flatten)]
    trials: TrialArgs,

    #[command(flatten)]
    writer: WriterArgs,
}

impl Run {
    pub fn run(self) -> Result<Exit> {
        let project = self.gate.trials.project.load()?;
        let evals = self.name.map(|name| project.select(&name)).transpose()?;
        self.gate.run(&project, evals.unwrap_or_default())
    }
}

impl All {
    pub fn run(self) -> Result<Exit> {
        let project = self.gate.trials.project.load()?;
        self.gate.run(&project, project.all()?)
    }
}

impl Gate {
    fn run(&self, project: &Project, mut evals: Vec<Eval>) -> Result<Exit> {
        let mut sequels = Vec::new();
        for handoff in self.handoff.as_deref().map(Handoff::read).transpose()?.unwrap_or_default() {
            let mut eval = project.eval_for(&handoff)?;
            if let Some(at) = evals.iter().position(|chosen| chosen.id == eval.id) {
                eval.raise_threshold(Some(evals.remove(at).threshold));
            }
            if handoff.crystallize_on_success && eval.skill.is_some() {
                let sequel = Sequel::new(project, &eval, self.trials.trials)?;
                sequels.extend(sequel.filter(|sequel| !sequels.contains(sequel)));
            }
            evals.push(eval);
        }
        let mut order =
            self.trials.order(project, Purpose::Gate { sequels }, evals, &self.writer)?;
        order.settings.handoff = self.handoff.as_deref().map(std::path::absolute).transpose()?;
        self.trials.sitting()?.start(project, order)
    }
}
