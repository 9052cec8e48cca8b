//! Several files written together: each is complete on disk before any of them takes its place.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use git2::FileMode;

/// Dropped before [`Batch::finish`], it leaves nothing behind.
#[derive(Default)]
pub(super) struct Batch {
    drafts: Vec<(PathBuf, PathBuf)>,
    removals: Vec<PathBuf>,
    new_folders: Vec<PathBuf>,
}

impl Batch {
    pub fn write(&mut self, path: &Path, bytes: &[u8], mode: FileMode) -> io::Result<()> {
        let missing: Vec<_> = path.ancestors().skip(1).take_while(|up| !up.exists()).collect();
        for folder in missing.into_iter().rev() {
            fs::create_dir(folder)?;
            self.new_folders.push(folder.to_owned());
        }
        // The name is fixed, so that the draft of a killed process is used up when it is run again.
        let name = crate::text::fingerprint([&*path.to_string_lossy()], 8);
        let draft = path.with_file_name(format!(".evals-{name}.tmp"));
        remove_if_present(&draft)?;
        self.drafts.push((draft.clone(), path.to_owned()));
        if mode == FileMode::Link {
            return symlink(OsStr::from_bytes(bytes), &draft);
        }
        let executable = mode == FileMode::BlobExecutable;
        let bits = if executable { 0o777 } else { 0o666 };
        let mut file = File::options().write(true).create_new(true).mode(bits).open(&draft)?;
        if let Ok(old) = path.symlink_metadata()
            && old.is_file()
            && (old.permissions().mode() & 0o100 != 0) == executable
        {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()
    }

    pub fn remove(&mut self, path: &Path) {
        self.removals.push(path.to_owned());
    }

    pub fn finish(mut self) -> io::Result<()> {
        // Removals go first: where letter case is ignored, an old name can be a new file's too.
        self.removals.iter().try_for_each(|path| remove_if_present(path))?;
        for (draft, path) in &self.drafts {
            fs::rename(draft, path)?;
            // Not every file system can sync a folder, and the file is in place either way.
            let _ = path.parent().map(|folder| File::open(folder)?.sync_all());
        }
        self.drafts.clear();
        self.new_folders.clear();
        Ok(())
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        for (draft, _) in &self.drafts {
            let _ = fs::remove_file(draft);
        }
        for folder in self.new_folders.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
    }
}

pub(super) fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}
