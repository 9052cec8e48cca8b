//! The set: a folder of case files, read under the cap.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::{Case, Content, Problem, Reading, cap, fields};
use crate::text;

/// The folder of a set that holds its cases and RESULTS.md.
pub const FOLDER: &str = "strict-reviewer";

#[derive(Debug)]
pub struct Set {
    /// The root of the set's repository.
    pub root: PathBuf,
    pub cap: usize,
    /// By name.
    pub entries: Vec<Entry>,
}

/// One file that is, or was meant to be, a case.
#[derive(Debug)]
pub struct Entry {
    pub name: String,
    /// From the set's root.
    pub path: PathBuf,
    pub reading: Reading,
    /// Usable, but left out of exams because the set holds more than its cap.
    pub is_over_cap: bool,
}

impl Set {
    /// The real path of the set at `root`, or an error that says how to get a set.
    pub fn locate(root: &Path) -> Result<PathBuf> {
        let shown = root.display();
        if root.join(FOLDER).is_dir() {
            return root.canonicalize().with_context(|| format!("cannot open the set at {shown}"));
        }
        if root.ends_with(FOLDER) && root.is_dir() {
            bail!("{shown} is a set's folder of cases; give --set the folder above it");
        }
        bail!(
            "there is no set at {shown} (it has no {FOLDER}/ folder)\n\
             Clone yours:\n  gh repo clone johnviklund/j-skills-evals ~/.agents/j-skills-evals\n\
             or start your own:\n  evals init\n\
             or name another with --set DIR."
        )
    }

    pub fn load(root: &Path, cap: usize) -> Result<Self> {
        let root = Self::locate(root)?;
        let folder = root.join(FOLDER);
        let unreadable = || format!("cannot read {}", folder.display());
        let files = fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let files = files.with_context(unreadable)?.into_par_iter();
        let entries = files.filter_map(|file| Entry::read(&file.path())).collect();
        let mut set = Self { root, cap, entries };
        set.flag_copies();
        set.entries.sort_by(|a, b| a.name.cmp(&b.name));
        set.flag_overflow();
        Ok(set)
    }

    /// Every usable case, over the cap or not.
    pub fn usable(&self) -> impl Iterator<Item = &Case> {
        self.entries.iter().filter_map(|entry| entry.reading.case.as_ref())
    }

    /// The cases that an exam runs.
    pub fn current(&self) -> impl Iterator<Item = &Case> {
        self.entries
            .iter()
            .filter(|entry| !entry.is_over_cap)
            .filter_map(|entry| entry.reading.case.as_ref())
    }

    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// A copy or a link would count one case twice.
    fn flag_copies(&mut self) {
        // The original has the shortest name: "x", not "x copy" or "x (1)".
        let is_link = |entry: &Entry| self.root.join(&entry.path).is_symlink();
        self.entries
            .sort_by_cached_key(|entry| (is_link(entry), entry.name.len(), entry.path.clone()));
        let (mut names, mut originals, mut copies) = (HashMap::new(), HashMap::new(), Vec::new());
        for (at, entry) in self.entries.iter().enumerate() {
            let Some(case) = &entry.reading.case else { continue };
            let (original, title) =
                *originals.entry(Content(case)).or_insert((&entry.path, &case.title));
            let namesake = *names.entry(&entry.name).or_insert(&entry.path);
            if *namesake != entry.path {
                let why = format!("{} has the same name; rename one", namesake.display());
                copies.push((at, why, true));
            } else if *original != entry.path {
                let why = format!("this is a copy of {}; remove one", original.display());
                copies.push((at, why, *title == case.title));
            }
        }
        for (at, why, is_skipped) in copies {
            let Entry { name, reading, .. } = &mut self.entries[at];
            match is_skipped {
                true => *reading = Reading::skipped(name, why),
                false => reading.problems.insert(0, Problem::at(0, why)),
            }
        }
    }

    fn flag_overflow(&mut self) {
        let mut usable: Vec<&Case> = self.usable().collect();
        let (total, cap) = (usable.len(), self.cap);
        usable.sort_by(|a, b| cap::precedence(a, b));
        let mut over: Vec<String> = usable.iter().skip(cap).map(|case| case.name.clone()).collect();
        over.sort();
        for entry in &mut self.entries {
            if entry.reading.case.is_some() && over.binary_search(&entry.name).is_ok() {
                entry.is_over_cap = true;
                let why = format!(
                    "the set holds {total} cases and the cap is {cap}, so this one is not run; \
                     remove a case, or raise --cap"
                );
                entry.reading.problems.insert(0, Problem::at(0, why));
            }
        }
    }
}

impl Entry {
    /// `None` for a file that no one meant as a case.
    fn read(file: &Path) -> Option<Self> {
        let file_name = file.file_name()?.to_string_lossy();
        let (name, extension) = file_name.rsplit_once('.').unwrap_or((&file_name, ""));
        let lower = name.to_lowercase();
        let is_backup = name.starts_with(['.', '#', '~'])
            || [".bak", ".orig", ".old", ".backup", "~"].iter().any(|end| lower.ends_with(end))
            || ["conflicted copy", ".sync-conflict-"].iter().any(|mark| lower.contains(mark));
        if is_backup || lower == "results" || lower == "readme" || file.is_dir() {
            return None;
        }
        let reading = match extension.to_lowercase().as_str() {
            "md" => match text::read(file, text::FILE_LIMIT) {
                Ok(text) => Reading::new(name, &text),
                Err(_) if !file.exists() => {
                    Reading::skipped(name, "this link leads nowhere; mend or remove it".into())
                }
                Err(error) => Reading::skipped(name, format!("cannot be read: {error}")),
            },
            "markdown" | "txt" | "" if fields::kind(name).is_some() => {
                Reading::skipped(name, "only .md files are read; rename it to end in .md".into())
            }
            _ => return None,
        };
        let path = Path::new(FOLDER).join(file.file_name()?);
        Some(Self { name: text::one_line(name), path, reading, is_over_cap: false })
    }
}
