//! What a revision was measured on. Its trials speak for nothing else.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::skills::copy::Survey;
use crate::skills::files::{Eval, Project, RuleBook};
use crate::text;

/// Two fingerprints. Journals store it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Footing {
    /// The skill's evals as the project has them, whatever the flags make of them.
    evals: String,
    files: String,
}

impl Footing {
    /// For the skill of `eval`. `survey` is of all that skill's evals.
    pub fn of(project: &Project, eval: &Eval, survey: &Survey) -> Result<Self> {
        let (listing, book) = (project.listing_of(eval)?, RuleBook::read(&project.root)?);
        let mut evals = Vec::new();
        for eval in project.evals_of(listing)? {
            // Every run writes the count of trials back.
            let rules = book.matching(&listing.skill, &eval.task)?;
            evals.push(serde_json::to_string(&Eval { trials: 0, rules, ..eval })?);
        }
        let evals = text::fingerprint(evals.iter().map(String::as_str), 16);
        Ok(Self { evals, files: survey.fingerprint.clone() })
    }

    /// What has changed since `then`, if anything has.
    pub(super) fn change(&self, then: Option<&Self>) -> Option<&'static str> {
        match then {
            Some(then) if then.evals == self.evals => {
                (then.files != self.files).then_some("a file of the project")
            }
            _ => Some("one of the skill's evals, thresholds or tool rules"),
        }
    }
}
