//! Recording a run: fixing its block and new cases in the journal, then publishing them until it is
//! done.

use std::path::Path;

use anyhow::{Context, Result, bail};
use chrono::Local;

use super::admission::{self, Admission};
pub use super::event::Asked;
use super::event::{Event, Reached, Recording};
use super::{OpenRun, Run, State, deposit};
use crate::cases::{Case, Reading, Set};
use crate::git::{self, Edit, Publication, Published};
use crate::results::{Block, Deposit, Ledger};
use crate::text::{self, count};

/// The new cases that recording `run` would add to `set`.
pub fn deposits(run: &Run, set: &Set) -> Result<Vec<Deposit>> {
    if run.state() < State::Marked {
        return Err(run.not_scored());
    }
    let mut deposits = deposit::deposits(&run.sheet(), set, Local::now().date_naive());
    // The block gives each one's hash, which must be that of the file as it will be read.
    for Deposit { case, .. } in &mut deposits {
        let read = Reading::new(&case.name, &crate::cases::markdown(case)?).case;
        *case = read.with_context(|| format!("{} does not read back", case.name))?;
    }
    Ok(deposits)
}

/// Fixes what will be recorded, with the run's [`deposits`].
/// It changes nothing in the set, and on an error nothing at all.
pub fn begin(
    run: &mut OpenRun,
    set: &Set,
    deposits: &[Deposit],
    verdict: Option<&str>,
    displace: &[String],
    asked: Asked,
) -> Result<()> {
    let sheet = run.sheet();
    let Some(scored) = sheet.scored() else { return Err(run.not_scored()) };
    let arrivals: Vec<&Case> = deposits.iter().map(|deposit| &deposit.case).collect();
    let admission = Admission::new(set, &arrivals, displace, asked.allow_public)?;
    let (marks_by_hand, marks_in_bulk) = sheet.marks_given();
    let block = Block {
        date: Local::now().date_naive(),
        candidate: run.plan.identity(),
        arms: &scored.arms,
        comparison: scored.comparison.as_ref(),
        cost: run.spend.to_string(),
        cases: &run.plan.cases,
        deposits,
        displaced: displace,
        run: particulars(run),
        marks_by_hand,
        marks_in_bulk,
        outcome: scored.outcome.clone(),
        verdict,
    };
    let message =
        text::one_line(&format!("Record {}: {}", block.candidate, scored.arms[0].score.recall));
    let message = format!("{message}\n\n{}\nRun {}.\n", scored.outcome, run.id);
    let recording = Recording { block: block.to_string(), message, admission, asked };
    run.note(Event::Recording(recording))
}

/// How the block's `Run` line opens, and so how its block is found again.
/// The id alone could also be another machine's, from the same moment.
fn signature(run: &Run) -> String {
    format!("{} · {} · seed {}", run.id, run.served_by(), run.plan.settings.seed)
}

/// The parts of the block's `Run` line.
fn particulars(run: &Run) -> Vec<String> {
    let settings = &run.plan.settings;
    let mut parts = vec![signature(run)];
    parts.extend((settings.trials > 1).then(|| count(settings.trials, "trial")));
    parts.extend(settings.is_top_up.then(|| "top-up".to_owned()));
    parts.extend(
        (run.retried > 0)
            .then(|| format!("{} retried with --retry-failed", count(run.retried, "failed call"))),
    );
    parts
}

/// Changes whether and where a recording is pushed.
pub fn ask(run: &mut OpenRun, asked: Asked) -> Result<()> {
    if run.recording.as_ref().is_some_and(|recording| recording.asked != asked)
        && run.state() < State::Pushed
    {
        run.note(Event::Asked(asked))?;
    }
    Ok(())
}

/// Takes the recording as far as was asked. It is safe to repeat.
pub fn publish(run: &mut OpenRun) -> Result<Reached> {
    if let Some(pushed @ Reached::Pushed(_)) = &run.reached {
        return Ok(pushed.clone());
    }
    let Some(Recording { block, message, admission, asked }) = &run.recording else {
        bail!("run {0} is not recorded; record it with `evals record --run {0}`", run.id);
    };
    let set = run.set(None)?;
    let append = Edit::Append {
        path: Ledger::path(&set.root),
        text: block.clone(),
        marker: text::escape(&signature(run), ""),
    };
    let publication = Publication {
        message: message.clone(),
        edits: admission.edits().chain([append]).collect(),
    };
    let push = admission::push_rule(&set, &run.plan.cases, asked.push, asked.allow_public);
    let reached = Reached::new(git::publish(&set.root, &publication, push)?, &set.root);
    run.note(Event::Published(reached.clone()))?;
    Ok(reached)
}

impl Reached {
    /// For the set at `root`.
    pub fn new(published: Published, root: &Path) -> Self {
        match published {
            Published::Pushed { destination } => Self::Pushed(destination),
            Published::Committed { why: None } => Self::Kept("Committed, and not pushed.".into()),
            Published::Committed { why: Some(concern) } => {
                Self::Kept(format!("Committed, and not pushed. {}", git::addressed(concern, root)))
            }
            Published::Written => {
                Self::Kept("Written, and not committed: the set is no git repository.".into())
            }
            Published::Stalled { reason } => Self::Stalled(git::addressed(reason, root)),
        }
    }
}
