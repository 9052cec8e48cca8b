//! A child and all that it starts, and the three ways in which none of them outlives its call.
//!
//! - Each child leads a process group, which is signalled as one.
//! - What leaves the group is looked up in `/proc`, but only when there is a sign of it.
//!   On Linux we adopt orphans, so that even a daemon stays our child. macOS offers neither.
//! - A watchdog kills the live groups if we are killed ourselves.

use std::collections::BTreeSet;
use std::env;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{ChildStdin, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{self as os, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};
use tokio::process::{Child, Command};

use crate::disk;

/// The variables that we set for a call, by one of which its daemons are known.
const MARKS: [&str; 2] = ["EVALS_MODEL", "TMPDIR"];

/// Dropping it kills whatever is left.
pub struct Family {
    leader: Pid,
    folder: Option<PathBuf>,
    /// Whether some members may have left the group.
    suspect: bool,
    buried: bool,
}

impl Family {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let mut live = live();
        if live.watchdog.is_none() {
            live.watchdog = Some(Watchdog::start()?);
            // Only now, or we would adopt the watchdog too.
            #[cfg(target_os = "linux")]
            let _ = os::set_child_subreaper(Some(os::getpid()));
        }
        let child = command.process_group(0).spawn()?;
        let leader =
            child.id().and_then(|id| Pid::from_raw(id as i32)).expect("it was just started");
        live.groups.push(leader);
        live.tell_watchdog();
        let marks = (command.as_std().get_envs())
            .filter(|&(name, value)| {
                MARKS.iter().any(|&mark| name == mark) && env::var_os(name).as_deref() != value
            })
            .filter_map(|(name, value)| Some([name.as_bytes(), value?.as_bytes()].join(&b'=')));
        live.marks.extend(marks);
        let folder = command.as_std().get_current_dir().map(PathBuf::from);
        Ok((child, Self { leader, folder, suspect: false, buried: false }))
    }

    /// Asks the group to leave.
    pub fn terminate(&mut self) {
        self.suspect = true;
        let _ = os::kill_process_group(self.leader, Signal::TERM);
    }

    /// Returns whether the group still had a member.
    pub fn kill(&self) -> bool {
        os::kill_process_group(self.leader, Signal::KILL).is_ok()
    }

    /// Ends the rest, once the leader has been waited for.
    pub fn bury(&mut self, pipe_is_held: bool) {
        self.buried = true;
        let survivors = self.kill();
        let mut live = live();
        live.groups.retain(|&group| group != self.leader);
        live.tell_watchdog();
        let last = live.groups.is_empty();
        if survivors || pipe_is_held || self.suspect || (last && have_children()) {
            // Each round orphans the next generation, which we then adopt.
            while children().filter(|&child| self.owns(child, &live) && reap(child)).count() > 0 {}
        }
    }

    /// We also adopt what git leaves running, such as a shared SSH connection, and must spare it.
    fn owns(&self, child: Pid, live: &Live) -> bool {
        let about = |what| format!("/proc/{}/{what}", child.as_raw_nonzero());
        let in_folder =
            |folder| fs::read_link(about("cwd")).is_ok_and(|cwd| cwd.starts_with(folder));
        let is_marked = |variables: Vec<u8>| {
            variables.split(|&byte| byte == 0).any(|entry| live.marks.contains(entry))
        };
        child != self.leader
            && (os::getpgid(Some(child)) == Ok(self.leader)
                || self.folder.as_ref().is_some_and(in_folder)
                // Any call may be using a daemon, so it lives as long as the last of them.
                || (live.groups.is_empty() && fs::read(about("environ")).is_ok_and(is_marked)))
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        if !self.buried {
            // The call was abandoned. Its orphans come to us only when the leader is dead, and the
            // leader's status is left for tokio to collect.
            if self.kill() {
                let dead = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
                let _ = os::waitid(WaitId::Pid(self.leader), dead);
            }
            self.bury(true);
        }
    }
}

fn reap(orphan: Pid) -> bool {
    os::kill_process(orphan, Signal::KILL).is_ok()
        && os::waitpid(Some(orphan), WaitOptions::empty()).is_ok()
}

fn have_children() -> bool {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    os::waitid(WaitId::All, peek).is_ok()
}

fn children() -> impl Iterator<Item = Pid> {
    let us = std::process::id().to_string();
    disk::entries("/proc".as_ref()).filter_map(move |entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // "pid (any name) state parent …"
        let parent =
            stat.rsplit(|&byte| byte == b')').next()?.split(|&byte| byte == b' ').nth(2)?;
        (parent == us.as_bytes()).then_some(pid)
    })
}

struct Live {
    groups: Vec<Pid>,
    /// `NAME=value`, for each of [`MARKS`] that a call has had and we have not.
    marks: BTreeSet<Vec<u8>>,
    watchdog: Option<Watchdog>,
}

fn live() -> MutexGuard<'static, Live> {
    static LIVE: Mutex<Live> =
        Mutex::new(Live { groups: Vec::new(), marks: BTreeSet::new(), watchdog: None });
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Live {
    fn tell_watchdog(&self) {
        let groups = self.groups.iter().map(|group| format!("-{} ", group.as_raw_nonzero()));
        let line: String = groups.chain(["\n".to_owned()]).collect();
        if let Some(watchdog) = &self.watchdog {
            let _ = watchdog.groups.write_all_at(line.as_bytes(), 0);
        }
    }
}

/// A shell that sleeps on a pipe from us. When the pipe closes, however we ended, it kills the
/// groups on the first line of a file. A call thus pays two small writes for it.
struct Watchdog {
    groups: File,
    _lifeline: Option<ChildStdin>,
}

impl Watchdog {
    const SCRIPT: &str =
        "exec 3<&0; (read -r _ <&3; read -r groups <&1; kill -s KILL -- $groups) &";

    fn start() -> io::Result<Self> {
        let groups = tempfile::tempfile()?;
        let mut shell = std::process::Command::new("/bin/sh");
        shell.args(["-c", Self::SCRIPT]).env_clear().current_dir("/").process_group(0);
        shell.stdin(Stdio::piped()).stdout(groups.try_clone()?).stderr(Stdio::null());
        let mut shell = shell.spawn()?;
        let lifeline = shell.stdin.take();
        shell.wait()?;
        Ok(Self { groups, _lifeline: lifeline })
    }
}
