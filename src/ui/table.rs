//! The one table: each case's defects, the line that names each, and the P0s and P1s on its twin.

use std::collections::HashMap;

use super::{Grid, item, terminal};
use crate::cases::{Case, Defect, Side};
use crate::exam::{AlarmItem, Answer, Call, DefectItem, Sheet, Targets};
use crate::score::{Arm, Fate, ItemId, Mark, Recall};
use crate::text;

pub struct Table<'a> {
    sheet: &'a Sheet<'a>,
    /// Until every mark is in, an A/B does not say which arm is which.
    is_scored: bool,
    /// The most characters of a quotation.
    excerpt: usize,
    /// What stands for a defect that nothing names.
    unnamed: &'static str,
    /// For each open defect that has one.
    suggestions: HashMap<ItemId, Mark>,
}

/// A sheet's part for one case.
pub struct OfCase<'a> {
    pub case: &'a Case,
    pub answers: &'a [(&'a Call, Answer<'a>)],
    pub defects: &'a [DefectItem<'a>],
    pub alarms: Vec<&'a AlarmItem<'a>>,
}

/// One case's rows.
pub struct Group<'a> {
    pub case: &'a Case,
    pub defects: Vec<(&'a Defect, Vec<Entry>)>,
    pub twin: Vec<Entry>,
}

/// What a cell says of one arm, or of one item.
pub struct Entry {
    /// Only where there are two, and they may be told.
    pub arm: Option<Arm>,
    pub tone: Tone,
    pub text: String,
}

/// How something reflects on the candidate. The greatest speaks for a group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
    /// Not yet marked.
    Open,
}

impl Tone {
    pub fn good_if(is_good: bool) -> Self {
        if is_good { Self::Good } else { Self::Bad }
    }

    pub fn of_defect(item: &DefectItem) -> Self {
        item.mark.map_or(Self::Open, |mark| Self::good_if(item.fate(mark) == Fate::Named))
    }

    pub fn of_alarm(item: &AlarmItem) -> Self {
        item.mark.map_or(Self::Open, |mark| Self::good_if(mark != Mark::False))
    }

    /// Its class in a report's stylesheet.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Open => "open",
        }
    }
}

impl<'a> OfCase<'a> {
    pub fn all(sheet: &'a Sheet<'a>) -> impl Iterator<Item = Self> {
        let mut alarms: HashMap<&str, Vec<&AlarmItem>> = HashMap::new();
        for alarm in &sheet.alarms {
            alarms.entry(&alarm.case.name).or_default().push(alarm);
        }
        // Every case has a call and a defect, so the two lists keep in step.
        let answers = sheet.answers.chunk_by(|(a, _), (b, _)| a.case == b.case);
        let defects = sheet.defects.chunk_by(|a, b| a.case.name == b.case.name);
        answers.zip(defects).map(move |(answers, defects)| {
            let case = defects[0].case;
            Self { case, answers, defects, alarms: alarms.remove(&*case.name).unwrap_or_default() }
        })
    }
}

/// The table for a terminal.
pub fn grid(sheet: &Sheet, is_scored: bool) -> Grid {
    // About four lines of a column.
    let excerpt = (terminal::width() - 16).max(40);
    let table = Table::new(sheet, is_scored, excerpt, "—");
    let cell = |entries: &[Entry]| {
        let line = |Entry { arm, text, .. }: &Entry| match arm {
            Some(arm) => format!("{arm}: {text}"),
            None => text.clone(),
        };
        entries.iter().map(line).collect::<Vec<_>>().join("\n")
    };
    let mut grid =
        Grid::new(&["Case", "Planted defect", "Matching line", "P0/P1 on\nthe twin"]).ruled();
    for group in OfCase::all(sheet).map(|of_case| table.group(&of_case)) {
        let mut once = Some((group.case.name.clone(), cell(&group.twin)));
        for (defect, matches) in &group.defects {
            let (name, twin) = once.take().unwrap_or_default();
            let what = text::excerpt(&format!("{} {}", defect.severity, defect.what), excerpt);
            grid.add([name, what, cell(matches), twin]);
        }
    }
    grid.keep_whole(0, terminal::width() as u16 * 2 / 5);
    grid.keep_whole(3, 10);
    grid
}

impl<'a> Table<'a> {
    pub fn new(
        sheet: &'a Sheet<'a>,
        is_scored: bool,
        excerpt: usize,
        unnamed: &'static str,
    ) -> Self {
        let open = sheet.defects.iter().filter(|item| item.mark.is_none());
        let mut targets = Targets::default();
        let suggestions =
            open.filter_map(|item| Some((item.id, item.ranked(&mut targets).1?))).collect();
        Self { sheet, is_scored, excerpt, unnamed, suggestions }
    }

