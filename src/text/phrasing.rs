//! Our own sentences, lists, figures and paths, as people read them.

use std::path::Path;

use super::one_line;

/// `words` with a capital and a full stop.
pub fn sentence(words: &str) -> String {
    let mut chars = words.trim_end_matches('.').chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).chain(['.']).collect()
}

/// "1 case", "2 cases".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// "a, b, c, d, e, and 7 more", on one line. `None` of no names.
pub fn first_few(names: impl IntoIterator<Item = impl ToString>) -> Option<String> {
    const MOST: usize = 6;
    let mut names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
    if names.len() > MOST {
        let more = names.split_off(MOST - 1).len();
        names.push(format!("and {more} more"));
    }
    (!names.is_empty()).then(|| one_line(&names.join(", ")))
}

/// `path` as one word of a shell command.
pub fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).map_or_else(|_| path.to_string(), Into::into)
}

/// A count of tokens as people read it: 950, 9.5k, 212k, 1.2M.
pub fn rounded(tokens: f64) -> String {
    match tokens {
        ..1e3 => format!("{tokens:.0}"),
        ..1e4 => format!("{:.1}k", tokens / 1e3),
        ..1e6 => format!("{:.0}k", tokens / 1e3),
        _ => format!("{:.1}M", tokens / 1e6),
    }
}

/// "0.25 s", "2.5 s", "25 s".
pub fn seconds(ms: u64) -> String {
    let decimals = match ms {
        ..1_000 => 2,
        1_000..10_000 => 1,
        _ => 0,
    };
    format!("{:.decimals$} s", ms as f64 / 1e3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_cut_only_where_that_makes_it_shorter() {
        assert_eq!(first_few(0..0), None);
        assert_eq!(first_few(1..=6).unwrap(), "1, 2, 3, 4, 5, 6");
        assert_eq!(first_few(1..=7).unwrap(), "1, 2, 3, 4, 5, and 2 more");
    }
}
