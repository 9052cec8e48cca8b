//! The runs on a set, each in brief, so that listing a thousand of them replays none.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use chrono::{DateTime, FixedOffset};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{OpenRun, Plan, Run, State};
use crate::cases::Set;
use crate::disk;
use crate::journal::{self, Shelf};
use crate::results::Identity;
use crate::runner::Spend;
use crate::score::Score;

/// Beside the journal. It is only ever a copy of what replaying gives.
const CACHE: &str = "summary.json";

#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    pub id: String,
    pub created: DateTime<FixedOffset>,
    pub state: State,
    pub candidate: Identity,
    pub calls: usize,
    pub finished_calls: usize,
    pub scores: Vec<Score>,
    pub spend: Spend,
    pub is_finished: bool,
    pub is_discarded: bool,
    likeness: String,
    /// The journal's length when this was true.
    as_of: Option<u64>,
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Summary {
    pub(super) fn of(run: &Run) -> Self {
        let arms = run.sheet().scored().map(|scored| scored.arms).unwrap_or_default();
        Self {
            id: run.id.clone(),
            created: run.plan.created,
            state: run.state(),
            candidate: run.plan.identity(),
            calls: run.plan.calls.len(),
            finished_calls: run.finished_calls(),
            scores: arms.into_iter().map(|arm| arm.score).collect(),
            spend: run.spend.clone(),
            is_finished: run.is_finished(),
            is_discarded: run.is_discarded,
            // A plan never changes, so even a stale cache saves hashing its cases.
            likeness: Self::cached(&run.folder)
                .map_or_else(|| run.plan.likeness(), |old| old.likeness),
            as_of: journal::length(&run.folder),
            folder: run.folder.clone(),
        }
    }

    /// A cache that is missing, torn or stale only costs a replay, so failing to write one is no
    /// error.
    pub(super) fn cache(&self) {
        if let (Ok(json), Ok(mut file)) =
            (serde_json::to_vec(self), disk::private_file(&self.folder.join(CACHE)))
        {
            let _ = file.set_len(0).and_then(|()| file.write_all(&json));
        }
    }

    /// It may be stale.
    fn cached(folder: &Path) -> Option<Self> {
        let cached: Self = serde_json::from_slice(&fs::read(folder.join(CACHE)).ok()?).ok()?;
        folder.ends_with(&cached.id).then_some(cached)
    }

    fn read(folder: &Path) -> Result<Self> {
        match Self::cached(folder).filter(|cached| cached.as_of == journal::length(folder)) {
            Some(cached) => Ok(Self { folder: folder.to_owned(), ..cached }),
            None => Ok(Self::of(&Run::read(folder)?)),
        }
    }
}

/// The runs on one set.
pub struct Runs {
    shelf: Shelf,
    set: PathBuf,
}

impl Runs {
    pub fn new(state: &Path, set: &Path) -> Self {
        let set = set.canonicalize().unwrap_or_else(|_| set.to_owned());
        Self { shelf: Shelf::new(state, "runs", &set), set }
    }

    /// Newest first. A run that cannot be read is an error in its place, and hides no other.
    pub fn summaries(&self) -> impl Iterator<Item = Result<Summary>> + use<> {
        let read = self.shelf.runs().into_par_iter().map(|folder| Summary::read(&folder));
        read.collect::<Vec<_>>().into_iter()
    }

    /// The folder of the run `id`, else of the newest.
    pub fn find(&self, id: Option<&str>) -> Result<PathBuf> {
        match id {
            Some(id) => self
                .shelf
                .find(id)
                .with_context(|| format!("there is no run {id}; `evals runs` lists them")),
            None => match self.shelf.runs().into_iter().next() {
                Some(newest) => Ok(newest),
                None => bail!(
                    "there is no run on {} yet; start one with `evals run reviewer`, or name one \
                     from another set, or from before this one moved, with --run ID",
                    Set::locate(&self.set)?.display()
                ),
            },
        }
    }

    /// As [`Self::find`], for a command that changes the run: it never guesses among unfinished
    /// ones.
    pub fn find_to_change(&self, id: Option<&str>) -> Result<PathBuf> {
        if id.is_none() {
            let unfinished: Vec<Summary> = self.unfinished().collect();
            if unfinished.len() > 1 {
                let line = |run: &Summary| {
                    format!("\n  --run {}   {}, {}", run.id, run.candidate, run.state)
                };
                let lines: String = unfinished.iter().take(10).map(line).collect();
                bail!(
                    "{} runs are unfinished, so say which one:{lines}\n\
                     `evals discard --run ID` sets one aside.",
                    unfinished.len()
                );
            }
        }
        self.find(id)
    }

    pub fn unfinished(&self) -> impl Iterator<Item = Summary> {
        self.summaries().flatten().filter(|run| !run.is_finished)
    }

    /// The candidate's newest run that made all its calls.
    pub fn last_of(&self, candidate: &Identity) -> Option<Summary> {
        // One at a time, since it is most often among the first.
        (self.shelf.runs().iter().flat_map(|folder| Summary::read(folder)))
            .find(|run| run.candidate == *candidate && run.finished_calls == run.calls)
    }

    /// The newest unrecorded run that pays for the same calls as `plan`.
    pub fn like(&self, plan: &Plan) -> Option<Summary> {
        let likeness = plan.likeness();
        self.unfinished().find(|run| run.state < State::Recorded && run.likeness == likeness)
    }

    /// Starts a run. Unless `again`, a like run that another `evals` has just started is an error.
    pub fn start(&self, plan: &Plan, again: bool) -> Result<OpenRun> {
        let lock = self.shelf.lock()?;
        if let Some(Summary { id, .. }) = (!again).then(|| self.like(plan)).flatten() {
            bail!(
                "run {id} has just started the same exam; follow it with `evals resume --run \
                 {id}`, or pay twice with --again"
            );
        }
        let folder = self.shelf.add(&lock, plan)?;
        OpenRun::take(&folder)?
            .context("another evals has taken the new run; follow it with `evals resume`")
    }
}
