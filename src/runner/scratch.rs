//! Private, blandly named folders for calls to run in, removed afterwards or by the next run.
//!
//! They are in the temporary folder, since a model can see the path and ours says "evals".
//! The state folder holds a link to each, which is how a later run finds what a killed one left.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempDir};

use crate::disk;

/// Holds the folders of one caller, and a lock that says that their owner is alive.
pub struct Yard {
    root: TempDir,
    link: PathBuf,
    lock: File,
}

impl Yard {
    pub fn open(state: &Path) -> Result<Self> {
        let links = state.join("scratch");
        disk::private_folder(&links).with_context(|| {
            format!("cannot create {}; set XDG_STATE_HOME to a writable folder", links.display())
        })?;
        for link in fs::read_dir(&links)?.flatten() {
            // What cannot be removed now is tried again by the next run.
            let _ = sweep(&link.path());
        }
        let root = disk::temporary_folder("work-")?;
        let lock = File::create(root.path().join("lock"))?;
        lock.lock()?;
        let link = links.join(root.path().file_name().unwrap_or_default());
        symlink(root.path(), &link).with_context(|| format!("cannot create {}", link.display()))?;
        Ok(Self { root, link, lock })
    }

    pub fn path(&self) -> &Path {
        self.root.path()
    }

    pub fn scratch(&self) -> io::Result<Scratch> {
        Ok(Scratch(disk::temporary_folder_in(self.root.path(), "")?.keep()))
    }
}

impl Drop for Yard {
    fn drop(&mut self) {
        if clear(self.root.path()).is_ok() {
            let _ = fs::remove_file(&self.link);
        } else {
            self.root.disable_cleanup(true);
        }
        let _ = self.lock.unlock();
    }
}

/// Removes the yard that `link` names, unless its owner is alive.
fn sweep(link: &Path) -> Result<()> {
    let root = fs::read_link(link)?;
    // After a reboot, anyone may have taken the name.
    let user = rustix::process::geteuid().as_raw();
    if root.symlink_metadata().is_ok_and(|root| root.is_dir() && root.uid() == user) {
        let lock = File::create(root.join("lock"))?;
        lock.try_lock()?;
        clear(&root)?;
    }
    Ok(fs::remove_file(link)?)
}

fn clear(root: &Path) -> io::Result<()> {
    for scratch in fs::read_dir(root)? {
        let scratch = scratch?.path();
        if scratch.is_dir() && !is_held(&scratch) {
            return_login(&scratch)?;
            remove(&scratch)?;
        }
    }
    match fs::read_dir(root)?.flatten().any(|scratch| is_held(&scratch.path())) {
        true => Err(io::ErrorKind::DirectoryNotEmpty.into()),
        false => fs::remove_dir_all(root),
    }
}

/// Removes a folder, although a program has made parts of it read-only, as Go does its module
/// cache.
fn remove(folder: &Path) -> io::Result<()> {
    if fs::remove_dir_all(folder).is_ok() {
        return Ok(());
    }
    let mut folders = vec![folder.to_owned()];
    while let Some(folder) = folders.pop() {
        if folder.symlink_metadata()?.is_dir() {
            fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
            folders.extend(fs::read_dir(folder)?.flatten().map(|entry| entry.path()));
        }
    }
    fs::remove_dir_all(folder)
}

/// The file that marks a folder as held, and for how long it does.
const HELD: (&str, Duration) = (".held", Duration::from_secs(7 * 24 * 3600));

fn is_held(scratch: &Path) -> bool {
    let since = scratch.join(HELD.0).metadata().and_then(|mark| mark.modified());
    since.is_ok_and(|since| since.elapsed().unwrap_or_default() < HELD.1)
}

/// One call's folder.
pub struct Scratch(PathBuf);

/// Two links that record a loan: to the user's login file, and to where the CLI was shown it.
const LENDER: &str = ".login-from";
const BORROWER: &str = ".login-at";

impl Scratch {
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Spares the folder for a week, whatever becomes of this process: it holds work that was paid
    /// for.
    pub fn hold(&self) -> io::Result<()> {
        File::create(self.0.join(HELD.0)).map(drop)
    }

    /// The folder at `path`, if it is still held, and ours.
    pub fn held(path: &Path) -> Option<Self> {
        let user = rustix::process::geteuid().as_raw();
        let is_ours = path.symlink_metadata().is_ok_and(|it| it.is_dir() && it.uid() == user);
        (is_ours && is_held(path)).then(|| Self(path.to_owned()))
    }

    /// Removes the folder, held or not.
    pub fn release(self) {
        let _ = fs::remove_file(self.0.join(HELD.0));
    }

