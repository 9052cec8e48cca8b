//! The remote has moved on: every block and commit survives, and nothing of the user's is touched.

use evals::git::{Edit, Push};

use crate::world::*;

#[test]
fn a_copy_that_is_only_behind_catches_up_in_a_straight_line() {
    isolated(|| {
        let (set, remote) = world();
        let other = remote.clone_as("other");
        other.sh(&format!(
            "mkdir -p d/e; echo x > d/e/f; ln -s README.md link; chmod +x README.md; git mv {CASE} moved.md
             git add .; git commit -qm Theirs"
        ));
        other.push(&record("b"));
        set.push(&record("a"));
        set.assert_in_step(&remote, &["b", "a"]);
        assert_eq!(remote.sh("git log --format=%s"), "Record a\nRecord b\nTheirs\nStart\n");

        other.sh("git pull -q; git rm -qr d link; echo x > link; git add .; git commit -qm Tidy; \
                  git push -q");
        set.push(&record("c"));
        set.assert_in_step(&remote, &["b", "a", "c"]);
        assert!(!set.0.join("d").exists());
    });
}

#[test]
fn unpushed_blocks_and_the_users_commits_all_follow_the_remotes() {
    isolated(|| {
        let (set, remote) = world();
        set.sh("echo '*.md merge=union' > .gitattributes; git add .; git commit -qm Union; git \
                push -q");
        let other = remote.clone_as("other");
        set.publish(&record("a1"), Push::No);
        set.sh("echo mine >> README.md; git commit -qam Mine");
        set.publish(&record("a2"), Push::No);
        other.push(&record("b1"));
        other.push(&record("b2"));
        let tips = [set.head(), remote.head()];
        // This one appends nothing, so it has to know RESULTS.md from earlier turns.
        set.push(&edits([create("new.md", "x\n")]));
        set.assert_in_step(&remote, &["b1", "b2", "a1", "a2"]);
        for tip in tips {
            remote.sh(&format!("git merge-base --is-ancestor {tip} main"));
        }
        other.push(&record("b3"));
        other.assert_in_step(&remote, &["b1", "b2", "a1", "a2", "b3"]);
    });
}

#[test]
fn a_block_that_reached_the_remote_another_way_is_not_repeated() {
    isolated(|| {
        let (set, remote) = world();
        let other = remote.clone_as("other");
        other.push(&record("b"));
        other.push(&record("a1"));
        set.publish(&record("a1"), Push::No);
        set.push(&record("a2"));
        set.assert_in_step(&remote, &["b", "a1", "a2"]);
    });
}

#[test]
fn two_machines_may_each_start_the_file() {
    isolated(|| {
        let (set, remote) = world();
        set.sh(&format!("git rm -q {RESULTS}; git commit -qm None; git push -q"));
        let other = remote.clone_as("other");
        for (copy, id, push) in [(&set, "a", Push::No), (&other, "b", Push::IfPrivate)] {
            let append =
                Edit::Append { path: RESULTS.into(), text: results(&[id]), marker: block(id) };
            copy.publish(&edits([append]), push);
        }
        set.push(&record("a"));
        set.assert_in_step(&remote, &["b", "a"]);
    });
}

#[test]
fn a_note_in_the_results_stays_uncommitted_while_blocks_arrive() {
    isolated(|| {
        let (set, remote) = world();
        let other = remote.clone_as("other");
        set.write(RESULTS, "# My results\nstaged note\n");
        set.sh(&format!("git add .; echo edited note >> {RESULTS}"));
        let mine = |ids| results(ids).replace(HEADING, "# My results\nstaged note\nedited note\n");
        other.push(&record("b1"));
        set.push(&record("a1"));
        assert_eq!(set.read(RESULTS), mine(&["b1", "a1"]));
        set.publish(&record("a2"), Push::No);
        other.push(&record("b2"));
        set.push(&record("a2"));
        let all = ["b1", "a1", "b2", "a2"];
        assert_eq!(remote.committed(RESULTS), results(&all));
        assert_eq!(set.read(RESULTS), mine(&all));
        assert_eq!(
            set.sh(&format!("git show :{RESULTS}")),
            mine(&all).replace("edited note\n", "")
        );
        assert_eq!(set.head(), remote.head());
    });
}

#[test]
fn a_changed_file_in_the_way_is_left_alone_and_the_block_is_pushed_anyway() {
    isolated(|| {
        for mine in [
            "echo mine >> README.md",
            "echo mine >> README.md; git add README.md",
            "echo mine >> README.md; git add README.md; git show HEAD:README.md > README.md",
            "rm README.md",
            "git rm -q --cached README.md",
            "echo mine >> strict-reviewer/seeded-one.md",
            "mkdir new; echo mine > new/file",
            "mkdir new; echo mine > new/file; echo new > .git/info/exclude",
            "echo mine > new",
            "echo mine > new; git add new; rm new",
            "mkdir ~/elsewhere; ln -s ~/elsewhere new",
        ] {
            Folder(home()).sh("rm -rf set other remote.git");
            let (set, remote) = world();
            let other = remote.clone_as("other");
            other.sh(&format!(
                "echo theirs >> README.md; mkdir new; echo theirs > new/file; rm \
                 {CASE}; git add .; git commit -qm Theirs"
            ));
            other.push(&record("b"));
            set.sh(mine);
            let state = "git status -s --ignored; git diff --cached; find -L . -name .git -prune \
                         -o -type f ! -name RESULTS.md -print | sort | xargs cksum";
            let before = set.sh(state);
            for id in ["a1", "a2", "a2"] {
                set.push(&record(id));
            }
            assert_eq!(set.sh(state), before, "{mine}");
            assert_eq!(remote.committed(RESULTS), results(&["b", "a1", "a2"]), "{mine}");
            set.sh("git reset -q --hard; git clean -qfdx; git pull -q --ff-only");
            set.assert_in_step(&remote, &["b", "a1", "a2"]);
        }
    });
}

