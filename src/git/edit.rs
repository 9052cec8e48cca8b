//! An edit, and what it makes of the working file, the staged one and the committed one.
//!
//! Each of the three is edited by itself, so the user's own changes stay where they were.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use git2::FileMode;
use serde::{Deserialize, Serialize};

use super::addition;
use super::batch::Batch;
use super::content::{Content, Entry, on_disk, stays_inside};
use super::index::staged;
use super::repo::Repo;
use super::turn::Turn;

/// Paths are relative to the root. Making an edit again changes nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Edit {
    /// Adds `text` at the end, after a blank line, unless the file holds `marker`, which must be
    /// part of `text`. Earlier bytes never change, and the addition has the file's encoding and
    /// line ends.
    Append { path: PathBuf, text: String, marker: String },
    /// Never overwrites a file with other content.
    Create { path: PathBuf, text: String },
    /// Only a file that git holds unchanged.
    Remove { path: PathBuf },
}

/// Edits that go into one commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Publication {
    pub message: String,
    pub edits: Vec<Edit>,
}

/// The new content of each file that changes; `None` removes it.
pub(super) struct Plan(Vec<(PathBuf, Option<Content>)>);

impl Plan {
    /// Works out the edits without making any, and fails if one of them is not allowed.
    pub fn new(root: &Path, turn: Option<&Turn>, edits: &[Edit]) -> Result<Self> {
        let (mut plan, repo) = (Self(Vec::new()), turn.map(|turn| &turn.repo));
        let noted = |id| turn.is_some_and(|turn| turn.notes.created.contains(&id));
        let is_created = |edit: &&Edit| {
            let Edit::Create { path, text } = edit else { return false };
            let Ok(Some((bytes, _))) = on_disk(&root.join(path)) else { return false };
            // A hook may have formatted the file since, or the user improved it.
            bytes == text.as_bytes() || edit.creation().is_some_and(noted)
        };
        let created: Vec<_> = edits.iter().filter(is_created).map(Edit::path).collect();
        for edit in edits {
            // Once a file is created, the removal of the one that it replaced is done too.
            if created.contains(&edit.path()) && !matches!(edit, Edit::Append { .. }) {
                continue;
            }
            let verb = if matches!(edit, Edit::Remove { .. }) { "remove" } else { "write" };
            let path = root.join(edit.path());
            plan.add(root, repo, edit)
                .with_context(|| format!("cannot {verb} {}", path.display()))?;
        }
        Ok(plan)
    }

    fn add(&mut self, root: &Path, repo: Option<&Repo>, edit: &Edit) -> Result<()> {
        let file = edit.file(root)?;
        let earlier = self.0.iter().position(|(planned, _)| *planned == file);
        let before = earlier.map_or_else(|| on_disk(&file), |at| Ok(self.0[at].1.clone()))?;
        let held = repo.and_then(|repo| Some((repo, file.strip_prefix(root).ok()?)));
        let after = match (edit, before) {
            (Edit::Append { text, marker, .. }, before) => {
                ensure!(!marker.is_empty() && text.contains(marker), "the text lacks its marker");
                let (bytes, mode) = before.unwrap_or((Vec::new(), FileMode::Blob));
                if addition::holds(&bytes, marker) {
                    return Ok(());
                }
                let read_only = file.metadata().is_ok_and(|file| file.permissions().readonly());
                ensure!(!read_only, "it is read-only; run `chmod u+w` on it");
                Some((addition::append(&bytes, text.as_bytes()), mode))
            }
            (Edit::Create { text, .. }, None) => Some((text.clone().into_bytes(), FileMode::Blob)),
            (Edit::Create { text, .. }, Some((bytes, _))) => {
                let ours = bytes == text.as_bytes();
                ensure!(ours, "it exists, with other content; rename that file");
                return Ok(());
            }
            (Edit::Remove { .. }, None) => return Ok(()),
            (Edit::Remove { .. }, Some(_)) => {
                let safe = held.is_some_and(|(repo, path)| repo.holds_unchanged(path));
                ensure!(
                    safe,
                    "git does not hold it as it is, so it would be lost; commit it first"
                );
                None
            }
        };
        self.0.retain(|(planned, _)| *planned != file);
        self.0.push((file, after));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn write(self) -> Result<()> {
        let mut batch = Batch::default();
        for (file, content) in &self.0 {
            match content {
                None => batch.remove(file),
                Some((bytes, mode)) => batch.write(file, bytes, *mode).with_context(|| {
                    format!("cannot write {}; check its folder and the free space", file.display())
                })?,
            }
        }
        batch.finish().context("cannot put the files in place; check that their folder is writable")
    }
}

impl Edit {
    fn path(&self) -> &Path {
        let (Self::Append { path, .. } | Self::Create { path, .. } | Self::Remove { path }) = self;
        path
    }

