//! The `Kind`, `Source` and `Added` lines under a case's title.

use chrono::{Datelike, NaiveDate};

use super::Kind;

/// What people put between the parts of a line.
pub const SEPARATORS: [char; 12] = ['·', '•', '∙', '⋅', '—', '–', '−', '-', '|', ':', ';', ','];

/// The value of the field `name`, if `line` gives it: plain, bold, bulleted or as a table row.
pub fn value<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let line = line.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (word, rest) = line.split_at_checked(name.len())?;
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '*' | '_' | '`');
    let rest = rest.trim_start_matches(is_padding);
    let value = rest.strip_prefix([':', '：', '=', '|', '-', '–', '—', '·'])?;
    word.eq_ignore_ascii_case(name)
        .then(|| value.trim_matches(|c| is_padding(c) || "|\"'\\".contains(c)))
}

/// The kind that a field's value or a file's name starts with.
pub fn kind(text: &str) -> Option<Kind> {
    match crate::text::words(text).next()?.as_str() {
        "missed" => Some(Kind::Missed),
        "seeded" => Some(Kind::Seeded),
        _ => None,
    }
}

/// Who missed or planted the defect: what follows the date in an `Added` value.
pub fn credit(added: &str) -> &str {
    let lower = added.to_ascii_lowercase();
    let start = ["missed", "planted"].iter().filter_map(|verb| lower.find(verb)).min();
    start.map_or("", |start| &added[start..])
}

/// The date that an `Added` value starts with, or what is wrong with it.
pub fn date(added: &str) -> Result<NaiveDate, String> {
    let head = &added[..added.len() - credit(added).len()];
    let shown = crate::text::excerpt(head.trim_end_matches(|c: char| !c.is_alphanumeric()), 40);
    let parts: Vec<String> = crate::text::words(head).take(5).filter_map(date_part).collect();
    let spelled = parts.join(" ");
    let read = |format| {
        let (date, _) = NaiveDate::parse_and_remainder(&spelled, format).ok()?;
        (1970..10_000).contains(&date.year()).then_some(date)
    };
    if let Some(date) =
        ["%Y %m %d", "%Y%m%d", "%d %b %Y", "%b %d %Y", "%Y %b %d"].into_iter().find_map(read)
    {
        return Ok(date);
    }
    match (read("%d %m %Y"), read("%m %d %Y")) {
        // Only those who put the day first write dots.
        (Some(date), _) if shown.contains('.') => Ok(date),
        (Some(one), Some(other)) if one != other => {
            Err(format!("\"{shown}\" may be {one} or {other}"))
        }
        (Some(date), _) | (_, Some(date)) => Ok(date),
        (None, None) => Err(format!("\"{shown}\" is not a date")),
    }
}

/// "4th" and "04t09" are numbers, a month is its first three letters, and other words are dropped.
fn date_part(word: String) -> Option<String> {
    let digits: String = word.chars().take_while(char::is_ascii_digit).collect();
    let month = word.get(..3).filter(|start| start.parse::<chrono::Month>().is_ok());
    month.map(str::to_owned).or((!digits.is_empty()).then_some(digits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_reads_the_same_however_it_is_spelled() {
        let spellings = "2026-10-24|2026/10/24|20261024|24 Oct 2026|24th of October, 2026|\
                         Sat, October 24, 2026|24.10.2026|24/10/2026|10/24/2026|\
                         2026-10-24T09:30:00Z|24-OCT-2026|2026‑10‑24";
        for spelling in spellings.split('|') {
            let added = format!("{spelling} · missed by model-5-5");
            assert_eq!(
                date(&added),
                Ok(NaiveDate::from_ymd_opt(2026, 10, 24).unwrap()),
                "{spelling}"
            );
            assert_eq!(credit(&added), "missed by model-5-5");
        }
        assert_eq!(date("04.10.2026"), date("2026-10-04"));
        assert_eq!(date("04/04/2026"), date("2026-04-04"));
    }

    #[test]
    fn a_date_is_never_guessed() {
        assert_eq!(
            date("04/10/2026").unwrap_err(),
            "\"04/10/2026\" may be 2026-10-04 or 2026-04-10"
        );
        assert_eq!(date("4/10/26 - planted by m").unwrap_err(), "\"4/10/26\" is not a date");
    }

    #[test]
    fn a_field_is_found_under_its_decoration() {
        for line in [
            "Kind: seeded",
            "- **kind:** seeded",
            "**Kind**: `seeded`",
            "| KIND | seeded |",
            "kind: \"seeded\"",
        ] {
            assert_eq!(value(line, "Kind"), Some("seeded"), "{line}");
        }
        assert_eq!(value("Kindly: no", "Kind"), None);
        assert_eq!(value("Mind: no", "Kind"), None);
    }
}
