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
    /// Of a range, the worst. `P4` counts as the lowest that we know.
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
        let joined = |from: usize| {
            let joint = joints.iter().find(|joint| text[from..].starts_with(**joint))?;
            Some((from + joint.len() + 2, single(from + joint.len())?))
        };
        while let Some((end, other)) = joined(from) {
            (from, severity) = (end, severity.min(other));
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

    fn at(block: &Block, Mention { severity, span }: Mention) -> Option<Self> {
        let (before, after) = (&block.text[..span.start], &block.text[span.end..]);
        let serial = after
            .strip_prefix(['-', '.', '#'])
            .map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        let serial = serial.filter(|rest| rest.len() + 1 < after.len());
        let own_id = serial.map(|rest| &block.text[span.start..block.text.len() - rest.len()]);
        let after = serial.unwrap_or(after).trim_start_matches(['`', '"']);
        let before = before.trim_end_matches(['`', '"', ' ']);

        let is_bracketed = before.ends_with(OPENERS) && after.starts_with(CLOSERS);
        let head =
            before.trim_end_matches(|c| is_sign(c) || OPENERS.contains(&c) || "=\"".contains(c));
        let tail = tail(after, severity);
        let is_set_off = tail.is_empty()
            || after.starts_with(". ")
            || after.trim_start().starts_with(|c| SEPARATORS.contains(&c));
        let id = wording::id(head);

        let last_word = head.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        let (position, head) = if wording::label(last_word) == Some(Field::Severity) {
            let head = head[..head.len() - last_word.len()]
                .trim_end_matches(|c| is_sign(c) || OPENERS.contains(&c));
            if !is_set_off && !before.ends_with([':', '=']) && !after.starts_with(CLOSERS) {
                return None;
            }
            if head.contains(char::is_alphabetic) {
                (Position::Inner, head)
            } else {
                (Position::Field, "")
            }
        } else if !head.contains(char::is_alphanumeric) || id.is_some() && !is_count(head, before) {
            // With only a space after it, a severity may be the subject of a sentence.
            let is_title = || {
                let is_prose = block.shape == Shape::Text && !block.opens_bold;
                let first = tail.split(' ').next().unwrap_or_default();
                let is_stressed = tail.starts_with(char::is_uppercase) || wording::has_code(first);
                let is_label = wording::is_vague(tail.split(SEPARATORS).next().unwrap_or_default());
                is_stressed
                    || is_label && !tail.ends_with('.')
                    || is_label && tail.contains(SEPARATORS)
                    || !is_prose && !wording::is_predicate(first)
            };
            if tail.starts_with('=') || !(is_set_off || is_bracketed || is_title()) {
                return None;
            }
            (Position::Leading, "")
        } else {
            let is_place = !head.contains(' ') && wording::has_code(head);
            let is_apart = before.ends_with(SEPARATORS) || is_bracketed || is_place;
            let is_tag = is_bracketed && before.ends_with('[');
            let is_aside = matches!(wording::field(&block.text), Some((Field::Other, _)));
            if !(is_apart && is_set_off || is_tag) || is_aside {
                return None;
            }
            (
                Position::Inner,
                if head.contains(CLOSERS) { head } else { head.trim_start_matches(OPENERS) },
            )
        };
        let text = match (head, tail) {
            (text, "") | ("", text) => text.to_owned(),
            _ if wording::is_vague(head) && !wording::denies(head) => tail.to_owned(),
            _ => format!("{head} · {tail}"),
        };
        let id = own_id.or(id.filter(|id| id.contains(char::is_alphabetic)));
        Some(Self { severity, position, id: id.map(str::to_owned), text })
    }

    /// Whether it says that there is nothing at this severity.
    pub fn is_denial(&self) -> bool {
        wording::denies(&self.text)
    }

    /// Whether it reports something itself, and is no denial, count or name of a group.
    pub fn is_claim(&self) -> bool {
        !self.is_denial() && !wording::is_count(&self.text) && !wording::is_vague(&self.text)
    }
}

/// In `2 P1` the number counts; in `2 · P1` it is an id.
fn is_count(head: &str, before: &str) -> bool {
    head == before && head.parse::<usize>().is_ok()
}

/// The words after a severity, without the signs before them or the same severity again at the end.
fn tail(after: &str, severity: Severity) -> &str {
    let mut tail = after.trim_start_matches(CLOSERS).trim_start_matches(". ");
    // A sign that touches the next word is part of it: `--force`, `/api/users`, `-1`.
    while let Some(rest) = tail.trim_start().strip_prefix(|c| SEPARATORS.contains(&c) || c == ',') {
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
        let ends_clause = text[..span.start].trim_end().ends_with(['.', ';', ',', '。', '；']);
        let is_set_off =
            [":", "：", " —", " –", " - ", " ·"].iter().any(|s| text[span.end..].starts_with(s));
        (ends_clause && is_set_off).then_some(span.start)
    })
}

/// Whether `text` is a tally that counts some P0 or P1: `P0: 0, P1: 3`, `2 P1 · 1 P3`.
pub fn tallies_serious(text: &str) -> bool {
    let severities: Vec<Severity> = mentions(text).map(|mention| mention.severity).collect();
    if severities.is_empty()
        || !wording::is_vague(text)
        || wording::denies(text) && !text.contains('0')
    {
        return false;
    }
    // `P1-2` is an id, so a dash does not part a count from its severity.
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    let counts: Vec<usize> = words.filter_map(|word| word.parse().ok()).collect();
    counts.len() == severities.len()
        && severities.iter().zip(counts).any(|(severity, count)| severity.is_serious() && count > 0)
}
