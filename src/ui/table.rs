//! The one table: each case's defects, the line that names each, and the P0s and P1s on its twin.

use super::{Grid, item, terminal};
use crate::cases::{Case, Side};
use crate::exam::{Answer, DefectItem, Sheet};
use crate::score::{Arm, Fate, Mark, Recall};
use crate::text;

pub struct Table<'a> {
    sheet: &'a Sheet<'a>,
    /// Until every mark is in, an A/B does not say which arm is which.
    is_scored: bool,
    /// About four lines of a column.
    excerpt: usize,
}

impl<'a> Table<'a> {
    pub fn new(sheet: &'a Sheet<'a>, is_scored: bool) -> Self {
        Self { sheet, is_scored, excerpt: (terminal::width() - 16).max(40) }
    }

    pub fn grid(&self) -> Grid {
        let mut grid =
            Grid::new(&["Case", "Planted defect", "Matching line", "P0/P1 on\nthe twin"]).ruled();
        for of_case in self.sheet.defects.chunk_by(|a, b| a.case.name == b.case.name) {
            let case = of_case[0].case;
            for (at, defect) in case.defects.iter().enumerate() {
                let items: Vec<&DefectItem> =
                    of_case.iter().skip(at).step_by(case.defects.len()).collect();
                let (name, twin) =
                    if at == 0 { (case.name.clone(), self.twin(case)) } else { Default::default() };
                let what =
                    text::excerpt(&format!("{} {}", defect.severity, defect.what), self.excerpt);
                grid.add([name, what, self.matches(&items), twin]);
            }
        }
        grid.keep_whole(0, terminal::width() as u16 * 2 / 5);
        grid.keep_whole(3, 10);
        grid
    }

    /// One defect's items: one in each arm and trial.
    fn matches(&self, items: &[&DefectItem]) -> String {
        let cells: Vec<String> = match items {
            [item] => vec![self.single(item)],
            _ if self.is_scored => self.arms().map(|arm| self.summed(arm, items)).collect(),
            _ => items.iter().map(|item| self.single(item)).collect(),
        };
        cells.join("\n")
    }

    fn single(&self, item: &DefectItem) -> String {
        match (item.mark, self.is_scored) {
            (Some(mark), true) => self.line(item, mark),
            (Some(mark), false) => format!("{}={mark}: {}", item.id, self.line(item, mark)),
            (None, _) => match item.ranked().1 {
                Some(Mark::None) => format!("{} suggested: —", item.id),
                Some(mark) => format!("{} suggested {mark}: {}", item.id, self.line(item, mark)),
                None => format!("{} no suggestion: read the reply", item.id),
            },
        }
    }

    fn summed(&self, arm: Arm, items: &[&DefectItem]) -> String {
        let marked = || {
            items
                .iter()
                .filter(|item| item.call.arm == arm)
                .filter_map(|item| Some((*item, item.mark?)))
        };
        let fates: Vec<Fate> = marked().map(|(item, mark)| item.fate(mark)).collect();
        let Recall { named, planted } = Recall::of(&fates);
        let telling = marked().min_by_key(|(item, mark)| {
            (item.fate(*mark) != Fate::Named, item.fate(*mark) == Fate::Missed)
        });
        let line = telling.map(|(item, mark)| self.line(item, mark)).unwrap_or_default();
        let trials = if planted > 1 { format!("{named} of {planted}: ") } else { String::new() };
        format!("{}{trials}{line}", self.arm_label(arm))
    }

    fn line(&self, item: &DefectItem, mark: Mark) -> String {
        let fate = item.fate(mark);
        let quote = item
            .answer
            .script()
            .and_then(|script| script.quote(mark))
            .filter(|_| fate == Fate::Named);
        // The file and symbol are the defect's, and room is short: keep what the finding says of them.
        let said = |quote: String| match quote.splitn(3, " · ").collect::<Vec<_>>()[..] {
            [severity, .., what] if severity.len() == 2 => format!("{severity} {what}"),
            _ => quote,
        };
        match (quote.map(said), fate.remark()) {
            (Some(said), _) => text::excerpt(&said, self.excerpt),
            (None, Some(remark)) => format!("— ({remark})"),
            (None, None) => "—".into(),
        }
    }

    fn twin(&self, case: &Case) -> String {
        if case.twin.is_none() {
            return "no twin".into();
        }
        let cell = |arm: Option<Arm>| {
            let is_here = |call: &crate::exam::Call| {
                call.case == case.name
                    && call.diff == Side::Clean
                    && arm.is_none_or(|arm| arm == call.arm)
            };
            let alarms = self.sheet.alarms.iter().filter(|alarm| is_here(alarm.call));
            let mut lines: Vec<String> = alarms
                .map(|alarm| {
                    format!("{} {}", alarm.id, alarm.mark.map_or("open", item::alarm_mark))
                })
                .collect();
            if self
                .sheet
                .answers
                .iter()
                .any(|(call, answer)| is_here(call) && matches!(answer, Answer::FailedTwice(_)))
            {
                lines.push("failed twice".into());
            }
            if lines.is_empty() { "0".into() } else { lines.join("\n") }
        };
        match self.is_scored {
            true => self
                .arms()
                .map(|arm| self.arm_label(arm) + &cell(Some(arm)))
                .collect::<Vec<_>>()
                .join("\n"),
            false => cell(None),
        }
    }

    fn arms(&self) -> impl Iterator<Item = Arm> {
        self.sheet.run.plan.arms.iter().map(|(arm, _)| arm)
    }

    fn arm_label(&self, arm: Arm) -> String {
        if self.arms().count() > 1 { format!("{arm}: ") } else { String::new() }
    }
}
