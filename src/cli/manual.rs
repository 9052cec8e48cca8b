//! The completions, the man page and the agent's skill.
//! `cargo install` copies only the binary, so it prints them.

use std::io::Write;

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::{Arguments, Exit};
use crate::ui::terminal;

/// Print a completion script for your shell
#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Exit> {
        // The generators offer hidden commands too, so they get a copy without them.
        let all = Arguments::command();
        let version = env!("CARGO_PKG_VERSION");
        let mut shown = Command::new("evals").version(version).subcommands(shown(&all).cloned());
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut shown, "evals", &mut script);
        print(script)
    }
}

/// Print the man page
#[derive(clap::Args)]
pub struct Man {}

impl Man {
    pub fn run(self) -> Result<Exit> {
        let mut root = Arguments::command().disable_help_subcommand(true);
        root.build();
        let (man, mut page) = (clap_mangen::Man::new(root.clone()), Vec::new());
        man.render_title(&mut page)?;
        man.render_name_section(&mut page)?;
        man.render_synopsis_section(&mut page)?;
        man.render_description_section(&mut page)?;
        shown(&root).try_for_each(|command| describe(command, &mut page))?;
        man.render_extra_section(&mut page)?;
        print(page)
    }
}

/// Adds a section for `command`, or for each command under it, so that one page holds them all.
fn describe(command: &Command, page: &mut Vec<u8>) -> Result<()> {
    if command.has_subcommands() {
        return shown(command).try_for_each(|command| describe(command, page));
    }
    let (man, mut parts) = (clap_mangen::Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut parts)?;
    man.render_description_section(&mut parts)?;
    man.render_options_section(&mut parts)?;
    writeln!(page, ".SH \"{}\"", command.get_bin_name().unwrap_or_default().to_uppercase())?;
    Ok(page.write_all(String::from_utf8(parts)?.replace("\n.SH ", "\n.SS ").as_bytes())?)
}

fn shown(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|command| !command.is_hide_set())
}

/// Print a SKILL.md that has an agent drive evals, and leave every decision to you
#[derive(clap::Args)]
pub struct AgentSkill {}

impl AgentSkill {
    pub fn run(self) -> Result<Exit> {
        print(include_bytes!("../../fixtures/agent-skill.md").into())
    }
}

fn print(text: Vec<u8>) -> Result<Exit> {
    terminal::out(&String::from_utf8(text)?)?;
    Ok(Exit::Done)
}
