//! Finding the slips that could be planted on a diff's added lines. The only code that knows
//! tree-sitter.
//!
//! `path` says which files are fair game, `site` walks their syntax, `rules` lists the slips, with
//! a finder for each in `operators` and `statements`, and `source` proves that they still parse.

mod constants;
mod language;
mod operators;
mod path;
mod rules;
mod site;
mod source;
mod statements;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

pub use self::path::is_test;
use self::source::Source;

/// One changed file of the shipped diff.
#[derive(Debug)]
pub struct Changed<'a> {
    pub path: &'a str,
    /// Its whole new text.
    pub text: &'a str,
    /// The numbers of its added lines, counting from 1.
    pub added: Vec<usize>,
    /// For an added line that replaces one, the old line's text.
    pub removed: BTreeMap<usize, &'a str>,
}

/// A mistake that a person could have made on one added line.
#[derive(Clone, Debug)]
pub struct Slip {
    pub path: String,
    pub line: usize,
    /// The whole line as shipped, without its line end.
    pub before: String,
    /// The whole line as planted.
    pub after: String,
    /// The enclosing function or item.
    pub symbol: String,
    /// A draft of the case's title.
    pub title: String,
    /// A draft of what is wrong, for the `Must name` line.
    pub what: String,
}

/// A slip, and how good an exam question it makes.
struct Rated {
    slip: Slip,
    rule: &'static str,
    merit: i32,
}

/// The best exam question first. Each differs from the shipped text on one added line, and still
/// parses.
pub fn slips(files: &[Changed]) -> Vec<Slip> {
    let mut all: Vec<Rated> =
        files.iter().filter_map(Source::parse).flat_map(|source| source.slips()).collect();
    all.sort_by_key(|rated| Reverse(rated.merit));
    // Someone who passes over a slip wants a different one next, not its neighbour or its like.
    let (mut of_rule, mut on_line) = (HashMap::new(), HashMap::new());
    for Rated { slip, rule, merit } in &mut all {
        let like: &mut i32 = of_rule.entry(*rule).or_default();
        let beside: &mut i32 = on_line.entry((slip.path.clone(), slip.line)).or_default();
        *merit -= 5 * (*like).min(4) + 10 * *beside;
        (*like, *beside) = (*like + 1, *beside + 1);
    }
    all.sort_by_key(|rated| Reverse(rated.merit));
    all.into_iter().map(|rated| rated.slip).collect()
}

/// Whether `word` is one of the space-separated `list`.
fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// The identifiers and numbers in `code`.
fn names(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

/// The words in `code`, in lower case: `maxRetries` and `MAX_RETRIES` both have two.
fn words(code: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(code.len());
    let mut last = ' ';
    for c in code.chars() {
        if c.is_uppercase() && last.is_lowercase() || !c.is_alphanumeric() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
        last = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Whether `code` has any of the words in `list`.
fn speaks_of(list: &str, code: &str) -> bool {
    words(code).iter().any(|word| is_in(list, word))
}
