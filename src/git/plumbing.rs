//! Small questions that several parts put to git2.

use anyhow::Result;
use git2::{DiffOptions, Index, Oid, Patch, Repository};

/// Whether `commit` is `tip` or in its history.
pub fn reaches(repository: &Repository, tip: Oid, commit: Oid) -> bool {
    tip == commit || repository.graph_descendant_of(tip, commit) == Ok(true)
}

pub fn short_id(repository: &Repository, id: Oid) -> Result<String> {
    Ok(String::from_utf8_lossy(&repository.find_object(id, None)?.short_id()?).into_owned())
}

/// The paths at which a merge has conflicts.
pub fn conflicts(merged: &Index) -> Result<Vec<String>> {
    let entries = merged.conflicts()?.flatten().filter_map(|sides| sides.our.or(sides.their));
    Ok(entries.map(|entry| String::from_utf8_lossy(&entry.path).into_owned()).collect())
}

/// The hunks that lead from `old` to `new`, with no header. No setting of the user's reaches them.
pub fn hunks(old: &[u8], new: &[u8]) -> Result<String> {
    let mut options = DiffOptions::new();
    options.force_text(true).indent_heuristic(true);
    let patch = Patch::from_buffers(old, None, new, None, Some(&mut options))?.to_buf()?;
    let patch = String::from_utf8_lossy(&patch);
    Ok(patch.find("\n@@ ").map_or("", |header_end| &patch[header_end + 1..]).to_owned())
}
