//! A run: its plan, and what its journal has made of it so far.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::event::{Event, Reached, Recording};
use super::{Call, Plan, Summary};
use crate::cases::Set;
use crate::journal::{self, Replay};
use crate::runner::{Attempt, Job, Provenance, Spend, Standing, excuse, seal_in_words};
use crate::score::{ItemId, Mark, Review};
use crate::{disk, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Calling,
    Marking,
    Marked,
    Recorded,
    Pushed,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug)]
pub struct Reply {
    pub text: String,
    pub review: Review,
    pub latency_ms: u64,
    /// How many times `--retry-failed` had been used. Later rounds are numbered after earlier ones,
    /// so that no id that has been marked can move.
    pub round: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Marked {
    pub mark: Mark,
    pub is_bulk: bool,
}

#[derive(Debug)]
pub struct Run {
    pub id: String,
    pub folder: PathBuf,
    pub plan: Plan,
    pub spend: Spend,
    /// Each version of the CLI that has served a call.
    pub provenance: Vec<Provenance>,
    /// Why calls last ended early, unless they have gone on since.
    pub stopped: Option<String>,
    /// How many calls `--retry-failed` has opened again.
    pub retried: usize,
    pub recording: Option<Recording>,
    pub reached: Option<Reached>,
    pub is_discarded: bool,
    pub(super) calls: HashMap<Call, Standing<Reply>>,
    pub(super) marks: HashMap<ItemId, Marked>,
    round: usize,
    served_by: Option<Provenance>,
}

impl Replay for Run {
    type Plan = Plan;
    type Event = Event;

    fn planned(folder: &Path, plan: Plan) -> Self {
        Self {
            id: disk::name(folder).into_owned(),
            folder: folder.to_owned(),
            calls: plan.calls.iter().map(|call| (call.clone(), Standing::default())).collect(),
            plan,
            spend: Spend::default(),
            provenance: Vec::new(),
            stopped: None,
            retried: 0,
            recording: None,
            reached: None,
            is_discarded: false,
            marks: HashMap::new(),
            round: 0,
            served_by: None,
        }
    }

    fn apply(&mut self, event: Event) {
        self.is_discarded = matches!(event, Event::Discarded);
        match event {
            Event::Calling(provenance) => (self.served_by, self.stopped) = (Some(provenance), None),
            Event::WarmUp(attempt) => self.spend.add_cost(&attempt),
            Event::Attempt { call, attempt, review } => self.attempt(&call, attempt, review),
            Event::Stopped(why) => self.stopped = Some(why),
            Event::RetryFailed => {
                self.round += 1;
                self.retried +=
                    self.calls.values_mut().map(Standing::reopen).filter(|&is| is).count();
            }
            Event::Marks { by_hand, in_bulk } => {
                for (marks, is_bulk) in [(by_hand, false), (in_bulk, true)] {
                    self.marks
                        .extend(marks.into_iter().map(|(id, mark)| (id, Marked { mark, is_bulk })));
                }
            }
            Event::Recording(recording) => self.recording = Some(recording),
            Event::Asked(asked) => {
                self.recording.iter_mut().for_each(|recording| recording.asked = asked);
                self.reached = self
                    .reached
                    .take()
                    .map(|_| Reached::Stalled("the push was interrupted".into()));
            }
            Event::Published(reached) => self.reached = Some(reached),
            Event::Discarded => {}
        }
    }

    fn on_close(&self) {
        Summary::of(self).cache();
    }
}

impl Run {
    pub fn read(folder: &Path) -> Result<Self> {
        journal::read(folder)
    }

    fn attempt(&mut self, call: &Call, attempt: Attempt, review: Option<Review>) {
        self.spend.add(&attempt);
        let Some(standing) = self.calls.get_mut(call) else { return };
        standing.take(attempt.outcome, |text| {
            let unseen = self.served_by.clone().filter(|by| !self.provenance.contains(by));
            self.provenance.extend(unseen);
            let review = review.unwrap_or_else(|| Review::read(&text));
            Reply { text, review, latency_ms: attempt.latency_ms, round: self.round }
        });
        if standing.failure().is_some() {
            self.stopped = excuse(self.calls.values_mut()).or(self.stopped.take());
        }
    }

    /// The calls still to be made, in their shuffled order.
    pub fn open_calls(&self) -> impl Iterator<Item = Job<&Call>> {
        self.plan.calls.iter().filter_map(|key| self.calls[key].job(key))
    }

    pub fn finished_calls(&self) -> usize {
        self.plan.calls.len() - self.open_calls().count()
    }

    pub fn failed_calls(&self) -> usize {
        self.calls.values().filter_map(Standing::failure).count()
    }

    pub fn state(&self) -> State {
        match self.reached {
            Some(Reached::Pushed(_)) => State::Pushed,
            Some(_) => State::Recorded,
            None if self.open_calls().next().is_some() => State::Calling,
            None if self.sheet().open_items().next().is_some() => State::Marking,
            None => State::Marked,
        }
    }

    /// Whether nothing that was paid or asked for is still waiting.
    pub fn is_finished(&self) -> bool {
        self.is_discarded || matches!(self.reached, Some(Reached::Kept(_) | Reached::Pushed(_)))
    }

    /// The error for asking a score of this run too early.
    pub fn not_scored(&self) -> anyhow::Error {
        let id = &self.id;
        if self.state() == State::Calling {
            return anyhow!("run {id} has calls to make; go on with `evals resume --run {id}`");
        }
        let open: Vec<String> =
            self.sheet().open_items().map(|item| item.id().to_string()).collect();
        let (marks, listed) =
            (text::count(open.len(), "mark"), text::excerpt(&open.join(" "), 200));
        anyhow!(
            "run {id} has {marks} still open ({listed}); give them with `evals mark --run {id}`"
        )
    }

    /// The run's set as it is now, under `cap` or else the cap that the run began with.
    pub fn set(&self, cap: Option<usize>) -> Result<Set> {
        let root = &self.plan.set;
        ensure!(
            root.exists(),
            "this run's set is no longer at {}; move it back, or put a link to it there",
            root.display()
        );
        Set::load(root, cap.unwrap_or(self.plan.cap))
    }

    pub fn allows_public(&self) -> bool {
        self.plan.settings.allow_public
            || self.recording.as_ref().is_some_and(|recording| recording.asked.allow_public)
    }

    /// "claude 2.1.358, sealed"
    pub fn served_by(&self) -> String {
        let Some(first) = self.provenance.first() else { return "no reply yet".into() };
        let versions: Vec<&str> =
            self.provenance.iter().filter_map(|served| served.version.as_deref()).collect();
        let seal = seal_in_words(self.provenance.iter().all(|served| served.sealed));
        format!("{}, {seal}", format!("{} {}", first.cli, versions.join(" and ")).trim_end())
    }
}
