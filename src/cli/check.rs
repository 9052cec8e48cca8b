//! `evals check`

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::args::{CandidateArgs, SetArgs, help};
use crate::exam::Instructions;
use crate::exam::check::{self, Subject};
use crate::exam::routing::Incumbent;
use crate::results::Ledger;
use crate::ui::{self, terminal};

/// Tell whether the recorded results meet the bar, before a routing change
///
/// It calls no model and writes nothing. With no candidate it checks the incumbent in ROUTING.md.
/// It exits 0 when the bar is met on today's cases and instructions, and 1 when it is not.
#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    candidate: CandidateArgs,

    #[arg(long, value_name = "FILE", help = help::INSTRUCTIONS)]
    instructions: Option<PathBuf>,

    #[arg(long, value_name = "FILE", help = help::ROUTING)]
    routing: Option<PathBuf>,

    /// Accept an anthropic or openai result whose seal was not verified
    #[arg(long)]
    allow_unsealed: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    set: SetArgs,
}

impl Check {
    pub fn run(self) -> Result<Exit> {
        let set = self.set.load()?;
        let instructions = Instructions::choose(self.instructions.as_deref())?;
        let subject = match self.candidate.identity() {
            Some(identity) => Subject::Exact(identity),
            None => Subject::Incumbent(Incumbent::load(self.routing.as_deref())?),
        };
        let ledger = Ledger::load(&set.root)?;
        let check =
            check::Check::new(&set, &instructions.hash(), &ledger, &subject, self.allow_unsealed);
        let candidate = check.blocks().first().map_or(subject.identity(), |block| &block.candidate);
        match self.json {
            true => terminal::out_json(&ui::check::json(&check, candidate, &instructions))?,
            false => terminal::out(&ui::check::text(&check, candidate, &instructions))?,
        }
        Ok(Exit::yes_if(check.passes()))
    }
}
