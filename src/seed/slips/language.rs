//! The languages in which slips are planted, and their grammars.

use crate::text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Go,
    Java,
    JavaScript,
    Php,
    Python,
    Rust,
    Shell,
    TypeScript,
}

impl Language {
    /// The language of a file and its grammar, by its extension or else its `#!` line.
    pub fn of(path: &str, text: &str) -> Option<(Self, tree_sitter::Language)> {
        let name = text::base_name(path);
        let kind = match name.rsplit_once('.') {
            Some((_, extension)) => extension,
            None => interpreter(text)?,
        };
        let (language, grammar) = match kind {
            "go" => (Self::Go, tree_sitter_go::LANGUAGE),
            "java" => (Self::Java, tree_sitter_java::LANGUAGE),
            "js" | "jsx" | "mjs" | "cjs" | "node" => {
                (Self::JavaScript, tree_sitter_javascript::LANGUAGE)
            }
            "php" => (Self::Php, tree_sitter_php::LANGUAGE_PHP),
            "py" | "python" => (Self::Python, tree_sitter_python::LANGUAGE),
            "rs" => (Self::Rust, tree_sitter_rust::LANGUAGE),
            "sh" | "bash" | "dash" => (Self::Shell, tree_sitter_bash::LANGUAGE),
            "ts" | "mts" | "cts" => (Self::TypeScript, tree_sitter_typescript::LANGUAGE_TYPESCRIPT),
            "tsx" => (Self::TypeScript, tree_sitter_typescript::LANGUAGE_TSX),
            _ => return None,
        };
        Some((language, grammar.into()))
    }

    /// Whether a compiler refuses a slip that gets a type wrong.
    pub fn is_typed(self) -> bool {
        matches!(self, Self::Go | Self::Java | Self::Rust | Self::TypeScript)
    }
}

/// `python` for `#!/usr/bin/env python3.12`.
fn interpreter(text: &str) -> Option<&str> {
    let command = text.strip_prefix("#!")?.lines().next()?.split_whitespace();
    let mut programs = command.map(text::base_name);
    let program = programs.find(|word| *word != "env" && !word.starts_with('-'))?;
    Some(program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}
