//! What a person can change in a run: its marks, its failed calls, and whether it is wanted.

use anyhow::{Result, ensure};

use super::{Event, Item, Run, State, Targets};
use crate::journal::Open;
use crate::score::{ItemId, Mark};

pub type OpenRun = Open<Run>;

impl OpenRun {
    /// Takes all of `marks` or none of them.
    /// `rest_suggested` also fills each open defect that has a suggestion.
    pub fn mark(&mut self, marks: &[(ItemId, Mark)], rest_suggested: bool) -> Result<()> {
        self.ensure_markable()?;
        let sheet = self.sheet();
        let mut by_hand = Vec::new();
        for &(id, mark) in marks {
            let item = sheet.item(id)?;
            item.check(mark)?;
            ensure!(
                marks.iter().all(|&(other, given)| other != id || given == mark),
                "{id} is given two marks; keep one"
            );
            // A failed call's none is not the human's: it must not outlast `--retry-failed`.
            by_hand.extend(item.script().map(|_| (id, mark)));
        }
        let rest = sheet
            .open_items()
            .filter(|item| rest_suggested && marks.iter().all(|&(id, _)| id != item.id()));
        let mut targets = Targets::default();
        let suggestion = |item| match item {
            Item::Defect(item) => Some((item.id, item.ranked(&mut targets).1?)),
            Item::Alarm(_) => None,
        };
        let in_bulk = rest.filter_map(suggestion).collect();
        self.note(Event::Marks { by_hand, in_bulk })
    }

    /// For the demo alone, whose twins are known to be clean: in a real run a person sees every
    /// alarm.
    pub fn mark_unattended(&mut self) -> Result<()> {
        let mut targets = Targets::default();
        let guess = |item| match item {
            Item::Defect(item) => (item.id, item.ranked(&mut targets).1.unwrap_or(Mark::None)),
            Item::Alarm(item) => (item.id, Mark::False),
        };
        let in_bulk = self.sheet().open_items().map(guess).collect();
        self.note(Event::Marks { by_hand: Vec::new(), in_bulk })
    }

    pub fn ensure_markable(&self) -> Result<()> {
        self.ensure_unrecorded("its marks are final")?;
        if self.state() == State::Calling { Err(self.not_scored()) } else { Ok(()) }
    }

    /// Opens the calls that failed twice again, and tells how many there were.
    pub fn retry_failed(&mut self) -> Result<usize> {
        self.ensure_unrecorded("its failed calls stay as they are")?;
        let failed = self.failed_calls();
        if failed > 0 {
            self.note(Event::RetryFailed)?;
        }
        Ok(failed)
    }

    pub fn discard(&mut self) -> Result<()> {
        self.note(Event::Discarded)
    }

    fn ensure_unrecorded(&self, consequence: &str) -> Result<()> {
        ensure!(
            self.recording.is_none(),
            "run {} is recorded, so {consequence}; for another result, run the exam again",
            self.id
        );
        Ok(())
    }
}
