//! A case's context: a draft for the person to finish, and the check that they have.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex_lite::Regex;

use super::{Change, is_test};
use crate::cases::fence;
use crate::git::source::Source;
use crate::text::{self, count};

const PLACEHOLDER: &str = "<FILL IN";

const GUIDE: &str = "\
<!--
This text and the diff are all that the reviewer gets. Say what the change
must do, rule by rule, and what the code outside the diff does for it. Do not
point at the defect. The draft is from the commit messages, and this comment
is dropped.
-->
";

/// More files of one nature than this are named by their folders.
const MOST_NAMED: usize = 8;

/// Lines that tools add to a message, also in the middle of a squashed one.
static SIGNATURE: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        r"(?i)^\W*([a-z-]+-by: |change-id: |cherry picked from commit |generated with \[)",
    )
});
static TRAILER: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"(?i)^([a-z0-9-]+: |(fixes|closes|resolves|refs) #\d+\W*$)"));

/// Made from the change alone. The message of its fix would give the defect away.
pub fn draft(source: &Source, change: &Change) -> Result<String> {
    let mut parts: Vec<String> =
        source.messages(&change.span)?.iter().map(|message| prose(message)).collect();
    parts.retain(|part| !part.is_empty());
    if parts.is_empty() {
        parts.push(format!("{PLACEHOLDER}: what the change must do>"));
    }
    if !change.left_out.is_empty() {
        parts.push(format!(
            "Also changed, and left out of the diff:\n{}",
            left_out(change).join("\n")
        ));
    }
    Ok(format!("{GUIDE}\n{}\n", parts.join("\n\n")))
}

/// A commit message without its trailers.
fn prose(message: &str) -> String {
    let mut lines: Vec<&str> = message.trim().lines().map(str::trim_end).collect();
    while let Some(gap) = lines.iter().rposition(|line| line.is_empty()) {
        let is_trailer = |line: &&str| TRAILER.is_match(line) || SIGNATURE.is_match(line);
        // A trailer may be folded onto indented lines.
        let last = &lines[gap + 1..];
        if !last.first().is_none_or(is_trailer)
            || !last.iter().all(|line| is_trailer(line) || line.starts_with(' '))
        {
            break;
        }
        lines.truncate(gap);
    }
    lines.retain(|line| !SIGNATURE.is_match(line));
    text::inert(lines.join("\n").trim())
}

fn left_out(change: &Change) -> Vec<String> {
    let mut by_nature = BTreeMap::<_, Vec<&str>>::new();
    for (path, why) in &change.left_out {
        by_nature.entry(why.nature().or(is_test(path).then_some("tests"))).or_default().push(path);
    }
    let mut lines = Vec::new();
    for (nature, paths) in by_nature {
        let nature = nature.map_or(format!("{PLACEHOLDER}: what it is for>"), str::to_owned);
        lines.extend(
            names(&paths).iter().map(|name| format!("- {}: {nature}", text::one_line(name))),
        );
    }
    lines
}

fn names(paths: &[&str]) -> Vec<String> {
    let mut folders = BTreeMap::<_, Vec<&str>>::new();
    for path in paths {
        let folder = path.rsplit_once('/').filter(|_| paths.len() > MOST_NAMED);
        folders.entry(folder.map_or(*path, |(folder, _)| folder)).or_default().push(path);
    }
    let name = |(folder, paths): (&str, Vec<&str>)| match paths[..] {
        [only] => format!("`{only}`"),
        _ => format!("{} in `{folder}/`", count(paths.len(), "file")),
    };
    folders.into_iter().map(name).collect()
}

/// What the reviewer gets of `written`, unless it is unfinished.
pub fn finished(written: &str) -> Result<String> {
    let lines: Vec<&str> = written.lines().collect();
    let mut is_fenced = vec![false; lines.len()];
    for fence in fence::find(&lines) {
        is_fenced[fence.open..fence.close.unwrap_or(lines.len())].fill(true);
    }
    let (mut kept, mut open_comment) = (Vec::new(), None);
    for (at, &line) in lines.iter().enumerate() {
        open_comment = open_comment.or((!is_fenced[at] && line.starts_with("<!--")).then_some(at));
        let line = match (open_comment, line.split_once("-->")) {
            (None, _) => line,
            (Some(_), None) => continue,
            (Some(_), Some((_, rest))) => rest,
        };
        open_comment = None;
        ensure!(
            !line.contains(PLACEHOLDER),
            "line {} of the context still says {PLACEHOLDER}>; fill it in, or remove it",
            at + 1
        );
        kept.push(line);
    }
    if let Some(at) = open_comment {
        bail!("the comment on line {} of the context never ends; close it with -->", at + 1);
    }
    let context = kept.join("\n");
    ensure!(
        context.contains(char::is_alphanumeric),
        "the context is empty, so the reviewer would have no specification; say what the change \
         must do"
    );
    Ok(context)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_keeps_its_rules_and_loses_its_trailers() {
        let message = "fix: Cap the fee\n\nContent-Type: must be JSON,\nand the fee at most 5.\n\n\
            * Squashed\nCo-authored-by: A <a@b>\n\nFixes #12\n\nAcked-by: B\n  <b@c>\nRefs: X-1\n";
        assert_eq!(
            prose(message),
            "fix: Cap the fee\n\nContent-Type: must be JSON,\nand the fee at most 5.\n\n* Squashed"
        );
    }

    #[test]
    fn comments_are_dropped_unless_they_are_code() {
        let written = format!("{GUIDE}Rule.\n<!-- mind line 4 --> Too.\n```\n<!-- code -->\n```\n");
        assert_eq!(finished(&written).unwrap().trim(), "Rule.\n Too.\n```\n<!-- code -->\n```");
        for (unfinished, why) in
            [(GUIDE, "empty"), ("a\n<!-- b\nc", "line 2"), ("a\n\n- <FILL IN: x>", "line 3")]
        {
            assert!(finished(unfinished).unwrap_err().to_string().contains(why), "{unfinished}");
        }
    }

    #[test]
    fn many_files_are_named_by_folder() {
        let many: Vec<String> = (0..9).map(|n| format!("ui/{n}.ts")).collect();
        let paths: Vec<&str> =
            many.iter().map(String::as_str).chain(["Makefile", "db/a.sql"]).collect();
        assert_eq!(names(&paths), ["`Makefile`", "`db/a.sql`", "9 files in `ui/`"]);
        assert_eq!(names(&paths[..2]), ["`ui/0.ts`", "`ui/1.ts`"]);
    }
}
