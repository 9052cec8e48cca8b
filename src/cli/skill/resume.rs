//! `evals skill resume`

use std::path::Path;

use anyhow::{Result, ensure};

use super::args::{JudgeArgs, ProjectArgs, WriterArgs};
use super::sitting::Sitting;
use crate::cli::args::at_least_one;
use crate::cli::resume::Manner;
use crate::cli::{Exit, calls, sitting};
use crate::journal;
use crate::skills::cast::Cast;
use crate::skills::{Run, Runs, Settings};
use crate::ui::terminal;

/// Go on with a skill run from wherever it stopped
///
/// No finished call is made again, and the run keeps to the files as they were when it began.
/// Calls that are running in the background are waited for.
#[derive(clap::Args, Default)]
pub struct Resume {
    /// The run [default: the newest unfinished one on this project, else the newest]
    #[arg(long = "run", value_name = "ID")]
    id: Option<String>,

    #[command(flatten)]
    project: ProjectArgs,

    /// Ask the judge again about the trials that are unjudged
    #[arg(long)]
    retry_failed: bool,

    /// End a call after this long [default: as the run began]
    #[arg(long, value_name = "SECONDS", value_parser = at_least_one::<u64>)]
    timeout: Option<u64>,

    /// While calls are open, leave them running in the background and return with exit 3
    #[arg(long)]
    detach: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    judge: JudgeArgs,

    #[command(flatten)]
    writer: WriterArgs,
}

impl Resume {
    pub fn run(self) -> Result<Exit> {
        let state = journal::state_folder()?;
        let runs = Runs::new(&state, &self.project.load()?.root);
        self.go_on(&runs.find(self.id.as_deref())?, &state)
    }

    fn go_on(&self, folder: &Path, state: &Path) -> Result<Exit> {
        let sitting = Sitting { state: state.to_owned(), json: self.json, detach: self.detach };
        if let Some(mut run) = calls::under_way::<Run>(folder)? {
            if !self.detach {
                calls::follow(&mut run, folder).map_err(|error| sitting.stop(&run, &error))?;
            } else if !self.retry_failed {
                return sitting.leave(&run);
            }
        }
        let mut run = calls::open::<Run>(folder)?;
        run.ensure_resumable()?;
        if run.is_recorded && !self.retry_failed {
            terminal::say(&format!(
                "Run {} is finished, so nothing is called. This is its result, on the files as \
                 they were when it began.\n ",
                run.id
            ));
        }
        let judge = self.judge.candidate()?.unwrap_or(run.cast.judge.clone());
        ensure!(
            judge == run.cast.judge || !run.has_verdict(),
            "run {} has verdicts from its own judge, and two judges' scores do not compare; go on \
             without naming one",
            run.id
        );
        let writer = self.writer.candidate()?.or(run.cast.writer.clone());
        let cast = Cast::new(run.cast.agent.clone(), judge, writer)?;
        if self.retry_failed {
            run.retry_failed()?;
        }
        if let Some(timeout_seconds) = self.timeout {
            let settings = Settings { timeout_seconds, ..run.plan.settings.clone() };
            run.settle(settings);
        }
        sitting.go_on(run, &cast, None)
    }
}

/// For `evals resume` when it finds no exam: goes on with the skill run `id`, or else with an
/// unfinished one here, if there is one.
pub fn resume_instead(
    id: Option<&str>,
    &sitting::Sitting { state, json, timeout, .. }: &sitting::Sitting,
    Manner { retry_failed, detach, .. }: Manner,
) -> Option<Result<Exit>> {
    let runs = Runs::new(state, &ProjectArgs::default().load().ok()?.root);
    let folder = match id {
        Some(_) => runs.find(id).ok()?,
        None => runs.unfinished().next()?.folder,
    };
    Some(Resume { retry_failed, detach, json, timeout, ..Resume::default() }.go_on(&folder, state))
}
