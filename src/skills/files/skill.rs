//! A skill: a folder with a SKILL.md, and perhaps evals of its own.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{inner_path, label};
use crate::{disk, text};

pub const SKILL_FILE: &str = "SKILL.md";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skill {
    pub name: String,
    /// Its folder, from the project's root. It may be a link.
    pub path: PathBuf,
    pub trigger: Option<String>,
}

impl Skill {
    /// An entry of `skills`.
    pub(super) fn read(entry: &Value, root: &Path) -> Result<Self> {
        let name = label(&entry["name"]);
        let usual = name.as_ref().map(|name| format!(".agents/skills/{name}"));
        let spelled = label(&entry["path"]).or(usual).context("a skill has no name and no path")?;
        let mut skill = Self::at(&spelled, root)?;
        skill.name = name.unwrap_or(skill.name);
        skill.trigger = label(&entry["trigger"]);
        Ok(skill)
    }

    /// The skill whose folder, or SKILL.md, is `spelled`.
    pub(super) fn at(spelled: &str, root: &Path) -> Result<Self> {
        let inner = Path::new(spelled).strip_prefix(root).ok().and_then(Path::to_str);
        let mut path = inner_path(inner.unwrap_or(spelled))
            .context("a skill's path must start from the repository's root, and stay inside it")?;
        if path.ends_with(SKILL_FILE) {
            path.pop();
        }
        let name = disk::name(&path).into_owned();
        ensure!(
            !name.is_empty(),
            "a skill cannot be the whole repository; move it to .agents/skills/NAME"
        );
        Ok(Self { name, path, trigger: None })
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.path.file_name().is_some_and(|folder| folder == name)
    }

    /// From the project's root.
    pub fn file(&self) -> PathBuf {
        self.path.join(SKILL_FILE)
    }

    /// Where its workflow is once it has been promoted, from the project's root.
    pub fn workflow(&self) -> PathBuf {
        let name = disk::name(&self.path);
        Path::new(".agents/workflows").join(format!("{name}.md"))
    }
}

/// Changes when trials under the SKILL.md `text` no longer speak for the skill.
pub fn skill_hash(text: &str) -> String {
    text::fingerprint([text], 8)
}

/// A SKILL.md's front matter, with both its `---` lines, and the rest.
pub fn split_front_matter(text: &str) -> (&str, &str) {
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| line.trim_end() == "---") else {
        return ("", text);
    };
    let mut length = first.len();
    for line in lines {
        length += line.len();
        if line.trim_end() == "---" {
            return text.split_at(length);
        }
    }
    ("", text)
}

/// The name by which agents know the skill.
/// Descriptions often hold a bare colon, so it is not read as YAML.
pub fn front_matter_name(text: &str) -> Option<&str> {
    let name = split_front_matter(text).0.lines().find_map(|line| line.strip_prefix("name:"))?;
    Some(name.trim().trim_matches(['"', '\''])).filter(|name| !name.is_empty())
}
