//! Text that stays text in a Markdown file.

use super::one_line;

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_text_opens_no_markup_and_reads_back() {
        let text = r"a < b, <h1>x</h1> \<b> ![i](u) \d \";
        let escaped = escape(text, ",");
        assert_eq!(escaped, r"a < b\, \<h1>x\</h1> \\\<b> !\[i](u) \d \\");
        assert_eq!(unescape(&escaped, ","), text);
    }
}
