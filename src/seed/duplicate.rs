//! Whether a set already asks the question that a new case would.

use crate::cases::diff::{self, Line};
use crate::cases::{Case, Kind, Set};

/// The case of `set` that has the same planted diff as `case`, or the same slip in another cut of
/// the shipped diff. Headers and context lines do not count: they vary with the tool that made a
/// diff.
pub fn original<'a>(set: &'a Set, case: &Case) -> Option<&'a Case> {
    let (planted, slip) = (changes(&case.diff), slip(case));
    set.usable().find(|other| {
        changes(&other.diff) == planted || slip.is_some() && self::slip(other) == slip
    })
}

fn changes(diff: &str) -> Vec<(&str, &str)> {
    let lines = diff::lines(diff).into_iter().filter(Line::is_change);
    lines.map(|line| (line.path, line.text.trim_end())).collect()
}

/// A seeded case's planted line and where it stands, then the line that was shipped.
fn slip(case: &Case) -> Option<[(&str, usize, &str); 2]> {
    let twin = case.twin.as_ref().filter(|_| case.kind == Kind::Seeded)?;
    let (planted, clean) = (diff::lines(&case.diff), diff::lines(&twin.diff));
    Some([only_beyond(&planted, &clean)?, only_beyond(&clean, &planted)?])
}

fn only_beyond<'a>(lines: &[Line<'a>], other: &[Line<'a>]) -> Option<(&'a str, usize, &'a str)> {
    let [at] = diff::changes_beyond(lines, other)[..] else { return None };
    Some((lines[at].path, lines[at].number, lines[at].text.trim_end()))
}
