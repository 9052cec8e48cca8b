//! A skill's body where it has been pasted into another document, such as an AGENTS.md.

use std::collections::HashSet;

use crate::skills::files::split_front_matter;

/// A shorter line may well stand in a document by chance.
const TELLING_WORDS: usize = 3;

pub struct Passage {
    /// All the lines of the SKILL.md.
    lines: HashSet<String>,
    /// Those of its body's prose that are its own.
    telling: HashSet<String>,
}

impl Passage {
    pub fn of(skill: &str) -> Self {
        let body = split_front_matter(skill).1;
        // Code is there to be copied.
        let prose = body.split("```").step_by(2).flat_map(str::lines).map(bare);
        let telling = prose.filter(|line| line.split_whitespace().count() >= TELLING_WORDS);
        Self {
            lines: skill.lines().map(bare).map(String::from).collect(),
            telling: telling.map(String::from).collect(),
        }
    }

    /// `document` without the skill, if it holds most of it. An older version counts too.
    pub fn cut_from(&self, document: &str) -> Option<String> {
        let held: HashSet<&str> =
            document.lines().map(bare).filter(|it| self.telling.contains(*it)).collect();
        (2 * held.len() > self.telling.len()).then(|| {
            let lines: Vec<&str> = document.split_inclusive('\n').collect();
            let is_ours = |line: &str| line.trim().is_empty() || self.lines.contains(bare(line));
            // Headings and code go with the prose that they stand beside.
            let runs = lines.chunk_by(|a, b| is_ours(a) && is_ours(b));
            let kept = runs.filter(|run| !run.iter().any(|line| held.contains(bare(line))));
            kept.flatten().copied().collect()
        })
    }
}

/// Without the marks that change when text is nested in other text.
fn bare(line: &str) -> &str {
    line.trim_start_matches(|c: char| c.is_whitespace() || "#>*-".contains(c)).trim_end()
}
