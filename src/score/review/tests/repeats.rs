//! One finding that is told more than once.

use super::*;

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
fn ids_join_findings_that_read_differently_and_part_those_that_read_alike() {
    let twice: &[&str] = &["P1 Socket leaks"; 2];
    assert_read(&[
        ("### P1-4 — Socket leaks\n## More\n- P1-4: Descriptors run out", LEAK),
        ("### P1 — Socket leaks\n## More\n- P1: Row is lost", TWO),
        ("### K1 · P1 — Socket leaks\n## Summary\n- K2 · P1 — Socket leaks", twice),
        ("### K1 · P1 — Socket leaks\n## Summary\n- P1: Socket leaks", LEAK),
        ("### P1 — Socket leaks\n## Summary\n- K1 · P1 — Socket leaks", LEAK),
        ("## Pool\n- P1: Socket leaks\n## Proxy\n- P1: Socket leaks", twice),
        ("## Summary\n- P1: Socket leaks\n- P1: Socket leaks", twice),
    ]);
}
