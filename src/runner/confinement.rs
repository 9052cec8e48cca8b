//! What one call with tools may read and write, in real paths. Each adapter words it for its CLI.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::environment::Environment;
use super::{Cli, Workspace};
use crate::disk;

/// Other agents' skills and the user's credentials: a variable that moves each, and its default in
/// the home folder. The CLIs name their own.
const PRIVATE: [(&str, &str); 10] = [
    ("", ".agents"),
    ("", ".cursor"),
    ("", ".gemini"),
    ("", ".config/opencode"),
    ("GH_CONFIG_DIR", ".config/gh"),
    ("CLOUDSDK_CONFIG", ".config/gcloud"),
    ("", ".aws"),
    ("", ".ssh"),
    ("", ".netrc"),
    ("", ".git-credentials"),
];

/// The sandboxes take a path with one of these for a pattern, which the path itself does not match.
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tools {
    /// And a shell, in the CLI's sandbox.
    FilesAndShell,
    Files,
}

#[derive(Debug)]
pub struct Confinement {
    pub tools: Tools,
    /// The one place to write, beside the call's temporary folder.
    pub folder: PathBuf,
    pub skill: Option<PathBuf>,
    /// All exist, and none lies inside another. One holds the call's scratch folder, and one may
    /// hold `folder`.
    pub denied: Vec<PathBuf>,
}

impl Confinement {
    /// `environment` is the user's.
    pub fn new(workspace: Workspace, tools: Tools, environment: &Environment) -> Result<Self> {
        let real = |path: &Path| {
            path.canonicalize().with_context(|| format!("cannot open {}", path.display()))
        };
        let folder = real(workspace.folder)?;
        let skill = workspace.skill.map(real).transpose()?;
        if let Some(skill) = &skill {
            ensure!(
                skill.starts_with(&folder),
                "the skill is a link to {}, outside the repository; put its files in the \
                 repository",
                skill.display()
            );
        }
        let mut denied = private(environment);
        denied.extend_from_slice(workspace.denied);
        // The folders of all other calls are there, even those of a run that starts later.
        denied.push(std::env::temp_dir());
        Ok(Self { tools, folder, skill, denied: outermost(denied)? })
    }

    /// The skill under test, then the repository's others in `roots`, where a CLI looks for them.
    pub fn skills(&self, roots: &[&str]) -> Vec<PathBuf> {
        let others = roots.iter().flat_map(|root| disk::children(&self.folder.join(root)));
        let mut skills = Vec::from_iter(self.skill.clone());
        for other in others.filter_map(|other| other.canonicalize().ok()) {
            let is_new = skills.iter().all(|skill| skill.file_name() != other.file_name());
            if is_new && other.starts_with(&self.folder) && other.join("SKILL.md").is_file() {
                skills.push(other);
            }
        }
        skills
    }

    /// The files in the copy that could make git run a program, later and outside the sandbox.
    pub fn git_settings(&self) -> impl Iterator<Item = PathBuf> {
        // A sandbox can guard only what exists.
        let _ = fs::create_dir(self.folder.join(".git/hooks"));
        let paths = [".git/config", ".git/hooks"].map(|name| self.folder.join(name));
        paths.into_iter().filter(|path| path.exists())
    }
}

/// Global skills, logins and past conversations.
fn private(environment: &Environment) -> Vec<PathBuf> {
    let homes = Cli::ALL.into_iter().flat_map(|cli| cli.adapter().facts().homes);
    let places = (homes.chain(&PRIVATE))
        .flat_map(|&(name, default)| [name, ""].map(|name| environment.folder(name, default)));
    // A global skill is often a link to where it is kept.
    let with_skills = |place: PathBuf| {
        let skills = place.join("skills");
        disk::children(&skills).into_iter().chain([skills, place])
    };
    places.flat_map(with_skills).collect()
}

/// The fewest real paths that cover `paths`, and that a sandbox takes literally.
fn outermost(paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let mut literal = Vec::new();
    for path in paths.iter().filter_map(|path| path.canonicalize().ok()) {
        let is_plain = |above: &&Path| above.to_str().is_some_and(|it| !it.contains(WILDCARDS));
        let cover = path.ancestors().find(is_plain).filter(|cover| cover.parent().is_some());
        literal.push(cover.map(Path::to_owned).with_context(|| {
            format!("no sandbox can hide {}; move it to a plainer path", path.display())
        })?);
    }
    literal.sort();
    literal.dedup_by(|inner, outer| inner.starts_with(outer));
    Ok(literal)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_denial_follows_links_and_covers_a_name_that_looks_like_a_pattern() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().canonicalize().unwrap().join(name);
        for folder in ["home/.agents/skills/a", "kept/b", "moved", "code/[x]/repo", "home/.codex"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        symlink(at("kept/b"), at("home/.agents/skills/b")).unwrap();
        let mut environment = Environment::default();
        environment.set("HOME", at("home"));
        environment.set("CODEX_HOME", at("moved"));
        let paths = [private(&environment), vec![at("code/[x]/repo"), at("missing")]].concat();
        let expected = ["code", "home/.agents", "home/.codex", "kept/b", "moved"].map(at);
        assert_eq!(outermost(paths).unwrap(), expected);
        assert!(outermost(vec!["/".into()]).is_err());
    }
}
