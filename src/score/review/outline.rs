//! Gathering blocks into findings: which starts one, which belong to it, and what it inherits.

use super::block::{Block, Shape};
use super::draft::{Draft, Scope};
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
    /// Whether some entry is neither a finding nor a denial, or it ends in a bare severity.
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
        let last = marked.last().and_then(|(_, marker)| marker.as_ref());
        let is_cut =
            last.is_some_and(|last| last.text.is_empty() && last.position != Position::Field);
        Self {
            findings: repeat::merge(walk.tellings),
            says_none: walk.says_none,
            has_unread: walk.has_unread || is_cut,
        }
    }
}

/// A block, cut wherever another field or rating starts within it.
fn clauses(block: &Block, part: Part) -> Vec<Block> {
    let text = &*block.text;
    let piece = |text: &str| Block { text: text.trim().into(), ..*block };
    if !matches!(block.shape, Shape::Text | Shape::Item) {
        return vec![piece(text)];
    }
    let fields = || text.split(['|', '·']).map(str::trim);
    if fields().all(|field| wording::field(field).is_some()) && fields().nth(1).is_some() {
        return fields().map(piece).collect();
    }
    // An entry may say anything, so only the start of another entry ends it.
    let is_entry = part == Part::List && text.contains(" · ");
    let mut cuts = vec![0];
    cuts.extend(marker::restarts(text).filter(|at| !is_entry || text[at + 2..].starts_with(" ·")));
    cuts.push(text.len());
    cuts.windows(2).map(|cut| piece(&text[cut[0]..cut[1]])).collect()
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
            let is_fresh = self.tellings.last().is_none_or(|last| last.finding.line <= scope.line);
            let runs_on = block.shape == Shape::Text && scope.rank == block.rank() && is_fresh;
            scope.rank >= block.rank()
                && !(runs_on && marker.is_none() && block.line <= scope.line + 2)
                || is_verdict && scope.severity.is_some()
        };
        while self.scopes.pop_if(is_over).is_some() {}

        let draft = self.draft.as_ref();
        match marker {
            Some(marker) if marker.position == Position::Field => self.rate(block, marker),
            Some(marker) if draft.is_some_and(|d| d.awaits(block, marker)) => {
                self.rate(block, marker)
            }
            Some(marker) if draft.is_some_and(|d| d.absorbs(block, marker)) => {
                self.add_detail(block)
            }
            Some(marker) => self.take_marked(block, marker),
            None if draft.is_some_and(|d| d.severity.is_some()) => self.add_detail(block),
            None => self.take_plain(block),
        }
    }

    fn take_marked(&mut self, block: &'a Block, marker: &'a Marker) {
        // A bullet that only names a file is the heading of the findings under it.
        self.draft.take_if(|draft| draft.severity.is_none() && wording::is_place(draft.title));
        self.finish_draft();
        let text = &*marker.text;
        // "P1 (2)" and "P1: 2 findings:" still head a list.
        let is_tally = wording::is_count(text) && !text.starts_with('(') && !text.ends_with(':');
        // In the form that we asked for, it is a finding however little it says.
        let is_entry = self.is_list && block.text.contains(" · ") && !is_tally && !text.is_empty();
        if marker.is_denial() && (!is_entry || wording::is_vague(text)) {
            self.says_none = true;
        } else if marker.is_claim() || is_entry && marker::mentions(text).next().is_none() {
            self.start(block, Some(marker.severity), text).id = marker.id.clone();
        } else if block.is_heading() || !(is_tally || block.text.ends_with('.')) {
            self.open_scope(block, Some(marker.severity));
            // In the list, a severity with nothing after it or under it was cut off.
            if self.is_list && matches!(block.shape, Shape::Item | Shape::Row) {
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
        } else if wording::denies(&block.text) {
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
        if let Some(group) = self.draft.take_if(|draft| draft.is_group_of(block)) {
            self.open_scope(group.block, group.severity);
            self.take_plain(block);
        } else if let Some(draft) = &mut self.draft {
            draft.detail.push(&block.text);
        }
    }

    fn open_scope(&mut self, block: &Block, severity: Option<Severity>) {
        let mut scope = self.scopes.last().cloned().unwrap_or_default();
        let name = block.text.trim_end_matches(':');
        let is_short = name.len() <= 2 * HEADING_WIDTH;
        if is_short && wording::is_old(name) {
            scope.prefix = format!("{}: ", text::excerpt(name, HEADING_WIDTH));
        } else if is_short && wording::is_place(name) && scope.prefix.len() <= HEADING_WIDTH {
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
        self.draft.insert(Draft::new(block, scope, severity, title))
    }

    fn finish_draft(&mut self) {
        let Some(draft) = self.draft.take() else { return };
        let is_entry = matches!(draft.block.shape, Shape::Item | Shape::Row);
        self.has_unread |= is_entry && draft.severity.is_none();
        self.tellings.extend(draft.finish());
    }
}
