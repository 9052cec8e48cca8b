//! Running opaque jobs at once, with one retry each, through rate limits, stops and a full disk.
//!
//! Jobs neither print nor store. They report here, and one coordinator does both.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use tokio::time::{Instant, sleep, sleep_until};

use super::throttle::{PATIENCE, Throttle};
use super::{Attempt, Interrupt, Outcome};

/// The mechanical failures after which a job is given up.
pub const ATTEMPTS: usize = 2;
/// The most calls that one run may make.
const CALL_LIMIT: usize = 2_000;
/// How long a call may take, unless the user says otherwise.
pub const TIMEOUT_SECONDS: u64 = 1800;

/// Refuses a run of more `calls` than the limit, and names the `flags` that make fewer.
pub fn ensure_within_limit(calls: usize, flags: &str) -> anyhow::Result<()> {
    anyhow::ensure!(
        calls <= CALL_LIMIT,
        "this run would make {calls} calls, and the limit is 2,000; lower {flags}"
    );
    Ok(())
}

/// Puts `jobs` into the order that `seed` stands for.
pub fn shuffle<T>(jobs: &mut [T], seed: u64) {
    jobs.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
}

pub struct Job<K> {
    pub key: K,
    /// How many of its attempts are already used up.
    pub failures: usize,
}

