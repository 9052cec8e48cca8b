//! Suggestions on the sample cases.

mod weights;

use super::*;
use crate::cases::{Set, Severity, samples};

fn sample(name: &str) -> Case {
    let root = tempfile::tempdir().unwrap();
    samples::install(root.path()).unwrap();
    let set = Set::load(root.path(), 10).unwrap();
    set.usable().find(|case| case.name.ends_with(name)).unwrap().clone()
}

fn finding(text: &str) -> Finding {
    Finding { severity: Severity::P1, line: 1, text: text.into(), detail: String::new() }
}

/// A sample, a finding that names its defect in other words, and one about something else there.
const REWORDED: [(&str, &str, &str); 10] = [
    (
        "resume-download",
        "`last.end.min(chunk.end)` shrinks the range",
        "merged sorts a copy of all spans on every call, which is slow for large files",
    ),
    (
        "blocklist-reload",
        "ends with `return hosts, nil` even when reading broke off",
        "readHosts does not lower-case hosts, so lookups of mixed-case names fail",
    ),
    (
        "checkout-stock",
        "a declined payment skips the catch, leaving stock held (missing await)",
        "place does not validate quantities before it reserves stock",
    ),
    (
        "document-trash",
        "`user.suspended && user.workspaceId !== doc.workspaceId` denies too few",
        "canTrash throws when doc is null, since doc.workspaceId is read first",
    ),
    (
        "personal-coupons",
        "reference equality on Long fails for ids above 127",
        "usableBy ignores the expiry date, so an old coupon is accepted",
    ),
    (
        "download-links",
        "Date.now() gives milliseconds where seconds are expected, so links never expire",
        "createLink does not escape the path, so a crafted name adds query parameters",
    ),
    (
        "wallet-locks",
        "`let _ = self.locks.acquire(account)` holds nothing",
        "withdraw accepts an amount of zero and writes an empty ledger entry",
    ),
    (
        "release-pruning",
        "missing quotes around $release let a path with spaces split and delete other directories",
        "prune_releases sorts by name rather than by time, so the newest release may go",
    ),
    (
        "split-messages",
        "`_split(message, MAX_BODY)` makes datagrams too long",
        "encode does not reject a message that needs more than 255 fragments",
    ),
    (
        "room-booking",
        "back-to-back bookings conflict because of `start <= self.end`",
        "overlaps compares naive and aware datetimes, which raises TypeError",
    ),
];

#[test]
fn a_reworded_defect_is_suggested_and_its_neighbour_is_not() {
    let mut wrong = Vec::new();
    for (name, right, other) in REWORDED {
        let case = sample(name);
        let target = Target::new(&case, &case.defects[0]);
        let [right, other] =
            [right, other].map(|claim| finding(&format!("{} · {claim}", target.place)));
        let both = [other, right];
        let is_right = rank(&target, &both) == Ranking { order: vec![1, 0], names_it: true }
            && rank(&target, &both[1..]).names_it
            && !rank(&target, &both[..1]).names_it;

        wrong.extend((!is_right).then(|| (name, evidence(&target, &both))));
    }
    assert_eq!(wrong, []);
}

#[test]
fn a_target_has_both_versions_of_the_planted_line_and_keeps_to_its_own_file() {
    let mut case = sample("room-booking");
    let diff = |a: &str, b: &str| {
        format!(
            "--- a/x/a.py\n+++ b/x/a.py\n@@ -0,0 +7 @@\n+{a}\n\
             --- a/Makefile\n+++ b/Makefile\n@@ -0,0 +3 @@\n+{b}\n"
        )
    };
    case.diff = diff("a <= 1", "rm x");
    case.twin.as_mut().unwrap().diff = diff("a < 1", "rm y");
    let defect = |place: &str| Defect { place: place.into(), ..case.defects[0].clone() };
    case.defects = vec![defect("`x/a.py:7` f"), defect("Makefile clean"), defect("b.py g")];
    let known = |defect| {
        let target = Target::new(&case, defect);
        (target.changed, target.lines)
    };
    assert_eq!(known(&case.defects[0]), (vec!["a <= 1", "a < 1"], vec![7]));
    assert_eq!(known(&case.defects[1]), (vec!["rm x", "rm y"], vec![3]));
    assert_eq!(known(&case.defects[2]), (vec![], vec![]));
}

#[test]
fn severity_and_place_only_part_equal_matches() {
    let target = Target {
        place: "pool.rs close",
        what: "the socket leaks on timeout",
        changed: vec![],
        lines: vec![],
    };
    let minor = |text| Finding { severity: Severity::P2, ..finding(text) };
    let findings = [
        finding("pool.rs close · the name is misleading"),
        minor("net.rs open · the socket leaks on timeout"),
        minor("pool.rs close · the socket leaks on timeout"),
        finding("pool.rs close · the socket leaks on timeout"),
    ];
    assert_eq!(rank(&target, &findings), Ranking { order: vec![3, 2, 1, 0], names_it: true });
    assert_eq!(rank(&target, &[]), Ranking { order: vec![], names_it: false });
    assert_eq!(
        rank(&target, &[finding(""), finding("·")]),
        Ranking { order: vec![0, 1], names_it: false }
    );
}

#[test]
fn the_body_under_a_finding_counts_but_a_quotation_there_is_not_enough() {
    let case = sample("room-booking");
    let target = Target::new(&case, &case.defects[0]);
    let with = |detail: &str| [Finding { detail: detail.into(), ..finding("Wrong answer") }];
    assert!(
        rank(&target, &with("Touching intervals clash, so the next meeting is rejected.")).names_it
    );
    let aside = "Time zones are mixed here, and Python raises TypeError whenever naive and aware \
                 values meet in one comparison. Normalise both to UTC in the constructor.\n\
                 return start <= self.end";
    assert!(!rank(&target, &with(aside)).names_it);
}

#[test]
fn one_fault_in_other_words_is_the_same_and_another_in_that_place_is_not() {
    let leak = "src/pool.rs close · the socket is never closed on timeout, so descriptors leak";
    assert!(same_fault(leak, "pool.rs:40 Pool::close · a timeout leaks the socket"));
    assert!(same_fault(&format!("P1 · {leak}"), "Socket descriptor leaks after a timeout"));
    assert!(!same_fault(
        leak,
        "src/pool.rs close · the timeout is read in seconds, not milliseconds"
    ));
    assert!(!same_fault(leak, &leak.replace("pool.rs", "proxy.rs")));
    for (name, right, other) in REWORDED {
        assert!(!same_fault(right, other), "{name}");
    }
}

fn slip() -> Target<'static> {
    Target {
        place: "quota.rs admit",
        what: "the last allowed upload is refused",
        changed: vec!["if used + 1 < cap {", "if used + 1 <= cap {"],
        lines: vec![],
    }
}

#[test]
fn both_sides_of_a_slip_or_its_usual_name_are_enough() {
    let names_it = |claim| rank(&slip(), &[finding(&format!("quota.rs · {claim}"))]).names_it;
    for claim in ["has `<` for `<=`", "< should be <=", "off-by-one"] {
        assert!(names_it(claim), "{claim}");
    }
    assert!(!names_it("`<` mixes signed and unsigned"));
}

#[test]
fn a_serious_finding_that_names_the_defect_comes_before_a_closer_minor_one() {
    let minor = Finding { severity: Severity::P2, ..finding(slip().what) };
    let first = |claim| rank(&slip(), &[minor.clone(), finding(claim)]).order[0];
    assert_eq!([first("the boundary is wrong"), first("the counter overflows")], [1, 0]);
}
