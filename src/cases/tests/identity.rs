//! Which edits leave a case the same case, so that its results still hold.

use super::*;
use crate::cases::Content;

#[test]
fn a_case_keeps_the_hash_that_recorded_results_know_it_by() {
    assert_eq!(flawless(CLEAN).hash(), "2ad0ed30");
}

#[test]
fn a_result_holds_while_the_context_the_diffs_and_the_key_stay_the_same() {
    let original = flawless(CLEAN);
    for (from, to, holds) in [
        ("starts late", "starts at 51", true),
        ("2026-01-02", "2027-03-04", true),
        ("As shipped.", "As merged.", true),
        ("return 0\n", "return 0 \t\n", true),
        ("upward", "up", false),
        ("total > 50", "total > 51", false),
        ("total >= 50", "total > 49", false),
        ("b.py fee_b", "b.py", false),
        ("is strict", "errs", false),
        ("is strict\n", "is strict\n- P0 · a.py f · it hangs\n", false),
    ] {
        let edited = flawless(&CLEAN.replace(from, to));
        assert_eq!(edited.hash() == original.hash(), holds, "{to:?}");
        assert_eq!(Content(&edited) == Content(&original), holds, "{to:?}");
    }
}