/// What a progress display is told. It never learns which job: that would unblind the marking.
#[derive(Debug)]
pub enum Notice<'a> {
    Running(usize),
    Replied {
        latency_ms: u64,
    },
    Retrying(&'a str),
    FailedTwice(&'a str),
    Waiting {
        reason: &'a str,
        pause: Duration,
        width: usize,
    },
    /// No more calls start, and those that are already being paid for are left to finish.
    Draining {
        running: usize,
    },
    /// Finished calls are held in memory until the disk has room.
    DiskFull {
        unsaved: usize,
    },
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Finished,
    /// With what happened and what to do.
    Stopped(String),
    Interrupted,
}

impl Ending {
    /// `Finished`, unless one of the calls made before the jobs says that they are not worth
    /// starting.
    pub fn of_warm_up(attempts: &[Attempt]) -> Self {
        let stop = |attempt: &Attempt| match &attempt.outcome {
            Outcome::Stop(why) => Some(Self::Stopped(why.clone())),
            _ => None,
        };
        attempts.iter().find_map(stop).unwrap_or(Self::Finished)
    }

    /// Jobs that all ran may still have stopped their run, for the reason `why`.
    pub fn unless_stopped(self, why: Option<String>) -> Self {
        why.filter(|_| self == Self::Finished).map_or(self, Self::Stopped)
    }
}

impl AsRef<Attempt> for Attempt {
    fn as_ref(&self) -> &Attempt {
        self
    }
}

/// Makes `call` for each job, in order and up to `width` at once, and has `keep` store every
/// attempt. The jobs that `keep` returns follow from that attempt, and go before those that are
/// waiting. `call` returns `None` only when it was interrupted.
pub async fn schedule<K, T: AsRef<Attempt>>(
    jobs: impl IntoIterator<Item = Job<K>>,
    width: usize,
    interrupt: &Interrupt,
    call: impl AsyncFn(&K) -> Option<T>,
    mut keep: impl FnMut(&K, &T) -> io::Result<Vec<Job<K>>>,
    mut notify: impl FnMut(Notice),
) -> Ending
where
    K: Clone,
{
    let mut queue: VecDeque<Job<K>> = jobs.into_iter().collect();
    let mut running = FuturesUnordered::new();
    let mut throttle = Throttle::new(width);
    let mut unsaved = VecDeque::new();
    let mut stop = None;
    let call = &call;
    loop {
        let may_start = stop.is_none() && !interrupt.is_raised();
        let is_open = Instant::now() >= throttle.opens;
        while may_start && is_open && running.len() < throttle.width {
            let Some(job) = queue.pop_front() else { break };
            let round = throttle.round;
            running.push(async move { (call(&job.key).await, job, round) });
        }
        let is_paused = may_start && !is_open && !queue.is_empty();
        if running.is_empty() && !is_paused {
            break;
        }
        notify(Notice::Running(running.len()));
        let (done, mut job, round) = tokio::select! {
            Some(finished) = running.next() => finished,
            () = sleep_until(throttle.opens), if is_paused => continue,
            () = interrupt.raised(), if is_paused => continue,
        };
        let Some(done) = done else {
            queue.push_back(job);
            continue;
        };

        let key = job.key.clone();
        let Attempt { outcome, latency_ms, .. } = done.as_ref();
        let mut trouble = None;
        match outcome {
            Outcome::Reply(_) => {
                throttle.replied();
                notify(Notice::Replied { latency_ms: *latency_ms });
            }
            Outcome::Failed(why) if job.failures + 1 >= ATTEMPTS => {
                notify(Notice::FailedTwice(why))
            }
            Outcome::Failed(why) => {
                job.failures += 1;
                queue.push_front(job);
                notify(Notice::Retrying(why));
            }
            Outcome::RateLimited(reason) => {
                queue.push_back(job);
                if throttle.is_out_of_patience() {
                    trouble = Some(format!(
                        "still rate-limited after 10 minutes ({reason}); try again later"
                    ));
                } else if let Some(pause) = throttle.limited(round) {
                    notify(Notice::Waiting { reason, pause, width: throttle.width });
                }
            }
            Outcome::Stop(why) => trouble = Some(why.clone()),
        }
        unsaved.push_back((key, done));
        if let Err(error) = save(&mut unsaved, &mut keep, &mut queue) {
            trouble =
                Some(format!("cannot write the run's journal: {error}; make room on its disk"));
        }
        if stop.is_none() && trouble.is_some() {
            stop = trouble;
            notify(Notice::Draining { running: running.len() });
        }
    }
    notify(Notice::Running(0));

    let since = Instant::now();
    while let Err(error) = save(&mut unsaved, &mut keep, &mut queue) {
        let is_full = matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
        if !is_full || interrupt.is_raised() || since.elapsed() >= PATIENCE {
            let lost = unsaved.len();
            return Ending::Stopped(format!(
                "cannot write the run's journal: {error}; {lost} of its calls could not be saved"
            ));
        }
        notify(Notice::DiskFull { unsaved: unsaved.len() });
        sleep(Duration::from_millis(500)).await;
    }
    match stop {
        _ if interrupt.is_raised() => Ending::Interrupted,
        Some(why) => Ending::Stopped(why),
        None => Ending::Finished,
    }
}

fn save<K, T>(
    unsaved: &mut VecDeque<(K, T)>,
    keep: &mut impl FnMut(&K, &T) -> io::Result<Vec<Job<K>>>,
    queue: &mut VecDeque<Job<K>>,
) -> io::Result<()> {
    while let Some((key, done)) = unsaved.front() {
        keep(key, done)?.into_iter().rev().for_each(|job| queue.push_front(job));
        unsaved.pop_front();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};

    use super::*;
    use crate::runner::Usage;

    struct Seen {
        ending: Ending,
        kept: Vec<(usize, Outcome)>,
        /// How many calls were running as each one started.
        crowds: Vec<usize>,
        seconds: u64,
    }

    /// Runs calls of 10 s each. `script` gets a job's number, its try and the second it starts at.
    async fn run(
        (jobs, width): (usize, usize),
        script: impl Fn(usize, usize, u64) -> Outcome,
        is_disk_full: impl Fn(u64) -> bool,
    ) -> Seen {
        let (start, running) = (Instant::now(), Cell::new(0));
        let (tries, crowds, mut kept) =
            (RefCell::new(vec![0; jobs]), RefCell::new(Vec::new()), Vec::new());
        let call = async |&job: &usize| {
            running.update(|n| n + 1);
            crowds.borrow_mut().push(running.get());
            tries.borrow_mut()[job] += 1;
            let outcome = script(job, tries.borrow()[job], start.elapsed().as_secs());
            sleep(Duration::from_secs(10)).await;
            running.update(|n| n - 1);
            Some(Attempt { outcome, usage: Usage::default(), latency_ms: 0 })
        };
        let keep = |&job: &usize, attempt: &Attempt| {
            if is_disk_full(start.elapsed().as_secs()) {
                return Err(ErrorKind::StorageFull.into());
            }
            kept.push((job, attempt.outcome.clone()));
            Ok(Vec::new())
        };
        let jobs = (0..jobs).map(|key| Job { key, failures: 0 });
        let ending =
            schedule(jobs, width, &Interrupt::on_signals().unwrap(), call, keep, |_| {}).await;
        Seen { ending, kept, crowds: crowds.into_inner(), seconds: start.elapsed().as_secs() }
    }

    fn reply() -> Outcome {
        Outcome::Reply("fine".into())
    }

    #[tokio::test(start_paused = true)]
    async fn a_failure_is_retried_once_and_a_rate_limit_uses_up_no_attempt() {
        let script = |job, attempt, _| match (job, attempt) {
            (0, _) | (1, 1) | (2, 3) => Outcome::Failed("crash".into()),
            (2, 1 | 2) => Outcome::RateLimited("429".into()),
            _ => reply(),
        };
        let seen = run((4, 20), script, |_| false).await;
        let tries = [0, 1, 2, 3].map(|job| seen.kept.iter().filter(|kept| kept.0 == job).count());
        assert_eq!((seen.ending, tries), (Ending::Finished, [2, 2, 4, 1]));
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_of_rate_limits_halves_the_width_once_and_replies_restore_it() {
        let script =
            |_, _, second| if second == 0 { Outcome::RateLimited("429".into()) } else { reply() };
        let seen = run((40, 8), script, |_| false).await;
        assert_eq!(seen.crowds[..12], [1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4]);
        assert_eq!(seen.crowds[12..].iter().max(), Some(&8));
    }

    #[tokio::test(start_paused = true)]
    async fn the_jobs_that_follow_from_one_go_before_those_that_wait() {
        let (job, mut order) = (|key| Job { key, failures: 0 }, Vec::new());
        let attempt = Attempt { outcome: reply(), usage: Usage::default(), latency_ms: 0 };
        let keep = |&key: &usize, _: &Attempt| {
            order.push(key);
            Ok(if key < 10 { vec![job(key * 10), job(key * 10 + 1)] } else { Vec::new() })
        };
        let (call, interrupt) = (async |_: &usize| Some(attempt.clone()), Interrupt::on_signals());
        schedule([job(1), job(2)], 1, &interrupt.unwrap(), call, keep, |_| {}).await;
        assert_eq!(order, [1, 10, 11, 2, 20, 21]);
    }

    #[tokio::test(start_paused = true)]
    async fn ten_minutes_of_rate_limits_stop_the_run() {
        let seen = run((4, 4), |_, _, _| Outcome::RateLimited("429".into()), |_| false).await;
        assert!(matches!(seen.ending, Ending::Stopped(why) if why.contains("429")));
        assert!((600..700).contains(&seen.seconds), "{}", seen.seconds);
        assert!(seen.kept.len() < 25, "it backs off");
    }

    #[tokio::test(start_paused = true)]
    async fn a_stop_starts_nothing_more_and_keeps_the_calls_under_way() {
        let script = |job, _, _| if job == 0 { Outcome::Stop("no login".into()) } else { reply() };
        let seen = run((9, 3), script, |_| false).await;
        assert_eq!((seen.ending, seen.kept.len()), (Ending::Stopped("no login".into()), 3));
    }

    #[tokio::test(start_paused = true)]
    async fn replies_are_held_until_a_full_disk_has_room() {
        let seen = run((9, 3), |_, _, _| reply(), |second| second < 120).await;
        assert!(matches!(seen.ending, Ending::Stopped(why) if why.contains("make room")));
        assert_eq!((seen.crowds.len(), seen.kept.len()), (3, 3));
    }
}
