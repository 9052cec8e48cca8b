//! What can follow a pattern: promoting a skill's patterns to a workflow, and committing them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pattern::{link, split_title};
use crate::git::{self, Edit, Publication, Published, Push};
use crate::skills::files::{self, PatternRow, Project, Skill};
use crate::text::{self, count};

const FEWEST_PATTERNS: usize = 3;
/// How a workflow of ours is told from one that a person wrote.
const MARK: &str =
    "<!-- Written by `evals skill crystallize --promote`. Remove this line to keep edits. -->";

/// Journals store it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finish {
    pub promote: bool,
    pub commit: bool,
}

impl Finish {
    /// Fails before anything is paid for, if it could not be done with `more` patterns than there are.
    pub fn ensure_possible(self, project: &Project, skill: &Skill, more: usize) -> Result<()> {
        if self.promote {
            let (patterns, file) =
                (project.patterns(skill)?.len(), project.root.join(skill.workflow()));
            ensure!(
                patterns + more >= FEWEST_PATTERNS,
                "{} has {}, and --promote takes {FEWEST_PATTERNS}; crystallize without it first",
                skill.name,
                count(patterns, "pattern")
            );
            let is_ours = || text::read(&file, text::FILE_LIMIT).is_ok_and(|it| it.contains(MARK));
            ensure!(
                file.symlink_metadata().is_err() || is_ours(),
                "{} was written or taken over by someone else; rename it",
                file.display()
            );
            files::ensure_writable(&file)?;
        }
        if self.commit {
            in_repository(&project.root, &skill.file())?;
        }
        Ok(())
    }

    /// For `pattern`, which is in place. It is safe to repeat.
    pub fn carry_out(self, project: &Project, skill: &Skill, pattern: &PatternRow) -> Result<()> {
        self.ensure_possible(project, skill, 0)?;
        let (root, patterns) = (&project.root, project.patterns(skill)?);
        if self.promote {
            files::replace(&root.join(skill.workflow()), &workflow(root, skill, &patterns)?)?;
        }
        if self.commit {
            // SKILL.md links every pattern, so none may be left behind.
            let paths = patterns.into_iter().map(|pattern| pattern.path).chain([skill.file()]);
            let message = format!(
                "Add the pattern {} to the {} skill",
                pattern.name(),
                text::one_line(&skill.name)
            );
            commit(root, paths.chain(self.promote.then(|| skill.workflow())), message)?;
        }
        Ok(())
    }
}

fn workflow(root: &Path, skill: &Skill, patterns: &[PatternRow]) -> Result<String> {
    let from_here = |path: &Path| Path::new("../..").join(path);
    let description =
        skill.trigger.clone().unwrap_or(format!("The workflow of the {} skill", skill.name));
    let mut workflow = format!(
        "---\ndescription: {}\n---\n{MARK}\n\n# {}\n\n1. Read {}.\n\
         2. Take the steps of the pattern below that fits the task.\n\
         3. Where none fits, go by the skill alone.\n",
        Value::from(text::one_line(&description)),
        text::escape(&skill.name, "`*"),
        link("the skill", &from_here(&skill.file())),
    );
    for PatternRow { path, title, .. } in patterns {
        let text = text::read(&root.join(path), text::FILE_LIMIT);
        let text = text.with_context(|| format!("cannot read {}", path.display()))?;
        workflow +=
            &format!("\n## {}\n\n{}\n", link(title, &from_here(path)), split_title(&text).1.trim());
    }
    Ok(workflow)
}

/// The root of the repository around the project, and the real path of `file` from there.
fn in_repository(root: &Path, file: &Path) -> Result<(PathBuf, PathBuf)> {
    let (real, top) =
        (root.join(file).canonicalize()?, root.ancestors().find(|up| up.join(".git").exists()));
    let found = top.and_then(|top| Some((top.to_owned(), real.strip_prefix(top).ok()?.to_owned())));
    found.with_context(|| {
        format!("{} is not in the project's git repository; leave out --commit", real.display())
    })
}

/// Commits these files as they are, whatever else is changed or staged.
fn commit(root: &Path, files: impl Iterator<Item = PathBuf>, message: String) -> Result<()> {
    let (mut repository, mut edits) = (PathBuf::new(), Vec::new());
    for file in files {
        let (top, path) = in_repository(root, &file)?;
        edits.push(Edit::Create { text: fs::read_to_string(top.join(&path))?, path });
        repository = top;
    }
    match git::publish(&repository, &Publication { message, edits }, Push::No)? {
        Published::Stalled { reason } => bail!(reason),
        _ => Ok(()),
    }
}