    pub fn folder(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.0.join(name);
        disk::private_folder(&path)?;
        Ok(path)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, content: &str) -> io::Result<PathBuf> {
        self.folder(name.rsplit_once('/').map_or("", |(folder, _)| folder))?;
        let path = self.0.join(name);
        fs::write(&path, content)?;
        Ok(path)
    }

    /// Shows the user's `login` file at `name`. It is a link, never a copy: a refresh token works
    /// once, so a refresh has to reach the user's own file.
    pub fn lend_login(&self, login: &Path, name: &str) -> io::Result<()> {
        let login = login.canonicalize()?;
        symlink(&login, self.0.join(LENDER))?;
        symlink(name, self.0.join(BORROWER))?;
        symlink(&login, self.0.join(name))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Most folders are still empty. One whose login could not be returned is left for the yard.
        if fs::remove_dir(&self.0).is_err() && !is_held(&self.0) && return_login(&self.0).is_ok() {
            let _ = remove(&self.0);
        }
    }
}

/// If the CLI saved a refreshed login over our link instead of through it, moves it to the user's
/// file.
fn return_login(scratch: &Path) -> io::Result<()> {
    let (Ok(login), Ok(lent)) =
        (fs::read_link(scratch.join(LENDER)), fs::read_link(scratch.join(BORROWER)))
    else {
        return Ok(());
    };
    let lent = scratch.join(lent);
    let (Ok(theirs), Ok(ours)) = (login.metadata(), lent.symlink_metadata()) else { return Ok(()) };
    if !ours.is_file() || ours.modified()? < theirs.modified()? {
        return Ok(());
    }
    let refreshed = fs::read(&lent)?;
    // A write that was cut short must not replace a login that may still work.
    if serde_json::from_slice::<serde::de::IgnoredAny>(&refreshed).is_ok() {
        let mut file = NamedTempFile::new_in(login.parent().unwrap_or(scratch))?;
        file.write_all(&refreshed)?;
        file.as_file().set_modified(ours.modified()?)?;
        file.as_file().sync_all()?;
        file.persist(&login)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A state folder that also holds the user's login, and a call that has borrowed it.
    fn borrowed() -> (TempDir, PathBuf, Yard, Scratch) {
        let state = TempDir::new().unwrap();
        let login = state.path().join("auth.json");
        fs::write(&login, "\"old\"").unwrap();
        let yard = Yard::open(state.path()).unwrap();
        let scratch = yard.scratch().unwrap();
        scratch.lend_login(&login, "auth.json").unwrap();
        (state, login, yard, scratch)
    }

    fn replace_link(scratch: &Scratch, content: &str) {
        fs::rename(scratch.write("new", content).unwrap(), scratch.path().join("auth.json"))
            .unwrap();
    }

    #[test]
    fn a_login_saved_over_the_link_reaches_the_user_unless_it_is_torn() {
        for (saved, kept) in [("\"new\"", "\"new\""), ("\"ne", "\"old\"")] {
            let (_state, login, _yard, scratch) = borrowed();
            replace_link(&scratch, saved);
            let path = scratch.path().to_owned();
            assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o700);
            drop(scratch);
            assert_eq!(fs::read_to_string(login).unwrap(), kept);
            assert!(!path.exists());
        }
    }

    #[test]
    fn a_held_folder_outlives_its_yard_until_it_is_released() {
        let (state, _, yard, other) = borrowed();
        let held = yard.scratch().unwrap();
        held.hold().unwrap();
        let [root, path] = [yard.path(), held.path()].map(Path::to_owned);
        drop((held, other, yard));
        drop(Yard::open(state.path()).unwrap());
        assert_eq!(fs::read_dir(&root).unwrap().count(), 2, "the lock and the held folder");

        Scratch::held(&path).unwrap().release();
        assert!(Scratch::held(&path).is_none());
        drop(Yard::open(state.path()).unwrap());
        assert!(!root.exists());
    }

    #[test]
    fn the_next_run_sweeps_up_after_a_killed_one_and_leaves_a_live_one_alone() {
        let (state, login, yard, scratch) = borrowed();
        replace_link(&scratch, "\"new\"");
        drop(Yard::open(state.path()).unwrap());
        assert!(scratch.path().exists());

        yard.lock.unlock().unwrap();
        drop(Yard::open(state.path()).unwrap());
        assert!(!yard.root.path().exists());
        assert_eq!(fs::read_to_string(login).unwrap(), "\"new\"");
        assert_eq!(fs::read_dir(state.path().join("scratch")).unwrap().count(), 0);
    }
}