    pub fn group(&self, of_case: &OfCase<'a>) -> Group<'a> {
        let case = of_case.case;
        let row = |(at, defect)| {
            let items: Vec<&DefectItem> =
                of_case.defects.iter().skip(at).step_by(case.defects.len()).collect();
            (defect, self.matches(&items))
        };
        Group {
            case,
            defects: case.defects.iter().enumerate().map(row).collect(),
            twin: self.twin(of_case),
        }
    }

    pub fn suggestion(&self, item: &DefectItem) -> Option<Mark> {
        self.suggestions.get(&item.id).copied()
    }

    /// `arm`, if there are two and the marks are in.
    pub fn told(&self, arm: Arm) -> Option<Arm> {
        (self.is_scored && self.sheet.run.plan.arms.parent.is_some()).then_some(arm)
    }

    /// One defect's items: one in each arm and trial.
    fn matches(&self, items: &[&DefectItem]) -> Vec<Entry> {
        match self.is_scored {
            true => self.arms().map(|arm| self.summed(arm, items)).collect(),
            false => items.iter().map(|item| self.single(item)).collect(),
        }
    }

    fn single(&self, item: &DefectItem) -> Entry {
        let text = match (item.mark, self.suggestion(item)) {
            (Some(mark), _) => format!("{}={mark}: {}", item.id, self.line(item, mark)),
            (_, Some(Mark::None)) => format!("{} suggested: {}", item.id, self.unnamed),
            (_, Some(mark)) => format!("{} suggested {mark}: {}", item.id, self.line(item, mark)),
            (None, None) => format!("{} no suggestion: read the reply", item.id),
        };
        Entry { arm: None, tone: Tone::of_defect(item), text }
    }

    fn summed(&self, arm: Arm, items: &[&DefectItem]) -> Entry {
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
        Entry { arm: self.told(arm), tone: Tone::good_if(named == planted), text: trials + &line }
    }

    fn line(&self, item: &DefectItem, mark: Mark) -> String {
        let fate = item.fate(mark);
        let quote = item
            .answer
            .script()
            .and_then(|script| script.quote(mark))
            .filter(|_| fate == Fate::Named);
        // The file and symbol are the defect's, and room is short: keep what the finding says of
        // them.
        let said = |quote: String| match quote.splitn(3, " · ").collect::<Vec<_>>()[..] {
            [severity, .., what] if severity.len() == 2 => format!("{severity} {what}"),
            _ => quote,
        };
        match quote.map(said) {
            Some(said) => text::excerpt(&said, self.excerpt),
            None => self.miss(fate),
        }
    }

    pub fn miss(&self, fate: Fate) -> String {
        let remark = fate.remark().map(|remark| format!("\n{remark}"));
        format!("{}{}", self.unnamed, remark.unwrap_or_default())
    }

    fn twin(&self, OfCase { case, answers, alarms, .. }: &OfCase) -> Vec<Entry> {
        if case.twin.is_none() {
            return vec![Entry { arm: None, tone: Tone::Plain, text: "no twin".into() }];
        }
        let entry = |arm: Option<Arm>| {
            let is_here =
                |call: &Call| call.diff == Side::Clean && arm.is_none_or(|arm| arm == call.arm);
            let alarms = alarms.iter().filter(|alarm| is_here(alarm.call)).map(|alarm| {
                let mark = alarm.mark.map_or("open", item::alarm_mark);
                (Tone::of_alarm(alarm), format!("{} {mark}", alarm.id))
            });
            let failure = answers
                .iter()
                .find(|(call, answer)| is_here(call) && matches!(answer, Answer::FailedTwice(_)))
                .map(|_| (Tone::Bad, "failed twice".to_owned()));
            let (tones, lines): (Vec<Tone>, Vec<String>) = alarms.chain(failure).unzip();
            Entry {
                arm: arm.and_then(|arm| self.told(arm)),
                tone: tones.into_iter().max().unwrap_or(Tone::Good),
                text: if lines.is_empty() { "0".into() } else { lines.join("\n") },
            }
        };
        match self.is_scored {
            true => self.arms().map(|arm| entry(Some(arm))).collect(),
            false => vec![entry(None)],
        }
    }

    fn arms(&self) -> impl Iterator<Item = Arm> {
        self.sheet.run.plan.arms.iter().map(|(arm, _)| arm)
    }
}
