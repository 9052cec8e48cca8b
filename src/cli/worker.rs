//! `--detach`: the calls go on in a process of their own, which no closed terminal or killed shell
//! reaches.

use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::sitting::{self, Sitting};
use super::{Exit, calls, skill};
use crate::skills::cast::Cast;
use crate::ui::terminal;
use crate::{exam, journal, skills, text};

/// What the worker prints once it holds the run and can make calls.
/// Anything else says why it cannot.
const READY: &str = "ready";

/// What the command line adds to a run's plan. The worker reads it on standard input.
#[derive(Serialize, Deserialize)]
pub enum Errand {
    Exam { timeout: Option<u64> },
    Skill { cast: Box<Cast>, settings: skills::Settings },
}

/// Make a run's calls in the background
#[derive(clap::Args)]
pub struct Worker {
    folder: PathBuf,
}

impl Worker {
    pub fn run(self) -> Result<Exit> {
        let prepared = self.prepare();
        let failure = prepared.as_ref().err().map(|error| text::one_line(&format!("{error:#}")));
        terminal::out(failure.as_deref().unwrap_or(READY))?;
        prepared?().map(|()| Exit::Done)
    }

    /// Takes the run and makes its CLIs ready. What it returns makes the calls.
    fn prepare(&self) -> Result<Box<dyn FnOnce() -> Result<()>>> {
        rustix::process::setsid()?;
        let state = journal::state_folder()?;
        Ok(match serde_json::from_reader(io::stdin().lock())? {
            Errand::Exam { timeout } => {
                let mut run = calls::open::<exam::Run>(&self.folder)?;
                let caller = sitting::prepare(&run.plan.candidate, &state)?;
                Box::new(move || {
                    let sitting = Sitting { state: &state, json: false, timeout, cap: None };
                    sitting.call(&mut run, Some(caller))
                })
            }
            Errand::Skill { cast, settings } => {
                let mut run = calls::open::<skills::Run>(&self.folder)?;
                let crew = calls::make_ready(cast.prepare(&state))?;
                run.settle(settings);
                let sitting = skill::Sitting { state, json: false, detach: false };
                Box::new(move || sitting.call(&mut run, &cast, Some(crew)))
            }
        })
    }
}

/// Starts a worker on the run in `folder`, and returns once that holds it.
pub fn start(folder: &Path, errand: &Errand) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("worker").arg(folder);
    // It keeps none of our streams, or a shell that reads them would wait for the calls after all.
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut worker = command.spawn()?;
    serde_json::to_writer(worker.stdin.take().context("no pipe")?, errand)?;
    let mut said = String::new();
    BufReader::new(worker.stdout.take().context("no pipe")?).read_line(&mut said)?;
    match said.trim() {
        READY => Ok(()),
        "" => bail!("the background process ended at once; try without --detach"),
        why => bail!("{why}"),
    }
}
