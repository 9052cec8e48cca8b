//! A repository with a working tree, under the settings that git itself would use.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use git2::{Config, ErrorCode, Oid, Repository, RepositoryOpenFlags, RepositoryState, Tree};

use super::command::{Git, gist};
use super::concern::Concern;
use super::plumbing;

/// Marks the demo's repository, which takes no setting from outside itself.
pub(super) const PRACTICE: &str = "evals.practice";

pub(super) struct Repo {
    pub raw: Repository,
    pub config: Config,
    /// With no symlink in it.
    pub root: PathBuf,
    /// Held while it is our turn to publish.
    pub lock: Option<File>,
}

impl Repo {
    /// Opens the repository whose root is `root`. It looks neither upward nor at `GIT_DIR`.
    pub fn open(root: &Path) -> Result<Self, Concern> {
        if root.join(".git").symlink_metadata().is_err() {
            return Err(Concern::NoRepository);
        }
        Self::load(root).map_err(|error| Concern::Unreadable(cause(&error)))
    }

    /// Opens the repository that `path` lies in. Never for the set.
    pub fn around(path: &Path) -> Result<Option<Self>> {
        match path.ancestors().map(Self::open).find(|r| !matches!(r, Err(Concern::NoRepository))) {
            Some(Err(Concern::Unreadable(why))) => anyhow::bail!("git cannot read it: {why}"),
            found => Ok(found.and_then(Result::ok)),
        }
    }

    fn load(root: &Path) -> Result<Self> {
        let root = root.canonicalize()?;
        let raw = Repository::open_ext(&root, RepositoryOpenFlags::NO_SEARCH, [] as [&Path; 0])?;
        let workdir = raw.workdir().context("it is a bare repository")?;
        ensure!(workdir.canonicalize()? == root, "its core.worktree names another folder");
        let own = Config::open(&raw.commondir().join("config"))?;
        if own.get_bool(PRACTICE).unwrap_or(false) {
            raw.set_config(&own)?;
        } else if let Ok(listing) = Git::at(&root).args(["config", "--list", "-z"]).text() {
            // libgit2 misses GIT_CONFIG_* and some includes, and with them a hook or a rewritten
            // address.
            raw.set_config(&Config::create_from_str(&config_file(&listing))?)?;
        }
        let config = raw.config()?.snapshot()?;
        Ok(Self { raw, config, root, lock: None })
    }

    pub fn git(&self, args: &[&str]) -> Git {
        let lock = self.lock.as_ref().and_then(|lock| lock.try_clone().ok());
        Git::at(&self.root).holding(lock).args(args)
    }

    /// Our own folder inside `.git`, where `git status` sees nothing.
    pub fn private_folder(&self) -> PathBuf {
        self.raw.path().join("evals")
    }

    pub fn setting(&self, key: &str) -> Option<String> {
        self.config.get_string(key).ok().filter(|value| !value.is_empty())
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.config.get_bool(key).unwrap_or_else(|error| error.code() != ErrorCode::NotFound)
    }

    /// The full name of the branch that is checked out, though it may have no commit yet.
    pub fn branch(&self) -> Option<String> {
        let head = self.raw.find_reference("HEAD").ok()?;
        head.symbolic_target().ok()?.map(str::to_owned)
    }

    pub fn head(&self) -> Result<Option<Oid>> {
        match self.raw.head() {
            Err(error) if error.code() == ErrorCode::UnbornBranch => Ok(None),
            head => Ok(head?.target()),
        }
    }

    /// The tree of `commit`, or the empty one.
    pub fn tree(&self, commit: Option<Oid>) -> Result<Tree<'_>> {
        Ok(match commit {
            Some(commit) => self.raw.find_commit(commit)?.tree()?,
            None => self.raw.find_tree(self.raw.treebuilder(None)?.write()?)?,
        })
    }

    /// Whether `commit` is `tip` or in its history. Every history holds no commit.
    pub fn reaches(&self, tip: Option<Oid>, commit: Option<Oid>) -> bool {
        let Some(commit) = commit else { return true };
        tip.is_some_and(|tip| plumbing::reaches(&self.raw, tip, commit))
    }

    /// Everything that keeps us from committing.
    pub fn obstacles(&self) -> Vec<Concern> {
        use RepositoryState::*;
        let position = match self.raw.state() {
            Clean => self.branch().is_none().then_some(Concern::Detached),
            Merge => Some(Concern::InProgress("merge")),
            Revert | RevertSequence => Some(Concern::InProgress("revert")),
            CherryPick | CherryPickSequence => Some(Concern::InProgress("cherry-pick")),
            Bisect => Some(Concern::InProgress("bisect")),
            ApplyMailbox => Some(Concern::InProgress("am")),
            _ => Some(Concern::InProgress("rebase")),
        };
        let nameless =
            self.raw.author_from_env().is_err() || self.raw.committer_from_env().is_err();
        position.into_iter().chain(nameless.then_some(Concern::NoIdentity)).collect()
    }

    /// Whether git would run one of these hooks. libgit2 runs none.
    pub fn has_hook(&self, names: &[&str]) -> bool {
        let folder = match self.config.get_path("core.hooksPath") {
            Ok(path) => self.root.join(path),
            Err(_) => self.raw.commondir().join("hooks"),
        };
        holds_hook(&folder, names) || count_settings(&self.config, r"^hook\.") > 0
    }
}

pub(super) fn holds_hook(folder: &Path, names: &[&str]) -> bool {
    let mut files = names.iter().filter_map(|name| folder.join(name).metadata().ok());
    files.any(|file| file.permissions().mode() & 0o111 != 0)
}

/// How many values are set under the keys that `pattern` matches.
pub(super) fn count_settings(config: &Config, pattern: &str) -> usize {
    let mut count = 0;
    let _ = config.entries(Some(pattern)).and_then(|entries| entries.for_each(|_| count += 1));
    count
}

/// An error and its causes on one line, without libgit2's class and code numbers.
pub(super) fn cause(error: &anyhow::Error) -> String {
    let told = error.chain().map(|link| match link.downcast_ref::<git2::Error>() {
        Some(error) => gist(error.message()),
        None => link.to_string(),
    });
    crate::text::one_line(&told.collect::<Vec<_>>().join(": "))
}

/// Turns the output of `git config --list -z` back into one file, with the includes already in it.
fn config_file(listing: &str) -> String {
    let quoted = |text: &str| {
        format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
    };
    let entry = |entry: &str| {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
        let (scope, name) = key.rsplit_once('.')?;
        let header = match scope.split_once('.') {
            Some((section, subsection)) => format!("{section} {}", quoted(subsection)),
            None => scope.to_owned(),
        };
        (!key.starts_with("include")).then(|| format!("[{header}]\n{name} = {}\n", quoted(value)))
    };
    listing.split('\0').filter_map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_setting_that_git_lists_reads_back_equal() {
        let (key, value) = (r#"url.https://a.b/"c\.insteadof"#, " x # \"y\" \\n ;\n\tz\\");
        let listing = format!("{key}\n{value}\0commit.gpgsign\0user.name\n\0");
        let config = Config::create_from_str(&config_file(&listing)).unwrap();
        assert_eq!(config.get_string(key).unwrap(), value);
        assert_eq!(config.get_bool("commit.gpgsign"), Ok(true));
        assert_eq!(config.get_string("user.name").unwrap(), "");
    }
}
