//! The skill runs on one project.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::copy::{Snapshot, Survey};
use super::plan::Plan;
use super::run::{OpenRun, Run};
use super::trace;
use crate::journal::{self, Journal, Shelf};
use crate::runner::{Candidate, Spend};

/// A run that is left unfinished for this long gives up its copy of the project.
const ABANDONED: Duration = Duration::from_secs(30 * 24 * 3600);

/// So does one that was killed before its first event. A younger one may be on its way to a worker.
const UNBEGUN: Duration = Duration::from_secs(600);

pub struct Runs(Shelf);

impl Runs {
    pub fn new(state: &Path, root: &Path) -> Self {
        Self(Shelf::new(state, "skill-runs", root))
    }

    /// Newest first. One that cannot be read is passed over.
    pub fn all(&self) -> impl Iterator<Item = Run> {
        self.0.runs().into_iter().filter_map(|folder| Run::read(&folder).ok())
    }

    /// Likewise.
    pub fn unfinished(&self) -> impl Iterator<Item = Run> {
        let folders = self.0.runs().into_iter().filter(|folder| Snapshot::of(folder).exists());
        folders.filter_map(|folder| Run::read(&folder).ok()).filter(|run| !run.is_recorded)
    }

    /// The folder of the run `id`, else of the newest unfinished one, else of the newest.
    pub fn find(&self, id: Option<&str>) -> Result<PathBuf> {
        match id {
            Some(id) => self.0.find(id).with_context(|| {
                format!("there is no skill run {id}; leave out --run for the newest unfinished one")
            }),
            None => (self.unfinished().next().map(|run| run.folder))
                .or_else(|| self.0.runs().into_iter().next())
                .context(
                    "this project has no skill run yet; start one with `evals skill run NAME`",
                ),
        }
    }

    /// Where the project's status page goes, unless the user names a place.
    pub fn status_page(&self) -> Result<PathBuf> {
        self.0.file("status.html")
    }

    /// A trace's id is its run's, and then its number.
    pub fn trace_file(&self, id: &str) -> Option<PathBuf> {
        let run = self.0.find(id.rsplit_once('-')?.0)?;
        Some(trace::file(&run, id)).filter(|file| file.is_file())
    }

    /// The unfinished run that has paid for some of the calls of `plan`.
    pub fn like(&self, plan: &Plan) -> Option<Run> {
        let has_its_judge = |run: &Run| run.cast.judge == plan.cast.judge || !run.has_verdict();
        self.unfinished().find(|run| run.plan.is_like(plan) && has_its_judge(run))
    }

    /// The tokens that the agent and the judge took for a trial, in the newest run, if it had this
    /// agent.
    pub fn last_tokens(&self, agent: &Candidate) -> Option<f64> {
        let run = self.all().next().filter(|run| run.cast.agent == *agent)?;
        let worked = run.courses.iter().filter(|course| course.agent.reply().is_some()).count();
        let Spend { tokens_in, tokens_out, .. } = run.costs.all;
        Some((tokens_in.known? + tokens_out.known?) / worked as f64).filter(|_| worked > 0)
    }

    /// Starts a run, with its own copy of the project. Unless `again`, a like run is an error.
    pub fn start(&self, plan: &Plan, survey: &Survey, again: bool) -> Result<OpenRun> {
        let lock = self.0.lock()?;
        let like = self.like(plan).map(|like| like.folder);
        ensure!(
            again || like.is_none(),
            "another evals has just started the same run; wait for it, or pay twice with --again"
        );
        let unwanted = self.0.runs().into_iter().filter(|run| is_abandoned(run)).chain(like);
        unwanted.filter(|run| !Journal::is_busy(run)).for_each(|run| Snapshot::of(&run).remove());
        let run = OpenRun::claim(&self.0.add(&lock, plan)?)?;
        Snapshot::of(&run.folder)
            .take(survey)
            .inspect_err(|_| _ = std::fs::remove_dir_all(&run.folder))?;
        Ok(run)
    }
}

fn is_abandoned(run: &Path) -> bool {
    let age = run.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
    age > Some(if journal::length(run) == Some(0) { UNBEGUN } else { ABANDONED })
}
