//! A skill run's plan: all that was agreed at the bill.
//! Journals store it, so its fields are a format.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::cast::Cast;
use super::copy::{Installed, Survey};
use super::files::{Eval, Project};
use super::learning::Footing;
use super::order::{Order, Purpose, Settings};
use crate::runner;

/// One version of the skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arm {
    WithSkill,
    WithoutSkill,
    /// As the writer drafted it in this round.
    Draft(usize),
}

impl fmt::Display for Arm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::WithSkill => f.write_str("with_skill"),
            Self::WithoutSkill => f.write_str("without_skill"),
            Self::Draft(round) => write!(f, "draft_{round}"),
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
    /// For a run that revises.
    #[serde(default)]
    pub footing: Option<Footing>,
}

impl Plan {
    pub fn new(project: &Project, survey: &Survey, order: Order) -> Result<Self> {
        let Order { purpose, evals, cast, settings, .. } = order;
        for Eval { id, trials, required_passes, .. } in &evals {
            let required = required_passes.unwrap_or_default();
            ensure!(
                required <= *trials,
                "the eval {id} needs {required} passes, so it cannot pass in {trials}; give \
                 --trials {required} or more"
            );
        }
        let baseline = (purpose == Purpose::Compare).then_some(Arm::WithoutSkill);
        let drafts = (1..=purpose.rounds()).map(Arm::Draft);
        let arms: Vec<Arm> = [Arm::WithSkill].into_iter().chain(baseline).chain(drafts).collect();
        let each_arm = evals.iter().fold(0, |sum, eval| eval.trials.saturating_add(sum));
        let calls = each_arm.saturating_mul(2 * arms.len()).saturating_add(purpose.rounds());
        runner::ensure_within_limit(calls, "--trials")?;
        let mut trials = Vec::new();
        for arm in arms {
            for (eval, Eval { trials: count, .. }) in evals.iter().enumerate() {
                trials.extend((1..=*count).map(|number| Trial { eval, arm, number }));
            }
        }
        runner::shuffle(&mut trials, settings.seed);
        let revises = matches!(purpose, Purpose::Improve { .. });
        let footing = revises.then(|| Footing::of(project, &evals[0], survey)).transpose()?;
        Ok(Self {
            footing,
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

    /// The one skill of a run that revises or crystallizes.
    pub fn subject(&self) -> &Installed {
        &self.skills[0]
    }

    /// The project as it is now.
    pub fn project(&self) -> Result<Project> {
        Project::at(self.root.clone(), self.file.clone())
    }

    /// The most calls that it can take, retries aside.
    pub fn most_calls(&self) -> usize {
        2 * self.trials.len() + self.purpose.rounds()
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
        let (folder, rules) = (folder.display(), eval.rules.briefing());
        format!("\nFirst read the skill in {folder}/SKILL.md, and follow it.\n{rules}")
    }

    /// Whether it asks the same work of the same agent, on the same files.
    pub fn is_like(&self, other: &Self) -> bool {
        let work = |plan: &Self| serde_json::to_value((&plan.purpose, &plan.evals)).ok();
        (&self.file, &self.fingerprint) == (&other.file, &other.fingerprint)
            && self.cast.agent == other.cast.agent
            && work(self) == work(other)
    }
}
