//! The review instructions: where they come from, and the two versions of an A/B.

use std::path::{Path, PathBuf};
use std::{env, fmt};

use anyhow::{Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::cases::samples;
use crate::git::{self, Against};
use crate::results::Cited;
use crate::score::Arm;
use crate::text;

const BUILTIN: &str = "builtin";
const FILE: &str = "phase-4-review.md";
const INSTALLED: &str = ".agents/skills/workflow/references";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instructions {
    /// The file's path, or "builtin".
    pub origin: String,
    pub text: String,
    /// In an A/B: "commit 3f2a9c1", or "uncommitted".
    pub version: Option<String>,
}

impl Instructions {
    /// What `--instructions` names, else `EVALS_INSTRUCTIONS`, else the installed skill's file.
    pub fn choose(given: Option<&Path>) -> Result<Self> {
        let from_environment = env::var_os("EVALS_INSTRUCTIONS").filter(|path| !path.is_empty());
        let named = given.map(Path::to_owned).or(from_environment.map(PathBuf::from));
        let path = named.map_or_else(installed, Ok)?;
        if path == Path::new(BUILTIN) {
            return Self::new(BUILTIN.into(), samples::INSTRUCTIONS, None);
        }
        let text = text::read(&path, text::FILE_LIMIT).map_err(|error| {
            let remedy = format!("give --instructions a file, or `{BUILTIN}`");
            anyhow!("cannot read the instructions {} ({error}); {remedy}", path.display())
        })?;
        Self::new(std::path::absolute(path)?.display().to_string(), &text, None)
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
        let name = text::base_name(&self.origin);
        Cited { name: text::one_line(name), hash: self.hash(), commit: self.version.clone() }
    }
}

impl fmt::Display for Instructions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} @ {}", self.origin, self.hash())
    }
}

fn installed() -> Result<PathBuf> {
    let path = env::home_dir().unwrap_or_default().join(INSTALLED).join(FILE);
    ensure!(
        path.exists(),
        "there are no review instructions at {}\n\
         Name yours with --instructions FILE, or take the built-in ones with --instructions \
         builtin.",
        path.display()
    );
    Ok(path)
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
        Ok(Self { head: Instructions::choose(given)?, parent: None })
    }

    /// The arms of an A/B, and what git tells of the change between them.
    pub fn of_change(given: Option<&Path>, against: &Against) -> Result<(Self, git::Change)> {
        // The installed skill is a copy with no history, so it is no default here.
        let path = match given {
            Some(path) if path == Path::new(BUILTIN) => {
                bail!(
                    "the built-in instructions have no history to compare; name a tracked file \
                     with --instructions"
                )
            }
            Some(path) => std::path::absolute(path)?,
            None => git::find_tracked(&env::current_dir()?, FILE)?,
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
            "the two arms are identical but for white space; name an earlier commit with \
             --change=REV"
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
