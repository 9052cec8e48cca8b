//! The line to a remote: libgit2 where it can do as git would, and git where it cannot or has
//! failed.

use std::env;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use git2::{Oid, Repository};

use super::address::Address;
use super::command::{Git, PATIENCE};
use super::destination::Destination;
use super::repo::{Repo, count_settings, holds_hook};
use super::transport::{Refusal, Request, in_folder, over_network};

const RECEIVE_HOOKS: [&str; 6] = [
    "pre-receive",
    "update",
    "proc-receive",
    "post-receive",
    "post-update",
    "reference-transaction",
];
/// Settings that libgit2 passes over without failing.
const ONLY_GIT_KNOWS: &str = concat!(
    r"^(push\.(gpgsign|pushoption)|remote\..*\.(receivepack|uploadpack|vcs|proxy|promisor)",
    r"|protocol\.(.*\.)?allow|(fetch|transfer)\.fsckobjects)$"
);

enum Route {
    /// A bare repository on this machine that has no hooks and no rules.
    Folder(Repository),
    Network,
    Git,
}

pub(super) struct Link {
    pub to: Destination,
    route: Route,
    /// For a look at the remote that must be quick and ask nobody anything.
    glance: Option<Duration>,
}

impl Link {
    pub fn new(repo: &Repo, to: Destination) -> Self {
        Self { route: route(repo, &to), to, glance: None }
    }

    pub fn glance(repo: &Repo, to: Destination, timeout: Duration) -> Self {
        Self { glance: Some(timeout), ..Self::new(repo, to) }
    }

    /// Where the remote's branch is, if it exists. Changes nothing.
    pub fn tip(&mut self, repo: &Repo) -> Result<Option<Oid>> {
        self.send(repo, Request::Tip)
    }

    /// [`Link::tip`], with the commits that we lack. Changes no ref.
    pub fn fetch(&mut self, repo: &Repo) -> Result<Option<Oid>> {
        let tip = self.tip(repo)?;
        if !repo.reaches(repo.head()?, tip) {
            self.send(repo, Request::Fetch)?;
        }
        Ok(tip)
    }

    /// Moves the remote's branch forward from `from`. It never forces.
    pub fn push(&mut self, repo: &Repo, from: Option<Oid>, to: Oid) -> Result<()> {
        if repo.has_hook(&["pre-push"]) {
            self.route = Route::Git;
        }
        self.send(repo, Request::Push { from, to }).map(drop)
    }

    fn send(&mut self, repo: &Repo, request: Request) -> Result<Option<Oid>> {
        let (start, timeout) = (Instant::now(), self.glance.unwrap_or(PATIENCE));
        let answer = match &self.route {
            Route::Folder(remote) => in_folder(repo, remote, &self.to.branch, request),
            Route::Network => over_network(&repo.root, &self.to, request, timeout / 2),
            Route::Git => return self.by_git(repo, request, timeout),
        };
        answer.or_else(|error| {
            if error.is::<Refusal>() {
                return Err(error);
            }
            self.route = Route::Git;
            self.by_git(repo, request, timeout.saturating_sub(start.elapsed()))
        })
    }

    fn by_git(&self, repo: &Repo, request: Request, timeout: Duration) -> Result<Option<Oid>> {
        let Destination { remote, branch, single, .. } = &self.to;
        // What counts is the state of the address that we push to.
        let source = if *single { remote } else { self.to.url() };
        let run = |git: Git| {
            let git = if self.glance.is_some() { git.without_dialogs() } else { git.may_ask() };
            git.timeout(timeout).text()
        };
        match request {
            Request::Tip => {
                let listing = run(repo.git(&["ls-remote", "--", source, branch]))?;
                let id =
                    listing.lines().find_map(|line| line.strip_suffix(branch)?.strip_suffix('\t'));
                id.map(|id| repo.object_id(id)).transpose()
            }
            Request::Fetch => {
                let git = repo.git(&["fetch", "--quiet", "--no-tags", "--no-filter", "--refmap="]);
                let git =
                    git.args(["--no-recurse-submodules", "--no-auto-gc", "--", source, branch]);
                run(git).map(|_| None)
            }
            Request::Push { to, .. } => {
                let git =
                    repo.git(&["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"]);
                run(git.args(["--", remote, &format!("{to}:{branch}")])).map(|_| None)
            }
        }
    }
}

fn route(repo: &Repo, to: &Destination) -> Route {
    if !to.single || repo.raw.is_shallow() || count_settings(&repo.config, ONLY_GIT_KNOWS) > 0 {
        return Route::Git;
    }
    match Address::parse(to.url()) {
        Address::Folder(path) => {
            plain_folder(repo, &repo.root.join(path)).map_or(Route::Git, Route::Folder)
        }
        Address::Web(_) => Route::Network,
        Address::Ssh { .. } => {
            // libgit2 reads no SSH settings, so it would take an alias for a host.
            let tuned = env::home_dir().is_some_and(|home| home.join(".ssh/config").exists());
            let by_agent = env::var_os("SSH_AUTH_SOCK").is_some() && repo.ssh_command().is_none();
            if by_agent && !tuned { Route::Network } else { Route::Git }
        }
        Address::Daemon(_) | Address::Helper => Route::Git,
    }
}

fn plain_folder(repo: &Repo, path: &Path) -> Result<Repository> {
    const RULES: &str = r"^(receive\..*|hook\..*|core\.(hookspath|sharedrepository))$";
    let remote = Repository::open_bare(path)?;
    let own = git2::Config::open(&remote.path().join("config"))?;
    // The user's global settings bind the receiving side too, and ours are the best guide to them.
    let ruled = count_settings(&own, RULES) + count_settings(&repo.config, RULES) > 0;
    let plain =
        own.get_bool("core.bare")? && !ruled && !holds_hook(&path.join("hooks"), &RECEIVE_HOOKS);
    plain.then_some(remote).ok_or_else(|| anyhow!("only git can push to it"))
}

impl Repo {
    /// The shell command that the user has put in place of `ssh`.
    pub fn ssh_command(&self) -> Option<String> {
        let program = || Some(shlex::try_quote(&env::var("GIT_SSH").ok()?).ok()?.into_owned());
        env::var("GIT_SSH_COMMAND")
            .ok()
            .or_else(|| self.setting("core.sshCommand"))
            .or_else(program)
    }
}
