//! What may keep a result from its remote, each with what will happen and the remedy.

use std::fmt;
use std::path::Path;

use regex_lite::Captures;

use crate::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Concern {
    NoRepository,
    /// Holds the cause.
    Unreadable(String),
    NoCommits,
    NoIdentity,
    Detached,
    /// Holds the git command, such as `rebase`.
    InProgress(&'static str),
    NoRemote,
    /// None is called `origin`, and the branch names none.
    SeveralRemotes,
    /// Holds the cause.
    Unreachable(String),
    /// Holds the remote branch, such as `origin/main`.
    Behind(String),
    Unpushed(usize),
    /// Holds the address that anyone can read.
    Public(String),
    /// The remote could not be asked whether it is public. Holds the cause.
    MaybePublic(String),
}

impl fmt::Display for Concern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNCOMMITTED: &str = "so files are written but not committed";
        const UNPUSHED: &str = "so commits are not pushed";
        const OVERRIDE: &str =
            "pass --allow-public if its server is open only inside a private network";
        let sentence = match self {
            Self::NoRepository => {
                format!("The folder is not a git repository, {UNCOMMITTED}; run `git init`.")
            }
            Self::Unreadable(why) => format!(
                "The repository cannot be read ({why}), {UNCOMMITTED}; see what `git status` says."
            ),
            Self::NoCommits => "The repository has no commits yet, and only the files that evals \
                writes will be committed; `git add` and `git commit` the rest."
                .into(),
            Self::NoIdentity => format!(
                "Git does not know who you are, {UNCOMMITTED}; run `git config --global user.name \
                 NAME` and `git config --global user.email EMAIL`."
            ),
            Self::Detached => format!("HEAD is detached, {UNCOMMITTED}; run `git switch BRANCH`."),
            Self::InProgress(command) => {
                let abort = if *command == "bisect" { "reset" } else { "--abort" };
                format!(
                    "A git {command} is in progress, {UNCOMMITTED}; finish it, or run \
                     `git {command} {abort}`."
                )
            }
            Self::NoRemote => format!(
                "The repository has no remote, {UNPUSHED}; add a private one with \
                 `git remote add origin URL`."
            ),
            Self::SeveralRemotes => format!(
                "The branch names none of the repository's remotes, {UNPUSHED}; choose one with \
                 `git config remote.pushDefault NAME`."
            ),
            Self::Unreachable(why) => format!(
                "The remote cannot be reached ({why}), {UNPUSHED} until it can; check the network, \
                 and your login with `git fetch`."
            ),
            Self::Behind(branch) => format!(
                "This copy is behind {branch}, and catches up at the next push; run `git pull` to \
                 have the newest files now."
            ),
            Self::Unpushed(commits) => format!(
                "This copy has {}, which the next push takes along; `git log` shows them.",
                text::count(*commits, "unpushed commit")
            ),
            Self::Public(address) => format!(
                "The remote is public (anyone can read {address}), so nothing private is sent to \
                 it; make it private, or {OVERRIDE}."
            ),
            Self::MaybePublic(why) => format!(
                "The remote cannot be reached to check that it is private ({why}), {UNPUSHED} \
                 until it can; check the network, or {OVERRIDE}."
            ),
        };
        f.write_str(&text::one_line(&sentence))
    }
}

impl std::error::Error for Concern {}

/// `remedy`, with its git commands addressed to the repository at `root`: people stand in another.
pub fn addressed(remedy: impl fmt::Display, root: &Path) -> String {
    let root = text::quoted(root);
    let address = |found: &Captures| match &found[1] {
        "config --global" | "commit` failed" => found[0].to_owned(),
        rest => format!("`git -C {root} {rest}"),
    };
    let command = text::pattern(r"`git (config --global|commit` failed|\w)");
    command.replace_all(&remedy.to_string(), address).into_owned()
}
