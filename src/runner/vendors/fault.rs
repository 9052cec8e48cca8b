//! What went wrong with a call, and whether that is worth a retry, a wait or a stop.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::runner::Outcome;
use crate::runner::process::{End, OUTPUT_LIMIT, Output};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A crash, or a cut or refused reply.
    Mechanical,
    /// It finished, and said nothing. That is a failure too, unless it worked with tools.
    Empty,
    /// A rate limit, or a server in trouble.
    Busy,
    Login,
    Quota,
    Network,
    /// The model or the effort is not on offer.
    Unavailable,
    OtherModel,
    BrokenSeal,
    NoSkill,
}

#[derive(Debug, PartialEq)]
pub struct Fault {
    pub kind: Kind,
    pub message: String,
}

/// The CLIs mostly report errors as prose. The first row with a phrase in the message decides.
const PHRASES: &[(Kind, &[&str])] = &[
    (Kind::Quota, &["usage limit", "quota", "credit balance", "out of credits", "spend cap"]),
    (
        Kind::Login,
        &[
            "not logged in",
            "no authentication",
            "authentication failed",
            "sign in again",
            "refresh token",
            "api key",
        ],
    ),
    (Kind::Busy, &["rate limit", "overloaded", "at capacity", "high demand"]),
    (
        Kind::Network,
        &[
            "can't reach",
            "unable to connect",
            "connection refused",
            "connection failed",
            "error sending request",
            "could not connect",
            "couldn't connect",
            "dns error",
            "certificate",
        ],
    ),
    (
        Kind::Unavailable,
        &[
            "does not exist",
            "not available",
            "not supported",
            "does not support",
            "unsupported value",
            "model_not_found",
        ],
    ),
];

impl Fault {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// An error that a CLI reported, with the HTTP status behind it if it told.
    pub fn reported(status: Option<u64>, message: &str) -> Self {
        let lowercase = message.to_lowercase();
        let by_phrase = PHRASES
            .iter()
            .find(|(_, phrases)| phrases.iter().any(|phrase| lowercase.contains(phrase)))
            .map(|&(kind, _)| kind);
        let kind = match (status, by_phrase) {
            (Some(402), _) | (_, Some(Kind::Quota)) => Kind::Quota,
            (Some(401 | 403 | 407), _) => Kind::Login,
            (Some(404), _) => Kind::Unavailable,
            // A server's error is no more the candidate's fault than its being overloaded.
            (Some(408 | 429 | 500..), _) => Kind::Busy,
            (_, kind) => kind.unwrap_or(Kind::Mechanical),
        };
        Self::new(kind, message)
    }

    /// A process that ended with no reply and no error event: how it ended, and its last words.
    pub fn crash(output: &Output) -> Self {
        let how = match output.end {
            End::Exited(status) if status.success() => "it ended with no reply".to_owned(),
            End::Exited(status) => format!("it ended with {status}"),
            End::Dismissed | End::Interrupted => "it was ended with no reply".to_owned(),
            End::TimedOut => "it timed out (to give it longer, add --timeout SECONDS)".to_owned(),
            End::Flooded => format!("it printed more than {} MiB", OUTPUT_LIMIT >> 20),
        };
        let lines: Vec<_> = output.stderr.lines().filter(|line| !line.trim().is_empty()).collect();
        let last_words = match lines.iter().rfind(|line| line.starts_with("Error: ")) {
            Some(error) => (*error).to_owned(),
            None => lines[lines.len().saturating_sub(3)..].join(" "),
        };
        let message = if last_words.is_empty() { how } else { format!("{how}: {last_words}") };
        Self::new(Kind::Mechanical, message)
    }

    /// [`Fault::crash`] for a vendor's CLI, whose refusals to start are known.
    pub fn unexplained(output: &Output) -> Self {
        let crash = Self::crash(output);
        match (output.end, crash.message.split_once(": Error: ")) {
            (End::Exited(_), Some((_, error))) => Self::reported(None, error),
            _ => crash,
        }
    }

