//! Hooks, signing, filters and the environment: where git must take a step, and where it must not.

use std::fs;
use std::io::{self, Write};

use evals::git::{Concern, Edit, Published, Push, init, init_practice};
use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use crate::world::*;

const SIGNING: &str = "ssh-keygen -qt ed25519 -N '' -f ~/key; echo \"* $(cat ~/key.pub)\" > ~/signers
    git config --global gpg.format ssh; git config --global user.signingKey ~/key
    git config --global gpg.ssh.allowedSignersFile ~/signers; git config --global commit.gpgSign true";

#[test]
fn a_failing_hook_stalls_its_step_until_it_is_mended() {
    isolated(|| {
        let (set, remote) = world();
        let mut done = Vec::new();
        for (hook, setup) in [
            ("set/.git/hooks/pre-commit", ""),
            ("set/.git/hooks/commit-msg", ""),
            ("set/.git/hooks/pre-push", ""),
            ("remote.git/hooks/pre-receive", ""),
            ("remote.git/hooks/update", ""),
            ("remote.git/own/pre-receive", "git -C ~/remote.git config core.hooksPath own"),
            ("hooks/pre-commit", "git config --global core.hooksPath '~/hooks'"),
            ("relative/pre-push", "git config core.hooksPath ../relative"),
        ] {
            set.sh(setup);
            script(&home().join(hook), "echo not today >&2; exit 1");
            assert_mentions(set.stall(&record(hook)), &["not today"]);
            assert_eq!(remote.committed(RESULTS), results(&done));
            assert_eq!(set.sh("git diff --cached"), "");
            done.push(hook);
            assert_eq!(set.read(RESULTS), results(&done));
            script(&home().join(hook), "exit 0");
            set.push(&record(hook));
            set.assert_in_step(&remote, &done);
            fs::remove_file(home().join(hook)).unwrap();
        }
    });
}

#[test]
fn a_hook_sees_only_our_files_and_may_reformat_them() {
    isolated(|| {
        let (set, remote) = world();
        let hook =
            "git diff --cached --name-only > ~/seen; echo formatted > new.md; git add new.md";
        script(&set.0.join(".git/hooks/pre-commit"), hook);
        set.sh("echo staged >> README.md; git add README.md");
        let publication = edits([create("new.md", "raw\n")]);
        set.push(&publication);
        set.push(&publication);
        assert_eq!(set.sh("cat ~/seen"), "new.md\n");
        assert_eq!(remote.committed("new.md"), "formatted\n");
        assert_eq!(set.status(), "M  README.md\n");
    });
}

#[test]
fn a_hook_that_leaves_a_daemon_does_not_hold_us_up() {
    isolated(|| {
        let (set, remote) = world();
        script(
            &set.0.join(".git/hooks/pre-commit"),
            "touch ~/running; while [ -e ~/running ]; do sleep 1; done &",
        );
        set.push(&record("a"));
        fs::remove_file(set.0.join(".git/hooks/pre-commit")).unwrap();
        set.push(&record("b"));
        set.assert_in_step(&remote, &["a", "b"]);
    });
}

#[test]
fn commits_and_merges_are_signed_when_the_user_signs() {
    isolated(|| {
        let (set, remote) = world();
        set.sh(SIGNING);
        remote.clone_as("other").push(&record("b"));
        set.publish(&record("a"), Push::No);
        set.push(&record("a"));
        set.assert_in_step(&remote, &["b", "a"]);
        assert_eq!(remote.sh("git log -3 --topo-order --format=%G?"), "G\nG\nG\n");
        set.sh("rm ~/key");
        assert_mentions(set.stall(&record("c")), &["signing"]);
    });
}

