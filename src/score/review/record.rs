//! Findings written as data: JSON, or a directive such as `::code-comment{title="…" priority=1}`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::value::RawValue;

use super::marker;
use super::wording::{self, Field};
use crate::cases::Severity;
use crate::text;

/// How deep in a JSON value findings are looked for. Each level is one more pass over its text.
const JSON_DEPTH: usize = 5;

pub struct Record {
    /// Where it starts in the source.
    pub offset: usize,
    /// "P1 · place · what is wrong"
    pub title: String,
    pub body: String,
}

#[derive(Default)]
pub struct Scanner {
    /// The end of the last text that gave no record: trying again inside it would be quadratic.
    tried_to: usize,
}

impl Scanner {
    /// The records in the data that starts at `start`, if any does, and where that data ends.
    pub fn scan(&mut self, source: &str, start: usize) -> Option<(Vec<Record>, usize)> {
        let rest = source.get(start..).filter(|_| start >= self.tried_to)?;
        let mut records = Vec::new();
        let length = if rest.starts_with("::") {
            let line = rest.lines().next()?;
            records.extend(record(start, attributes(line)));
            line.len()
        } else if rest.strip_prefix('[').unwrap_or(rest).trim_start().starts_with('{') {
            match serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>().next()? {
                Ok(value) => {
                    collect(value, source, JSON_DEPTH, &mut records);
                    value.get().len()
                }
                Err(error) => rest.split_inclusive('\n').take(error.line()).map(str::len).sum(),
            }
        } else {
            return None;
        };
        self.tried_to = start + length;
        (!records.is_empty()).then_some((records, self.tried_to))
    }
}

fn attributes(directive: &str) -> Vec<(String, String)> {
    static PAIR: LazyLock<Regex> =
        LazyLock::new(|| text::pattern(r#"(\w+)=(?:"((?:[^"\\]|\\.)*)"|([^\s}]+))"#));
    let pair = |found: regex_lite::Captures| {
        let value = found.get(2).or(found.get(3))?.as_str();
        Some((found[1].to_owned(), value.replace("\\\"", "\"")))
    };
    PAIR.captures_iter(directive).filter_map(pair).collect()
}

fn collect(value: &RawValue, source: &str, depth: usize, records: &mut Vec<Record>) {
    let json = value.get();
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).unwrap_or_default();
    let elements: Vec<&RawValue> = serde_json::from_str(json).unwrap_or_default();
    let before = records.len();
    for inner in members.values().chain(&elements).filter(|_| depth > 0) {
        collect(inner, source, depth - 1, records);
    }
    if records.len() == before {
        let text =
            |raw: &RawValue| serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.to_string());
        let pairs = members.into_iter().map(|(key, raw)| (key, text(raw))).collect();
        records.extend(record(json.as_ptr().addr() - source.as_ptr().addr(), pairs));
    }
}

fn record(offset: usize, pairs: Vec<(String, String)>) -> Option<Record> {
    let (mut severity, mut title, mut place, mut body) = (None, None, Vec::new(), Vec::new());
    for (key, value) in &pairs {
        match wording::label(key) {
            Some(Field::Severity) => severity = severity.or(rating(value)),
            Some(Field::Title) if title.is_none() || key == "title" => {
                body.extend(title.replace(&**value))
            }
            Some(Field::Place) => place.push(&**value),
            _ => body.push(&**value),
        }
    }
    let mut title = title.or(body.iter().copied().max_by_key(|value| value.len()))?;
    if let Some(own) = marker::mentions(title).next().filter(|own| own.span.start <= 1) {
        severity = severity.or(Some(own.severity));
        title = title[own.span.end..].trim_start_matches(marker::is_sign);
    }
    let place = if place.is_empty() { String::new() } else { place.join(" ") + " · " };
    Some(Record {
        offset, title: format!("{} · {place}{title}", severity?), body: body.join("\n")
    })
}

/// `P1`, `p1` or just `1`.
fn rating(value: &str) -> Option<Severity> {
    let number = value.trim_start_matches(['P', 'p']).parse().ok().and_then(Severity::from_digit);
    number.or_else(|| Some(marker::mentions(value).next()?.severity))
}
