//! The `-- PATH...` that narrows a diff.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use git2::{Pathspec, PathspecFlags};

use super::{File, Source};

impl Source {
    /// For each of `files`, whether `paths` choose it. A path is a file, a folder or a glob, and
    /// `:!` before it excludes. One that matches no file is an error, since it is likely a typing
    /// mistake.
    pub fn chosen(&self, files: &[File], paths: &[String]) -> Result<Vec<bool>> {
        let (excluded, included): (Vec<_>, Vec<_>) =
            paths.iter().partition(|path| exclusion(path).is_some());
        let mut chosen = vec![included.is_empty(); files.len()];
        for path in included.into_iter().chain(excluded) {
            let bare = exclusion(path).unwrap_or(path);
            let found = self
                .readings(bare)
                .map(|path| matches(files, &path))
                .find(|found| !found.is_empty());
            let found = found.with_context(|| {
                format!(
                    "the range changes nothing in {bare}; `git diff --stat` on it lists the paths"
                )
            })?;
            found.into_iter().for_each(|at| chosen[at] = exclusion(path).is_none());
        }
        Ok(chosen)
    }

    /// What `path` may mean, from the root: as `git -C DIR` reads it, as `git diff` prints it, or
    /// as the shell completes it.
    fn readings(&self, path: &str) -> impl Iterator<Item = PathBuf> {
        let completed = std::path::absolute(path).ok().and_then(|path| {
            let real = path.canonicalize().unwrap_or(path);
            Some(real.strip_prefix(self.raw.workdir()?).ok()?.to_owned())
        });
        [self.folder.join(path), path.into()]
            .into_iter()
            .chain(completed)
            .filter_map(|path| normal(&path))
    }
}

fn exclusion(path: &str) -> Option<&str> {
    [":!", ":^", ":(exclude)"].iter().find_map(|magic| path.strip_prefix(magic))
}

/// `path` without `.` and `..`, unless it leads out of the repository.
fn normal(path: &Path) -> Option<PathBuf> {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => normal.push(name),
            Component::CurDir => {}
            Component::ParentDir if normal.pop() => {}
            _ => return None,
        }
    }
    Some(normal)
}

/// The positions of the files that `pattern` names, by either of their names.
fn matches(files: &[File], pattern: &Path) -> Vec<usize> {
    let glob = Pathspec::new([pattern]).ok();
    let is_match = |path: &str| {
        let path = Path::new(path);
        path.starts_with(pattern)
            || glob.as_ref().is_some_and(|glob| glob.matches_path(path, PathspecFlags::DEFAULT))
    };
    (0..files.len()).filter(|&at| files[at].paths().into_iter().any(is_match)).collect()
}
