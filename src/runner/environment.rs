//! The variables that a call inherits, and keeping the secrets among them out of messages.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::text;

/// What would tell any candidate where the set is, or what is calling it.
const TELLTALES: &[&str] = &[
    "EVALS_SET",
    "EVALS_INSTRUCTIONS",
    "PWD",
    "OLDPWD",
    "_",
    "INIT_CWD",
    "CARGO_PKG_*",
    "CARGO_MANIFEST_*",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
];

/// Where launchers keep the program itself: a variable, and its default in the home folder.
const LAUNCHER_HOMES: [(&str, &str); 5] = [
    ("VOLTA_HOME", ".volta"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("MISE_CONFIG_DIR", ".config/mise"),
    ("XDG_CACHE_HOME", ".cache"),
];

/// The most of a program's words that a message quotes.
const QUOTED: usize = 400;

const SECRET_NAMES: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "HEADERS"];

#[derive(Clone, Default)]
pub struct Environment(BTreeMap<OsString, OsString>);

/// Whether `name` is among `patterns`, in which a final `*` stands for any ending.
pub fn listed(name: &str, patterns: &[&str]) -> bool {
    patterns
        .iter()
        .any(|pattern| pattern.strip_suffix('*').map_or(name == *pattern, |p| name.starts_with(p)))
}

impl Environment {
    pub fn inherited() -> Self {
        Self(std::env::vars_os().collect()).without(|name| listed(name, TELLTALES))
    }

    pub fn without(mut self, unwanted: impl Fn(&str) -> bool) -> Self {
        self.0.retain(|name, _| !unwanted(&name.to_string_lossy()));
        self
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    /// An empty variable counts as unset, as it does for the CLIs.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    /// The folder that the variable `name` gives, or else `default` in the home folder.
    pub fn folder(&self, name: &str, default: &str) -> PathBuf {
        let path = |name| self.0.get(OsStr::new(name)).filter(|v| !v.is_empty()).map(PathBuf::from);
        let folder = path(name).unwrap_or_else(|| path("HOME").unwrap_or_default().join(default));
        std::path::absolute(&folder).unwrap_or(folder)
    }

    /// Gives a CLI another home. The version managers that may launch it keep the real one.
    pub fn move_home(&mut self, home: &Path) {
        for (name, default) in LAUNCHER_HOMES {
            let folder = self.folder(name, default);
            if folder.exists() {
                self.set(name, folder);
            }
        }
        self.set("HOME", home);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }

    /// The names and values of the variables that look like credentials.
    pub fn secrets(&self) -> impl Iterator<Item = (&str, &str)> {
        let texts = self.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()));
        texts.filter(|(name, value)| {
            value.len() >= 8 && SECRET_NAMES.iter().any(|word| name.to_uppercase().contains(word))
        })
    }

    /// `text` without the values of those variables.
    pub fn mask(&self, text: &str) -> String {
        self.secrets().fold(text.to_owned(), |text, (_, value)| text.replace(value, "***"))
    }

    /// Makes what a program said fit for a message: one short line, with no credential in it.
    pub fn quote(&self, message: &str) -> String {
        static SHAPES: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
            [
                (r"\b(sk-|gh[opusr]_|github_pat_|eyJ)[\w.*-]{8,}", "***"),
                (r"Bearer \S{8,}", "Bearer ***"),
                (r"://[^/\s]*@", "://***@"),
                (r"(://[^\s?]*\?)[^\s)]+", "$1***"),
            ]
            .map(|(shape, mask)| (text::pattern(shape), mask))
        });
        let mut message = self.mask(message);
        for (shape, mask) in SHAPES.iter() {
            message = shape.replace_all(&message, *mask).into_owned();
        }
        text::excerpt(&message, QUOTED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_kind_of_credential_survives_in_a_message() {
        let mut environment = Environment::default();
        environment.set("MY_API_KEY", "plain-looking");
        environment.set("LANG", "en_US.UTF-8");
        for (said, shown) in [
            ("bad key plain-looking in\nen_US.UTF-8", "bad key *** in en_US.UTF-8"),
            ("key sk-ant-api03-abcdefgh, gho_0123456789", "key ***, ***"),
            ("at https://me:p@ss@host/v1?key=abc now", "at https://***@host/v1?*** now"),
            ("(https://host/v1?key=abc)", "(https://host/v1?***)"),
            ("Authorization: Bearer abcdefghij", "Authorization: Bearer ***"),
            ("a task-specification is no secret", "a task-specification is no secret"),
        ] {
            assert_eq!(environment.quote(said), shown);
        }
    }
}
