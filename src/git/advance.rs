//! Bringing the working tree, the index and the branch forward to a later commit.
//!
//! A checkout by libgit2 or git rewrites files in place, so a kill or a full disk tears them, and
//! it refuses the appended file whenever the user has a note in it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use git2::{DiffOptions, FileMode, Index, Oid};

use super::addition::carry_within;
use super::batch::Batch;
use super::content::{Content, Entry, on_disk, stays_inside};
use super::index::{stage, staged};
use super::turn::Turn;

struct Step {
    path: PathBuf,
    old: Option<Entry>,
    new: Option<Entry>,
}

impl Turn {
    /// Fails, having changed nothing, if the user has changed a file that differs in `target`.
    pub fn advance(&mut self, target: Oid) -> Result<()> {
        let head = self.repo.head()?;
        if head == Some(target) || !self.repo.reaches(Some(target), head) {
            return Ok(());
        }
        let steps = self.steps(head, target)?;
        let advancing = self.repo.branch().map(|branch| (branch, target.to_string()));
        self.note(|notes| notes.advancing = advancing)?;
        let checked_out = self.repo.edit_index(|index| self.check_out(&steps, index));
        if checked_out.is_ok() {
            self.repo.move_branch(head, target, "catch up with the remote")?;
        }
        self.note(|notes| notes.advancing = None).and(checked_out)
    }

    /// Finishes the advance that a killed turn began, before the remote can offer a later one.
    pub fn resume_advance(&mut self) -> Result<()> {
        let current = self.repo.branch();
        let advancing =
            self.notes.advancing.take_if(|(branch, _)| current.as_ref() == Some(branch));
        let Some((_, target)) = advancing else { return Ok(()) };
        self.advance(self.repo.object_id(&target)?)
    }

    fn steps(&self, head: Option<Oid>, target: Oid) -> Result<Vec<Step>> {
        let (old, new) = (self.repo.tree(head)?, self.repo.tree(Some(target))?);
        let mut options = DiffOptions::new();
        options.include_typechange(true);
        let diff = self.repo.raw.diff_tree_to_tree(Some(&old), Some(&new), Some(&mut options))?;
        let step = |path: &Path| Step {
            path: path.to_owned(),
            old: Entry::in_tree(&old, path),
            new: Entry::in_tree(&new, path),
        };
        Ok(diff.deltas().filter_map(|delta| delta.new_file().path().map(step)).collect())
    }

    fn check_out(&self, steps: &[Step], index: &mut Index) -> Result<()> {
        let repo = &self.repo;
        ensure!(!index.has_conflicts(), "some files have conflicts");
        ensure!(
            steps.iter().all(|step| stays_inside(&step.path)),
            "a path leaves the working tree"
        );
        // The index goes first, since it also refuses the other spellings of `.git`.
        for step in steps {
            let (path, held) = (&step.path, staged(index, &step.path));
            let entry = match held {
                _ if held == step.old || held == step.new => step.new,
                Some(entry) => {
                    let text = repo.load_text(path, entry)?;
                    let text = self.carry(step, &text, |entry| repo.load_text(path, entry))?;
                    Some(repo.store(path, entry, &text)?)
                }
                None => anyhow::bail!("the removal of {} is staged", path.display()),
            };
            let expected = index.len() + usize::from(entry.is_some()) - usize::from(held.is_some());
            stage(index, path, entry)?;
            ensure!(index.len() == expected, "a staged file is in the way of {}", path.display());
        }
        let mut writes = Vec::new();
        for step in steps {
            writes.push((step, self.users_version(step)?));
        }
        // New attributes go in first, since they say how the other files are to be written.
        let (attributes, files): (Vec<_>, _) =
            writes.into_iter().partition(|(step, _)| step.path.ends_with(".gitattributes"));
        for writes in [attributes, files] {
            let mut batch = Batch::default();
            for (Step { path, new, .. }, users_version) in writes {
                let file = repo.root.join(path);
                match (users_version, *new) {
                    (Some((text, mode)), _) => batch.write(&file, &text, mode)?,
                    (None, Some(new)) => batch.write(&file, &repo.smudge(path, new)?, new.mode)?,
                    (None, None) => batch.remove(&file),
                }
            }
            batch.finish()?;
        }
        for step in steps.iter().filter(|step| step.new.is_none()) {
            // As git does, drop the folders that are now empty.
            let mut folders = step.path.ancestors().skip(1).filter(|up| *up != Path::new(""));
            let _ = folders.try_for_each(|folder| std::fs::remove_dir(repo.root.join(folder)));
        }
        Ok(())
    }

    /// What the working file is to hold if the user has changed it.
    /// Fails if the step is in the way.
    fn users_version(&self, step: &Step) -> Result<Option<Content>> {
        let (repo, path) = (&self.repo, &step.path);
        let linked = path.ancestors().skip(1).any(|up| repo.root.join(up).is_symlink());
        let submodule = step.new.is_some_and(|entry| entry.mode == FileMode::Commit);
        ensure!(!linked && !submodule, "{} needs `git pull`", path.display());
        if repo.works_with(path, step.old) || repo.works_with(path, step.new) {
            return Ok(None);
        }
        let (text, mode) = on_disk(&repo.root.join(path))?.context("a changed file was deleted")?;
        Ok(Some((self.carry(step, &text, |entry| repo.smudge(path, entry))?, mode)))
    }

    /// The user's text of an appended file, with the blocks that are new in the step.
    fn carry(
        &self,
        step: &Step,
        text: &[u8],
        load: impl Fn(Entry) -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let changed = || format!("{} has changes that are not committed", step.path.display());
        let appended = self.notes.appended.contains(&step.path);
        let new = step.new.filter(|new| appended && new.is_file()).with_context(changed)?;
        let old = step.old.map(&load).transpose()?.unwrap_or_default();
        carry_within(&old, &load(new)?, text).with_context(changed)
    }
}
