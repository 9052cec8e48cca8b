//! Making a skill run's open calls. A trial is judged as soon as its agent is done.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::cast::{Cast, Crew};
use super::copy::{self, Layers, Snapshot};
use super::event::{Answer, Event};
use super::judge::{self, Blind, Finding, Verdict};
use super::learning::{self, Draft};
use super::order::Settings;
use super::plan::{Arm, Plan, Trial};
use super::run::{Call, OpenRun};
use super::trace;
use crate::git;
use crate::runner::{
    self, Attempt, Ending, Interrupt, Job, Notice, Outcome, Request, Scratch, Usage, Work,
    Workspace, Yard,
};

/// The name of every copy. An agent sees it, so it says nothing.
const COPY: &str = "project";
/// How much of the end of a command's output is kept as evidence.
const EVIDENCE: usize = 4000;

/// All that a run's calls need besides the run.
pub struct Stage<'a> {
    cast: &'a Cast,
    crew: &'a Crew,
    state: &'a Path,
    jobs: usize,
    timeout: Duration,
}

impl<'a> Stage<'a> {
    pub fn new(settings: &Settings, cast: &'a Cast, crew: &'a Crew, state: &'a Path) -> Self {
        let jobs = settings.jobs.unwrap_or(crew.default_jobs());
        Self { cast, crew, state, jobs, timeout: Duration::from_secs(settings.timeout_seconds) }
    }
}

/// Calls until none is open, or the run is stopped or interrupted.
/// Each attempt is journaled as it ends.
pub async fn call(
    run: &mut OpenRun,
    stage: &Stage<'_>,
    interrupt: &Interrupt,
    notify: impl FnMut(Notice),
) -> Result<Ending> {
    let Stage { cast, crew, state, jobs, .. } = *stage;
    let (yard, snapshot) = (Yard::open(state)?, Snapshot::of(&run.folder));
    let mut denied = denied(&run.plan, &[state, yard.path()]);
    for trial in 0..run.courses.len() {
        match &run.courses[trial].held {
            Some(held) if Scratch::held(held).is_none() => run.note(Event::Lost { trial })?,
            held => denied.extend(held.as_deref().and_then(Path::parent).map(Path::to_owned)),
        }
    }
    run.ensure_resumable()?;
    let open = run.open_calls();
    run.reserve(jobs.min(open.len()))?;
    let (agent, judge) = (crew.agent.provenance(), crew.judge.provenance());
    run.note(Event::Calling { cast: Box::new(cast.clone()), agent, judge })?;

    let warm_up = crew.warm_up(interrupt).await;
    let mut ending = Ending::of_warm_up(&warm_up);
    warm_up.into_iter().try_for_each(|attempt| run.note(Event::WarmUp(attempt)))?;
    if ending == Ending::Finished {
        let mut issued: HashSet<Call> = open.iter().map(|job| job.key).collect();
        let plan = run.plan.clone();
        let calls =
            Calls { run: RefCell::new(run), plan, stage, snapshot, yard, denied, interrupt };
        let call = async |call: &Call| match *call {
            Call::Agent(trial) => calls.work(trial).await,
            Call::Judge(trial) => calls.judge(trial).await,
            Call::Writer(round) => calls.write(round).await,
        };
        let keep = |call: &Call, answer: &Answer| {
            let mut run = calls.run.borrow_mut();
            run.append(Event::Answer(answer.clone()))?;
            if let Call::Agent(trial) | Call::Judge(trial) = *call {
                // It is written again when the run is recorded, and a failure is reported then.
                let _ = trace::write(&run, trial);
            }
            let follow_ups = run.open_calls().into_iter().filter(|job| issued.insert(job.key));
            Ok(follow_ups.collect::<Vec<Job<Call>>>())
        };
        ending = runner::schedule(open, jobs, interrupt, call, keep, notify).await;
    }
    if let Ending::Stopped(why) = &ending {
        // The reason is also returned, so a journal that cannot take it loses nothing.
        drop(run.append(Event::Stopped(why.clone())));
    }
    Ok(ending.unless_stopped(run.stopped.clone()))
}

