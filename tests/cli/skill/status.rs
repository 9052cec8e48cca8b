//! `skill status`

use serde_json::json;

use super::{FILE, SKILL, Shop, assert_lacks};
use crate::support::{assert_holds, column};

#[test]
fn status_shows_latest_scores_trends_weak_dimensions_and_comparisons_and_calls_no_one() {
    let shop = Shop::new();
    shop.skill("compare add-column --yes").ok();
    shop.put(SKILL, "Do as you like.\n");
    shop.skill("run add-column --trials 2 --yes").exits(1);
    let (calls, file) = (shop.calls("agent") + shop.calls("judge"), shop.text(FILE));

    shop.evals(&["skill", "status"])
        .ok()
        .prints("migrations (.agents/skills/migrations)")
        .prints("add-column FAIL 0/2 0.77 █▇ -0.17 task_completion 0.40")
        .prints(
            "add-column: 0.77 (0/3) without, 0.94 (3/3) with: +0.17, +3.0k tokens, inconclusive",
        )
        .prints("release-notes-1 never run");
    let status = shop.evals(&["skill", "status", "--json"]).ok().json();
    let eval = &status["skills"][0]["evals"][0];
    assert_eq!(column(&eval["trend"], "score"), ["0.945", "0.775"]);
    assert_eq!(eval["weakest"], json!({ "dimension": "task_completion", "score": 0.4 }));
    assert_eq!(
        (&eval["latest"]["passed"], &eval["comparison"]["delta"]["score"]),
        (&json!(false), &json!(0.17))
    );
    assert_eq!((shop.calls("agent") + shop.calls("judge"), shop.text(FILE)), (calls, file));
}

#[test]
fn status_tells_of_an_edited_eval_and_of_what_it_cannot_read() {
    let shop = Shop::new();
    shop.trial(0);
    shop.set(json!({ "task": "Something else" }));
    shop.edit(|file| {
        file["scores"].as_array_mut().unwrap().push(json!({ "eval_id": "add-table" }));
        file["evals"][2]["threshold"] = json!(85);
    });
    shop.evals(&["skill", "status"])
        .ok()
        .prints("edited")
        .says("row 2 of scores is left out: missing field `passed`")
        .says("cannot use the eval add-index");
}

#[test]
fn the_page_has_what_the_table_has_and_keeps_text_as_text() {
    let shop = Shop::new();
    shop.edit(|file| file["skills"][0]["name"] = json!("<script>db</script>"));
    shop.skill("compare add-column --yes").ok();
    shop.skill("crystallize add-column --yes").ok();
    let path = shop.evals(&["skill", "status", "--html"]).ok().stdout;
    let page = std::fs::read_to_string(path.trim()).unwrap();
    for text in [
        "1 of 4 evals failed when last run.",
        "0.40 <span class=\"chip\">weakest</span>",
        "0.77 (0/3) without, 0.94 (3/3) with",
        "<dt>new-column</dt><dd>saves 3.0k a trial",
        "Score in 4 results",
        "&#60;script&#62;db",
    ] {
        assert_holds(&page, text);
    }
    assert_lacks(&page, &["<script", "down step"]);
    assert!(!path.contains("/work/"), "{path}");

    shop.evals(&["skill", "status", "--html", "README.md"]).exits(2).says("is left as it is");
    shop.evals(&["skill", "status", "--html", "out.html"]).ok();
    assert_eq!(shop.text("out.html"), page);
}

#[test]
fn a_run_that_is_resumed_late_is_not_the_latest_and_an_edited_skill_shows() {
    let shop = Shop::new();
    let (original, status) = (shop.text(SKILL), || shop.evals(&["skill", "status"]).ok());
    shop.put(SKILL, "Do as you like.\n");
    shop.play("judge", "exit 1");
    shop.skill("compare add-column --trials 2 --yes").exits(3);
    status().says("is unfinished").says("evals skill resume --run");

    shop.put(SKILL, &original);
    shop.play("judge", "usual");
    shop.skill("compare add-column --trials 1 --yes").ok();
    shop.evals(&["skill", "resume"]).ok();
    status().prints("add-column pass 1/1 0.94 ▇█ +0.17").prints("0.94 (1/1) with");
    assert_eq!(shop.json(FILE)["evals"][0]["pass_count"], 1);
    shop.evals(&["skill", "resume"]).ok().says("is finished, so nothing is called");

    shop.put(SKILL, original + "One more rule.\n");
    assert_eq!(
        shop.evals(&["skill", "status", "--json"]).json()["skills"][0]["evals"][0]["is_stale"],
        true
    );
    shop.sh(&format!("rm {SKILL}"));
    status().says(&format!("cannot read {SKILL}"));
}
