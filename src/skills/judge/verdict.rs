//! A judge's answer. Journals store it, so that no later reader can change a score.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::skills::files::{Dimension, Figures};
use crate::skills::objects;
use crate::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub scores: Figures,
    /// One for each sentence assertion, in order.
    pub findings: Vec<Finding>,
}

/// Whether one assertion holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub passed: bool,
    pub evidence: String,
}

impl Verdict {
    /// The error says why `reply` is unusable. Nothing is clamped, filled in or guessed.
    pub fn read(reply: &str, assertions: usize) -> Result<Self> {
        let objects = objects::with_key(reply, "dimension_scores");
        let Some(last) = objects.last() else {
            bail!("it holds no JSON with dimension_scores: {}", text::excerpt(reply, 100))
        };
        // One of the two may be a quotation of what the agent planted.
        ensure!(objects.iter().all(|object| object == last), "it holds two different verdicts");

        let score = |dimension: Dimension| match &last["dimension_scores"][dimension.name()] {
            Value::Null => bail!("it has no score for {dimension}"),
            score => (score.as_f64().filter(|score| (0.0..=1.0).contains(score)))
                .map(|score| (dimension, score))
                .with_context(|| format!("its score for {dimension} is not from 0 to 1")),
        };
        let scores = Figures(Dimension::ALL.into_iter().map(score).collect::<Result<_>>()?);
        let entries = last["assertions"].as_array().map_or(&[][..], Vec::as_slice);
        ensure!(
            entries.len() == assertions,
            "it rules on {}, and there are {assertions}",
            text::count(entries.len(), "assertion")
        );
        let finding = |entry: &Value| {
            let passed = entry["passed"].as_bool().context("a `passed` is not true or false")?;
            Ok(Finding { passed, evidence: entry["evidence"].as_str().unwrap_or_default().into() })
        };
        Ok(Self { scores, findings: entries.iter().map(finding).collect::<Result<_>>()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOOD: &str = r#"{"dimension_scores": {"tool_selection": 1, "argument_extraction": 0.5,
        "result_utilization": 0, "error_recovery": 1.0, "plan_coherence": 1, "task_completion": 1},
        "assertions": [{"passed": false, "evidence": "no } here"}], "weighted_total": 7}"#;

    #[test]
    fn a_verdict_is_found_fenced_nested_or_amid_prose() {
        let plain = Verdict::read(GOOD, 1).unwrap();
        assert_eq!(plain.findings, [Finding { passed: false, evidence: "no } here".into() }]);
        for frame in
            ["```json\n@\n```", "I see {a} and {\"b\": 1}. So: @ {done", "[{\"v\": @}]", "@@"]
        {
            assert_eq!(Verdict::read(&frame.replace('@', GOOD), 1).unwrap(), plain, "{frame}");
        }
    }

    #[test]
    fn a_verdict_that_would_need_a_guess_is_unusable() {
        for (reply, why) in [
            (GOOD.replace("0.5", "1.01"), "argument_extraction is not from 0 to 1"),
            (GOOD.replace("0.5", "-0.1"), "not from 0 to 1"),
            (GOOD.replace("0.5", "\"high\""), "not from 0 to 1"),
            (GOOD.replace("plan_coherence", "plan"), "no score for plan_coherence"),
            (GOOD.replace("[{", "[{\"passed\": true}, {"), "rules on 2 assertions"),
            (GOOD.replace("assertions", "checks"), "rules on 0 assertions"),
            (GOOD.replace("false", "\"no\""), "not true or false"),
            (format!("{GOOD} {}", GOOD.replace("false", "true")), "two different verdicts"),
            (GOOD[..GOOD.len() - 1].to_owned(), "no JSON"),
        ] {
            let error = Verdict::read(&reply, 1).unwrap_err().to_string();
            assert!(error.contains(why), "{error}");
        }
    }
}
