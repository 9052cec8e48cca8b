//! Every place through which a project has one skill. A baseline must lack them all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::archive::Archive;
use super::survey::Source;
use crate::skills::files::{SKILL_FILE, Skill, front_matter_name};
use crate::{disk, text};

/// A skill as a run found it. Journals store it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installed {
    #[serde(flatten)]
    pub skill: Skill,
    /// Its folder in a copy: a real one, where the skill's path may be a link.
    pub folder: PathBuf,
    /// Every folder, file and link through which a copy has it.
    pub places: BTreeSet<PathBuf>,
    /// Its SKILL.md.
    pub text: String,
    /// Its other Markdown files, by their paths from its folder.
    pub references: BTreeMap<PathBuf, String>,
}

impl Installed {
    pub(super) fn find(root: &Path, skill: &Skill) -> Result<Self> {
        let text = text::read(&root.join(skill.file()), text::FILE_LIMIT).with_context(|| {
            format!(
                "cannot read {}; mend the path of the skill {}",
                skill.file().display(),
                skill.name
            )
        })?;
        let real = root.join(&skill.path).canonicalize()?;
        let folder = real.strip_prefix(root).unwrap_or(&skill.path).to_owned();
        ensure!(
            real != root,
            "a skill cannot be the whole repository; move it to .agents/skills/NAME"
        );
        let places = BTreeSet::from([folder.clone(), skill.path.clone(), skill.workflow()]);
        Ok(Self { skill: skill.clone(), folder, places, text, references: BTreeMap::new() })
    }

    /// Finds the other places where the skill is installed, and reads its references.
    pub(super) fn trace_through(&mut self, files: &BTreeMap<PathBuf, Source>, root: &Path) {
        let read = |file: &Path| text::read(file, text::FILE_LIMIT).unwrap_or_default();
        let size = |file: &Path| file.metadata().map(|it| it.len()).ok();
        let own_size = size(&root.join(self.skill.file())).filter(|&size| size > 0);
        let name = front_matter_name(&self.text);
        let is_workflow = |path: &Path| {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            path.parent() == self.skill.workflow().parent() && self.skill.is_called(&name)
        };
        for (path, source) in files {
            let Source::File(file) = source else { continue };
            let folder =
                path.parent().filter(|it| path.ends_with(SKILL_FILE) && *it != Path::new(""));
            if let Some(folder) = folder {
                let called = disk::name(folder);
                let text = read(file);
                let is_namesake = name.is_some() && front_matter_name(&text) == name;
                if self.skill.is_called(&called) || is_namesake || text == self.text {
                    self.places.insert(folder.to_owned());
                }
            } else if is_workflow(path)
                || self.is_packed_in(path, file)
                || size(file) == own_size && read(file) == self.text
            {
                self.places.insert(path.clone());
            }
        }
        for (path, source) in files {
            match source {
                Source::Link(target) if self.holds(target) => {
                    // A folder that has only a link to the SKILL.md is the skill too.
                    let folder = path.parent().filter(|it| *it != Path::new(""));
                    let place = folder.filter(|_| path.ends_with(SKILL_FILE)).unwrap_or(path);
                    self.places.insert(place.to_owned());
                }
                Source::File(file)
                    if path.starts_with(&self.folder)
                        && path.to_str().is_some_and(|path| path.ends_with(".md"))
                        && !path.ends_with(SKILL_FILE) =>
                {
                    self.references
                        .insert(path.iter().skip(self.folder.iter().count()).collect(), read(file));
                }
                _ => {}
            }
        }
    }

    /// Whether `file` is an archive with the skill in it.
    fn is_packed_in(&self, path: &Path, file: &Path) -> bool {
        let Some(archive) = Archive::read(path, file) else { return false };
        let folder = disk::name(&self.skill.path);
        let mut names =
            [&*self.skill.name, &folder].into_iter().chain(front_matter_name(&self.text));
        let is_of_a_skill =
            archive.seen.contains(SKILL_FILE) || path.to_string_lossy().contains("skill");
        let own = disk::name(path);
        names.any(|name| {
            let rest = own.strip_prefix(name).map(|rest| rest.trim_start_matches("-skill"));
            let rest = rest
                .map(|rest| rest.trim_start_matches(|c: char| c.is_numeric() || "-_v".contains(c)));
            is_of_a_skill && rest.is_some_and(|rest| rest.starts_with('.'))
                || archive.seen.contains(&format!("{name}/{SKILL_FILE}"))
        })
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.ancestors().any(|up| self.places.contains(up))
    }
}
