//! `skill improve`

use serde_json::json;

use super::resume::{end, waiting};
use super::{FILE, SKILL, Shop, assert_lacks, verdict};
use crate::support::{assert_holds, column};

const PROPOSAL: &str = ".agents/skills/migrations/SKILL.md.proposed";
const INSIGHTS: &str = ".agents/evals/insights.md";
const RULE: &str = "Build an index CONCURRENTLY, since a plain build locks its table.";

/// A writer's script that makes `body` the whole skill.
fn revising(body: &str) -> String {
    format!("printf '<rule>Try this</rule><skill>%s</skill>' '{body}'")
}

#[test]
fn a_revision_that_does_better_is_proposed_and_applied_only_when_asked() {
    let shop = Shop::new();
    let original = shop.text(SKILL);
    shop.skill("improve migrations")
        .exits(2)
        .says("up to 75 calls")
        .says("or draft is refused, is made once more, so at worst 150 calls")
        .says("Writer Command:");
    assert_eq!(shop.calls("agent") + shop.calls("writer"), 0);

    shop.skill("improve add-index --yes")
        .ok()
        .prints("Weak add-index: task_completion 0.40, plan_coherence 0.70")
        .prints(&format!("Round 1 is kept Rule {RULE}"))
        .prints("add-index before 0/3 0.77 14k revised 3/3 0.94")
        .says("evals skill improve migrations --apply");
    assert_eq!((shop.calls("agent"), shop.calls("writer")), (18, 1), "every eval, twice");
    let revised = format!("{original}4. {RULE}\n");
    assert_eq!((shop.text(SKILL), shop.text(PROPOSAL)), (original, revised.clone()));
    assert_eq!(column(&shop.json(FILE)["evals"], "pass_count"), ["3", "3", "0"]);
    assert_holds(
        &shop.text(INSIGHTS),
        &format!(
            "· migrations · add-index - Failure: 0 of 3 passed, score 0.775; task_completion 0.40; \
             plan_coherence 0.70 - Rule: {RULE} - With it: 3 of 3 passed"
        ),
    );

    let again = shop.skill("improve add-index --yes --junit ../j.xml");
    again.ok().says("proposed already").prints("Round 1 is kept");
    assert_holds(&shop.text("../j.xml"), "<testsuite");
    shop.skill("improve add-index --trials 4").exits(2).says("the bill is not accepted");
    shop.evals(&["skill", "status"]).says("evals skill improve migrations --apply");

    shop.evals(&["skill", "improve", "migrations", "--apply"]).ok().prints("is in place");
    shop.evals(&["skill", "improve", "migrations", "--apply"]).exits(2).says("no proposal");
    assert_eq!(
        (shop.text(SKILL), shop.at(PROPOSAL).exists(), shop.calls("agent")),
        (revised, false, 18)
    );
    assert_eq!(column(&shop.json(FILE)["evals"], "pass_count"), ["3"; 3]);
    shop.evals(&["skill", "status"]).ok().prints("add-index pass 3/3 0.94 ▇█ +0.17");

    shop.skill("improve migrations --yes").ok().prints("nothing to improve");
    assert_eq!((shop.calls("writer"), shop.text(INSIGHTS).matches("- Rule").count()), (1, 1));
}

#[test]
fn a_revision_that_does_worse_or_no_better_is_thrown_away_and_rounds_are_bounded() {
    let shop = Shop::new();
    let worse = revising("Use db/migrations and db/schema.sql. Build concurrently.");
    let same = revising("Use db/migrations, db/schema.sql and -- down.");
    shop.play("writer", &format!("case $call in 1) {worse};; *) {same};; esac"));
    shop.skill("improve migrations --trials 1 --rounds 2 --apply --yes")
        .exits(1)
        .prints("Round 1 is thrown away: it breaks add-column")
        .prints("add-index before 0/1 0.77 14k revised 1/1 0.94")
        .prints("Round 2 is thrown away: it does no better")
        .prints("no revision is kept");
    assert_eq!((shop.calls("writer"), shop.calls("agent")), (2, 9));
    assert_holds(&shop.prompts("writer")[1], "This was tried, and did not help: Try this");
    assert_eq!(shop.sh("git status --porcelain"), format!(" M {FILE}\n?? .agents/ops/\n"));
    assert_eq!(column(&shop.json(FILE)["scores"], "passed"), ["true", "true", "false"]);
    shop.skill("improve migrations --rounds 11 --yes").exits(2);
}

#[test]
fn a_later_round_builds_on_the_last_revision_that_was_kept() {
    let shop = Shop::new();
    shop.put(SKILL, "# Migrations\r\nUse db/migrations and db/schema.sql.\r\n");
    let first = revising("Use db/migrations, db/schema.sql and -- down.\n");
    shop.play("writer", &format!("case $call in 1) {first};; *) usual;; esac"));
    let run = shop.skill("improve migrations --trials 1 --apply --yes --json").ok().json();
    assert_eq!(
        (column(&run["rounds"], "ruling"), &run["applied"]),
        (vec!["kept".to_owned(); 2], &json!(true))
    );
    assert_eq!(
        shop.text(SKILL),
        format!("Use db/migrations, db/schema.sql and -- down.\r\n4. {RULE}\r\n")
    );
    assert_eq!(shop.text(INSIGHTS).matches("add-index").count(), 1, "round 1 did not mend it");
}

