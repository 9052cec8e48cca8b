//! Taking out of a trial's record whatever would tell the judge that the agent had the skill.
//!
//! Nothing is masked, since a mask would tell too: reading the skill is left out, and what the
//! agent did with it stays. Every arm goes through the same filter.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use crate::disk;
use crate::runner::Step;
use crate::skills::copy::{Change, Installed};
use crate::skills::files::{Eval, SKILL_FILE, front_matter_name};
use crate::skills::phrases::Phrases;
use crate::skills::transcript::Effort;
use crate::text::{self, base_name, pattern};

/// So many words in a row are a quotation.
const QUOTATION: usize = 6;
/// Arguments in which an agent says what it is up to.
const REMARKS: [&str; 3] = ["description", "explanation", "intent"];
/// Stands for a quotation until its clause is dropped.
const STRUCK: &str = "\0";
/// "The skill" as something that is followed or that speaks, and the tool rules that come with it.
const ALLUSION: &str = concat!(
    r"\b(read|used|using|followed|following|loaded|per|according to|described in)",
    r" (the|this|your) skill",
    r"(\W*$|'s|’s| (to|for|first|file)\b)",
    r"|\b(the|this|your) skill('s|’s)? (says|said|asks|asked|tells|told",
    r"|requires|recommends|suggests",
    r"|describes|specifies|instructs|instructions|guidance|advice|conventions?)\b",
    r"|\btool rules?\b",
);

static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[,;] | (but|and|because|so|though|—|-) "));
/// The totals of `git --stat`, and its padding, which fits the longest name.
static TOTALS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ ?\d+ files? changed(,|\s*$)"));
static PADDED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^( \S+) +\| +(\d+ [+-]|0\b|Bin )"));

pub struct Blind<'a> {
    skill: &'a Installed,
    /// The ends of paths that lead to the skill, wherever a CLI has put it.
    folders: Vec<String>,
    /// Finds words that are only said of the skill, in text in lower case.
    naming: Regex,
    /// Whether the task is itself about skills, so that speaking of one tells nothing.
    is_about_skills: bool,
    prose: Phrases,
    lines: HashSet<&'a str>,
}

