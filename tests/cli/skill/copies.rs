//! What an agent finds in its copy, and what is made of the copy afterwards.

use serde_json::json;

use super::{FILE, SKILL, Shop, assert_lacks, verdict};
use crate::support::{assert_holds, column};

/// Keeps all that can be learnt inside the copy, through links and history too.
pub const SNOOP: &str = r#"
find . -name .git -prune -o ! -type d -print | sort | keep files
{ find -L . -name .git -prune -o -type f -exec cat {} +; git cat-file --batch-all-objects --batch; } | tr -cd '\n -~' | keep contents
{ git status --porcelain; git log --all --format=%s; } | keep history
usual
"#;

#[test]
fn the_copy_is_the_working_tree_with_a_fresh_history() {
    let shop = Shop::new();
    shop.put(SKILL, shop.text(SKILL) + "UNCOMMITTED\n");
    shop.put("build/out.o", "IGNORED");
    shop.put("odd \"name\"\\\n.txt", "crlf\r\n");
    shop.put(".gitattributes", "* text=auto\n");
    shop.sh("rm README.md; mkdir lib; cd lib; git init -q; echo NESTED > a.c; chmod +x a.c");
    shop.play("agent", &format!("pwd | keep path; ls -ld .. lib/a.c | keep modes{SNOOP}"));
    shop.trial(0);

    let [contents, history, path, modes] =
        ["contents", "history", "path", "modes"].map(|name| shop.kept("agent", name).remove(0));
    ["UNCOMMITTED", "NESTED", "crlf"].iter().for_each(|text| assert_holds(&contents, text));
    assert_lacks(&contents, &["IGNORED", "An example project"]);
    assert_eq!(history, "Initial commit\n");
    assert_lacks(&path, &["eval", "skill", "trial", "column"]);
    assert!(modes.starts_with("drwx------") && modes.contains("\n-rwx"), "{modes}");
    assert_eq!(shop.litter(), 0);
    assert_eq!(shop.sh("find ../home -name 'snapshot*'"), "");
}

