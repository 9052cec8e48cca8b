//! Reading a run's plan and events, and appending to them so that no crash loses a finished one.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::syncer::Syncer;
use crate::disk::private_file;

/// The version of a run's folder. A later one must still read this one.
const FORMAT: u32 = 1;
pub(super) const PLAN: &str = "plan.json";
pub(super) const EVENTS: &str = "journal.jsonl";
const LOCK: &str = "lock";
const RESERVE: &str = "reserve";

#[derive(Serialize, Deserialize)]
struct Versioned<P> {
    format: u32,
    plan: P,
}

pub(super) struct Stored<P, E> {
    pub plan: P,
    pub events: Vec<E>,
    /// The bytes of the journal that hold whole events. Anything after them is a torn line.
    whole: u64,
    lacks_line_end: bool,
}

impl<P: DeserializeOwned, E: DeserializeOwned> Stored<P, E> {
    /// Needs no lock: a line that is being written reads as a torn one.
    pub fn read(folder: &Path) -> Result<Self> {
        let plan = read_plan(&folder.join(PLAN))?;
        let path = folder.join(EVENTS);
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let (mut events, mut whole) = (Vec::new(), 0);
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(event) => events.push(event),
                // Whole JSON was not torn: it is an event that this version does not know.
                Err(error) if whole + line.len() == bytes.len() && !error.is_data() => break,
                Err(error) => bail!(
                    "line {} of {} cannot be read ({error}); upgrade evals, or if the line is \
                     damaged, remove it",
                    events.len() + 1,
                    path.display()
                ),
            }
            whole += line.len();
        }
        let lacks_line_end = bytes[..whole].last().is_some_and(|&byte| byte != b'\n');
        Ok(Self { plan, events, whole: whole as u64, lacks_line_end })
    }
}

fn read_plan<P: DeserializeOwned>(path: &Path) -> Result<P> {
    let unreadable = || format!("cannot read {}", path.display());
    let bytes = fs::read(path).with_context(unreadable)?;
    let read = serde_json::from_slice::<Versioned<P>>(&bytes);
    let format = match &read {
        Ok(versioned) => versioned.format,
        Err(_) => serde_json::from_slice::<serde_json::Value>(&bytes)
            .ok()
            .and_then(|json| json["format"].as_u64())
            .map_or(FORMAT, |format| format as u32),
    };
    if format > FORMAT {
        bail!("{} is in format {format}, which a later evals wrote; upgrade evals", path.display());
    }
    Ok(read.with_context(unreadable)?.plan)
}

pub(super) fn write_plan(folder: &Path, plan: &impl Serialize) -> Result<()> {
    private_file(&folder.join(EVENTS))?;
    let mut file = BufWriter::new(private_file(&folder.join(PLAN))?);
    serde_json::to_writer(&mut file, &Versioned { format: FORMAT, plan })?;
    Ok(file.flush()?)
}

/// The size of a run's journal. It changes whenever the run does.
pub fn length(folder: &Path) -> Option<u64> {
    folder.join(EVENTS).metadata().ok().map(|metadata| metadata.len())
}

/// The one writer of a run.
pub struct Journal {
    pub(super) folder: PathBuf,
    file: File,
    end: u64,
    lacks_line_end: bool,
    syncer: Option<Syncer>,
    _lock: File,
}

impl Journal {
    /// Opens a run for writing, or returns `None` while another process has it open.
    pub(super) fn open<P: DeserializeOwned, E: DeserializeOwned>(
        folder: &Path,
    ) -> Result<Option<(Self, Stored<P, E>)>> {
        let unwritable = || format!("cannot write to {}", folder.display());
        let lock = private_file(&folder.join(LOCK)).with_context(unwritable)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked.with_context(unwritable)?,
        }
        let stored = Stored::read(folder)?;
        let file = private_file(&folder.join(EVENTS)).with_context(unwritable)?;
        if length(folder) != Some(stored.whole) {
            file.set_len(stored.whole).with_context(unwritable)?;
        }
        let (folder, end, lacks_line_end) =
            (folder.to_owned(), stored.whole, stored.lacks_line_end);
        Ok(Some((Self { folder, file, end, lacks_line_end, syncer: None, _lock: lock }, stored)))
    }

    /// Whether some process has the run open.
    pub fn is_busy(folder: &Path) -> bool {
        File::open(folder.join(LOCK))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Sets room aside for the replies of `calls` calls under way, in case the disk fills
    /// meanwhile.
    pub(super) fn reserve(&self, calls: usize) -> Result<()> {
        let path = self.folder.join(RESERVE);
        let allocate = |file: File| {
            let flags = rustix::fs::FallocateFlags::empty();
            Ok(rustix::fs::fallocate(file, flags, 0, calls as u64 * (32 << 10))?)
        };
        match private_file(&path).and_then(allocate) {
            Err(error)
                if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) =>
            {
                bail!(
                    "no room for the replies in {}: {error}; make room on its disk",
                    self.folder.display()
                )
            }
            // Some file systems cannot set room aside. Replies then wait in memory.
            _ => Ok(()),
        }
    }

    /// Once this returns the event survives `kill -9`, and moments later a power cut.
    pub(super) fn append(&mut self, event: &impl Serialize) -> io::Result<()> {
        let mut line = if self.lacks_line_end { vec![b'\n'] } else { Vec::new() };
        serde_json::to_writer(&mut line, event)?;
        line.push(b'\n');
        if let Err(error) = self.file.write_all_at(&line, self.end) {
            // If these fail too, the next write covers the torn line, or the next reader drops it.
            let _ = self.file.set_len(self.end);
            let _ = fs::remove_file(self.folder.join(RESERVE));
            return Err(error);
        }
        let is_new = self.end == 0;
        self.syncer.get_or_insert_with(|| Syncer::start(&self.folder, is_new)).wake();
        self.end += line.len() as u64;
        self.lacks_line_end = false;
        Ok(())
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.folder.join(RESERVE));
    }
}
