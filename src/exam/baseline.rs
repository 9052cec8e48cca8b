//! The demo's reviewer: a few general lint rules. It sees only the prompt, as a model would, and
//! cannot read the specification, so its score is a floor.

use crate::cases::Severity::{self, P1, P2, P3};
use crate::cases::diff::{self, Role};
use crate::text;

/// A severity, the file endings it is for (none means all), a pattern, and what a match means.
const RULES: [(Severity, &str, &str, &str); 14] = [
    (
        P1,
        "",
        r"<=\s*(len\(|[\w.]+\.(length|len\(\)|size\(\)))",
        "an index compared with <= to a length can run one past the end",
    ),
    (P1, "", r"except\s*:|catch\s*(\([^)]*\))?\s*\{\s*\}", "an error is caught and dropped"),
    (P1, "", r"\beval\(|shell\s*=\s*True", "text is run as code, which invites injection"),
    (
        P1,
        "",
        r#"(?i)"(select|insert|update|delete)\b[^"]*"\s*(\+|%)"#,
        "SQL is built by joining strings, which invites injection",
    ),
    (
        P1,
        "",
        r#"(?i)(password|secret|api_?key)\s*[:=]\s*["'][^"']{8,}["']"#,
        "a credential is written into the code",
    ),
    (P1, "", r"verify\s*=\s*False|InsecureSkipVerify:\s*true", "certificate checks are turned off"),
    (
        P1,
        ".go",
        r",\s*_\s*:?=\s*[\w.]+\(|^\s*_\s*=\s*[\w.]+\(",
        "a returned error is discarded, so a failure goes unnoticed",
    ),
    (
        P1,
        ".java",
        r#"[!=]=\s*"|"\s*[!=]="#,
        "strings are compared by identity instead of with equals",
    ),
    (
        P1,
        ".sh .bash",
        r#"\b(rm|mv|cp|cd)\s[^"'#]*\$\{?\w"#,
        "an unquoted variable is split on spaces and globbed",
    ),
    (P1, ".js .ts .tsx", r"\.forEach\(\s*async\b", "forEach does not await an async callback"),
    (P2, ".js .ts .tsx", r"[^=!<>][=!]=[^=]", "loose equality converts types before comparing"),
    (P2, ".rs", r"\.unwrap\(\)|\bas (u8|u16|u32|i32)\b", "this can panic or truncate"),
    (P2, ".py", r"def .*=\s*(\[\]|\{\})", "a mutable default argument is shared between calls"),
    (P3, "", r"\b(TODO|FIXME)\b|^.{121,}$", "an unfinished or overlong line"),
];

/// The reply to a reviewer's prompt.
pub fn review(prompt: &str) -> String {
    let diff = prompt.rsplit_once("\n<diff>\n").map_or(prompt, |(_, diff)| diff);
    let added: Vec<_> =
        diff::lines(diff).into_iter().filter(|line| line.role == Role::Added).collect();
    let mut findings = String::new();
    for (severity, endings, pattern, meaning) in RULES {
        let pattern = text::pattern(pattern);
        let applies = |path: &str| endings.split(' ').any(|ending| path.ends_with(ending));
        for line in added.iter().filter(|line| applies(line.path) && pattern.is_match(line.code()))
        {
            findings += &format!(
                "- {severity} · {}:{} · {meaning}: `{}`\n",
                line.path,
                line.number,
                line.code().trim()
            );
        }
    }
    let findings = if findings.is_empty() { "- none\n" } else { &findings };
    format!(
        "I matched {} lint rules against {} added lines.\n\n## Final findings\n{findings}",
        RULES.len(),
        added.len()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_added_lines_of_the_right_language_are_linted() {
        let prompt = "eval(context)\n<diff>\n+++ b/a.go\n@@ -1 +4 @@\n\
                      -eval(x)\n+n, _ := f.Read(b)\ndiff --git a/b.py b/b.py\n\
                      @@ -1 +1 @@\n+n, _ = f(b)\n";
        let reply = review(prompt);
        let findings: Vec<&str> = reply.lines().filter(|line| line.starts_with("- ")).collect();
        assert_eq!(
            findings,
            ["- P1 · a.go:4 · a returned error is discarded, so a failure goes unnoticed: `n, \
                 _ := f.Read(b)`"]
        );
        assert!(review("<diff>\n+fine\n").ends_with("## Final findings\n- none\n"));
    }
}
