//! What a case needs from the person: given by flags, or asked for on a terminal, and never lost.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use super::CaseArgs;
use crate::cases::{self, Defect};
use crate::cli::Exit;
use crate::cli::exit::Halt;
use crate::git::source::Source;
use crate::seed::{Change, context};
use crate::text::{self, FILE_LIMIT};
use crate::ui::editor::Draft;
use crate::ui::terminal;

#[derive(Default)]
pub struct Interview {
    /// The answers so far, as the flags that would give them.
    typed: Vec<String>,
    /// From `--context`.
    given_context: Option<String>,
    draft: Option<Draft>,
}

impl Interview {
    /// Runs `work`. If that ends before the case is written, tells how to go on without typing it
    /// all again.
    pub fn hold(work: impl FnOnce(&mut Self) -> Result<Exit>) -> Result<Exit> {
        let mut interview = Self::default();
        let outcome = work(&mut interview);
        let mut kept = String::new();
        match interview.draft {
            Some(draft) if draft.is_edited() => {
                kept += &format!(
                    "\nYour context is kept, and opens again next time:\n  {}",
                    draft.path.display()
                );
            }
            draft => draft.into_iter().for_each(Draft::discard),
        }
        if !interview.typed.is_empty() {
            kept += &format!(
                "\nTo skip the questions that you answered, add:\n  {}",
                interview.typed.join(" ")
            );
        }
        outcome.map_err(|error| Halt(Exit::of(&error), format!("{error:#}{kept}")).into())
    }

    /// Lets go of the answers, which the set now holds.
    pub fn close(&mut self) {
        self.typed.clear();
        self.draft.take().into_iter().for_each(Draft::discard);
    }

    /// Off a terminal, refuses unless each of `flags` is given.
    pub fn needs(&self, flags: &[(&str, bool)]) -> Result<()> {
        let missing: Vec<&str> =
            flags.iter().filter(|(_, is_given)| !is_given).map(|(flag, _)| *flag).collect();
        ensure!(
            missing.is_empty() || terminal::can_ask(),
            "there is no terminal to ask on, so give {}",
            missing.join(", ")
        );
        Ok(())
    }

    /// What `read` makes of the value that `flag` has `given`, or else of the first answer that it
    /// accepts.
    pub fn answer<T>(
        &mut self,
        flag: &str,
        given: Option<&str>,
        question: &str,
        mut read: impl FnMut(&str) -> Result<T>,
    ) -> Result<T> {
        if let Some(given) = given {
            return read(given.trim());
        }
        loop {
            let answer =
                terminal::ask(question)?.context("there was no answer, so nothing was written")?;
            match read(&answer) {
                Err(error) => terminal::say(&format!("{error:#}")),
                Ok(value) => {
                    self.remember(flag, &answer);
                    return Ok(value);
                }
            }
        }
    }

    pub fn remember(&mut self, flag: &str, answer: &str) {
        if !flag.is_empty() && !answer.is_empty() {
            self.typed.push(format!("{flag}={}", text::quoted(Path::new(answer))));
        }
    }

    pub fn title(&mut self, given: Option<&str>) -> Result<String> {
        self.answer("--title", given, "What goes wrong, told from the user's side:", |title| {
            ensure!(!title.is_empty(), "the title is empty; say what goes wrong");
            Ok(text::one_line(title))
        })
    }

    pub fn defects(&mut self, given: &[Defect]) -> Result<Vec<Defect>> {
        let mut defects = given.to_vec();
        while given.is_empty() {
            let question = match defects.is_empty() {
                true => "What a reviewer must name (P1 - <file and symbol> - <what is wrong>):",
                false => "Another defect (Enter if there is none):",
            };
            let read = |line: &str| match line.is_empty() && !defects.is_empty() {
                true => Ok(None),
                false => cases::defect(line).map(Some).map_err(|why| anyhow!(why)),
            };
            let Some(defect) = self.answer("--must-name", None, question, read)? else { break };
            defects.push(defect);
        }
        Ok(defects)
    }

    /// Reads `--context`, if it is given. Its file may be a pipe, so it is read only once.
    pub fn read_context(&mut self, args: &CaseArgs) -> Result<()> {
        let (Some(path), None) = (&args.context, &self.given_context) else { return Ok(()) };
        let read = || {
            let file: Box<dyn Read> =
                if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
            context::finished(&text::read_from(file, FILE_LIMIT)?)
        };
        let context = read().with_context(|| {
            format!(
                "cannot use {} as the --context file",
                text::excerpt(&path.to_string_lossy(), 200)
            )
        })?;
        self.given_context = Some(context);
        Ok(())
    }

    /// The context: from `--context`, or else as the person leaves it in their editor.
    pub fn context(&mut self, args: &CaseArgs, source: &Source, change: &Change) -> Result<String> {
        self.read_context(args)?;
        if let Some(context) = &self.given_context {
            return Ok(context.clone());
        }
        let draft = match &mut self.draft {
            Some(draft) => draft,
            none => {
                let name = text::fingerprint([&*change.span.to_string(), &change.diff()], 8);
                none.insert(Draft::open(
                    &args.set.state()?,
                    &name,
                    context::draft(source, change)?,
                )?)
            }
        };
        loop {
            let unfinished = match context::finished(&draft.edit()?) {
                Ok(context) => return Ok(context),
                Err(unfinished) => unfinished,
            };
            terminal::say(&text::sentence(&unfinished.to_string()));
            ensure!(
                terminal::confirm("Edit it again?")?,
                "the context is unfinished, so nothing was written"
            );
        }
    }
}
