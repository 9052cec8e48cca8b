//! A user's shell command, such as an assertion, run to its end with nothing left behind.

use std::path::Path;
use std::time::Duration;

use tokio::process::Command;

use super::Interrupt;
use super::environment::Environment;
use super::process::{self, End, OUTPUT_LIMIT};

#[derive(Clone, Debug, PartialEq)]
pub struct Ran {
    pub passed: bool,
    /// Both its streams, in order, and how it ended if it failed.
    pub output: String,
}

/// Runs `sh -c command` in `folder`. `None` only when interrupted.
pub async fn run_shell(
    command: &str,
    folder: &Path,
    timeout: Duration,
    interrupt: &Interrupt,
) -> Option<Ran> {
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(format!("exec 2>&1; {command}")).current_dir(folder);
    shell.env_clear().envs(Environment::inherited().iter());
    let output = match process::run(&mut shell, "", timeout, interrupt.raised(), |_| None).await {
        Ok(output) => output,
        Err(error) => {
            return Some(Ran { passed: false, output: format!("cannot run sh: {error}") });
        }
    };
    let ending = match output.end {
        End::Interrupted => return None,
        _ if output.succeeded() => return Some(Ran { passed: true, output: output.stdout }),
        End::Exited(status) => status.to_string(),
        End::Flooded => format!("it printed more than {} MiB", OUTPUT_LIMIT >> 20),
        End::TimedOut | End::Dismissed => "it timed out".to_owned(),
    };
    // A syntax error is reported before the streams are joined.
    let said = output.stdout + &output.stderr;
    let output = format!("{}\n({ending})", said.trim_end()).trim_start_matches('\n').to_owned();
    Some(Ran { passed: false, output })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_command_passes_by_its_status_and_says_how_it_failed() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("here"), "").unwrap();
        let interrupt = Interrupt::on_signals().unwrap();
        let run = async |command, ms| {
            let ran = run_shell(command, folder.path(), Duration::from_millis(ms), &interrupt);
            ran.await.map(|ran| (ran.passed, ran.output)).unwrap()
        };
        assert_eq!(run("ls; echo b >&2; echo c", 60_000).await, (true, "here\nb\nc\n".into()));
        assert_eq!(run("echo no; exit 3", 60_000).await, (false, "no\n(exit status: 3)".into()));
        assert_eq!(run("sleep 60", 50).await, (false, "(it timed out)".into()));
        let (passed, output) = run("if (", 60_000).await;
        assert!(!passed && output.to_lowercase().contains("syntax error"), "{output}");
    }
}
