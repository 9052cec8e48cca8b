//! The severity that rates a block, told apart from one that is only spoken of.

use std::ops::Range;

use super::block::{Block, Shape};
use super::wording::{self, Field};
use crate::cases::Severity;

/// What may stand between a severity and the words beside it.
const SEPARATORS: &[char] = &['·', '•', '—', '–', '-', ':', '：', '|', '→', '/'];
const OPENERS: &[char] = &['[', '(', '（', '【'];
const CLOSERS: &[char] = &[']', ')', '）', '】'];

/// `P1`, or a range such as `P0/P1`, anywhere in a text.
pub struct Mention {
    /// Of a range, the worst, and of `P2→P1` the last. `P4` counts as the lowest that we know.
    pub severity: Severity,
    pub span: Range<usize>,
}

pub fn mentions(text: &str) -> impl Iterator<Item = Mention> {
    let single = |at: usize| {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let (before, rest) = text.as_bytes().split_at_checked(at)?;
        let [letter @ (b'P' | b'p'), digit @ b'0'..=b'4', after @ ..] = rest else { return None };
        // A bare `p1` is far more often a variable.
        let is_marked =
            *letter == b'P' || before.ends_with(b"[") || after.starts_with(" ·".as_bytes());
        let is_whole = !before.last().is_some_and(is_word) && !after.first().is_some_and(is_word);
        (is_marked && is_whole)
            .then(|| Severity::from_digit(*digit as char).unwrap_or(Severity::P3))
    };
    let mut from = 0;
    std::iter::from_fn(move || {
        let (start, mut severity) = (from..text.len()).find_map(|at| Some((at, single(at)?)))?;
        from = start + 2;
        let joints = ["/", " / ", "–", "-", "+", ", ", " or ", " and ", " & ", " to "];
        let arrows = ["→", " → ", "->", " -> "];
        let joined = |from: usize| {
            joints.iter().chain(&arrows).find_map(|joint| {
                let at = text[from..].starts_with(joint).then_some(from + joint.len())?;
                Some((at + 2, single(at)?, arrows.contains(joint)))
            })
        };
        while let Some((end, other, is_revised)) = joined(from) {
            (from, severity) = (end, if is_revised { other } else { severity.min(other) });
        }
        Some(Mention { severity, span: start..from })
    })
}

/// Whether `c` is space or punctuation around a severity.
pub fn is_sign(c: char) -> bool {
    c.is_whitespace() || [SEPARATORS, CLOSERS, &[',']].iter().any(|signs| signs.contains(&c))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Position {
    /// `P1 — Socket leaks`, perhaps after an id.
    Leading,
    /// `Socket leaks (P1)`, `pool.rs · P1 · Socket leaks`
    Inner,
    /// `Severity: P1`, which rates what it stands under.
    Field,
}

#[derive(Debug)]
pub struct Marker {
    pub severity: Severity,
    pub position: Position,
    /// `K7` or `P2-4`.
    pub id: Option<String>,
    /// The block's text without severity and id.
    pub text: String,
}

impl Marker {
    pub fn find(block: &Block) -> Option<Self> {
        let text = if block.shape == Shape::Code { "" } else { &*block.text };
        let mut mentions = mentions(text).take(3).peekable();
        if mentions.peek().is_none() {
            let severity = wording::numeric_priority(text)?;
            return Some(Self {
                severity,
                position: Position::Field,
                id: None,
                text: String::new(),
            });
        }
        mentions.find_map(|mention| Self::at(block, mention))
    }

    fn at(block: &Block, mention: Mention) -> Option<Self> {
        let around = Around::new(block, &mention);
        let id = wording::id(around.head).filter(|_| !around.follows_count());
        let (position, head) = match around.before_label() {
            Some(head) if head.contains(char::is_alphabetic) => (Position::Inner, head),
            Some(_) => (Position::Field, ""),
            None if id.is_some() || !around.head.contains(char::is_alphanumeric) => {
                around.leads().then_some((Position::Leading, ""))?
            }
            None => around.stands_apart().then_some((Position::Inner, around.head))?,
        };
        let head = if head.contains(CLOSERS) { head } else { head.trim_start_matches(OPENERS) };
        let text = match (head, around.tail) {
            (text, "") | ("", text) => text.to_owned(),
            (_, tail) if wording::is_vague(head) && !wording::denies(head) => tail.to_owned(),
            (_, tail) => format!("{head} · {tail}"),
        };
        // A bare number only counts the rows of its own table.
        let id = around.serial.or(id.filter(|id| id.contains(char::is_alphabetic)));
        Some(Self { severity: mention.severity, position, id: id.map(str::to_owned), text })
    }

    /// Whether it says that there is nothing at this severity.
    pub fn is_denial(&self) -> bool {
        wording::denies(&self.text)
    }

    /// Whether it reports something itself, and is no denial, count or name of a group.
    pub fn is_claim(&self) -> bool {
        let says_what = !wording::is_vague(&self.text) || wording::names_one(&self.text);
        says_what && !self.is_denial() && !wording::is_count(&self.text)
    }
}

/// What a block has on each side of a severity.
struct Around<'a> {
    block: &'a Block,
    before: &'a str,
    after: &'a str,
    /// `before` and `after`, without the signs beside the severity.
    head: &'a str,
    tail: &'a str,
    /// The whole of `P2-4`.
    serial: Option<&'a str>,
}

