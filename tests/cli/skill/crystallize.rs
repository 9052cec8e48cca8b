//! `skill crystallize`, and the whole loop.

use std::fs;

use serde_json::{Value, json};

use super::{FILE, SKILL, Shop, TELEMETRY, assert_lacks, verdict};
use crate::support::{EVALS, Ran, Sandbox, assert_holds, column};

const REFERENCES: &str = ".agents/skills/migrations/references";
const WORKFLOW: &str = ".agents/workflows/migrations.md";

/// With three passing trials of add-column, and the id of a trace of one.
fn passed() -> (Shop, String) {
    let shop = Shop::new();
    shop.skill("run add-column --yes").ok();
    let trace = column(&shop.json(FILE)["scores"], "trace_id").remove(0);
    (shop, trace)
}

#[test]
fn the_example_goes_from_a_failing_eval_to_a_promoted_workflow() {
    let shop = Shop::new();
    shop.skill("run migrations --yes").exits(1);
    shop.skill("crystallize add-index --yes").exits(2).says("add-index has 0 passing trials");
    shop.skill("improve add-index --apply --yes").ok();
    shop.skill("run migrations --yes").ok().prints("3 of 3 evals passed");

    let trace = column(&shop.json(FILE)["scores"], "trace_id").pop().unwrap();
    shop.skill(&format!("crystallize {trace} --yes")).ok().prints("new-index.md");
    shop.skill("crystallize add-column --promote --yes")
        .ok()
        .prints("new-column.md")
        .says("Promotion waits: migrations will have 2 patterns, and --promote takes 3");
    assert!(!shop.at(WORKFLOW).exists());
    shop.sh("echo mine >> README.md; git add README.md");
    shop.skill("crystallize add-table --promote --commit --yes").ok().prints(WORKFLOW);

    let workflow = shop.text(WORKFLOW);
    assert_holds(&workflow, "description: \"when changing the database schema\"");
    let mut committed = vec![SKILL.to_owned()];
    for kind in ["column", "index", "table"] {
        assert_holds(&shop.text(SKILL), &format!("- [New {kind}](references/new-{kind}.md)"));
        assert_holds(
            &workflow,
            &format!("(../../{REFERENCES}/new-{kind}.md) For a task that needs a new {kind}"),
        );
        committed.push(format!("{REFERENCES}/new-{kind}.md"));
    }
    assert_eq!(shop.text(SKILL).matches("## Patterns").count(), 1);
    assert_eq!(
        shop.sh("git show --format= --name-only"),
        format!("{}\n{WORKFLOW}\n", committed.join("\n"))
    );
    assert_eq!(shop.sh("git diff --cached --name-only"), "README.md\n");

    shop.evals(&["skill", "status"])
        .ok()
        .prints("Patterns new-index: saves 3.0k a trial (14k without, 10k with)");
    let status = shop.evals(&["skill", "status", "--json"]).json();
    assert_eq!(column(&status["skills"][0]["patterns"], "tokens_saved"), ["3000.0"; 3]);
    assert_eq!(
        column(&shop.json(TELEMETRY)["cycles"], "crystallizations"),
        ["0", "0", "0", "1", "1", "1"]
    );
}

#[test]
fn it_takes_three_passes_of_the_eval_as_it_is_now_and_a_passing_trace() {
    let shop = Shop::new();
    shop.play("judge", &format!("[ $call = 1 ] && {} || usual", verdict(0.1, true)));
    let failed = shop.trial(1)["trace_id"].as_str().unwrap().to_owned();
    shop.skill("run add-column --trials 2 --yes").ok();
    shop.skill("crystallize add-column --yes").exits(2).says("has 2 passing trials");
    let file = shop.trial(0)["trace"].as_str().unwrap().to_owned();
    shop.skill(&format!("crystallize {file}"))
        .exits(2)
        .says("The bill")
        .says("with the pattern and without");
    shop.skill(&format!("crystallize {failed} --yes"))
        .exits(2)
        .says("does not show a passing trial");
    shop.skill("crystallize trace-9 --yes").exits(2).says("is no trace of an eval here");

    shop.play("judge", &verdict(1.0, true));
    shop.set(json!({ "assertions": ["Anything goes"] }));
    shop.skill("crystallize add-column --yes").exits(2).says("has 0 passing trials");
    let run = shop.skill("compare add-column --trials 3 --yes --json").ok().json();
    let baseline = run["without_skill"][0]["trials"][0]["trace_id"].as_str().unwrap();
    shop.skill(&format!("crystallize {baseline} --yes")).exits(2).says("with its skill");
    assert_eq!(shop.calls("writer"), 0);
}

