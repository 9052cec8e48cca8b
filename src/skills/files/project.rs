//! A repository's skills and evals, and choosing among them by name.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Document, EVALS_FILE, Eval, Handoff, Skill, id_of, label, listed};
use crate::text;

/// Where skills with evals of their own are looked for.
const HOMES: [&str; 5] =
    [".agents/skills", ".claude/skills", ".github/skills", ".codex/skills", "skills"];
const OWN_FILE: &str = "evals/evals.json";

pub struct Project {
    /// With no link in it.
    pub root: PathBuf,
    /// Where evals are listed and scores kept. It need not exist yet.
    pub file: PathBuf,
    pub document: Document,
    pub skills: Vec<Listing>,
    entries: Vec<Entry>,
}

/// A skill with its evals.
pub struct Listing {
    pub skill: Skill,
    entries: Vec<usize>,
    /// Why its evals cannot all be run. Other skills' still can.
    pub problem: Option<String>,
}

/// An eval as it is written. It is checked only when it is chosen.
struct Entry {
    id: String,
    json: Value,
    file: PathBuf,
}

impl Project {
    /// The project that `folder` lies in, with `file` in place of its usual one.
    pub fn load(folder: &Path, file: Option<&Path>) -> Result<Self> {
        let (root, mut file) = locate(folder, file)?;
        let mut document = Document::read(&file)?;
        let mut homeless = Vec::new();
        // A skill's own file is never written to.
        if let Some(owner) = owner(&file, &root) {
            homeless.push(owner);
            file = root.join(EVALS_FILE);
            document = Document::read(&file)?;
        }
        let mut project = Self { root, file, document, skills: Vec::new(), entries: Vec::new() };
        project.read_file().with_context(|| format!("cannot use {}", project.file.display()))?;
        project.discover(homeless);
        for at in 0..project.skills.len() {
            if let Err(error) = project.read_own_file(at) {
                project.skills[at].problem = Some(format!("{error:#}"));
            }
        }
        Ok(project)
    }

