//! How each skill stands, from the rows that runs have left in the project's file.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::files::{
    ComparisonRow, Dimension, Eval, Figures, PatternRow, Project, ScoreRow, Skill, skill_hash,
};
use crate::stats::{mean, tidy};
use crate::text;

/// How many runs a trend looks back on.
const TREND: usize = 20;

#[derive(Serialize)]
pub struct Status {
    /// Evals that belong to no skill come last, under one without a name.
    pub skills: Vec<SkillStatus>,
    /// What could not be read.
    pub problems: Vec<String>,
}

#[derive(Serialize)]
pub struct SkillStatus {
    pub name: Option<String>,
    pub path: Option<PathBuf>,
    pub evals: Vec<EvalStatus>,
    pub patterns: Vec<PatternRow>,
}

#[derive(Serialize)]
pub struct EvalStatus {
    pub id: String,
    pub threshold: Option<f64>,
    pub latest: Option<Outing>,
    /// Whether the task, its assertions or the SKILL.md have changed since the latest run.
    pub is_stale: bool,
    /// The latest score less the one before.
    pub change: Option<f64>,
    pub weakest: Option<Weakness>,
    /// The last runs, oldest first, with the latest.
    pub trend: Vec<Outing>,
    /// The latest.
    pub comparison: Option<ComparisonRow>,
}

/// One eval's trials in one run.
#[derive(Clone, Serialize)]
pub struct Outing {
    pub run_id: Option<String>,
    pub timestamp: Option<String>,
    #[serde(skip)]
    pub as_of: Option<DateTime<Utc>>,
    #[serde(skip)]
    pub arm: Option<String>,
    pub model: Option<String>,
    pub score: Option<f64>,
    pub pass_count: usize,
    pub trial_count: usize,
    pub crashed_count: usize,
    pub unjudged_count: usize,
    pub passed: bool,
    pub dimension_scores: Figures,
}

#[derive(Serialize)]
pub struct Weakness {
    pub dimension: Dimension,
    pub score: f64,
}

impl Status {
    pub fn of(project: &Project) -> Result<Self> {
        let mut problems: Vec<String> =
            project.skills.iter().flat_map(|it| it.problem.clone()).collect();
        let scores = in_order::<ScoreRow>(project.rows("scores", &mut problems)?, |row| row.as_of);
        let comparisons = project.rows("comparisons", &mut problems)?;
        let comparisons = in_order::<ComparisonRow>(comparisons, |row| row.as_of);
        let mut rows: HashMap<&str, Vec<&ScoreRow>> = HashMap::new();
        scores.iter().for_each(|row| rows.entry(&row.eval_id).or_default().push(row));

        let mut skills = Vec::new();
        for (skill, ids) in project.ids() {
            let read = |skill: &Skill| {
                let text = text::read(&project.root.join(skill.file()), text::FILE_LIMIT);
                let unread = |error| format!("cannot read {}: {error}", skill.file().display());
                text.map_err(|error| problems.push(unread(error))).ok()
            };
            let hash = skill.and_then(read).map(|text| skill_hash(&text));
            let status = |id: &str| {
                let eval = project.eval(id).map_err(|error| problems.push(format!("{error:#}")));
                let rows = rows.get(id).map_or(&[][..], Vec::as_slice);
                let mut status = EvalStatus::new(id, eval.ok(), rows);
                let then = rows.last().and_then(|row| row.skill_hash.as_ref());
                status.is_stale |= then.zip(hash.as_ref()).is_some_and(|(then, now)| then != now);
                status.comparison = comparisons.iter().rfind(|row| row.eval_id == id).cloned();
                status
            };
            let evals = ids.into_iter().map(status).collect();
            let (name, path) =
                skill.map(|Skill { name, path, .. }| (name.clone(), path.clone())).unzip();
            let patterns =
                skill.map(|skill| project.patterns(skill)).transpose()?.unwrap_or_default();
            skills.push(SkillStatus { name, path, evals, patterns });
        }
        Ok(Self { skills, problems })
    }
}

/// `rows` by what they speak for. One that does not say stays behind all that are above it.
fn in_order<R>(rows: Vec<R>, as_of: fn(&R) -> Option<DateTime<Utc>>) -> Vec<R> {
    let mut newest = None;
    let mut dated = Vec::from_iter(rows.into_iter().map(|row| {
        newest = newest.max(as_of(&row));
        (as_of(&row).or(newest), row)
    }));
    dated.sort_by_key(|&(as_of, _)| as_of);
    dated.into_iter().map(|(_, row)| row).collect()
}

impl SkillStatus {
    pub fn comparisons(&self) -> impl Iterator<Item = &ComparisonRow> {
        self.evals.iter().flat_map(|eval| &eval.comparison)
    }
}

impl EvalStatus {
    /// Of the latest run.
    pub fn score(&self) -> Option<f64> {
        self.latest.as_ref()?.score
    }

    fn new(id: &str, eval: Option<Eval>, rows: &[&ScoreRow]) -> Self {
        let is_together = |a: &&ScoreRow, b: &&ScoreRow| {
            a.run_id.is_some() && (&a.run_id, &a.arm) == (&b.run_id, &b.arm)
        };
        let required = eval.as_ref().and_then(|eval| eval.required_passes);
        let last_runs = rows.chunk_by(is_together).rev().take(TREND);
        let mut trend: Vec<Outing> = last_runs.map(|rows| Outing::new(rows, required)).collect();
        trend.reverse();
        let latest = trend.last().cloned();
        let counts = |dimension| eval.as_ref().is_none_or(|it| it.weights.counts(dimension));
        let ranked = latest.iter().flat_map(|latest| latest.dimension_scores.ranked());
        let weakest = ranked.filter(|&(dimension, score)| counts(dimension) && score < 1.0);
        let hashes =
            rows.last().and_then(|row| row.eval_hash.clone()).zip(eval.as_ref().map(Eval::hash));
        Self {
            id: id.to_owned(),
            threshold: eval.as_ref().map(|eval| eval.threshold),
            is_stale: hashes.is_some_and(|(then, now)| then != now),
            change: trend.last_chunk().and_then(|[old, new]| Some(tidy(new.score? - old.score?))),
            weakest: weakest.map(|(dimension, score)| Weakness { dimension, score }).next(),
            comparison: None,
            latest,
            trend,
        }
    }
}

impl Outing {
    pub fn day(&self) -> Option<&str> {
        self.timestamp.as_deref()?.get(..10)
    }

    fn new(rows: &[&ScoreRow], required_passes: Option<usize>) -> Self {
        let scores: Vec<Figures> = rows.iter().map(|row| row.scores()).collect();
        let count = |it| rows.iter().filter(|row| row.outcome.as_deref() == Some(it)).count();
        let pass_count = rows.iter().filter(|row| row.passed).count();
        Self {
            run_id: rows[0].run_id.clone(),
            timestamp: rows[0].timestamp.clone(),
            as_of: rows[0].as_of,
            arm: rows[0].arm.clone(),
            model: rows[0].model_used.clone(),
            score: mean(rows.iter().filter_map(|row| row.weighted_total)),
            pass_count,
            trial_count: rows.len(),
            crashed_count: count("crashed"),
            unjudged_count: count("unjudged"),
            passed: pass_count >= required_passes.unwrap_or(rows.len()),
            dimension_scores: Figures::mean(scores.iter()),
        }
    }
}
