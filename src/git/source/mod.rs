//! The repository that a case is taken from. It is only read: what a merge makes stays in memory.

mod file;
mod paths;
mod span;

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use git2::{Blob, ErrorCode, FileMode, Index, Oid, Repository};

pub use file::{File, Opaque, Patch};
pub use span::Span;

use super::address::Address;
use super::content::{Entry, stays_inside};
use super::plumbing;
use super::repo::cause;
use crate::text;

pub struct Source {
    raw: Repository,
    /// The folder that the user named, from the root of the working tree.
    folder: PathBuf,
}

/// All the files of one version.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Snapshot(Oid);

impl Source {
    /// Opens the repository that `folder` lies in.
    pub fn open(folder: &Path) -> Result<Self> {
        const REMEDY: &str = "name the code's repository with --repo DIR";
        let shown = folder.display();
        let real = folder
            .canonicalize()
            .map_err(|error| anyhow!("cannot open {shown} ({error}); {REMEDY}"))?;
        let raw = Repository::discover(&real).map_err(|error| match error.code() {
            ErrorCode::NotFound => anyhow!("{shown} is in no git repository; {REMEDY}"),
            _ => anyhow!(
                "cannot read {shown} ({}); see what `git status` says",
                cause(&error.into())
            ),
        })?;
        // New objects go to the store with the highest priority, and the user's index is never
        // opened.
        raw.odb()?.add_new_mempack_backend(1000)?;
        raw.set_index(&mut Index::new_ext(raw.object_format())?)?;
        let inside = raw.workdir().and_then(|root| real.strip_prefix(root).ok());
        Ok(Self { folder: inside.map(Path::to_owned).unwrap_or_default(), raw })
    }

    /// Whether nothing was ever committed to it.
    pub fn is_empty(&self) -> bool {
        self.raw.references().is_ok_and(|mut references| references.next().is_none())
    }

    /// What its remote calls it, else its folder's name. Never a path, a host or a login.
    pub fn name(&self) -> String {
        let origin = self.raw.find_remote("origin").ok();
        let url = origin.as_ref().map(|origin| String::from_utf8_lossy(origin.url_bytes()));
        let remote = url.and_then(|url| match Address::parse(url.split(['?', '#']).next()?) {
            Address::Folder(path) => Some(path),
            Address::Ssh { path, .. } => Some(path.into()),
            Address::Web(url) | Address::Daemon(url) => Some(url.splitn(4, '/').nth(3)?.into()),
            Address::Helper => None,
        });
        let name = |path: &Path| {
            let mut names = path.iter().rev().map(|name| name.to_string_lossy());
            let name =
                names.find(|name| !matches!(&**name, ".git" | ".bare" | "." | ".." | "/"))?;
            Some(text::one_line(name.trim_end_matches(".git")))
        };
        let name = remote.as_deref().and_then(name).or_else(|| name(self.raw.commondir()));
        name.unwrap_or_else(|| "unnamed".into())
    }

    /// The end of `change` with only the changes of `fix` applied, as a cherry-pick would leave it.
    pub fn with_fix(&self, change: &Span, fix: &Span) -> Result<Snapshot> {
        let [base, ours, theirs] =
            [fix.before, change.after, fix.after].map(|Snapshot(id)| self.raw.find_tree(id));
        let mut merged = self.raw.merge_trees(&base?, &ours?, &theirs?, None)?;
        if merged.has_conflicts() {
            let head = &change.head_name;
            bail!(
                "the fix does not apply cleanly to {head}: it conflicts in {}. Make a commit that \
                 does, and give that to --fix:\n  \
                 git switch --detach {head} && git cherry-pick {}",
                text::excerpt(&plumbing::conflicts(&merged)?.join(", "), 300),
                fix.commits()
            );
        }
        Ok(Snapshot(merged.write_tree_to(&self.raw)?))
    }

    /// Writes the files of `snapshot` under `root`, as git holds them.
    /// Returns the folder there that matches the one which the user named.
    pub fn check_out(&self, snapshot: Snapshot, root: &Path) -> Result<PathBuf> {
        // libgit2's own checkout opens the user's submodules, and fails on them in a bare
        // repository.
        let mut files = Index::new_ext(self.raw.object_format())?;
        files.read_tree(&self.raw.find_tree(snapshot.0)?)?;
        for file in files.iter() {
            let path = Path::new(OsStr::from_bytes(&file.path));
            ensure!(
                stays_inside(path),
                "cannot check out {}: it leaves the folder",
                path.display()
            );
            let place = root.join(path);
            fs::create_dir_all(place.parent().unwrap_or(root))?;
            let blob = || self.blob(file.id, &path.to_string_lossy());
            match Entry::new(file.id, file.mode).mode {
                FileMode::Commit => fs::create_dir(&place)?,
                FileMode::Link => symlink(OsStr::from_bytes(blob()?.content()), &place)?,
                _ => {
                    fs::write(&place, blob()?.content())?;
                    fs::set_permissions(&place, Permissions::from_mode(file.mode & 0o777))?;
                }
            }
        }
        Ok(Some(root.join(&self.folder)).filter(|folder| folder.is_dir()).unwrap_or(root.into()))
    }

    fn blob(&self, id: Oid, path: &str) -> Result<Blob<'_>> {
        self.raw.find_blob(id).ok().with_context(|| {
            format!(
                "the repository lacks a version of {path}; if it is a partial clone, run `git \
                 fetch --refetch --no-filter` there"
            )
        })
    }
}
