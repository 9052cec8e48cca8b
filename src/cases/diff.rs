//! Reading a unified diff line by line. Hunk counts are never trusted to say where a hunk ends:
//! people edit diffs by hand, and a count that is too low would lose lines.

use std::collections::{HashMap, HashSet};

use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `diff --git`, `index`, `---`, `+++` and the like.
    Header,
    /// `@@ -1,2 +1,3 @@`
    Hunk,
    Context,
    Added,
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line<'a> {
    pub role: Role,
    /// The whole line, with its marker and without its line end.
    pub text: &'a str,
    /// The file that the line belongs to, as far as the headers above it tell.
    pub path: &'a str,
    /// Where the line stands in the new file; for a removed line, where the next one does.
    pub number: usize,
}

impl<'a> Line<'a> {
    /// The line as it is in its file.
    pub fn code(&self) -> &'a str {
        self.text.strip_prefix([' ', '+', '-']).unwrap_or(self.text)
    }

    pub fn is_change(&self) -> bool {
        matches!(self.role, Role::Added | Role::Removed)
    }
}

/// Every line of `diff`, classified.
pub fn lines(diff: &str) -> Vec<Line<'_>> {
    let raw = Vec::from_iter(text::lines(diff).map(|line| line.strip_suffix('\r').unwrap_or(line)));
    let starts = |at: usize, prefix| raw.get(at).is_some_and(|line| line.starts_with(prefix));
    let mut lines: Vec<Line> = Vec::with_capacity(raw.len());
    let (mut path, mut number, mut in_hunk) = ("", 1, false);
    for (at, &text) in raw.iter().enumerate() {
        // Inside a hunk, "--- x" may be a removed comment: only a whole file header ends the hunk.
        let old_name =
            starts(at, "--- ") && starts(at + 1, "+++ ") && (!in_hunk || starts(at + 2, "@@"));
        let new_name = starts(at, "+++ ") && !in_hunk;
        let role = match text.bytes().next() {
            _ if old_name || new_name => {
                path = file_name(&text[4..]).unwrap_or(path);
                Role::Header
            }
            Some(b'@') if starts(at, "@@") => {
                number = first_new_line(text).unwrap_or(1);
                Role::Hunk
            }
            Some(b'+') => Role::Added,
            Some(b'-') => Role::Removed,
            Some(b' ' | b'\\') | None => Role::Context,
            Some(_) if starts(at, "diff ") => {
                path = text.rsplit_once(" b/").map_or("", |(_, name)| name);
                Role::Header
            }
            Some(_) if in_hunk => Role::Context,
            Some(_) => Role::Header,
        };
        in_hunk = role != Role::Header;
        lines.push(Line { role, text, path, number });
        if matches!(role, Role::Added | Role::Context) && !starts(at, "\\") {
            number = number.saturating_add(1);
        }
    }
    lines
}

fn file_name(header: &str) -> Option<&str> {
    let name = header.split('\t').next()?.trim().trim_matches('"');
    let bare = name.strip_prefix("a/").or(name.strip_prefix("b/"));
    (name != "/dev/null").then_some(bare.unwrap_or(name))
}

fn first_new_line(hunk: &str) -> Option<usize> {
    hunk.split_once('+')?.1.split([',', ' ']).next()?.parse().ok()
}

/// A file whose diff starts at the same place twice: two versions of one change have run together.
pub fn repeated_file<'a>(lines: &[Line<'a>]) -> Option<&'a str> {
    let mut starts = HashSet::new();
    let pairs = lines
        .windows(2)
        .filter(|pair| pair[0].text.starts_with("+++ ") && pair[1].role == Role::Hunk);
    let mut first_hunks = pairs.map(|pair| (pair[1].path, pair[1].text.split('+').next()));
    first_hunks.find(|&start| !starts.insert(start)).map(|(path, _)| path)
}

/// The positions in `lines` of the changes that `other` does not make.
pub fn changes_beyond<'a>(lines: &[Line<'a>], other: &[Line<'a>]) -> Vec<usize> {
    // Skipping what both share at each end pins a change whose text also occurs elsewhere.
    let same = |(a, b): &(&Line, &Line)| {
        a.text == b.text || a.role == b.role && matches!(a.role, Role::Header | Role::Hunk)
    };
    let head = lines.iter().zip(other).take_while(same).count();
    let tail = lines[head..].iter().rev().zip(other[head..].iter().rev()).take_while(same).count();
    let mut theirs = HashMap::<_, usize>::new();
    for line in &other[head..other.len() - tail] {
        *theirs.entry((line.path, line.text)).or_default() += 1;
    }
    let mut is_ours_alone = |line: &Line<'a>| match theirs.get_mut(&(line.path, line.text)) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => line.is_change(),
    };
    (head..lines.len() - tail).filter(|&at| is_ours_alone(&lines[at])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_know_their_file_and_number_whatever_the_counts_say() {
        let diff = "--- a/q.sql\n+++ b/q.sql\n@@ -7 +7 @@\n select\n--- note\n+++ x\n+y\n\
                    --- a/b.rs\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n";
        let changes: Vec<_> = lines(diff)
            .into_iter()
            .filter(Line::is_change)
            .map(|l| (l.path, l.number, l.code()))
            .collect();
        assert_eq!(
            changes,
            [("q.sql", 8, "-- note"), ("q.sql", 8, "++ x"), ("q.sql", 9, "y"), ("b.rs", 0, "gone")]
        );
    }

    #[test]
    fn the_differing_line_is_found_among_its_equals() {
        let planted = lines("@@ -0,0 +1,3 @@\n+a > b\n+x\n+a > b\n");
        let twin = lines("@@ -0,0 +1,3 @@\n+a >= b\n+x\n+a > b\n");
        assert_eq!(changes_beyond(&planted, &twin), [1]);
        assert!(changes_beyond(&planted, &planted).is_empty());
    }

    #[test]
    fn a_line_with_no_marker_is_a_header_above_a_hunk_and_context_inside_one() {
        use Role::*;
        let diff = lines("index 1..2\n@@ -1 +1 @@\n@cached\n+x\ndiff --git a/m b/n\nrename to n\n");
        assert_eq!(
            diff.iter().map(|line| line.role).collect::<Vec<_>>(),
            [Header, Hunk, Context, Added, Header, Header]
        );
        assert_eq!(diff[5].path, "n");
    }

    #[test]
    fn hunks_with_no_numbers_do_not_repeat_their_file() {
        assert_eq!(repeated_file(&lines("--- a/x\n+++ b/x\n@@\n+a\n@@\n+b\n")), None);
    }

    #[test]
    fn each_change_of_the_other_diff_accounts_for_one_of_ours() {
        let beyond = |ours, theirs| changes_beyond(&lines(ours), &lines(theirs));
        assert_eq!(beyond("+a\n+x\n+x\n+b\n", "+A\n+x\n+B\n"), [0, 2, 3]);
        assert_eq!(beyond("@@ -0,0 +1,2 @@\n+x\n+x\n", "@@ -0,0 +1 @@\n+x\n"), [2]);
    }
}
