//! Arguments that several commands share.

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;

use super::calls;
use crate::cases::Set;
use crate::exam::{OpenRun, Runs};
use crate::journal;
use crate::results::Identity;
use crate::runner::{Candidate, Cli};

const DEFAULT_CAP: usize = 10;

/// For the flags that several commands have.
pub mod help {
    pub const ALLOW_PUBLIC: &str = "\
        Accept a remote that anyone can read: for a server that is open only inside a private \
        network";
    pub const INSTRUCTIONS: &str = "\
        The review instructions, or `builtin` [default: $EVALS_INSTRUCTIONS, else the installed \
        skill's]";
    pub const JOBS: &str = "The most calls at once [default: 20, or fewer to stay under 4 GB]";
    pub const ROUTING: &str =
        "The routing table that names the incumbent [default: the installed skill's ROUTING.md]";
}

/// A number of things, of which there must be at least one.
pub fn at_least_one<T: TryFrom<u32>>(typed: &str) -> Result<T, &'static str> {
    let number = typed.parse::<NonZeroU32>().ok().and_then(|it| it.get().try_into().ok());
    number.ok_or("give a whole number, 1 or more")
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "The set")]
pub struct SetArgs {
    /// The set's folder [default: $EVALS_SET, else ~/.agents/j-skills-evals]
    #[arg(long, value_name = "DIR")]
    pub set: Option<PathBuf>,

    /// The most cases that the set holds [default: 10]
    #[arg(long, value_name = "N", value_parser = at_least_one::<usize>)]
    pub cap: Option<usize>,

    /// Where runs are kept, when that is not the user's own state folder.
    #[arg(skip)]
    pub state: Option<PathBuf>,
}

impl SetArgs {
    pub fn root(&self) -> PathBuf {
        let from_environment =
            || std::env::var_os("EVALS_SET").filter(|set| !set.is_empty()).map(PathBuf::from);
        let home = std::env::home_dir().unwrap_or_default();
        let root =
            self.set.clone().or_else(from_environment).unwrap_or("~/.agents/j-skills-evals".into());
        // No shell expands `--set=~/x`, or a value from a configuration file.
        root.strip_prefix("~").map_or(root.clone(), |rest| home.join(rest))
    }

    pub fn load(&self) -> Result<Set> {
        Set::load(&self.root(), self.cap.unwrap_or(DEFAULT_CAP))
    }

    pub fn state(&self) -> Result<PathBuf> {
        self.state.clone().map_or_else(journal::state_folder, Ok)
    }

    pub fn runs(&self) -> Result<Runs> {
        Ok(Runs::new(&self.state()?, &self.root()))
    }
}

#[derive(clap::Args)]
pub struct RunArgs {
    /// The run, as `evals runs` lists it [default: the newest on the set]
    #[arg(long = "run", value_name = "ID")]
    pub id: Option<String>,

    #[command(flatten)]
    pub set: SetArgs,
}

impl RunArgs {
    pub fn to_read(&self) -> Result<PathBuf> {
        self.set.runs()?.find(self.id.as_deref())
    }

    pub fn to_change(&self) -> Result<PathBuf> {
        self.set.runs()?.find_to_change(self.id.as_deref())
    }

    pub fn open(&self) -> Result<OpenRun> {
        calls::open(&self.to_change()?)
    }
}

#[derive(clap::Args, Clone, Default)]
pub struct CandidateArgs {
    /// anthropic, openai, or any other name
    #[arg(requires_all = ["model", "effort"])]
    pub vendor: Option<String>,

    /// The exact model, such as claude-opus-5-5
    pub model: Option<String>,

    /// Such as high or xhigh; `default` for a model that has none
    pub effort: Option<String>,
}

impl CandidateArgs {
    pub fn identity(&self) -> Option<Identity> {
        Some(Identity::new(self.vendor.as_ref()?, self.model.as_ref()?, self.effort.as_ref()?))
    }
}

#[derive(clap::Args, Clone, Default)]
pub struct ServerArgs {
    /// The CLI that serves the model: claude, codex or copilot [default: the vendor's own]
    #[arg(long, conflicts_with = "command")]
    pub cli: Option<Cli>,

    /// Any program instead: it reads the prompt on standard input and prints the reply
    #[arg(long, value_name = "CMD")]
    pub command: Option<String>,
}

impl ServerArgs {
    pub fn serve(&self, Identity { vendor, model, effort }: &Identity) -> Result<Candidate> {
        Candidate::choose(vendor, model, effort, self.cli, self.command.as_deref())
    }
}
