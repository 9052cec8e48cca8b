//! The layouts in which a body gives its findings.

use super::*;

pub const LAYOUTS: &[(&str, &[&str])] = &[
    ("### P1 — Socket leaks\nOn timeout.", LEAK),
    ("### [P0] Refund is paid twice", &["P0 Refund is paid twice"]),
    ("### P1-4 — Socket leaks", LEAK),
    ("### K7 · P1 — Socket leaks", LEAK),
    ("### QA2-P1 — Socket leaks (P1)", LEAK),
    ("### Finding 1 (P1): Socket leaks", LEAK),
    ("### 1. 🔴 P1 Socket leaks", LEAK),
    ("### Socket leaks (P1)", LEAK),
    ("- [P1] Close it — net/pool.rs:40-44\n  It leaks.", &["P1 Close it — net/pool.rs:40-44"]),
    ("- **P1** [pool.rs](net/pool.rs:40): it leaks", &["P1 pool.rs: it leaks"]),
    ("3. **P1 — Socket leaks.** On timeout.", &["P1 Socket leaks. On timeout."]),
    ("P1 - the socket leaks.\nP2 - a slow lookup.", &["P1 the socket leaks.", "P2 a slow lookup."]),
    ("**P1** the socket leaks.", &["P1 the socket leaks."]),
    ("P1 issue: the socket leaks.", &["P1 the socket leaks."]),
    ("P0: none. P1: Socket leaks", LEAK),
    ("I read it twice. P1: Socket leaks", LEAK),
    ("> **P1/P2:** Socket leaks", LEAK),
    ("- pool.rs:40 — P1 — Socket leaks", PLACED),
    ("- Socket leaks (severity: P1)", LEAK),
    (
        "## P1\n- Socket leaks\n- Row is lost\n## Notes\n- Tidy",
        &["P1 Socket leaks", "P1 Row is lost"],
    ),
    ("### P1 - Serious\n1. Socket leaks\n2. Row is lost", &["P1 Socket leaks", "P1 Row is lost"]),
    ("### P1 — Wichtig\n- Socket leaks\n- Row is lost", &["P1 Socket leaks", "P1 Row is lost"]),
    ("P1:\n- Socket leaks\n\nThe rest is sound.\n- Tidy", LEAK),
    ("**Blocking (P1)**\n\n- Socket leaks", LEAK),
    ("## P0\n## P1 findings (1)\n### Socket leaks\n- on timeout\n- on cancel", LEAK),
    ("## P1\nSocket leaks\n\nIt does so on timeout.", LEAK),
    ("- P1:\n  - Socket leaks\n- P2:\n  - Slow lookup", &["P1 Socket leaks", "P2 Slow lookup"]),
    ("### Item 4\n- **Severity**: P1\n- **Title**: Socket leaks", LEAK),
    ("### Socket leaks\n**Severity:** P1\n**File:** pool.rs:40", PLACED),
    (
        "1. Socket leaks\n   - Priority: P1\n2. Slow lookup\n   - Priority: P2",
        &["P1 Socket leaks", "P2 Slow lookup"],
    ),
    (
        "Title: Socket leaks\nSeverity: P1\n\nTitle: Slow lookup\nSeverity: P2",
        &["P1 Socket leaks", "P2 Slow lookup"],
    ),
    (
        "```yaml\n- severity: P1\n  title: Socket leaks\n- severity: P2\n  title: Slow lookup\n```",
        &["P1 Socket leaks", "P2 Slow lookup"],
    ),
    ("| # | Sev | Where | What |\n|-|-|-|-|\n| 2 | P1 | pool.rs:40 | Socket leaks |", PLACED),
    ("| Where | What | Sev |\n|-|-|-|\n| pool.rs:40 | Socket leaks | **P1** |", PLACED),
    ("| 2 | P1 | pool.rs:40 | Socket leaks |", PLACED),
    (r#"{"findings":[{"title":"Socket leaks","priority":1}]}"#, LEAK),
    (
        "```json\n[\n  {\n    \"title\": \"[P1] Socket leaks\",\n\
         \n    \"priority\": 1\n  }\n]\n```",
        LEAK,
    ),
    (
        "{\"severity\":\"P1\",\"file\":\"pool.rs:40\",\"summary\":\"Socket leaks\"}\nOn timeout.",
        PLACED,
    ),
    ("**![P1 Badge](https://example.com/P1.svg) Socket leaks**", LEAK),
    ("**<sub><sub>![P1 Badge](https://example.com/P1.svg)</sub></sub> Socket leaks**", LEAK),
    (r#"::code-comment{title="[P1] Socket leaks" body="On timeout." priority=1}"#, LEAK),
    ("<details>\n<summary>P1 — Socket leaks</summary>\n\nOn timeout.\n</details>", LEAK),
    ("```\n- [P1] Socket leaks\n```", LEAK),
    ("P1：连接泄漏", &["P1 连接泄漏"]),
    ("P1 — None of the writes is flushed", &["P1 None of the writes is flushed"]),
    ("P1 — None is returned on a miss", &["P1 None is returned on a miss"]),
    ("P1: No timeout is set", &["P1 No timeout is set"]),
    ("P1: 404 is returned for a live row", &["P1 404 is returned for a live row"]),
    ("- P0: Data loss", &["P0 Data loss"]),
    ("- P0: data loss\n- P1: crash in the parser", &["P0 data loss", "P1 crash in the parser"]),
    ("P1 - a serious problem", &["P1 a serious problem"]),
    ("P1 — I see no lock around it", &["P1 I see no lock around it"]),
    ("P1 — No issues are returned for page 2", &["P1 No issues are returned for page 2"]),
    ("## P1\nNo cap is set, and I found no test", &["P1 No cap is set, and I found no test"]),
    (
        "### P1 — Problems in the pool\n- Socket leaks\n- Row is lost",
        &["P1 Socket leaks", "P1 Row is lost"],
    ),
    ("### Row is lost\n**P0** · store.rs:4", &["P0 Row is lost"]),
    ("**2. Deadlock**\n*P0 — store.rs:4*", &["P0 Deadlock"]),
    ("### 1. Socket leaks (P1)", LEAK),
    ("### Socket leaks\n**File:** pool.rs:40 | **Severity:** P1 | **Confidence:** high", PLACED),
    ("**Must fix (P1):** Socket leaks", LEAK),
    ("- P3 → P1: Socket leaks", LEAK),
    ("- ~~P3~~ P1: it takes ~5~ tries", &["P1 it takes ~5~ tries"]),
];

#[test]
fn every_layout_is_read() {
    assert_read(LAYOUTS);
}

#[test]
fn a_list_that_says_none_is_doubted_after_a_serious_finding_in_any_layout() {
    for (layout, _) in LAYOUTS {
        for reply in [format!("{layout}{NONE}"), format!("{layout}{NONE}").replace('\n', "\r\n")] {
            let review = Review::read(&reply);
            assert!(matches!(review.doubt, Some(Doubt::Unlisted(_))), "{reply:?} {review:?}");
        }
        let review = Review::read(&format!("{NONE}\nOne more thing.\n\n{layout}"));
        assert!(review.doubt.is_some(), "{layout:?} {review:?}");
    }
}

#[test]
fn layouts_that_are_not_read_are_still_never_clean() {
    let replies = [
        "<finding severity=\"P1\">Socket leaks</finding>",
        "{\"findings\":[{\"title\":\"Socket leaks\",\"priority\":1},{\"tit",
        "Here: {\"severity\":\"P1\",\"summary\":\"Socket leaks\"}",
        "The socket leaks on timeout (P1).",
        "This is a P1: the socket leaks.",
        "There is one P1 in the pool, where the socket leaks.",
    ];
    for reply in replies {
        assert!(Review::read(&format!("{reply}{NONE}")).doubt.is_some(), "{reply}");
    }
    assert_eq!(Review::read("**Critical**: it leaks").doubt, Some(Doubt::Unrecognised));
}

#[test]
fn a_finding_carries_the_context_around_its_marker() {
    assert_read(&[
        (
            "## Pre-existing\n- P1: Socket leaks\n## New\n- P2: Slow",
            &["P1 Pre-existing: Socket leaks", "P2 Slow"],
        ),
        (
            "## Fixed since round 1\n### P1 — Socket leaks",
            &["P1 Fixed since round 1: Socket leaks"],
        ),
        ("## pool.rs:40\n- P1: Socket leaks", PLACED),
        ("**P1 — Socket\nleaks**", LEAK),
        ("| Sev | What |\n|-|-|\n| P1 | `a\\|b` is split |", &["P1 `a|b` is split"]),
        (
            "- **[pool.rs]** P1: Socket leaks\n- **[P2]** Slow",
            &["P1 pool.rs · Socket leaks", "P2 Slow"],
        ),
    ]);
}

#[test]
fn an_old_finding_starts_with_as_much_as_fits_of_a_long_heading() {
    let heading = "Pre-existing problems that this change neither causes nor makes any worse";
    let text = &Review::read(&format!("## {heading}\n- P1: Socket leaks")).findings[0].text;
    assert!(text.starts_with("Pre-existing") && text.ends_with("…: Socket leaks"), "{text}");
}

#[test]
fn a_finding_is_shown_in_the_form_of_the_list_whatever_its_layout() {
    let review = Review::read("### Socket leaks\nFile: pool.rs:40\nSeverity: P1");
    assert_eq!(review.findings[0].to_string(), "P1 · pool.rs:40 · Socket leaks");
}
