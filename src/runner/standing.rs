//! How one call stands after the attempts that a journal holds.

use super::{ATTEMPTS, Job, Outcome};

#[derive(Debug)]
pub enum Standing<R> {
    Open { failures: usize },
    FailedTwice(String),
    Replied(R),
}

impl<R> Default for Standing<R> {
    fn default() -> Self {
        Self::Open { failures: 0 }
    }
}

impl<R> Standing<R> {
    /// Takes in one attempt, and has `read` make its reply into what is kept.
    /// A settled call stays as it is.
    pub fn take(&mut self, outcome: Outcome, read: impl FnOnce(String) -> R) {
        let Self::Open { failures } = *self else { return };
        match outcome {
            Outcome::Reply(text) => *self = Self::Replied(read(text)),
            Outcome::Failed(why) if failures + 1 >= ATTEMPTS => *self = Self::FailedTwice(why),
            Outcome::Failed(_) => *self = Self::Open { failures: failures + 1 },
            Outcome::RateLimited(_) | Outcome::Stop(_) => {}
        }
    }

    /// The job that is left to do, while the call is open.
    pub fn job<K>(&self, key: K) -> Option<Job<K>> {
        match *self {
            Self::Open { failures } => Some(Job { key, failures }),
            _ => None,
        }
    }

    pub fn reply(&self) -> Option<&R> {
        match self {
            Self::Replied(reply) => Some(reply),
            _ => None,
        }
    }

    /// What its second failure said.
    pub fn failure(&self) -> Option<&str> {
        match self {
            Self::FailedTwice(why) => Some(why),
            _ => None,
        }
    }

    /// Opens it again if it has failed twice, and tells whether it had.
    pub fn reopen(&mut self) -> bool {
        let has_failed = self.failure().is_some();
        if has_failed {
            *self = Self::default();
        }
        has_failed
    }
}

/// When every call fails the fault is not the candidate's, so they are opened again and nothing is
/// scored. Returns why the run then stops.
pub fn excuse<'a, R: 'a>(calls: impl IntoIterator<Item = &'a mut Standing<R>>) -> Option<String> {
    let failed = calls.into_iter().map(|call| call.failure().is_some().then_some(call));
    let failed: Vec<_> = failed.collect::<Option<_>>()?;
    let why = failed.last()?.failure()?.to_owned();
    failed.into_iter().for_each(|call| _ = call.reopen());
    Some(format!("every call failed, so nothing is scored. One said: {why}"))
}
