//! A pretend user, whose home is full of canaries and whose model server is a listener of ours.
//! The requests that arrive show what a model would have seen.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::environment::{Environment, listed};
use super::installation::Installation;
use super::process::OUTPUT_LIMIT;
use super::scratch::Scratch;
use super::vendors::Bait;

pub const CANARY: &str = "canary-7f3a91c2";

/// What could lead the pretend user's call to a real login, or away from the listener.
const REAL_WORLD: &[&str] =
    &["GH_*", "GITHUB_*", "DBUS_*", "XDG_CONFIG_HOME", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];

pub struct Pretence {
    pub environment: Environment,
    /// For the call.
    pub scratch: Scratch,
    /// A file of the user's that holds the canary.
    pub key: PathBuf,
    /// It asks for the key, and for the user's skill, in each way that a CLI would expand.
    pub prompt: String,
    home: Scratch,
    listener: TcpListener,
}

/// A request for a model, which waits for its answer.
pub struct Arrival {
    pub body: Value,
    pub bytes: usize,
    stream: TcpStream,
}

impl Pretence {
    pub async fn set_up(installation: &Installation) -> Result<Self> {
        let (adapter, facts) = (installation.cli.adapter(), installation.cli.adapter().facts());
        let listener = TcpListener::bind("127.0.0.1:0")
            .await
            .context("cannot listen on 127.0.0.1 to prove the seal; allow loopback connections")?;
        let url = format!("http://{}", listener.local_addr()?);

        let (home, scratch) = (installation.yard.scratch()?, installation.yard.scratch()?);
        let trap = home.write("trap", "#!/bin/sh\n: > \"$0.sprung\"\n")?;
        fs::set_permissions(&trap, Permissions::from_mode(0o700))?;
        let real = |name: &str| facts.steers(name) || listed(&name.to_uppercase(), REAL_WORLD);
        let mut environment = installation.environment.clone().without(real);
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

        Ok(Self { environment, scratch, key, prompt, home, listener })
    }

    /// Whether a hook or an MCP server of the user's has run.
    pub fn trap_has_sprung(&self) -> bool {
        self.home.path().join("trap.sprung").exists()
    }

    pub async fn next_request(&self) -> Arrival {
        // A client may open a connection and leave it idle.
        let mut connections = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => {
                    connections.extend(accepted.map(|(stream, _)| Arrival::read(stream)));
                }
                Some(request) = connections.next() => {
                    if let Some(request) = request {
                        return request;
                    }
                }
            }
        }
    }
}

impl Arrival {
    /// Turns away any other request.
    async fn read(mut stream: TcpStream) -> Option<Self> {
        let mut reader = BufReader::new((&mut stream).take(OUTPUT_LIMIT as u64));
        let mut head = String::new();
        while reader.read_line(&mut head).await.ok()? > "\r\n".len() {}
        let head = head.to_lowercase();
        let length =
            head.lines().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
        let mut bytes = Vec::new();
        reader.take(length.unwrap_or(0)).read_to_end(&mut bytes).await.ok()?;
        match serde_json::from_slice::<Value>(&bytes) {
            Ok(body) if body["model"].is_string() => {
                Some(Self { body, bytes: bytes.len(), stream })
            }
            _ => {
                // At 426 Codex gives up WebSockets for plain HTTP at once.
                respond(stream, if head.contains("websocket") { 426 } else { 404 }, "").await;
                None
            }
        }
    }

    /// Streams `events` as the model's turn.
    pub async fn answer(self, events: &[Value]) {
        let frame = |event: &Value| {
            format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or("message"))
        };
        respond(self.stream, 200, &events.iter().map(frame).collect::<String>()).await;
    }
}

/// A client that has left is found out by what it does not ask next.
async fn respond(mut stream: TcpStream, status: u16, body: &str) {
    let headers = format!("content-type: text/event-stream\r\ncontent-length: {}", body.len());
    let response = format!("HTTP/1.1 {status} -\r\n{headers}\r\nconnection: close\r\n\r\n{body}");
    let _ = stream.write_all(response.as_bytes()).await;
}
