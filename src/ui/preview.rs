//! A new case before it is written, and the slips that it could hold.

use anyhow::Result;
use console::style;
use serde_json::{Value, json};

use super::json::FORMAT;
use super::terminal::Stream;
use super::{Rows, hunk, terminal};
use crate::cases::diff::{self, Role};
use crate::cases::{Case, Side};
use crate::seed::{Change, Planting, Slip};
use crate::text;

/// Prints all of `case` but its diffs, and of those the lines around each defect.
pub fn note(case: &Case, change: &Change, warnings: &[String]) {
    let mut rows = Rows::new(format!("\n{}", case.name));
    rows.add("Title", &case.title).add("Source", &case.source).add("Context", case.context.trim());
    rows.add("Diff", size(&case.diff));
    rows.add_all("Left out", text::first_few(change.left_out.iter().map(|(path, _)| path)));
    match &case.twin {
        Some(twin) => rows
            .add("Twin", &twin.note)
            .add_all("", Some(size(&twin.diff)).filter(|twin| *twin != size(&case.diff))),
        None => rows.add("Twin", "none"),
    };
    rows.add_all("Must name", &case.defects).note();
    let mut excerpts: Vec<_> = case
        .defects
        .iter()
        .map(|defect| hunk::excerpt(case, Side::Planted, &defect.to_string(), 3, terminal::width()))
        .collect();
    excerpts.dedup();
    for excerpt in excerpts {
        terminal::note(&format!("\n{}", excerpt.join("\n")));
    }
    terminal::note("");
    for warning in warnings {
        let label = style("warning:").for_stderr().yellow().bold();
        let wrapped = Stream::Err.wrap(&format!("warning: {warning}"), "  ");
        terminal::note(&wrapped.replacen("warning:", &label.to_string(), 1));
    }
}

/// Such as `+12 -3 in a.py, b.py`.
fn size(diff: &str) -> String {
    let lines = diff::lines(diff);
    let of = |role| lines.iter().filter(|line| line.role == role).count();
    let mut paths: Vec<&str> =
        lines.iter().filter(|line| line.is_change()).map(|line| line.path).collect();
    paths.dedup();
    let paths = text::first_few(paths).unwrap_or_default();
    format!("+{} -{} in {paths}", of(Role::Added), of(Role::Removed))
}

pub fn print_slips(plantings: &[Planting]) -> Result<()> {
    terminal::out(&slips(plantings, 1, Stream::Out))
}

/// Some of the slips, for a person who is choosing one.
pub fn note_slips(plantings: &[Planting], first: usize) {
    terminal::note(&slips(plantings, first, Stream::Err));
}

/// The slips under the numbers that `--pick` takes, counting from `first`.
fn slips(plantings: &[Planting], first: usize, stream: Stream) -> String {
    let is_styled = stream.is_styled();
    let entry = |(Planting { slip, .. }, number): (&Planting, usize)| {
        let [shipped, planted] = around_difference(slip, terminal::width() - 7);
        let place = text::one_line(&format!("{}:{} {}", slip.path, slip.line, slip.symbol));
        format!(
            "{}\n     {}\n     {}\n",
            style(format!("{number:>3}  {place}")).force_styling(is_styled).bold(),
            style(format!("- {shipped}")).force_styling(is_styled).red(),
            style(format!("+ {planted}")).force_styling(is_styled).green(),
        )
    };
    plantings.iter().zip(first..).map(entry).collect()
}

/// The shipped and the planted line, cut to `width` so that the slip is still in view.
fn around_difference(slip: &Slip, width: usize) -> [String; 2] {
    let lines = [&slip.before, &slip.after].map(|line| text::inert(line.trim()));
    let shared = lines[0].chars().zip(lines[1].chars()).take_while(|(a, b)| a == b).count();
    let longest = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
    let skipped = shared.saturating_sub(width / 2).min(longest.saturating_sub(width));
    lines.map(|line| {
        let rest = match skipped {
            0 => line,
            _ => "…".chars().chain(line.chars().skip(skipped + 1)).collect(),
        };
        console::truncate_str(&rest, width, "…").into_owned()
    })
}

pub fn slips_json(plantings: &[Planting]) -> Value {
    let slip = |Planting {
                    slip: Slip { path, line, before, after, symbol, title, what }, ..
                }: &Planting| {
        json!({
            "path": path,
            "line": line,
            "before": before,
            "after": after,
            "symbol": symbol,
            "title": title,
            "what": what,
        })
    };
    json!({ "format": FORMAT, "slips": plantings.iter().map(slip).collect::<Value>() })
}
