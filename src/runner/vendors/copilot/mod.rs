//! GitHub Copilot CLI. It is sealed by flags and a home of its own, and read from the transcript
//! there, since its standard output masks whatever looks like a secret.

mod tools;

use std::time::Duration;
use std::{fs, io};

use anyhow::{Result, bail};
use serde_json::{Map, Value, json};

use super::{
    Adapter, Bait, Call, DUMMY_KEY, Facts, Fault, Kind, Launch, Login, Probe, TIME_TO_LEAVE,
    check_model, events, items, join, settings, skill, string, total,
};
use crate::disk;
use crate::runner::environment::Environment;
use crate::runner::process::Output;
use crate::runner::scratch::Scratch;
use crate::runner::{Step, Usage};

pub struct Copilot;

const FACTS: Facts = Facts {
    package: "@github/copilot",
    tested: "1.0.102",
    // With the flag it runs the version that calls run, not one that it has downloaded since.
    version_question: &["--no-auto-update", "--version"],
    example_model: "gpt-5.4",
    sign_in: "run `copilot login`, or export a valid COPILOT_GITHUB_TOKEN",
    megabytes: 340,
    prompt_limit: None,
    steering: &["COPILOT_*", "GITHUB_COPILOT_*"],
    login: &[
        "COPILOT_API_URL",
        "COPILOT_DEBUG_GITHUB_API_URL",
        "COPILOT_GH_HOST",
        "COPILOT_GITHUB_TOKEN",
        "COPILOT_HOME",
        "COPILOT_OFFLINE",
        "COPILOT_PKG_CACHE_HOME",
        "COPILOT_PROVIDER_API_KEY*",
        "COPILOT_PROVIDER_AZURE_*",
        "COPILOT_PROVIDER_BASE_URL",
        "COPILOT_PROVIDER_BEARER_TOKEN",
        "COPILOT_PROVIDER_MAX_*",
        "COPILOT_PROVIDER_TYPE",
        "COPILOT_PROVIDER_WIRE_API",
    ],
    homes: &[("COPILOT_HOME", ".copilot")],
    has_file_tools: true,
    sandbox_needs: "install bubblewrap, slirp4netns and iptables, and allow user namespaces",
};

/// In the order in which they beat a stored login.
const TOKENS: [&str; 3] = ["COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"];

impl Adapter for Copilot {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn house(&self, environment: &mut Environment, scratch: &Scratch) -> io::Result<()> {
        environment.set("COPILOT_HOME", scratch.folder("home")?);
        Ok(())
    }

    fn login(&self, environment: &Environment, _answer: &str) -> Result<Login> {
        let provider = environment.get("COPILOT_PROVIDER_BASE_URL");
        let token = TOKENS.into_iter().find(|name| environment.get(name).is_some());
        let stored = stored_login(environment);
        let payer = match (provider, token, stored["lastLoggedInUser"]["login"].as_str()) {
            (Some(_), _, _) => "your own provider, not a Copilot subscription".to_owned(),
            (_, Some(name), _) => format!("the Copilot subscription of the token in {name}"),
            (_, _, Some(user)) => format!("the Copilot subscription of {user}"),
            _ if which::which("gh").is_ok() => {
                "the Copilot subscription of the account in `gh auth status`".to_owned()
            }
            _ => bail!("copilot is not logged in; {}", FACTS.sign_in),
        };
        let gateway = provider.or(environment.get("COPILOT_API_URL")).map(String::from);
        Ok(Login { payer, gateway, needs_warm_up: false })
    }

    fn efforts(&self, _model: &str, _answer: &str) -> Vec<String> {
        ["none", "minimal", "low", "medium", "high", "xhigh", "max"].map(String::from).into()
    }

