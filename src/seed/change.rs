//! A change as a case shows it: the files in its diff, and those that are left out.

use anyhow::{Result, ensure};

use crate::cases;
use crate::cases::diff::{self, Line};
use crate::git::source::{File, Opaque, Patch, Source, Span};
use crate::text;

/// Lock files that do not end in `.lock`.
const LOCK_FILES: [&str; 8] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "packages.lock.json",
    "Package.resolved",
    ".terraform.lock.hcl",
    "go.sum",
    "go.work.sum",
];

pub struct Change {
    pub span: Span,
    pub shown: Vec<(File, Patch)>,
    pub left_out: Vec<(String, Omission)>,
}

/// Why a changed file is not in the diff.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Omission {
    /// By `-- PATH...`.
    Unchosen,
    Lock,
    /// `.workflow/` holds plans and reviews, which can tell of the defect.
    Workflow,
    Opaque(Opaque),
}

impl Omission {
    /// What the file is, where that can be said without reading it.
    pub fn nature(self) -> Option<&'static str> {
        Some(match self {
            Self::Unchosen => return None,
            Self::Lock => "a lock file",
            Self::Workflow => "working notes",
            Self::Opaque(Opaque::Binary) => "a binary file",
            Self::Opaque(Opaque::NotUtf8) => "text that is not UTF-8",
            Self::Opaque(Opaque::TooLarge) => "a very large file",
            Self::Opaque(Opaque::Submodule) => "a submodule",
            Self::Opaque(Opaque::OddName) => "a file with an unprintable name",
        })
    }
}

impl Change {
    /// The diff of `range`, narrowed to `paths` if there are any.
    pub fn read(source: &Source, range: &str, paths: &[String]) -> Result<Self> {
        let span = source.span(range)?;
        let files = source.files(span.before, span.after)?;
        ensure!(!files.is_empty(), "{range} changes no file; give --range the commits of a change");
        let chosen = source.chosen(&files, paths)?;
        let change = Self::of(source, span, files.into_iter().zip(chosen))?;
        let left_out = change.left_out.iter().map(|(path, _)| path.as_str()).collect::<Vec<_>>();
        let but = match left_out.is_empty() {
            true => String::new(),
            false => format!(" (left out: {})", text::excerpt(&left_out.join(", "), 200)),
        };
        ensure!(
            diff::lines(&change.diff()).iter().any(Line::is_change),
            "{range} changes no line that a diff can show{but}; give a range and paths that \
             change code"
        );
        Ok(change)
    }

    /// Shows each of `files` that is chosen, if a case may hold it.
    pub(super) fn of(
        source: &Source,
        span: Span,
        files: impl Iterator<Item = (File, bool)>,
    ) -> Result<Self> {
        let mut change = Self { span, shown: Vec::new(), left_out: Vec::new() };
        for (file, is_chosen) in files {
            let patch = match file.paths().into_iter().find_map(omission_by_name) {
                Some(why) => Err(why),
                None if is_chosen => source.patch(&file)?.map_err(Omission::Opaque),
                None => Err(Omission::Unchosen),
            };
            match patch {
                Ok(patch) => change.shown.push((file, patch)),
                Err(why) => change.left_out.push((file.path, why)),
            }
        }
        Ok(change)
    }

    pub fn diff(&self) -> String {
        self.shown.iter().map(|(_, patch)| patch.diff.as_str()).collect()
    }
}

fn omission_by_name(path: &str) -> Option<Omission> {
    let name = text::base_name(path);
    if cases::is_workflow_file(path) {
        return Some(Omission::Workflow);
    }
    let is_lock = LOCK_FILES.contains(&name)
        || [".lock", ".lockb", ".lockfile"].iter().any(|end| name.ends_with(end));
    is_lock.then_some(Omission::Lock)
}
