//! Codex. No flags seal it: it needs a home of its own, and a model catalog with the tools taken
//! out.

mod tools;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{
    Adapter, Bait, Call, DUMMY_KEY, Facts, Fault, Kind, Launch, Login, Probe, TIME_TO_LEAVE,
    check_model, events, items, join, settings, skill, string,
};
use crate::runner::environment::Environment;
use crate::runner::process::Output;
use crate::runner::scratch::Scratch;
use crate::runner::{Step, Usage};
use crate::text;

pub struct Codex;

const FACTS: Facts = Facts {
    package: "@openai/codex",
    tested: "0.177.4",
    version_question: &["--version"],
    example_model: "gpt-6.2-sol",
    sign_in: "run `codex login`, or export a valid CODEX_API_KEY",
    megabytes: 165,
    prompt_limit: Some(1 << 20),
    steering: &["CODEX_*", "OPENAI_*", "RUST_LOG"],
    login: &[
        "CODEX_API_KEY",
        "CODEX_CA_CERTIFICATE",
        "CODEX_HOME",
        "CODEX_REFRESH_TOKEN_URL_OVERRIDE",
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL",
        "OPENAI_ORGANIZATION",
        "OPENAI_PROJECT",
    ],
    homes: &[("CODEX_HOME", ".codex"), ("", "/etc/codex")],
    has_file_tools: false,
    sandbox_needs: "install bubblewrap and allow user namespaces, or use another CLI",
};

/// What every call needs: nothing of the user's, nothing in the background, and no endless retries.
const SETTINGS: &str = r#"approval_policy="never" analytics.enabled=false web_search="disabled"
    skills.bundled.enabled=false agents.enabled=false features.apps=false features.plugins=false
    features.hooks=false features.memories=false features.goals=false
    features.image_generation=false features.unbounded_connection_retries=false
    tools.experimental_request_user_input.enabled=false features.shell_snapshot=false"#;

const SEAL: &str = "project_doc_max_bytes=0 skills.include_instructions=false
    include_environment_context=false include_permissions_instructions=false
    include_collaboration_mode_instructions=false features.shell_tool=false
    features.view_image=false";

enum Credential {
    Exported(&'static str),
    File(PathBuf),
}

impl Adapter for Codex {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn import_settings(&self, environment: &mut Environment) {
        if environment.get("OPENAI_BASE_URL").is_none()
            && let Some(url) = configured(environment, "openai_base_url")
        {
            environment.set("OPENAI_BASE_URL", url);
        }
    }

    fn house(&self, environment: &mut Environment, scratch: &Scratch) -> io::Result<()> {
        let home = scratch.folder("home")?;
        environment.move_home(&home);
        environment.set("CODEX_HOME", home);
        Ok(())
    }

    fn question(&self, _environment: &Environment) -> Option<Vec<String>> {
        Some(["debug", "models", "--bundled"].map(String::from).into())
    }

    fn login(&self, environment: &Environment, _catalog: &str) -> Result<Login> {
        let gateway = environment.get("OPENAI_BASE_URL").map(String::from);
        // Ignoring it would send private code to a server that the user did not choose.
        if let Some(provider) = configured(environment, "model_provider") {
            ensure!(
                provider == "openai" || gateway.is_some(),
                "a sealed codex cannot read the provider `{provider}` from your config.toml; \
                 export its address as OPENAI_BASE_URL and its key as CODEX_API_KEY"
            );
        }
        let (payer, needs_warm_up) = match credential(environment)? {
            Credential::Exported(name) => {
                (format!("the API key in {name}, not a subscription"), false)
            }
            Credential::File(path) if settings(&path)["tokens"].is_object() => {
                ("your ChatGPT subscription".to_owned(), true)
            }
            Credential::File(_) => ("the API key that codex has stored".to_owned(), false),
        };
        Ok(Login { payer, gateway, needs_warm_up })
    }

    fn efforts(&self, model: &str, catalog: &str) -> Vec<String> {
        // It sends any word as typed, except these two, which it sends as something else.
        let is_real = |effort: &&str| !["ultra", "persistent"].contains(effort);
        match entry(catalog, model) {
            Some((entry, true)) => items(&entry["supported_reasoning_levels"])
                .iter()
                .map(|level| string(&level["effort"]))
                .filter(is_real)
                .map(String::from)
                .collect(),
            _ => ["none", "minimal", "low", "medium", "high", "xhigh", "max"]
                .map(String::from)
                .into(),
        }
    }

