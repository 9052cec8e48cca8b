//! The hash by which results name a case or the instructions.

use sha2::{Digest, Sha256};

use super::lines;

/// The first `digits` hex digits of the SHA-256 of `parts`.
/// Results on record depend on it: never change it.
pub fn fingerprint<'a>(parts: impl IntoIterator<Item = &'a str>, digits: usize) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        for line in significant_lines(part) {
            hasher.update(line);
            hasher.update("\n");
        }
        hasher.update("\0");
    }
    let mut hex: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    hex.truncate(digits);
    hex
}

/// What a [`fingerprint`] covers of `text`. Editors add and strip spaces at the ends of lines
/// unasked, and no review turns on them.
pub fn significant_lines(text: &str) -> impl Iterator<Item = &str> {
    lines(text.trim_end()).map(str::trim_end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_tells_where_parts_end_but_not_how_lines_do() {
        assert_ne!(fingerprint(["a\nb", "c"], 8), fingerprint(["a", "b\nc"], 8));
        assert_eq!(fingerprint(["a \r\n \nb\n"], 8), fingerprint(["a\n\nb"], 8));
    }
}
