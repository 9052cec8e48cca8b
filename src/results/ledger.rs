//! RESULTS.md as a whole: its blocks, ours and freehand, oldest first.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::{Recorded, has_year};
use crate::cases::cap::Records;
use crate::cases::{FOLDER, fence};
use crate::{disk, text};

const FILE: &str = "RESULTS.md";
const LIMIT: u64 = 256 << 20;

#[derive(Debug, Default)]
pub struct Ledger {
    pub entries: Vec<Entry>,
}

#[derive(Debug)]
pub struct Entry {
    pub text: String,
    /// `None` for a block that a person wrote freehand.
    pub recorded: Option<Recorded>,
}

impl Ledger {
    /// Where the set at `root` keeps its results, from that root, in whatever letter case it has
    /// them.
    pub fn path(root: &Path) -> PathBuf {
        let names = disk::entries(&root.join(FOLDER)).map(|file| file.file_name());
        let name = names.filter(|name| name.eq_ignore_ascii_case(FILE)).min();
        Path::new(FOLDER).join(name.unwrap_or(FILE.into()))
    }

    pub fn load(root: &Path) -> Result<Self> {
        let path = root.join(Self::path(root));
        if !path.exists() && !path.is_symlink() {
            return Ok(Self::default());
        }
        let read = text::read(&path, LIMIT).and_then(|text| Self::read(&text));
        read.with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn read(text: &str) -> Result<Self> {
        let lines: Vec<&str> = text::lines(text).map(str::trim_end).collect();
        if let Some(at) = lines.iter().position(|line| line.starts_with("<<<<<<< ")) {
            bail!(
                "line {} starts a merge conflict; resolve it, keeping both sides' blocks",
                at + 1
            );
        }
        let mut starts = block_starts(&lines);
        if starts.is_empty() {
            // With no headings at all, the last paragraph that holds a figure is the last result.
            let last_figure =
                lines.iter().rposition(|line| line.contains(|c: char| c.is_ascii_digit()));
            starts.extend(last_figure.map(|at| {
                lines[..at].iter().rposition(|line| line.is_empty()).map_or(0, |gap| gap + 1)
            }));
        }
        let ends = starts.iter().skip(1).copied().chain([lines.len()]);
        let blocks: Vec<_> =
            starts.iter().zip(ends).map(|(&start, end)| &lines[start..end]).collect();
        let entries = blocks.into_par_iter().map(|lines| {
            let text = lines.join("\n").trim_end().to_owned();
            Entry { recorded: Recorded::read(&text), text }
        });
        Ok(Self { entries: entries.collect() })
    }

    /// Our own blocks, by when their runs began: an old run that is recorded late is still old.
    pub fn recorded(&self) -> impl DoubleEndedIterator<Item = &Recorded> {
        let mut blocks: Vec<&Recorded> =
            self.entries.iter().filter_map(|entry| entry.recorded.as_ref()).collect();
        if blocks.iter().all(|block| has_year(&block.run)) {
            blocks.sort_by_key(|block| &block.run);
        }
        blocks.into_iter()
    }

    /// For each case, how many results examined it and how many of those missed something in it.
    pub fn records(&self) -> Records {
        let mut records = Records::new();
        let arms = self.recorded().flat_map(|recorded| &recorded.arms).filter(|arm| arm.adds_up);
        for case in arms.flat_map(|arm| &arm.cases).filter(|case| !case.is_deposit) {
            let record = records.entry(case.name.clone()).or_default();
            record.examined += 1;
            record.missed += usize::from(case.misses > 0);
        }
        records
    }
}

/// The lines that open a block: second-level headings, and others that hold a year.
fn block_starts(lines: &[&str]) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        let level = line.bytes().take_while(|&byte| byte == b'#').count();
        if level == 2 || level > 0 && has_year(line) {
            starts.push(at);
        }
        at = quotation_end(lines, at).unwrap_or(at) + 1;
    }
    starts
}

/// The last line of the fence or comment that opens at `at`. One that someone left open hides
/// nothing, or it would hide every result that came after it.
fn quotation_end(lines: &[&str], at: usize) -> Option<usize> {
    let later = || lines.iter().enumerate().skip(at + 1);
    if let Some(opener) = fence::Marker::read(lines[at]) {
        let (end, next) = later().find_map(|(at, line)| Some((at, fence::Marker::read(line)?)))?;
        return next.closes(&opener).then_some(end);
    }
    if lines[at].starts_with("<!--") && !lines[at].contains("-->") {
        let (end, line) =
            later().find(|(_, line)| line.starts_with("<!--") || line.ends_with("-->"))?;
        return (!line.starts_with("<!--")).then_some(end);
    }
    None
}
