//! Text added to the end of a file, in that file's own encoding and line ends. No I/O.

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

/// Adds to the end of `onto` what `changed` added to the end of `base`, leaving out the sections that
/// are there already. `None` if `changed` did anything else. A line-by-line merge would not do: blocks
/// share lines, so it can shuffle two of them together.
pub(super) fn carry(base: &[u8], changed: &[u8], onto: &[u8]) -> Option<Vec<u8>> {
    let (base, changed) = (plain(base), plain(changed));
    let added = changed.strip_prefix(base.as_slice())?;
    if !base.is_empty() && !base.ends_with(b"\n") && !added.is_empty() && !added.starts_with(b"\n")
    {
        return None;
    }
    let present = plain(onto);
    let present = sections(present.strip_prefix(base.as_slice()).unwrap_or(&present));
    let present: std::collections::HashSet<_> = present.iter().map(|s| s.trim_ascii()).collect();
    let mut new = sections(added);
    new.retain(|section| {
        !present.contains(section.trim_ascii()) && !section.trim_ascii().is_empty()
    });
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
        Some([before, added, ending].concat())
    })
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