    /// [`Fault::crash`] for a `--command`. Its last words may tell of a limit, a login or the
    /// network, which must not be scored as misses. Any other words are only a crash: they would
    /// stop the run for good.
    pub fn of_command(output: &Output) -> Self {
        static STATUS: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = concat!(
                r"(?i)\b(?:error|status|code|http\S*)\W{1,3}(40[12]|429|503|529)\b",
                r"|\b(429) too many"
            );
            text::pattern(pattern)
        });
        let crash = Self::crash(output);
        let status = STATUS
            .captures(&crash.message)
            .and_then(|found| found.get(1).or(found.get(2))?.as_str().parse().ok());
        match (output.end, Self::reported(status, &crash.message.replace('_', " ")).kind) {
            (End::Exited(_), kind @ (Kind::Busy | Kind::Quota | Kind::Login | Kind::Network)) => {
                Self { kind, ..crash }
            }
            _ => crash,
        }
    }

    /// `sign_in` is the remedy for a login.
    pub fn outcome(self, sign_in: &str) -> Outcome {
        let remedy = match self.kind {
            Kind::Mechanical | Kind::Empty => return Outcome::Failed(self.message),
            Kind::Busy => return Outcome::RateLimited(self.message),
            Kind::Login => sign_in,
            Kind::Quota => "wait for the limit to reset, or add credit",
            Kind::Network => "check the network, and any proxy or gateway",
            Kind::Unavailable => "check the model and the effort, and that this login has them",
            Kind::OtherModel => "check the model's name, and any gateway that reroutes it",
            Kind::BrokenSeal => "run `evals doctor`, and install a version that can be sealed",
            Kind::NoSkill => "check that its SKILL.md opens with a valid name and description",
        };
        Outcome::Stop(format!("{}; {remedy}", self.message.trim_end_matches(['.', ' '])))
    }
}

/// Fails unless `answered` is the model that was `asked` for, at most with a date added.
pub fn check_model(asked: &str, answered: &str) -> Result<(), Fault> {
    let (asked_id, answered_id) = (bare(asked), bare(answered));
    let is_date = |suffix: &str| {
        suffix.starts_with('-')
            && suffix[1..].replace('-', "").parse::<u32>().is_ok_and(|day| day / 1_000_000 == 20)
    };
    match answered_id.strip_prefix(&asked_id) {
        Some(suffix) if suffix.is_empty() || is_date(suffix) => Ok(()),
        _ => Err(Fault::new(Kind::OtherModel, format!("{answered} answered in place of {asked}"))),
    }
}

/// A model's id without what a route to it adds: `us.anthropic.…-v1:0`, `vendor/…`, `…[1m]`.
fn bare(model: &str) -> String {
    let model = model.to_lowercase().replace('@', "-");
    let id = text::base_name(&model).rsplit("anthropic.").next();
    let id = id.and_then(|id| id.split('[').next()).unwrap_or_default();
    id.trim_end_matches(":0").trim_end_matches("-v1").to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_or_a_route_is_the_same_model_and_a_version_is_not() {
        for (asked, answered, same) in [
            ("claude-haiku-4-5", "claude-haiku-4-5-20251001", true),
            ("gpt-5.5", "gpt-5.5-2026-04-23", true),
            ("claude-opus-5-6[1m]", "claude-opus-5-6", true),
            ("claude-opus-4-5@20251101", "claude-opus-4-5-20251101", true),
            ("us.anthropic.claude-opus-4-5-20251101-v1:0", "claude-opus-4-5-20251101", true),
            ("claude-opus-5-6", "anthropic/claude-opus-5-6", true),
            ("claude-opus-5", "claude-opus-5-6", false),
            ("claude-opus-4", "claude-opus-4-1-20250805", false),
            ("claude-opus-4-5-20251101", "claude-opus-4-5-20260101", false),
            ("gpt-5.5", "gpt-5.5-mini", false),
        ] {
            assert_eq!(check_model(asked, answered).is_ok(), same, "{asked} {answered}");
        }
    }
}
