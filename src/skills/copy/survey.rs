//! What the copies of a project will hold. It is worked out before the bill, and copies nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::key::{self, Key, Reading, is_record};
use super::passage::Passage;
use super::{Installed, scripts, tree};
use crate::skills::files::{Eval, Project, SKILL_FILE};
use crate::{git, text};

pub struct Survey {
    /// By path in a copy.
    pub(super) files: BTreeMap<PathBuf, Source>,
    /// The documents into which a skill is pasted, as a baseline has them.
    pub(super) abridged: BTreeMap<PathBuf, Source>,
    /// For each eval, by path in a copy.
    pub(super) inputs: Vec<BTreeMap<PathBuf, Source>>,
    /// The same, for each of its commands.
    pub(super) scripts: Vec<Vec<BTreeMap<PathBuf, Source>>>,
    pub skills: Vec<Installed>,
    /// The answer key.
    pub withheld: Vec<PathBuf>,
    /// Links that lead nowhere, out of the project, or to the key.
    pub unlinked: Vec<PathBuf>,
    /// Files that quote an assertion, and are copied all the same.
    pub giving_away: Vec<PathBuf>,
    /// Changes when the project, a skill, or an eval's input or script does.
    pub fingerprint: String,
}

pub(super) enum Source {
    File(PathBuf),
    /// To this path in the copy.
    Link(PathBuf),
    Text(String),
}

impl Survey {
    /// `secret` names more files and folders that no copy may hold.
    pub fn new(project: &Project, evals: &[Eval], secret: &[PathBuf]) -> Result<Self> {
        let root = &project.root;
        ensure!(
            home().is_none_or(|home| !home.starts_with(root)),
            "{} is not a project, and is too much to copy; run this inside a repository",
            root.display()
        );
        let names: BTreeSet<&str> = evals.iter().filter_map(|eval| eval.skill.as_deref()).collect();
        let listings = names.into_iter().filter_map(|name| project.listing(name));
        let skills =
            listings.map(|it| Installed::find(root, &it.skill)).collect::<Result<Vec<_>>>()?;

        // Each by its path in a copy, with where it is and whether it is untracked.
        let mut listed = BTreeMap::new();
        for file in git::working_files(root)? {
            listed.insert(file.path.clone(), (root.join(file.path), file.is_untracked));
        }
        for skill in &skills {
            let real = root.join(&skill.skill.path).canonicalize()?;
            if !listed.contains_key(&skill.folder.join(SKILL_FILE)) {
                let files = git::working_files(&real)?.into_iter().map(|file| file.path);
                listed.extend(files.map(|it| (skill.folder.join(&it), (real.join(it), false))));
            }
            let text = real.join(SKILL_FILE).canonicalize()?;
            listed.insert(skill.folder.join(SKILL_FILE), (text, false));
        }
        let folders = listed.keys().filter(|path| path.ends_with(SKILL_FILE));
        let folders = folders.filter_map(|path| path.parent()).filter(|it| *it != Path::new(""));
        let is_spare = |up: &&Path| !skills.iter().any(|skill| skill.folder.starts_with(up));
        let results: BTreeSet<&Path> =
            listed.keys().filter_map(|path| key::workspaces(path).find(is_spare)).collect();
        let named = secret.iter().chain([&project.file]).map(PathBuf::as_path).chain(results);
        let named: Vec<PathBuf> = named.map(Path::to_owned).collect();
        let key = Key::new(project, &named, folders.map(Path::to_owned).collect(), evals);

        let mut survey = Self {
            files: BTreeMap::new(),
            abridged: BTreeMap::new(),
            inputs: evals.iter().map(|it| inputs(it, project)).collect::<Result<_>>()?,
            scripts: Vec::new(),
            skills,
            withheld: Vec::new(),
            unlinked: Vec::new(),
            giving_away: Vec::new(),
            fingerprint: String::new(),
        };
        survey.screen(root, listed, &key);
        survey.skills.iter_mut().for_each(|skill| skill.trace_through(&survey.files, root));
        let restored =
            |eval: &Eval| eval.commands().map(|it| survey.restored(it, root, &key)).collect();
        survey.scripts = evals.iter().map(restored).collect();
        survey.stamp_extras();
        Ok(survey)
    }

    /// Adds the evals' inputs and scripts to the fingerprint: they decide results, yet may be
    /// withheld.
    fn stamp_extras(&mut self) {
        let sources =
            self.inputs.iter().chain(self.scripts.iter().flatten()).flat_map(BTreeMap::values);
        let stamps: BTreeSet<String> = sources
            .filter_map(|source| match source {
                Source::File(file) => Some(stamp(file, &file.metadata().ok()?)),
                Source::Link(_) | Source::Text(_) => None,
            })
            .collect();
        let parts = stamps.iter().chain([&self.fingerprint]).map(String::as_str);
        self.fingerprint = text::fingerprint(parts, 16);
    }

