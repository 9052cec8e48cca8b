//! Text from files, cases and models: reading it, and keeping it inert wherever it is shown.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use sha2::{Digest, Sha256};

/// The most that a case file or the instructions may hold.
pub const FILE_LIMIT: u64 = 4 << 20;

/// Reads a text file of at most `limit` bytes. Errors name the cause and leave the path to the caller.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    // Asked before opening, since opening a named pipe would block.
    let metadata = path.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize + 1);
    let mut file = File::open(path)?.take(limit.saturating_add(1));
    file.read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        bail!("it is over the limit of {} MiB; shorten it", limit >> 20);
    }
    decode(&bytes)
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.contains('\0') {
        bail!("it is not UTF-8 text; save it as UTF-8");
    }
    if !text.contains('\n') && text.trim_end().contains('\r') {
        bail!("its lines end in CR alone; save it with LF or CRLF");
    }
    Ok(text.into_owned())
}

/// Makes text safe to print: nothing in it can move the cursor, restyle or reorder the screen.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let body = line.trim_end_matches(['\r', '\n']);
        for c in body.chars() {
            match c {
                '\t' => safe.push_str("    "),
                // Shown, not stripped: stripping a sequence can swallow the words after it.
                c if steers(c) => safe.push(char::REPLACEMENT_CHARACTER),
                c => safe.push(c),
            }
        }
        if line.ends_with('\n') {
            safe.push('\n');
        }
    }
    safe
}

/// Whether `c` steers the display instead of being displayed.
pub fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Inert text on one line, so that it cannot start a heading, a field or a row of its own.
pub fn one_line(text: &str) -> String {
    inert(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// [`one_line`], cut to `width` characters with an ellipsis.
pub fn excerpt(text: &str, width: usize) -> String {
    let line = one_line(text);
    if line.chars().nth(width).is_none() {
        return line;
    }
    let kept: String = line.chars().take(width).collect();
    // At the end of a word, unless that would lose most of it.
    let word_end = kept.rfind(' ').filter(|&at| at > kept.len() * 2 / 3);
    let end = word_end.or(kept.char_indices().next_back().map(|(at, _)| at)).unwrap_or(0);
    format!("{}…", kept[..end].trim_end_matches([' ', ',']))
}

/// [`one_line`] for a Markdown file: it opens no tag or link, and holds none of `delimiters` bare.
pub fn escape(text: &str, delimiters: &str) -> String {
    let line = one_line(text);
    let has_link = line.contains("](");
    let mut escaped = String::with_capacity(line.len());
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        let next = chars.peek().copied();
        let is_markup = match c {
            '\\' => next.is_none_or(|next| is_escapable(next, delimiters)),
            '<' => next.is_some_and(|next| next.is_ascii_alphabetic() || "/!?".contains(next)),
            '[' => has_link,
            c => delimiters.contains(c),
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Undoes [`escape`].
pub fn unescape(text: &str, delimiters: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        plain.push(chars.next_if(|&next| c == '\\' && is_escapable(next, delimiters)).unwrap_or(c));
    }
    plain
}

fn is_escapable(c: char, delimiters: &str) -> bool {
    "\\<[".contains(c) || delimiters.contains(c)
}

/// The words of `text`, in lower case.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// `topic` as part of a file's name.
pub fn slug(topic: &str) -> String {
    let words = words(topic).collect::<Vec<_>>().join("-");
    let kept: String = words.chars().take(48).collect();
    kept.trim_end_matches('-').to_owned()
}

/// `words` with a capital and a full stop.
pub fn sentence(words: &str) -> String {
    let mut chars = words.trim_end_matches('.').chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).chain(['.']).collect()
}

/// "1 case", "2 cases".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The first `digits` hex digits of the SHA-256 of `parts`. Results on record depend on it: never change it.
pub fn fingerprint<'a>(parts: impl IntoIterator<Item = &'a str>, digits: usize) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        // Editors add and strip spaces at the ends of lines unasked, and no review turns on them.
        for line in part.trim_end().lines() {
            hasher.update(line.trim_end());
            hasher.update("\n");
        }
        hasher.update("\0");
    }
    let mut hex: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    hex.truncate(digits);
    hex
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inert_text_keeps_its_words_and_loses_its_controls() {
        let hostile = "a\x1b]0;title b\tc\u{202e}d\r\ne\rf\u{9b}";
        assert_eq!(inert(hostile), "a�]0;title b    c�d\ne�f�");
    }

    #[test]
    fn an_excerpt_is_cut_between_characters() {
        assert_eq!(excerpt("没有\n问题 at all", 5), "没有 问…");
        assert_eq!(excerpt("short", 5), "short");
        assert_eq!(excerpt("the cursor, stale", 14), "the cursor…");
    }

    #[test]
    fn escaped_text_opens_no_markup_and_reads_back() {
        let text = r"a < b, <h1>x</h1> \<b> ![i](u) \d \";
        let escaped = escape(text, ",");
        assert_eq!(escaped, r"a < b\, \<h1>x\</h1> \\\<b> !\[i](u) \d \\");
        assert_eq!(unescape(&escaped, ","), text);
    }

    #[test]
    fn a_fingerprint_tells_where_parts_end_but_not_how_lines_do() {
        assert_ne!(fingerprint(["a\nb", "c"], 8), fingerprint(["a", "b\nc"], 8));
        assert_eq!(fingerprint(["a \r\n \nb\n"], 8), fingerprint(["a\n\nb"], 8));
    }
}