#[test]
fn a_filter_encrypts_what_we_commit_and_decrypts_what_we_fetch() {
    isolated(|| {
        let (set, remote) = world();
        set.sh("for f in clean smudge; do git config --global filter.secret.$f 'tr a-zA-Z n-za-mN-ZA-M'; done
            echo '*.md filter=secret' > .gitattributes; git add --renormalize .; git add .; git commit -qm Hide; git push -q");
        let other = remote.clone_as("other");
        other.push(&record("b"));
        other.push(&edits([create("theirs.md", "private\n"), Edit::Remove { path: CASE.into() }]));
        set.publish(&record("a"), Push::No);
        set.push(&record("a"));
        assert_eq!(remote.committed("theirs.md"), "cevingr\n");
        assert!(!remote.committed(RESULTS).contains("Recall"));
        assert_eq!(set.read(RESULTS), results(&["b", "a"]));
        assert_eq!(set.read("theirs.md"), "private\n");
        assert_eq!(set.status(), "");
    });
}

#[test]
fn attributes_that_arrive_with_a_file_are_applied_to_it() {
    isolated(|| {
        let (set, remote) = world();
        set.sh(
            "for f in clean smudge; do git config --global filter.secret.$f 'tr a-z n-za-m'; done",
        );
        remote
            .clone_as("other")
            .sh("echo '*.key filter=secret' > .gitattributes; echo private > a.key
            git add .; git commit -qm Hide; git push -q");
        set.push(&record("a"));
        assert_eq!(set.read("a.key"), "private\n");
        set.assert_in_step(&remote, &["a"]);
    });
}

#[test]
fn autocrlf_keeps_lf_in_git_and_crlf_on_disk() {
    isolated(|| {
        let (set, remote) = world();
        set.sh("git config core.autocrlf true; rm -r strict-reviewer; git checkout -q .");
        remote.clone_as("other").push(&record("b"));
        let mut publication = record("a");
        publication.edits.push(Edit::Remove { path: CASE.into() });
        set.push(&publication);
        assert_eq!(remote.committed(RESULTS), results(&["b", "a"]));
        assert_eq!(set.read(RESULTS), results(&["b", "a"]).replace('\n', "\r\n"));
        assert_eq!(set.status(), "");
    });
}

#[test]
fn inherited_git_variables_do_not_redirect_us() {
    isolated(|| {
        let (set, remote) = world();
        let bystander = remote.clone_as("bystander");
        let contents = "find . -type f | sort | xargs cksum";
        let before = bystander.sh(contents);
        set_env("GIT_DIR", bystander.0.join(".git"));
        set_env("GIT_WORK_TREE", &bystander.0);
        set_env("GIT_INDEX_FILE", bystander.0.join(".git/index"));
        set_env("GIT_OBJECT_DIRECTORY", bystander.0.join(".git/objects"));
        set.push(&record("a"));
        for hook in ["pre-commit", "pre-push"] {
            script(&set.0.join(".git/hooks").join(hook), "exit 0");
        }
        set.push(&record("b"));
        set.assert_in_step(&remote, &["a", "b"]);
        assert_eq!(bystander.sh(contents), before);
    });
}

#[test]
fn settings_are_taken_from_wherever_git_takes_them() {
    isolated(|| {
        let (set, remote) = world();
        write(&home().join("work"), "[user]\nname = Work\nemail = work@example.invalid\n");
        write(
            &home().join("global"),
            "[includeIf \"hasconfig:remote.*.url:**/remote.git\"]\npath = work\n",
        );
        set_env("GIT_CONFIG_GLOBAL", home().join("global"));
        set_env("GIT_AUTHOR_NAME", "Author");
        set.push(&record("a"));
        assert_eq!(remote.sh("git log -1 --format='%an %cn'"), "Author Work\n");
    });
}

#[test]
fn init_commits_everything_on_main_or_says_why_not() {
    isolated(|| {
        let set = Folder::new("set");
        set.sh("git config --global init.defaultBranch trunk; mkdir d; echo a > d/a; echo x > \
                .gitignore; touch x");
        assert_eq!(
            init(&set.0, "Start").unwrap(),
            Published::Committed { why: Some(Concern::NoRemote) }
        );
        assert_eq!(set.sh("git log --format=%s --name-only main"), "Start\n\n.gitignore\nd/a\n");
        assert_eq!(set.status(), "");
        assert_mentions(init(&set.0, "Again").unwrap_err(), &["already"]);

        let nameless = Folder::new("nameless");
        nameless.sh("rm ~/.gitconfig; echo a > a");
        assert_mentions(format!("{:?}", init(&nameless.0, "Start")), &["Stalled", "user.name"]);
        assert_eq!(nameless.status(), "?? a\n");
    });
}

#[test]
fn the_practice_set_needs_no_git_and_takes_nothing_from_the_users_settings() {
    isolated(|| {
        let (set, remote) = (Folder::new("set"), Folder(home().join("remote.git")));
        set.write(RESULTS, HEADING);
        for hook in ["pre-commit", "pre-push", "pre-receive"] {
            script(&home().join("template/hooks").join(hook), "exit 1");
        }
        write(&home().join(".config/git/ignore"), "*.md\n");
        write(&home().join(".config/git/attributes"), "* filter=broken\n");
        write(
            &home().join(".gitconfig"),
            "[core]\nhooksPath = ~/template/hooks\nautocrlf = true\n[init]\n\
             templateDir = ~/template\n\
             [commit]\ngpgSign = true\n[url \"/nowhere/\"]\ninsteadOf = /\n[remote]\n\
             pushDefault = else\n",
        );
        let path = std::env::var("PATH").unwrap();
        set_env("PATH", home());
        init_practice(&set.0, &remote.0).unwrap();
        set.push(&record("a"));
        set_env("PATH", path);
        set.push(&record("b"));
        set.sh("rm -r ~/.gitconfig ~/.config");
        set.assert_in_step(&remote, &["a", "b"]);
    });
}

#[test]
fn a_prompt_reaches_a_person_at_the_terminal_and_fails_at_once_for_anyone_else() {
    isolated(|| {
        let (set, remote) = world();
        script(&set.0.join(".git/hooks/pre-commit"), "read answer < /dev/tty && [ $answer = yes ]");
        for (start, exit) in [(r#"exec "$@" < /dev/null"#, 3), (r#"exec "$@""#, 0)] {
            let publisher = set.publisher(&["sh", "-c", start, "sh"], &record("a"));
            let mut command = CommandBuilder::new(publisher.get_program());
            command.args(publisher.get_args());
            publisher.get_envs().for_each(|(name, value)| command.env(name, value.unwrap()));
            let terminal = native_pty_system().openpty(PtySize::default()).unwrap();
            let mut screen = terminal.master.try_clone_reader().unwrap();
            std::thread::spawn(move || io::copy(&mut screen, &mut io::sink()));
            let mut process = terminal.slave.spawn_command(command).unwrap();
            let mut keys = terminal.master.take_writer().unwrap();
            keys.write_all(b"yes\n").unwrap();
            assert_eq!(process.wait().unwrap().exit_code(), exit, "{start}");
        }
        set.assert_in_step(&remote, &["a"]);
    });
}
