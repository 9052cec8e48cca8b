//! A set as `evals list` shows it.

use console::style;
use serde_json::{Value, json};

use super::terminal::Stream;
use super::{Grid, json::FORMAT, terminal};
use crate::cases::cap::{self, Record, Records};
use crate::cases::{Entry, Kind, Set};
use crate::results::Ledger;
use crate::text::{self, count};

pub struct Listing<'a> {
    set: &'a Set,
    records: Records,
    last_result: Option<&'a str>,
    /// Why RESULTS.md could not be read.
    ledger_problem: Option<String>,
}

impl<'a> Listing<'a> {
    pub fn new(set: &'a Set, ledger: &'a anyhow::Result<Ledger>) -> Self {
        let ledger_problem = ledger.as_ref().err().map(|error| format!("{error:#}"));
        let ledger = ledger.as_ref().ok();
        let last_result =
            ledger.and_then(|ledger| ledger.entries.last()).map(|entry| entry.text.as_str());
        Self {
            set,
            records: ledger.map(Ledger::records).unwrap_or_default(),
            last_result,
            ledger_problem,
        }
    }

    pub fn text(&self) -> String {
        let set = self.set;
        let usable = count(set.usable().count(), "usable case");
        let mut parts = vec![
            Stream::Out
                .wrap(&format!("{}: {usable}, and the cap is {}", set.root.display(), set.cap), "")
                + "\n",
        ];
        for (kind, heading) in [(Kind::Missed, "Missed"), (Kind::Seeded, "Seeded")] {
            parts.extend(self.of_kind(kind, heading).map(|grid| grid.to_string()));
        }
        if let Some(next) = self.next_to_go() {
            let when = if set.usable().count() >= set.cap {
                "The set is full, so"
            } else {
                "Once the set is full,"
            };
            parts.push(Stream::Out.wrap(&format!("{when} {next} goes next."), "") + "\n");
        }
        let problems: String = set
            .entries
            .iter()
            .flat_map(problems)
            .chain(self.ledger_problem.clone())
            .map(|line| format!("  {}\n", Stream::Out.wrap(&line, "    ")))
            .collect();
        if !problems.is_empty() {
            parts.push(format!("{}\n{problems}", style("Problems").bold()));
        }
        parts.push(match self.last_result {
            Some(block) => format!("{}\n{}", style("Last result").bold(), terminal::block(block)),
            None if self.ledger_problem.is_some() => String::new(),
            None => "No result is recorded yet.".into(),
        });
        parts.join("\n")
    }

    fn of_kind(&self, kind: Kind, heading: &str) -> Option<Grid> {
        let cases: Vec<_> = self.set.usable().filter(|case| case.kind == kind).collect();
        let mut grid = Grid::new(&[
            &format!("{heading} ({})", cases.len()),
            "Added",
            "Defects",
            "Twin",
            "Missed",
        ]);
        for case in &cases {
            let added = case.added.map_or("unknown".into(), |date| date.to_string());
            let twin = if case.twin.is_some() { "yes" } else { "none" };
            let record = match self.record(&case.name) {
                Record { examined: 0, .. } => "—".into(),
                Record { missed, examined } => format!("{missed} of {examined}"),
            };
            grid.add([&case.name, &added, &case.defects.len().to_string(), twin, &record]);
        }
        (1..5).for_each(|column| grid.keep_whole(column, 20));
        (!cases.is_empty()).then_some(grid)
    }

    fn record(&self, name: &str) -> Record {
        self.records.get(name).copied().unwrap_or_default()
    }

    fn next_to_go(&self) -> Option<&str> {
        cap::departures(self.set.usable(), &self.records).first().map(|case| case.name.as_str())
    }

    pub fn json(&self) -> Value {
        let case = |Entry { name, reading, is_over_cap, .. }: &Entry| {
            let case = reading.case.as_ref();
            let defects = case.map(|case| case.defects.iter().map(ToString::to_string));
            json!({
                "name": name,
                "kind": reading.kind,
                "usable": case.is_some(),
                "problems": reading.problems,
                "title": case.map(|case| &case.title),
                "added": case.and_then(|case| case.added),
                "defects": defects.map(Value::from_iter),
                "has_twin": case.map(|case| case.twin.is_some()),
                "hash": case.map(|case| case.hash()),
                "over_cap": is_over_cap,
                "results": self.record(name),
            })
        };
        json!({
            "format": FORMAT,
            "cases": self.set.entries.iter().map(case).collect::<Value>(),
            "last_result": self.last_result,
            "goes_next": self.next_to_go(),
            "results_problem": self.ledger_problem,
        })
    }
}

/// Each problem as `file:line: message`, which editors and terminals can follow.
pub fn problems(entry: &Entry) -> impl Iterator<Item = String> {
    let skipped = if entry.reading.case.is_none() { " (skipped)" } else { "" };
    let path = text::one_line(&entry.path.to_string_lossy());
    entry
        .reading
        .problems
        .iter()
        .map(move |problem| format!("{path}:{}:{skipped} {}", problem.line, problem.message))
}
