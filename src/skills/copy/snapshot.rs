//! A run's own copy of the project, in layers, from which each trial's is laid.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::survey::Source;
use super::{Installed, Survey, scripts, tree};
use crate::git;
use crate::skills::files::SKILL_FILE;

/// All but the skills under test, with its history. No baseline can find a skill in that.
const PROJECT: &str = "project";
const SKILLS: &str = "skills";
/// The folders above the skills, empty. Every arm has them, or a listing would tell which it is.
const FOLDERS: &str = "folders";

pub struct Snapshot(PathBuf);

/// What one trial's copy is made of.
#[derive(Clone)]
pub struct Layers {
    pub(super) project: PathBuf,
    /// From the lowest up.
    pub above: Vec<PathBuf>,
}

impl Snapshot {
    /// That of the run in this folder.
    /// It is there from before the first call until the run is recorded.
    pub fn of(run: &Path) -> Self {
        Self(run.join("snapshot"))
    }

    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    /// Takes it whole, or not at all.
    pub fn take(&self, survey: &Survey) -> Result<()> {
        let draft = self.0.with_extension("unfinished");
        let is_skill = |path: &Path| survey.skills.iter().any(|skill| skill.holds(path));
        let (mut skills, mut project): (BTreeMap<_, _>, _) =
            survey.files.iter().partition(|(path, _)| is_skill(path));
        for (path, abridged) in survey.abridged.iter().filter(|(path, _)| !is_skill(path)) {
            skills.extend(project.insert(path, abridged).map(|whole| (path, whole)));
        }
        let paths = fill(&draft.join(PROJECT), project)?;
        git::commit_afresh(&draft.join(PROJECT), &paths)
            .context("cannot give the copy a history")?;
        let mut above =
            skills.keys().filter_map(|path| path.ancestors().skip(1).find(|up| !is_skill(up)));
        above.try_for_each(|up| fs::create_dir_all(draft.join(FOLDERS).join(up)))?;
        fill(&draft.join(SKILLS), skills)?;
        for (eval, (inputs, scripts)) in survey.inputs.iter().zip(&survey.scripts).enumerate() {
            fill(&draft.join(format!("inputs-{eval}")), inputs)?;
            fill(&draft.join(format!("scripts-{eval}")), scripts.iter().flatten())?;
        }
        Ok(fs::rename(draft, &self.0)?)
    }

    /// What is left costs only room, so failing to remove it is no error.
    pub fn remove(&self) {
        let project = self.0.join(PROJECT);
        tree::walk(&project, |_| true)
            .par_iter()
            .for_each(|file| _ = fs::remove_file(project.join(file)));
        let _ = [self.0.with_extension("unfinished"), self.0.clone()].map(fs::remove_dir_all);
    }

    /// For a trial of the eval at this position.
    pub fn layers(&self, eval: usize, has_skills: bool) -> Layers {
        let names = has_skills.then(|| SKILLS.into()).into_iter().chain([format!("inputs-{eval}")]);
        Layers { project: self.0.join(PROJECT), above: names.map(|it| self.0.join(it)).collect() }
    }

    /// The layer of the draft with this number: `files` wherever the skill is installed.
    pub fn draft(
        &self,
        number: usize,
        skill: &Installed,
        files: &[(&Path, &str)],
    ) -> Result<PathBuf> {
        let layer = self.0.join(format!("draft-{number}"));
        if layer.exists() {
            return Ok(layer);
        }
        let unfinished = tempfile::tempdir_in(&self.0)?;
        for place in &skill.places {
            let installed = self.0.join(SKILLS).join(place);
            let is_folder = !installed.is_symlink() && installed.join(SKILL_FILE).exists();
            for (path, text) in files.iter().filter(|_| is_folder) {
                fs::write(tree::clear_way(unfinished.path(), &place.join(path))?, text)?;
            }
        }
        fs::rename(unfinished.keep(), &layer)?;
        Ok(layer)
    }

    /// Puts the scripts that the eval's commands name into `copy`, whatever the agent made of them.
    pub fn restore_scripts(&self, eval: usize, command: &str, copy: &Path) -> io::Result<()> {
        let layer = self.0.join(format!("scripts-{eval}"));
        tree::overlay(&layer, copy)?;
        let usurpers = scripts::usurpers(command, &layer, copy);
        usurpers.iter().try_for_each(|path| tree::clear_way(copy, path).map(drop))
    }
}

impl Layers {
    /// Makes `copy` a repository of these layers, with one commit and nothing uncommitted.
    pub fn lay(&self, copy: &Path) -> Result<()> {
        tree::duplicate(&self.project, copy)?;
        tree::duplicate(&self.project.join(".git"), &copy.join(".git"))?;
        tree::walk(&self.project.with_file_name(FOLDERS), |folder| {
            fs::create_dir_all(copy.join(folder)).is_ok()
        });
        let mut added = Vec::new();
        for layer in &self.above {
            added.extend(tree::overlay(layer, copy)?);
        }
        git::commit_afresh(copy, &added)
    }
}

fn fill<'a>(
    layer: &Path,
    files: impl IntoIterator<Item = (&'a PathBuf, &'a Source)>,
) -> Result<Vec<PathBuf>> {
    let files: BTreeMap<_, _> = files.into_iter().collect();
    let folders: BTreeSet<&Path> = files.keys().filter_map(|path| path.parent()).collect();
    fs::create_dir_all(layer)?;
    folders.iter().try_for_each(|folder| fs::create_dir_all(layer.join(folder)))?;
    let put = |(path, source): (&PathBuf, &Source)| {
        let put = match source {
            Source::File(file) => fs::copy(file, layer.join(path)).map(drop),
            Source::Text(text) => fs::write(layer.join(path), text),
            Source::Link(target) => symlink(way_from(path, target), layer.join(path)),
        };
        put.map(|()| path.clone()).with_context(|| {
            format!("cannot copy {}; make it readable, or have git ignore it", path.display())
        })
    };
    files.into_par_iter().map(put).collect()
}

/// What a link at `path` must say to reach `target` without leaving the copy.
fn way_from(path: &Path, target: &Path) -> PathBuf {
    let folder = path.parent().unwrap_or(path);
    let shared = folder.iter().zip(target).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..".as_ref());
    let way: PathBuf = up.chain(target.iter().skip(shared)).collect();
    if way == Path::new("") { ".".into() } else { way }
}
