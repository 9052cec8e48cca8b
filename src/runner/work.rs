//! What an agent with tools is given, and what it did.
//! Journals store the latter, so it is a format.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Attempt;

#[derive(Clone, Copy, Debug)]
pub struct Workspace<'a> {
    /// The trial's copy of the repository, in which the agent runs.
    pub folder: &'a Path,
    /// The skill's folder inside the copy, without its answer key. `None` in the baseline.
    pub skill: Option<&'a Path>,
    /// What the agent may not read, though `folder` may lie inside one of them. Global skills,
    /// logins and the folders of other calls need not be named.
    pub denied: &'a [PathBuf],
}

/// One tool call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Its generic name where it has one: read, grep, glob, bash, write, edit or skill.
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// Whole, as the model got it.
    pub result: String,
    pub duration_ms: Option<u64>,
    pub error: Option<String>,
    /// Counted from 1. Calls that were made at once share it.
    pub turn: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// Its reply may be empty: the work is in the files.
    pub attempt: Attempt,
    pub steps: Vec<Step>,
}

impl AsRef<Attempt> for Work {
    fn as_ref(&self) -> &Attempt {
        &self.attempt
    }
}
