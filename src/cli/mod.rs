//! The command line: one file a command, and the one place that prints a failure.

mod args;
mod calls;
mod case;
mod check;
mod compare;
mod demo;
mod discard;
mod doctor;
mod exit;
mod init;
mod list;
mod manual;
mod mark;
mod record;
mod resume;
mod run;
mod runs;
mod show;
mod sitting;
mod skill;
mod usage;
mod worker;

use std::process::ExitCode;
use std::thread;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use crate::runner::Interrupt;
use crate::ui::terminal;
use exit::Exit;

/// For reading and copying files. More would take longer to start than a usual command does to end.
const MOST_THREADS: usize = 8;

/// Examines an AI code reviewer on diffs with known defects, and measures agent skills.
#[derive(Parser)]
#[command(
    name = "evals",
    version,
    max_term_width = 100,
    after_help = "New here? `evals demo` runs a whole exam, with no account."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(subcommand)]
    Run(run::Exam),
    List(list::List),
    Resume(resume::Resume),
    Mark(mark::Mark),
    Record(record::Record),
    Show(show::Show),
    Runs(runs::Runs),
    Discard(discard::Discard),
    Compare(compare::Compare),
    Check(check::Check),
    Doctor(doctor::Doctor),
    Init(init::Init),
    #[command(subcommand)]
    Case(case::Command),
    Demo(demo::Demo),
    #[command(subcommand)]
    Skill(skill::Skill),
    Completions(manual::Completions),
    Man(manual::Man),
    AgentSkill(manual::AgentSkill),
    #[command(hide = true)]
    Worker(worker::Worker),
    #[command(hide = true)]
    Baseline(demo::Baseline),
}

pub fn main() -> ExitCode {
    let exit = dispatch(usage::parse().command).unwrap_or_else(|error| {
        let exit = Exit::of(&error);
        terminal::say(&format!("{}: {error:#}", exit.label()));
        exit
    });
    ExitCode::from(exit as u8)
}

fn dispatch(command: Command) -> Result<Exit> {
    Interrupt::exit_when_idle(Exit::Interrupted as u8)?;
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
    pool.context("cannot start a thread; raise the limits that `ulimit -a` shows")?;
    match command {
        Command::Run(run::Exam::Reviewer(command)) => command.run(),
        Command::List(command) => command.run(),
        Command::Resume(command) => command.run(),
        Command::Mark(command) => command.run(),
        Command::Record(command) => command.run(),
        Command::Show(command) => command.run(),
        Command::Runs(command) => command.run(),
        Command::Discard(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Doctor(command) => command.run(),
        Command::Init(command) => command.run(),
        Command::Case(command) => command.run(),
        Command::Demo(command) => command.run(),
        Command::Skill(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
        Command::AgentSkill(command) => command.run(),
        Command::Worker(command) => command.run(),
        Command::Baseline(command) => command.run(),
    }
}
