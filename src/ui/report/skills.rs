//! How each skill stands, as a page.

use std::path::Path;

use anyhow::Result;
use askama::Template;

use super::chart::{Chart, Labels, Measure, Point, Reading};
use super::page;
use crate::disk;
use crate::skills::Arm;
use crate::skills::files::Dimension;
use crate::skills::status::{EvalStatus, Outing, SkillStatus, Status};
use crate::text::count;
use crate::ui::skills::learning::saving;
use crate::ui::skills::status::{comparison, outcome};
use crate::ui::skills::{change, score};

#[derive(Template)]
#[template(config = "src/ui/report/askama.toml", path = "skills.html")]
struct Report<'a> {
    project: String,
    status: &'a Status,
}

pub fn write(status: &Status, root: &Path, path: &Path) -> Result<()> {
    let project = disk::name(root).into_owned();
    page::write(&Report { project, status }, path)
}

impl Report<'_> {
    /// Its tone, and its words.
    fn verdict(&self) -> (&'static str, String) {
        let tones: Vec<&str> =
            self.status.skills.iter().flat_map(|it| &it.evals).map(tone).collect();
        let all = |tone| tones.iter().filter(|&&it| it == tone).count();
        let (passing, evals) = (all("good"), count(tones.len(), "eval"));
        match (all("bad"), tones.len() - passing) {
            _ if tones.is_empty() => ("plain", "There are no skill evals here.".into()),
            (0, 0) => ("good", format!("{passing} of {evals} passed when last run.")),
            (0, rest) => ("open", format!("{passing} of {evals} passed, with {rest} to run.")),
            (failing, _) => ("bad", format!("{failing} of {evals} failed when last run.")),
        }
    }
}

fn tone(eval: &EvalStatus) -> &'static str {
    match &eval.latest {
        None => "plain",
        Some(_) if eval.is_stale => "open",
        Some(latest) if latest.passed => "good",
        Some(_) => "bad",
    }
}

/// The latest score of one dimension, and whether it is the weakest.
fn cell(eval: &EvalStatus, dimension: &Dimension) -> (String, bool) {
    let latest = eval.latest.as_ref().and_then(|it| it.dimension_scores.0.get(dimension).copied());
    (score(latest), eval.weakest.as_ref().is_some_and(|it| it.dimension == *dimension))
}

fn chart(skill: &SkillStatus) -> Chart {
    let mut outings: Vec<(&str, &Outing)> = Vec::new();
    skill.evals.iter().for_each(|eval| outings.extend(eval.trend.iter().map(|it| (&*eval.id, it))));
    // A revision comes after its baseline, though both may be recorded in one second.
    let baseline = Some(Arm::WithSkill.to_string());
    outings.sort_by_cached_key(|(_, it)| {
        let as_of = it.as_of.map(|as_of| as_of.to_rfc3339()).or(it.timestamp.clone());
        (as_of, &it.run_id, it.arm != baseline)
    });
    let latest = outings.last().map(|(_, outing)| (&outing.run_id, &outing.arm));
    let point = |&(id, outing): &(&str, &Outing)| {
        let Outing { pass_count, trial_count, run_id, arm, .. } = outing;
        let rate = *pass_count as f64 / *trial_count as f64;
        let readings = [
            (outing.score, score(outing.score)),
            (Some(rate), format!("{pass_count}/{trial_count}")),
        ];
        Point {
            series: id.to_owned(),
            when: outing.day().unwrap_or("undated").to_owned(),
            remark: Vec::from_iter(outing.model.iter().chain(run_id).map(String::as_str))
                .join(", "),
            readings: readings
                .map(|(value, words)| Reading { value, interval: None, words })
                .into(),
            is_current: run_id.is_some() && latest == Some((run_id, arm)),
            is_control: false,
        }
    };
    let measures = ["Score", "Trials passed"].map(|name| Measure { name, is_share: true });
    let labels = Labels { series: "eval", current: "latest run", control: "" };
    Chart::new(labels, measures.into(), outings.iter().map(point).collect())
}
