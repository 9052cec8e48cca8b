//! A case's planted diff as one listing, with the twin's own lines set in where they belong.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::listing::{Listing, Row};
use crate::cases::diff::{Line, Role};
use crate::cases::{Case, Side};
use crate::ui::hunk::Contrast;

/// A file, and how many of the changes that both diffs make in it have gone before. It finds the
/// same place in both, however their line numbers have drifted apart.
type Place<'a> = (&'a str, usize);

pub struct Diff<'a> {
    pub listing: Listing<'a>,
    /// What its marks mean.
    pub key: &'static str,
    /// The twin, only where no line tells the two apart.
    pub whole_twin: Option<Listing<'a>>,
}

impl<'a> Diff<'a> {
    pub fn new(case: &'a Case) -> Self {
        let contrast = Contrast::new(case, Side::Planted);
        let Contrast { lines, twin, planted, fixes } = &contrast;
        let mut rows: Vec<Row> = lines.iter().map(row).collect();
        if planted.is_empty() && fixes.is_empty() {
            for at in case.defects.iter().filter_map(|defect| contrast.focus(&defect.to_string())) {
                rows[at].tag = "likeliest".into();
            }
            let key = match case.twin {
                Some(_) => "The twin has the same lines in another order, so the mark is a guess.",
                None => "There is no clean twin, so the mark is a guess from the answer key.",
            };
            let whole_twin =
                case.twin.as_ref().map(|_| Listing::new(twin.iter().map(row).collect()));
            return Self { listing: Listing::new(rows), key, whole_twin };
        }

        planted.iter().for_each(|&at| rows[at].tag = "planted".into());
        let mut instead = twin_rows(&contrast);
        let mut merged = Vec::with_capacity(rows.len() + fixes.len());
        for (at, row) in rows.into_iter().enumerate() {
            merged.push(row);
            merged.extend(instead.remove(&Some(at)).into_iter().flatten());
        }
        merged.extend(instead.remove(&None).into_iter().flatten());
        let key = "“Planted” lines are only in this diff, and “twin” lines only in its clean twin.";
        Self { listing: Listing::new(merged), key, whole_twin: None }
    }
}

/// The twin's own lines, under the position of the line that they follow; under `None`, at the end.
fn twin_rows<'a>(contrast: &Contrast<'a>) -> BTreeMap<Option<usize>, Vec<Row<'a>>> {
    let Contrast { lines, twin, planted, fixes } = contrast;
    let (ours, theirs) = (places(lines, planted), places(twin, fixes));
    let mut follows: HashMap<Place, Option<usize>> =
        fixes.iter().map(|&at| (theirs[at], None)).collect();
    for (at, place) in ours.iter().enumerate().filter(|&(at, _)| lines[at].role != Role::Header) {
        follows.get_mut(place).map(|first| first.get_or_insert(at));
    }
    follows.extend(planted.iter().map(|&at| (ours[at], Some(at))));

    let mut rows: BTreeMap<_, Vec<Row>> = BTreeMap::new();
    let mut last_file = None;
    for (fix, place) in fixes.iter().map(|&at| (&twin[at], theirs[at])) {
        let after = follows.get_mut(&place).and_then(Option::as_mut).map(|at| {
            // A line that was left out belongs among the unchanged ones.
            let is_before =
                |next: usize| ours.get(next) == Some(&place) && lines[next].number < fix.number;
            while planted.binary_search(at).is_err() && is_before(*at + 1) {
                *at += 1;
            }
            *at
        });
        let rows = rows.entry(after).or_default();
        if after.is_none() && last_file.replace(fix.path) != Some(fix.path) {
            rows.push(Row { class: "file", text: fix.path, ..Row::default() });
        }
        rows.push(Row { class: "twin", tag: "twin".into(), ..row(fix) });
    }
    rows
}

fn places<'a>(lines: &[Line<'a>], own: &[usize]) -> Vec<Place<'a>> {
    let mut shared: HashMap<&str, usize> = HashMap::default();
    let place = |(at, line): (usize, &Line<'a>)| {
        let before = shared.entry(line.path).or_default();
        *before += usize::from(line.is_change() && own.binary_search(&at).is_err());
        (line.path, *before)
    };
    lines.iter().enumerate().map(place).collect()
}

fn row<'a>(line: &Line<'a>) -> Row<'a> {
    let (class, number) = match line.role {
        Role::Header => ("file", None),
        Role::Hunk => ("hunk", None),
        Role::Context => ("", Some(line.number)),
        Role::Added => ("add", Some(line.number)),
        Role::Removed => ("del", None),
    };
    // File names stay in view, so that a line below a fold can be placed.
    Row { class, number, text: line.text, tag: String::new(), is_kept: line.role == Role::Header }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::diff;

    /// Each of the twin's own lines, after the line that it follows.
    fn set_in(planted: &str, twin: &str) -> Vec<String> {
        let (lines, twin) = (diff::lines(planted), diff::lines(twin));
        let (planted, fixes) =
            (diff::changes_beyond(&lines, &twin), diff::changes_beyond(&twin, &lines));
        let contrast = Contrast { lines, twin, planted, fixes };
        let mut pairs = Vec::new();
        for (after, rows) in twin_rows(&contrast) {
            let after = after.map_or("end", |at| contrast.lines[at].text);
            pairs.extend(rows.iter().map(|row| format!("{after} → {}", row.text)));
        }
        pairs.sort();
        pairs
    }

    #[test]
    fn a_fix_follows_its_planted_line_however_the_numbers_drift() {
        let planted = "@@ -0,0 +1,4 @@\n+a\n+bad\n+b\n+worse\n+c\n";
        let twin = "@@ -0,0 +1,6 @@\n+a\n+one\n+two\n+three\n+b\n+good\n+c\n";
        assert_eq!(
            set_in(planted, twin),
            ["+bad → +one", "+bad → +three", "+bad → +two", "+worse → +good"]
        );
    }

    #[test]
    fn a_line_that_was_left_out_stands_in_its_place_and_a_new_file_at_the_end() {
        let planted = "--- a/f\n+++ b/f\n@@ -1,3 +1,4 @@\n+a\n x\n y\n z\n";
        let twin = "--- a/f\n+++ b/f\n@@ -1,3 +1,5 @@\n+a\n x\n y\n+guard\n z\n\
                    --- /dev/null\n+++ b/test\n@@ -0,0 +1 @@\n+check\n";
        assert_eq!(set_in(planted, twin), [" y → +guard", "end → +check", "end → test"]);
    }
}
