//! What spoils a well-formed case. These are flagged, and the case still runs.

use std::collections::HashSet;

use super::diff::{self, Line, Role};
use super::outline::{Outline, Part};
use super::{Case, Kind, Problem};
use crate::text;

/// Phrases that belong to whoever sets an exam, never to a specification.
const TELLS: [&str; 12] = [
    "must name p0",
    "must name p1",
    "answer key",
    "clean twin",
    "kind seeded",
    "kind missed",
    "the bug is",
    "the defect is",
    "planted bug",
    "planted defect",
    "seeded bug",
    "seeded defect",
];

pub fn find(case: &Case, outline: &Outline) -> Vec<Problem> {
    let heading = |part| outline.section(part).map_or(0, |section| section.heading);
    let planted = diff::lines(&case.diff);
    let clean = case.twin.as_ref().map(|twin| diff::lines(&twin.diff));
    let mut problems = Vec::new();

    if let Some(how) = giveaway(case) {
        let message = format!(
            "the context gives the defect away: it {how}; say only what the change must do"
        );
        problems.push(Problem::at(heading(Part::Context), message));
    }
    if let Some(clean) = &clean {
        let at = heading(Part::CleanDiff);
        match lines_apart(&planted, clean) {
            0 if diff::changes_beyond(&planted, clean).is_empty()
                && diff::changes_beyond(clean, &planted).is_empty() =>
            {
                let message =
                    "the clean twin is the same as the diff; apply the fix to it, or write none";
                problems.push(Problem::at(at, message));
            }
            apart @ 2.. if case.kind == Kind::Seeded => {
                let message = format!(
                    "a seeded diff and its twin must differ in one line, \
                     and these differ over {apart}; make all but the slip the same"
                );
                problems.push(Problem::at(at, message));
            }
            _ => {}
        }
    }
    for (part, lines) in [(Part::Diff, Some(&planted)), (Part::CleanDiff, clean.as_ref())] {
        let is_workflow = |line: &&Line| is_workflow_file(line.path);
        let files = lines.into_iter().flat_map(|lines| lines.chunk_by(|a, b| a.path == b.path));
        if let Some(line) = files.map(|lines| &lines[0]).find(is_workflow) {
            let body = outline.section(part).map_or(0..0, |section| section.body.clone());
            let at = body.into_iter().find(|&at| outline.lines[at].contains(line.path));
            let path = text::one_line(line.path);
            let message = format!(
                "the diff holds {path}, and .workflow/ files can tell of the review \
                 and its findings; take that file out"
            );
            problems.push(Problem::at(at.unwrap_or(heading(part)), message));
        }
    }
    problems
}

/// Whether `path` is among the plans and reviews of `.workflow/`, which can tell of a defect.
pub fn is_workflow_file(path: &str) -> bool {
    path.split('/').any(|folder| folder == ".workflow")
}

/// How the context tells the reviewer what to find, if it does.
fn giveaway(case: &Case) -> Option<String> {
    let context: Vec<String> = text::words(&case.context).collect();
    let spaced = format!(" {} ", context.join(" "));
    if let Some(tell) = TELLS.iter().find(|tell| spaced.contains(&format!(" {tell} "))) {
        return Some(format!("says \"{tell}\""));
    }
    // A specification shares its words with the defect, but not most of their order.
    let phrases: HashSet<&[String]> = context.windows(3).collect();
    let repeats = |line: &str| {
        let words: Vec<String> = text::words(line).collect();
        let shared = words.windows(3).filter(|phrase| phrases.contains(phrase)).count();
        words.len() >= 4 && shared * 3 >= (words.len() - 2) * 2
    };
    if case.defects.iter().any(|defect| repeats(&defect.what)) {
        return Some("repeats a Must name line".into());
    }
    repeats(&case.title).then(|| "repeats the title".into())
}

/// The number of lines of new code from the first difference between two diffs to the last.
fn lines_apart(one: &[Line], other: &[Line]) -> usize {
    let [one, other] = [one, other].map(|lines| {
        let new_code = lines.iter().filter(|line| matches!(line.role, Role::Added | Role::Context));
        new_code.map(|line| line.code().trim_end()).collect::<Vec<_>>()
    });
    let head = one.iter().zip(&other).take_while(|(a, b)| a == b).count();
    let tail = one[head..]
        .iter()
        .rev()
        .zip(other[head..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    one.len().max(other.len()) - head - tail
}
