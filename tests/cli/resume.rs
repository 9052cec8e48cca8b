//! Nothing that was paid for is lost, and nothing is paid for twice.

use std::collections::HashMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use serde_json::Value;

use crate::support::{EVALS, Ran, Sandbox, case, column, wait_until};

const HELD: &str = "until [ -f \"$here/go\" ]; do sleep 0.02; done";

/// The calls that have a reply, as the reviewer's log names them.
fn finished(run: &Value) -> Vec<String> {
    let replied =
        run["calls"].as_array().into_iter().flatten().filter(|call| call["reply"].is_string());
    replied
        .map(|call| {
            format!("{}.{}", &call["case"].as_str().unwrap()[7..], call["diff"].as_str().unwrap())
        })
        .collect()
}

/// Whether `child` had to be killed because it was still going after `limit`.
fn kill_after(mut child: Child, limit: Duration) -> bool {
    let since = Instant::now();
    while since.elapsed() < limit && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(200));
    }
    child.kill().unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert!(matches!(ran.code, None | Some(0)), "{ran:?}");
    ran.code.is_none()
}

#[test]
fn a_sitting_killed_at_many_points_ends_with_one_block_and_no_repeated_call() {
    let mut kills = HashMap::<String, usize>::new();
    for seed in 0..6 {
        let (sandbox, mut random) = (Sandbox::new(), ChaCha8Rng::seed_from_u64(seed));
        sandbox.reply(
            "b.clean",
            "## Final findings\n- P1 · shop/b.py fee_b · a negative total is not refused\n",
        );
        let mut paid = HashMap::new();
        let times_called =
            |call: &String| sandbox.calls().iter().filter(|started| *started == call).count();
        // Each step gets a little longer every time, so that the kills sweep through all of it.
        let (mut step, mut limit) = (String::new(), 0.0);
        loop {
            let run = serde_json::from_str(&sandbox.evals(&["show", "--json"]).stdout)
                .unwrap_or(Value::Null);
            for call in finished(&run) {
                paid.entry(call).or_insert_with_key(times_called);
            }
            let state = run["state"].as_str().unwrap_or("new").to_owned();
            let start = |arguments: &[&str]| sandbox.command(EVALS, arguments).spawn().unwrap();
            limit = if state == step { limit * random.random_range(1.05..1.3) } else { 0.002 };
            let child = match state.as_str() {
                "new" => sandbox.start_exam(&["--yes", "--jobs", "2"]),
                "marking" => start(&["mark", "A1=real", "--rest", "suggested"]),
                "marked" if run["block"].is_null() => start(&["record"]),
                "pushed" => break,
                _ => start(&["resume"]),
            };
            *kills.entry(state.clone()).or_default() +=
                usize::from(kill_after(child, Duration::from_secs_f64(limit)));
            step = state;
        }
        assert_eq!(paid.len(), 6);
        assert!(
            paid.iter().all(|(call, &times)| times_called(call) == times),
            "{paid:?} {:?}",
            sandbox.calls()
        );
        assert_eq!(sandbox.pushed("RESULTS.md"), sandbox.show()["block"]);
        assert_eq!(sandbox.git(&["rev-list", "--count", "origin/main"]), "2\n");
        assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
        assert_eq!(column(&sandbox.evals(&["runs", "--json"]).json()["runs"], "state"), ["pushed"]);
    }
    assert!(kills["calling"] >= 6 && kills["marked"] >= 6, "{kills:?}");
}

#[test]
fn a_torn_journal_costs_only_its_torn_line() {
    let sandbox = Sandbox::new();
    let id = sandbox.exam(&["--yes", "--json"]).ok().json()["id"].as_str().unwrap().to_owned();
    let journal = sandbox.run_folder(&id).join("journal.jsonl");
    let whole = fs::read(&journal).unwrap();
    for (bytes, repeated) in [
        (whole[..whole.len() - 1].to_vec(), 0),
        (whole[..whole.len() - 9].to_vec(), 1),
        ([&whole, &[0; 40][..]].concat(), 0),
    ] {
        let before = sandbox.calls().len();
        fs::write(&journal, bytes).unwrap();
        sandbox.evals(&["resume"]).ok();
        sandbox.evals(&["mark", "--rest", "suggested"]).ok().prints("Recall 3/3");
        assert_eq!(sandbox.calls().len() - before, repeated);
    }
    fs::write(&journal, [b"damaged\n", &whole[..]].concat()).unwrap();
    sandbox.evals(&["resume"]).exits(2).says("line 1 of").says("remove it");
}

#[test]
fn a_run_goes_on_with_its_own_copy_of_the_cases_and_instructions() {
    let sandbox = Sandbox::new();
    sandbox.script("all", "exit 1");
    sandbox.exam(&["--yes"]).exits(3);
    sandbox.script("all", "");
    fs::remove_file(sandbox.in_set("missed-a.md")).unwrap();
    sandbox.write_case("seeded-b", case("seeded-z", "2026-01-02"));
    sandbox.write("home/.agents/skills/workflow/references/phase-4-review.md", "Be lenient.");
    sandbox.mark_as_suggested(&sandbox.evals(&["resume", "--json"]).ok().json());
    sandbox.evals(&["record"]).ok().prints("Recall: 3/3");
    assert!(!sandbox.calls().iter().any(|call| call.starts_with('z')));
    assert!(!sandbox.path("reviewer/prompt.c.clean.lenient").exists());
}

