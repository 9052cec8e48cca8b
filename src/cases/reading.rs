//! Reading one case file: the case, if it is usable, and everything that is wrong with it.

use chrono::NaiveDate;
use serde::Serialize;

use super::diff::{self, Line};
use super::fence::{self, Marker};
use super::outline::{self, Outline, Part, Section};
use super::{Case, Kind, Twin, fields, key, spoilers};
use crate::text;

/// A fault in a case file. The message ends with the remedy.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

impl Problem {
    /// A problem on the line with this index.
    pub(super) fn at(index: usize, message: impl Into<String>) -> Self {
        Self { line: index + 1, message: message.into() }
    }
}

#[derive(Debug)]
pub struct Reading {
    pub kind: Option<Kind>,
    /// `None` when the case is skipped.
    pub case: Option<Case>,
    pub problems: Vec<Problem>,
}

impl Reading {
    /// Reads the text of the case file `<name>.md`.
    pub fn new(name: &str, text: &str) -> Self {
        let mut reader = Reader { outline: Outline::new(text), problems: Vec::new() };
        let kind = reader.kind(name);
        let case = reader.case(name, kind).map_err(|fatal| reader.problems.push(fatal)).ok();
        let Reader { outline, mut problems } = reader;
        if let Some(case) = &case {
            problems.extend(spoilers::find(case, &outline));
        }
        problems.sort_by_key(|problem| problem.line);
        Self { kind, case, problems }
    }

    /// A file that is skipped without being read as a case.
    pub(super) fn skipped(name: &str, why: String) -> Self {
        Self { kind: fields::kind(name), case: None, problems: vec![Problem::at(0, why)] }
    }
}

/// An `Err` here is a problem for which the case is skipped. Lesser ones collect in `problems`.
struct Reader<'a> {
    outline: Outline<'a>,
    problems: Vec<Problem>,
}

impl<'a> Reader<'a> {
    fn case(&mut self, name: &str, kind: Option<Kind>) -> Result<Case, Problem> {
        self.check_structure()?;
        let (added, credit) = self.added();
        let (diff, defects) = (self.diff(), self.defects());
        if let (Err(first), Err(_)) = (&diff, &defects) {
            self.problems.push(first.clone());
        }
        Ok(Case {
            defects: defects?,
            diff: diff?,
            twin: self.twin()?,
            name: name.to_owned(),
            title: self.title().unwrap_or_else(|| name.to_owned()),
            // The kind that no seeded case can displace.
            kind: kind.unwrap_or(Kind::Missed),
            source: self
                .field("Source")
                .map_or_else(String::new, |(_, value)| text::unescape(value, "")),
            added,
            credit,
            context: self.context(),
        })
    }

    fn flag(&mut self, index: usize, message: impl Into<String>) {
        self.problems.push(Problem::at(index, message));
    }

    /// Finds what could cut a section short, or put one section's text inside another.
    fn check_structure(&self) -> Result<(), Problem> {
        let Outline { lines, fences, sections, .. } = &self.outline;
        if lines.len() == 1 && lines[0].trim_end().contains('\r') {
            return Err(Problem::at(0, "the lines end in CR alone; save the file with LF or CRLF"));
        }
        if let Some(at) = lines.iter().position(|line| line.starts_with("<<<<<<< ")) {
            return Err(Problem::at(at, "the file holds a merge conflict; resolve it"));
        }
        for fence in fences {
            let inside = fence.open + 1..fence.close.unwrap_or(lines.len());
            let is_heading =
                |line: &str| line.starts_with(['#', '*']) && Part::named(line).is_some();
            let end = match inside.into_iter().find(|&at| is_heading(lines[at])) {
                Some(heading) => format!("at the heading on line {}", heading + 1),
                None if fence.close.is_none() => "at the end of the file".into(),
                None => continue,
            };
            let remedy = "close it with the same fence, not indented, on a line of its own";
            return Err(Problem::at(
                fence.open,
                format!("this fence is still open {end}; {remedy}"),
            ));
        }
        let mut seen = Vec::new();
        for (part, at) in
            sections.iter().filter_map(|section| Some((section.part?, section.heading)))
        {
            if seen.contains(&part) {
                let heading = part.heading();
                return Err(Problem::at(
                    at,
                    format!("a second \"{heading}\" section; merge the two, or rename one"),
                ));
            }
            seen.push(part);
        }
        Ok(())
    }

