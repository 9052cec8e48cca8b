//! The scripts that a command names, as opposed to the files that it looks at.
//!
//! In `sh check.sh db/schema.sql` the first is the test, which the agent may not rewrite.
//! The second is the agent's work, and restoring it would undo that.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glob::Pattern;

use super::shell::{Simple, simple_commands};
use super::tree;
use crate::skills::files::inner_path;
use crate::text;

/// Words after which the real program is still to come.
const WRAPPERS: &[&str] = &[
    "!", "{", "bundle", "command", "do", "elif", "else", "env", "exec", "export", "if", "nice",
    "nohup", "npx", "pipenv", "poetry", "run", "setsid", "stdbuf", "sudo", "then", "time",
    "timeout", "until", "uv", "uvx", "while", "xargs",
];
/// Their options that may take the next word.
const VALUED: &[&str] = &[
    "--extra",
    "--group",
    "--project",
    "--python",
    "--signal",
    "--unset",
    "--with",
    "-I",
    "-p",
    "-s",
    "-u",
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
/// They print the files that they are given, or their names.
const PRINTERS: &[&str] =
    &["cat", "echo", "envsubst", "head", "ls", "realpath", "sed", "sort", "tail", "tr"];

/// Files and folders, from `root`, where `command` runs.
pub fn named(command: &str, root: &Path) -> Vec<PathBuf> {
    Reader::of(command, root).scripts
}

/// Every file and folder under `root` that `command` names in any way.
pub fn mentioned(command: &str, root: &Path) -> Vec<PathBuf> {
    Reader::of(command, root).mentioned
}

/// The new files in `copy` that could run in place of a script in `restored`: a `check-0.sh` would
/// come first in `sh check-*.sh`.
pub(super) fn usurpers(command: &str, restored: &Path, copy: &Path) -> Vec<PathBuf> {
    let found =
        Reader::of(command, restored).patterns.into_iter().flat_map(|it| matches(copy, &it));
    found.filter(|path| !restored.join(path).exists()).collect()
}

/// Follows a command as a shell would, as far as that can be done without running it.
struct Reader<'a> {
    root: &'a Path,
    folder: String,
    /// The words that each may stand for.
    variables: HashMap<String, Vec<String>>,
    scripts: Vec<PathBuf>,
    /// Those of which only the first match is run.
    patterns: Vec<PathBuf>,
    mentioned: Vec<PathBuf>,
}

impl<'a> Reader<'a> {
    fn of(command: &str, root: &'a Path) -> Self {
        let mut reader = Self {
            root,
            folder: ".".into(),
            variables: HashMap::new(),
            scripts: Vec::new(),
            patterns: Vec::new(),
            mentioned: Vec::new(),
        };
        reader.read(command);
        reader
    }

    fn read(&mut self, line: &str) {
        let mut printed = Vec::new();
        for Simple { words, is_piped, printed_to } in simple_commands(line) {
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            for word in &words {
                let (name, value) = word.split_once('=').unwrap_or(("", word));
                self.mentioned.extend(self.paths(value));
                self.variables.insert(name.into(), self.spellings(value));
            }
            printed.retain(|_| is_piped);
            printed = self.follow(&words, printed);
            self.variables.extend(printed_to.map(|name| (name, printed.clone())));
        }
    }

