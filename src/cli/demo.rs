//! `evals demo`: the real pipeline on the sample set, in a temporary folder.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::args::{CandidateArgs, ServerArgs, SetArgs};
use super::calls::{self, Resumable};
use super::exit::{Exit, Halt};
use super::record::{self, PublishArgs};
use super::run::{Reviewer, Start};
use super::sitting::Sitting;
use crate::cases::samples;
use crate::exam::{OpenRun, State, baseline};
use crate::git;
use crate::runner::Caller;
use crate::ui::terminal::Stream;
use crate::ui::{self, terminal};
use crate::{disk, text};

/// Run a whole exam on the sample set, in a temporary repository
///
/// With no candidate it needs no account or network: it examines a few built-in lint rules.
#[derive(clap::Args)]
pub struct Demo {
    #[command(flatten)]
    candidate: CandidateArgs,

    #[command(flatten)]
    server: ServerArgs,

    /// The review instructions
    #[arg(long, value_name = "FILE", default_value = "builtin")]
    instructions: PathBuf,

    /// Accept the bill
    #[arg(long, short)]
    yes: bool,
}

impl Demo {
    pub fn run(self) -> Result<Exit> {
        let mut folder = disk::temporary_folder("practice-")?;
        let (set, state) = (folder.path().join("set"), folder.path().join("evals"));
        samples::install(&set)?;
        git::init_practice(&set, &folder.path().join("remote.git"))?;

        let is_baseline = self.candidate.vendor.is_none();
        terminal::say(&introduction(is_baseline));
        let reviewer = self.reviewer(set, &state)?;
        let sitting = Sitting { state: &state, json: false, timeout: None, cap: None };
        let Start::New(new) = reviewer.preflight(&sitting)? else { return Ok(Exit::Done) };
        let (mut run, caller) = *new;
        let exit = match sitting.can_ask() {
            true => sitting.go_on(&mut run, Some(caller)),
            false => unattended(&sitting, &mut run, caller),
        };

        if is_baseline && exit.is_ok() {
            let floor = "\n\
                         That score is a floor: the baseline is a few lint rules, and cannot read \
                         a specification. To examine a model:\n  \
                         evals demo anthropic claude-opus-5-5 high";
            terminal::out(&Stream::Out.wrap(floor, ""))?;
        }
        if run.state() >= State::Recorded {
            return exit;
        }
        // A model's replies were paid for.
        folder.disable_cleanup(!is_baseline);
        let way_on = match is_baseline {
            true => "The demo's folder is removed, so this run cannot be resumed; `evals demo` \
                     starts again."
                .into(),
            false => format!(
                "The demo's folder is kept. Its run needs this before any evals command:\n  \
                 XDG_STATE_HOME={} {}",
                text::quoted(folder.path()),
                run.way_on()
            ),
        };
        exit.inspect(|_| terminal::say(&format!("\n{way_on}"))).map_err(|error| {
            let told = format!("{error:#}");
            let cause = told.strip_suffix(&calls::kept(&*run)).unwrap_or(&told).trim_end();
            Halt(Exit::of(&error), format!("{cause}\n{way_on}")).into()
        })
    }

    fn reviewer(self, set: PathBuf, state: &Path) -> Result<Reviewer> {
        let mut reviewer = Reviewer::default();
        reviewer.set = SetArgs { set: Some(set), cap: None, state: Some(state.to_owned()) };
        reviewer.instructions = Some(self.instructions);
        (reviewer.candidate, reviewer.server, reviewer.yes) =
            (self.candidate, self.server, self.yes);
        if reviewer.candidate.vendor.is_none() {
            anyhow::ensure!(
                reviewer.server.cli.is_none() && reviewer.server.command.is_none(),
                "name the model that this serves: evals demo VENDOR MODEL EFFORT …"
            );
            let [vendor, model, effort] =
                ["builtin", "lint-baseline", "default"].map(|word| Some(word.to_owned()));
            reviewer.candidate = CandidateArgs { vendor, model, effort };
            reviewer.server.command =
                Some(format!("{} baseline", text::quoted(&std::env::current_exe()?)));
            // It costs nothing, so only a person who wants the whole sitting is asked.
            reviewer.yes |= !terminal::can_ask();
        }
        Ok(reviewer)
    }
}

fn introduction(is_baseline: bool) -> String {
    let candidate = match is_baseline {
        true => "The candidate is a few built-in lint rules, so it costs nothing. It",
        false => "The candidate",
    };
    format!(
        "This is the real exam on ten sample cases, in a temporary repository with a local remote. \
         It touches nothing of yours.\n\n\
         {candidate} reviews ten diffs that each hold a known defect, and their ten clean twins. \
         Then you mark, for each defect, whether the review names it.\n "
    )
}

fn unattended(sitting: &Sitting, run: &mut OpenRun, caller: Caller) -> Result<Exit> {
    sitting.call(run, Some(caller)).map_err(|error| sitting.stop(run, &error))?;
    run.mark_unattended()?;
    terminal::out(&ui::run::report(run))?;
    terminal::out(
        "\n\
         With no terminal, the demo marked by itself: it took every suggestion, and called every \
         alarm false.\nIn a real run a person marks. This is the block that RESULTS.md gets:\n ",
    )?;
    record::begin(run, None, None, &PublishArgs::default(), false)?;
    record::publish(run, false)
}

/// Review the prompt on standard input with the demo's lint rules
#[derive(clap::Args)]
pub struct Baseline {}

impl Baseline {
    pub fn run(self) -> Result<Exit> {
        terminal::out(&baseline::review(&io::read_to_string(io::stdin())?))?;
        Ok(Exit::Done)
    }
}
