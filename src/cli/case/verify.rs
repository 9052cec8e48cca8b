//! `--verify`: keeping the slips with which the user's own command fails.
//!
//! Every run gets a new checkout at a new path. A reused one would carry build caches and leftovers
//! from one slip to the next, and a slip that keeps its file's size can pass there for the code
//! before it.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::cli::Exit;
use crate::cli::args::at_least_one;
use crate::cli::exit::Halt;
use crate::disk;
use crate::git::source::Source;
use crate::runner::{Interrupt, Ran, run_shell};
use crate::seed::{Change, Planting};
use crate::text::count;
use crate::ui::terminal;

/// The lines of a failure's output that are shown.
const TAIL: usize = 15;

#[derive(clap::Args)]
pub struct VerifyArgs {
    /// Keep only slips with which this shell command fails, in a temporary checkout where it passes
    /// without them
    #[arg(long, value_name = "CMD")]
    verify: Option<String>,

    /// The longest that one run of that command may take
    #[arg(long, value_name = "SECONDS", default_value = "600", requires = "verify")]
    #[arg(value_parser = at_least_one::<u64>)]
    timeout: u64,
}

impl VerifyArgs {
    pub fn is_asked(&self) -> bool {
        self.verify.is_some()
    }

    /// The plantings that the command catches, until there are `wanted`.
    /// With no command, all of them.
    pub fn keep<'a>(
        &self,
        source: &Source,
        change: &Change,
        all: Vec<Planting<'a>>,
        wanted: usize,
    ) -> Result<Vec<Planting<'a>>> {
        let Some(command) = self.verify.as_ref().filter(|_| !all.is_empty()) else {
            return Ok(all);
        };
        let timeout = Duration::from_secs(self.timeout);
        Interrupt::during(async |interrupt| {
            Bench { source, change, command, timeout, interrupt }.sift(all, wanted).await
        })?
    }
}

struct Bench<'a> {
    source: &'a Source,
    change: &'a Change,
    command: &'a str,
    timeout: Duration,
    interrupt: &'a Interrupt,
}

impl Bench<'_> {
    async fn sift<'a>(&self, all: Vec<Planting<'a>>, wanted: usize) -> Result<Vec<Planting<'a>>> {
        terminal::say(&format!(
            "Running the command on the shipped code, then on up to {}.",
            count(all.len(), "slip")
        ));
        let usual = self.control(
            "fails on the shipped code, so it can prove nothing; the checkout holds only what git \
             tracks, and --timeout SECONDS gives it longer").await?;
        // A slip may make a loop endless.
        // That shows only where the wait is much longer than a pass.
        let patience = (usual * 10 + Duration::from_secs(30)).min(self.timeout);
        let mut caught = Vec::new();
        for planting in all {
            let (ran, took) = self.run(Some(&planting), patience).await?;
            let (is_caught, verdict) = match (ran.passed, took >= patience) {
                (true, _) => (false, "passes"),
                (false, false) => (true, "fails: kept"),
                (false, true) if patience >= usual * 3 => (true, "hangs: kept"),
                (false, true) => (false, "ran out of time; raise --timeout"),
            };
            terminal::say(&format!("  {}:{} {verdict}", planting.slip.path, planting.slip.line));
            caught.extend(is_caught.then_some(planting));
            if caught.len() == wanted {
                break;
            }
        }
        // It also leaves a build cache that the command keeps elsewhere with sound code in it.
        if !caught.is_empty() {
            self.control(
                "passed on the shipped code at first and fails on it now, so its \
                 failures prove nothing; make it repeatable",
            )
            .await?;
        }
        Ok(caught)
    }

    /// Runs on the shipped code, which must pass, and tells how long that takes.
    async fn control(&self, failure: &str) -> Result<Duration> {
        let (Ran { passed, output }, took) = self.run(None, self.timeout).await?;
        let lines: Vec<&str> = output.lines().collect();
        let tail = lines[lines.len().saturating_sub(TAIL)..].join("\n  ");
        ensure!(passed, "the --verify command {failure}. Its output ends:\n  {tail}");
        Ok(took)
    }

    async fn run(
        &self,
        planting: Option<&Planting<'_>>,
        timeout: Duration,
    ) -> Result<(Ran, Duration)> {
        let private = disk::temporary_folder("verify-")?;
        let root = private.path().join("checkout");
        let folder = self.source.check_out(self.change.span.after, &root)?;
        if let Some(planting) = planting {
            fs::write(root.join(&planting.slip.path), planting.text())?;
        }
        let start = Instant::now();
        let ran = run_shell(self.command, &folder, timeout, self.interrupt)
            .await
            .filter(|_| !self.interrupt.is_raised());
        Ok((ran.ok_or(Halt(Exit::Interrupted, "nothing was written".into()))?, start.elapsed()))
    }
}
