//! Printing and asking. Results go to standard output, and all else to standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result};
use console::Term;
use serde::Serialize;

use super::advice;
use crate::runner::Interrupt;
use crate::text;

/// Whether a person is there to answer.
pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Prints a result. A reader that has seen enough and closed the pipe is no error.
pub fn out(text: &str) -> Result<()> {
    match writeln!(io::stdout().lock(), "{}", text.trim_end_matches('\n')) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn out_json(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value)?;
    let (mut safe, mut taken) = (String::with_capacity(json.len()), 0);
    // JSON leaves these bare, and a terminal would obey them.
    for (at, c) in text::unusual(&json).filter(|&(_, c)| text::steers(c)) {
        safe.extend([&json[taken..at], &format!("\\u{:04x}", u32::from(c))]);
        taken = at + c.len_utf8();
    }
    out(&(safe + &json[taken..]))
}

/// Prints to standard error. With the terminal gone there is no one left to tell that it failed.
pub fn note(text: &str) {
    let _ = io::stderr().write_all(format!("{}\n", text.trim_end_matches('\n')).as_bytes());
}

/// Prints a message that may quote a file, a program or a model.
pub fn say(message: &str) {
    note(&Stream::Err.wrap(&advice::completed(message), ""));
}

/// The columns that there are to fill.
pub fn width() -> usize {
    let columns = Term::stdout()
        .size_checked()
        .or(Term::stderr().size_checked())
        .map(|(_, columns)| columns.into());
    columns.or_else(asked_width).unwrap_or(80_usize).clamp(40, 160)
}

fn asked_width() -> Option<usize> {
    std::env::var("COLUMNS").ok()?.parse().ok()
}

/// Where text is bound for. Each is wrapped and coloured only if it is a terminal itself.
#[derive(Clone, Copy)]
pub enum Stream {
    Out,
    Err,
}

impl Stream {
    pub fn is_styled(self) -> bool {
        match self {
            Self::Out => console::colors_enabled(),
            Self::Err => console::colors_enabled_stderr(),
        }
    }

    fn is_terminal(self) -> bool {
        match self {
            Self::Out => io::stdout().is_terminal(),
            Self::Err => io::stderr().is_terminal(),
        }
    }

    /// Inert `text`, with `indent` before every line but the first. On a terminal, or with
    /// `COLUMNS` set, it is wrapped between words. Elsewhere lines stay whole, for `grep`; so does
    /// an indented line, which is a command to copy.
    pub fn wrap(self, text: &str, indent: &str) -> String {
        let is_wrapped = self.is_terminal() || asked_width().is_some();
        let room = is_wrapped.then(|| width().saturating_sub(indent.len()));
        let inert = text::inert(text);
        let lines = inert.lines().flat_map(|line| match room {
            Some(room) if !line.starts_with(' ') => fold(line, room, false),
            _ => vec![line.to_owned()],
        });
        lines.collect::<Vec<_>>().join(&format!("\n{indent}"))
    }
}

/// A block of RESULTS.md for standard output: as it is in the file, unless a person is reading.
pub fn block(block: &str) -> String {
    match Stream::Out.is_terminal() {
        true => block.lines().map(|line| Stream::Out.wrap(line, "  ") + "\n").collect(),
        false => text::inert(block),
    }
}

/// One line as several of at most `width` columns. Paths and flags are not split at their hyphens,
/// nor a p-value at its sign.
pub(super) fn fold(line: &str, width: usize, may_break_words: bool) -> Vec<String> {
    const P_VALUE: [&str; 2] = ["(p = ", "(p\u{a0}=\u{a0}"];
    let options = textwrap::Options::new(width.max(10))
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(may_break_words);
    let glued = line.replace(P_VALUE[0], P_VALUE[1]);
    textwrap::wrap(&glued, options).iter().map(|it| it.replace(P_VALUE[1], P_VALUE[0])).collect()
}

/// The line that the person types, trimmed. `None` at the end of input.
pub fn ask(question: &str) -> Result<Option<String>> {
    let question = console::style(Stream::Err.wrap(question, "")).for_stderr().bold();
    let answer = await_person(move || {
        write!(io::stderr(), "{question} ")?;
        io::stdin().lines().next().transpose()
    });
    if !matches!(answer, Ok(Some(_))) {
        note("");
    }
    Ok(answer?.map(|answer| answer.trim().to_owned()))
}

/// What `read` gets from the person. A signal meanwhile is the error [`interrupted`].
pub(super) fn await_person<T: Send + 'static>(
    read: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    Interrupt::unless_raised_in(read)?.unwrap_or_else(|| Err(interrupted()))
}

/// An error, and not an exit, so that all is put back and told on the way out.
pub(super) fn interrupted() -> io::Error {
    io::Error::new(ErrorKind::Interrupted, "the last question is not answered")
}

/// Only a typed yes is a yes: these questions spend money or change a repository.
pub fn confirm(question: &str) -> Result<bool> {
    Ok(ask(&format!("{question} [y/N]"))?.is_some_and(|answer| is_yes(&answer)))
}

pub fn is_yes(answer: &str) -> bool {
    answer.eq_ignore_ascii_case("y") || answer.eq_ignore_ascii_case("yes")
}
