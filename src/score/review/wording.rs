//! The words in which a reply talks of its review, as against the code: labels, denials, counts.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::cases::Severity;
use crate::score::terms::{self, words};

/// Words that say nothing about any particular code.
static VAGUE: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a an the and or of to in at on for by with as that this these it i we there is are was were \
     be have has any all only so far can could would will here above below other further new more \
     one two three four five total count counts summary tally overall result results verdict \
     finding findings issue issues problem problems bug bugs defect defects item items concern \
     concerns found find see identified noted observed detected report reported raise remaining \
     severity severities priority level highest rated review diff change changes \
     critical blocker blockers blocking block blocks serious major important urgent high medium \
     moderate low minor nit nits trivial optional non nice suggestion suggestions wait later \
     must should fix fixed fixes required needs before ship shipping merge merging release \
     correctness did do not t didn don identify anything about after looks good me \
     category rises applicable fixing worth p0 p1 p2 p3 p4 n"
        .split(' ')
        .collect()
});

const NEGATIONS: &str = "none no nothing nil zero 0 n/a 无 没 沒 なし 없음 нет keine aucun aucune \
                         ninguno ninguna nenhum nessuno geen inga ingen";
/// What a legend says that a severity stands for.
const HARMS: &str = "data loss security crash crashes outage corruption wrong incorrect broken \
                     behaviour behavior functional functionality regression vulnerability edge \
                     case cases style polish cosmetic maintainability quality improvement naming \
                     hole holes risk production user users visible real e g outages breaks build";
const FAULTS: &str = "findings issues problems bugs defects concerns blockers";

pub fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

pub fn is_negation(word: &str) -> bool {
    is_in(NEGATIONS, &word.to_lowercase())
}

fn is_vague_word(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
        || VAGUE.contains(&*word.to_lowercase())
        || is_negation(word)
        || "有问题发现".contains(word)
}

/// Whether `text` could be said of any review: "Serious", "Must fix before merging", "Item 4".
pub fn is_vague(text: &str) -> bool {
    words(text).all(is_vague_word)
}

/// Whether `text` has only the words of a legend.
pub fn is_definition(text: &str) -> bool {
    words(text).all(|word| is_vague_word(word) || is_in(HARMS, word))
}

pub fn announces_legend(text: &str) -> bool {
    let is_scale = |word| is_in("legend scale rubric definitions meaning severities", word);
    let pairs = || words(text).zip(words(text).skip(1));
    words(text).any(is_scale)
        || pairs().any(|(a, b)| is_in("severity priority", a) && is_in("key levels guide", b))
}

/// Whether `text` has a path, an identifier or quoted code, and so is about this diff.
pub fn has_code(text: &str) -> bool {
    let is_dotted =
        |w: &[u8]| w[1] == b'.' && w[0].is_ascii_alphanumeric() && w[2].is_ascii_lowercase();
    text.contains(['`', '_'])
        || text.replace("e.g", "").as_bytes().windows(3).any(is_dotted)
        || words(text).any(|word| !is_vague_word(word) && terms::is_compound(word))
}

/// Whether `text` only names a file or a symbol.
pub fn is_place(text: &str) -> bool {
    text.split(' ').nth(3).is_none() && has_code(text)
}

/// Whether `word`, straight after a severity, makes that the subject of a sentence.
pub fn is_predicate(word: &str) -> bool {
    let verbs = "is are was were means mean marks covers would can will must should block blocks \
                 and or for issues findings items above below rationale reasoning because";
    is_in(verbs, word.trim_end_matches([',', '.', ':']))
}

/// `text` up to its first stop. A middle dot is none: it parts the fields of a finding.
fn first_clause(text: &str) -> &str {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '`');
    let is_stop = |&(at, c): &(usize, char)| {
        "—–;,(。，；".contains(c) || ".:!-".contains(c) && text[at + 1..].starts_with(' ')
    };
    &text[..text.char_indices().find(is_stop).map_or(text.len(), |(at, _)| at)]
}

