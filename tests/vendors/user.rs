//! Someone with one real CLI, a dummy key, and a scripted server in place of the vendor.

use std::fs;
use std::ops::Deref;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Child;

use evals::runner::Cli;

use crate::server::{COPILOT_MODEL, ModelServer};
use crate::support::{EVALS, Ran, Sandbox};

pub const KEY: &str = "gho_dummy0123456789";

pub struct User {
    sandbox: Sandbox,
    pub cli: Cli,
}

impl Deref for User {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

/// Makes a module of three tests, one for each CLI, from a function of a [`Cli`].
#[macro_export]
macro_rules! for_each_cli {
    ($test:ident) => {
        mod $test {
            $crate::for_each_cli!($test, claude: Claude, codex: Codex, copilot: Copilot);
        }
    };
    ($test:ident, $($name:ident: $cli:ident),+) => {$(
        #[test]
        #[ignore = "needs the real CLIs: run .ci/contract"]
        fn $name() {
            super::$test(evals::runner::Cli::$cli);
        }
    )+};
}

pub fn real(cli: Cli) -> PathBuf {
    let folder = std::env::var_os("EVALS_TEST_CLIS").expect("run these tests with .ci/contract");
    Path::new(&folder).join(cli.name())
}

impl User {
    pub fn logged_out(cli: Cli, server: &ModelServer) -> Self {
        let mut user = Self { sandbox: Sandbox::new(), cli };
        // A PATH of single links, so that no CLI or `gh` of the developer's is on it.
        fs::create_dir(user.path("bin")).unwrap();
        for tool in ["node", "sh", "bash", "git", "sed", "cat"] {
            symlink(which::which(tool).unwrap(), user.path("bin").join(tool)).unwrap();
        }
        symlink(real(cli), user.path("bin").join(cli.name())).unwrap();
        user.export("PATH", user.path("bin").display());
        // Copilot unpacks 235 MB into each cache that it has not seen.
        user.export("XDG_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
        let url = &server.url;
        match cli {
            Cli::Claude => user.export("ANTHROPIC_BASE_URL", url),
            Cli::Codex => {
                user.export("OPENAI_BASE_URL", format!("{url}/v1"));
                user.export("CODEX_REFRESH_TOKEN_URL_OVERRIDE", format!("{url}/oauth/token"));
            }
            Cli::Copilot => {
                user.export("COPILOT_API_URL", url);
                user.export("COPILOT_DEBUG_GITHUB_API_URL", url);
            }
        }
        user
    }

    pub fn new(cli: Cli, server: &ModelServer) -> Self {
        let mut user = Self::logged_out(cli, server);
        let variable = match cli {
            Cli::Claude => "ANTHROPIC_API_KEY",
            Cli::Codex => "CODEX_API_KEY",
            Cli::Copilot => "COPILOT_GITHUB_TOKEN",
        };
        user.export(variable, KEY);
        user
    }

    /// With the system's programs too, which the sandboxes and an agent's commands need.
    pub fn with_programs(cli: Cli, server: &ModelServer) -> Self {
        let mut user = Self::new(cli, server);
        user.export("PATH", format!("{}:/usr/bin:/bin:/usr/sbin", user.path("bin").display()));
        user
    }

    pub fn export(&mut self, name: &str, value: impl ToString) {
        self.sandbox.environment.push((name.to_owned(), value.to_string()));
    }

    /// Has the shell code `script` run before the real CLI, with its arguments.
    pub fn wrap(&self, script: &str) {
        let path = self.path("bin").join(self.cli.name());
        fs::remove_file(&path).unwrap();
        let real = real(self.cli);
        self.executable(&path, &format!("{script}\nexec '{}' \"$@\"", real.display()));
    }

    pub fn executable(&self, path: impl AsRef<Path>, script: &str) -> PathBuf {
        let path = self.write(path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o700)).unwrap();
        path
    }

    /// With Copilot it is an OpenAI model, whose own CLI is missing.
    pub fn candidate(&self) -> [&'static str; 3] {
        match self.cli {
            Cli::Claude => ["anthropic", "claude-opus-5-6", "high"],
            Cli::Codex => ["openai", "gpt-6.2-sol", "high"],
            Cli::Copilot => ["openai", COPILOT_MODEL, "high"],
        }
    }

    /// For `--agent`. A vendor without a CLI of its own is served by Copilot, whatever is
    /// installed.
    pub fn agent(&self) -> String {
        let [vendor, model, effort] = self.candidate();
        format!("{}:{model}:{effort}", if self.cli == Cli::Copilot { "github" } else { vendor })
    }

    pub fn start(&self, more: &[&str]) -> Child {
        let arguments = [&["run", "reviewer"], &self.candidate()[..], &["--yes", "--json"], more];
        self.command(EVALS, &arguments.concat()).spawn().unwrap()
    }

    pub fn run(&self, more: &[&str]) -> Ran {
        self.start(more).wait_with_output().unwrap().into()
    }
}

/// Every file under `folder`, with its content. Links are left out.
pub fn files(folder: &Path) -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths
        .filter(|path| !path.is_symlink())
        .flat_map(|path| match fs::read(&path) {
            Ok(bytes) => vec![(path, String::from_utf8_lossy(&bytes).into_owned())],
            Err(_) => files(&path),
        })
        .collect()
}