    fn title(&mut self) -> Option<String> {
        let heading =
            self.outline.title.map(|at| self.outline.lines[at].trim().trim_start_matches('#'));
        let title = heading.or(self.field("Title").map(|(_, value)| value)).map(str::trim);
        if title.is_none_or(str::is_empty) {
            self.flag(0, "there is no title; start the file with \"# <what goes wrong>\"");
            return None;
        }
        title.map(|title| text::unescape(title, ""))
    }

    /// A field stands above the first section, or in one of the author's own.
    fn field(&self, name: &str) -> Option<(usize, &'a str)> {
        let Outline { lines, sections, title, .. } = &self.outline;
        let first_section = sections.first().map_or(lines.len(), |section| section.heading);
        // Under the title first: a note or front matter above it may use the same words.
        let preamble = [title.map_or(0, |at| at + 1)..first_section, 0..title.unwrap_or(0)];
        let own = sections.iter().filter(|section| section.part.is_none());
        let places = preamble.into_iter().chain(own.map(|section| section.body.clone()));
        places
            .flat_map(|range| self.outline.visible(range))
            .find_map(|(at, line)| Some((at, fields::value(line, name)?)))
    }

    fn kind(&mut self, name: &str) -> Option<Kind> {
        let field = self.field("Kind");
        let at = field.map_or(0, |(at, _)| at);
        let (stated, by_name) =
            (field.and_then(|(_, value)| fields::kind(value)), fields::kind(name));
        match stated {
            None => self.flag(at, "no kind is given; write \"Kind: missed\" or \"Kind: seeded\" under the title"),
            Some(kind) if stated != by_name => self.flag(
                at,
                format!("the kind is {kind}, but the file name does not start with \"{kind}-\"; change one of them"),
            ),
            Some(_) => {}
        }
        stated.or(by_name)
    }

    fn added(&mut self) -> (Option<NaiveDate>, String) {
        let Some((at, value)) = self.field("Added") else {
            self.flag(
                0,
                "no date is given, so the case counts as the oldest; write \"Added: YYYY-MM-DD\"",
            );
            return (None, String::new());
        };
        let date =
            fields::date(value).map_err(|why| self.flag(at, format!("{why}; write YYYY-MM-DD")));
        (date.ok(), text::unescape(fields::credit(value), ""))
    }

    fn context(&mut self) -> String {
        let sections = &self.outline.sections;
        let found = sections.iter().position(|section| section.part == Some(Part::Context));
        let body = found.map_or(0..0, |found| sections[found].body.clone());
        let mut lines: Vec<&str> = self.outline.visible(body).map(|(_, line)| line).collect();
        // A rule between sections is not part of either.
        while lines.pop_if(|line| matches!(*line, "" | "---" | "***" | "___")).is_some() {}
        let context = lines.join("\n").trim_start_matches('\n').to_owned();

        let at = found.map_or(0, |found| sections[found].heading);
        let next =
            found.and_then(|found| sections.get(found + 1)).filter(|next| next.part.is_none());
        if let Some(next) =
            next.map(|next| next.heading).filter(|&at| !outline::is_notes(self.outline.lines[at]))
        {
            self.flag(next, "this heading ends the context, so the reviewer sees nothing under it; make it a \"###\" heading, or call it \"Notes\"");
        }
        if context.is_empty() {
            self.flag(at, "there is no context, so the reviewer has no specification; say under \"## Context\" what the change must do");
        }
        context
    }

    fn diff(&self) -> Result<String, Problem> {
        let section = self.outline.section(Part::Diff);
        let diff = section.map(|section| self.fenced_diff(section)).transpose()?.flatten();
        let at = section.map_or(0, |section| section.heading);
        diff.ok_or_else(|| {
            Problem::at(at, "there is no diff; put it under \"## Diff\", in a ```diff fence")
        })
    }

