//! Gathering blocks into findings: which block starts one, which belong to it, and what it inherits.

use super::block::{Block, Shape};
use super::marker::{self, Marker, Position};
use super::repeat::{self, Telling};
use super::wording::{self, Field};
use super::{Finding, legend};
use crate::cases::Severity;
use crate::text;

/// The most that a heading may add to each finding under it.
const HEADING_WIDTH: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Body,
    /// The closing list, where every entry is meant as a finding.
    List,
}

pub struct Outline {
    pub findings: Vec<Finding>,
    /// Whether some entry says that there is nothing.
    pub says_none: bool,
    /// Whether some entry is neither a finding nor a denial.
    pub has_unread: bool,
}

impl Outline {
    pub fn read(blocks: &[Block], part: Part) -> Self {
        let mut marked = Vec::with_capacity(blocks.len());
        for block in blocks.iter().flat_map(|block| clauses(block, part)) {
            let marker = Marker::find(&block);
            marked.push((block, marker));
        }
        legend::unmark(&mut marked);
        let mut walk = Walk { is_list: part == Part::List, ..Walk::default() };
        for (block, marker) in &marked {
            walk.step(block, marker.as_ref());
        }
        walk.finish_draft();
        Self {
            findings: repeat::merge(walk.tellings),
            says_none: walk.says_none,
            has_unread: walk.has_unread,
        }
    }
}

/// A block, cut wherever another rating starts within it.
fn clauses(block: &Block, part: Part) -> Vec<Block> {
    let is_entry = part == Part::List && block.text.contains(" · ");
    let is_prose = matches!(block.shape, Shape::Text | Shape::Item) && !is_entry;
    let mut cuts = vec![0];
    cuts.extend(marker::restarts(if is_prose { &block.text } else { "" }));
    cuts.push(block.text.len());
    cuts.windows(2)
        .map(|cut| Block { text: block.text[cut[0]..cut[1]].trim().into(), ..*block })
        .collect()
}

/// A block that others stand under, and what it passes on to the findings among them.
#[derive(Clone, Default)]
struct Scope {
    rank: usize,
    line: usize,
    /// Of a group: `## P1`.
    severity: Option<Severity>,
    /// Its name, where that tells the findings' file or that they are old.
    prefix: String,
    is_recap: bool,
}

/// Something that may turn out to be a finding: a field further down can still rate it.
struct Draft<'a> {
    block: &'a Block,
    scope: Scope,
    severity: Option<Severity>,
    id: Option<String>,
    title: &'a str,
    has_severity_field: bool,
    detail: Vec<&'a str>,
}

#[derive(Default)]
struct Walk<'a> {
    is_list: bool,
    scopes: Vec<Scope>,
    draft: Option<Draft<'a>>,
    tellings: Vec<Telling>,
    says_none: bool,
    has_unread: bool,
}

impl<'a> Walk<'a> {
    fn step(&mut self, block: &'a Block, marker: Option<&'a Marker>) {
        let is_verdict = (block.shape == Shape::Text || block.is_heading())
            && marker.is_none()
            && wording::is_verdict(&block.text);
        if is_verdict || self.draft.as_ref().is_some_and(|draft| !draft.holds(block)) {
            self.finish_draft();
        }
        // A group that a paragraph opens holds the paragraph after it, but no later one.
        let is_over = |scope: &mut Scope| {
            let is_fresh = self.tellings.last().is_none_or(|last| last.finding.line < scope.line);
            let runs_on = block.shape == Shape::Text && scope.rank == block.rank() && is_fresh;
            scope.rank >= block.rank()
                && !(runs_on && marker.is_none() && block.line <= scope.line + 2)
                || is_verdict && scope.severity.is_some()
        };
        while self.scopes.pop_if(is_over).is_some() {}

        let rated = self.draft.as_ref().and_then(|draft| Some((draft.block, draft.severity?)));
        match (marker, rated) {
            (Some(marker), _) if marker.position == Position::Field => self.rate(block, marker),
            // Inside a finding, a severity refers to it or to another, unless it is worse.
            (Some(marker), Some((outer, severity)))
                if marker.severity >= severity
                    && (marker.position == Position::Inner
                        && !block.is_heading()
                        && block.shape != outer.shape
                        || outer.shape == Shape::Item) =>
            {
                self.add_detail(block)
            }
            (Some(marker), _) => self.take_marked(block, marker),
            (None, Some(_)) => self.add_detail(block),
            (None, None) => self.take_plain(block),
        }
    }

    fn take_marked(&mut self, block: &'a Block, marker: &'a Marker) {
        self.finish_draft();
        let is_entry =
            self.is_list && block.text.contains(" · ") && !wording::is_count(&marker.text);
        if marker.is_denial() && (!is_entry || wording::is_vague(&marker.text)) {
            self.says_none = true;
        } else if marker.is_claim()
            || is_entry
                && !marker.text.is_empty()
                && marker::mentions(&marker.text).next().is_none()
        {
            self.start(block, Some(marker.severity), &marker.text).id = marker.id.clone();
        } else if block.is_heading()
            || !wording::is_count(&marker.text)
            || marker.text.ends_with(':')
            || marker.text.starts_with('(')
        {
            if block.is_heading() || block.text.ends_with(':') || !block.text.ends_with('.') {
                self.open_scope(block, Some(marker.severity));
            }
            // In the list, a severity with nothing after it or under it was cut off.
            if self.is_list && block.shape == Shape::Item {
                self.start(block, None, &block.text);
            }
        }
    }

