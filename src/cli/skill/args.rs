//! Arguments that several skill commands share.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Sitting;
use crate::cli::args::{at_least_one, help};
use crate::journal;
use crate::runner::{Candidate, Cli, TIMEOUT_SECONDS};
use crate::skills::cast::{Cast, candidate, into_the_copy, with_flags_of};
use crate::skills::files::{Eval, Project};
use crate::skills::{Order, Purpose, Settings};

const MODEL: &str = "VENDOR:MODEL:EFFORT";

#[derive(clap::Args, Default)]
pub struct ProjectArgs {
    /// The file of evals and scores [default: .agents/evals/evals.json]
    #[arg(long, value_name = "FILE")]
    pub file: Option<PathBuf>,
}

impl ProjectArgs {
    pub fn load(&self) -> Result<Project> {
        Project::load(&env::current_dir()?, self.file.as_deref())
    }
}

#[derive(clap::Args)]
pub struct TrialArgs {
    #[command(flatten)]
    pub project: ProjectArgs,

    /// Run each eval this many times [default: its trial_count, else 3]
    #[arg(long, value_name = "N", value_parser = at_least_one::<usize>)]
    pub trials: Option<usize>,

    /// Raise every eval's threshold to this. It lowers none
    #[arg(long, value_name = "SCORE", value_parser = score)]
    pub threshold: Option<f64>,

    #[arg(long, value_name = "N", value_parser = at_least_one::<usize>, help = help::JOBS)]
    jobs: Option<usize>,

    /// End a call, or a command assertion, after this long
    #[arg(long, value_name = "SECONDS")]
    #[arg(value_parser = at_least_one::<u64>, default_value_t = TIMEOUT_SECONDS)]
    timeout: u64,

    /// Shuffle the trials from this seed [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Accept the bill, and nothing else
    #[arg(long, short)]
    yes: bool,

    /// Start afresh, although an earlier run has done some or all of this
    #[arg(long)]
    pub again: bool,

    /// Return with exit 3 once the bill is accepted, and leave the calls running for `skill resume`
    #[arg(long, conflicts_with = "junit")]
    detach: bool,

    /// Print JSON, and ask nothing
    #[arg(long)]
    pub json: bool,

    /// Also write the results to this file as JUnit XML. Not with --detach
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,

    #[command(flatten)]
    agent: AgentArgs,

    #[command(flatten)]
    judge: JudgeArgs,
}

impl TrialArgs {
    pub fn sitting(&self) -> Result<Sitting> {
        Ok(Sitting { state: journal::state_folder()?, json: self.json, detach: self.detach })
    }

    pub fn order(
        &self,
        project: &Project,
        purpose: Purpose,
        mut evals: Vec<Eval>,
        writer: &WriterArgs,
    ) -> Result<Order> {
        for eval in &mut evals {
            eval.trials = self.trials.unwrap_or(eval.trials);
            eval.raise_threshold(self.threshold);
        }
        let agent = self.agent.candidate()?;
        let judge = self.judge.candidate()?.map_or_else(|| self.judge.by_default(project), Ok)?;
        let writes = purpose.rounds() > 0 || !purpose.sequels().is_empty();
        let writer = writer.candidate()?.or_else(|| Some(agent.clone())).filter(|_| writes);
        let settings = Settings {
            seed: self.seed.unwrap_or_else(|| rand::random::<u16>().into()),
            jobs: self.jobs,
            timeout_seconds: self.timeout,
            junit: self.junit.as_deref().map(std::path::absolute).transpose()?,
            handoff: None,
        };
        let cast = Cast::new(agent, judge, writer)?;
        Ok(Order { purpose, evals, cast, settings, yes: self.yes, again: self.again })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "The agent")]
struct AgentArgs {
    /// The model that does the tasks, such as anthropic:claude-sonnet-5-5:high
    #[arg(long, value_name = MODEL)]
    agent: Option<String>,

    /// The CLI that serves it: claude, codex or copilot [default: the vendor's own]
    #[arg(long, value_name = "CLI", conflicts_with = "agent_command")]
    #[arg(value_parser = cli_of("agent"))]
    agent_cli: Option<Cli>,