    fn twin(&mut self) -> Result<Option<Twin>, Problem> {
        let Some(section) = self.outline.section(Part::CleanDiff) else {
            self.flag(
                0,
                "there is no \"## Clean diff\" section; add the clean twin, or the word none",
            );
            return Ok(None);
        };
        let (at, diff) = (section.heading, self.fenced_diff(section)?);
        let said = |lines: &mut dyn Iterator<Item = (usize, &str)>| {
            text::one_line(&lines.map(|(_, line)| line).collect::<Vec<_>>().join(" "))
        };
        let note = text::unescape(&said(&mut self.outline.prose(section.body.clone())), "");
        let all = || said(&mut self.outline.visible(section.body.clone()));
        if diff.is_none() && !text::words(&all()).take(2).any(|word| word == "none") {
            self.flag(at, "the clean diff is neither a diff nor the word none, so there is no twin; put it in a ```diff fence");
        }
        Ok(diff.map(|diff| Twin { note, diff }))
    }

    /// The diff in a section's fences, whole or not at all.
    fn fenced_diff(&self, section: &Section) -> Result<Option<String>, Problem> {
        let Outline { lines, fences, .. } = &self.outline;
        let mut whole = String::new();
        let fences: Vec<_> =
            fences.iter().filter(|fence| section.body.contains(&fence.open)).collect();
        for fence in &fences {
            let body = fence.body(lines);
            let is_foreign = |line: &str| {
                line.starts_with("## ") || !line.starts_with(' ') && Marker::read(line).is_some()
            };
            if let Some(offset) = body.lines().position(is_foreign) {
                let message = "this line is inside a diff's fence but is no diff line; close the fence above it, or restore its leading space";
                return Err(Problem::at(fence.open + 1 + offset, message));
            }
            // One fence a file is fine. Anything else is the rest of a diff that was closed too early.
            if !whole.is_empty() && !fence::starts_a_diff(&body) {
                let message = "this second fence holds no diff header; keep the whole diff in one longer fence (````), and other text out of this section";
                return Err(Problem::at(fence.open, message));
            }
            // A commit message or a note above the diff could tell the candidate what was fixed.
            let opening = body.trim_start_matches(['\n', '\r']);
            let opens_as_a_diff = fence::starts_a_diff(opening)
                || opening.starts_with(['+', '-', ' '])
                || opening.starts_with("index ");
            if !opens_as_a_diff && opening.lines().any(|line| line.starts_with(['+', '-'])) {
                let message = "the fence starts with text that is no part of the diff; remove all above the first \"diff\" or \"---\" line";
                return Err(Problem::at(fence.open + 1, message));
            }
            whole.push_str(&body);
        }
        let [first_fence, last_fence] = [fences.first(), fences.last()]
            .map(|fence| fence.map_or(usize::MAX, |fence| fence.open));
        let is_stray = |&(at, line): &(usize, &str)| {
            let is_change = line.starts_with(['+', '-', ' ']) && line.contains(|c| c != '-');
            let is_between_fences = at < last_fence && !line.is_empty();
            fence::starts_a_diff(line.trim_start())
                || at > first_fence && (is_change || is_between_fences)
        };
        if let Some((at, _)) = self.outline.prose(section.body.clone()).find(is_stray) {
            let message = "this line is outside the fence, and the diff may go on past it; keep the whole diff in one fence, longer than any inside it (````), and other text under its own heading";
            return Err(Problem::at(at, message));
        }
        let lines = diff::lines(&whole);
        if let Some(path) = diff::repeated_file(&lines) {
            let path = text::one_line(path);
            let message = format!(
                "this section changes the same lines of {path} twice; give the twin its own \"## Clean diff\" heading"
            );
            return Err(Problem::at(section.heading, message));
        }
        let has_change = lines.iter().any(Line::is_change);
        Ok(has_change.then_some(whole))
    }

    fn defects(&mut self) -> Result<Vec<super::Defect>, Problem> {
        let section = self.outline.section(Part::MustName);
        let lines = self.outline.visible(section.map_or(0..0, |section| section.body.clone()));
        let defects = key::read(lines, &mut self.problems);
        if defects.is_empty() {
            let message = "there is no Must name line; under \"## Must name\" write \"- P1 · <file and symbol> · <what is wrong>\"";
            return Err(Problem::at(section.map_or(0, |section| section.heading), message));
        }
        Ok(defects)
    }
}
