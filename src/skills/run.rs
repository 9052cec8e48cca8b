//! A skill run: its plan, and what its journal has made of it so far.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::{io, iter};

use anyhow::{Context, Result, ensure};

use super::cast::Cast;
use super::event::{Answer, Event};
use super::judge::{Finding, Verdict};
use super::plan::{Plan, Settings};
use super::transcript::Effort;
use crate::journal::{Journal, Stored};
use crate::runner::{Job, Outcome, Provenance, Spend, Standing, Work, excuse};

/// One call, for the trial at this position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    Agent(usize),
    Judge(usize),
}

/// How far one trial has come.
#[derive(Default)]
pub(super) struct Course {
    pub agent: Standing<()>,
    /// Of its last attempt, even a failed one.
    pub effort: Effort,
    pub held: Option<PathBuf>,
    /// Of its command assertions, once they have run.
    pub findings: Vec<Finding>,
    pub judge: Standing<Option<Verdict>>,
    pub prunes: usize,
}

#[derive(Default)]
pub struct Costs {
    pub agent: Spend,
    pub judge: Spend,
    pub all: Spend,
}

pub struct Run {
    pub id: String,
    pub folder: PathBuf,
    pub plan: Plan,
    /// The plan's, unless a judge that never gave a verdict has been replaced.
    pub cast: Cast,
    /// What last served the agent and the judge.
    pub served_by: Option<[Provenance; 2]>,
    pub costs: Costs,
    /// Why calls last ended early, unless they have gone on since.
    pub stopped: Option<String>,
    pub is_recorded: bool,
    /// One for each of the plan's trials.
    pub(super) courses: Vec<Course>,
}

impl Run {
    pub fn read(folder: &Path) -> Result<Self> {
        Ok(Self::replay(folder, Stored::read(folder)?))
    }

    fn replay(folder: &Path, Stored { plan, events, .. }: Stored<Plan, Event>) -> Self {
        let mut run = Self {
            id: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            folder: folder.to_owned(),
            cast: plan.cast.clone(),
            courses: iter::repeat_with(Course::default).take(plan.trials.len()).collect(),
            plan,
            served_by: None,
            costs: Costs::default(),
            stopped: None,
            is_recorded: false,
        };
        events.into_iter().for_each(|event| _ = run.apply(event));
        run
    }

    /// `None` for an event about a trial that the plan lacks.
    fn apply(&mut self, event: Event) -> Option<()> {
        match event {
            Event::Calling { cast, agent, judge } => {
                (self.cast, self.served_by, self.stopped) = (*cast, Some([agent, judge]), None);
            }
            Event::WarmUp(attempt) => self.costs.all.add_cost(&attempt),
            Event::Answer(answer) => self.take(answer)?,
            Event::Checked { trial, findings } => {
                let course = self.courses.get_mut(trial)?;
                (course.findings, course.held) = (findings, None);
            }
            Event::Lost { trial } => *self.courses.get_mut(trial)? = Course::default(),
            Event::Stopped(why) => self.stopped = Some(why),
            Event::RetryFailed => {
                self.courses.iter_mut().for_each(|course| _ = course.judge.reopen());
                self.is_recorded = false;
            }
            Event::Recorded => self.is_recorded = true,
        }
        Some(())
    }

    fn take(&mut self, answer: Answer) -> Option<()> {
        self.costs.all.add(answer.as_ref());
        match answer {
            Answer::Agent { trial, work: Work { attempt, steps }, changes, held } => {
                self.costs.agent.add(&attempt);
                let (course, usage) = (self.courses.get_mut(trial)?, attempt.usage);
                let reply = match &attempt.outcome {
                    Outcome::Reply(reply) => reply.clone(),
                    _ => String::new(),
                };
                course.effort =
                    Effort { reply, steps, changes, usage, duration_ms: attempt.latency_ms };
                course.held = held;
                course.agent.take(attempt.outcome, drop);
                if course.agent.failure().is_some() {
                    let calls = self.courses.iter_mut().map(|course| &mut course.agent);
                    self.stopped = excuse(calls).or(self.stopped.take());
                }
            }
            Answer::Judge { trial, attempt, verdict, prunes, .. } => {
                self.costs.judge.add(&attempt);
                let course = self.courses.get_mut(trial)?;
                course.judge.take(attempt.outcome, |_| verdict);
                course.prunes = prunes;
            }
        }
        Some(())
    }

    /// The calls that can be made now. Judges come first, since a copy may be held for them.
    pub fn open_calls(&self) -> Vec<Job<Call>> {
        let courses = || self.courses.iter().enumerate();
        let worked = courses().filter(|(_, course)| course.agent.reply().is_some());
        let judges = worked.filter_map(|(at, course)| course.judge.job(Call::Judge(at)));
        judges.chain(courses().filter_map(|(at, it)| it.agent.job(Call::Agent(at)))).collect()
    }

    pub fn finished_calls(&self) -> usize {
        let settled = |course: &Course| [course.agent.job(()), course.judge.job(())];
        self.courses.iter().flat_map(settled).filter(Option::is_none).count()
    }

    pub fn has_verdict(&self) -> bool {
        self.courses.iter().any(|course| course.judge.reply().is_some())
    }

    /// It counts the trials in their shuffled order, so it tells nothing of the arm.
    pub fn trace_id(&self, trial: usize) -> String {
        format!("{}-{}", self.id, trial + 1)
    }

    pub fn trace_file(&self, trial: usize) -> PathBuf {
        self.folder.join("traces").join(format!("{}.json", self.trace_id(trial)))
    }
}

/// A run that this process alone may change. Every change is in the journal before it is in the run.
pub struct OpenRun {
    run: Run,
    pub(super) journal: Journal,
}

impl OpenRun {
    pub fn open(folder: &Path) -> Result<Self> {
        let (journal, stored) = Journal::open(folder)?.with_context(|| {
            let id = folder.file_name().unwrap_or_default().display();
            format!("another evals is making the calls of run {id}; wait for it, or add --again")
        })?;
        Ok(Self { run: Run::replay(folder, stored), journal })
    }

    pub(super) fn append(&mut self, event: Event) -> io::Result<()> {
        self.journal.append(&event)?;
        self.run.apply(event);
        Ok(())
    }

    pub(super) fn note(&mut self, event: Event) -> Result<()> {
        self.append(event)
            .with_context(|| format!("cannot write the journal in {}", self.folder.display()))
    }

    /// For this sitting alone: a run that is taken up again goes by the flags that took it up.
    pub fn settle(&mut self, settings: Settings) {
        self.run.plan.settings = Settings { seed: self.plan.settings.seed, ..settings };
    }

    /// Opens the judge's calls that failed twice again.
    pub fn retry_failed(&mut self) -> Result<()> {
        let is_unjudged = |course: &Course| course.judge.failure().is_some();
        ensure!(self.courses.iter().any(is_unjudged), "no trial of run {} is unjudged", self.id);
        self.note(Event::RetryFailed)
    }
}

impl Deref for OpenRun {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.run
    }
}
