//! Measures suggestions on labelled rows: `cargo bench --bench matching -- FILE`.
//!
//! `docs/scoring.md` says where to get the rows, and what the figures mean.

use std::collections::BTreeSet;
use std::io::{Write, stdout};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use evals::cases::Severity;
use evals::score::{self, Finding, Target};
use serde::Deserialize;

#[derive(Deserialize)]
struct Row {
    /// The pull request.
    #[serde(default)]
    group: String,
    defect: String,
    findings: Vec<String>,
    /// The indexes of the findings that name the defect.
    matches: Vec<usize>,
}

struct Outcome<'a> {
    row: &'a Row,
    is_first_right: bool,
    is_suggested: bool,
    /// For the first finding.
    evidence: f32,
}

impl<'a> Outcome<'a> {
    fn of(row: &'a Row) -> Self {
        let (target, findings) = (target(row), findings(&row.findings));
        let ranking = score::rank(&target, &findings);
        let first = ranking.order.first();
        Self {
            row,
            is_first_right: first.is_some_and(|first| row.matches.contains(first)),
            is_suggested: ranking.names_it,
            evidence: first.map_or(0.0, |&first| score::evidence(&target, &findings)[first]),
        }
    }

    fn is_right(&self, is_suggested: bool) -> bool {
        if is_suggested { self.is_first_right } else { self.row.matches.is_empty() }
    }
}

fn target(row: &Row) -> Target<'_> {
    Target { place: "", what: &row.defect, changed: Vec::new(), lines: Vec::new() }
}

fn findings<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<Finding> {
    let finding = |text: &String| Finding {
        severity: Severity::P1,
        line: 1,
        text: text.clone(),
        detail: String::new(),
    };
    texts.into_iter().map(finding).collect()
}

/// Right suggestions when each pull request is judged at the threshold that is best for the others.
fn right_when_held_out(outcomes: &[Outcome]) -> usize {
    let groups: BTreeSet<&str> = outcomes.iter().map(|outcome| &*outcome.row.group).collect();
    let held_out = |group: &str| {
        let right = |inside: bool, percent: u8| {
            let part = outcomes.iter().filter(|outcome| (outcome.row.group == group) == inside);
            part.filter(|outcome| outcome.is_right(outcome.evidence * 100.0 >= percent.into()))
                .count()
        };
        (1..100).max_by_key(|&percent| right(false, percent)).map_or(0, |best| right(true, best))
    };
    groups.into_iter().map(held_out).sum()
}

fn main() -> Result<()> {
    let mut out = stdout();
    // Cargo adds `--bench`.
    let Some(path) = std::env::args().skip(1).find(|argument| !argument.starts_with("--")) else {
        return Ok(writeln!(
            out,
            "Give a file of labelled rows: cargo bench --bench matching -- FILE"
        )?);
    };
    let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
    let rows: Result<Vec<Row>, _> = serde_json::Deserializer::from_str(&text).into_iter().collect();
    let rows = rows.with_context(|| format!("{path} must have one JSON object a line"))?;
    let matched = rows.iter().filter(|row| !row.matches.is_empty()).count();
    ensure!(matched > 0, "{path} has no row with a match");

    let outcomes: Vec<Outcome> = rows.iter().map(Outcome::of).collect();
    let first = outcomes.iter().filter(|outcome| outcome.is_first_right).count();
    let right = outcomes.iter().filter(|outcome| outcome.is_right(outcome.is_suggested)).count();
    for (name, part, whole) in [
        ("Right finding first", first, matched),
        ("Right suggestion", right, rows.len()),
        (
            "Right suggestion, threshold from other pull requests",
            right_when_held_out(&outcomes),
            rows.len(),
        ),
    ] {
        writeln!(out, "{name}: {:.1}% ({part} of {whole})", 100.0 * part as f64 / whole as f64)?;
    }

    let distinct: BTreeSet<&String> = rows.iter().flat_map(|row| &row.findings).collect();
    let many = findings(distinct.into_iter().take(200));
    let start = Instant::now();
    for row in &rows {
        std::hint::black_box(score::rank(&target(row), &many));
    }
    let each = start.elapsed().div_f64(rows.len() as f64);
    Ok(writeln!(out, "Ranking {} findings: {each:.1?}", many.len())?)
}
