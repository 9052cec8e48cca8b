//! What the lines that differ between a planted diff and its twin tell about a finding.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::{ENOUGH, Target, opening};
use crate::score::{Finding, terms};

/// Up to this many changed lines pin the defect down. A larger fix also touches lines around it.
const FEW_LINES: usize = 12;

pub struct Clues<'a> {
    /// Runs of three tokens at the spot where the versions part.
    phrases: HashSet<[&'a str; 3]>,
    /// Of a one-line slip, the words that differ (or stand beside the signs that do), where the
    /// defect speaks of them too.
    pivots: HashSet<&'a str>,
    /// Of a one-line slip, what each version has where they part: `>` and `>=`.
    swap: Option<[Vec<&'a str>; 2]>,
    lines: HashSet<usize>,
    precision: f32,
}

impl<'a> Clues<'a> {
    pub fn new(target: &Target<'a>) -> Self {
        let changed = || target.changed.iter().copied();
        let mut phrases =
            unshared(changed().map(|line| tokens(line).array_windows().copied().collect()));
        phrases.retain(|phrase: &[&str; 3]| {
            phrase.iter().any(|token| token.starts_with(char::is_alphanumeric))
        });
        let mut differing = unshared(changed().map(|line| terms::words(line).collect()));
        if differing.is_empty() {
            differing.extend(phrases.iter().flatten());
        }
        let is_pivot = |word: &&str| {
            changed().len() == 2 && differing.contains(word) && !terms::is_filler(word)
        };
        Self {
            phrases,
            pivots: terms::words(target.what).filter(is_pivot).collect(),
            swap: swap(&target.changed),
            lines: target.lines.iter().copied().collect(),
            precision: if target.changed.len() <= FEW_LINES { 1.0 } else { 0.4 },
        }
    }

    /// Quoting the planted spot is enough by itself; each lesser clue needs wording beside it.
    pub fn weigh(&self, finding: &Finding) -> f32 {
        let quotes = |text| {
            !self.phrases.is_empty()
                && tokens(text).array_windows().any(|run| self.phrases.contains(run))
        };
        let has_pivot =
            || terms::words(super::split(&finding.text).1).any(|word| self.pivots.contains(word));
        let points = match () {
            _ if quotes(&finding.text) || self.names_swap(&finding.text) => ENOUGH,
            // A body may quote a whole function to make a point about another line of it.
            _ if quotes(opening(&finding.detail)) => 0.08,
            _ if !self.pivots.is_empty() && has_pivot() => 0.08,
            _ => 0.0,
        };
        let cites = cited_lines(&finding.text).any(|line| self.lines.contains(&line));
        self.precision * (points + if cites { 0.1 } else { 0.0 })
    }

    /// Whether `text` quotes both sides of the slip, or calls a slip in a bound by its usual name.
    fn names_swap(&self, text: &str) -> bool {
        let Some(sides) = &self.swap else { return false };
        let signs = text.split(' ').filter(|word| !word.contains(char::is_alphanumeric));
        let quoted: Vec<_> = text.split('`').skip(1).step_by(2).chain(signs).map(tokens).collect();
        let mut joined = sides.each_ref().map(|side| side.concat());
        joined.sort();
        let is_bound = joined == ["<", "<="] || joined == [">", ">="];
        let claim = super::split(text).1.to_lowercase();
        sides.iter().all(|side| quoted.contains(side))
            || is_bound
                && ["boundary", "off-by-one", "off by one"].iter().any(|n| claim.contains(n))
    }
}

/// Two versions of a line without the start and the end that they share, if each has some left.
fn swap<'a>(changed: &[&'a str]) -> Option<[Vec<&'a str>; 2]> {
    let [mut ours, mut theirs] = <[&str; 2]>::try_from(changed).ok()?.map(tokens);
    for _ in ["the end", "the start"] {
        while ours.pop_if(|last| theirs.last() == Some(last)).is_some() {
            theirs.pop();
        }
        ours.reverse();
        theirs.reverse();
    }
    (!ours.is_empty() && !theirs.is_empty()).then_some([ours, theirs])
}

/// What only one of `sets` has.
fn unshared<T: Eq + Hash>(sets: impl Iterator<Item = HashSet<T>>) -> HashSet<T> {
    let mut counts = HashMap::<T, usize>::default();
    sets.flatten().for_each(|member| *counts.entry(member).or_default() += 1);
    counts.into_iter().filter_map(|(member, count)| (count == 1).then_some(member)).collect()
}

/// The numbers in `pool.rs:40`, `line 40` and `#L40`.
fn cited_lines(text: &str) -> impl Iterator<Item = usize> {
    [":", "line ", "#L"]
        .into_iter()
        .flat_map(|lead| text.split(lead).skip(1))
        .filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
}

/// Words and runs of operator signs, so that spacing does not matter to a quotation.
fn tokens(code: &str) -> Vec<&str> {
    let class = |c: char| match c {
        _ if c.is_alphanumeric() || c == '_' => 1,
        '<' | '>' | '=' | '!' | '&' | '|' | '+' | '-' => 2,
        _ => 0,
    };
    let mut tokens = Vec::new();
    let mut chars = code.char_indices().peekable();
    while let Some((start, c)) = chars.next() {
        while chars.next_if(|&(_, next)| class(c) != 0 && class(next) == class(c)).is_some() {}
        if !c.is_whitespace() && c != '`' {
            tokens.push(&code[start..chars.peek().map_or(code.len(), |&(end, _)| end)]);
        }
    }
    tokens
}
