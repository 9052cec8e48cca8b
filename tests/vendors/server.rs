//! A scripted model server on loopback. It speaks the Messages, Responses and Chat Completions
//! APIs, and enough of GitHub's for Copilot to believe in its account.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

/// What every finished turn claims to have spent.
pub const TOKENS_IN: u64 = 1000;
pub const TOKENS_OUT: u64 = 50;
/// The two models of the Copilot account, with the efforts low to high.
pub const COPILOT_MODEL: &str = "gpt-5.4";
pub const COPILOT_JUDGE: &str = "gpt-5.5";

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// The request line and the headers.
    pub head: String,
    /// Null when it is compressed, as under a ChatGPT login.
    pub body: Value,
    pub bytes: usize,
}

#[derive(Clone)]
pub enum Answer {
    Turn(Turn),
    /// A status, extra header lines, and a body.
    Http(u16, &'static str, Value),
}

#[derive(Clone, Default)]
pub struct Turn {
    pub text: String,
    /// Calls made at once, in place of the text: a tool's name, and its arguments.
    pub tools: Vec<(&'static str, Value)>,
    pub finish: Finish,
    /// The model that answers, if it is not the one asked for.
    pub model: Option<&'static str>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Finish {
    #[default]
    Done,
    OutOfTokens,
    Refused,
    /// The connection drops before the last event.
    Cut,
}

impl Answer {
    pub fn text(text: &str) -> Self {
        Self::ending(text, Finish::Done)
    }

    pub fn ending(text: &str, finish: Finish) -> Self {
        Self::Turn(Turn { text: text.to_owned(), finish, ..Turn::default() })
    }

    pub fn tool(name: &'static str, arguments: Value) -> Self {
        Self::tools(vec![(name, arguments)])
    }

    pub fn tools(tools: Vec<(&'static str, Value)>) -> Self {
        Self::Turn(Turn { tools, ..Turn::default() })
    }

    pub fn error(status: u16, code: &str, message: &str) -> Self {
        let error = json!({ "type": code, "code": code, "message": message });
        Self::Http(status, "", json!({ "type": "error", "error": error }))
    }
}

pub struct ModelServer {
    pub url: String,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl ModelServer {
    /// `script` answers each request for a model, on a thread of its own, given its number from 0.
    pub fn start(script: impl Fn(usize, &Request) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { url: url.clone(), seen: Arc::default() };
        let shared = Arc::new((script, server.seen.clone(), url));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || {
                    let (script, seen, url) = &*shared;
                    let Some(request) = read(&stream) else { return };
                    let number = {
                        let mut seen = seen.lock().unwrap();
                        seen.push(request.clone());
                        seen.iter().filter(|earlier| earlier.is_for_model()).count()
                    };
                    let answer = match request.is_for_model() {
                        true => script(number - 1, &request),
                        false => service(&request, url),
                    };
                    let _ = stream.write_all(response(&request, answer).as_bytes());
                });
            }
        });
        server
    }

    /// An address of ours that refuses connections: the port stays bound, and nothing listens.
    pub fn down() -> Self {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        std::mem::forget(socket);
        Self { url, seen: Arc::default() }
    }

    /// The requests for a model so far.
    pub fn requests(&self) -> Vec<Request> {
        self.seen.lock().unwrap().iter().filter(|request| request.is_for_model()).cloned().collect()
    }

    /// How often a ChatGPT login has been refreshed.
    pub fn refreshes(&self) -> usize {
        self.seen.lock().unwrap().iter().filter(|request| request.path == "/oauth/token").count()
    }
}

impl Request {
    fn is_for_model(&self) -> bool {
        let endpoints = ["/messages", "/responses", "/chat/completions"];
        self.head.starts_with("POST") && endpoints.iter().any(|end| self.path.ends_with(end))
    }
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let mut head = String::new();
    while reader.read_line(&mut head).ok()? > 2 {}
    let lowercase = head.to_lowercase();
    let length = lowercase.lines().find_map(|line| line.strip_prefix("content-length:"));
    let mut body = vec![0; length.map_or(Some(0), |length| length.trim().parse().ok())?];
    reader.read_exact(&mut body).ok()?;
    let path = head.split([' ', '?']).nth(1)?.to_owned();
    let json = serde_json::from_slice(&body).unwrap_or_default();
    Some(Request { path, head, body: json, bytes: body.len() })
}

/// What the CLIs ask besides a model.
fn service(request: &Request, url: &str) -> Answer {
    let body = match request.path.as_str() {
        "/copilot_internal/user" => json!({
            "login": "someone", "copilot_plan": "individual", "chat_enabled": true,
            "endpoints": { "api": url },
        }),
        "/models" => json!({ "data": ([COPILOT_MODEL, COPILOT_JUDGE].map(listing)) }),
        "/oauth/token" => {
            json!({ "access_token": "fresh-access", "refresh_token": "fresh-refresh" })
        }
        // At 426 Codex gives up WebSockets for plain HTTP at once.
        path => {
            return Answer::Http(
                if path.ends_with("/responses") { 426 } else { 404 },
                "",
                json!({}),
            );
        }
    };
    Answer::Http(200, "", body)
}

fn listing(model: &str) -> Value {
    json!({
        "id": model, "name": model, "vendor": "OpenAI",
        "model_picker_enabled": true, "policy": { "state": "enabled" },
        "supported_endpoints": ["/responses"],
        "billing": { "is_premium": true, "multiplier": 1 },
        "capabilities": {
            "type": "chat", "family": model,
            "limits": {
                "max_prompt_tokens": 900_000,
                "max_output_tokens": 64_000,
                "max_context_window_tokens": 1_000_000,
            },
            "supports": {
                "streaming": true,
                "tool_calls": true,
                "reasoning_effort": ["low", "medium", "high"],
            },
        },
    })
}

