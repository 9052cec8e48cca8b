//! Which files of a set's folder count as cases.

use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::*;
use crate::cases::FOLDER;

fn set_of<File: AsRef<[u8]>>(files: impl IntoIterator<Item = (&'static str, File)>) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, file) in files {
        let path = root.path().join(FOLDER).join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, file).unwrap();
    }
    root
}

/// A case that is no copy of [`CLEAN`].
fn other(topic: &str) -> String {
    CLEAN.replace("fee_b", &format!("fee_{topic}"))
}

fn usability(set: &Set) -> String {
    let entries = set.entries.iter().map(|it| format!("{}={}", it.name, it.reading.case.is_some()));
    entries.collect::<Vec<_>>().join(" ")
}

fn problems_of(set: &Set, name: &str) -> String {
    listed(&set.entry(name).unwrap().reading)
}

#[test]
fn backups_are_passed_over_and_no_case_counts_twice() {
    let copies = [
        "seeded-b.md",
        "seeded-b.md~",
        ".seeded-b.md.swp",
        "#seeded-b.md#",
        "seeded-b.md.orig",
        "seeded-b.bak.md",
        "._seeded-b.md",
        "seeded-b (conflicted copy).md",
        "Readme.MD",
        "RESULTS.md",
        "notes.txt",
        "old/seeded-x.md",
        "seeded-folder.md/x",
        "seeded-b copy.md",
        "seeded-e.md.txt",
    ];
    let others = [("seeded-c.md", other("c")), ("../ärende.md", other("ärende"))];
    let root = set_of(copies.map(|name| (name, CLEAN.to_owned())).into_iter().chain(others));
    for (target, name) in [
        (root.path().join("ärende.md"), "missed-ärende.MD"),
        ("seeded-c.md".into(), "seeded.md"),
        ("gone".into(), "seeded-gone.md"),
        ("me@host".into(), ".#seeded-b.md"),
    ] {
        symlink(target, root.path().join(FOLDER).join(name)).unwrap();
    }
    let set = Set::load(root.path(), 10).unwrap();
    assert_eq!(
        usability(&set),
        "missed-ärende=true seeded=false seeded-b=true seeded-b copy=false \
         seeded-c=true seeded-e.md=false seeded-gone=false"
    );
    assert_holds(&problems_of(&set, "seeded-b copy"), "a copy of strict-reviewer/seeded-b.md");
    assert_holds(&problems_of(&set, "seeded-gone"), "leads nowhere");
    assert_holds(&problems_of(&set, "seeded-e.md"), "rename it to end in .md");
}

#[test]
fn a_copy_under_another_title_is_flagged_and_still_runs() {
    let root = set_of([("seeded-b.md", CLEAN), ("seeded-c.md", &CLEAN.replace("late", "at 51"))]);
    let set = Set::load(root.path(), 10).unwrap();
    assert_eq!(usability(&set), "seeded-b=true seeded-c=true");
    assert_holds(
        &problems_of(&set, "seeded-c"),
        "1: this is a copy of strict-reviewer/seeded-b.md",
    );
}

#[test]
fn of_two_files_with_one_name_only_one_runs() {
    let root = set_of([("seeded-b c.md", other("b")), ("seeded-b  c.md", other("c"))]);
    let set = Set::load(root.path(), 10).unwrap();
    assert_eq!(usability(&set), "seeded-b c=true seeded-b c=false");
    assert_holds(&listed(&set.entries[1].reading), "has the same name; rename one");
}

#[test]
fn a_file_that_cannot_be_read_as_text_is_skipped_with_the_cause() {
    for (file, cause) in [
        (CLEAN.replace('\n', "\r").into_bytes(), "1: cannot be read: its lines end in CR alone"),
        (b"# Caf\xe9\n".into(), "not UTF-8 text; save it as UTF-8"),
        ([CLEAN, &"x".repeat(4 << 20)].concat().into(), "over the limit of 4 MiB"),
    ] {
        let set = Set::load(set_of([("seeded-b.md", file)]).path(), 10).unwrap();
        assert_eq!(usability(&set), "seeded-b=false");
        assert_holds(&problems_of(&set, "seeded-b"), cause);
    }
}

#[test]
fn under_the_cap_missed_cases_run_first_and_then_the_newest() {
    let root = set_of([
        ("missed-old.md", other("a").replace("seeded", "missed").replace("2026", "2020")),
        ("seeded-b.md", other("b")),
        ("seeded-new.md", other("c").replace("2026", "2027")),
    ]);
    let set = Set::load(root.path(), 2).unwrap();
    assert_eq!(
        set.current().map(|case| &case.name).collect::<Vec<_>>(),
        ["missed-old", "seeded-new"]
    );
    assert_holds(&problems_of(&set, "seeded-b"), "the set holds 3 cases and the cap is 2");
}

#[test]
fn a_folder_that_is_no_set_is_refused_with_the_remedy() {
    let root = set_of([("old/x", "")]);
    let refusal = |path: &str| Set::locate(&root.path().join(path)).unwrap_err().to_string();
    assert_holds(&refusal(FOLDER), "give --set the folder above it");
    assert_holds(&refusal("strict-reviewer/old"), "there is no set at");
    assert_holds(&refusal("gone/strict-reviewer"), "there is no set at");
}
