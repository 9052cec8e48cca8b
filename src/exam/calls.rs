//! Making a run's open calls.

use std::time::Duration;

use anyhow::Result;

use super::{Call, Event, OpenRun};
use crate::runner::{self, Attempt, Caller, Ending, Interrupt, Job, Notice, Outcome, Request};
use crate::score::Review;

/// Calls until none is open, or the run is stopped or interrupted.
/// Each attempt is journaled as it ends.
pub async fn call(
    run: &mut OpenRun,
    caller: &Caller,
    timeout: Duration,
    interrupt: &Interrupt,
    notify: impl FnMut(Notice),
) -> Result<Ending> {
    let jobs: Vec<Job<Call>> =
        run.open_calls().map(|Job { key, failures }| Job { key: key.clone(), failures }).collect();
    let width = run.plan.settings.jobs.unwrap_or(caller.default_jobs());
    run.reserve(width.min(jobs.len()))?;
    run.note(Event::Calling(caller.provenance()))?;

    let warm_up = Vec::from_iter(caller.warm_up(interrupt).await);
    let mut ending = Ending::of_warm_up(&warm_up);
    warm_up.into_iter().try_for_each(|attempt| run.note(Event::WarmUp(attempt)))?;
    if ending == Ending::Finished {
        let plan = run.plan.clone();
        let call = async |call: &Call| {
            let prompt = plan.prompt(call)?;
            caller
                .call(Request { system: runner::SYSTEM, prompt: &prompt }, timeout, interrupt)
                .await
        };
        let keep = |call: &Call, attempt: &Attempt| {
            let review = match &attempt.outcome {
                Outcome::Reply(text) => Some(Review::read(text)),
                _ => None,
            };
            run.append(Event::Attempt { call: call.clone(), attempt: attempt.clone(), review })?;
            Ok(Vec::new())
        };
        ending = runner::schedule(jobs, width, interrupt, call, keep, notify).await;
    }
    if let Ending::Stopped(why) = &ending {
        // The reason is also returned, so a journal that cannot take it loses nothing.
        drop(run.append(Event::Stopped(why.clone())));
    }
    Ok(ending.unless_stopped(run.stopped.clone()))
}
