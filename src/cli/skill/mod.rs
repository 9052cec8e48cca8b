//! `evals skill`

mod args;
mod compare;
mod crystallize;
mod gate;
mod improve;
mod resume;
mod sitting;
mod status;

use anyhow::Result;

use super::Exit;
pub use resume::resume_instead;
pub use sitting::Sitting;

/// Measure agent skills: run their evals, compare with and without them, and improve them
#[derive(clap::Subcommand)]
pub enum Skill {
    Run(gate::Run),
    All(gate::All),
    Compare(compare::Compare),
    Improve(improve::Improve),
    Crystallize(crystallize::Crystallize),
    Status(status::Status),
    Resume(resume::Resume),
}

impl Skill {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Run(command) => command.run(),
            Self::All(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Improve(command) => command.run(),
            Self::Crystallize(command) => command.run(),
            Self::Status(command) => command.run(),
            Self::Resume(command) => command.run(),
        }
    }
}
