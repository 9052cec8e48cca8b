//! How a repository stands with its remote, told before any money is spent.

use std::path::Path;
use std::thread;
use std::time::Duration;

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
        let unpushed = count_unpushed(repo, pushed.or(to.last_seen(repo))).unwrap_or(0);
        concerns.extend((unpushed > 0).then_some(Concern::Unpushed(unpushed)));
    }
    concerns
}

fn count_unpushed(repo: &Repo, pushed: Option<Oid>) -> Result<usize, git2::Error> {
    let mut commits = repo.raw.revwalk()?;
    commits.push_head()?;
    pushed.map(|pushed| commits.hide(pushed)).transpose()?;
    Ok(commits.count())
}
