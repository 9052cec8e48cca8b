//! What each edit does to files as people save them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use evals::git::{Edit, Published, Push, holds_unchanged, publish};

use crate::world::*;

#[test]
fn a_block_a_case_and_a_removal_arrive_in_one_commit_however_often_it_is_repeated() {
    isolated(|| {
        let (set, remote) = world();
        let mut publication = record("a");
        publication.edits.push(create("strict-reviewer/missed-café [1]*.md", "new\n"));
        publication.edits.push(Edit::Remove { path: CASE.into() });
        let calls = watch_git();
        let destination = format!("origin/main ({})", remote.0.display());
        for _ in 0..2 {
            let pushed = Published::Pushed { destination: destination.clone() };
            assert_eq!(set.publish(&publication, Push::IfPrivate), pushed);
        }
        assert!(calls().iter().all(|call| call == "config"), "git2 did not do it: {:?}", calls());
        set.assert_in_step(&remote, &["a"]);
        assert_eq!(
            remote.sh(
                "git fsck --strict; git -c core.quotePath=off log --format=%s --name-status main^.."
            ),
            format!(
                "Record a\n\nM\t{RESULTS}\nA\tstrict-reviewer/missed-café [1]*.md\nD\t{CASE}\n"
            )
        );
    });
}

#[test]
fn an_addition_takes_the_files_encoding_and_line_ends_also_through_a_merge() {
    isolated(|| {
        fn wide(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
            format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
        }
        let forms: [fn(&str) -> Vec<u8>; 5] = [
            |text| text.replace('\n', "\r\n").into(),
            |text| format!("\u{feff}{text}").into(),
            |text| wide(&text.replace('\n', "\r\n"), u16::to_le_bytes),
            |text| wide(text, u16::to_be_bytes),
            |text| [b"caf\xe9\n", text.as_bytes()].concat(),
        ];
        let (set, remote) = world();
        let other = remote.clone_as("other");
        for (form, cut) in forms.into_iter().flat_map(|form| [(form, 0), (form, 1)]) {
            let before = results(&["old"]);
            set.write(RESULTS, form(&before[..before.len() - cut]));
            set.sh("git commit -qam Resave; git push -q");
            set.publish(&record("a"), Push::No);
            other.push(&record("b"));
            set.push(&record("a"));
            let expected = form(&results(&["old", "b", "a"]));
            assert_eq!(remote.bytes(&format!("git show main:{RESULTS}")), expected);
            assert_eq!(fs::read(set.0.join(RESULTS)).unwrap(), expected);
            assert_eq!(set.status(), "");
        }
    });
}

#[test]
fn a_refused_edit_leaves_every_file_as_it_was() {
    isolated(|| {
        let (set, _remote) = world();
        set.sh(
            "echo edited >> README.md; echo mine > untracked; echo x > staged; git add staged; \
             ln -s nowhere dangling",
        );
        let before = (set.status(), set.head());
        for (edit, cause) in [
            (create("README.md", "other\n"), "other content"),
            (create("../outside", "x"), "not a path inside"),
            (create(".git/hooks/pre-commit", "x"), "not a path inside"),
            (create("dangling", "x"), "leads nowhere"),
            (create("strict-reviewer", "x"), "not a regular file"),
            (Edit::Remove { path: "README.md".into() }, "would be lost"),
            (Edit::Remove { path: "untracked".into() }, "would be lost"),
            (Edit::Remove { path: "staged".into() }, "would be lost"),
        ] {
            let all = edits([record("a").edits.remove(0), create("new/case.md", "x"), edit]);
            assert_mentions(publish(&set.0, &all, Push::IfPrivate).unwrap_err(), &[cause]);
            assert_eq!((set.status(), set.head()), before);
        }
    });
}

#[test]
fn only_a_file_that_is_committed_and_unchanged_is_held() {
    isolated(|| {
        let (set, _remote) = world();
        let held = |path| holds_unchanged(&set.0, Path::new(path));
        assert!(held(CASE) && holds_unchanged(&set.0, &set.0.join(CASE)) && !held("absent"));
        set.sh(&format!("git update-index --assume-unchanged {CASE}; echo two > {CASE}"));
        assert!(!held(CASE));
        set.sh("echo staged > README.md; git add README.md; git show HEAD:README.md > README.md");
        assert!(!held("README.md"));
    });
}

