//! Writing a case in the one shape that other tools write and grep.

use anyhow::{Result, ensure};

use super::{Case, Reading};
use crate::text::{self, escape};

/// The file for `case`. It is read back before it is returned, so no text in a case can change
/// its shape.
pub fn markdown(case: &Case) -> Result<String> {
    let context = case.context.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    let context = context.trim_matches('\n');
    let reads_back = |file: &str, context: &str| {
        Reading::new(&case.name, file).case.is_some_and(|read| {
            read.context == context
                && read.diff == case.diff
                && read.twin.map(|twin| twin.diff).as_ref()
                    == case.twin.as_ref().map(|twin| &twin.diff)
                && read.defects.len() == case.defects.len()
        })
    };
    let mut file = compose(case, context);
    if !reads_back(&file, context) {
        // Inside a quotation, the context's own headings and fences are no part of the file's.
        // Its comments are escaped, since whoever confirmed it saw them as its text.
        let quoted = context.lines().map(|line| format!("> {line}").trim_end().to_owned());
        let quoted = quoted.collect::<Vec<_>>().join("\n").replace("<!--", "<\\!--");
        file = compose(case, &quoted);
        ensure!(
            reads_back(&file, &quoted),
            "{} cannot be written as a case: \
             it needs a diff that changes a line, and a P0 or P1 defect",
            case.name
        );
    }
    ensure!(
        !file.contains('\0'),
        "{} holds binary data; leave that file out of the diff",
        case.name
    );
    ensure!(
        file.len() as u64 <= text::FILE_LIMIT,
        "{} would be over the limit of 4 MiB; leave some files out of the diff",
        case.name
    );
    Ok(file)
}

fn compose(case: &Case, context: &str) -> String {
    let date = case.added.map(|date| date.to_string()).unwrap_or_default();
    let [title, source, credit] =
        [&case.title, &case.source, &case.credit].map(|field| escape(field, ""));
    let added = if credit.is_empty() { date } else { format!("{date} · {credit}") };
    let twin = match &case.twin {
        Some(twin) => format!("{}\n{}", escape(&twin.note, ""), fenced(&twin.diff)),
        None => "none\n".into(),
    };
    let key: String = case
        .defects
        .iter()
        .map(|defect| format!("- {}\n", escape(&defect.to_string(), "")))
        .collect();
    let (kind, diff) = (case.kind, fenced(&case.diff));
    format!(
        "# {title}\nKind: {kind}\nSource: {source}\nAdded: {added}\n\n## Context\n{context}\n\n\
         ## Diff\n{diff}\n## Clean diff\n{twin}\n## Must name\n{key}"
    )
}

/// `diff` in a fence that no line of it can close.
pub(super) fn fenced(diff: &str) -> String {
    let backticks = Vec::from_iter(memchr::memchr_iter(b'`', diff.as_bytes()));
    let longest_run = backticks.chunk_by(|a, b| a + 1 == *b).map(<[_]>::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}diff\n{diff}{fence}\n")
}