#[test]
fn an_agent_whose_shell_keeps_being_killed_pays_once() {
    let sandbox = Sandbox::new();
    sandbox.script("planted", HELD);
    let in_a_shell = |arguments: &[String]| {
        sandbox.command(EVALS, &[]).args(arguments).process_group(0).spawn().unwrap()
    };
    let kill_group = |id: u32| {
        sandbox.command("sh", &["-c", &format!("kill -s KILL -- -{id}")]).status().unwrap()
    };

    let shell = in_a_shell(&sandbox.exam_arguments(&["--yes", "--detach", "--json"]));
    let group = shell.id();
    assert_eq!(Ran::from(shell.wait_with_output().unwrap()).ok().json()["state"], "calling");
    kill_group(group);
    wait_until("the twins are in", || sandbox.show()["progress"]["finished"] == 3);
    sandbox.evals(&["show"]).ok().prints("3 of 6 finished; the rest are under way");
    sandbox.exam(&["--yes"]).exits(2).says("is the same exam").says("--again");
    sandbox.evals(&["resume", "--detach"]).ok().prints("under way");

    let waiting = in_a_shell(&["resume".into()]);
    std::thread::sleep(Duration::from_millis(200));
    assert!(kill_group(waiting.id()).success());
    assert_eq!(waiting.wait_with_output().unwrap().status.code(), None);

    let waiting = in_a_shell(&["resume".into(), "--json".into()]);
    sandbox.write("reviewer/go", "");
    assert_eq!(Ran::from(waiting.wait_with_output().unwrap()).ok().json()["state"], "marking");
    assert_eq!(sandbox.calls().len(), 6);
}

#[test]
fn a_detached_run_that_stops_says_why() {
    let sandbox = Sandbox::new();
    sandbox.script("all", &format!("{HELD}; echo 'bad key' >&2; exit 1"));
    sandbox.exam(&["--yes", "--detach"]).ok();
    let mut waiting = sandbox.command(EVALS, &["resume"]).spawn().unwrap();
    std::io::Read::read_exact(waiting.stderr.as_mut().unwrap(), &mut [0; 3]).unwrap();
    sandbox.write("reviewer/go", "");
    Ran::from(waiting.wait_with_output().unwrap()).exits(3).says("bad key");
    sandbox.evals(&["show"]).prints("none is running").prints("bad key");
    assert_eq!(sandbox.calls().len(), 12);
}

#[test]
fn the_same_exam_started_twice_at_once_is_paid_for_once() {
    let sandbox = Sandbox::new();
    let exams: Vec<Child> = (0..4).map(|_| sandbox.start_exam(&["--yes"])).collect();
    let mut codes: Vec<_> = exams
        .into_iter()
        .map(|exam| exam.wait_with_output().unwrap().status.code().unwrap())
        .collect();
    codes.sort();
    assert_eq!((codes, sandbox.calls().len()), (vec![0, 2, 2, 2], 6));
}

#[test]
fn with_several_unfinished_runs_one_must_be_named_or_discarded() {
    let sandbox = Sandbox::new();
    let [first, second] = [(); 2].map(|()| {
        sandbox.exam(&["--yes", "--again", "--json"]).ok().json()["id"].as_str().unwrap().to_owned()
    });
    assert_eq!(sandbox.show()["id"], *second);
    for command in [&["resume"][..], &["mark", "D1=none"], &["record"]] {
        sandbox.evals(command).exits(2).says(&format!("--run {first}"));
    }
    sandbox.evals(&["show", "--run", "../x"]).exits(2).says("there is no run ../x");
    sandbox.evals(&["discard", "--run", &first]).ok();
    sandbox.evals(&["mark", "D1=none"]).ok().says(&second);
    sandbox.evals(&["runs"]).prints(&format!("{first} acme model-1 high discarded"));
}

#[test]
fn a_run_is_found_by_its_id_whatever_the_set() {
    let sandbox = Sandbox::new();
    let elsewhere = sandbox.path("work/other set");
    fs::rename(sandbox.set(), &elsewhere).unwrap();
    let id = sandbox.marked_exam(&["--set", "other set"]);
    sandbox.evals(&["show"]).exits(2).says("there is no set at");
    sandbox.evals(&["init"]).ok();
    sandbox.evals(&["show"]).exits(2).says("there is no run on");
    sandbox.evals(&["record", "--run", &id]).ok();
    assert!(elsewhere.join("strict-reviewer/RESULTS.md").exists());
}

#[test]
#[ignore = "mounts a small file system, which needs Linux namespaces"]
fn a_disk_that_fills_during_the_calls_loses_no_reply() {
    let sandbox = Sandbox::new();
    let disk = sandbox.path("disk").display().to_string();
    sandbox.script(
        "all",
        &format!(
            "cat /dev/zero > {disk}/filler.$$ 2>/dev/null; sleep 0.3; yes padding | head -n 2000"
        ),
    );
    let exam = shlex::try_join(
        sandbox.exam_arguments(&["--yes", "--jobs", "3"]).iter().map(String::as_str),
    )
    .unwrap();
    let script = format!(
        "mkdir {disk} && mount -t tmpfs -o size=2m none {disk} && export XDG_STATE_HOME={disk}
         {EVALS} {exam}; echo \"stopped with $?\" >&2
         rm {disk}/filler.* ../reviewer/all.sh; {EVALS} resume --json"
    );
    let ran =
        Ran::from(sandbox.command("unshare", &["-rm", "sh", "-c", &script]).output().unwrap());
    let run = ran.ok().says("make room on its disk").says("stopped with 3").json();
    assert_eq!((finished(&run).len(), sandbox.calls().len()), (6, 6));
}
