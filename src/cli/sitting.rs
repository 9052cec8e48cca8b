//! Taking a run on from wherever it is: calls, marks, the table, and the record.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::calls::{self, Resumable, halt};
use super::exit::{Exit, Halt};
use super::record;
use super::worker::{self, Errand};
use crate::exam::record::Asked;
use crate::exam::{self, OpenRun, Run, State};
use crate::runner::{Caller, Candidate};
use crate::ui::{self, terminal};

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
        self.call(run, caller).map_err(|error| self.stop(run, &error))?;
        match &run.recording {
            None if self.can_ask() => {
                self.mark_and_record(run).map_err(|error| halt(&**run, &error))
            }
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

    /// Makes the calls that are open, if any is.
    pub fn call(&self, run: &mut OpenRun, caller: Option<Caller>) -> Result<()> {
        if run.state() != State::Calling {
            return Ok(());
        }
        let caller = caller.map_or_else(|| prepare(&run.plan.candidate, self.state), Ok)?;
        let timeout =
            Duration::from_secs(self.timeout.unwrap_or(run.plan.settings.timeout_seconds));
        let mut progress = calls::progress(&**run);
        calls::make(async |interrupt| {
            exam::call(run, &caller, timeout, interrupt, |notice| progress.show(notice)).await
        })
    }

    /// Hands `run` to a worker, and returns once that has it.
    pub fn detach(&self, run: OpenRun) -> Result<Exit> {
        let folder = run.folder.clone();
        drop(run);
        let started = worker::start(&folder, &Errand::Exam { timeout: self.timeout });
        let run = Run::read(&folder)?;
        started.map_err(|error| self.stop(&run, &error))?;
        report(&run, self.json).map(|()| Exit::Done)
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
                let way_on = run.way_on();
                terminal::say(&format!("The marks so far are saved. Go on with:\n  {way_on}"));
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
            let begun = record::begin(run, self.cap, verdict.as_deref(), &Default::default(), true);
            begun.map_err(|error| match Exit::of(&error) {
                Exit::Interrupted => error,
                // Its remedies are flags of `record`.
                _ => {
                    let way_on =
                        format!("Every mark is kept. Go on with:\n  evals record --run {}", run.id);
                    Halt(Exit::Stopped, format!("{error:#}\n{way_on}")).into()
                }
            })?;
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
    calls::make_ready(Caller::prepare(candidate, state))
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
