//! Text added to the end of a file, in that file's own encoding and line ends. No I/O.

use std::collections::HashSet;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// Whether the file holds `marker`, whatever its encoding and line ends.
pub(super) fn holds(file: &[u8], marker: &str) -> bool {
    contains(&plain(file), &plain(marker.as_bytes()))
}

/// `file`, then a blank line, then `text`.
pub(super) fn append(file: &[u8], text: &[u8]) -> Vec<u8> {
    let before = plain(file);
    let newlines = before.iter().rev().take_while(|&&byte| byte == b'\n').count();
    let mut added =
        vec![b'\n'; if before.is_empty() { 0 } else { 2usize.saturating_sub(newlines) }];
    added.extend(plain(text).into_iter().skip_while(|&byte| byte == b'\n'));
    if !added.ends_with(b"\n") {
        added.push(b'\n');
    }
    [file, &encoded(file, &added)].concat()
}

/// Adds to the end of `onto` what `changed` added to the end of `base`, leaving out the sections
/// that are there already. `None` if `changed` did anything else. A line-by-line merge would not
/// do: blocks share lines, so it can shuffle two of them together.
pub(super) fn carry(base: &[u8], changed: &[u8], onto: &[u8]) -> Option<Vec<u8>> {
    let (base, changed) = (plain(base), plain(changed));
    let added = changed.strip_prefix(base.as_slice())?;
    let on_new_line = base.last().is_none_or(|&last| last == b'\n')
        || added.first().is_none_or(|&first| first == b'\n');
    if !on_new_line {
        return None;
    }
    let present = plain(onto);
    let new = new_sections(added, &[present.strip_prefix(base.as_slice()).unwrap_or(&present)]);
    Some(if new.is_empty() { onto.to_vec() } else { append(onto, &new.concat()) })
}

/// [`carry`], also for an addition that went in before an ending that all three share.
pub(super) fn carry_within(base: &[u8], changed: &[u8], onto: &[u8]) -> Option<Vec<u8>> {
    carry(base, changed, onto).or_else(|| {
        let shared = |other: &[u8]| {
            base.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        let ending = shared(changed).min(shared(onto));
        let added = changed[..changed.len() - ending].strip_prefix(&base[..base.len() - ending])?;
        let (before, ending) = onto.split_at(onto.len() - ending);
        let carried = new_sections(&plain(changed), &[&plain(base), &plain(onto)]).is_empty();
        Some(if carried { onto.to_vec() } else { [before, added, ending].concat() })
    })
}

/// The sections of `text` that none of `others` has.
fn new_sections<'a>(text: &'a [u8], others: &[&[u8]]) -> Vec<&'a [u8]> {
    let known = others.iter().flat_map(|other| sections(other)).map(<[u8]>::trim_ascii);
    let known: HashSet<_> = known.chain([&b""[..]]).collect();
    sections(text).into_iter().filter(|section| !known.contains(section.trim_ascii())).collect()
}

/// Cuts `text` before each heading.
fn sections(text: &[u8]) -> Vec<&[u8]> {
    let headings = text.windows(2).enumerate().filter(|(_, pair)| *pair == b"\n#");
    let cuts: Vec<_> =
        [0].into_iter().chain(headings.map(|(at, _)| at + 1)).chain([text.len()]).collect();
    cuts.windows(2).map(|cut| &text[cut[0]..cut[1]]).collect()
}

fn contains(text: &[u8], part: &[u8]) -> bool {
    part.is_empty() || text.windows(part.len()).any(|window| window == part)
}

/// `bytes` with no byte-order mark, and UTF-16 as UTF-8. Other encodings pass as they are.
fn narrow(bytes: &[u8]) -> Vec<u8> {
    match Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding == UTF_16LE || encoding == UTF_16BE => {
            encoding.decode_with_bom_removal(bytes).0.into_owned().into_bytes()
        }
        _ => bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).to_vec(),
    }
}

/// [`narrow`], with LF for CRLF.
fn plain(bytes: &[u8]) -> Vec<u8> {
    let text = narrow(bytes);
    let kept = |&(at, &byte): &(usize, &u8)| byte != b'\r' || text.get(at + 1) != Some(&b'\n');
    text.iter().enumerate().filter(kept).map(|(_, &byte)| byte).collect()
}

/// Plain `text` in the encoding of `file`, and with the line end of its last line.
fn encoded(file: &[u8], text: &[u8]) -> Vec<u8> {
    let before = narrow(file);
    let last_end = before.iter().rposition(|&byte| byte == b'\n');
    let crlf = last_end.is_some_and(|at| before[..at].ends_with(b"\r"));
    let lines: Vec<_> = text.split(|&byte| byte == b'\n').collect();
    let text = lines.join(if crlf { b"\r\n".as_slice() } else { b"\n" });
    let wide = |unit| String::from_utf8_lossy(&text).encode_utf16().flat_map(unit).collect();
    match Encoding::for_bom(file) {
        Some((encoding, _)) if encoding == UTF_16LE => wide(u16::to_le_bytes as fn(u16) -> [u8; 2]),
        Some((encoding, _)) if encoding == UTF_16BE => wide(u16::to_be_bytes),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Up to three blocks that differ in little but their names.
    fn blocks(rng: &mut ChaCha8Rng, name: &str) -> String {
        let ends = ["", "- Recall: 9/10\n", "- Recall: 9/10\n\n- Verdict: not met.\n"];
        let count = rng.random_range(1..4);
        (0..count)
            .map(|n| format!("\n## Day\n- {name}{n}\n{}", ends[rng.random_range(0..3)]))
            .collect()
    }

    #[test]
    fn carried_blocks_stay_whole_and_in_order_however_often_they_are_carried() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..500 {
            let [old, ours, theirs, note] =
                ["old", "ours", "theirs", "note"].map(|name| blocks(&mut rng, name));
            let line_end = ["\n", "\r\n"][rng.random_range(0..2)];
            let file = |parts: &[&str]| parts.concat().replace('\n', line_end).into_bytes();
            let (base, local) = (file(&[&old]), file(&[&old, &ours]));
            let merged = file(&[&old, &theirs, &ours]);
            for onto in [file(&[&old, &theirs]), merged.clone()] {
                assert_eq!(carry(&base, &local, &onto).as_ref(), Some(&merged));
            }
            let working = file(&[&old, &note, &theirs, &ours]);
            for onto in [file(&[&old, &note, &ours]), working.clone()] {
                assert_eq!(carry_within(&local, &merged, &onto).as_ref(), Some(&working));
            }
        }
    }

    #[test]
    fn a_change_to_earlier_text_is_no_addition() {
        assert_eq!(carry_within(b"a\nb\n", b"A\nb\nc\n", b"a\nb\nd\n"), None);
        assert_eq!(carry(b"not me", b"not met\n", b"not me\n\nd\n"), None);
    }
}
