//! `evals run reviewer`: preflight and the bill. From there a new run goes on as any other does.

use std::path::PathBuf;
use std::thread;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::args::{CandidateArgs, ServerArgs, SetArgs, at_least_one};
use super::resume::{self, Manner};
use super::sitting::{self, Sitting};
use super::{Exit, worker};
use crate::cases::{Case, Set};
use crate::exam::check::{Check, Subject};
use crate::exam::routing::Incumbent;
use crate::exam::{Arms, OpenRun, Plan, Settings, Summary, admission};
use crate::git::{self, Against, Change, Standing};
use crate::results::{Identity, Ledger};
use crate::runner::{Caller, Candidate, Server};
use crate::score::FEWEST_CASES;
use crate::text::{self, count};
use crate::ui::bill::Bill;
use crate::ui::json::FORMAT;
use crate::ui::terminal;

const HALF_AN_HOUR: u64 = 1800;

/// Run an exam
#[derive(clap::Subcommand)]
pub enum Exam {
    Reviewer(Reviewer),
}

/// Examine a candidate reviewer on the set's cases
///
/// On a terminal this is one sitting: the bill, the calls, your marks, the table and the record.
/// Off a terminal nothing is asked: it prints the bill, and with --yes makes the calls and names the
/// commands that come next.
#[derive(clap::Args, Default)]
pub struct Reviewer {
    #[command(flatten)]
    pub candidate: CandidateArgs,

    #[command(flatten)]
    pub server: ServerArgs,

    /// The review instructions, or `builtin` [default: $EVALS_INSTRUCTIONS, else the installed skill's]
    #[arg(long, value_name = "FILE")]
    pub instructions: Option<PathBuf>,

    /// A/B: the instructions at HEAD against those before REV [default: their last change]
    #[arg(long, value_name = "REV", num_args = 0..=1, require_equals = true)]
    change: Option<Option<String>>,

    /// A/B: the working file of the instructions against HEAD
    #[arg(long, conflicts_with = "change")]
    uncommitted: bool,

    /// Repeat every call this many times [default: 1]
    #[arg(long, value_name = "N", value_parser = at_least_one::<usize>())]
    trials: Option<usize>,

    /// Call only the cases on which this candidate has no result with these instructions
    #[arg(long, conflicts_with_all = ["change", "uncommitted"])]
    top_up: bool,

    /// The most calls at once [default: 20, or fewer to stay under 4 GB]
    #[arg(long, value_name = "N", value_parser = at_least_one::<usize>())]
    jobs: Option<usize>,

    /// End a call after this long [default: 1800]
    #[arg(long, value_name = "SECONDS", value_parser = at_least_one::<u64>())]
    timeout: Option<u64>,

    /// Shuffle the calls from this seed [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Accept the bill, and nothing else
    #[arg(long, short)]
    pub yes: bool,

    /// Start although a like run is unrecorded
    #[arg(long)]
    again: bool,

    /// Return once the bill is accepted, and leave the calls running
    #[arg(long)]
    detach: bool,

    /// Print the prompts, and call nothing
    #[arg(long, conflicts_with = "detach")]
    dry_run: bool,

    /// The routing table that names the incumbent [default: the installed skill's ROUTING.md]
    #[arg(long, value_name = "FILE")]
    routing: Option<PathBuf>,

    /// Accept a remote that anyone can read: for a server that is open only inside a private network
    #[arg(long)]
    allow_public: bool,

    /// Print JSON, and ask nothing
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    pub set: SetArgs,
}

/// Where preflight leads.
pub enum Start {
    New(Box<(OpenRun, Caller)>),
    /// The person would rather go on with the like run in this folder.
    Like(PathBuf),
    /// A dry run, or a top-up with nothing to call.
    Nothing,
}

impl Reviewer {
    pub fn run(self) -> Result<Exit> {
        let sitting = Sitting {
            state: &self.set.state()?,
            json: self.json,
            timeout: self.timeout,
            cap: self.set.cap,
        };
        match self.start(&sitting)? {
            Start::New(new) if self.detach => worker::detach(new.0, &sitting),
            Start::New(new) => {
                let (mut run, caller) = *new;
                sitting.go_on(&mut run, Some(caller))
            }
            Start::Like(folder) => resume::resume(
                &folder,
                &sitting,
                Manner { detach: self.detach, ..Manner::default() },
            ),
            Start::Nothing => Ok(Exit::Done),
        }
    }

