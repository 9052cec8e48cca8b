//! A candidate made ready: it takes a request, and gives back an attempt.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use super::account::Account;
use super::candidate::NO_EFFORT;
use super::confinement::{Confinement, Tools};
use super::environment::Environment;
use super::installation::Installation;
use super::offer::Offer;
use super::process::{self, End, Output};
use super::scratch::Yard;
use super::seal::Proof;
use super::vendors::{Fault, Kind, Login};
use super::{Attempt, Candidate, Cli, Interrupt, Outcome, Server, Step, Usage, Work, Workspace};

const MOST_JOBS: usize = 20;
/// What all the calls at once may take, which leaves room under 4 GB for ourselves.
const MEGABYTES: usize = 3800;

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// One bland sentence, for the CLIs whose own system prompt can be replaced.
    pub system: &'a str,
    pub prompt: &'a str,
}

/// What served a run. Journals store it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// A CLI's name, or "command".
    pub cli: String,
    pub version: Option<String>,
    pub sealed: bool,
}

/// How bills and results tell whether the seal was proved.
pub fn seal_in_words(is_sealed: bool) -> &'static str {
    if is_sealed { "sealed" } else { "seal not verified" }
}

pub struct Caller {
    candidate: Candidate,
    route: Route,
}

enum Route {
    Cli { installation: Installation, login: Login, proof: Proof },
    Command { program: PathBuf, words: Vec<String>, environment: Environment, yard: Yard },
}

/// How a process ended, what it came to, what it spent, and the tools that it called.
type Reading = (End, Result<String, Fault>, Usage, Vec<Step>);

impl Caller {
    /// Spends nothing: finds the program, reads its version and login, and proves the seal the
    /// first time that it meets this version, model and effort. `state` is our private state
    /// folder.
    pub async fn prepare(candidate: &Candidate, state: &Path) -> Result<Self> {
        let Candidate { model, effort, .. } = candidate;
        let route = match &candidate.server {
            Server::Cli(cli) => {
                let installation = Installation::find(*cli, state).await.map_err(|error| {
                    let vendor = &candidate.vendor;
                    match Cli::of_vendor(vendor).is_none() && !cli.is_installed() {
                        true => error.context(format!(
                            "`{vendor}` is neither anthropic nor openai, so {cli} would serve it"
                        )),
                        false => error,
                    }
                })?;
                let login = installation.login()?;
                let proof = installation.prove_once(model, effort, state).await?;
                Route::Cli { installation, login, proof }
            }
            Server::Command(words) => {
                let name = words.first().context("--command is empty; name a program to run")?;
                let program = which::which(name).ok().with_context(|| {
                    format!(
                        "cannot run {name:?}; give --command an executable file (chmod +x), \
                         or a program on PATH"
                    )
                })?;
                let mut environment = Environment::inherited();
                environment.set("EVALS_MODEL", model);
                environment.set("EVALS_EFFORT", effort);
                let (program, yard) = (std::path::absolute(program)?, Yard::open(state)?);
                Route::Command { program, words: words.clone(), environment, yard }
            }
        };
        Ok(Self { candidate: candidate.clone(), route })
    }

    pub fn provenance(&self) -> Provenance {
        let installation = self.installation();
        Provenance {
            cli: self.candidate.server.name().to_owned(),
            version: installation.map(|found| found.version().to_owned()),
            sealed: installation.is_some(),
        }
    }

    /// Rows for the bill: a label and its text.
    pub fn bill(&self) -> Vec<(&'static str, String)> {
        self.rows(&format!(", {}", seal_in_words(self.installation().is_some())))
    }

    /// The first row names the program, and ends with `remark`.
    pub(super) fn rows(&self, remark: &str) -> Vec<(&'static str, String)> {
        let (installation, login, proof) = match &self.route {
            Route::Cli { installation, login, proof } => (installation, login, proof),
            Route::Command { words, environment, .. } => {
                let quoted = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
                let command = environment.quote(&quoted);
                return vec![("Command", format!("{command}{remark}"))];
            }
        };
        let cli = installation.cli;
        let mut served = format!("{cli} {}{remark}", installation.version());
        if let Some(own) = Cli::of_vendor(&self.candidate.vendor)
            && own != cli
            && !own.is_installed()
        {
            served += &format!(", standing in for {own}, which is not installed");
        }
        let mut rows = vec![("CLI", served), ("Login", login.payer.clone())];
        rows.extend(login.gateway.clone().map(|gateway| ("Gateway", gateway)));
        if let (NO_EFFORT, Some(sent)) = (self.candidate.effort.as_str(), &proof.effort) {
            rows.push(("Effort", format!("left to {cli}, whose default is {sent}")));
        }
        if login.needs_warm_up {
            let why = "one tiny call first, so that calls at once cannot log you out";
            rows.push(("Warm-up", why.to_owned()));
        }
        rows
    }

    pub fn default_jobs(&self) -> usize {
        let megabytes = self.installation().map(|found| found.cli.adapter().facts().megabytes);
        megabytes.map_or(MOST_JOBS, |each| MOST_JOBS.min(MEGABYTES / each))
    }

    /// The most characters that the CLI takes in a prompt, where it has a limit of its own.
    pub fn prompt_limit(&self) -> Option<usize> {
        self.installation()?.cli.adapter().facts().prompt_limit
    }

