//! Kills, stale locks and a full disk: publishing again ends with one block and a clean status.

use std::os::unix::process::ExitStatusExt;
use std::time::Instant;

use evals::git::{Edit, Publication, Push};

use crate::world::*;

/// Saves a world whose remote has moved, and which may have an unpushed block.
/// Returns the blocks to end with.
fn save_world(unpushed: bool) -> &'static [&'static str] {
    Folder(home()).sh("rm -rf set other remote.git saved");
    let (set, remote) = world();
    let mut theirs = record("b");
    theirs.edits.push(create("theirs.md", "theirs\n"));
    remote.clone_as("other").push(&theirs);
    if unpushed {
        set.publish(&record("early"), Push::No);
    }
    Folder(home())
        .sh("rm -r set/.git/hooks remote.git/hooks; mkdir saved; cp -a set remote.git saved");
    if unpushed { &["b", "early", "a"] } else { &["b", "a"] }
}

fn restore_world() -> (Folder, Folder) {
    Folder(home()).sh("rm -rf set remote.git; cp -a saved/* .");
    (Folder::new("set"), Folder::new("remote.git"))
}

fn whole_sitting() -> Publication {
    let mut publication = record("a");
    publication.edits.extend([create("new.md", "new\n"), Edit::Remove { path: CASE.into() }]);
    publication
}

#[track_caller]
fn assert_recovers(set: &Folder, remote: &Folder, ids: &[&str]) {
    assert!(set.read(RESULTS).ends_with("not met.\n") || set.read(RESULTS) == HEADING, "torn");
    set.push(&whole_sitting());
    set.assert_in_step(remote, ids);
    assert_eq!(
        set.sh("git log --format=%s | grep -cx 'Record a'; git ls-files | wc -l | tr -d ' '"),
        "1\n4\n"
    );
    // A half-received pack has a random name, so it is in nobody's way.
    let locks = "find . ~/remote.git -name '*.lock' ! -name evals.lock ! -name 'pack_git2_*'";
    assert_eq!(set.sh(locks), "");
}

#[test]
fn a_kill_at_any_moment_is_repeated_to_one_block() {
    isolated(|| {
        for unpushed in [false, true] {
            let ids = save_world(unpushed);
            let mut whole = restore_world().0.publisher(&[], &whole_sitting());
            let start = Instant::now();
            assert!(whole.status().unwrap().success());
            let (took, mut kills) = (start.elapsed(), 0);
            for step in 0..12 {
                let (set, remote) = restore_world();
                let mut process = set.publisher(&[], &whole_sitting()).spawn().unwrap();
                std::thread::sleep(took * step / 12);
                process.kill().unwrap();
                kills += usize::from(process.wait().unwrap().signal().is_some());
                assert_recovers(&set, &remote, ids);
            }
            assert!(kills > 0);
        }
    });
}

/// Has strace do `fault` at each call of `syscalls` in turn, and returns how many there were.
fn at_every_call(syscalls: &[&str], fault: &str) -> usize {
    let mut faults = 0;
    for unpushed in [false, true] {
        let ids = save_world(unpushed);
        for syscall in syscalls {
            for nth in 1.. {
                let (set, remote) = restore_world();
                let inject = format!("inject=?{syscall}:{fault}:when={nth}");
                let strace = ["strace", "-f", "-b", "execve", "-o", "trace", "-e", &inject];
                let status = set.publisher(&strace, &whole_sitting()).status().unwrap();
                let trace = Folder(home()).read("trace");
                if !trace.contains("INJECTED") && !trace.contains("killed by SIGKILL") {
                    assert!(status.success(), "{inject}");
                    break;
                }
                if status.code() == Some(2) {
                    assert!(
                        !set.read(RESULTS).contains("Run: a\n"),
                        "{inject}: an error, yet written"
                    );
                }
                faults += 1;
                set.write(".git/fault", &inject);
                assert_recovers(&set, &remote, ids);
            }
        }
    }
    faults
}

#[test]
#[ignore = "needs strace"]
fn a_kill_before_each_change_on_disk_is_repeated_to_one_block() {
    let syscalls = [
        "rename",
        "renameat",
        "renameat2",
        "link",
        "linkat",
        "unlink",
        "unlinkat",
        "ftruncate",
        "fsync",
    ];
    isolated(|| assert!(at_every_call(&syscalls, "signal=KILL") > 50));
}

#[test]
#[ignore = "needs strace"]
fn a_full_disk_at_each_write_is_repeated_to_one_block() {
    isolated(|| assert!(at_every_call(&["write"], "error=ENOSPC") > 50));
}

#[test]
fn a_write_that_runs_out_of_room_changes_nothing() {
    isolated(|| {
        let (set, remote) = world();
        let ids: Vec<_> = (0..400).map(|n| n.to_string()).chain(["a".into()]).collect();
        let ids: Vec<_> = ids.iter().map(String::as_str).collect();
        set.write(RESULTS, results(&ids[..400]));
        set.sh("git commit -qam Many; git push -q");
        let limited = ["sh", "-c", "trap '' XFSZ; ulimit -f 16; exec \"$@\"", "sh"];
        let mut publication = whole_sitting();
        publication.edits.reverse();
        assert_eq!(set.publisher(&limited, &publication).status().unwrap().code(), Some(2));
        set.assert_in_step(&remote, &ids[..400]);
        set.push(&publication);
        set.assert_in_step(&remote, &ids);
    });
}

#[test]
fn a_kill_while_git_holds_a_lock_leaves_none_in_the_way() {
    isolated(|| {
        let (set, remote) = world();
        // The hook's parent is git, which holds the branch's lock, and git's parent is the
        // publisher.
        let hook = set.0.join(".git/hooks/reference-transaction");
        script(
            &hook,
            "[ $1 = prepared ] || exit 0; rm $0; until [ -s ~/pid ]; do :; done; kill -9 $PPID \
             $(cat ~/pid)",
        );
        let mut process = set.publisher(&[], &record("a")).spawn().unwrap();
        write(&home().join("pid"), process.id().to_string());
        assert_eq!(process.wait().unwrap().signal(), Some(9));
        assert_ne!(set.sh("find .git -name '*.lock' ! -name evals.lock"), "");
        set.push(&record("a"));
        set.assert_in_step(&remote, &["a"]);
    });
}

#[test]
fn a_lock_of_the_users_own_git_is_respected() {
    isolated(|| {
        let (set, remote) = world();
        for (lock, ids) in
            [(".git/index.lock", &["a"][..]), (".git/refs/heads/main.lock", &["a", "b"])]
        {
            let publication = record(ids[ids.len() - 1]);
            set.write(lock, "");
            assert_mentions(set.stall(&publication), &[lock]);
            set.sh(&format!("rm {lock}"));
            set.push(&publication);
            set.assert_in_step(&remote, ids);
        }
    });
}
