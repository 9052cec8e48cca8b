//! Exit codes. An error is a refusal unless it says otherwise.

use std::{fmt, io};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The command did its job, whatever the score.
    Done = 0,
    /// A check or a gate says no.
    No = 1,
    /// Nothing was spent or changed.
    Refused = 2,
    /// Stopped part-way. Nothing is lost, and `evals resume` goes on.
    Stopped = 3,
    Interrupted = 130,
}

/// An error that ends the program with another code than [`Exit::Refused`].
#[derive(Debug)]
pub struct Halt(pub Exit, pub String);

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.1)
    }
}

impl std::error::Error for Halt {}

impl Exit {
    pub fn yes_if(passes: bool) -> Self {
        if passes { Self::Done } else { Self::No }
    }

    pub fn of(error: &anyhow::Error) -> Self {
        match (error.downcast_ref::<Halt>(), error.downcast_ref::<io::Error>()) {
            (Some(Halt(exit, _)), _) => *exit,
            (_, Some(error)) if error.kind() == io::ErrorKind::Interrupted => Self::Interrupted,
            _ => Self::Refused,
        }
    }

    /// The word before an error's message.
    pub fn label(self) -> &'static str {
        match self {
            Self::Stopped => "stopped",
            Self::Interrupted => "interrupted",
            _ => "error",
        }
    }
}
