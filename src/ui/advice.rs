//! The commands that messages suggest.
//! Each gets the flags that keep it to the same set, run or file.

use std::sync::{LazyLock, OnceLock};

use regex_lite::{Captures, Regex};

use crate::text;

/// One command, and those of the user's flags that it takes too.
pub struct Carried {
    /// Such as "evals case seed".
    pub command: String,
    /// Each with its value, as a shell would read it.
    pub flags: Vec<(&'static str, String)>,
}

static CARRIED: OnceLock<Vec<Carried>> = OnceLock::new();

static COMMAND: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"(?m)(`|^ +)(?<command>evals [^`\n]*)"));

pub fn carry(commands: Vec<Carried>) {
    CARRIED.get_or_init(|| commands);
}

/// `message`, with the flags added to each command that stands in backticks or on an indented line.
pub fn completed(message: &str) -> String {
    let Some(commands) = CARRIED.get() else { return message.to_owned() };
    let complete = |found: &Captures| {
        let suggested = &found["command"];
        let is_it =
            |it: &&Carried| format!("{suggested} ").starts_with(&format!("{} ", it.command));
        let flags = commands.iter().find(is_it).map_or(&[][..], |it| &it.flags);
        // A run knows its own set.
        let names_run = suggested.contains("--run") || flags.iter().any(|(it, _)| *it == "--run");
        let is_needed = |flag: &str| !(suggested.contains(flag) || names_run && flag == "--set");
        let needed = flags.iter().filter(|(flag, _)| is_needed(flag));
        needed.fold(found[0].to_owned(), |all, (flag, value)| format!("{all} {flag} {value}"))
    };
    COMMAND.replace_all(message, complete).into_owned()
}
