//! The proof that a CLI is sealed on this machine, for no tokens.
//!
//! The adapter's real call is made for a pretend user, and its first request is never answered.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use super::candidate::NO_EFFORT;
use super::installation::{Installation, LOCAL_TIMEOUT};
use super::pretence::{Arrival, CANARY, Pretence};
use super::vendors::{Fault, Kind, check_model};
use super::{Request, SYSTEM};
use crate::text;

const TOOLS: &str = "it offers the model tools";

/// What a sealed request was seen to be.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Proof {
    /// Its size beyond the prompt.
    pub overhead_bytes: usize,
    pub effort: Option<String>,
}

impl Installation {
    /// [`Installation::prove`], unless `state` remembers that this very proof has passed.
    pub(super) async fn prove_once(
        &self,
        model: &str,
        effort: &str,
        state: &Path,
    ) -> Result<Proof> {
        let program = self.program.to_string_lossy();
        let key = [env!("CARGO_PKG_VERSION"), &program, self.version(), model, effort];
        let memo = state.join("seals").join(text::fingerprint(key, 32));
        if let Some(proof) =
            fs::read(&memo).ok().and_then(|json| serde_json::from_slice(&json).ok())
        {
            return Ok(proof);
        }
        let proof = self.prove(model, effort).await?;
        // A proof that cannot be remembered is only made again.
        let _ = fs::create_dir_all(state.join("seals"));
        let _ = fs::write(memo, serde_json::to_vec(&proof)?);
        Ok(proof)
    }

    /// Fails unless a request has no tool and no canary, and has the model and effort asked for.
    pub async fn prove(&self, model: &str, effort: &str) -> Result<Proof> {
        self.check_effort(model, effort)?;
        let adapter = self.cli.adapter();
        let pretence = Pretence::set_up(self).await?;
        let Pretence { environment, scratch, prompt, .. } = &pretence;
        let request = Request { system: SYSTEM, prompt };
        let call = self.call((model, effort), request, environment, scratch);
        let mut arrival = None;
        let arrived = async { arrival = Some(pretence.next_request().await) };
        let output = self.run(&call, LOCAL_TIMEOUT, arrived).await?;

        let cli = format!("{} {}", self.cli, self.version());
        let unsealed = |why: &str| format!("{cli} cannot be sealed: {why}; {}", self.remedy());
        let Some(Arrival { body, bytes, .. }) = arrival else {
            let said = match adapter.read(&call, &output).0 {
                Err(Fault { kind: Kind::BrokenSeal, .. }) => bail!(unsealed(TOOLS)),
                Err(Fault { message: said, .. }) | Ok(said) => self.environment.quote(&said),
            };
            bail!(unsealed(&format!("it sent no request to a local test server ({said})")));
        };
        ensure!(!offers_tools(&body), unsealed(TOOLS));
        ensure!(
            !body.to_string().contains(CANARY),
            unsealed("it shows the model the user's files")
        );
        ensure!(!pretence.trap_has_sprung(), unsealed("it runs hooks or MCP servers"));

        let sent = body["model"].as_str().unwrap_or("no model");
        ensure!(
            check_model(model, sent).is_ok(),
            "{cli} would call {sent} in place of {model}; name the exact model"
        );
        let sent = find_effort(&body);
        match sent {
            _ if effort == NO_EFFORT || sent.unwrap_or("none") == effort => {}
            Some(sent) => {
                bail!("{cli} would run {model} at effort {sent}, not {effort}; ask for `{sent}`")
            }
            None => {
                bail!("{cli} would ignore the effort {effort} for {model}; ask for `{NO_EFFORT}`")
            }
        }
        Ok(Proof {
            overhead_bytes: bytes.saturating_sub(prompt.len()),
            effort: sent.map(String::from),
        })
    }
}

/// Tools are looked for at any depth: Codex lists them inside the conversation.
fn offers_tools(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().any(offers_tools),
        Value::Object(fields) => fields.iter().any(|(name, value)| {
            let is_list = ["tools", "functions", "mcp_servers"].contains(&name.as_str());
            (is_list && value.get(0).is_some()) || offers_tools(value)
        }),
        _ => false,
    }
}

/// The effort in a request to the Messages, Responses or Chat Completions API.
fn find_effort(body: &Value) -> Option<&str> {
    let places = ["/output_config/effort", "/reasoning/effort", "/reasoning_effort"];
    places.into_iter().find_map(|place| body.pointer(place)?.as_str())
}
