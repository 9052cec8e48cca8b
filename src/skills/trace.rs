//! A trial's trace: all that the agent did, whole, in a file beside the run's journal.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::run::Run;
use super::tally::Grade;
use crate::runner::Step;
use crate::text::{self, count};

/// In a run's folder.
pub const FOLDER: &str = "traces";

/// Where the run in this folder keeps the trace `id`.
pub(super) fn file(run: &Path, id: &str) -> PathBuf {
    run.join(FOLDER).join(format!("{id}.json"))
}

pub(super) fn write(run: &Run, trial: usize) -> Result<()> {
    let grade = run.grade(trial);
    let (eval, effort) = (&run.plan.evals[grade.trial.eval], grade.effort);
    let trace = json!({
        "trace_id": run.trace_id(trial),
        "objective_id": eval.id,
        "run_id": run.id,
        "arm": grade.trial.arm.to_string(),
        "eval_hash": eval.hash(),
        "steps": (1..).zip(&effort.steps).map(step).collect::<Value>(),
        "reply": effort.reply,
        "changes": effort.changes,
        "result": result(&grade),
    });
    // It only repeats the journal, so it is not worth waiting for the disk.
    let file = run.trace_file(trial);
    let written = fs::create_dir_all(run.folder.join(FOLDER))
        .and_then(|()| fs::write(&file, format!("{trace:#}\n")));
    written.with_context(|| format!("cannot write {}", file.display()))
}

/// How a trial came out, as its trace and `--json` give it.
pub fn result(grade: &Grade) -> Value {
    let assertions = grade.assertions.iter().map(|(assertion, finding)| {
        json!({
            (if assertion.is_command() { "command" } else { "text" }): assertion.text(),
            "passed": finding.map(|finding| finding.passed),
            "evidence": finding.map(|finding| &finding.evidence),
        })
    });
    json!({
        "files_changed": grade.effort.changes.iter().map(|it| &*it.path).collect::<Value>(),
        "assertions_passed": grade.assertions_passed(),
        "assertions_total": grade.assertions.len(),
        "score": grade.total,
        "passed": grade.has_passed(),
        "outcome": grade.fate,
        "error": grade.trouble,
        "dimension_scores": grade.scores,
        "assertions": assertions.collect::<Value>(),
        "tokens_in": grade.effort.usage.tokens_in,
        "tokens_out": grade.effort.usage.tokens_out,
        "duration_ms": grade.effort.duration_ms,
    })
}

/// Its arguments stand beside our fields, except for those that would clash with one.
fn step((number, step): (usize, &Step)) -> Value {
    let summary = match step.result.lines().count() {
        0 | 1 => text::excerpt(&step.result, 120),
        lines => format!("{}: {}", count(lines, "line"), text::excerpt(&step.result, 100)),
    };
    let ours = [
        ("result_summary", json!(summary)),
        ("result", json!(step.result)),
        ("duration_ms", json!(step.duration_ms)),
        ("error", json!(step.error)),
        ("turn", json!(step.turn)),
    ];
    let clashes = |name: &str| {
        ["step", "tool", "arguments"].contains(&name) || ours.iter().any(|(it, _)| *it == name)
    };
    let (nested, flat): (Map<_, _>, Map<_, _>) =
        step.arguments.clone().into_iter().partition(|(name, _)| clashes(name));
    let mut fields =
        Map::from_iter([("step".into(), json!(number)), ("tool".into(), json!(step.tool))]);
    fields.extend(flat);
    fields.extend((!nested.is_empty()).then(|| ("arguments".into(), nested.into())));
    fields.extend(ours.map(|(name, value)| (name.into(), value)));
    fields.into()
}
