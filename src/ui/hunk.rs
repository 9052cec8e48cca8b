//! The few lines of a diff that a defect or an alarm is about.

use std::collections::HashSet;

use console::{StyledObject, style};

use super::screen::hang;
use crate::cases::diff::{self, Line, Role};
use crate::cases::{Case, Side};
use crate::text;

/// The most rows that one long line may take.
const WHOLE: usize = 3;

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

/// The lines within `reach` of the one that `about` most likely means, then what the twin has
/// instead.
pub fn excerpt(case: &Case, side: Side, about: &str, reach: usize, width: usize) -> Vec<String> {
    let contrast = Contrast::new(case, side);
    let Some(focus) = contrast.focus(about) else { return Vec::new() };
    let Contrast { lines, twin, planted, fixes } = contrast;

    let path = lines[focus].path;
    let near = lines.iter().enumerate().take(focus + reach + 1).skip(focus.saturating_sub(reach));
    let near = near
        .filter(|(_, line)| line.path == path && !matches!(line.role, Role::Header | Role::Hunk));
    let gutter = |at, line: &Line| {
        let pointer = if planted.binary_search(&at).is_ok() { "▶" } else { "" };
        if line.role == Role::Removed {
            pointer.into()
        } else {
            format!("{pointer} {}", line.number)
        }
    };
    // The lines that matter are shown whole, since the slip may be at their very end.
    let mut shown: Vec<(String, &Line, usize)> = near
        .map(|(at, line)| (gutter(at, line), line, if at == focus { WHOLE } else { 1 }))
        .collect();
    let is_near =
        |fix: &&Line| fix.path == path && fix.number.abs_diff(lines[focus].number) <= reach;
    let fixes = fixes.into_iter().map(|at| &twin[at]).filter(is_near);
    shown.extend(fixes.take(2).map(|fix| ("twin".into(), fix, WHOLE)));

    let indent = |line: &Line| text::inert(line.code()).find(|c| c != ' ');
    let shared_indent = shown.iter().filter_map(|(_, line, _)| indent(line)).min().unwrap_or(0);
    let mut rows = vec![style(text::excerpt(path, width)).for_stderr().underlined().to_string()];
    for (gutter, line, most) in shown {
        let (marker, code) =
            (line.text.strip_suffix(line.code()).unwrap_or_default(), text::inert(line.code()));
        let code = format!("{marker}{}", code.get(shared_indent..).unwrap_or_default());
        let gutters = std::iter::once(gutter.as_str()).chain(std::iter::repeat(""));
        for (gutter, piece) in gutters.zip(hang("", &code, width.saturating_sub(8), most)) {
            rows.push(format!(
                "{} {}",
                style(format!("{gutter:>7}")).for_stderr().dim(),
                coloured(line, piece)
            ));
        }
    }
    rows
}

/// Of the lines at `positions`, the first that shares the most with `about`.
fn likeliest(lines: &[Line], positions: Vec<usize>, about: &str) -> Option<usize> {
    let words: HashSet<String> = text::words(about).collect();
    let closeness = |&at: &usize| {
        let line = &lines[at];
        let file = text::base_name(line.path);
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
