//! Turning alarms that were marked real into new missed cases: one case a twin, and no defect
//! twice.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::{AlarmItem, Call, Sheet};
use crate::cases::{self, Case, Defect, Kind, Set, Severity};
use crate::results::Deposit;
use crate::score::{self, Arm, Mark};
use crate::text;

/// A defect that the set already holds for some case's twin.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Known {
    twin_of: String,
    /// The missed case whose diff is that twin.
    case: String,
    defect: String,
}

pub(super) fn known(cases: &[Case], set: &Set) -> Vec<Known> {
    let mut known = Vec::new();
    for (case, twin) in cases.iter().filter_map(|case| Some((case, case.twin.as_ref()?))) {
        for holder in
            set.usable().filter(|holder| holder.diff == twin.diff && holder.name != case.name)
        {
            known.extend(holder.defects.iter().map(|defect| Known {
                twin_of: case.name.clone(),
                case: holder.name.clone(),
                defect: words(defect),
            }));
        }
    }
    known
}

/// The case that already holds the defect which `finding` reports on the twin of `case`.
pub(super) fn holder<'a>(known: &'a [Known], case: &Case, finding: &str) -> Option<&'a str> {
    let is_it =
        |known: &&Known| known.twin_of == case.name && score::same_fault(&known.defect, finding);
    known.iter().find(is_it).map(|known| known.case.as_str())
}

/// A defect, and the calls that raised it.
struct Raised<'a> {
    defect: Defect,
    calls: Vec<&'a Call>,
}

/// The cases that recording would add to `set` as it is now.
pub(super) fn deposits(sheet: &Sheet, set: &Set, today: NaiveDate) -> Vec<Deposit> {
    let plan = &sheet.run.plan;
    let known = known(&plan.cases, set);
    let mut deposits: Vec<Deposit> = Vec::new();
    for case in &plan.cases {
        let real =
            sheet.alarms.iter().filter(|alarm| alarm.case.name == case.name && alarm.is_real());
        let mut raised: Vec<Raised> = Vec::new();
        for (call, defect) in
            real.flat_map(|alarm| defects(alarm).into_iter().map(|defect| (alarm.call, defect)))
        {
            // One reply does not report one defect twice, however alike two findings read.
            let is_same = |raised: &&mut Raised| {
                raised.defect == defect
                    || !raised.calls.contains(&call)
                        && score::same_fault(&words(&raised.defect), &words(&defect))
            };
            match raised.iter_mut().find(is_same) {
                Some(raised) => raised.calls.push(call),
                None if holder(&known, case, &words(&defect)).is_some() => {}
                None => raised.push(Raised { defect, calls: vec![call] }),
            }
        }
        let (Some(first), Some(twin)) = (raised.first(), &case.twin) else { continue };
        let named_all = |&arm: &Arm| {
            raised.iter().all(|raised| raised.calls.iter().any(|call| call.arm == arm))
        };
        let named_by = plan.arms.iter().map(|(arm, _)| arm).filter(named_all).collect();
        let is_taken = |name: &String| {
            set.entry(name).is_some() || deposits.iter().any(|deposit| deposit.case.name == *name)
        };
        let case = Case {
            name: names(case).find(|name| !is_taken(name)).unwrap_or_default(),
            title: text::excerpt(text::sentence(&first.defect.what).trim_end_matches('.'), 100),
            kind: Kind::Missed,
            source: case.source.clone(),
            added: Some(today),
            credit: format!(
                "missed by the author of {}; found by {} in run {}",
                case.name, plan.candidate.model, sheet.run.id
            ),
            context: case.context.clone(),
            diff: twin.diff.clone(),
            twin: None,
            defects: raised.into_iter().map(|raised| raised.defect).collect(),
        };
        deposits.push(Deposit { case, named_by });
    }
    deposits
}

/// `missed-<topic>-twin`, then the same with 2, 3 and so on.
fn names(case: &Case) -> impl Iterator<Item = String> {
    let topic = text::slug(&case.name);
    let topic = topic.strip_prefix(&format!("{}-", case.kind)).unwrap_or(&topic);
    let name = format!("missed-{topic}-twin");
    (1..).map(move |number| if number == 1 { name.clone() } else { format!("{name}-{number}") })
}

/// What a real alarm says is wrong. Where the alarm is a whole reply, that is the line that the
/// human pointed at, else the P0s and P1s outside its list, else its only line.
fn defects(alarm: &AlarmItem) -> Vec<Defect> {
    let script = alarm.script;
    let mark = alarm.mark.unwrap_or(Mark::Real);
    let said: Vec<(Severity, String)> =
        match (alarm.finding.or(script.finding(mark)), script.quote(mark), script.unlisted()) {
            (Some(finding), ..) => vec![(finding.severity, finding.text.clone())],
            (None, Some(line), _) => vec![(Severity::P1, line)],
            (None, None, []) => vec![(Severity::P1, script.reply.text.clone())],
            (None, None, unlisted) => {
                unlisted.iter().map(|finding| (finding.severity, finding.text.clone())).collect()
            }
        };
    let defect = |(severity, said): (Severity, String)| {
        let severity = severity.min(Severity::P1);
        let line = format!("{severity} · {}", text::escape(&text::excerpt(&said, 600), ""));
        let unworded = || Defect {
            severity,
            place: String::new(),
            what: "a fault that the reply rates but does not describe".into(),
        };
        cases::defect(&line).unwrap_or_else(|_| unworded())
    };
    said.into_iter().map(defect).collect()
}

fn words(defect: &Defect) -> String {
    format!("{} · {}", defect.place, defect.what).trim_start_matches(" · ").to_owned()
}