#[test]
fn a_trace_and_a_tally_that_another_tool_wrote_are_enough() {
    let shop = Shop::new();
    shop.set(json!({ "pass_count": 3, "trial_count": 3 }));
    shop.skill("crystallize add-column --yes").exits(2).says("are not on this machine");
    shop.put("trace.json", include_str!("../../../fixtures/formats/trace.json"));
    shop.skill("crystallize trace.json --trials 1 --yes").ok();
    assert_holds(&shop.prompts("writer")[0], "Step 2: bash command: | make migrate result: | ok");
}

#[test]
fn tokens_are_reported_as_they_are_found() {
    let (shop, trace) = passed();
    let run = shop.skill(&format!("crystallize {trace} --yes --json")).ok().json();
    let tokens =
        ["tokens_without", "tokens_with", "tokens_saved"].map(|it| run["pattern"][it].clone());
    assert_eq!(tokens, [13500.0, 10500.0, 3000.0]);
    assert_eq!(run["pattern"]["conclusion"], "inconclusive (p = 0.250)");
    let (prompt, cycle) = (&shop.prompts("writer")[0], &shop.json(TELEMETRY)["cycles"][1]);
    assert_eq!(prompt.matches("<record>").count(), 3);
    assert_lacks(prompt, &["down step", "check-schema"]);
    assert_eq!(cycle["tokens_saved_by_crystallization"], 3000.0);
    assert_eq!(cycle["skill_refs_used"], json!([format!("{REFERENCES}/new-column.md")]));

    shop.play("writer", "usual | sed 's/^# .*/# Longer/'");
    shop.play(
        "agent",
        r#"ls .agents/*/*/*/longer.md >&2 && more=1; usual | sed "s/_out\": 5/&${more:+0}/""#,
    );
    shop.skill("crystallize add-column --again --trials 1 --yes")
        .ok()
        .prints("costs 4.5k more a trial");
    shop.play("writer", "usual | sed 's/^# .*/# Unmeasured/'");
    shop.play("agent", "usual > /dev/null");
    shop.skill("crystallize add-column --again --yes").ok().prints("not measured");
    assert_eq!(shop.json(FILE)["patterns"][2]["tokens_saved"], Value::Null);
}

#[test]
fn a_pattern_that_does_worse_on_any_eval_or_quotes_an_assertion_is_thrown_away() {
    let (shop, trace) = passed();
    let thrown_away = |why: &str| {
        shop.skill(&format!("crystallize {trace} --trials 1 --commit --yes")).exits(1).prints(why);
        assert_eq!(shop.sh("git status --porcelain"), format!(" M {FILE}\n?? .agents/ops/\n"));
        assert_eq!(shop.sh("git log --oneline").lines().count(), 1);
    };
    shop.play(
        "agent",
        &format!("case $prompt in *refunds*) [ -d {REFERENCES} ] && exit;; esac; usual"),
    );
    thrown_away("is thrown away: it breaks add-table");

    shop.play("agent", &format!("[ -d {REFERENCES} ] && touch sloppy; usual"));
    shop.play(
        "judge",
        "case $prompt in *shipped_at*sloppy*) usual | sed 's/1\\.0/0.9/g';; *) usual;; esac",
    );
    thrown_away("it scores 0.035 lower");

    let cases = format!("*refunds*sloppy*) {};; *) usual;;", verdict(0.93, true));
    shop.play("judge", &format!("case $prompt in {cases} esac"));
    thrown_away("add-table scores 0.05");

    let trials = shop.calls("agent");
    shop.play("writer", "usual | sed 's/^1\\./See that the migration has a down step./'");
    thrown_away("it quotes an assertion");
    shop.play("writer", "echo '# Long'; seq 100");
    thrown_away("over 80 lines");
    shop.play("writer", &format!("cat {}", shop.at(SKILL).display()));
    thrown_away("it repeats the skill");
    assert_eq!((shop.calls("agent"), shop.json(FILE).get("patterns")), (trials, None));
}

#[test]
fn a_patterns_title_stays_text_and_its_file_stays_in_the_skill_and_replaces_none() {
    let (shop, trace) = passed();
    shop.put(&format!("{REFERENCES}/x-http-e-b-id.md"), "Mine");
    shop.play("writer", r"printf '# ../../x](http://e) <b> !`id` \\\nThe steps.\n'");
    let line = format!("crystallize {trace} --trials 1 --yes");
    shop.skill(&line).ok();
    assert!(
        shop.text(SKILL).ends_with(
            "- [../../x(http://e) \\<b> !\\`id\\` \\\\](references/x-http-e-b-id-2.md)\n"
        )
    );
    assert_eq!(
        shop.sh(&format!("cd {REFERENCES}; ls; cat *id.md")),
        "x-http-e-b-id-2.md\nx-http-e-b-id.md\nMine"
    );

    shop.sh(&format!("mv {REFERENCES} ../elsewhere"));
    shop.link(REFERENCES, shop.path("elsewhere"));
    shop.skill(&line).exits(2).says("must stay inside its skill");
}

