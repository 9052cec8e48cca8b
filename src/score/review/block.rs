//! A reply as a flat run of blocks of plain text. The only part of the reader that knows Markdown.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex_lite::Regex;

use super::wording::{self, Field};
use super::{marker, record};
use crate::text;

/// A line that is all bold, or a record, heads what follows it as the smallest of headings would.
const MINOR_HEADING: Shape = Shape::Heading(7);
/// How many fences within fences are opened. Each costs one more pass over its text.
const FENCE_DEPTH: usize = 2;
/// How far into an image a severity is looked for. Images nest, so all of each would be quadratic.
const BADGE_BYTES: usize = 120;
/// Findings may stand in fences of these languages. Any other holds code.
const PROSE: [&str; 12] = [
    "",
    "md",
    "markdown",
    "text",
    "txt",
    "plain",
    "plaintext",
    "json",
    "jsonl",
    "yaml",
    "yml",
    "xml",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// "Final findings", however it is dressed.
    ListHeading,
    Heading(usize),
    /// The first paragraph of a list item.
    Item,
    Text,
    /// A table's row, with ` | ` between its cells.
    Row,
    Code,
    Rule,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub shape: Shape,
    /// How many lists it is inside.
    pub depth: usize,
    pub line: usize,
    pub text: String,
    pub opens_bold: bool,
}

impl Block {
    /// A block is under the nearest one before it that has a lower rank.
    pub fn rank(&self) -> usize {
        match self.shape {
            Shape::ListHeading | Shape::Rule => 0,
            Shape::Heading(level) => level,
            Shape::Item => 7 + 2 * self.depth,
            Shape::Text => 8 + 2 * self.depth,
            Shape::Row | Shape::Code => 9 + 2 * self.depth,
        }
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.shape, Shape::Heading(_) | Shape::ListHeading)
    }
}

pub fn read(reply: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    Reader::run(reply.trim_start_matches('\u{feff}'), 1, 0, &mut blocks);
    blocks
}

struct Reader<'a> {
    source: &'a str,
    blocks: &'a mut Vec<Block>,
    fences: usize,
    /// An offset into the source, and the line that it is on.
    cursor: (usize, usize),
    depth: usize,
    /// The shape of the next line, and whether that may be the wrapped end of the last block.
    next: (Shape, bool),
    /// The line being gathered.
    open: Option<Block>,
    bold: usize,
    is_all_bold: bool,
    /// Source before this offset has been read already, in another way.
    read_to: usize,
    records: record::Scanner,
}