fn response(request: &Request, answer: Answer) -> String {
    let (status, headers, body, missing) = match answer {
        Answer::Http(status, headers, body) => {
            (status, format!("{headers}content-type: application/json"), body.to_string(), 0)
        }
        Answer::Turn(turn) => {
            let model = turn.model.or(request.body["model"].as_str());
            let mut events = match request.path.rsplit('/').next() {
                Some("messages") => messages(&turn, model),
                Some("responses") => responses(&turn, model),
                _ => chat(&turn, model),
            };
            let cut = turn.finish == Finish::Cut;
            events.truncate(if cut { events.len() / 2 } else { events.len() });
            let frame = |event: &Value| match event["type"].as_str() {
                Some(name) => format!("event: {name}\ndata: {event}\n\n"),
                None => {
                    format!("data: {}\n\n", event.as_str().map_or(event.to_string(), String::from))
                }
            };
            let rerouted =
                turn.model.map_or(String::new(), |model| format!("openai-model: {model}\r\n"));
            let headers = format!("{rerouted}content-type: text/event-stream");
            (200, headers, events.iter().map(frame).collect(), usize::from(cut))
        }
    };
    let length = body.len() + missing;
    format!(
        "HTTP/1.1 {status} -\r\n{headers}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n\
         {body}"
    )
}

fn messages(turn: &Turn, model: Option<&str>) -> Vec<Value> {
    let call = |(name, arguments): &(&str, Value)| {
        let block = json!({ "type": "tool_use", "id": call_id(), "name": name, "input": {} });
        (block, json!({ "type": "input_json_delta", "partial_json": arguments.to_string() }))
    };
    let text =
        (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": turn.text }));
    let (blocks, done) = match turn.tools.is_empty() {
        true => (vec![text], "end_turn"),
        false => (turn.tools.iter().map(call).collect(), "tool_use"),
    };
    let stop_reason = match turn.finish {
        Finish::OutOfTokens => "max_tokens",
        Finish::Refused => "refusal",
        Finish::Done | Finish::Cut => done,
    };
    let usage = json!({ "input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT });
    let message = json!({
        "id": call_id(),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "usage": usage,
    });
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, (block, delta)) in blocks.into_iter().enumerate() {
        events.extend([
            json!({ "type": "content_block_start", "index": index, "content_block": block }),
            json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            json!({ "type": "content_block_stop", "index": index }),
        ]);
    }
    events.extend([
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]);
    events
}

fn responses(turn: &Turn, model: Option<&str>) -> Vec<Value> {
    let id = call_id();
    let content = match turn.finish {
        Finish::Refused => json!({ "type": "refusal", "refusal": turn.text }),
        _ => json!({ "type": "output_text", "text": turn.text, "annotations": [] }),
    };
    let call = |(name, arguments): &(&str, Value)| {
        let id = call_id();
        match arguments.is_string() {
            true => {
                json!({
                    "type": "custom_tool_call",
                    "id": id,
                    "call_id": id,
                    "name": name,
                    "input": arguments,
                })
            }
            false => json!({
                "type": "function_call",
                "id": id,
                "call_id": id,
                "name": name,
                "arguments": arguments.to_string(),
            }),
        }
    };
    let mut items: Vec<_> = turn.tools.iter().map(call).collect();
    if items.is_empty() {
        items.push(
            json!({ "type": "message", "id": id, "role": "assistant", "content": [content] }),
        );
    }
    let (status, details) = match turn.finish {
        Finish::OutOfTokens => ("incomplete", json!({ "reason": "max_output_tokens" })),
        _ => ("completed", Value::Null),
    };
    let usage = json!({
        "input_tokens": TOKENS_IN,
        "output_tokens": TOKENS_OUT,
        "total_tokens": TOKENS_IN + TOKENS_OUT,
    });
    let response = json!({
        "id": id,
        "model": model,
        "status": status,
        "incomplete_details": details,
        "output": items,
        "usage": usage,
    });
    let created = json!({
        "type": "response.created",
        "response": { "id": id, "model": model, "output": [] },
    });
    let items = items.iter().enumerate().map(|(index, item)| {
        json!({ "type": "response.output_item.done", "output_index": index, "item": item })
    });
    let last = json!({ "type": format!("response.{status}"), "response": response });
    [created].into_iter().chain(items).chain([last]).collect()
}

fn chat(turn: &Turn, model: Option<&str>) -> Vec<Value> {
    let calls = turn.tools.iter().enumerate().map(|(index, (name, arguments))| {
        let function = json!({ "name": name, "arguments": arguments.to_string() });
        json!({ "index": index, "id": call_id(), "type": "function", "function": function })
    });
    let (delta, done) = match turn.tools.is_empty() {
        true => (json!({ "role": "assistant", "content": turn.text }), "stop"),
        false => {
            (json!({ "role": "assistant", "tool_calls": Vec::from_iter(calls) }), "tool_calls")
        }
    };
    let reason = match turn.finish {
        Finish::OutOfTokens => "length",
        Finish::Refused => "content_filter",
        Finish::Done | Finish::Cut => done,
    };
    let usage = json!({
        "prompt_tokens": TOKENS_IN,
        "completion_tokens": TOKENS_OUT,
        "total_tokens": TOKENS_IN + TOKENS_OUT,
    });
    vec![
        json!({ "id": "chat", "model": model, "choices": [{ "index": 0, "delta": delta }] }),
        json!({
            "id": "chat",
            "model": model,
            "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }],
            "usage": usage,
        }),
        json!("[DONE]"),
    ]
}

fn call_id() -> String {
    format!("call_{:016x}", rand::random::<u64>())
}
