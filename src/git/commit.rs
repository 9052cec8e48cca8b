//! A commit of just our edits, whatever else is staged, with the user's hooks and signature.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use git2::{Commit, Index, Oid, Tree};

use super::content::Entry;
use super::edit::{Edit, Publication};
use super::index::{stage, staged};
use super::repo::{Repo, cause, count_settings};

const HOOKS: [&str; 5] =
    ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "reference-transaction"];

type Entries = BTreeMap<PathBuf, Option<Entry>>;

impl Repo {
    /// Commits edits that are already in the working tree, unless HEAD has them.
    pub fn commit(&self, publication: &Publication) -> Result<()> {
        let head = self.head()?;
        let before = self.tree(head)?;
        let mut next = self.index_of(&before)?;
        let mut edits = Vec::new();
        for edit in &publication.edits {
            let path = edit.path_in(self)?;
            let entry = edit.apply(self, &path, staged(&next, &path))?;
            stage(&mut next, &path, entry)?;
            edits.push((path, edit));
        }
        let tree = self.raw.find_tree(next.write_tree_to(&self.raw)?)?;
        edits.retain(|(path, _)| Entry::in_tree(&tree, path) != Entry::in_tree(&before, path));
        if edits.is_empty() {
            return Ok(());
        }
        // Staged first: after a kill, an index behind HEAD would undo the edits in the user's next
        // commit.
        let unstaged = self.edit_index(|index| self.stage_edits(index, &edits))?;
        if let Err(error) = self.commit_tree(&publication.message, head, &tree) {
            if self.head()? == head {
                self.restage(unstaged)?;
            }
            return Err(error);
        }
        // A hook that formats files has committed its own version of them.
        let committed = self.tree(self.head()?)?;
        let paths = edits.into_iter().map(|(path, _)| (Entry::in_tree(&committed, &path), path));
        let reformatted = paths.filter(|(entry, path)| *entry != staged(&next, path));
        self.restage(reformatted.map(|(entry, path)| (path, entry)).collect())
    }

    /// Returns the entries as they were.
    fn stage_edits(&self, index: &mut Index, edits: &[(PathBuf, &Edit)]) -> Result<Entries> {
        ensure!(!index.has_conflicts(), "some files have conflicts; resolve those in `git status`");
        let (mut before, committed) = (Entries::new(), self.tree(self.head()?)?);
        for (path, edit) in edits {
            let (held, name) = (staged(index, path), path.display());
            let tracked = held.or(Entry::in_tree(&committed, path)).is_some();
            let ignored = !tracked && self.raw.is_path_ignored(path)?;
            ensure!(!ignored, "git ignores {name}; to publish it anyway, run `git add -f {name}`");
            before.entry(path.clone()).or_insert(held);
            stage(index, path, edit.apply(self, path, held)?)?;
        }
        Ok(before)
    }

    fn restage(&self, entries: Entries) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        self.edit_index(|index| {
            entries.iter().try_for_each(|(path, entry)| stage(index, path, *entry))
        })
    }

    pub fn index_of(&self, tree: &Tree) -> Result<Index> {
        let mut index = Index::new_ext(self.raw.object_format())?;
        index.read_tree(tree)?;
        Ok(index)
    }

    /// Whether the settings ask for something in the commit object that libgit2 would leave out.
    fn git_must_write_commits(&self) -> bool {
        self.is_on("commit.gpgSign") || count_settings(&self.config, r"^(author|committer)\.") > 0
    }

    /// Makes `tree` the next commit of the current branch, which is at `head`.
    pub fn commit_tree(&self, message: &str, head: Option<Oid>, tree: &Tree) -> Result<()> {
        let message = git2::message_prettify(message.replace('\0', ""), None)?;
        if !self.git_must_write_commits() && !self.has_hook(&HOOKS) {
            let commit = self.write_commit(&message, head.as_slice(), tree)?;
            return self.move_branch(head, commit, message.lines().next().unwrap_or_default());
        }
        let scratch = self.scratch()?;
        let index = scratch.path().join("index");
        self.git(&["read-tree", &tree.id().to_string()]).env("GIT_INDEX_FILE", &index).run()?;
        ensure!(self.head()? == head, "the branch moved meanwhile; try again");
        let git = self.git(&["commit", "--quiet", "--cleanup=whitespace", "--message", &message]);
        git.env("GIT_INDEX_FILE", &index).may_ask().run().map(drop).map_err(|error| {
            let said = cause(&error);
            anyhow::anyhow!("`git commit` failed ({said}); mend the hook or the signing setup")
        })
    }

    /// Writes a commit that no branch points to yet.
    pub fn write_commit(&self, message: &str, parents: &[Oid], tree: &Tree) -> Result<Oid> {
        if self.git_must_write_commits() {
            let git = self.git(&["commit-tree", &tree.id().to_string(), "-m", message]);
            let git = git.args(parents.iter().flat_map(|id| ["-p".to_owned(), id.to_string()]));
            let id = git.args(self.is_on("commit.gpgSign").then_some("-S")).may_ask().text();
            return self.object_id(&id.context("a commit could not be signed")?);
        }
        let parents = parents.iter().map(|&id| self.raw.find_commit(id));
        let parents: Vec<Commit> = parents.collect::<Result<_, _>>()?;
        let (author, committer) = (self.raw.author_from_env()?, self.raw.committer_from_env()?);
        Ok(self.raw.commit(None, &author, &committer, message, tree, &Vec::from_iter(&parents))?)
    }

    pub fn move_branch(&self, from: Option<Oid>, to: Oid, why: &str) -> Result<()> {
        let branch = self.branch().context("HEAD is detached")?;
        Ok(move_ref(&self.raw, &branch, from, to, why)?)
    }
}

/// Fails if someone else has moved the ref away from `from`.
pub(super) fn move_ref(
    repository: &git2::Repository,
    name: &str,
    from: Option<Oid>,
    to: Oid,
    why: &str,
) -> Result<(), git2::Error> {
    let why = format!("evals: {why}");
    let unborn = match repository.object_format() {
        git2::ObjectFormat::Sha1 => Oid::ZERO_SHA1,
        _ => Oid::ZERO_SHA256,
    };
    repository.reference_matching(name, to, true, from.unwrap_or(unborn), &why).map(drop)
}
