//! Reading a reply: its closing list where it has one, and else the findings in its body.
//!
//! `block` flattens the Markdown, `marker` finds the severity in one block, `outline` gathers
//! blocks into findings, this file sets the list against the body, and `hint` looks for what all
//! of that missed.

mod block;
mod draft;
mod hint;
mod legend;
mod marker;
mod outline;
mod record;
mod repeat;
#[cfg(test)]
mod tests;
mod wording;

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use self::block::{Block, Shape};
use self::marker::Marker;
use self::outline::{Outline, Part};
use crate::cases::Severity;
use crate::text;

/// One thing that a reply reports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    /// Where it starts in the reply, counting from 1.
    pub line: usize,
    /// One inert line, without the severity. An old finding starts with the name of its section.
    pub text: String,
    /// The body under it, as the model wrote it. It may be empty.
    pub detail: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} · {}", self.severity, self.text)
    }
}

/// What a reply reports. It is clean only if it has neither a finding nor a doubt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// The closing list where there is one, else what the body holds.
    pub findings: Vec<Finding>,
    pub doubt: Option<Doubt>,
}

/// Why a person must read the reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// There is no list and no finding that we recognise, the list has entries that we cannot
    /// read, or the reply speaks of a P0/P1 that is nowhere to be found, or of having made no
    /// review.
    Unrecognised,
    /// The P0/P1s of the body that the list seems to lack.
    Unlisted(Vec<Finding>),
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Doubt::Unrecognised => {
                f.write_str("The reply has no findings list that can be read in full.")
            }
            Doubt::Unlisted(lacking) => {
                let lacking = text::count(lacking.len(), "P0/P1 finding");
                write!(f, "The reply's body holds {lacking} that its closing list lacks.")
            }
        }
    }
}

impl Review {
    pub fn read(reply: &str) -> Self {
        let mut blocks = block::read(reply);
        blocks.retain(|block| !wording::is_template(&block.text));
        let list = closing_list(&blocks);
        let around = list.clone().unwrap_or(blocks.len()..blocks.len());
        let [body, after] = [&blocks[..around.start], &blocks[around.end..]]
            .map(|part| Outline::read(part, Part::Body).findings);
        let mut review = match list {
            Some(list) => Self::listed(&blocks[list], &body, &after),
            None => {
                let is_partial = body.is_empty() || hint::is_cut(&blocks);
                Self { findings: body.clone(), doubt: is_partial.then_some(Doubt::Unrecognised) }
            }
        };
        let read = [serious(&review.findings), serious(&body)].concat();
        if review.doubt.is_none() && hint::of_more(&blocks, &read) {
            review.doubt = Some(Doubt::Unrecognised);
        }
        review
    }

    fn listed(list: &[Block], body: &[Finding], after: &[Finding]) -> Self {
        let Outline { mut findings, says_none, has_unread } = Outline::read(list, Part::List);
        if findings.is_empty() && (has_unread || !says_none) {
            return Self { findings: [body, after].concat(), doubt: Some(Doubt::Unrecognised) };
        }
        let lacking = repeat::lacking(&findings, body, after);
        repeat::lend_detail(&mut findings, body);
        let doubt = match () {
            _ if !lacking.is_empty() => Some(Doubt::Unlisted(lacking)),
            _ => has_unread.then_some(Doubt::Unrecognised),
        };
        Self { findings, doubt }
    }
}

fn serious(findings: &[Finding]) -> Vec<&Finding> {
    findings.iter().filter(|finding| finding.severity.is_serious()).collect()
}

/// The blocks under the last "Final findings", up to where the reply moves on to something else.
fn closing_list(blocks: &[Block]) -> Option<Range<usize>> {
    let start = blocks.iter().rposition(|block| block.shape == Shape::ListHeading)? + 1;
    let mut has_entries = false;
    let mut belongs = |block: &Block| {
        let is_rated = Marker::find(block).is_some();
        let moves_on = match block.shape {
            Shape::Heading(_) | Shape::Rule => true,
            Shape::Text => block.depth == 0 && wording::field(&block.text).is_none(),
            _ => false,
        };
        let belongs = is_rated || !moves_on || !has_entries;
        has_entries |= is_rated || block.shape == Shape::Item || wording::denies(&block.text);
        belongs
    };
    Some(start..start + blocks[start..].iter().take_while(|block| belongs(block)).count())
}