#[test]
fn a_real_conflict_is_left_to_the_user_with_no_markers() {
    isolated(|| {
        let (set, remote) = world();
        remote
            .clone_as("other")
            .sh("echo theirs >> README.md; git commit -qam Theirs; git push -q");
        set.sh("echo mine >> README.md; git commit -qam Mine");
        let theirs = remote.head();
        assert_mentions(set.stall(&record("a")), &["both changed README.md", "git pull"]);
        assert_eq!((remote.head(), set.status()), (theirs, String::new()));
        set.sh("git pull -q --no-rebase --no-edit -X ours");
        set.push(&record("a"));
        set.assert_in_step(&remote, &["a"]);
    });
}

#[test]
fn a_verdict_corrected_on_either_side_survives() {
    isolated(|| {
        let (set, remote) = world();
        let other = remote.clone_as("other");
        let correct = |copy: &Folder, from, to| {
            copy.write(RESULTS, copy.read(RESULTS).replace(from, to));
            copy.sh("git commit -qam Correct");
        };
        correct(&other, "# Results", "# Theirs");
        other.push(&record("b1"));
        set.publish(&record("a1"), Push::No);
        set.push(&record("a1"));
        other.push(&record("b2"));
        correct(&set, "# Theirs", "# Results");
        set.push(&record("a2"));
        set.assert_in_step(&remote, &["b1", "a1", "a2", "b2"]);
    });
}

#[test]
fn a_purged_or_unrelated_history_is_not_merged() {
    isolated(|| {
        let (set, remote) = world();
        set.push(&edits([create("secret", "key\n")]));
        let other = remote.clone_as("other");
        for purge in ["git reset -q --hard HEAD^", "git commit -q --allow-empty -m Purged"] {
            other.sh(&format!("{purge}; git push -qf"));
            assert_mentions(set.stall(&record("a")), &["rewritten", "git pull --rebase"]);
        }
        set.sh("git pull -q --rebase");
        set.push(&record("a"));
        assert_eq!(remote.sh("git log --format=%s"), "Record a\nPurged\nStart\n");

        other.sh("git switch -q --orphan x; git commit -q --allow-empty -m Else; git push -qf \
                  origin x:main");
        set.sh("git fetch -q");
        assert_mentions(set.stall(&record("b")), &["shares no history"]);
    });
}

#[test]
fn a_push_that_loses_a_race_goes_again() {
    isolated(|| {
        let (set, remote) = world();
        remote.clone_as("other").publish(&record("b"), Push::No);
        script(&set.0.join(".git/hooks/post-commit"), "git -C ~/other push -q");
        set.push(&record("a"));
        set.assert_in_step(&remote, &["b", "a"]);
    });
}

#[test]
fn many_processes_on_several_machines_lose_no_block() {
    isolated(|| {
        let (set, remote) = world();
        let copies = [set, remote.clone_as("second"), remote.clone_as("third")];
        let ids: Vec<_> = (0..9).map(|n| n.to_string()).collect();
        let jobs = ids.iter().zip(copies.iter().cycle());
        let running: Vec<_> =
            jobs.map(|(id, copy)| copy.publisher(&[], &record(id)).spawn().unwrap()).collect();
        for mut process in running {
            assert!(process.wait().unwrap().success());
        }
        let pushed = remote.committed(RESULTS);
        let order: Vec<_> =
            pushed.lines().filter_map(|line| line.strip_prefix("- Run: ")).collect();
        assert!(order.len() == ids.len() && ids.iter().all(|id| order.contains(&id.as_str())));
        for copy in &copies {
            copy.push(&edits([]));
            copy.assert_in_step(&remote, &order);
        }
    });
}

#[test]
fn a_commit_with_a_path_that_git_refuses_is_not_checked_out() {
    isolated(|| {
        let (set, remote) = world();
        for name in ["..", ".git"] {
            remote.sh(&format!(
                r"inner=$(printf '100644 blob %s\tstray' $(git rev-parse main:README.md) | git mktree)
                  tree=$({{ git ls-tree main; printf '040000 tree %s\t{name}' $inner; }} | git mktree)
                  git branch -f main $(git commit-tree -p main -m Odd $tree)"
            ));
            let before = set.head();
            set.publish(&edits([]), Push::IfPrivate);
            assert!(!set.0.join(name).join("stray").exists());
            assert_eq!((set.head(), set.status()), (before, String::new()));
            remote.sh("git branch -f main main^");
        }
    });
}
