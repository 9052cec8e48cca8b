//! `evals skill status`

use anyhow::Result;

use super::args::ProjectArgs;
use crate::cli::Exit;
use crate::skills::status;
use crate::ui::{skills, terminal};

/// Show each skill's latest scores, trends, weakest dimensions and comparisons. It calls no model
#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    project: ProjectArgs,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Status {
    pub fn run(self) -> Result<Exit> {
        let status = status::Status::of(&self.project.load()?)?;
        match self.json {
            true => terminal::out_json(&skills::json::status(&status))?,
            false => terminal::out(&skills::status::report(&status))?,
        }
        status.problems.iter().take(10).for_each(|it| terminal::say(&format!("note: {it}")));
        Ok(Exit::Done)
    }
}
