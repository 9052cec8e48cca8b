//! A text that the person writes in their editor. It stays on disk until it has been used.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::terminal;
use crate::{disk, text};

pub struct Draft {
    pub path: PathBuf,
    start: String,
}

impl Draft {
    /// The draft called `name`: as an earlier try left it, else holding `start`.
    pub fn open(state: &Path, name: &str, start: String) -> Result<Self> {
        let folder = state.join("drafts");
        let path = folder.join(format!("context-{name}.md"));
        let earlier = fs::read(&path).unwrap_or_default();
        if earlier.trim_ascii().is_empty() {
            let made = disk::private_folder(&folder);
            made.and_then(|()| fs::write(&path, &start)).with_context(|| {
                format!("cannot write {}; set XDG_STATE_HOME to a writable folder", path.display())
            })?;
        } else if earlier != start.as_bytes() {
            terminal::say("This is the context that you wrote earlier. Empty it to start afresh.");
        }
        Ok(Self { path, start })
    }

    /// Opens it in `$VISUAL` or `$EDITOR`, which a shell reads, as for git, and returns what was
    /// saved.
    pub fn edit(&self) -> Result<String> {
        let set = |name| std::env::var(name).ok().filter(|editor| !editor.trim().is_empty());
        let editor = set("VISUAL").or(set("EDITOR")).unwrap_or("vi".into());
        terminal::say(&format!("Waiting for you to save and close the context in {editor}…"));
        let mut shell = Command::new("/bin/sh");
        let status =
            shell.args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(&self.path).status()?;
        ensure!(
            status.success(),
            "{editor} failed ({status}); set $EDITOR, or give --context FILE"
        );
        text::read(&self.path, text::FILE_LIMIT)
            .with_context(|| format!("cannot read {}", self.path.display()))
    }

    /// Whether it holds anything that the person wrote.
    pub fn is_edited(&self) -> bool {
        fs::read(&self.path)
            .is_ok_and(|now| now != self.start.as_bytes() && !now.trim_ascii().is_empty())
    }

    pub fn discard(self) {
        // One that stays is only offered again.
        let _ = fs::remove_file(self.path);
    }
}
