//! The project's log of failures, each with the rule that mended it.

use anyhow::{Context, Result};

use super::Ruling;
use super::draft::with_line_ends_of;
use super::rounds::gains;
use crate::skills::plan::Arm;
use crate::skills::run::Run;
use crate::skills::tally::Tally;
use crate::{disk, text};

/// From the project's root.
pub const FILE: &str = ".agents/evals/insights.md";

/// Adds the run's entries, unless the file has them.
pub fn add(run: &Run, now: &str) -> Result<()> {
    let path = run.plan.root.join(FILE);
    let _turn = disk::take_turn(&path)?;
    let old = path.exists().then(|| text::read(&path, u64::MAX)).transpose();
    let old = old.with_context(|| format!("cannot read {}", path.display()))?;
    let old = old.unwrap_or("# Insights\n".into());
    let mark = format!("- Run: {}", run.id);
    if old.contains(&mark) {
        return Ok(());
    }
    let escape = |text: &str| text::escape(text, "`*");
    let figures = |it: &Tally| {
        format!(
            "{} of {} passed, score {:.3}",
            it.passes(),
            it.grades.len(),
            it.score().unwrap_or_default()
        )
    };
    let mut entries = String::from(if old.ends_with('\n') { "" } else { "\n" });
    for round in run.rounds().iter().filter(|round| round.ruling == Ruling::Kept) {
        let (before, after) = (run.tallies(round.base), run.tallies(Arm::Draft(round.number)));
        for (before, after) in
            before.iter().zip(&after).filter(|(old, new)| run.is_failing(old) && gains(old, new))
        {
            let weak = before.weak().into_iter().map(|(it, score)| format!("; {it} {score:.2}"));
            entries += &format!(
                "\n## {} · {} · {}\n- Failure: {}{}\n- Rule: {}\n- With it: {}\n{mark}, round {}\n",
                &now[..10],
                escape(&run.plan.subject().skill.name),
                escape(&before.eval.id),
                figures(before),
                weak.collect::<String>(),
                escape(round.draft.map_or("", |draft| &draft.summary)),
                figures(after),
                round.number,
            );
        }
    }
    disk::replace(&path, &format!("{old}{}", with_line_ends_of(&old, entries)))
}
