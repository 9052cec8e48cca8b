//! The skill under test, open to the model for the length of a trial.
//!
//! A skill can be reserved for a person to call, and the CLIs then hide it from the model.
//! A trial has no person, so both arms would run without it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use regex_lite::Regex;

use crate::text;

/// A file of the skill, the line in it that reserves the skill, and what takes that line's place.
static RESERVATIONS: LazyLock<[(&str, Regex, &str); 3]> = LazyLock::new(|| {
    [
        ("SKILL.md", r"(?m)^(disable-model-invocation:)[^\r\n]*", "$1 false"),
        // Claude Code does not report such a skill as loaded, and we could not tell that it was.
        ("SKILL.md", r"(?m)^(user-invocable:)[^\r\n]*", "$1 true"),
        ("agents/openai.yaml", r#"(allow_implicit_invocation:) *"?\w+"?"#, "$1 true"),
    ]
    .map(|(file, line, lifted)| (file, text::pattern(line), lifted))
});

/// Dropping it restores the files, so that the change does not count as the agent's.
pub struct Offer(Vec<Edit>);

struct Edit {
    path: PathBuf,
    before: String,
    after: String,
}

impl Offer {
    /// `skill` is a real path in the trial's copy.
    pub fn make(skill: &Path) -> io::Result<Self> {
        let mut offer = Self(Vec::new());
        for (file, line, lifted) in RESERVATIONS.iter() {
            let path = skill.join(file);
            let Some(before) = read_unlinked(&path) else { continue };
            let after = line.replace(&before, *lifted).into_owned();
            if after != before {
                fs::write(&path, &after)?;
                offer.0.push(Edit { path, before, after });
            }
        }
        Ok(offer)
    }
}

impl Drop for Offer {
    fn drop(&mut self) {
        for Edit { path, before, after } in self.0.iter().rev() {
            if read_unlinked(path).as_ref() == Some(after) {
                let _ = fs::write(path, before);
            }
        }
    }
}

/// A link could lead our write out of the copy.
fn read_unlinked(path: &Path) -> Option<String> {
    let is_plain = path.is_file() && path.canonicalize().ok()? == path;
    is_plain.then(|| fs::read_to_string(path).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reservation_is_lifted_and_put_back_but_never_through_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let skill = folder.path().canonicalize().unwrap();
        let (file, elsewhere) = (skill.join("SKILL.md"), skill.join("elsewhere"));
        let text = |value| format!("---\r\ndisable-model-invocation: {value}\r\n---\r\n");
        fs::write(&file, text(true)).unwrap();
        let offer = Offer::make(&skill).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), text(false));
        drop(offer);
        assert_eq!(fs::read_to_string(&file).unwrap(), text(true));

        let offer = Offer::make(&skill).unwrap();
        fs::rename(&file, &elsewhere).unwrap();
        std::os::unix::fs::symlink(&elsewhere, &file).unwrap();
        drop(offer);
        assert_eq!(fs::read_to_string(&elsewhere).unwrap(), text(false));
    }
}
