//! Telling the answer key from the project: by where a file is, and by what it holds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::skills::files::{Eval, TELEMETRY, TOOL_RULES};
use crate::text;

/// A file of data that holds all the marks of one of these is evals, scores, a handoff block, a
/// trace, telemetry or our JUnit report, whatever it is called.
const SIGNS: [&[&str]; 8] = [
    &["\"evals\"", "\"assertions\""],
    &["\"evals\"", "\"expectations\""],
    &["\"evals\"", "\"expected_output\""],
    &["\"eval_id\"", "\"dimension_scores\""],
    &["\"eval_id\"", "\"required_score\""],
    &["\"trace_id\"", "\"objective_id\""],
    &["\"evals_run\"", "\"evals_passed\""],
    &["<testsuites name=\"evals skill\""],
];
const DATA: [&str; 2] = [".json", ".xml"];
const NOTES: [&str; 6] = ["md", "txt", "log", "out", "html", "bak"];
/// A shorter assertion may well stand in a file by chance.
const TELLING_WORDS: usize = 4;
const LIMIT: u64 = 64 << 20;

pub struct Key {
    /// Files and folders, with no link in their paths.
    places: Vec<PathBuf>,
    /// The folders that hold a SKILL.md, from the project's root.
    skills: HashSet<PathBuf>,
    /// Each assertion, plain and as JSON spells it.
    quotations: HashSet<String>,
}

#[derive(PartialEq)]
pub enum Reading {
    Harmless,
    /// It quotes an assertion, but is part of the project or of a skill.
    GivesAway,
    Key,
}

impl Key {
    /// `named` are the files and folders that are known to be part of it.
    pub fn new(root: &Path, named: &[PathBuf], skills: HashSet<PathBuf>, evals: &[Eval]) -> Self {
        let usual = [".agents/evals", ".agents/evals/insights.md", TELEMETRY, TOOL_RULES];
        let own =
            skills.iter().flat_map(|it| ["evals", "evals/evals.json"].map(|own| it.join(own)));
        let places = usual.map(PathBuf::from).into_iter().chain(own).chain(named.to_vec());
        let places = places.filter_map(|place| root.join(place).canonicalize().ok());
        let sentences = evals.iter().flat_map(|it| it.sentences().chain(it.expected.as_deref()));
        let telling = sentences.filter(|it| it.split_whitespace().count() >= TELLING_WORDS);
        let spellings = telling.flat_map(|sentence| {
            let json = Value::from(sentence.trim()).to_string();
            [sentence.trim().to_owned(), json[1..json.len() - 1].to_owned()]
        });
        Self {
            places: places.filter(|place| !root.starts_with(place)).collect(),
            quotations: spellings.collect(),
            skills,
        }
    }

    /// `path` is from the project's root, and `file` is where it really is.
    pub fn read(&self, path: &Path, file: &Path, is_untracked: bool) -> Reading {
        if self.is_at(path, file) {
            return Reading::Key;
        }
        if !is_record(path) {
            return Reading::Harmless;
        }
        let name = path.to_string_lossy().to_lowercase();
        let is_data = DATA.iter().any(|kind| name.contains(kind));
        let is_in_skill = path.ancestors().any(|up| self.skills.contains(up));
        let is_note = is_untracked || name.starts_with(".agents/") || name.contains("handoff");
        let text = text::read(file, LIMIT).unwrap_or_default();
        let is_signed = || SIGNS.iter().any(|marks| marks.iter().all(|mark| text.contains(mark)));
        let quotes = self.quotations.iter().any(|quotation| text.contains(quotation));
        match (is_data || is_note && !is_in_skill) && (quotes || is_signed()) {
            true => Reading::Key,
            false if quotes => Reading::GivesAway,
            false => Reading::Harmless,
        }
    }

    /// Whether its place alone makes it part of the key.
    pub fn is_at(&self, path: &Path, file: &Path) -> bool {
        let holds_evals = |up: &Path| {
            up.ends_with(".agents/evals")
                || up.ends_with("evals") && up.parent().is_some_and(|it| self.skills.contains(it))
        };
        path.extension().is_some_and(|kind| kind == "proposed")
            || path.ancestors().any(holds_evals)
            || self.places.iter().any(|place| file.starts_with(place))
    }
}

/// Whether its name is that of data or notes, as opposed to code.
pub fn is_record(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    DATA.iter().any(|kind| name.contains(kind))
        || name.rsplit_once('.').is_some_and(|(_, kind)| NOTES.contains(&kind))
}
