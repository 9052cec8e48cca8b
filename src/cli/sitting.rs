//! Taking a run on from wherever it is: calls, marks, the table, and the record.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::exit::{Exit, Halt};
use super::record::{self, PublishArgs};
use crate::exam::record::Asked;
use crate::exam::{self, OpenRun, Run, State};
use crate::runner::{Caller, Candidate, Ending, Interrupt};
use crate::ui::{self, Progress, terminal};

/// How long another command may hold a run before we take it to be in use by a person.
const TURN: Duration = Duration::from_secs(3);

pub struct Sitting<'a> {
    pub state: &'a Path,
    pub json: bool,
    /// In place of the plan's, in seconds.
    pub timeout: Option<u64>,
    pub cap: Option<usize>,
}

impl Sitting<'_> {
    pub fn can_ask(&self) -> bool {
        !self.json && terminal::can_ask()
    }

    /// `caller` is for a run that has just prepared one for its bill.
    pub fn go_on(&self, run: &mut OpenRun, caller: Option<Caller>) -> Result<Exit> {
        if run.state() == State::Calling
            && let Err(error) = self.call(run, caller)
        {
            return Err(self.stop(run, &error));
        }
        match &run.recording {
            None if self.can_ask() => self.mark_and_record(run).map_err(|error| halt(run, &error)),
            None => report(run, self.json).map(|()| Exit::Done),
            Some(recording) => {
                let asked = Asked { push: true, ..recording.asked };
                if !recording.asked.push
                    && self.can_ask()
                    && terminal::confirm(&format!("Run {} is recorded. Push it?", run.id))?
                {
                    exam::record::ask(run, asked)?;
                }
                record::publish(run, self.json)
            }
        }
    }

    pub fn call(&self, run: &mut OpenRun, caller: Option<Caller>) -> Result<()> {
        let caller = caller.map_or_else(|| prepare(&run.plan.candidate, self.state), Ok)?;
        let timeout =
            Duration::from_secs(self.timeout.unwrap_or(run.plan.settings.timeout_seconds));
        let mut progress = Progress::new(run.finished_calls(), run.plan.calls.len());
        let calls = async |interrupt: &Interrupt| {
            exam::call(run, &caller, timeout, interrupt, |notice| progress.show(notice)).await
        };
        ensure_finished(Interrupt::during(calls)??)
    }

    /// The error for calls that ended early. A program still gets its JSON.
    pub fn stop(&self, run: &Run, error: &anyhow::Error) -> anyhow::Error {
        let printed = if self.json { terminal::out_json(&ui::json::run(run)) } else { Ok(()) };
        printed.err().unwrap_or_else(|| halt(run, error))
    }

    fn mark_and_record(&self, run: &mut OpenRun) -> Result<Exit> {
        let mut wants_marking = run.state() == State::Marking;
        loop {
            if wants_marking {
                ui::marking::mark(run)?;
            }
            if run.state() != State::Marked {
                terminal::say(&format!(
                    "The marks so far are saved. Go on with:\n  evals resume --run {}",
                    run.id
                ));
                return Ok(Exit::Done);
            }
            terminal::out(&ui::run::report(run))?;
            let verdict = match ask_to_record()? {
                Decision::Record { verdict } => verdict,
                Decision::ChangeMarks => {
                    wants_marking = true;
                    continue;
                }
                Decision::NotNow => {
                    terminal::say(&ui::run::next_steps(run));
                    return Ok(Exit::Done);
                }
            };
            record::begin(run, self.cap, verdict.as_deref(), &PublishArgs::default(), true)?;
            return record::publish(run, false);
        }
    }
}

enum Decision {
    Record { verdict: Option<String> },
    ChangeMarks,
    NotNow,
}

fn ask_to_record() -> Result<Decision> {
    terminal::say("\ny records, v records with a verdict in your own words, m changes marks.");
    loop {
        let answer = terminal::ask("Record this result, commit and push? [y/N/v/m]")?;
        return Ok(match answer.unwrap_or_default().to_lowercase().as_str() {
            "y" | "yes" => Decision::Record { verdict: None },
            "v" => Decision::Record { verdict: terminal::ask("Verdict:")? },
            "m" => Decision::ChangeMarks,
            "" | "n" | "no" | "q" => Decision::NotNow,
            _ => continue,
        });
    }
}

pub fn prepare(candidate: &Candidate, state: &Path) -> Result<Caller> {
    make_ready(Caller::prepare(candidate, state))
}

/// Waits for what comes before any call. The CLIs that it starts end with us, should we be interrupted.
pub fn make_ready<T>(preparation: impl Future<Output = Result<T>>) -> Result<T> {
    Interrupt::during(async |interrupt| {
        tokio::select! {
            ready = preparation => ready,
            () = interrupt.raised() => bail!(Halt(Exit::Interrupted, "no call was made".into())),
        }
    })?
}

/// Calls that did not finish are an error.
pub fn ensure_finished(ending: Ending) -> Result<()> {
    match ending {
        Ending::Finished => Ok(()),
        Ending::Stopped(why) => bail!(why),
        Ending::Interrupted => {
            bail!(Halt(Exit::Interrupted, "the calls under way were ended".into()))
        }
    }
}

/// Opens a run to change it, after waiting our turn behind another short command.
pub fn open(folder: &Path) -> Result<OpenRun> {
    let since = Instant::now();
    loop {
        if let Some(run) = OpenRun::take(folder)? {
            return Ok(run);
        }
        if since.elapsed() > TURN {
            let run = Run::read(folder)?;
            match run.state() {
                State::Calling => bail!(
                    "run {0} is still making calls; wait for them with `evals resume --run {0}`",
                    run.id
                ),
                _ => bail!(
                    "run {} is open in another evals; finish or quit it there, then try again",
                    run.id
                ),
            }
        }
        sleep(Duration::from_millis(5));
    }
}

/// Prints a run, and what comes next.
pub fn report(run: &Run, json: bool) -> Result<()> {
    if json {
        terminal::out_json(&ui::json::run(run))?
    } else {
        terminal::out(&ui::run::report(run))?
    }
    terminal::say(&format!("\n{}", ui::run::next_steps(run)));
    Ok(())
}

/// Once a run exists, an error is no refusal: the run is kept, and can go on.
pub fn halt(run: &Run, error: &anyhow::Error) -> anyhow::Error {
    let exit = match (Exit::of(error), error.downcast_ref::<Halt>()) {
        (Exit::Stopped, Some(Halt(_, told))) => return Halt(Exit::Stopped, told.clone()).into(),
        (Exit::Interrupted, _) => Exit::Interrupted,
        _ => Exit::Stopped,
    };
    let kept = format!(
        "{} of {} calls, and every mark, are kept",
        run.finished_calls(),
        run.plan.calls.len()
    );
    Halt(exit, format!("{error:#}\n{kept}. Go on with:\n  evals resume --run {}", run.id)).into()
}