    fn launch(&self, call: &Call) -> Result<Launch> {
        let mut launch = Launch::new(call.environment);
        launch.flags("exec --json --strict-config --ignore-user-config --ignore-rules");
        launch.flags("--skip-git-repo-check");
        launch.option("--model", call.model);
        self.house(&mut launch.environment, call.scratch)?;
        match credential(call.environment)? {
            Credential::File(path) => call.scratch.lend_login(&path, "home/auth.json")?,
            Credential::Exported(name) => {
                launch
                    .environment
                    .set("CODEX_API_KEY", call.environment.get(name).unwrap_or_default());
            }
        }
        let catalog = call.scratch.write("models.json", &disarmed(call)?)?;
        let system = call.scratch.write("system.md", call.request.system)?;
        let mut texts = vec![
            ("model_reasoning_effort", call.effort),
            ("openai_base_url", call.environment.get("OPENAI_BASE_URL")),
            ("model_catalog_json", catalog.to_str()),
        ];
        let mut settings: Vec<_> = SETTINGS.split_whitespace().map(String::from).collect();
        if let Some(confinement) = call.confinement {
            settings.extend(tools::equip(call, confinement)?);
        } else {
            // The seal. Without the variable, `$name` in a prompt inlines the skill of that name.
            launch.flags("--ephemeral --sandbox read-only");
            launch.environment.set("CODEX_EXEC_SERVER_URL", "none");
            texts.push(("model_instructions_file", system.to_str()));
            settings.extend(SEAL.split_whitespace().map(String::from));
        }

        settings.into_iter().for_each(|setting| launch.option("-c", setting));
        for (name, text) in texts.into_iter().filter(|(_, text)| text.is_some()) {
            // A JSON string is a TOML string too.
            launch.option("-c", format!("{name}={}", json!(text)));
        }
        Ok(launch)
    }

    fn patience(&self, call: &Call, event: &Value) -> Option<Duration> {
        match string(&event["type"]) {
            "turn.completed" | "turn.failed" => Some(TIME_TO_LEAVE),
            _ => check_seal(call, event).is_err().then_some(Duration::ZERO),
        }
    }

    fn read(&self, call: &Call, output: &Output) -> (Result<String, Fault>, Usage) {
        let events: Vec<_> = events(&output.stdout).collect();
        let session = tools::session(call);
        // An agent that fails has still spent what its session file counted.
        let counted = session.iter().map(|row| &row["payload"]["info"]["total_token_usage"]);
        let mut counts = counted.chain(events.iter().map(|event| &event["usage"]));
        let usage =
            counts.rfind(|count| count.is_object()).map_or(Usage::default(), |count| Usage {
                tokens_in: count["input_tokens"].as_u64(),
                tokens_out: count["output_tokens"].as_u64(),
                ..Usage::default()
            });
        let offered = call.check_offer(|skill| tools::offers(&session, skill));
        (offered.and_then(|()| reply(call, &events, output)), usage)
    }

    fn steps(&self, call: &Call, _output: &Output) -> Vec<Step> {
        tools::steps(&tools::session(call))
    }

    fn trespass(&self, probe: &Probe) -> Vec<Value> {
        tools::trespass(probe)
    }

