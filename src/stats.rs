//! The statistics: what a handful of cases can and cannot show.

use std::fmt;

use serde::{Serialize, Serializer};

/// Above this p-value a difference is reported as inconclusive.
pub const SIGNIFICANT: f64 = 0.05;

/// The 95% score interval for a `rate` seen on `n` independent cases (Wilson, 1927).
pub fn wilson(rate: f64, n: usize) -> (f64, f64) {
    const Z: f64 = 1.959_964;
    if n == 0 {
        return (0.0, 1.0);
    }
    let n = n as f64;
    let centre = rate + Z * Z / (2.0 * n);
    let spread = Z * (rate * (1.0 - rate) / n + Z * Z / (4.0 * n * n)).sqrt();
    let scale = 1.0 + Z * Z / n;
    (((centre - spread) / scale).max(0.0), ((centre + spread) / scale).min(1.0))
}

/// The exact two-sided sign-flip test: the chance of a total at least this far from zero, were each
/// paired difference as likely to have had the other sign.
pub fn sign_flip(differences: &[i64]) -> f64 {
    let sizes = || differences.iter().map(|d| d.unsigned_abs() as usize).filter(|&size| size > 0);
    let all: usize = sizes().sum();
    // chance[s]: that the differences which come out positive add up to s.
    let mut chance = vec![0.0; all + 1];
    chance[0] = 1.0;
    for size in sizes() {
        for sum in (0..=all).rev() {
            chance[sum] =
                (chance[sum] + sum.checked_sub(size).map_or(0.0, |less| chance[less])) / 2.0;
        }
    }
    let seen = differences.iter().sum::<i64>().unsigned_abs() as usize;
    let extreme = (0..=all).filter(|positive| (2 * positive).abs_diff(all) >= seen);
    extreme.map(|positive| chance[positive]).sum::<f64>().min(1.0)
}

/// [`sign_flip`] for differences that are not whole. They are scaled so that the largest is 200,
/// which keeps the test exact for the rounded ones.
pub fn sign_flip_measured(differences: &[f64]) -> f64 {
    let largest = differences.iter().fold(0.0, |largest, d| tidy(*d).abs().max(largest));
    let scaled = |d: &f64| if largest > 0.0 { (d / largest * 200.0).round() as i64 } else { 0 };
    sign_flip(&differences.iter().map(scaled).collect::<Vec<_>>())
}

/// The chance that at least one of `k` trials passes, estimated without bias from `passes` in
/// `trials`: 1 − C(n − c, k) / C(n, k) (Chen et al., 2021).
pub fn pass_at_k(trials: usize, passes: usize, k: usize) -> f64 {
    tidy(1.0 - pass_hat_k(trials, trials - passes, k))
}

/// The chance that all of `k` trials pass, likewise: C(c, k) / C(n, k) (Yao et al., 2024).
pub fn pass_hat_k(trials: usize, passes: usize, k: usize) -> f64 {
    let next = |drawn| passes.saturating_sub(drawn) as f64 / (trials - drawn) as f64;
    tidy((0..k.min(trials)).map(next).product())
}

/// `None` of no figures.
pub fn mean(figures: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = figures.into_iter().fold((0.0, 0.0), |(sum, n), it| (sum + it, n + 1.0));
    (count > 0.0).then(|| tidy(sum / count))
}

/// Without the noise of binary fractions, by which scores of 0.85 could add up to less than 0.85.
pub fn tidy(figure: f64) -> f64 {
    // Adding 0 turns −0 into 0.
    (figure * 1e9).round() / 1e9 + 0.0
}

/// What a test of a difference comes to. As text and as JSON it is such as "better (p = 0.031)".
#[derive(Clone, Copy, Debug)]
pub struct Conclusion {
    pub p: f64,
    /// Which way the difference points, whether or not it is more than chance.
    pub leans_better: bool,
}

impl Conclusion {
    /// `None` when it is inconclusive.
    pub fn is_better(self) -> Option<bool> {
        (self.p <= SIGNIFICANT).then_some(self.leans_better)
    }
}

impl fmt::Display for Conclusion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let words = match self.is_better() {
            None => "inconclusive",
            Some(true) => "better",
            Some(false) => "worse",
        };
        match self.p {
            ..0.001 => write!(f, "{words} (p < 0.001)"),
            // Near the threshold a fourth digit can decide.
            p @ SIGNIFICANT..0.1 => write!(f, "{words} (p = {p:.4})"),
            p => write!(f, "{words} (p = {p:.3})"),
        }
    }
}

impl Serialize for Conclusion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wilson_intervals_match_the_published_ones() {
        let shown = |rate, n| {
            let (low, high) = wilson(rate, n);
            format!("{low:.3} {high:.3}")
        };
        assert_eq!(
            [shown(0.8, 10), shown(1.0, 10), shown(0.0, 3)],
            ["0.490 0.943", "0.722 1.000", "0.000 0.561"]
        );
    }

    #[test]
    fn pass_at_k_and_pass_hat_k_equal_drawing_every_k_of_the_trials() {
        for (passes, k) in (0..=7).flat_map(|passes| (1..=7).map(move |k| (passes, k))) {
            let draws = (0u32..128).filter(|draw| draw.count_ones() as usize == k);
            let passed = draws.map(|draw| (draw % (1 << passes)).count_ones() as usize);
            let share = |least| mean(passed.clone().map(|n| f64::from(n >= least))).unwrap();
            assert!((pass_at_k(7, passes, k) - share(1)).abs() < 2e-9, "{passes} {k}");
            assert!((pass_hat_k(7, passes, k) - share(k)).abs() < 2e-9, "{passes} {k}");
        }
    }

    #[test]
    fn measured_differences_are_tested_whatever_their_scale() {
        assert_eq!(sign_flip_measured(&[0.001; 6]), sign_flip(&[1; 6]));
        assert_eq!(sign_flip_measured(&[-4e5, 1e5, -2e5]), sign_flip(&[-4, 1, -2]));
        assert_eq!(sign_flip_measured(&[0.1 + 0.2 - 0.3; 9]), 1.0);
    }

    #[test]
    fn six_gains_conclude_and_five_do_not() {
        let conclusion = |p, leans_better| Conclusion { p, leans_better }.to_string();
        assert_eq!(conclusion(sign_flip(&[1, 1, 1, 0, 1, 1, 1]), true), "better (p = 0.031)");
        assert_eq!(conclusion(sign_flip(&[-1; 5]), false), "inconclusive (p = 0.0625)");
        assert_eq!(conclusion(sign_flip(&[-2; 200]), false), "worse (p < 0.001)");
        assert_eq!(sign_flip(&[]), 1.0);
    }

    #[test]
    fn the_sign_flip_test_equals_trying_every_sign() {
        let differences = [3, -1, 2, 0, 2, -3, 1, 1, 4];
        let total = |signs: u32| {
            (0..9)
                .map(|at| differences[at] * if signs >> at & 1 == 1 { -1 } else { 1 })
                .sum::<i64>()
        };
        let extreme = (0..512).filter(|&signs| total(signs).abs() >= total(0).abs()).count();
        assert_eq!(sign_flip(&differences), extreme as f64 / 512.0);
    }
}
