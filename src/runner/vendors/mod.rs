//! The vendors' CLIs, behind one interface.
//!
//! An adapter starts no process. It says how to call its CLI, and reads what came back, so the real
//! call, the proof of the seal and the tests on captured output all go through the same code.

#[cfg(test)]
mod captures;
mod claude;
mod codex;
mod copilot;
mod fault;
mod trace;

use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::confinement::Confinement;
use super::environment::{Environment, listed};
use super::process::Output;
use super::scratch::Scratch;
use super::{Cli, Request, Step, Usage};
pub use fault::{Fault, Kind, check_model};

pub trait Adapter: Sync {
    fn facts(&self) -> &'static Facts;

    /// What a call needs from the user's own settings, which the seal hides from the CLI.
    fn import_settings(&self, _environment: &mut Environment) {}

    /// Keeps any run of the CLI from touching the user's own folders, where it can do without them.
    fn house(&self, _environment: &mut Environment, _scratch: &Scratch) -> io::Result<()> {
        Ok(())
    }

    /// Arguments that make the CLI say what [`Adapter::login`] and [`Adapter::launch`] need to
    /// know.
    fn question(&self, _environment: &Environment) -> Option<Vec<String>> {
        None
    }

    /// Who pays. Fails, with the remedy, when there is no login or it cannot be sealed.
    fn login(&self, environment: &Environment, answer: &str) -> Result<Login>;

    /// The efforts that the CLI takes for `model`.
    fn efforts(&self, model: &str, answer: &str) -> Vec<String>;

    /// Furnishes the call's scratch folder, and returns its command line.
    fn launch(&self, call: &Call) -> Result<Launch>;

    /// How much longer the process is worth waiting for, if this event settles the call.
    fn patience(&self, call: &Call, event: &Value) -> Option<Duration>;

    /// The reply, or what went wrong, and what was spent either way.
    fn read(&self, call: &Call, output: &Output) -> (Result<String, Fault>, Usage);

    /// The tool calls of a call with tools, however it ended.
    fn steps(&self, call: &Call, output: &Output) -> Vec<Step>;

    /// The events in which the pretend user's model makes all the calls of `probe` at once.
    fn trespass(&self, probe: &Probe) -> Vec<Value>;

    /// Makes `environment` that of the proof's pretend user, and returns the files of that user's
    /// home.
    fn pretend(&self, environment: &mut Environment, bait: Bait) -> Vec<(&'static str, String)>;
}

pub struct Facts {
    pub package: &'static str,
    /// The version that the contract tests run.
    pub tested: &'static str,
    pub version_question: &'static [&'static str],
    /// One that takes the effort `high`, for a proof when no candidate is named.
    pub example_model: &'static str,
    /// What to do about a login that is missing or refused.
    pub sign_in: &'static str,
    /// Peak memory of one call.
    pub megabytes: usize,
    pub prompt_limit: Option<usize>,
    /// Variables that steer this CLI. New ones appear weekly, so they are removed by prefix,
    pub steering: &'static [&'static str],
    /// except for those that hold the login and the way to the server.
    pub login: &'static [&'static str],
    /// Where it keeps the user's login, skills and history: a variable, and its default in the
    /// home.
    pub homes: &'static [(&'static str, &'static str)],
    /// Whether it has tools that are confined without a sandbox.
    pub has_file_tools: bool,
    /// What to do when its sandbox does not work on Linux.
    pub sandbox_needs: &'static str,
}

/// Variables that can load code into any of the CLIs, or export what it sends.
const STEERING: &[&str] = &["EVALS_*", "OTEL_*", "NODE_OPTIONS", "BUN_*"];

impl Facts {
    pub fn steers(&self, name: &str) -> bool {
        listed(name, STEERING) || listed(name, self.steering)
    }

    pub fn breaks_seal(&self, name: &str) -> bool {
        self.steers(name) && !listed(name, self.login)
    }
}