    /// Everything up to the first call. Nothing is spent here.
    pub fn start(&self, sitting: &Sitting) -> Result<Start> {
        let set = self.set.load()?;
        ensure_meaningful(set.current().count(), &set)?;
        let ledger = Ledger::load(&set.root)?;
        let (arms, change) = self.arms()?;
        let identity = self.identity(&ledger, change.is_some(), sitting.can_ask())?;
        let candidate = self.server.serve(&identity)?;
        let cases = self.cases(&set, &ledger, &arms, identity, &candidate);
        if cases.is_empty() {
            terminal::say(
                "Every case has a result for this candidate and these instructions, so there is nothing to call. `evals check` tells whether they meet the bar.",
            );
            return if self.json {
                terminal::out_json(&json!({ "format": FORMAT, "calls": [] }))
            } else {
                Ok(())
            }
            .map(|()| Start::Nothing);
        }
        let mut plan = Plan::new(&set, cases, candidate, arms, self.settings())?;
        if self.dry_run {
            self.bill(&plan, &set, None, change.as_ref(), &[])?;
            return self.print_prompts(&plan).map(|()| Start::Nothing);
        }

        // Both wait on other programs, so they wait together.
        let (caller, standing) = thread::scope(|scope| {
            let standing = scope.spawn(|| git::standing(&set.root));
            (sitting::prepare(&plan.candidate, sitting.state), standing.join())
        });
        let (caller, standing) =
            (caller?, standing.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let too_long =
            caller.prompt_limit().map(|limit| plan.drop_cases_over(limit)).unwrap_or_default();
        let runs = self.set.runs()?;
        let like = runs.like(&plan).filter(|_| !self.again);
        if let Some(like) = &like
            && wants_to_resume(like, sitting.can_ask())?
        {
            return Ok(Start::Like(like.folder.clone()));
        }
        self.bill(&plan, &set, Some((&caller, &standing)), change.as_ref(), &too_long)?;
        ensure_meaningful(set.current().count() - too_long.len(), &set)?;
        ensure!(
            !plan.calls.is_empty(),
            "every case that lacks a result is too long for this CLI; shorten them"
        );
        accept(self.yes, sitting.can_ask(), plan.calls.len())?;
        let run = runs.start(&plan, self.again || like.is_some())?;
        terminal::say(&format!("\nRun {}", run.id));
        Ok(Start::New(Box::new((run, caller))))
    }

    fn arms(&self) -> Result<(Arms, Option<Change>)> {
        let given = self.instructions.as_deref();
        let against = match &self.change {
            Some(Some(revision)) => Against::Rev(revision.clone()),
            Some(None) => Against::LastChange,
            None if self.uncommitted => Against::Uncommitted,
            None => return Ok((Arms::plain(given)?, None)),
        };
        Arms::of_change(given, &against).map(|(arms, change)| (arms, Some(change)))
    }

    /// The candidate that was named, else the incumbent for an A/B, else the one that the person gives.
    fn identity(&self, ledger: &Ledger, is_ab: bool, can_ask: bool) -> Result<Identity> {
        if let Some(named) = self.candidate.identity() {
            return Ok(named);
        }
        let incumbent = match Incumbent::load(self.routing.as_deref()) {
            Err(error) if self.routing.is_some() => return Err(error),
            incumbent => incumbent.ok(),
        };
        let exact = incumbent.as_ref().and_then(|incumbent| incumbent.exact(ledger));
        if let Some(exact) = exact.clone().filter(|_| is_ab) {
            return Ok(exact);
        }
        let offered = exact.or(incumbent.as_ref().map(Incumbent::guess));
        let words = offered
            .as_ref()
            .map(|Identity { vendor, model, effort }| format!("{vendor} {model} {effort}"));
        let example = words.as_deref().unwrap_or("anthropic claude-opus-5-5 xhigh");
        ensure!(
            can_ask,
            "name the candidate as VENDOR MODEL EFFORT, such as:\n  evals run reviewer {example}"
        );
        let hint = if offered.is_some() { "Enter takes the incumbent:" } else { "For example:" };
        terminal::say(&format!("Which candidate? {hint} {example}"));
        loop {
            let Some(answer) = terminal::ask("VENDOR MODEL EFFORT:")? else {
                bail!("no candidate was given")
            };
            match (
                answer.split_whitespace().map(String::from).collect::<Vec<_>>().as_slice(),
                &offered,
            ) {
                ([], Some(offered)) => return Ok(offered.clone()),
                ([vendor, model, effort], _) => {
                    return Ok(Identity {
                        vendor: vendor.to_lowercase(),
                        model: model.clone(),
                        effort: effort.to_lowercase(),
                    });
                }
                _ => terminal::say("Give three words."),
            }
        }
    }

    fn cases(
        &self,
        set: &Set,
        ledger: &Ledger,
        arms: &Arms,
        identity: Identity,
        candidate: &Candidate,
    ) -> Vec<Case> {
        if !self.top_up {
            return set.current().cloned().collect();
        }
        let check =
            Check::new(set.current(), &arms.head.hash(), ledger, &Subject::Exact(identity), true);
        // A sealed call is worth making where the only result is unsealed, since that one will not pass.
        let is_sealed = matches!(candidate.server, Server::Cli(_));
        let lacking = check.cases.iter().filter(|case| {
            !case
                .newest
                .is_ok_and(|newest| newest.arm.adds_up && (newest.block.is_sealed || !is_sealed))
        });
        lacking.map(|case| case.case.clone()).collect()
    }

    fn settings(&self) -> Settings {
        Settings {
            trials: self.trials.unwrap_or(1),
            seed: self.seed.unwrap_or_else(|| rand::random_range(10_000..100_000)),
            jobs: self.jobs,
            timeout_seconds: self.timeout.unwrap_or(HALF_AN_HOUR),
            is_top_up: self.top_up,
            allow_public: self.allow_public,
        }
    }

    fn bill(
        &self,
        plan: &Plan,
        set: &Set,
        live: Option<(&Caller, &Standing)>,
        change: Option<&Change>,
        too_long: &[String],
    ) -> Result<()> {
        let is_comparable =
            |run: &Summary| run.candidate == plan.identity() && run.finished_calls == run.calls;
        let last = self.set.runs()?.summaries().flatten().find(is_comparable);
        let needs_private_remote = !self.allow_public && admission::is_private(set, []);
        Bill { plan, set, live, change, too_long, last, needs_private_remote }.rows().note();
        Ok(())
    }

    fn print_prompts(&self, plan: &Plan) -> Result<()> {
        let mut prompts = plan.calls.iter().filter_map(|call| Some((call, plan.prompt(call)?)));
        if self.json {
            let calls = prompts.map(|(call, prompt)| json!({ "case": call.case, "diff": call.diff, "arm": call.arm, "trial": call.trial, "prompt": prompt }));
            return terminal::out_json(
                &json!({ "format": FORMAT, "calls": calls.collect::<Vec<_>>() }),
            );
        }
        let mut number = 0;
        prompts.try_for_each(|(_, prompt)| {
            number += 1;
            let prompt = prompt.split('\t').map(text::inert).collect::<Vec<_>>().join("\t");
            terminal::out(&format!("\n──── Prompt {number} of {} ────\n{prompt}", plan.calls.len()))
        })
    }
}

fn ensure_meaningful(usable: usize, set: &Set) -> Result<()> {
    ensure!(
        set.cap >= FEWEST_CASES,
        "with fewer than {FEWEST_CASES} cases the exam is not meaningful; raise --cap"
    );
    ensure!(
        usable >= FEWEST_CASES,
        "the set has {}, and with fewer than {FEWEST_CASES} the exam is not meaningful\n\
         `evals list` shows why a case is skipped, and `evals case seed` makes one from your history.",
        count(usable, "usable case")
    );
    Ok(())
}

/// Offers the like run. Off a terminal, paying for the same calls again takes `--again`.
fn wants_to_resume(
    Summary { id, finished_calls, calls, state, .. }: &Summary,
    can_ask: bool,
) -> Result<bool> {
    let like = format!(
        "run {id} is the same exam, and is not recorded yet ({state}, {finished_calls} of {calls} calls made)"
    );
    ensure!(
        can_ask,
        "{like}\nGo on with it:\n  evals resume --run {id}\nor pay for a new one with --again."
    );
    let answer = terminal::ask(&format!("{} Resume it? [Y/n]", text::sentence(&like)))?;
    Ok(answer.is_some_and(|answer| answer.is_empty() || terminal::is_yes(&answer)))
}

/// Fails unless the bill that was just printed is accepted.
pub fn accept(yes: bool, can_ask: bool, calls: usize) -> Result<()> {
    ensure!(
        yes || can_ask,
        "the bill is not accepted, so nothing was called; add --yes to accept it"
    );
    ensure!(
        yes || terminal::confirm(&format!("\nMake {}?", count(calls, "call")))?,
        "the bill is not accepted, so nothing was called"
    );
    Ok(())
}
