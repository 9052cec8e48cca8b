//! Which of a reply's findings names a defect, judged with no model. It only suggests: marks score.

mod clues;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use self::clues::Clues;
use super::Finding;
use super::terms::{self, Corpus, Vector};
use crate::cases::{Case, Defect, diff};
use crate::text::base_name;

/// The evidence at which a finding is suggested. `benches/matching.rs` measures it.
const ENOUGH: f32 = 0.25;
/// How much of a finding's body is compared: its point comes first.
const DETAIL_BYTES: usize = 1000;

/// What is known of a defect.
#[derive(Debug)]
pub struct Target<'a> {
    pub place: &'a str,
    pub what: &'a str,
    /// The code of the lines in which the planted diff differs from its twin, in both versions.
    pub changed: Vec<&'a str>,
    /// Their numbers in the new file.
    pub lines: Vec<usize>,
}

impl<'a> Target<'a> {
    pub fn new(case: &'a Case, defect: &'a Defect) -> Self {
        let mut differing = Vec::new();
        if let Some(twin) = &case.twin {
            let (planted, clean) = (diff::lines(&case.diff), diff::lines(&twin.diff));
            for (ours, theirs) in [(&planted, &clean), (&clean, &planted)] {
                differing.extend(diff::changes_beyond(ours, theirs).into_iter().map(|at| ours[at]));
            }
        }
        let files: HashSet<&str> = pieces(&defect.place).map(base_name).collect();
        let is_own = |line: &diff::Line| files.contains(base_name(line.path));
        // A lone defect may be fixed in another file than the one that it shows in.
        if case.defects.len() > 1 || differing.iter().any(is_own) {
            differing.retain(is_own);
        }
        let mut lines: Vec<usize> = differing.iter().map(|line| line.number).collect();
        lines.sort_unstable();
        lines.dedup();
        let changed = differing.iter().map(diff::Line::code).collect();
        Self { place: &defect.place, what: &defect.what, changed, lines }
    }
}

#[derive(Debug, PartialEq)]
pub struct Ranking {
    /// Every index of the findings, likeliest first.
    pub order: Vec<usize>,
    /// Whether the first is close enough to suggest.
    pub names_it: bool,
}

/// Ranks by content. Of the findings that are close enough a P0 or P1 comes first, since a remark
/// on the same point takes nothing from a catch.
pub fn rank(target: &Target, findings: &[Finding]) -> Ranking {
    let evidence = evidence(target, findings);
    let place: HashSet<&str> = terms::words(target.place).collect();
    // The place orders findings and never makes one enough: a function can hold two faults.
    let merit = |(finding, evidence): (&Finding, &f32)| {
        let named: HashSet<_> = terms::words(&finding.text).filter(|w| place.contains(w)).collect();
        let nearness = named.len() as f32 / place.len().max(1) as f32;
        evidence + 0.05 * nearness + if finding.severity.is_serious() { 0.02 } else { 0.0 }
    };
    let merit: Vec<f32> = findings.iter().zip(&evidence).map(merit).collect();
    let is_enough = |at: usize| evidence[at] >= ENOUGH;
    let mut order: Vec<usize> = (0..findings.len()).collect();
    let class = |at: usize| (is_enough(at), is_enough(at) && findings[at].severity.is_serious());
    order.sort_by(|&a, &b| class(b).cmp(&class(a)).then(merit[b].total_cmp(&merit[a])));
    Ranking { names_it: order.first().is_some_and(|&first| is_enough(first)), order }
}

/// How strongly each finding points at the defect: by its wording, and by the code it speaks of.
pub fn evidence(target: &Target, findings: &[Finding]) -> Vec<f32> {
    let mut corpus = Corpus::default();
    terms::words(target.place).filter(|w| terms::is_compound(w)).for_each(|w| corpus.ignore(w));
    let what = corpus.add(target.what);
    let code = corpus.bag(target.changed.iter().copied());
    let mut bags = Vec::with_capacity(findings.len());
    for finding in findings {
        let (claim, detail) = (split(&finding.text).1, opening(&finding.detail));
        bags.push((corpus.add(claim), (!detail.is_empty()).then(|| corpus.bag([claim, detail]))));
    }
    let (what, code) = (corpus.weigh(what), corpus.weigh(code));
    let clues = Clues::new(target);
    let weigh = |(finding, (claim, whole)): (&Finding, (_, Option<_>))| {
        let claim = corpus.weigh(claim);
        let whole = whole.map_or(0.0, |whole| corpus.weigh(whole).cosine(&what));
        claim.cosine(&what).max(whole) + 0.2 * claim.cosine(&code) + clues.weigh(finding)
    };
    findings.iter().zip(bags).map(weigh).collect()
}

/// Whether two findings' or defects' texts, about the same diff, tell of the same fault.
pub fn same_fault(a: &str, b: &str) -> bool {
    a == b || Likeness::among([a, b]).is_same(0, 1)
}

/// Some findings' texts, ready to be compared in pairs.
pub(super) struct Likeness<'a>(Vec<(HashSet<&'a str>, Vector)>);

impl<'a> Likeness<'a> {
    /// From here on two texts tell of one fault. It is strict, since merging them hides one.
    pub const SAME: f32 = 0.45;

    pub fn among(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut corpus = Corpus::default();
        // Not weighted by rarity: between two texts, the rare terms are those they do not share.
        let parts = texts.into_iter().map(split);
        Self(parts.map(|(place, claim)| (file_names(place), corpus.presence(claim))).collect())
    }

    /// From 0 to 1. The same words about two files are two faults.
    pub fn of(&self, a: usize, b: usize) -> f32 {
        let ((our_files, ours), (their_files, theirs)) = (&self.0[a], &self.0[b]);
        let are_named = !our_files.is_empty() && !their_files.is_empty();
        if are_named && our_files.is_disjoint(their_files) { 0.0 } else { ours.cosine(theirs) }
    }

    pub fn is_same(&self, a: usize, b: usize) -> bool {
        self.of(a, b) >= Self::SAME
    }
}

/// The place and the claim of "file symbol · what is wrong". A severity in front is neither.
pub(super) fn split(text: &str) -> (&str, &str) {
    let unrated = ["P0 · ", "P1 · ", "P2 · ", "P3 · "].iter().find_map(|p| text.strip_prefix(p));
    let text = unrated.unwrap_or(text);
    let is_place = |(place, claim): &(&str, &str)| {
        let words = |text: &str| text.split_whitespace().count();
        words(place) <= 3 || words(place) < words(claim).min(8)
    };
    text.split_once(" · ").filter(is_place).unwrap_or(("", text))
}

fn opening(detail: &str) -> &str {
    &detail[..detail.floor_char_boundary(DETAIL_BYTES)]
}

fn pieces(place: &str) -> impl Iterator<Item = &str> {
    place
        .split(|c: char| c.is_whitespace() || "`:#,()".contains(c))
        .filter(|piece| !piece.is_empty())
}

/// The files that a place names, without its folders and line number.
fn file_names(place: &str) -> HashSet<&str> {
    let mut pieces = pieces(place);
    let first = pieces.next().filter(|piece| piece.contains(['.', '/']));
    first.into_iter().chain(pieces.filter(|piece| piece.contains('/'))).map(base_name).collect()
}
