//! Daemons on loopback, and a proxy that leads nowhere else.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, thread};

pub struct Proxy {
    pub url: String,
    /// The `host:port` of each tunnel that was asked for.
    pub asked: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    /// Leads every tunnel to this loopback port, whatever host was asked for, or with none hangs
    /// up.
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
