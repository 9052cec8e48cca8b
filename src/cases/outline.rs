//! Dividing a case file into its title and sections, however their headings were typed.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::fence::{self, Fence};
use super::fields;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Context,
    Diff,
    CleanDiff,
    MustName,
}

impl Part {
    pub fn heading(self) -> &'static str {
        match self {
            Part::Context => "## Context",
            Part::Diff => "## Diff",
            Part::CleanDiff => "## Clean diff",
            Part::MustName => "## Must name",
        }
    }

    /// The part that a heading names, whatever its case, emphasis, number or remark in brackets.
    pub fn named(heading: &str) -> Option<Self> {
        let name = heading.split('(').next().filter(|name| name.len() < 40)?;
        let letters: String = name.chars().filter(|c| c.is_alphabetic()).collect();
        match letters.to_lowercase().as_str() {
            "context" => Some(Part::Context),
            "diff" | "planteddiff" => Some(Part::Diff),
            "cleandiff" | "cleantwin" => Some(Part::CleanDiff),
            "mustname" | "mustnames" | "answerkey" => Some(Part::MustName),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Section {
    /// `None` for a section of the author's own, such as notes.
    pub part: Option<Part>,
    /// Whether its heading is weaker than the one before, so that it looks like a part of that.
    pub is_nested: bool,
    pub heading: usize,
    pub body: Range<usize>,
}

/// Lines are given by index throughout.
pub struct Outline<'a> {
    pub lines: Vec<&'a str>,
    pub fences: Vec<Fence>,
    pub title: Option<usize>,
    pub sections: Vec<Section>,
    roles: Vec<Role>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Prose,
    Fenced,
    Comment,
}

/// How strongly a line is set off. A section runs to the next heading that is at least as strong.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Style {
    Hashes(usize),
    Underlined(usize),
    /// `**Diff**`, `Diff:` or `##Diff`, which Markdown takes for no heading at all.
    Label,
}

