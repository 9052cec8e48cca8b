//! Remotes over HTTP: logins, refusals, silence, and whether a stranger can read them.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use evals::git::{Concern, Published, Push, ensure_private, standing};

use crate::servers::Daemon;
use crate::web::{Http, LOGIN, Strangers};
use crate::world::*;

/// Points the set at a new server, with a login stored the way `gh auth setup-git` does it.
fn serve(set: &Folder, strangers: Strangers, password: &str) -> Http {
    let server = Http::start(&home(), strangers);
    script(
        &home().join("gh"),
        &format!("[ $3 != get ] || printf 'username=tester\\npassword={password}\\n'"),
    );
    let (url, key) =
        (&server.url, format!("credential.{}.helper", server.url.trim_end_matches("/remote.git")));
    set.sh(&format!(
        "git remote set-url origin {url}
         git config --global credential.helper '!echo username=stale; echo password=stale; :'
         git config --global {key} ''; git config --global --add {key} \"!$HOME/gh auth git-credential\""
    ));
    server
}

#[test]
fn libgit2_fetches_and_pushes_with_the_login_that_gh_keeps() {
    isolated(|| {
        let (set, remote) = world();
        let server = serve(&set, Strangers::Get(401), "dummy");
        remote.clone_as("other").push(&record("b"));
        assert_eq!(standing(&set.0).concerns, [Concern::Behind("origin/main".into())]);
        set.push(&record("a"));
        set.assert_in_step(&remote, &["b", "a"]);
        for request in server.seen().iter().filter(|request| request.credentials.is_some()) {
            assert!(
                request.by_libgit2 && request.credentials.as_deref() == Some(LOGIN),
                "{request:?}"
            );
        }
    });
}

#[test]
fn a_wrong_password_is_offered_once_by_libgit2_and_once_by_git() {
    isolated(|| {
        let (set, _remote) = world();
        let server = serve(&set, Strangers::Get(401), "wrong");
        assert_mentions(set.stall(&record("a")), &["Authentication failed"]);
        let logins = server.seen().into_iter().filter(|request| request.credentials.is_some());
        assert_eq!(logins.map(|request| request.by_libgit2).collect::<Vec<_>>(), [true, false]);
        assert_eq!(set.committed(RESULTS), results(&["a"]));
    });
}

#[test]
fn with_no_login_the_bill_opens_no_dialog() {
    isolated(|| {
        let (set, _remote) = world();
        set.sh(&format!(
            "git remote set-url origin {}",
            Http::start(&home(), Strangers::Get(401)).url
        ));
        script(&home().join("dialog"), "touch ~/asked");
        set.sh("git config core.askPass ~/dialog");
        set_env("SSH_ASKPASS", home().join("dialog"));
        assert!(matches!(standing(&set.0).concerns[..], [Concern::Unreachable(_)]));
        assert!(!home().join("asked").exists());
    });
}

#[test]
fn a_login_that_only_git_knows_is_left_to_git() {
    isolated(|| {
        let (set, remote) = world();
        let url = Http::start(&home(), Strangers::Get(404)).url;
        set.sh(&format!(
            "git remote set-url origin {url}; git config http.extraHeader 'Authorization: {LOGIN}'"
        ));
        remote.clone_as("other").push(&record("b"));
        set.push(&record("a"));
        set.assert_in_step(&remote, &["b", "a"]);
    });
}

#[test]
fn a_push_that_the_server_refuses_is_a_failure_and_can_be_repeated() {
    isolated(|| {
        let (set, remote) = world();
        let server = serve(&set, Strangers::Get(401), "dummy");
        script(
            &remote.0.join("hooks/pre-receive"),
            "echo the branch is protected; echo >> ~/tries; exit 1",
        );
        assert_mentions(set.stall(&record("a")), &["hook declined", "the branch is protected"]);
        assert_eq!(set.sh("cat ~/tries"), "\n");
        assert!(
            server.seen().iter().all(|request| request.by_libgit2 || request.credentials.is_none())
        );
        assert_eq!(standing(&set.0).concerns, [Concern::Unpushed(1)]);
        remote.sh("rm hooks/pre-receive");
        set.push(&record("a"));
        set.assert_in_step(&remote, &["a"]);
    });
}

