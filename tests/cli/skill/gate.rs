//! `skill run` and `skill all`: the bill, what passes, and what is reported.

use serde_json::json;

use super::{FILE, Shop, assert_lacks, verdict};
use crate::support::{Pty, assert_holds, column};

#[test]
fn a_skill_is_run_scored_and_gated() {
    let shop = Shop::new();
    shop.skill("run migrations --yes")
        .exits(1)
        .prints("add-column pass 3/3 0.94 0.85 1.00 1.00 14k")
        .prints("add-table pass 3/3 0.98 0.8 1.00 1.00 14k")
        .prints("add-index FAIL 0/3 0.77 0.85 0.00 0.00 14k")
        .prints("Trials 1, 2, 3 does not hold: Writes to orders go on while it is built")
        .prints("Weakest task_completion 0.40, plan_coherence 0.70")
        .prints("FAIL: 2 of 3 evals passed");
    assert_eq!((shop.calls("agent"), shop.calls("judge"), shop.litter()), (9, 9, 0));

    let file = shop.json(FILE);
    assert_eq!(column(&file["evals"], "pass_count"), ["3", "3", "0"]);
    assert_eq!(column(&file["evals"], "trial_count"), ["3", "3", "3"]);
    let (rows, row) = (&file["scores"], &file["scores"][0]);
    assert_eq!(
        column(rows, "weighted_total"),
        [["0.945"; 3], ["0.9875"; 3], ["0.775"; 3]].concat()
    );
    assert_eq!(column(rows, "assertions_passed"), [["2"; 3], ["2"; 3], ["1"; 3]].concat());
    assert_eq!((&row["eval_id"], &row["passed"]), (&json!("add-column"), &json!(true)));
    assert_eq!((&row["assertions_total"], &row["timestamp"]), (&json!(2), &file["last_updated"]));
    assert!(row["trace_id"].as_str().unwrap().starts_with(row["run_id"].as_str().unwrap()));
    assert_eq!(shop.sh("git diff --name-only"), format!("{FILE}\n"));
}

#[test]
fn a_name_is_a_skills_its_folders_or_an_evals_and_all_is_every_eval() {
    let shop = Shop::new();
    shop.edit(|file| file["skills"][0]["name"] = json!("schema changes"));
    let every = "add-column add-table add-index";
    for (line, ids) in [
        ("run add-column", "add-column"),
        ("run reversible-migration", "add-column"),
        ("run migrations", every),
        ("run ./.agents/skills/migrations/", every),
        ("run release-notes", "release-notes-1"),
        ("all", &format!("{every} release-notes-1")),
    ] {
        let run = shop.skill(&format!("{line} --trials 1 --yes --json")).json();
        assert_eq!(column(&run["evals"], "eval_id").join(" "), ids);
    }
    shop.skill("run nothing --yes")
        .exits(2)
        .says("name one of schema changes, release-notes, add-column");
}

#[test]
fn off_a_terminal_the_bill_is_printed_and_nothing_is_called_or_changed_without_yes() {
    let shop = Shop::new();
    let ran = shop
        .skill("run migrations")
        .exits(2)
        .says("18 calls (the agent and the judge for each of 9 trials)")
        .says("not confined")
        .says("$ sh scripts/check-schema.sh (restoring scripts/check-schema.sh)")
        .says("add --yes");
    assert_eq!((&*ran.stdout, shop.calls("agent"), shop.litter()), ("", 0, 0));
    assert_eq!(shop.sh("git status --porcelain"), "");
    shop.skill("run migrations --trials 334 --yes").exits(2).says("2004 calls");
}

#[test]
fn on_a_terminal_the_bill_is_a_question() {
    let shop = Shop::new();
    let arguments = shop.arguments("run add-column");
    Pty::start(&shop, &arguments).expect("Make 6 calls?").type_line("").exits(2);
    assert_eq!(shop.calls("agent"), 0);
    Pty::start(&shop, &arguments)
        .expect("Make 6 calls?")
        .type_line("y")
        .expect("1 of 1 eval")
        .exits(0);
}

