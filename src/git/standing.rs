//! How a repository stands with its remote, told before any money is spent.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use git2::Oid;

use super::concern::Concern;
use super::destination::Destination;
use super::link::Link;
use super::privacy::Probe;
use super::repo::{Repo, cause};

const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    /// Such as `origin/main (https://host/set.git)`, never with credentials.
    pub destination: Option<String>,
    pub concerns: Vec<Concern>,
}

/// The state of the repository whose root is `root`. It changes nothing, and asks the remote with a
/// short timeout and no prompt.
pub fn standing(root: &Path) -> Standing {
    let repo = match Repo::open(root) {
        Ok(repo) => repo,
        Err(concern) => return Standing { destination: None, concerns: vec![concern] },
    };
    let mut concerns = repo.obstacles();
    match repo.head() {
        Ok(Some(_)) => {}
        Ok(None) => concerns.push(Concern::NoCommits),
        Err(error) => concerns.push(Concern::Unreadable(cause(&error))),
    }
    let destination = Destination::of(&repo);
    match &destination {
        Ok(destination) => concerns.extend(remote_concerns(&repo, destination)),
        Err(concern) => concerns.push(concern.clone()),
    }
    Standing { destination: destination.ok().map(|to| to.to_string()), concerns }
}

/// What would keep a commit from being made there. It does not ask the remote.
pub fn obstacles(root: &Path) -> Vec<Concern> {
    Repo::open(root).map_or_else(|concern| vec![concern], |repo| repo.obstacles())
}

fn remote_concerns(repo: &Repo, to: &Destination) -> Vec<Concern> {
    let probe = Probe::new(repo, to, TIMEOUT);
    let (privacy, tip) = thread::scope(|scope| {
        let privacy = scope.spawn(|| probe.run());
        let tip = Link::glance(repo, to.clone(), TIMEOUT).tip(repo);
        (privacy.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), tip)
    });
    let mut concerns = Vec::from_iter(privacy.err());
    let head = repo.head().ok().flatten();
    match &tip {
        Ok(tip) if !repo.reaches(head, *tip) => concerns.push(Concern::Behind(to.name())),
        Ok(_) => {}
        Err(error) => {
            concerns.retain(|concern| matches!(concern, Concern::Public(_)));
            concerns.push(Concern::Unreachable(cause(error)));
        }
    }
    if repo.branch().is_some() {
        let pushed = tip.ok().flatten().filter(|&tip| repo.raw.find_commit(tip).is_ok());
        let count = unpushed(repo, pushed.or(to.last_seen(repo))).unwrap_or_default().len();
        concerns.extend((count > 0).then_some(Concern::Unpushed(count)));
    }
    concerns
}

/// Every path that an unpushed commit adds or changes, though a later one may have removed it: a
/// push sends them all. It goes by where the remote was last seen, and does not ask it.
pub fn unpushed_paths(root: &Path) -> Result<BTreeSet<PathBuf>> {
    let repo = match Repo::open(root) {
        Err(Concern::NoRepository) => return Ok(BTreeSet::new()),
        repo => repo?,
    };
    let last_seen = Destination::of(&repo).ok().and_then(|to| to.last_seen(&repo));
    let mut paths = BTreeSet::new();
    for id in unpushed(&repo, last_seen)? {
        let commit = repo.raw.find_commit(id)?;
        let before = commit.parents().next().map(|parent| parent.tree()).transpose()?;
        let diff = repo.raw.diff_tree_to_tree(before.as_ref(), Some(&commit.tree()?), None)?;
        let files = diff.deltas().map(|delta| delta.new_file()).filter(|file| file.exists());
        paths.extend(files.filter_map(|file| file.path()).map(Path::to_owned));
    }
    Ok(paths)
}

fn unpushed(repo: &Repo, pushed: Option<Oid>) -> Result<Vec<Oid>> {
    let mut commits = repo.raw.revwalk()?;
    repo.head()?.map(|head| commits.push(head)).transpose()?;
    pushed.map(|pushed| commits.hide(pushed)).transpose()?;
    Ok(commits.collect::<Result<_, _>>()?)
}