    /// Notes what one command runs. It is `fed` files or their names, and returns those that it
    /// prints.
    fn follow(&mut self, all: &[&str], mut fed: Vec<String>) -> Vec<String> {
        let [program, operands @ ..] = unwrapped(all) else { return Vec::new() };
        let after = |flag| operands.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1]);
        let name = program_name(program);
        let is_shell = name.ends_with("sh") && INTERPRETERS.contains(&name);
        let inline = operands.windows(2).find(|pair| is_shell && gives_line(pair[0]));

        if program.contains(['/', '.', '$']) {
            self.run(program);
        }
        if let ("cd", [to]) = (name, operands) {
            self.folder = self.places(to).first().cloned().unwrap_or_default();
        } else if let ("for", [variable, "in", values @ ..]) = (name, operands) {
            let values = values.iter().flat_map(|it| self.spellings(it)).collect();
            self.variables.insert(variable.to_string(), values);
        } else if let ("read", [.., variable]) = (name, operands) {
            self.variables.insert(variable.to_string(), fed);
        } else if name == "eval" {
            self.read(&operands.join(" "));
        } else if let Some(pair) = inline {
            let folder = self.folder.clone();
            self.read(pair[1]);
            self.folder = folder;
        } else if TEST_RUNNERS.contains(&name)
            || INTERPRETERS.contains(&name) && operands.iter().any(|it| TEST_RUNNERS.contains(it))
        {
            for word in operands.iter().filter_map(|it| it.split("::").next()) {
                self.scripts.extend(self.paths(word));
                if operands.contains(&"unittest") {
                    self.run_module(word);
                }
            }
        } else if let Some(script) = after("-f").filter(|_| FILTERS.contains(&name)) {
            self.run(script);
        } else if INTERPRETERS.contains(&name) || name == "go" && operands.starts_with(&["run"]) {
            // To a shell, -e and -l are only settings.
            let stops = |word: &str| NOT_RUNNING.contains(&word) && (!is_shell || word == "-n");
            let reads_input = |word: &str| word == "-" || is_shell && word == "-s";
            let is_script = |word: &str| {
                !word.starts_with('-') && word.contains(['/', '.', '$'])
                    || !self.files(word).is_empty()
            };
            match operands.iter().find(|it| stops(it) || reads_input(it) || is_script(it)) {
                Some(&"-m") => after("-m").into_iter().for_each(|it| self.run_module(it)),
                Some(word) if stops(word) => {}
                Some(word) if !reads_input(word) => self.run(word),
                _ => fed.iter().for_each(|it| self.scripts.extend(self.files(it))),
            }
        } else if name == "find" {
            let found = self.found(operands, after("-name"));
            return match operands.iter().position(|it| *it == "-exec") {
                Some(at) => self.follow(&operands[at + 1..], found),
                None => found,
            };
        } else if PRINTERS.contains(&name) {
            fed.extend(operands.iter().flat_map(|it| self.spellings(it)));
            return fed;
        }
        Vec::new()
    }

    fn run(&mut self, word: &str) {
        let files = self.files(word);
        if word.contains(['*', '?', '[']) && !files.is_empty() {
            self.patterns.extend(self.places(word).iter().filter_map(|it| inner_path(it).ok()));
        }
        self.scripts.extend(files);
    }

    /// Python's `a.b`, which may go on to name a class or a function in it.
    fn run_module(&mut self, module: &str) {
        let path = module.replace('.', "/");
        let files = Path::new(&path).ancestors().map(|up| format!("{}.py", up.display()));
        files.chain([format!("{path}/__main__.py")]).for_each(|file| self.run(&file));
    }

    /// What `find` would print.
    fn found(&self, operands: &[&str], name: Option<&str>) -> Vec<String> {
        let Some(name) = name.and_then(|it| Pattern::new(it).ok()) else { return Vec::new() };
        let mut found = Vec::new();
        for folder in operands.iter().take_while(|it| !it.starts_with('-')) {
            for place in
                self.places(folder).iter().filter(|it| inner_path(it).is_ok() || *folder == ".")
            {
                let files = tree::walk(&self.root.join(place), |_| true).into_iter();
                let files = files.filter(|it| {
                    it.iter().next_back().is_some_and(|it| name.matches_path(it.as_ref()))
                });
                found.extend(files.map(|file| format!("{folder}/{}", file.display())));
            }
        }
        found
    }

    fn files(&self, word: &str) -> Vec<PathBuf> {
        self.paths(word).into_iter().filter(|path| self.root.join(path).is_file()).collect()
    }

    /// What `word` names under the root.
    fn paths(&self, word: &str) -> Vec<PathBuf> {
        let paths = self.places(word).into_iter().filter_map(|place| inner_path(&place).ok());
        paths.filter(|it| it != Path::new("")).flat_map(|it| matches(self.root, &it)).collect()
    }

    /// Where `word` leads from the root. An unknown variable at its start is taken for the root.
    fn places(&self, word: &str) -> Vec<String> {
        let place = |word: String| match variable(&word) {
            Some(("PWD", rest)) => format!("{}{rest}", self.folder),
            Some((_, rest)) => format!(".{rest}"),
            None if word.starts_with('/') => word,
            None => format!("{}/{word}", self.folder),
        };
        self.spellings(word).into_iter().map(place).collect()
    }

    /// `word` with its first variable replaced by each value that it is known to have.
    fn spellings(&self, word: &str) -> Vec<String> {
        let (before, from) = word.split_at(word.find('$').unwrap_or(0));
        let known = variable(from).and_then(|(name, rest)| {
            let values = self.variables.get(name).filter(|it| !it.is_empty())?;
            Some(values.iter().map(|value| format!("{before}{value}{rest}")).collect())
        });
        known.unwrap_or_else(|| vec![word.to_owned()])
    }
}