impl Reader<'_> {
    fn run(source: &str, line: usize, fences: usize, blocks: &mut Vec<Block>) {
        let mut reader = Reader {
            source,
            blocks,
            fences,
            cursor: (0, line),
            depth: 0,
            next: (Shape::Text, false),
            open: None,
            bold: 0,
            is_all_bold: true,
            read_to: 0,
            records: record::Scanner::default(),
        };
        let options =
            Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let mut events = Parser::new_ext(source, options).into_offset_iter();
        while let Some((event, span)) = events.next() {
            let Event::Start(tag @ (Tag::CodeBlock(_) | Tag::HtmlBlock)) = event else {
                reader.take(event, span);
                continue;
            };
            let (mut content, mut start) = (String::new(), None);
            while let Some((Event::Text(text) | Event::Html(text), span)) = events.next() {
                content.push_str(&text);
                start.get_or_insert(span.start);
            }
            reader.end_line(Shape::Text, false);
            if let Some(start) = start.filter(|&start| start >= reader.read_to) {
                reader.take_verbatim(&tag, content, start);
            }
        }
        reader.end_line(Shape::Text, false);
    }

    fn take(&mut self, event: Event, span: Range<usize>) {
        let raw = &self.source[span.clone()];
        match event {
            Event::Text(text) => self.write(&text, span),
            Event::Code(code) => self.write(&format!("`{code}`"), span),
            // To Markdown, the end of `Vec<String>` is a tag.
            Event::InlineHtml(tag) => self.write(&without_markup(&tag), span),
            Event::SoftBreak | Event::HardBreak => self.end_line(Shape::Text, true),
            Event::Start(Tag::Image { .. }) => {
                if let Some(badge) =
                    marker::mentions(&raw[..raw.floor_char_boundary(BADGE_BYTES)]).next()
                {
                    self.write(&format!("[{}]", badge.severity), span.clone());
                    self.read_to = self.read_to.max(span.end);
                }
            }
            Event::Start(tag @ (Tag::Strong | Tag::Emphasis)) => {
                self.bold += usize::from(tag == Tag::Strong);
                // In `__init__` and `w*h*d` the signs are code.
                let in_word =
                    self.source[..span.start].ends_with(|c: char| c.is_ascii_alphanumeric());
                let is_dunder =
                    raw.strip_prefix("__").is_some_and(|r| r.starts_with(char::is_lowercase));
                if in_word || is_dunder {
                    self.write(raw, span.clone());
                    self.read_to = self.read_to.max(span.end);
                }
            }
            Event::Start(Tag::Strikethrough) => {
                // What is struck out is withdrawn. Single tildes are more often "about" or a home.
                if !raw.starts_with("~~") {
                    self.write(raw, span.clone());
                }
                self.read_to = self.read_to.max(span.end);
            }
            Event::End(TagEnd::Strong) => self.bold -= 1,
            Event::Start(Tag::Heading { level, .. }) => {
                self.end_line(Shape::Heading(level as usize), false)
            }
            Event::Start(Tag::Item) => {
                self.end_line(Shape::Item, false);
                self.depth += 1;
            }
            Event::End(TagEnd::Item) => {
                self.end_line(Shape::Text, false);
                self.depth -= 1;
            }
            Event::Start(Tag::TableRow) => self.end_line(Shape::Row, false),
            Event::Start(Tag::TableCell) if self.open.is_some() => self.write(" | ", span),
            Event::Start(Tag::Paragraph | Tag::Table(_)) if self.open.is_some() => {
                self.end_line(Shape::Text, false)
            }
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Table) => {
                self.end_line(Shape::Text, false)
            }
            Event::Rule => {
                self.end_line(Shape::Text, false);
                let rule = self.block(Shape::Rule, String::new(), span.start);
                self.blocks.push(rule);
            }
            _ => {}
        }
    }

    /// Models put whole reviews in fences and tags, so those are read as Markdown in their turn.
    fn take_verbatim(&mut self, tag: &Tag, mut content: String, start: usize) {
        let language = match tag {
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => info.trim().to_lowercase(),
            _ => String::new(),
        };
        if *tag == Tag::HtmlBlock {
            content = without_markup(&(content + "\n"));
        }
        let is_rated = marker::mentions(&content).next().is_some() || content.contains("priority");
        let is_review = is_rated && PROSE.contains(&&*language)
            || self.blocks.last().is_some_and(|last| last.shape == Shape::ListHeading)
            || content.lines().any(|line| {
                !line.starts_with(['+', '-', '/']) && wording::after_list_heading(line).is_some()
            });
        let block = self.block(Shape::Code, content, start);
        if !is_review {
            self.blocks.push(block);
        } else if self.fences < FENCE_DEPTH {
            Reader::run(&block.text, block.line, self.fences + 1, self.blocks);
        } else {
            for (text, line) in block.text.lines().zip(block.line..) {
                self.push(Block { shape: Shape::Text, line, text: text.into(), ..block }, false);
            }
        }
    }

    fn block(&mut self, shape: Shape, text: String, at: usize) -> Block {
        let (from, line) = self.cursor;
        let passed = self.source.get(from..at).unwrap_or_default();
        self.cursor = (from + passed.len(), line + passed.matches('\n').count());
        Block { shape, depth: self.depth, line: self.cursor.1, text, opens_bold: self.bold > 0 }
    }

    fn write(&mut self, text: &str, span: Range<usize>) {
        if span.start < self.read_to {
            return;
        }
        if self.open.is_none() {
            if let Some((records, end)) = self.records.scan(self.source, span.start) {
                for record in records {
                    let title = self.block(MINOR_HEADING, record.title, record.offset);
                    let body = Block { shape: Shape::Code, text: record.body, ..title };
                    self.blocks.extend([title, body]);
                }
                self.read_to = end;
                return;
            }
            self.open = Some(self.block(self.next.0, String::new(), span.start));
            self.is_all_bold = true;
        }
        self.is_all_bold &= self.bold > 0 || !text.contains(char::is_alphanumeric);
        if let Some(open) = &mut self.open {
            open.text.push_str(text);
        }
    }

    fn end_line(&mut self, next: Shape, wraps: bool) {
        let may_join = self.next.1;
        self.next = (next, wraps && self.open.is_some());
        let Some(mut block) = self.open.take() else { return };
        let is_title = self.is_all_bold && block.opens_bold && self.bold == 0 && self.depth == 0;
        let is_wrapped_title = may_join && self.blocks.last().is_some_and(|last| last.opens_bold);
        let is_label = wording::field(&block.text).is_some()
            || wording::label(&block.text) == Some(Field::Other);
        if is_title && block.shape == Shape::Text && !is_wrapped_title && !is_label {
            block.shape = MINOR_HEADING;
        }
        self.push(block, may_join);
    }

    fn push(&mut self, mut block: Block, may_join: bool) {
        let text = block.text.trim();
        if text.starts_with("| ") && text.ends_with(" |") && marker::mentions(text).next().is_some()
        {
            // A row of a table that has no head.
            block.shape = Shape::Row;
        }
        let bullet =
            text.strip_prefix(['•', '◦', '▪', '–', '—']).filter(|_| block.shape == Shape::Text);
        if bullet.is_some() {
            (block.shape, block.depth) = (Shape::Item, block.depth.max(1));
        }
        block.text = without_ordinal(bullet.unwrap_or(text).trim()).to_owned();
        if let Some(rest) = wording::after_list_heading(&block.text) {
            // "Final findings: none" is a list; "Final findings: see below" is a remark.
            let entry = Block { shape: Shape::Item, depth: 1, text: rest.into(), ..block };
            let is_entry =
                wording::denies(rest) || marker::Marker::find(&entry).is_some_and(|m| m.is_claim());
            if is_entry || rest.is_empty() || block.is_heading() {
                self.blocks.push(Block { shape: Shape::ListHeading, ..block });
                self.blocks.extend(is_entry.then_some(entry));
                return;
            }
        }

        match self.blocks.last_mut() {
            _ if block.text.is_empty() => {}
            Some(last) if may_join && wraps(last, &block) => {
                last.text.extend([" ", &block.text]);
            }
            _ => self.blocks.push(block),
        }
    }
}

