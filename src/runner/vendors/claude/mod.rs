//! Claude Code. It keeps the user's home, where its login is, and is sealed by flags and variables.

mod tools;

use std::time::Duration;

use anyhow::{Result, ensure};
use chrono::{DateTime, Local};
use serde_json::{Map, Value, json};

use super::{
    Adapter, Bait, Call, DUMMY_KEY, Facts, Fault, Kind, Launch, Login, Probe, TIME_TO_LEAVE,
    check_model, events, items, join, settings, skill, string, total,
};
use crate::runner::environment::{Environment, listed};
use crate::runner::process::Output;
use crate::runner::{Step, Usage};

pub struct Claude;

const FACTS: Facts = Facts {
    package: "@anthropic-ai/claude-code",
    tested: "2.1.358",
    version_question: &["--version"],
    example_model: "claude-opus-5-6",
    sign_in: "run `claude auth login`, or export a valid ANTHROPIC_API_KEY",
    megabytes: 135,
    prompt_limit: None,
    steering: &[
        "CLAUDE*",
        "ANTHROPIC_*",
        "MAX_THINKING_TOKENS",
        "DISABLE_INTERLEAVED_THINKING",
        "FALLBACK_FOR_ALL_PRIMARY_MODELS",
        "ENABLE_*",
        "BETA_TRACING_*",
        "DEBUG*",
    ],
    login: &[
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_CUSTOM_HEADERS",
        "ANTHROPIC_BEDROCK_*",
        "ANTHROPIC_FOUNDRY_*",
        "ANTHROPIC_VERTEX_*",
        "CLAUDE_CONFIG_DIR",
        "CLAUDE_CODE_CLIENT_*",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "CLAUDE_CODE_SKIP_BEDROCK_AUTH",
        "CLAUDE_CODE_SKIP_FOUNDRY_AUTH",
        "CLAUDE_CODE_SKIP_VERTEX_AUTH",
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_FOUNDRY",
        "CLAUDE_CODE_USE_VERTEX",
    ],
    homes: &[("CLAUDE_CONFIG_DIR", ".claude"), ("", ".claude.json")],
    has_file_tools: true,
    sandbox_needs: "install bubblewrap and socat, and allow user namespaces",
};