#[test]
fn a_trial_needs_its_threshold_and_every_assertion() {
    let shop = Shop::new();
    for (score, holds, code) in [(0.85, true, 0), (0.8499, true, 1), (1.0, false, 1)] {
        shop.play("judge", &verdict(score, holds));
        assert_eq!(shop.trial(code)["score"], score, "the judge's own total is ignored");
    }
    shop.play("judge", &verdict(1.0, true));
    shop.set(json!({ "assertions": ["It is fine", { "command": "echo not so; false" }] }));
    let trial = shop.trial(1);
    assert_eq!(column(&trial["assertions"], "passed"), ["true", "false"]);
    assert_holds(trial["assertions"][1]["evidence"].as_str().unwrap(), "not so");
}

#[test]
fn an_eval_needs_all_its_trials_unless_it_says_how_many() {
    let shop = Shop::new();
    let (good, bad) = (verdict(0.9, true), verdict(0.5, true));
    shop.play("judge", &format!("case $((call % 5)) in 1|2) {bad};; *) {good};; esac"));
    let run = shop.skill("run add-column --trials 5 --yes --json").exits(1).json();
    let eval = &run["evals"][0];
    assert_eq!(eval["pass_at_k"], json!({ "1": 0.6, "2": 0.9, "3": 1.0, "4": 1.0, "5": 1.0 }));
    assert_eq!(eval["pass_hat_k"], json!({ "1": 0.6, "2": 0.3, "3": 0.1, "4": 0.0, "5": 0.0 }));

    shop.set(json!({ "required_passes": 3 }));
    shop.skill("run add-column --yes").ok().prints("pass 3/5 0.74 0.85 1.00 0.10");
    shop.skill("run add-column --trials 2 --yes").exits(2).says("needs 3 passes");
    shop.set(json!({ "required_passes": 0 }));
    shop.skill("run add-column --yes").exits(2).says("required_passes is 0");
}

#[test]
fn a_threshold_can_be_raised_and_never_lowered() {
    let shop = Shop::new();
    shop.play("judge", &verdict(0.86, true));
    shop.skill("run add-column --trials 1 --threshold 0.9 --yes").exits(1).prints("under 0.9");
    shop.play("judge", &verdict(0.84, true));
    shop.skill("run add-column --threshold 0.5 --yes").exits(1).prints("under 0.85");
    shop.skill("run add-column --threshold 90 --yes").exits(2).says("from 0 to 1");
    assert_eq!(shop.json(FILE)["evals"][0]["threshold"], 0.85);
}

#[test]
fn running_no_eval_is_no_pass() {
    let shop = Shop::new();
    shop.skill("run add-column --trials 0 --yes").exits(2);
    shop.edit(|file| file["skills"][0]["evals"] = json!(["add-column", "gone"]));
    shop.skill("run migrations --yes").exits(2).says("lists the eval \"gone\"");
    shop.skill("all --yes").exits(2).says("lists the eval \"gone\"");
    shop.edit(|file| (file["skills"][0]["evals"], file["evals"]) = (json!([]), json!([])));
    shop.skill("run migrations --yes").exits(2).says("migrations has no eval to run");
    shop.sh("rm -r .agents/skills/release-notes");
    shop.skill("all --yes").exits(2).says("no eval to run");
    shop.sh("rm -r .agents");
    shop.skill("all --yes").exits(2).says("no eval to run");
    shop.skill("all --yes --file typo.json").exits(2).says("mend --file");
}

