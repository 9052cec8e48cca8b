//! Finding where one text quotes another, whatever the case, spacing and punctuation.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

#[derive(Default)]
pub struct Phrases {
    /// Runs of words, by their length.
    runs: BTreeMap<usize, HashSet<Vec<String>>>,
    /// These are quoted even with one word dropped, changed or added.
    loose: Vec<Vec<String>>,
}

impl Phrases {
    /// Every run of `length` words in `texts`, and each shorter text as a whole.
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a str>, length: usize) -> Self {
        let mut phrases = Self::default();
        for (words, _) in texts.into_iter().map(words).filter(|(words, _)| !words.is_empty()) {
            let length = length.min(words.len());
            phrases.runs.entry(length).or_default().extend(words.windows(length).map(Vec::from));
        }
        phrases
    }

    /// Like [`Self::new`]. A text so short that one changed word could break all its runs is also
    /// found with such a change, if it has at least `fewest` words.
    pub fn loose(texts: &[String], length: usize, fewest: usize) -> Self {
        let all = texts.iter().map(|text| words(text).0);
        let loose = all.filter(|words| (fewest..2 * length).contains(&words.len())).collect();
        Self { loose, ..Self::new(texts.iter().map(String::as_str), length) }
    }

    /// Forgets those that `text` holds: they are no secret.
    pub fn allow(&mut self, text: &str) {
        let (words, _) = words(text);
        for (&length, phrases) in &mut self.runs {
            words.windows(length).for_each(|run| _ = phrases.remove(run));
        }
        self.loose.retain(|phrase| near_misses(phrase, &words).next().is_none());
    }

    pub fn occur_in(&self, text: &str) -> bool {
        !self.runs.is_empty() && !self.spans(text).is_empty()
    }

    /// `text` with `mark` in place of each quotation.
    pub fn strike(&self, text: &str, mark: &str) -> String {
        let (mut struck, mut kept_from) = (String::new(), 0);
        for span in self.spans(text) {
            if span.start >= kept_from {
                struck.extend([&text[kept_from..span.start], mark]);
            }
            kept_from = kept_from.max(span.end);
        }
        struck + &text[kept_from..]
    }

    /// In order of their start. They may overlap.
    fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let (words, places) = words(text);
        let mut spans = Vec::new();
        for (&length, phrases) in &self.runs {
            let quoted =
                words.windows(length).enumerate().filter(|(_, run)| phrases.contains(*run));
            spans.extend(quoted.map(|(at, _)| places[at].start..places[at + length - 1].end));
        }
        let near = self.loose.iter().flat_map(|phrase| near_misses(phrase, &words));
        spans.extend(near.map(|run| places[run.start].start..places[run.end - 1].end));
        spans.sort_by_key(|span| span.start);
        spans
    }
}

/// Where `words` have `phrase` with one word dropped, or with one changed or added inside it.
fn near_misses(phrase: &[String], words: &[String]) -> impl Iterator<Item = Range<usize>> {
    (phrase.len() - 1..=phrase.len() + 1).flat_map(move |length| {
        let is_near = move |run: &[String]| {
            let head = run.iter().zip(phrase).take_while(|(a, b)| a == b).count();
            let tail =
                run.iter().rev().zip(phrase.iter().rev()).take_while(|(a, b)| a == b).count();
            head + tail + 1 >= length.max(phrase.len())
                && (length < phrase.len() || head.min(tail) > 0)
        };
        let runs = words.windows(length).enumerate();
        runs.filter(move |(_, run)| is_near(run)).map(move |(at, _)| at..at + length)
    })
}

/// The words in lower case, and where each is. In scripts without spaces each character is one.
fn words(text: &str) -> (Vec<String>, Vec<Range<usize>>) {
    let mut places: Vec<Range<usize>> = Vec::new();
    let mut is_open = false;
    for (at, c) in text.char_indices() {
        let joins = c.is_alphanumeric() && !('\u{2e80}'..='\u{9fff}').contains(&c);
        match places.last_mut() {
            Some(word) if joins && is_open => word.end = at + c.len_utf8(),
            _ if c.is_alphanumeric() => places.push(at..at + c.len_utf8()),
            _ => {}
        }
        is_open = joins;
    }
    (places.iter().map(|word| text[word.clone()].to_lowercase()).collect(), places)
}
