//! `evals mark`

use anyhow::{Result, ensure};

use super::args::RunArgs;
use super::{Exit, sitting};
use crate::exam::State;
use crate::score::{self, ItemId};
use crate::ui::{self, terminal};

/// Mark a run's defects and alarms
///
/// With no marks given, a terminal shows one item a screen. Any mark can be changed until the run
/// is recorded.
#[derive(clap::Args)]
pub struct Mark {
    /// D1=F4, D2=none, D3=L12 (line 12 of the reply names it), A1=false, A2=real or A3=none
    #[arg(value_name = "ID=MARK", value_parser = assignment)]
    marks: Vec<(ItemId, score::Mark)>,

    /// Take the suggestion for each open defect that has one. Alarms are never filled
    #[arg(long, value_parser = ["suggested"])]
    rest: Option<String>,

    #[command(flatten)]
    run: RunArgs,
}

impl Mark {
    pub fn run(self) -> Result<Exit> {
        let mut run = self.run.open()?;
        if self.marks.is_empty() && self.rest.is_none() {
            run.ensure_markable()?;
            ensure!(
                terminal::can_ask(),
                "no marks were given, and there is no terminal to ask on\n{}",
                ui::run::next_steps(&run)
            );
            ui::marking::mark(&mut run)?;
        } else {
            run.mark(&self.marks, self.rest.is_some())?;
        }
        match run.state() {
            State::Marked => sitting::report(&run, false)?,
            _ => terminal::say(&format!("Saved; {}.", run.not_scored())),
        }
        Ok(Exit::Done)
    }
}

fn assignment(word: &str) -> Result<(ItemId, score::Mark), String> {
    let (id, mark) = word
        .trim_end_matches(',')
        .split_once('=')
        .ok_or("write ID=MARK, such as D1=F4 or A1=false")?;
    Ok((id.trim().parse()?, mark.trim().parse()?))
}
