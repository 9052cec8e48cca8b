//! Remotes over SSH. The privacy probe's HTTPS requests all end at a proxy on loopback.

use evals::git::{Concern, ensure_private, standing};

use crate::servers::{Daemon, Proxy};
use crate::world::*;

/// Gives the set the remote `work:remote.git`, where `work` is an alias that a stand-in for ssh
/// serves.
fn use_alias(set: &Folder) {
    let ssh = "case $1 in -G) echo hostname forge.invalid; exit;; esac; for last; do :; done; cd; \
               exec sh -c \"$last\"";
    script(&home().join("own-ssh"), ssh);
    set_env("GIT_SSH_COMMAND", home().join("own-ssh"));
    set.sh("git remote set-url origin work:remote.git");
}

#[test]
fn the_users_own_ssh_command_is_used_and_its_real_host_is_probed() {
    isolated(|| {
        let (set, remote) = world();
        let proxy = Proxy::start(None);
        set_env("https_proxy", &proxy.url);
        use_alias(&set);
        remote.clone_as("other").push(&record("b"));
        set.push(&record("a"));
        set.assert_in_step(&remote, &["b", "a"]);
        assert_eq!(*proxy.asked.lock().unwrap(), ["forge.invalid:443"]);
    });
}

#[test]
#[ignore = "needs openssl"]
fn an_ssh_remote_is_public_if_its_path_can_be_read_over_https() {
    isolated(|| {
        let (set, _remote) = world();
        set.sh("cd; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x -keyout k -out c
            printf 'HTTP/1.0 404 No\\r\\n\\r\\n' > page
            mkdir -p www/remote.git/info; ln -s ~/page 'www/remote.git/info/refs?service=git-upload-pack'");
        let (_server, port) = Daemon::listen(
            "sh -c 'cd www; exec openssl s_server -HTTP -accept 127.0.0.1:PORT -key ../k -cert \
             ../c'",
        );
        set.sh(&format!("git config --global http.proxy {}", Proxy::start(Some(port)).url));
        use_alias(&set);
        set.push(&record("a"));
        write(&home().join("page"), "HTTP/1.0 503 Busy\r\n\r\n");
        assert_mentions(set.stall(&record("b")), &["503"]);
        let refs = "001e# service=git-upload-pack\n00000000";
        write(
            &home().join("page"),
            format!(
                "HTTP/1.0 200 OK\r\n\
                 Content-Type: application/x-git-upload-pack-advertisement\r\n\r\n{refs}"
            ),
        );
        assert_mentions(ensure_private(&set.0).unwrap_err(), &["https://forge.invalid/remote.git"]);
    });
}

#[test]
#[ignore = "needs sshd"]
fn a_real_server_is_reached_by_agent_with_libgit2_and_by_alias_with_git() {
    isolated(|| {
        let (set, remote) = world();
        set_env("https_proxy", Proxy::start(None).url);
        set.sh(
            "cd; mkdir .ssh; for key in host key; do ssh-keygen -qt ed25519 -N '' -f $key; done",
        );
        let (_sshd, port) = Daemon::listen(
            "/usr/sbin/sshd -D -e -f /dev/null -h ~/host -o ListenAddress=127.0.0.1:PORT -o \
             PidFile=none -o AuthorizedKeysFile=$HOME/key.pub -o StrictModes=no -o \
             PasswordAuthentication=no -o PermitUserRC=no -o SetEnv=HOME=$HOME",
        );
        let _agent = Daemon::start("ssh-agent -D -a ~/agent", || home().join("agent").exists());
        set_env("SSH_AUTH_SOCK", home().join("agent"));
        set.sh(&format!(
            "ssh-add -q ~/key; echo \"[127.0.0.1]:{port} $(cat ~/host.pub)\" > ~/.ssh/known_hosts
             git remote set-url origin ssh://$(id -un)@127.0.0.1:{port}$HOME/remote.git"
        ));
        // ssh finds its files by the account and not by HOME, so it is told where they are.
        let ssh = format!(
            "exec {} -F {}/.ssh/config \"$@\"",
            which::which("ssh").unwrap().display(),
            home().display()
        );
        script(&home().join("ssh/ssh"), &ssh);
        set_env("PATH", format!("{}/ssh:{}", home().display(), std::env::var("PATH").unwrap()));
        remote.clone_as("other").push(&record("b"));
        set.sh("mv ~/.ssh/known_hosts ~/saved");
        assert_mentions(set.stall(&record("a")), &["cannot be reached"]);
        set.sh("mv ~/saved ~/.ssh/known_hosts");
        let calls = watch_git();
        set.push(&record("a"));
        assert!(
            !calls().iter().any(|call| ["ls-remote", "fetch", "push"].contains(&call.as_str())),
            "{:?}",
            calls()
        );

        set.sh(&format!(
            "ssh-add -qD; git remote set-url origin work:$HOME/remote.git
             printf '%s\\n' 'Host work' 'HostName 127.0.0.1' 'Port {port}' \"IdentityFile $HOME/key\" \
                \"UserKnownHostsFile $HOME/.ssh/known_hosts\" > ~/.ssh/config"
        ));
        set.push(&record("c"));
        set.assert_in_step(&remote, &["b", "a", "c"]);

        set.sh("ssh-keygen -qp -N passphrase -P '' -f ~/key");
        assert!(matches!(standing(&set.0).concerns[..], [Concern::Unreachable(_)]));
        assert_mentions(set.stall(&record("d")), &["Permission denied"]);
    });
}
