//! A skill run's plan: all that was agreed at the bill. Journals store it, so its fields are a format.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::cast::Cast;
use super::copy::{Installed, Survey};
use super::files::{Eval, Project};
use crate::runner::CALL_LIMIT;

/// What the trials are for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Gate,
    Compare,
}

/// One version of the skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arm {
    WithSkill,
    WithoutSkill,
}

impl fmt::Display for Arm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::WithSkill => f.write_str("with_skill"),
            Self::WithoutSkill => f.write_str("without_skill"),
        }
    }
}

/// One go at one eval.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// Its position in the plan's evals.
    pub eval: usize,
    pub arm: Arm,
    /// Counted from 1.
    pub number: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub seed: u64,
    /// `None` leaves it to the CLIs' defaults.
    pub jobs: Option<usize>,
    pub timeout_seconds: u64,
    pub junit: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub created: DateTime<Utc>,
    pub root: PathBuf,
    /// Where the scores go.
    pub file: PathBuf,
    pub purpose: Purpose,
    pub cast: Cast,
    pub settings: Settings,
    pub skills: Vec<Installed>,
    pub evals: Vec<Eval>,
    /// In the order in which they start.
    pub trials: Vec<Trial>,
    /// See [`Survey::fingerprint`].
    fingerprint: String,
}

impl Plan {
    pub fn new(
        project: &Project,
        survey: &Survey,
        purpose: Purpose,
        evals: Vec<Eval>,
        cast: Cast,
        settings: Settings,
    ) -> Result<Self> {
        for Eval { id, trials, required_passes, skill, .. } in &evals {
            let required = required_passes.unwrap_or_default();
            ensure!(
                required <= *trials,
                "the eval {id} needs {required} passes, so it cannot pass in {trials}; give --trials \
                 {required} or more"
            );
            ensure!(
                skill.is_some() || purpose == Purpose::Gate,
                r#"the eval {id} belongs to no skill; list it in a skill's "evals" in {}"#,
                project.file.display()
            );
        }
        let arms = match purpose {
            Purpose::Gate => vec![Arm::WithSkill],
            Purpose::Compare => vec![Arm::WithSkill, Arm::WithoutSkill],
        };
        let each_arm = evals.iter().fold(0, |sum, eval| eval.trials.saturating_add(sum));
        let calls = each_arm.saturating_mul(2 * arms.len());
        ensure!(
            calls <= CALL_LIMIT,
            "this run would make {calls} calls, and the limit is 2,000; lower --trials"
        );
        let mut trials = Vec::new();
        for arm in arms {
            for (eval, Eval { trials: count, .. }) in evals.iter().enumerate() {
                trials.extend((1..=*count).map(|number| Trial { eval, arm, number }));
            }
        }
        trials.shuffle(&mut ChaCha8Rng::seed_from_u64(settings.seed));
        Ok(Self {
            created: Utc::now(),
            root: project.root.clone(),
            file: project.file.clone(),
            skills: survey.skills.clone(),
            fingerprint: survey.fingerprint.clone(),
            purpose,
            cast,
            settings,
            evals,
            trials,
        })
    }

    pub fn skill_of(&self, eval: &Eval) -> Option<&Installed> {
        self.skills.iter().find(|it| Some(&it.skill.name) == eval.skill.as_ref())
    }

    /// The most calls that it can take, retries aside.
    pub fn most_calls(&self) -> usize {
        2 * self.trials.len()
    }

    /// What the agent is told. The arms differ only in the [briefing](Self::briefing).
    pub fn prompt(&self, trial: Trial) -> String {
        let eval = &self.evals[trial.eval];
        let mut prompt = format!(
            "Do this task in the current folder. No one can answer questions.\n\n{}\n",
            eval.task.trim()
        );
        if !eval.inputs.is_empty() {
            prompt += "\nIts input files:\n";
            prompt.extend(eval.inputs.iter().map(|input| format!("- {}\n", input.display())));
        }
        if trial.arm != Arm::WithoutSkill {
            prompt += &self.briefing(eval);
        }
        prompt
    }

    /// What comes with the skill.
    pub fn briefing(&self, eval: &Eval) -> String {
        let Some(Installed { folder, .. }) = self.skill_of(eval) else { return String::new() };
        format!("\nFirst read the skill in {}/SKILL.md, and follow it.\n", folder.display())
    }

    /// Whether it asks the same work of the same agent, on the same files.
    pub fn is_like(&self, other: &Self) -> bool {
        let work = |plan: &Self| {
            serde_json::json!([
                plan.file,
                plan.purpose,
                plan.cast.agent,
                plan.evals,
                plan.fingerprint
            ])
        };
        work(self) == work(other)
    }
}
