//! A candidate made ready to work with tools, in a copy of a repository.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::{Attempt, Caller, Candidate, Interrupt, Provenance, Request, Server, Work, Workspace};

pub struct Agent {
    caller: Caller,
}

impl Agent {
    /// Spends nothing. `state` is our private state folder.
    pub async fn prepare(candidate: &Candidate, state: &Path) -> Result<Self> {
        ensure!(
            matches!(candidate.server, Server::Command(_)),
            "{} cannot be confined; use --agent-command",
            candidate.server.name()
        );
        Ok(Self { caller: Caller::prepare(candidate, state).await? })
    }

    pub fn provenance(&self) -> Provenance {
        self.caller.provenance()
    }

    /// Rows for the bill: a label and its text.
    pub fn bill(&self) -> Vec<(&'static str, String)> {
        let mut rows = self.caller.bill();
        rows.push(("Tools", "not confined: it can read and write whatever you can".to_owned()));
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
        self.caller.attempt(request, Some(workspace), timeout, interrupt).await
    }
}
