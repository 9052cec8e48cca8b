//! `evals run reviewer`. After preflight and the bill, a new run goes on as any other does.

mod candidate;
mod preflight;

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::args::{CandidateArgs, ServerArgs, SetArgs, at_least_one, help};
use super::resume::{self, Manner};
use super::sitting::Sitting;
pub use preflight::Start;

/// Run an exam
#[derive(clap::Subcommand)]
pub enum Exam {
    Reviewer(Reviewer),
}

/// Examine a candidate reviewer on the set's cases
///
/// On a terminal this is one sitting: the bill, the calls, your marks, the table and the record.
/// Off a terminal nothing is asked: it prints the bill, and with --yes makes the calls and names
/// the commands that come next.
#[derive(clap::Args, Default)]
pub struct Reviewer {
    #[command(flatten)]
    pub candidate: CandidateArgs,

    #[command(flatten)]
    pub server: ServerArgs,

    #[arg(long, value_name = "FILE", help = help::INSTRUCTIONS)]
    pub instructions: Option<PathBuf>,

    /// A/B: the instructions at HEAD against those before REV [default: their last change]
    #[arg(long, value_name = "REV", num_args = 0..=1, require_equals = true)]
    change: Option<Option<String>>,

    /// A/B: the working file of the instructions against HEAD
    #[arg(long, conflicts_with = "change")]
    uncommitted: bool,

    /// Repeat every call this many times [default: 1]
    #[arg(long, value_name = "N", value_parser = at_least_one::<usize>)]
    trials: Option<usize>,

    /// Call only the cases on which this candidate has no result with these instructions
    #[arg(long, conflicts_with_all = ["change", "uncommitted"])]
    top_up: bool,

    #[arg(long, value_name = "N", value_parser = at_least_one::<usize>, help = help::JOBS)]
    jobs: Option<usize>,

    /// End a call after this long [default: 1800]
    #[arg(long, value_name = "SECONDS", value_parser = at_least_one::<u64>)]
    timeout: Option<u64>,

    /// Shuffle the calls from this seed [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Accept the bill, and nothing else
    #[arg(long, short)]
    pub yes: bool,

    /// Start although a like run is unrecorded
    #[arg(long)]
    again: bool,

    /// Return once the bill is accepted, and leave the calls running
    #[arg(long)]
    detach: bool,

    /// Print the prompts, and call nothing
    #[arg(long, conflicts_with = "detach")]
    dry_run: bool,

    #[arg(long, value_name = "FILE", help = help::ROUTING)]
    routing: Option<PathBuf>,

    #[arg(long, help = help::ALLOW_PUBLIC)]
    allow_public: bool,

    /// Print JSON, and ask nothing
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    pub set: SetArgs,
}

impl Reviewer {
    pub fn run(self) -> Result<Exit> {
        let sitting = Sitting {
            state: &self.set.state()?,
            json: self.json,
            timeout: self.timeout,
            cap: self.set.cap,
        };
        match self.preflight(&sitting)? {
            Start::New(new) if self.detach => sitting.detach(new.0),
            Start::New(new) => {
                let (mut run, caller) = *new;
                sitting.go_on(&mut run, Some(caller))
            }
            Start::Like(folder) => resume::resume(
                &folder,
                &sitting,
                Manner { detach: self.detach, ..Manner::default() },
            ),
            Start::Nothing => Ok(Exit::Done),
        }
    }
}