    fn read_file(&mut self) -> Result<()> {
        for (at, entry) in self.document.entries("evals")?.into_iter().enumerate() {
            let json: Value = serde_json::from_str(entry)?;
            let id = id_of(&json)
                .with_context(|| format!(r#"eval {} has no "id"; give it one"#, at + 1))?;
            ensure!(self.position(&id).is_none(), "two evals have the id {id:?}; rename one");
            self.entries.push(Entry { id, json, file: self.file.clone() });
        }
        for entry in self.document.entries("skills")? {
            let entry: Value = serde_json::from_str(entry)?;
            let skill = Skill::read(&entry, &self.root)?;
            let mut listing = Listing { skill, entries: Vec::new(), problem: None };
            for named in listed(&entry["evals"]) {
                let name = label(named).unwrap_or_default();
                match self.position(&name).or(self.named(&name).first().copied()) {
                    Some(at) if listing.entries.contains(&at) => {}
                    Some(at) => listing.entries.push(at),
                    None => {
                        listing.problem = Some(format!(
                            "the skill {} lists the eval {named}, which {} lacks; add it, or take \
                             it off the list",
                            listing.skill.name,
                            self.file.display()
                        ));
                    }
                }
            }
            self.skills.push(listing);
        }
        Ok(())
    }

    /// Adds the skills that the file does not list, each once however often it is installed.
    fn discover(&mut self, mut found: Vec<Skill>) {
        for home in HOMES {
            let folders = fs::read_dir(self.root.join(home)).into_iter().flatten().flatten();
            let mut folders: Vec<PathBuf> = folders.map(|folder| folder.path()).collect();
            folders.sort();
            found.extend(folders.iter().filter_map(|it| owner(&it.join(OWN_FILE), &self.root)));
        }
        for skill in found {
            let real = |skill: &Skill| self.root.join(&skill.path).canonicalize().ok();
            let is_it = |known: &Skill| known.is_called(&skill.name) || real(known) == real(&skill);
            if !self.skills.iter().any(|known| is_it(&known.skill)) {
                self.skills.push(Listing { skill, entries: Vec::new(), problem: None });
            }
        }
    }

    /// Its evals get the ids `<skill>-<id>`, since every such file counts from 1.
    fn read_own_file(&mut self, at: usize) -> Result<()> {
        let Skill { name, path, .. } = self.skills[at].skill.clone();
        let file = self.root.join(path).join(OWN_FILE);
        let unusable = || format!("cannot use {}", file.display());
        let document = Document::read(&file)?;
        for (index, entry) in document.entries("evals").with_context(unusable)?.iter().enumerate() {
            let json: Value = serde_json::from_str(entry).with_context(unusable)?;
            let id = format!("{name}-{}", label(&json["id"]).unwrap_or((index + 1).to_string()));
            ensure!(
                self.position(&id).is_none(),
                "{}: the id {id} is taken; rename it",
                unusable()
            );
            self.skills[at].entries.push(self.entries.len());
            self.entries.push(Entry { id, json, file: file.clone() });
        }
        Ok(())
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.entries.iter().position(|entry| entry.id == id)
    }

    /// The entries with this name, or with this id in their own file.
    fn named(&self, name: &str) -> Vec<usize> {
        let is_named = |entry: &Entry| {
            ["name", "id"].iter().any(|&field| label(&entry.json[field]).as_deref() == Some(name))
        };
        (0..self.entries.len()).filter(|&at| is_named(&self.entries[at])).collect()
    }

    pub fn listing(&self, name: &str) -> Option<&Listing> {
        let path = Skill::at(name, &self.root).ok().map(|skill| skill.path);
        let exact = self.skills.iter().find(|listing| listing.skill.name == name);
        exact.or(self.skills.iter().find(|Listing { skill, .. }| {
            skill.is_called(name) || Some(&skill.path) == path.as_ref()
        }))
    }

    /// The evals of the skill called `name`, else the eval with that id or name.
    pub fn select(&self, name: &str) -> Result<Vec<Eval>> {
        match self.listing(name) {
            Some(listing) => self.evals_of(listing),
            None => Ok(vec![self.eval(name)?]),
        }
    }

    /// Every eval, once.
    pub fn all(&self) -> Result<Vec<Eval>> {
        if let Some(problem) = self.skills.iter().find_map(|listing| listing.problem.clone()) {
            bail!(problem);
        }
        let file = self.file.display();
        ensure!(!self.entries.is_empty(), "there is no eval to run; add one to {file}");
        (0..self.entries.len()).map(|at| self.read(at, None)).collect()
    }

    pub fn evals_of(&self, Listing { skill, entries, problem }: &Listing) -> Result<Vec<Eval>> {
        if let Some(problem) = problem {
            bail!("{problem}");
        }
        let (name, file) = (&skill.name, self.file.display());
        ensure!(
            !entries.is_empty(),
            r#"{name} has no eval to run; list some in its "evals" in {file}"#
        );
        entries.iter().map(|&at| self.read(at, Some(skill))).collect()
    }

    pub fn eval(&self, name: &str) -> Result<Eval> {
        self.read(self.find(name)?, None)
    }

    /// The eval that a handoff block names, under its score and its skill.
    pub fn eval_for(&self, handoff: &Handoff) -> Result<Eval> {
        let at = self.find(&handoff.eval_id)?;
        let listing = handoff.skill_path.as_ref().map(|path| {
            self.listing(path).filter(|listing| listing.entries.contains(&at)).with_context(|| {
                let id = &handoff.eval_id;
                format!("no skill at {path} lists the eval {id}; mend the handoff's skill_path")
            })
        });
        let mut eval = self.read(at, listing.transpose()?.map(|listing| &listing.skill))?;
        eval.raise_threshold(handoff.required_score);
        Ok(eval)
    }

    fn find(&self, name: &str) -> Result<usize> {
        let found = self.position(name).map_or_else(|| self.named(name), |at| vec![at]);
        let ids = found.iter().map(|&at| &*self.entries[at].id);
        let skills = self.skills.iter().map(|listing| &*listing.skill.name);
        let known: Vec<&str> = skills.chain(self.entries.iter().map(|it| &*it.id)).collect();
        match found[..] {
            [at] => Ok(at),
            [] if known.is_empty() => {
                bail!("there is no eval to run; add one to {}, or name --file", self.file.display())
            }
            [] => bail!(
                "there is no skill or eval called {name:?}; name one of {}",
                text::excerpt(&known.join(", "), 400)
            ),
            _ => bail!(
                "{name:?} names several evals; name one of {}",
                Vec::from_iter(ids).join(", ")
            ),
        }
    }

    /// Under `skill`, else under the first that lists it.
    fn read(&self, at: usize, skill: Option<&Skill>) -> Result<Eval> {
        let Entry { id, json, file } = &self.entries[at];
        let first = || self.skills.iter().find(|listing| listing.entries.contains(&at));
        let skill = skill.or_else(|| Some(&first()?.skill));
        Eval::read(id, json, skill.map(|skill| &*skill.name))
            .with_context(|| format!("cannot use the eval {id} in {}", file.display()))
    }

    /// Each skill with the ids of its evals, and then those of no skill, if there are any.
    pub fn ids(&self) -> Vec<(Option<&Skill>, Vec<&str>)> {
        let ids = |entries: &[usize]| entries.iter().map(|&at| &*self.entries[at].id).collect();
        let is_loose = |at: &usize| self.skills.iter().all(|it| !it.entries.contains(at));
        let loose: Vec<usize> = (0..self.entries.len()).filter(is_loose).collect();
        let skills =
            self.skills.iter().map(|listing| (Some(&listing.skill), ids(&listing.entries)));
        skills.chain((!loose.is_empty()).then(|| (None, ids(&loose)))).collect()
    }

    /// The rows of the list at `key`. Those that cannot be read are told of in `problems`.
    pub fn rows<R: DeserializeOwned>(
        &self,
        key: &str,
        problems: &mut Vec<String>,
    ) -> Result<Vec<R>> {
        let entries = self.document.entries(key);
        let entries = entries.with_context(|| format!("cannot use {}", self.file.display()))?;
        let read = |(number, row)| {
            let row = serde_json::from_str(row).map_err(|error| {
                let why = error.to_string();
                let why = why.split(" at line").next().unwrap_or_default();
                problems.push(format!("row {number} of {key} is left out: {why}"));
            });
            row.ok()
        };
        Ok((1..).zip(entries).filter_map(read).collect())
    }
}

/// The project's root and its file.
fn locate(folder: &Path, file: Option<&Path>) -> Result<(PathBuf, PathBuf)> {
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
fn owner(file: &Path, root: &Path) -> Option<Skill> {
    let folder = file.ancestors().nth(2).filter(|_| file.ends_with(OWN_FILE) && file.exists())?;
    let folder = folder.parent()?.canonicalize().ok()?.join(folder.file_name()?);
    let mut skill = Skill::at(folder.to_str()?, root).ok()?;
    let named = Document::read(file).ok().and_then(|own| label(&own.get("skill_name")));
    skill.name = named.unwrap_or(skill.name);
    root.join(skill.file()).exists().then_some(skill)
}
