//! Finding where one text quotes another, whatever the case, spacing and punctuation.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

/// Runs of words, by their length.
#[derive(Default)]
pub struct Phrases(BTreeMap<usize, HashSet<Vec<String>>>);

impl Phrases {
    /// Every run of `length` words in `texts`, and each shorter text as a whole.
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a str>, length: usize) -> Self {
        let mut phrases = Self::default();
        for (words, _) in texts.into_iter().map(words).filter(|(words, _)| !words.is_empty()) {
            let length = length.min(words.len());
            phrases.0.entry(length).or_default().extend(words.windows(length).map(Vec::from));
        }
        phrases
    }

    /// Forgets those that `text` holds: they are no secret.
    pub fn allow(&mut self, text: &str) {
        let (words, _) = words(text);
        for (&length, phrases) in &mut self.0 {
            words.windows(length).for_each(|run| _ = phrases.remove(run));
        }
    }

    pub fn occur_in(&self, text: &str) -> bool {
        !self.0.is_empty() && !self.spans(text).is_empty()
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
        for (&length, phrases) in &self.0 {
            let quoted =
                words.windows(length).enumerate().filter(|(_, run)| phrases.contains(*run));
            spans.extend(quoted.map(|(at, _)| places[at].start..places[at + length - 1].end));
        }
        spans.sort_by_key(|span| span.start);
        spans
    }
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