    /// Any program instead: it runs unconfined in the trial's copy, with the prompt on standard
    /// input
    #[arg(long, value_name = "CMD")]
    agent_command: Option<String>,
}

impl AgentArgs {
    fn candidate(&self) -> Result<Candidate> {
        let mut agent = chosen("agent", &self.agent, self.agent_cli, &self.agent_command)?
            .context(
                "name the agent, as in --agent anthropic:claude-sonnet-5-5:high, or give \
                 --agent-command",
            )?;
        if let Some(command) = &self.agent_command {
            into_the_copy(&mut agent, command, &env::current_dir()?);
        }
        Ok(agent)
    }
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "The judge")]
pub struct JudgeArgs {
    /// The model that grades [default: $JUDGE_MODEL, else the file's judge_model]
    #[arg(long, value_name = MODEL)]
    judge: Option<String>,

    /// The CLI that serves it [default: the vendor's own]
    #[arg(long, value_name = "CLI", conflicts_with = "judge_command")]
    #[arg(value_parser = cli_of("judge"))]
    judge_cli: Option<Cli>,

    /// Any program instead: it reads the prompt on standard input and prints the verdict
    #[arg(long, value_name = "CMD")]
    judge_command: Option<String>,
}

impl JudgeArgs {
    pub fn candidate(&self) -> Result<Option<Candidate>> {
        chosen("judge", &self.judge, self.judge_cli, &self.judge_command)
    }

    fn by_default(&self, project: &Project) -> Result<Candidate> {
        let in_file = project.document.get("judge_model").as_str().map(String::from);
        let defaults = [("JUDGE_MODEL", env::var("JUDGE_MODEL").ok()), ("judge_model", in_file)];
        let set =
            |(at, it): (_, Option<String>)| Some((at, it.filter(|it| !it.trim().is_empty())?));
        let (origin, named) = defaults.into_iter().find_map(set).context(
            "name the judge with --judge VENDOR:MODEL:EFFORT, JUDGE_MODEL, the file's judge_model, \
             or --judge-command",
        )?;
        candidate(Some(&named), self.judge_cli, None)
            .with_context(|| format!("cannot use {origin}, so name the judge with --judge"))
    }
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "The writer")]
pub struct WriterArgs {
    /// The model that revises the skill, or draws its patterns [default: the agent's]
    #[arg(long, value_name = MODEL, aliases = ["reviser", "crystallizer"])]
    writer: Option<String>,

    /// The CLI that serves it [default: the vendor's own]
    #[arg(long, value_name = "CLI", requires = "writer", conflicts_with = "writer_command")]
    #[arg(value_parser = cli_of("writer"))]
    writer_cli: Option<Cli>,

    /// Any program instead: it reads the prompt on standard input and prints its draft
    #[arg(long, value_name = "CMD", aliases = ["reviser-command", "crystallizer-command"])]
    writer_command: Option<String>,
}

impl WriterArgs {
    pub fn candidate(&self) -> Result<Option<Candidate>> {
        chosen("writer", &self.writer, self.writer_cli, &self.writer_command)
    }
}

/// Whom the flags of one role name, if anyone.
fn chosen(
    role: &str,
    named: &Option<String>,
    cli: Option<Cli>,
    command: &Option<String>,
) -> Result<Option<Candidate>> {
    let is_given = named.is_some() || command.is_some();
    let chosen = is_given.then(|| candidate(named.as_deref(), cli, command.as_deref()));
    let flag = if named.is_some() { "" } else { "-command" };
    let chosen = chosen.transpose().map_err(|error| with_flags_of(role, &error));
    chosen.with_context(|| format!("cannot use --{role}{flag}"))
}

fn cli_of(role: &'static str) -> impl Fn(&str) -> Result<Cli> + Clone {
    move |name| name.parse().map_err(|error| with_flags_of(role, &error))
}

fn score(text: &str) -> Result<f64> {
    let score = text.parse().unwrap_or(f64::NAN);
    ensure!((0.0..=1.0).contains(&score), "give a number from 0 to 1, such as 0.9");
    Ok(score)
}
