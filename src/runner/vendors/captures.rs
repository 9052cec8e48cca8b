//! The adapters' reading of what the real CLIs printed, in `fixtures/captures`.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use super::Kind::{self, *};
use super::{Call, Fault, events};
use crate::runner::confinement::{Confinement, Tools};
use crate::runner::environment::Environment;
use crate::runner::process::{End, Output};
use crate::runner::scratch::Yard;
use crate::runner::{Cli, Request, Step, Usage};

/// A capture's name, and its reply, or its kind of fault with words from the message.
type Expected = (&'static str, Result<&'static str, (Kind, &'static str)>);

const CLAUDE: &[Expected] = &[
    ("success", Ok("REPLY_OK")),
    ("two-text-blocks", Ok("BLOCK_ABLOCK_B")),
    ("sealed-tool-attempt", Ok("REPLY_OK")),
    ("stream-cut-once", Ok("SECOND")),
    ("stream-end-early-once", Ok("SECOND")),
    ("empty", Err((Mechanical, "empty"))),
    ("empty-prompt", Err((Mechanical, "Input must be provided"))),
    ("max-tokens", Err((Mechanical, "output token maximum"))),
    ("max-tokens-once", Err((Mechanical, "Output token limit"))),
    ("prompt-too-long", Err((Mechanical, "too long"))),
    ("refusal", Err((Mechanical, "safeguards"))),
    ("refusal-once", Err((Mechanical, "safety classifier"))),
    ("sigterm", Err((Mechanical, "ended with"))),
    ("slash-builtin", Err((Mechanical, "did not finish"))),
    ("stream-cut", Err((Mechanical, "Connection dropped"))),
    ("429", Err((Busy, "429"))),
    ("500", Err((Busy, "500"))),
    ("529", Err((Busy, "Overloaded"))),
    ("401", Err((Login, "Invalid API key"))),
    ("not-logged-in", Err((Login, "Not logged in"))),
    ("low-credit", Err((Quota, "Credit balance"))),
    ("usage-limit", Err((Quota, "resets 7:07pm (UTC) (2027-01-0"))),
    ("404-model", Err((Unavailable, "may not exist"))),
    ("other-model-answers", Err((OtherModel, "claude-sonnet-4-5"))),
    ("refusal-fallback", Err((OtherModel, "claude-opus-4-8"))),
    ("with-tools", Err((BrokenSeal, "tools"))),
];

const CODEX: &[Expected] = &[
    ("success", Ok("REPLY_OK")),
    ("two-messages", Ok("MSG_A\n\nMSG_B")),
    ("sealed-tool-attempt", Ok("REPLY_OK")),
    ("stream-cut-once", Ok("SECOND")),
    ("unknown-model", Ok("REPLY_OK")),
    // Codex does not pass on the model named in the body of a response.
    ("other-model-body", Ok("REPLY_OK")),
    ("bad-config-key", Err((Mechanical, "unknown configuration field"))),
    ("content-filter", Err((Mechanical, "content_filter"))),
    ("empty", Err((Empty, "empty"))),
    ("max-tokens", Err((Mechanical, "max_output_tokens"))),
    ("max-tokens-once", Err((Mechanical, "max_output_tokens"))),
    ("policy-block", Err((Mechanical, "Flagged"))),
    ("prompt-over-limit", Err((Mechanical, "maximum length"))),
    ("prompt-too-long", Err((Mechanical, "context window"))),
    ("refusal", Err((Empty, "empty"))),
    ("stream-cut", Err((Mechanical, "stream disconnected"))),
    ("429", Err((Busy, "429"))),
    ("500", Err((Busy, "high demand"))),
    ("503-overloaded", Err((Busy, "at capacity"))),
    ("529", Err((Busy, "529"))),
    ("401", Err((Login, "Incorrect API key"))),
    ("not-logged-in", Err((Login, "401"))),
    ("quota", Err((Quota, "Quota exceeded"))),
    ("usage-limit", Err((Quota, "try again at 7:10 PM"))),
    ("offline", Err((Network, "Connection failed"))),
    ("offline-default", Err((Network, "waiting for network"))),
    ("400-model", Err((Unavailable, "not supported"))),
    ("404-model", Err((Unavailable, "does not exist"))),
    ("other-model-header", Err((OtherModel, "gpt-5.5"))),
    ("direct-tools", Err((BrokenSeal, "tool"))),
    ("with-tools", Err((BrokenSeal, "command_execution"))),
];

const FINDING: &str = "  FINDING: off by one é \u{1b}[31mred\u{1b}[0m\n\n| a | b |\n**end**  \n\n";

const COPILOT: &[Expected] = &[
    ("success", Ok(FINDING)),
    ("account-success", Ok(FINDING)),
    ("cut-once", Ok(FINDING)),
    (
        "sealed-read-attempt",
        Ok("Let me look.\n\n  FINDING: off by one é \u{1b}[31mred\u{1b}[0m\n\n\
             | a | b |\n**end**  \n\n"),
    ),
    ("redacted-reply", Ok("the Bearer token check  \n")),
    ("bad-effort", Err((Mechanical, "possible values"))),
    ("byok-eof", Err((Mechanical, "missing finish_reason"))),
    ("byok-length", Err((Mechanical, "cut"))),
    ("cut", Err((Mechanical, "error decoding"))),
    ("empty", Err((Empty, "No response"))),
    ("eof", Err((Mechanical, "stream ended"))),
    ("length", Err((Mechanical, "cut"))),
    ("length-once", Err((Mechanical, "cut"))),
    ("toolong", Err((Mechanical, "maximum context length"))),
    ("429", Err((Busy, "rate limit"))),
    ("500", Err((Busy, "500"))),
    ("401", Err((Login, "Authorization error"))),
    ("byok-401", Err((Login, "Authentication failed"))),
    ("not-logged-in", Err((Login, "No authentication"))),
    ("quota-402", Err((Quota, "no quota"))),
    ("404", Err((Unavailable, "does not exist"))),
    ("byok-404", Err((Unavailable, "not found"))),
    ("effort-on-plain-model", Err((Unavailable, "does not support"))),
    ("unknown-model", Err((Unavailable, "not available"))),
    ("unsupported-effort", Err((Unavailable, "not supported"))),
    ("env-model-unknown", Err((OtherModel, "claude-sonnet-4.6"))),
    ("tools", Err((BrokenSeal, "tools"))),
];

fn folder(cli: Cli) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "fixtures/captures", cli.name()].iter().collect()
}

