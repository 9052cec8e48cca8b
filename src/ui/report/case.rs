//! One case, opened: what the candidate saw, and each of its replies with the marks on it.

use std::collections::HashMap;

use pulldown_cmark::{Event, Parser};

use super::diff::Diff;
use super::listing::{Listing, REACH, Row};
use crate::cases::{Case, Side};
use crate::exam::{AlarmItem, Answer, Call, DefectItem};
use crate::score::{Arm, Bar, Fate, Mark};
use crate::text;
use crate::ui::item;
use crate::ui::table::{Entry, OfCase, Table, Tone};

/// With more replies than this to one diff, only the first starts open.
const OPEN_REPLIES: usize = 2;

pub struct Opened<'a> {
    pub case: &'a Case,
    pub diff: Diff<'a>,
    /// Under a heading for each diff.
    pub replies: Vec<(&'static str, Vec<Reply<'a>>)>,
    /// For each arm that may be told, or else for all: such as "1 defect missed, 1 false alarm".
    pub gists: Vec<Entry>,
}

pub struct Reply<'a> {
    pub arm: Option<Arm>,
    pub label: String,
    pub notes: Vec<Note>,
    pub latency: Option<String>,
    pub is_open: bool,
    /// Or why there is none.
    pub text: Result<Listing<'a>, String>,
}

/// What became of one defect or alarm in a reply.
pub struct Note {
    pub tone: Tone,
    pub words: String,
    /// The line of the reply that it rests on.
    line: Option<usize>,
}

impl<'a> Opened<'a> {
    /// There is no `table` while calls are open: until then, ids can still move.
    pub fn new(of_case: &OfCase<'a>, table: Option<&Table>, trials: usize) -> Self {
        let mut notes: HashMap<&Call, Vec<Note>> = HashMap::new();
        if let Some(table) = table {
            let defects = of_case.defects.iter().map(|item| (item.call, defect_note(item, table)));
            let alarms = of_case.alarms.iter().map(|item| (item.call, alarm_note(item)));
            defects
                .chain(alarms)
                .for_each(|(call, note)| notes.entry(call).or_default().push(note));
        }
        let mut replies = Vec::new();
        for answers in of_case.answers.chunk_by(|(a, _), (b, _)| a.diff == b.diff) {
            let reply = |&(call, answer): &(&Call, Answer<'a>)| {
                let mut notes = notes.remove(call).unwrap_or_default();
                if call.diff == Side::Clean && notes.is_empty() && table.is_some() {
                    notes.push(twin_note(answer));
                }
                let label =
                    if trials > 1 { format!("Trial {}", call.trial) } else { "Reply".into() };
                Reply::new(table.and_then(|table| table.told(call.arm)), label, answer, notes)
            };
            let mut to_diff: Vec<Reply> = answers.iter().map(reply).collect();
            // Arms that are not told stay shuffled.
            to_diff.sort_by_key(|reply| reply.arm);
            let open = if to_diff.len() > OPEN_REPLIES { 1 } else { OPEN_REPLIES };
            to_diff.iter_mut().take(open).for_each(|reply| reply.is_open = true);
            let heading = match answers[0].0.diff {
                Side::Planted => "On the planted diff",
                Side::Clean => "On the clean twin",
            };
            replies.push((heading, to_diff));
        }
        let mut arms: Vec<_> = replies[0].1.iter().map(|reply| reply.arm).collect();
        arms.dedup();
        let gist = |arm| if table.is_some() { gist(of_case, arm) } else { progress(of_case) };
        let gists = arms.into_iter().map(gist).collect();
        Self { case: of_case.case, diff: Diff::new(of_case.case), replies, gists }
    }

    /// The context with its paragraphs' lines joined, so that they wrap to the page.
    pub fn context(&self) -> String {
        let (context, mut flowed, mut taken) = (&self.case.context, String::new(), 0);
        for (event, at) in Parser::new(context).into_offset_iter() {
            if event == Event::SoftBreak {
                flowed.extend([context[taken..at.start].trim_start(), " "]);
                taken = at.end;
            }
        }
        flowed + context[taken..].trim_start()
    }
}