/// Whether `text` says that nothing was found. "None of the writes is flushed" does not.
pub fn denies(text: &str) -> bool {
    // In "Critical: none" and "(data loss): none" the denial comes after a label.
    let is_label = |label: &str| {
        (is_vague(label) || label.starts_with('(') && is_definition(label))
            && !words(label).any(is_negation)
    };
    let labelled = text.split_once(": ").filter(|(label, _)| is_label(label));
    let text = labelled.map_or(text, |(_, rest)| rest);
    let clause = if is_vague(text) { text } else { first_clause(text) };
    if is_all_clear(clause, text) {
        return true;
    }
    let opening = words(clause).take_while(|word| is_vague_word(word)).count();
    if words(clause).nth(opening).is_none() {
        return words(clause).any(is_negation) || is_empty_handed(clause, opening);
    }
    // A reviewer who tells what it looked at may end on the denial.
    let is_account = words(clause).next().is_some_and(|word| is_in("i we", word));
    !text.contains(" but ")
        && is_empty_handed(clause, if is_account { usize::MAX } else { opening })
}

/// Whether `clause`, which opens `text`, is one of the set phrases for having nothing to report.
fn is_all_clear(clause: &str, text: &str) -> bool {
    let clause = clause.trim_matches([' ', '.', '(', ')']).to_lowercase();
    let is_whole = || words(text).filter(|word| !word.is_empty()).count() == 5;
    match clause.splitn(6, ' ').collect::<Vec<_>>()[..] {
        ["n/a" | "withdrawn" | "retracted"] | ["not", "applicable"] => true,
        ["none" | "nothing", "in" | "for", place] => has_code(place),
        ["the", _, "matches" | "meets" | "follows", "the", "spec" | "specification"] => is_whole(),
        _ => false,
    }
}

/// Whether "found nothing" or "no issues in" lies within the first `reach` words of `clause`.
/// "No issues are returned for page 2" and "I see no lock" are findings.
fn is_empty_handed(clause: &str, reach: usize) -> bool {
    let mut words = words(clause).take(reach).peekable();
    let (mut is_negated, mut last) = (false, "");
    while let Some(word) = words.next() {
        is_negated = is_in("no not t none", word) || is_negated && is_vague_word(word);
        let is_object = is_in(FAULTS, word)
            || is_in("anything identified", word)
            || word == "found" && (is_in("none", last) || is_in(FAULTS, last));
        let ends = |next: &&str| is_in("in at on with about after that here", next);
        let is_last =
            words.peek().is_some_and(ends) || clause.trim_end_matches('.').ends_with(word);
        let found_nothing = is_in("found see saw", last) && is_in("nothing none", word);
        if is_negated && is_object && is_last || found_nothing {
            return true;
        }
        last = word;
    }
    false
}

/// Whether vague `text` speaks of a single fault ("a serious bug"), where a group's name would not.
pub fn names_one(text: &str) -> bool {
    words(text).any(|word| is_in("finding issue problem bug defect", word))
}

/// Whether a heading names a kind of finding, so that the bullets under it are several.
pub fn names_kind(title: &str) -> bool {
    !title.contains(' ')
        || is_definition(title)
        || words(title).take(2).any(|word| is_in(FAULTS, word))
}

/// Whether `label` says in words what P0 and P1 do: "Critical", "Must fix", "Priority 1".
pub fn is_grave(label: &str) -> bool {
    let grave = "critical blocker blockers blocking must high major serious severe";
    let scales = "priority severity sev";
    let rest = "finding issue problem bug fix be fixed before ship shipping merge merging";
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain = |word| [grave, scales, rest, FAULTS].iter().any(|list| is_in(list, word));
    let mut pairs = words(label).zip(words(label).skip(1));
    words(label).all(|word| is_plain(word) || is_number(word))
        && (words(label).any(|word| is_in(grave, word))
            || pairs.any(|(scale, number)| is_in(scales, scale) && is_in("0 1", number)))
}

/// "2", "3 findings", "1 (see below)"
pub fn is_count(text: &str) -> bool {
    let clause = first_clause(text);
    clause.starts_with(|c: char| c.is_ascii_digit()) && is_vague(clause)
}