    fn screen(&mut self, root: &Path, listed: BTreeMap<PathBuf, (PathBuf, bool)>, key: &Key) {
        let (mut stamps, mut links) = (String::new(), Vec::new());
        let passages: Vec<Passage> = self.skills.iter().map(|it| Passage::of(&it.text)).collect();
        for (path, (file, is_untracked)) in listed {
            let Ok(metadata) = file.symlink_metadata() else { continue };
            if metadata.is_symlink() {
                links.push((path, file));
                continue;
            }
            // Opening a named pipe would block.
            if !metadata.is_file() {
                continue;
            }
            if key.is_at(&path, &file) || key.is_packed_in(&path, &file, is_untracked) {
                self.withheld.push(path);
                continue;
            }
            let text = key::text_of(&path, &file, is_untracked);
            let reading = text.as_ref().map(|text| key.read(&path, text, is_untracked));
            match reading.unwrap_or(Reading::Harmless) {
                Reading::Key => {
                    self.withheld.push(path);
                    continue;
                }
                Reading::GivesAway => self.giving_away.push(path.clone()),
                Reading::Harmless => {}
            }
            if let Some(text) = text.filter(|_| key::is_document(&path)) {
                let cut = |cut: Option<String>, it: &Passage| {
                    it.cut_from(cut.as_ref().unwrap_or(&text)).or(cut)
                };
                let abridged = passages.iter().fold(None, cut);
                self.abridged.extend(abridged.map(|it| (path.clone(), Source::Text(it))));
            }
            // Redirected output is no change to the project.
            let is_in_skill = self.skills.iter().any(|skill| skill.holds(&path));
            if is_in_skill || !(is_untracked && is_record(&path)) {
                stamps += &stamp(&path, &metadata);
            }
            self.files.insert(path, Source::File(file));
        }
        let folders: HashSet<&Path> = self.files.keys().flat_map(|it| it.ancestors()).collect();
        let mut kept = Vec::new();
        for (path, link) in links {
            let target = link.canonicalize().ok().and_then(|real| self.in_copy(&real, root));
            // A link gives way to the folder that a skill from outside the project is copied to.
            let is_free = !folders.contains(&*path);
            match target.filter(|it| folders.contains(&**it) && !key.is_at(&path, &link)) {
                Some(target) if is_free => kept.push((path, Source::Link(target))),
                None if is_free => self.unlinked.push(path),
                _ => {}
            }
        }
        self.files.extend(kept);
        self.fingerprint = text::fingerprint([&*stamps], 16);
    }

    /// Where a copy would have the file that is really at `real`.
    fn in_copy(&self, real: &Path, root: &Path) -> Option<PathBuf> {
        real.strip_prefix(root).ok().map(Path::to_owned).or_else(|| {
            self.skills.iter().find_map(|Installed { skill, folder, .. }| {
                let inner = real.strip_prefix(root.join(&skill.path).canonicalize().ok()?).ok()?;
                Some(folder.iter().chain(inner).collect())
            })
        })
    }

    /// The scripts that `command` names, and what those need that a copy may lack.
    fn restored(&self, command: &str, root: &Path, key: &Key) -> BTreeMap<PathBuf, Source> {
        let is_key =
            |path: &Path| root.join(path).canonicalize().is_ok_and(|it| key.is_at(path, &it));
        let may_lack = |path: &&Path| is_key(path) || self.skills.iter().any(|it| it.holds(path));
        let scripts = scripts::named(command, root);
        // Such as the output that is expected.
        let keys = scripts::mentioned(command, root).into_iter().filter(|it| is_key(it));
        // A script may load its neighbours, and must not fail in the baseline for want of them.
        let folders = scripts.iter().filter_map(|script| script.parent()).filter(may_lack);
        let is_helper = |path: &Path| {
            !path.ends_with("evals.json") && path.extension().is_none_or(|it| it != "md")
        };
        let helpers =
            folders.flat_map(|folder| files_at(root, folder)).filter(|(it, _)| is_helper(it));
        let named = scripts.iter().cloned().chain(keys).flat_map(|path| files_at(root, &path));
        named.chain(helpers).collect()
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    /// What is put back for the command at this position in the eval at that.
    pub fn scripts_of(&self, eval: usize, command: usize) -> impl Iterator<Item = &Path> {
        self.scripts[eval][command].keys().map(PathBuf::as_path)
    }
}

/// The user's home folder, with no link in its path.
pub fn home() -> Option<PathBuf> {
    std::env::home_dir()?.canonicalize().ok()
}

/// The files at or under `path`, which is from `folder`.
fn files_at(folder: &Path, path: &Path) -> Vec<(PathBuf, Source)> {
    let inner = tree::walk(&folder.join(path), |_| true).into_iter().map(|inner| path.join(inner));
    let paths = inner.chain([path.to_owned()]).filter(|path| folder.join(path).is_file());
    paths.map(|path| (path.clone(), Source::File(folder.join(path)))).collect()
}

fn inputs(eval: &Eval, project: &Project) -> Result<BTreeMap<PathBuf, Source>> {
    let listing = eval.skill.as_deref().and_then(|name| project.listing(name));
    let folder = project.root.join(listing.map_or(Path::new(""), |listing| &listing.skill.path));
    let mut inputs = BTreeMap::new();
    for path in &eval.inputs {
        let (id, file) = (&eval.id, folder.join(path));
        let found = files_at(&folder, path);
        ensure!(!found.is_empty(), "the eval {id} needs {}, which is missing", file.display());
        for (path, _) in &found {
            let real = folder.join(path).canonicalize()?;
            ensure!(
                real.starts_with(folder.canonicalize()?) || real.starts_with(&project.root),
                "the eval {id} needs {}, which leads out of the project; put the file itself there",
                file.display()
            );
            ensure!(
                !real.ends_with("evals/evals.json")
                    && Some(real) != project.file.canonicalize().ok(),
                "the eval {id} would hand the agent its answer key; take {} off its files",
                file.display()
            );
        }
        inputs.extend(found);
    }
    Ok(inputs)
}

fn stamp(path: &Path, metadata: &std::fs::Metadata) -> String {
    format!("{path:?} {} {}.{}\n", metadata.len(), metadata.mtime(), metadata.mtime_nsec())
}
