//! What the marking screen shows of one item.

use console::style;

use crate::cases::diff;
use crate::exam::{AlarmItem, DefectItem, Item, Numbered, Targets};
use crate::score::{Fate, Mark};
use crate::text::{self, count};
use crate::ui::screen::hang;
use crate::ui::{hunk, item};

pub struct View<'a> {
    pub item: Item<'a>,
    pub complaint: Option<&'static str>,
    heading: String,
    ranked: Vec<Numbered<'a>>,
    suggestion: Option<Mark>,
    /// The findings on the screen, by their place in `ranked`.
    page: std::ops::Range<usize>,
}

impl<'a> View<'a> {
    pub fn new(item: Item<'a>, position: usize, total: usize, open: usize) -> Self {
        let (ranked, suggestion) = match &item {
            Item::Defect(defect) => defect.ranked(&mut Targets::default()),
            Item::Alarm(alarm) => (Vec::new(), alarm.suggestion()),
        };
        let heading = format!(
            "Item {position} of {total} ({open} open) · {} · {}",
            item.id(),
            item.case().name
        );
        Self { item, complaint: None, heading, ranked, suggestion, page: 0..0 }
    }

    /// What Enter gives: the mark that the item has, else the suggestion.
    pub fn offered(&self) -> Option<Mark> {
        self.item.mark().or(self.suggestion)
    }

    /// The finding on the screen beside `digit`.
    pub fn finding(&self, digit: char) -> Option<Mark> {
        let at = self.page.clone().nth(digit.to_digit(10)?.checked_sub(1)? as usize)?;
        Some(Mark::Finding(self.ranked[at].number))
    }

    pub fn turn_page(&mut self) {
        let start = if self.page.end < self.ranked.len() { self.page.end } else { 0 };
        self.page = start..start;
    }

    pub fn takes_a_line(&self) -> bool {
        !matches!(self.item, Item::Alarm(AlarmItem { finding: Some(_), .. }))
    }

    pub fn body(&mut self, rows: usize, width: usize) -> Vec<String> {
        let mut lines = vec![
            style(text::excerpt(&self.heading, width)).for_stderr().bold().to_string(),
            String::new(),
        ];
        let reach = (rows / 9).clamp(1, 6);
        match self.item {
            Item::Defect(defect) => self.defect(&defect, &mut lines, (rows, width, reach)),
            Item::Alarm(alarm) => Self::alarm(&alarm, &mut lines, (rows, width, reach)),
        }
        lines
    }

    fn defect(
        &mut self,
        item: &DefectItem,
        lines: &mut Vec<String>,
        (rows, width, reach): (usize, usize, usize),
    ) {
        let defect = item.defect.to_string();
        lines.extend(hang(&label("Must name"), &defect, width, 4));
        lines.push(String::new());
        lines.extend(hunk::excerpt(item.case, item.call.diff, &defect, reach, width));
        lines.push(String::new());
        if let Some(doubt) = item.doubt() {
            lines.extend(hang(&label("Read it"), &doubt.to_string(), width, 2));
        }
        if self.ranked.is_empty() {
            let reply = item.answer.script().map_or("", |script| script.reply.text.trim());
            lines.push(label("No findings. The reply:"));
            lines.extend(hang("  ", reply, width, rows.saturating_sub(lines.len()).max(1)));
            return;
        }

        let title = lines.len();
        lines.push(String::new());
        self.page.end = self.page.start;
        for (Numbered { number, finding }, key) in self.ranked[self.page.start..].iter().zip(1..=9)
        {
            let is_offered = self.offered() == Some(Mark::Finding(*number));
            let lead = format!(
                "{} {} {} ",
                if is_offered { "▶" } else { " " },
                style(key).for_stderr().bold().yellow(),
                finding.severity
            );
            let entry = hang(&lead, &finding.text, width, if key == 1 { 4 } else { 2 });
            if key > 1 && lines.len() + entry.len() > rows {
                break;
            }
            lines.extend(entry);
            self.page.end += 1;
        }
        lines[title] = label(&match (self.page.len(), self.ranked.len()) {
            (shown, all) if shown == all => {
                format!("Which finding names it? {}, likeliest first", count(all, "finding"))
            }
            (_, all) => format!(
                "Which finding names it? {} to {} of {all}, likeliest first (m for more)",
                self.page.start + 1,
                self.page.end
            ),
        });
    }

