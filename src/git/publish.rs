//! The one way that anything gets published: catch up, write, commit, push.
//!
//! Every step looks at what is there and does only what is missing, so the whole is safe to repeat.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use git2::Oid;

use super::concern::Concern;
use super::destination::Destination;
use super::edit::{Edit, Plan, Publication};
use super::link::Link;
use super::privacy::{PROBE_TIMEOUT, Probe};
use super::repo::{Repo, cause};
use super::turn::{Turn, wait_for};

/// How often a push may lose the race with someone else's.
const ROUNDS: usize = 10;
pub(super) const UNCOMMITTED: &str = "The files are written but not committed";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Push {
    No,
    IfPrivate,
    Anywhere,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Published {
    Pushed {
        destination: String,
    },
    /// Written and committed. No push was asked for, or there is no remote.
    Committed {
        why: Option<Concern>,
    },
    /// Written, but there is no repository, so nothing more can be done.
    Written,
    /// Written and perhaps committed, but the next step could not be taken.
    /// Publishing again goes on.
    Stalled {
        reason: String,
    },
}

/// Writes the files, commits just those edits, and pushes unless told not to. It is safe to repeat
/// after a kill at any point, and beside another `evals`. An error means that no edit was written.
pub fn publish(root: &Path, publication: &Publication, push: Push) -> Result<Published> {
    let root = root.canonicalize().with_context(|| format!("cannot open {}", root.display()))?;
    let mut turn = match Repo::open(&root) {
        Ok(repo) => Turn::take(repo)?,
        Err(concern) => return write_only(&root, publication, concern),
    };
    let plan = |turn: &Turn| Plan::new(&root, Some(turn), &publication.edits);
    let obstacle = turn.repo.obstacles().into_iter().next();
    turn.notes.appended.extend(publication.edits.iter().filter_map(|edit| match edit {
        Edit::Append { .. } => edit.path_in(&turn.repo).ok(),
        _ => None,
    }));
    let mut remote = None;
    if obstacle.is_none() {
        if let Err(error) = turn.finish_earlier_work(publication) {
            return Ok(stalled(UNCOMMITTED, &error));
        }
        plan(&turn)?;
        remote = (push != Push::No).then(|| turn.catch_up(push));
    }

    let plan = plan(&turn)?;
    turn.note(|notes| {
        notes.uncommitted.retain(|earlier| earlier != publication);
        notes.uncommitted.push(publication.clone());
    })?;
    plan.write()?;
    // The files are written, so from here on nothing may be an error.
    let _ =
        turn.note(|notes| notes.created.extend(publication.edits.iter().flat_map(Edit::creation)));
    if let Some(obstacle) = obstacle {
        return Ok(Published::Stalled { reason: obstacle.to_string() });
    }
    if let Err(error) = turn.commit(publication) {
        return Ok(stalled(UNCOMMITTED, &error));
    }
    Ok(match remote {
        None => Published::Committed { why: None },
        Some(Err(Concern::NoRemote)) => Published::Committed { why: Some(Concern::NoRemote) },
        Some(Err(concern)) => Published::Stalled { reason: concern.to_string() },
        Some(Ok((mut link, theirs))) => match turn.push(&mut link, theirs) {
            Ok(()) => Published::Pushed { destination: link.to.to_string() },
            Err(error) => stalled("The commit is made but not pushed", &error),
        },
    })
}

pub(super) fn stalled(state: &str, error: &anyhow::Error) -> Published {
    Published::Stalled { reason: format!("{state}: {}.", cause(error)) }
}

fn write_only(root: &Path, publication: &Publication, concern: Concern) -> Result<Published> {
    // With no `.git` to keep a lock file in, the folder itself is the lock.
    let folder = File::open(root)?;
    wait_for(&folder)?;
    Plan::new(root, None, &publication.edits)?.write()?;
    Ok(match concern {
        Concern::NoRepository => Published::Written,
        concern => Published::Stalled { reason: concern.to_string() },
    })
}

impl Turn {
    /// Commits what earlier turns wrote, so that blocks are committed in the order of the working
    /// file. Another publication's failure is reported when that one is repeated.
    fn finish_earlier_work(&mut self, current: &Publication) -> Result<()> {
        let _ = self.resume_advance();
        for earlier in self.notes.uncommitted.clone() {
            let plan = Plan::new(&self.repo.root, Some(self), &earlier.edits);
            if !plan.is_ok_and(|plan| plan.is_empty()) {
                // It was never written in full, or the user has taken it back.
                self.notes.uncommitted.retain(|other| *other != earlier);
            } else if let Err(error) = self.commit(&earlier)
                && earlier == *current
            {
                return Err(error);
            }
        }
        Ok(())
    }

    fn commit(&mut self, publication: &Publication) -> Result<()> {
        self.repo.commit(publication)?;
        // A note that stays only makes the next turn find that there is nothing to commit.
        let _ = self.note(|notes| notes.uncommitted.retain(|other| other != publication));
        Ok(())
    }

    /// Fetches, and fast-forwards if it can, so that history stays a straight line.
    fn catch_up(&mut self, push: Push) -> Result<(Link, Option<Oid>), Concern> {
        let destination = Destination::of(&self.repo)?;
        if push == Push::IfPrivate {
            Probe::new(&self.repo, &destination, PROBE_TIMEOUT).run()?;
        }
        let mut link = Link::new(&self.repo, destination);
        let theirs = link.fetch(&self.repo).map_err(|error| Concern::Unreachable(cause(&error)))?;
        // A block that is written already would land before the new ones on disk, and after them in
        // git.
        if let Some(theirs) = theirs.filter(|_| self.notes.uncommitted.is_empty()) {
            let _ = self.advance(theirs);
        }
        Ok((link, theirs))
    }

    fn push(&mut self, link: &mut Link, mut theirs: Option<Oid>) -> Result<()> {
        for _ in 0..ROUNDS {
            let tip = self.join(&link.to, theirs)?;
            // If the user's changes are in the way, the branch stays behind, and `git pull`
            // fast-forwards.
            let _ = self.advance(tip);
            self.remember(&link.to, theirs);
            let arrived = theirs == Some(tip) && link.to.urls.len() == 1;
            let pushed = if arrived { Ok(()) } else { link.push(&self.repo, theirs, tip) };
            let Err(error) = pushed else {
                self.remember(&link.to, Some(tip));
                return Ok(());
            };
            match link.fetch(&self.repo) {
                Ok(now) if now != theirs => theirs = now,
                _ => bail!(
                    "the push to {} failed ({}); mend that, or see more with `git push`",
                    link.to,
                    cause(&error)
                ),
            }
        }
        Err(anyhow!("{} keeps moving; try again", link.to))
    }

    /// A commit that holds our branch and the remote's.
    fn join(&self, to: &Destination, theirs: Option<Oid>) -> Result<Oid> {
        let (repo, name) = (&self.repo, to.name());
        let ours = repo.head()?;
        // What was purged from the remote must not come back with our push.
        let shared = ours.zip(to.last_seen(repo)).and_then(|(a, b)| repo.raw.merge_base(a, b).ok());
        ensure!(
            !to.single || theirs.is_none() || repo.reaches(theirs, shared),
            "the history of {name} was rewritten; run `git pull --rebase` to drop what it has \
             dropped, or `git fetch` to push that again"
        );
        match (ours, theirs) {
            (Some(tip), _) if repo.reaches(ours, theirs) => Ok(tip),
            (_, Some(tip)) if repo.reaches(theirs, ours) => Ok(tip),
            (Some(ours), Some(theirs)) => self.merge(ours, theirs, &name),
            _ => bail!("the branch has no commit"),
        }
    }

    /// Keeps `git status` truthful. The next fetch does the same, so a failure is no loss.
    fn remember(&self, to: &Destination, tip: Option<Oid>) {
        if let Some((name, tip)) = to.tracking_ref(&self.repo).zip(tip) {
            let _ = self.repo.raw.reference(&name, tip, true, "evals: seen on the remote");
        }
    }
}
