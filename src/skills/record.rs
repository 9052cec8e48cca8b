//! Putting a finished run's results into the project's files. Doing it twice is doing it once.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, SecondsFormat, Utc};
use serde_json::{Value, json};

use super::comparison::{Comparison, Shift};
use super::copy::Snapshot;
use super::event::Event;
use super::files::{self, ComparisonRow, Delta, Document, Project, ScoreRow, TELEMETRY};
use super::learning::{kept_pattern, pattern, revision};
use super::order::Purpose;
use super::plan::{Arm, Plan};
use super::run::{OpenRun, Run};
use super::tally::{Grade, Tally};
use super::telemetry::Cycle;
use super::trace;
use crate::{disk, text};

/// Fails before anything is paid for, if the results could not be kept.
pub fn ensure_possible(project: &Project, plan: &Plan) -> Result<()> {
    let telemetry = plan.root.join(TELEMETRY);
    for (file, document, lists) in [
        (&plan.file, &project.document, &["scores", "comparisons", "patterns"][..]),
        (&telemetry, &Document::read(&telemetry)?, &["cycles"]),
    ] {
        let read = lists.iter().try_for_each(|list| document.entries(list).map(drop));
        read.with_context(|| format!("cannot use {}", file.display()))?;
        disk::ensure_writable(file)?;
    }
    plan.settings.junit.as_deref().map(ensure_replaceable).transpose()?;
    match plan.purpose {
        Purpose::Gate { .. } | Purpose::Compare => Ok(()),
        Purpose::Improve { .. } => revision::ensure_possible(plan),
        Purpose::Crystallize(_) => pattern::ensure_possible(plan),
    }
}

/// Fails unless a JUnit report can be written to `junit`, in place of nothing or of another.
pub fn ensure_replaceable(junit: &Path) -> Result<()> {
    disk::ensure_writable(junit)?;
    let is_report = |text: String| text.trim().is_empty() || text.contains("<testsuite");
    ensure!(
        !junit.exists() || text::read(junit, u64::MAX).is_ok_and(is_report),
        "{} is not a JUnit report, and is left as it is; give --junit another file",
        junit.display()
    );
    Ok(())
}

pub fn record(run: &mut OpenRun) -> Result<()> {
    let (now, plan) = (now(), &run.plan);
    (0..plan.trials.len()).filter(|&at| run.is_due(at)).try_for_each(|at| trace::write(run, at))?;
    match plan.purpose {
        Purpose::Gate { .. } | Purpose::Compare => {}
        Purpose::Improve { .. } => revision::propose(run, &now)?,
        Purpose::Crystallize(_) => pattern::put_in_place(run)?,
    }
    let pattern = kept_pattern(run, &now);
    Document::edit(&plan.file, |document| {
        add_scores(document, run, run.standing_arm(), &now)?;
        if plan.purpose == Purpose::Compare {
            let rows = comparisons(run, &now).into_iter().map(|row| json!(row)).collect();
            document.upsert("comparisons", &["run_id", "eval_id"], rows)?;
        }
        pattern.iter().try_for_each(|row| document.upsert("patterns", &["path"], vec![json!(row)]))
    })?;
    Document::edit(&plan.root.join(TELEMETRY), |document| {
        document.upsert("cycles", &["run_id"], vec![json!(Cycle::of(run, &now))])
    })?;
    if let (Purpose::Crystallize(request), Some(pattern)) = (&plan.purpose, &pattern) {
        request.finish.carry_out(&plan.project()?, &plan.subject().skill, pattern)?;
    }
    run.note(Event::Recorded)?;
    Snapshot::of(&run.folder).remove();
    Ok(())
}

pub(super) fn now() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// One row for each trial of `arm`, which is the skill as the project has it, and each eval's
/// tally.
pub(super) fn add_scores(document: &mut Document, run: &Run, arm: Arm, now: &str) -> Result<()> {
    let tallies = run.tallies(arm);
    // No trial is made when the writer fails to draft a pattern.
    if !tallies.iter().all(Tally::is_settled) {
        return Ok(());
    }
    if document.is_empty() {
        document.set("schema_version", json!(2))?;
    }
    document.set("last_updated", json!(now))?;
    // A draft's trials speak for the skill from when it is put in place.
    let as_of = if arm == Arm::WithSkill { run.plan.created } else { Utc::now() };
    let overtaken = overtaken(document, as_of)?;
    document.amend("evals", |entry| {
        let id = files::id_of(entry).filter(|id| !overtaken.contains(id));
        let tally = tallies.iter().find(|tally| id.as_ref() == Some(&tally.eval.id));
        let fields = |it: &Tally| {
            [("pass_count", json!(it.passes())), ("trial_count", json!(it.grades.len()))]
        };
        tally.into_iter().flat_map(fields).collect()
    })?;
    let rows = tallies.iter().flat_map(|tally| &tally.grades).map(|it| score(run, it, now, as_of));
    document.upsert("scores", &["trace_id"], rows.collect())
}

/// The evals that have been scored on the project as it was after `as_of`.
fn overtaken(document: &Document, as_of: DateTime<Utc>) -> Result<HashSet<String>> {
    let rows = document.entries("scores")?.into_iter().flat_map(serde_json::from_str::<ScoreRow>);
    Ok(rows.filter(|row| row.as_of > Some(as_of)).map(|row| row.eval_id).collect())
}

fn score(run: &Run, grade: &Grade, now: &str, as_of: DateTime<Utc>) -> Value {
    let eval = &run.plan.evals[grade.trial.eval];
    let drafted = run.draft_of(grade.trial.arm).map(|draft| &draft.text);
    let skill = drafted.or(run.plan.skill_of(eval).map(|skill| &skill.text));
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
        "as_of": as_of,
        "arm": grade.trial.arm.to_string(),
        "eval_hash": eval.hash(),
        "skill_hash": skill.map(|text| files::skill_hash(text)),
    })
}

/// One row for each eval that has a judged trial in both arms.
fn comparisons(run: &Run, now: &str) -> Vec<ComparisonRow> {
    let row = |(without, with): (&Tally, &Tally)| {
        let Comparison { score, pass_rate, tokens } = Comparison::of_eval(without, with);
        let score = score?;
        let delta = |shift: &Option<Shift>| shift.as_ref().map(|shift| shift.delta);
        Some(ComparisonRow {
            skill_path: run.plan.skill_of(with.eval)?.skill.path.display().to_string(),
            eval_id: with.eval.id.clone(),
            without_skill: without.side(),
            with_skill: with.side(),
            delta: Delta {
                score: Some(score.delta),
                pass_rate: delta(&pass_rate),
                tokens: delta(&tokens),
            },
            timestamp: Some(now.to_owned()),
            as_of: Some(run.plan.created),
            run_id: Some(run.id.clone()),
            conclusion: Some(score.conclusion.to_string()),
        })
    };
    run.tallies(Arm::WithoutSkill)
        .iter()
        .zip(&run.tallies(Arm::WithSkill))
        .filter_map(row)
        .collect()
}
