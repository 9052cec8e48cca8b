//! `evals skill status`

use std::path::PathBuf;

use anyhow::Result;

use super::args::ProjectArgs;
use crate::cli::{Exit, calls};
use crate::skills::files::{Listing, Project};
use crate::skills::learning::revision;
use crate::skills::{Runs, status};
use crate::ui::{report, skills, terminal};
use crate::{journal, text};

/// Show each skill's latest scores, trends, weakest dimensions, comparisons and patterns.
/// It calls no model
#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    project: ProjectArgs,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Write one self-contained page, and print its path [default: in our private state folder]
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    html: Option<Option<PathBuf>>,
}

impl Status {
    pub fn run(self) -> Result<Exit> {
        let project = self.project.load()?;
        let status = status::Status::of(&project)?;
        match self.html {
            Some(file) => {
                let by_default =
                    || Runs::new(&journal::state_folder()?, &project.root).status_page();
                let path = std::path::absolute(file.map_or_else(by_default, Ok)?)?;
                report::skills::write(&status, &project.root, &path)?;
                terminal::out(&text::inert(&path.to_string_lossy()))?;
            }
            None if self.json => terminal::out_json(&skills::json::status(&status))?,
            None => terminal::out(&skills::status::report(&status))?,
        }
        status.problems.iter().take(10).for_each(|it| terminal::say(&format!("note: {it}")));
        pending(&project).for_each(|note| terminal::say(&note));
        Ok(Exit::Done)
    }
}

/// What waits for the user, and is in no score yet.
fn pending(project: &Project) -> impl Iterator<Item = String> {
    let runs = journal::state_folder().map(|state| Runs::new(&state, &project.root));
    let unfinished = runs.ok().and_then(|runs| runs.unfinished().next());
    let unfinished =
        unfinished.map(|run| format!("Run {} is unfinished. {}", run.id, calls::kept(&run)));
    let proposal = |Listing { skill, .. }: &Listing| {
        let file = revision::proposal_file(skill);
        project.root.join(&file).exists().then(|| {
            let command =
                format!("evals skill improve {} --apply", text::quoted(skill.name.as_ref()));
            format!(
                "A revision waits in {}. Unless the project has changed since it was measured, \
                 this puts it in place:\n  {command}",
                file.display()
            )
        })
    };
    unfinished.into_iter().chain(project.skills.iter().filter_map(proposal))
}
