//! A vendor's CLI as it is on this machine: its version, its login, and how it is started.

use std::future::pending;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use super::candidate::NO_EFFORT;
use super::environment::Environment;
use super::process::{self, Output};
use super::scratch::{Scratch, Yard};
use super::vendors::{Call, Facts, Fault, Launch, Login};
use super::{Cli, Request};

/// For a run of the CLI that calls no model. Its first ever may unpack itself.
pub const LOCAL_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Installation {
    pub(super) cli: Cli,
    pub(super) program: PathBuf,
    pub(super) environment: Environment,
    pub(super) yard: Yard,
    version: String,
    answer: String,
}

impl Installation {
    /// Finds the program and asks it about itself. `state` is our private state folder.
    pub async fn find(cli: Cli, state: &Path) -> Result<Self> {
        let (adapter, facts) = (cli.adapter(), cli.adapter().facts());
        let program = which::which(cli.name()).ok().with_context(|| {
            format!(
                "{cli} is not installed; run `npm install -g {}`, or give the run another program \
                 with --cli or --command",
                facts.package
            )
        })?;
        let mut environment = Environment::inherited().without(|name| facts.breaks_seal(name));
        adapter.import_settings(&mut environment);
        let question = adapter.question(&environment);
        let mut found = Self {
            cli,
            program: std::path::absolute(program)?,
            environment,
            yard: Yard::open(state)?,
            version: String::new(),
            answer: String::new(),
        };
        let (version, answer) = tokio::try_join!(
            found.ask(facts.version_question.iter().map(|&word| word.to_owned()).collect()),
            async {
                match question {
                    Some(question) => Ok(found.ask(question).await?.stdout),
                    None => Ok(String::new()),
                }
            }
        )?;
        let number =
            version.stdout.split_whitespace().find(|word| word.starts_with(char::is_numeric));
        found.version = number
            .filter(|_| version.succeeded())
            .map(|number| crate::text::one_line(number.trim_end_matches('.')))
            .with_context(|| {
                format!(
                    "`{cli} --version` gave no version ({}); run `npm install -g {}`",
                    found.environment.quote(&Fault::crash(&version).message),
                    facts.package
                )
            })?;
        found.answer = answer;
        Ok(found)
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// Who pays, and through which gateway. Fails when there is no login that can be sealed.
    pub fn login(&self) -> Result<Login> {
        let login = self.cli.adapter().login(&self.environment, &self.answer)?;
        let quote = |text: String| self.environment.quote(&text);
        Ok(Login { payer: quote(login.payer), gateway: login.gateway.map(quote), ..login })
    }

    /// A model and an effort to prove the seal with, when no candidate is named.
    pub fn example(&self) -> (&'static str, &'static str) {
        (self.cli.adapter().facts().example_model, "high")
    }

    /// What to do about a proof that fails.
    pub(super) fn remedy(&self) -> String {
        let Facts { package, tested, .. } = self.cli.adapter().facts();
        match self.version == *tested {
            true => "check for a wrapper script or an administrator's settings".to_owned(),
            false => format!("run `npm install -g {package}@{tested}`, a version that can"),
        }
    }

    pub(super) fn check_effort(&self, model: &str, effort: &str) -> Result<()> {
        let efforts = self.cli.adapter().efforts(model, &self.answer);
        ensure!(
            effort == NO_EFFORT || efforts.iter().any(|known| known == effort),
            "{} has no effort `{effort}` for {model}; use {}, or `{NO_EFFORT}` for a model that \
             has none",
            self.cli,
            efforts.join(", ")
        );
        Ok(())
    }

    /// A sealed call by the user whose variables are `environment`.
    pub(super) fn call<'a>(
        &'a self,
        (model, effort): (&'a str, &'a str),
        request: Request<'a>,
        environment: &'a Environment,
        scratch: &'a Scratch,
    ) -> Call<'a> {
        let effort = Some(effort).filter(|&effort| effort != NO_EFFORT);
        let (program, answer) = (&self.program, &self.answer);
        Call { model, effort, request, environment, program, answer, scratch, confinement: None }
    }

    pub(super) async fn run(
        &self,
        call: &Call<'_>,
        timeout: Duration,
        interrupted: impl Future<Output = ()>,
    ) -> Result<Output> {
        let adapter = self.cli.adapter();
        let mut command = self.command(adapter.launch(call)?, call.scratch)?;
        if let Some(confinement) = call.confinement {
            command.current_dir(&confinement.folder);
        }
        // A CLI may take a leading slash for a command of its own, whatever its flags say.
        let prompt = call.request.prompt;
        let guarded = prompt.trim_start().starts_with('/').then(|| format!("Text:\n{prompt}"));
        let watch = |line: &[u8]| adapter.patience(call, &serde_json::from_slice(line).ok()?);
        let input = guarded.as_deref().unwrap_or(prompt);
        Ok(process::run(&mut command, input, timeout, interrupted, watch).await?)
    }

    async fn ask(&self, arguments: Vec<String>) -> Result<Output> {
        let scratch = self.yard.scratch()?;
        let mut launch = Launch { arguments, environment: self.environment.clone() };
        self.cli.adapter().house(&mut launch.environment, &scratch)?;
        let mut command = self.command(launch, &scratch)?;
        let output = process::run(&mut command, "", LOCAL_TIMEOUT, pending(), |_| None).await;
        output.with_context(|| format!("cannot run {}; reinstall it", self.program.display()))
    }

    fn command(&self, launch: Launch, scratch: &Scratch) -> Result<Command> {
        let mut command = Command::new(&self.program);
        command.args(launch.arguments).current_dir(scratch.folder("work")?);
        command.env_clear().envs(launch.environment.iter());
        command.env("TMPDIR", scratch.folder("tmp")?);
        Ok(command)
    }
}
