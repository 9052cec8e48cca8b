//! Reading one of our blocks back, case by case.

use foldhash::HashMap;

use super::{Identity, NAME_DELIMITERS};
use crate::cases::fields;
use crate::score::{Arm, Recall};
use crate::text;

#[derive(Debug, PartialEq)]
pub struct Recorded {
    pub date: String,
    pub candidate: Identity,
    pub run: String,
    pub is_sealed: bool,
    pub marks_in_bulk: usize,
    pub arms: Vec<RecordedArm>,
}

#[derive(Debug, PartialEq)]
pub struct RecordedArm {
    pub arm: Arm,
    /// The hash of its instructions.
    pub instructions: String,
    pub recall: Recall,
    pub false_alarms: usize,
    pub clean_diffs: usize,
    pub cases: Vec<CaseResult>,
    /// Whether the totals agree with the cases listed. An edited block that does not must not pass.
    pub adds_up: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct CaseResult {
    pub name: String,
    pub hash: String,
    pub misses: usize,
    pub false_alarms: usize,
    pub not_reviewed: usize,
    /// The run was not shown this case: it found it, on a twin.
    pub is_deposit: bool,
}

impl Recorded {
    /// `None` for a freehand block: one that does not say what was examined, by hash.
    pub fn read(block: &str) -> Option<Self> {
        let (heading, body) = block.split_once('\n')?;
        let (date, candidate) = read_heading(heading)?;
        let fields = Fields::new(body);
        let arms = match fields.get("Instructions (head)") {
            Some(_) => [(Arm::Head, " (head)"), (Arm::Parent, " (parent)")].as_slice(),
            None => &[(Arm::Head, "")],
        };
        let run = fields.get("Run").unwrap_or_default();
        let seal: Vec<String> =
            text::words(run).filter(|word| word == "sealed" || word == "not").collect();
        Some(Self {
            date,
            candidate,
            run: run.split_whitespace().next().unwrap_or_default().to_owned(),
            is_sealed: seal == ["sealed"],
            marks_in_bulk: fields.get("Marks").and_then(|marks| numbers(marks).nth(1)).unwrap_or(0),
            arms: arms.iter().map(|&(arm, label)| fields.arm(arm, label)).collect::<Option<_>>()?,
        })
    }
}

/// `## <date> · <vendor> · <model> · <effort>`, whatever remark a person has put before or after
/// that.
fn read_heading(heading: &str) -> Option<(String, Identity)> {
    let heading = text::unescape(heading, "").replace(['*', '`'], "");
    let words: Vec<&str> = heading.split_whitespace().collect();
    let parts =
        words.split(|word| !word.contains(char::is_alphanumeric)).filter(|part| !part.is_empty());
    let mut parts = parts.skip_while(|part| !part.iter().any(|word| super::has_year(word)));
    let date = parts.next()?.join(" ");
    let mut name = || Some(parts.next()?[0].trim_end_matches([',', ';', ':']));
    Some((date, Identity::new(name()?, name()?, name()?)))
}

/// A block's lines, with those that an editor wrapped joined again.
struct Fields(Vec<String>);

impl Fields {
    fn new(body: &str) -> Self {
        let mut lines: Vec<String> = Vec::new();
        for line in body.lines() {
            let is_wrapped =
                line.starts_with([' ', '\t']) && !line.trim_start().starts_with(['-', '*', '+']);
            match lines.last_mut() {
                Some(last) if is_wrapped && !last.is_empty() => last.extend([" ", line.trim()]),
                _ => lines.push(line.trim().to_owned()),
            }
        }
        Self(lines)
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find_map(|line| fields::value(line, name))
    }

