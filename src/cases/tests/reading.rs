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

/// The context of a flawless case whose context was typed as `text`.
fn context(text: &str) -> String {
    flawless(&CLEAN.replace("Shipping is free from 50 upward.", text)).context
}

#[test]
fn what_only_resembles_a_fence_a_heading_or_a_comment_stays_in_the_context() {
    for text in [
        "```fee``` is free from 50.",
        "~~Flat~~ free from 50.",
        "Free from 50.\n\n    ```",
        "````\n```\n````",
        "```\n```sh\n```",
        "~~~ `sh`\n## Rules\n~~~",
        "**Context** (for the shop) is in the ticket.",
        "Free from 50.\n### Rules\nMore.",
        "Free from 50.\n> ## Diff",
        "<details>Free from 50.</details>",
        "Free from 50, as `<!-- fee -->` marks.",
    ] {
        assert_eq!(context(text), text);
    }
    let labelled =
        CLEAN.replace("## ", "##").replace("upward.", "upward, where:\n**nothing** is bulky.");
    assert_holds(&flawless(&labelled).context, "where:\n**nothing** is bulky.");
}

#[test]
fn a_comment_stays_out_of_the_context_at_any_depth() {
    for (typed, read) in [
        ("Free from 50.\n<!-- tried:\n```\na --> b\n```\n-->", "Free from 50."),
        ("- Free from 50.\n  <!-- the slip -->", "- Free from 50."),
        ("Free from 50. <!-- the slip --> Flat below.", "Free from 50. Flat below."),
        ("<!-- one --> Free from 50.<!-- two -->", " Free from 50."),
        ("<p>Free from 50.</p>\n<!-- the slip -->", "<p>Free from 50.</p>"),
    ] {
        assert_eq!(context(typed), read);
    }
}

#[test]
fn the_title_is_the_first_of_the_strongest_headings_whatever_it_says() {
    let title = |head: &str| flawless(&CLEAN.replace("# Free shipping starts late", head)).title;
    assert_eq!(title("# Context"), "Context");
    assert_eq!(title("# One\n# Two"), "One");
    assert_eq!(title("# Added: a fee"), "Added: a fee");
}

#[test]
fn a_file_with_no_title_may_open_with_its_context() {
    let untitled = &CLEAN[CLEAN.find("## Context").unwrap()..];
    for file in [untitled.into(), untitled.replace("## ", "# ") + "## Notes\n"] {
        let case = Reading::new("seeded-b", &file).case.unwrap();
        assert_eq!((&*case.title, case.context), ("seeded-b", flawless(CLEAN).context));
    }
}

#[test]
fn a_line_of_the_context_is_no_field_while_the_kind_stands_above_it() {
    let file =
        CLEAN.replace("Source", "From").replace("upward.\n", "upward.\nSource: the price list\n");
    let case = flawless(&file);
    assert!(case.source.is_empty() && case.context.ends_with("the price list"));
}

#[test]
fn a_clean_diff_is_a_diff_or_the_word_none() {
    let [start, end] = ["As shipped.", "## Must name"].map(|text| CLEAN.find(text).unwrap());
    let with_twin = |twin| format!("{}{twin}\n{}", &CLEAN[..start], &CLEAN[end..]);
    assert_eq!(flawless(&with_twin("None.")).twin, None);
    assert_holds(&problems(&with_twin("Later.")).1, "20: the clean diff is neither");
}
