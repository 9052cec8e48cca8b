//! Whether a stranger could read the remote, found out by trying it with no credentials.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::address::{Address, redacted};
use super::command::{Failure, Git};
use super::concern::Concern;
use super::destination::Destination;
use super::repo::{Repo, cause};

pub(super) const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

/// How git says that a server turned a stranger away, or showed it no repository.
const REFUSALS: [&str; 8] = [
    "could not read Username",
    "Authentication failed",
    "' not found",
    "returned error: 400",
    "returned error: 401",
    "returned error: 403",
    "is this a git repository?",
    "unable to update url base from redirection",
];

/// Fails, with the remedy, if anyone can read the remote that we would push to. A remote that
/// cannot be asked passes, so that cases can be written offline: every push asks again.
pub fn ensure_private(root: &Path) -> Result<()> {
    let Ok(repo) = Repo::open(root) else { return Ok(()) };
    let Ok(destination) = Destination::of(&repo) else { return Ok(()) };
    match Probe::new(&repo, &destination, PROBE_TIMEOUT).run() {
        Err(public @ Concern::Public(_)) => Err(public.into()),
        _ => Ok(()),
    }
}

/// Holds no repository, so that it can run on a thread of its own.
pub(super) struct Probe<'a> {
    root: &'a Path,
    urls: &'a [String],
    /// The user's proxy settings, as `key=value`. Without them a public host may be out of reach.
    proxies: Vec<String>,
    ssh_command: String,
    timeout: Duration,
}

impl<'a> Probe<'a> {
    pub fn new(repo: &'a Repo, destination: &'a Destination, timeout: Duration) -> Self {
        let mut proxies = Vec::new();
        let _ = repo.config.entries(Some(r"^http\.(.*\.)?proxy$")).and_then(|entries| {
            entries.for_each(|entry| {
                let pair = entry.name().ok().zip(entry.value().ok());
                proxies.extend(pair.map(|(key, value)| format!("{key}={value}")));
            })
        });
        let own = repo.setting(&format!("remote.{}.proxy", destination.remote));
        proxies.extend(own.map(|proxy| format!("http.proxy={proxy}")));
        let ssh_command = repo.ssh_command().unwrap_or_else(|| "ssh".into());
        Self { root: &repo.root, urls: &destination.urls, proxies, ssh_command, timeout }
    }

    pub fn run(&self) -> Result<(), Concern> {
        let mut doubt = Ok(());
        for url in self.urls {
            let (addresses, is_remote_itself) = match Address::parse(url) {
                Address::Web(url) | Address::Daemon(url) => (vec![url], true),
                Address::Ssh { host, path } => (web_addresses(&self.real_host(host), &path), false),
                Address::Folder(_) | Address::Helper => continue,
            };
            for address in addresses {
                let Err(error) = self.read(&address) else {
                    return Err(Concern::Public(redacted(&address)));
                };
                let said = error.downcast_ref::<Failure>().map(|failure| failure.0.as_str());
                let private = said.is_some_and(|said| {
                    // Many SSH hosts have no web server, but one that is failing proves nothing.
                    let failing = said.contains("returned error: 5") || said.contains("error: 429");
                    REFUSALS.iter().any(|refusal| said.contains(refusal))
                        || !(is_remote_itself || failing)
                });
                if !private {
                    doubt = Err(Concern::MaybePublic(cause(&error)));
                }
            }
        }
        doubt
    }

    /// Asks git, which unlike libgit2 also reads a repository that is served as plain files.
    fn read(&self, address: &str) -> Result<Vec<u8>> {
        let home = tempfile::tempdir()?;
        // A self-signed server is no less readable, and nothing is sent that a certificate would
        // protect.
        let fixed = ["http.sslVerify=false", "http.emptyAuth=false"];
        let settings = self.proxies.iter().map(String::as_str).chain(fixed);
        Git::at(home.path())
            .anonymous(home.path())
            .args(settings.flat_map(|setting| ["-c", setting]))
            .args(["ls-remote", "--", address, "HEAD"])
            .timeout(self.timeout)
            .run()
    }

    /// The host behind an SSH alias. `-G` prints the settings and connects to nothing.
    fn real_host(&self, alias: String) -> String {
        let script = format!(r#"{} -G "$1""#, self.ssh_command);
        let ssh = Git::program("sh", self.root).args([
            "-c",
            &script,
            "ssh",
            alias.trim_start_matches('-'),
        ]);
        let settings = ssh.timeout(self.timeout).text().unwrap_or_default();
        settings
            .lines()
            .find_map(|line| line.strip_prefix("hostname "))
            .map_or(alias, str::to_owned)
    }
}

/// The same path over HTTPS. Hosts that offer SSH on port 443 do so under a name of its own.
fn web_addresses(host: &str, path: &str) -> Vec<String> {
    let host = if host.contains(':') { format!("[{host}]") } else { host.to_owned() };
    let main = ["ssh.", "altssh."].into_iter().find_map(|prefix| host.strip_prefix(prefix));
    main.into_iter().chain([host.as_str()]).map(|host| format!("https://{host}/{path}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ssh_front_door_is_probed_at_its_main_site_too() {
        let both = ["https://forge.test/me/set", "https://ssh.forge.test/me/set"];
        assert_eq!(web_addresses("ssh.forge.test", "me/set"), both);
        assert_eq!(web_addresses("::1", "set"), ["https://[::1]/set"]);
    }
}
