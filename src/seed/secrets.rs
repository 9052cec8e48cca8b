//! What looks like a secret. A case is pushed, and sent to a vendor with every exam.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::cases::{Case, diff};
use crate::text;

const PRIVATE_KEY: &str = "a private key";

/// Each kind, the cues without which a line is not worth matching, and its pattern.
/// Where a pattern has a group, that is the value, which must not be an evident stand-in.
const PATTERNS: [(&str, &str, &str); 6] = [
    (PRIVATE_KEY, "-----begin", r"-----BEGIN [A-Z ]*PRIVATE KEY"),
    ("an AWS access key", "akia asia", r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"),
    (
        "an access token",
        "gh github_ glpat xox sk- k_live npm_ hf_ pypi- aiza",
        concat!(
            r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[rs]k_live_|npm_|hf_|pypi-|AIza)",
            r"[\w-]*[A-Za-z0-9]{16}"
        ),
    ),
    ("a signed token", "eyj", r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\."),
    ("a password in an address", "://", r"://[^\s/:@]+:([^\s/@]{3,})@"),
    (
        "a password or key",
        "passw secret token key",
        concat!(
            r"(?i)(?:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key)",
            r#"["']?\s*(?::=|=>|[:=])\s*(?:["']([^\s"']{8,})["']|([\w/+=-]{16,})\s*$)"#
        ),
    ),
];

static COMPILED: LazyLock<[(&str, Vec<&str>, Regex); 6]> = LazyLock::new(|| {
    PATTERNS.map(|(kind, cues, pattern)| (kind, cues.split(' ').collect(), text::pattern(pattern)))
});

/// The kind of secret that `line` seems to hold.
pub(super) fn in_line(line: &str) -> Option<&'static str> {
    // A name, a path or a template has no digit, or shows where the real value comes from.
    let is_real = |value: &str| {
        value.contains(|c: char| c.is_ascii_digit())
            && !value.contains(['{', '<'])
            && !value.starts_with(['$', '%'])
    };
    let holds = |pattern: &Regex| {
        pattern
            .captures_iter(line)
            .any(|found| found.iter().skip(1).flatten().all(|value| is_real(value.as_str())))
    };
    let lower = line.to_ascii_lowercase();
    let mut cued =
        COMPILED.iter().filter(|(_, cues, _)| cues.iter().any(|cue| lower.contains(cue)));
    cued.find(|(.., pattern)| holds(pattern)).map(|(kind, ..)| *kind)
}

/// `case` as it may be shown, with the lines that hold secrets hidden, and where each one is.
pub fn hidden(case: &Case) -> (Case, Vec<String>) {
    let (mut shown, mut places) = (case.clone(), Vec::new());
    hide(&mut shown.context, |_, kind| places.push(format!("{kind} in the context")));
    for text in [&mut shown.diff].into_iter().chain(shown.twin.as_mut().map(|twin| &mut twin.diff))
    {
        let original = text.clone();
        let lines = diff::lines(&original);
        hide(text, |at, kind| {
            places.push(format!("{kind} at {}:{}", lines[at].path, lines[at].number))
        });
    }
    places.sort();
    places.dedup();
    (shown, places)
}

fn hide(text: &mut String, mut found: impl FnMut(usize, &str)) {
    let (mut shown, mut in_key) = (String::with_capacity(text.len()), false);
    for (at, line) in text.split_inclusive('\n').enumerate() {
        let kind = in_line(line).inspect(|kind| found(at, kind));
        in_key = kind == Some(PRIVATE_KEY) || in_key && !line.starts_with("diff --git ");
        match kind.or(in_key.then_some(PRIVATE_KEY)) {
            Some(kind) => shown += &format!("{}[hidden: {kind}]\n", marker(line)),
            None => shown += line,
        }
        in_key &= !line.contains("-----END ");
    }
    *text = shown;
}

/// The start of a diff's line that gives its role.
fn marker(line: &str) -> &str {
    match line.match_indices("@@").nth(1).filter(|_| line.starts_with("@@")) {
        Some((at, _)) => &line[..at + 2],
        None => &line[..usize::from(line.starts_with(['+', '-', ' ']))],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_secrets_and_names_or_templates_are_not() {
        let filler = "A1b2C3d4E5f6G7h8I9j0";
        for line in [
            format!("id = AKIA{}", "Z7".repeat(8)),
            format!("auth('ghp_{filler}')"),
            format!("\"client_secret\": \"{filler}\","),
            format!("+AWS_SECRET_ACCESS_KEY={filler}\r\n"),
            format!("Bearer eyJ{filler}.eyJ{filler}.{filler}"),
            "db = postgres://app:hunter2@db/app".into(),
        ] {
            assert!(in_line(&line).is_some(), "{line}");
        }
        for line in [
            "password = request.form['password']",
            "token = next_token_of_the_stream",
            "API_KEY = \"${API_KEY_2}\"",
            "secret: \"the-name-of-it\"",
            "url = f'https://{user}:{password1}@host'",
            "class=\"task-list-item-with-a-long-name\"",
        ] {
            assert_eq!(in_line(line), None, "{line}");
        }
    }

    #[test]
    fn a_key_is_hidden_to_its_last_line_and_reported_once() {
        let mut text = "@@ -1 +1 @@ token = 'a1b2c3d4e5'\n+-----BEGIN EC PRIVATE KEY-----\n\
                        +MHcCAQ\n+-----END EC PRIVATE KEY-----\n+rest\n"
            .to_owned();
        let mut found = Vec::new();
        hide(&mut text, |at, _| found.push(at));
        let key = "+[hidden: a private key]\n".repeat(3);
        assert_eq!(text, format!("@@ -1 +1 @@[hidden: a password or key]\n{key}+rest\n"));
        assert_eq!(found, [0, 1]);
    }
}
