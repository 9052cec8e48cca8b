//! What people see of skill evals.

pub mod bill;
pub mod json;
pub mod junit;
pub mod learning;
pub mod run;
pub mod status;

use crate::runner::rounded;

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

fn result(has_passed: bool) -> &'static str {
    if has_passed { "pass" } else { "FAIL" }
}
