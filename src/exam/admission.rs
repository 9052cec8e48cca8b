//! Letting new cases into a set, under its cap and never onto a public remote.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::cases::{self, Case, FOLDER, Set, cap, samples};
use crate::git::{self, Edit, Push};
use crate::results::Ledger;

/// The case files that come and go. Paths are from the set's root.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Admission {
    pub created: Vec<(PathBuf, String)>,
    pub removed: Vec<PathBuf>,
}

impl Admission {
    /// Changes nothing yet. `arrivals` are all of one kind, and `confirmed` are the cases that the
    /// human has agreed, by name, to remove.
    pub fn new(
        set: &Set,
        arrivals: &[&Case],
        confirmed: &[String],
        allow_public: bool,
    ) -> Result<Self> {
        let mut admission = Self::default();
        for case in arrivals {
            let path = Path::new(FOLDER).join(format!("{}.md", case.name));
            ensure!(
                set.root.join(&path).symlink_metadata().is_err(),
                "{} exists, and is never overwritten; pick another topic",
                path.display()
            );
            admission.created.push((path, cases::markdown(case)?));
        }
        let leaving = leaving(set, arrivals, confirmed)?;
        let unconfirmed: Vec<&str> = leaving
            .iter()
            .map(|case| case.name.as_str())
            .filter(|&name| !confirmed.iter().any(|named| named == name))
            .collect();
        if !unconfirmed.is_empty() {
            bail!(
                "the set is full, since the cap is {}, so {} must make room; confirm that with \
                 --displace {}, or give this and every later command a higher --cap",
                set.cap,
                unconfirmed.join(" and "),
                unconfirmed.join(" --displace ")
            );
        }
        for entry in leaving.iter().filter_map(|case| set.entry(&case.name)) {
            ensure!(
                git::holds_unchanged(&set.root, &entry.path),
                "git does not hold {} as it is now, so removing it would lose it; commit it \
                 first, or raise --cap",
                entry.path.display()
            );
            admission.removed.push(entry.path.clone());
        }
        if !arrivals.is_empty() && is_private(set, arrivals.iter().copied()) && !allow_public {
            git::ensure_private(&set.root)?;
        }
        Ok(admission)
    }

    pub fn edits(&self) -> impl Iterator<Item = Edit> {
        let created = self.created.iter().cloned().map(|(path, text)| Edit::Create { path, text });
        created.chain(self.removed.iter().cloned().map(|path| Edit::Remove { path }))
    }
}

/// The cases that must leave for `arrivals`.
/// One that the human `named` goes before others of its kind.
pub fn leaving<'a>(set: &'a Set, arrivals: &[&Case], named: &[String]) -> Result<Vec<&'a Case>> {
    let kind = arrivals.first().map_or(cases::Kind::Missed, |case| case.kind);
    let departures = cap::departures(set.usable(), &Ledger::load(&set.root)?.records());
    cap::displaced(departures, set.cap, (kind, arrivals.len()), named)
}

/// Whether the set, with `others`, holds anything but the samples, which are public already.
pub fn is_private<'a>(set: &'a Set, others: impl IntoIterator<Item = &'a Case>) -> bool {
    set.entries.iter().any(|entry| entry.reading.case.is_none())
        || set.usable().chain(others).any(|case| !samples::contains(case))
}

/// Where a commit that tells of `cases` may be pushed.
pub fn push_rule<'a>(
    set: &'a Set,
    cases: impl IntoIterator<Item = &'a Case>,
    push: bool,
    allow_public: bool,
) -> Push {
    match push {
        false => Push::No,
        true if allow_public || !is_private(set, cases) && !has_private_history(set) => {
            Push::Anywhere
        }
        true => Push::IfPrivate,
    }
}

/// Whether the commits still to be pushed hold a file that is gone from the set, and was no sample.
fn has_private_history(set: &Set) -> bool {
    let is_harmless = |path: &PathBuf| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_current = set.entries.iter().any(|entry| entry.path == *path);
        is_current
            || samples::has_name(&name)
            || ["readme", "results", ".gitignore"].contains(&&*name.to_lowercase())
    };
    !git::unpushed_paths(&set.root).is_ok_and(|paths| paths.iter().all(is_harmless))
}
