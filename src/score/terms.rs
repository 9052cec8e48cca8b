//! Texts as weighted bags of terms, and how alike two of them are: TF-IDF and the cosine.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use rust_stemmers::{Algorithm, Stemmer};

/// Grammar, and the words in which every review is written.
static FILLER: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a an the and or but if then so as at by for from in into of on to with without is are was \
     were be been being it its this that these those which when where while will would can could \
     may might should must do does did has have had not no than there their they also only instead \
     because since e g i s t cause causes caused causing lead leads leading use uses used using \
     potential potentially likely issue issues problem problems bug bugs code function functions \
     method methods file files line lines consider result results resulting make makes making"
        .split(' ')
        .collect()
});

/// The words of `text`. An identifier is one word; so is each character of Chinese or Japanese.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .flat_map(|word| word.split_inclusive(|c| matches!(c, '\u{3040}'..='\u{9fff}')))
}

/// `parseHTTPDate_v2` is `parse`, `HTTP`, `Date`, `v` and `2`.
fn parts(word: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for piece in word.split('_').filter(|piece| !piece.is_empty()) {
        let (mut start, mut last) = (0, None::<char>);
        let mut chars = piece.char_indices().peekable();
        while let Some((at, c)) = chars.next() {
            let opens_word = chars.peek().is_some_and(|(_, next)| next.is_lowercase());
            let is_seam = |last: char| {
                last.is_numeric() != c.is_numeric()
                    || c.is_uppercase() && (last.is_lowercase() || opens_word)
            };
            if last.replace(c).is_some_and(is_seam) {
                parts.push(&piece[start..at]);
                start = at;
            }
        }
        parts.push(&piece[start..]);
    }
    parts
}

/// Whether `word` is an identifier of several parts, and so can hardly be prose.
pub fn is_compound(word: &str) -> bool {
    parts(word).len() > 1
}

pub fn is_filler(word: &str) -> bool {
    FILLER.contains(word)
}

/// The terms of one text with their counts, in the order of their numbers.
pub struct Bag(Vec<(usize, f32)>);

impl Bag {
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// The share of the smaller bag's terms that the other has too.
    pub fn overlap(&self, other: &Self) -> f32 {
        let (few, many) = if self.size() < other.size() { (self, other) } else { (other, self) };
        let is_shared = |term| many.0.binary_search_by_key(&term, |&(term, _)| term).is_ok();
        few.0.iter().filter(|(term, _)| is_shared(*term)).count() as f32 / few.size().max(1) as f32
    }
}

/// A bag weighted by rarity and scaled to length 1.
pub struct Vector(Vec<(usize, f32)>);

impl Vector {
    /// From 0, for no term in common, to 1.
    pub fn cosine(&self, other: &Self) -> f32 {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        let product = |&(term, weight): &(usize, f32)| {
            let at = many.0.binary_search_by_key(&term, |&(term, _)| term).ok()?;
            Some(weight * many.0[at].1)
        };
        few.0.iter().filter_map(product).sum()
    }
}

/// The texts that are being compared. A term that many of them share says little about any.
#[derive(Default)]
pub struct Corpus<'a> {
    /// Stemming is the slow step, so each spelling goes through it once.
    spellings: HashMap<&'a str, Vec<usize>>,
    numbers: HashMap<String, usize>,
    /// For each term, how many of the texts hold it.
    spread: Vec<u32>,
    texts: u32,
}

impl<'a> Corpus<'a> {
    /// Leaves `word` out of every bag made from now on.
    pub fn ignore(&mut self, word: &'a str) {
        self.spellings.insert(word, Vec::new());
    }

    /// The bag of a text that counts towards the rarity of terms.
    pub fn add(&mut self, text: &'a str) -> Bag {
        let bag = self.bag([text]);
        self.texts += 1;
        for &(term, _) in &bag.0 {
            self.spread[term] += 1;
        }
        bag
    }

    /// One bag for `texts`, which do not count towards the rarity of terms.
    pub fn bag(&mut self, texts: impl IntoIterator<Item = &'a str>) -> Bag {
        let Self { spellings, numbers, spread, .. } = self;
        let mut all = Vec::new();
        for word in texts.into_iter().flat_map(words) {
            all.extend_from_slice(spellings.entry(word).or_insert_with(|| {
                let number = |term| {
                    let next = numbers.len();
                    *numbers.entry(term).or_insert(next)
                };
                terms(word).into_iter().map(number).collect()
            }));
        }
        spread.resize(numbers.len(), 0);
        all.sort_unstable();
        Bag(all.chunk_by(usize::eq).map(|run| (run[0], run.len() as f32)).collect())
    }

    /// The terms of `text`, all of one weight.
    pub fn presence(&mut self, text: &'a str) -> Vector {
        let Bag(terms) = self.bag([text]);
        let weight = (terms.len() as f32).sqrt().recip();
        Vector(terms.into_iter().map(|(term, _)| (term, weight)).collect())
    }

    /// Sublinear term frequency times smoothed inverse document frequency (Manning, Raghavan and
    /// Schütze, *Introduction to Information Retrieval*, chapter 6). Call it once all texts are in.
    pub fn weigh(&self, Bag(mut terms): Bag) -> Vector {
        for (term, weight) in &mut terms {
            let rarity = (self.texts + 1) as f32 / (self.spread[*term] + 1) as f32;
            *weight = (1.0 + weight.ln()) * (1.0 + rarity.ln());
        }
        let length = terms.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        terms.iter_mut().for_each(|(_, weight)| *weight /= length);
        Vector(terms)
    }
}

/// The stem of each part of `word`, and a compound identifier as a whole too.
fn terms(word: &str) -> Vec<String> {
    // Nothing this long is English, and the stemmer's time is not linear in it.
    const LONGEST_WORD: usize = 40;
    let stemmer = Stemmer::create(Algorithm::English);
    let parts: Vec<String> = parts(word).into_iter().map(str::to_lowercase).collect();
    let whole = (parts.len() > 1).then(|| format!("#{}", parts.concat()));
    let stem = |part: String| match part.len() {
        // "Unquoted" is "not quoted", and "not" is filler.
        7..=LONGEST_WORD if part.starts_with("un") && part.ends_with("ed") => {
            stemmer.stem(&part[2..]).into_owned()
        }
        ..=LONGEST_WORD => stemmer.stem(&part).into_owned(),
        _ => part,
    };
    parts.into_iter().filter(|part| !is_filler(part)).map(stem).chain(whole).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identifier_gives_its_parts_and_itself_in_any_style() {
        assert_eq!(parts("parseHTTPDate_v2"), ["parse", "HTTP", "Date", "v", "2"]);
        assert_eq!(terms("maxRetries"), ["max", "retri", "#maxretries"]);
        assert_eq!(terms("MAX_RETRIES"), terms("maxRetries"));
    }

    #[test]
    fn text_without_spaces_still_has_words() {
        assert_eq!(
            words("连接泄漏 in pool").collect::<Vec<_>>(),
            ["连", "接", "泄", "漏", "in", "pool"]
        );
    }
}
