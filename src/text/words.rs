//! Taking text apart, to compare it or to name a file after it.

use regex_lite::Regex;

/// The lines of `text`, each with any CR that it ends in.
/// It is several times quicker than `str::lines`.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let unended = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain(unended);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// The words of `text`, in lower case.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// The [`words`] of `text`, with one space between each two.
pub fn spaced_words(text: &str) -> String {
    words(text).collect::<Vec<_>>().join(" ")
}

/// `text` with one space for each run of white space inside it.
pub fn one_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `topic` as part of a file's name.
pub fn slug(topic: &str) -> String {
    let words = words(topic).collect::<Vec<_>>().join("-");
    let kept: String = words.chars().take(48).collect();
    kept.trim_end_matches('-').to_owned()
}

/// What follows the last slash of `path`.
pub fn base_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// For a pattern that is written in this program, and so cannot be wrong.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_end_at_line_feeds_alone() {
        for text in ["", "\n", "a", "a\r\n\nb\r", "é\n\n"] {
            assert!(super::lines(text).eq(text.split_terminator('\n')), "{text:?}");
        }
    }
}
