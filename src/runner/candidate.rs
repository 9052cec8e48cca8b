//! Who is examined: a vendor, an exact model and an effort, and the program that serves them.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::text;

/// The effort of a model that has none.
pub const NO_EFFORT: &str = "default";

/// A name made only of these words stands for whichever model is newest.
const FAMILY_WORDS: &[&str] = &[
    "auto", "best", "claude", "codex", "default", "fable", "flash", "gemini", "gpt", "haiku",
    "latest", "mini", "opus", "opusplan", "pro", "sonnet",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cli {
    Claude,
    Codex,
    Copilot,
}

impl Cli {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Copilot];

    /// The name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Copilot => "copilot",
        }
    }

    /// The vendor's own CLI.
    pub fn of_vendor(vendor: &str) -> Option<Self> {
        match vendor {
            "anthropic" => Some(Self::Claude),
            "openai" => Some(Self::Codex),
            _ => None,
        }
    }

    pub fn is_installed(self) -> bool {
        which::which(self.name()).is_ok()
    }
}

impl fmt::Display for Cli {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Cli {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let named = Self::ALL.into_iter().find(|cli| cli.name().eq_ignore_ascii_case(name));
        named.context("use claude, codex or copilot, or --command for any other program")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Server {
    Cli(Cli),
    /// A program and its arguments.
    Command(Vec<String>),
}

impl Server {
    /// A CLI's name, or "command".
    pub fn name(&self) -> &'static str {
        match self {
            Self::Cli(cli) => cli.name(),
            Self::Command(_) => "command",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub vendor: String,
    pub model: String,
    pub effort: String,
    pub server: Server,
}

impl Candidate {
    /// Checks what the user typed, and picks the program that serves it. It runs nothing, and needs
    /// no CLI to be installed.
    pub fn choose(
        vendor: &str,
        model: &str,
        effort: &str,
        cli: Option<Cli>,
        command: Option<&str>,
    ) -> Result<Self> {
        for (what, name) in [("vendor", vendor), ("model", model), ("effort", effort)] {
            let odd = |c: char| c.is_whitespace() || text::steers(c) || c == '·';
            ensure!(
                !name.is_empty() && !name.starts_with('-') && !name.contains(odd),
                "the {what} {name:?} is not a name; give one word each, as in \
                 `anthropic claude-opus-5-5 xhigh`"
            );
        }
        let lowercase = model.to_lowercase();
        let stem = lowercase.split('[').next().unwrap_or_default();
        ensure!(
            !stem.split('-').all(|word| FAMILY_WORDS.contains(&word)),
            "`{model}` is a family name, and a result must name the exact model; give its full \
             id, such as claude-opus-5-5 or gpt-5.5"
        );
        let vendor = vendor.to_lowercase();
        let server = match (cli, command) {
            (Some(_), Some(_)) => bail!("give --cli or --command, not both"),
            (None, Some(command)) => Server::Command(words(command, &std::env::current_dir()?)?),
            (Some(cli), None) => Server::Cli(cli),
            (None, None) => Server::Cli(
                Cli::of_vendor(&vendor)
                    .filter(|own| own.is_installed() || !Cli::Copilot.is_installed())
                    .unwrap_or(Cli::Copilot),
            ),
        };
        Ok(Self { vendor, model: model.to_owned(), effort: effort.to_lowercase(), server })
    }
}

/// Splits a command. It will run in an empty folder, so what it names in `folder` is made absolute.
fn words(command: &str, folder: &Path) -> Result<Vec<String>> {
    let words = shlex::split(command).context("--command has an unclosed quote; close it")?;
    let program = words.first().context("--command is empty; name a program to run")?;
    let on_path = !program.contains('/') && which::which(program).is_ok();
    let absolute = |word: &str| {
        let path = match word.strip_prefix("~/") {
            Some(rest) => std::env::home_dir()?.join(rest),
            None => folder.join(word),
        };
        // A bare word that matches a folder is likelier a subcommand: `ollama run`, `go test`.
        let named =
            path.is_file() || (path.is_dir() && word.contains('/') && !word.starts_with('/'));
        std::path::absolute(path).ok().filter(|_| named)?.into_os_string().into_string().ok()
    };
    let anchored = words.iter().enumerate().map(|(position, word)| match word.split_once('=') {
        _ if position == 0 && on_path => None,
        Some((flag, value)) if flag.starts_with('-') => {
            Some(format!("{flag}={}", absolute(value)?))
        }
        _ => absolute(word),
    });
    Ok(anchored.zip(&words).map(|(new, old)| new.unwrap_or_else(|| old.clone())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_name_or_a_name_that_could_forge_a_heading_is_refused() {
        let choose =
            |model| Candidate::choose("Anthropic", model, "XHigh", Some(Cli::Claude), None);
        for model in ["opus", "Opus[1m]", "auto", "claude-sonnet", "gemini-pro-latest"] {
            assert!(choose(model).unwrap_err().to_string().contains("family name"), "{model}");
        }
        for model in ["", "a b", "a\nb", "a·b", "--tools", "a\u{1b}[2J", "a\u{202e}"] {
            assert!(choose(model).unwrap_err().to_string().contains("not a name"), "{model:?}");
        }
        let chosen = choose("Qwen2.5-Coder").unwrap();
        assert_eq!(
            [chosen.vendor, chosen.model, chosen.effort],
            ["anthropic", "Qwen2.5-Coder", "xhigh"]
        );
    }

    #[test]
    fn only_words_that_name_files_are_made_absolute() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("run")).unwrap();
        for file in ["sh", "my review.py", "a.toml"] {
            std::fs::write(folder.path().join(file), "").unwrap();
        }
        let split = |command| {
            words(command, folder.path())
                .unwrap()
                .join("|")
                .replace(folder.path().to_str().unwrap(), "")
        };
        assert_eq!(
            split("sh 'my review.py' run --config=a.toml ''"),
            "sh|/my review.py|run|--config=/a.toml|"
        );
        assert_eq!(split("./sh ./run missing.py"), "/sh|/run|missing.py");
        assert!(words("sh 'open", folder.path()).is_err() && words(" ", folder.path()).is_err());
    }
}
