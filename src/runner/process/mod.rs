//! One supervised child process: fed, read within bounds, and ended with all that it started.

use std::io::{self, Read, Seek, Write};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tempfile::SpooledTempFile;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::time::{Instant, sleep};

use super::family::Family;

/// The most that one call may print.
pub const OUTPUT_LIMIT: usize = 64 << 20;
/// Output beyond this waits on disk, so that twenty floods at once take little memory.
const IN_MEMORY: usize = 256 << 10;
/// Only the end of standard error is kept: that is where a program says why it failed.
const STDERR_TAIL: usize = 16 << 10;
/// A longer line is stored, but not shown to the watcher.
const WATCHED_LINE: usize = 1 << 20;
/// Between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// How long the pipes may stay open after the exit, for a `tee` that is still copying.
const LAST_WORDS: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Exited(ExitStatus),
    /// It had said all that it had to say, and did not leave.
    Dismissed,
    TimedOut,
    Flooded,
    Interrupted,
}

#[derive(Debug)]
pub struct Output {
    pub end: End,
    /// Empty after a flood.
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        matches!(self.end, End::Exited(status) if status.success())
    }
}

/// Runs `command` on `input`. `watch` sees each line of standard output as it comes, and may
/// answer how much longer the process is worth waiting for.
///
/// An error means that the process could not be started or its output stored.
pub async fn run(
    command: &mut Command,
    input: &str,
    timeout: Duration,
    interrupted: impl Future<Output = ()>,
    watch: impl Fn(&[u8]) -> Option<Duration>,
) -> io::Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, mut family) = Family::spawn(command)?;
    let (stdin, mut stdout, mut stderr) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let feed = async {
        if let Some(mut stdin) = stdin {
            // A program is free not to read its input; its exit status speaks for it.
            let _ = stdin.write_all(input.as_bytes()).await;
        }
        std::future::pending::<()>().await
    };
    let alarm = sleep(timeout);
    tokio::pin!(feed, alarm, interrupted);

    let (mut transcript, mut errors) = (Transcript::new(), Vec::new());
    let (mut chunk, mut error_chunk) = (Vec::with_capacity(16 << 10), Vec::with_capacity(4 << 10));
    // What the alarm means while `end` is open. Once it is settled, the alarm ends the wait.
    let mut on_alarm = End::TimedOut;
    let (mut end, mut exited) = (None, false);
    while !exited || stdout.is_some() || stderr.is_some() {
        let mut reason = None;
        tokio::select! {
            // The exit comes first, so that a reply which beat the interrupt is kept.
            biased;
            status = child.wait(), if !exited => {
                exited = true;
                end = end.or(Some(End::Exited(status?)));
                alarm.as_mut().reset(Instant::now() + LAST_WORDS);
            }
            () = &mut interrupted, if end.is_none() => reason = Some(End::Interrupted),
            () = &mut alarm => match end {
                None => reason = Some(on_alarm),
                Some(_) => break,
            },
            () = &mut feed => {}
            () = read(&mut stdout, &mut chunk) => {
                let patience = transcript.add(&chunk, &watch)?;
                if transcript.flooded() {
                    stdout = None;
                    reason = Some(End::Flooded);
                } else if let (Some(patience), None) = (patience, end) {
                    on_alarm = End::Dismissed;
                    let deadline = alarm.deadline().min(Instant::now() + patience);
                    alarm.as_mut().reset(deadline);
                }
            }
            () = read(&mut stderr, &mut error_chunk) => {
                errors.extend_from_slice(&error_chunk);
                errors.drain(..errors.len().saturating_sub(STDERR_TAIL));
            }
        }
        if reason.is_some() && end.is_none() {
            // The runtime may not have heard of an exit that has already happened.
            end = child.try_wait()?.map(End::Exited).or(reason);
            family.terminate();
            alarm.as_mut().reset(Instant::now() + GRACE);
        }
    }

    if !exited {
        family.kill();
        child.kill().await?;
    }
    family.bury(stdout.is_some() || stderr.is_some());
    // On a busy machine the alarm can ring while the end of a reply is still in the pipe.
    if let Some(pipe) = stdout {
        let mut rest = Vec::new();
        let pipe = std::fs::File::from(pipe.into_owned_fd()?);
        (&pipe).take(rustix::io::ioctl_fionread(&pipe)?).read_to_end(&mut rest)?;
        transcript.add(&rest, |_| None)?;
    }
    Ok(Output {
        end: end.filter(|_| !transcript.flooded()).unwrap_or(End::Flooded),
        stdout: transcript.into_text()?,
        stderr: String::from_utf8_lossy(&errors).into_owned(),
    })
}

/// Replaces `chunk` with what the pipe holds next. A pipe that has ended is closed, and silent.
async fn read(pipe: &mut Option<impl AsyncRead + Unpin>, chunk: &mut Vec<u8>) {
    let Some(open) = pipe else { return std::future::pending().await };
    chunk.clear();
    if let Ok(0) | Err(_) = open.read_buf(chunk).await {
        *pipe = None;
    }
}

/// Standard output so far.
struct Transcript {
    bytes: SpooledTempFile,
    length: usize,
    line: Vec<u8>,
}

impl Transcript {
    fn new() -> Self {
        Self { bytes: SpooledTempFile::new(IN_MEMORY), length: 0, line: Vec::new() }
    }

    /// Stores `chunk`, and returns the least patience that `watch` has for the lines it completes.
    fn add(
        &mut self,
        chunk: &[u8],
        watch: impl Fn(&[u8]) -> Option<Duration>,
    ) -> io::Result<Option<Duration>> {
        self.bytes.write_all(chunk)?;
        self.length += chunk.len();
        let mut patience = None;
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            if self.line.len() < WATCHED_LINE {
                self.line.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                patience = patience.into_iter().chain(watch(&self.line)).min();
                self.line.clear();
            }
        }
        Ok(patience)
    }

    fn flooded(&self) -> bool {
        self.length > OUTPUT_LIMIT
    }

    fn into_text(mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        if !self.flooded() {
            bytes.reserve_exact(self.length);
            self.bytes.rewind()?;
            self.bytes.read_to_end(&mut bytes)?;
        }
        Ok(String::from_utf8(bytes)
            .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned()))
    }
}

#[cfg(test)]
mod tests;
