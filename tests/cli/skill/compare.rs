//! `skill compare`

use serde_json::json;

use super::copies::SNOOP;
use super::{FILE, SKILL, Shop, assert_lacks};
use crate::support::{assert_holds, column};

#[test]
fn a_comparison_gives_score_pass_rate_and_tokens_and_concludes_only_from_enough_trials() {
    let shop = Shop::new();
    shop.skill("compare add-column --yes")
        .ok()
        .says("12 calls")
        .prints("without 0/3 0.77 10k with 3/3 0.94 14k difference +1.00 +0.17 +3.0k")
        .prints("score +0.17: inconclusive (p = 0.250)")
        .prints("raise --trials");
    let file = shop.json(FILE);
    let row = &file["comparisons"][0];
    assert_eq!(
        (&row["skill_path"], &row["eval_id"]),
        (&json!(".agents/skills/migrations"), &json!("add-column"))
    );
    assert_eq!(
        row["without_skill"],
        json!({ "score": 0.775, "pass_count": 0, "trial_count": 3, "tokens": 10500.0,
                "crashed_count": 0, "unjudged_count": 0 })
    );
    assert_eq!(row["delta"], json!({ "score": 0.17, "pass_rate": 1.0, "tokens": 3000.0 }));
    assert_eq!(
        column(&file["scores"], "passed"),
        ["true"; 3],
        "the baseline is no score of the skill"
    );

    shop.skill("compare add-column --trials 6 --yes").ok().prints(
        "score +0.17: better (p = 0.031) pass rate +1.00: better (p = 0.031) tokens +3.0k: worse",
    );
}

#[test]
fn a_skill_is_tested_by_its_evals_however_many_trials_each_has() {
    let run = Shop::new().skill("compare migrations --trials 2 --yes --json").ok().json();
    let shift = &run["comparison"]["skill"]["pass_rate"];
    assert_eq!((&shift["pairs"], &shift["p"]), (&json!(3), &json!(0.5)));
    assert_eq!(column(&run["without_skill"], "pass_count"), ["0"; 3]);
}

#[test]
fn the_arms_are_shuffled_together_from_the_seed() {
    let shop = Shop::new();
    (0..2)
        .for_each(|_| _ = shop.skill("compare add-column --trials 4 --jobs 1 --seed 3 --yes").ok());
    let arms: Vec<bool> = shop.prompts("agent").iter().map(|it| it.contains(SKILL)).collect();
    assert_eq!(arms[..8], arms[8..]);
    assert!(arms[..8].chunk_by(|a, b| a == b).count() > 2, "{arms:?}");
}

#[test]
fn an_unjudged_trial_and_unreported_tokens_are_no_difference() {
    let shop = Shop::new();
    shop.play("agent", "usual > /dev/null");
    shop.play("judge", r#"case $prompt in *'+-- down'*) usual;; *) echo '?';; esac"#);
    shop.skill("compare add-column --yes")
        .exits(1)
        .prints("score not measured pass rate not measured tokens not measured")
        .prints("leave out 3 unjudged trials");
    assert_eq!(shop.json(FILE)["comparisons"], json!([]));
}

#[test]
fn crashed_trials_are_shown_and_are_no_difference() {
    let shop = Shop::new();
    let crash = "{ echo broke >&2; exit 1; }";
    shop.play("agent", &format!("[ -f {SKILL} ] || {crash}; usual"));
    let line = "compare add-column --trials 6 --jobs 1 --yes";
    let ran = shop.skill(line).exits(1).prints("without 0/6, 6 crashed —").prints("broke");
    assert_lacks(&ran.stdout, &["better"]);
    assert_eq!(shop.json(FILE)["comparisons"], json!([]));

    shop.play("agent", &format!("[ -f {SKILL} ] || mkdir $here/once || {crash}; usual"));
    shop.skill(line).ok().prints("score +0.17: inconclusive").prints("leave out 5 crashed trials");
    let side = &shop.json(FILE)["comparisons"][0]["without_skill"];
    assert_eq!((&side["score"], &side["crashed_count"]), (&json!(0.775), &json!(5)));

    shop.play("agent", &format!("mkdir $here/twice || {crash}; usual"));
    shop.skill("run add-column --trials 2 --yes").exits(1).prints("FAIL 1/2, 1 crashed");
    shop.evals(&["skill", "status"]).prints("FAIL 1/2, 1").prints("0.77 (0/6, 5 crashed) without");
    let status = shop.evals(&["skill", "status", "--json"]).json();
    assert_eq!(status["skills"][0]["evals"][0]["latest"]["crashed_count"], 1);
}

#[test]
fn the_baseline_lacks_the_skill_wherever_it_is_installed() {
    let shop = Shop::new();
    let text = shop.text(SKILL) + "CANARY\n";
    shop.sh("mkdir shared; mv .agents/skills/migrations shared/db-skill");
    shop.link(".agents/skills/migrations", "../../shared/db-skill");
    shop.put(SKILL, &text);
    shop.put("shared/db-skill/references/more.md", "CANARY");
    shop.link(".claude/skills", "../.agents/skills");
    shop.link(".claude/commands/migrate.md", format!("../../{SKILL}"));
    shop.put(".github/skills/renamed/SKILL.md", text.replace("# Migrations", "# Older"));
    shop.put(".cursor/rules/db.mdc", &text);
    shop.put(".agents/workflows/migrations.md", "CANARY");
    shop.commit();
    shop.play("agent", SNOOP);
    shop.skill("compare add-column --trials 1 --yes").ok();

    let prompts = shop.prompts("agent");
    let with =
        prompts.iter().position(|prompt| prompt.contains("shared/db-skill/SKILL.md")).unwrap();
    let [files, contents] = ["files", "contents"].map(|name| shop.kept("agent", name));
    assert_holds(
        &files[with],
        "./.claude/commands/migrate.md ./.claude/skills ./.cursor/rules/db.mdc",
    );
    assert_holds(&contents[with], "CANARY");
    let baseline = [&files, &contents, &prompts].map(|kept| &*kept[1 - with]).concat();
    assert_lacks(
        &baseline,
        &["CANARY", "db-skill", "skills/migrations", "migrate.md", "preferred_tool", "grep +"],
    );
    assert_holds(&baseline, "release-notes/SKILL.md");
    assert!(prompts[with].starts_with(&prompts[1 - with]));
    assert_eq!(shop.kept("agent", "history"), ["Initial commit\n"; 2]);
}
