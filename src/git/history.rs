//! Two versions of the instructions, from their repository's history.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use git2::{Commit, DiffFindOptions, DiffOptions, FileMode, Patch, Tree};

use super::content::Entry;
use super::plumbing::short_id;
use super::repo::Repo;
use crate::text::{self, FILE_LIMIT};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub text: String,
    /// The short id, or `None` for the working file.
    pub commit: Option<String>,
    pub subject: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub head: Version,
    pub parent: Version,
    /// The short id and subject of the commit whose parent is compared.
    /// `None` for uncommitted edits.
    pub revision: Option<(String, String)>,
    /// Lines, from `parent` to `head`.
    pub added: usize,
    pub removed: usize,
    /// Whether the working file differs from HEAD's.
    pub uncommitted_edits: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Against {
    /// HEAD against the parent of the last commit that changed the text.
    LastChange,
    /// HEAD against the parent of this commit.
    Rev(String),
    /// The working file against HEAD.
    Uncommitted,
}

/// The two arms of an A/B for `file`, followed through symlinks and renames.
pub fn change(file: &Path, against: &Against) -> Result<Change> {
    compare(file, against).with_context(|| format!("cannot compare versions of {}", file.display()))
}

fn compare(file: &Path, against: &Against) -> Result<Change> {
    let file = file.canonicalize().context("name the file with --instructions")?;
    let repo = Repo::around(&file)?
        .context("it is in no git repository; name the tracked original with --instructions")?;
    let commit = repo.head()?.context("its repository has no commits; commit it first")?;
    let at_head =
        Revision::find(&repo, repo.raw.find_commit(commit)?, file.strip_prefix(&repo.root)?)
            .context(
                "git does not track it; commit it, or name the original with --instructions",
            )?;
    ensure!(
        *against == Against::Uncommitted || !repo.raw.is_shallow(),
        "its repository is a shallow clone, which lacks the history; run `git fetch --unshallow`"
    );
    let (working, committed) = (text::read(&file, FILE_LIMIT)?, at_head.version()?);
    let uncommitted_edits = !same(&working, &committed.text);
    let revision = match against {
        Against::Uncommitted => None,
        Against::LastChange => Some(at_head.last_change()?),
        Against::Rev(rev) => {
            let commit =
                repo.raw.revparse_single(rev).and_then(|found| found.peel_to_commit()).ok();
            let commit =
                commit.with_context(|| format!("{rev:?} is no commit there; see `git log`"))?;
            Some(at_head.back_at(commit)?)
        }
    };
    let (head, parent) = match &revision {
        Some(revision) => (committed, revision.before()?.version()?),
        None if uncommitted_edits => (
            Version { text: working, commit: None, subject: "uncommitted edits".into() },
            committed,
        ),
        None => bail!("it has no uncommitted edits, so the arms are identical; use --change"),
    };
    ensure!(
        !same(&head.text, &parent.text),
        "it is the same at HEAD and at {}, so the arms are identical; name a commit that changed \
         it with --change=REV, or use --uncommitted",
        parent.commit.unwrap_or_default()
    );
    let [old, new] = [&parent, &head].map(|version| version.text.replace("\r\n", "\n"));
    let patch = Patch::from_buffers(
        old.as_bytes(),
        None,
        new.as_bytes(),
        None,
        Some(DiffOptions::new().force_text(true)),
    )?;
    let (_, added, removed) = patch.line_stats()?;
    let revision = revision.map(|revision| revision.label()).transpose()?;
    Ok(Change { head, parent, revision, added, removed, uncommitted_edits })
}

/// Line ends are no change: a checkout may have converted them.
fn same(a: &str, b: &str) -> bool {
    a.lines().eq(b.lines())
}

/// The file as one commit holds it.
struct Revision<'r> {
    repo: &'r Repo,
    commit: Commit<'r>,
    path: PathBuf,
    entry: Entry,
}

impl<'r> Revision<'r> {
    fn find(repo: &'r Repo, commit: Commit<'r>, path: &Path) -> Option<Self> {
        let (path, entry) = follow_links(repo, &commit.tree().ok()?, path)?;
        Some(Self { repo, commit, path, entry })
    }

    /// The same file in another commit, under the name that it had there.
    fn at(&self, other: Commit<'r>) -> Result<Option<Self>> {
        if let Some(found) = Self::find(self.repo, other.clone(), &self.path) {
            return Ok(Some(found));
        }
        let (old, new) = (other.tree()?, self.commit.tree()?);
        let mut diff = self.repo.raw.diff_tree_to_tree(Some(&old), Some(&new), None)?;
        diff.find_similar(Some(DiffFindOptions::new().renames(true)))?;
        let renamed = diff.deltas().find(|delta| delta.new_file().path() == Some(&self.path));
        Ok(renamed.and_then(|delta| Self::find(self.repo, other, delta.old_file().path()?)))
    }

