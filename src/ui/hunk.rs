//! The few lines of a diff that a defect or an alarm is about.

use std::collections::HashSet;

use console::{StyledObject, style};

use crate::cases::diff::{self, Line, Role};
use crate::cases::{Case, Side};
use crate::text;

/// A line of a diff, inert and in its colour.
pub fn coloured(line: &Line, text: String) -> StyledObject<String> {
    let styled = style(text).for_stderr();
    match line.role {
        Role::Added => styled.green(),
        Role::Removed => styled.red(),
        Role::Hunk => styled.cyan(),
        Role::Header => styled.bold(),
        Role::Context => styled,
    }
}

/// One of a case's diffs. The planted one is set against its twin.
pub struct Contrast<'a> {
    pub lines: Vec<Line<'a>>,
    pub twin: Vec<Line<'a>>,
    /// The positions in `lines` of the changes that the twin does not make.
    pub planted: Vec<usize>,
    /// The positions in `twin` of the changes that it makes instead.
    pub fixes: Vec<usize>,
}

impl<'a> Contrast<'a> {
    pub fn new(case: &'a Case, side: Side) -> Self {
        let read = |side| case.paper(side).map(|paper| diff::lines(paper.diff));
        let lines = read(side).unwrap_or_default();
        let Some(twin) = (side == Side::Planted).then(|| read(Side::Clean)).flatten() else {
            return Self { lines, twin: Vec::new(), planted: Vec::new(), fixes: Vec::new() };
        };
        let (planted, fixes) =
            (diff::changes_beyond(&lines, &twin), diff::changes_beyond(&twin, &lines));
        Self { lines, twin, planted, fixes }
    }

    /// The position of the line that `about` most likely means.
    pub fn focus(&self, about: &str) -> Option<usize> {
        let Self { lines, planted, .. } = self;
        let changes = || (0..lines.len()).filter(|&at| lines[at].is_change()).collect();
        likeliest(lines, if planted.is_empty() { changes() } else { planted.clone() }, about)
    }
}

/// The lines within `reach` of the one that `about` most likely means, then what the twin has instead.
pub fn excerpt(case: &Case, side: Side, about: &str, reach: usize, width: usize) -> Vec<String> {
    let contrast = Contrast::new(case, side);
    let Some(focus) = contrast.focus(about) else { return Vec::new() };
    let Contrast { lines, twin, planted, fixes } = contrast;

    let row = |gutter: &str, line: &Line| {
        let code = console::truncate_str(&text::inert(line.text), width.saturating_sub(8), "…")
            .into_owned();
        format!("{} {}", style(format!("{gutter:>7}")).for_stderr().dim(), coloured(line, code))
    };
    let path = lines[focus].path;
    let mut rows = vec![style(text::excerpt(path, width)).for_stderr().underlined().to_string()];
    for (at, line) in
        lines.iter().enumerate().take(focus + reach + 1).skip(focus.saturating_sub(reach))
    {
        let pointer = if planted.binary_search(&at).is_ok() { "▶" } else { "" };
        match line.role {
            Role::Added | Role::Context if line.path == path => {
                rows.push(row(&format!("{pointer} {}", line.number), line))
            }
            Role::Removed if line.path == path => rows.push(row(pointer, line)),
            _ => {}
        }
    }
    let is_near =
        |fix: &&Line| fix.path == path && fix.number.abs_diff(lines[focus].number) <= reach;
    let near = fixes.into_iter().map(|at| &twin[at]).filter(is_near);
    rows.extend(near.take(2).map(|fix| row("twin", fix)));
    rows
}

/// Of the lines at `positions`, the first that shares the most with `about`.
fn likeliest(lines: &[Line], positions: Vec<usize>, about: &str) -> Option<usize> {
    let words: HashSet<String> = text::words(about).collect();
    let closeness = |&at: &usize| {
        let line = &lines[at];
        let file = line.path.rsplit('/').next().unwrap_or_default();
        let shared = text::words(line.code()).filter(|word| word.len() > 2 && words.contains(word));
        let is_cited = about.contains(&format!("{file}:{}", line.number))
            && words.contains(&line.number.to_string());
        (
            about.contains(file),
            line.role == Role::Added,
            is_cited,
            shared.collect::<HashSet<_>>().len(),
        )
    };
    positions.into_iter().rev().max_by_key(closeness)
}
