//! The rolling cap: which cases run when there are too many, and which leave to make room.

use std::cmp::Ordering;
use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use super::{Case, Kind};

/// How a case has fared in the recorded results.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Record {
    pub missed: usize,
    pub examined: usize,
}

/// Each case's record, by name.
pub type Records = HashMap<String, Record>;

/// The order in which cases get a place in the exam: missed before seeded, newer before older.
pub(super) fn precedence(a: &Case, b: &Case) -> Ordering {
    (a.kind, b.added, &a.name).cmp(&(b.kind, a.added, &b.name))
}

/// The order in which cases leave: the oldest seeded, then the missed case that teaches least.
pub fn departures<'a>(cases: impl Iterator<Item = &'a Case>, records: &Records) -> Vec<&'a Case> {
    let miss_rate = |case: &Case| match (case.kind, records.get(&case.name)) {
        (Kind::Seeded, _) => f64::NEG_INFINITY,
        (Kind::Missed, Some(record)) if record.examined > 0 => {
            record.missed as f64 / record.examined as f64
        }
        (Kind::Missed, _) => f64::INFINITY,
    };
    let mut cases: Vec<&Case> = cases.collect();
    cases.sort_by(|a, b| {
        miss_rate(a).total_cmp(&miss_rate(b)).then((a.added, &a.name).cmp(&(b.added, &b.name)))
    });
    cases
}

/// The cases that must leave for `arrivals` new ones of one kind. A case that the human `named`
/// goes before the others of its kind.
pub fn displaced<'a>(
    mut departures: Vec<&'a Case>,
    cap: usize,
    (kind, arrivals): (Kind, usize),
    named: &[String],
) -> Result<Vec<&'a Case>> {
    // A set that is already over its cap does not grow, and is not pruned unasked either.
    let needed = (departures.len() + arrivals).saturating_sub(cap).min(arrivals);
    if let Some(name) = named.iter().find(|&name| departures.iter().all(|case| case.name != *name))
    {
        bail!("the set has no usable case called {name}; `evals list` shows the names");
    }
    departures.sort_by_key(|case| (case.kind == Kind::Missed, !named.contains(&case.name)));
    departures.truncate(needed);
    ensure!(
        kind == Kind::Missed || departures.iter().all(|case| case.kind == Kind::Seeded),
        "the set is full of missed cases, and a seeded case never displaces one; \
         raise --cap to add it"
    );
    if let Some(name) = named.iter().find(|&name| departures.iter().all(|case| case.name != *name))
    {
        let going: Vec<&str> = departures.iter().map(|case| case.name.as_str()).collect();
        match going.as_slice() {
            [] => bail!("no case has to leave the set, so {name} stays; leave out --displace"),
            going => bail!(
                "{name} does not have to leave: {} goes first; give that to --displace",
                going.join(", ")
            ),
        }
    }
    Ok(departures)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(name: &str, day: u32) -> Case {
        let kind = &name[..6];
        let file = format!(
            "# T\nKind: {kind}\nAdded: 2026-01-{day:02}\n\
             ## Diff\n```diff\n+x\n```\n## Must name\n- P1 · f · y\n"
        );
        crate::cases::Reading::new(name, &file).case.unwrap()
    }

    fn names(cases: &[&Case]) -> String {
        cases.iter().map(|case| case.name.as_str()).collect::<Vec<_>>().join(" ")
    }

    fn set() -> (Vec<Case>, Records) {
        let cases = [
            ("missed-new", 1),
            ("missed-hard", 2),
            ("missed-easy", 4),
            ("missed-easy-old", 3),
            ("seeded-a", 6),
            ("seeded-b", 5),
        ];
        let records = [
            ("missed-hard", 2, 3),
            ("missed-easy", 3, 12),
            ("missed-easy-old", 1, 4),
            ("missed-new", 0, 0),
            ("seeded-b", 9, 9),
        ];
        (
            cases.map(|(name, day)| case(name, day)).into(),
            records
                .map(|(name, missed, examined)| (name.to_owned(), Record { missed, examined }))
                .into(),
        )
    }

    #[test]
    fn seeded_cases_leave_first_and_unexamined_ones_last() {
        let (cases, records) = set();
        assert_eq!(
            names(&departures(cases.iter(), &records)),
            "seeded-b seeded-a missed-easy-old missed-easy missed-hard missed-new"
        );
    }

    #[test]
    fn only_as_many_leave_as_arrive_and_the_human_may_pick_within_the_kind() {
        let (cases, records) = set();
        let leaving = |cap, arrivals, named: &[&str]| {
            let named: Vec<String> = named.iter().map(|&name| name.into()).collect();
            let leaving = displaced(departures(cases.iter(), &records), cap, arrivals, &named);
            leaving.map_or_else(|error| error.to_string(), |cases| names(&cases))
        };
        assert_eq!(leaving(7, (Kind::Missed, 1), &[]), "");
        assert_eq!(leaving(3, (Kind::Missed, 1), &[]), "seeded-b");
        assert_eq!(leaving(6, (Kind::Missed, 3), &[]), "seeded-b seeded-a missed-easy-old");
        assert_eq!(leaving(6, (Kind::Seeded, 1), &["seeded-a"]), "seeded-a");
        assert!(leaving(6, (Kind::Seeded, 3), &[]).contains("never displaces"));
        assert!(leaving(6, (Kind::Missed, 1), &["missed-easy"]).contains("seeded-b goes first"));
        assert!(leaving(7, (Kind::Missed, 1), &["seeded-a"]).contains("no case has to leave"));
        assert!(
            leaving(6, (Kind::Missed, 1), &["nothing"]).contains("no usable case called nothing")
        );
    }
}