#[test]
fn a_public_remote_gets_nothing_unless_it_is_allowed() {
    isolated(|| {
        let (set, remote) = world();
        let server = serve(&set, Strangers::MayRead, "dummy");
        assert_eq!(standing(&set.0).concerns, [Concern::Public(server.url.clone())]);
        assert_mentions(ensure_private(&set.0).unwrap_err(), &[&server.url, "--allow-public"]);
        assert_mentions(set.stall(&record("a")), &["public"]);
        assert_eq!(remote.committed(RESULTS), HEADING);
        assert!(matches!(set.publish(&record("a"), Push::Anywhere), Published::Pushed { .. }));
        set.assert_in_step(&remote, &["a"]);
    });
}

#[test]
fn every_address_that_a_push_goes_to_is_checked() {
    isolated(|| {
        let (set, remote) = world();
        remote.sh("git update-server-info; git init -q --bare ~/empty.git");
        let (smart, files) = (
            Http::start(&home(), Strangers::MayRead).url,
            Http::start(&home(), Strangers::MayReadFiles).url,
        );
        let (_daemon, port) = Daemon::listen(
            "$(git --exec-path)/git-daemon --listen=127.0.0.1 --port=PORT --export-all \
             --base-path=$HOME",
        );
        for (setup, public) in [
            (format!("git remote set-url --push origin {smart}"), true),
            (format!("git remote set-url --add origin {smart}"), true),
            (
                format!(
                    "git remote set-url origin {smart}; git remote set-url --add origin \
                     ~/remote.git"
                ),
                true,
            ),
            (format!("git config url.{smart}.pushInsteadOf ~/remote.git"), true),
            (format!("git config url.{smart}.insteadOf ~/remote.git"), true),
            (
                format!("git remote set-url origin {}", smart.replace("remote.git", "empty.git")),
                true,
            ),
            (format!("git remote set-url origin {files}"), true),
            (format!("git remote set-url origin git://127.0.0.1:{port}/remote.git"), true),
            (
                format!(
                    "git remote set-url origin {smart}; git remote set-url --push origin \
                     ~/remote.git"
                ),
                false,
            ),
        ] {
            set.sh(&format!("cp .git/config ~/saved; {setup}"));
            assert_eq!(ensure_private(&set.0).is_err(), public, "{setup}");
            set.sh("mv ~/saved .git/config");
        }
    });
}

#[test]
fn the_probe_sends_no_credentials_and_none_are_shown() {
    isolated(|| {
        let (set, remote) = world();
        let server = serve(&set, Strangers::Get(401), "dummy");
        let with_login = server.url.replace("://", "://tester:dummy@");
        set.sh(&format!(
            "git remote set-url origin {with_login}; git config --global http.extraHeader 'Cookie: dummy'
             echo 'machine 127.0.0.1 login tester password dummy' > ~/.netrc"
        ));
        script(&home().join("ask"), "echo dummy");
        set_env("GIT_ASKPASS", home().join("ask"));
        set_env("NETRC", home().join(".netrc"));
        set_env("GIT_CONFIG_PARAMETERS", format!("'http.extraHeader=Authorization: {LOGIN}'"));
        ensure_private(&set.0).unwrap();
        let seen = server.seen();
        assert!(
            !seen.is_empty() && seen.iter().all(|request| request.credentials.is_none()),
            "{seen:?}"
        );

        assert_eq!(standing(&set.0).destination, Some(format!("origin/main ({})", server.url)));
        script(&remote.0.join("hooks/pre-receive"), &format!("echo no to {with_login}; exit 1"));
        let reason = set.stall(&record("a"));
        assert!(reason.contains("no to") && !reason.contains("dummy"), "{reason}");
    });
}

#[test]
fn only_a_clear_refusal_of_strangers_counts_as_private() {
    isolated(|| {
        let (set, remote) = world();
        set.sh(&format!("git config http.extraHeader 'Authorization: {LOGIN}'"));
        for (status, private) in [(200, true), (403, true), (404, true), (429, false), (503, false)]
        {
            set.sh(&format!(
                "git remote set-url origin {}",
                Http::start(&home(), Strangers::Get(status)).url
            ));
            ensure_private(&set.0).unwrap();
            let outcome = set.publish(&record(&status.to_string()), Push::IfPrivate);
            assert_eq!(remote.head() == set.head(), private, "{status}: {outcome:?}");
        }
    });
}

#[test]
fn a_silent_server_holds_up_the_bill_only_briefly() {
    isolated(|| {
        let (set, _remote) = world();
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        set.sh(&format!("git remote set-url origin http://{}/set", silent.local_addr().unwrap()));
        let start = Instant::now();
        assert!(matches!(standing(&set.0).concerns[..], [Concern::Unreachable(_)]));
        assert!(start.elapsed() < Duration::from_secs(15));
    });
}
