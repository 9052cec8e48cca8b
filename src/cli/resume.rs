//! `evals resume`

use std::path::Path;

use anyhow::Result;

use super::args::{RunArgs, at_least_one, help};
use super::sitting::{self, Sitting};
use super::{Exit, calls, skill};
use crate::exam::record::{self, Asked};
use crate::exam::{Run, State};
use crate::ui::terminal;

/// Go on with a run from wherever it stopped: calls, marks, commit or push
///
/// No finished call is made again. Calls that are running in the background are waited for.
#[derive(clap::Args)]
pub struct Resume {
    /// Make the calls that failed twice again
    #[arg(long)]
    retry_failed: bool,

    /// End a call after this long [default: as the run began]
    #[arg(long, value_name = "SECONDS", value_parser = at_least_one::<u64>)]
    timeout: Option<u64>,

    /// Leave the calls running in the background, and return
    #[arg(long)]
    detach: bool,

    #[arg(long, help = help::ALLOW_PUBLIC)]
    allow_public: bool,

    /// Print JSON, and ask nothing
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    run: RunArgs,
}

/// How to go on.
#[derive(Default)]
pub struct Manner {
    pub retry_failed: bool,
    pub detach: bool,
    pub allow_public: bool,
}

impl Resume {
    pub fn run(self) -> Result<Exit> {
        let Self { retry_failed, timeout, detach, allow_public, json, run } = self;
        let sitting = Sitting { state: &run.set.state()?, json, timeout, cap: run.set.cap };
        let manner = Manner { retry_failed, detach, allow_public };
        match run.to_change() {
            Ok(folder) => resume(&folder, &sitting, manner),
            Err(error) => {
                skill::resume_instead(run.id.as_deref(), &sitting, manner).unwrap_or(Err(error))
            }
        }
    }
}

pub fn resume(folder: &Path, sitting: &Sitting, manner: Manner) -> Result<Exit> {
    if let Some(mut run) = calls::under_way::<Run>(folder)? {
        if !manner.detach {
            calls::follow(&mut run, folder).map_err(|error| sitting.stop(&run, &error))?;
        } else if !manner.retry_failed {
            return sitting::report(&run, sitting.json).map(|()| Exit::Done);
        }
    }
    let mut run = calls::open::<Run>(folder)?;
    if manner.retry_failed && run.retry_failed()? == 0 {
        terminal::say("No call has failed twice, so there is none to retry.");
    }
    if let Some(asked) =
        run.recording.as_ref().map(|recording| recording.asked).filter(|_| manner.allow_public)
    {
        record::ask(&mut run, Asked { allow_public: true, ..asked })?;
    }
    if manner.detach && run.state() == State::Calling {
        return sitting.detach(run);
    }
    sitting.go_on(&mut run, None)
}
