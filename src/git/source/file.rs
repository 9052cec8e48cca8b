//! One changed file, and its diff.
//!
//! The header is written here, and the hunks are made from bare text, so no setting or attribute of
//! the user's reaches them. There is no `index` or `similarity` line: `git apply` needs neither,
//! and both are computed from the new text, so they would tell a planted diff from its twin.

use anyhow::Result;
use git2::{DiffFile, DiffFindOptions, FileMode, Oid};

use super::{Snapshot, Source};
use crate::git::plumbing;
use crate::text::{self, FILE_LIMIT};

#[derive(Clone, Debug)]
pub struct File {
    pub path: String,
    /// The same as `path`, unless the file was renamed.
    pub old_path: String,
    old: Option<Version>,
    new: Option<Version>,
}

/// One side of a file's change.
#[derive(Clone, Copy, Debug)]
struct Version {
    id: Oid,
    mode: FileMode,
}

#[derive(Clone, Debug)]
pub struct Patch {
    pub diff: String,
    /// The whole file after the change. Empty for one that is deleted, or is a link.
    pub text: String,
}

/// Why a file has no diff that a case can hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Opaque {
    Binary,
    NotUtf8,
    TooLarge,
    Submodule,
    OddName,
}

impl Source {
    /// The files that differ between two versions, by path.
    pub fn files(&self, before: Snapshot, after: Snapshot) -> Result<Vec<File>> {
        let (old, new) = (self.raw.find_tree(before.0)?, self.raw.find_tree(after.0)?);
        let mut diff = self.raw.diff_tree_to_tree(Some(&old), Some(&new), None)?;
        diff.find_similar(Some(DiffFindOptions::new().renames(true).rename_limit(1000)))?;
        let path = |side: DiffFile| {
            String::from_utf8_lossy(side.path_bytes().unwrap_or_default()).into_owned()
        };
        let version =
            |side: DiffFile| side.exists().then(|| Version { id: side.id(), mode: side.mode() });
        let files = diff.deltas().map(|delta| File {
            path: path(delta.new_file()),
            old_path: path(delta.old_file()),
            old: version(delta.old_file()),
            new: version(delta.new_file()),
        });
        let mut files: Vec<File> = files.collect();
        // A file that became a link is deleted and added, and must be in that order.
        files.sort_by(|a, b| (&a.path, a.new.is_some()).cmp(&(&b.path, b.new.is_some())));
        Ok(files)
    }

    pub fn patch(&self, file: &File) -> Result<Result<Patch, Opaque>> {
        let is_odd = |c| text::steers(c) || c == char::REPLACEMENT_CHARACTER;
        if file.paths().iter().any(|path| path.contains(is_odd)) {
            return Ok(Err(Opaque::OddName));
        }
        let (old, new) =
            match (self.text(file.old, &file.old_path)?, self.text(file.new, &file.path)?) {
                (Ok(old), Ok(new)) => (old, new),
                (Err(why), _) | (_, Err(why)) => return Ok(Err(why)),
            };
        let hunks = plumbing::hunks(old.as_bytes(), new.as_bytes())?;
        let is_link = file.new.is_some_and(|new| new.mode == FileMode::Link);
        let text = if is_link { String::new() } else { new };
        Ok(Ok(Patch { diff: file.header(!hunks.is_empty()) + &hunks, text }))
    }

    fn text(&self, version: Option<Version>, path: &str) -> Result<Result<String, Opaque>> {
        let Some(Version { id, mode }) = version else { return Ok(Ok(String::new())) };
        if mode == FileMode::Commit {
            return Ok(Err(Opaque::Submodule));
        }
        if self.raw.odb()?.read_header(id).is_ok_and(|(size, _)| size as u64 > FILE_LIMIT) {
            return Ok(Err(Opaque::TooLarge));
        }
        let bytes = self.blob(id, path)?.content().to_vec();
        Ok(match bytes.contains(&0) {
            true => Err(Opaque::Binary),
            false => String::from_utf8(bytes).map_err(|_| Opaque::NotUtf8),
        })
    }
}

impl File {
    pub fn paths(&self) -> [&str; 2] {
        [&self.path, &self.old_path]
    }

    fn header(&self, has_hunks: bool) -> String {
        let (a, b) = (quoted("a/", &self.old_path), quoted("b/", &self.path));
        let mut header = format!("diff --git {a} {b}\n");
        let mode = |version: Version| u32::from(version.mode);
        header += &match (self.old.map(mode), self.new.map(mode)) {
            (None, Some(new)) => format!("new file mode {new:o}\n"),
            (Some(old), None) => format!("deleted file mode {old:o}\n"),
            (Some(old), Some(new)) if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
            _ => String::new(),
        };
        if self.old_path != self.path {
            let (from, to) = (quoted("", &self.old_path), quoted("", &self.path));
            header += &format!("rename from {from}\nrename to {to}\n");
        }
        // A tab tells where a name with spaces ends.
        let side = |version: Option<Version>, name: String| match version {
            None => "/dev/null".to_owned(),
            Some(_) if name.contains(' ') => name + "\t",
            Some(_) => name,
        };
        if has_hunks {
            header += &format!("--- {}\n+++ {}\n", side(self.old, a), side(self.new, b));
        }
        header
    }
}

/// As git writes a name with `core.quotePath` off, so that a reviewer can read and cite it.
fn quoted(prefix: &str, path: &str) -> String {
    match path.contains(['"', '\\']) {
        true => format!("\"{prefix}{}\"", path.replace('\\', r"\\").replace('"', "\\\"")),
        false => format!("{prefix}{path}"),
    }
}