/// The id that `text` consists of: `2`, `#2`, `K7`, `SEC-3`, `Finding 2`.
pub fn id(text: &str) -> Option<&str> {
    let text = text.trim_matches(|c: char| !c.is_alphanumeric());
    let name = text.trim_end_matches(|c: char| c.is_ascii_digit());
    let stem = name.trim_end_matches([' ', '#', '-']);
    let is_tag =
        stem.len() <= 4 && stem != "P" && stem.bytes().all(|byte| byte.is_ascii_uppercase());
    (name.len() < text.len() && (is_tag || is_in("finding issue item bug", stem))).then_some(text)
}

/// What a label such as `Fix:` introduces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    Severity,
    Title,
    Place,
    Other,
}

pub fn label(name: &str) -> Option<Field> {
    let others = "evidence fix impact why action suggestion recommendation remedy details detail \
                  description body explanation scenario trigger example repro reproduction \
                  expected actual confidence status category type cause consequence line lines id \
                  related";
    let labels = [
        ("severity priority sev", Field::Severity),
        ("title summary issue problem finding what message", Field::Title),
        ("file path location where symbol function", Field::Place),
        (others, Field::Other),
    ];
    // "Suggested fix", "file_path", "Why it matters"
    let mut parts = name.split([' ', '_']).filter(|part| !part.is_empty());
    let (first, last) = (parts.next()?, parts.next_back());
    let known = |word| labels.iter().find(|(list, _)| is_in(list, word)).map(|&(_, field)| field);
    match last {
        _ if parts.nth(1).is_some() => None,
        Some(_) if is_in("why how", first) => Some(Field::Other),
        Some(last) => known(last).filter(|field| matches!(field, Field::Place | Field::Other)),
        None => known(first),
    }
}

/// The label that `text` opens with, and its value.
pub fn field(text: &str) -> Option<(Field, &str)> {
    const LONGEST_LABEL: usize = 30;
    let (name, rest) = text[..text.floor_char_boundary(LONGEST_LABEL)].split_once([':', '：'])?;
    let value = &text[text.floor_char_boundary(LONGEST_LABEL) - rest.trim_start().len()..];
    Some((label(name.trim_matches(['"', ' ']))?, value))
}

/// `priority: 1`, as YAML or a cut piece of JSON has it.
pub fn numeric_priority(text: &str) -> Option<Severity> {
    let after = text.split("\"priority\":").nth(1).map(str::trim_start);
    let value = after
        .or(field(text).filter(|(field, _)| *field == Field::Severity).map(|(_, value)| value))?;
    Severity::from_digit(value.split([',', '}', ' ']).next()?.parse().ok()?)
}

/// What follows "Final findings" on its line, if that is how the line starts.
pub fn after_list_heading(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(|c: char| !c.is_alphabetic() && c != '`');
    let (name, rest) = line.split_at_checked("final finding".len())?;
    let rest = rest.trim_start_matches(['s', 'S']).trim_start_matches(" list");
    let is_heading = name.eq_ignore_ascii_case("final finding")
        && !rest.trim_start().starts_with(char::is_alphanumeric);
    is_heading.then(|| rest.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '['))
}

/// Whether `text` is the frame's own example of an entry, sent back.
pub fn is_template(text: &str) -> bool {
    text.len() < 80 && text.contains("<file and symbol>") && text.contains("<what is wrong")
}

/// Whether a paragraph sums the review up, which ends the finding before it.
pub fn is_verdict(text: &str) -> bool {
    words(text).next().is_some_and(|word| is_in("verdict overall conclusion lgtm", word))
}

/// Whether a section holds findings from an earlier round, or from before the diff.
pub fn is_old(heading: &str) -> bool {
    let marks = "previous previously prior earlier preexisting existing predates predate resolved";
    words(heading).any(|word| is_in(marks, word))
        || words(heading).take(1).any(|word| is_in("fixed", word))
}

/// Whether a section goes over findings again.
pub fn is_recap(heading: &str) -> bool {
    words(heading).any(|word| is_in("summary recap todo do checklist actions steps final", word))
}
