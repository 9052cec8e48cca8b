//! Repositories in every state and shape: what the bill says, and what publishing then does.

use evals::git::{Concern, Published, Push, publish, standing, unpushed_paths};

use crate::world::*;

fn concerns(set: &Folder) -> Vec<Concern> {
    standing(&set.0).concerns
}

#[test]
fn standing_tells_behind_and_unpushed_and_changes_nothing() {
    isolated(|| {
        let (set, remote) = world();
        assert_eq!(concerns(&set), []);
        set.publish(&record("a1"), Push::No);
        set.publish(&record("a2"), Push::No);
        assert_eq!(concerns(&set), [Concern::Unpushed(2)]);
        remote.clone_as("other").push(&record("b"));
        let contents = "find . -type f | sort | xargs cksum";
        let before = set.sh(contents);
        assert_eq!(concerns(&set), [Concern::Behind("origin/main".into()), Concern::Unpushed(2)]);
        assert_eq!(set.sh(contents), before);
    });
}

#[test]
fn a_folder_inside_another_repository_is_no_repository() {
    isolated(|| {
        let (dotfiles, _remote) = world();
        let (set, before) = (Folder::new("set/inner"), dotfiles.head());
        assert_eq!(concerns(&set), [Concern::NoRepository]);
        let running =
            ["a", "b", "c", "d"].map(|id| set.publisher(&[], &record(id)).spawn().unwrap());
        assert_eq!(set.publish(&record("a"), Push::IfPrivate), Published::Written);
        assert_eq!(running.map(|mut process| process.wait().unwrap().code()), [Some(3); 4]);
        assert_eq!(set.read(RESULTS).matches("- Run: ").count(), 4);
        assert_eq!((dotfiles.head(), dotfiles.status()), (before, format!("?? inner/{RESULTS}\n")));

        set.sh("mkdir .git");
        assert!(matches!(concerns(&set)[..], [Concern::Unreadable(_)]));
        assert_mentions(set.stall(&record("e")), &["cannot be read"]);
        assert!(set.read(RESULTS).ends_with(&block("e")));
    });
}

#[test]
fn each_obstacle_is_announced_keeps_the_result_and_can_be_cleared() {
    isolated(|| {
        let (set, remote) = world();
        set.sh(
            "git switch -qc side; echo side > README.md; git commit -qam Side; git switch -q main
            echo main > README.md; git commit -qam Main; git push -q",
        );
        let mut done = Vec::new();
        for (cause, concern, cure) in [
            ("mv ~/.gitconfig ~/saved", Concern::NoIdentity, "mv ~/saved ~/.gitconfig"),
            ("git switch -q --detach", Concern::Detached, "git switch -q main"),
            ("git merge -q side || :", Concern::InProgress("merge"), "git merge --abort"),
            ("git rebase -q side || :", Concern::InProgress("rebase"), "git rebase --abort"),
            ("git bisect start", Concern::InProgress("bisect"), "git bisect reset"),
            (
                "git remote rename origin a; git remote add b x; git branch --unset-upstream",
                Concern::SeveralRemotes,
                "git remote remove b",
            ),
        ] {
            set.sh(cause);
            assert!(concerns(&set).contains(&concern), "{cause}: {:?}", concerns(&set));
            assert_eq!(set.stall(&record(cause)), concern.to_string());
            assert!(set.read(RESULTS).ends_with(&block(cause)));
            set.sh(cure);
            set.push(&record(cause));
            done.push(cause);
            set.assert_in_step(&remote, &done);
        }
    });
}

#[test]
fn blocks_written_during_an_obstacle_are_committed_in_their_order() {
    isolated(|| {
        let (set, remote) = world();
        set.sh("git switch -q --detach");
        for id in ["a1", "a2", "a3"] {
            set.stall(&record(id));
        }
        set.sh("git switch -q main");
        remote.clone_as("other").push(&record("b"));
        set.push(&record("a2"));
        set.assert_in_step(&remote, &["b", "a1", "a2", "a3"]);
    });
}

#[test]
fn a_block_that_the_user_took_back_is_not_committed_later() {
    isolated(|| {
        let (set, remote) = world();
        set.sh("git switch -q --detach");
        set.stall(&record("a"));
        set.sh("git checkout -qf main");
        set.push(&record("b"));
        set.assert_in_step(&remote, &["b"]);
    });
}

#[test]
fn a_missing_remote_keeps_the_commit() {
    isolated(|| {
        let (set, remote) = world();
        set.sh("mv ~/remote.git ~/away");
        assert!(matches!(concerns(&set)[..], [Concern::Unreachable(_)]));
        assert_mentions(set.stall(&record("a")), &["cannot be reached"]);
        set.sh("mv ~/away ~/remote.git; git remote remove origin");
        assert_eq!(concerns(&set), [Concern::NoRemote]);
        let committed = Published::Committed { why: Some(Concern::NoRemote) };
        assert_eq!(set.publish(&record("b"), Push::IfPrivate), committed);
        set.sh("git remote add backup ../remote.git");
        set.push(&record("b"));
        set.assert_in_step(&remote, &["a", "b"]);
    });
}

