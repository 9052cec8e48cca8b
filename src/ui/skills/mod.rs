//! What people see of skill evals.

pub mod bill;
pub mod json;
pub mod junit;
pub mod learning;
pub mod run;
pub mod status;

use crate::skills::files::Side;
use crate::text::rounded;

/// What stands for a figure that was not measured.
const UNKNOWN: &str = "—";

/// Rounded down, so that a score under its threshold never looks equal to it.
pub(super) fn score(score: Option<f64>) -> String {
    score.map_or(UNKNOWN.into(), |score| format!("{:.2}", (score * 100.0 + 1e-6).floor() / 100.0))
}

pub(super) fn change(delta: Option<f64>) -> String {
    delta.map_or(UNKNOWN.into(), |delta| format!("{delta:+.2}"))
}

fn tokens(tokens: Option<f64>) -> String {
    tokens.map_or(UNKNOWN.into(), rounded)
}

fn token_change(delta: Option<f64>) -> String {
    let sign = |delta: f64| if delta < 0.0 { '-' } else { '+' };
    delta.map_or(UNKNOWN.into(), |delta| format!("{}{}", sign(delta), rounded(delta.abs())))
}

/// "1/3, 2 crashed"
fn passes(side: &Side) -> String {
    let mishaps = mishaps(side.crashed_count, side.unjudged_count);
    format!("{}/{}{mishaps}", side.pass_count, side.trial_count)
}

/// ", 2 crashed, 1 unjudged", or nothing.
fn mishaps(crashed: usize, unjudged: usize) -> String {
    let kinds = [(crashed, "crashed"), (unjudged, "unjudged")].into_iter();
    kinds.filter(|&(n, _)| n > 0).map(|(n, kind)| format!(", {n} {kind}")).collect()
}

fn result(has_passed: bool) -> &'static str {
    if has_passed { "pass" } else { "FAIL" }
}
