//! Skill runs and status as `--json` gives them.
//! Programs read these fields: add to them, and rename none.

use std::path::Path;

use chrono::SecondsFormat;
use serde_json::{Map, Value, json};

use crate::skills::files::PatternRow;
use crate::skills::learning::{Round, kept_pattern, revision};
use crate::skills::status::Status;
use crate::skills::{Arm, Comparison, Fate, Grade, Purpose, Run, Tally, trace};
use crate::stats::{pass_at_k, pass_hat_k};
use crate::ui::json::{FORMAT, candidate, cost};

/// `sequels` are the runs that crystallized its evals.
pub fn run<'a>(run: &Run, sequels: impl Iterator<Item = &'a Run>) -> Value {
    let mut json = alone(run);
    json["crystallized"] = sequels.map(alone).collect();
    json
}

fn alone(run: &Run) -> Value {
    let with = run.tallies(Arm::WithSkill);
    let mut json = json!({
        "format": FORMAT,
        "id": run.id,
        "state": if run.is_recorded { "recorded" } else { "calling" },
        "passed": run.is_recorded && run.has_passed(),
        "succeeded": run.is_recorded && run.has_succeeded(),
        "agent": candidate(&run.cast.agent),
        "judge": candidate(&run.cast.judge),
        "served_by": run.served_by.as_ref().map(|[agent, judge]| json!({
            "agent": agent,
            "judge": judge,
        })),
        "seed": run.plan.settings.seed,
        "progress": { "finished": run.finished_calls(), "calls": run.plan.most_calls() },
        "stopped": run.stopped,
        "cost": {
            "agent": cost(&run.costs.agent),
            "judge": cost(&run.costs.judge),
            "writer": cost(&run.costs.writer),
            "all": cost(&run.costs.all),
        },
        "evals": tallies(run, &with),
    });
    match run.plan.purpose {
        Purpose::Gate { .. } => {}
        Purpose::Improve { .. } => {
            let is_waiting = run.is_recorded && run.kept().is_some() && !run.is_applied;
            let proposal = is_waiting.then(|| revision::proposal_file(&run.plan.subject().skill));
            (json["rounds"], json["applied"]) = (rounds(run), json!(run.is_applied));
            json["proposal"] = json!(proposal.as_deref().map(Path::to_string_lossy));
        }
        Purpose::Crystallize(_) => {
            let created = run.plan.created.to_rfc3339_opts(SecondsFormat::Secs, true);
            (json["rounds"], json["pattern"]) = (rounds(run), json!(kept_pattern(run, &created)));
        }
        Purpose::Compare => {
            let without = run.tallies(Arm::WithoutSkill);
            json["without_skill"] = tallies(run, &without);
            json["comparison"] = comparison(&without, &with);
        }
    }
    json
}

fn rounds(run: &Run) -> Value {
    let round = |round: Round| {
        let mut json = json!(round.ruling);
        json["round"] = json!(round.number);
        json["summary"] = json!(round.draft.map(|draft| &draft.summary));
        json["evals"] =
            round.draft.map(|_| tallies(run, &run.tallies(Arm::Draft(round.number)))).into();
        json
    };
    run.rounds().into_iter().map(round).collect()
}

/// For a trace that has been crystallized before.
pub fn pattern(pattern: &PatternRow) -> Value {
    json!({ "format": FORMAT, "pattern": pattern })
}

fn tallies(run: &Run, tallies: &[Tally]) -> Value {
    let tally = |tally: &Tally| {
        let (trials, passes) = (tally.grades.len(), tally.passes());
        let by_k = |chance: fn(usize, usize, usize) -> f64| -> Map<String, Value> {
            (1..=trials).map(|k| (k.to_string(), chance(trials, passes, k).into())).collect()
        };
        json!({
            "eval_id": tally.eval.id,
            "name": tally.eval.name,
            "skill": tally.eval.skill,
            "passed": tally.has_passed(),
            "threshold": tally.eval.threshold,
            "required_passes": tally.eval.required_passes.unwrap_or(trials),
            "pass_count": passes,
            "trial_count": trials,
            "crashed_count": tally.count(Fate::Crashed),
            "unjudged_count": tally.count(Fate::Unjudged),
            "pass_at_k": by_k(pass_at_k),
            "pass_hat_k": by_k(pass_hat_k),
            "score": tally.score(),
            "dimension_scores": tally.scores(),
            "weak_dimensions": tally.weak().iter().map(|(it, _)| it).collect::<Vec<_>>(),
            "tokens": tally.tokens(),
            "trials": tally.grades.iter().map(|grade| trial(run, grade)).collect::<Value>(),
        })
    };
    tallies.iter().map(tally).collect()
}

fn trial(run: &Run, grade: &Grade) -> Value {
    let mut trial = trace::result(grade);
    trial["trial"] = json!(grade.trial.number);
    trial["trace_id"] = json!(run.trace_id(grade.at));
    trial["trace"] = json!(run.trace_file(grade.at).to_string_lossy());
    trial
}

fn comparison(old: &[Tally], new: &[Tally]) -> Value {
    let evals: Vec<Comparison> =
        old.iter().zip(new).map(|(a, b)| Comparison::of_eval(a, b)).collect();
    let by_id = new.iter().zip(&evals).map(|(tally, it)| (tally.eval.id.clone(), json!(it)));
    json!({ "skill": Comparison::of_skill(&evals), "evals": by_id.collect::<Map<_, _>>() })
}

pub fn status(status: &Status) -> Value {
    json!({ "format": FORMAT, "skills": status.skills, "problems": status.problems })
}