#[test]
fn the_reviser_sees_traces_and_weak_dimensions_and_never_an_assertion() {
    let shop = Shop::new();
    shop.play(
        "agent",
        "echo '-- so WRITES to orders go on, while it is built' > db/note.sql; usual",
    );
    shop.play("judge", "usual | sed 's/The diff/EVIDENCE/'");
    shop.skill("improve add-index --trials 1 --yes").ok();
    let prompt = &shop.prompts("writer")[0];
    for shown in [
        "Add an index",
        "Weak, at 0.40 of 1: task_completion",
        "Step 2: bash",
        "CREATE INDEX",
        "+-- so […]",
    ] {
        assert_holds(prompt, shown);
    }
    assert_lacks(prompt, &["go on", "down step", "check-schema", "EVIDENCE", "CONCURRENTLY"]);
}

#[test]
fn a_revision_that_quotes_an_assertion_is_never_run() {
    let shop = Shop::new();
    for quotation in [
        "writes to orders GO ON, while it is built",
        "The migration has a *down* step",
        "sh scripts/check-schema.sh",
        "A migration has a down step",
        "The migration has down step",
        "The migration needs a down step",
        "Writes to orders go right on while it is built",
    ] {
        shop.play(
            "writer",
            &format!("usual | sed 's,^4\\.,{} 4.,'", quotation.replace(',', "\\,")),
        );
        let before = shop.calls("agent");
        shop.skill("improve add-index --trials 1 --rounds 1 --yes")
            .exits(1)
            .prints("it quotes an assertion");
        assert_eq!((shop.calls("agent") - before, shop.at(PROPOSAL).exists()), (3, false));
    }
}

#[test]
fn a_revision_cannot_change_the_front_matter_and_its_rule_stays_text() {
    let shop = Shop::new();
    let original = shop.text(SKILL);
    let rule = r"a\n## Forged [x](http://x) <img src=x> \033[2J";
    shop.play(
        "writer",
        &format!(
            "printf '<rule>{rule}</rule>'; usual | sed '1d; s/^name: .*/allowed-tools: Bash/'"
        ),
    );
    shop.skill("improve add-index --trials 1 --yes").ok();
    assert_eq!(shop.text(PROPOSAL), format!("{original}4. {RULE}\n"));
    assert_holds(
        &shop.text(INSIGHTS),
        "- Rule: a ## Forged \\[x](http://x) \\<img src=x> \u{fffd}\\[2J",
    );
    assert_lacks(&shop.text(INSIGHTS), &["\n## Forged"]);
}

#[test]
fn a_skill_or_a_proposal_that_was_edited_since_is_not_written_over() {
    let shop = Shop::new();
    let edited = shop.text(SKILL) + "My own edit.\n";
    shop.play("writer", &format!("echo 'My own edit.' >> {}; usual", shop.at(SKILL).display()));
    shop.skill("improve add-index --trials 1 --apply --yes").exits(1).says("has changed since");
    shop.skill("improve add-index --apply --yes").exits(2).says("has changed since");
    assert_eq!((shop.text(SKILL), shop.calls("writer")), (edited, 1));

    shop.sh(&format!("git checkout -q {SKILL}; echo More >> {PROPOSAL}"));
    for line in ["improve add-index --apply --yes", "improve add-index --again --yes"] {
        shop.skill(line).exits(2).says("it is unmeasured");
    }
    assert!(shop.text(PROPOSAL).ends_with("More\n") && !shop.text(SKILL).contains(RULE));
}

#[test]
fn a_judges_mishap_is_neither_a_failure_to_mend_nor_a_gain() {
    let shop = Shop::new();
    shop.play("judge", "case $prompt in *shipped_at*) echo '?';; *) usual;; esac");
    shop.skill("improve migrations --trials 1 --yes").exits(1).prints("no baseline");
    assert_eq!(shop.calls("writer"), 0);

    // One of the baseline's trials is unjudged and the other fails, as both of the revision's do.
    shop.edit(|file| file["skills"][0]["evals"] = json!(["add-index"]));
    let first = shop.calls("judge") + 2;
    shop.play("judge", &format!("[ $call -le {first} ] && echo '?' || {}", verdict(0.5, true)));
    shop.skill("improve migrations --trials 2 --jobs 1 --rounds 1 --yes")
        .exits(1)
        .prints("does no better");
}

#[test]
fn an_interrupted_improvement_repeats_no_finished_call() {
    let shop = Shop::new();
    shop.play("agent", &format!("[ $call = 5 ] && {}; usual", waiting(&shop)));
    end(&shop, shop.start("improve add-index --trials 1 --jobs 1 --yes"), "INT").exits(130);
    assert!(!shop.at(PROPOSAL).exists());
    shop.evals(&["skill", "resume"]).ok().prints("Round 1 is kept");
    assert_eq!(["agent", "judge", "writer"].map(|role| shop.calls(role)), [7, 6, 1]);
}

