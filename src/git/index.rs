//! The user's index: read as it is, and changed in one step under a lock that shows it is ours.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use git2::{Index, IndexEntry, IndexTime};
use tempfile::{NamedTempFile, TempPath};

use super::content::Entry;
use super::repo::Repo;

/// The content of an `index.lock` of ours. Git's own holds an index, or nothing.
const SIGNATURE: &[u8] = b"evals\n";
/// An editor's `git status` holds the lock for a moment; a `git commit` may hold it for an hour.
const LOCK_WAIT: Duration = Duration::from_secs(2);

impl Repo {
    fn index_file(&self) -> PathBuf {
        self.raw.path().join("index")
    }

    fn index_lock(&self) -> PathBuf {
        self.raw.path().join("index.lock")
    }

    pub fn read_index(&self) -> Result<Index> {
        self.copy_index(&tempfile::tempdir()?.path().join("index"))
    }

    fn copy_index(&self, copy: &Path) -> Result<Index> {
        if self.index_file().exists() {
            fs::copy(self.index_file(), copy)?;
            self.date_like_index(copy)?;
        }
        let open = || Index::open_ext(copy, self.raw.object_format());
        open().or_else(|_| {
            // libgit2 reads neither a split nor a sparse index.
            // Git restores that form at its next write.
            let plain = ["-c", "core.splitIndex=false", "-c", "index.sparse=false"];
            let git = self.git(&plain).args(["update-index", "--force-write-index"]);
            git.env("GIT_INDEX_FILE", copy).run()?;
            Ok(open()?)
        })
    }

    /// Git distrusts entries as new as the index itself.
    /// A newer date would hide an edit made just then.
    fn date_like_index(&self, copy: &Path) -> Result<()> {
        if let Ok(index) = self.index_file().metadata() {
            File::open(copy)?.set_modified(index.modified()?)?;
        }
        Ok(())
    }

    /// Changes the index wholly or not at all, and keeps other git commands out meanwhile.
    pub fn edit_index<T>(&self, edit: impl FnOnce(&mut Index) -> Result<T>) -> Result<T> {
        let scratch = self.scratch()?;
        let _lock = self.lock_index(scratch.path())?;
        let copy = scratch.path().join("index");
        let mut index = self.copy_index(&copy)?;
        let outcome = edit(&mut index)?;
        index.write()?;
        self.date_like_index(&copy)?;
        File::open(&copy)?.sync_all()?;
        fs::rename(&copy, self.index_file())?;
        Ok(outcome)
    }

    fn lock_index(&self, scratch: &Path) -> Result<TempPath> {
        let (path, start) = (self.index_lock(), Instant::now());
        let mut lock = NamedTempFile::new_in(scratch)?;
        lock.write_all(SIGNATURE)?;
        while let Err(taken) = lock.persist_noclobber(&path) {
            if taken.error.kind() != ErrorKind::AlreadyExists {
                bail!(taken.error);
            } else if start.elapsed() > LOCK_WAIT {
                let path = path.display();
                bail!(
                    "another git command is running; let it finish, or if none is, delete {path}"
                );
            }
            lock = taken.file;
            std::thread::sleep(LOCK_WAIT / 100);
        }
        Ok(TempPath::try_from_path(path)?)
    }

    /// Removes the lock that a killed `evals` left, and never one of git's.
    pub fn unlock_index(&self) -> Result<()> {
        if fs::read(self.index_lock()).is_ok_and(|content| content == SIGNATURE) {
            fs::remove_file(self.index_lock())?;
        }
        Ok(())
    }
}

pub(super) fn staged(index: &Index, path: &Path) -> Option<Entry> {
    index.get_path(path, 0).map(|entry| Entry::new(entry.id, entry.mode))
}

/// The entry gets no size or times, so git looks at the file's content the next time it is asked.
pub(super) fn stage(index: &mut Index, path: &Path, entry: Option<Entry>) -> Result<()> {
    let Some(Entry { id, mode }) = entry else { return Ok(index.remove_path(path)?) };
    let never = IndexTime::new(0, 0);
    Ok(index.add(&IndexEntry {
        ctime: never,
        mtime: never,
        dev: 0,
        ino: 0,
        mode: mode.into(),
        uid: 0,
        gid: 0,
        file_size: 0,
        id,
        flags: 0,
        flags_extended: 0,
        path: path.as_os_str().as_bytes().to_vec(),
    })?)
}
