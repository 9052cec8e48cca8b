//! The review instructions: where they come from, and the two versions of an A/B.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::cases::samples;
use crate::git::{self, Against};
use crate::results::Cited;
use crate::score::Arm;
use crate::text;

const FILE: &str = "phase-4-review.md";
const INSTALLED: &str = ".agents/skills/workflow/references";

#[derive(Clone, Debug)]
pub enum Source {
    Builtin,
    File(PathBuf),
}

impl Source {
    /// What `--instructions` names, else `EVALS_INSTRUCTIONS`, else the installed skill's file.
    pub fn choose(given: Option<&Path>) -> Result<Self> {
        let from_environment =
            std::env::var_os("EVALS_INSTRUCTIONS").filter(|path| !path.is_empty());
        match given.map(Path::to_owned).or(from_environment.map(PathBuf::from)) {
            Some(path) if path == Path::new("builtin") => Ok(Self::Builtin),
            Some(path) => Ok(Self::File(path)),
            None => {
                let path = std::env::home_dir().unwrap_or_default().join(INSTALLED).join(FILE);
                ensure!(
                    path.exists(),
                    "there are no review instructions at {}\n\
                     Name yours with --instructions FILE, or take the built-in ones with --instructions builtin.",
                    path.display()
                );
                Ok(Self::File(path))
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instructions {
    /// The file's path, or "builtin".
    pub origin: String,
    pub text: String,
    /// In an A/B: "commit 3f2a9c1", or "uncommitted".
    pub version: Option<String>,
}

impl Instructions {
    pub fn load(source: &Source) -> Result<Self> {
        match source {
            Source::Builtin => Self::new("builtin".into(), samples::INSTRUCTIONS, None),
            Source::File(path) => {
                let unreadable = || {
                    format!("cannot read the instructions {} (see --instructions)", path.display())
                };
                let text = text::read(path, text::FILE_LIMIT).with_context(unreadable)?;
                Self::new(std::path::absolute(path)?.display().to_string(), &text, None)
            }
        }
    }

    fn new(origin: String, text: &str, version: Option<String>) -> Result<Self> {
        // The same file gives the same prompt, whichever editor saved it.
        let text = text.replace("\r\n", "\n").trim_end().trim_start_matches('\n').to_owned();
        ensure!(
            !text.is_empty(),
            "the instructions {origin} are empty; name others with --instructions"
        );
        Ok(Self { origin, text, version })
    }

    pub fn hash(&self) -> String {
        text::fingerprint([&*self.text], 12)
    }

    /// As results name them: by file name, since the path is this machine's.
    pub fn cited(&self) -> Cited {
        let name = self.origin.rsplit('/').next().unwrap_or_default();
        Cited { name: text::one_line(name), hash: self.hash(), commit: self.version.clone() }
    }
}

/// The instructions of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arms {
    pub head: Instructions,
    /// The older text of an A/B.
    pub parent: Option<Instructions>,
}

impl Arms {
    pub fn plain(given: Option<&Path>) -> Result<Self> {
        Ok(Self { head: Instructions::load(&Source::choose(given)?)?, parent: None })
    }

    /// The arms of an A/B, and what git tells of the change between them.
    pub fn of_change(given: Option<&Path>, against: &Against) -> Result<(Self, git::Change)> {
        // The installed skill is a copy with no history, so it is no default here.
        let path = match given {
            Some(path) if path == Path::new("builtin") => {
                bail!(
                    "the built-in instructions have no history to compare; name a tracked file with --instructions"
                )
            }
            Some(path) => std::path::absolute(path)?,
            None => git::find_tracked(&std::env::current_dir()?, FILE)?,
        };
        let change = git::change(&path, against)?;
        let [head, parent] =
            [&change.head, &change.parent].map(|git::Version { text, commit, .. }| {
                let version =
                    commit.as_ref().map_or("uncommitted".into(), |id| format!("commit {id}"));
                Instructions::new(path.display().to_string(), text, Some(version))
            });
        let (head, parent) = (head?, parent?);
        ensure!(
            head.hash() != parent.hash(),
            "the two arms are identical but for white space; name an earlier commit with --change=REV"
        );
        Ok((Self { head, parent: Some(parent) }, change))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Arm, &Instructions)> + Clone {
        [(Arm::Head, &self.head)]
            .into_iter()
            .chain(self.parent.iter().map(|parent| (Arm::Parent, parent)))
    }

    pub fn get(&self, arm: Arm) -> Option<&Instructions> {
        self.iter().find(|&(candidate, _)| candidate == arm).map(|(_, instructions)| instructions)
    }
}