    fn take_plain(&mut self, block: &'a Block) {
        let group = self.scopes.last().and_then(|scope| scope.severity);
        let is_field = wording::field(&block.text).is_some();
        let is_under = self.draft.as_ref().is_some_and(|draft| draft.block.shape == Shape::Item);
        if matches!(block.shape, Shape::Code | Shape::Rule) {
            self.add_detail(block);
        } else if wording::denies(&block.text) || group.is_some() && wording::excuses(&block.text) {
            self.says_none = true;
            self.finish_draft();
            self.scopes.pop_if(|scope| scope.severity.is_some());
        } else if group.is_some() {
            let is_table_head = block.shape == Shape::Text && block.text.contains(" | ");
            let is_lead_in = block.shape == Shape::Text && !is_field && block.text.ends_with(':');
            if !is_table_head
                && !is_lead_in
                && (block.is_heading() || !wording::is_vague(&block.text))
            {
                self.draft = None;
                self.start(block, group, &block.text);
            }
        } else if self.draft.is_some()
            && (is_field || block.shape == Shape::Text || is_under && self.is_list)
        {
            self.add_detail(block);
        } else {
            self.finish_draft();
            self.start(block, None, &block.text);
            if block.is_heading() || block.shape == Shape::Item || block.text.ends_with(':') {
                self.open_scope(block, None);
            }
        }
    }

    /// `Severity: P1` rates what it stands under. A second one belongs to the next finding.
    fn rate(&mut self, block: &'a Block, marker: &'a Marker) {
        if self.draft.as_ref().is_none_or(|draft| draft.has_severity_field) {
            let is_title =
                |text: &mut &str| wording::field(text).is_none_or(|(f, _)| f == Field::Title);
            let titles_come_first = |draft: &&mut Draft| !draft.title.is_empty();
            let title = self
                .draft
                .as_mut()
                .filter(titles_come_first)
                .and_then(|draft| draft.detail.pop_if(is_title));
            self.finish_draft();
            self.start(block, None, title.unwrap_or_default());
        }
        if let Some(draft) = &mut self.draft {
            draft.severity =
                Some(draft.severity.map_or(marker.severity, |own| own.min(marker.severity)));
            draft.has_severity_field = true;
            draft.detail.extend(marker.is_claim().then_some(&*marker.text));
        }
    }

    fn add_detail(&mut self, block: &'a Block) {
        let Some(draft) = &mut self.draft else { return };
        let is_first =
            draft.block.is_heading() && draft.detail.is_empty() && block.shape != Shape::Code;
        // Only what comes under it shows that `### P1 — Wrong results` names a group.
        if is_first && !draft.has_severity_field && !wording::has_code(draft.title) {
            let is_empty = wording::is_vague(&block.text) && wording::denies(&block.text);
            let has_items = block.shape == Shape::Item && wording::field(&block.text).is_none();
            let is_kind = || {
                !draft.title.contains(' ') || wording::define_severities([draft.title].into_iter())
            };
            if draft.severity.is_some() && (is_empty || has_items && is_kind()) {
                let (heading, severity) = (draft.block, draft.severity);
                self.draft = None;
                self.open_scope(heading, severity);
                return self.take_plain(block);
            }
        }
        draft.detail.push(&block.text);
    }

    fn open_scope(&mut self, block: &Block, severity: Option<Severity>) {
        let mut scope = self.scopes.last().cloned().unwrap_or_default();
        let name = block.text.trim_end_matches(':');
        let is_short = name.len() <= 2 * HEADING_WIDTH;
        let is_file = || name.split(' ').count() <= 3 && wording::has_code(name);
        if is_short && wording::is_old(name) {
            scope.prefix = format!("{}: ", text::excerpt(name, HEADING_WIDTH));
        } else if is_short && is_file() && scope.prefix.len() <= HEADING_WIDTH {
            scope.prefix += &format!("{name} · ");
        }
        scope.is_recap |= block.is_heading() && wording::is_recap(name);
        self.scopes.push(Scope { rank: block.rank(), line: block.line, severity, ..scope });
    }

    fn start(
        &mut self,
        block: &'a Block,
        severity: Option<Severity>,
        title: &'a str,
    ) -> &mut Draft<'a> {
        let scope = self.scopes.last().cloned().unwrap_or_default();
        let (id, detail) = (None, Vec::new());
        self.draft.insert(Draft {
            block,
            scope,
            severity,
            id,
            title,
            has_severity_field: false,
            detail,
        })
    }

    fn finish_draft(&mut self) {
        let Some(draft) = self.draft.take() else { return };
        let Some(severity) = draft.severity else {
            self.has_unread |= matches!(draft.block.shape, Shape::Item | Shape::Row);
            return;
        };
        let finding = Finding {
            severity,
            line: draft.block.line,
            text: draft.text(),
            detail: draft.detail.join("\n").trim().into(),
        };
        let (shape, section, is_recap) =
            (draft.block.shape, draft.scope.line, draft.scope.is_recap);
        self.tellings.push(Telling { finding, id: draft.id, shape, section, is_recap });
    }
}

impl Draft<'_> {
    fn holds(&self, block: &Block) -> bool {
        let is_field = || !block.is_heading() && wording::field(&block.text).is_some();
        let is_prose = self.block.shape == Shape::Text && block.shape == Shape::Text;
        let is_sibling = block.rank() == self.block.rank();
        let is_own_field = || wording::field(&self.block.text).is_some();
        // A second title starts the next finding.
        let is_title = |text| matches!(wording::field(text), Some((Field::Title, _)));
        if is_sibling && is_title(&self.block.text) && is_title(&block.text) {
            return false;
        }
        block.rank() > self.block.rank()
            || is_sibling && is_prose && (!block.opens_bold || is_field())
            || is_sibling && is_field() && (self.severity.is_some() || is_own_field())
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