struct Heading {
    lines: Range<usize>,
    style: Style,
    part: Option<Part>,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str) -> Self {
        let lines: Vec<&str> = text::lines(text).collect();
        let fences = fence::find(&lines);
        let mut roles = vec![Role::Prose; lines.len()];
        for fence in &fences {
            roles[fence.open..fence.close.map_or(lines.len(), |at| at + 1)].fill(Role::Fenced);
        }
        let mut outline = Self { lines, fences, title: None, sections: Vec::new(), roles };
        let mut headings = outline.read_markdown();
        outline.add_labels(&mut headings);
        outline.divide(headings);
        outline
    }

    pub fn section(&self, part: Part) -> Option<&Section> {
        self.sections.iter().find(|section| section.part == Some(part))
    }

    /// The lines of `range` that are neither fenced nor commented out.
    pub fn prose(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &'a str)> {
        range.filter(|&at| self.roles[at] == Role::Prose).map(|at| (at, self.lines[at].trim_end()))
    }

    /// What a person sees of `range`: comments are left out, and so never reach a candidate.
    pub fn visible(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &'a str)> {
        range
            .filter(|&at| self.roles[at] != Role::Comment)
            .map(|at| (at, self.lines[at].trim_end()))
    }

    /// Marks the comments, and returns the headings that stand outside any list or quotation.
    fn read_markdown(&mut self) -> Vec<Heading> {
        let (mut markdown, mut starts) = (String::new(), Vec::new());
        let mut is_after_prose = true;
        for (at, line) in self.lines.iter().enumerate() {
            // One rule stands in for each fence: it ends a paragraph as the fence would.
            let is_prose = self.roles[at] == Role::Prose;
            if is_prose || is_after_prose {
                starts.push((markdown.len(), at));
                markdown.push_str(&if is_prose {
                    line.trim_end().replace('\r', " ")
                } else {
                    "***".into()
                });
                markdown.push('\n');
            }
            is_after_prose = is_prose;
        }
        let line_of = |offset| starts[starts.partition_point(|&(start, _)| start <= offset) - 1].1;

        let (mut headings, mut depth) = (Vec::new(), 0);
        let parser = Parser::new_ext(&markdown, Options::empty());
        for (event, span) in parser.into_offset_iter() {
            let tag = match event {
                Event::Start(tag) => tag,
                Event::End(_) => {
                    depth -= 1;
                    continue;
                }
                _ => continue,
            };
            depth += 1;
            let lines = || line_of(span.start)..line_of(span.end - 1) + 1;
            match tag {
                Tag::Heading { level, .. } if depth == 1 => {
                    let lines = lines();
                    let style = if lines.len() == 1 { Style::Hashes } else { Style::Underlined };
                    let part = Part::named(markdown[span].trim());
                    headings.push(Heading { lines, style: style(level as usize), part });
                }
                Tag::HtmlBlock => self.mark_comments(lines()),
                _ => {}
            }
        }
        self.fences.retain(|fence| self.roles[fence.open] == Role::Fenced);
        headings
    }

    /// Marks the comments that have lines of their own in a block of HTML.
    fn mark_comments(&mut self, block: Range<usize>) {
        let mut open = None;
        for (at, line) in self.prose(block).collect::<Vec<_>>() {
            if line.trim_start().starts_with("<!--") {
                open.get_or_insert(at);
            }
            if let Some(open) = open.take_if(|_| line.contains("-->"))
                && line.split_once("-->").is_some_and(|(_, after)| after.is_empty())
            {
                self.roles[open..=at].fill(Role::Comment);
            }
        }
    }

    /// Adds the lines that only look like headings, for the parts that have no true one.
    fn add_labels(&self, headings: &mut Vec<Heading>) {
        let mut headed: Vec<Part> = headings.iter().filter_map(|heading| heading.part).collect();
        let taken: Vec<usize> = headings.iter().map(|heading| heading.lines.start).collect();
        for (at, line) in self.prose(0..self.lines.len()) {
            let part = Part::named(line).filter(|part| !headed.contains(part));
            let is_set_off = line.trim_start().starts_with('#')
                || line.starts_with("**") && line.trim_end_matches(':').ends_with("**");
            let is_label = is_set_off || line.ends_with(':') && (part.is_some() || is_notes(line));
            if !headed.contains(&Part::MustName)
                && fields::value(line, "Must name").is_some_and(|key| !key.is_empty())
            {
                // The key is on the label's own line, so that line is the section's first.
                headings.push(Heading {
                    lines: at..at,
                    style: Style::Label,
                    part: Some(Part::MustName),
                });
                headed.push(Part::MustName);
            } else if is_label && taken.binary_search(&at).is_err() {
                headings.push(Heading { lines: at..at + 1, style: Style::Label, part });
            }
        }
        headings.sort_by_key(|heading| heading.lines.start);
    }

    fn divide(&mut self, mut headings: Vec<Heading>) {
        // A case may be titled "Context".
        let uses_second_level =
            headings.iter().any(|h| h.part.is_some() && h.style == Style::Hashes(2));
        if let Some(first) =
            headings.first_mut().filter(|h| h.style == Style::Hashes(1) && uses_second_level)
        {
            first.part = None;
        }
        // Fields or front matter above a rule also read as an underlined heading.
        let preamble = headings.iter().take_while(|heading| heading.part.is_none());
        let titles = preamble.filter(|heading| heading.style != Style::Underlined(2));
        self.title = titles
            .reduce(|best, next| if next.style < best.style { next } else { best })
            .map(|h| h.lines.start);

        let mut open = None;
        for Heading { lines, style, part } in headings {
            let is_nested = part.is_none() && open.is_none_or(|open| style > open);
            // Notes under a heading of any depth are the author's own: no candidate sees them.
            let first = self.lines.get(lines.start).copied().unwrap_or_default();
            if is_nested && !(open.is_some() && first.starts_with(['#', '*']) && is_notes(first)) {
                continue;
            }
            if let Some(previous) = self.sections.last_mut() {
                previous.body.end = lines.start;
            }
            self.sections.push(Section {
                part,
                is_nested,
                heading: lines.start,
                body: lines.end..self.lines.len(),
            });
            open = Some(style);
        }
    }
}

/// Whether a heading opens the author's notes, which no one expects the candidate to see.
pub fn is_notes(heading: &str) -> bool {
    let name = heading.trim_matches(|c: char| !c.is_alphabetic());
    name.eq_ignore_ascii_case("notes") || name.eq_ignore_ascii_case("note")
}

/// `markdown` less the comments that share a line with other text. One in a code sample is code.
pub fn without_comments(markdown: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    let events = Parser::new(markdown).into_offset_iter();
    let html = events
        .filter(|(event, _)| matches!(event, Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock)));
    for (_, span) in html {
        let mut at = span.start;
        while let Some((before, rest)) = markdown[at..span.end].split_once("<!--")
            && let Some((_, after)) = rest.split_once("-->")
        {
            kept.push_str(markdown[from..at + before.len()].trim_end_matches(' '));
            at = span.end - after.len();
            from = at;
        }
    }
    kept + &markdown[from..]
}