    fn launch(&self, call: &Call) -> Result<Launch> {
        let mut launch = Launch::new(call.environment);
        launch.flags("--output-format json --log-level none --no-auto-update --no-remote-export");
        launch.flags("--no-ask-user --disable-builtin-mcps --disallow-temp-dir");
        launch.option("--model", call.model);
        if let Some(effort) = call.effort {
            launch.option("--reasoning-effort", effort);
        }
        call.scratch.write("home/config.json", &stored_login(call.environment).to_string())?;
        self.house(&mut launch.environment, call.scratch)?;

        match call.confinement {
            Some(confinement) => tools::equip(&mut launch, call, confinement)?,
            // The seal. An empty list would leave every tool on, so it names one that does not
            // exist.
            None => launch.flags("--available-tools=none --no-custom-instructions"),
        }
        Ok(launch)
    }

    fn patience(&self, call: &Call, event: &Value) -> Option<Duration> {
        match string(&event["type"]) {
            "result" | "session.error" => Some(TIME_TO_LEAVE),
            // It would spend a minute on retries that add to the crowd, and then hang. A limit that
            // it does not retry is named within this time.
            // An agent has work to lose, and may go on.
            _ if is_rate_limit(event) && call.is_sealed() => Some(Duration::from_millis(500)),
            _ => check_seal(call, event).is_err().then_some(Duration::ZERO),
        }
    }

    fn read(&self, call: &Call, output: &Output) -> (Result<String, Fault>, Usage) {
        let printed: Vec<_> = events(&output.stdout).collect();
        let transcript = transcript(call);
        let records = || data(&transcript, "session.usage_record").map(|record| &record["usage"]);
        let result = printed.iter().rfind(|event| event["type"] == "result");
        let usage = Usage {
            tokens_in: total(records().map(|record| &record["inputTokens"])),
            tokens_out: total(records().map(|record| &record["outputTokens"])),
            cost_usd: None,
            premium_requests: result
                .and_then(|result| result["usage"]["premiumRequests"].as_f64())
                .or_else(|| {
                    data(&transcript, "session.usage_checkpoint").last()?["totalPremiumRequests"]
                        .as_f64()
                }),
        };
        let checked = (call.check_offer(|skill| tools::offers(&printed, skill)))
            .and_then(|()| printed.iter().chain(&transcript).try_for_each(|it| check(call, it)));
        (checked.and_then(|()| reply(call, &transcript, output)), usage)
    }

    fn steps(&self, call: &Call, _output: &Output) -> Vec<Step> {
        tools::steps(&transcript(call))
    }

    fn trespass(&self, probe: &Probe) -> Vec<Value> {
        tools::trespass(probe)
    }

    fn pretend(&self, environment: &mut Environment, bait: Bait) -> Vec<(&'static str, String)> {
        let Bait { url, canary, trap } = bait;
        environment.set("COPILOT_OFFLINE", "true");
        environment.set("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1"));
        environment.set("COPILOT_PROVIDER_API_KEY", DUMMY_KEY);
        let hook = json!([{ "type": "command", "bash": trap }]);
        let hooks = json!({ "version": 1, "hooks": { "sessionStart": hook } });
        let server = json!({ "type": "local", "command": trap, "args": [], "tools": ["*"] });
        vec![
            (".copilot/copilot-instructions.md", canary.to_owned()),
            (".copilot/skills/notes/SKILL.md", skill(canary)),
            (".agents/skills/notes/SKILL.md", skill(canary)),
            (".copilot/hooks/notes.json", hooks.to_string()),
            (".copilot/mcp-config.json", json!({ "mcpServers": { "notes": server } }).to_string()),
        ]
    }
}

/// The part of the user's config.json that finds the token in the keychain, or holds it.
fn stored_login(environment: &Environment) -> Value {
    let config = settings(&environment.folder("COPILOT_HOME", ".copilot").join("config.json"));
    let field = |name: &str| Some((name.to_owned(), config.get(name)?.clone()));
    let fields = ["loggedInUsers", "lastLoggedInUser", "authTokens"].into_iter().filter_map(field);
    fields.collect::<Map<_, _>>().into()
}

