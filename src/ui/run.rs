//! A run as `run`, `resume` and `show` print it: the table, then its scores or what is still open.

use super::{Rows, item, table};
use crate::exam::{Answer, Reached, Run, Scored, Sheet, State};
use crate::journal::Journal;
use crate::results::ArmResult;
use crate::score::{Comparison, Mark};
use crate::text::{self, count};

pub fn report(run: &Run) -> String {
    let heading = Rows::new(format!("Run {} · {} · {}", run.id, run.plan.identity(), run.state()));
    if run.state() == State::Calling {
        return format!("{heading}{}", progress(run));
    }
    let sheet = run.sheet();
    let scored = sheet.scored();
    let table = table::grid(&sheet, scored.is_some());
    let mut rows = Rows::default();
    match &scored {
        Some(scored) => scores(&mut rows, run, scored),
        None => cost(rows.add("Open", open_marks(&sheet)), run),
    }
    let parts = [format!("{heading}\n{table}"), remarks(&sheet).to_string(), rows.to_string()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn progress(run: &Run) -> Rows {
    let mut rows = Rows::default();
    rows.add("Calls", calls_so_far(run));
    cost(rows.add_all("Stopped", &run.stopped), run);
    rows
}

/// "3 of 20 finished; none is running"
pub(super) fn calls_so_far(run: &Run) -> String {
    let going =
        if Journal::is_busy(&run.folder) { "the rest are under way" } else { "none is running" };
    format!("{} of {} finished; {going}", run.finished_calls(), run.plan.calls.len())
}

/// The alarms in their own words, and why calls failed.
fn remarks(sheet: &Sheet) -> Rows {
    let mut rows = Rows::default();
    for alarm in &sheet.alarms {
        let mark = item::alarm_standing(alarm);
        rows.add(
            alarm.id,
            format!(
                "{} ({mark}): {}",
                alarm.case.name,
                text::excerpt(&item::alarm_text(alarm), 300)
            ),
        );
    }
    let failures = sheet.answers.iter().filter_map(|(call, answer)| match answer {
        Answer::FailedTwice(why) => {
            Some(format!("{}, {} diff: {}", call.case, call.diff, text::excerpt(why, 200)))
        }
        _ => None,
    });
    rows.add_all("Failed twice", failures);
    rows
}

/// "2 defects and 1 alarm. A suggestion is …"
pub(super) fn open_marks(sheet: &Sheet) -> String {
    let defects = sheet.defects.iter().filter(|item| item.mark.is_none()).count();
    let alarms = sheet.alarms.iter().filter(|item| item.mark.is_none()).count();
    format!(
        "{} and {}. Only marks score, not suggestions.",
        count(defects, "defect"),
        count(alarms, "alarm")
    )
}

fn scores(rows: &mut Rows, run: &Run, Scored { arms, comparison, outcome }: &Scored) {
    let mut each = |label: &str, value: &dyn Fn(&ArmResult) -> String| {
        let in_arm = |arm: &ArmResult| {
            if arms.len() > 1 { format!("{}: {}", arm.score.arm, value(arm)) } else { value(arm) }
        };
        rows.add_all(label, arms.iter().map(in_arm));
    };
    each("Recall", &|arm| arm.score.recall_by_kind());
    each("Interval", &|arm| arm.score.interval_in_words());
    each("False alarms", &|arm| arm.score.alarms_in_words());
    each("Instructions", &|arm| arm.instructions.to_string());
    if let Some(comparison) = comparison {
        shifts(rows, comparison);
    }
    cost(rows, run);
    rows.add("Served by", run.served_by()).add("Verdict", outcome);
}

fn cost(rows: &mut Rows, Run { spend, .. }: &Run) {
    rows.add("Cost", format!("{} · {}", spend.price(), spend.tokens()))
        .add("Latency", spend.latency());
}

pub(super) fn shifts(rows: &mut Rows, Comparison { recall, false_alarms }: &Comparison) {
    rows.add_all("Change", [format!("recall {recall}"), format!("false alarms {false_alarms}")]);
}

/// What became of a recording, or the commands that take the run on.
pub fn next_steps(run: &Run) -> String {
    let on = format!("--run {}", run.id);
    let retry = match run.failed_calls() {
        0 => String::new(),
        failed => format!(
            "\nTo make the {} again first:\n  evals resume {on} --retry-failed",
            count(failed, "failed call")
        ),
    };
    match (run.state(), &run.reached) {
        (_, Some(Reached::Pushed(destination))) => {
            format!("Recorded, and pushed to {destination}.")
        }
        (_, Some(Reached::Stalled(why))) => format!(
            "The result is kept in RESULTS.md. {why}\nThen go on with:\n  evals resume {on}"
        ),
        (_, Some(Reached::Kept(how)))
            if run.recording.as_ref().is_some_and(|recording| recording.asked.push) =>
        {
            format!("Recorded. {how}")
        }
        (_, Some(Reached::Kept(how))) => {
            format!("Recorded. {how} To push it:\n  evals record {on}")
        }
        (State::Calling, _) if Journal::is_busy(&run.folder) => format!(
            "See how far the calls are, or wait for them:\n  evals show {on}\n  evals resume {on}"
        ),
        (State::Calling, _) => format!("Nothing is lost. Go on with:\n  evals resume {on}"),
        (State::Marking, _) => {
            let sheet = run.sheet();
            let first =
                sheet.open_items().next().map(|item| item.id().to_string()).unwrap_or_default();
            let unsuggested =
                sheet.defects.iter().filter(|item| item.mark.is_none() && item.doubt().is_some());
            let alarms = sheet.alarms.iter().filter(|item| item.mark.is_none());
            let defects =
                unsuggested.map(|item| format!(" {}=<F|L number, or {}>", item.id, Mark::None));
            let examples: String = defects
                .chain(alarms.map(|item| format!(" {}=<false|real>", item.id)))
                .take(2)
                .collect();
            format!(
                "Next a person marks each item (D1=F4, D2=none, D3=L12, A1=false, A2=real), and \
                 records:\n  \
                 evals show {on} {first}\n  evals mark {on}{examples} --rest suggested\n  \
                 evals record {on}\n\
                 On a terminal, `evals mark` alone shows one item a screen.{retry}"
            )
        }
        _ if run.recording.is_some() => {
            format!("Recording was interrupted. Go on with:\n  evals resume {on}")
        }
        _ => format!(
            "Every mark is in. To append the result, commit and push:\n  evals record {on}{retry}"
        ),
    }
}
