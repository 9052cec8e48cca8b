//! What a run's attempts have cost in all, failed ones included.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Attempt, Outcome};
use crate::text::{rounded, seconds};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    pub cost_usd: Total,
    pub premium_requests: Total,
    pub tokens_in: Total,
    pub tokens_out: Total,
    /// Of the replies, in rising order.
    latencies_ms: Vec<u64>,
}

/// A sum of figures that not every attempt may have reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Total {
    /// `None` when no attempt did.
    pub known: Option<f64>,
    pub is_partial: bool,
}

impl Spend {
    pub fn add(&mut self, attempt: &Attempt) {
        self.add_cost(attempt);
        if let Outcome::Reply(_) = attempt.outcome {
            let at = self.latencies_ms.partition_point(|&ms| ms < attempt.latency_ms);
            self.latencies_ms.insert(at, attempt.latency_ms);
        }
    }

    /// For a call whose latency says nothing of the candidate's work, such as a warm-up.
    pub fn add_cost(&mut self, Attempt { outcome, usage, .. }: &Attempt) {
        // A call that was turned away and reports nothing has cost nothing.
        let was_served = matches!(outcome, Outcome::Reply(_) | Outcome::Failed(_));
        for (total, figure) in [
            (&mut self.cost_usd, usage.cost_usd),
            (&mut self.premium_requests, usage.premium_requests),
            (&mut self.tokens_in, usage.tokens_in.map(|tokens| tokens as f64)),
            (&mut self.tokens_out, usage.tokens_out.map(|tokens| tokens as f64)),
        ] {
            match figure {
                Some(figure) => *total.known.get_or_insert(0.0) += figure,
                None => total.is_partial |= was_served,
            }
        }
    }

    /// The median and the slowest reply, in milliseconds.
    pub fn latency_ms(&self) -> Option<(u64, u64)> {
        let (all, slowest) = (&self.latencies_ms, *self.latencies_ms.last()?);
        Some((all[(all.len() - 1) / 2].midpoint(all[all.len() / 2]), slowest))
    }

    /// "$4.12 at list price", "20 premium requests" or "cost unknown".
    pub fn price(&self) -> String {
        let dollars = self.cost_usd.show(|usd| match usd {
            0.0 | 0.01.. => format!("${usd:.2} at list price"),
            _ => format!("${usd:.4} at list price"),
        });
        let requests = self
            .premium_requests
            .show(|n| format!("{} premium requests", (n * 100.0).round() / 100.0));
        let known: Vec<String> = dollars.into_iter().chain(requests).collect();
        if known.is_empty() { "price unknown".into() } else { known.join(", ") }
    }

    /// "212k tokens in, 61k out"
    pub fn tokens(&self) -> String {
        match [self.tokens_in, self.tokens_out].map(|total| total.show(rounded)) {
            [None, None] => "tokens unknown".into(),
            both => {
                let [taken, given] = both.map(|figure| figure.unwrap_or("unknown".into()));
                format!("{taken} tokens in, {given} out")
            }
        }
    }

    /// "median 94 s, slowest 210 s"
    pub fn latency(&self) -> String {
        let both =
            |(median, slowest)| format!("median {}, slowest {}", seconds(median), seconds(slowest));
        self.latency_ms().map_or("unknown".into(), both)
    }
}

impl Total {
    fn show(self, figure: impl Fn(f64) -> String) -> Option<String> {
        Some(format!("{}{}", if self.is_partial { "at least " } else { "" }, figure(self.known?)))
    }
}

impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} · {} · latency {}", self.price(), self.tokens(), self.latency())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::Usage;

    #[test]
    fn unknown_is_never_zero_and_failed_attempts_count() {
        let mut spend = Spend::default();
        assert_eq!(spend.to_string(), "price unknown · tokens unknown · latency unknown");

        let usage = Usage {
            tokens_in: Some(70_500),
            tokens_out: Some(400),
            cost_usd: Some(1.25),
            premium_requests: None,
        };
        let mut add = |outcome, usage, latency_ms| {
            spend.add(&Attempt { outcome, usage, latency_ms });
            spend.to_string()
        };
        add(Outcome::Reply("a".into()), usage, 210_000);
        add(Outcome::Reply("b".into()), usage, 2_000);
        add(Outcome::RateLimited("429".into()), Usage::default(), 1);
        assert_eq!(
            add(Outcome::Failed("cut".into()), usage, 999_000),
            "$3.75 at list price · 212k tokens in, 1.2k out · latency median 106 s, slowest 210 s"
        );
        assert!(
            add(Outcome::Failed("timeout".into()), Usage::default(), 1)
                .starts_with("at least $3.75")
        );
    }
}
