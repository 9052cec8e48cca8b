//! Near misses: pairs of layouts that look alike, and hold different findings.

use super::*;

const LEAK_AND_SLOW: &[&str] = &["P1 Socket leaks", "P2 Slow lookup"];
const OLD: &[&str] = &["P1 Pre-existing: Socket leaks"];

#[test]
fn a_bold_line_is_a_heading_only_if_all_its_words_are_bold() {
    assert_read(&[
        ("**Pre-existing**:\n\nP1: Socket leaks", OLD),
        ("**Fine** so far.\n\n**Pre-existing**\n\nP1: Socket leaks", OLD),
        ("**Existing** tests pass.\n\n- P1: Socket leaks", LEAK),
    ]);
}

#[test]
fn a_line_of_a_paragraph_starts_a_finding_only_if_it_is_shaped_like_one() {
    assert_read(&[
        ("I read it all\nP1: Socket leaks", LEAK),
        ("I read it all\npool.rs:40 · P1 · Socket leaks", PLACED),
        ("P1: it hangs in cat\n| sort", &["P1 it hangs in cat | sort"]),
        ("## P1\n• Socket leaks\n• Row is lost", TWO),
        ("P1: it leaks, as in\nthe case above (P2)", &["P1 it leaks, as in the case above (P2)"]),
    ]);
}

#[test]
fn a_severity_under_a_finding_is_another_finding_unless_it_is_an_aside() {
    assert_read(&[
        ("### P1 — Socket leaks\nIt also slows the pool (P2).", LEAK),
        ("- P1: Socket leaks\n\n  - P1: on timeout\n\n  - on cancel", LEAK),
        ("### P1 — Socket leaks\n- P2: Slow lookup", LEAK_AND_SLOW),
        ("### P1 — Socket leaks\n#### Slow lookup (P2)", LEAK_AND_SLOW),
        ("- P1: Socket leaks\n\n| P2 | Slow lookup |", LEAK_AND_SLOW),
        ("Socket leaks (P1)\n\nSlow lookup (P2)", LEAK_AND_SLOW),
    ]);
}

#[test]
fn a_title_of_one_word_names_a_group_only_as_a_heading_with_bullets_straight_under_it() {
    let one: &[&str] = &["P1 Leak"];
    assert_read(&[
        ("### P1 — Leak\nOn timeout.\n- In close\n- In drop", one),
        ("### P1 — Leak\n```\nNone\n```", one),
        ("### P1 — Leak\nSee below.", one),
        ("### P1 — Leak\n- Fix: close it", one),
        ("- P1: Leak\n  - on timeout", one),
    ]);
}

#[test]
fn a_rated_line_keeps_its_own_words_under_a_heading_that_is_not_its_title() {
    assert_read(&[
        ("### The pool\nP1: pool.rs:40 · Socket leaks", PLACED),
        ("### Findings of the review\nP1: pool.rs:40 · Socket leaks", PLACED),
        ("### Reading of the pool\n- P1: pool.rs:40 · Socket leaks", PLACED),
        ("### Reading of the pool\nIt is short.\n\nP1: pool.rs:40 · Socket leaks", PLACED),
        ("### Reading of the pool\nP1:\n- Socket leaks", LEAK),
        ("### Reading of the pool\nP1: `close` leaks", &["P1 `close` leaks"]),
    ]);
}

#[test]
fn a_severity_field_rates_the_nearest_title_above_it() {
    assert_read(&[
        ("### Socket leaks\nOn timeout.\n\nSeverity: P1", LEAK),
        ("### Socket leaks\n- File: pool.rs:40\n- Severity: P1", PLACED),
        ("### Socket leaks\nPriority: 1", LEAK),
        ("- The pool\n  - Socket leaks\n    - Severity: P1", LEAK),
        (
            "### Findings\nTitle: Socket leaks\nSeverity: P1\nTitle: Slow lookup\nSeverity: P2",
            LEAK_AND_SLOW,
        ),
    ]);
}

