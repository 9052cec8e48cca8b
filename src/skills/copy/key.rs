//! Telling the answer key from the project: by where a file is, and by what it holds.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::archive::Archive;
use crate::disk;
use crate::skills::files::{Eval, Project, SKILL_FILE, TELEMETRY, TOOL_RULES};
use crate::text::{self, one_spaced};

/// A file of data that holds all the marks of one of these is evals, scores, a handoff block, a
/// trace, telemetry or one of our reports, whatever it is called.
const SIGNS: [&[&str]; 12] = [
    &["\"evals\"", "\"assertions\""],
    &["\"evals\"", "\"expectations\""],
    &["\"evals\"", "\"expected_output\""],
    &["\"eval_id\"", "\"dimension_scores\""],
    &["\"eval_id\"", "\"required_score\""],
    &["\"trace_id\"", "\"objective_id\""],
    &["\"evals_run\"", "\"evals_passed\""],
    &["evals:", "assertions:"],
    &["evals:", "expectations:"],
    &["eval_id:", "dimension_scores:"],
    &["<testsuites name=\"evals skill\""],
    &["Traces  ", "/skill-runs/"],
];
/// Of the page of `status --html`.
const STATUS_TITLE: &str = " · skill evals</title>";
/// Kinds of file. A name is of each kind that follows one of its dots, as `evals.json.orig` is.
const DATA: &[&str] = &[
    "cfg", "conf", "csv", "ini", "json", "json5", "jsonc", "jsonl", "ndjson", "toml", "tsv", "xml",
    "yaml", "yml",
];
const DOCUMENTS: &[&str] = &[
    "adoc", "bak", "diff", "htm", "html", "ipynb", "log", "markdown", "md", "mdc", "mdx", "org",
    "orig", "out", "patch", "rej", "rst", "txt",
];
/// What output is redirected to.
const RECORDS: &[&str] = &["bak", "html", "json", "jsonl", "log", "md", "out", "txt", "xml"];
/// The folders in which skill-creator keeps what an agent made of an eval.
const ARMS: [&str; 3] = ["with_skill", "without_skill", "old_skill"];
/// A shorter assertion may well stand in a file by chance.
const TELLING_WORDS: usize = 4;
const LIMIT: u64 = 64 << 20;

pub struct Key {
    /// Files and folders, with no link in their paths.
    places: Vec<PathBuf>,
    /// The folders that hold a SKILL.md, from the project's root.
    skills: HashSet<PathBuf>,
    evals: Vec<Wording>,
    /// Of the file that holds the evals.
    file_name: String,
}

/// What gives one eval away. Each sentence is in all its spellings.
struct Wording {
    id: String,
    task: BTreeSet<String>,
    assertions: Vec<BTreeSet<String>>,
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
    pub fn new(
        Project { root, file, .. }: &Project,
        named: &[PathBuf],
        skills: HashSet<PathBuf>,
        evals: &[Eval],
    ) -> Self {
        let usual = [".agents/evals", ".agents/evals/insights.md", TELEMETRY, TOOL_RULES];
        let own =
            skills.iter().flat_map(|it| ["evals", "evals/evals.json"].map(|own| it.join(own)));
        let places = usual.map(PathBuf::from).into_iter().chain(own).chain(named.to_vec());
        let places = places.filter_map(|place| root.join(place).canonicalize().ok());
        let wording = |eval: &Eval| {
            let sentences = eval.sentences().chain(eval.expected.as_deref()).map(spellings);
            let assertions = sentences.filter(|it| !it.is_empty()).collect();
            Wording { id: eval.id.clone(), task: spellings(&eval.task), assertions }
        };
        Self {
            places: places.filter(|place| !root.starts_with(place)).collect(),
            evals: evals.iter().map(wording).collect(),
            skills,
            file_name: disk::name(file).into_owned(),
        }
    }

