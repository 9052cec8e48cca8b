//! Making sure that a diff reaches the candidate whole, and with nothing else inside it.
//!
//! Every problem found here has its case skipped: a cut or mixed diff would give a wrong score.

use super::Problem;
use super::diff::{self, Line};
use super::fence::{self, Fence, Marker};
use super::outline::{Outline, Part, Section};
use crate::text;

const ONE_FENCE: &str = "keep the whole diff in one fence, longer than any inside it (````), \
                         and other text under its own heading";

/// Finds what could cut a section short, or put one section's text inside another.
pub fn check(Outline { lines, fences, sections, .. }: &Outline) -> Result<(), Problem> {
    if let Some(at) = lines.iter().position(|line| line.starts_with("<<<<<<< ")) {
        return Err(Problem::at(at, "the file holds a merge conflict; resolve it"));
    }
    for fence in fences {
        let mut inside = fence.open + 1..fence.close.unwrap_or(lines.len());
        // A code sample may quote a heading. One that the file then lacks has been swallowed.
        let is_lacking = |part| sections.iter().all(|section| section.part != Some(part));
        let is_heading =
            |line: &str| line.starts_with(['#', '*']) && Part::named(line).is_some_and(is_lacking);
        let end = match inside.find(|&at| is_heading(lines[at])) {
            Some(heading) => format!("at the heading on line {}", heading + 1),
            None if fence.close.is_none() => "at the end of the file".into(),
            None => continue,
        };
        let remedy = "close it with the same fence, not indented, on a line of its own";
        return Err(Problem::at(fence.open, format!("this fence is still open {end}; {remedy}")));
    }
    let mut seen = Vec::new();
    for (part, at) in sections.iter().filter_map(|section| Some((section.part?, section.heading))) {
        if seen.contains(&part) {
            let message =
                format!("a second \"{}\" section; merge the two, or rename one", part.heading());
            return Err(Problem::at(at, message));
        }
        seen.push(part);
    }
    Ok(())
}

/// The diff in a section's fences, if they hold one.
pub fn diff(outline: &Outline, section: &Section) -> Result<Option<String>, Problem> {
    let fences: Vec<&Fence> =
        outline.fences.iter().filter(|fence| section.body.contains(&fence.open)).collect();
    let mut whole = String::new();
    for fence in &fences {
        let body = fence.body(&outline.lines);
        // One fence a file is fine. Anything else is the rest of a diff that was closed too early.
        if !whole.is_empty() && !fence::starts_a_diff(&body) {
            return Err(Problem::at(
                fence.open,
                format!("this second fence holds no diff header; {ONE_FENCE}"),
            ));
        }
        check_body(&body, fence.open + 1)?;
        whole = if whole.is_empty() { body } else { whole + &body };
    }
    if let Some(at) = stray_line(outline, section, &fences) {
        let message =
            format!("this line is outside the fence, and the diff may go on past it; {ONE_FENCE}");
        return Err(Problem::at(at, message));
    }
    let lines = diff::lines(&whole);
    if let Some(path) = diff::repeated_file(&lines).map(text::one_line) {
        let remedy = "give the twin its own \"## Clean diff\" heading";
        let message = format!("this section changes the same lines of {path} twice; {remedy}");
        return Err(Problem::at(section.heading, message));
    }
    let has_change = lines.iter().any(Line::is_change);
    Ok(has_change.then_some(whole))
}

/// `start` is the index of the body's first line.
fn check_body(body: &str, start: usize) -> Result<(), Problem> {
    let is_foreign = |line: &str| {
        line.starts_with("## ") || !line.starts_with(' ') && Marker::read(line).is_some()
    };
    if let Some(offset) = text::lines(body).position(is_foreign) {
        let message = "this line is inside a diff's fence but is no diff line; \
                       close the fence above it, or restore its leading space";
        return Err(Problem::at(start + offset, message));
    }
    // A commit message or a note above the diff could tell the candidate what was fixed.
    let body = body.trim_start_matches(['\n', '\r']);
    let opens_as_a_diff = fence::starts_a_diff(body)
        || body.starts_with(['+', '-', ' '])
        || body.starts_with("index ");
    if !opens_as_a_diff && body.lines().any(|line| line.starts_with(['+', '-'])) {
        let message = "the fence starts with text that is no part of the diff; \
                       remove all above the first \"diff\" or \"---\" line";
        return Err(Problem::at(start, message));
    }
    Ok(())
}

/// A line outside the fences that may be the diff's own, or the heading that its twin has lost.
fn stray_line(outline: &Outline, section: &Section, fences: &[&Fence]) -> Option<usize> {
    let [first, last] =
        [fences.first(), fences.last()].map(|fence| fence.map_or(usize::MAX, |fence| fence.open));
    let is_stray = |&(at, line): &(usize, &str)| {
        let is_change = line.starts_with(['+', '-', ' ']) && line.contains(|c| c != '-');
        let is_between_fences = at < last && !line.is_empty();
        fence::starts_a_diff(line.trim_start()) || at > first && (is_change || is_between_fences)
    };
    outline.prose(section.body.clone()).find(is_stray).map(|(at, _)| at)
}