fn capture(cli: Cli, name: &str, stream: &str) -> Option<String> {
    fs::read_to_string(folder(cli).join(format!("{name}.{stream}"))).ok()
}

/// Gives `look` the call that made a capture, and its output.
fn replay<T>(
    cli: Cli,
    name: &str,
    confinement: Option<&Confinement>,
    look: impl FnOnce(&Call, &Output) -> T,
) -> T {
    let [stdout, stderr] = ["stdout", "stderr"].map(|stream| capture(cli, name, stream));
    assert!(stdout.is_some() || stderr.is_some(), "there is no capture {name} of {cli}");
    // Every CLI can exit 0 on a failure, and be ended after a reply, so the status must not decide.
    let end = End::Exited(ExitStatus::from_raw(1 << 8));
    let output =
        Output { end, stdout: stdout.unwrap_or_default(), stderr: stderr.unwrap_or_default() };

    let state = tempfile::tempdir().unwrap();
    let yard = Yard::open(state.path()).unwrap();
    let scratch = yard.scratch().unwrap();
    // Where no transcript was captured, standard output stands in: it has the same events, masked.
    let transcript = capture(cli, name, "transcript").unwrap_or_else(|| output.stdout.clone());
    scratch.write("home/session-state/1/events.jsonl", &transcript).unwrap();
    let session = capture(cli, name, "session").unwrap_or_default();
    scratch.write("home/sessions/2027/01/02/rollout.jsonl", &session).unwrap();
    let model = match cli {
        Cli::Claude => "claude-opus-5-6",
        Cli::Codex => "gpt-6.2-sol",
        Cli::Copilot if name == "tools" => "claude-sonnet-4.6",
        Cli::Copilot => "gpt-5.4",
    };
    let (request, environment) = (Request { system: "", prompt: "" }, &Environment::default());
    let call = Call {
        model,
        effort: Some("high"),
        request,
        environment,
        program: Path::new(""),
        answer: "",
        scratch: &scratch,
        confinement,
    };
    look(&call, &output)
}

fn read(cli: Cli, name: &str) -> (Result<String, Fault>, Usage) {
    replay(cli, name, None, |call, output| cli.adapter().read(call, output))
}

/// For each event, whether it settles the call.
fn settling(cli: Cli, name: &str) -> Vec<bool> {
    replay(cli, name, None, |call, output| {
        events(&output.stdout).map(|event| cli.adapter().patience(call, &event).is_some()).collect()
    })
}

#[test]
fn every_capture_lands_in_its_class() {
    for (cli, table) in Cli::ALL.into_iter().zip([CLAUDE, CODEX, COPILOT]) {
        for file in fs::read_dir(folder(cli)).unwrap().map(|file| file.unwrap().path()) {
            let listed = table.iter().any(|(name, _)| file.file_stem().unwrap() == *name);
            assert!(listed, "nothing is expected of {}", file.display());
        }
        for (name, expected) in table {
            match (read(cli, name).0, expected) {
                (Ok(reply), Ok(text)) if reply == *text => {}
                (Err(fault), Err((kind, words)))
                    if fault.kind == *kind && fault.message.contains(words) => {}
                (found, _) => panic!("{cli} {name}: {found:?}, not {expected:?}"),
            }
        }
    }
}

