//! Finding a project's root, and the skills that carry evals of their own.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{Document, EVALS_FILE, Skill, label};
use crate::disk;

/// Where skills with evals of their own are looked for.
const HOMES: [&str; 5] =
    [".agents/skills", ".claude/skills", ".github/skills", ".codex/skills", "skills"];
/// From a skill's folder.
pub const OWN_FILE: &str = "evals/evals.json";

/// The project's root and its file.
pub fn locate(folder: &Path, file: Option<&Path>) -> Result<(PathBuf, PathBuf)> {
    let file = file.map(|file| folder.join(file));
    if let Some(file) = &file {
        ensure!(file.exists(), "there is no {}; mend --file", file.display());
    }
    let usual = file.as_deref().filter(|file| file.ends_with(EVALS_FILE));
    let is_root = |up: &&Path| up.join(EVALS_FILE).exists() || up.join(".git").exists();
    let root = usual.and_then(|file| file.ancestors().nth(3));
    let root = root.or(folder.ancestors().find(is_root)).unwrap_or(folder).canonicalize()?;
    let file = file.unwrap_or(root.join(EVALS_FILE));
    Ok((root, file))
}

/// The skill that `file` is the own evals of.
pub fn owner(file: &Path, root: &Path) -> Option<Skill> {
    let folder = file.ancestors().nth(2).filter(|_| file.ends_with(OWN_FILE) && file.exists())?;
    let folder = folder.parent()?.canonicalize().ok()?.join(folder.file_name()?);
    let mut skill = Skill::at(folder.to_str()?, root).ok()?;
    let named = Document::read(file).ok().and_then(|own| label(&own.get("skill_name")));
    skill.name = named.unwrap_or(skill.name);
    root.join(skill.file()).exists().then_some(skill)
}

/// By their homes, and then by name.
pub fn with_own_evals(root: &Path) -> Vec<Skill> {
    let mut skills = Vec::new();
    for home in HOMES {
        let folders = disk::children(&root.join(home));
        skills.extend(folders.iter().filter_map(|folder| owner(&folder.join(OWN_FILE), root)));
    }
    skills
}