#[test]
fn a_case_edited_since_its_commit_does_not_stop_the_push() {
    isolated(|| {
        let (set, remote) = world();
        let publication = edits([create("case.md", "ours\n")]);
        set.publish(&publication, Push::No);
        set.write("case.md", "improved\n");
        set.push(&publication);
        assert_eq!(remote.committed("case.md"), "ours\n");
        assert_eq!(set.read("case.md"), "improved\n");
    });
}

#[test]
fn a_symlink_stays_and_its_target_gets_the_block() {
    isolated(|| {
        let (set, remote) = world();
        set.sh(&format!(
            "git mv {RESULTS} log.md; ln -s ../log.md {RESULTS}; git add .; git commit -qm Link"
        ));
        set.push(&record("a"));
        assert_eq!(remote.committed("log.md"), results(&["a"]));
        assert_eq!(set.status(), "");

        set.sh(&format!(
            "cp log.md ~/outside.md; ln -sf ~/outside.md {RESULTS}; git commit -qam Out"
        ));
        assert_mentions(set.stall(&record("b")), &["outside this repository"]);
        assert_eq!(Folder(home()).read("outside.md"), results(&["a", "b"]));
        set.sh(&format!("rm {RESULTS}; cp ~/outside.md {RESULTS}"));
        set.push(&record("b"));
        set.assert_in_step(&remote, &["a", "b"]);
    });
}

#[test]
fn an_ignored_file_is_written_but_published_only_once_it_is_added() {
    isolated(|| {
        let (set, remote) = world();
        set.sh(&format!(
            "echo RESULTS.md > .gitignore; git rm -q --cached {RESULTS}; git add .; \
             git commit -qm Ignore"
        ));
        assert_mentions(set.stall(&record("a")), &["git add -f strict-reviewer/RESULTS.md"]);
        set.sh(&format!("git add -f {RESULTS}"));
        set.push(&record("a"));
        set.assert_in_step(&remote, &["a"]);
    });
}

#[test]
fn a_read_only_file_is_refused_and_a_private_one_stays_private() {
    isolated(|| {
        let (set, remote) = world();
        set.sh(&format!("chmod 400 {RESULTS}"));
        assert_mentions(publish(&set.0, &record("a"), Push::No).unwrap_err(), &["chmod u+w"]);
        set.sh(&format!("chmod u+w {RESULTS}"));
        set.push(&record("a"));
        set.assert_in_step(&remote, &["a"]);
        assert_eq!(set.0.join(RESULTS).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    });
}

#[test]
fn the_users_own_changes_are_neither_committed_nor_changed() {
    isolated(|| {
        let (set, remote) = world();
        set.sh(&format!(
            "echo staged >> README.md; echo new > added; echo staged >> {RESULTS}; git add .; \
             echo edited | tee -a README.md {CASE} {RESULTS} > untracked; echo x > intended; git \
             add -N intended"
        ));
        let others =
            "git status -s; git diff -- . :!*RESULTS.md; git diff --cached -- . :!*RESULTS.md";
        let before = set.sh(others);
        set.push(&record("a"));
        assert_eq!(set.sh(others), before);
        assert_eq!(remote.sh("git diff --name-only main^ main").trim(), RESULTS);
        assert_eq!(remote.committed(RESULTS), results(&["a"]));
        assert_eq!(
            set.sh(&format!("git show :{RESULTS}")),
            format!("{HEADING}staged\n\n{}", block("a"))
        );
        assert_eq!(set.read(RESULTS), format!("{HEADING}staged\nedited\n\n{}", block("a")));
    });
}

#[test]
fn a_case_may_replace_one_of_the_same_name() {
    isolated(|| {
        let (set, remote) = world();
        let replacement = edits([Edit::Remove { path: CASE.into() }, create(CASE, "two\n")]);
        set.sh("git switch -q --detach");
        set.stall(&replacement);
        set.sh("git switch -q main");
        set.push(&replacement);
        set.push(&replacement);
        assert_eq!(remote.committed(CASE), "two\n");
        assert_eq!(remote.sh("git log --format=%s"), "Change the cases\nStart\n");
    });
}