/// What no agent may read: the project wherever it can be seen, and what is `ours`.
fn denied(plan: &Plan, ours: &[&Path]) -> Vec<PathBuf> {
    let skills = plan.skills.iter().map(|installed| plan.root.join(&installed.skill.path));
    let named =
        [&plan.root, &plan.file].into_iter().cloned().chain(skills).chain(plan.settings.secret());
    let all = named.chain(git::other_views(&plan.root)).chain(ours.iter().map(PathBuf::from));
    // A home folder that is a repository of dotfiles also holds the agent's compilers.
    let is_too_wide = |path: &PathBuf| copy::home().is_some_and(|home| home.starts_with(path));
    let mut denied: Vec<PathBuf> = all.filter_map(|path| path.canonicalize().ok()).collect();
    denied.retain(|path| !is_too_wide(path));
    denied.sort();
    denied.dedup_by(|inner, outer| inner.starts_with(outer));
    denied
}

struct Calls<'a> {
    /// Borrowed only between awaits.
    run: RefCell<&'a mut OpenRun>,
    plan: Plan,
    stage: &'a Stage<'a>,
    snapshot: Snapshot,
    yard: Yard,
    denied: Vec<PathBuf>,
    interrupt: &'a Interrupt,
}

impl Calls<'_> {
    async fn work(&self, at: usize) -> Option<Answer> {
        let trial = self.plan.trials[at];
        let (eval, has_skill) = (&self.plan.evals[trial.eval], trial.arm != Arm::WithoutSkill);
        let (scratch, layers) = match self.lay(trial).await {
            Ok(laid) => laid,
            Err(error) => {
                let error = error.context("cannot copy the project (check the room in TMPDIR)");
                let work = Work { attempt: stop(&error), steps: Vec::new() };
                return Some(Answer::Agent { trial: at, work, changes: Vec::new(), held: None });
            }
        };

        let folder = scratch.path().join(COPY);
        let skill =
            self.plan.skill_of(eval).filter(|_| has_skill).map(|it| folder.join(&it.folder));
        let workspace =
            Workspace { folder: &folder, skill: skill.as_deref(), denied: &self.denied };
        let Stage { crew, timeout, .. } = self.stage;
        let prompt = self.plan.prompt(trial);
        let mut work = crew.agent.work(&prompt, workspace, *timeout, self.interrupt).await?;
        make_relative(&mut work, &folder);

        let has_replied = matches!(work.attempt.outcome, Outcome::Reply(_));
        let is_needed = has_replied && eval.commands().next().is_some();
        let (changes, held) = off_thread(move || {
            // If it cannot be held it is removed, and is then found to be lost.
            let _ = is_needed.then(|| scratch.hold());
            (layers.changes(&folder), is_needed.then(|| scratch.path().to_owned()))
        })
        .await;
        Some(Answer::Agent { trial: at, work, changes, held })
    }

    /// Makes the trial's copy.
    async fn lay(&self, Trial { eval, arm, .. }: Trial) -> Result<(Scratch, Layers)> {
        let mut layers = self.snapshot.layers(eval, arm != Arm::WithoutSkill);
        if let (Arm::Draft(round), Some(draft)) = (arm, self.run.borrow().draft_of(arm)) {
            layers.above.push(self.snapshot.draft(round, self.plan.subject(), &draft.files())?);
        }
        let scratch = self.yard.scratch()?;
        off_thread(move || layers.lay(&scratch.path().join(COPY)).map(|()| (scratch, layers))).await
    }

    async fn write(&self, round: usize) -> Option<Answer> {
        let prompt = self.run.borrow().writer_prompt(round);
        let request = Request { system: learning::SYSTEM, prompt: &prompt };
        let attempt = match &self.stage.crew.writer {
            Some(writer) => writer.call(request, self.stage.timeout, self.interrupt).await?,
            None => stop(&anyhow!("the run has no writer")),
        };
        let read = |reply: &str| self.run.borrow().read_draft(round, reply);
        let (attempt, draft, unusable) = vetted(attempt, "the writer's reply", read);
        Some(Answer::Writer { round, attempt, draft, unusable })
    }

    async fn judge(&self, trial: usize) -> Option<Answer> {
        let answer = |attempt, verdict, unusable, prunes| {
            Some(Answer::Judge { trial, attempt, verdict, unusable, prunes })
        };
        if let Err(error) = self.check(trial).await? {
            return answer(stop(&error), None, None, 0);
        }
        let eval = &self.plan.evals[self.plan.trials[trial].eval];
        let (prompt, prunes) = {
            let (run, briefing) = (self.run.borrow(), self.plan.briefing(eval));
            let effort = &run.courses[trial].effort;
            let drafted =
                run.draft_of(self.plan.trials[trial].arm).into_iter().flat_map(Draft::files);
            let told: Vec<&str> = drafted.map(|(_, text)| text).chain([&*briefing]).collect();
            let blind = self.plan.skill_of(eval).map(|skill| Blind::new(skill, eval, &told));
            let blinded = blind.map(|blind| blind.effort(effort));
            judge::prompt(eval, blinded.as_ref().unwrap_or(effort), &run.trace_file(trial))
        };
        let request = Request { system: judge::SYSTEM, prompt: &prompt };
        let attempt =
            self.stage.crew.judge.call(request, self.stage.timeout, self.interrupt).await?;
        let read = |reply: &str| Verdict::read(reply, eval.sentences().count());
        let (attempt, verdict, unusable) = vetted(attempt, "the judge's reply", read);
        answer(attempt, verdict, unusable, prunes)
    }

    /// Runs the trial's command assertions, if they are still to run, and gives up its copy.
    async fn check(&self, trial: usize) -> Option<Result<()>> {
        let Some(held) = self.run.borrow().courses[trial].held.clone() else { return Some(Ok(())) };
        let Some(scratch) = Scratch::held(&held) else {
            return Some(Err(anyhow!("a trial's copy vanished before it was checked")));
        };
        let (eval, folder, mut findings) =
            (self.plan.trials[trial].eval, held.join(COPY), Vec::new());
        for command in self.plan.evals[eval].commands() {
            // Each time, since one command may run code of the agent's that rewrites the next.
            let (passed, output) = match self.snapshot.restore_scripts(eval, command, &folder) {
                Ok(()) => {
                    let ran =
                        runner::run_shell(command, &folder, self.stage.timeout, self.interrupt);
                    ran.await.map(|ran| (ran.passed, ran.output))?
                }
                Err(error) => (false, format!("its scripts cannot be restored: {error}")),
            };
            let end = &output[output.ceil_char_boundary(output.len().saturating_sub(EVIDENCE))..];
            findings.push(Finding { passed, evidence: relative(end.trim(), &folder) });
        }
        let noted = self.run.borrow_mut().note(Event::Checked { trial, findings });
        if noted.is_ok() {
            off_thread(|| scratch.release()).await;
        }
        Some(noted)
    }
}

