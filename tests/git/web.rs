//! `git http-backend` on loopback, behind a login. The tests of the binary use it too.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::{io, thread};

use tiny_http::{Header, Request, Response, Server};

/// `tester:dummy`, as HTTP sends it.
pub const LOGIN: &str = "Basic dGVzdGVyOmR1bW15";

/// What a server does with a request that has no valid login.
#[derive(Clone, Copy)]
pub enum Strangers {
    MayRead,
    MayReadFiles,
    Get(u16),
}

#[derive(Clone, Debug)]
pub struct Seen {
    pub by_libgit2: bool,
    /// The `Authorization` or `Cookie` header.
    pub credentials: Option<String>,
}

pub struct Http {
    /// Of `remote.git`.
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Http {
    /// Serves the repositories in `folder`.
    pub fn start(folder: &Path, strangers: Strangers) -> Self {
        let folder = folder.to_owned();
        let server = Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}/remote.git", server.server_addr());
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&seen);
        thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let credentials = header(&request, "Authorization").or(header(&request, "Cookie"));
                let known = credentials.as_deref() == Some(LOGIN);
                let by_libgit2 = header(&request, "User-Agent").unwrap().contains("libgit2");
                log.lock().unwrap().push(Seen { by_libgit2, credentials });
                let response = match strangers {
                    _ if known => backend(&folder, &mut request),
                    _ if request.url().contains("receive-pack") => refusal(401),
                    Strangers::MayRead => backend(&folder, &mut request),
                    Strangers::MayReadFiles => file(&folder, &request),
                    Strangers::Get(status) => refusal(status),
                };
                let _ = request.respond(response);
            }
        });
        Self { url, seen }
    }

    /// The requests since the last call.
    pub fn seen(&self) -> Vec<Seen> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

type Reply = Response<io::Cursor<Vec<u8>>>;

fn header(request: &Request, name: &'static str) -> Option<String> {
    request.headers().iter().find(|h| h.field.equiv(name)).map(|h| h.value.to_string())
}

fn refusal(status: u16) -> Reply {
    let challenge: Header = "WWW-Authenticate: Basic realm=\"set\"".parse().unwrap();
    Response::from_data("<html>Sign in</html>\n").with_status_code(status).with_header(challenge)
}

fn file(folder: &Path, request: &Request) -> Reply {
    let path = request.url()[1..].split('?').next().unwrap();
    std::fs::read(folder.join(path)).map_or_else(|_| refusal(404), Response::from_data)
}

fn backend(folder: &Path, request: &mut Request) -> Reply {
    let url = request.url().to_owned();
    let (path, query) = url.split_once('?').unwrap_or((&url, ""));
    let mut cgi = Command::new("git")
        .arg("http-backend")
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .envs([("GIT_PROJECT_ROOT", folder), ("HOME", folder)])
        .envs([("GIT_HTTP_EXPORT_ALL", "1"), ("REMOTE_USER", "tester")])
        .envs([
            ("PATH_INFO", path),
            ("QUERY_STRING", query),
            ("REQUEST_METHOD", request.method().as_str()),
        ])
        .env("CONTENT_TYPE", header(request, "Content-Type").unwrap_or_default())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    io::copy(request.as_reader(), &mut cgi.stdin.take().unwrap()).unwrap();
    let output = cgi.wait_with_output().unwrap().stdout;
    let body = output.windows(4).position(|window| window == b"\r\n\r\n").unwrap();
    let headers = str::from_utf8(&output[..body]).unwrap().lines();
    headers.fold(Response::from_data(&output[body + 4..]), |reply, line| {
        reply.with_header(line.parse::<Header>().unwrap())
    })
}
