//! The scripts that a command names, as opposed to the files that it looks at.
//!
//! In `sh check.sh db/schema.sql` the first is the test, which the agent may not rewrite. The second
//! is the agent's work, and restoring it would undo that.

use std::path::{Path, PathBuf};

use crate::skills::files::inner_path;

/// Words after which the real program is still to come.
const WRAPPERS: &[&str] = &[
    "!", "{", "bundle", "command", "do", "elif", "else", "env", "exec", "if", "nice", "npx",
    "pipenv", "poetry", "run", "then", "time", "timeout", "until", "uv", "uvx", "while", "xargs",
];
/// They run the first file that they are given.
const INTERPRETERS: &[&str] = &[
    ".", "Rscript", "bash", "bun", "dash", "deno", "elixir", "fish", "java", "ksh", "lua", "node",
    "perl", "php", "pwsh", "python", "ruby", "sh", "source", "ts-node", "tsx", "zsh",
];
/// They run every file and folder that they are given.
const TEST_RUNNERS: &[&str] = &[
    "--test", "bats", "jest", "mocha", "phpunit", "prove", "pytest", "rspec", "unittest", "vitest",
];
/// They run the file after `-f`.
const FILTERS: &[&str] = &["awk", "gawk", "grep", "jq", "make", "psql", "sed"];
/// With these an interpreter checks a file, or runs something else on it.
const NOT_RUNNING: &[&str] = &["--check", "-c", "-e", "-l", "-m", "-n"];

/// Files and folders, from `root`, where `command` runs.
pub fn named(command: &str, root: &Path) -> Vec<PathBuf> {
    let (mut scripts, mut folder) = (Vec::new(), String::from("."));
    for words in simple_commands(command) {
        let is_prelude = |word: &&String| {
            WRAPPERS.contains(&word.as_str())
                || word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        let words: Vec<&str> = words.iter().skip_while(is_prelude).map(String::as_str).collect();
        let [program, operands @ ..] = &words[..] else { continue };
        let existing = |word: &&str| {
            let word = word.split("::").next()?.trim_start_matches("$PWD/");
            let path = inner_path(&format!("{folder}/{word}")).ok()?;
            let is_inner = !word.starts_with('/') && path != Path::new("");
            (is_inner && root.join(&path).exists()).then_some(path)
        };
        let file = |word: &&str| existing(word).filter(|path| root.join(path).is_file());
        let after = |flag| operands.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1]);
        let name = program.rsplit('/').next().unwrap_or(program);
        let name = name.strip_prefix("python").map_or(name, |_| "python");

        scripts.extend(file(program).filter(|_| program.contains(['/', '.'])));
        if let ("cd", [to]) = (name, operands) {
            folder = format!("{folder}/{to}");
        } else if TEST_RUNNERS.contains(&name)
            || INTERPRETERS.contains(&name) && operands.iter().any(|it| TEST_RUNNERS.contains(it))
        {
            scripts.extend(operands.iter().filter_map(existing));
        } else if FILTERS.contains(&name) {
            scripts.extend(after("-f").as_ref().and_then(file));
        } else if let Some(inner) = after("-c").filter(|_| name.ends_with("sh")) {
            scripts.extend(named(&format!("cd '{folder}'; {inner}"), root));
        } else if INTERPRETERS.contains(&name) || words.starts_with(&["go", "run"]) {
            // To a shell, -e and -l are only settings.
            let is_setting = |word: &str| name.ends_with("sh") && word != "-n";
            let runs = |word: &&&str| !NOT_RUNNING.contains(word) || is_setting(word);
            scripts.extend(operands.iter().take_while(runs).find_map(file));
        }
    }
    scripts
}

/// Every file and folder under `root` that `command` names in any way.
pub fn mentioned(command: &str, root: &Path) -> Vec<PathBuf> {
    let words = simple_commands(command).concat();
    let paths = words.iter().filter_map(|word| inner_path(word.rsplit('=').next()?).ok());
    paths.filter(|path| root.join(path).exists()).collect()
}

/// The words of each command in a list or a pipeline.
fn simple_commands(command: &str) -> Vec<Vec<String>> {
    let (mut pieces, mut quote, mut start) = (Vec::new(), None, 0);
    let mut chars = command.char_indices();
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (None | Some('"'), '\\') => drop(chars.next()),
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, ';' | '&' | '|' | '(' | ')' | '`' | '\n') => {
                pieces.push(&command[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    pieces.push(&command[start..]);
    let mut commands = Vec::new();
    for words in pieces.into_iter().filter_map(shlex::split) {
        // What is substituted inside double quotes is a command too.
        let inner = words.iter().filter_map(|word| Some(word.split_once("$(")?.1));
        commands.extend(inner.flat_map(simple_commands).collect::<Vec<_>>());
        commands.push(words.iter().map(|word| word.trim_start_matches('<').to_owned()).collect());
    }
    commands
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_test_is_named_and_the_work_that_it_looks_at_is_not() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("t")).unwrap();
        for file in ["t/check.sh", "t/my test.py", "work.py"] {
            fs::write(root.path().join(file), "").unwrap();
        }
        for (command, scripts) in [
            ("sh t/check.sh work.py", "t/check.sh"),
            ("./t/check.sh work.py > out 2>&1", "t/check.sh"),
            ("test -f work.py && A=1 timeout 5 bash -e ./t/check.sh", "t/check.sh"),
            ("cd t && . check.sh", "t/check.sh"),
            ("sh <t/check.sh", "t/check.sh"),
            ("sh -c 'grep -q \"a;b\" work.py; sh t/check.sh'", "t/check.sh"),
            ("[ \"$(sh t/check.sh)\" = ok ]", "t/check.sh"),
            ("awk -f t/check.sh work.py", "t/check.sh"),
            ("uv run 't/my test.py' work.py", "t/my test.py"),
            ("/usr/bin/python3.12 -m pytest -q t 't/my test.py::a'", "t|t/my test.py"),
            ("grep -q pytest work.py | diff - t/check.sh", ""),
            ("python3 -m py_compile work.py; sh -n t/check.sh; pytest .", ""),
            ("sh /t/check.sh; sh ../t/check.sh", ""),
        ] {
            let found = named(command, root.path());
            let found: Vec<_> = found.iter().map(|path| path.to_str().unwrap()).collect();
            assert_eq!(found.join("|"), scripts, "{command}");
        }
    }
}
