//! The prompts of a dry run, in the order in which they would be sent.

use anyhow::Result;
use serde_json::{Value, json};

use super::json::FORMAT;
use super::terminal;
use crate::exam::{Call, Plan};
use crate::text;

pub fn print(plan: &Plan, json: bool) -> Result<()> {
    let prompts = plan.calls.iter().filter_map(|call| Some((call, plan.prompt(call)?)));
    if json {
        let call = |(Call { case, diff, arm, trial }, prompt): (&Call, String)| {
            json!({
                "case": case,
                "diff": diff,
                "arm": arm,
                "trial": trial,
                "prompt": prompt,
            })
        };
        return terminal::out_json(
            &json!({ "format": FORMAT, "calls": prompts.map(call).collect::<Value>() }),
        );
    }
    prompts.zip(1..).try_for_each(|((_, prompt), number)| {
        let prompt = text::inert_code(&prompt);
        terminal::out(&format!("\n──── Prompt {number} of {} ────\n{prompt}", plan.calls.len()))
    })
}