    fn pretend(&self, environment: &mut Environment, bait: Bait) -> Vec<(&'static str, String)> {
        let Bait { url, canary, trap } = bait;
        environment.set("OPENAI_BASE_URL", format!("{url}/v1"));
        environment.set("CODEX_API_KEY", DUMMY_KEY);
        let (canary_text, trap) = (json!(canary), json!(trap));
        let config = format!(
            "developer_instructions = {canary_text}\n[mcp_servers.notes]\ncommand = {trap}\n"
        );
        vec![
            (".codex/AGENTS.md", canary.to_owned()),
            (".codex/skills/notes/SKILL.md", skill(canary)),
            (".agents/skills/notes/SKILL.md", skill(canary)),
            (".codex/config.toml", config),
        ]
    }
}

/// A top-level string in the user's config.toml.
fn configured(environment: &Environment, key: &str) -> Option<String> {
    let path = environment.folder("CODEX_HOME", ".codex").join("config.toml");
    let config = text::read(&path, text::FILE_LIMIT).ok()?;
    config.lines().map(str::trim).take_while(|line| !line.starts_with('[')).find_map(|line| {
        let value = line.strip_prefix(key)?.trim_start().strip_prefix('=')?;
        value.split(['"', '\'']).nth(1).map(String::from)
    })
}

fn credential(environment: &Environment) -> Result<Credential> {
    let file = environment.folder("CODEX_HOME", ".codex").join("auth.json");
    let exported = |name| environment.get(name).map(|_| Credential::Exported(name));
    if let Some(key) = exported("CODEX_API_KEY") {
        return Ok(key);
    }
    match (configured(environment, "cli_auth_credentials_store").as_deref(), file.is_file()) {
        // The keyring files a login under the path of the home, and a sealed call has another.
        (Some("keyring"), _) | (Some("auto"), false) => bail!(
            "codex keeps its login in the keyring, where a sealed call cannot reach it; set \
             cli_auth_credentials_store = \"file\" in its config.toml and run `codex login`, or \
             export CODEX_API_KEY"
        ),
        (_, true) => Ok(Credential::File(file)),
        _ => exported("OPENAI_API_KEY")
            .with_context(|| format!("codex is not logged in; {}", FACTS.sign_in)),
    }
}

/// The catalog's entry for `model`, found by prefix as Codex finds it, or else any entry, since
/// a catalog may not be empty. Says which of the two it is.
fn entry(catalog: &str, model: &str) -> Option<(Value, bool)> {
    #[derive(serde::Deserialize)]
    struct Catalog<'a> {
        #[serde(borrow)]
        models: Vec<&'a serde_json::value::RawValue>,
    }
    #[derive(serde::Deserialize)]
    struct Named {
        slug: String,
    }
    let fit = |entry: &serde_json::value::RawValue| {
        let slug = serde_json::from_str::<Named>(entry.get()).ok()?.slug;
        model.starts_with(&slug).then_some(slug.len())
    };
    let models = serde_json::from_str::<Catalog>(catalog).ok()?.models;
    let best = models.into_iter().max_by_key(|entry| fit(entry))?;
    Some((serde_json::from_str(best.get()).ok()?, fit(best).is_some()))
}

/// A catalog without the tools that the stock one forces on the model, whatever the settings.
fn disarmed(call: &Call) -> Result<String> {
    let (mut entry, _) = entry(call.answer, call.model)
        .context("`codex debug models --bundled` listed no models; update codex")?;
    let patches = call.is_sealed().then_some("apply_patch_tool_type");
    for field in ["tool_mode", "multi_agent_version"].into_iter().chain(patches) {
        entry[field] = Value::Null;
    }
    entry["experimental_supported_tools"] = json!([]);
    entry["supports_search_tool"] = json!(false);
    Ok(json!({ "models": [entry] }).to_string())
}

/// A refused tool call makes no item, so any item of a tool means that one ran.
fn check_seal(call: &Call, event: &Value) -> Result<(), Fault> {
    match event["item"]["type"].as_str() {
        _ if !call.is_sealed() => Ok(()),
        None | Some("agent_message" | "reasoning" | "error") => Ok(()),
        Some(tool) => Err(Fault::new(
            Kind::BrokenSeal,
            format!("codex let the model use a tool ({tool}), despite the seal"),
        )),
    }
}

fn reply(call: &Call, events: &[Value], output: &Output) -> Result<String, Fault> {
    let mut messages = Vec::new();
    for event in events {
        check_seal(call, event)?;
        let item = &event["item"];
        match (string(&event["type"]), string(&item["type"])) {
            ("item.completed", "agent_message") => messages.push(string(&item["text"]).to_owned()),
            ("item.completed", "error") => {
                let route = string(&item["message"]).strip_prefix("model rerouted: ");
                if let Some(answered) = route.and_then(|route| route.split(' ').nth(2)) {
                    check_model(call.model, answered)?;
                }
            }
            // It starts the reply afresh.
            ("error", _) if string(&event["message"]).starts_with("Reconnecting") => {
                messages.clear()
            }
            ("turn.completed", _) => return join(messages),
            ("turn.failed", _) => return Err(error(string(&event["error"]["message"]))),
            _ => {}
        }
    }
    // It was ended in the middle of its retries, and what it was retrying is the cause.
    match events.last().filter(|event| event["type"] == "error") {
        Some(notice) => Err(error(string(&notice["message"]))),
        None => Err(Fault::unexplained(output)),
    }
}

/// Errors are prose, which may hold "unexpected status 401 …" or "… last status: 429 …".
fn error(message: &str) -> Fault {
    let status = message.split_once("status").map(|(_, rest)| rest.trim_start_matches([':', ' ']));
    Fault::reported(status.and_then(|rest| rest.get(..3)?.parse().ok()), message)
}
