//! The `git` program, for the steps that libgit2 cannot take as the user's setup needs.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::address::redacted;
use crate::text;

/// Long enough for a slow hook, or for a person to type a passphrase.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);
/// How long git gets to remove its lock files before it is killed.
const GRACE: Duration = Duration::from_millis(500);

/// Set when `evals` is started from a hook or an alias, and then they name some other repository.
const REDIRECTS: [&str; 13] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// One run of `git`, or of a program that git would run.
/// It cannot prompt unless [`Git::may_ask`] says so.
pub(super) struct Git {
    command: Command,
    input: Option<Vec<u8>>,
    timeout: Duration,
    attended: bool,
}

/// The program ran, and failed or never finished. Holds what it said.
#[derive(Debug)]
pub(super) struct Failure(pub String);

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Failure {}

impl Git {
    pub fn at(folder: &Path) -> Self {
        Self::program("git", folder)
    }

    pub fn program(name: &str, folder: &Path) -> Self {
        let mut command = Command::new(name);
        command.current_dir(folder).stdin(Stdio::null());
        for name in REDIRECTS {
            command.env_remove(name);
        }
        Self { command, input: None, timeout: PATIENCE, attended: false }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Shares our lock, so that a git that outlives us keeps the next `evals` waiting. It goes as
    /// standard input, which the daemons that git starts (agents, `gc`) do not keep.
    pub fn holding(mut self, lock: Option<File>) -> Self {
        self.command.stdin(lock.map_or_else(Stdio::null, Stdio::from));
        self
    }

    /// Lets git ask for a password or a passphrase, if a person is there to type it.
    pub fn may_ask(mut self) -> Self {
        self.attended = io::stdin().is_terminal() && io::stderr().is_terminal();
        self
    }

    /// Rules out password dialogs as well as prompts on the terminal.
    pub fn without_dialogs(self) -> Self {
        self.env("GIT_ASKPASS", "").env("SSH_ASKPASS_REQUIRE", "never")
    }

    /// Leaves out the user's settings, logins and `.netrc`. Only the way to the network is kept.
    pub fn anonymous(mut self, empty_home: &Path) -> Self {
        let kept = std::env::vars_os().filter(|(name, _)| {
            let name = name.to_string_lossy().to_uppercase();
            matches!(name.as_str(), "PATH" | "GIT_EXEC_PATH") || name.ends_with("_PROXY")
        });
        self.command.env_clear().envs(kept);
        self.env("HOME", empty_home).env("GIT_DIR", empty_home).env("GIT_CONFIG_NOSYSTEM", "1")
    }

    /// Runs it to its end, and returns its standard output.
    pub fn run(mut self) -> Result<Vec<u8>> {
        // Files, not pipes: nothing blocks when one fills, or when a daemon keeps it open.
        let (mut out, mut err) = (tempfile::tempfile()?, tempfile::tempfile()?);
        self.command.stdout(out.try_clone()?).stderr(err.try_clone()?);
        if let Some(bytes) = &self.input {
            let mut input = tempfile::tempfile()?;
            input.write_all(bytes)?;
            input.rewind()?;
            self.command.stdin(input);
        }
        if !self.attended {
            self.detach();
        }
        let mut child = self.command.spawn().context("git could not be started; install it")?;
        let Some(status) = wait(&mut child, self.timeout)? else {
            self.stop(&mut child)?;
            bail!(Failure(format!("no answer in {:.0} s", self.timeout.as_secs_f32())));
        };
        let output = contents(&mut out)?;
        if !status.success() {
            let said = [contents(&mut err)?, output].concat();
            let said = gist(&String::from_utf8_lossy(&said));
            bail!(Failure(if said.is_empty() { status.to_string() } else { said }));
        }
        Ok(output)
    }

    /// [`Git::run`], for a short answer in text.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run()?).trim_end().to_owned())
    }

    /// In a session of its own there is no terminal, so a prompt by ssh, gpg or a hook fails at
    /// once.
    #[expect(unsafe_code, reason = "no safe interface starts a child in a new session")]
    fn detach(&mut self) {
        self.command.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never");
        self.command.env_remove("GPG_TTY");
        // SAFETY: the closure makes plain system calls, and neither allocates nor takes a lock.
        unsafe {
            self.command.pre_exec(|| {
                rustix::process::setsid()?;
                #[cfg(target_os = "linux")]
                rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?;
                Ok(())
            });
        }
    }

    fn stop(&self, child: &mut Child) -> io::Result<()> {
        // An attended git shares our process group, which it needs to read the terminal.
        let send = if self.attended { kill_process } else { kill_process_group };
        let pid = Pid::from_child(child);
        for signal in [Signal::TERM, Signal::KILL] {
            if send(pid, signal).is_err() || (wait(child, GRACE)?.is_some() && self.attended) {
                break;
            }
        }
        Ok(())
    }
}

fn wait(child: &mut Child, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        let status = child.try_wait()?;
        if status.is_some() || start.elapsed() >= timeout {
            return Ok(status);
        }
        std::thread::sleep((start.elapsed() / 10).min(Duration::from_millis(50)));
    }
}

fn contents(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What git, a hook or a server said: on one line, inert, and with no credentials.
pub(super) fn gist(said: &str) -> String {
    let lines: Vec<_> = said.lines().filter(|line| !line.starts_with("hint:")).collect();
    text::excerpt(&redacted(&lines.join("\n")), 500)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(folder: &Path, script: &str) -> Git {
        Git::program("sh", folder).args(["-c", script])
    }

    #[test]
    fn a_timeout_ends_the_grandchildren_too() {
        let folder = tempfile::tempdir().unwrap();
        let script = "(trap '' TERM; sleep 1; touch survived) & sleep 30";
        let run = shell(folder.path(), script).timeout(Duration::from_millis(100)).run();
        assert!(run.unwrap_err().to_string().contains("no answer"));
        std::thread::sleep(Duration::from_millis(1200));
        assert!(!folder.path().join("survived").exists());
    }

    #[test]
    fn a_failure_is_told_inert_and_without_credentials() {
        let script = r"printf 'no \033[2J https://me:secret@host/set\nhint: x\n' >&2; exit 1";
        let error = shell(Path::new("/"), script).run().unwrap_err();
        assert_eq!(error.to_string(), "no �[2J https://host/set");
    }
}
