//! `evals record`

use anyhow::{Result, ensure};

use super::args::{RunArgs, help};
use super::exit::Halt;
use super::{Exit, calls};
use crate::cases::{Case, Set};
use crate::exam::record::{self, Asked};
use crate::exam::{OpenRun, Reached, admission};
use crate::text;
use crate::ui::{self, terminal};

/// Append a marked run's block to RESULTS.md, commit it and push
#[derive(clap::Args)]
pub struct Record {
    /// Your own words for the block's last line
    #[arg(long, value_name = "TEXT")]
    verdict: Option<String>,

    #[command(flatten)]
    publishing: PublishArgs,

    #[command(flatten)]
    run: RunArgs,
}

/// For every command that writes to the set.
#[derive(clap::Args, Default)]
pub struct PublishArgs {
    /// Agree that this case leaves a full set, to make room for a new one
    #[arg(long, value_name = "CASE")]
    pub displace: Vec<String>,

    /// Commit, but do not push
    #[arg(long)]
    pub no_push: bool,

    #[arg(long, help = help::ALLOW_PUBLIC)]
    pub allow_public: bool,
}

impl PublishArgs {
    /// The cases that the human agrees to remove for `arrivals`: by the flag, or now by name.
    pub fn confirmed(&self, set: &Set, arrivals: &[&Case], can_ask: bool) -> Result<Vec<String>> {
        let name = |given: &String| text::base_name(given).trim_end_matches(".md").to_owned();
        let mut confirmed: Vec<String> = self.displace.iter().map(name).collect();
        for case in admission::leaving(set, arrivals, &confirmed)? {
            let question = format!(
                "The set is full. Remove {} to make room? Git keeps its history.",
                case.name
            );
            if can_ask && !confirmed.contains(&case.name) && terminal::confirm(&question)? {
                confirmed.push(case.name.clone());
            }
        }
        Ok(confirmed)
    }
}

impl Record {
    pub fn run(self) -> Result<Exit> {
        let mut run = self.run.open()?;
        if run.recording.is_none() {
            begin(
                &mut run,
                self.run.set.cap,
                self.verdict.as_deref(),
                &self.publishing,
                terminal::can_ask(),
            )?;
        } else {
            let is_the_same = |verdict: &String| {
                run.recording.iter().any(|recording| recording.block.contains(verdict))
            };
            ensure!(
                self.verdict.iter().all(is_the_same),
                "run {} is recorded, and a block never changes; leave out --verdict to go on",
                run.id
            );
            let asked = asked(&run, &self.publishing);
            record::ask(&mut run, asked)?;
        }
        publish(&mut run, false)
    }
}

fn asked(run: &OpenRun, publishing: &PublishArgs) -> Asked {
    Asked {
        push: !publishing.no_push,
        allow_public: publishing.allow_public || run.allows_public(),
    }
}

/// Settles what the run adds to its set, and what makes room for that.
pub fn begin(
    run: &mut OpenRun,
    cap: Option<usize>,
    verdict: Option<&str>,
    publishing: &PublishArgs,
    can_ask: bool,
) -> Result<()> {
    let set = run.set(cap)?;
    let deposits = record::deposits(run, &set)?;
    let arrivals: Vec<&Case> = deposits.iter().map(|deposit| &deposit.case).collect();
    for case in &arrivals {
        terminal::say(&format!("A real alarm becomes the case {}: {}", case.name, case.title));
    }
    let displace = publishing.confirmed(&set, &arrivals, can_ask)?;
    let asked = asked(run, publishing);
    record::begin(run, &set, &deposits, verdict, &displace, asked)
}

/// Takes a recording as far as was asked, and prints its block.
pub fn publish(run: &mut OpenRun, json: bool) -> Result<Exit> {
    let reached = record::publish(run).map_err(|error| calls::halt(&**run, &error))?;
    match (json, &run.recording) {
        (false, Some(recording)) => terminal::out(&terminal::block(&recording.block))?,
        _ => terminal::out_json(&ui::json::run(run))?,
    }
    if let Reached::Stalled(_) = reached {
        return Err(Halt(Exit::Stopped, ui::run::next_steps(run)).into());
    }
    terminal::say(&format!("\n{}", ui::run::next_steps(run)));
    Ok(Exit::Done)
}
