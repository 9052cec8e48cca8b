//! Joining our unpushed commits with the remote's new ones, in memory. No commit is ever rewritten.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use git2::{Oid, Tree};

use super::addition::carry;
use super::content::Entry;
use super::index::stage;
use super::plumbing;
use super::turn::Turn;

impl Turn {
    /// A commit that holds both `ours` and `theirs`, which is the tip of the remote's `branch`.
    pub fn merge(&self, ours: Oid, theirs: Oid, branch: &str) -> Result<Oid> {
        let repo = &self.repo;
        let Ok(base) = repo.raw.merge_base(ours, theirs) else {
            bail!(
                "{branch} shares no history with this copy; if it is the right remote, run \
                 `git pull --no-rebase --allow-unrelated-histories`"
            );
        };
        let trees = [repo.tree(Some(base))?, repo.tree(Some(ours))?, repo.tree(Some(theirs))?];
        let mut merged = repo.raw.merge_trees(&trees[0], &trees[1], &trees[2], None)?;
        for path in &self.notes.appended {
            if let Some(entry) = self.join_additions(path, &trees)? {
                merged.remove_path(path)?;
                stage(&mut merged, path, Some(entry))?;
            }
        }
        ensure!(
            !merged.has_conflicts(),
            "this copy and {branch} have both changed {}; run `git pull --no-rebase` and resolve \
             it",
            plumbing::conflicts(&merged)?.join(", ")
        );
        let tree = repo.raw.find_tree(merged.write_tree_to(&repo.raw)?)?;
        // The remote's side comes first, so its first-parent history stays what others have seen.
        repo.write_commit(&format!("Merge with {branch}\n"), &[theirs, ours], &tree)
    }

    /// The remote's text, then our additions. `None` leaves the file to the ordinary merge.
    fn join_additions(&self, path: &Path, trees: &[Tree; 3]) -> Result<Option<Entry>> {
        let entries =
            trees.each_ref().map(|tree| Entry::in_tree(tree, path).filter(Entry::is_file));
        let [base, Some(ours), Some(theirs)] = entries else { return Ok(None) };
        if base == Some(ours) || base == Some(theirs) {
            return Ok(None);
        }
        let load = |entry| self.repo.load_text(path, entry);
        let base = base.map(load).transpose()?.unwrap_or_default();
        let (our_text, their_text) = (load(ours)?, load(theirs)?);
        // Where the user has committed an edit to earlier text, theirs is the addition that can
        // move.
        let joined =
            carry(&base, &our_text, &their_text).or_else(|| carry(&base, &their_text, &our_text));
        joined.map(|text| self.repo.store(path, theirs, &text)).transpose()
    }
}
