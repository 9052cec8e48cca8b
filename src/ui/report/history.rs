//! The results in RESULTS.md, and this run among them, as a chart.

use super::chart::{Chart, Labels, Measure, Point, Reading};
use crate::exam::{Run, Scored};
use crate::results::{Ledger, Recorded};
use crate::score::{Arm, Recall, Score};
use crate::stats;
use crate::text::count;

pub struct History {
    pub chart: Chart,
    /// What a reader must know to read it rightly.
    pub notes: Vec<String>,
}

/// What the chart needs of one arm, recorded or not.
struct Figures {
    arm: Arm,
    recall: Recall,
    false_alarms: usize,
    clean_diffs: usize,
    cases: usize,
}

impl History {
    /// `ledger` is `None` where it could not be read.
    pub fn new(run: &Run, scored: Option<&Scored>, ledger: Option<&Ledger>) -> Self {
        let entries = ledger.map_or(&[][..], |ledger| &ledger.entries);
        let adds_up = |recorded: &&Recorded| recorded.arms.iter().all(|arm| arm.adds_up);
        let sound: Vec<&Recorded> =
            ledger.iter().flat_map(|ledger| ledger.recorded()).filter(adds_up).collect();
        let candidate = run.plan.identity();
        let own =
            sound.iter().rposition(|block| block.run == run.id && block.candidate == candidate);

        let mut points = Vec::new();
        for (at, block) in sound.iter().enumerate() {
            // The parent is the older text, so it stands first.
            points.extend(block.arms.iter().rev().map(|arm| {
                let cases = arm.cases.iter().filter(|case| !case.is_deposit).count();
                let (recall, false_alarms, clean_diffs) =
                    (arm.recall, arm.false_alarms, arm.clean_diffs);
                let figures = Figures { arm: arm.arm, recall, false_alarms, clean_diffs, cases };
                let (series, when) = (block.candidate.to_string(), block.date.clone());
                figures.point(series, when, &arm.instructions, own == Some(at))
            }));
        }
        let unrecorded = scored.filter(|_| own.is_none());
        for result in unrecorded.iter().flat_map(|scored| scored.arms.iter().rev()) {
            let Score { arm, recall, false_alarms, clean_diffs, cases, .. } = result.score;
            let figures = Figures { arm, recall, false_alarms, clean_diffs, cases };
            let when = run.plan.created.date_naive().to_string();
            points.push(figures.point(
                candidate.to_string(),
                when,
                &result.instructions.hash,
                true,
            ));
        }

        let mut notes = vec![match (ledger, sound.len()) {
            (None, _) => "RESULTS.md could not be read, so no recorded result is shown.".into(),
            (_, 0) => "RESULTS.md holds no result to chart yet.".into(),
            (_, n) => format!("RESULTS.md holds {}.", count(n, "result")),
        }];
        let left_out = entries.len() - sound.len();
        notes.extend((left_out > 0).then(|| {
            format!("Left out, as freehand or not adding up: {}.", count(left_out, "block"))
        }));
        notes.extend(
            (unrecorded.is_some() && ledger.is_some())
                .then(|| "This run is not in it, and is drawn last.".into()),
        );
        notes.extend((sound.len() > usize::from(own.is_some())).then(|| {
            "Cases and instructions change between results, so read the trend with care.".into()
        }));

        let labels =
            Labels { series: "candidate", current: "this run", control: "parent arm of an A/B" };
        let measures = vec![
            Measure { name: "Recall", is_share: true },
            Measure { name: "False alarms per clean diff", is_share: false },
        ];
        Self { chart: Chart::new(labels, measures, points), notes }
    }
}

impl Figures {
    fn point(self, series: String, when: String, instructions: &str, is_current: bool) -> Point {
        let Self { arm, recall, false_alarms, clean_diffs, cases } = self;
        let readings = vec![
            Reading {
                value: (recall.planted > 0).then(|| recall.rate()),
                interval: Some(stats::wilson(recall.rate(), cases)),
                words: recall.to_string(),
            },
            Reading {
                value: (clean_diffs > 0).then(|| false_alarms as f64 / clean_diffs as f64),
                interval: None,
                words: format!("{false_alarms} on {clean_diffs}"),
            },
        ];
        let remark = format!("{}, instructions {instructions}", count(cases, "case"));
        Point { series, when, remark, readings, is_current, is_control: arm == Arm::Parent }
    }
}