/// Whether `line` is the rest of `last`, given that Markdown puts them in one paragraph.
fn wraps(last: &Block, line: &Block) -> bool {
    // "- [P1] Close it — pool.rs:40", and its body on the next line.
    let is_body = last.shape == Shape::Item
        && last.text.ends_with(|c: char| c.is_ascii_digit())
        && line.text.starts_with(char::is_uppercase);
    let stands_alone =
        line.shape != Shape::Text || marker::opens(line) || wording::field(&line.text).is_some();
    !last.is_heading() && !is_body && !stands_alone
}

/// Markdown takes the number off an item, but not off a heading or a bold title.
fn without_ordinal(text: &str) -> &str {
    let is_ordinal =
        |word: &str| word.strip_suffix(['.', ')']).is_some_and(|n| n.parse::<u8>().is_ok());
    text.split_once(' ').filter(|(first, _)| is_ordinal(first)).map_or(text, |(_, rest)| rest)
}

/// Drops the tags that only lay text out, and any that has a line to itself.
fn without_markup(html: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        let tags =
            r"</?(?:details|summary|div|p|h\d|ul|ol|li|b|strong|em|sub|br|code)(?: [^<>\n]*|/)?>";
        text::pattern(&format!(r"(?m){tags}|^</?[a-z_]+>\r?(\n)"))
    });
    MARKUP.replace_all(html, " $1").into_owned()
}
