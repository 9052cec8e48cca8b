//! Files and folders: listing them, keeping ours private, and replacing the user's safely.

use std::borrow::Cow;
use std::fs::{self, DirBuilder, DirEntry, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::Access;
use tempfile::TempDir;

/// The last part of `path`, or nothing.
pub fn name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// What `folder` holds, in no order. What cannot be read is as if it were not there.
pub fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// The paths of the [`entries`] of `folder`, in order.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = entries(folder).map(|entry| entry.path()).collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// Opens a file for writing that only its owner can read.
pub fn private_file(path: &Path) -> io::Result<File> {
    File::options().create(true).write(true).truncate(false).mode(0o600).open(path)
}

/// Makes a folder, and those above it, that only its owner can enter.
pub fn private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// A new private folder, with no link in its path. It is removed when it is dropped.
pub fn temporary_folder(prefix: &str) -> Result<TempDir> {
    let temp = std::env::temp_dir();
    temp.canonicalize().and_then(|real| temporary_folder_in(&real, prefix)).with_context(|| {
        format!("cannot write in {}; set TMPDIR to a writable folder", temp.display())
    })
}

pub fn temporary_folder_in(parent: &Path, prefix: &str) -> io::Result<TempDir> {
    let private = Permissions::from_mode(0o700);
    tempfile::Builder::new().prefix(prefix).permissions(private).tempdir_in(parent)
}

/// Writes a file whole or not at all. A link stays a link, and permissions stay as they are.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let (folder, path) = make_way(path)?;
        let mut draft = tempfile::Builder::new();
        let mut draft = draft.permissions(Permissions::from_mode(0o666)).tempfile_in(&folder)?;
        if let Ok(old) = path.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        anyhow::Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Keeps other `evals` from editing the file until this is dropped. The lock is on its folder: the
/// file is replaced, and a lock file would show in `git status`.
pub fn take_turn(path: &Path) -> Result<File> {
    let lock = || {
        let folder = File::open(make_way(path)?.0)?;
        anyhow::Ok(folder.lock().map(|()| folder)?)
    };
    lock().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes the folder of the file that `path` leads to, and returns both.
fn make_way(path: &Path) -> Result<(PathBuf, PathBuf)> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().context("it is not a file")?.to_owned();
    fs::create_dir_all(&folder)?;
    Ok((folder, path))
}

/// Fails now, before anything is paid for, where [`replace`] would fail later. It changes nothing.
pub fn ensure_writable(path: &Path) -> Result<()> {
    let real = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = real.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&real);
    let may_write = |path: &Path| rustix::fs::access(path, Access::WRITE_OK).is_ok();
    ensure!(
        folder.is_dir()
            && may_write(folder)
            && (!real.exists() || real.is_file() && may_write(&real)),
        "cannot write {}; make it a writable file, in a writable folder",
        path.display()
    );
    Ok(())
}
