//! Reading a reply: its closing list where it has one, and else the findings in its body.
//!
//! `block` flattens the Markdown, `marker` finds the severity in one block, `outline` gathers
//! blocks into findings, and this file sets the list against the body.

mod block;
mod draft;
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
    /// read, or a tally counts P0/P1s that are nowhere to be found.
    Unrecognised,
    /// The body holds more P0/P1s than the list. These are the ones that the list seems to lack.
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
        let mut review = match closing_list(&blocks) {
            Some(list) => Self::listed(&blocks, list),
            None => {
                let findings = Outline::read(&blocks, Part::Body).findings;
                Self { doubt: findings.is_empty().then_some(Doubt::Unrecognised), findings }
            }
        };
        let is_tallied = || blocks.iter().any(|block| marker::tallies_serious(&block.text));
        if serious(&review.findings).next().is_none() && review.doubt.is_none() && is_tallied() {
            review.doubt = Some(Doubt::Unrecognised);
        }
        review
    }

    fn listed(blocks: &[Block], list: Range<usize>) -> Self {
        let mut body = Outline::read(&blocks[..list.start], Part::Body).findings;
        let after = Outline::read(&blocks[list.end..], Part::Body).findings;
        let Outline { mut findings, says_none, has_unread } =
            Outline::read(&blocks[list], Part::List);
        if findings.is_empty() && (has_unread || !says_none) {
            body.extend(after);
            return Self { findings: body, doubt: Some(Doubt::Unrecognised) };
        }
        let lacking = repeat::lacking(&findings, &body, &after);
        repeat::lend_detail(&mut findings, &body);
        let doubt = match () {
            _ if !lacking.is_empty() => Some(Doubt::Unlisted(lacking)),
            _ => has_unread.then_some(Doubt::Unrecognised),
        };
        Self { findings, doubt }
    }
}

fn serious(findings: &[Finding]) -> impl Iterator<Item = &Finding> {
    findings.iter().filter(|finding| finding.severity.is_serious())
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