impl<'a> Reply<'a> {
    fn new(arm: Option<Arm>, label: String, answer: Answer<'a>, notes: Vec<Note>) -> Self {
        let text = match answer {
            Answer::Awaited => Err("No reply yet.".into()),
            Answer::FailedTwice(why) => Err(format!("The call failed twice: {why}")),
            Answer::Script(script) => Ok(highlighted(&script.reply.text, &notes)),
        };
        let latency = answer.script().map(|script| text::seconds(script.reply.latency_ms));
        Self { arm, label, notes, latency, is_open: false, text }
    }
}

fn highlighted<'a>(reply: &'a str, notes: &[Note]) -> Listing<'a> {
    let row = |(text, number)| Row { text, number: Some(number), ..Row::default() };
    let mut rows: Vec<Row> = reply.lines().zip(1..).map(row).collect();
    for note in notes {
        if let Some(row) = note.line.and_then(|line| rows.get_mut(line.checked_sub(1)?)) {
            row.tag.extend([if row.tag.is_empty() { "" } else { " · " }, &note.words]);
            row.class = note.tone.name();
        }
    }
    // A reply opens with its gist, and closes with its findings.
    rows.iter_mut().take(REACH).for_each(|row| row.is_kept = true);
    rows.iter_mut().rev().take(REACH).for_each(|row| row.is_kept = true);
    Listing::new(rows)
}

fn defect_note(item: &DefectItem, table: &Table) -> Note {
    let offered = item.mark.or(table.suggestion(item));
    let fate = offered.map(|mark| match item.fate(mark) {
        Fate::Named => "named".into(),
        fate => table.miss(fate),
    });
    let words = match (fate, item.mark) {
        (Some(fate), Some(_)) => format!("{} {fate}", item.id),
        (Some(fate), None) => format!("{} suggested: {fate}", item.id),
        (None, _) => format!("{} no suggestion", item.id),
    };
    let line = match offered.zip(item.answer.script()) {
        Some((Mark::Line(line), _)) => Some(line),
        Some((mark, script)) => script.finding(mark).map(|finding| finding.line),
        None => None,
    };
    Note { tone: Tone::of_defect(item), words, line }
}

fn alarm_note(item: &AlarmItem) -> Note {
    let line = match item.mark {
        Some(Mark::Line(line)) => Some(line),
        _ => item.finding.map(|finding| finding.line),
    };
    let words = format!("{} {}", item.id, item::alarm_standing(item));
    Note { tone: Tone::of_alarm(item), words, line }
}

/// For a call on the twin that has no item.
fn twin_note(answer: Answer) -> Note {
    let is_reviewed = answer.script().is_some();
    let words = if is_reviewed { "no alarm" } else { "not reviewed" };
    Note { tone: Tone::good_if(is_reviewed), words: words.into(), line: None }
}

fn gist(OfCase { answers, defects, alarms, .. }: &OfCase, arm: Option<Arm>) -> Entry {
    let is_here = |call: &Call| arm.is_none_or(|arm| arm == call.arm);
    let defects = defects.iter().filter(|item| is_here(item.call)).map(Tone::of_defect);
    let alarms = alarms.iter().filter(|item| is_here(item.call)).map(|item| Tone::of_alarm(item));
    if defects.clone().chain(alarms.clone()).any(|tone| tone == Tone::Open) {
        return Entry { arm, tone: Tone::Open, text: "to be marked".into() };
    }
    let twins = answers.iter().filter(|(call, _)| is_here(call) && call.diff == Side::Clean);
    let bar = Bar {
        misses: defects.filter(|&tone| tone == Tone::Bad).count(),
        false_alarms: alarms.filter(|&tone| tone == Tone::Bad).count(),
        not_reviewed: twins.filter(|(_, answer)| answer.script().is_none()).count(),
        ..Bar::default()
    };
    match bar.faults().as_slice() {
        [] => Entry { arm, tone: Tone::Good, text: "named".into() },
        faults => Entry { arm, tone: Tone::Bad, text: faults.join(", ") },
    }
}

fn progress(OfCase { answers, .. }: &OfCase) -> Entry {
    let finished = answers.iter().filter(|(_, answer)| !matches!(answer, Answer::Awaited));
    let text = format!("{} of {} calls finished", finished.count(), answers.len());
    Entry { arm: None, tone: Tone::Plain, text }
}