impl<'a> Around<'a> {
    fn new(block: &'a Block, Mention { severity, span }: &Mention) -> Self {
        let text = &*block.text;
        let numbered = text[span.end..].strip_prefix(['-', '.', '#']).unwrap_or_default();
        let digits = numbered.bytes().take_while(u8::is_ascii_digit).count();
        let end = if digits > 0 { span.end + 1 + digits } else { span.end };
        let before = text[..span.start].trim_end_matches(['`', '"', ' ']);
        let after = text[end..].trim_start_matches(['`', '"']);
        let serial = (digits > 0).then(|| &text[span.start..end]);
        Self { block, before, after, head: head(before), tail: tail(after, *severity), serial }
    }

    fn is_bracketed(&self) -> bool {
        self.before.ends_with(OPENERS) && self.after.starts_with(CLOSERS)
    }

    fn is_set_off(&self) -> bool {
        self.tail.is_empty()
            || self.after.starts_with(". ")
            || self.after.trim_start().starts_with(SEPARATORS)
    }

    /// In `2 P1` the number counts; in `2 · P1` it is an id.
    fn follows_count(&self) -> bool {
        self.before.parse::<usize>().is_ok()
    }

    /// Where the severity is the value of `Severity:`, what stands before that label.
    fn before_label(&self) -> Option<&'a str> {
        let rest = self.head.trim_end_matches(char::is_alphabetic);
        let is_label = wording::label(&self.head[rest.len()..]) == Some(Field::Severity);
        let is_value = self.is_set_off()
            || self.before.ends_with([':', '='])
            || self.after.starts_with(CLOSERS);
        (is_label && is_value).then(|| head(rest))
    }

    /// Whether a severity at the start rates what follows. With only a space after it, it may be
    /// the subject of a sentence instead.
    fn leads(&self) -> bool {
        let tail = self.tail;
        let is_title = || {
            let first = tail.split(' ').next().unwrap_or_default();
            let is_stressed = tail.starts_with(char::is_uppercase) || wording::has_code(first);
            // "P1 issue: …" and "P1 findings", but not "P1 can wait."
            let is_label = wording::is_vague(tail.split(SEPARATORS).next().unwrap_or_default())
                && (tail.contains(SEPARATORS) || !tail.ends_with('.'));
            let is_prose = self.block.shape == Shape::Text && !self.block.opens_bold;
            is_stressed || is_label || !(is_prose || wording::is_predicate(first))
        };
        !tail.starts_with('=') && (self.is_set_off() || self.is_bracketed() || is_title())
    }

    /// Whether a severity further on is a part of its own, and not a word in a sentence or a
    /// reference from a fix or a verdict.
    fn stands_apart(&self) -> bool {
        let Self { before, head, .. } = *self;
        let follows_place = !head.contains(' ') && wording::has_code(head);
        let is_apart = before.ends_with(SEPARATORS) || self.is_bracketed() || follows_place;
        let is_label = self.after.starts_with("):") && wording::is_vague(head);
        let is_tag = self.is_bracketed() && (before.ends_with('[') || is_label);
        let sums_up =
            self.tail.is_empty() && (wording::is_verdict(head) || mentions(head).next().is_some());
        let is_aside = matches!(wording::field(&self.block.text), Some((Field::Other, _)));
        (is_apart && self.is_set_off() || is_tag) && !sums_up && !is_aside
    }
}

fn head(before: &str) -> &str {
    before.trim_end_matches(|c| is_sign(c) || OPENERS.contains(&c) || "=\"".contains(c))
}

/// The words after a severity, without the signs before them or the same severity again at the end.
fn tail(after: &str, severity: Severity) -> &str {
    let mut tail = after.trim_start_matches(CLOSERS).trim_start_matches(". ");
    // A sign that touches the next word is part of it: `--force`, `/api/users`, `-1`.
    while let Some(rest) =
        tail.trim_start().strip_prefix(|c| SEPARATORS.contains(&c) || ",;".contains(c))
    {
        let is_attached = tail.starts_with(" -") || tail.starts_with(" /");
        if is_attached && !rest.trim_start_matches('-').starts_with(' ') && !rest.is_empty() {
            break;
        }
        tail = rest;
    }
    let tail = tail.trim().trim_end_matches(&format!("({severity})")).trim_end_matches([' ', '|']);
    if tail.contains(char::is_alphanumeric) { tail } else { "" }
}

/// Whether a line inside a paragraph starts a finding of its own.
pub fn opens(block: &Block) -> bool {
    let is_pair =
        |marker: &Marker| marker.position == Position::Inner && block.text.contains(" · ");
    Marker::find(block).is_some_and(|marker| marker.position != Position::Inner || is_pair(&marker))
}

/// Where further ratings start within one paragraph: `P0: none. P1: the socket leaks`.
pub fn restarts(text: &str) -> impl Iterator<Item = usize> {
    mentions(text).filter_map(|Mention { span, .. }| {
        let ends_clause = text[..span.start].trim_end().ends_with(['.', ';', ',', '|', '。', '；']);
        let is_set_off =
            [":", "：", " —", " –", " - ", " ·"].iter().any(|s| text[span.end..].starts_with(s));
        (ends_clause && is_set_off).then_some(span.start)
    })
}
