//! Putting a finished run's results into the project's files. Doing it twice is doing it once.

use anyhow::{Context, Result};
use chrono::{SecondsFormat, Utc};
use serde_json::{Value, json};

use super::comparison::{Comparison, Shift};
use super::copy::Snapshot;
use super::event::Event;
use super::files::{self, ComparisonRow, Delta, Document, Project};
use super::plan::{Arm, Plan, Purpose};
use super::run::{OpenRun, Run};
use super::tally::{Grade, Tally};
use super::trace;

/// Fails before anything is paid for, if the results could not be kept.
pub fn ensure_possible(project: &Project, plan: &Plan) -> Result<()> {
    for list in ["scores", "comparisons"] {
        let entries = project.document.entries(list);
        entries.with_context(|| format!("cannot use {}", project.file.display()))?;
    }
    [&plan.file]
        .into_iter()
        .chain(&plan.settings.junit)
        .try_for_each(|it| files::ensure_writable(it))
}

pub fn record(run: &mut OpenRun) -> Result<()> {
    (0..run.plan.trials.len()).try_for_each(|trial| trace::write(run, trial))?;
    let now = Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true);
    Document::edit(&run.plan.file, |document| {
        add_scores(document, run, Arm::WithSkill, &now)?;
        match run.plan.purpose {
            Purpose::Gate => Ok(()),
            Purpose::Compare => {
                let rows = comparisons(run, &now).into_iter().map(|row| json!(row)).collect();
                document.upsert("comparisons", &["run_id", "eval_id"], rows)
            }
        }
    })?;
    run.note(Event::Recorded)?;
    Snapshot::of(&run.folder).remove();
    Ok(())
}

/// One row for each trial of `arm`, which is the skill as the project has it, and each eval's tally.
fn add_scores(document: &mut Document, run: &Run, arm: Arm, now: &str) -> Result<()> {
    let tallies = run.tallies(arm);
    if document.is_empty() {
        document.set("schema_version", json!(2));
    }
    document.set("last_updated", json!(now));
    document.amend("evals", |entry| {
        let tally =
            tallies.iter().find(|tally| files::id_of(entry).as_ref() == Some(&tally.eval.id));
        let fields = |it: &Tally| {
            [("pass_count", json!(it.passes())), ("trial_count", json!(it.grades.len()))]
        };
        tally.into_iter().flat_map(fields).collect()
    })?;
    let rows = tallies.iter().flat_map(|tally| tally.grades.iter().map(|it| score(run, it, now)));
    document.upsert("scores", &["trace_id"], rows.collect())
}

fn score(run: &Run, grade: &Grade, now: &str) -> Value {
    let eval = &run.plan.evals[grade.trial.eval];
    json!({
        "eval_id": eval.id,
        "run_id": run.id,
        "timestamp": now,
        "dimension_scores": grade.scores.cloned().unwrap_or_default(),
        "weighted_total": grade.total,
        "assertions_passed": grade.assertions_passed(),
        "assertions_total": grade.assertions.len(),
        "passed": grade.has_passed(),
        "model_used": run.cast.agent.model,
        "duration_ms": grade.effort.duration_ms,
        "trace_id": run.trace_id(grade.at),
        "outcome": grade.fate,
        "judge_model": run.cast.judge.model,
        "tokens": grade.effort.tokens(),
        "arm": grade.trial.arm.to_string(),
        "eval_hash": eval.hash(),
    })
}

fn comparisons(run: &Run, now: &str) -> Vec<ComparisonRow> {
    let row = |(without, with): (&Tally, &Tally)| {
        let Comparison { score, pass_rate, tokens } = Comparison::of_eval(without, with);
        let delta = |shift: &Option<Shift>| shift.as_ref().map(|shift| shift.delta);
        Some(ComparisonRow {
            skill_path: run.plan.skill_of(with.eval)?.skill.path.display().to_string(),
            eval_id: with.eval.id.clone(),
            without_skill: without.side(),
            with_skill: with.side(),
            delta: Delta {
                score: delta(&score),
                pass_rate: delta(&pass_rate),
                tokens: delta(&tokens),
            },
            timestamp: Some(now.to_owned()),
            run_id: Some(run.id.clone()),
            conclusion: score.map(|shift| shift.conclusion),
        })
    };
    run.tallies(Arm::WithoutSkill)
        .iter()
        .zip(&run.tallies(Arm::WithSkill))
        .filter_map(row)
        .collect()
}
