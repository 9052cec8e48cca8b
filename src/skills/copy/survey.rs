//! What the copies of a project will hold. It is worked out before the bill, and copies nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::key::{Key, Reading, is_record};
use super::{scripts, tree};
use crate::skills::files::{Eval, Project, SKILL_FILE, Skill, front_matter_name};
use crate::{git, text};

pub struct Survey {
    /// By path in a copy.
    pub(super) files: BTreeMap<PathBuf, Source>,
    /// For each eval, by path in a copy.
    pub(super) inputs: Vec<BTreeMap<PathBuf, Source>>,
    pub(super) scripts: Vec<BTreeMap<PathBuf, Source>>,
    pub skills: Vec<Installed>,
    /// The answer key.
    pub withheld: Vec<PathBuf>,
    /// Links that lead nowhere, out of the project, or to the key.
    pub unlinked: Vec<PathBuf>,
    /// Files that quote an assertion, and are copied all the same.
    pub giving_away: Vec<PathBuf>,
    /// Changes when the project or a skill does.
    pub fingerprint: String,
}

pub(super) enum Source {
    File(PathBuf),
    /// To this path in the copy.
    Link(PathBuf),
}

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
    /// Its other Markdown files, by path.
    pub references: BTreeMap<PathBuf, String>,
}

impl Installed {
    pub fn holds(&self, path: &Path) -> bool {
        path.ancestors().any(|up| self.places.contains(up))
    }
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
        let skills = listings.map(|it| find(root, &it.skill)).collect::<Result<Vec<_>>>()?;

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
        let named = [secret, std::slice::from_ref(&project.file)].concat();
        let key = Key::new(root, &named, folders.map(Path::to_owned).collect(), evals);

        let mut survey = Self {
            files: BTreeMap::new(),
            inputs: evals.iter().map(|it| inputs(it, project)).collect::<Result<_>>()?,
            scripts: evals.iter().map(|eval| scripts(eval, root)).collect(),
            skills,
            withheld: Vec::new(),
            unlinked: Vec::new(),
            giving_away: Vec::new(),
            fingerprint: String::new(),
        };
        survey.screen(root, listed, &key);
        survey.skills.iter_mut().for_each(|skill| skill.trace_through(&survey.files, root));
        Ok(survey)
    }

    fn screen(&mut self, root: &Path, listed: BTreeMap<PathBuf, (PathBuf, bool)>, key: &Key) {
        let (mut stamps, mut links) = (String::new(), Vec::new());
        for (path, (file, is_untracked)) in listed {
            let Ok(metadata) = file.symlink_metadata() else { continue };
            if metadata.is_symlink() {
                links.push((path, file));
                continue;
            }
            match key.read(&path, &file, is_untracked) {
                _ if !metadata.is_file() => continue,
                Reading::Key => {
                    self.withheld.push(path);
                    continue;
                }
                Reading::GivesAway => self.giving_away.push(path.clone()),
                Reading::Harmless => {}
            }
            // Redirected output is no change to the project.
            let is_in_skill = self.skills.iter().any(|skill| skill.holds(&path));
            if is_in_skill || !(is_untracked && is_record(&path)) {
                let (size, seconds, nanos) =
                    (metadata.len(), metadata.mtime(), metadata.mtime_nsec());
                stamps += &format!("{path:?} {size} {seconds}.{nanos}\n");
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

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    /// What is put back before the commands of the eval at this position run.
    pub fn scripts_of(&self, eval: usize) -> impl Iterator<Item = &Path> {
        self.scripts[eval].keys().map(PathBuf::as_path)
    }
}

/// The user's home folder, with no link in its path.
pub fn home() -> Option<PathBuf> {
    std::env::home_dir()?.canonicalize().ok()
}

fn find(root: &Path, skill: &Skill) -> Result<Installed> {
    let text = text::read(&root.join(skill.file()), text::FILE_LIMIT).with_context(|| {
        format!("cannot read {}; mend the path of the skill {}", skill.file().display(), skill.name)
    })?;
    let real = root.join(&skill.path).canonicalize()?;
    let folder = real.strip_prefix(root).unwrap_or(&skill.path).to_owned();
    ensure!(real != root, "a skill cannot be the whole repository; move it to .agents/skills/NAME");
    let places = BTreeSet::from([folder.clone(), skill.path.clone(), skill.workflow()]);
    Ok(Installed { skill: skill.clone(), folder, places, text, references: BTreeMap::new() })
}

impl Installed {
    /// Finds the other places where the skill is installed, and reads its references.
    fn trace_through(&mut self, files: &BTreeMap<PathBuf, Source>, root: &Path) {
        let read = |file: &Path| text::read(file, text::FILE_LIMIT).unwrap_or_default();
        let size = |file: &Path| file.metadata().map(|it| it.len()).ok();
        let own_size = size(&root.join(self.skill.file())).filter(|&size| size > 0);
        let name = front_matter_name(&self.text);
        for (path, source) in files {
            let Source::File(file) = source else { continue };
            let folder =
                path.parent().filter(|it| path.ends_with(SKILL_FILE) && *it != Path::new(""));
            if let Some(folder) = folder {
                let called = folder.file_name().unwrap_or_default().to_string_lossy();
                let text = read(file);
                let is_namesake = name.is_some() && front_matter_name(&text) == name;
                if self.skill.is_called(&called) || is_namesake || text == self.text {
                    self.places.insert(folder.to_owned());
                }
            } else if size(file) == own_size && read(file) == self.text {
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
                        && path.extension().is_some_and(|kind| kind == "md")
                        && !path.ends_with(SKILL_FILE) =>
                {
                    self.references.insert(path.clone(), read(file));
                }
                _ => {}
            }
        }
    }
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

fn scripts(eval: &Eval, root: &Path) -> BTreeMap<PathBuf, Source> {
    let named = eval.commands().flat_map(|command| scripts::named(command, root));
    named.flat_map(|path| files_at(root, &path)).collect()
}
