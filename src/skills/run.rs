//! A skill run: its plan, and what its journal has made of it so far.

use std::iter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::cast::Cast;
use super::copy::Snapshot;
use super::event::{Answer, Event};
use super::judge::{Finding, Verdict};
use super::learning::Draft;
use super::order::{Purpose, Settings};
use super::plan::{Arm, Plan};
use super::trace;
use super::transcript::Effort;
use crate::disk;
use crate::journal::{self, Open, Replay};
use crate::runner::{Job, Outcome, Provenance, Spend, Standing, Work, excuse};

/// One call: for the trial at this position, or for the draft of this round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    Agent(usize),
    Judge(usize),
    Writer(usize),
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
    pub writer: Spend,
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
    pub is_applied: bool,
    /// One for each round.
    pub(super) drafts: Vec<Standing<Option<Draft>>>,
    /// One for each of the plan's trials.
    pub(super) courses: Vec<Course>,
    /// Whether the judge, or the writer, has given any reply, even an unusable one.
    has_judge_replied: bool,
    has_writer_replied: bool,
}

impl Replay for Run {
    type Plan = Plan;
    type Event = Event;

    fn planned(folder: &Path, plan: Plan) -> Self {
        Self {
            id: disk::name(folder).into_owned(),
            folder: folder.to_owned(),
            cast: plan.cast.clone(),
            courses: iter::repeat_with(Course::default).take(plan.trials.len()).collect(),
            drafts: iter::repeat_with(Standing::default).take(plan.purpose.rounds()).collect(),
            plan,
            served_by: None,
            costs: Costs::default(),
            stopped: None,
            is_recorded: false,
            is_applied: false,
            has_judge_replied: false,
            has_writer_replied: false,
        }
    }

    fn apply(&mut self, event: Event) {
        self.try_apply(event);
    }
}

impl Run {
    pub fn read(folder: &Path) -> Result<Self> {
        journal::read(folder)
    }

