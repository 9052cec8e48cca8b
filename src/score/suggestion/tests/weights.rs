//! What counts as evidence, and what counts for more. No test here pins a number.

use super::*;

#[test]
fn a_lone_defect_may_be_fixed_in_another_file() {
    let mut case = sample("room-booking");
    case.defects[0].place = "caller.py book".into();
    assert_eq!(Target::new(&case, &case.defects[0]).changed.len(), 2);
}

fn leak_in(place: &str) -> Target<'_> {
    Target { place, what: "closeIdleSocket leaks", changed: vec![], lines: vec![] }
}

#[test]
fn naming_the_function_is_no_evidence() {
    let findings = [finding("closeIdleSocket is slow")];
    assert_eq!(evidence(&leak_in("pool.rs closeIdleSocket"), &findings), [0.0]);
    assert!(rank(&leak_in("pool.rs"), &findings).names_it);
}

#[test]
fn the_right_place_parts_findings_with_no_evidence_and_never_outweighs_a_match() {
    let target = leak_in("net/pool.rs Pool closeIdleSocket");
    let there = || finding("net/pool.rs Pool closeIdleSocket · the name misleads");
    assert_eq!(rank(&target, &[finding("a.py · it is slow"), there()]).order, [1, 0]);
    let findings = [
        there(),
        finding("a.py · it leaks"),
        finding("a.py · it leaks memory, handles and threads"),
    ];
    assert_eq!(rank(&target, &findings).order, [1, 2, 0]);
}

#[test]
fn what_stands_before_the_dot_is_a_place_if_it_is_short_or_the_shorter_part() {
    for (text, place) in [
        ("pool.rs Pool close · leaks", "pool.rs Pool close"),
        (
            "close and drop in pool.rs · the socket leaks on every timeout",
            "close and drop in pool.rs",
        ),
        ("the socket leaks on timeout · pool.rs", ""),
        ("the socket leaks on timeout · so the descriptors run out", ""),
    ] {
        assert_eq!(split(text).0, place);
    }
}

#[test]
fn a_verb_and_its_undoing_share_a_term() {
    let likeness = |a, b| Likeness::among([a, b]).of(0, 1);
    assert_eq!(likeness("unquoted", "quotes"), 1.0);
    assert_eq!([likeness("uninstall", "install"), likeness("reloaded", "loaded")], [0.0; 2]);
}

#[test]
fn a_shared_term_counts_for_more_the_rarer_it_is() {
    let mut corpus = Corpus::default();
    let bags =
        ["socket pool", "socket cache", "pool cache", "pool cache"].map(|text| corpus.add(text));
    let [ours, rare, common, _] = bags.map(|bag| corpus.weigh(bag));
    assert!(ours.cosine(&rare) > ours.cosine(&common));
}

#[test]
fn a_term_counts_for_more_when_it_is_repeated() {
    let mut corpus = Corpus::default();
    let bags = ["socket socket pool", "socket", "pool"].map(|text| corpus.add(text));
    let [ours, repeated, single] = bags.map(|bag| corpus.weigh(bag));
    assert!(ours.cosine(&repeated) > ours.cosine(&single));
}

#[test]
fn a_clue_is_the_planted_spot_its_line_or_the_word_that_changed() {
    let clues = Clues::new(&Target {
        place: "pool.rs",
        what: "the size is capped with min, not max",
        changed: vec!["size = min(size, cap)", "size = max(size, cap)"],
        lines: vec![40],
    });
    let points = |text: &str, detail: &str| {
        let (text, detail) = (text.into(), detail.into());
        clues.weigh(&Finding { severity: Severity::P1, line: 1, text, detail })
    };
    for text in ["min is wrong", "pool.rs:40 · wrong", "line 40 is wrong", "see #L40"] {
        assert!(points(text, "") > 0.0, "{text}");
    }
    assert!(points("wrong", "See `min( size`.") > 0.0);
    for text in ["the size is wrong", "pool.rs:400 · wrong", "40 rows are lost"] {
        assert_eq!(points(text, "See `cap`."), 0.0, "{text}");
    }
}

#[test]
fn a_quotation_is_found_whatever_its_spacing_and_only_with_its_whole_operator() {
    let changed = vec!["if used <= cap {", "if used < cap {"];
    let clues = Clues::new(&Target { place: "", what: "one too many", changed, lines: vec![] });
    assert!(clues.weigh(&finding("`used`<=`cap`")) > 0.0);
    assert_eq!(clues.weigh(&finding("used >= cap")), 0.0);
}

#[test]
fn only_a_slip_in_a_bound_is_named_by_the_word_boundary() {
    let is_clue = |planted, clean| {
        let changed = vec![planted, clean];
        let clues = Clues::new(&Target { place: "", what: "wrong", changed, lines: vec![] });
        clues.weigh(&finding("the boundary is off")) > 0.0
    };
    assert!(is_clue("a > b", "a >= b") && !is_clue("a && b", "a || b"));
}

#[test]
fn overlap_is_a_share_of_the_shorter_text() {
    let mut corpus = Corpus::default();
    let [short, long] = ["socket leak", "socket pool cache"].map(|text| corpus.bag([text]));
    assert_eq!(long.overlap(&short), 0.5);
}

#[test]
fn a_closer_match_elsewhere_comes_before_a_looser_one_in_the_right_place() {
    let target =
        Target { what: "the socket leaks on timeout", ..leak_in("net/pool.rs Pool close") };
    let findings = [
        finding("net/pool.rs Pool close · the socket leaks"),
        finding("a.py · the socket leaks on timeout"),
    ];
    assert!(rank(&target, &findings[..1]).names_it);
    assert_eq!(rank(&target, &findings).order, [1, 0]);
}

#[test]
fn of_two_findings_with_no_evidence_the_serious_one_comes_first() {
    let minor = Finding { severity: Severity::P2, ..finding("it is slow") };
    let ranking = rank(&leak_in("pool.rs"), &[minor, finding("it hangs")]);
    assert_eq!(ranking, Ranking { order: vec![1, 0], names_it: false });
}

#[test]
fn a_slip_that_only_drops_a_word_has_no_two_sides_to_quote() {
    let changed = vec!["rows = load()", "rows = await load()"];
    let clues = Clues::new(&Target { place: "", what: "wrong", changed, lines: vec![] });
    assert_eq!(clues.weigh(&finding("the `await` above splits names at ` `")), 0.0);
}
