//! A file as git holds it and as it lies on disk, and the conversions between the two.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path};

use anyhow::{Result, ensure};
use git2::{AttrCheckFlags, AttrValue, FileMode, Oid, Tree};

use super::repo::Repo;

/// What a tree or the index holds at a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Entry {
    pub id: Oid,
    pub mode: FileMode,
}

impl Entry {
    pub fn new(id: Oid, mode: u32) -> Self {
        let mode = match mode & 0o170_000 {
            0o040_000 => FileMode::Tree,
            0o120_000 => FileMode::Link,
            0o160_000 => FileMode::Commit,
            _ if mode & 0o100 != 0 => FileMode::BlobExecutable,
            _ => FileMode::Blob,
        };
        Self { id, mode }
    }

    pub fn in_tree(tree: &Tree, path: &Path) -> Option<Self> {
        tree.get_path(path).ok().map(|entry| Self::new(entry.id(), entry.filemode() as u32))
    }

    pub fn is_file(&self) -> bool {
        matches!(self.mode, FileMode::Blob | FileMode::BlobExecutable)
    }
}

/// The attributes by which a blob can differ from its file in more than line ends.
const FILTERS: [&str; 3] = ["filter", "working-tree-encoding", "ident"];

impl Repo {
    fn has_attribute(&self, path: &Path, names: &[&str]) -> bool {
        names.iter().any(|name| {
            let value = self.raw.get_attr_bytes(path, name, AttrCheckFlags::default());
            !matches!(
                value.map(AttrValue::from_bytes),
                Ok(AttrValue::Unspecified | AttrValue::False)
            )
        })
    }

    fn converts(&self, path: &Path) -> bool {
        self.is_on("core.autocrlf")
            || self.has_attribute(path, &FILTERS)
            || self.has_attribute(path, &["text", "eol", "crlf"])
    }

    /// Stores a working file's bytes as `git add` would.
    pub fn clean(&self, path: &Path, bytes: &[u8]) -> Result<Oid> {
        if !self.converts(path) {
            return Ok(self.raw.blob(bytes)?);
        }
        let git = self.git(&["hash-object", "-w", "--stdin", "--path"]).args([path]);
        self.object_id(&git.input(bytes).text()?)
    }

    /// The bytes that a checkout would write.
    pub fn smudge(&self, path: &Path, entry: Entry) -> Result<Vec<u8>> {
        if !entry.is_file() || !self.converts(path) {
            return self.blob(entry.id);
        }
        let git = self.git(&["cat-file", "--filters", "--path"]).args([path]);
        git.args([entry.id.to_string()]).run()
    }

    /// A held file's text: decrypted, say, but with the line ends that git holds, so that
    /// [`Repo::store`] changes no byte that we did not.
    pub fn load_text(&self, path: &Path, entry: Entry) -> Result<Vec<u8>> {
        if self.has_attribute(path, &FILTERS) {
            self.smudge(path, entry)
        } else {
            self.blob(entry.id)
        }
    }

    /// The reverse of [`Repo::load_text`], for a new text of the file that `entry` holds.
    pub fn store(&self, path: &Path, entry: Entry, text: &[u8]) -> Result<Entry> {
        let filtered = self.has_attribute(path, &FILTERS);
        let id = if filtered { self.clean(path, text)? } else { self.raw.blob(text)? };
        Ok(Entry { id, ..entry })
    }

    fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        match self.raw.find_blob(id) {
            Ok(blob) => Ok(blob.content().to_vec()),
            // A partial clone holds old blobs only by promise, and git alone can fetch them.
            Err(_) => self.git(&["cat-file", "blob", &id.to_string()]).run(),
        }
    }

    pub fn object_id(&self, hex: &str) -> Result<Oid> {
        Ok(Oid::from_str_ext(hex, self.raw.object_format())?)
    }

    /// Stores what lies on disk at `path`, as `git add` would.
    pub fn add(&self, path: &Path) -> Result<Option<Entry>> {
        let Some((bytes, mode)) = on_disk(&self.root.join(path))? else { return Ok(None) };
        Ok(Some(match mode {
            FileMode::Link => Entry { id: self.raw.blob(&bytes)?, mode },
            _ if self.is_on("core.fileMode") => Entry { id: self.clean(path, &bytes)?, mode },
            _ => Entry { id: self.clean(path, &bytes)?, mode: FileMode::Blob },
        }))
    }

    /// Whether the working tree has just `entry` at `path`.
    /// It goes by content, never by the index's times.
    pub fn works_with(&self, path: &Path, entry: Option<Entry>) -> bool {
        match (on_disk(&self.root.join(path)), entry) {
            (Ok(None), None) => true,
            (Ok(Some((bytes, mode))), Some(entry)) => {
                let modes_count = self.is_on("core.fileMode") || !entry.is_file();
                (mode == entry.mode || !modes_count)
                    && (self.blob(entry.id).is_ok_and(|held| held == bytes)
                        || self.converts(path) && self.clean(path, &bytes).ok() == Some(entry.id))
            }
            _ => false,
        }
    }
}

/// Whether `path` names something in a working tree, and neither above it nor in `.git`.
pub(super) fn stays_inside(path: &Path) -> bool {
    let plain =
        |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    path.components().all(plain)
}

/// A file's bytes, or a symlink's target.
pub(super) type Content = (Vec<u8>, FileMode);

pub(super) fn on_disk(path: &Path) -> Result<Option<Content>> {
    let metadata = match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        metadata => metadata?,
    };
    if metadata.is_symlink() {
        return Ok(Some((OsString::from(fs::read_link(path)?).into_vec(), FileMode::Link)));
    }
    ensure!(metadata.is_file(), "it is not a regular file; move it away");
    let executable = metadata.permissions().mode() & 0o100 != 0;
    Ok(Some((fs::read(path)?, if executable { FileMode::BlobExecutable } else { FileMode::Blob })))
}
