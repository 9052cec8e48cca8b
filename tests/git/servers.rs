//! Servers on loopback: `git http-backend` behind a login, and a proxy that goes nowhere else.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, thread};

use tiny_http::{Header, Request, Response, Server};

use crate::world::home;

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
    pub fn start(strangers: Strangers) -> Self {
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
                    _ if known => backend(&mut request),
                    _ if request.url().contains("receive-pack") => refusal(401),
                    Strangers::MayRead => backend(&mut request),
                    Strangers::MayReadFiles => file(&request),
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

fn file(request: &Request) -> Reply {
    let path = request.url()[1..].split('?').next().unwrap();
    std::fs::read(home().join(path)).map_or_else(|_| refusal(404), Response::from_data)
}

fn backend(request: &mut Request) -> Reply {
    let url = request.url().to_owned();
    let (path, query) = url.split_once('?').unwrap_or((&url, ""));
    let mut cgi = Command::new("git")
        .arg("http-backend")
        .env("GIT_PROJECT_ROOT", home())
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

pub struct Proxy {
    pub url: String,
    /// The `host:port` of each tunnel that was asked for.
    pub asked: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    /// Leads every tunnel to this loopback port, whatever host was asked for, or with none hangs up.
    pub fn start(port: Option<u16>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let asked = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&asked);
        thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let lines = BufReader::new(&client).lines().map_while(Result::ok);
                let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                log.lock().unwrap().push(request[0].split(' ').nth(1).unwrap().to_owned());
                if let Some(port) = port {
                    let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
                    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
                    relay(client.try_clone().unwrap(), server.try_clone().unwrap());
                    relay(server, client);
                }
            }
        });
        Self { url, asked }
    }
}

fn relay(mut from: TcpStream, mut to: TcpStream) {
    thread::spawn(move || {
        let _ = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Write)
    });
}

/// A process that ends with the test.
pub struct Daemon(Child);

impl Daemon {
    pub fn start(script: &str, ready: impl Fn() -> bool) -> Self {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec {script}")]).stdout(Stdio::null());
        let mut daemon = Self(shell.spawn().unwrap());
        while !ready() {
            assert_eq!(daemon.0.try_wait().unwrap(), None, "{script}");
            thread::sleep(Duration::from_millis(20));
        }
        daemon
    }

    /// Starts `script` with a free loopback port in place of `PORT`.
    pub fn listen(script: &str) -> (Self, u16) {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let script = script.replace("PORT", &port.to_string());
        (Self::start(&script, || TcpStream::connect(("127.0.0.1", port)).is_ok()), port)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