#[test]
fn a_first_commit_goes_to_an_empty_remote_or_on_top_of_a_full_one() {
    isolated(|| {
        let remote = Folder::new("remote.git");
        remote.sh("git init -q --bare");
        let (set, other) = (remote.clone_as("set"), remote.clone_as("other"));
        set.write(RESULTS, HEADING);
        set.sh("echo x > staged; git add staged");
        assert_eq!(concerns(&set), [Concern::NoCommits]);
        set.push(&record("a"));
        assert_eq!(set.status(), "A  staged\n");
        other.push(&record("b"));
        other.assert_in_step(&remote, &["a", "b"]);
    });
}

#[test]
fn the_push_goes_where_git_would_send_it() {
    isolated(|| {
        for (setup, expected) in [
            ("git branch -m local", "remote.git main"),
            ("git switch -qc topic", "remote.git topic"),
            (
                "git switch -qc topic origin/main; git config push.default current",
                "remote.git topic",
            ),
            ("git remote rename origin 'my+hub.1'", "remote.git main"),
            ("git remote add fork ~/fork.git; git config remote.pushDefault fork", "fork.git main"),
            ("git remote set-url --push origin ~/fork.git", "fork.git main"),
            (
                "git remote set-url origin short:fork.git; git config url.$HOME/.insteadOf short:",
                "fork.git main",
            ),
            ("git config url.$HOME/fork.git.pushInsteadOf ~/remote.git", "fork.git main"),
            ("git remote set-url origin file://$HOME/fork", "fork.git main"),
            ("git remote set-url --add origin ~/fork.git", "fork.git main\nremote.git main"),
        ] {
            Folder(home()).sh("rm -rf set remote.git fork.git");
            let (set, _remote) = world();
            set.sh("git clone -q --bare . ~/fork.git");
            set.sh(setup);
            set.push(&record("a"));
            let holders = format!(
                "for r in fork.git remote.git; do git -C ~/$r branch --contains {} --format=\"$r \
                 %(refname:short)\" || :; done",
                set.head()
            );
            assert_eq!(set.sh(&holders).trim(), expected, "{setup}");
            assert_eq!(concerns(&set), [], "{setup}");
        }
    });
}

#[test]
fn every_shape_of_clone_publishes_past_a_moved_remote() {
    isolated(|| {
        let (set, remote) = world();
        remote.sh("git config uploadpack.allowFilter true");
        let mut done = Vec::new();
        for shape in [
            "git -C set worktree add -q ../copy -b linked --track origin/main",
            "git clone -q --separate-git-dir separate remote.git copy",
            "git clone -q --depth 1 file://$HOME/remote.git copy",
            "git clone -q --filter=blob:none file://$HOME/remote.git copy",
            "git clone -q -c core.splitIndex=true remote.git copy",
            "git clone -q -c feature.manyFiles=true remote.git copy",
            "git clone -q remote.git copy; git -C copy sparse-checkout set --sparse-index \
             strict-reviewer",
            // Git has had reftable since 2.45.
            "git -c init.defaultRefFormat=reftable clone -q remote.git copy",
        ] {
            set.sh("git pull -q; mkdir -p other; echo x >> other/file; git add .; git commit -qm \
                    Other; git push -q");
            Folder(home()).sh(&format!("rm -rf copy; {shape}"));
            let (copy, ids) = (Folder(home().join("copy")), [1, 2].map(|n| format!("{n} {shape}")));
            set.push(&record(&ids[0]));
            copy.publish(&record(&ids[1]), Push::No);
            copy.push(&record(&ids[1]));
            done.extend(ids);
            copy.assert_in_step(&remote, &Vec::from_iter(done.iter().map(String::as_str)));
        }
    });
}

#[test]
fn a_sha256_repository_publishes() {
    isolated(|| {
        set_env("GIT_DEFAULT_HASH", "sha256");
        let (set, remote) = world();
        remote.clone_as("other").push(&record("b"));
        set.publish(&record("a"), Push::No);
        set.push(&record("a"));
        set.assert_in_step(&remote, &["b", "a"]);
    });
}

#[test]
fn a_remote_with_a_working_tree_keeps_gits_protection() {
    isolated(|| {
        let (set, _remote) = world();
        let before = set.head();
        assert_mentions(set.clone_as("copy").stall(&record("a")), &["checked out branch"]);
        assert_eq!(set.head(), before);
        assert!(publish(&home().join("absent"), &record("a"), Push::No).is_err());
    });
}

#[test]
fn a_file_that_was_committed_and_removed_is_still_among_the_unpushed() {
    isolated(|| {
        let (set, _remote) = world();
        set.sh("echo x > secret; git add .; git commit -qm Add; git rm -q secret README.md; git \
                commit -qm Remove");
        assert_eq!(unpushed_paths(&set.0).unwrap(), ["secret".into()].into());
        set.sh("git push -q");
        assert!(unpushed_paths(&set.0).unwrap().is_empty());
    });
}
