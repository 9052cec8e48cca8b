//! The report of one run of the exam.

use std::path::Path;

use anyhow::Result;
use askama::Template;

use super::case::Opened;
use super::history::History;
use super::page;
use super::verdict::{Change, Verdict};
use crate::cases::samples;
use crate::exam::{Run, Scored, Sheet, State};
use crate::results::{ArmResult, Ledger};
use crate::text::count;
use crate::ui::table::{Group, OfCase, Table};

/// The most characters of a finding in the table. The reply has them all.
const EXCERPT: usize = 200;

#[derive(Template)]
#[template(config = "src/ui/report/askama.toml", path = "run.html")]
struct Report<'a> {
    run: &'a Run,
    sheet: &'a Sheet<'a>,
    state: State,
    scored: Option<&'a Scored<'a>>,
    /// None while calls are open.
    table: Option<Table<'a>>,
    verdict: Verdict,
    history: History,
}

/// `ledger` is `None` where it could not be read.
pub fn write(run: &Run, ledger: Option<&Ledger>, path: &Path) -> Result<()> {
    let (sheet, state) = (&run.sheet(), run.state());
    let scored = sheet.scored();
    let scored = scored.as_ref();
    let table = || Table::new(sheet, scored.is_some(), EXCERPT, "not named");
    let report = Report {
        run,
        sheet,
        state,
        scored,
        table: (state > State::Calling).then(table),
        verdict: Verdict::new(sheet, scored, state),
        history: History::new(run, scored, ledger),
    };
    page::write(&report, path)
}

impl<'a> Report<'a> {
    fn arms(&self) -> &[ArmResult<'a>] {
        self.scored.map_or(&[], |scored| &scored.arms)
    }

    fn changes(&self) -> Option<[Change<'a>; 2]> {
        self.scored?.comparison.as_ref().map(Change::both)
    }

    fn groups(&self) -> impl Iterator<Item = Group<'a>> {
        OfCase::all(self.sheet).filter_map(|of_case| Some(self.table.as_ref()?.group(&of_case)))
    }

    /// One at a time, so that only one case's lines are ever in memory.
    fn cases(&self) -> impl Iterator<Item = Opened<'a>> {
        let trials = self.run.plan.settings.trials;
        OfCase::all(self.sheet)
            .map(move |of_case| Opened::new(&of_case, self.table.as_ref(), trials))
    }

    /// All that sets the run apart. None of it names a path.
    fn particulars(&self) -> Vec<(String, String)> {
        let Run { plan, retried, .. } = self.run;
        let mut rows = vec![("Served by".to_owned(), self.run.served_by())];
        for (arm, instructions) in plan.arms.iter() {
            let arm = plan.arms.parent.as_ref().map(|_| format!(" ({arm})")).unwrap_or_default();
            rows.push((format!("Instructions{arm}"), instructions.cited().to_string()));
        }
        let mut cases = plan.cases.len().to_string();
        if plan.settings.is_top_up {
            cases += ", as a top-up";
        }
        match plan.cases.iter().filter(|case| samples::contains(case)).count() {
            0 => {}
            n => cases += &format!("; {}, which a model may have seen", count(n, "public sample")),
        }
        let (trials, seed) = (count(plan.settings.trials, "trial"), plan.settings.seed);
        let mut calls = format!("{}, in {trials}, shuffled from seed {seed}", plan.calls.len());
        if *retried > 0 {
            calls += &format!("; {} retried", count(*retried, "failed call"));
        }
        let (by_hand, in_bulk) = self.sheet.marks_given();
        let marks = format!("{by_hand} by hand, {in_bulk} from suggestions in bulk");
        let rest = [("Cases", cases), ("Calls", calls), ("Marks", marks)];
        rows.extend(rest.map(|(label, value)| (label.to_owned(), value)));
        rows
    }
}
