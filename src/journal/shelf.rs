//! Where the runs on one set or project are kept, and how they are named.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{Timelike, Utc};
use etcetera::BaseStrategy;
use serde::Serialize;

use super::log;
use crate::{disk, text};

/// `$XDG_STATE_HOME/evals`. It need not exist yet.
pub fn state_folder() -> Result<PathBuf> {
    let base = etcetera::base_strategy::Xdg::new().ok().and_then(|xdg| xdg.state_dir());
    Ok(base.context("cannot tell where to keep runs; set HOME or XDG_STATE_HOME")?.join("evals"))
}

#[derive(Clone, Debug)]
pub struct Shelf(PathBuf);

impl Shelf {
    /// The shelf for runs of one `kind` on the set or project at `root`.
    pub fn new(state: &Path, kind: &str, root: &Path) -> Self {
        Self(state.join(kind).join(text::fingerprint([&*root.to_string_lossy()], 12)))
    }

    /// The folders of its runs, newest first.
    pub fn runs(&self) -> Vec<PathBuf> {
        unhidden(&self.0).rev().collect()
    }

    /// The folder of the run `id`, on this shelf or another of its kind.
    pub fn find(&self, id: &str) -> Option<PathBuf> {
        let is_id = !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let shelves = std::iter::once(self.0.clone()).chain(unhidden(self.0.parent()?));
        shelves.filter(|_| is_id).map(|shelf| shelf.join(id)).find(|folder| folder.is_dir())
    }

    /// Keeps other `evals` from adding a run until the file is dropped.
    pub fn lock(&self) -> Result<File> {
        let lock = || {
            disk::private_folder(&self.0)?;
            let file = disk::private_file(&self.0.join(".lock"))?;
            file.lock().map(|()| file)
        };
        lock().with_context(|| {
            format!(
                "cannot keep runs in {}; set XDG_STATE_HOME to a folder that you can write to",
                self.0.display()
            )
        })
    }

    /// The place for a file that is about all its runs.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        let folder = self.0.join(".files");
        let made = disk::private_folder(&folder);
        made.with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(folder.join(name))
    }

    /// Makes a run's folder, whole or not at all. The caller holds the [lock](Self::lock).
    pub fn add(&self, _lock: &File, plan: &impl Serialize) -> Result<PathBuf> {
        let add = || -> Result<PathBuf> {
            let draft = self.0.join(".draft");
            if draft.exists() {
                fs::remove_dir_all(&draft)?;
            }
            disk::private_folder(&draft)?;
            log::write_plan(&draft, plan)?;
            let folder =
                std::iter::repeat_with(|| self.0.join(new_id())).find(|folder| !folder.exists());
            let folder = folder.context("no free name")?;
            fs::rename(&draft, &folder)?;
            Ok(folder)
        };
        add().with_context(|| format!("cannot start a run in {}", self.0.display()))
    }
}

fn unhidden(folder: &Path) -> impl DoubleEndedIterator<Item = PathBuf> + use<> {
    disk::children(folder).into_iter().filter(|path| !disk::name(path).starts_with('.'))
}

/// The minute in UTC, then the moment within it in base 36, so that ids sort by age.
fn new_id() -> String {
    let now = Utc::now();
    let millisecond = (now.second() * 1000 + now.timestamp_subsec_millis()).min(59_999);
    let moment = u64::from(millisecond) * 36u64.pow(3) / 60_000;
    let digits = [36 * 36, 36, 1].map(|place| char::from_digit((moment / place % 36) as u32, 36));
    format!("{}-{}", now.format("%Y%m%d-%H%M"), digits.into_iter().flatten().collect::<String>())
}
