//! A skill run that ends early loses nothing that was paid for.

use std::io::Read;
use std::process::Child;

use serde_json::json;

use super::{EXAMPLE, FILE, SKILL, Shop};
use crate::support::{EVALS, Ran, column, signal, wait_until};

/// Waits until the test says so, once it has said that it is waiting.
pub fn waiting(shop: &Shop) -> String {
    let [go, waits] = ["go", "waits"].map(|name| shop.path(name).display().to_string());
    format!("until [ -e {go} ]; do touch {waits}; sleep 0.02; done")
}

pub fn end(shop: &Shop, run: Child, how: &str) -> Ran {
    wait_until("it waits", || shop.path("waits").exists());
    signal(run.id(), how);
    let ran = run.wait_with_output().unwrap().into();
    shop.write("go", "");
    ran
}

fn scores(shop: &Shop) -> Vec<String> {
    column(&shop.json(FILE)["scores"], "passed")
}

#[test]
fn the_same_command_goes_on_from_an_interruption_and_scores_are_added_once() {
    let shop = Shop::new();
    shop.play("judge", &format!("[ $call = 2 ] && {}; usual", waiting(&shop)));
    let line = "run add-column --jobs 1 --yes --junit junit.xml";
    end(&shop, shop.start(line), "INT")
        .exits(130)
        .says("3 of 6 calls are kept")
        .says("evals skill resume --run");
    assert_eq!((scores(&shop).len(), shop.litter()), (0, 0));
    assert!(shop.text("junit.xml").contains("errors=\"1\""));

    shop.put("output.log", "not part of the project");
    shop.skill(line).ok().says("which has made 3 of them");
    shop.evals(&["skill", "resume"]).ok().prints("1 of 1 eval passed");
    assert_eq!((shop.calls("agent"), shop.calls("judge")), (3, 4));
    assert_eq!(scores(&shop), ["true"; 3]);
    assert!(shop.text("junit.xml").contains("errors=\"0\""));
}

#[test]
fn a_detached_run_passes_no_gate_until_it_is_resumed_and_outlives_whoever_waits() {
    let shop = Shop::new();
    shop.play("agent", &format!("{}; usual", waiting(&shop)));
    let line = "run add-column --yes --detach --json";
    let run = shop.skill(line).exits(3).says("evals skill resume --run").json();
    assert_eq!((&run["state"], &run["passed"]), (&json!("calling"), &json!(false)));
    shop.evals(&["resume", "--detach"]).exits(3).says("under way");
    shop.skill(line).exits(2).says("wait for them with `evals skill resume");

    let wait = || {
        let mut waiter = shop.command(EVALS, &["skill", "resume"]).spawn().unwrap();
        waiter.stderr.as_mut().unwrap().read_exact(&mut [0; 3]).unwrap();
        waiter
    };
    let (mut killed, waiter) = (wait(), wait());
    killed.kill().and_then(|()| killed.wait()).unwrap();
    shop.write("go", "");
    Ran::from(waiter.wait_with_output().unwrap()).ok().prints("1 of 1 eval passed");
    assert_eq!((shop.calls("agent"), shop.calls("judge"), shop.litter()), (3, 3, 0));
    assert_eq!(scores(&shop), ["true"; 3]);
}

#[test]
fn runs_that_are_detached_at_once_keep_their_copies() {
    let shop = Shop::new();
    let start = |eval| shop.start(&format!("run {eval} --trials 1 --yes --detach --json"));
    for run in ["add-column", "add-table", "release-notes"].map(start) {
        let run = Ran::from(run.wait_with_output().unwrap()).exits(3).json();
        let resumed =
            shop.evals(&["skill", "resume", "--json", "--run", run["id"].as_str().unwrap()]);
        assert_eq!(resumed.json()["state"], "recorded");
    }
}

