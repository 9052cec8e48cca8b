//! Each way in which a server fails lands in its class, with the real CLI in between.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use evals::runner::Cli;
use serde_json::{Value, json};

use crate::for_each_cli;
use crate::server::{Answer, Finish, ModelServer, Turn};
use crate::support::{NO_FINDINGS, assert_holds, column, signal, wait_until};
use crate::user::{KEY, User, files};

/// The first attempt of a run, as its journal has it.
fn first_attempt(user: &User) -> Value {
    let attempt = || {
        let journals = files(&user.path("home/.local/state/evals/runs"));
        let mut lines = journals.iter().flat_map(|(_, content)| content.lines());
        let event: Value =
            serde_json::from_str(lines.find(|line| line.contains("\"outcome\""))?).ok()?;
        Some(event["attempt"]["attempt"].clone())
    };
    let mut run = user.start(&["--jobs", "1"]);
    wait_until("a call has ended", || attempt().is_some() || run.try_wait().unwrap().is_some());
    if run.try_wait().unwrap().is_none() {
        signal(run.id(), "INT");
    }
    let output = run.wait_with_output().unwrap();
    attempt().unwrap_or_else(|| panic!("no call was made: {output:?}"))
}

/// Asserts the class of a call whose requests get `answers`, the last of them again and again.
#[track_caller]
fn assert_class(cli: Cli, answers: &[Answer], class: &str, words: &str) -> Value {
    let answers = answers.to_vec();
    let server =
        ModelServer::start(move |number, _| answers[number.min(answers.len() - 1)].clone());
    let attempt = first_attempt(&User::new(cli, &server));
    let message = attempt["outcome"][class].as_str();
    assert_holds(message.unwrap_or_else(|| panic!("not {class}: {attempt}")), words);
    attempt
}

for_each_cli!(an_empty_cut_or_refused_reply_is_a_mechanical_failure);
fn an_empty_cut_or_refused_reply_is_a_mechanical_failure(cli: Cli) {
    // Where the CLI asks again by itself, the second answer must not pass for the reply.
    for spoiled in [Finish::OutOfTokens, Finish::Refused] {
        assert_class(cli, &[Answer::ending("half", spoiled), Answer::text("rest")], "failed", "");
    }
    let empty = assert_class(cli, &[Answer::text(""), Answer::text("rest")], "failed", "");
    assert!(empty["usage"]["tokens_in"].as_u64() > Some(0), "{empty}");
    assert_class(cli, &[Answer::ending("half", Finish::Cut)], "failed", "");
    let too_long = Answer::error(400, "context_length_exceeded", "prompt is too long");
    assert_class(cli, &[too_long], "failed", "");
}

for_each_cli!(a_stream_that_is_cut_once_gives_only_the_second_reply);
fn a_stream_that_is_cut_once_gives_only_the_second_reply(cli: Cli) {
    let attempt = assert_class(
        cli,
        &[Answer::ending("half", Finish::Cut), Answer::text("whole")],
        "reply",
        "",
    );
    assert_eq!(attempt["outcome"]["reply"], "whole");
}

for_each_cli!(a_rate_limit_or_an_overloaded_server_is_waited_out);
fn a_rate_limit_or_an_overloaded_server_is_waited_out(cli: Cli) {
    let limited = assert_class(
        cli,
        &[Answer::error(429, "rate_limit_error", "slow down")],
        "rate_limited",
        "",
    );
    assert!(limited["latency_ms"].as_u64() < Some(30_000), "{limited}");
    let (status, code) =
        if cli == Cli::Codex { (503, "server_is_overloaded") } else { (529, "overloaded_error") };
    assert_class(cli, &[Answer::error(status, code, "Overloaded")], "rate_limited", "");
}

for_each_cli!(what_is_not_the_candidates_fault_stops_the_run);
fn what_is_not_the_candidates_fault_stops_the_run(cli: Cli) {
    let unknown = Answer::error(404, "not_found_error", "The model does not exist");
    assert_class(cli, &[unknown], "stop", "check the model");
    // Claude Code asks again with no effort, and gets the second answer.
    let no_effort = Answer::error(
        400,
        "invalid_request_error",
        "This model does not support the effort parameter.",
    );
    assert_class(cli, &[no_effort, Answer::text("at any effort")], "stop", "effort");

    let (limit, words) = match cli {
        Cli::Claude => (
            Answer::error(400, "invalid_request_error", "Your credit balance is too low"),
            "add credit",
        ),
        Cli::Codex => {
            let error = json!({
                "type": "usage_limit_reached",
                "plan_type": "plus",
                "resets_at": 4_000_000_000_u64,
            });
            (Answer::Http(429, "", json!({ "error": error })), "2096")
        }
        Cli::Copilot => (Answer::error(402, "quota_exceeded", "You have no quota"), "no quota"),
    };
    assert_class(cli, &[limit], "stop", words);

    // Copilot does not pass on which model answered.
    if cli != Cli::Copilot {
        let other = Turn { text: "fine".into(), model: Some("other-1"), ..Turn::default() };
        assert_class(cli, &[Answer::Turn(other)], "stop", "other-1 answered in place of");
    }
}

for_each_cli!(no_network_stops_the_run);
fn no_network_stops_the_run(cli: Cli) {
    let user = User::new(cli, &ModelServer::down());
    assert_holds(&first_attempt(&user)["outcome"]["stop"].to_string(), "check the network");
}

for_each_cli!(a_wrong_key_is_reported_in_seconds_and_never_shown);
fn a_wrong_key_is_reported_in_seconds_and_never_shown(cli: Cli) {
    let is_valid = Arc::new(AtomicBool::new(false));
    let accepts = is_valid.clone();
    let server = ModelServer::start(move |_, _| match accepts.load(Ordering::SeqCst) {
        true => Answer::text(NO_FINDINGS),
        false => Answer::error(401, "authentication_error", &format!("{KEY} is wrong")),
    });
    let (user, started) = (User::new(cli, &server), Instant::now());
    let stopped = user.run(&["--jobs", "1"]).exits(3).says("login`, or export");
    assert!(started.elapsed() < Duration::from_secs(45));
    let kept = files(&user.path("home/.local/state/evals"));
    assert!(!format!("{stopped:?} {kept:?}").contains(KEY));

    is_valid.store(true, Ordering::SeqCst);
    let run = user.evals(&["resume", "--json"]).ok().json();
    assert_eq!(column(&run["calls"], "reply"), [NO_FINDINGS; 6]);
}
