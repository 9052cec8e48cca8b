//! The candidate runner: the prompt, the schedule, supervised processes and the vendors' CLIs.

mod account;
mod agent;
mod attempt;
mod caller;
mod candidate;
mod confinement;
mod environment;
mod family;
mod installation;
mod interrupt;
mod offer;
mod pretence;
mod process;
mod prompt;
mod rehearsal;
mod schedule;
mod scratch;
mod seal;
mod shell;
mod spend;
mod standing;
mod throttle;
mod vendors;
mod work;

pub use account::Account;
pub use agent::Agent;
pub use attempt::{Attempt, Outcome, Usage};
pub use caller::{Caller, Provenance, Request, seal_in_words};
pub use candidate::{Candidate, Cli, Server};
pub use installation::Installation;
pub use interrupt::Interrupt;
pub use prompt::{SYSTEM, prompt};
pub use schedule::{
    ATTEMPTS, Ending, Job, Notice, TIMEOUT_SECONDS, ensure_within_limit, schedule, shuffle,
};
pub use scratch::{Scratch, Yard};
pub use shell::{Ran, run_shell};
pub use spend::{Spend, Total};
pub use standing::{Standing, excuse};
pub use work::{Step, Work, Workspace};