    fn arm(&self, arm: Arm, label: &str) -> Option<RecordedArm> {
        let field = |name| self.get(&format!("{name}{label}"));
        let (_, instructions) = field("Instructions")?.rsplit_once('@')?;
        let instructions = text::words(instructions).next()?;
        let mut cases: Vec<CaseResult> =
            items(self.get("Cases")?).into_iter().map(Item::case).collect::<Option<_>>()?;

        let alarms = field("False alarms").unwrap_or_default();
        let alarmed = alarms.split_once('(').and_then(|(_, cases)| cases.rsplit_once(')'));
        let positions: HashMap<String, usize> =
            cases.iter().enumerate().map(|(at, case)| (case.name.clone(), at)).collect();
        let mut add = |list: Option<&str>, count: fn(&mut CaseResult) -> &mut usize| {
            items(list.unwrap_or_default()).iter().try_fold(0_usize, |total, item| {
                let count = count(&mut cases[*positions.get(&item.name)?]);
                *count = count.saturating_add(item.times);
                total.checked_add(item.times)
            })
        };
        let misses = add(field("Misses"), |case| &mut case.misses);
        let alarmed = add(alarmed.map(|(cases, _)| cases), |case| &mut case.false_alarms);
        let not_reviewed = add(field("Not reviewed"), |case| &mut case.not_reviewed);

        let pair = |text: &str| numbers(text).next().zip(numbers(text).nth(1));
        let (recall, alarms) = (field("Recall").and_then(pair), pair(alarms));
        let adds_up = recall.is_some_and(|(named, planted)| {
            planted >= cases.len() && misses.is_some() && planted.checked_sub(named) == misses
        }) && alarms.is_some_and(|(false_alarms, _)| Some(false_alarms) == alarmed)
            && not_reviewed.is_some()
            // A second list of cases is a later block that has lost its heading.
            && self.0.iter().filter_map(|line| fields::value(line, "Cases")).count() == 1;

        let deposited = self.get("Deposited").unwrap_or_default();
        let deposited =
            deposited.split_once(" displaced ").map_or(deposited, |(deposited, _)| deposited);
        let is_this_arms =
            |item: &Item| item.note.is_empty() || item.note.starts_with(&arm.to_string());
        let deposits = items(deposited).into_iter().filter(is_this_arms).filter_map(Item::case);
        cases.extend(deposits.map(|case| CaseResult { is_deposit: true, ..case }));

        let ((named, planted), (false_alarms, clean_diffs)) =
            (recall.unwrap_or_default(), alarms.unwrap_or_default());
        Some(RecordedArm {
            arm,
            instructions,
            recall: Recall { named, planted },
            false_alarms,
            clean_diffs,
            cases,
            adds_up,
        })
    }
}

fn numbers(text: &str) -> impl Iterator<Item = usize> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}

/// One entry of a list of cases: `name@hash ×times (note)`, where all but the name may be absent.
struct Item<'a> {
    name: String,
    hash: Option<String>,
    times: usize,
    note: &'a str,
}

impl<'a> Item<'a> {
    fn read(entry: &'a str) -> Self {
        let (mut name, mut hash, mut times, mut note) = (None, None, None, None);
        for (at, c) in bare(entry) {
            let part = match c {
                '@' => &mut hash,
                '×' => &mut times,
                '(' => &mut note,
                _ => continue,
            };
            name.get_or_insert(&entry[..at]);
            part.get_or_insert(&entry[at + c.len_utf8()..]);
        }
        let mut name = name.unwrap_or(entry).trim().to_owned();
        if name.contains('\\') {
            // Formatters escape underscores and stars of their own accord.
            name = text::unescape(&name.replace("\\_", "_").replace("\\*", "*"), NAME_DELIMITERS);
        }
        Self {
            name,
            hash: hash.and_then(|rest| text::words(rest).next()),
            times: times.and_then(|rest| numbers(rest).next()).unwrap_or(1),
            note: note.unwrap_or_default(),
        }
    }

    fn case(self) -> Option<CaseResult> {
        Some(CaseResult { name: self.name, hash: self.hash?, ..CaseResult::default() })
    }
}

fn items(list: &str) -> Vec<Item<'_>> {
    if list.is_empty() || list.eq_ignore_ascii_case("none") {
        return Vec::new();
    }
    let ends = bare(list).filter(|&(_, c)| c == ',').map(|(at, _)| at).chain([list.len()]);
    let mut start = 0;
    ends.map(|end| Item::read(&list[std::mem::replace(&mut start, end + 1)..end])).collect()
}

/// The characters of `text` that are neither escaped nor within brackets.
fn bare(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut is_escaped) = (0_usize, false);
    text.char_indices().filter(move |&(_, c)| {
        let is_bare = !is_escaped && depth == 0;
        match c {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_bare
    })
}
