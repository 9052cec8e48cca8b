//! What an agent did to its copy. Only files are compared: the copy's own `.git` and ignore files
//! are the agent's to change, so neither is asked.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Layers, tree};
use crate::git;

/// The largest file whose changes are spelled out, and the most that all of them may come to.
const FILE_LIMIT: u64 = 1 << 20;
const TOTAL_LIMIT: usize = 8 << 20;
/// The same for new files that the project ignores, most of which are a build's.
const IGNORED_FILE_LIMIT: u64 = 32 << 10;
const IGNORED_TOTAL_LIMIT: usize = 128 << 10;
/// The most ignored files that are listed of one folder, and of all.
const FEW: usize = 30;
const IGNORED_FILES: usize = 200;

/// Journals store it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub path: String,
    /// Such as "added" or "changed, executable".
    pub kind: String,
    /// `None` for a file that is not text, or too large.
    pub hunks: Option<String>,
}

impl Layers {
    /// By path, and then the new files that the project ignores.
    pub fn changes(&self, copy: &Path) -> Vec<Change> {
        let layers = [&self.project].into_iter().chain(&self.above);
        let laid = |layer: &PathBuf| {
            let paths = tree::walk(layer, |_| true).into_iter();
            paths.map(|path| (path.clone(), layer.join(path))).collect::<Vec<_>>()
        };
        let before: HashMap<PathBuf, PathBuf> = layers.flat_map(laid).collect();
        let known: HashSet<&Path> = before.keys().flat_map(|path| path.ancestors()).collect();
        let is_ignored = git::ignorer(&self.project);
        let mut passed_over = Vec::new();
        let enters = |folder: &Path| {
            let enters = known.contains(folder) || !is_ignored(&folder.join(""));
            passed_over.extend((!enters).then(|| folder.to_owned()));
            enters
        };
        let found = if copy.is_symlink() { Vec::new() } else { tree::walk(copy, enters) };
        let is_work = |path: &PathBuf| known.contains(&**path) || !is_ignored(path);
        let (after, loose): (HashSet<PathBuf>, _) = found.into_iter().partition(is_work);

        let differing = |path: &PathBuf| {
            let old = before.get(path).cloned().and_then(Version::at);
            let new = after.contains(path).then(|| copy.join(path)).and_then(Version::at);
            let verb = match (&old, &new) {
                (Some(old), Some(new)) if old.is_like(new).unwrap_or(false) => return None,
                (Some(_), Some(_)) => "changed",
                (None, _) => "added",
                (_, None) => "deleted",
            };
            Some((path.clone(), verb, old, new))
        };
        let paths: HashSet<&PathBuf> = before.keys().chain(&after).collect();
        let mut differing: Vec<_> =
            Vec::from_iter(paths).into_par_iter().filter_map(differing).collect();
        differing.sort_by(|a, b| a.0.cmp(&b.0));

        let (mut changes, mut room) = (Vec::new(), TOTAL_LIMIT);
        for (path, verb, old, new) in differing {
            let content = |it: &Option<Version>| it.as_ref().map_or(Some(vec![]), Version::content);
            let hunks = (room > 0).then(|| git::hunks(&content(&old)?, &content(&new)?)).flatten();
            room = room.saturating_sub(hunks.as_ref().map_or(0, String::len));
            let kind = format!("{verb}{}", new.map_or("", |new| new.nature()));
            changes.push(Change { path: path.to_string_lossy().into_owned(), kind, hunks });
        }
        changes.extend(ignored(copy, loose.into_iter().collect(), passed_over));
        changes
    }
}

/// The `loose` files and those in `folders`. Where there are many, one entry stands for them.
fn ignored(copy: &Path, mut loose: BTreeSet<PathBuf>, folders: Vec<PathBuf>) -> Vec<Change> {
    let mut crowded = BTreeSet::new();
    for folder in folders {
        let (files, is_all) = tree::shallowest(&copy.join(&folder), FEW);
        loose.extend(files.iter().map(|file| folder.join(file)));
        crowded.extend((!is_all).then_some(folder));
    }
    let mut by_folder: BTreeMap<&Path, Vec<&PathBuf>> = BTreeMap::new();
    for path in &loose {
        by_folder.entry(path.parent().unwrap_or(path)).or_default().push(path);
    }
    // What was asked for is likelier to stand alone than what a tool left behind.
    let mut groups: Vec<_> = by_folder.into_iter().collect();
    groups.sort_by_key(|(_, paths)| paths.len());
    let (mut changes, mut room) = (Vec::new(), IGNORED_TOTAL_LIMIT);
    for (folder, paths) in groups {
        if paths.len() > FEW || changes.len() + paths.len() > IGNORED_FILES {
            crowded.insert(folder.to_owned());
            continue;
        }
        for (path, new) in
            paths.into_iter().filter_map(|it| Some((it, Version::at(copy.join(it))?)))
        {
            let is_shown = room > 0 && new.1.len() <= IGNORED_FILE_LIMIT;
            let hunks = is_shown.then(|| git::hunks(&[], &new.content()?)).flatten();
            room = room.saturating_sub(hunks.as_ref().map_or(0, String::len));
            let kind = format!("added{}, ignored by git", new.nature());
            changes.push(Change { path: path.to_string_lossy().into_owned(), kind, hunks });
        }
    }
    changes.extend(crowded.iter().map(|folder| Change {
        path: folder.join("*").to_string_lossy().into_owned(),
        kind: "added, ignored by git, too many to list".into(),
        hunks: None,
    }));
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    changes
}

/// A file on one side.
struct Version(PathBuf, Metadata);

impl Version {
    fn at(path: PathBuf) -> Option<Self> {
        path.symlink_metadata().ok().map(|metadata| Self(path, metadata))
    }

    fn nature(&self) -> &'static str {
        match &self.1 {
            link if link.is_symlink() => ", a link",
            other if !other.is_file() => ", not a regular file",
            file if file.mode() & 0o100 != 0 => ", executable",
            _ => "",
        }
    }

    /// A link's is where it points, since what it points at may be anything of the user's.
    fn content(&self) -> Option<Vec<u8>> {
        match self.1.is_file() {
            true => (self.1.len() <= FILE_LIMIT).then(|| fs::read(&self.0).ok())?,
            false => Some(fs::read_link(&self.0).ok()?.into_os_string().into_vec()),
        }
    }

    fn is_like(&self, other: &Self) -> io::Result<bool> {
        if self.nature() != other.nature() || self.1.len() != other.1.len() {
            return Ok(false);
        } else if !self.1.is_file() {
            return Ok(self.content() == other.content());
        }
        let [mut ours, mut theirs] =
            [File::open(&self.0)?, File::open(&other.0)?].map(BufReader::new);
        loop {
            let (a, b) = (ours.fill_buf()?, theirs.fill_buf()?);
            let length = a.len().min(b.len());
            if length == 0 || a[..length] != b[..length] {
                return Ok(a.is_empty() && b.is_empty());
            }
            ours.consume(length);
            theirs.consume(length);
        }
    }
}
