//! A constant left at its old value.
//!
//! Putting back a line whose value alone changed would take it out of the diff. So the old value
//! goes on a line that is added anyway: one that also changes in another way, or a new use of it.

use std::collections::{HashMap, HashSet};

use super::Changed;
use super::rules::Edit;
use super::site::Site;

/// For each constant that the diff brings in, the one that it replaces and on which lines.
pub struct Revisions<'a>(HashMap<&'a str, (&'a str, HashSet<usize>)>);

impl<'a> Revisions<'a> {
    pub fn new(file: &Changed<'a>) -> Self {
        let mut revisions = HashMap::<_, (_, HashSet<_>)>::new();
        for (line, number) in file.text.lines().zip(1..) {
            let Some(removed) = file.removed.get(&number) else { continue };
            let (old, new) = (values(removed), values(line));
            let only = |ours: &HashSet<&'a str>, theirs| {
                ours.difference(theirs).copied().collect::<Vec<_>>()
            };
            let constants = |mut all: Vec<&'a str>| {
                all.retain(|value| is_constant(value));
                all
            };
            // Two lines that share little are not one line revised.
            let is_revised = 2 * old.intersection(&new).count() >= old.len();
            if let ([from], [to]) =
                (&constants(only(&old, &new))[..], &constants(only(&new, &old))[..])
                && is_revised
                && is_number(from) == is_number(to)
                && from.contains('.') == to.contains('.')
            {
                let (first, lines) = revisions.entry(*to).or_insert((*from, HashSet::new()));
                lines.extend((first == from).then_some(number));
            }
        }
        Self(revisions)
    }
}

/// The names and numbers on a line. A number keeps its decimal point.
fn values(line: &str) -> HashSet<&str> {
    let pieces = line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    let split = pieces.flat_map(|piece| piece.split(move |c| c == '.' && !is_number(piece)));
    split.filter(|value| !value.is_empty()).collect()
}

fn is_number(value: &str) -> bool {
    value.starts_with(|c: char| c.is_ascii_digit()) && !value.contains("..")
}

fn is_constant(value: &str) -> bool {
    is_number(value)
        || value.len() > 2
            && value.contains(char::is_uppercase)
            && !value.contains(char::is_lowercase)
}

pub fn left_behind(site: &Site) -> Option<Edit> {
    let value = site.text(site.node);
    let (old, lines) = site.source.revisions.0.get(value)?;
    let parent = site.above().next()?;
    let is_here = lines.contains(&(site.node.start_position().row + 1));
    let fits = if is_number(value) {
        // Elsewhere, a small number is seldom the same quantity.
        is_here || value.len() > 1
    } else {
        let is_declared = ["name", "left"]
            .iter()
            .any(|field| parent.child_by_field_name(field) == Some(site.node))
            && !parent.kind().contains("binary");
        let is_imported = site
            .above()
            .any(|node| node.kind().contains("import") || node.kind().starts_with("use_"));
        site.source.names.contains(old) && !is_declared && !is_imported
    };
    fits.then(|| {
        Edit::new(site, site.node.byte_range(), *old).showing(parent).adding(-15, !is_here)
    })
}
