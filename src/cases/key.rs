//! The answer key: reading `Must name` lines.

use super::fields::{self, SEPARATORS};
use super::{Defect, Problem, Severity};
use crate::text;

const SHAPE: &str = "- P1 · <file and symbol> · <what is wrong>";

/// Reads one defect, such as `P1 · src/sync.rs next_page · the cursor is stale`.
pub fn defect(line: &str) -> Result<Defect, String> {
    let Some((severity, rest)) = severity(line) else {
        return Err(format!("it does not start with P0 or P1; write \"{SHAPE}\""));
    };
    if !severity.is_serious() {
        return Err(format!("only P0 and P1 are examined; raise this {severity} or remove it"));
    }
    let rest = text::one_line(rest);
    let rest = rest.trim_start_matches(['*', '_', '`', ']', ')', ' ']);
    let typed = rest.chars().next().filter(|c| SEPARATORS.contains(c));
    let rest = typed.map_or(rest, |typed| rest.trim_start_matches(typed));
    let rest = if typed == Some('|') { rest.trim_end_matches('|') } else { rest };
    let rest = rest.trim_matches([' ', '·']);

    // The separator that follows the severity is the likeliest to follow the place as well.
    let split = |separator: char| match separator {
        '·' | '—' => rest.split_once(separator),
        ':' | ';' | ',' => rest.split_once(&format!("{separator} ")).filter(|_| typed != Some('·')),
        '-' => rest.split_once(" - ").or(rest.split_once(" -- ")).filter(|_| typed != Some('·')),
        _ => rest.split_once(&format!(" {separator} ")).filter(|_| typed != Some('·')),
    };
    let likeliest = typed.filter(|&typed| typed != ':').into_iter();
    let (place, what) =
        likeliest.chain(SEPARATORS[..10].iter().copied()).find_map(split).unwrap_or(("", rest));
    let place = place.replace('`', "").replace("**", "");
    let [place, what] = [&place, what].map(|part| text::unescape(part.trim(), ""));
    if what.is_empty() {
        return Err(format!("it does not say what is wrong; write \"{SHAPE}\""));
    }
    Ok(Defect { severity, place, what })
}

/// The severity that `line` opens with, after any bullet, number, box or emphasis, and the rest.
fn severity(line: &str) -> Option<(Severity, &str)> {
    let line = line.trim_start_matches(|c: char| !c.is_alphabetic());
    let line = line
        .strip_prefix("x]")
        .map_or(line, |rest| rest.trim_start_matches(|c: char| !c.is_alphabetic()));
    let mut chars = line.strip_prefix(['P', 'p'])?.chars();
    let severity = Severity::from_digit(chars.next()?)?;
    let rest = chars.as_str();
    (!rest.starts_with(char::is_alphanumeric)).then_some((severity, rest))
}

/// Reads the lines of a `Must name` section, joining those that were wrapped.
pub fn read<'a>(
    lines: impl Iterator<Item = (usize, &'a str)>,
    problems: &mut Vec<Problem>,
) -> Vec<Defect> {
    let mut items: Vec<(usize, String)> = Vec::new();
    let (mut item_indent, mut is_after_gap) = (None, false);
    for (at, line) in lines {
        let line = fields::value(line, "Must name").unwrap_or(line);
        let content = line.trim_start();
        let indent = line.len() - content.len();
        if !content.contains(char::is_alphanumeric) {
            is_after_gap = true;
            continue;
        }
        let is_nested = item_indent.is_some_and(|item| indent > item);
        let starts_item = match (is_bullet(content), severity(content).is_some()) {
            (true, true) => true,
            (false, false) => false,
            _ => !is_nested,
        };
        match items.last_mut() {
            _ if starts_item => {
                items.push((at, content.to_owned()));
                item_indent = Some(indent);
            }
            Some((_, item)) if is_nested || item_indent.is_some() && !is_after_gap => {
                item.extend([" ", content]);
            }
            _ => item_indent = None,
        }
        is_after_gap = false;
    }
    let read = |(at, item): (usize, String)| {
        let flag = |why| {
            problems.push(Problem::at(at, format!("this Must name line is not counted: {why}")))
        };
        defect(&item).map_err(flag).ok()
    };
    items.into_iter().filter_map(read).collect()
}

fn is_bullet(line: &str) -> bool {
    let marker = line.split_whitespace().next().unwrap_or_default();
    let number = marker.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
    number || matches!(marker, "-" | "*" | "+" | "•" | "–" | "—")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_defect_reads_the_same_with_any_separator() {
        for line in [
            "- P1 · a.py __init__ · x - y is swapped",
            "* **p1** - `a.py` `__init__` - x - y is swapped",
            "1. [P1] a.py __init__ — x - y is swapped",
            "- [x] P1 – a.py __init__ – x - y is swapped",
            "| P1 | a.py __init__ | x - y is swapped |",
            "- P1: a.py __init__ · x\u{a0}- y is swapped",
            "P1·a.py __init__·x - y is swapped",
        ] {
            assert_eq!(
                defect(line).unwrap().to_string(),
                "P1 · a.py __init__ · x - y is swapped",
                "{line}"
            );
        }
        let stray = defect("P0 · · a.rs · it panics ·").unwrap();
        assert_eq!((&*stray.place, &*stray.what), ("a.rs", "it panics"));
        assert_eq!(defect("P0 -- a.rs f -- it panics").unwrap().place, "a.rs f");
        assert_eq!(defect("P0: a.rs f: it panics").unwrap().place, "a.rs f");
        assert_eq!(defect("P0 · it panics: always - no place").unwrap().place, "");
    }

    #[test]
    fn lines_that_name_no_defect_are_flagged_and_prose_is_passed_over() {
        let section = "The key:\n- P0 · a · one\nwrapped\n  - and nested\n\nA remark\nthat wraps.\n\
                       - P2 · b · two\n- P10 high\n- P1 · ·\n";
        let mut problems = Vec::new();
        let defects = read(section.lines().enumerate(), &mut problems);
        assert_eq!(
            defects.iter().map(Defect::to_string).collect::<Vec<_>>(),
            ["P0 · a · one wrapped - and nested"]
        );
        assert_eq!(problems.iter().map(|problem| problem.line).collect::<Vec<_>>(), [8, 9, 10]);
    }

    #[test]
    fn a_rated_bullet_is_a_defect_of_its_own_at_any_depth() {
        let section = "- P0 · a · one\n  - P1 · b · two\n";
        assert_eq!(read(section.lines().enumerate(), &mut Vec::new()).len(), 2);
    }
}
