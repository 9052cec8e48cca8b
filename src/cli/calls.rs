//! What the exam and skill evals do alike around their calls: asking, waiting, and stopping.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::exit::{Exit, Halt};
use crate::journal::{self, Journal, Open, Replay};
use crate::runner::{Ending, Interrupt};
use crate::text::count;
use crate::ui::{Progress, terminal};
use crate::{exam, skills};

/// How long another command may hold a run before we take it to be in use by a person.
const TURN: Duration = Duration::from_secs(3);

/// How far a run has come.
pub struct Headway<'a> {
    id: &'a str,
    finished: usize,
    calls: usize,
    is_calling: bool,
    stopped: Option<&'a str>,
}

/// A run of either kind.
pub trait Resumable: Replay {
    /// The command that goes on with it.
    const RESUME: &str;
    /// What it holds of a person's work, as the end of "3 of 6 calls".
    const ALSO_KEPT: &str;

    fn headway(&self) -> Headway<'_>;

    fn way_on(&self) -> String {
        format!("{} --run {}", Self::RESUME, self.headway().id)
    }
}

impl Resumable for exam::Run {
    const RESUME: &str = "evals resume";
    const ALSO_KEPT: &str = ", and every mark,";

    fn headway(&self) -> Headway<'_> {
        let (finished, calls) = (self.finished_calls(), self.plan.calls.len());
        let (is_calling, stopped) = (finished < calls, self.stopped.as_deref());
        Headway { id: &self.id, finished, calls, is_calling, stopped }
    }
}

impl Resumable for skills::Run {
    const RESUME: &str = "evals skill resume";
    const ALSO_KEPT: &str = "";

    fn headway(&self) -> Headway<'_> {
        let (finished, calls) = (self.finished_calls(), self.plan.most_calls());
        let (is_calling, stopped) = (!self.is_recorded, self.stopped.as_deref());
        Headway { id: &self.id, finished, calls, is_calling, stopped }
    }
}

/// Fails unless the bill that was just printed is accepted.
pub fn accept(yes: bool, can_ask: bool, calls: usize) -> Result<()> {
    const REFUSAL: &str = "the bill is not accepted, so nothing was called";
    ensure!(yes || can_ask, "{REFUSAL}; add --yes to accept it");
    ensure!(yes || terminal::confirm(&format!("\nMake {}?", count(calls, "call")))?, REFUSAL);
    Ok(())
}

/// Waits for what comes before any call.
/// The CLIs that it starts end with us, should we be interrupted.
pub fn make_ready<T>(preparation: impl Future<Output = Result<T>>) -> Result<T> {
    Interrupt::unless_raised(preparation)?
        .unwrap_or_else(|| bail!(Halt(Exit::Interrupted, "no call was made".into())))
}

pub fn progress(run: &impl Resumable) -> Progress {
    let Headway { finished, calls, .. } = run.headway();
    Progress::new(finished, calls)
}

/// Runs `calls` to their end. Calls that did not finish are an error.
pub fn make(calls: impl AsyncFnOnce(&Interrupt) -> Result<Ending>) -> Result<()> {
    match Interrupt::during(calls)?? {
        Ending::Finished => Ok(()),
        Ending::Stopped(why) => bail!(why),
        Ending::Interrupted => {
            bail!(Halt(Exit::Interrupted, "the calls under way were ended".into()))
        }
    }
}

/// Opens a run to change it, after waiting our turn behind another short command.
pub fn open<R: Resumable>(folder: &Path) -> Result<Open<R>> {
    let since = Instant::now();
    while since.elapsed() < TURN {
        match Open::take(folder)? {
            Some(run) => return Ok(run),
            None => sleep(Duration::from_millis(5)),
        }
    }
    let run: R = journal::read(folder)?;
    let Headway { id, is_calling, .. } = run.headway();
    ensure!(!is_calling, "run {id} is still making calls; wait for them with `{}`", run.way_on());
    bail!("run {id} is open in another evals; finish or quit it there, then try again")
}

/// The run in `folder`, if another process is making its calls.
pub fn under_way<R: Resumable>(folder: &Path) -> Result<Option<R>> {
    let run = Journal::is_busy(folder).then(|| journal::read::<R>(folder)).transpose()?;
    Ok(run.filter(|run| run.headway().is_calling))
}

/// Watches another process make the calls, and keeps `run` up to date. Being killed here harms
/// nothing. Calls that stop are an error, since making them again at once would meet the same stop.
pub fn follow<R: Resumable>(run: &mut R, folder: &Path) -> Result<()> {
    let id = run.headway().id;
    terminal::say(&format!("Run {id} is making its calls in another process. Waiting for them."));
    let (mut progress, mut seen) = (progress(run), None);
    loop {
        let (is_busy, length) = (Journal::is_busy(folder), journal::length(folder));
        if std::mem::replace(&mut seen, length) != length {
            *run = journal::read(folder)?;
            progress.set_finished(run.headway().finished);
        }
        match run.headway() {
            Headway { stopped: Some(why), .. } if !is_busy => bail!("{why}"),
            Headway { is_calling: true, .. } if is_busy => sleep(Duration::from_millis(50)),
            _ => return Ok(()),
        }
    }
}

/// Once a run exists, an error is no refusal: the run is kept, and can go on.
pub fn halt(run: &impl Resumable, error: &anyhow::Error) -> anyhow::Error {
    let exit = match (Exit::of(error), error.downcast_ref::<Halt>()) {
        (Exit::Stopped, Some(Halt(_, told))) => return Halt(Exit::Stopped, told.clone()).into(),
        (Exit::Interrupted, _) => Exit::Interrupted,
        _ => Exit::Stopped,
    };
    Halt(exit, format!("{error:#}\n{}", kept(run))).into()
}

/// How the message of a [`halt`] ends.
pub fn kept<R: Resumable>(run: &R) -> String {
    let Headway { finished, calls, .. } = run.headway();
    format!("{finished} of {calls} calls{} are kept. Go on with:\n  {}", R::ALSO_KEPT, run.way_on())
}