    /// The one tiny call that refreshes a login before calls at once each try to. `None` when there
    /// is no need, or when interrupted.
    pub async fn warm_up(&self, interrupt: &Interrupt) -> Option<Attempt> {
        let Route::Cli { login: Login { needs_warm_up: true, .. }, .. } = self.route else {
            return None;
        };
        let request = Request { system: "Answer in one word.", prompt: "Say OK." };
        self.call(request, Duration::from_secs(120), interrupt).await
    }

    /// Makes one call, in a fresh process. `None` only when interrupted.
    pub async fn call(
        &self,
        request: Request<'_>,
        timeout: Duration,
        interrupt: &Interrupt,
    ) -> Option<Attempt> {
        Some(self.attempt(request, None, timeout, interrupt).await?.attempt)
    }

    /// A sealed call, or one with the tools and in the workspace of `job`.
    pub(super) async fn attempt(
        &self,
        request: Request<'_>,
        job: Option<(Workspace<'_>, Tools)>,
        timeout: Duration,
        interrupt: &Interrupt,
    ) -> Option<Work> {
        if interrupt.is_raised() {
            return None;
        }
        let started = Instant::now();
        let (environment, sign_in) = match &self.route {
            Route::Cli { installation, .. } => {
                (&installation.environment, installation.cli.adapter().facts().sign_in)
            }
            Route::Command { environment, .. } => (environment, "check the command's key or login"),
        };
        let (outcome, usage, mut steps) = match self.run(request, job, timeout, interrupt).await {
            Ok((_, Ok(reply), usage, steps)) => (Outcome::Reply(reply), usage, steps),
            Ok((End::Interrupted, ..)) => return None,
            Ok((_, Err(fault), usage, steps)) => {
                let message = environment.quote(&fault.message);
                (Fault { message, ..fault }.outcome(sign_in), usage, steps)
            }
            Err(error) => (
                Outcome::Stop(environment.quote(&format!("{error:#}"))),
                Usage::default(),
                Vec::new(),
            ),
        };
        // A judge at another vendor will read them.
        steps.iter_mut().for_each(|step| step.result = environment.mask(&step.result));
        let latency_ms = started.elapsed().as_millis() as u64;
        Some(Work { attempt: Attempt { outcome, usage, latency_ms }, steps })
    }

    async fn run(
        &self,
        request: Request<'_>,
        job: Option<(Workspace<'_>, Tools)>,
        timeout: Duration,
        interrupt: &Interrupt,
    ) -> Result<Reading> {
        let (program, words, environment, yard) = match &self.route {
            Route::Command { program, words, environment, yard } => {
                (program, words, environment, yard)
            }
            Route::Cli { installation, .. } => {
                return self.run_cli(installation, request, job, timeout, interrupt).await;
            }
        };
        let scratch = yard.scratch().with_context(|| unable(program))?;
        let folder = job.map_or(scratch.path(), |(workspace, _)| workspace.folder);
        let mut command = Command::new(program);
        command.args(&words[1..]).current_dir(folder).env_clear().envs(environment.iter());
        let output =
            process::run(&mut command, request.prompt, timeout, interrupt.raised(), |_| None);
        let output = output.await.with_context(|| unable(program))?;
        if job.is_some() && output.succeeded() {
            let Account { reply, steps, usage } = Account::read(output.stdout);
            return Ok((output.end, Ok(reply), usage, steps));
        }
        Ok((output.end, printed(output), Usage::default(), Vec::new()))
    }

    async fn run_cli(
        &self,
        installation: &Installation,
        request: Request<'_>,
        job: Option<(Workspace<'_>, Tools)>,
        timeout: Duration,
        interrupt: &Interrupt,
    ) -> Result<Reading> {
        let Installation { cli, program, environment, yard, .. } = installation;
        let scratch = yard.scratch().with_context(|| unable(program))?;
        let confine = |(workspace, tools)| Confinement::new(workspace, tools, environment);
        let confinement = job.map(confine).transpose()?;
        let skill = confinement.as_ref().and_then(|confinement| confinement.skill.as_deref());
        let _offer = skill.map(Offer::make).transpose().with_context(|| unable(program))?;

        let asked = (self.candidate.model.as_str(), self.candidate.effort.as_str());
        let mut call = installation.call(asked, request, environment, &scratch);
        call.confinement = confinement.as_ref();
        let output = installation.run(&call, timeout, interrupt.raised()).await;
        let output = output.with_context(|| unable(program))?;

        // However it ended, a CLI that printed its whole reply has been paid for it.
        let (reply, usage) = cli.adapter().read(&call, &output);
        let steps = job.map_or(Vec::new(), |_| cli.adapter().steps(&call, &output));
        let reply = match reply {
            Err(Fault { kind: Kind::Empty, .. }) if !steps.is_empty() => Ok(String::new()),
            reply => reply,
        };
        Ok((output.end, reply, usage, steps))
    }

    pub(super) fn installation(&self) -> Option<&Installation> {
        match &self.route {
            Route::Cli { installation, .. } => Some(installation),
            Route::Command { .. } => None,
        }
    }
}

fn unable(program: &Path) -> String {
    format!("cannot run {} (check the program, and the room in TMPDIR)", program.display())
}

/// The reply of a `--command`.
fn printed(output: Output) -> Result<String, Fault> {
    match output.succeeded() && !output.stdout.trim().is_empty() {
        true => Ok(output.stdout),
        false => Err(Fault::of_command(&output)),
    }
}