#[test]
fn usage_is_as_reported_for_failures_too_and_unknown_where_it_is_not() {
    for (cli, name, expected) in [
        (Cli::Claude, "success", (Some(1500), Some(50), Some(0.00606), None)),
        (Cli::Claude, "max-tokens-once", (Some(3000), Some(100), Some(0.01212), None)),
        (Cli::Claude, "sigterm", (None, None, None, None)),
        (Cli::Codex, "success", (Some(1500), Some(50), None, None)),
        (Cli::Codex, "empty", (Some(1500), Some(50), None, None)),
        (Cli::Codex, "max-tokens", (None, None, None, None)),
        (Cli::Copilot, "redacted-reply", (Some(1000), Some(80), None, Some(0.0))),
        (Cli::Copilot, "empty", (None, None, None, Some(1.0))),
    ] {
        let usage = read(cli, name).1;
        let found = (usage.tokens_in, usage.tokens_out, usage.cost_usd, usage.premium_requests);
        assert_eq!(found, expected, "{cli} {name}");
    }
}

#[test]
fn a_cli_is_dismissed_after_its_error_and_never_before_its_reply() {
    for (cli, name) in [(Cli::Claude, "401"), (Cli::Codex, "quota"), (Cli::Copilot, "429")] {
        assert_eq!(settling(cli, name).last(), Some(&true), "{cli} {name}");
    }
    for (cli, table) in Cli::ALL.into_iter().zip([CLAUDE, CODEX, COPILOT]) {
        for (name, _) in table.iter().filter(|(_, expected)| expected.is_ok()) {
            let settling = settling(cli, name);
            assert_eq!(
                settling.iter().position(|&it| it),
                Some(settling.len() - 1),
                "{cli} {name}"
            );
        }
    }
}

/// The reply and the steps of a call with tools.
fn work(cli: Cli, name: &str, skill: Option<&str>) -> (Result<String, Fault>, Vec<Step>) {
    let (tools, skill) = (Tools::FilesAndShell, skill.map(PathBuf::from));
    let confinement = Confinement { tools, folder: PathBuf::new(), skill, denied: Vec::new() };
    replay(cli, name, Some(&confinement), |call, output| {
        (cli.adapter().read(call, output).0, cli.adapter().steps(call, output))
    })
}

#[test]
fn every_tool_call_is_a_step_and_the_reply_after_them_is_whole() {
    // A step is its tool, with `!` if it failed.
    for (cli, name, expected) in [
        (Cli::Claude, "with-tools", "read read! write write! bash! bash bash! skill"),
        (Cli::Codex, "direct-tools", "bash write edit! write! read! bash!"),
        (Cli::Copilot, "tools", "read read! read! write write! bash! bash! bash skill"),
    ] {
        let (reply, steps) = work(cli, name, None);
        assert!(reply.is_ok(), "{cli}: {reply:?}");
        let brief = |step: &Step| step.tool.clone() + if step.error.is_some() { "!" } else { "" };
        assert_eq!(steps.iter().map(brief).collect::<Vec<_>>().join(" "), expected, "{cli}");
        for (number, step) in (1..).zip(&steps) {
            assert!(step.turn == Some(number) && step.duration_ms.is_some(), "{cli}: {step:?}");
        }
    }
}

#[test]
fn a_step_has_its_arguments_its_whole_result_and_its_time() {
    let expected = Step {
        tool: "read".into(),
        arguments: serde_json::from_str(r#"{"path": "/scratch/scratch/a.txt"}"#).unwrap(),
        result: "1\thello\n2\t".into(),
        duration_ms: Some(15),
        error: None,
        turn: Some(1),
    };
    assert_eq!(work(Cli::Claude, "with-tools", None).1[0], expected);
    let last = work(Cli::Codex, "direct-tools", None).1.pop().unwrap();
    assert!(last.arguments.contains_key("command") && last.result.starts_with("---\nname: far"));
    assert_eq!(last.error.unwrap(), "Exit code 3");
}

#[test]
fn an_agent_that_recovers_from_a_cut_has_not_failed_and_one_without_its_skill_stops() {
    let kind = |cli, name, skill| work(cli, name, skill).0.err().map(|fault| fault.kind);
    assert_eq!(kind(Cli::Claude, "max-tokens-once", None), None);
    assert_eq!(kind(Cli::Claude, "max-tokens", None), Some(Mechanical));
    assert_eq!(kind(Cli::Claude, "other-model-answers", None), Some(OtherModel));
    assert_eq!(kind(Cli::Claude, "with-tools", Some("/skills/absent")), Some(NoSkill));
    assert_eq!(kind(Cli::Copilot, "tools", Some("/skills/absent")), Some(NoSkill));
}
