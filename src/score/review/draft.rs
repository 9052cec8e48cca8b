//! A finding while it is being gathered, and the section that it stands in.

use super::Finding;
use super::block::{Block, Shape};
use super::marker::{Marker, Position};
use super::repeat::Telling;
use super::wording::{self, Field};
use crate::cases::Severity;
use crate::text;

/// A block that others stand under, and what it passes on to the findings among them.
#[derive(Clone, Default)]
pub struct Scope {
    pub rank: usize,
    pub line: usize,
    /// Of a group: `## P1`.
    pub severity: Option<Severity>,
    /// Its name, where that tells the findings' file or that they are old.
    pub prefix: String,
    pub is_recap: bool,
}

/// Something that may turn out to be a finding: a field further down can still rate it.
pub struct Draft<'a> {
    pub block: &'a Block,
    pub scope: Scope,
    pub severity: Option<Severity>,
    pub id: Option<String>,
    pub title: &'a str,
    pub has_severity_field: bool,
    pub detail: Vec<&'a str>,
}

impl<'a> Draft<'a> {
    pub fn new(block: &'a Block, scope: Scope, severity: Option<Severity>, title: &'a str) -> Self {
        Self {
            block,
            scope,
            severity,
            id: None,
            title,
            has_severity_field: false,
            detail: Vec::new(),
        }
    }

    /// The finding that it came to, if it was ever rated.
    pub fn finish(self) -> Option<Telling> {
        let Block { line, shape, .. } = *self.block;
        let detail = self.detail.join("\n").trim().into();
        let finding = Finding { severity: self.severity?, line, text: self.text(), detail };
        Some(Telling {
            finding,
            id: self.id,
            shape,
            section: self.scope.line,
            is_recap: self.scope.is_recap,
        })
    }

    /// Whether the severity on a block inside it only refers to it or to another finding.
    pub fn absorbs(&self, block: &Block, marker: &Marker) -> bool {
        let is_aside = marker.position == Position::Inner
            && !block.is_heading()
            && block.shape != self.block.shape;
        let is_no_worse = self.severity.is_some_and(|own| marker.severity >= own);
        is_no_worse && (is_aside || self.block.shape == Shape::Item)
    }

    /// Whether `block`, the first under it, shows that `### P1 — Wrong results` names a group.
    pub fn is_group_of(&self, block: &Block) -> bool {
        let is_bare = self.detail.is_empty() && !self.has_severity_field;
        if !(is_bare && self.severity.is_some() && self.block.is_heading())
            || block.shape == Shape::Code
        {
            return false;
        }
        let is_denial = wording::is_vague(&block.text) && wording::denies(&block.text);
        let is_member = block.shape == Shape::Item && wording::field(&block.text).is_none();
        (is_denial || is_member && wording::names_kind(self.title))
            && !wording::has_code(self.title)
    }

    /// Whether `block` is still a part of it.
    pub fn holds(&self, block: &Block) -> bool {
        let is_field = || !block.is_heading() && wording::field(&block.text).is_some();
        let is_sibling = block.rank() == self.block.rank();
        let is_own_field = || wording::field(&self.block.text).is_some();
        // A second title starts the next finding.
        let is_title = |text| matches!(wording::field(text), Some((Field::Title, _)));
        if is_sibling && is_title(&self.block.text) && is_title(&block.text) {
            return false;
        }
        block.rank() > self.block.rank()
            || is_sibling && block.shape == Shape::Text && (!block.opens_bold || is_field())
            || is_sibling && is_field() && (self.severity.is_some() || is_own_field())
    }

    /// Whether it is a title whose severity stands on the next line, alone or with the place.
    pub fn awaits(&self, block: &Block, marker: &Marker) -> bool {
        let is_only_place = !marker.text.is_empty() && !marker.text.contains(' ');
        let is_title = matches!(self.block.shape, Shape::Heading(3..))
            && (self.title.split(' ').nth(2).is_some() || is_only_place)
            && !wording::is_vague(self.title);
        let is_line =
            matches!(block.shape, Shape::Text | Shape::Heading(7)) && !block.text.ends_with(':');
        let first = marker.text.split(' ').next().unwrap_or_default();
        let is_bare = self.severity.is_none() && self.detail.is_empty();
        is_bare
            && is_title
            && is_line
            && (first.is_empty() || first.contains(':') && wording::has_code(first))
    }

    /// Its own words, or those of its fields where it is only headed "Item 4".
    fn text(&self) -> String {
        let value = |wanted| {
            let mut fields = [self.title]
                .into_iter()
                .chain(self.detail.iter().copied())
                .filter_map(wording::field);
            fields
                .find(|&(field, value)| field == wanted && !value.is_empty())
                .map(|(_, value)| value)
        };
        let is_named = !wording::is_vague(self.title) && wording::field(self.title).is_none();
        let fallback = [self.title]
            .into_iter()
            .chain(self.detail.iter().copied())
            .find(|text| !wording::is_vague(text));
        let has_place = self.title.contains(" · ");
        let title = if is_named || has_place { None } else { value(Field::Title).or(fallback) };
        let title = title.unwrap_or(self.title);
        let place = value(Field::Place).filter(|place| !has_place && !title.contains(place));
        let place = place.map_or(String::new(), |place| format!("{place} · "));
        let text = format!("{}{place}{title}", self.scope.prefix);
        text::one_line(&if self.block.shape == Shape::Row {
            text.replace(" | ", " · ")
        } else {
            text
        })
    }
}
