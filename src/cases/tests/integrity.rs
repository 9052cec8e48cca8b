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

#[test]
fn a_fence_that_never_closes_or_holds_foreign_text_is_named_by_its_line() {
    for (file, expected) in [
        (
            format!("{CLEAN}\n## Notes\n```\nlog"),
            "36: this fence is still open at the end of the file",
        ),
        (CLEAN.replacen("+    return 5", "## Notes", 1), "17: this line is inside a diff's fence"),
        (CLEAN.replacen("+    return 5", "~~~", 1), "17: this line is inside a diff's fence"),
        (
            CLEAN.replacen("```\n\n", "```\nand the slip:\n```diff\n--- a/c.py\n+x\n```\n", 1),
            "19: this line is outside the fence",
        ),
    ] {
        let (is_usable, problems) = problems(&file);
        assert!(!is_usable, "{file}");
        assert_holds(&problems, expected);
    }
}

#[test]
fn a_fence_in_the_diffed_file_does_not_close_the_diff() {
    for (opener, header) in [("```diff", ""), ("```patch", ""), ("```", "@@ -1 +1 @@\n")] {
        let diff = format!("{header}+Run:\n ```\n+make\n ```\n");
        let file = format!("## Diff\n{opener}\n{diff}```\n## Must name\n- P1 · f · wrong\n");
        let case = Reading::new("missed-a", &file).case.expect(opener);
        assert_eq!(case.diff, diff);
        assert_eq!(
            case.paper(Side::Planted).unwrap().fenced_diff(),
            format!("````diff\n{diff}````\n")
        );
    }
}

#[test]
fn an_indented_fence_gives_its_diff_without_the_indent() {
    let indented = CLEAN.replace("\n```", "\n  ```").replace("\n+", "\n  +");
    let indented = indented.replace("\n--- ", "\n  --- ").replace("\n@@", "\n  @@");
    assert_eq!(flawless(&indented), flawless(CLEAN));
}

#[test]
fn each_side_has_its_own_paper() {
    let case = flawless(CLEAN);
    for (side, name, line) in [(Side::Planted, "planted", "> 50"), (Side::Clean, "clean", ">= 50")]
    {
        assert_holds(case.paper(side).unwrap().diff, line);
        assert_eq!(side.to_string(), name);
    }
}
