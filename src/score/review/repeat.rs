//! One finding told more than once: in the body, in a recap, and in the closing list.

use std::collections::BTreeMap;

use super::block::Shape;
use super::{Finding, serious};
use crate::score::suggestion::{Likeness, split};
use crate::score::terms::{Bag, Corpus};

/// Wording is compared pair by pair, so only this many findings are. Later ones count as distinct.
const COMPARED: usize = 200;

/// A finding, and where the reply tells of it.
pub struct Telling {
    pub finding: Finding,
    pub id: Option<String>,
    pub shape: Shape,
    /// The line of the heading that it stands under.
    pub section: usize,
    pub is_recap: bool,
}

impl Telling {
    /// Findings side by side are distinct however alike they read.
    fn may_repeat(&self, earlier: &Self) -> bool {
        let is_elsewhere = self.section != earlier.section && (self.is_recap || earlier.is_recap);
        let are_told_apart = self.id.is_some() && earlier.id.is_some() && self.id != earlier.id;
        self.finding.severity == earlier.finding.severity
            && (self.shape != earlier.shape || is_elsewhere)
            && !are_told_apart
    }
}

/// Each finding once, as it is first told, with its later tellings added to its detail.
pub fn merge(tellings: Vec<Telling>) -> Vec<Finding> {
    let likeness = Likeness::among(tellings.iter().take(COMPARED).map(|t| &*t.finding.text));
    let tabled = tabled(&tellings);
    let mut first_with_id = BTreeMap::new();
    let mut firsts: Vec<usize> = Vec::with_capacity(tellings.len());
    for (at, telling) in tellings.iter().enumerate() {
        let key = telling.id.as_ref().map(|id| (id, telling.finding.severity));
        let by_id = key.map(|key| *first_with_id.entry(key).or_insert(at)).filter(|&first| {
            (tellings[first].shape, tellings[first].section) != (telling.shape, telling.section)
        });
        let by_wording = || {
            let earlier = (0..if at < COMPARED { at } else { 0 }).filter(|&e| firsts[e] == e);
            let alike =
                earlier.filter(|&e| telling.may_repeat(&tellings[e]) && likeness.is_same(at, e));
            alike.max_by(|&a, &b| likeness.of(at, a).total_cmp(&likeness.of(at, b)))
        };
        let by_place = || tabled.get(&at).map(|&first| firsts[first]);
        firsts.push(
            by_id.map(|first| firsts[first]).or_else(by_wording).or_else(by_place).unwrap_or(at),
        );
    }
    let mut findings: Vec<Option<Finding>> = Vec::with_capacity(tellings.len());
    for (Telling { finding, .. }, first) in tellings.into_iter().zip(firsts) {
        if let Some(Some(kept)) = findings.get_mut(first) {
            for more in [finding.text, finding.detail].iter().filter(|more| !more.is_empty()) {
                kept.detail.extend([if kept.detail.is_empty() { "" } else { "\n" }, more]);
            }
            findings.push(None);
        } else {
            findings.push(Some(finding));
        }
    }
    findings.into_iter().flatten().collect()
}

/// Where a summary table has one row for each P0/P1 told elsewhere, however it is worded: from the
/// later of each pair to the earlier.
fn tabled(tellings: &[Telling]) -> BTreeMap<usize, usize> {
    let severity = |at: &usize| tellings[*at].finding.severity;
    let (rows, others): (Vec<_>, Vec<_>) = (0..tellings.len())
        .filter(|at| severity(at).is_serious())
        .partition(|&at| tellings[at].is_recap && tellings[at].shape == Shape::Row);
    let agree = rows.iter().map(severity).eq(others.iter().map(severity));
    rows.into_iter().zip(others).filter(|_| agree).map(|(a, b)| (a.max(b), a.min(b))).collect()
}

/// For each of `ours`, the most alike of `theirs` and how alike it is.
fn closest(ours: &[&Finding], theirs: &[&Finding]) -> Vec<(usize, f32)> {
    let theirs = &theirs[..theirs.len().min(COMPARED)];
    let likeness =
        Likeness::among(theirs.iter().chain(ours.iter().take(COMPARED)).map(|f| &*f.text));
    let closest = |at: usize| {
        let all = (0..theirs.len()).filter(|_| at < COMPARED);
        all.map(|other| (other, likeness.of(theirs.len() + at, other)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
    };
    (0..ours.len()).map(|at| closest(at).unwrap_or_default()).collect()
}

/// The P0/P1s that `list` lacks. A list rewords the body before it, so there the count is trusted,
/// but for a finding that is plainly about something else. What comes after the list is new unless
/// it is alike.
pub fn lacking(list: &[Finding], body: &[Finding], after: &[Finding]) -> Vec<Finding> {
    let [list, body, after] = [list, body, after].map(serious);
    let mut known = Known::new(&list);
    let (mut lacking, body): (Vec<_>, Vec<_>) =
        body.into_iter().partition(|finding| known.lacks([&finding.text, &finding.detail]));
    let mut over: Vec<_> = body.iter().zip(closest(&body, &list)).collect();
    over.sort_by(|(_, a), (_, b)| b.1.total_cmp(&a.1));
    let new =
        after.iter().zip(closest(&after, &list)).filter(|(_, (_, alike))| *alike < Likeness::SAME);
    lacking.extend(over.into_iter().skip(list.len()).chain(new).map(|(&finding, _)| finding));
    lacking.sort_by_key(|finding| finding.line);
    lacking.into_iter().cloned().collect()
}

/// Whether any of `claims` is plainly about something else than all of `findings`.
pub fn has_stranger<'a>(
    mut claims: impl Iterator<Item = &'a str>,
    findings: &[&'a Finding],
) -> bool {
    let mut known = Known::new(findings);
    claims.any(|claim| known.lacks([claim, ""]))
}

/// The terms of the findings that were read.
struct Known<'a>(Corpus<'a>, Vec<Bag>);

impl<'a> Known<'a> {
    /// Fewer terms than this may be a mere name for any fault: "Boundary error".
    const TELLING: usize = 4;
    /// A rewording keeps at least this share of the shorter text's terms.
    const SHARED: f32 = 0.2;

    fn new(findings: &[&'a Finding]) -> Self {
        let mut corpus = Corpus::default();
        let bag = |finding: &&'a Finding| corpus.bag([split(&finding.text).1, &finding.detail]);
        let bags = findings.iter().take(COMPARED).map(bag).collect();
        Self(corpus, bags)
    }

    fn lacks(&mut self, [text, detail]: [&'a str; 2]) -> bool {
        let bag = self.0.bag([split(text).1, detail]);
        bag.size() >= Self::TELLING && self.1.iter().all(|known| known.overlap(&bag) < Self::SHARED)
    }
}

/// Gives each one-line entry the body's account of it, which is where the code is quoted.
pub fn lend_detail(list: &mut [Finding], body: &[Finding]) {
    let closest = closest(&body.iter().collect::<Vec<_>>(), &list.iter().collect::<Vec<_>>());
    let mut accounts: Vec<_> = body.iter().zip(closest).collect();
    accounts.sort_by(|(_, a), (_, b)| b.1.total_cmp(&a.1));
    for (account, (entry, alike)) in accounts {
        if alike >= Likeness::SAME / 2.0 && list[entry].detail.is_empty() {
            list[entry].detail = format!("{}\n{}", account.text, account.detail).trim_end().into();
        }
    }
}
