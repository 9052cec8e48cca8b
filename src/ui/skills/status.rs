//! How each skill stands, as text.

use console::style;

use super::learning::saving;
use super::{UNKNOWN, change, mishaps, passes, result, score, token_change};
use crate::skills::files::{ComparisonRow, Side};
use crate::skills::status::{EvalStatus, Outing, SkillStatus, Status};
use crate::text;
use crate::ui::{Grid, Rows};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// How many runs the bars show.
const RUNS: usize = 8;

pub fn report(status: &Status) -> String {
    let skills = status.skills.iter().map(skill).reduce(|all, next| format!("{all}\n{next}"));
    skills.unwrap_or("There are no skill evals here. Add some to .agents/evals/evals.json.".into())
}

fn skill(skill: &SkillStatus) -> String {
    let mut grid = Grid::new(&["Eval", "Result", "Score", "Trend", "Weakest", "Last run"]);
    let mut rows = Rows::default();
    for eval in &skill.evals {
        let weakest =
            eval.weakest.as_ref().map(|it| format!("{} {}", it.dimension, score(Some(it.score))));
        let day = eval.latest.as_ref().and_then(Outing::day);
        grid.add([
            text::one_line(&eval.id),
            outcome(eval),
            score(eval.score()),
            trend(eval),
            weakest.unwrap_or(UNKNOWN.into()),
            day.unwrap_or(UNKNOWN).into(),
        ]);
    }
    let compared = skill.comparisons();
    rows.add_all(
        "Compared",
        compared.map(|it| format!("{}: {}", text::one_line(&it.eval_id), comparison(it))),
    );
    rows.add_all(
        "Patterns",
        skill.patterns.iter().map(|it| format!("{}: {}", it.name(), saving(it))),
    );
    format!("{}\n{grid}{rows}", style(heading(skill)).bold())
}

fn heading(SkillStatus { name, path, .. }: &SkillStatus) -> String {
    let named =
        name.as_ref().zip(path.as_ref()).map(|(name, path)| format!("{name} ({})", path.display()));
    text::one_line(named.as_deref().unwrap_or("Evals of no skill"))
}

/// "pass 3/3"
pub(in crate::ui) fn outcome(eval: &EvalStatus) -> String {
    let Some(latest) = &eval.latest else { return "never run".into() };
    let stale = if eval.is_stale { ", edited since" } else { "" };
    let mishaps = mishaps(latest.crashed_count, latest.unjudged_count);
    format!(
        "{} {}/{}{mishaps}{stale}",
        result(latest.passed),
        latest.pass_count,
        latest.trial_count
    )
}

fn trend(eval: &EvalStatus) -> String {
    let bar = |score: Option<f64>| score.map_or('·', |it| BARS[((it * 8.0) as usize).min(7)]);
    let last = &eval.trend[eval.trend.len().saturating_sub(RUNS)..];
    match last {
        [] | [_] => UNKNOWN.into(),
        _ => format!(
            "{} {}",
            String::from_iter(last.iter().map(|it| bar(it.score))),
            change(eval.change)
        ),
    }
}

/// "0.55 (0/3) without, 0.92 (3/3) with: +0.37, -1.2k tokens, inconclusive (p = 0.250)"
pub(in crate::ui) fn comparison(row: &ComparisonRow) -> String {
    let side = |it: &Side| format!("{} ({})", score(it.score), passes(it));
    let delta = row.delta.score.or_else(|| Some(row.with_skill.score? - row.without_skill.score?));
    let tokens = row.delta.tokens.map(|delta| format!("{} tokens", token_change(Some(delta))));
    let found = [Some(change(delta)), tokens, row.conclusion.as_deref().map(text::one_line)];
    let found = Vec::from_iter(found.into_iter().flatten()).join(", ");
    format!("{} without, {} with: {found}", side(&row.without_skill), side(&row.with_skill))
}
