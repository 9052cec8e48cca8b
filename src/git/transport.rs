//! Asking, fetching and pushing with libgit2.

use std::cell::RefCell;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, thread};

use anyhow::{Context, Result, bail};
use git2::{
    AutotagOption, Cred, CredentialType, Direction, ErrorCode, FetchOptions, Oid, ProxyOptions,
    PushOptions, RemoteCallbacks, Repository,
};

use super::command::gist;
use super::commit::move_ref;
use super::destination::Destination;
use super::repo::Repo;

#[derive(Clone, Copy)]
pub(super) enum Request {
    /// The only request with an answer: where the branch is, if it exists.
    Tip,
    Fetch,
    Push {
        from: Option<Oid>,
        to: Oid,
    },
}

/// The remote was reached and said no, so git would fare no better.
#[derive(Debug)]
pub(super) struct Refusal(String);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

/// libgit2's own push to a folder overwrites the ref, and with it a push that came a moment before.
pub(super) fn in_folder(
    repo: &Repo,
    remote: &Repository,
    branch: &str,
    request: Request,
) -> Result<Option<Oid>> {
    let tip = match remote.refname_to_id(branch) {
        Err(error) if error.code() == ErrorCode::NotFound => None,
        tip => Some(tip?),
    };
    match (request, tip) {
        (Request::Tip, _) | (Request::Fetch, None) => {}
        (Request::Fetch, Some(tip)) => copy_commits(remote, &repo.raw, tip)?,
        (Request::Push { from, to }, _) => {
            copy_commits(&repo.raw, remote, to)?;
            match move_ref(remote, branch, from, to, "push") {
                Err(error) if error.code() == ErrorCode::Modified => {
                    bail!(Refusal(gist(error.message())))
                }
                moved => moved?,
            }
        }
    }
    Ok(tip)
}

fn copy_commits(source: &Repository, target: &Repository, tip: Oid) -> Result<()> {
    let mut commits = source.revwalk()?;
    commits.push(tip)?;
    for known in target.references()?.flatten().filter_map(|reference| reference.target()) {
        // Fails for a commit that the source lacks, which then saves nothing.
        let _ = commits.hide(known);
    }
    let mut pack = source.packbuilder()?;
    pack.insert_walk(&mut commits)?;
    if pack.object_count() > 0 {
        pack.write(&target.commondir().join("objects/pack"), 0)?;
    }
    Ok(())
}

/// Runs on a thread that is left behind at the timeout, since libgit2 has none for a name lookup.
pub(super) fn over_network(
    root: &Path,
    to: &Destination,
    request: Request,
    timeout: Duration,
) -> Result<Option<Oid>> {
    let (answer, answered) = mpsc::channel();
    let (root, to) = (root.to_owned(), to.clone());
    thread::spawn(move || answer.send(exchange(&root, &to, request)));
    answered.recv_timeout(timeout).context("no answer")?
}

fn exchange(root: &Path, to: &Destination, request: Request) -> Result<Option<Oid>> {
    let repo = Repo::open(root)?;
    let mut remote = repo.raw.find_remote(&to.remote)?;
    let (said, mut refused) = (RefCell::new(Vec::new()), None);
    let mut callbacks = RemoteCallbacks::new();
    callbacks.credentials(login(&repo));
    let mut proxy = ProxyOptions::new();
    proxy.auto();
    match request {
        Request::Tip => {
            let connection = remote.connect_auth(Direction::Fetch, Some(callbacks), Some(proxy))?;
            let head = connection.list()?.iter().find(|head| head.name() == to.branch);
            return Ok(head.map(|head| head.oid()));
        }
        Request::Fetch => {
            let mut options = FetchOptions::new();
            options.remote_callbacks(callbacks).proxy_options(proxy);
            remote.download(&[&to.branch], Some(options.download_tags(AutotagOption::None)))?;
        }
        Request::Push { to: commit, .. } => {
            callbacks.sideband_progress(|text| {
                said.borrow_mut().extend_from_slice(text);
                true
            });
            // A push that the server refuses returns Ok. Only this callback hears of it.
            callbacks.push_update_reference(|_, status| {
                refused = status.map(str::to_owned);
                Ok(())
            });
            let mut options = PushOptions::new();
            options.remote_callbacks(callbacks).proxy_options(proxy);
            match remote.push(&[format!("{commit}:{}", to.branch)], Some(&mut options)) {
                Err(error) if error.code() == ErrorCode::NotFastForward => {
                    bail!(Refusal(gist(error.message())))
                }
                pushed => pushed?,
            }
            drop(options);
            if let Some(status) = refused {
                bail!(Refusal(gist(&format!(
                    "{status}\n{}",
                    String::from_utf8_lossy(&said.borrow())
                ))));
            }
        }
    }
    Ok(None)
}

/// Answers once: libgit2 would offer a wrong password fifteen times, which can lock an account.
fn login(
    repo: &Repo,
) -> impl FnMut(&str, Option<&str>, CredentialType) -> Result<Cred, git2::Error> {
    let mut answered = false;
    move |url, user, wanted| {
        let none = || git2::Error::from_str("no login was accepted");
        if std::mem::replace(&mut answered, true) {
            return Err(none());
        } else if wanted.contains(CredentialType::SSH_KEY) {
            return Cred::ssh_key_from_agent(user.ok_or_else(none)?);
        } else if !url.starts_with("http") || url.contains('\n') {
            return Err(none());
        }
        // Git finds helpers that libgit2 misses: those scoped to a port, and all but the last of
        // several.
        let fill =
            repo.git(&["credential", "fill"]).without_dialogs().input(format!("url={url}\n\n"));
        let filled = fill.text().map_err(|_| none())?;
        let field = |name| filled.lines().find_map(|line| line.strip_prefix(name)).ok_or_else(none);
        Cred::userpass_plaintext(field("username=")?, field("password=")?)
    }
}
