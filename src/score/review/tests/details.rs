//! The body that a finding carries.

use super::*;

/// Checks that each reply reports the leak alone, with exactly this detail.
#[track_caller]
fn assert_detail(replies: &[(&str, &str)]) {
    for &(reply, detail) in replies {
        let findings = Review::read(reply).findings;
        assert_eq!(shown(&findings), LEAK, "{reply:?}");
        assert_eq!(findings[0].detail, detail, "{reply:?}");
    }
}

#[test]
fn all_that_is_indented_under_an_item_is_its_detail() {
    assert_detail(&[
        (
            "- P1: Socket leaks\n\n  On timeout.\n\n  ```\n  close(s)\n  ```",
            "On timeout.\nclose(s)",
        ),
        ("- P1: Socket leaks\n\n  **Seen** on timeout.", "Seen on timeout."),
        ("- P1: Socket leaks\n  > On timeout.", "On timeout."),
        ("- P1: Socket leaks\n  Fix: close it", "Fix: close it"),
        ("- P1: Socket leaks\n  Why it matters: it hangs", "Why it matters: it hangs"),
        ("- ### P1 — Socket leaks\n  On timeout.", "On timeout."),
    ]);
}

#[test]
fn a_bold_label_or_an_empty_tag_does_not_end_the_detail() {
    assert_detail(&[
        ("**P1 — Socket leaks**\n\n**Impact**\n\nIt hangs.", "Impact\nIt hangs."),
        ("**P1 — Socket leaks**\n\n**Fix: close it**", "Fix: close it"),
        ("### P1 — Socket leaks\nOne.\n\n<b></b>\n\nTwo.", "One.\nTwo."),
    ]);
}

#[test]
fn a_later_telling_joins_the_detail_of_the_first() {
    assert_detail(&[(
        "### P1 — Socket leaks\nOn timeout.\n## Summary\n- P1: the socket is leaked",
        "On timeout.\nthe socket is leaked",
    )]);
}

#[test]
fn an_entry_borrows_an_account_in_other_words_but_none_of_another_fault() {
    assert_detail(&[
        (
            "### P1 — Socket leaks on timeout\n## Final findings\n- P1 · Socket leaks",
            "Socket leaks on timeout",
        ),
        (
            "### P1 — Idle socket stays open\n## Final findings\n- P1 · Socket leaks",
            "Idle socket stays open",
        ),
        ("### P2 — Slow lookup\nIt scans.\n## Final findings\n- P1 · Socket leaks", ""),
    ]);
}

#[test]
fn a_finding_keeps_its_line_under_any_number_of_fences() {
    let mut reply = "I read it.\nP1: Socket leaks".to_owned();
    for fences in 1..6 {
        reply = format!("{0}\n{reply}\n{0}", "`".repeat(fences + 2));
        let findings = Review::read(&reply).findings;
        assert_eq!(shown(&findings), LEAK, "{reply}");
        assert_eq!(findings[0].line, fences + 2, "{reply}");
    }
}

#[test]
fn a_finding_knows_its_line_and_where_its_body_ends() {
    for end in ["---\nBye.", "**Verdict**\nBye.", "Overall, fix it.", "## Notes\nBye."] {
        let reply =
            format!("Hello.\n\n### P1 — Socket leaks\nOn timeout.\n```\n# close(s)\n```\n\n{end}");
        let [finding] = &Review::read(&reply).findings[..] else { panic!("{reply}") };
        assert_eq!((finding.line, &*finding.detail), (3, "On timeout.\n# close(s)"), "{end}");
    }
    let json = "Hi.\r\n```json\r\n[\r\n{\"title\":\"Lost row\",\"priority\":0},\r\n\
                {\"title\":\"Slow\",\"priority\":2}]\r\n```\r\nWhy.";
    let found: Vec<_> =
        Review::read(json).findings.into_iter().map(|f| (f.line, f.detail)).collect();
    assert_eq!(found, [(4, String::new()), (5, "Why.".into())]);
}

#[test]
fn an_entry_borrows_the_account_that_the_body_gives_of_it() {
    let reply = "### P1 — Socket leaks\nSee `return Err(e)`.\n## Final findings\n\
                 - P2 · a.rs · Slow\n- P1 · pool.rs · the socket is leaked";
    let details: Vec<_> = Review::read(reply).findings.into_iter().map(|f| f.detail).collect();
    assert_eq!(details, ["", "Socket leaks\nSee `return Err(e)`."]);
}
