//! What can follow a pattern: promoting a skill's patterns to a workflow, and committing them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pattern::{link, split_title};
use crate::disk;
use crate::git::{self, Edit, Publication, Published, Push};
use crate::skills::files::{PatternRow, Project, Skill};
use crate::text::{self, count};

const FEWEST_PATTERNS: usize = 3;
/// Opens a workflow's last line, which holds a fingerprint of the rest.
const MARK: &str = "<!-- Written by `evals skill crystallize --promote`";

/// Journals store it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finish {
    pub promote: bool,
    pub commit: bool,
}

impl Finish {
    /// Gives up promoting if it is too early with `more` patterns than there are, and then says
    /// why.
    pub fn defer(
        &mut self,
        project: &Project,
        skill: &Skill,
        more: usize,
    ) -> Result<Option<String>> {
        let patterns = project.patterns(skill)?.len() + more;
        let waits = self.promote && patterns < FEWEST_PATTERNS;
        self.promote &= !waits;
        let (name, has) = (text::one_line(&skill.name), count(patterns, "pattern"));
        let verb = if more > 0 { "will have" } else { "has" };
        Ok(waits.then(|| format!("{name} {verb} {has}, and --promote takes {FEWEST_PATTERNS}")))
    }

    /// The skill's SKILL.md, if the commit would take along edits that it has already.
    pub fn uncommitted(self, root: &Path, skill: &Skill) -> Option<PathBuf> {
        let (top, path) = in_repository(root, &skill.file()).ok().filter(|_| self.commit)?;
        (!git::holds_unchanged(&top, &path)).then(|| skill.file())
    }

    /// Fails before anything is paid for, if it could not be done.
    pub fn ensure_possible(self, project: &Project, skill: &Skill) -> Result<()> {
        if self.promote {
            let file = project.root.join(skill.workflow());
            let is_ours = || text::read(&file, text::FILE_LIMIT).is_ok_and(|it| is_unedited(&it));
            ensure!(
                file.symlink_metadata().is_err() || is_ours(),
                "{} was written or edited by someone else, and is left as it is; rename or delete \
                 it",
                file.display()
            );
            disk::ensure_writable(&file)?;
        }
        if self.commit {
            let (top, _) = in_repository(&project.root, &skill.file())?;
            if let Some(obstacle) = git::obstacles(&top).first() {
                bail!("--commit would fail: {obstacle}");
            }
        }
        Ok(())
    }

    /// For `pattern`, which is in place. It is safe to repeat.
    pub fn carry_out(self, project: &Project, skill: &Skill, pattern: &PatternRow) -> Result<()> {
        self.ensure_possible(project, skill)?;
        let (root, patterns) = (&project.root, project.patterns(skill)?);
        if self.promote {
            disk::replace(&root.join(skill.workflow()), &workflow(root, skill, &patterns)?)?;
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
        "---\ndescription: {}\n---\n# {}\n\n1. Read {}.\n\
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
    Ok(marked(&(workflow + "\n")))
}

/// With plain line ends, since a checkout may convert them.
fn marked(body: &str) -> String {
    let body = body.replace("\r\n", "\n");
    let fingerprint = text::fingerprint([&*body], 8);
    format!("{body}{MARK} ({fingerprint}). Once edited, it is not replaced. -->\n")
}

fn is_unedited(workflow: &str) -> bool {
    workflow.rsplit_once(MARK).is_some_and(|(body, _)| marked(body).lines().eq(workflow.lines()))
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
