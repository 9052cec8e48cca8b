//! The two arms of an A/B, and finding the instructions.

use evals::git::{Against, Change, change, find_tracked};

use crate::world::*;

fn rules(last: &str) -> String {
    (1..=10).map(|n| format!("Rule {n} stays as it is.\n")).chain([format!("{last}\n")]).collect()
}

/// Commits tagged v1, v2 and v3 that change review.md, each followed by one that does not.
fn skills() -> Folder {
    let repo = Folder::new("skills");
    repo.sh("git init -q");
    for version in ["v1", "v2", "v3"] {
        repo.write("review.md", rules(version));
        repo.sh(&format!(
            "git add .; git commit -qm {version}; git tag {version}; git commit -q \
             --allow-empty -m 'After {version}'"
        ));
    }
    repo
}

fn arms(repo: &Folder, path: &str, against: Against) -> Change {
    change(&repo.0.join(path), &against).unwrap()
}

#[test]
fn the_default_is_the_parent_of_the_last_commit_that_changed_the_file() {
    isolated(|| {
        let repo = skills();
        let short = |rev| Some(repo.sh(&format!("git rev-parse --short {rev}")).trim().to_owned());
        let last = arms(&repo, "review.md", Against::LastChange);
        assert_eq!((last.head.text, last.head.commit), (rules("v3"), short("HEAD")));
        assert_eq!((last.parent.text, last.parent.commit), (rules("v2"), short("v3^")));
        assert_eq!((last.added, last.removed, last.uncommitted_edits), (1, 1, false));
        assert_eq!(last.revision, short("v3").zip(Some("v3".into())));
        let named = arms(&repo, "review.md", Against::Rev("v2".into())).parent;
        assert_eq!((named.text, named.subject), (rules("v1"), "After v1".into()));
    });
}

#[test]
fn uncommitted_edits_are_an_arm_only_when_asked_for() {
    isolated(|| {
        let repo = skills();
        repo.write("review.md", rules("v3\nmore\nand more"));
        let committed = arms(&repo, "review.md", Against::LastChange);
        assert_eq!((committed.head.text, committed.uncommitted_edits), (rules("v3"), true));
        let working = arms(&repo, "review.md", Against::Uncommitted);
        assert_eq!((working.head.text, working.head.commit), (repo.read("review.md"), None));
        assert_eq!(working.revision, None);
        assert_eq!((working.parent.text, working.added, working.removed), (rules("v3"), 2, 0));
    });
}

#[test]
fn renames_links_and_resaving_are_no_change() {
    isolated(|| {
        let repo = skills();
        repo.sh("git mv review.md second.md; git commit -qm Rename
            mkdir é; git mv second.md é/third.md; ln -s é/third.md second.md; git add .; git commit -qm Link
            chmod +x é/third.md; git commit -qam Mode; ln -s ~/skills/second.md ~/installed.md");
        let wide = format!("\u{feff}{}", rules("v3").replace('\n', "\r\n"));
        repo.write(
            "é/third.md",
            wide.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        );
        repo.sh("git commit -qam Resave");
        let last = arms(&Folder(home()), "installed.md", Against::LastChange);
        assert_eq!((last.parent.text, last.added, last.removed), (rules("v2"), 1, 1));
        repo.write("é/third.md", "Nothing is left of it.\n");
        repo.sh("git commit -qam Rewrite");
        assert_eq!(arms(&repo, "second.md", Against::Rev("v2".into())).parent.text, rules("v1"));
    });
}

#[test]
fn a_change_is_found_on_the_branch_that_a_merge_brought_in() {
    isolated(|| {
        let repo = skills();
        repo.sh("git switch -qc side; echo one >> review.md; git commit -qam One; git tag one
            echo two >> review.md; git commit -qam Two; git switch -q main
            git commit -q --allow-empty -m Else; git merge -q --no-ff --no-edit side");
        assert_eq!(arms(&repo, "review.md", Against::LastChange).parent.text, rules("v3\none"));
        assert_eq!(arms(&repo, "review.md", Against::Rev("one".into())).parent.text, rules("v3"));
        assert_eq!(arms(&repo, "review.md", Against::Rev("HEAD".into())).parent.text, rules("v3"));
    });
}

#[test]
fn a_comparison_that_cannot_be_made_is_refused_with_its_remedy() {
    isolated(|| {
        let repo = skills();
        repo.sh("echo new > new.md; head -c 4200000 /dev/zero | tr '\\0' x > big.md; printf '\\377' > binary.md
            git add .; git commit -qm New; echo small | tee big.md > binary.md; git commit -qam Mend
            echo x | tee untracked.md > ~/loose.md; git clone -q --depth 1 file://$PWD ~/shallow");
        let rev = |rev: &str| Against::Rev(rev.into());
        for (path, against, said) in [
            ("review.md", rev("v1"), ["root commit", "--uncommitted"]),
            ("review.md", rev("HEAD"), ["identical", "--change=REV"]),
            ("review.md", rev("nonsense"), ["no commit", "git log"]),
            ("review.md", Against::Uncommitted, ["identical", "--change"]),
            ("new.md", Against::LastChange, ["is new in", "--uncommitted"]),
            ("new.md", rev("v2"), ["did not exist", "--change=REV"]),
            ("big.md", Against::LastChange, ["over the limit", "4 MiB"]),
            ("binary.md", Against::LastChange, ["not UTF-8", "binary.md"]),
            ("untracked.md", Against::Uncommitted, ["does not track", "commit it"]),
            ("../loose.md", Against::LastChange, ["no git repository", "--instructions"]),
            ("../shallow/review.md", Against::LastChange, ["shallow", "git fetch --unshallow"]),
        ] {
            assert_mentions(change(&repo.0.join(path), &against).unwrap_err(), &said);
        }
    });
}

#[test]
fn only_one_tracked_file_of_the_name_is_taken() {
    isolated(|| {
        let repo = skills();
        repo.sh("mkdir link copy; ln -s ../review.md link; git add link; cp review.md copy");
        let find = |name| find_tracked(&repo.0.join("copy"), name);
        assert_eq!(find("review.md").unwrap(), repo.0.join("review.md"));
        assert_mentions(find("view.md").unwrap_err(), &["tracks no", "--instructions"]);
        repo.sh("git add copy");
        assert_mentions(find("review.md").unwrap_err(), &["copy/review.md", "--instructions"]);
        assert_mentions(find_tracked(&home(), "review.md").unwrap_err(), &["--instructions"]);
    });
}