    /// Walks back while a parent has the same text, past renames and merges that brought a change
    /// in.
    fn last_change(mut self) -> Result<Self> {
        let text = self.text()?;
        'walk: loop {
            for parent in self.commit.clone().parents() {
                if let Some(earlier) = self.at(parent)?
                    && (earlier.entry.id == self.entry.id
                        || earlier.text().is_ok_and(|earlier| same(&earlier, &text)))
                {
                    self = earlier;
                    continue 'walk;
                }
            }
            return Ok(self);
        }
    }

    /// Goes to `target` a commit at a time, since a file renamed and much edited is unlike its old
    /// self.
    fn back_at(mut self, target: Commit<'r>) -> Result<Self> {
        while self.commit.id() != target.id() {
            let mut parents: Vec<_> = self.commit.parents().collect();
            if parents.len() > 1 || self.commit.id() == self.repo.head()?.unwrap_or(target.id()) {
                parents.retain(|parent| self.repo.reaches(Some(parent.id()), Some(target.id())));
            }
            if parents.is_empty() {
                parents.push(target.clone());
            }
            let earlier = parents.into_iter().find_map(|parent| self.at(parent).transpose());
            let Some(earlier) = earlier else {
                bail!(
                    "it did not exist at {}; name a later commit with --change=REV",
                    short_id(&self.repo.raw, target.id())?
                );
            };
            self = earlier?;
        }
        Ok(self)
    }

    fn before(&self) -> Result<Self> {
        let id = short_id(&self.repo.raw, self.commit.id())?;
        let remedy = "so there is no earlier version; commit a change to it, or edit it and use \
                      --uncommitted";
        let parent = self.commit.parents().next();
        let parent = parent.with_context(|| format!("{id} is the root commit, {remedy}"))?;
        self.at(parent)?.with_context(|| format!("it is new in {id}, {remedy}"))
    }

    fn text(&self) -> Result<String> {
        let header = self.repo.raw.odb()?.read_header(self.entry.id);
        let fits = |size: usize| size as u64 <= FILE_LIMIT;
        let too_large = || format!("it is over the limit of {} MiB", FILE_LIMIT >> 20);
        ensure!(header.ok().is_none_or(|(size, _)| fits(size)), too_large());
        let bytes = self.repo.load_text(&self.path, self.entry)?;
        ensure!(fits(bytes.len()), too_large());
        text::decode(&bytes)
    }

    /// The commit's short id and subject.
    fn label(&self) -> Result<(String, String)> {
        let subject = String::from_utf8_lossy(self.commit.summary_bytes().unwrap_or_default());
        Ok((short_id(&self.repo.raw, self.commit.id())?, text::one_line(&subject)))
    }

    fn version(&self) -> Result<Version> {
        let (id, subject) = self.label()?;
        let text = self.text().with_context(|| format!("at {id}"))?;
        Ok(Version { text, commit: Some(id), subject })
    }
}

/// The regular file that `path` leads to inside `tree`.
fn follow_links(repo: &Repo, tree: &Tree, path: &Path) -> Option<(PathBuf, Entry)> {
    const MOST_LINKS: usize = 16;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let (link, entry) =
            path.ancestors().find_map(|up| Some((up, Entry::in_tree(tree, up)?)))?;
        if entry.mode != FileMode::Link {
            return (link == path && entry.is_file()).then_some((path.clone(), entry));
        }
        let target = repo.raw.find_blob(entry.id).ok()?;
        let target = Path::new(OsStr::from_bytes(target.content()));
        let mut next = link.parent()?.to_owned();
        for part in target.components().chain(path.strip_prefix(link).ok()?.components()) {
            match part {
                Component::Normal(name) => next.push(name),
                Component::CurDir => {}
                Component::ParentDir if next.pop() => {}
                _ => return None,
            }
        }
        path = next;
    }
    None
}

/// The one tracked file called `name` in the repository of `folder`.
/// Links to it do not count as more.
pub fn find_tracked(folder: &Path, name: &str) -> Result<PathBuf> {
    const REMEDY: &str = "name the file with --instructions";
    let repo = Repo::around(&folder.canonicalize()?).context(REMEDY)?;
    let repo =
        repo.with_context(|| format!("{} is in no git repository; {REMEDY}", folder.display()))?;
    let index = repo.read_index()?;
    let tracked = index.iter().map(|entry| repo.root.join(OsStr::from_bytes(&entry.path)));
    let named = tracked.filter(|path| path.file_name() == Some(OsStr::new(name)));
    let found =
        Vec::from_iter(named.filter_map(|path| path.canonicalize().ok()).collect::<BTreeSet<_>>());
    match found.as_slice() {
        [only] => Ok(only.clone()),
        [] => bail!("{} tracks no {name}; {REMEDY}", repo.root.display()),
        several => {
            let paths = several.iter().map(|path| path.strip_prefix(&repo.root).unwrap_or(path));
            let list: Vec<_> = paths.map(|path| path.display().to_string()).collect();
            bail!("{} tracks several {name} ({}); {REMEDY}", repo.root.display(), list.join(", "))
        }
    }
}
