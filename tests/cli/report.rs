//! `evals show --html`

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use regex_lite::Regex;

use crate::support::{NO_FINDINGS, Sandbox, assert_holds, case};

const ALARM: &str = "## Final findings\n- P1 · b.py f · it may overflow\n";

/// The newest run's page.
fn page(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.evals(&["show", "--html"]).ok().stdout.trim_end()).unwrap()
}

/// What a reader sees of `html`.
fn words(html: &str) -> String {
    let body = html.split_once("<body>").map_or(html, |(_, body)| body);
    Regex::new("<[^>]*>").unwrap().replace_all(body, " ").into_owned()
}

/// Each highlighted line, after its tag.
fn highlights(html: &str) -> Vec<String> {
    let marks = Regex::new("<mark><b>(.*?)</b>(.*?)</mark>").unwrap();
    let plain = |text: &str| text.replace("&#62;", ">");
    marks.captures_iter(html).map(|mark| plain(&format!("{}: {}", &mark[1], &mark[2]))).collect()
}

/// Commits lenient instructions, then strict ones, for `--change`.
fn change_instructions(sandbox: &Sandbox) {
    let git = |arguments: &[&str]| sandbox.git_in(&sandbox.path("work"), arguments);
    git(&["init", "-q"]);
    for text in ["Be lenient.\n", "Be strict.\n"] {
        sandbox.write("work/phase-4-review.md", text);
        git(&["add", "-A"]);
        git(&["commit", "-qm", text]);
    }
}

#[test]
fn the_page_gives_the_verdict_then_the_table_then_each_case_with_its_marked_lines() {
    let sandbox = Sandbox::new();
    sandbox.reply("c.planted", NO_FINDINGS);
    sandbox.reply("b.clean", ALARM);
    let id = sandbox.marked_exam(&[]);
    sandbox.evals(&["record", "--run", &id, "--verdict", "Not <yet>."]).ok();
    let html = page(&sandbox);

    let seen = words(&html).split_whitespace().collect::<Vec<_>>().join(" ");
    let mut rest = seen.as_str();
    for part in [
        "1 defect missed, 1 false alarm; the bar is not met.",
        "Recorded verdict: “Not &#60;yet&#62;.”",
        "Recall 2/3 0.208 to 0.939 (95%, n = 3 cases) missed cases 1/1 · seeded 1/2",
        "False alarms 1 on 3 clean diffs",
        "Cost price unknown tokens unknown Latency median",
        "comparison is strict A1 false seeded-c",
        "not named 0",
        "seeded-b TITLE of b 1 false alarm",
        "Context Shipping is free from 50 upward.",
        "RESULTS.md holds 1 result.",
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in {rest}")).1;
    }
    assert_eq!(
        highlights(&html)[3..7],
        [
            "planted: +    if total > 50:",
            "twin: +    if total >= 50:",
            "D2 named: - P1 · shop/b.py fee_b · an order of exactly 50 pays shipping: the \
             comparison is strict",
            "A1 false: - P1 · b.py f · it may overflow",
        ]
    );
    assert!(!html.contains(sandbox.path("").to_str().unwrap()), "it names a path");
}

#[test]
fn a_case_with_no_twin_has_its_mark_called_a_guess_and_its_context_reflowed() {
    let sandbox = Sandbox::new();
    let whole = case("seeded-c", "2026-01-03").replace("is free", "is\nfree:\n1. one\n   more\n2.");
    let (twin, key) = (whole.find("As shipped").unwrap(), whole.find("## Must").unwrap());
    sandbox.write_case("seeded-c", format!("{}none\n\n{}", &whole[..twin], &whole[key..]));
    sandbox.marked_exam(&[]);
    let html = page(&sandbox);
    assert!(html.contains("Shipping is free:\n1. one more\n2. from 50 upward."));
    assert_holds(&html, "There is no clean twin, so the mark is a guess");
    assert_eq!(highlights(&html).iter().filter(|line| line.starts_with("likeliest")).count(), 1);
}

#[test]
fn a_twin_that_only_reorders_lines_is_shown_whole() {
    let sandbox = Sandbox::new();
    let swapped = case("seeded-c", "2026-01-03").replace(
        "+    if total >= 50:\n+        return 0",
        "+        return 0\n+    if total > 50:",
    );
    sandbox.write_case("seeded-c", swapped);
    sandbox.marked_exam(&[]);
    let html = page(&sandbox);
    assert_holds(&html, "the same lines in another order");
    assert_holds(&words(&html), "+ return 0 + if total &#62; 50: + return 5");
}

#[test]
fn the_page_is_private_and_replaces_only_a_report() {
    let sandbox = Sandbox::new();
    let id = sandbox.marked_exam(&[]);
    let write = |file| sandbox.evals(&["show", "--html", file]);
    let (default, named) = (sandbox.run_folder(&id).join("report.html"), sandbox.path("work/r"));
    assert_eq!(sandbox.evals(&["show", "--html"]).ok().stdout, format!("{}\n", default.display()));
    write("r").ok();
    fs::set_permissions(&named, fs::Permissions::from_mode(0o644)).unwrap();
    assert_eq!(write("r").ok().stdout, format!("{}\n", named.display()));
    for path in [&default, &named] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    let notes = sandbox.write("work/notes.html", "<!doctype html>mine");
    symlink(&notes, sandbox.path("work/link")).unwrap();
    write("notes.html").exits(2).says("not an evals report").says("--html FILE");
    write("link").exits(2).says("left as it is");
    write(".").exits(2).says("left as it is");
    write("nowhere/r").exits(2).says("cannot write the report to");
    assert_eq!(fs::read_to_string(notes).unwrap(), "<!doctype html>mine");
    assert_eq!(fs::read_dir(sandbox.path("work")).unwrap().count(), 3, "a draft was left");
}