/// A reply that `read` can make nothing of becomes a failed attempt, and is returned beside it.
fn vetted<T>(
    attempt: Attempt,
    what: &str,
    read: impl FnOnce(&str) -> Result<T>,
) -> (Attempt, Option<T>, Option<String>) {
    let Outcome::Reply(reply) = &attempt.outcome else { return (attempt, None, None) };
    match read(reply) {
        Ok(read) => (attempt, Some(read), None),
        Err(why) => {
            let outcome = Outcome::Failed(format!("{what} is unusable: {why:#}"));
            (Attempt { outcome, ..attempt }, None, Some(reply.clone()))
        }
    }
}

fn stop(error: &anyhow::Error) -> Attempt {
    Attempt { outcome: Outcome::Stop(format!("{error:#}")), usage: Usage::default(), latency_ms: 0 }
}

/// Work on thousands of files would keep the other calls' pipes and timeouts waiting.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

/// Spells paths from the copy's root: where it lay means nothing once it is gone.
fn make_relative(work: &mut Work, copy: &Path) {
    for step in &mut work.steps {
        let arguments = step.arguments.values_mut().filter_map(|value| match value {
            Value::String(text) => Some(text),
            _ => None,
        });
        let texts = arguments.chain([&mut step.result]).chain(&mut step.error);
        texts.for_each(|text| *text = relative(text, copy));
    }
}

fn relative(text: &str, copy: &Path) -> String {
    let copy = copy.to_string_lossy();
    text.replace(&format!("{copy}/"), "").replace(&*copy, ".")
}