#[test]
fn what_follows_a_gate_is_not_called_in_the_foreground_of_a_detach() {
    let shop = Shop::new();
    shop.put("gate.json", r#"{"eval_id": "add-column", "crystallize_on_success": true}"#);
    shop.skill("run --handoff gate.json --yes --detach").exits(3);
    wait_until("its own calls are made", || {
        shop.evals(&["skill", "resume", "--detach"]).exits(3).stderr.contains("cannot be detached")
    });
    assert_eq!(shop.calls("writer"), 0);
    shop.evals(&["skill", "resume"]).ok().prints("The pattern is kept");
}

#[test]
fn a_detached_run_that_stops_says_why_and_goes_on_with_another_judge() {
    let shop = Shop::new();
    shop.play("judge", &format!("{}; echo 'bad key' >&2; exit 1", waiting(&shop)));
    shop.skill("run add-column --trials 1 --yes --detach").exits(3);
    let mut waiter = shop.command(EVALS, &["skill", "resume"]).spawn().unwrap();
    waiter.stderr.as_mut().unwrap().read_exact(&mut [0; 3]).unwrap();
    shop.write("go", "");
    Ran::from(waiter.wait_with_output().unwrap()).exits(3).says("bad key");

    let judge = format!("sh {EXAMPLE}/.agents/evals/scripted/judge.sh");
    shop.evals(&["skill", "resume", "--detach", "--judge-command", &judge]).exits(3);
    shop.evals(&["skill", "resume"]).ok();
    assert_eq!((shop.calls("agent"), shop.calls("judge"), scores(&shop).len()), (1, 2, 1));
}

#[test]
fn a_kill_during_a_command_assertion_keeps_the_copy_that_the_agent_worked_in() {
    let shop = Shop::new();
    let command = json!({ "command": format!("{}; test -f build/made", waiting(&shop)) });
    shop.set(json!({ "assertions": ["The migration has a down step", command] }));
    shop.play("agent", "mkdir build; touch build/made; usual");
    end(&shop, shop.start("run add-column --trials 1 --yes"), "KILL");
    shop.skill("run add-table --trials 1 --yes").ok().says("is unfinished");
    shop.evals(&["resume"]).ok();
    assert_eq!((shop.calls("agent"), shop.calls("judge"), scores(&shop).len()), (2, 2, 2));
    assert_eq!(shop.sh("find ../tmp -name project"), "");
}

#[test]
fn a_copy_that_vanished_unchecked_is_worked_again_and_not_failed() {
    let shop = Shop::new();
    shop.set(
        json!({ "assertions": ["The migration has a down step", { "command": waiting(&shop) }] }),
    );
    end(&shop, shop.start("run add-column --trials 1 --yes"), "TERM").exits(130);
    shop.sh("rm -r ../tmp/*");
    shop.evals(&["skill", "resume"]).ok();
    assert_eq!((shop.calls("agent"), scores(&shop)), (2, vec!["true".to_owned()]));
}

#[test]
fn a_run_keeps_to_the_files_that_it_began_with_and_an_edited_skill_is_a_new_run() {
    let shop = Shop::new();
    shop.play("agent", &format!("[ $call = 2 ] && {}; usual", waiting(&shop)));
    let run = end(&shop, shop.start("run add-column --jobs 1 --yes --json"), "INT").json();
    assert_eq!((&run["state"], &run["passed"]), (&json!("calling"), &json!(false)));
    shop.put(SKILL, "Do as you like.\n");
    shop.skill("run add-column --yes").exits(1).says("its files or settings differ");
    shop.evals(&["resume", "--run", run["id"].as_str().unwrap()]).ok();
    assert_eq!(scores(&shop), [["false"; 3], ["true"; 3]].concat());
}

#[test]
fn an_edited_check_that_no_copy_holds_is_a_new_run_too() {
    let shop = Shop::new();
    shop.put(".agents/evals/check.sh", "true\n");
    shop.set(json!({ "assertions": [{ "command": "sh .agents/evals/check.sh" }] }));
    shop.play("agent", "exit 1");
    shop.skill("run add-column --yes").exits(3);
    shop.put(".agents/evals/check.sh", "false\n");
    shop.skill("run add-column").exits(2).says("its files or settings differ");
}

#[test]
fn when_every_agent_call_fails_the_run_stops_and_nothing_is_scored() {
    let shop = Shop::new();
    shop.play("agent", "echo no licence >&2; exit 1");
    shop.skill("run add-column --yes").exits(3).says("every call failed").says("no licence");
    assert_eq!(shop.sh("git status --porcelain"), "");
    shop.play("agent", "usual");
    shop.evals(&["skill", "resume"]).ok();
    assert_eq!(scores(&shop), ["true"; 3]);
}

#[test]
fn a_judge_that_cannot_be_called_can_be_replaced_without_paying_the_agent_again() {
    let shop = Shop::new();
    let judge = shop.write("judge", "#!/bin/sh\n");
    shop.sh("chmod +x ../judge");
    shop.play("agent", &format!("rm {}; usual", judge.display()));
    let (agent, judge) = (shop.model("agent"), judge.to_str().unwrap());
    let line = ["skill", "run", "add-column", "--trials=1", "-y", "--agent-command", &agent];
    shop.evals(&[&line[..], &["--judge-command", judge]].concat()).exits(3);
    shop.trial(0);
    assert_eq!(shop.calls("agent"), 1);
    shop.evals(&["skill", "resume", "--judge-command", "true"]).exits(2).says("its own judge");
}

#[test]
fn a_file_that_breaks_during_the_run_is_left_alone_and_the_scores_wait() {
    let shop = Shop::new();
    shop.play("agent", &format!("echo '<<<<<<<' > {}; usual", shop.at(FILE).display()));
    shop.skill("run add-column --yes").exits(3).says("is not a JSON object");
    assert_eq!(shop.text(FILE), "<<<<<<<\n");
    shop.sh("git checkout -q .");
    shop.evals(&["skill", "resume"]).ok();
    assert_eq!((shop.calls("agent"), scores(&shop).len()), (3, 3));
}

#[test]
fn a_run_under_way_is_not_started_again_unasked() {
    let shop = Shop::new();
    shop.play("agent", &format!("{}; usual", waiting(&shop)));
    let first = shop.start("run add-column --yes");
    wait_until("it waits", || shop.path("waits").exists());
    shop.skill("run add-column --yes").exits(2).says("another evals is making the calls");
    let second = shop.start("run add-column --yes --again");
    shop.write("go", "");
    let _ = [first, second].map(|run| Ran::from(run.wait_with_output().unwrap()).ok());
    assert_eq!(scores(&shop), ["true"; 6]);
}

#[test]
fn a_judge_that_never_replies_stops_the_run_and_the_agents_work_is_kept() {
    for (line, silence, trials) in [
        ("run add-column --yes", "exit 1", 3),
        ("compare add-column --trials 1 --yes", "true", 2),
        ("improve add-column --trials 1 --yes", "exit 1", 3),
    ] {
        let shop = Shop::new();
        shop.play("judge", silence);
        shop.skill(line).exits(3).says("the judge gave no reply").says("--judge-command");
        assert_eq!(shop.sh("git status --porcelain"), "");
        shop.play("judge", "usual");
        shop.skill(line).ok();
        assert_eq!((shop.calls("agent"), shop.calls("judge")), (trials, 3 * trials));
    }
}

#[test]
fn a_silent_judge_stops_the_run_beside_a_crash_and_one_reply_makes_it_unjudged() {
    let shop = Shop::new();
    shop.play("agent", "[ $call = 1 ] && usual");
    shop.play("judge", "exit 1");
    shop.skill("run add-column --jobs 1 --yes").exits(3).says("the judge gave no reply");

    let shop = Shop::new();
    shop.play("judge", "[ $call = 1 ] && echo 'Looks fine!'");
    shop.skill("run add-column --yes").exits(1).prints("0/3, 3 unjudged");
}
