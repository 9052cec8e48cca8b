//! A case, its answer key, and the papers that a candidate may see of it.

use std::fmt;
use std::hash::{Hash, Hasher};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::text::{self, significant_lines};

/// One usable case: it has a diff and at least one defect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The file name without `.md`.
    pub name: String,
    pub title: String,
    pub kind: Kind,
    pub source: String,
    pub added: Option<NaiveDate>,
    /// What follows the date: "missed by …" or "planted by …".
    pub credit: String,
    pub context: String,
    pub diff: String,
    pub twin: Option<Twin>,
    pub defects: Vec<Defect>,
}

impl Case {
    /// The paper for one of the case's diffs, if it has that diff.
    pub fn paper(&self, side: Side) -> Option<Paper<'_>> {
        let diff = match side {
            Side::Planted => &self.diff,
            Side::Clean => &self.twin.as_ref()?.diff,
        };
        Some(Paper { context: &self.context, diff })
    }

    /// Covers what affects a result and nothing else, so retitling a case keeps its results.
    pub fn hash(&self) -> String {
        text::fingerprint(Content(self).parts(), 8)
    }
}

/// What a case's [hash](Case::hash) covers, as a key that is found without hashing its diffs.
#[derive(Clone, Copy)]
pub struct Content<'a>(pub &'a Case);

impl<'a> Content<'a> {
    fn parts(self) -> impl Iterator<Item = &'a str> {
        let Case { context, diff, twin, defects, .. } = self.0;
        let twin = twin.as_ref().map_or("", |twin| &twin.diff);
        let key = defects.iter().flat_map(|defect| [&*defect.place, &*defect.what]);
        [context, diff, twin].into_iter().chain(key)
    }
}

impl PartialEq for Content<'_> {
    fn eq(&self, other: &Self) -> bool {
        let is_alike = |(a, b)| a == b || significant_lines(a).eq(significant_lines(b));
        self.0.defects.len() == other.0.defects.len()
            && self.parts().zip(other.parts()).all(is_alike)
    }
}

impl Eq for Content<'_> {}

impl Hash for Content<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        significant_lines(&self.0.context).for_each(|line| line.hash(hasher));
    }
}

/// All that a candidate may see of a case. It has no title, kind, name or answer key to leak.
#[derive(Clone, Copy, Debug)]
pub struct Paper<'a> {
    pub context: &'a str,
    pub diff: &'a str,
}

impl Paper<'_> {
    /// The diff in a fence that no line of it can close.
    pub fn fenced_diff(&self) -> String {
        super::write::fenced(self.diff)
    }
}

/// Which of a case's two diffs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Planted,
    Clean,
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Side::Planted => "planted",
            Side::Clean => "clean",
        })
    }
}

/// The same change without the defect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Twin {
    /// The line that describes it, for people only.
    pub note: String,
    pub diff: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A real P0 or P1 that a writer or reviewer let through.
    Missed,
    /// A shipped diff with one slip planted on one added line.
    Seeded,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Kind::Missed => "missed",
            Kind::Seeded => "seeded",
        })
    }
}

/// One `Must name` line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Defect {
    pub severity: Severity,
    /// The file and symbol. Empty where the line gives none.
    pub place: String,
    pub what: String,
}

impl fmt::Display for Defect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.place.as_str() {
            "" => write!(f, "{} · {}", self.severity, self.what),
            place => write!(f, "{} · {place} · {}", self.severity, self.what),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    P0,
    P1,
    P2,
    P3,
}

impl Severity {
    /// The severity whose number is `digit`.
    pub fn from_digit(digit: char) -> Option<Self> {
        [Self::P0, Self::P1, Self::P2, Self::P3].get(digit.to_digit(10)? as usize).copied()
    }

    /// P0 and P1 are what must be fixed before shipping.
    pub fn is_serious(self) -> bool {
        self <= Self::P1
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "P{}", *self as u8)
    }
}
