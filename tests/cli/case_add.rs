//! `evals case add`, and all that it shares with `evals case seed`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::project::Project;
use crate::support::{EVALS, Pty, Ran, assert_holds};

const DEFECT: &str = "P1 - shop/fee.py fee - the comparison is strict";

/// A fee that changes at its top, and a rate that can change apart from it.
fn fee(comparison: &str, rate: u32) -> String {
    format!(
        "def fee(total):\n    return 0 if total {comparison} 50 else 5\n{}RATE = {rate}\n",
        "#\n".repeat(9)
    )
}

/// Tagged `base`, `head`, `unrelated` and `fix`, in that order.
fn shop() -> Project {
    let project = Project::new();
    let tag = |name, message, files: &[(&str, &str)]| {
        project.commit(message, files);
        project.code(&["tag", "-a", "-m", name, name]);
    };
    tag("base", "Start", &[("shop/fee.py", &fee("== 0 *", 1)), ("docs/fees.md", "None\n")]);
    let message =
        "Ship large orders free\n\nFrom 50 upward.\n\nSigned-off-by: A <a@example.invalid>";
    tag("head", message, &[("shop/fee.py", &fee(">", 1)), ("docs/fees.md", "Some\n")]);
    tag("unrelated", "Raise the rate", &[("shop/fee.py", &fee(">", 777)), ("UNRELATED", "x\n")]);
    tag(
        "fix",
        "GIVEAWAY",
        &[("shop/fee.py", &fee(">=", 777)), ("tests/test_fee.py", "assert fee(50) == 0\n")],
    );
    project
}

fn add(project: &Project, flags: &str) -> Ran {
    let more: Vec<&str> = ["--title", "An order pays twice", "--must-name", DEFECT]
        .into_iter()
        .chain(flags.split(' '))
        .collect();
    project.case("add --topic fee --context ../context.md", &more)
}

#[test]
fn the_twin_holds_the_fix_and_its_test_and_nothing_in_between() {
    let project = shop();
    project.code(&["remote", "add", "origin", "https://me:pass@host.invalid/team/shop.git?key=1"]);
    project.write("work/shop/fee.py", "uncommitted");
    let before = project.contents();
    add(&project, "--range base..head --fix fix --missed-by model-1 --yes -- shop")
        .ok()
        .says("Pushed");
    assert_eq!(project.contents(), before);

    let case = project.pushed_case("missed-fee");
    let [base, head] = ["base^0", "head^0"].map(|tag| project.code(&["rev-parse", "--short", tag]));
    assert_eq!(case.source, format!("shop · run fee · {base}..{head}"));
    assert_eq!((case.credit.as_str(), case.added.is_some()), ("missed by model-1", true));
    assert_eq!(case.defects[0].to_string(), "P1 · shop/fee.py fee · the comparison is strict");
    let twin = case.twin.unwrap();
    assert!(twin.note.ends_with("with its test"), "{}", twin.note);

    project.code(&["checkout", "-qf", "base"]);
    let planted = project.commit("Expected", &[("shop/fee.py", &fee(">", 1))]);
    let clean = project.commit(
        "Expected",
        &[("shop/fee.py", &fee(">=", 1)), ("tests/test_fee.py", "assert fee(50) == 0\n")],
    );
    assert_eq!(project.applied("base", &case.diff), project.tree(&planted));
    assert_eq!(project.applied("base", &twin.diff), project.tree(&clean));
}

#[test]
fn the_twin_says_whether_the_fix_came_with_a_test() {
    for (text, ending) in
        [("fn a() { 2 }\n", "; no test"), ("fn a() { 2 }\n#[test]\nfn b() {}\n", "; with its test")]
    {
        let project = Project::new();
        project.commit("Root", &[("a.rs", "fn a() { 1 }\n")]);
        project.commit("Fix", &[("a.rs", text)]);
        add(&project, "--range HEAD~ --fix HEAD --yes").ok();
        assert!(project.pushed_case("missed-fee").twin.unwrap().note.ends_with(ending));
    }
}

