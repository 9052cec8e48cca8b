//! `evals doctor`

use std::path::{Path, PathBuf};

use anyhow::Result;
use futures_util::future::join_all;
use serde::Serialize;
use serde_json::json;

use super::args::{CandidateArgs, SetArgs, help};
use super::{Exit, calls};
use crate::cases::Set;
use crate::exam::{Instructions, admission};
use crate::git::{self, Concern};
use crate::runner::{Candidate, Cli, Installation, Server};
use crate::score::FEWEST_CASES;
use crate::text::count;
use crate::ui::json::FORMAT;
use crate::ui::{Rows, advice, terminal};

/// Check the set, the instructions, git, and each CLI's login and seal
///
/// It calls no model: a seal is proved against a listener on this machine. With a candidate it
/// checks only the CLI that serves it, with that model and effort. It exits 1 when it finds a
/// fault.
#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    candidate: CandidateArgs,

    /// Check only this CLI: claude, codex or copilot
    #[arg(long)]
    cli: Option<Cli>,

    #[arg(long, value_name = "FILE", help = help::INSTRUCTIONS)]
    instructions: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    set: SetArgs,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    /// Worth knowing, and in no exam's way.
    Note,
    Fault,
}

#[derive(Serialize)]
struct Diagnosis {
    subject: String,
    status: Status,
    message: String,
}

impl Diagnosis {
    fn new(subject: impl ToString, status: Status, message: impl ToString) -> Self {
        Self {
            subject: subject.to_string(),
            status,
            message: advice::completed(&message.to_string()),
        }
    }

    fn of(subject: impl ToString, result: Result<String>) -> Self {
        match result {
            Ok(message) => Self::new(subject, Status::Ok, message),
            Err(error) => Self::new(subject, Status::Fault, format!("{error:#}")),
        }
    }
}

impl Doctor {
    pub fn run(self) -> Result<Exit> {
        let candidate = (self.candidate.identity())
            .map(|named| {
                Candidate::choose(&named.vendor, &named.model, &named.effort, self.cli, None)
            })
            .transpose()?;
        let only = match &candidate {
            Some(Candidate { server: Server::Cli(cli), .. }) => Some(*cli),
            _ => self.cli,
        };
        let mut diagnoses = match self.set.load() {
            Ok(set) => [cases(&set)].into_iter().chain(repository(&set)).collect(),
            Err(error) => vec![Diagnosis::of("Set", Err(error))],
        };
        diagnoses.push(Diagnosis::of("Instructions", instructions(self.instructions.as_deref())));

        let state = self.set.state()?;
        let clis = Cli::ALL.into_iter().filter(|&cli| only.is_none_or(|only| only == cli));
        let examinations = clis.map(|cli| examine(cli, only.is_some(), candidate.as_ref(), &state));
        let examined = calls::make_ready(async { Ok(join_all(examinations).await) })?;
        diagnoses.extend(examined.into_iter().flatten());

        let faults = diagnoses.iter().filter(|diagnosis| diagnosis.status == Status::Fault).count();
        match self.json {
            true => terminal::out_json(
                &json!({ "format": FORMAT, "faults": faults, "checks": diagnoses }),
            )?,
            false => terminal::out(&rows(&diagnoses, faults).to_string())?,
        }
        Ok(Exit::yes_if(faults == 0))
    }
}

fn cases(set: &Set) -> Diagnosis {
    let usable = set.current().count();
    let found = format!("{} in {}", count(usable, "usable case"), set.root.display());
    let flagged = set.entries.iter().filter(|entry| !entry.reading.problems.is_empty()).count();
    let (status, message) = match flagged {
        _ if usable < FEWEST_CASES => {
            let remedy =
                "`evals list` shows why a case is skipped, and `evals case seed` makes one";
            (Status::Fault, format!("{found}, and an exam needs {FEWEST_CASES}; {remedy}"))
        }
        0 => (Status::Ok, found),
        _ => (
            Status::Note,
            format!("{found}; `evals list` shows problems in {}", count(flagged, "file")),
        ),
    };
    Diagnosis::new("Set", status, message)
}

fn repository(set: &Set) -> Vec<Diagnosis> {
    let standing = git::standing(&set.root);
    let status = |concern: &Concern| match concern {
        Concern::NoCommits | Concern::Behind(_) | Concern::Unpushed(_) => Status::Note,
        Concern::Public(_) | Concern::MaybePublic(_) if !admission::is_private(set, []) => {
            Status::Note
        }
        _ => Status::Fault,
    };
    let mut diagnoses: Vec<_> = standing
        .concerns
        .iter()
        .map(|concern| Diagnosis::new("Git", status(concern), git::addressed(concern, &set.root)))
        .collect();
    if let Some(destination) = standing.destination
        && diagnoses.iter().all(|diagnosis| diagnosis.status != Status::Fault)
    {
        diagnoses.insert(
            0,
            Diagnosis::new("Git", Status::Ok, format!("results are pushed to {destination}")),
        );
    }
    diagnoses
}

fn instructions(given: Option<&Path>) -> Result<String> {
    Ok(Instructions::choose(given)?.to_string())
}

async fn examine(
    cli: Cli,
    is_needed: bool,
    candidate: Option<&Candidate>,
    state: &Path,
) -> Vec<Diagnosis> {
    let installation = match Installation::find(cli, state).await {
        Ok(installation) => installation,
        Err(error) if !is_needed && !cli.is_installed() => {
            return vec![Diagnosis::new(cli, Status::Note, error)];
        }
        Err(error) => return vec![Diagnosis::of(cli, Err(error))],
    };
    let login = installation.login().map(|login| match login.gateway {
        Some(gateway) => format!("{}, through {gateway}", login.payer),
        None => login.payer,
    });
    let (model, effort) =
        candidate.map_or(installation.example(), |named| (&named.model, &named.effort));
    let seal = installation.prove(model, effort).await.map(|proof| {
        let size = proof.overhead_bytes as f64 / 1000.0;
        let effort = proof.effort.map_or("no effort".into(), |effort| format!("effort {effort}"));
        format!(
            "a request for {model} has {effort}, no tools, no canary, and {size:.1} kB beyond \
             the prompt"
        )
    });
    vec![
        Diagnosis::new(cli, Status::Ok, format!("version {}", installation.version())),
        Diagnosis::of(format!("{cli} login"), login),
        Diagnosis::of(format!("{cli} seal"), seal),
    ]
}

fn rows(diagnoses: &[Diagnosis], faults: usize) -> Rows {
    let found = if faults == 0 { "no faults".into() } else { count(faults, "fault") };
    let mut rows = Rows::new(format!("Found {found}"));
    for Diagnosis { subject, status, message } in diagnoses {
        let sign = match status {
            Status::Ok => "✓",
            Status::Note => "·",
            Status::Fault => "✗",
        };
        rows.add(format!("{sign} {subject}"), message);
    }
    rows
}
