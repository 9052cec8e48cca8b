//! Timing a program, and finding the most memory that any one of its processes held.

use std::fmt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub struct Lap {
    pub wall: Duration,
    pub peak_kib: u64,
}

impl fmt::Display for Lap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.3} s, {} MiB", self.wall.as_secs_f64(), self.peak_kib >> 10)
    }
}

/// Runs `command`, which must do its job: exit 0, or 1 for a check that says no.
#[expect(
    unsafe_code,
    clippy::zombie_processes,
    reason = "only wait4 tells one child's peak memory"
)]
pub fn lap(mut command: Command) -> Lap {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let child = command.spawn().unwrap();
    let mut status = 0;
    // SAFETY: a zeroed `rusage` is valid, and both pointers outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        usage
    };
    let wall = start.elapsed();
    assert!(
        libc::WIFEXITED(status) && libc::WEXITSTATUS(status) <= 1,
        "{command:?} ended with {status}"
    );
    let peak_kib = usage.ru_maxrss as u64 / if cfg!(target_os = "macos") { 1024 } else { 1 };
    Lap { wall, peak_kib }
}

/// The median of `times` laps, after one more that warms the caches.
pub fn median(times: usize, mut command: impl FnMut() -> Command) -> Lap {
    let mut laps: Vec<Lap> = (0..=times).map(|_| lap(command())).skip(1).collect();
    laps.sort();
    laps[times / 2]
}
