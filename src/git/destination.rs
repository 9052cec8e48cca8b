//! Where a push goes: the remote, its addresses and the branch there.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use git2::{Direction, Oid};

use super::address::{Address, redacted};
use super::concern::Concern;
use super::repo::{Repo, cause, count_settings};

#[derive(Clone)]
pub(super) struct Destination {
    pub remote: String,
    /// The remote's branch, by its full name.
    pub branch: String,
    /// Where a push goes, after every rewriting rule.
    /// A remote with several addresses gets it at each.
    pub urls: Vec<String>,
    /// Whether the remote has one address, for fetching and pushing alike.
    pub single: bool,
}

impl Destination {
    pub fn of(repo: &Repo) -> Result<Self, Concern> {
        let local = repo.branch().unwrap_or_else(|| "HEAD".into());
        let of_branch = |key| repo.setting(&format!("branch.{}.{key}", short(&local)));
        let upstream = of_branch("remote").filter(|remote| remote != ".");
        let chosen = of_branch("pushRemote").or(repo.setting("remote.pushDefault"));
        let remote = chosen.or(upstream.clone()).map_or_else(|| default_remote(repo), Ok)?;
        let by_name =
            matches!(repo.setting("push.default").as_deref(), Some("current" | "matching"));
        let tracked = of_branch("merge").filter(|_| !by_name && upstream.as_ref() == Some(&remote));
        let (urls, single) = urls(repo, &remote).map_err(|e| Concern::Unreachable(cause(&e)))?;
        Ok(Self { remote, branch: tracked.unwrap_or(local), urls, single })
    }

    /// Such as `origin/main`.
    pub fn name(&self) -> String {
        format!("{}/{}", redacted(&self.remote), short(&self.branch))
    }

    pub fn url(&self) -> &str {
        self.urls.first().map_or("", String::as_str)
    }

    /// The remote's folder, if it is on this machine.
    pub fn folder(&self, repo: &Repo) -> Option<PathBuf> {
        let Address::Folder(path) = Address::parse(self.url()) else { return None };
        Some(repo.root.join(path))
    }

    /// The ref that remembers where the remote's branch was last seen.
    pub fn tracking_ref(&self, repo: &Repo) -> Option<String> {
        let remote = repo.raw.find_remote(&self.remote).ok()?;
        let mut specs = remote.refspecs().filter(|spec| spec.direction() == Direction::Fetch);
        let name =
            specs.find(|spec| spec.src_matches(&self.branch))?.transform(&self.branch).ok()?;
        name.as_str().ok().filter(|name| name.starts_with("refs/remotes/")).map(str::to_owned)
    }

    pub fn last_seen(&self, repo: &Repo) -> Option<Oid> {
        repo.raw.refname_to_id(&self.tracking_ref(repo)?).ok()
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = format!("{} ({})", self.name(), redacted(&self.urls.join(" and ")));
        f.write_str(&crate::text::one_line(&shown))
    }
}

fn short(branch: &str) -> &str {
    branch.strip_prefix("refs/heads/").unwrap_or(branch)
}

fn default_remote(repo: &Repo) -> Result<String, Concern> {
    let remotes = repo.raw.remotes().map_err(|error| Concern::Unreadable(cause(&error.into())))?;
    match remotes.iter().flatten().collect::<Vec<_>>().as_slice() {
        [] => Err(Concern::NoRemote),
        [only] => Ok((*only).to_owned()),
        names if names.contains(&"origin") => Ok("origin".into()),
        _ => Err(Concern::SeveralRemotes),
    }
}

fn urls(repo: &Repo, name: &str) -> Result<(Vec<String>, bool)> {
    let remote = repo.raw.find_remote(name)?;
    let key = format!(r"^remote\.{}\.url$", regex_lite::escape(name).replace(r"\-", "-"));
    if remote.pushurl()?.is_none() && count_settings(&repo.config, &key) == 1 {
        return Ok((vec![remote.url()?.to_owned()], true));
    }
    // libgit2 keeps only the last of several addresses.
    let listed = repo.git(&["remote", "get-url", "--push", "--all", "--", name]).text()?;
    Ok((listed.lines().map(str::to_owned).collect(), false))
}
