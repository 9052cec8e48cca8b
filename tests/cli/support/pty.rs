//! The real binary on a terminal of 80 columns and 24 rows.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::{EVALS, Sandbox, squeezed};

pub struct Pty {
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    /// Everything that the program has written.
    output: Arc<Mutex<Vec<u8>>>,
    terminal: Box<dyn MasterPty + Send>,
}

impl Pty {
    pub fn start(sandbox: &Sandbox, arguments: &[impl AsRef<OsStr>]) -> Self {
        let pair = portable_pty::native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(EVALS);
        command.args(arguments);
        command.cwd(sandbox.path("work"));
        command.env_clear();
        command.env("TERM", "xterm");
        sandbox.variables().into_iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();

        let output = Arc::new(Mutex::new(Vec::new()));
        let (mut reader, written) = (pair.master.try_clone_reader().unwrap(), output.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                written.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self { child, keyboard: pair.master.take_writer().unwrap(), output, terminal: pair.master }
    }

    /// What is on the screen now.
    pub fn screen(&self) -> String {
        self.replay(24)
    }

    /// The screen, with all that has scrolled off it.
    pub fn transcript(&self) -> String {
        self.replay(1000)
    }

    pub fn raw_output(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap()).into_owned()
    }

    fn replay(&self, rows: u16) -> String {
        let mut parser = vt100::Parser::new(rows.try_into().unwrap(), 80.try_into().unwrap(), 0);
        parser.process(&self.output.lock().unwrap());
        parser.screen().contents()
    }

    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        let since = Instant::now();
        while !squeezed(&self.screen()).contains(&squeezed(text)) {
            assert!(
                since.elapsed() < Duration::from_secs(30),
                "no {text:?} on the screen:\n{}",
                self.screen()
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        self
    }

    pub fn type_line(&mut self, line: &str) -> &mut Self {
        self.send(&format!("{line}\n"))
    }

    /// Presses one key, once the program is waiting for one.
    pub fn press(&mut self, key: &str) -> &mut Self {
        super::wait_until("a key is awaited", || self.is_raw());
        self.send(key)
    }

    pub fn is_raw(&self) -> bool {
        self.terminal.get_termios().unwrap().local_flags.bits() & libc::ICANON == 0
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    #[track_caller]
    pub fn exits(&mut self, code: u32) {
        super::wait_until("the program exits", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().exit_code(), code, "\n{}", self.screen());
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
