//! What an agent did in one trial, and that as text for a model to read.

use std::path::Path;

use serde_json::Value;

use super::copy::Change;
use crate::runner::{Step, Usage};
use crate::text::{self, count};

/// A result of more lines is pruned to its head and tail. A file's changes get ten times as many.
const LINES: usize = 200;
/// The characters that are kept of one line.
const WIDTH: usize = 4000;

#[derive(Clone, Debug, Default)]
pub struct Effort {
    pub reply: String,
    pub steps: Vec<Step>,
    pub changes: Vec<Change>,
    pub usage: Usage,
    pub duration_ms: u64,
}

impl Effort {
    /// In and out.
    pub fn tokens(&self) -> Option<u64> {
        Some(self.usage.tokens_in?.saturating_add(self.usage.tokens_out?))
    }
}

pub struct Transcript {
    pub text: String,
    /// How many results were pruned.
    pub prunes: usize,
}

impl Transcript {
    /// In about `room` bytes at most: a long one is pruned harder, all through.
    /// `trace` has it whole.
    pub fn within(room: usize, effort: &Effort, trace: &Path) -> Self {
        let mut pruner = Pruner { lines: LINES, width: WIDTH, trace };
        loop {
            let Self { text, prunes } = pruner.transcript(effort);
            if text.len() <= room {
                return Self { text, prunes };
            } else if pruner.lines < 8 {
                let whole = Pruner { lines: 2 * room / pruner.width, ..pruner };
                return Self { text: whole.quote(&text, ""), prunes };
            }
            pruner = Pruner { lines: pruner.lines / 2, width: pruner.width / 2, trace };
        }
    }
}

#[derive(Clone, Copy)]
struct Pruner<'a> {
    lines: usize,
    width: usize,
    trace: &'a Path,
}

/// Goes before every line that the agent or a tool wrote, so that none can pass for a step.
const MARGIN: &str = "  | ";

impl Pruner<'_> {
    fn transcript(self, Effort { reply, steps, changes, .. }: &Effort) -> Transcript {
        let mut text = format!("## Steps ({})\n", steps.len());
        for (at, Step { tool, arguments, result, error, .. }) in steps.iter().enumerate() {
            text += &format!("\nStep {}: {}\n", at + 1, text::excerpt(tool, 80));
            let spelled = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
            let parts = arguments.iter().map(|(name, value)| (&**name, spelled(value)));
            let outcome = [("result", result.clone())].into_iter();
            for (name, part) in parts.chain(outcome).chain(error.clone().map(|it| ("error", it))) {
                text += &format!("  {}:\n{}", text::excerpt(name, 80), self.quote(&part, MARGIN));
            }
        }
        let generous = Self { lines: self.lines * 10, ..self };
        text += &format!("\n## The agent's reply\n{}", generous.quote(reply, MARGIN));
        text += &format!("\n## The diff ({})\n", count(changes.len(), "file"));
        for Change { path, kind, hunks } in changes {
            let hunks = hunks.as_deref().unwrap_or("(not text, or too large to show)");
            text +=
                &format!("\n{} ({kind})\n{}", text::one_line(path), generous.quote(hunks, MARGIN));
        }
        let is_pruned = |step: &&Step| step.result.lines().nth(self.lines).is_some();
        Transcript { text, prunes: steps.iter().filter(is_pruned).count() }
    }

    /// Long text is cut to its head, its tail and counts.
    fn quote(self, text: &str, margin: &str) -> String {
        let (lines, trace): (Vec<&str>, _) = (text.lines().collect(), self.trace.display());
        let line = |line: &&str| match line.char_indices().nth(self.width) {
            Some((at, _)) => format!("{margin}{} [{} more bytes]\n", &line[..at], line.len() - at),
            None => format!("{margin}{line}\n"),
        };
        let quoted = |lines: &[&str]| lines.iter().map(line).collect::<String>();
        if lines.len() <= self.lines {
            return quoted(&lines);
        }
        let (all, kept) = (lines.len(), self.lines / 4);
        format!(
            "{}  [{} of {all} lines are left out here. All {} bytes are in {trace}]\n{}",
            quoted(&lines[..kept]),
            all - 2 * kept,
            text.len(),
            quoted(&lines[all - kept..])
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn transcript(steps: usize, result: String) -> Transcript {
        let step = Step { tool: "bash".into(), result, ..Step::default() };
        let effort = Effort { steps: vec![step; steps], ..Effort::default() };
        Transcript::within(100_000, &effort, Path::new("/whole.json"))
    }

    fn numbered(lines: usize) -> String {
        (1..=lines).map(|n| format!("line {n}\n")).collect()
    }

    #[test]
    fn a_result_is_pruned_from_its_201st_line() {
        let (whole, pruned) = (transcript(1, numbered(200)), transcript(1, numbered(201)));
        assert_eq!((whole.prunes, whole.text.matches("| line").count()), (0, 200));
        assert_eq!((pruned.prunes, pruned.text.matches("| line").count()), (1, 100));
        let seam = "| line 50\n  [101 of 201 lines are left out here. All 1701 bytes are in \
                    /whole.json]\n  | line 152\n";
        assert!(pruned.text.contains(seam), "{}", pruned.text);
    }

    #[test]
    fn any_record_is_made_to_fit() {
        for (steps, result) in [(1, "é".repeat(900_000)), (300, numbered(150)), (9000, "ok".into())]
        {
            let text = transcript(steps, result).text;
            assert!(text.len() <= 100_000 && text.contains(&format!("Step {steps}:")), "{steps}");
        }
    }
}
