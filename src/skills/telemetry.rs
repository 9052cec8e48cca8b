//! What one run adds to the project's telemetry. What was not measured is null, never 0.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde::Serialize;

use super::learning;
use super::run::Run;
use super::tally::{Grade, Tally};
use crate::runner::{Cli, Server, Step};
use crate::stats::mean;

/// Of the trials with the skill as the run leaves it.
#[derive(Serialize)]
pub struct Cycle {
    run_id: String,
    timestamp: String,
    evals_run: usize,
    evals_passed: usize,
    evals_score: Option<f64>,
    crystallizations: usize,
    skill_refs_used: Option<BTreeSet<String>>,
    pub tool_rag_hits: Option<usize>,
    pub tool_rag_misses: Option<usize>,
    trajectory_prunes: Option<usize>,
    parallel_batches: Option<usize>,
    tokens_saved_by_crystallization: Option<f64>,
}

impl Cycle {
    pub fn of(run: &Run, timestamp: &str) -> Self {
        let mut tallies = run.tallies(run.standing_arm());
        tallies.retain(|tally| tally.is_settled());
        // An agent that printed no steps may have taken any.
        let traced = || {
            let grades = tallies.iter().flat_map(|tally| &tally.grades);
            grades.filter(|grade| !grade.effort.steps.is_empty())
        };
        let has_only_a_shell = run.cast.agent.server == Server::Cli(Cli::Codex);
        let steps_that = |hit| {
            let count = |grade: &Grade| {
                let rules = &run.plan.evals[grade.trial.eval].rules;
                let ruled = grade.effort.steps.iter().map(|it| rules.is_hit(it, has_only_a_shell));
                (rules.count() > 0).then(|| ruled.filter(|&it| it == Some(hit)).count())
            };
            total(traced().map(count))
        };
        let pattern = learning::kept_pattern(run, timestamp);
        Self {
            run_id: run.id.clone(),
            timestamp: timestamp.to_owned(),
            evals_run: tallies.len(),
            evals_passed: tallies.iter().filter(|tally| tally.has_passed()).count(),
            evals_score: mean(tallies.iter().filter_map(Tally::score)),
            crystallizations: pattern.iter().count(),
            skill_refs_used: traced()
                .next()
                .map(|_| traced().flat_map(|it| references(run, it)).collect()),
            tool_rag_hits: steps_that(true),
            tool_rag_misses: steps_that(false),
            trajectory_prunes: total(traced().map(|grade| Some(run.courses[grade.at].prunes))),
            parallel_batches: total(traced().map(|grade| batches(&grade.effort.steps))),
            tokens_saved_by_crystallization: pattern.and_then(|pattern| pattern.tokens_saved),
        }
    }
}

/// Of the counts that are known, if any is.
fn total(counts: impl Iterator<Item = Option<usize>>) -> Option<usize> {
    counts.flatten().reduce(|sum, count| sum + count)
}

/// The turns with several calls, if the steps tell their turns.
fn batches(steps: &[Step]) -> Option<usize> {
    let mut calls: HashMap<usize, usize> = HashMap::new();
    steps.iter().filter_map(|step| step.turn).for_each(|turn| *calls.entry(turn).or_default() += 1);
    (!calls.is_empty()).then(|| calls.values().filter(|&&calls| calls > 1).count())
}

/// The skill's references that a step which did not fail names, by their paths from the project's
/// root.
fn references(run: &Run, grade: &Grade) -> Vec<String> {
    let Some(installed) = run.plan.skill_of(&run.plan.evals[grade.trial.eval]) else {
        return Vec::new();
    };
    let steps = grade.effort.steps.iter().filter(|step| step.error.is_none());
    let named: String =
        steps.flat_map(|step| step.arguments.values()).map(|it| it.to_string()).collect();
    let drafted = run.draft_of(grade.trial.arm).and_then(|draft| draft.pattern.as_ref());
    let all = installed.references.keys().chain(drafted.map(|(path, _)| path));
    // A bare name, such as README.md, is the skill's only after its folder's.
    let spelled = |path: &Path| match path.iter().nth(1) {
        Some(_) => path.display().to_string(),
        None => Path::new(installed.folder.file_name().unwrap_or_default())
            .join(path)
            .display()
            .to_string(),
    };
    let used = all.filter(|path| named.contains(&spelled(path)));
    used.map(|path| installed.skill.path.join(path).display().to_string()).collect()
}
