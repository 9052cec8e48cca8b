//! Who is examined when the command line does not say: the incumbent, or whom the person names.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::exam::routing::Incumbent;
use crate::results::{Identity, Ledger};
use crate::ui::terminal;

/// An A/B is about the instructions, so it takes the incumbent unasked, once its exact id is known.
pub fn unnamed(
    routing: Option<&Path>,
    ledger: &Ledger,
    is_ab: bool,
    can_ask: bool,
) -> Result<Identity> {
    let incumbent = match Incumbent::load(routing) {
        Err(error) if routing.is_some() => return Err(error),
        incumbent => incumbent.ok(),
    };
    match incumbent.as_ref().and_then(|incumbent| incumbent.exact(ledger)) {
        Some(exact) if is_ab => Ok(exact),
        exact => ask(exact.or(incumbent.as_ref().map(Incumbent::guess)), can_ask),
    }
}

fn ask(offered: Option<Identity>, can_ask: bool) -> Result<Identity> {
    let (hint, example) = match &offered {
        Some(incumbent) => ("Enter takes the incumbent:", incumbent.as_typed()),
        None => ("For example:", "anthropic claude-opus-5-5 xhigh".into()),
    };
    ensure!(
        can_ask,
        "name the candidate as VENDOR MODEL EFFORT, such as:\n  evals run reviewer {example}"
    );
    terminal::say(&format!("Which candidate? {hint} {example}"));
    loop {
        let answer = terminal::ask("VENDOR MODEL EFFORT:")?.context("no candidate was given")?;
        match (answer.split_whitespace().collect::<Vec<_>>().as_slice(), &offered) {
            ([], Some(offered)) => return Ok(offered.clone()),
            ([vendor, model, effort], _) => return Ok(Identity::new(vendor, model, effort)),
            _ => terminal::say("Give three words."),
        }
    }
}
