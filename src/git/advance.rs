//! Bringing the working tree, the index and the branch forward to a later commit.
//!
//! A checkout by libgit2 or git rewrites files in place, so a kill or a full disk tears them, and it
//! refuses the appended file whenever the user has a note in it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use git2::{DiffOptions, FileMode, Index, Oid};

use super::addition::carry_within;
use super::batch::Batch;
use super::content::{Entry, on_disk};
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
        self.note(|notes| notes.advancing_to = Some(target.to_string()))?;
        let moved = self
            .repo
            .edit_index(|index| self.check_out(&steps, index))
            .and_then(|()| self.repo.move_branch(head, target, "catch up with the remote"));
        self.note(|notes| notes.advancing_to = None)?;
        moved
    }

    /// Finishes the advance that a killed turn began, before the remote can offer a later one.
    pub fn resume_advance(&mut self) -> Result<()> {
        let Some(target) = self.notes.advancing_to.take() else { return Ok(()) };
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
        let (repo, mut batch) = (&self.repo, Batch::default());
        ensure!(!index.has_conflicts(), "some files have conflicts");
        // The index goes first, since it refuses paths such as `../x` and `.git/x`.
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
        for step in steps {
            let (path, file) = (&step.path, repo.root.join(&step.path));
            let linked = path.ancestors().skip(1).any(|up| repo.root.join(up).is_symlink());
            let submodule = step.new.is_some_and(|entry| entry.mode == FileMode::Commit);
            ensure!(!linked && !submodule, "{} needs `git pull`", path.display());
            if !repo.works_with(path, step.old) && !repo.works_with(path, step.new) {
                let (text, mode) = on_disk(&file)?.context("a changed file was deleted")?;
                let text = self.carry(step, &text, |entry| repo.smudge(path, entry))?;
                batch.write(&file, &text, mode)?;
            } else if let Some(entry) = step.new {
                batch.write(&file, &repo.smudge(path, entry)?, entry.mode)?;
            } else {
                batch.remove(&file);
            }
        }
        batch.finish()?;
        for step in steps.iter().filter(|step| step.new.is_none()) {
            // As git does, drop the folders that are now empty.
            let mut folders = step.path.ancestors().skip(1).filter(|up| *up != Path::new(""));
            let _ = folders.try_for_each(|folder| std::fs::remove_dir(repo.root.join(folder)));
        }
        Ok(())
    }

    /// The user's version of an appended file, with the blocks that are new in the step.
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