#[test]
fn a_fix_that_gives_no_true_twin_is_refused() {
    let project = shop();
    let from_head = |files: &[(&str, &str)]| {
        project.code(&["checkout", "-q", "head"]);
        project.commit("Aside", files)
    };
    let (empty, lock) = (from_head(&[]), from_head(&[("Cargo.lock", "1\n")]));
    let test = from_head(&[("tests/test_fee.py", "assert fee(50) == 0\n")]);
    from_head(&[("shop/fee.py", &fee("!=", 1))]);
    let conflicting = project.commit("Fix", &[("shop/fee.py", &fee(">=", 1))]);
    let revert = from_head(&[("shop/fee.py", &fee("== 0 *", 1)), ("docs/fees.md", "None\n")]);
    project.code(&["checkout", "-q", "unrelated"]);
    project.code(&["merge", "-q", "--no-ff", "fix"]);
    for (flags, why) in [
        (format!("--fix {empty}"), "changes nothing"),
        (format!("--fix {lock}"), "changes nothing"),
        (format!("--fix {test}"), "changes only tests"),
        (format!("--fix {conflicting}"), "conflicts in shop/fee.py"),
        (format!("--fix {revert}"), "takes the whole change back"),
        ("--fix head".into(), "is inside"),
        ("--fix base".into(), "is older"),
        ("--fix base..fix".into(), "holds the change itself"),
        ("--fix HEAD".into(), "is a merge"),
        ("--fix nowhere".into(), "is no commit"),
        ("--fix fix -- docs".into(), "the paths leave out"),
    ] {
        add(&project, &format!("--range base..head --yes {flags}")).exits(2).says(why);
    }
    project.assert_set_is_untouched();
    add(&project, "--range base..head --yes --fix HEAD^..HEAD").ok();
    assert!(!project.pushed_case("missed-fee").twin.unwrap().diff.contains("777"));
}

