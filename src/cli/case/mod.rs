//! `evals case`: making cases from a repository's history.
//!
//! `add` and `seed` each work out a pair of diffs and an answer key. From there on both take the
//! same way: `interview` gets the rest from flags or from the person, and `proposal` checks, shows
//! and publishes.

mod add;
mod interview;
mod proposal;
mod push;
mod seed;
mod verify;

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::args::SetArgs;
use super::record::PublishArgs;
use crate::cases::{self, Defect};

/// Make a case from your own repository's history
#[derive(clap::Subcommand)]
pub enum Command {
    Seed(seed::Seed),
    Add(add::Add),
    Push(push::Push),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Seed(command) => command.run(),
            Self::Add(command) => command.run(),
            Self::Push(command) => command.run(),
        }
    }
}

#[derive(clap::Args)]
struct CaseArgs {
    /// The code's repository, which is never changed
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,

    /// The change: a range, or one commit
    #[arg(long, value_name = "BASE..HEAD")]
    range: Option<String>,

    /// A few words for the case's file name
    #[arg(long, value_name = "T")]
    topic: Option<String>,

    /// What goes wrong, told from the user's side
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,

    /// What the change must do, or - for standard input [default: write it in $EDITOR]
    #[arg(long, value_name = "FILE")]
    context: Option<PathBuf>,

    /// A defect, once for each: "P1 · <file and symbol> · <what is wrong>".
    /// A hyphen does for the dot
    #[arg(long, value_name = "LINE", allow_hyphen_values = true, value_parser = cases::defect)]
    must_name: Vec<Defect>,

    /// Further lines after one `--must-name`. The flag itself takes just one, so that it may start
    /// with the bullet of a copied line and yet not swallow the flags after it.
    #[arg(hide = true, value_name = "LINE", requires = "must_name", value_parser = further_defect)]
    further: Vec<Defect>,

    /// Write the case without asking
    #[arg(long, short)]
    yes: bool,

    /// Show only these files, folders or globs in the diff; ':!PATH' leaves one out
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<String>,

    #[command(flatten)]
    publishing: PublishArgs,

    #[command(flatten)]
    set: SetArgs,
}

impl CaseArgs {
    fn defects(&self) -> Vec<Defect> {
        [&self.must_name[..], &self.further].concat()
    }
}

fn further_defect(line: &str) -> Result<Defect, String> {
    cases::defect(line).map_err(|why| {
        format!("a path goes after --, and commits after --range. As a Must name line, {why}")
    })
}
