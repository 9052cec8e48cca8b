//! `evals init`

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::Exit;
use super::args::SetArgs;
use super::exit::Halt;
use crate::cases::{FOLDER, samples};
use crate::exam::Instructions;
use crate::git::{self, Published};
use crate::score::FEWEST_CASES;
use crate::text;
use crate::ui::terminal::{self, Stream};

const README: &str = "\
# Reviewer exam cases

**Keep this repository private.** Its cases hold your code and their answer keys, and a model that
has been trained on them can no longer be examined with them.

Each file in `strict-reviewer/` is a case, and `strict-reviewer/RESULTS.md` holds the results.

| To | Run |
|---|---|
| Plant a slip in a change that shipped | `evals case seed` |
| Deposit a defect that a review missed | `evals case add` |
| Check the cases | `evals list` |
| Examine a reviewer | `evals run reviewer` |
";

/// It also keeps the folder in a clone while there is no case: git holds no empty folder.
const ATTRIBUTES: &str =
    "# A diff's line ends are part of it, so git must not convert them.\n*.md -text\n";

/// Start a new set: a git repository for your cases
#[derive(clap::Args)]
pub struct Init {
    /// Start with the ten public sample cases
    #[arg(long)]
    samples: bool,

    #[command(flatten)]
    set: SetArgs,
}

impl Init {
    pub fn run(self) -> Result<Exit> {
        let root = std::path::absolute(self.set.root())?;
        ensure_vacant(&root)?;
        self.write(&root).with_context(|| {
            format!("cannot write in {}; name another folder with --set DIR", root.display())
        })?;
        if let Published::Stalled { reason } = git::init(&root, "Start the set")? {
            let stopped =
                format!("The set is in {}, but: {}", root.display(), git::addressed(reason, &root));
            return Err(Halt(Exit::Stopped, stopped).into());
        }
        let holding = if self.samples { ", with the sample cases" } else { "" };
        terminal::out(
            &Stream::Out.wrap(&format!("Made a set in {}{holding}.", root.display()), ""),
        )?;
        terminal::say(&self.next_steps(&root));
        Ok(Exit::Done)
    }

    fn write(&self, root: &Path) -> std::io::Result<()> {
        fs::create_dir_all(root.join(FOLDER))?;
        fs::write(root.join("README.md"), README)?;
        fs::write(root.join(FOLDER).join(".gitattributes"), ATTRIBUTES)?;
        if self.samples { samples::install(root) } else { Ok(()) }
    }

    fn next_steps(&self, root: &Path) -> String {
        let root = text::quoted(root);
        let naming = match self.set.set {
            Some(_) => format!("Have every command use it:\n  export EVALS_SET={root}\n"),
            None => String::new(),
        };
        let builtin = Instructions::choose(None).map_or(" --instructions builtin", |_| "");
        let last = match self.samples {
            true => {
                format!("The samples are enough for a first exam:\n  evals run reviewer{builtin}")
            }
            false => format!("An exam needs at least {FEWEST_CASES} cases."),
        };
        format!(
            "\n{naming}Its cases will hold your code, so give it a private remote:\n  \
             git -C {root} remote add origin URL\n\
             Then, in your code's repository, plant a slip in a change that shipped:\n  \
             evals case seed --range BASE..HEAD\n\
             {last}"
        )
    }
}

/// A set starts in a new or empty folder, outside every other set.
fn ensure_vacant(root: &Path) -> Result<()> {
    const REMEDY: &str = "name a new or empty folder with --set DIR";
    let shown = root.display();
    ensure!(
        !root.join(FOLDER).is_dir(),
        "there is a set at {shown} already, and it is never overwritten; add to it with `evals \
         case seed`, or {REMEDY}"
    );
    let real: PathBuf = root.ancestors().find_map(|up| up.canonicalize().ok()).unwrap_or_default();
    if let Some(set) = real.ancestors().find(|up| up.join(FOLDER).is_dir()) {
        bail!("{shown} is inside the set at {}; {REMEDY} outside it", set.display());
    }
    match fs::read_dir(root) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => bail!("cannot use {shown} ({error}); {REMEDY}"),
        Ok(files) => {
            // A clone of a new, empty remote is as good as an empty folder.
            let is_empty = files.flatten().all(|file| match file.file_name().to_str() {
                Some(".git") => git::source::Source::open(root).is_ok_and(|clone| clone.is_empty()),
                name => name == Some(".DS_Store"),
            });
            ensure!(is_empty, "{shown} is not empty; {REMEDY}");
            Ok(())
        }
    }
}
