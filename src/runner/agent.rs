//! A candidate made ready to work with tools, in a copy of a repository.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::confinement::Tools;
use super::rehearsal::Grant;
use super::{Attempt, Caller, Candidate, Interrupt, Provenance, Request, Work, Workspace};

pub struct Agent {
    caller: Caller,
    grant: Grant,
}

impl Agent {
    /// Spends nothing: finds out which tools can be confined on this machine, and fails, with the
    /// remedy, when none can. `state` is our private state folder.
    pub async fn prepare(candidate: &Candidate, state: &Path) -> Result<Self> {
        // The proof of the seal also shows that the model and the effort are sent as asked.
        let caller = Caller::prepare(candidate, state).await?;
        let grant = match caller.installation() {
            Some(installation) => installation.grant((&candidate.model, &candidate.effort)).await?,
            None => Grant {
                tools: Tools::FilesAndShell,
                reason: "not confined: it can read and write whatever you can".to_owned(),
            },
        };
        Ok(Self { caller, grant })
    }

    pub fn provenance(&self) -> Provenance {
        self.caller.provenance()
    }

    /// Rows for the bill: a label and its text.
    pub fn bill(&self) -> Vec<(&'static str, String)> {
        let mut rows = self.caller.rows("");
        rows.push(("Tools", self.grant.reason.clone()));
        rows
    }

    pub fn default_jobs(&self) -> usize {
        self.caller.default_jobs()
    }

    /// See [`Caller::warm_up`].
    pub async fn warm_up(&self, interrupt: &Interrupt) -> Option<Attempt> {
        self.caller.warm_up(interrupt).await
    }

    /// Sets the agent to one task, in a fresh process. `None` only when interrupted.
    pub async fn work(
        &self,
        prompt: &str,
        workspace: Workspace<'_>,
        timeout: Duration,
        interrupt: &Interrupt,
    ) -> Option<Work> {
        let request = Request { system: "", prompt };
        self.caller.attempt(request, Some((workspace, self.grant.tools)), timeout, interrupt).await
    }
}
