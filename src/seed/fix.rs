//! The clean twin of a missed case: the whole change, with its fix applied.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use super::{Change, Omission, is_test};
use crate::cases::Twin;
use crate::cases::diff::{self, Line, Role};
use crate::git::source::{File, Patch, Source};

/// The twin of `change`, against the same base. It holds every file that `fix` touches, also
/// outside the chosen paths: with only a part of its fix, a twin is not clean.
pub fn twin(source: &Source, change: &Change, fix: &str) -> Result<Twin> {
    let span = source.fix(fix, &change.span)?;
    let fixed = source.with_fix(&change.span, &span)?;
    let touched = source.files(change.span.after, fixed)?.into_iter().map(|file| (file, true));
    let mended = Change::of(source, span, touched)?;
    ensure!(
        !mended.shown.is_empty(),
        "the fix {fix} changes nothing that the diff can show, so the twin would hold the defect \
         too; name the commit that mends it, or leave out --fix"
    );
    let in_diff: HashSet<&str> = paths(change).collect();
    ensure!(
        paths(&mended).any(|path| !is_test(path) || in_diff.contains(path)),
        "the fix {fix} changes only tests, so the twin would hold the defect too; name the commit \
         that mends it, or a range with both"
    );
    ensure_defect_is_shown(change, &mended)?;

    let kept: HashSet<&str> = paths(change).chain(paths(&mended)).collect();
    let files = source.files(change.span.before, fixed)?.into_iter().map(|file| {
        let is_kept = file.paths().iter().any(|path| kept.contains(path));
        (file, is_kept)
    });
    let diff = Change::of(source, change.span.clone(), files)?.diff();
    ensure!(
        diff::lines(&diff).iter().any(Line::is_change),
        "the fix {fix} takes the whole change back, so the twin would be empty; leave out --fix"
    );
    let test = if mended.shown.iter().any(adds_to_a_test) { "with its test" } else { "no test" };
    Ok(Twin {
        note: format!("The change with the fix {} applied; {test}", mended.span.commits()),
        diff,
    })
}

/// Whether `twin` has all the changes of `planted` as they are, and its fix only in other files.
pub fn is_mended_elsewhere(planted: &str, twin: &Twin) -> bool {
    let (planted, twin) = (diff::lines(planted), diff::lines(&twin.diff));
    let files: HashSet<&str> = planted.iter().map(|line| line.path).collect();
    diff::changes_beyond(&planted, &twin).is_empty()
        && diff::changes_beyond(&twin, &planted).iter().all(|&at| !files.contains(twin[at].path))
}

fn paths(change: &Change) -> impl Iterator<Item = &str> {
    change.shown.iter().flat_map(|(file, _)| file.paths())
}

/// No reviewer can name a defect in a file that `-- PATH...` took out of the diff.
fn ensure_defect_is_shown(change: &Change, mended: &Change) -> Result<()> {
    let code: HashSet<&str> = paths(mended).filter(|path| !is_test(path)).collect();
    let mut hidden = change
        .left_out
        .iter()
        .filter(|(path, why)| *why == Omission::Unchosen && code.contains(path.as_str()));
    match hidden.next() {
        Some((path, _)) if !paths(change).any(|path| code.contains(path)) => {
            bail!(
                "the fix mends {path}, which the paths leave out, so the diff does not show the \
                 defect; add it after --"
            )
        }
        _ => Ok(()),
    }
}

fn adds_to_a_test((file, patch): &(File, Patch)) -> bool {
    // Rust keeps unit tests at the end of the file that they test.
    let opens_tests = |line: &str| matches!(line.trim(), "#[cfg(test)]" | "#[test]");
    let tests_from =
        if is_test(&file.path) { Some(0) } else { patch.text.lines().position(opens_tests) };
    let lines = diff::lines(&patch.diff);
    tests_from
        .is_some_and(|from| lines.iter().any(|line| line.role == Role::Added && line.number > from))
}
