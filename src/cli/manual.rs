//! `evals completions` and `evals man`: `cargo install` copies only the binary, so it prints them.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Arguments, Exit};
use crate::ui::terminal;

/// Print a completion script for your shell
#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "evals", &mut script);
        terminal::out(&String::from_utf8(script)?)?;
        Ok(Exit::Done)
    }
}

/// Print the man page
#[derive(clap::Args)]
pub struct Man {}

impl Man {
    pub fn run(self) -> Result<Exit> {
        let mut page = Vec::new();
        clap_mangen::Man::new(Arguments::command()).render(&mut page)?;
        terminal::out(&String::from_utf8(page)?)?;
        Ok(Exit::Done)
    }
}
