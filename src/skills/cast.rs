//! Who takes part in a run: the agent that works, the judge that grades, and the writer that
//! drafts.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use futures_util::future::OptionFuture;
use serde::{Deserialize, Serialize};

use super::copy::scripts;
use super::files::inner_path;
use crate::runner::{Agent, Attempt, Caller, Candidate, Cli, Interrupt, Server};
use crate::text::pattern;

/// The vendor and model of a command for which none was named.
const UNNAMED: &str = "command";

/// How the ids of each vendor's models begin.
const VENDORS: [(&str, &[&str]); 4] = [
    ("anthropic", &["claude", "opus", "sonnet", "haiku", "fable"]),
    ("openai", &["gpt", "codex", "o1", "o3", "o4"]),
    ("google", &["gemini"]),
    ("xai", &["grok"]),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cast {
    pub agent: Candidate,
    pub judge: Candidate,
    /// For a run that may revise or crystallize.
    pub writer: Option<Candidate>,
}

impl Cast {
    pub fn new(agent: Candidate, judge: Candidate, writer: Option<Candidate>) -> Result<Self> {
        ensure!(
            agent.model == UNNAMED || essence(&agent.model) != essence(&judge.model),
            "the judge, {}, is the agent's own model, and would favour its own work; name another \
             with --judge",
            judge.model
        );
        Ok(Self { agent, judge, writer })
    }

    /// Spends nothing. `state` is our private state folder.
    pub async fn prepare(&self, state: &Path) -> Result<Crew> {
        let (agent, judge) =
            tokio::join!(Agent::prepare(&self.agent, state), Caller::prepare(&self.judge, state));
        let unready = |role| {
            move |error| with_flags_of(role, &error).context(format!("the {role} cannot be called"))
        };
        let (agent, judge) = (agent.map_err(unready("agent"))?, judge.map_err(unready("judge"))?);
        let writer = OptionFuture::from(self.writer.as_ref().map(|it| Caller::prepare(it, state)));
        let writer = writer.await.transpose().map_err(unready("writer"))?;
        Ok(Crew { agent, judge, writer })
    }
}

/// The runner's remedies name the exam's flags, and each role here has its own.
pub fn with_flags_of(role: &str, error: &anyhow::Error) -> anyhow::Error {
    let flags = pattern(r"(^|\s)--(cli|command)\b");
    anyhow!("{}", flags.replace_all(&format!("{error:#}"), format!("$1--{role}-$2")))
}

/// A cast made ready.
pub struct Crew {
    pub agent: Agent,
    pub judge: Caller,
    pub writer: Option<Caller>,
}

impl Crew {
    /// The small calls that some logins need first, one after another.
    pub async fn warm_up(&self, interrupt: &Interrupt) -> Vec<Attempt> {
        let mut attempts = Vec::from_iter(self.agent.warm_up(interrupt).await);
        for caller in [&self.judge].into_iter().chain(&self.writer) {
            attempts.extend(caller.warm_up(interrupt).await);
        }
        attempts
    }

    pub fn default_jobs(&self) -> usize {
        self.agent.default_jobs().min(self.judge.default_jobs())
    }
}

/// The candidate that `VENDOR:MODEL:EFFORT` or a bare model id names. A command needs neither.
pub fn candidate(
    named: Option<&str>,
    cli: Option<Cli>,
    command: Option<&str>,
) -> Result<Candidate> {
    let named = named.map_or(format!("{UNNAMED}:{UNNAMED}"), |named| named.trim().to_owned());
    // A model's id may hold colons of its own, as in ollama:qwen3:8b:default.
    let (vendor, model, effort) = match named.split_once(':') {
        Some((vendor, rest)) => {
            let (model, effort) = rest.rsplit_once(':').unwrap_or((rest, "default"));
            (vendor, model, effort)
        }
        None => {
            let (prefix, model) = named.split_once('/').unwrap_or(("", &named));
            let lowercase = model.to_lowercase();
            let makes = |starts: &[&str]| starts.iter().any(|start| lowercase.starts_with(start));
            match VENDORS.iter().find(|(_, starts)| makes(starts)) {
                Some((vendor, _)) if prefix.is_empty() || prefix == *vendor => {
                    (*vendor, model, "default")
                }
                _ if command.is_some() => (UNNAMED, &*named, "default"),
                _ => bail!("cannot tell whose model {named:?} is; write VENDOR:MODEL:EFFORT"),
            }
        }
    };
    Candidate::choose(vendor, model, effort, cli, command)
}

/// An agent's `command` runs in a copy of the project. Its script is the user's, but any other
/// path that it gives from `folder` means the copy's file, and must not lead to the original.
pub fn into_the_copy(agent: &mut Candidate, command: &str, folder: &Path) {
    let Server::Command(words) = &mut agent.server else { return };
    let scripts = scripts::named(command, folder);
    for (word, typed) in words.iter_mut().zip(shlex::split(command).unwrap_or_default()).skip(1) {
        let path = typed.split_once('=').map_or(&*typed, |(_, value)| value);
        if inner_path(path).is_ok_and(|path| !scripts.contains(&path)) {
            *word = typed;
        }
    }
}

/// "anthropic:claude-opus-5-5:high", or `None` for a command that stands for no model.
pub fn spelling(Candidate { vendor, model, effort, .. }: &Candidate) -> Option<String> {
    (model != UNNAMED).then(|| format!("{vendor}:{model}:{effort}"))
}

/// What a model's ids have in common at every host and date: its words, and then its version.
fn essence(model: &str) -> (Vec<String>, Vec<String>) {
    let incidental = pattern(concat!(
        r"^.*(/|anthropic\.|openai\.)|[\[@].*|-v\d+(:\d+)?$",
        r"|[-_]20\d\d-?\d\d-?\d\d|-\d\d-\d\d$|-\d{3,4}$",
        r"|claude|latest|preview|thinking|-(minimal|low|high|xhigh|fast|1m)\b"
    ));
    let lowercase = model.to_lowercase();
    let model = incidental.replace_all(&lowercase, "");
    let all = |kind| pattern(kind).find_iter(&model).map(|it| it.as_str().to_owned()).collect();
    let (mut words, mut version): (Vec<String>, Vec<String>) = (all(r"[^\d\s._:-]+"), all(r"\d+"));
    words.sort();
    version.pop_if(|last| last == "0");
    (words, version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_known_under_any_spelling_and_told_from_its_relatives() {
        let models: [&[&str]; 8] = [
            &[
                "claude-sonnet-5-5",
                "Claude-Sonnet-5.5",
                "claude-5-5-sonnet-latest",
                "sonnet-5.5[1m]",
                "claude-sonnet-5-5-20261101",
                "claude-sonnet-5-5@20261101",
                "anthropic/claude-sonnet-5.5",
                "us.anthropic.claude-sonnet-5-5-20261101-v1:0",
            ],
            &["claude-sonnet-5", "claude-sonnet-5-0"],
            &["claude-opus-5-5"],
            &["gpt-5.5", "gpt5.5", "gpt-5.5-2026-04-23", "openai/gpt-5_5", "gpt-5.5-high"],
            &["gpt-5.5-mini"],
            &["gpt-5.4"],
            &["gpt-4.5"],
            &["gemini-3.1-pro", "gemini-3.1-pro-preview-06-05", "models/gemini-3.1-pro-002"],
        ];
        let all = || (0..).zip(models).flat_map(|(at, ids)| ids.iter().map(move |id| (at, id)));
        for ((a, one), (b, other)) in all().flat_map(|one| all().map(move |other| (one, other))) {
            assert_eq!(essence(one) == essence(other), a == b, "{one} and {other}");
        }
    }

    #[test]
    fn a_bare_id_gets_its_vendor_and_an_id_may_hold_colons() {
        let spelled = |named| candidate(Some(named), None, None).map(|it| spelling(&it).unwrap());
        assert_eq!(spelled("gemini-3.1-pro").unwrap(), "google:gemini-3.1-pro:default");
        assert_eq!(spelled("openai/gpt-5.5").unwrap(), "openai:gpt-5.5:default");
        assert_eq!(
            spelled("Anthropic:claude-opus-5-5").unwrap(),
            "anthropic:claude-opus-5-5:default"
        );
        assert_eq!(candidate(Some("ollama:qwen3:8b:low"), None, None).unwrap().model, "qwen3:8b");
        assert!(spelled("mystery-1").is_err() && spelled("openai::high").is_err());
    }
}
