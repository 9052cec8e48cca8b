//! Diffs that arrive whole, and cases that are skipped because theirs would not.

use super::*;

#[test]
fn a_case_whose_diff_would_not_arrive_whole_is_skipped() {
    for (from, to, expected) in [
        ("## Diff\n", "## Notes\n", "there is no diff"),
        (
            "+    return 5\n```\n\n## Clean",
            "+    return 5\n\n## Clean",
            "10: this fence is still open at the heading on line 19",
        ),
        (
            "+    return 5\n```\n\n## Must",
            "+    return 5\n ```\n\n## Must",
            "22: this fence is still open at the heading on line 32",
        ),
        (
            "+        return 0\n",
            "```\n+        return 0\n```\n",
            "18: this second fence holds no diff header",
        ),
        ("+    return 5\n```\n", "```\n+    return 5\n", "18: this line is outside the fence"),
        ("```diff\n", "", "this fence is still open"),
        (
            "## Clean diff\nAs shipped.",
            "",
            "9: this section changes the same lines of shop/b.py twice",
        ),
        ("```diff\n", "```diff\ncommit 1a2b3c\n", "11: the fence starts with text"),
        ("## Context", "## Diff", "9: a second \"## Diff\" section"),
        ("## Context\n", "## Context\n<<<<<<< HEAD\n", "7: the file holds a merge conflict"),
    ] {
        let (is_usable, problems) = problems(&CLEAN.replacen(from, to, 1));
        assert!(!is_usable, "{to:?}");
        assert_holds(&problems, expected);
    }
}