    /// Names a `Create` in the notes.
    pub(super) fn creation(&self) -> Option<String> {
        let Self::Create { path, text } = self else { return None };
        Some(crate::text::fingerprint([&*path.to_string_lossy(), text], 16))
    }

    /// The real file behind any symlinks, though it may not exist yet.
    /// A removal takes the link itself.
    fn file(&self, root: &Path) -> Result<PathBuf> {
        ensure!(stays_inside(self.path()), "it is not a path inside the folder");
        let file = root.join(self.path());
        let last = usize::from(matches!(self, Self::Remove { .. }));
        let mut ancestors = file.ancestors().skip(last);
        let existing = ancestors.find(|up| up.symlink_metadata().is_ok()).unwrap_or(root);
        let real = existing.canonicalize().context("a symlink leads nowhere; remove it")?;
        Ok(real.components().chain(file.strip_prefix(existing)?.components()).collect())
    }

    /// The path under which `repo` can hold the file.
    pub(super) fn path_in(&self, repo: &Repo) -> Result<PathBuf> {
        let (file, name) = (self.file(&repo.root)?, self.path().display());
        let nested = |up: &Path| up != Path::new("") && repo.root.join(up).join(".git").exists();
        match file.strip_prefix(&repo.root) {
            Ok(path) if !path.ancestors().any(nested) => Ok(path.to_owned()),
            _ => {
                bail!("{name} lies outside this repository; put the file itself there, not a link")
            }
        }
    }

    /// What the edit makes of `held`, which is the commit's or the index's entry at `path`.
    pub(super) fn apply(
        &self,
        repo: &Repo,
        path: &Path,
        held: Option<Entry>,
    ) -> Result<Option<Entry>> {
        match (self, held.filter(Entry::is_file)) {
            (Self::Append { text, marker, .. }, Some(entry)) => {
                let bytes = repo.load_text(path, entry)?;
                if addition::holds(&bytes, marker) {
                    return Ok(held);
                }
                repo.store(path, entry, &addition::append(&bytes, text.as_bytes())).map(Some)
            }
            // A file that git has never held goes in whole, with its heading.
            (Self::Append { .. }, None) => repo.add(path),
            // What has been done to it since we wrote it is the user's to commit.
            (Self::Create { text, .. }, Some(_))
                if on_disk(&repo.root.join(path))?
                    .is_none_or(|(bytes, _)| bytes != text.as_bytes()) =>
            {
                Ok(held)
            }
            (Self::Create { .. }, _) => repo.add(path),
            (Self::Remove { .. }, _) => Ok(None),
        }
    }
}

impl Repo {
    fn holds_unchanged(&self, path: &Path) -> bool {
        let tree = self.head().ok().flatten().and_then(|head| self.tree(Some(head)).ok());
        let committed = tree.and_then(|tree| Entry::in_tree(&tree, path));
        committed.is_some()
            && self.read_index().is_ok_and(|index| staged(&index, path) == committed)
            && self.works_with(path, committed)
    }
}

/// Whether git holds this file unchanged, so that removing it loses nothing.
pub fn holds_unchanged(root: &Path, path: &Path) -> bool {
    let removal = Edit::Remove { path: path.strip_prefix(root).unwrap_or(path).to_owned() };
    Repo::open(root)
        .is_ok_and(|repo| removal.path_in(&repo).is_ok_and(|p| repo.holds_unchanged(&p)))
}
