//! New repositories: a user's own set, and the demo's.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use git2::{Config, Repository, RepositoryInitOptions, StatusOptions};

use super::concern::Concern;
use super::edit::Publication;
use super::index::stage;
use super::publish::{Published, Push, UNCOMMITTED, publish, stalled};
use super::repo::{PRACTICE, Repo};
use super::turn::Turn;

/// Makes `root` a repository on branch main, with everything in it committed.
pub fn init(root: &Path, message: &str) -> Result<Published> {
    if !root.join(".git").exists() {
        create(root, &mut RepositoryInitOptions::new())?;
    }
    let turn = Turn::take(Repo::open(root)?)?;
    let name = root.display();
    ensure!(turn.repo.head()?.is_none(), "{name} is a repository already; choose another folder");
    let by_hand = "Then run `git add --all` and `git commit`.";
    let outcome = match turn.repo.obstacles().first() {
        Some(obstacle) => Published::Stalled { reason: obstacle.to_string() },
        None => match commit_everything(&turn.repo, message) {
            Ok(()) => Published::Committed { why: Some(Concern::NoRemote) },
            Err(error) => stalled(UNCOMMITTED, &error),
        },
    };
    Ok(match outcome {
        Published::Stalled { reason } => {
            Published::Stalled { reason: format!("{reason} {by_hand}") }
        }
        outcome => outcome,
    })
}

/// Makes `root` a repository that is pushed to a new bare `remote`, and that none of the user's
/// hooks, signing or other settings reach, now or later.
pub fn init_practice(root: &Path, remote: &Path) -> Result<()> {
    let options = || {
        let mut options = RepositoryInitOptions::new();
        options.external_template(false);
        options
    };
    let remote = create(remote, options().bare(true))?.path().canonicalize()?;
    let mut config = Config::open(&create(root, &mut options())?.path().join("config"))?;
    for (key, value) in [
        (PRACTICE, "true"),
        ("user.name", "evals demo"),
        ("user.email", "demo@evals.invalid"),
        // These two have defaults in the user's home.
        ("core.excludesFile", "/dev/null"),
        ("core.attributesFile", "/dev/null"),
        ("remote.origin.url", remote.to_str().context("the remote's path is not UTF-8")?),
        ("remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"),
        ("branch.main.remote", "origin"),
        ("branch.main.merge", "refs/heads/main"),
    ] {
        config.set_str(key, value)?;
    }
    let message = "Start the practice set".to_owned();
    commit_everything(&Turn::take(Repo::open(root)?)?.repo, &message)?;
    match publish(root, &Publication { message, edits: Vec::new() }, Push::Anywhere)? {
        Published::Stalled { reason } => bail!(reason),
        _ => Ok(()),
    }
}

fn create(path: &Path, options: &mut RepositoryInitOptions) -> Result<Repository> {
    Repository::init_opts(path, options.no_reinit(true).initial_head("main")?)
        .with_context(|| format!("cannot create a repository in {}", path.display()))
}

fn commit_everything(repo: &Repo, message: &str) -> Result<()> {
    let mut options = StatusOptions::new();
    options.include_untracked(true).recurse_untracked_dirs(true).update_index(false);
    let files = repo.raw.statuses(Some(&mut options))?;
    let tree = repo.edit_index(|index| {
        for file in files.iter() {
            let path = Path::new(OsStr::from_bytes(file.path_bytes()));
            stage(index, path, repo.add(path).with_context(|| path.display().to_string())?)?;
        }
        Ok(index.write_tree_to(&repo.raw)?)
    })?;
    repo.commit_tree(message, None, &repo.raw.find_tree(tree)?)
}
