//! Taking a skill run from its bill, through its calls, to its report.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::args::TrialArgs;
use crate::cli::exit::{Exit, Halt};
use crate::cli::run::accept;
use crate::cli::sitting::{ensure_finished, make_ready};
use crate::journal;
use crate::runner::Interrupt;
use crate::skills::cast::{Cast, Crew};
use crate::skills::files::{self, Eval, Project};
use crate::skills::{self, OpenRun, Plan, Purpose, Run, Runs, Stage, Survey, record};
use crate::ui::skills::bill::Bill;
use crate::ui::{self, Progress, terminal};

/// Starts a run, or goes on with a like one. `secret` names more files that no agent may see.
pub fn start(
    project: &Project,
    purpose: Purpose,
    mut evals: Vec<Eval>,
    args: &TrialArgs,
    secret: &[PathBuf],
) -> Result<Exit> {
    for eval in &mut evals {
        eval.trials = args.trials.unwrap_or(eval.trials);
        eval.raise_threshold(args.threshold);
    }
    let (cast, settings, state) = (args.cast(project)?, args.settings()?, journal::state_folder()?);
    let secret = [secret, settings.junit.as_slice(), std::slice::from_ref(&state)].concat();
    let survey = Survey::new(project, &evals, &secret)?;
    let plan = Plan::new(project, &survey, purpose, evals, cast, settings)?;
    record::ensure_possible(project, &plan)?;

    let crew = make_ready(plan.cast.prepare(&state))?;
    let runs = Runs::new(&state, &project.root);
    let like = runs.like(&plan).filter(|_| !args.again);
    let like = like.map(|like| OpenRun::open(&like.folder)).transpose()?;
    let bill =
        Bill { plan: &plan, survey: &survey, crew: &crew, like: like.as_deref(), runs: &runs };
    bill.rows().note();
    accept(args.yes, !args.json && terminal::can_ask(), bill.calls())?;

    let mut run = like.map_or_else(|| runs.start(&plan, &survey, args.again), Ok)?;
    terminal::say(&format!("\nRun {}", run.id));
    run.settle(plan.settings);
    Sitting { state: &state, json: args.json, timeout: None }.go_on(
        &mut run,
        &plan.cast,
        Some(crew),
    )
}

pub struct Sitting<'a> {
    pub state: &'a Path,
    pub json: bool,
    /// In place of the plan's, in seconds.
    pub timeout: Option<u64>,
}

impl Sitting<'_> {
    /// `crew` is for a run that has just prepared one for its bill.
    pub fn go_on(&self, run: &mut OpenRun, cast: &Cast, crew: Option<Crew>) -> Result<Exit> {
        let finished = self.finish(run, cast, crew);
        // Also after a stop, so that an older report cannot pass for this run's.
        let junit = run.plan.settings.junit.as_deref();
        let reported = junit.map(|file| files::replace(file, &ui::skills::junit::report(run)));
        if self.json {
            terminal::out_json(&ui::skills::json::run(run))?;
        } else if finished.is_ok() {
            terminal::out(&ui::skills::run::report(run))?;
        }
        finished.and(reported.transpose()).map_err(|error| halt(run, &error))?;
        ui::skills::run::next_steps(run).iter().for_each(|step| terminal::say(step));
        Ok(match run.plan.purpose {
            Purpose::Gate => Exit::yes_if(run.has_passed()),
            Purpose::Compare => Exit::Done,
        })
    }

    fn finish(&self, run: &mut OpenRun, cast: &Cast, crew: Option<Crew>) -> Result<()> {
        if !run.open_calls().is_empty() {
            let crew = &crew.map_or_else(|| make_ready(cast.prepare(self.state)), Ok)?;
            let settings = &run.plan.settings;
            let timeout = Duration::from_secs(self.timeout.unwrap_or(settings.timeout_seconds));
            let jobs = settings.jobs.unwrap_or(crew.default_jobs());
            let stage = Stage { cast, crew, state: self.state, jobs, timeout };
            let mut progress = Progress::new(run.finished_calls(), run.plan.most_calls());
            let calls = async |interrupt: &Interrupt| {
                skills::call(run, &stage, interrupt, |notice| progress.show(notice)).await
            };
            ensure_finished(Interrupt::during(calls)??)?;
        }
        if run.is_recorded { Ok(()) } else { record::record(run) }
    }
}

/// Once a run exists, an error is no refusal: the run is kept, and can go on.
fn halt(run: &Run, error: &anyhow::Error) -> anyhow::Error {
    let exit = if Exit::of(error) == Exit::Interrupted { Exit::Interrupted } else { Exit::Stopped };
    let kept = format!("{} of {} calls are kept", run.finished_calls(), run.plan.most_calls());
    let remedy = format!("the same command, or with:\n  evals skill resume --run {}", run.id);
    Halt(exit, format!("{error:#}\n{kept}. Go on with {remedy}")).into()
}
