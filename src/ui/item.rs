//! One defect or alarm in full, for marking it off a terminal.

use super::screen::hang;
use super::{Rows, terminal};
use crate::exam::{AlarmItem, Answer, Item, Numbered, Targets};
use crate::score::Mark;

/// The item, its ranked findings, and its reply with the line numbers that a mark can give.
pub fn in_full(item: &Item) -> String {
    let mut rows = Rows::new(format!("{} · {}", item.id(), item.case().name));
    match item {
        Item::Defect(defect) => {
            rows.add("Must name", defect.defect);
            if let Answer::FailedTwice(why) = defect.answer {
                rows.add("Failed twice", why);
            }
            let (ranked, suggestion) = defect.ranked(&mut Targets::default());
            for Numbered { number, finding } in ranked {
                rows.add(Mark::Finding(number), finding);
            }

            rows.add_all("Suggested", suggestion).add_all("No suggestion", defect.doubt());
        }
        Item::Alarm(alarm) => {
            let known = alarm.deposited_as.map(|case| format!("real: {case} holds this defect"));
            rows.add("On the clean twin", alarm_text(alarm)).add_all("Suggested", known);
        }
    }
    rows.add("Mark", item.mark().map_or("open".into(), |mark| mark.to_string()));
    format!("{rows}\n{}", numbered_reply(item, terminal::width()).join("\n"))
}

pub(super) fn numbered_reply(item: &Item, width: usize) -> Vec<String> {
    let lines = item.script().into_iter().flat_map(|script| script.reply.text.lines());
    lines
        .zip(1..)
        .flat_map(|(line, number)| {
            hang(&format!("{:>5}  ", format!("L{number}")), line, width, usize::MAX)
        })
        .collect()
}

pub(super) fn alarm_text(alarm: &AlarmItem) -> String {
    alarm.finding.map_or_else(|| alarm.text(), ToString::to_string)
}

/// An alarm's mark, or else what is suggested for it.
pub(super) fn alarm_standing(alarm: &AlarmItem) -> String {
    match (alarm.mark, alarm.deposited_as) {
        (Some(mark), _) => alarm_mark(mark).to_owned(),
        (None, Some(case)) => format!("suggested real, as in {case}"),
        (None, None) => "open".into(),
    }
}

pub(super) fn alarm_mark(mark: Mark) -> &'static str {
    match mark {
        Mark::False => "false",
        Mark::None => "no P0/P1",
        Mark::Real | Mark::Line(_) | Mark::Finding(_) => "real",
    }
}
