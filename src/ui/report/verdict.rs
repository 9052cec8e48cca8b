//! What a run comes to, in the words that open its page.

use crate::exam::{Scored, Sheet, State};
use crate::score::{Comparison, Shift};
use crate::stats::SIGNIFICANT;
use crate::text::{self, count};
use crate::ui::run::{calls_so_far, open_marks};
use crate::ui::table::Tone;

pub struct Verdict {
    pub tone: Tone,
    pub headline: String,
    pub details: Vec<String>,
}

/// One measure of an A/B.
pub struct Change<'a> {
    pub measure: &'static str,
    pub shift: &'a Shift,
}

impl Verdict {
    pub fn new(sheet: &Sheet, scored: Option<&Scored>, state: State) -> Self {
        let run = sheet.run;
        let Some(Scored { arms, comparison, outcome }) = scored else {
            let (headline, mut details) = match state {
                State::Calling => ("still calling", vec![format!("Calls: {}.", calls_so_far(run))]),
                _ => ("still being marked", vec![format!("Open: {}", open_marks(sheet))]),
            };
            details.extend(run.stopped.iter().map(|why| format!("Stopped: {why}")));
            let hidden = "Which arm gave which reply stays hidden until every mark is in.";
            details.extend(run.plan.arms.parent.iter().map(|_| hidden.to_owned()));
            let headline = format!("No score yet: this run is {headline}.");
            return Self { tone: Tone::Open, headline, details };
        };
        let (tone, headline, mut details) = match comparison {
            Some(comparison) => {
                let changes = Change::both(comparison);
                let Comparison { recall, false_alarms } = comparison;
                let headline = format!(
                    "Head against parent: recall {}, false alarms {}.",
                    recall.conclusion, false_alarms.conclusion
                );
                // No line may end inside "p = 0.031".
                let headline = headline.replace(" = ", "\u{a0}=\u{a0}");
                (changes[0].tone().max(changes[1].tone()), headline, vec![outcome.clone()])
            }
            // A top-up without a fault does not settle the bar.
            None if run.plan.settings.is_top_up && arms[0].score.faults().is_empty() => {
                (Tone::Plain, outcome.clone(), Vec::new())
            }
            None => (Tone::good_if(arms[0].score.meets_bar), outcome.clone(), Vec::new()),
        };
        let block = run.recording.iter().flat_map(|recording| recording.block.lines());
        let recorded = block.filter_map(|line| line.strip_prefix("- Verdict: "));
        let own_words = recorded.filter(|words| words != outcome);
        details.extend(
            own_words.map(|words| format!("Recorded verdict: “{}”", text::unescape(words, ""))),
        );
        Self { tone, headline, details }
    }
}

impl<'a> Change<'a> {
    pub fn both(Comparison { recall, false_alarms }: &'a Comparison) -> [Self; 2] {
        [
            Self { measure: "Recall", shift: recall },
            Self { measure: "False alarms", shift: false_alarms },
        ]
    }

    pub fn tone(&self) -> Tone {
        self.shift.conclusion.is_better().map_or(Tone::Plain, Tone::good_if)
    }

    /// The sign-flip test, for someone who has not met it.
    pub fn in_plain_words(&self) -> String {
        let Shift { gained, lost, p, .. } = self.shift;
        if gained.is_empty() && lost.is_empty() {
            return "No case tells the two arms apart.".into();
        }
        let often = match p {
            ..0.001 => "fewer than 1 run in 1,000".into(),
            ..0.1 => format!("{:.1}% of runs", p * 100.0),
            _ => format!("{:.0}% of runs", p * 100.0),
        };
        let reading = match self.tone() {
            Tone::Plain => "That is too often to tell a real difference from chance",
            _ => "That is rare enough to take the difference as real",
        };
        format!(
            "Head did better on {} and worse on {}. Were both instructions equally good, {often} \
             would show a gap at least this wide. {reading} (the line is {}%).",
            count(gained.len(), "case"),
            lost.len(),
            SIGNIFICANT * 100.0
        )
    }
}