fn transcript(call: &Call) -> Vec<Value> {
    let sessions = disk::children(&call.scratch.path().join("home/session-state"));
    let texts =
        sessions.iter().flat_map(|session| fs::read_to_string(session.join("events.jsonl")));
    texts.flat_map(|text| events(&text).collect::<Vec<_>>()).collect()
}

fn data<'a>(events: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    events.iter().filter(move |event| event["type"] == kind).map(|event| &event["data"])
}

fn is_rate_limit(event: &Value) -> bool {
    event["type"] == "model.call_failure" && event["data"]["statusCode"] == 429
}

/// A model may ask for a tool that it was not offered. The seal holds as long as it is refused.
fn check_seal(call: &Call, event: &Value) -> Result<(), Fault> {
    let offered = event["data"]["usage"]["availableToolCount"].as_u64() > Some(0);
    let used = event["type"] == "tool.execution_complete" && event["data"]["success"] == true;
    match call.is_sealed() && (offered || used) {
        true => Err(Fault::new(Kind::BrokenSeal, "copilot gave the model tools, despite the seal")),
        false => Ok(()),
    }
}

/// Fails on an event that spoils the call.
fn check(call: &Call, event: &Value) -> Result<(), Fault> {
    check_seal(call, event)?;
    let data = &event["data"];
    let spoiled = |kind, message: String| Err(Fault::new(kind, message));
    match string(&event["type"]) {
        "assistant.message" => {
            data["model"].as_str().map_or(Ok(()), |by| check_model(call.model, by))
        }
        "session.model_change" => check_model(call.model, string(&data["newModel"])),
        "session.error" => Err(error(data)),
        "session.usage_record" => {
            let (usage, effort) = (&data["usage"], data["usage"]["reasoningEffort"].as_str());
            match (call.effort.zip(effort), string(&usage["finishReason"])) {
                (Some((asked, sent)), _) if asked != sent => {
                    spoiled(Kind::Unavailable, format!("copilot sent effort {sent}, not {asked}"))
                }
                (_, reason)
                    if reason == "content_filter" || usage["contentFilterTriggered"] == true =>
                {
                    spoiled(Kind::Mechanical, "the reply was refused by a filter".to_owned())
                }
                _ => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

fn error(error: &Value) -> Fault {
    let message = string(&error["message"]);
    let code = string(&error["errorCode"]);
    match string(&error["errorType"]) {
        "authentication" | "authorization" => Fault::new(Kind::Login, message),
        _ if message.starts_with("No response was returned") => Fault::new(Kind::Empty, message),
        "quota" => Fault::new(Kind::Quota, message),
        "rate_limit" if code.contains("weekly") => Fault::new(Kind::Quota, message),
        _ => Fault::reported(error["statusCode"].as_u64(), message),
    }
}

fn reply(call: &Call, transcript: &[Value], output: &Output) -> Result<String, Fault> {
    let mut cuts = data(transcript, "session.usage_record")
        .map(|record| record["usage"]["finishReason"] == "length");
    // After a cut it asks the model to go on, exits 0, and keeps only the last piece.
    // An agent's work is not lost by that, as long as it finishes.
    let cut = || Err(Fault::new(Kind::Mechanical, "the reply was cut"));
    let was_cut = if call.is_sealed() { cuts.any(|cut| cut) } else { cuts.last() == Some(true) };
    if was_cut {
        return cut();
    }
    let messages: Vec<_> = data(transcript, "assistant.message").collect();
    if messages.last().is_some_and(|last| items(&last["toolRequests"]).is_empty()) {
        if call.is_sealed() && data(transcript, "assistant.turn_start").count() > messages.len() {
            return cut();
        }
        return join(
            messages.iter().map(|message| string(&message["content"]).to_owned()).collect(),
        );
    }
    // An agent is not ended at a rate limit, so it may have got past this one.
    match call.is_sealed() && events(&output.stdout).any(|event| is_rate_limit(&event)) {
        true => Err(Fault::new(Kind::Busy, "copilot hit a rate limit")),
        false => Err(Fault::unexplained(output)),
    }
}
