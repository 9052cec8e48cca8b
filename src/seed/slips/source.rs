//! One parsed file: its slips, and the proof that it still parses with each.

use std::collections::HashSet;
use std::ops::Range;

use tree_sitter::{InputEdit, Node, Parser, Point, Tree};

use super::constants::Revisions;
use super::language::Language;
use super::rules::{Edit, RULES, Rule};
use super::site::{self, Site};
use super::{Changed, Rated, Slip, names, path};
use crate::text;

/// A longer line is data or machine output, and no reviewer would be blamed for it.
const WIDEST_LINE: usize = 240;

pub struct Source<'a> {
    pub file: &'a Changed<'a>,
    pub language: Language,
    pub revisions: Revisions<'a>,
    /// Every identifier in the file. A slip must not bring in one that may be undefined.
    pub names: HashSet<&'a str>,
    /// Whether a shell script ends at any failure, with or without a check.
    pub exits_on_error: bool,
    grammar: tree_sitter::Language,
    tree: Tree,
    line_starts: Vec<usize>,
    /// The added lines, counting from 0, in order.
    rows: Vec<usize>,
}

struct Candidate {
    edit: Edit,
    rated: Rated,
}

impl<'a> Source<'a> {
    /// `None` for a file that takes no slip.
    pub fn parse(file: &'a Changed<'a>) -> Option<Self> {
        let (language, grammar) = Language::of(file.path, file.text)?;
        if file.added.is_empty()
            || path::is_test(file.path)
            || path::is_foreign(file.path, file.text)
        {
            return None;
        }
        let mut rows: Vec<usize> =
            file.added.iter().filter_map(|line| line.checked_sub(1)).collect();
        rows.sort_unstable();
        let line_ends = file.text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts: Vec<usize> = [0].into_iter().chain(line_ends).collect();
        let sets_e = |line: &str| {
            let mut options = line.split_whitespace().skip(1);
            (line.trim_start().starts_with("set ") || line.starts_with("#!"))
                && options.any(|o| o == "errexit" || o.starts_with('-') && o.contains('e'))
        };
        Some(Self {
            file,
            language,
            revisions: Revisions::new(file),
            names: names(file.text).collect(),
            exits_on_error: language == Language::Shell && file.text.lines().any(sets_e),
            tree: parse(&grammar, file.text, None)?,
            grammar,
            line_starts,
            rows,
        })
    }

    pub fn slips(&self) -> Vec<Rated> {
        let squeezed = |line: &str| line.split_whitespace().collect::<String>();
        let removed: HashSet<String> =
            self.file.removed.values().map(|line| squeezed(line)).collect();
        let mut candidates = Vec::new();
        site::walk(self, self.tree.root_node(), |site| {
            let kind = site.node.kind();
            let rules = RULES.iter().filter(|rule| rule.kinds.contains(&kind));
            candidates.extend(rules.filter_map(|rule| self.candidate(site, rule)));
        });
        // A diff that takes a line out and puts it back would point straight at the slip.
        candidates.retain(|candidate| !removed.contains(&squeezed(&candidate.rated.slip.after)));
        self.parsing(candidates)
    }

    /// Whether any of the lines from `first` to `last`, counting from 0, is added.
    pub fn adds_within(&self, first: usize, last: usize) -> bool {
        self.rows.get(self.rows.partition_point(|&row| row < first)).is_some_and(|&row| row <= last)
    }

    fn point(&self, byte: usize) -> Point {
        let row = self.line_starts.partition_point(|&start| start <= byte) - 1;
        Point { row, column: byte - self.line_starts[row] }
    }