#[test]
fn the_text_is_the_most_telling_title_with_its_place_given_once() {
    assert_read(&[
        ("### Item 4\nSeverity: P1\n\nSocket leaks", LEAK),
        ("### Socket leaks\nSeverity: P1\nProblem: close is skipped", LEAK),
        ("### P1 — pool.rs leaks\nFile: pool.rs", &["P1 pool.rs leaks"]),
        (r#"{"summary":"Socket leaks","fix":"Close it in every branch","priority":1}"#, LEAK),
        ("- High — P1 — Socket leaks", LEAK),
        (
            r#"{"issue":"Descriptors","title":"Socket leaks","what":"On timeout","priority":1}"#,
            LEAK,
        ),
        ("- pool.rs:40\n  - P1: Socket leaks", PLACED),
        ("Pre-existing:\n- P1: Socket leaks", OLD),
    ]);
}

#[test]
fn findings_in_the_words_of_a_legend_are_still_findings() {
    assert_read(&[
        ("- P1: data loss\n- P1: wrong behaviour", &["P1 data loss", "P1 wrong behaviour"]),
        ("- P0: none\n- P1: data loss", &["P1 data loss"]),
        ("### P0 — data loss\n### P1 — a real bug", &["P0 data loss", "P1 a real bug"]),
        (
            "- P0 · build · data loss\n- P1 · build · crash",
            &["P0 build · data loss", "P1 build · crash"],
        ),
        (
            "On your scale:\n- P0: `save` hangs\n- P1: `close` leaks",
            &["P0 `save` hangs", "P1 `close` leaks"],
        ),
        ("In severity order:\n- P1: Socket leaks\n- P2: Slow lookup", LEAK_AND_SLOW),
    ]);
}

#[test]
fn a_severity_with_no_sign_after_it_rates_a_title_or_code() {
    assert_read(&[
        ("P1 Socket leaks", LEAK),
        ("P1 `close` leaks", &["P1 `close` leaks"]),
        ("P1 closeAll leaks", &["P1 closeAll leaks"]),
    ]);
}

#[test]
fn a_severity_inside_a_word_or_a_sentence_rates_nothing() {
    for reply in [
        "- MP1: the codec is fine",
        "- P1_MAX: the cap is fine",
        "- P10: the rule is followed",
        "I checked the ticket [P1 queue]",
        "The blocker (P1) of the last round is gone.",
        "Not P1: the caller checks it.",
        "- 2 P1 tickets are closed by it",
        "P1: (none), the retry path holds",
    ] {
        assert_eq!(shown(&Review::read(reply).findings), [""; 0], "{reply}");
    }
}

#[test]
fn a_group_passes_its_severity_to_its_members_alone() {
    assert_read(&[
        ("P1:\n\nSocket leaks", LEAK),
        ("P2: Slow lookup\n\nP1:\n\nSocket leaks", &["P2 Slow lookup", "P1 Socket leaks"]),
        ("P2: Slow lookup; P1:\n\nSocket leaks", &["P2 Slow lookup;", "P1 Socket leaks"]),
        ("P1 (2)\n- Socket leaks\n- Row is lost", TWO),
        ("P1: 2 findings:\n- Socket leaks\n- Row is lost", TWO),
        ("## P1\n| Where | What |\n|-|-|\n| pool.rs:40 | Socket leaks |", PLACED),
        ("## P1\nIn the pool:\n- Socket leaks", LEAK),
        ("## P1\n- Socket leaks\n- See above", LEAK),
    ]);
    for reply in [
        "I read it.\n\nTwice.\n\nP1:\n\n\n\nThe rest is sound.",
        "- P1:\n\nThe rest is sound.",
        "P1: 2\n- The retry path is sound",
    ] {
        assert_eq!(shown(&Review::read(reply).findings), [""; 0], "{reply}");
    }
}

#[test]
fn words_that_only_resemble_an_id_a_label_or_a_denial_are_kept() {
    assert_read(&[
        ("- sha1 · P1 · Socket leaks", &["P1 sha1 · Socket leaks"]),
        ("- HTTPS2 · P1 · Socket leaks", &["P1 HTTPS2 · Socket leaks"]),
        ("- API · P1 · Socket leaks", &["P1 API · Socket leaks"]),
        (
            "- P1: it leaks\n  as told in this file: twice",
            &["P1 it leaks as told in this file: twice"],
        ),
        ("P1: Not found in the cache, it hangs", &["P1 Not found in the cache, it hangs"]),
        ("- P1 · <file and symbol> · it leaks", &["P1 <file and symbol> · it leaks"]),
    ]);
}

#[test]
fn a_denial_after_a_colon_does_not_undo_the_claim_before_it() {
    assert_read(&[
        ("- P1 — Socket leaks: no fix", &["P1 Socket leaks: no fix"]),
        ("- P1 — Data loss: no fix", &["P1 Data loss: no fix"]),
    ]);
}

#[test]
fn a_rating_in_a_sentence_counts_unless_it_is_only_supposed() {
    let is_doubted = |sentence| Review::read(&format!("{sentence}{NONE}")).doubt.is_some();
    assert!(is_doubted("The leak is small but P1."));
    assert!(!is_doubted("The leak is a P1 if the pool is shared, and it is not."));
    assert!(!is_doubted("The leak is a P1 only under a load that we lack."));
}

#[test]
fn a_finding_that_is_titled_by_its_place_outlasts_the_next() {
    let reply = "### P1 — pool.rs:40\nSocket leaks.\n\n### P2 — Slow lookup\nOn every call.";
    let severities: Vec<_> = Review::read(reply).findings.iter().map(|it| it.severity).collect();
    assert_eq!(severities, [Severity::P1, Severity::P2]);
    let nested = "- P2: pool.rs:40\n  - P1: Socket leaks";
    assert_read(&[(nested, &["P2 pool.rs:40", "P1 Socket leaks"])]);
}