#[test]
fn both_diffs_apply_whatever_the_files_and_the_settings() {
    let project = Project::new();
    let long = "a line that stays\n".repeat(20);
    let base = project.commit(
        "Start",
        &[
            ("dos.txt", "a\r\nb\r\n"),
            ("open.txt", "a\nb"),
            ("old name.txt", &long),
            ("gone.txt", "bye\n"),
            ("run.sh", "true\n"),
            ("README.md", "```\ncode\n```\n## Diff\n"),
            ("moved", "as it is\n"),
            ("link", "a file\n"),
            ("empty gone", ""),
            ("bom.txt", "\u{feff}a\n"),
            ("q.sql", "-- a\nb\n"),
        ],
    );
    project.code(&["mv", "old name.txt", "nytt näm n.txt"]);
    project.code(&["mv", "moved", "moved on"]);
    project.code(&["rm", "-q", "gone.txt", "link", "empty gone"]);
    symlink("dos.txt", project.path("work/link")).unwrap();
    fs::set_permissions(project.path("work/run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    let head = project.commit(
        "Change",
        &[
            ("dos.txt", "a\r\nB\r\n"),
            ("open.txt", "a\nB"),
            ("nytt näm n.txt", &format!("{long}more\n")),
            ("README.md", "```\n````\n```\n## Diff\n"),
            ("目录/新 \"q\".txt", "新\n"),
            ("bom.txt", "\u{feff}b\n"),
            ("q.sql", "++ a\nb\n"),
        ],
    );
    let fix = project
        .commit("Fix", &[("dos.txt", "a\r\nC\r\n"), ("open.txt", "a\nC\n"), ("empty new", "")]);
    let plain = add(&project, &format!("--range {base}..{head} --fix {fix}")).exits(2).stdout;

    project.write("work/.git/info/attributes", "* -diff\n");
    for setting in [
        "diff.noprefix=true",
        "diff.mnemonicPrefix=true",
        "diff.external=false",
        "color.ui=always",
        "diff.context=0",
        "diff.renames=false",
    ] {
        let (key, value) = setting.split_once('=').unwrap();
        project.code(&["config", key, value]);
    }
    assert_eq!(add(&project, &format!("--range {base}..{head} --fix {fix}")).stdout, plain);
    add(&project, &format!("--range {base}..{head} --fix {fix} --yes")).ok();
    let case = project.pushed_case("missed-fee");
    assert!(case.diff.contains("rename to nytt näm n.txt\n"), "{}", case.diff);
    assert_eq!(project.applied(&base, &case.diff), project.tree(&head));
    assert_eq!(project.applied(&base, &case.twin.unwrap().diff), project.tree(&fix));
}

#[test]
fn a_range_is_read_as_people_type_it() {
    let project = shop();
    project.code(&["checkout", "-qb", "moved-on", "base"]);
    project.commit("Elsewhere", &[("ELSEWHERE", "x\n")]);
    project.code(&["checkout", "-q", "head"]);
    project.code(&["clone", "-q", "--bare", ".", "../bare/work.git"]);
    let shown = |flags: &str| add(&project, flags).exits(2).says("--yes").stdout;
    let expected = shown("--range base..head");
    assert!(
        expected.contains("Source: work · run fee · ")
            && expected.contains("## Clean diff\nnone\n")
    );
    for same in [
        "base...head",
        "head",
        "head^!",
        "base..",
        "HEAD~1..HEAD",
        "moved-on..head",
        "moved-on...head",
        "head --repo shop",
        "head --repo ../bare/work.git",
        "head -- .",
        "head -- *.py docs/",
    ] {
        assert_eq!(shown(&format!("--range {same}")), expected, "{same}");
    }
    let narrowed = shown("--range head -- shop/fee.py");
    assert!(!narrowed.contains("docs/fees.md"));
    let absolute = format!("-- {}", project.path("work/shop").display());
    for same in [
        "--repo shop -- fee.py",
        "--repo docs -- ../shop",
        "--repo docs -- shop",
        "-- :!docs",
        &absolute,
    ] {
        assert_eq!(shown(&format!("--range head {same}")), narrowed, "{same}");
    }
    assert_eq!(shown("--range base"), shown("--range base^..base"));
    assert!(shown("--range base").contains("new file mode"));

    project.code(&[
        "clone",
        "-q",
        "--depth=1",
        &format!("file://{}", project.path("work").display()),
        "../shallow",
    ]);
    for (flags, why) in [
        ("head..base", "give base..head"),
        ("head..head", "is empty"),
        ("base..typo", "\"typo\" is no commit"),
        ("head -- typo", "changes nothing in typo"),
        ("head --repo ../tmp", "in no git repository"),
        ("HEAD --repo ../shallow", "--unshallow"),
    ] {
        add(&project, &format!("--yes --range {flags}")).exits(2).says(why);
    }
    project.assert_set_is_untouched();
}

#[test]
fn off_a_terminal_nothing_is_asked_and_nothing_written_unconfirmed() {
    let project = shop();
    add(&project, "--range head").exits(2).prints("+    return 0 if total > 50").says("--yes");
    project
        .case("add --range head --topic t --yes", &[])
        .exits(2)
        .says("--title TEXT, --context FILE, --must-name LINE");
    project.case("add --must-name P2:x", &[]).exits(2).says("only P0 and P1");
    for (context, why) in [(" \n", "empty"), ("- <FILL IN: this>", "fill it in")] {
        project.write("context.md", context);
        add(&project, "--range head --yes").exits(2).says(why);
    }
    project.assert_set_is_untouched();
}

#[test]
fn the_context_may_come_from_standard_input_and_is_checked_as_list_would() {
    let project = shop();
    let context = project.write("spoiled.md", "The bug is in fee.\n\n## Must name\nx\n");
    let flags = [
        "case",
        "add",
        "--range",
        "head",
        "--topic",
        "../Missed Fee",
        "--title",
        "T",
        "--context",
        "-",
        "-y",
    ];
    let mut command = project.command(EVALS, &flags);
    command
        .args(["--must-name", &format!("- {DEFECT}"), "P0 - a b - c", "--no-push"])
        .stdin(fs::File::open(context).unwrap());
    Ran::from(command.output().unwrap())
        .ok()
        .says("missed-fee.md:6: the context gives the defect away");
    let listed = project.evals(&["list", "--json"]).json();
    assert_eq!(listed["cases"][1]["defects"].as_array().unwrap().len(), 2);
}

#[test]
fn a_duplicate_or_a_taken_name_is_refused() {
    let project = shop();
    add(&project, "--range head --yes").ok();
    let file = project.pushed("missed-fee.md");
    add(&project, "--range unrelated --yes").exits(2).says("never overwritten");
    // The same change, as another tool would have cut it.
    fs::remove_file(project.in_set("missed-fee.md")).unwrap();
    project.write_case(
        "missed-older",
        file.replace("\n--- a/", "\nindex 1234567..89abcde 100644\n--- a/").replace(" #\n", ""),
    );
    add(&project, "--range base..head --fix fix --yes").exits(2).says("duplicate of missed-older");
}

#[test]
fn a_full_set_loses_only_the_case_that_is_named() {
    let project = shop();
    add(&project, "--range head --cap 3 --yes").exits(2).says("--displace seeded-b");
    project.assert_set_is_untouched();
    add(&project, "--range head --cap 3 --yes --displace seeded-b --no-push")
        .ok()
        .says("evals case push");
    assert!(!project.in_set("seeded-b.md").exists());
    assert_eq!(
        project.git(&["status", "--porcelain", "--branch"]),
        "## main...origin/main [ahead 1]\n"
    );
}

#[test]
fn a_failed_push_keeps_the_commit_and_can_be_taken_up() {
    let project = shop();
    let hook = project.write("remote.git/hooks/pre-receive", "#!/bin/sh\nexit 1\n");
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    add(&project, "--range head --yes").exits(3).says("evals case push");
    assert_eq!(project.git(&["log", "-1", "--format=%s"]), "Add missed-fee\n");
    project.case("push", &[]).exits(3);
    fs::remove_file(hook).unwrap();
    project.case("push", &[]).ok();
    project.pushed_case("missed-fee");
}

#[test]
fn secrets_are_warned_of_unseen_and_the_case_is_shown_inert() {
    let project = Project::new();
    let key = format!("AKIA{}", "Q7".repeat(8));
    project.commit(
        "Root",
        &[("shop/fee.py", &format!("strict = '\x1b]0;title\x07\u{202e}'\nKEY = '{key}'\n"))],
    );
    let ran = add(&project, "--range HEAD").exits(2).says("an AWS access key at shop/fee.py:2");
    let said = ran.stdout + &ran.stderr;
    assert!(
        said.contains("]0;title")
            && !said.contains(&key)
            && !said.contains(['\x1b', '\x07', '\u{202e}']),
        "{said}"
    );
}

#[test]
fn on_a_terminal_it_asks_for_all_and_drafts_the_context() {
    let mut project = shop();
    project.code(&["checkout", "-q", "head"]);
    project.write("work/logo.png", b"\x89PNG\0");
    project.write("work/latin.txt", b"caf\xe9\n");
    project.commit("Add the rest", &[("yarn.lock", "1\n"), (".workflow/review.md", "P1\n")]);
    project
        .edit_with("cp \"$2\" ../draft; sed 's/<FILL IN[^>]*>/the price list/' ../draft > \"$2\"");
    let mut pty = Pty::start(&project, &["case", "add", "--cap", "3", "--", ":!docs"]);
    pty.expect("let the defect in")
        .type_line("head..base")
        .expect("is reversed")
        .type_line("base..HEAD");
    pty.expect("mends it").type_line("fix").expect("missed it").type_line("model-1");
    pty.expect("user's side").type_line("Fifty pays").expect("must name").type_line("wrong");
    pty.expect("does not start with P0").type_line(DEFECT).expect("Another").type_line("");
    pty.expect("[fifty-pays]").type_line("").expect("Add this case?").type_line("v");
    pty.expect("## Must name").type_line("y").expect("Remove seeded-b").type_line("y").exits(0);

    let case = project.pushed_case("missed-fifty-pays");
    assert_eq!(
        case.context,
        "Ship large orders free\n\nFrom 50 upward.\n\nAdd the rest\n\n\
         Also changed, and left out of the diff:\n\
         - `docs/fees.md`: the price list\n- `logo.png`: a binary file\n\
         - `yarn.lock`: a lock file\n\
         - `latin.txt`: text that is not UTF-8\n- `.workflow/review.md`: working notes"
    );
    assert!(!fs::read_to_string(project.path("draft")).unwrap().contains("GIVEAWAY"));
    assert_eq!(case.diff.matches("diff --git").count(), 1);
    assert_eq!(fs::read_dir(project.path("home/.local/state/evals/drafts")).unwrap().count(), 0);
}

#[test]
fn nothing_typed_is_lost_when_the_editor_fails_or_the_context_is_unfinished() {
    let mut project = shop();
    let flags = [
        "case",
        "add",
        "--range=head",
        "--fix=fix",
        "--missed-by=m",
        "--topic=fee",
        "--must-name",
        DEFECT,
        "--",
        "shop",
    ];
    let start = |project: &Project| {
        let mut pty = Pty::start(project, &flags);
        pty.expect("user's side").type_line("Fifty pays");
        pty
    };
    project.edit_with("echo MY RULE >> \"$2\"; exit 1");
    start(&project)
        .expect("failed")
        .expect("Your context is kept")
        .expect("--title='Fifty pays'")
        .exits(2);
    project.edit_with("true");
    start(&project).expect("fill it in").expect("Edit it again?").type_line("n").exits(2);
    project
        .edit_with("grep -v 'FILL IN' \"$2\" > ../draft; cp ../draft \"$2\"; echo AGAIN >> \"$2\"");
    start(&project).expect("Add this case?").type_line("").expect("not confirmed").exits(2);
    project.assert_set_is_untouched();

    let mut pty = start(&project);
    pty.expect("Add this case?").type_line("e").expect("AGAIN AGAIN AGAIN").type_line("y").exits(0);
    assert_holds(&project.pushed_case("missed-fee").context, "MY RULE AGAIN AGAIN AGAIN");
}

#[test]
fn a_fix_that_changes_no_file_of_the_diff_is_doubted() {
    let project = shop();
    project.commit("Elsewhere", &[("shop/other.py", "x = 1\n")]);
    let doubt = "the fix changes no file of the diff";
    add(&project, "--range base..head --fix HEAD").exits(2).says(doubt);
    assert!(!add(&project, "--range base..head --fix fix").exits(2).stderr.contains(doubt));
}