#[test]
fn a_handoff_block_gates_on_its_eval_and_can_only_raise_the_score() {
    let shop = Shop::new();
    let handoff = |eval, score, path| {
        let block = json!({ "eval_id": eval, "required_score": score, "skill_path": path });
        shop.put("next.md", format!("Done.\n```json\n{}\n```\n", json!({ "gate": block })));
        shop.skill("run --handoff next.md --trials 1 --yes")
    };
    handoff("add-column", 0.945, ".agents/skills/migrations").ok();
    handoff("add-column", 0.95, ".agents/skills/migrations/SKILL.md").exits(1).prints("under 0.95");
    handoff("add-index", 0.1, ".agents/skills/migrations").exits(1).prints("under 0.85");
    handoff("add-column", 0.9, ".agents/skills/release-notes").exits(2).says("skill_path");
    handoff("add-column", 95.0, ".agents/skills/migrations").exits(2).says("from 0 to 1");
    handoff("gone", 0.9, ".agents/skills/migrations").exits(2).says("no skill or eval called");
    shop.put("next.md", r#"{"eval_id": "add-column"} {"eval_id": "add-index",}"#);
    shop.skill("run --handoff next.md --yes").exits(2).says("not valid JSON");
    assert_eq!(shop.calls("agent"), 3);
}

#[test]
fn an_agent_that_fails_twice_scores_nothing_and_is_not_judged() {
    let shop = Shop::new();
    shop.play("agent", "[ $call -le 2 ] && { echo broke >&2; exit 1; }; usual");
    let run = shop.skill("run add-column --jobs 1 --yes --json").exits(1).json();
    let mut outcomes = column(&run["evals"][0]["trials"], "outcome");
    outcomes.sort();
    assert_eq!(outcomes, ["crashed", "passed", "passed"]);
    assert_eq!((&run["evals"][0]["score"], shop.calls("judge")), (&json!(0.63), 2));
}

#[test]
fn junit_has_a_case_for_each_eval_and_spells_any_text() {
    let shop = Shop::new();
    let command = r#"printf '<a b="c">&]]>\033[2J\001\357\277\277'; false"#;
    shop.set(json!({
        "id": "a<\"&>",
        "assertions": [{ "command": command }, "The migration has a down step"],
    }));
    shop.edit(|file| file["skills"][0]["evals"] = json!(["a<\"&>", "add-table"]));
    let ran = shop.skill("run migrations --trials 1 --junit out/junit.xml --yes").exits(1);
    let xml = shop.text("out/junit.xml");
    assert_holds(&xml, r#"<testsuites name="evals skill" tests="2" failures="1" errors="0">"#);
    assert_holds(&xml, r#"<testcase classname="migrations" name="a&lt;&quot;&amp;&gt;""#);
    assert_holds(&xml, "&lt;a b=&quot;c&quot;&gt;&amp;]]&gt;\u{fffd}[2J\u{fffd}\u{fffd} (exit");
    assert_eq!(
        (xml.matches("<failure").count(), xml.matches('<').count()),
        (1, xml.matches('>').count())
    );
    assert_lacks(&(xml + &ran.stdout + &ran.stderr), &["\u{1b}", "\u{1}"]);
    shop.skill("run migrations --junit README.md --yes").exits(2).says("is left as it is");
    shop.skill("run migrations --junit README.md/junit.xml --yes").exits(2).says("cannot write");
}

#[test]
fn a_program_that_cannot_be_run_is_told_of_by_its_own_roles_flags() {
    let shop = Shop::new();
    for role in ["agent", "judge", "writer"] {
        let refused = |flags: &[&str]| {
            let others = ["agent", "judge"].into_iter().filter(|other| *other != role);
            let mut line = Vec::from_iter(others.map(|other| format!("--{other}-command=true")));
            line.extend(flags.iter().map(|flag| format!("--{role}{flag}")));
            let line =
                ["skill", "improve", "add-index"].into_iter().chain(line.iter().map(|it| &**it));
            let ran = shop.evals(&Vec::from_iter(line)).exits(2);
            assert_lacks(&ran.stderr, &["--cli", "--command"]);
            ran.says(&format!("--{role}-command"))
        };
        refused(&["=gpt-5.5"]).says(&format!("--{role}-cli or"));
        refused(&["=gpt-5.5", "-cli=mine"]);
        refused(&["-command=no-such-program"]);
        refused(&["-command='open"]);
    }
}
