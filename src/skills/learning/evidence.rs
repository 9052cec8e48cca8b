//! The passing traces from which a pattern is drawn.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::runner::Account;
use crate::skills::files::{Eval, PatternRow, Project, ScoreRow};
use crate::skills::plan::Arm;
use crate::skills::runs::Runs;
use crate::skills::transcript::{Effort, Transcript};
use crate::text::{self, count};

/// One pass may be luck.
const FEWEST_PASSES: usize = 3;
/// The most traces that a writer is shown, and their bytes in all.
const TRACES: usize = 5;
const ROOM: usize = 200_000;
const LIMIT: u64 = 256 << 20;

pub struct Evidence {
    pub eval: Eval,
    /// The trace that was named, where it was not the eval.
    pub trace_id: Option<String>,
    named: Option<Trace>,
}

struct Trace {
    json: Value,
    text: String,
}

impl Evidence {
    pub fn of(eval: Eval) -> Self {
        Self { eval, trace_id: None, named: None }
    }

    /// `name` is a trace's id or file, or an eval's id or name.
    pub fn find(project: &Project, runs: &Runs, name: &str) -> Result<Self> {
        let file = runs.trace_file(name).or(Path::new(name).is_file().then(|| PathBuf::from(name)));
        let named = file.as_deref().map(Trace::read).transpose()?;
        let rows = project.rows::<ScoreRow>("scores", &mut Vec::new())?;
        let trace_id =
            named.as_ref().map_or(Some(name.to_owned()), |trace| trace.field("trace_id"));
        let row = rows.iter().rfind(|row| row.trace_id.is_some() && row.trace_id == trace_id);
        let eval_id = named
            .as_ref()
            .and_then(|trace| trace.field("objective_id"))
            .or(row.map(|row| row.eval_id.clone()));
        if let (None, Err(_), Some(skill)) = (&eval_id, project.eval(name), project.listing(name)) {
            let ids = text::first_few(project.evals_of(skill)?.iter().map(|eval| &eval.id));
            bail!("{name} is a skill; name one of its evals: {}", ids.unwrap_or_default());
        }
        let eval = project.eval(eval_id.as_deref().unwrap_or(name)).with_context(|| {
            format!(
                "{name:?} is no trace of an eval here; give a trace_id from the scores, a \
                 trace's file, or an eval"
            )
        })?;
        let has_passed = row.is_none_or(|row| row.passed)
            && named.as_ref().is_none_or(|it| it.has_passed(&eval));
        ensure!(
            has_passed,
            "{name} does not show a passing trial of {} as it is now, with its skill; name the \
             eval instead",
            eval.id
        );
        Ok(Self { trace_id: eval_id.and(trace_id), eval, named })
    }

    /// The newest pattern that was drawn from the named trace, or from any of the named eval.
    pub fn pattern(&self, project: &Project) -> Result<Option<PatternRow>> {
        let patterns = project.patterns(&project.listing_of(&self.eval)?.skill)?;
        let is_from_it = |it: &PatternRow| {
            it.eval_id == self.eval.id && (self.trace_id.is_none() || it.trace_id == self.trace_id)
        };
        Ok(patterns.into_iter().rfind(is_from_it))
    }

    /// The named trace and the newest others, as text.
    /// It is refused before three trials have passed.
    pub(super) fn records(&self, project: &Project, runs: &Runs) -> Result<Vec<String>> {
        let Self { eval, named, .. } = self;
        let mut rows = project.rows::<ScoreRow>("scores", &mut Vec::new())?;
        rows.retain(|row| row.eval_id == eval.id);
        // Another tool may keep only the tally.
        let tally = if rows.iter().all(|row| row.eval_hash.is_none()) {
            project.pass_count(eval)
        } else {
            0
        };
        rows.retain(|row| row.passed && row.eval_hash.as_ref().is_none_or(|it| *it == eval.hash()));
        let (id, passes) = (&eval.id, rows.len().max(tally));
        ensure!(
            passes >= FEWEST_PASSES,
            "{id} has {}, and a pattern takes {FEWEST_PASSES}; make more with `evals skill run \
             {id}`",
            count(passes, "passing trial")
        );
        let others = rows.iter().rev().filter(|row| row.trace_id != self.trace_id);
        let others =
            others.filter_map(|row| Trace::read(&runs.trace_file(row.trace_id.as_ref()?)?).ok());
        let others: Vec<Trace> = others.take(TRACES - named.iter().count()).collect();
        let records: Vec<String> = named.iter().chain(&others).map(Trace::record).collect();
        ensure!(
            !records.is_empty(),
            "the traces of {id} are not on this machine; make some with `evals skill run {id}`"
        );
        Ok(records)
    }
}

impl Trace {
    fn read(file: &Path) -> Result<Self> {
        let read = || {
            let text = text::read(file, LIMIT)?;
            let json: Value = serde_json::from_str(&text).context("it is not JSON")?;
            ensure!(
                json["steps"].is_array() && json["objective_id"].is_string(),
                r#"it needs a list of "steps", and its eval's id as "objective_id""#
            );
            Ok(Self { json, text })
        };
        read().with_context(|| format!("cannot use the trace {}", file.display()))
    }

    fn field(&self, name: &str) -> Option<String> {
        self.json[name].as_str().map(String::from)
    }

    /// Other tools' traces give only a score and a count of assertions.
    fn has_passed(&self, eval: &Eval) -> bool {
        let result = &self.json["result"];
        let by_figures = result["score"].as_f64().is_some_and(|score| score >= eval.threshold)
            && result["assertions_passed"].as_f64() == result["assertions_total"].as_f64();
        result["passed"].as_bool().unwrap_or(by_figures)
            && self.field("arm").is_none_or(|arm| arm != Arm::WithoutSkill.to_string())
            && self.field("eval_hash").is_none_or(|hash| hash == eval.hash())
    }

    /// Its result is left out, since that lists the assertions.
    fn record(&self) -> String {
        let Account { reply, steps, .. } = Account::read(self.text.clone());
        let changes = serde_json::from_value(self.json["changes"].clone()).unwrap_or_default();
        let effort = Effort { reply, steps, changes, ..Effort::default() };
        let id = self.field("trace_id").unwrap_or_default();
        Transcript::within(ROOM / TRACES, &effort, Path::new(&id)).text
    }
}