#[test]
fn a_trace_is_crystallized_once_and_promoting_it_later_calls_no_one() {
    let (shop, trace) = passed();
    shop.play("writer", "usual | sed \"s/^# .*/# Way $call/\"");
    let traces = column(&shop.json(FILE)["scores"], "trace_id");
    traces.iter().for_each(|it| _ = shop.skill(&format!("crystallize {it} --trials 1 --yes")).ok());
    let promote = || shop.evals(&["skill", "crystallize", &trace, "--promote", "--commit"]);

    shop.put(WORKFLOW, "My own");
    promote().exits(2).says("by someone else");
    shop.sh(&format!("rm {WORKFLOW}"));
    promote().ok().prints("It has its pattern already");
    assert_eq!((shop.text(WORKFLOW).matches("## [Way").count(), shop.calls("writer")), (3, 3));
    assert_eq!(shop.sh("git status --porcelain"), format!(" M {FILE}\n?? .agents/ops/\n"));

    promote().ok();
    let written = shop.text(WORKFLOW);
    for edited in [written.replace("Take the", "Weigh the"), written + "Mine\n"] {
        shop.put(WORKFLOW, &edited);
        promote().exits(2).says("edited by someone else");
        assert_eq!(shop.text(WORKFLOW), edited);
    }

    shop.sh(&format!("rm {REFERENCES}/way-2.md"));
    assert_lacks(&shop.evals(&["skill", "status"]).ok().prints("way-3").stdout, &["way-2"]);
}

#[test]
fn a_commit_that_fails_is_made_on_resuming_and_one_that_cannot_be_is_refused_first() {
    let (shop, trace) = passed();
    let line = format!("crystallize {trace} --trials 1 --commit --yes");
    shop.sh("mv .git ../git");
    shop.skill(&line).exits(2).says("leave out --commit");
    shop.sh("mv ../git .git; git config user.name ''");
    shop.skill(&line).exits(2).says("Git does not know who you are");
    shop.sh("git config --unset user.name");
    let bill = || shop.skill(line.trim_end_matches(" --yes")).exits(2).says("The bill");
    assert_lacks(&bill().stderr, &["uncommitted"]);
    shop.sh(&format!("echo Mine >> {SKILL}"));
    bill().says("takes along your uncommitted edits to");
    shop.sh("printf '#!/bin/sh\\nexit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
    shop.skill(&line).exits(3).says("mend the hook");
    shop.sh("rm .git/hooks/pre-commit");
    shop.evals(&["skill", "resume"]).ok();
    assert_eq!(
        shop.sh("git log -1 --format=%s"),
        "Add the pattern new-column to the migrations skill\n"
    );
    assert_eq!((shop.text(SKILL).matches("new-column").count(), shop.calls("writer")), (1, 1));
}

#[test]
fn a_handoff_crystallizes_after_a_pass_once_three_trials_have_passed() {
    let shop = Shop::new();
    shop.put("handoff.json", include_str!("../../../fixtures/formats/handoff.json"));
    let gate = |more: &str| shop.skill(&format!("run --handoff handoff.json {more}"));
    gate("--trials 2").exits(2).says("On a pass up to 25 calls more, to crystallize add-column");
    gate("--trials 2 --yes").ok().says("Nothing is crystallized: add-column has 2 passing trials");
    gate("--trials 1 --threshold 1 --yes").exits(1);
    assert_eq!(shop.calls("writer"), 0);

    let run = gate("--trials 1 --yes --json").ok().json();
    assert_eq!(run["crystallized"][0]["pattern"]["path"], format!("{REFERENCES}/new-column.md"));
    assert_lacks(&gate("--yes").ok().stderr, &["On a pass"]);
    assert_eq!((shop.calls("writer"), shop.calls("agent")), (1, 2 + 1 + 1 + 6 + 1));
}

#[test]
fn the_walks_through_the_manual_print_what_it_shows() {
    let project = env!("CARGO_MANIFEST_DIR");
    let page = |name| fs::read_to_string(format!("{project}/docs/skill-{name}.md")).unwrap();
    let (evals, learning) = (page("evals"), page("learning"));
    let section = |heading| evals.split("\n## ").find(|it| it.starts_with(heading)).unwrap();
    for sequel in [section("With and without"), &learning] {
        let walk = [section("Try it"), sequel].concat();
        let blocks = |kind| -> String {
            walk.split(kind).skip(1).map(|block| block.split("```").next().unwrap()).collect()
        };
        let script = blocks("```sh\n").replace("/tmp/shop", "$TMPDIR/shop");
        let script =
            format!("evals() {{ COLUMNS=100 '{EVALS}' \"$@\"; }}; cd '{project}'\n{script}");
        let ran =
            Ran::from(Sandbox::empty().command("bash", &["-c", &script]).output().unwrap()).ok();
        for line in blocks("```text\n").lines() {
            assert_holds(&ran.stdout, line.trim_end_matches("2027-01-02"));
        }
    }
}
