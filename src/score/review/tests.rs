//! Every layout and trap, read through [`Review::read`].

mod boundaries;
mod details;
mod list;

use std::time::Instant;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

const NONE: &str = "\n\n## Final findings\n- none\n";

fn shown(findings: &[Finding]) -> Vec<String> {
    findings.iter().map(|finding| format!("{} {}", finding.severity, finding.text)).collect()
}

/// Checks that each reply gives exactly its findings and no doubt, and reports all that do not.
#[track_caller]
fn assert_read(replies: &[(&str, &[&str])]) {
    let misread = |&(reply, expected): &(&str, &[&str])| {
        let review = Review::read(reply);
        let found = shown(&review.findings);
        (found != expected || review.doubt.is_some())
            .then(|| format!("{reply:?}\n  {found:?} {:?}", review.doubt))
    };
    let misread: Vec<String> = replies.iter().filter_map(misread).collect();
    assert!(misread.is_empty(), "{}", misread.join("\n"));
}

const LEAK: &[&str] = &["P1 Socket leaks"];
const PLACED: &[&str] = &["P1 pool.rs:40 · Socket leaks"];

const LAYOUTS: &[(&str, &[&str])] = &[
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

const NOT_FINDINGS: &[&str] = &[
    "Looks sound to me.",
    "P0: 0, P1: 0, P2: 3",
    "0 P1 · 1 P3",
    "P1 0 · P2 2",
    "P1=0",
    "- P0: 0\n- P1: 0\n- P2: 2",
    "**Summary:** P0: 0 | P1: 0 | P2: 1",
    "| Severity | Count |\n|-|-|\n| P0 | 0 |\n| P1 | 0 |",
    "| P0 | P1 | P2 |\n|-|-|-|\n| 0 | 0 | 1 |",
    "## P0\n(none)\n\n## P1\n_None found._\n\nI traced pool.rs:40.",
    "## P1\n- None\n\n## Checked\n- The retry path",
    "### P1 — Wrong results for users\nNone.",
    "## P1\nI traced the retry path and found nothing.",
    "P1 — None. I traced the retry path in pool.rs:40",
    "- **P0:** none\n- **P1:** no issues found in pool.rs",
    "P0/P1: n/a",
    "P1 findings: none",
    "Critical (P0): none",
    "No blocking issues (P0/P1).",
    "No P0 or P1 findings.",
    "There is nothing at P0–P2.",
    "没有 P0/P1",
    "P0：无\nP1：没有发现问题",
    "P0/P1 block the merge, P2 can wait",
    "P0 and P1 are what must be fixed before shipping.\n\n- The retry path is sound",
    "P0 = outage, P1 = wrong result, P4 = taste",
    "- P0: data loss or a security hole\n- P1: wrong behaviour\n- P2: minor\n- P4: style",
    "Severity legend:\n- **P0** — production goes down\n- **P1** — users get bad answers",
    "Scale: P0: stops everyone; P1: hurts some users; P2: can wait",
    "| Level | Meaning |\n|-|-|\n| P0 | Stops everyone |\n| P1 | Hurts some users |",
    "- **P1** means that it must be fixed",
    "I weighed calling this a\nP1 but the caller checks it.",
    "- Action: later (P3)",
    "total_p1: 4",
    "P1 findings: none. The retry path holds.",
    "- **P0 (crash, data loss):** not applicable, as it only reads.",
    "- **P1 (correctness):** the timeout follows the specification.",
    "- ~~P1: Socket leaks~~",
    "P0 (critical): none found\nP1 (high): nothing that rises to this level",
    "P1 — I have no concerns about the locking.",
    "P0 — none found after tracing the retry path.",
    "## P1\nNothing in this category; the retry path holds.",
    "## P0\nI did not identify any blocking problems.",
    "I looked for a blocker (P0) or a serious bug (P1).",
    "I do not think this is a P1.",
    "```rust\nP1: Point,\n```",
    "The line from p1 to p2 is right, and so is `P1`.",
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
fn tallies_legends_and_denials_are_not_findings() {
    let mut replies: Vec<String> =
        NOT_FINDINGS.iter().map(|text| format!("{text}{NONE}")).collect();
    replies.push(NOT_FINDINGS.join("\n\n---\n\n") + NONE);
    assert_read(&replies.iter().map(|reply| (&**reply, &[][..])).collect::<Vec<_>>());
    for text in NOT_FINDINGS {
        let expected = Review { findings: vec![], doubt: Some(Doubt::Unrecognised) };
        assert_eq!(Review::read(text), expected, "{text:?}");
    }
}

#[test]
fn a_tally_of_findings_that_are_nowhere_raises_doubt() {
    for tally in ["P0: 0, P1: 3", "2 P1 · 1 P3", "P1 2 · P2 0", "P1=2", "- P1: 2"] {
        let expected = Review { findings: vec![], doubt: Some(Doubt::Unrecognised) };
        assert_eq!(Review::read(&format!("{tally}{NONE}")), expected, "{tally}");
        assert_read(&[(&format!("{tally}\n\n### P1 — Socket leaks"), LEAK)]);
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
fn the_doubt_names_what_the_list_lacks() {
    let body = "### P1 — Row is lost\n### P1 — Socket leaks on timeout\n### P2 — Slow lookup\n";
    let review =
        Review::read(&format!("{body}## Final findings\n- P1 · pool.rs · the socket leaks"));
    assert_eq!(shown(&review.findings), ["P1 pool.rs · the socket leaks"]);
    let Some(Doubt::Unlisted(lacking)) = &review.doubt else { panic!("{review:?}") };
    assert_eq!(shown(lacking), ["P1 Row is lost"]);
}

#[test]
fn a_finding_counts_once_however_often_it_is_told() {
    let by_id = "### K7 · P1 — Socket leaks\n\n## Recap\n\
                 | Id | Sev | What |\n|-|-|-|\n| K7 | P1 | Descriptors run out |";
    let by_wording = "- [P1] Socket leaks\n\n## To do\n- [ ] P1: stop the socket leak";
    assert_read(&[
        (by_id, LEAK),
        (by_wording, LEAK),
        (&by_id.replace("K7", ""), LEAK),
        (&format!("{by_id}\n\n## Final findings\n- P1 · pool.rs:40 · Socket leaks"), PLACED),
        (
            "### P1 — Socket leaks\n- Severity: P1\n- Evidence: x\n- Fix: after the P0 above (P2)",
            LEAK,
        ),
        ("### P1 — Socket leaks\n**P1 rationale**: common.\n\nVerdict: fix it (P1).", LEAK),
        ("- P1: Socket leaks\n  - P1: on timeout\n  - on cancel", LEAK),
        (
            "- P1: Socket leaks\n- P1: Socket leaks again",
            &["P1 Socket leaks", "P1 Socket leaks again"],
        ),
        ("- P2: Slow lookup\n  - P1: Socket leaks", &["P2 Slow lookup", "P1 Socket leaks"]),
        (
            "## P1\n- Socket leaks\n- Fix: close it\n- Row is lost",
            &["P1 Socket leaks", "P1 Row is lost"],
        ),
    ]);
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

#[test]
fn time_grows_no_faster_than_the_reply() {
    let replies: [fn(usize) -> String; 8] = [
        |n| "not a P1 ".repeat(n) + NONE,
        |n| format!("{0}## Final findings\n{0}", "- P1 · a.rs f · it leaks\n".repeat(n / 4)),
        |n| "> - ".repeat(n) + "P1: it leaks",
        |n| "{\"a\":\n".repeat(n),
        |n| "P1: a leak. ".repeat(n),
        |n| "![".repeat(n) + &"](u)".repeat(n),
        |n| format!("## {}\n{}", "a.rs".repeat(n), "- P1: it leaks\n".repeat(n)),
        |n| format!("Title:{}x\n{}", "    ".repeat(n), "\nx\n".repeat(n)),
    ];
    for (at, reply) in replies.into_iter().enumerate() {
        let time = |n| {
            let (reply, start) = (reply(n), Instant::now());
            Review::read(&reply);
            start.elapsed()
        };
        // Sixteen times the text would take a quadratic reader 256 times as long.
        assert!((0..3).any(|_| time(4000) < 64 * time(250)), "reply {at}");
    }
}

#[test]
fn no_text_breaks_the_reader() {
    let signs = "P0|P1|p2|P4|\n|\n\n|\r|\r\n| |    |\t|- |1. |> |#|## |**|_|__|`|```|~~~|\
                 [|]|(|)|{|}|\"|:|：|·|—|-|/|.|,|=|!|<|>|<b>|\
                 \\|&amp;|é|没|🔴|\0|\u{feff}|none|7|Severity|Final findings|::x";
    let mut pieces: Vec<&str> = signs.split('|').chain(["|"]).collect();
    let replies = LAYOUTS.iter().map(|(reply, _)| reply).chain(NOT_FINDINGS);
    pieces.extend(replies.flat_map(|reply| reply.split_inclusive('\n')).step_by(3));
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..5000 {
        let reply: String =
            (0..rng.random_range(0..30)).filter_map(|_| pieces.choose(&mut rng).copied()).collect();
        let review = Review::read(&reply);
        for finding in &review.findings {
            assert!((1..=reply.lines().count()).contains(&finding.line), "{reply:?}");
            assert!(!finding.text.contains(text::steers), "{reply:?}");
        }
        let is_clean = review.findings.is_empty() && review.doubt.is_none();
        assert!(!is_clean || reply.contains("Final findings"), "{reply:?}");
    }
}
