//! `evals resume`

use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::args::{RunArgs, at_least_one};
use super::sitting::{self, Sitting};
use super::{Exit, skill, worker};
use crate::exam::record::{self, Asked};
use crate::exam::{Run, State};
use crate::journal::{self, Journal};
use crate::ui::{Progress, terminal};

/// Go on with a run from wherever it stopped: calls, marks, commit or push
///
/// No finished call is made again. Calls that are running in the background are waited for.
#[derive(clap::Args)]
pub struct Resume {
    /// Make the calls that failed twice again
    #[arg(long)]
    retry_failed: bool,

    /// End a call after this long [default: as the run began]
    #[arg(long, value_name = "SECONDS", value_parser = at_least_one::<u64>())]
    timeout: Option<u64>,

    /// Leave the calls running in the background, and return
    #[arg(long)]
    detach: bool,

    /// Accept a remote that anyone can read: for a server that is open only inside a private network
    #[arg(long)]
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
        match run.to_change() {
            Ok(folder) => resume(&folder, &sitting, Manner { retry_failed, detach, allow_public }),
            Err(error) => skill::resume_instead(run.id.as_deref(), retry_failed, &sitting)
                .unwrap_or(Err(error)),
        }
    }
}

pub fn resume(folder: &Path, sitting: &Sitting, manner: Manner) -> Result<Exit> {
    if Journal::is_busy(folder) {
        let run = Run::read(folder)?;
        match (run.state(), manner.detach) {
            (State::Calling, true) if !manner.retry_failed => {
                return sitting::report(&run, sitting.json).map(|()| Exit::Done);
            }
            (State::Calling, false) => follow(run, sitting)?,
            _ => {}
        }
    }
    let mut run = sitting::open(folder)?;
    if manner.retry_failed && run.retry_failed()? == 0 {
        terminal::say("No call has failed twice, so there is none to retry.");
    }
    if let Some(asked) =
        run.recording.as_ref().map(|recording| recording.asked).filter(|_| manner.allow_public)
    {
        record::ask(&mut run, Asked { allow_public: true, ..asked })?;
    }
    if manner.detach && run.state() == State::Calling {
        return worker::detach(run, sitting);
    }
    sitting.go_on(&mut run, None)
}

/// Watches another process make the calls, until it ends them. Being killed here harms nothing.
fn follow(mut run: Run, sitting: &Sitting) -> Result<()> {
    terminal::say(&format!(
        "Run {} is making its calls in another process. Waiting for them.",
        run.id
    ));
    let mut progress = Progress::new(run.finished_calls(), run.plan.calls.len());
    let mut seen = None;
    loop {
        let is_busy = Journal::is_busy(&run.folder);
        let length = journal::length(&run.folder);
        if std::mem::replace(&mut seen, length) != length {
            run = Run::read(&run.folder)?;
            progress.set_finished(run.finished_calls());
        }
        match &run.stopped {
            // Calling again at once would only meet the same stop.
            Some(why) if !is_busy => return Err(sitting.stop(&run, &anyhow!("{why}"))),
            _ if !is_busy || run.state() != State::Calling => return Ok(()),
            _ => sleep(Duration::from_millis(50)),
        }
    }
}