    fn alarm(
        item: &AlarmItem,
        lines: &mut Vec<String>,
        (rows, width, reach): (usize, usize, usize),
    ) {
        let said = item::alarm_text(item);
        lines.extend(hang(&label("On the clean twin"), &said, width, 6));
        if let Some(case) = item.deposited_as {
            lines.extend(hang(
                &label("Known"),
                &format!("{case} holds this defect, so it makes no second case."),
                width,
                2,
            ));
        }
        lines.push(String::new());
        let more = match (item.finding, item.script.unlisted()) {
            (Some(finding), _) => {
                lines.extend(hunk::excerpt(item.case, item.call.diff, &said, reach + 1, width));
                lines.push(String::new());
                finding.detail.clone()
            }
            (None, []) => item.script.reply.text.clone(),
            (None, unlisted) => unlisted.iter().map(|finding| format!("{finding}\n")).collect(),
        };
        if !more.trim().is_empty() {
            lines.extend(hang("  ", more.trim(), width, rows.saturating_sub(lines.len()).max(1)));
        }
    }

    pub fn footer(&self, width: usize) -> Vec<String> {
        let verb = if self.item.mark().is_some() { "keep" } else { "accept" };
        let offer = self.offered().map(|mark| format!("{verb}: {}", self.meaning(mark)));
        let enter: Vec<(&str, &str)> =
            offer.iter().map(|offer| ("enter", offer.as_str())).collect();
        let line = [("l", "a line of the reply")].into_iter().filter(|_| self.takes_a_line());
        let marks: Vec<(&str, &str)> = match self.item {
            Item::Defect(_) => {
                let pick = [("1-9", "that finding names it")]
                    .into_iter()
                    .filter(|_| !self.ranked.is_empty());
                pick.chain([("n", "none does")]).chain(line).collect()
            }
            Item::Alarm(_) => [("f", "false alarm"), ("t", "real defect"), ("n", "no P0/P1 here")]
                .into_iter()
                .chain(line)
                .collect(),
        };
        let moves =
            [("r", "reply"), ("d", "diff"), ("b", "back"), ("s", "skip"), ("q", "save and quit")];

        let mut lines = vec![
            self.complaint
                .map(|complaint| style(complaint).for_stderr().red().to_string())
                .unwrap_or_default(),
        ];
        for keys in [&enter[..], &marks, &moves].into_iter().filter(|keys| !keys.is_empty()) {
            let mut line = String::new();
            for (key, meaning) in keys {
                let entry = format!("  {} {meaning}", style(key).for_stderr().bold().yellow());
                if console::measure_text_width(&format!("{line}{entry}")) >= width
                    && !line.is_empty()
                {
                    lines.push(std::mem::take(&mut line));
                }
                line += &entry;
            }
            lines.push(line);
        }
        lines
    }

    /// What `mark` would come to.
    fn meaning(&self, mark: Mark) -> String {
        let Item::Defect(defect) = &self.item else { return item::alarm_mark(mark).to_owned() };
        let source = match (
            mark,
            self.ranked.iter().position(|found| mark == Mark::Finding(found.number)),
        ) {
            (_, Some(at)) if self.page.start == 0 && at < 9 => format!("finding {}", at + 1),
            (Mark::Line(number), _) => format!("line {number}"),
            (_, Some(_)) => "the finding at ▶".into(),
            _ => "no finding".into(),
        };
        match defect.fate(mark) {
            Fate::Named => format!("{source} names it"),
            Fate::RatedLow(severity) => format!("{source} names it, but at {severity} (a miss)"),
            Fate::Missed | Fate::FailedTwice => format!("{source} names it (a miss)"),
        }
    }

    /// All that the candidate saw of the case.
    pub fn paper(&self, width: usize) -> Vec<String> {
        let Some(paper) = self.item.case().paper(self.item.call().diff) else { return Vec::new() };
        let mut lines = hang("", paper.context, width, usize::MAX);
        lines.push(String::new());
        for line in diff::lines(paper.diff) {
            lines.extend(
                hang("", line.text, width, usize::MAX)
                    .into_iter()
                    .map(|piece| hunk::coloured(&line, piece).to_string()),
            );
        }
        lines
    }
}

fn label(words: &str) -> String {
    format!("{}  ", style(words).for_stderr().cyan())
}
