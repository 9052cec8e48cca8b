//! A run as `--json` gives it. Programs read these fields: add to them, and rename none.

use serde_json::{Value, json};

use crate::exam::{AlarmItem, Answer, Call, DefectItem, Numbered, Reached, Run, Targets};
use crate::runner::{Candidate, Spend, Total};
use crate::score::Mark;

/// The version of every `--json` output.
pub const FORMAT: u32 = 1;

pub fn run(run: &Run) -> Value {
    let (sheet, plan) = (run.sheet(), &run.plan);
    let (scored, mut targets) = (sheet.scored(), Targets::default());
    let instructions = plan.arms.iter().map(|(arm, instructions)| {
        json!({
            "arm": arm,
            "file": instructions.origin,
            "hash": instructions.hash(),
            "version": instructions.version,
        })
    });
    let scores = scored.iter().flat_map(|scored| &scored.arms).map(|arm| &arm.score);
    let stalled = match &run.reached {
        Some(Reached::Stalled(why)) => Some(why),
        _ => None,
    };
    json!({
        "format": FORMAT,
        "id": run.id,
        "state": run.state(),
        "candidate": candidate(&plan.candidate),
        "defects": sheet.defects.iter().map(|item| defect(item, &mut targets)).collect::<Value>(),
        "alarms": sheet.alarms.iter().map(alarm).collect::<Value>(),
        "scores": Vec::from_iter(scores),
        "comparison": scored.as_ref().and_then(|scored| scored.comparison.as_ref()),
        "instructions": instructions.collect::<Value>(),
        "trials": plan.settings.trials,
        "seed": plan.settings.seed,
        "served_by": run.provenance,
        "progress": { "finished": run.finished_calls(), "calls": plan.calls.len() },
        "stopped": run.stopped.as_ref().or(stalled),
        "cost": cost(&run.spend),
        "calls": sheet.answers.iter().map(|&(key, answer)| call(key, answer)).collect::<Value>(),
        "block": run.recording.as_ref().map(|recording| &recording.block),
    })
}

fn defect<'a>(item: &DefectItem<'a>, targets: &mut Targets<'a>) -> Value {
    let (ranked, suggested) = item.ranked(targets);
    let finding = |&Numbered { number, finding }: &Numbered| {
        json!({
            "id": Mark::Finding(number),
            "severity": finding.severity,
            "text": finding.text,
            "line": finding.line,
        })
    };
    json!({
        "id": item.id,
        "case": item.call.case,
        "arm": item.call.arm,
        "trial": item.call.trial,
        "text": item.defect.to_string(),
        "findings": ranked.iter().map(finding).collect::<Value>(),
        "suggested": suggested,
        "mark": item.mark,
        "remark": item.mark.and_then(|mark| item.fate(mark).remark()),
    })
}

fn alarm(item: &AlarmItem) -> Value {
    json!({
        "id": item.id,
        "case": item.call.case,
        "arm": item.call.arm,
        "trial": item.call.trial,
        "severity": item.finding.map(|finding| finding.severity),
        "text": item.text(),
        "suggested": item.suggestion(),
        "mark": item.mark,
    })
}

fn call(Call { case, diff, arm, trial }: &Call, answer: Answer) -> Value {
    let (reply, failure) = match answer {
        Answer::Awaited => (None, None),
        Answer::FailedTwice(why) => (None, Some(why)),
        Answer::Script(script) => (Some(script.reply), None),
    };
    json!({
        "case": case, "diff": diff, "arm": arm, "trial": trial,
        "reply": reply.map(|reply| &reply.text),
        "latency_ms": reply.map(|reply| reply.latency_ms),
        "failed_twice": failure,
    })
}

pub fn candidate(Candidate { vendor, model, effort, server }: &Candidate) -> Value {
    json!({ "vendor": vendor, "model": model, "effort": effort, "cli": server.name() })
}

/// Null is unknown.
pub fn cost(spend: &Spend) -> Value {
    let tokens = |total: Total| total.known.map(|tokens| tokens as u64);
    json!({
        "usd": spend.cost_usd.known,
        "premium_requests": spend.premium_requests.known,
        "tokens_in": tokens(spend.tokens_in),
        "tokens_out": tokens(spend.tokens_out),
        "latency_median_ms": spend.latency_ms().map(|(median, _)| median),
        "latency_slowest_ms": spend.latency_ms().map(|(_, slowest)| slowest),
        "text": spend.to_string(),
    })
}
