//! A repository's skills and evals, and choosing among them by name.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::location::{OWN_FILE, locate, owner, with_own_evals};
use super::{Document, EVALS_FILE, Eval, Handoff, PatternRow, Skill, id_of, label, listed};
use crate::text;

pub struct Project {
    /// With no link in it.
    pub root: PathBuf,
    /// Where evals are listed and scores kept. It need not exist yet.
    pub file: PathBuf,
    pub document: Document,
    pub skills: Vec<Listing>,
    entries: Vec<Entry>,
    /// Of the entries, by id.
    positions: HashMap<String, usize>,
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
        let (root, file) = locate(folder, file)?;
        Self::at(root, file)
    }

    pub fn at(root: PathBuf, mut file: PathBuf) -> Result<Self> {
        let mut document = Document::read(&file)?;
        let mut homeless = Vec::new();
        // A skill's own file is never written to.
        if let Some(owner) = owner(&file, &root) {
            homeless.push(owner);
            file = root.join(EVALS_FILE);
            document = Document::read(&file)?;
        }
        let (skills, entries, positions) = Default::default();
        let mut project = Self { root, file, document, skills, entries, positions };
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
            self.positions.insert(id.clone(), self.entries.len());
            self.entries.push(Entry { id, json, file: self.file.clone() });
        }
        for entry in self.document.entries("skills")? {
            let entry: Value = serde_json::from_str(entry)?;
            let skill = Skill::read(&entry, &self.root)?;
            let mut listing = Listing { skill, entries: Vec::new(), problem: None };
            for named in listed(&entry["evals"]) {
                let name = label(named).unwrap_or_default();
                match self.position(&name).or_else(|| self.named(&name).first().copied()) {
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
        found.extend(with_own_evals(&self.root));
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
            self.positions.insert(id.clone(), self.entries.len());
            self.entries.push(Entry { id, json, file: file.clone() });
        }
        Ok(())
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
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

    pub fn listing_of(&self, eval: &Eval) -> Result<&Listing> {
        eval.skill.as_deref().and_then(|name| self.listing(name)).with_context(|| {
            let (id, file) = (&eval.id, self.file.display());
            format!(r#"the eval {id} belongs to no skill; list it in a skill's "evals" in {file}"#)
        })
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
        ensure!(!self.entries.is_empty(), "there is no eval to run; {}", self.remedy());
        (0..self.entries.len()).map(|at| self.read(at, None)).collect()
    }

    fn remedy(&self) -> String {
        let example = r#"{"evals": [{"id": "first", "task": "…", "assertions": ["…"]}]}"#;
        format!("add one to {}:\n  {example}", self.file.display())
    }

    pub fn evals_of(&self, Listing { skill, entries, problem }: &Listing) -> Result<Vec<Eval>> {
        if let Some(problem) = problem {
            bail!("{problem}");
        }
        let (name, file) = (&skill.name, self.file.display());
        ensure!(
            !entries.is_empty(),
            "{name} has no eval to run; add one to its own {OWN_FILE}, or to its \"evals\" in \
             {file}"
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
        if let Some(at) = self.position(name) {
            return Ok(at);
        }
        let found = self.named(name);
        let ids = found.iter().map(|&at| &*self.entries[at].id);
        let skills = self.skills.iter().map(|listing| &*listing.skill.name);
        let known: Vec<&str> = skills.chain(self.entries.iter().map(|it| &*it.id)).collect();
        match found[..] {
            [at] => Ok(at),
            [] if known.is_empty() => {
                bail!("there is no eval to run; name --file, or {}", self.remedy())
            }
            [] => bail!(
                "there is no skill or eval called {name:?} in {}; name one of {}",
                self.file.display(),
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
        let listed: HashSet<&usize> = self.skills.iter().flat_map(|it| &it.entries).collect();
        let is_loose = |at: &usize| !listed.contains(at);
        let loose: Vec<usize> = (0..self.entries.len()).filter(is_loose).collect();
        let skills =
            self.skills.iter().map(|listing| (Some(&listing.skill), ids(&listing.entries)));
        skills.chain((!loose.is_empty()).then(|| (None, ids(&loose)))).collect()
    }

    /// The tally of its last run.
    pub fn pass_count(&self, eval: &Eval) -> usize {
        let tally =
            self.position(&eval.id).and_then(|at| self.entries[at].json["pass_count"].as_f64());
        tally.unwrap_or_default() as usize
    }

    /// Those whose files are still in its folder, oldest first.
    pub fn patterns(&self, skill: &Skill) -> Result<Vec<PatternRow>> {
        let mut rows: Vec<PatternRow> = self.rows("patterns", &mut Vec::new())?;
        let real = |path: &Path| self.root.join(path).canonicalize().ok();
        let is_inside = |path: &Path| {
            real(path).zip(real(&skill.path)).is_some_and(|(it, up)| it.starts_with(up))
        };
        rows.retain(|row| is_inside(&row.path));
        Ok(rows)
    }

    /// The rows of the list at `key`. Those that cannot be read are told of in `problems`.
    pub fn rows<R: DeserializeOwned>(
        &self,
        key: &str,
        problems: &mut Vec<String>,
    ) -> Result<Vec<R>> {
        if let Ok(rows) = serde_json::from_str(self.document.raw(key)) {
            return Ok(rows);
        }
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