    fn candidate(&self, site: &Site, rule: &'static Rule) -> Option<Candidate> {
        let edit = (rule.find)(site)?;
        let row = self.point(edit.span.start).row;
        let start = self.line_starts[row];
        let end = self.line_starts.get(row + 1).copied().unwrap_or(self.file.text.len());
        let line = start..start + self.file.text[start..end].trim_end_matches(['\r', '\n']).len();
        if !self.adds_within(row, row) || edit.span.end > line.end || line.len() > WIDEST_LINE {
            return None;
        }
        let planted = |span: Range<usize>| {
            let text = self.file.text;
            [&text[span.start..edit.span.start], &edit.text, &text[edit.span.end..span.end]]
                .concat()
        };
        let shown = edit.shown.start.max(line.start).min(edit.span.start)
            ..edit.shown.end.min(line.end).max(edit.span.end);
        let (wrong, right) = (planted(shown.clone()), &self.file.text[shown]);
        let symbol = site.symbol();
        let slip = Slip {
            path: self.file.path.to_owned(),
            line: row + 1,
            before: self.file.text[line.clone()].to_owned(),
            after: planted(line),
            title: format!("{} {}", symbol.as_deref().unwrap_or(self.file.path), rule.title),
            symbol: symbol.unwrap_or_else(|| "top level".into()),
            what: text::one_line(&format!(
                "`{}` should be `{}`: {}",
                wrong.trim(),
                right.trim(),
                rule.effect
            )),
        };
        let merit = rule.merit + edit.merit + site.merit();
        Some(Candidate { edit, rated: Rated { slip, rule: rule.title, merit } })
    }

    /// The candidates that parse. A parse for each would be quadratic, so all that do not overlap
    /// are tried together.
    fn parsing(&self, mut candidates: Vec<Candidate>) -> Vec<Rated> {
        candidates.sort_by_key(|candidate| candidate.edit.span.start);
        let mut batches: Vec<Vec<Candidate>> = Vec::new();
        for candidate in candidates {
            let fits = |batch: &&mut Vec<Candidate>| {
                batch.last().is_some_and(|last| last.edit.span.end <= candidate.edit.span.start)
            };
            match batches.iter_mut().find(fits) {
                Some(batch) => batch.push(candidate),
                None => batches.push(vec![candidate]),
            }
        }
        // A grammar may stumble on sound code, so only new errors count.
        let known = errors(self.tree.root_node());
        let mut sound = Vec::new();
        while let Some(mut batch) = batches.pop() {
            if self.errors_with(&batch).is_some_and(|errors| errors <= known) {
                sound.extend(batch.into_iter().map(|candidate| candidate.rated));
            } else if batch.len() > 1 {
                batches.extend([batch.split_off(batch.len() / 2), batch]);
            }
        }
        sound.sort_by_key(|rated| rated.slip.line);
        sound
    }

    fn errors_with(&self, batch: &[Candidate]) -> Option<usize> {
        let (mut text, mut copied) = (String::with_capacity(self.file.text.len()), 0);
        for Candidate { edit, .. } in batch {
            text.extend([&self.file.text[copied..edit.span.start], &edit.text]);
            copied = edit.span.end;
        }
        text.push_str(&self.file.text[copied..]);
        let mut tree = self.tree.clone();
        // From the end, so that each edit leaves the positions of the next as they were.
        for Candidate { edit, .. } in batch.iter().rev() {
            let start = self.point(edit.span.start);
            tree.edit(&InputEdit {
                start_byte: edit.span.start,
                old_end_byte: edit.span.end,
                new_end_byte: edit.span.start + edit.text.len(),
                start_position: start,
                old_end_position: self.point(edit.span.end),
                new_end_position: Point { column: start.column + edit.text.len(), ..start },
            });
        }
        Some(errors(parse(&self.grammar, &text, Some(&tree))?.root_node()))
    }
}

fn parse(grammar: &tree_sitter::Language, text: &str, earlier: Option<&Tree>) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).expect("the grammars are built for this tree-sitter");
    parser.parse(text, earlier)
}

fn errors(root: Node) -> usize {
    let (mut count, mut pending) = (0, vec![root]);
    while let Some(node) = pending.pop() {
        count += usize::from(node.is_error() || node.is_missing());
        pending.extend(node.children(&mut node.walk()).filter(Node::has_error));
    }
    count
}
