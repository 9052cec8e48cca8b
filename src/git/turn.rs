//! One `evals` at a time publishes to a repository, and clears up after one that was killed.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail};
use git2::FileMode;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::batch::{Batch, remove_if_present};
use super::command::PATIENCE;
use super::destination::Destination;
use super::edit::Publication;
use super::repo::Repo;

/// Git holds a ref's lock for milliseconds, and itself gives up waiting for one after a tenth of
/// this.
const STALE: Duration = Duration::from_secs(1);

/// What one turn must tell the next.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Notes {
    /// Written, or about to be, and not yet committed. Oldest first.
    pub uncommitted: Vec<Publication>,
    /// The files that we append to. When two sides have both added to one, it gets both additions.
    pub appended: BTreeSet<PathBuf>,
    /// The files that we have created, by path and content.
    pub created: BTreeSet<String>,
    /// The branch whose working tree was being brought forward, and the commit.
    pub advancing: Option<(String, String)>,
}

pub(super) struct Turn {
    pub repo: Repo,
    pub notes: Notes,
}

impl Turn {
    pub fn take(mut repo: Repo) -> Result<Self> {
        let path = repo.raw.commondir().join("evals.lock");
        let lock = File::options().read(true).append(true).create(true).open(&path);
        let lock = lock.with_context(|| format!("cannot write {}", path.display()))?;
        wait_for(&lock)?;
        // The lock file is one byte long during a turn. If it is so now, the last turn never ended.
        let last_turn = lock.metadata()?;
        if last_turn.len() > 0 {
            let remote = Destination::of(&repo).ok().and_then(|to| to.folder(&repo));
            let folders = [repo.raw.path(), repo.raw.commondir()];
            for folder in folders.into_iter().chain(remote.as_deref()) {
                unlock_refs(folder, last_turn.modified()?)?;
            }
        }
        repo.unlock_index()?;
        lock.set_len(1)?;
        repo.lock = Some(lock);
        let scratch = repo.private_folder().join("scratch");
        let _ = fs::remove_dir_all(&scratch);
        fs::create_dir_all(&scratch)?;
        // Notes only save work and keep order, so unreadable ones are no reason to stop.
        let notes = fs::read(repo.notes_file()).unwrap_or_default();
        Ok(Self { notes: serde_json::from_slice(&notes).unwrap_or_default(), repo })
    }

    pub fn note(&mut self, change: impl FnOnce(&mut Notes)) -> Result<()> {
        change(&mut self.notes);
        let (mut batch, path) = (Batch::default(), self.repo.notes_file());
        batch
            .write(&path, &serde_json::to_vec(&self.notes)?, FileMode::Blob)
            .and_then(|()| batch.finish())
            .with_context(|| format!("cannot write {}; check the free space", path.display()))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if let Some(lock) = &self.repo.lock {
            let _ = lock.set_len(0);
            let _ = lock.unlock();
        }
    }
}

impl Repo {
    fn notes_file(&self) -> PathBuf {
        self.private_folder().join("notes.json")
    }

    /// A folder on the index's file system, for use during a turn.
    pub fn scratch(&self) -> Result<TempDir> {
        Ok(TempDir::new_in(self.private_folder().join("scratch"))?)
    }
}

pub(super) fn wait_for(lock: &File) -> Result<()> {
    let start = Instant::now();
    while let Err(error) = lock.try_lock() {
        if let TryLockError::Error(error) = error {
            bail!(error);
        } else if start.elapsed() > 2 * PATIENCE {
            bail!("another evals is still publishing here; try again when it has finished");
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// Removes the ref locks in a git folder that appeared after the killed turn began, and have
/// stayed.
fn unlock_refs(git_folder: &Path, began: SystemTime) -> Result<()> {
    let mut paths = ["HEAD.lock", "refs", "reftable"].map(|name| git_folder.join(name)).to_vec();
    while let Some(path) = paths.pop() {
        let made = || path.metadata().and_then(|lock| lock.modified()).ok();
        if let Ok(entries) = fs::read_dir(&path) {
            paths.extend(entries.flatten().map(|entry| entry.path()));
        } else if path.extension().is_some_and(|extension| extension == "lock")
            && let Some(time) = made().filter(|&time| time >= began)
        {
            std::thread::sleep(STALE.saturating_sub(time.elapsed().unwrap_or_default()));
            if made() == Some(time) {
                remove_if_present(&path)?;
            }
        }
    }
    Ok(())
}
