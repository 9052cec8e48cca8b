//! A run that this process alone may change.
//! Every change is in the journal before it is in the run.

use std::io;
use std::ops::Deref;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Journal, Stored};

/// A kind of run: what a plan and its events come to.
pub trait Replay: Sized {
    type Plan: DeserializeOwned;
    type Event: Serialize + DeserializeOwned;

    /// The run in `folder`, before any event.
    fn planned(folder: &Path, plan: Self::Plan) -> Self;

    fn apply(&mut self, event: Self::Event);

    /// Called as a writer lets the run go.
    fn on_close(&self) {}
}

/// Needs no lock.
pub fn read<R: Replay>(folder: &Path) -> Result<R> {
    Ok(replay(folder, Stored::read(folder)?))
}

fn replay<R: Replay>(folder: &Path, Stored { plan, events, .. }: Stored<R::Plan, R::Event>) -> R {
    let mut run = R::planned(folder, plan);
    events.into_iter().for_each(|event| run.apply(event));
    run
}

pub struct Open<R: Replay> {
    run: R,
    journal: Journal,
}

impl<R: Replay> Open<R> {
    /// `None` while another process has the run open.
    pub fn take(folder: &Path) -> Result<Option<Self>> {
        let opened = Journal::open(folder)?;
        Ok(opened.map(|(journal, stored)| Self { run: replay(folder, stored), journal }))
    }

    /// For a caller that tells a full disk from other errors.
    pub(crate) fn append(&mut self, event: R::Event) -> io::Result<()> {
        self.journal.append(&event)?;
        self.run.apply(event);
        Ok(())
    }

    pub(crate) fn note(&mut self, event: R::Event) -> Result<()> {
        let appended = self.append(event);
        appended.with_context(|| {
            format!("cannot write the journal in {}", self.journal.folder.display())
        })
    }

    /// Sets room aside for the replies of `calls` calls under way.
    pub(crate) fn reserve(&self, calls: usize) -> Result<()> {
        self.journal.reserve(calls)
    }

    /// For a change that is to last only as long as this process.
    pub(crate) fn unjournaled(&mut self) -> &mut R {
        &mut self.run
    }
}

impl<R: Replay> Deref for Open<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.run
    }
}

impl<R: Replay> Drop for Open<R> {
    fn drop(&mut self) {
        self.run.on_close();
    }
}
