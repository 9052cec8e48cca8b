//! A slip, planted in the shipped diff.
//!
//! The planted diff is the shipped one with one line replaced. It is never computed afresh: that
//! could align its lines another way, and the pair would differ in more than the slip.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Change, Changed, Slip, secrets, slips};
use crate::cases::diff::{self, Line, Role};
use crate::cases::{Defect, Severity};
use crate::git::source::Patch;

/// How many lines from its own position in a block an added line looks for the one that it
/// replaces.
const REACH: usize = 10;

pub struct Planting<'a> {
    pub slip: Slip,
    change: &'a Change,
    /// Among the change's shown files.
    file: usize,
    /// Among the lines of that file's diff.
    row: usize,
}

/// Every slip that can be planted in `change`, the best first.
pub fn plantings(change: &Change) -> Vec<Planting<'_>> {
    let (mut changed, mut places, mut removed) = (Vec::new(), HashMap::new(), HashSet::new());
    for (at, (file, patch)) in change.shown.iter().enumerate() {
        let (path, lines) = (file.path.as_str(), diff::lines(&patch.diff));
        let mut added = Vec::new();
        for (row, line) in lines.iter().enumerate() {
            if line.role == Role::Added {
                added.push(line.number);
                places.insert((path, line.number), (at, row));
            } else if line.role == Role::Removed {
                removed.insert((path, line.code()));
            }
        }
        changed.push(Changed { path, text: &patch.text, added, removed: replaced(&lines) });
    }
    let plant = |slip: Slip| {
        let (file, row) = *places.get(&(slip.path.as_str(), slip.line))?;
        // The finder knows only the removed lines that were replaced, and a slip is quoted in the
        // open.
        let is_fair = !removed.contains(&(slip.path.as_str(), slip.after.as_str()))
            && secrets::in_line(&slip.before).is_none();
        is_fair.then_some(Planting { slip, change, file, row })
    };
    slips(&changed).into_iter().filter_map(plant).collect()
}

/// Each removed line, under the number of the added line beside it that is most like it.
fn replaced<'a>(lines: &[Line<'a>]) -> BTreeMap<usize, &'a str> {
    let mut replaced = BTreeMap::new();
    for block in lines.split(|line| !line.is_change() && !line.text.starts_with('\\')) {
        let of = |role| block.iter().filter(move |line| line.role == role);
        let old: Vec<&str> = of(Role::Removed).map(Line::code).collect();
        let mut pairs = Vec::new();
        for (at, new) in of(Role::Added).enumerate() {
            let near = (at.min(old.len()).saturating_sub(REACH)..old.len()).take(2 * REACH);
            pairs.extend(near.map(|old_at| {
                (Reverse(shared_ends(old[old_at].trim(), new.code().trim())), new.number, old_at)
            }));
        }
        pairs.sort_unstable();
        let mut taken = HashSet::new();
        for (_, number, old_at) in pairs {
            if !replaced.contains_key(&number) && taken.insert(old_at) {
                replaced.insert(number, old[old_at]);
            }
        }
    }
    replaced
}

fn shared_ends(a: &str, b: &str) -> usize {
    let is_same = |(a, b): &(u8, u8)| a == b;
    a.bytes().zip(b.bytes()).take_while(is_same).count()
        + a.bytes().rev().zip(b.bytes().rev()).take_while(is_same).count()
}

impl Planting<'_> {
    /// The whole planted diff.
    pub fn diff(&self) -> String {
        let part = |(at, (_, patch)): (usize, &(_, Patch))| match at == self.file {
            true => self.plant(&patch.diff, self.row, "+"),
            false => patch.diff.clone(),
        };
        self.change.shown.iter().enumerate().map(part).collect()
    }

    /// The whole file that holds the slip.
    pub fn text(&self) -> String {
        self.plant(&self.change.shown[self.file].1.text, self.slip.line - 1, "")
    }

    pub fn defect(&self) -> Defect {
        let Slip { path, symbol, what, .. } = &self.slip;
        Defect { severity: Severity::P1, place: format!("{path} {symbol}"), what: what.clone() }
    }

    /// `text` with the slip on one line, which keeps its `marker` and its line end.
    fn plant(&self, text: &str, row: usize, marker: &str) -> String {
        let start =
            text.split_inclusive('\n').take(row).map(str::len).sum::<usize>() + marker.len();
        let (above, rest) = text.split_at(start);
        above.to_owned() + &rest.replacen(&self.slip.before, &self.slip.after, 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_added_line_replaces_the_removed_one_that_it_is_most_like() {
        let lines = diff::lines(
            "@@ -1,3 +1,5 @@\n-get(a, 10)\n-stop()\n+log()\n+get(a, 45, b)\n+stop(1)\n x\n+y\n",
        );
        let replaced = replaced(&lines);
        assert_eq!(Vec::from_iter(replaced), [(2, "get(a, 10)"), (3, "stop()")]);
    }
}
