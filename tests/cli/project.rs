//! A repository of code to take cases from, in a sandbox's working folder.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use evals::cases::{Case, Reading};

use crate::support::{Ran, Sandbox};

pub struct Project(pub Sandbox);

impl Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Project {
    /// Beside a pushed set of three cases, and a context in `../context.md`.
    pub fn new() -> Self {
        let project = Self(Sandbox::new());
        project.write("context.md", "Orders from 50 upward ship free.\n");
        project.code(&["init", "-q"]);
        project
    }

    /// Runs git in the code's repository.
    pub fn code(&self, arguments: &[&str]) -> String {
        self.git_in(&self.path("work"), arguments).trim().to_owned()
    }

    /// Writes `files`, commits all that has changed, and returns the short id.
    pub fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        for (path, text) in files {
            self.write(format!("work/{path}"), text);
        }
        self.code(&["add", "-A"]);
        self.code(&["commit", "-q", "--allow-empty", "-m", message]);
        self.code(&["rev-parse", "--short", "HEAD"])
    }

    /// `evals case`, with `words` split at spaces.
    pub fn case(&self, words: &str, more: &[&str]) -> Ran {
        let words = ["case"].into_iter().chain(words.split(' ')).chain(more.iter().copied());
        self.evals(&words.collect::<Vec<_>>())
    }

    /// The case as the remote has it, in which `evals list` must find no fault.
    #[track_caller]
    pub fn pushed_case(&self, name: &str) -> Case {
        let Reading { case, problems, .. } =
            Reading::new(name, &self.pushed(&format!("{name}.md")));
        assert_eq!(problems, []);
        case.unwrap()
    }

    /// The tree that `git apply` makes of `base` and `diff`, in a clone.
    #[track_caller]
    pub fn applied(&self, base: &str, diff: &str) -> String {
        let clone = self.path("applied");
        let _ = fs::remove_dir_all(&clone);
        self.code(&["clone", "-q", ".", clone.to_str().unwrap()]);
        self.write("case.diff", diff);
        self.git_in(&clone, &["checkout", "-q", base]);
        self.git_in(&clone, &["apply", "--index", "../case.diff"]);
        self.git_in(&clone, &["write-tree"]).trim().to_owned()
    }

    pub fn tree(&self, commit: &str) -> String {
        self.code(&["rev-parse", &format!("{commit}^{{tree}}")])
    }

    /// Every file of the code's repository, those in `.git` too.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn under(path: &Path) -> Vec<(PathBuf, Vec<u8>)> {
            match fs::read_dir(path) {
                Ok(files) => files.flat_map(|file| under(&file.unwrap().path())).collect(),
                Err(_) => vec![(path.to_owned(), fs::read(path).unwrap_or_default())],
            }
        }
        under(&self.path("work")).into_iter().collect()
    }

    #[track_caller]
    pub fn assert_set_is_untouched(&self) {
        assert_eq!(self.git(&["status", "--porcelain"]), "");
        assert_eq!(self.git(&["rev-list", "--count", "HEAD"]), "1\n");
    }

    /// Makes `script` the editor. It gets an argument of its own, and then the file as `$2`.
    pub fn edit_with(&mut self, script: &str) {
        let editor = self.write("my editor.sh", script);
        self.0.environment.push(("EDITOR".into(), format!("sh '{}' --wait", editor.display())));
    }
}