/// The name of the variable with which `word` starts, and what follows it.
fn variable(word: &str) -> Option<(&str, &str)> {
    let word = word.strip_prefix('$')?;
    let end = word.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(word.len());
    word.strip_prefix('{').map_or(Some(word.split_at(end)), |braced| braced.split_once('}'))
}

/// From the real program on.
fn unwrapped<'w>(words: &'w [&'w str]) -> &'w [&'w str] {
    let is_program = |at: &usize| {
        let (word, name) = (words[*at], program_name(words[*at]));
        let is_value = *at > 0 && VALUED.contains(&words[at - 1]) && !word.contains('/');
        INTERPRETERS.contains(&name) && !word.contains('=')
            || TEST_RUNNERS.contains(&word)
            || !(is_value
                || WRAPPERS.contains(&name)
                || word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
    };
    &words[(0..words.len()).find(is_program).unwrap_or(words.len())..]
}

fn program_name(program: &str) -> &str {
    let name = text::base_name(program);
    name.strip_prefix("python").map_or(name, |_| "python")
}

/// Whether `word` is such as `-c` or `-ec`.
fn gives_line(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.ends_with('c')
}

/// `path` if it is under `root`, and else what it matches there as a pattern of the shell's.
fn matches(root: &Path, path: &Path) -> Vec<PathBuf> {
    if root.join(path).exists() && !path.to_string_lossy().contains('*') {
        return vec![path.to_owned()];
    }
    let pattern = path.to_string_lossy().replace("**", "*");
    let pattern = format!("{}/{pattern}", Pattern::escape(&root.to_string_lossy()));
    let found = glob::glob(&pattern).into_iter().flatten().flatten();
    found.filter_map(|it| Some(it.strip_prefix(root).ok()?.to_owned())).collect()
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
            ("sh $(git rev-parse --show-toplevel)/t/check.sh work.py", "t/check.sh"),
            ("cd t; sh \"`git rev-parse --show-toplevel`/t/check.sh\"", "t/check.sh"),
            ("cd \"$(pwd)\"/t && sh ${PWD}/check.sh", "t/check.sh"),
            ("env -u X timeout -s KILL 5 sh t/check.sh", "t/check.sh"),
            ("cat t/check.sh | tr -d x | sh -s work.py > /dev/null 2>&1", "t/check.sh"),
            ("bash -ec \"$(cat t/check.sh)\"", "t/check.sh"),
            ("eval \"$(cat t/check.sh)\"", "t/check.sh"),
            ("sh t/ch*.sh", "t/check.sh"),
            ("for f in t/*.sh; do sh $f work.py || exit 1; done", "t/check.sh"),
            ("D=t; S=$D/check.sh; \"$S\" work.py", "t/check.sh"),
            ("ls t/*.sh | while read -r f; do sh \"$f\"; done", "t/check.sh"),
            ("find . -name '*.sh' -exec sh {} \\;", "t/check.sh"),
            ("find . -name '*.py' | xargs sh t/check.sh", "t/check.sh"),
            ("python3 -m 't.my test' work.py", "t/my test.py"),
            ("cat work.py | sh t/check.sh", "t/check.sh"),
            ("cat t/check.sh | bash -n; cat work.py | python3 -c pass; cat work.py || sh", ""),
            ("for f in *.py t/*; do grep -q x $f; bash -n $f; done", ""),
            ("python3 new.py work.py; env -u X grep sh work.py; [ \"$(cat work.py)\" ]", ""),
            ("sh /t/check.sh; sh ../t/check.sh", ""),
        ] {
            let found = named(command, root.path());
            let found: Vec<_> = found.iter().map(|path| path.to_str().unwrap()).collect();
            assert_eq!(found.join("|"), scripts, "{command}");
        }
    }
}