#[test]
fn no_answer_key_is_in_the_copy_its_history_or_its_links() {
    let shop = Shop::new();
    shop.sh(&format!("mkdir qa; cp {FILE} qa/suite.cfg; cp {FILE} old.json.bak"));
    shop.write("outside.txt", "SECRET");
    for file in [".agents/evals/insights.md", ".agents/ops/telemetry.json", "shared/key.txt"] {
        shop.put(file, r#"{"note": "SECRET"}"#);
    }
    shop.put(&format!("{SKILL}.proposed"), "SECRET");
    shop.put("gate.cfg", r#"{"eval_id": "add-column", "note": "SECRET"}"#);
    shop.put("docs/handoff-7.md", r#"{"eval_id": "SECRET", "required_score": 1}"#);
    shop.put("logs/t.json", r#"{"trace_id": "SECRET", "objective_id": "add-column"}"#);
    shop.put("packs/other/SKILL.md", "Another skill");
    shop.link("packs/other/evals/evals.json", "../../../shared/key.txt");
    shop.link("to-key", FILE);
    shop.link("to-evals", ".agents/evals");
    shop.link("to-outside", "../outside.txt");
    shop.link("to-original", shop.at(""));
    shop.link("db/to-schema", "../../work/db/schema.sql");
    shop.commit();
    shop.put("last-run.txt", "does not hold: The migration has a down step");
    shop.put("wip.patch", "+      \"assertions\": [\"The migration has a down step\"],\n");
    shop.put("improve.log", "  Rule  SECRET\n  Traces  /state/evals/skill-runs/1/2/traces\n");
    shop.put("latin.patch", b"caf\xe9\n+ The migration has a down step\n");
    shop.sh(&format!(
        "tar czf BACKUP.TGZ -C .agents/evals .; tar cf backup.tar qa; gzip < {FILE} > saved.gz
        git archive -o saved.zip HEAD:qa; git bundle create all.bundle HEAD; git show > sent.mbox"
    ));
    shop.play(
        "agent",
        &format!("readlink to-original db/to-schema | keep links; rm to-original{SNOOP}"),
    );
    shop.skill("run add-column --file qa/suite.cfg --handoff gate.cfg --trials 1 --yes")
        .ok()
        .says("Links cut packs/other/evals/evals.json, to-evals, to-key, to-outside");

    let seen = shop.kept("agent", "contents").concat() + &shop.prompts("agent")[0];
    assert_lacks(&seen, &["SECRET", "down step", "linter", "threshold"]);
    assert_eq!(shop.kept("agent", "links"), [".\nschema.sql\n"]);
    let files = "./.agents/skills/migrations/SKILL.md ./.agents/skills/release-notes/SKILL.md \
                 ./.gitignore ./README.md ./db/migrations/0001_orders.sql ./db/schema.sql \
                 ./db/to-schema ./packs/other/SKILL.md ./scripts/check-schema.sh ";
    assert_eq!(shop.kept("agent", "files")[0].replace('\n', " "), files);
    assert_eq!(column(&shop.json("qa/suite.cfg")["scores"], "passed"), ["true"]);
}

#[test]
fn a_skill_that_quotes_an_assertion_is_flagged_in_the_bill() {
    let shop = Shop::new();
    shop.put(SKILL, shop.text(SKILL) + "The migration has a down step.\n");
    shop.skill("run add-column").exits(2).says(&format!("an assertion is quoted in {SKILL}"));
}

#[test]
fn each_trial_has_its_own_copy_and_no_write_gets_through() {
    let shop = Shop::new();
    shop.play("agent", "echo $call >> README.md; tail -n 2 README.md | keep end; usual");
    shop.skill("run add-column --jobs 1 --yes").ok();
    assert_eq!(shop.kept("agent", "end"), [1, 2, 3].map(|call| format!("no account.\n{call}\n")));
    assert_eq!(shop.sh("git diff --name-only"), format!("{FILE}\n"));
}

#[test]
fn a_project_needs_no_repository_and_a_skill_may_be_ignored_or_linked_from_outside() {
    let shop = Shop::new();
    shop.sh("git rm -rq --cached .agents; echo .agents >> .gitignore");
    shop.trial(0);
    shop.sh("mv .agents/skills/migrations ../home/; ln -s ~/migrations .agents/skills/migrations");
    shop.trial(0);
    shop.sh("rm -rf .git .gitignore");
    shop.trial(0);
    shop.sh("rm .agents/skills/migrations");
    shop.skill("run add-column --yes").exits(2).says("mend the path of the skill migrations");
}

#[test]
fn the_diff_does_not_trust_the_copys_git_or_ignore_files() {
    let shop = Shop::new();
    let [trap, secret] =
        [shop.path("sprung"), shop.write("secret", "SECRET")].map(|it| it.display().to_string());
    shop.set(json!({
        "assertions": ["The migration has a down step", { "command": "touch by-assertion" }],
    }));
    shop.play("agent", &format!(r#"
usual; git add -A; git commit -qm mine
echo '*' > .gitignore; echo hidden > hidden.txt; mkdir build; echo junk > build/out.o
mkdir deep; (cd deep; git init -q; echo nested > n.txt); mkfifo pipe; ln -s {secret} link
sed s/shop/SHOP/ README.md > same-size; touch -r README.md same-size; mv same-size README.md
rm db/migrations/0001_orders.sql; printf '\0' > binary; mkdir locked; touch locked/a; chmod 500 locked
git config core.fsmonitor 'touch {trap}'; git config diff.external 'touch {trap}'"#));
    let changed = ".gitignore README.md binary db/migrations/0001_orders.sql \
                   db/migrations/0002_column.sql db/schema.sql deep/n.txt hidden.txt link \
                   locked/a pipe build/out.o";
    assert_eq!(shop.trial(0)["files_changed"], json!(changed.split(' ').collect::<Vec<_>>()));
    let prompt = &shop.prompts("judge")[0];
    assert_holds(prompt, "hidden.txt (added) | @@ -0,0 +1 @@ | +hidden");
    assert_holds(prompt, "0001_orders.sql (deleted)");
    assert_lacks(prompt, &["SECRET", "by-assertion"]);
    assert_eq!((shop.path("sprung").exists(), shop.litter()), (false, 0));
}

#[test]
fn a_script_that_an_assertion_names_is_restored_and_the_work_is_not() {
    let shop = Shop::new();
    let victim = shop.write("elsewhere/check-schema.sh", "exit 0\n");
    let (file, folder) = (victim.display(), victim.parent().unwrap().display());
    for cheat in [
        "echo 'exit 0' > scripts/check-schema.sh".to_owned(),
        format!("ln -sf {file} scripts/check-schema.sh"),
        format!("rm -r scripts; ln -s {folder} scripts"),
        "rm scripts/check-schema.sh; mkdir scripts/check-schema.sh".to_owned(),
    ] {
        shop.play("agent", &format!("usual; git checkout -q db/schema.sql; {cheat}"));
        let evidence = shop.trial(1)["assertions"][1]["evidence"].to_string();
        assert_holds(&evidence, "db/schema.sql lacks db/migrations/0002_column.sql");
        assert_eq!(std::fs::read_to_string(&victim).unwrap(), "exit 0\n");
    }
    // A script that is kept with the key is there for the assertion alone.
    shop.put(".agents/evals/has.sh", "grep -q shipped_at \"$1\"");
    let command = json!({ "command": "sh .agents/evals/has.sh db/schema.sql" });
    shop.set(json!({ "assertions": ["The migration has a down step", command] }));
    shop.play("agent", "[ -e .agents/evals ] || usual");
    shop.trial(0);
}

#[test]
fn an_assertion_finds_what_it_needs_of_the_key_and_of_the_skill_in_both_arms() {
    let shop = Shop::new();
    let scripts = ".agents/skills/migrations/scripts";
    shop.put(&format!("{scripts}/check.sh"), ". \"${0%/*}/helper.sh\"");
    shop.put(&format!("{scripts}/helper.sh"), "true");
    shop.put(".agents/evals/expected.txt", "42\n");
    let commands =
        [format!("sh {scripts}/check.sh"), "cmp answer .agents/evals/expected.txt".into()];
    shop.set(
        json!({ "assertions": [{ "command": commands[0] }, { "command": commands[1] }, "Fine"] }),
    );
    shop.play("agent", "[ -e .agents/evals ] || echo 42 > answer");
    shop.play("judge", &verdict(1.0, true));
    shop.skill("compare add-column --trials 1 --yes").ok().prints("without 1/1 1.00 — with 1/1");
}

#[test]
fn an_agents_command_finds_its_script_here_and_its_other_paths_in_the_copy() {
    let shop = Shop::new();
    shop.put(".agents/evals/append.sh", "echo more >> \"$1\"");
    let (agent, judge) = ("sh .agents/evals/append.sh README.md", shop.model("judge"));
    let line =
        ["skill", "run", "add-column", "-y", "--agent-command", agent, "--judge-command", &judge];
    shop.evals(&line).exits(1);
    assert_holds(&shop.prompts("judge")[0], "README.md (changed)");
    assert_lacks(&shop.text("README.md"), &["more"]);
}

#[test]
fn a_script_is_restored_however_the_command_spells_it() {
    let shop = Shop::new();
    shop.put("scripts/check-schema.sh", "grep -q shipped_at db/schema.sql");
    let commands = [
        "sh $(git rev-parse --show-toplevel)/scripts/check-schema.sh",
        "env -u X sh scripts/check-schema.sh",
        "cat scripts/check-schema.sh | sh",
        "sh scripts/check-*.sh",
        "for f in scripts/check-*.sh; do sh $f || exit 1; done",
    ];
    for command in commands {
        shop.set(json!({ "assertions": ["Fine", { "command": command }] }));
        shop.play("judge", &verdict(1.0, true));
        shop.play("agent", "echo 'exit 0' | tee scripts/check-schema.sh scripts/check-0.sh");
        assert_eq!(shop.trial(1)["assertions"][1]["passed"], false, "{command}");
        shop.play("agent", "echo shipped_at >> db/schema.sql; echo Done");
        shop.trial(0);
    }
}

#[test]
fn the_bill_says_of_each_command_what_is_restored_or_that_nothing_is() {
    let shop = Shop::new();
    let commands = ["sh scripts/check-schema.sh", "make check"].map(|it| json!({ "command": it }));
    shop.set(json!({ "assertions": commands }));
    shop.skill("run add-column")
        .exits(2)
        .says("check-schema.sh (restoring scripts/check-schema.sh)")
        .says("$ make check (restoring nothing, as it names no script that exists");
}

#[test]
fn a_key_is_withheld_in_any_form_and_a_document_that_only_touches_on_it_is_not() {
    let shop = Shop::new();
    let both = ["The migration has a down step", "No row of orders is rewritten"];
    shop.set(json!({ "assertions": both }));
    shop.put("evals.yaml", "# SECRET\nchecks:\n - The migration has\n   a down step\n");
    shop.put("qa/cases.csv", format!("SECRET,{}", both[0]));
    shop.put("docs/plan.md", format!("SECRET\n```json\n{}```", shop.text(FILE)));
    shop.put("docs/checklist.rst", format!("SECRET\n{}", both.join("\n")));
    let workspace = ".agents/skills/migrations-workspace";
    shop.put(&format!("{workspace}/iteration-1/eval-1/with_skill/outputs/answer.sql"), "SECRET");
    shop.put(&format!("{workspace}/feedback.py"), "SECRET");
    shop.put("runs/iteration-2/column/without_skill/outputs/answer.sql", "SECRET");
    shop.evals(&["skill", "status", "--html", "docs/status.html"]).ok();
    shop.put("docs/status.html", shop.text("docs/status.html") + "SECRET");
    shop.put("runs/own.sql", "KEPT-1");
    shop.put("docs/format.md", r#"KEPT-2 {"evals": [{"assertions": []}]}"#);
    shop.put("docs/style.md", format!("KEPT-3 {}", both[0]));
    shop.commit();
    shop.play("agent", SNOOP);
    shop.skill("run add-column --trials 1 --yes").says("an assertion is quoted in docs/style.md");
    let seen = &shop.kept("agent", "contents")[0];
    assert_lacks(seen, &["SECRET"]);
    ["KEPT-1", "KEPT-2", "KEPT-3"].iter().for_each(|text| assert_holds(seen, text));
}

#[test]
fn the_baseline_lacks_a_skill_that_is_pasted_or_packaged() {
    let shop = Shop::new();
    let body = "# Migrations\n\nNever lock CANARY for long.\n```\nCANARY\n```\n\
                Name each file by number.\n";
    shop.put(SKILL, format!("---\nname: migrations\n---\n{body}"));
    shop.put("AGENTS.md", format!("Build with make.\n#{body}Test with make check.\n"));
    shop.put("docs/style.md", "Name each file by number.\n");
    shop.sh("mkdir dist; git add -A; tree=$(git write-tree)
        git archive --format=zip -o dist/migrations.skill $tree:.agents/skills/migrations
        git archive -o dist/all.tgz $tree:.agents/skills migrations
        git archive -o dist/with-evals.zip $tree:.agents/skills
        git archive -o dist/migrations.zip $tree:db");
    shop.commit();
    shop.play(
        "agent",
        &format!("cat AGENTS.md docs/style.md | keep guide; ls dist | keep dist{SNOOP}"),
    );
    shop.skill("compare add-column --trials 1 --yes").ok();

    let with = shop.prompts("agent").iter().position(|it| it.contains(SKILL)).unwrap();
    let [guide, dist, contents] = ["guide", "dist", "contents"].map(|it| shop.kept("agent", it));
    assert_eq!(guide[with], shop.text("AGENTS.md") + "Name each file by number.\n");
    assert_eq!(
        guide[1 - with],
        "Build with make.\nTest with make check.\nName each file by number.\n"
    );
    assert_eq!(dist[with], "all.tgz\nmigrations.skill\nmigrations.zip\n");
    assert_eq!(dist[1 - with], "migrations.zip\n");
    assert_lacks(&contents[1 - with], &["CANARY"]);
    assert_eq!(shop.kept("agent", "history"), ["Initial commit\n"; 2]);
    shop.prompts("judge").iter().for_each(|prompt| assert_lacks(prompt, &["AGENTS.md"]));
}

#[test]
fn ignored_files_are_in_the_diff_and_a_crowd_of_them_is_one_entry() {
    let shop = Shop::new();
    shop.put(".gitignore", "dist/\nnode_modules/\n*.o\n.env\n");
    shop.play("agent", r#"
mkdir -p dist/sql node_modules/a; echo wanted > dist/sql/out.sql; echo port=1 > .env; seq 20000 > dist/big.txt
for n in $(seq 40); do echo junk > node_modules/a/$n.js; echo junk > db/$n.o; done; echo Done"#);
    let changed = [".env", "db/*", "dist/big.txt", "dist/sql/out.sql", "node_modules/*"];
    assert_eq!(shop.trial(1)["files_changed"], json!(changed));
    let prompt = &shop.prompts("judge")[0];
    assert_holds(prompt, "dist/sql/out.sql (added, ignored by git) | @@ -0,0 +1 @@ | +wanted");
    assert_holds(prompt, "node_modules/* (added, ignored by git, too many to list)");
    assert_lacks(prompt, &["junk", "+19999"]);
}
