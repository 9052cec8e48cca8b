//! Where the closing list ends, and what counts as an entry of it.

use super::*;

fn listed(list: &str) -> Review {
    Review::read(&format!("## Final findings\n{list}"))
}

#[track_caller]
fn assert_listed(lists: &[(&str, &[&str])]) {
    for &(list, expected) in lists {
        assert_read(&[(&format!("## Final findings\n{list}"), expected)]);
    }
}

#[test]
fn the_list_starts_after_its_preamble_and_ends_where_the_reply_moves_on() {
    assert_listed(&[
        ("Here they are.\n\nIn order of weight.\n- P1 · pool.rs:40 · Socket leaks", PLACED),
        ("- P1 · pool.rs:40 · Socket leaks\n## Notes\n- Tidy", PLACED),
        ("- P1 · pool.rs:40 · Socket leaks\n\n---\n- Tidy", PLACED),
        ("P1 · pool.rs:40 · Socket leaks\n## Notes\n- Tidy", PLACED),
        ("None.\n\nThanks.\n- Tidy", &[]),
    ]);
}

#[test]
fn an_entry_that_cannot_be_read_is_doubted_after_one_that_can() {
    for rest in ["- P1", "\nFix: index it\n- the socket leaks", "\n  It scans.\n- the socket leaks"]
    {
        let review = listed(&format!("- P2 · a.rs · Slow\n{rest}"));
        assert_eq!(review.doubt, Some(Doubt::Unrecognised), "{rest:?}");
    }
    let on_the_heading = Review::read("## Final findings: P2 · a.rs · Slow\n- the socket leaks");
    assert_eq!(on_the_heading.doubt, Some(Doubt::Unrecognised));
}

#[test]
fn an_entry_in_the_form_that_we_ask_for_counts_however_little_it_says() {
    assert_listed(&[
        ("- P1 · merge · must wait", &["P1 merge · must wait"]),
        ("- P1 · none, so the cap is ignored", &["P1 none, so the cap is ignored"]),
        ("- Socket leaks\n  - on timeout\n  - Severity: P1", LEAK),
        ("P0: none. P1: Socket leaks", LEAK),
    ]);
    assert_eq!(listed("- P1 · 2").findings, []);
}

#[test]
fn a_list_may_say_in_other_words_that_there_is_nothing() {
    assert_listed(&[
        ("- P1 · none", &[]),
        ("- P1: none, the retry path holds", &[]),
        ("I did not find any issues.", &[]),
    ]);
}

#[test]
fn a_doubt_says_what_is_wrong_with_the_list() {
    let said = |reply| Review::read(reply).doubt.unwrap().to_string();
    assert_eq!(said("Fine."), "The reply has no findings list that can be read in full.");
    assert_eq!(
        said("- P1: Socket leaks\n## Final findings\n- none"),
        "The reply's body holds 1 P0/P1 finding that its closing list lacks."
    );
}

#[test]
fn words_that_only_resemble_a_rating_raise_no_doubt() {
    for body in ["Priority 3: a name misleads", "Promote it to P1 if so.", "It may count as P0/P1."]
    {
        assert_read(&[(&format!("{body}{NONE}"), &[])]);
    }
}

#[test]
fn an_unrated_entry_is_doubted_before_a_rated_one_too() {
    let review = listed("- the socket leaks on timeout\n- P2 · a.rs · Slow");
    assert_eq!(review.doubt, Some(Doubt::Unrecognised));
}
