//! Reading one case file: the case, if it is usable, and everything that is wrong with it.

use chrono::NaiveDate;
use serde::Serialize;

use super::outline::{self, Outline, Part, Section};
use super::{Case, Defect, Kind, Twin, fields, integrity, key, spoilers};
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
        integrity::check(&self.outline)?;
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

    fn title(&mut self) -> Option<String> {
        let heading =
            self.outline.title.map(|at| self.outline.lines[at].trim().trim_start_matches('#'));
        let title = heading.or(self.field("Title").map(|(_, value)| value)).map(str::trim);
        if title.is_none_or(str::is_empty) {
            self.flag(0, "there is no title; start the file with \"# <what goes wrong>\"");
            return None;
        }
        title.map(|title| text::unescape(&text::one_line(title), ""))
    }

    /// A field stands above the first section, or in one of the author's own. One that has
    /// strayed into the context is read too, and taken out of it.
    fn field(&self, name: &str) -> Option<(usize, &'a str)> {
        let Outline { lines, sections, title, .. } = &self.outline;
        let first_section = sections.first().map_or(lines.len(), |section| section.heading);
        // Under the title first: a note or front matter above it may use the same words.
        let preamble = [title.map_or(0, |at| at + 1)..first_section, 0..title.unwrap_or(0)];
        let is_searched = |part| part == Some(Part::Context) && self.has_fields_in_context();
        let own =
            sections.iter().filter(|section| section.part.is_none() || is_searched(section.part));
        let places = preamble.into_iter().chain(own.map(|section| section.body.clone()));
        places
            .flat_map(|range| self.outline.visible(range))
            .find_map(|(at, line)| Some((at, fields::value(line, name)?)))
    }

    fn has_fields_in_context(&self) -> bool {
        let Some(context) = self.outline.section(Part::Context) else { return false };
        let states_a_kind = |(_, line): &(usize, &str)| {
            fields::value(line, "Kind").and_then(fields::kind).is_some()
        };
        let first = self.outline.prose(0..context.body.end).find(states_a_kind);
        first.is_some_and(|(at, _)| context.body.contains(&at))
    }

    fn kind(&mut self, name: &str) -> Option<Kind> {
        let field = self.field("Kind");
        let at = field.map_or(0, |(at, _)| at);
        let (stated, by_name) =
            (field.and_then(|(_, value)| fields::kind(value)), fields::kind(name));
        match stated {
            None => self.flag(
                at,
                "no kind is given; write \"Kind: missed\" or \"Kind: seeded\" under the title",
            ),
            Some(kind) if stated != by_name => self.flag(
                at,
                format!(
                    "the kind is {kind}, but the file name does not start with \"{kind}-\"; \
                     change one of them"
                ),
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
        if self.has_fields_in_context() {
            lines.retain(|line| {
                ["Kind", "Source", "Added"].iter().all(|name| fields::value(line, name).is_none())
            });
        }
        while lines.pop_if(|line| is_gap(line)).is_some() {}
        let context = outline::without_comments(lines.join("\n").trim_start_matches('\n'));

        let at = found.map_or(0, |found| sections[found].heading);
        let next =
            found.and_then(|found| sections.get(found + 1)).filter(|next| next.part.is_none());
        let is_surprise = |next: &&Section| {
            next.is_nested || !outline::is_notes(self.outline.lines[next.heading])
        };
        if let Some(next) = next.filter(is_surprise).map(|next| next.heading) {
            let message = "this heading ends the context, so the reviewer sees nothing under it; \
                           make it \"### Details\" if that is specification, or else \"## Notes\"";
            self.flag(next, message);
        }
        if context.is_empty() {
            let message = "there is no context, so the reviewer has no specification; \
                           say under \"## Context\" what the change must do";
            self.flag(at, message);
        }
        context
    }

    fn diff(&self) -> Result<String, Problem> {
        let section = self.outline.section(Part::Diff);
        let diff =
            section.map(|section| integrity::diff(&self.outline, section)).transpose()?.flatten();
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
        let (at, diff) = (section.heading, integrity::diff(&self.outline, section)?);
        let said = |lines: &mut dyn Iterator<Item = (usize, &str)>| {
            let lines = lines.map(|(_, line)| line).filter(|line| !is_gap(line));
            text::one_line(&lines.collect::<Vec<_>>().join(" "))
        };
        let note = text::unescape(&said(&mut self.outline.prose(section.body.clone())), "");
        let all = || said(&mut self.outline.visible(section.body.clone()));
        if diff.is_none() && !text::words(&all()).take(2).any(|word| word == "none") {
            let message = "the clean diff is neither a diff nor the word none, so there is no \
                           twin; put it in a ```diff fence";
            self.flag(at, message);
        }
        Ok(diff.map(|diff| Twin { note, diff }))
    }

    fn defects(&mut self) -> Result<Vec<Defect>, Problem> {
        let section = self.outline.section(Part::MustName);
        let lines = self.outline.visible(section.map_or(0..0, |section| section.body.clone()));
        let defects = key::read(lines, &mut self.problems);
        if defects.is_empty() {
            let message = "there is no Must name line; under \"## Must name\" write \
                           \"- P1 · <file and symbol> · <what is wrong>\"";
            return Err(Problem::at(section.map_or(0, |section| section.heading), message));
        }
        Ok(defects)
    }
}

/// A blank line or a rule between sections is not part of either.
fn is_gap(line: &str) -> bool {
    matches!(line, "" | "---" | "***" | "___")
}
