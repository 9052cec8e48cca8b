//! The ways in which people type a case.

use super::*;

#[test]
fn a_case_gives_the_same_result_however_it_is_typed() {
    // The source is free text, in which a separator stays as it was typed.
    let result = |file: &str| Case { source: String::new(), ..flawless(file) };
    let (body, key) = CLEAN.split_once("## Must name").unwrap();
    let (head, sections) = body.split_once("## Context").unwrap();
    let fields = head.split_once('\n').unwrap().1;
    let labelled = |shape: &str| {
        let names = ["Context", "Diff", "Clean diff", "Must name"];
        names.iter().fold(CLEAN.to_owned(), |file, name| {
            file.replace(&format!("## {name}"), &shape.replace('_', name))
        })
    };
    for typed in [
        labelled("### _:"),
        labelled("# _"),
        labelled("##_"),
        labelled("**_**"),
        labelled("_:"),
        labelled("_\n-----"),
        labelled("## 1. **_** ##"),
        labelled("---\n\n## _"),
        CLEAN.replace("## Must name", "## MUST-NAME").replace("Kind: seeded", "KIND : SEEDED"),
        CLEAN.replace("Kind:", "- **Kind:**").replace("Added:", "* __Added__:"),
        CLEAN.replace(" · ", " — ").replace("- P1", "1. **P1**"),
        CLEAN.replace(" · ", " | ").replace("2026-01-02", "January 2nd, 2026"),
        CLEAN
            .replace("· an order", "·\n  an order")
            .replace("```diff", "~~~~ patch")
            .replace("```", "~~~~"),
        CLEAN.replace("\n\n", "  \n\n\n").trim_end().to_owned(),
        CLEAN.replace("upward.\n", "upward.\n\n<!-- the slip:\n> for >= -->\n"),
        CLEAN.replace("upward.\n", "upward.\n---\n"),
        format!("---\ntags: [review]\nkind: note\n---\n{CLEAN}"),
        format!("---\n{fields}---\n{}", CLEAN.replace(fields, "\n")),
        CLEAN.replace("## Must name\n- ", "**Must name:** "),
        CLEAN.replace(fields, "\n").replace("upward.\n", &format!("upward.\n{fields}")),
        format!("> Checked in March.\n\n## Draft\n\n{CLEAN}"),
        format!("{head}## Must name{key}\n## Context{sections}## Notes\nKeep this one.\n"),
    ] {
        assert_eq!(result(&typed), result(CLEAN), "{typed}");
    }
}

#[test]
fn notes_inside_the_context_stay_out_of_it_and_that_is_said() {
    for heading in ["### Notes", "**Notes**"] {
        let file = CLEAN
            .replace("upward.\n", &format!("upward.\n\n{heading}\nThe boundary is the point.\n"));
        assert_eq!(Reading::new("seeded-b", &file).case, Some(flawless(CLEAN)));
        assert_holds(&problems(&file).1, "9: this heading ends the context");
    }
}

#[test]
fn a_code_sample_in_the_context_may_quote_a_heading() {
    let sample = "```sh\n# diff\n## Context\n```";
    let file = CLEAN.replace("upward.\n", &format!("upward.\n{sample}\n"));
    assert!(flawless(&file).context.ends_with(sample));
}