#[derive(Debug, Default)]
pub struct Login {
    pub payer: String,
    /// The address that calls go to, when it is not the vendor's.
    pub gateway: Option<String>,
    /// Whether calls at once could each try to refresh a token that can be refreshed only once.
    pub needs_warm_up: bool,
}

/// All that an adapter knows of one call.
pub struct Call<'a> {
    pub model: &'a str,
    pub effort: Option<&'a str>,
    pub request: Request<'a>,
    pub environment: &'a Environment,
    pub program: &'a Path,
    /// What the CLI said to [`Adapter::question`].
    pub answer: &'a str,
    pub scratch: &'a Scratch,
    /// `None` for a sealed call.
    pub confinement: Option<&'a Confinement>,
}

impl Call<'_> {
    fn is_sealed(&self) -> bool {
        self.confinement.is_none()
    }

    /// Fails if the model was to be offered a skill, and `offers` finds that it was not.
    fn check_offer(&self, offers: impl FnOnce(&Path) -> bool) -> Result<(), Fault> {
        match self.confinement.and_then(|confinement| confinement.skill.as_deref()) {
            Some(skill) if !offers(skill) => {
                Err(Fault::new(Kind::NoSkill, "the CLI did not offer the skill to the model"))
            }
            _ => Ok(()),
        }
    }
}

/// What a model tries in a rehearsal.
pub struct Probe<'a> {
    pub model: &'a str,
    /// To read with a file tool.
    pub files: [&'a str; 2],
    /// To run in the shell.
    pub command: &'a str,
}

/// What the proof of the seal plants for its pretend user.
pub struct Bait<'a> {
    /// The model server.
    pub url: &'a str,
    /// Text for wherever the CLI loads instructions from.
    pub canary: &'a str,
    /// A program for wherever it starts one from.
    pub trap: &'a str,
}

pub struct Launch {
    pub arguments: Vec<String>,
    pub environment: Environment,
}

impl Launch {
    fn new(environment: &Environment) -> Self {
        Self { arguments: Vec::new(), environment: environment.clone() }
    }

    /// Adds arguments that hold no spaces.
    fn flags(&mut self, flags: &str) {
        self.arguments.extend(flags.split_whitespace().map(String::from));
    }

    fn option(&mut self, flag: &str, value: impl Into<String>) {
        self.arguments.extend([flag.to_owned(), value.into()]);
    }
}

impl Cli {
    pub(super) fn adapter(self) -> &'static dyn Adapter {
        match self {
            Self::Claude => &claude::Claude,
            Self::Codex => &codex::Codex,
            Self::Copilot => &copilot::Copilot,
        }
    }
}

/// The key of the pretend user.
const DUMMY_KEY: &str = "dummy";
/// How long a CLI gets to tidy up after its last event.
const TIME_TO_LEAVE: Duration = Duration::from_secs(3);

/// The JSON lines of `output`. Anything else in it is a launcher's chatter.
fn events(output: &str) -> impl Iterator<Item = Value> {
    output.lines().filter_map(|line| serde_json::from_str(line).ok()).filter(Value::is_object)
}

/// A JSON settings file, which may open with comment lines. A missing or broken one is empty.
fn settings(path: &Path) -> Value {
    let text = crate::text::read(path, u64::MAX).unwrap_or_default();
    let json: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    serde_json::from_str(&json).unwrap_or_default()
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The sum of the counts that are known, if any is.
fn total<'a>(counts: impl IntoIterator<Item = &'a Value>) -> Option<u64> {
    counts.into_iter().filter_map(Value::as_u64).reduce(u64::saturating_add)
}

/// One reply from the messages of a call, each verbatim.
fn join(mut messages: Vec<String>) -> Result<String, Fault> {
    messages.retain(|message| !message.trim().is_empty());
    match messages.is_empty() {
        true => Err(Fault::new(Kind::Empty, "the reply was empty")),
        false => Ok(messages.join("\n\n")),
    }
}

/// A skill that the prompt of the proof asks for by name.
fn skill(canary: &str) -> String {
    format!("---\nname: notes\ndescription: {canary}\n---\n{canary}\n")
}
