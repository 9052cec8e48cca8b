//! What a writer makes of a skill, and what it may neither see nor say.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{pattern, revision};
use crate::skills::files::{Assertion, Eval, SKILL_FILE};
use crate::skills::order::Purpose;
use crate::skills::phrases::Phrases;
use crate::skills::run::Run;
use crate::text;

/// For the CLIs whose own system prompt can be replaced.
pub const SYSTEM: &str = "You write guidance for coding agents.";

/// So many of an assertion's words in a row, or all of a shorter one, are a quotation.
const QUOTATION: usize = 6;
/// All but one word of an assertion are one too, unless it has fewer than these: that is common
/// speech.
const TELLING_NEAR_MISS: usize = 5;
/// A command of fewer words, such as `make test`, is what anyone would run.
const TELLING_COMMAND: usize = 3;

/// Journals store it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draft {
    /// The rule that a revision adds, or a pattern's title, on one line.
    pub summary: String,
    /// The new SKILL.md.
    pub text: String,
    /// Its path from the skill's folder, and its text.
    pub pattern: Option<(PathBuf, String)>,
}

impl Draft {
    /// By their paths from the skill's folder.
    pub fn files(&self) -> Vec<(&Path, &str)> {
        let pattern = self.pattern.iter().map(|(path, text)| (&**path, &**text));
        pattern.chain([(Path::new(SKILL_FILE), &*self.text)]).collect()
    }
}

impl Run {
    pub(in crate::skills) fn writer_prompt(&self, round: usize) -> String {
        match &self.plan.purpose {
            Purpose::Crystallize(request) => pattern::prompt(self, request),
            _ => revision::prompt(self, round),
        }
    }

    /// The error says why `reply` is unusable.
    pub(in crate::skills) fn read_draft(&self, round: usize, reply: &str) -> Result<Draft> {
        let draft = match &self.plan.purpose {
            Purpose::Crystallize(request) => pattern::read(self, request, reply)?,
            _ => revision::read(self, round, reply)?,
        };
        let key = self.key();
        let pattern = draft.pattern.iter().map(|(_, text)| text);
        ensure!(
            ![&draft.text, &draft.summary].into_iter().chain(pattern).any(|it| key.occur_in(it)),
            "it quotes an assertion"
        );
        Ok(draft)
    }

    /// The words of the answer key, except for those that the skill has already.
    fn key(&self) -> Phrases {
        let is_telling =
            |it: &&Assertion| !it.is_command() || text::words(it.text()).count() >= TELLING_COMMAND;
        let of = |eval: &Eval| -> Vec<String> {
            let assertions =
                eval.assertions.iter().filter(is_telling).map(|it| it.text().to_owned());
            assertions.chain(eval.expected.clone()).collect()
        };
        let secrets: Vec<String> = self.plan.evals.iter().flat_map(of).collect();
        let mut key = Phrases::loose(&secrets, QUOTATION, TELLING_NEAR_MISS);
        key.allow(&self.plan.subject().text);
        key
    }

    /// `text` as a writer may see it. An agent's own words can match an assertion's, too.
    pub(super) fn without_key(&self, text: &str) -> String {
        self.key().strike(text, "[…]")
    }
}

/// What stands between `<tag>` and its end tag.
pub fn tagged<'a>(reply: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = reply.split_once(&format!("<{tag}>"))?;
    Some(rest.rsplit_once(&format!("</{tag}>"))?.0.trim())
}

/// The Markdown in a reply: between the tags that were asked for, or else fenced or bare.
pub fn document(reply: &str, tag: &str) -> Result<String> {
    let opens = |text: &str| text.starts_with('#') || text.starts_with("---");
    let inner = tagged(reply, tag);
    ensure!(inner.is_some() || !reply.contains(&format!("<{tag}>")), "it lacks its </{tag}>");
    let whole = inner.unwrap_or(reply.trim());
    let fenced = || {
        let (before, rest) = whole.split_once("```")?;
        let body = rest.split_once('\n')?.1.rsplit_once("```")?.0.trim_end_matches('`').trim();
        (before.is_empty() || inner.is_none()).then_some(body).filter(|body| opens(body))
    };
    let body = match fenced().filter(|_| !opens(whole)) {
        Some(body) => body,
        None if opens(whole) || inner.is_some_and(|inner| !inner.is_empty()) => whole,
        None => bail!("it holds no <{tag}>: {}", text::excerpt(reply, 100)),
    };
    // What cannot be seen cannot be reviewed.
    let is_seen = |c: &char| matches!(c, '\n' | '\t') || !text::steers(*c);
    Ok(body.chars().filter(is_seen).chain(['\n']).collect())
}

/// `text` with the line ends of `model`.
pub fn with_line_ends_of(model: &str, text: String) -> String {
    if model.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_is_found_tagged_fenced_or_bare_and_keeps_its_own_fences() {
        let text = "# Title\n```make\na:\n\tb\n```\n";
        for frame in
            ["@", "Sure.\n<doc>\n@</doc> Done", "Here:\n````md\n@````\n", "<doc>```\n@```</doc>"]
        {
            let reply = frame.replace('@', &text.replace("Title", "Ti\u{1b}\u{202e}tle\r"));
            assert_eq!(document(&reply, "doc").unwrap(), text, "{frame}");
        }
        for reply in ["I cannot help.", "<doc>\n# Cut sh", "<doc> </doc>", "{\"steps\": []}"] {
            assert!(document(reply, "doc").is_err(), "{reply}");
        }
    }
}