    /// What the `text` of the file at `path`, from the project's root, makes it.
    pub fn read(&self, path: &Path, text: &str, is_untracked: bool) -> Reading {
        if text.contains(STATUS_TITLE) {
            return Reading::Key;
        }
        let unwrapped = LazyCell::new(|| one_spaced(text));
        let holds = |spellings: &BTreeSet<String>| {
            let has_words = |it: &str| it.split(' ').all(|word| text.contains(word));
            spellings.iter().any(|it| has_words(it) && unwrapped.contains(it))
        };
        let is_signed = SIGNS.iter().any(|marks| marks.iter().all(|mark| text.contains(mark)));
        let (mut quotes, mut is_wholesale, mut holds_ours) = (false, false, false);
        for Wording { id, task, assertions } in &self.evals {
            let quoted = assertions.iter().filter(|it| holds(it)).count();
            quotes |= quoted > 0;
            is_wholesale |=
                quoted > 1 && 2 * quoted > assertions.len() || quoted > 0 && holds(task);
            // A document may only describe the format.
            holds_ours |=
                is_signed && (quoted > 0 || holds(task) || text.contains(&format!("\"{id}\"")));
        }
        if !quotes && !is_signed {
            return Reading::Harmless;
        }
        let name = path.to_string_lossy().to_lowercase();
        let is_note = is_untracked || name.starts_with(".agents/") || name.contains("handoff");
        let is_key = match path.ancestors().any(|up| self.skills.contains(up)) {
            _ if is_kind(path, DATA) => true,
            _ if is_code(path) => holds_ours,
            true => holds_ours && !path.ends_with(SKILL_FILE),
            false => is_note || holds_ours || is_wholesale,
        };
        match is_key {
            true => Reading::Key,
            false if quotes => Reading::GivesAway,
            false => Reading::Harmless,
        }
    }

    /// Whether `file` is an archive that holds part of it. One that we cannot look inside, and that
    /// is not part of the project, is most likely a backup.
    pub fn is_packed_in(&self, path: &Path, file: &Path, is_untracked: bool) -> bool {
        Archive::read(path, file).is_some_and(|Archive { seen, is_closed }| {
            is_closed && is_untracked
                || ["evals.json", &self.file_name].iter().any(|name| seen.contains(name))
                || self.read(path, &seen, is_untracked) == Reading::Key
        })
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

/// The folders around `path` that hold a skill-creator's results, the widest first.
pub fn workspaces(path: &Path) -> impl Iterator<Item = &Path> {
    let name = |path: &Path| disk::name(path).into_owned();
    let arm = path
        .ancestors()
        .skip(1)
        .find(|up| ARMS.iter().any(|arm| up.file_name() == Some(arm.as_ref())));
    let above: Vec<&Path> =
        arm.into_iter().flat_map(|arm| arm.ancestors().skip(1).take(3)).collect();
    above.into_iter().rev().filter(move |up| {
        let name = name(up);
        name.ends_with("-workspace") || name.starts_with("iteration-") || name.starts_with("eval-")
    })
}

/// What `file` holds, if its `path` is that of data or a document. Code is read only while it is
/// untracked, since a saved copy of anything may have any name.
pub fn text_of(path: &Path, file: &Path, is_untracked: bool) -> Option<String> {
    let is_read = is_untracked || !is_code(path);
    is_read.then(|| File::open(file).ok())?.map(|file| text::glimpse(file, LIMIT))
}

fn is_code(path: &Path) -> bool {
    !is_kind(path, DATA) && !is_document(path)
}

/// A name with no kind, such as `NOTES` or `.cursorrules`, counts as a document's.
pub fn is_document(path: &Path) -> bool {
    path.extension().is_none() || is_kind(path, DOCUMENTS)
}

/// Whether it may be a command's redirected output.
pub fn is_record(path: &Path) -> bool {
    is_kind(path, RECORDS)
}

fn is_kind(path: &Path, kinds: &[&str]) -> bool {
    let name = disk::name(path).to_lowercase();
    let endings = name.split_once('.').unwrap_or_default().1;
    endings.split(|c: char| !c.is_alphanumeric()).any(|kind| kinds.contains(&kind))
}

/// Plain, and as JSON, YAML and CSV escape it. None, if it is too short to tell.
fn spellings(sentence: &str) -> BTreeSet<String> {
    let json = Value::from(sentence.trim()).to_string();
    let escaped = [
        sentence,
        &json[1..json.len() - 1],
        &sentence.replace('\'', "''"),
        &sentence.replace('"', "\"\""),
    ];
    let is_telling = sentence.split_whitespace().count() >= TELLING_WORDS;
    escaped.into_iter().filter(|_| is_telling).map(one_spaced).collect()
}
