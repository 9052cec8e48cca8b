//! A remote's address: what kind it is, and how to show it.

use std::path::PathBuf;

#[derive(Debug, PartialEq)]
pub(super) enum Address {
    Folder(PathBuf),
    /// HTTP or HTTPS, without credentials.
    Web(String),
    /// `git://`, which has no login at all.
    Daemon(String),
    Ssh {
        host: String,
        path: String,
    },
    /// Served by a `git-remote-*` program.
    Helper,
}

impl Address {
    pub fn parse(url: &str) -> Self {
        let ssh = |authority: &str, path: &str| Self::Ssh {
            host: host(authority).to_owned(),
            path: path.trim_start_matches('/').to_owned(),
        };
        if let Some((scheme, rest)) = url.split_once("://") {
            let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
            return match scheme.to_lowercase().as_str() {
                "file" => Self::Folder(rest.into()),
                "git" => Self::Daemon(url.to_owned()),
                scheme @ ("http" | "https") => {
                    Self::Web(format!("{scheme}://{}/{path}", without_user(authority)))
                }
                "ssh" | "git+ssh" | "ssh+git" => ssh(authority, path),
                _ => Self::Helper,
            };
        }
        let after_brackets = url.find(']').unwrap_or(0);
        match url[after_brackets..].find(':').map(|colon| url.split_at(after_brackets + colon)) {
            Some((before, _)) if before.contains('/') => Self::Folder(url.into()),
            Some((_, rest)) if rest.starts_with("::") => Self::Helper,
            Some((authority, rest)) => ssh(authority, &rest[1..]),
            None => Self::Folder(url.into()),
        }
    }
}

fn without_user(authority: &str) -> &str {
    authority.rsplit_once('@').map_or(authority, |(_, rest)| rest)
}

fn host(authority: &str) -> &str {
    let host = without_user(authority);
    match host.strip_prefix('[') {
        Some(bracketed) => bracketed.split_once(']').map_or(bracketed, |(host, _)| host),
        None => host.split_once(':').map_or(host, |(host, _)| host),
    }
}

/// `text` with the user, password and query taken out of every URL in it.
pub(super) fn redacted(text: &str) -> String {
    let redact = |word: &str| match word.split_once("://") {
        Some((scheme, rest)) => {
            let rest = without_user(rest);
            let query = rest.find('?').unwrap_or(rest.len());
            let space = &rest[rest.trim_end().len().max(query)..];
            format!("{scheme}://{}{space}", &rest[..query])
        }
        None => word.to_owned(),
    };
    text.split_inclusive(char::is_whitespace).map(redact).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_git_reads_them() {
        let ssh = |host: &str| Address::Ssh { host: host.into(), path: "me/set.git".into() };
        for (url, address) in [
            ("git@host:me/set.git", ssh("host")),
            ("work:/me/set.git", ssh("work")),
            ("ssh://git@host:2222/me/set.git", ssh("host")),
            ("git@[::1]:me/set.git", ssh("::1")),
            ("ssh://[::1]:22/me/set.git", ssh("::1")),
            ("HTTPS://me:p@ss@host:8443/a@b", Address::Web("https://host:8443/a@b".into())),
            ("git://host/set", Address::Daemon("git://host/set".into())),
            ("../a:b.git", Address::Folder("../a:b.git".into())),
            ("file:///srv/set.git", Address::Folder("/srv/set.git".into())),
            ("gcrypt::git@host:set", Address::Helper),
            ("gcrypt::https://host/set", Address::Helper),
        ] {
            assert_eq!(Address::parse(url), address, "{url}");
        }
    }

    #[test]
    fn no_credential_survives_redaction() {
        let said = "to https://me:a/b@c@host/set?token=1 and git@host:set";
        assert_eq!(redacted(said), "to https://host/set and git@host:set");
    }
}
