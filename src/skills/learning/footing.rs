//! What a revision was measured on. Its trials speak for nothing else.

use std::fs;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::skills::copy::Survey;
use crate::skills::files::{Eval, Project, RuleBook};
use crate::{git, text};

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
        let (mut evals, mut withheld) = (Vec::new(), Vec::new());
        for (at, eval) in project.evals_of(listing)?.into_iter().enumerate() {
            // The survey's fingerprint is of the files that every copy has, which these need not be.
            withheld.extend(survey.scripts_of(at).map(|script| project.root.join(script)));
            for input in &eval.inputs {
                let input = project.root.join(&listing.skill.path).join(input);
                let inner = input.is_dir().then(|| git::working_files(&input)).transpose()?;
                withheld.extend(inner.into_iter().flatten().map(|file| input.join(file.path)));
                withheld.push(input);
            }
            // Every run writes the count of trials back.
            let rules = book.matching(&listing.skill, &eval.task)?;
            evals.push(serde_json::to_string(&Eval { trials: 0, rules, ..eval })?);
        }
        withheld.sort();
        let stamps = withheld.iter().map(|file| {
            let metadata = fs::metadata(file).ok();
            format!("{:?}", metadata.map(|it| (it.len(), it.modified().ok())))
        });
        let files: Vec<String> = stamps.chain([survey.fingerprint.clone()]).collect();
        let fingerprint = |parts: &[String]| text::fingerprint(parts.iter().map(|it| &**it), 16);
        Ok(Self { evals: fingerprint(&evals), files: fingerprint(&files) })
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
