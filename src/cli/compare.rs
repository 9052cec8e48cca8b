//! `evals compare`

use anyhow::Result;

use super::Exit;
use super::args::SetArgs;
use crate::exam::Run;
use crate::exam::compare::SideBySide;
use crate::ui::{runs, terminal};

/// Set two marked runs side by side, with no new calls
#[derive(clap::Args)]
pub struct Compare {
    /// The run to compare against, such as the incumbent's
    #[arg(value_name = "RUN")]
    first: String,

    /// The run whose gains and losses are shown
    #[arg(value_name = "RUN")]
    second: String,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    set: SetArgs,
}

impl Compare {
    pub fn run(self) -> Result<Exit> {
        let read = |id| Run::read(&self.set.runs()?.find(Some(id))?);
        let (first, second) = rayon::join(|| read(&self.first), || read(&self.second));
        let (first, second) = (first?, second?);
        let both = SideBySide::new(&first, &second)?;
        if self.json {
            terminal::out_json(&runs::side_by_side_json(&both))?
        } else {
            terminal::out(&runs::side_by_side(&both))?
        }
        Ok(Exit::Done)
    }
}