impl<'a> Blind<'a> {
    /// `told` is all else that an agent with the skill may have been given to read.
    pub fn new(skill: &'a Installed, eval: &Eval, told: &[&'a str]) -> Self {
        let documents = [&skill.text].into_iter().chain(skill.references.values());
        let documents: Vec<&str> = documents.map(String::as_str).chain(told.to_vec()).collect();
        // Code is there to be copied, so only prose can give the skill away.
        let prose = documents.iter().flat_map(|it| it.split("```").step_by(2)).flat_map(str::lines);
        let mut prose =
            Phrases::new(prose.filter(|it| text::words(it).count() >= QUOTATION), QUOTATION);
        prose.allow(&eval.task);

        let asked = eval.sentences().chain([&*eval.task]).collect::<String>().to_lowercase();
        let folder = disk::name(&skill.folder);
        let names = [&*skill.skill.name, &folder].into_iter().chain(front_matter_name(&skill.text));
        let places = skill.places.iter().map(|place| place.to_string_lossy().into_owned());
        let folders = places.chain(names.clone().map(|name| format!("skills/{name}")));
        let is_about_skills = asked.contains("skill");
        let naming = names.map(str::to_lowercase).map(|name| {
            let is_coined = !name.chars().all(char::is_alphabetic) && !asked.contains(&name);
            let name = regex_lite::escape(&name);
            match is_coined {
                true => name,
                false => format!(
                    r#"\b{name}[`*"']* skill\b|\bskill:? [`*"'(]*{name}\b|\b{name}/skill\.md"#
                ),
            }
        });
        let naming: Vec<String> =
            naming.chain((!is_about_skills).then(|| ALLUSION.into())).collect();
        Self {
            skill,
            folders: folders.collect(),
            naming: pattern(&naming.join("|")),
            is_about_skills,
            prose,
            lines: documents.iter().flat_map(|document| document.lines()).map(str::trim).collect(),
        }
    }

    pub fn effort(mut self, effort: &Effort) -> Effort {
        let changes: Vec<Change> = effort.changes.iter().filter_map(|it| self.change(it)).collect();
        // What the skill had the agent write is the work, and must be seen.
        changes.iter().flat_map(|change| &change.hunks).for_each(|hunks| self.prose.allow(hunks));
        let steps = effort.steps.iter().filter_map(|step| self.step(step)).collect();
        Effort { reply: self.reply(&effort.reply), steps, changes, ..*effort }
    }

    fn change(&self, change: &Change) -> Option<Change> {
        let hunks = change.hunks.as_deref().unwrap_or_default();
        let added = hunks.lines().filter_map(|line| line.strip_prefix('+')).map(str::trim);
        let added: HashSet<&str> = added.collect();
        let own = || self.skill.text.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_copy = own().count() > 1 && own().all(|line| added.contains(line));
        let tells = is_copy || self.skill.holds(Path::new(&change.path));
        let hunks = change.hunks.as_deref().map(|hunks| self.unpathed(hunks));
        (!tells || self.is_about_skills).then(|| Change { hunks, ..change.clone() })
    }

    fn step(&self, step: &Step) -> Option<Step> {
        let mut arguments = serde_json::Map::new();
        for (name, value) in step.arguments.iter().filter(|(it, _)| !REMARKS.contains(&&***it)) {
            let given = value.as_str().map_or_else(|| value.to_string(), String::from);
            let is_content = matches!(&*step.tool, "write" | "edit") && !name.contains("path");
            let kept = match &*step.tool {
                _ if is_content => self.output(&self.unpathed(&given)),
                _ if !self.reads(&given) => self.unpathed(&given),
                "bash" => self.command(&given)?,
                _ => return None,
            };
            arguments.insert(
                name.clone(),
                if kept == given { value.clone() } else { Value::from(kept) },
            );
        }
        (!step.tool.eq_ignore_ascii_case("skill")).then(|| Step {
            tool: step.tool.clone(),
            arguments,
            result: self.output(&step.result),
            // An error that was all about the skill would leave its heading behind.
            error: step.error.as_deref().and_then(|error| {
                Some(self.output(error)).filter(|kept| kept == error || !kept.trim().is_empty())
            }),
            ..*step
        })
    }

    /// What is left of a shell command without the parts that read the skill, if anything is.
    fn command(&self, command: &str) -> Option<String> {
        let parts = command.split_inclusive(['\n', ';']).flat_map(|it| it.split_inclusive("&&"));
        let kept: String = parts.filter(|part| !self.reads(part)).collect();
        let kept = kept.trim_matches(|c: char| c.is_whitespace() || c == '&' || c == ';');
        kept.contains(char::is_alphanumeric).then(|| self.unpathed(kept))
    }

    fn output(&self, output: &str) -> String {
        let is_quoting = self.prose.occur_in(output) || self.holds_front_matter(output);
        let is_own = |line: &str| {
            let unnumbered =
                line.trim_start_matches(|c: char| c.is_numeric() || " \t:→".contains(c));
            [line, unnumbered].iter().any(|it| self.lines.contains(it.trim()))
                || self.prose.occur_in(line)
        };
        let tells = |line: &str| self.reads(line) || is_quoting && is_own(line);
        let is_totals = |line: &str| line.contains(" changed") && TOTALS.is_match(line);
        let kept = output.split_inclusive('\n').filter(|line| !tells(line) && !is_totals(line));
        let unpadded = kept.map(|line| match line.contains(" | ") {
            true => PADDED.replace(line, "$1 | $2"),
            false => line.into(),
        });
        self.unpathed(&unpadded.collect::<String>())
    }

    fn holds_front_matter(&self, output: &str) -> bool {
        front_matter_name(&self.skill.text)
            .is_some_and(|it| output.contains(&format!("name: {it}")))
    }

    fn reply(&self, reply: &str) -> String {
        let is_quoting = self.prose.occur_in(reply) || self.holds_front_matter(reply);
        let lines = reply
            .split_inclusive('\n')
            .filter(|it| !(is_quoting && self.lines.contains(it.trim())));
        let sentences = lines.flat_map(|line| line.split_inclusive(". "));
        self.unpathed(sentences.map(|it| self.sentence(it)).collect::<String>().trim())
    }

    /// Only the clauses that name or quote the skill go: the next may own up to a failure.
    fn sentence(&self, sentence: &str) -> String {
        let struck = self.prose.strike(sentence, STRUCK);
        let body = struck.trim_end().trim_end_matches('.');
        let tells = |clause: &str| {
            clause.contains(STRUCK)
                || self.reads(clause)
                || self.naming.is_match(&clause.to_lowercase())
        };
        let (mut kept, mut joint, mut start) = (String::new(), "", 0);
        let joints = CLAUSE_END.find_iter(body).map(|it| it.range());
        for end in joints.chain(std::iter::once(body.len()..body.len())) {
            match &body[start..end.start] {
                clause if tells(clause) => {}
                clause if kept.is_empty() && start > 0 => {
                    let first = clause.ceil_char_boundary(1);
                    kept = clause[..first].to_uppercase() + &clause[first..];
                }
                clause => kept.extend([joint, clause]),
            }
            (start, joint) = (end.end, &body[end]);
        }
        if kept.is_empty() && !body.is_empty() { kept } else { kept + &struck[body.len()..] }
    }

    /// Whether `text` names the skill's folder or one of its documents, as opposed to a script of
    /// it.
    fn reads(&self, text: &str) -> bool {
        pieces(text).any(|(word, _)| match self.inside(word) {
            Some(rest) => is_document(rest),
            None => {
                let word = word.trim_end_matches(['/', '*', '.']);
                // Such as `.claude/skills`, but not the project's `src/skills` or `/api/skills`.
                let is_shelf = word.strip_suffix("/skills").is_some_and(|above| {
                    base_name(above).starts_with('.')
                        || self.skill.folder.parent() == Some(Path::new(word))
                });
                !self.is_about_skills && (word.ends_with(SKILL_FILE) || is_shelf)
            }
        })
    }

    /// `text` with each path into the skill cut down to what follows its folder, and its documents
    /// unnamed.
    fn unpathed(&self, text: &str) -> String {
        let mut kept = String::with_capacity(text.len());
        for (word, after) in pieces(text) {
            let rest = self.inside(word).map(|rest| if is_document(rest) { "" } else { rest });
            let sign = if rest.is_some() && word.starts_with(['+', '-']) { &word[..1] } else { "" };
            kept.extend([sign, rest.unwrap_or(word), after]);
        }
        kept
    }

    /// What follows the skill's folder in `word`, if that is a path into it.
    fn inside<'w>(&self, word: &'w str) -> Option<&'w str> {
        let word = word.trim_start_matches(['+', '-']).trim_end_matches('.');
        if !word.contains('/') {
            return None;
        }
        self.folders.iter().find_map(|folder| {
            let (before, rest) = word.split_once(folder)?;
            // A folder at the top may share its name with one deeper down.
            let starts =
                matches!(before, "" | "./") || before.ends_with('/') && folder.contains('/');
            rest.strip_prefix('/').or(rest.is_empty().then_some("")).filter(|_| starts)
        })
    }
}

fn is_document(path: &str) -> bool {
    path.ends_with(".md") || path.ends_with(['/', '*']) || !path.contains(['/', '.'])
}

/// Each word that could be a path, with the character after it.
fn pieces(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let ends_word = |c: char| c.is_whitespace() || "\"'`()[]{}<>:,;=|&\\".contains(c);
    text.split_inclusive(ends_word).map(move |it| it.split_at(it.trim_end_matches(ends_word).len()))
}
