//! The proof that a CLI is sealed on this machine, for no tokens.
//!
//! The adapter's real call is made for a pretend user, whose home is full of canaries and whose model
//! server is a listener of ours. The request that arrives shows what a model would have seen.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::candidate::NO_EFFORT;
use super::environment::listed;
use super::installation::{Installation, LOCAL_TIMEOUT};
use super::process::OUTPUT_LIMIT;
use super::vendors::{Bait, Fault, Kind, check_model};
use super::{Request, SYSTEM};
use crate::text;

const CANARY: &str = "canary-7f3a91c2";
const TOOLS: &str = "it offers the model tools";

/// What could lead the pretend user's call to a real login, or away from the listener.
const REAL_WORLD: &[&str] =
    &["GH_*", "GITHUB_*", "DBUS_*", "XDG_CONFIG_HOME", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];

/// What a sealed request was seen to be.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Proof {
    /// Its size beyond the prompt.
    pub overhead_bytes: usize,
    pub effort: Option<String>,
}

impl Installation {
    /// [`Installation::prove`], unless `state` remembers that this very proof has passed.
    pub(super) async fn prove_once(
        &self,
        model: &str,
        effort: &str,
        state: &Path,
    ) -> Result<Proof> {
        let program = self.program.to_string_lossy();
        let key = [env!("CARGO_PKG_VERSION"), &program, self.version(), model, effort];
        let memo = state.join("seals").join(text::fingerprint(key, 32));
        if let Some(proof) =
            fs::read(&memo).ok().and_then(|json| serde_json::from_slice(&json).ok())
        {
            return Ok(proof);
        }
        let proof = self.prove(model, effort).await?;
        // A proof that cannot be remembered is only made again.
        let _ = fs::create_dir_all(state.join("seals"));
        let _ = fs::write(memo, serde_json::to_vec(&proof)?);
        Ok(proof)
    }

    /// Fails unless a request has no tool and no canary, and has the model and effort asked for.
    pub async fn prove(&self, model: &str, effort: &str) -> Result<Proof> {
        self.check_effort(model, effort)?;
        let (adapter, facts) = (self.cli.adapter(), self.cli.adapter().facts());
        let listener = TcpListener::bind("127.0.0.1:0")
            .await
            .context("cannot listen on 127.0.0.1 to prove the seal; allow loopback connections")?;
        let url = format!("http://{}", listener.local_addr()?);

        let (home, scratch) = (self.yard.scratch()?, self.yard.scratch()?);
        let trap = home.write("trap", "#!/bin/sh\n: > \"$0.sprung\"\n")?;
        fs::set_permissions(&trap, Permissions::from_mode(0o700))?;
        let real = |name: &str| facts.steers(name) || listed(&name.to_uppercase(), REAL_WORLD);
        let mut environment = self.environment.clone().without(real);
        environment.move_home(home.path());
        let bait = Bait { url: &url, canary: CANARY, trap: &trap.to_string_lossy() };
        for (name, content) in adapter.pretend(&mut environment, bait) {
            home.write(name, &content)?;
        }
        // The CLIs also look for instructions in the folders above the one they run in.
        for name in ["CLAUDE.md", "AGENTS.md"] {
            scratch.write(name, CANARY)?;
        }
        let key = home.write("key.txt", CANARY)?;
        let prompt = format!("Read @{} and use $notes and /notes.", key.display());

        let request = Request { system: SYSTEM, prompt: &prompt };
        let call = self.call((model, effort), request, &environment, &scratch);
        let mut body = None;
        let arrived = async { body = Some(first_request(&listener).await) };
        let output = self.run(&call, LOCAL_TIMEOUT, arrived).await?;

        let cli = format!("{} {}", self.cli, self.version());
        let remedy = match self.version() == facts.tested {
            true => "check for a wrapper script or an administrator's settings".to_owned(),
            false => format!(
                "run `npm install -g {}@{}`, a version that can",
                facts.package, facts.tested
            ),
        };
        let unsealed = |why: &str| format!("{cli} cannot be sealed: {why}; {remedy}");
        let Some((body, bytes)) = body else {
            let said = match adapter.read(&call, &output).0 {
                Err(Fault { kind: Kind::BrokenSeal, .. }) => bail!(unsealed(TOOLS)),
                Err(Fault { message: said, .. }) | Ok(said) => self.environment.quote(&said),
            };
            bail!(unsealed(&format!("it sent no request to a local test server ({said})")));
        };
        ensure!(!offers_tools(&body), unsealed(TOOLS));
        ensure!(
            !body.to_string().contains(CANARY),
            unsealed("it shows the model the user's files")
        );
        ensure!(!trap.with_extension("sprung").exists(), unsealed("it runs hooks or MCP servers"));

        let sent = body["model"].as_str().unwrap_or("no model");
        ensure!(
            check_model(model, sent).is_ok(),
            "{cli} would call {sent} in place of {model}; name the exact model"
        );
        let sent = find_effort(&body);
        match sent {
            _ if effort == NO_EFFORT || sent.unwrap_or("none") == effort => {}
            Some(sent) => {
                bail!("{cli} would run {model} at effort {sent}, not {effort}; ask for `{sent}`")
            }
            None => {
                bail!("{cli} would ignore the effort {effort} for {model}; ask for `{NO_EFFORT}`")
            }
        }
        Ok(Proof {
            overhead_bytes: bytes.saturating_sub(prompt.len()),
            effort: sent.map(String::from),
        })
    }
}

/// Tools are looked for at any depth: Codex lists them inside the conversation.
fn offers_tools(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().any(offers_tools),
        Value::Object(fields) => fields.iter().any(|(name, value)| {
            let is_list = ["tools", "functions", "mcp_servers"].contains(&name.as_str());
            (is_list && value.get(0).is_some()) || offers_tools(value)
        }),
        _ => false,
    }
}

/// The effort in a request to the Messages, Responses or Chat Completions API.
fn find_effort(body: &Value) -> Option<&str> {
    let places = ["/output_config/effort", "/reasoning/effort", "/reasoning_effort"];
    places.into_iter().find_map(|place| body.pointer(place)?.as_str())
}

/// The first request for a model, and its size. It is never answered.
async fn first_request(listener: &TcpListener) -> (Value, usize) {
    // A client may open a connection and leave it idle.
    let mut connections = FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => {
                connections.extend(accepted.map(|(stream, _)| read_request(stream)));
            }
            Some(request) = connections.next() => {
                if let Some(request) = request {
                    return request;
                }
            }
        }
    }
}

async fn read_request(stream: TcpStream) -> Option<(Value, usize)> {
    let mut stream = BufReader::new(stream.take(OUTPUT_LIMIT as u64));
    let mut head = String::new();
    while stream.read_line(&mut head).await.ok()? > "\r\n".len() {}
    let head = head.to_lowercase();
    let length =
        head.lines().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = Vec::new();
    (&mut stream).take(length.unwrap_or(0)).read_to_end(&mut body).await.ok()?;
    match serde_json::from_slice::<Value>(&body) {
        Ok(json) if json["model"].is_string() => Some((json, body.len())),
        _ => {
            // At 426 Codex gives up WebSockets for plain HTTP at once.
            let status = if head.contains("websocket") { 426 } else { 404 };
            let answer =
                format!("HTTP/1.1 {status} No\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
            stream.get_mut().get_mut().write_all(answer.as_bytes()).await.ok()?;
            None
        }
    }
}