    /// `None` for an event about a trial that the plan lacks.
    fn try_apply(&mut self, event: Event) -> Option<()> {
        match event {
            Event::Calling { cast, agent, judge } => {
                self.has_judge_replied &= cast.judge == self.cast.judge;
                self.has_writer_replied &= cast.writer == self.cast.writer;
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
            Event::Applied => self.is_applied = true,
        }
        Some(())
    }

    fn take(&mut self, answer: Answer) -> Option<()> {
        self.costs.all.add(answer.as_ref());
        let has_failed = matches!(answer.as_ref().outcome, Outcome::Failed(_));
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
            }
            Answer::Judge { trial, attempt, verdict, unusable, prunes } => {
                self.has_judge_replied |= verdict.is_some() || unusable.is_some();
                self.costs.judge.add(&attempt);
                let course = self.courses.get_mut(trial)?;
                course.judge.take(attempt.outcome, |_| verdict);
                course.prunes = prunes;
            }
            Answer::Writer { round, attempt, draft, unusable } => {
                self.has_writer_replied |= draft.is_some() || unusable.is_some();
                self.costs.writer.add(&attempt);
                self.drafts.get_mut(round.checked_sub(1)?)?.take(attempt.outcome, |_| draft);
            }
        }
        if has_failed {
            self.stopped = self.excuse_a_role().or(self.stopped.take());
        }
        Some(())
    }

    /// A role that gives no reply to any call says nothing of the skill, so its calls are opened
    /// again. Returns why the run then stops.
    fn excuse_a_role(&mut self) -> Option<String> {
        let is_due: Vec<bool> = (0..self.courses.len()).map(|at| self.is_due(at)).collect();
        let courses = self.courses.iter_mut().zip(is_due);
        let mut due: Vec<_> = courses.filter_map(|(it, is_due)| is_due.then_some(it)).collect();
        if let Some(why) = excuse(due.iter_mut().map(|course| &mut course.agent)) {
            let remedy = "Mend it, or repeat the command with another --agent or --agent-command.";
            return Some(format!("the agent gave no reply: {why}\n{remedy}"));
        }
        // The judge of a trial that is still at work is open, so it is waited for.
        due.retain(|course| course.agent.failure().is_none());
        let judges = due.into_iter().map(|course| &mut course.judge);
        let drafts = self.drafts.iter_mut().filter(|draft| draft.failure().is_some());
        let judge = excuse(judges.filter(|_| !self.has_judge_replied)).map(|why| ("judge", why));
        let writer = || Some(("writer", excuse(drafts.filter(|_| !self.has_writer_replied))?));
        let (role, why) = judge.or_else(writer)?;
        Some(format!(
            "the {role} gave no reply: {why}\n\
             Mend it, or name another with --{role} or --{role}-command."
        ))
    }

    /// The calls that can be made now. Judges come first, since a copy may be held for them.
    pub fn open_calls(&self) -> Vec<Job<Call>> {
        let courses = || self.courses.iter().enumerate();
        let worked = courses().filter(|(_, course)| course.agent.reply().is_some());
        let judges = worked.filter_map(|(at, course)| course.judge.job(Call::Judge(at)));
        let due = courses().filter(|&(at, _)| self.is_due(at));
        let agents = due.filter_map(|(at, course)| course.agent.job(Call::Agent(at)));
        let writer = self
            .rounds()
            .pop()
            .and_then(|it| self.drafts[it.number - 1].job(Call::Writer(it.number)));
        judges.chain(writer).chain(agents).collect()
    }

    /// Fails if calls are open that need its copy of the project, and that has been given up.
    pub fn ensure_resumable(&self) -> Result<()> {
        let is_judges = |job: &Job<Call>| matches!(job.key, Call::Judge(_));
        ensure!(
            Snapshot::of(&self.folder).exists() || self.open_calls().iter().all(is_judges),
            "run {} no longer has its copy of the project; start a new run",
            self.id
        );
        Ok(())
    }

    /// Whether the trial at this position has what it needs. A pattern's two arms start together.
    pub(super) fn is_due(&self, trial: usize) -> bool {
        match (self.plan.trials[trial].arm, &self.plan.purpose) {
            (arm @ Arm::Draft(_), _) => self.draft_of(arm).is_some(),
            (_, Purpose::Crystallize(_)) => self.draft_of(Arm::Draft(1)).is_some(),
            _ => true,
        }
    }

    pub fn draft_of(&self, arm: Arm) -> Option<&Draft> {
        let Arm::Draft(round) = arm else { return None };
        self.drafts.get(round.checked_sub(1)?)?.reply()?.as_ref()
    }

    pub fn finished_calls(&self) -> usize {
        let of_trials = self.courses.iter().flat_map(|it| [it.agent.job(()), it.judge.job(())]);
        of_trials
            .chain(self.drafts.iter().map(|draft| draft.job(())))
            .filter(Option::is_none)
            .count()
    }

    /// Whether any trial is unjudged, in a run whose course did not turn on that.
    pub fn can_retry(&self) -> bool {
        self.drafts.is_empty() && self.courses.iter().any(|course| course.judge.failure().is_some())
    }

    pub fn has_verdict(&self) -> bool {
        self.courses.iter().any(|course| course.judge.reply().is_some())
    }

    /// It counts the trials in their shuffled order, so it tells nothing of the arm.
    pub fn trace_id(&self, trial: usize) -> String {
        format!("{}-{}", self.id, trial + 1)
    }

    pub fn trace_file(&self, trial: usize) -> PathBuf {
        trace::file(&self.folder, &self.trace_id(trial))
    }
}

/// A run that this process alone may change.
/// Every change is in the journal before it is in the run.
pub type OpenRun = Open<Run>;

impl OpenRun {
    pub fn claim(folder: &Path) -> Result<Self> {
        Self::take(folder)?.with_context(|| {
            let id = disk::name(folder);
            format!(
                "another evals is making the calls of run {id}; wait for them with `evals skill \
                 resume --run {id}`, or pay twice with --again"
            )
        })
    }

    /// For this sitting alone: a run that is taken up again goes by the flags that took it up.
    pub fn settle(&mut self, settings: Settings) {
        self.unjournaled().plan.settings = Settings { seed: self.plan.settings.seed, ..settings };
    }

    /// Opens the judge's calls that failed twice again.
    pub fn retry_failed(&mut self) -> Result<()> {
        ensure!(self.can_retry(), "run {} has no unjudged trial that can be judged now", self.id);
        self.note(Event::RetryFailed)
    }
}
