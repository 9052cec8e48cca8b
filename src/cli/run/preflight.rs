//! Everything up to the first call. Nothing is spent here.

use std::path::PathBuf;
use std::thread;

use anyhow::{Result, ensure};

use super::{Reviewer, candidate};
use crate::cases::Set;
use crate::cli::calls::accept;
use crate::cli::sitting::{self, Sitting};
use crate::exam::{Arms, OpenRun, Plan, Settings, Summary, admission, check};
use crate::git::{self, Against, Change, Standing};
use crate::results::Ledger;
use crate::runner::{Caller, TIMEOUT_SECONDS};
use crate::score::FEWEST_CASES;
use crate::text::{self, count};
use crate::ui::bill::Bill;
use crate::ui::{prompts, terminal};

/// Where preflight leads.
pub enum Start {
    New(Box<(OpenRun, Caller)>),
    /// The person would rather go on with the like run in this folder.
    Like(PathBuf),
    /// A dry run, or a top-up with nothing to call.
    Nothing,
}

impl Reviewer {
    pub fn preflight(&self, sitting: &Sitting) -> Result<Start> {
        let set = self.set.load()?;
        ensure_meaningful(set.current().count(), &set)?;
        let (arms, change) = self.arms()?;
        let mut plan = self.plan(&set, arms, sitting.can_ask())?;
        let runs = self.set.runs()?;
        let mut bill = Bill {
            set: &set,
            change,
            last: runs.last_of(&plan.identity()),
            needs_private_remote: !self.allow_public && admission::is_private(&set, []),
            too_long: Vec::new(),
        };
        if plan.calls.is_empty() {
            terminal::say(&format!(
                "Every case has a result already, so there is nothing to call. To see whether they \
                 meet the bar:\n  evals check {}",
                plan.identity().as_typed()
            ));
            return prompts::print(&plan, self.json).map(|()| Start::Nothing);
        }
        if self.dry_run {
            bill.rows(&plan, None).note();
            return prompts::print(&plan, self.json).map(|()| Start::Nothing);
        }

        let (caller, standing) = look_around(&plan, sitting)?;
        bill.too_long.extend(
            caller.prompt_limit().into_iter().flat_map(|limit| plan.drop_cases_over(limit)),
        );
        let like = runs.like(&plan).filter(|_| !self.again);
        if let Some(like) = &like
            && wants_to_resume(like, sitting.can_ask())?
        {
            return Ok(Start::Like(like.folder.clone()));
        }
        bill.rows(&plan, Some((&caller, &standing))).note();
        ensure_meaningful(set.current().count() - bill.too_long.len(), &set)?;
        ensure!(
            !plan.calls.is_empty(),
            "every case that lacks a result is too long for this CLI; shorten them"
        );
        accept(self.yes, sitting.can_ask(), plan.calls.len())?;

        let run = runs.start(&plan, self.again || like.is_some())?;
        terminal::say(&format!("\nStarted run {}.", run.id));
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

    fn plan(&self, set: &Set, arms: Arms, can_ask: bool) -> Result<Plan> {
        // Read even where it is not needed: a ledger that cannot be read is better found before
        // paying.
        let ledger = Ledger::load(&set.root)?;
        let identity = match self.candidate.identity() {
            Some(named) => named,
            None => candidate::unnamed(
                self.routing.as_deref(),
                &ledger,
                arms.parent.is_some(),
                can_ask,
            )?,
        };
        let candidate = self.server.serve(&identity)?;
        let cases = match self.top_up {
            true => check::lacking(set, &arms.head, &ledger, &candidate),
            false => set.current().cloned().collect(),
        };
        let settings = Settings {
            trials: self.trials.unwrap_or(1),
            seed: self.seed.unwrap_or_else(|| rand::random_range(10_000..100_000)),
            jobs: self.jobs,
            timeout_seconds: self.timeout.unwrap_or(TIMEOUT_SECONDS),
            is_top_up: self.top_up,
            allow_public: self.allow_public,
        };
        Plan::new(set, cases, candidate, arms, settings)
    }
}

/// Makes the CLI ready and asks the set's remote.
/// Both wait on other programs, so they wait together.
fn look_around(plan: &Plan, sitting: &Sitting) -> Result<(Caller, Standing)> {
    thread::scope(|scope| {
        let standing = scope.spawn(|| git::standing(&plan.set));
        let caller = sitting::prepare(&plan.candidate, sitting.state)?;
        Ok((caller, standing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    })
}

fn ensure_meaningful(usable: usize, set: &Set) -> Result<()> {
    ensure!(
        set.cap >= FEWEST_CASES,
        "with fewer than {FEWEST_CASES} cases the exam is not meaningful; raise --cap"
    );
    ensure!(
        usable >= FEWEST_CASES,
        "the set has {}, and with fewer than {FEWEST_CASES} the exam is not meaningful\n\
         `evals list` shows why a case is skipped, and `evals case seed` makes one from your \
         history.",
        count(usable, "usable case")
    );
    Ok(())
}

/// Offers the like run. Off a terminal, paying for the same calls again takes `--again`.
fn wants_to_resume(like: &Summary, can_ask: bool) -> Result<bool> {
    let Summary { id, finished_calls, calls, state, .. } = like;
    let progress = format!("{state}, {finished_calls} of {calls} calls made");
    let like = format!("run {id} is the same exam, and is not recorded yet ({progress})");
    ensure!(
        can_ask,
        "{like}\nGo on with it:\n  evals resume --run {id}\nor pay for a new one with --again."
    );
    let answer = terminal::ask(&format!("{} Resume it? [Y/n]", text::sentence(&like)))?;
    Ok(answer.is_some_and(|answer| answer.is_empty() || terminal::is_yes(&answer)))
}
