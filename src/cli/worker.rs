//! `--detach`: the calls go on in a process of their own, which no closed terminal or killed shell reaches.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::exit::{Exit, Halt};
use super::sitting::{self, Sitting};
use crate::exam::{OpenRun, Run, State};
use crate::journal;
use crate::ui::terminal;

/// What the worker prints once it holds the run and can make calls. Anything else says why it cannot.
const READY: &str = "ready";

/// Make a run's calls in the background
#[derive(clap::Args)]
pub struct Worker {
    folder: PathBuf,

    #[arg(long)]
    timeout: Option<u64>,
}

impl Worker {
    pub fn run(self) -> Result<Exit> {
        let state = journal::state_folder()?;
        let start = || -> Result<_> {
            rustix::process::setsid()?;
            let run = sitting::open(&self.folder)?;
            let caller = sitting::prepare(&run.plan.candidate, &state)?;
            Ok((run, caller))
        };
        let started = start();
        terminal::out(
            &started.as_ref().map_or_else(
                |error| crate::text::one_line(&format!("{error:#}")),
                |_| READY.into(),
            ),
        )?;
        let (mut run, caller) = started?;
        if run.state() == State::Calling {
            Sitting { state: &state, json: false, timeout: self.timeout, cap: None }
                .call(&mut run, Some(caller))?;
        }
        Ok(Exit::Done)
    }
}

/// Hands `run` to a worker, and returns once that has it.
pub fn detach(run: OpenRun, sitting: &Sitting) -> Result<Exit> {
    let folder = run.folder.clone();
    drop(run);
    let start = || -> Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("worker")
            .arg(&folder)
            .args(sitting.timeout.map(|seconds| format!("--timeout={seconds}")));
        // It keeps none of our streams, or a shell that reads them would wait for the calls after all.
        let mut worker =
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut said = String::new();
        BufReader::new(worker.stdout.take().context("no pipe")?).read_line(&mut said)?;
        match said.trim() {
            READY => Ok(()),
            "" => bail!(Halt(
                Exit::Stopped,
                "the background process ended at once; try without --detach".into()
            )),
            why => bail!("{why}"),
        }
    };
    let started = start();
    let run = Run::read(&folder)?;
    started.map_err(|error| sitting.stop(&run, &error))?;
    sitting::report(&run, sitting.json)?;
    Ok(Exit::Done)
}
