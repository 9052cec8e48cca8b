//! Several runs at once: the list of them, and two side by side.

use serde_json::{Value, json};

use super::json::{FORMAT, cost};
use super::{Grid, Rows, run};
use crate::exam::compare::{Contender, SideBySide};
use crate::exam::{State, Summary};
use crate::score::{CaseTally, Score};

pub fn list(runs: &[Summary]) -> Grid {
    let mut grid = Grid::new(&["Run", "Candidate", "State", "Recall", "False"]);
    for run in runs {
        let state = match run.state {
            _ if run.is_discarded => "discarded".into(),
            State::Calling => format!("calling {}/{}", run.finished_calls, run.calls),
            state => state.to_string(),
        };
        let each_arm = |figure: fn(&Score) -> String| match run.scores.as_slice() {
            [] => "—".into(),
            scores => scores.iter().map(figure).collect::<Vec<_>>().join(" vs "),
        };
        let candidate = run.candidate.as_typed();
        let (recall, alarms) = (
            each_arm(|score| score.recall.to_string()),
            each_arm(|score| score.false_alarms.to_string()),
        );
        grid.add([&run.id, &candidate, &state, &recall, &alarms]);
    }
    grid.keep_whole(0, 20);
    grid
}

pub fn list_json(runs: &[Summary]) -> Value {
    let run = |run: &Summary| {
        json!({
            "id": run.id,
            "created": run.created,
            "state": run.state,
            "candidate": run.candidate,
            "progress": { "finished": run.finished_calls, "calls": run.calls },
            "scores": run.scores,
            "cost": cost(&run.spend),
            "finished": run.is_finished,
            "discarded": run.is_discarded,
        })
    };
    json!({ "format": FORMAT, "runs": runs.iter().map(run).collect::<Value>() })
}

pub fn side_by_side(SideBySide { first, second, comparison, left_out }: &SideBySide) -> String {
    let mut summary = Grid::new(&["", "First", "Second"]);
    let mut row = |label: &str, value: &dyn Fn(&Contender) -> String| {
        summary.add([label, &value(first), &value(second)])
    };
    row("Run", &|side| side.run.id.clone());
    row("Candidate", &|side| side.run.plan.identity().to_string());
    row("Served by", &|side| side.run.served_by());
    row("Recall", &|side| side.score.recall_by_kind());
    row("Interval", &|side| side.score.interval_in_words());
    row("False alarms", &|side| side.score.alarms_in_words());
    row("Calls", &|side| side.run.plan.calls.len().to_string());
    row("Cost", &|side| side.run.spend.price());
    row("Tokens", &|side| side.run.spend.tokens());
    row("Latency", &|side| side.run.spend.latency());
    summary.keep_whole(0, 12);

    let mut cases = Grid::new(&["Case", "First", "Second"]);
    let cell = |case: &CaseTally| match (case.clean_diffs, case.not_reviewed) {
        (0, 0) => format!("named {}", case.recall()),
        (_, 0) => format!("named {}, {} false", case.recall(), case.false_alarms),
        _ => format!("named {}, twin not reviewed", case.recall()),
    };
    for (one, other) in first.cases.iter().zip(&second.cases) {
        cases.add([one.name, &cell(one), &cell(other)]);
    }
    cases.keep_whole(0, 36);

    let mut rows = Rows::new("The second against the first, on the cases that both saw");
    run::shifts(&mut rows, comparison);
    rows.add_all(
        "Left out",
        (!left_out.is_empty())
            .then(|| format!("{} (cost and latency still cover them)", left_out.join(", "))),
    );
    format!("{summary}\n{cases}\n{rows}")
}

pub fn side_by_side_json(SideBySide { first, second, comparison, left_out }: &SideBySide) -> Value {
    let side = |Contender { run, score, .. }: &Contender| {
        json!({
            "id": run.id,
            "candidate": run.plan.identity(),
            "score": score,
            "cost": cost(&run.spend),
        })
    };
    json!({
        "format": FORMAT,
        "runs": [side(first), side(second)],
        "cases": first.cases.iter().map(|case| case.name).collect::<Value>(),
        "left_out": left_out,
        "comparison": comparison,
    })
}
