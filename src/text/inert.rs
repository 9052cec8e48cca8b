//! Text that is safe to print: nothing in it can move the cursor, restyle or reorder the screen.

use super::one_spaced;

/// `text` made inert, with spaces for its tabs.
pub fn inert(text: &str) -> String {
    with_tabs_as("    ", text)
}

/// [`inert`], for code that is shown as it is sent: its tabs stay.
pub fn inert_code(text: &str) -> String {
    with_tabs_as("\t", text)
}

fn with_tabs_as(tab: &str, text: &str) -> String {
    let (mut safe, mut taken) = (String::with_capacity(text.len()), 0);
    for (at, c) in unusual(text).filter(|&(_, c)| steers(c)) {
        // A run of CRs is dealt with at its first.
        let Some(before) = text.get(taken..at) else { continue };
        safe.push_str(before);
        let rest = text[at + c.len_utf8()..].trim_start_matches(|next| (c, next) == ('\r', '\r'));
        taken = text.len() - rest.len();
        match c {
            '\t' => safe.push_str(tab),
            '\r' if rest.is_empty() || rest.starts_with('\n') => {}
            // Shown, not stripped: stripping a sequence can swallow the words after it.
            _ => safe.extend(text[at..taken].chars().map(|_| char::REPLACEMENT_CHARACTER)),
        }
    }
    safe + &text[taken..]
}

/// Each character that is neither printable ASCII nor a line feed, and where it is.
pub fn unusual(text: &str) -> impl Iterator<Item = (usize, char)> {
    const BLOCK: usize = 32;
    let is_unusual = |byte: u8| !matches!(byte, b' '..=b'~' | b'\n');
    // With no early exit, a whole block is tested by a few vector instructions.
    let holds_one = move |block: &[u8]| block.iter().fold(false, |any, &it| any | is_unusual(it));
    let blocks = text.as_bytes().chunks(BLOCK).enumerate().filter(move |(_, it)| holds_one(it));
    let bytes = blocks.flat_map(|(number, block)| (number * BLOCK..).zip(block));
    bytes
        .filter(move |&(_, &byte)| is_unusual(byte))
        .filter_map(|(at, _)| Some((at, text.get(at..)?.chars().next()?)))
}

/// Whether `c` steers the display instead of being displayed.
pub fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{061c}' | '\u{200e}' | '\u{200f}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Inert text on one line, so that it cannot start a heading, a field or a row of its own.
pub fn one_line(text: &str) -> String {
    inert(&one_spaced(text))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inert_text_keeps_its_words_and_loses_its_controls() {
        let hostile = "a\x1b]0;title b\tc\u{202e}d\r\ne\rf\u{9b}";
        assert_eq!(inert(hostile), "a�]0;title b    c�d\ne�f�");
    }

    #[test]
    fn only_the_crs_that_end_a_line_are_dropped() {
        assert_eq!(inert("a\r\r\nb\r\rc\r\r"), "a\nb��c");
        assert_eq!(inert_code("\ta\r\tb\x7f\r\n"), "\ta�\tb�\n");
    }

    #[test]
    fn an_unusual_character_is_found_at_every_offset() {
        for (at, c) in (0..70).flat_map(|at| ['\0', '\x7f', 'é', '\u{202e}', '🦀'].map(|c| (at, c)))
        {
            let text = format!("{}{c} ~\n", "x".repeat(at));
            assert_eq!(Vec::from_iter(unusual(&text)), [(at, c)]);
        }
    }

    #[test]
    fn an_excerpt_is_cut_between_characters() {
        assert_eq!(excerpt("没有\n问题 at all", 5), "没有 问…");
        assert_eq!(excerpt("short", 5), "short");
        assert_eq!(excerpt("the cursor, stale", 14), "the cursor…");
    }
}