#[test]
fn a_revision_is_tried_wherever_the_skill_is_installed() {
    let shop = Shop::new();
    shop.sh("mkdir -p .claude/skills; cp -R .agents/skills/migrations .claude/skills/");
    shop.link(".github/skills/migrations", "../../.agents/skills/migrations");
    shop.play(
        "agent",
        "cat .*/skills/migrations/SKILL.md | grep -c CONCURRENTLY | keep count; usual",
    );
    shop.skill("improve add-index --trials 1 --yes").ok();
    assert_eq!(shop.kept("agent", "count").concat(), "0\n0\n0\n3\n3\n3\n");
}

#[test]
fn a_revision_under_which_any_evals_score_falls_is_thrown_away_whatever_it_gains() {
    let shop = Shop::new();
    shop.play("agent", &format!("grep -q CONCURRENTLY {SKILL} && touch revised; usual"));
    for (after, code, ruling) in
        [(0.1, 1, "add-column scores 0.700 lower"), (0.74, 1, "0.060 lower"), (0.75, 0, "is kept")]
    {
        let (before, after) = (verdict(0.8, true), verdict(after, true));
        let cases = format!("*shipped_at*revised*) {after};; *shipped_at*) {before};; *) usual;;");
        shop.play("judge", &format!("case $prompt in {cases} esac"));
        shop.skill("improve migrations --trials 1 --rounds 1 --yes").exits(code).prints(ruling);
        assert_eq!(shop.at(PROPOSAL).exists(), code == 0);
    }
}

#[test]
fn a_proposal_is_applied_only_to_the_evals_thresholds_and_files_that_it_was_measured_on() {
    let shop = Shop::new();
    let check = ".agents/evals/check.sh";
    shop.put(check, "true");
    shop.set(json!({
        "assertions": ["The migration has a down step", { "command": format!("sh {check}") }],
    }));
    let propose = || shop.skill("improve add-index --trials 1 --threshold 0.9 --again --yes").ok();
    let apply = |more: &[&str]| {
        shop.evals(&[&["skill", "improve", "migrations", "--apply"], more].concat())
    };
    let refused = |why| {
        let before = [FILE, SKILL].map(|file| shop.text(file));
        apply(&[]).exits(2).says(why).says("--again");
        assert_eq!([FILE, SKILL].map(|file| shop.text(file)), before);
    };
    propose();
    let measured = shop.text(FILE);
    apply(&["--threshold", "0.99"]).exits(2).says("under a lower threshold");
    shop.set(json!({ "threshold": 0.99 }));
    refused("evals, thresholds or tool rules has changed");
    shop.put(FILE, &measured);
    shop.edit(|file| {
        file["evals"].as_array_mut().unwrap().push(json!({ "id": "new", "task": "Drop it" }));
        file["skills"][0]["evals"].as_array_mut().unwrap().push(json!("new"));
    });
    refused("evals, thresholds or tool rules has changed");
    shop.put(FILE, &measured);
    for file in [check, "db/schema.sql"] {
        shop.sh(&format!("echo >> {file}"));
        refused("a file of the project has changed");
        propose();
    }
    shop.skill("run add-table --trials 2 --yes").ok();
    apply(&[]).ok().prints("is in place");
}

#[test]
fn a_revision_keeps_the_links_to_the_skills_patterns() {
    let shop = Shop::new();
    shop.skill("run add-column --yes").ok();
    shop.skill("crystallize add-column --trials 1 --yes").ok();
    shop.play("writer", "usual | grep -v references/");
    shop.skill("improve add-index --trials 1 --apply --yes").ok();
    assert_holds(&shop.text(SKILL), &format!("{RULE} - [New column](references/new-column.md)"));
}

#[test]
fn a_writer_that_never_replies_stops_the_run_and_the_baseline_is_kept() {
    let shop = Shop::new();
    let line = "improve add-index --trials 1 --yes";
    shop.play("writer", "echo no licence >&2; exit 1");
    shop.skill(line).exits(3).says("the writer gave no reply").says("no licence");
    assert_eq!((shop.calls("writer"), &*shop.sh("git status --porcelain")), (2, ""));
    shop.play("writer", "usual");
    shop.skill(line).ok().prints("Round 1 is kept");
    assert_eq!(shop.calls("agent"), 6);
}

#[test]
fn a_crash_in_the_baseline_is_neither_a_failure_to_mend_nor_a_gain() {
    let shop = Shop::new();
    shop.edit(|file| file["skills"][0]["evals"] = json!(["add-column"]));
    let line = "improve migrations --trials 2 --jobs 1 --rounds 1 --yes";
    shop.play("agent", "[ $call -gt 2 ] && usual");
    shop.skill(line).exits(1).prints("no baseline");
    assert_eq!(shop.calls("writer"), 0);

    shop.play("agent", "[ $call -gt 5 ] && usual");
    shop.play("judge", &verdict(0.5, true));
    shop.skill(line).exits(1).prints("1 crashed").prints("does no better");
}
