//! Reading the command line: tips for the likely slips, and the flags that advice must repeat.

use std::env;
use std::path::{self, Path};

use clap::error::{ContextKind, ContextValue};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, CommandFactory, FromArgMatches};

use super::Arguments;
use crate::text;
use crate::ui::advice::{self, Carried};

/// They say what a command is about, so a suggested command would mean something else without them.
const CARRIED: [&str; 5] = ["--run", "--set", "--cap", "--instructions", "--file"];

/// Exits after printing the help, or what is wrong.
pub fn parse() -> Arguments {
    let mut root = Arguments::command();
    let parsed = root.try_get_matches_from_mut(env::args_os()).and_then(|matches| {
        let given = given(&root, &matches);
        if !given.is_empty() {
            advice::carry(takers(&root, root.get_name().to_owned(), &given));
        }
        Arguments::from_arg_matches(&matches)
    });
    parsed.unwrap_or_else(|mut error| {
        if let Some(tip) = tip() {
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
        error.exit()
    })
}

fn tip() -> Option<&'static str> {
    let words: Vec<String> = env::args_os().skip(1).map(|it| it.display().to_string()).collect();
    let follows = |word, is_odd: fn(&str) -> bool| {
        words
            .windows(2)
            .any(|pair| pair[0] == word && !pair[1].starts_with('-') && is_odd(&pair[1]))
    };
    if words.first()? == "run" && follows("run", |next| next != "reviewer") {
        return Some("an exam is started by 'evals run reviewer VENDOR MODEL EFFORT'");
    }
    follows("--change", |_| true).then_some("a commit is joined to its flag, as in '--change=HEAD'")
}

/// The carried flags that the user typed.
fn given(command: &Command, matches: &ArgMatches) -> Vec<(&'static str, String)> {
    if let Some((name, matches)) = matches.subcommand() {
        return command.find_subcommand(name).map_or(Vec::new(), |inner| given(inner, matches));
    }
    let value = |flag| {
        let id = argument(command, flag)?.get_id().as_str();
        let is_typed = matches.value_source(id) == Some(ValueSource::CommandLine);
        let typed = Path::new(matches.get_raw(id).filter(|_| is_typed)?.next()?);
        // Cases are made in another folder: that of their code.
        let is_anchored = flag == "--set" && !typed.starts_with("~");
        Some((
            flag,
            text::quoted(&if is_anchored { path::absolute(typed).ok()? } else { typed.into() }),
        ))
    };
    CARRIED.into_iter().filter_map(value).collect()
}

/// Each command under `command`, which is typed as `words`, with those of `given` that it takes.
fn takers(command: &Command, words: String, given: &[(&'static str, String)]) -> Vec<Carried> {
    if command.has_subcommands() {
        let inner = |inner: &Command| takers(inner, format!("{words} {}", inner.get_name()), given);
        return command.get_subcommands().flat_map(inner).collect();
    }
    let flags = given.iter().filter(|(flag, _)| argument(command, flag).is_some());
    vec![Carried { command: words, flags: flags.cloned().collect() }]
}

fn argument<'a>(command: &'a Command, flag: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|argument| argument.get_long() == flag.strip_prefix("--"))
}
