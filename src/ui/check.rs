//! The answer of `evals check`, with all that a person needs to distrust it.

use serde_json::{Value, json};

use super::json::FORMAT;
use super::terminal::Stream;
use super::{Grid, Rows, advice, terminal};
use crate::exam::Instructions;
use crate::exam::check::{CaseCheck, Check};
use crate::results::{Identity, Recorded};
use crate::runner::seal_in_words;
use crate::text::{self, count};

pub fn text(check: &Check, candidate: &Identity, instructions: &Instructions) -> String {
    let answer = if check.passes() {
        "Yes: the bar is met by"
    } else {
        "No: the bar is not shown to be met by"
    };
    let mut rows = Rows::new(format!("{answer} {candidate}"));
    rows.add_all("Why", check.reasons.iter().map(|reason| text::sentence(reason)));
    rows.add("Instructions", instructions);
    rows.add("Recorded", format!("{} for this candidate", count(check.results, "result")));
    rows.add_all("Rests on", check.blocks().into_iter().map(provenance));
    let samples = check.cases.iter().filter(|case| case.is_sample).count();
    let samples = (samples > 0).then(|| {
        format!(
            "{samples} of the {} cases are the public sample cases, which a model may have seen",
            check.cases.len()
        )
    });
    rows.add_all("Samples", samples);
    let left_out =
        || format!("{} (skipped or over the cap; see `evals list`)", check.left_out.join(", "));
    rows.add_all(
        "Left out",
        (!check.left_out.is_empty()).then(left_out).as_deref().map(advice::completed),
    );
    rows.add_all("Examined", text::first_few(&check.others));

    let mut parts = vec![rows.to_string()];
    if check.results > 0 {
        let mut grid = Grid::new(&["Case", "Newest result", "Results with no fault"]);
        for case in &check.cases {
            let clean = (case.results > 0)
                .then(|| format!("{} of {}", case.results - case.faulty_results, case.results));
            grid.add([&case.case.name, &newest(case), &clean.unwrap_or("—".into())]);
        }
        grid.keep_whole(0, 36);
        parts.push(grid.to_string());
    }
    if let Some(block) = check.freehand {
        parts.push(format!(
            "This block is freehand, so it is shown and does not count:\n{}\n",
            terminal::block(block)
        ));
    }
    if check.cases.iter().any(|case| case.newest.is_err()) {
        let is_id = !candidate.model.contains(' ');
        let candidate = if is_id { candidate.as_typed() } else { "VENDOR MODEL EFFORT".into() };
        let advice = format!(
            "To call only the cases that lack a result:\n  evals run reviewer {candidate} --top-up"
        );
        parts.push(Stream::Out.wrap(&advice::completed(&advice), ""));
    }
    parts.join("\n")
}

fn provenance(block: &Recorded) -> String {
    let seal = seal_in_words(block.is_sealed);
    format!(
        "{} ({}) · {seal} · {} from suggestions in bulk",
        block.run,
        block.date,
        count(block.marks_in_bulk, "mark")
    )
}

fn newest(case: &CaseCheck) -> String {
    match case.newest {
        Err(gap) => gap.words().into(),
        Ok(evidence) if !evidence.faults().is_empty() => evidence.faults().join(", "),
        Ok(evidence) if evidence.case.is_deposit => "named: that run deposited it".into(),
        Ok(_) => "named".into(),
    }
}

pub fn json(check: &Check, candidate: &Identity, instructions: &Instructions) -> Value {
    let case = |case: &CaseCheck| {
        let evidence = case.newest.ok();
        json!({
            "name": case.case.name,
            "newest": newest(case),
            "run": evidence.map(|evidence| &evidence.block.run),
            "arm": evidence.map(|evidence| evidence.arm.arm),
            "results": case.results,
            "results_with_faults": case.faulty_results,
            "sample": case.is_sample,
        })
    };
    let block = |block: &Recorded| {
        json!({
            "run": block.run,
            "date": block.date,
            "sealed": block.is_sealed,
            "marks_in_bulk": block.marks_in_bulk,
        })
    };
    json!({
        "format": FORMAT,
        "meets_bar": check.passes(),
        "reasons": check.reasons,
        "candidate": candidate,
        "instructions": { "file": instructions.origin, "hash": instructions.hash() },
        "results": check.results,
        "rests_on": check.blocks().into_iter().map(block).collect::<Value>(),
        "cases": check.cases.iter().map(case).collect::<Value>(),
        "left_out": check.left_out,
        "freehand": check.freehand,
    })
}
