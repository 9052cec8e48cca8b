//! A skill run as JUnit XML. A test case is an eval, so the failures are those of the gate.

use super::run::faults;
use super::score;
use crate::skills::{Run, Tally};
use crate::text;

pub fn report(run: &Run) -> String {
    let tallies = run.tallies(run.standing_arm());
    let all = |kind| tallies.iter().filter(|tally| problem(tally) == Some(kind)).count();
    let (tests, failures, errors) = (tallies.len(), all("failure"), all("error"));
    let counts = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}""#);
    let cases: String = tallies.iter().map(|tally| case(run, tally)).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"evals skill\" {counts}>\n  \
         <testsuite name=\"{}\" timestamp=\"{}\" {counts}>\n{cases}  </testsuite>\n</testsuites>\n",
        escape(&run.id),
        run.plan.created.format("%Y-%m-%dT%H:%M:%S"),
    )
}

/// The name of the element that tells of it.
fn problem(tally: &Tally) -> Option<&'static str> {
    if tally.is_settled() { (!tally.has_passed()).then_some("failure") } else { Some("error") }
}

fn case(run: &Run, tally: &Tally) -> String {
    let (mut traces, mut reasons, mut milliseconds) = (String::new(), String::new(), 0);
    for grade in &tally.grades {
        let (number, trace) = (grade.trial.number, run.trace_id(grade.at));
        traces += &format!("Trial {number}: {}, trace {trace}\n", score(grade.total));
        reasons
            .extend(faults(tally, grade).iter().map(|fault| format!("Trial {number}: {fault}\n")));
        milliseconds += grade.effort.duration_ms;
    }
    let problem = problem(tally).map(|kind| {
        let (passes, trials, reasons) = (tally.passes(), tally.grades.len(), escape(&reasons));
        format!("      <{kind} message=\"{passes} of {trials} trials passed\">{reasons}</{kind}>\n")
    });
    format!(
        "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3}\">\n{}      \
         <system-out>{}</system-out>\n    </testcase>\n",
        escape(tally.eval.skill.as_deref().unwrap_or("evals")),
        escape(&tally.eval.id),
        milliseconds as f64 / 1e3,
        problem.unwrap_or_default(),
        escape(&traces),
    )
}

/// XML 1.0 has no way at all to spell a control character, U+FFFE or U+FFFF.
fn escape(text: &str) -> String {
    let spellable = text::inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;")];
    entities.iter().fold(spellable, |text, (sign, entity)| text.replace(sign, entity))
}