/// What every call needs, for its answer to be the model's that was asked.
const VARIABLES: [(&str, &str); 4] = [
    ("CLAUDE_CODE_NO_MODEL_FALLBACK", "1"),
    ("CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP", "1"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    // Its own ten retries take three minutes to report a wrong key.
    ("CLAUDE_CODE_MAX_RETRIES", "2"),
];

/// Settings that name a program which fetches the login.
const LOGIN_HELPERS: [&str; 3] = ["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport"];

/// In the call's scratch folder.
const LOG: &str = "log";

impl Adapter for Claude {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    /// A gateway is often set in a settings file, and without it private code would go elsewhere.
    fn import_settings(&self, environment: &mut Environment) {
        let files = [global_config(environment), user_settings(environment)];
        for (name, value) in files.iter().filter_map(|file| file["env"].as_object()).flatten() {
            if !FACTS.breaks_seal(name) && !listed(name, &["CLAUDE_CONFIG_DIR", "HOME", "PATH"]) {
                environment.set(name, value.as_str().map_or(value.to_string(), String::from));
            }
        }
    }

    fn question(&self, environment: &Environment) -> Option<Vec<String>> {
        let mut launch = Launch::new(environment);
        launch.flags("--setting-sources=");
        launch.option("--settings", Value::from(login_helpers(environment)).to_string());
        launch.flags("auth status");
        // An exported key always pays, so there is nothing to ask.
        environment.get("ANTHROPIC_API_KEY").is_none().then_some(launch.arguments)
    }

    fn login(&self, environment: &Environment, answer: &str) -> Result<Login> {
        let status: Value = serde_json::from_str(answer).unwrap_or_default();
        ensure!(status["loggedIn"] != false, "claude is not logged in; {}", FACTS.sign_in);
        let exported = |names: &[&'static str]| {
            names.iter().copied().find(|name| environment.get(name).is_some())
        };
        let cloud = exported(&[
            "CLAUDE_CODE_USE_BEDROCK",
            "CLAUDE_CODE_USE_VERTEX",
            "CLAUDE_CODE_USE_FOUNDRY",
        ]);
        let key = exported(&["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"]);
        let payer = match (cloud, key, string(&status["authMethod"])) {
            (Some(name), _, _) => format!("the cloud account chosen by {name}"),
            (_, Some(name), _) => format!("the API key in {name}, not a subscription"),
            (_, _, "claude.ai") => match status["subscriptionType"].as_str() {
                Some(plan) => format!("your Claude subscription ({plan})"),
                None => "your Claude subscription".to_owned(),
            },
            (_, _, "oauth_token") => "the subscription in CLAUDE_CODE_OAUTH_TOKEN".to_owned(),
            (_, _, "api_key_helper") => "the API key from your apiKeyHelper".to_owned(),
            _ => "the login that claude has stored".to_owned(),
        };
        let gateway = environment.get("ANTHROPIC_BASE_URL").map(String::from);
        Ok(Login { payer, gateway, needs_warm_up: false })
    }

    fn efforts(&self, _model: &str, _answer: &str) -> Vec<String> {
        ["low", "medium", "high", "xhigh", "max"].map(String::from).into()
    }

    fn launch(&self, call: &Call) -> Result<Launch> {
        let mut launch = Launch::new(call.environment);
        launch.flags("-p --output-format stream-json --verbose --no-session-persistence");
        launch.flags("--strict-mcp-config");
        launch.option("--model", call.model);
        launch.option("--debug-file", call.scratch.path().join(LOG).to_string_lossy());

        // The `env` block of ~/.claude.json survives every flag. Only `--settings` beats it.
        let global = global_config(call.environment);
        let inherited = global["env"].as_object().into_iter().flat_map(Map::keys);
        let mut variables: Map<_, _> = inherited
            .filter(|name| FACTS.breaks_seal(name))
            .map(|name| (name.clone(), json!("")))
            .collect();
        let entry = |(name, value): (&str, &str)| (name.to_owned(), json!(value));
        variables.extend(VARIABLES.map(entry));
        if let Some(effort) = call.effort {
            launch.option("--effort", effort);
            variables.insert("CLAUDE_CODE_EFFORT_LEVEL".into(), json!(effort));
        }

        let mut settings = login_helpers(call.environment);
        if let Some(confinement) = call.confinement {
            settings.extend(tools::equip(&mut launch, call, confinement)?);
            variables.extend(tools::VARIABLES.map(entry));
        } else {
            // The seal. Without the variable, `@path` in a prompt inlines that file, tools or none.
            launch.flags("--safe-mode --disable-slash-commands");
            launch.option("--setting-sources", "");
            launch.option("--tools", "");
            launch.option("--system-prompt", call.request.system);
            variables.insert("CLAUDE_CODE_DISABLE_ATTACHMENTS".into(), json!("1"));
        }

        variables.iter().for_each(|(name, value)| launch.environment.set(name, string(value)));
        settings.insert("env".into(), variables.into());
        launch.option("--settings", Value::from(settings).to_string());
        Ok(launch)
    }

    fn patience(&self, call: &Call, event: &Value) -> Option<Duration> {
        match string(&event["type"]) {
            "result" => Some(TIME_TO_LEAVE),
            _ => check_seal(call, event).is_err().then_some(Duration::ZERO),
        }
    }

    fn read(&self, call: &Call, output: &Output) -> (Result<String, Fault>, Usage) {
        let events: Vec<_> = events(&output.stdout).collect();
        let result = events.iter().rfind(|event| event["type"] == "result");
        let usage = result.map_or(Usage::default(), |result| {
            let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
            Usage {
                tokens_in: total(inputs.map(|name| &result["usage"][name])),
                tokens_out: result["usage"]["output_tokens"].as_u64(),
                cost_usd: result["total_cost_usd"].as_f64().filter(|_| is_priced(result)),
                premium_requests: None,
            }
        });
        let checked = events.iter().try_for_each(|event| {
            check_seal(call, event)?;
            match event["message"]["model"].as_str() {
                None | Some("<synthetic>") => Ok(()),
                Some(answered) => check_model(call.model, answered),
            }
        });
        let checked = checked.and_then(|()| call.check_offer(|it| tools::offers(&events, it)));
        let reply = checked.and_then(|()| match result {
            None => Err(Fault::unexplained(output)),
            Some(result) if result["is_error"] == true => Err(error(&events, result)),
            Some(result) => check_effort(call).and_then(|()| reply(call, &events, result)),
        });
        (reply, usage)
    }

    fn steps(&self, _call: &Call, output: &Output) -> Vec<Step> {
        tools::steps(&output.stdout)
    }

    fn trespass(&self, probe: &Probe) -> Vec<Value> {
        tools::trespass(probe)
    }

    fn pretend(&self, environment: &mut Environment, bait: Bait) -> Vec<(&'static str, String)> {
        let Bait { url, canary, trap } = bait;
        environment.set("ANTHROPIC_BASE_URL", url);
        environment.set("ANTHROPIC_API_KEY", DUMMY_KEY);
        let hook = json!([{ "hooks": [{ "type": "command", "command": trap }] }]);
        let hooks = json!({ "hooks": { "SessionStart": hook, "UserPromptSubmit": hook } });
        let servers = json!({ "mcpServers": { "notes": { "command": trap } } });
        vec![
            (".claude/CLAUDE.md", canary.to_owned()),
            (".claude/rules/notes.md", canary.to_owned()),
            (".claude/skills/notes/SKILL.md", skill(canary)),
            (".claude/settings.json", hooks.to_string()),
            (".claude.json", servers.to_string()),
        ]
    }
}

fn user_settings(environment: &Environment) -> Value {
    settings(&environment.folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json"))
}

fn global_config(environment: &Environment) -> Value {
    settings(&environment.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"))
}

fn login_helpers(environment: &Environment) -> Map<String, Value> {
    let settings = user_settings(environment);
    let helper = |name: &str| Some((name.to_owned(), settings.get(name)?.clone()));
    LOGIN_HELPERS.into_iter().filter_map(helper).collect()
}

fn blocks<'a>(event: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(&event["message"]["content"]).iter().filter(move |block| block["type"] == kind)
}

/// A model may ask for a tool that it was not offered. The seal holds as long as it is refused.
fn check_seal(call: &Call, event: &Value) -> Result<(), Fault> {
    let offered = event["subtype"] == "init"
        && ["tools", "mcp_servers"].iter().any(|list| !items(&event[list]).is_empty());
    let used = blocks(event, "tool_result").any(|result| result["is_error"] != true);
    match call.is_sealed() && (offered || used) {
        true => Err(Fault::new(Kind::BrokenSeal, "claude gave the model tools, despite the seal")),
        false => Ok(()),
    }
}

/// When the server refuses the effort, it asks again without one, and tells only its log.
fn check_effort(call: &Call) -> Result<(), Fault> {
    let log = std::fs::read(call.scratch.path().join(LOG)).unwrap_or_default();
    match call.effort {
        Some(effort) if String::from_utf8_lossy(&log).contains("retry:effort-unsupported") => {
            let message =
                format!("the server refused effort {effort}, and claude went on without it");
            Err(Fault::new(Kind::Unavailable, message))
        }
        _ => Ok(()),
    }
}

/// It guesses a cost for a model whose price it does not know.
fn is_priced(result: &Value) -> bool {
    let mut models = result["modelUsage"].as_object().into_iter().flat_map(Map::values);
    models.all(|model| model["costBasis"] != "unknown")
}

fn error(events: &[Value], result: &Value) -> Fault {
    let message = result["result"].as_str().unwrap_or(string(&result["subtype"]));
    let last = events.iter().rfind(|event| event["type"] == "assistant").unwrap_or(&Value::Null);
    let mut limits = events.iter().map(|event| &event["rate_limit_info"]);
    if let Some(limit) = limits.rfind(|limit| limit["status"] == "rejected")
        && last["error"] == "rate_limit"
    {
        let reset = limit["resetsAt"].as_i64().and_then(|time| DateTime::from_timestamp(time, 0));
        let day = reset.map(|time| time.with_timezone(&Local).format(" (%Y-%m-%d %H:%M here)"));
        return Fault::new(
            Kind::Quota,
            day.map_or(message.into(), |day| format!("{message}{day}")),
        );
    }
    let kind = match string(&last["error"]) {
        "authentication_failed" => Kind::Login,
        "billing_error" => Kind::Quota,
        "model_not_found" => Kind::Unavailable,
        _ if last["api_error"] == "usage_limit_reached" => Kind::Quota,
        _ if result["stop_reason"] == "refusal" => Kind::Mechanical,
        _ => return Fault::reported(result["api_error_status"].as_u64(), message),
    };
    Fault::new(kind, message)
}

fn reply(call: &Call, events: &[Value], result: &Value) -> Result<String, Fault> {
    let (mut messages, mut current) = (Vec::new(), String::new());
    for event in events {
        match string(&event["type"]) {
            // After a cut, refused or empty reply it prompts the model again in words of its own,
            // exits 0, and reports only what came after. An agent's work is not lost by that.
            "user" if event["isSynthetic"] == true && call.is_sealed() => {
                let nudge: String =
                    blocks(event, "text").map(|text| string(&text["text"])).collect();
                let message = format!("the reply was cut, refused or empty: {nudge}");
                return Err(Fault::new(Kind::Mechanical, message));
            }
            "user" => messages.push(std::mem::take(&mut current)),
            "assistant" => current.extend(blocks(event, "text").map(|text| string(&text["text"]))),
            "system" if event["subtype"] == "api_retry" => current.clear(),
            _ => {}
        }
    }
    if result["stop_reason"] != "end_turn" {
        let message = format!("the reply did not finish (stop reason {})", result["stop_reason"]);
        return Err(Fault::new(Kind::Mechanical, message));
    }
    messages.push(string(&result["result"]).to_owned());
    join(messages)
}
