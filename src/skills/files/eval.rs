//! One eval: a task, and what its result must be like.
//! Journals store it, so its fields are a format.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::spelling::ensure_spelled;
use super::{Figures, Rules, fraction, inner_path, label, listed};
use crate::text;

const THRESHOLD: f64 = 0.85;
const TRIALS: usize = 3;
/// The fields without which an eval is easier to pass.
const GATE: [&str; 6] =
    ["assertions", "expectations", "expected_output", "dimensions", "threshold", "required_passes"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Eval {
    pub id: String,
    pub name: Option<String>,
    /// The name of the skill that it measures.
    pub skill: Option<String>,
    pub task: String,
    /// What a good result is like, for the judge alone.
    pub expected: Option<String>,
    /// From the skill's folder. The agent finds them at the same paths from its own.
    pub inputs: Vec<PathBuf>,
    pub assertions: Vec<Assertion>,
    pub weights: Figures,
    pub threshold: f64,
    pub trials: usize,
    /// `None` when every trial must pass.
    pub required_passes: Option<usize>,
    /// Those that match its task, once they have been looked up.
    pub rules: Rules,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Assertion {
    /// The judge says whether it holds.
    Sentence(String),
    /// It holds when this exits with 0.
    Command(String),
}

impl Eval {
    /// An entry of the project's file or of a skill's own, in any of their forms.
    pub(super) fn read(id: &str, entry: &Value, skill: Option<&str>) -> Result<Self> {
        ensure_spelled(entry, &GATE)?;
        let words = |field: &str| entry[field].as_str().filter(|text| !text.trim().is_empty());
        let assertions = ["assertions", "expectations"].iter().flat_map(|&at| listed(&entry[at]));
        let input = |file: &Value| {
            inner_path(file.as_str().context("one of its files is not a path; write it in quotes")?)
        };
        // Only the form of a skill's own evals gives `files` a meaning.
        let files = if entry["task"].is_null() { listed(&entry["files"]) } else { &[] };
        let required_passes = whole_number(entry, "required_passes")?;
        ensure!(required_passes != Some(0), "its required_passes is 0; write 1 or more");
        Ok(Self {
            id: id.to_owned(),
            name: label(&entry["name"]),
            skill: skill.map(String::from),
            task: (words("task").or(words("prompt")))
                .context(r#"it has no task; add "task": "what the agent is to do""#)?
                .to_owned(),
            expected: words("expected_output").map(String::from),
            inputs: files.iter().map(input).collect::<Result<_>>()?,
            assertions: assertions.map(Assertion::read).collect::<Result<_>>()?,
            weights: Figures::weights(&entry["dimensions"])?,
            threshold: fraction(entry, "threshold")?.unwrap_or(THRESHOLD),
            trials: whole_number(entry, "trial_count")?.filter(|&n| n > 0).unwrap_or(TRIALS),
            required_passes,
            rules: Rules::default(),
        })
    }

    /// A gate can be made stricter than the file says, and never more lenient.
    pub fn raise_threshold(&mut self, to: Option<f64>) {
        self.threshold = self.threshold.max(to.unwrap_or_default());
    }

    pub fn sentences(&self) -> impl Iterator<Item = &str> {
        self.assertions.iter().filter(|it| !it.is_command()).map(Assertion::text)
    }

    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.assertions.iter().filter(|it| it.is_command()).map(Assertion::text)
    }

    /// Changes when earlier trials no longer speak for it.
    pub fn hash(&self) -> String {
        let key = self.assertions.iter().map(Assertion::text).chain(self.expected.as_deref());
        text::fingerprint([&*self.task].into_iter().chain(key), 8)
    }
}

impl Assertion {
    fn read(entry: &Value) -> Result<Self> {
        let words = |it: &Value| it.as_str().filter(|it| !it.trim().is_empty()).map(String::from);
        match (words(&entry["command"]), words(entry).or(words(&entry["text"]))) {
            (Some(command), _) => Ok(Self::Command(command)),
            (None, Some(sentence)) => Ok(Self::Sentence(sentence)),
            _ => bail!(r#"{entry} is no assertion; write a sentence, or {{"command": "…"}}"#),
        }
    }

    pub fn text(&self) -> &str {
        let (Self::Sentence(text) | Self::Command(text)) = self;
        text
    }

    pub fn is_command(&self) -> bool {
        matches!(self, Self::Command(_))
    }
}

impl fmt::Display for Assertion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.is_command() { "$ " } else { "" }, text::one_line(self.text()))
    }
}

fn whole_number(entry: &Value, field: &str) -> Result<Option<usize>> {
    match (&entry[field], entry[field].as_f64()) {
        (Value::Null, _) => Ok(None),
        (_, Some(number @ 0.0..)) if number.fract() == 0.0 => Ok(Some(number as usize)),
        (other, _) => bail!("its {field} is {other}; write a whole number"),
    }
}
