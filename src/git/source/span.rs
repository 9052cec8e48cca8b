//! A range of commits, however it was typed.

use std::fmt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use git2::{Commit, Oid, Sort};

use super::{Snapshot, Source};
use crate::git::plumbing::{reaches, short_id};

/// The base of a root commit, as git writes a commit that does not exist.
const NO_COMMIT: &str = "0000000";

/// The commits after a base, up to a head.
#[derive(Clone, Debug)]
pub struct Span {
    pub before: Snapshot,
    pub after: Snapshot,
    /// `None` before a root commit.
    base: Option<Oid>,
    head: Oid,
    base_name: String,
    pub(super) head_name: String,
    is_one_commit: bool,
}

impl Span {
    /// As one would give it to `git cherry-pick`.
    pub fn commits(&self) -> String {
        if self.is_one_commit { self.head_name.clone() } else { self.to_string() }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}..{}", self.base_name, self.head_name)
    }
}

impl Source {
    /// Reads `A..B`, `A...B` or one commit. Where A has moved on since B left it, the span starts
    /// where they parted, as a pull request does: what A gained meanwhile is no part of the change.
    pub fn span(&self, range: &str) -> Result<Span> {
        let Some((from, to)) = range.split_once("...").or(range.split_once("..")) else {
            let head = self.commit(range.trim_end_matches("^!"))?;
            return self.between(self.parent(&head)?, &head);
        };
        let [from, to] = [from, to].map(|end| if end.is_empty() { "HEAD" } else { end });
        let head = self.commit(to)?;
        // Git has no name for what precedes a root commit, but people write ROOT^ all the same.
        let child = ["^", "~", "^1", "~1"].iter().find_map(|step| from.strip_suffix(step));
        let base = match child.and_then(|child| self.commit(child).ok()) {
            Some(child) => self.parent(&child)?,
            None if from == NO_COMMIT => None,
            None => Some(self.commit(from)?.id()),
        };
        let Some(base) = base else { return self.between(None, &head) };
        ensure!(
            base != head.id(),
            "{range} is empty: both ends are one commit; for that commit's own change, give just \
             {to}"
        );
        let fork = self.raw.merge_base(base, head.id()).map_err(|_| {
            anyhow!(
                "{from} and {to} share no history; check them with `git log`, and in a \
                 shallow clone run `git fetch --unshallow`"
            )
        })?;
        ensure!(
            fork != head.id(),
            "{range} is reversed: {to} comes before {from}; give {to}..{from}"
        );
        self.between(Some(fork), &head)
    }

    /// Reads the commit, or the range of commits, that mends `change`.
    pub fn fix(&self, fix: &str, change: &Span) -> Result<Span> {
        let span = self.span(fix)?;
        let (head, name) = (self.raw.find_commit(span.head)?, &span.head_name);
        if reaches(&self.raw, change.head, span.head) {
            let is_older = change.base.is_some_and(|base| reaches(&self.raw, base, span.head));
            ensure!(
                !is_older,
                "the fix {name} is older than the change {change}; give --fix the later commit \
                 that mends it"
            );
            bail!(
                "the fix {name} is inside {change}, so the diff holds no defect; end the range \
                 before it, as in --range {}..{name}^",
                change.base_name
            );
        }
        ensure!(
            head.parent_count() < 2 || fix.contains(".."),
            "the fix {name} is a merge, which may bring in more than the fix; name the commit \
             that mends the defect, or take all that it merged with --fix {name}^..{name}"
        );
        let holds_change = reaches(&self.raw, span.head, change.head)
            && !span.base.is_some_and(|base| reaches(&self.raw, base, change.head));
        ensure!(
            !holds_change,
            "the fix {span} holds the change itself; give --fix only the commits that mend it"
        );
        Ok(span)
    }

    /// The messages of the span's commits, oldest first. A merge has none of its own to give.
    pub fn messages(&self, span: &Span) -> Result<Vec<String>> {
        let mut walk = self.raw.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
        walk.push(span.head)?;
        span.base.map(|base| walk.hide(base)).transpose()?;
        let mut messages = Vec::new();
        for id in walk {
            let commit = self.raw.find_commit(id?)?;
            if commit.parent_count() < 2 {
                messages.push(String::from_utf8_lossy(commit.message_bytes()).into_owned());
            }
        }
        Ok(messages)
    }

    fn commit(&self, name: &str) -> Result<Commit<'_>> {
        let found = self.raw.revparse_single(name).and_then(|found| found.peel_to_commit());
        found.ok().with_context(|| {
            format!(
                "{name:?} is no commit of {}; `git log --oneline` there lists them",
                self.name()
            )
        })
    }

    fn parent(&self, commit: &Commit) -> Result<Option<Oid>> {
        let parent = commit.parent_ids().next();
        // The oldest commit of a shallow clone passes for a root, and its diff would be every file.
        ensure!(
            parent.is_some() || commit.header_field_bytes("parent").is_err(),
            "this shallow clone lacks the parent of {}; run `git fetch --unshallow` there",
            short_id(&self.raw, commit.id())?
        );
        Ok(parent)
    }

    fn between(&self, base: Option<Oid>, head: &Commit) -> Result<Span> {
        let before = match base {
            Some(base) => self.raw.find_commit(base)?.tree_id(),
            None => self.raw.treebuilder(None)?.write()?,
        };
        Ok(Span {
            before: Snapshot(before),
            after: Snapshot(head.tree_id()),
            base,
            head: head.id(),
            base_name: base.map_or(Ok(NO_COMMIT.into()), |base| short_id(&self.raw, base))?,
            head_name: short_id(&self.raw, head.id())?,
            is_one_commit: head.parent_ids().eq(base),
        })
    }
}
