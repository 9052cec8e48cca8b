//! What every report shares: how text gets onto its page, and how the page gets onto the disk.

use std::fmt;
use std::fs::File;
use std::io::{BufWriter, ErrorKind, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use askama::Template;
use askama::filters::{Escaper, Html};

use crate::text;

/// How `layout.html` opens, and so how a report is told from any other file.
const SIGNATURE: &str = "<!doctype html><!-- an evals report -->";

/// The escaper of every template (see `askama.toml`), so that none can forget it. Beyond escaping
/// markup, it spells out each character that would hide, or reorder the text around it.
#[derive(Clone, Copy)]
pub struct Visible;

impl Escaper for Visible {
    fn write_escaped_str<W: fmt::Write>(&self, mut page: W, text: &str) -> fmt::Result {
        let mut shown = 0;
        for (at, c) in text::unusual(text).filter(|&(_, c)| is_unseen(c)) {
            Html.write_escaped_str(&mut page, &text[shown..at])?;
            write!(page, "⟨U+{:04X}⟩", u32::from(c))?;
            shown = at + c.len_utf8();
        }
        Html.write_escaped_str(page, &text[shown..])
    }
}

fn is_unseen(c: char) -> bool {
    match c {
        '\t' => false,
        // Spaces of no width, and tag characters, which can spell a whole hidden message.
        '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}' => true,
        c => text::steers(c),
    }
}

/// Writes `page` whole or not at all, for its owner alone.
/// It replaces nothing but an earlier report.
pub fn write(page: &impl Template, path: &Path) -> Result<()> {
    let write = || {
        let replaces = is_report(path)?;
        let folder = path.parent().unwrap_or(path);
        // A temporary file has mode 600, and keeps it.
        let draft = tempfile::Builder::new().prefix(".report-").tempfile_in(folder);
        // The error would name the draft, which means nothing to the user.
        let mut draft = draft.map_err(|error| match error.kind() {
            ErrorKind::NotFound => anyhow::anyhow!("its folder does not exist"),
            kind => std::io::Error::from(kind).into(),
        })?;
        let mut buffered = BufWriter::new(draft.as_file_mut());
        Template::write_into(page, &mut buffered)?;
        buffered.flush()?;
        buffered.get_ref().sync_all()?;
        drop(buffered);
        if replaces { draft.persist(path) } else { draft.persist_noclobber(path) }
            .map_err(|failure| failure.error)?;
        anyhow::Ok(())
    };
    write().with_context(|| {
        format!("cannot write the report to {} (name another with --html FILE)", path.display())
    })
}

/// Whether one of our reports is at `path`. Anything else there is an error.
fn is_report(path: &Path) -> Result<bool> {
    let found = match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        found => found?,
    };
    if !found.is_file() {
        bail!("it is a folder, a link or a device, and is left as it is");
    }
    let mut opening = Vec::new();
    File::open(path)?.take(SIGNATURE.len() as u64).read_to_end(&mut opening)?;
    if opening != SIGNATURE.as_bytes() {
        bail!("that file is not an evals report, and is left as it is");
    }
    Ok(true)
}
