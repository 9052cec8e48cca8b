//! Severities that are no findings: tallies, legends and denials.

use super::*;

pub const NOT_FINDINGS: &[&str] = &[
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
