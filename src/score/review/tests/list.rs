//! The closing list: how it is dressed, where it ends, and what counts as an entry of it.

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
    for indent in ["", "  "] {
        let review = listed(&format!("- the socket leaks on timeout\n{indent}- P2 · a.rs · Slow"));
        assert_eq!(review.doubt, Some(Doubt::Unrecognised), "{indent:?}");
    }
}

#[test]
fn the_closing_list_is_read_however_it_is_dressed() {
    let headings = [
        "## Final findings",
        "# FINAL FINDINGS",
        "**Final Findings:**",
        "Final findings:",
        "#### 5. Final findings (1)",
        "Final findings\n---",
    ];
    let entries = [
        "- P1 · pool.rs:40 · Socket leaks",
        "* **P1** · pool.rs:40 · Socket leaks",
        "1. [P1] pool.rs:40 · Socket leaks",
        "- `P1` — pool.rs:40 · Socket leaks",
        "- p1 · pool.rs:40 · Socket leaks",
        "• P1: pool.rs:40 · Socket leaks",
        "P1 | pool.rs:40 · Socket leaks",
        "- P1 · pool.rs:40 ·\n  Socket\nleaks",
        "```\n- P1 · pool.rs:40 · Socket leaks\n```",
        "- P1 · <file and symbol> · <what is wrong, on one line>\n- P1 · pool.rs:40 · Socket leaks",
        "- P0: none\n- P1 · pool.rs:40 · Socket leaks\n  - on timeout",
        "### P1\n- pool.rs:40 · Socket leaks",
        "- pool.rs:40\n  - P1 · Socket leaks",
        "- nothing in `net.rs`\n- P1 · pool.rs:40 · Socket leaks",
        "- ~~P0 · a.rs · Row is lost~~ (retracted)\n- P1 · pool.rs:40 · Socket leaks",
        "- P1 · pool.rs:40 · Socket leaks\n\nHappy to look again.\n- Thanks",
    ];
    let nothing = [
        "- none",
        "None.",
        "- **None**",
        "- (none)",
        "`- none`",
        "- No findings.",
        "- none (two P3 nits above)",
        "```\n- none\n```",
    ];
    let mut replies = Vec::new();
    for heading in headings {
        let lists = entries.map(|e| (e, PLACED)).into_iter().chain(nothing.map(|n| (n, &[][..])));
        for (list, expected) in lists {
            let reply = format!("I read it.\n\n{heading}\n{list}\n");
            replies.push((reply.replace('\n', "\r\n"), expected));
            replies.push((format!("````markdown\n{reply}````"), expected));
            replies.push((reply, expected));
        }
    }
    assert_read(&replies.iter().map(|(reply, expected)| (&**reply, *expected)).collect::<Vec<_>>());
    assert_read(&[
        ("Final findings: none", &[]),
        ("## Final findings: P1 · pool.rs:40 · Socket leaks", PLACED),
        ("Final findings\n- P2 · a · Slow. P1 · b · Lost", &["P2 a · Slow.", "P1 b · Lost"]),
        ("<review>\n## Final findings\n- P1 · pool.rs:40 · Socket leaks\n</review>", PLACED),
        ("```rust\nlet cut = 1;\n\n## Final findings\n- P1 · pool.rs:40 · Socket leaks", PLACED),
        (
            "## Final findings\n- P1 · a.rs · Row is lost\n\nNo, wait.\n\n\
             ## Final findings\n- P1 · pool.rs:40 · Socket leaks",
            PLACED,
        ),
    ]);
}

#[test]
fn an_entry_keeps_its_words_whatever_they_look_like() {
    let texts = [
        "a.py __init__ · w*h*d overflows Vec<String>",
        "n/a · None is returned",
        "queue.rs · a P0 ticket sorts after, P2: never",
        "--force · `a | b` is read as one",
        "review · the fix is a bug",
    ];
    for text in texts {
        assert_read(&[(&format!("## Final findings\n- P2 · {text}"), &[&format!("P2 {text}")])]);
    }
    assert_read(&[("- P1: a\u{1b}[2Jb leaks", &["P1 a�[2Jb leaks"])]);
}

#[test]
fn a_list_that_cannot_be_read_in_full_is_doubted() {
    let lists = [
        "",
        "-",
        "- P1",
        "- P1 ·",
        "- High · pool.rs · Socket leaks",
        "The socket leaks.",
        "- none\n- the socket leaks",
        "- P2 · a.rs · Slow\n- the socket leaks",
        "- None of the writes is flushed",
        "- P1 · <file and symbol> · <what is wrong, on one line>",
    ];
    for list in lists {
        let review = Review::read(&format!("## Final findings\n{list}"));
        assert_eq!(review.doubt, Some(Doubt::Unrecognised), "{list:?}");
    }
    let cut = Review::read("### P1 — Socket leaks\n\n## Final findings\n");
    assert_eq!(
        (shown(&cut.findings), cut.doubt),
        (vec![LEAK[0].into()], Some(Doubt::Unrecognised))
    );
}

#[test]
fn the_doubt_names_what_the_list_lacks() {
    let body = "### P1 — Row is lost\n### P1 — Socket leaks on timeout\n### P2 — Slow lookup\n";
    let review =
        Review::read(&format!("{body}## Final findings\n- P1 · pool.rs · the socket leaks"));
    assert_eq!(shown(&review.findings), ["P1 pool.rs · the socket leaks"]);
    let Some(Doubt::Unlisted(lacking)) = &review.doubt else { panic!("{review:?}") };
    assert_eq!(shown(lacking), ["P1 Row is lost"]);
}

#[test]
fn a_list_of_any_shape_that_is_cut_off_after_a_severity_is_doubted() {
    for entries in [
        "| Sev | Where | What |\n|-|-|-|\n| P2 | a.rs | Slow |\n| P1 |",
        "P2 · a.rs · Slow\nP1 ·",
        "### P2\n- a.rs · Slow\n### P1",
    ] {
        assert_eq!(listed(entries).doubt, Some(Doubt::Unrecognised), "{entries}");
    }
    assert_eq!(listed("Title: Socket leaks\nSeverity: P1").doubt, None);
}

#[test]
fn the_heading_of_a_group_is_no_entry() {
    let entries = "Severity: P1\nTitle: Socket leaks\nSeverity: P1\nTitle: Row is lost";
    assert_listed(&[(&format!("### P1\n{entries}"), TWO)]);
}

#[test]
fn an_entry_rewords_a_finding_of_the_body_if_they_share_one_term_in_five() {
    let list = "## Final findings\n- P1 · a.rs · the socket of a slow peer stays open on timeout";
    let is_doubted = |title| Review::read(&format!("### P1 — {title}\n{list}")).doubt.is_some();
    assert!(!is_doubted("Leaked socket handles exhaust the pool"));
    assert!(is_doubted("Leaked socket handles exhaust the worker pool"));
}
