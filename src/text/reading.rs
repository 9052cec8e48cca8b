//! Reading text as people's editors save it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail, ensure};

/// The most that a case file or the instructions may hold.
pub const FILE_LIMIT: u64 = 4 << 20;

/// Reads a text file of at most `limit` bytes.
/// Errors name the cause and leave the path to the caller.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    // Asked before opening, since opening a named pipe would block.
    let metadata = path.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    fill(Vec::with_capacity(metadata.len().min(limit) as usize + 1), File::open(path)?, limit)
}

/// [`read`], for a source that may be a pipe.
pub fn read_from(source: impl Read, limit: u64) -> Result<String> {
    fill(Vec::new(), source, limit)
}

/// The first `limit` bytes of `source`, for searching: what is not text, or cannot be read, hides
/// none of the rest.
pub fn glimpse(source: impl Read, limit: u64) -> String {
    let mut bytes = Vec::new();
    let _ = source.take(limit).read_to_end(&mut bytes);
    encoding_rs::UTF_8.decode(&bytes).0.into_owned()
}

fn fill(mut bytes: Vec<u8>, source: impl Read, limit: u64) -> Result<String> {
    source.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it is over the limit of {} MiB; shorten it", limit >> 20);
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