#[test]
fn text_from_cases_models_and_results_stays_text() {
    let sandbox = Sandbox::new();
    let hostile = "</title></p><script>x()</script><img src=x onerror='y'>\u{202e}\u{200b}";
    let in_case = case("seeded-b", "2026-01-02")
        .replace("TITLE", hostile)
        .replace("upward.", hostile)
        .replace("return 5", hostile)
        .replace("because", hostile);
    sandbox.write_case("seeded-b", in_case);
    sandbox.reply("all", format!("\x1b[2J\x07\n## Final findings\n- P1 · f · `{hostile}`\n"));
    sandbox.recorded_exam(&[]);
    let results = fs::read_to_string(sandbox.in_set("RESULTS.md")).unwrap();
    sandbox.write(sandbox.in_set("RESULTS.md"), results.replace("model-1", "\"><script>"));
    let html = page(&sandbox);

    assert_holds(&html, "content=\"default-src 'none'; style-src 'unsafe-inline';");
    let live = Regex::new(r"<(script|img|link|iframe|object)|url\(|@import|href=.[^#]").unwrap();
    assert_eq!(live.find(&html).map(|found| found.as_str()), None);
    assert!(!html.contains(['\x1b', '\x07', '\u{202e}', '\u{200b}']));
    assert_holds(&html, "⟨U+001B⟩[2J⟨U+0007⟩");
    assert_holds(&html, "&#60;img src=x onerror=&#39;y&#39;&#62;⟨U+202E⟩⟨U+200B⟩");
    assert_holds(&html, "acme · &#34;&#62;&#60;script&#62; · high");
}

#[test]
fn an_ab_tells_its_arms_and_scores_only_once_the_marks_are_in() {
    let sandbox = Sandbox::new();
    change_instructions(&sandbox);
    sandbox.reply("planted.lenient", NO_FINDINGS);
    let run = sandbox.exam(&["--change", "--trials", "3", "--yes", "--json"]).ok().json();
    let html = page(&sandbox);
    let seen = words(&html);
    assert_holds(&seen, "No score yet: this run is still being marked. Open: 18 defects");
    assert_eq!(highlights(&html).iter().filter(|line| line.contains("suggested: ")).count(), 9);
    let before_particulars = seen.split_once("About this run").unwrap().0;
    let telling = Regex::new(r"\b(head|parent|Recall)\b").unwrap();
    assert_eq!(telling.find(before_particulars).map(|found| found.as_str()), None);

    sandbox.mark_as_suggested(&run);
    let html = page(&sandbox);
    for part in [
        "Head against parent: recall inconclusive (p = 0.250), false alarms inconclusive",
        "Recall head 9/9 0.439 to 1.000 (95%, n = 3 cases)",
        "parent 0 of 3: not named",
        "better on 3 cases and worse on 0. Were both instructions equally good, 25% of runs",
        "Gained missed-a, seeded-b, seeded-c Lost none",
        "TITLE of a head named parent 3 defects missed",
        "parent Trial 3",
        "This run is not in it",
    ] {
        assert_holds(&words(&html), part);
    }
    assert_eq!(html.matches("class=\"reply\"").count(), 36);
    assert_eq!(html.matches("def fee_a(").count(), 1, "a diff appears once");
}

#[test]
fn a_run_with_calls_to_make_has_no_table_and_no_figure_of_zero() {
    let sandbox = Sandbox::new();
    sandbox.script("all", "echo broken >&2; exit 1");
    sandbox.exam(&["--yes"]).exits(3);
    let seen = words(&page(&sandbox));
    assert_holds(&seen, "still calling. Calls: 0 of 6 finished; none is running. Stopped: every");
    assert_holds(&seen, "price unknown tokens unknown Latency unknown");
    assert_eq!(seen.matches("No reply yet.").count(), 6);
    assert!(!seen.contains("Matching line") && !seen.contains("Recall"), "{seen}");
}

#[test]
fn the_chart_lists_each_sound_result_and_the_page_outlives_its_set() {
    let sandbox = Sandbox::new();
    let id = sandbox.marked_exam(&[]);
    sandbox.evals(&["record", "--run", &id]).ok();
    let results = sandbox.in_set("RESULTS.md");
    let block = fs::read_to_string(&results).unwrap();
    let other = |n| block.replace(&id, "other").replace("model-1", &format!("other-{n}"));
    let others: String = (0..999).map(|n| other(n % 7)).collect();
    let edited = other(0).replace("Recall: 3/3", "Recall: 2/3");
    sandbox.write(&results, format!("{others}{block}\n{edited}\n## 2027 by hand\nfine\n"));
    let html = page(&sandbox);
    assert_holds(&html, "holds 1000 results. Left out, as freehand or not adding up: 2 blocks.");
    assert_eq!(html.matches("<td data-label=\"Recall\">3/3").count(), 1000);
    assert_eq!(html.matches("<span class=\"chip\">this run").count(), 1);

    fs::remove_dir_all(sandbox.set()).unwrap();
    let ran = sandbox.evals(&["show", "--run", &id, "--html"]).ok().says("no longer at");
    assert_holds(&fs::read_to_string(ran.stdout.trim_end()).unwrap(), "could not be read");
}
