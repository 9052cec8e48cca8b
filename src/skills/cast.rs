//! Who takes part in a run: the agent that works, and the judge that grades it.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use crate::runner::{Agent, Caller, Candidate, Cli};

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
}

impl Cast {
    pub fn new(agent: Candidate, judge: Candidate) -> Result<Self> {
        ensure!(
            agent.model == UNNAMED || essence(&agent.model) != essence(&judge.model),
            "the judge, {}, is the agent's own model, and would favour its own work; name another \
             with --judge",
            judge.model
        );
        Ok(Self { agent, judge })
    }

    /// Spends nothing. `state` is our private state folder.
    pub async fn prepare(&self, state: &Path) -> Result<Crew> {
        let (agent, judge) =
            tokio::join!(Agent::prepare(&self.agent, state), Caller::prepare(&self.judge, state));
        Ok(Crew {
            agent: agent.context("the agent cannot be called")?,
            judge: judge.context("the judge cannot be called")?,
        })
    }
}

/// A cast made ready.
pub struct Crew {
    pub agent: Agent,
    pub judge: Caller,
}

impl Crew {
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

/// "anthropic:claude-opus-5-5:high", or `None` for a command that stands for no model.
pub fn spelling(Candidate { vendor, model, effort, .. }: &Candidate) -> Option<String> {
    (model != UNNAMED).then(|| format!("{vendor}:{model}:{effort}"))
}

/// What a model's ids have in common at every host and date: its words, and then its version.
fn essence(model: &str) -> (Vec<String>, Vec<String>) {
    let pattern = |pattern| Regex::new(pattern).expect("the pattern is valid");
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
