//! `evals case seed`

use std::fs;

use serde_json::Value;

use crate::project::Project;
use crate::support::{EVALS, Pty, Ran, column, signal, wait_until};

const FEE: &str = "\
def fee(total, member):
    if member and total >= 50:
        return 0
    return min(total, 5)

def pages(count, size):
    return max(1, count // size)";

/// Fails unless the two functions' last lines are as shipped.
const CHECK: &str =
    "echo run >> \"$HOME/runs\"; grep -q 'min(' shop/fee.py && grep -q 'max(1' shop/fee.py";

fn shop() -> Project {
    let project = Project::new();
    project.commit("Start", &[("shop/fee.py", "def fee(total, member):\n    return 5\n")]);
    project.commit("Ship large orders free", &[("shop/fee.py", FEE)]);
    project
}

fn list(project: &Project, more: &[&str]) -> Value {
    project.case("seed --range HEAD --list --json --set nowhere", more).ok().json()["slips"].clone()
}

fn seed(project: &Project, more: &[&str]) -> Ran {
    project.case("seed --range HEAD --context ../context.md --yes", more)
}

fn runs(project: &Project) -> usize {
    let runs = fs::read_to_string(project.path("home/runs")).unwrap().lines().count();
    fs::remove_file(project.path("home/runs")).unwrap();
    runs
}

#[test]
fn each_listed_slip_is_planted_on_one_line_and_still_applies() {
    let project = Project::new();
    let old = format!("import os\r\n{}", "# a line that stays\r\n".repeat(40));
    project.commit("Start", &[("old.py", &old), ("z.md", "```\n")]);
    fs::remove_file(project.path("work/old.py")).unwrap();
    // Renamed, with CRLF, no final newline, and the same line twice.
    let new = format!("{old}{FEE}\n\ndef rows(count, size):\n    return max(1, count // size)")
        .replace("\r\n", "\n")
        .replace('\n', "\r\n");
    project.commit("Change", &[("ny mapp/avgift å.py", &new), ("z.md", "```\n```\n")]);
    let before = project.contents();
    let slips = list(&project, &[]);
    assert!(slips.as_array().unwrap().len() >= 4, "{slips}");

    for (slip, pick) in slips.as_array().unwrap().iter().zip(1..) {
        let topic = format!("slip-{pick}");
        seed(&project, &["--pick", &pick.to_string(), "--topic", &topic, "--cap", "99"])
            .ok()
            .says("--verify CMD");
        let case = project.pushed_case(&format!("seeded-{topic}"));
        let twin = case.twin.unwrap().diff;
        assert_eq!(case.diff.split('\n').count(), twin.split('\n').count());
        let apart: Vec<_> = twin.lines().zip(case.diff.lines()).filter(|(a, b)| a != b).collect();
        let [shipped, planted] =
            ["before", "after"].map(|side| format!("+{}", slip[side].as_str().unwrap()));
        assert_eq!(apart, [(&*shipped, &*planted)]);
        assert!(!twin.contains("\nindex ") && !twin.contains("\nsimilarity "));
        assert!(case.defects[0].place.starts_with("ny mapp/avgift å.py "));
        assert_eq!(case.credit, "planted by evals");

        assert_eq!(project.applied("HEAD~", &twin), project.tree("HEAD"));
        project.applied("HEAD~", &case.diff);
        let mut lines: Vec<&str> = new.split("\r\n").collect();
        lines[slip["line"].as_u64().unwrap() as usize - 1] = &planted[1..];
        assert_eq!(
            fs::read_to_string(project.path("applied/ny mapp/avgift å.py")).unwrap(),
            lines.join("\r\n")
        );
    }
    assert_eq!(project.contents(), before);
}

#[test]
fn a_constant_goes_back_to_the_value_that_its_own_line_had() {
    let project = Project::new();
    project.commit("Start", &[("net.py", "def load(url):\n    return get(url, timeout=10)\n")]);
    project.commit(
        "Wait",
        &[("net.py", "def load(url):\n    warm()\n    return get(url, timeout=45, retry=True)\n")],
    );
    assert!(
        column(&list(&project, &[]), "after")
            .contains(&"    return get(url, timeout=10, retry=True)".into())
    );
}

#[test]
fn the_same_slip_is_refused_in_any_cut_and_another_is_not() {
    let project = shop();
    project.write("work/notes.txt", "x\n");
    project.code(&["add", "-A"]);
    project.code(&["commit", "-q", "--amend", "--no-edit"]);
    seed(&project, &[]).ok();
    seed(&project, &["--topic", "again"]).exits(2).says("duplicate of seeded-fee");
    seed(&project, &["--topic", "again", "--", "shop"]).exits(2).says("duplicate of seeded-fee");
    seed(&project, &["--pick", "2"]).ok().says("has the same twin");
    seed(&project, &["--pick", "99"]).exits(2).says("no slip 99");
}

#[test]
fn a_change_with_no_slip_lists_none_and_makes_no_case() {
    let project = shop();
    project.commit("Test", &[("tests/test_fee.py", FEE)]);
    assert_eq!(list(&project, &[]), serde_json::json!([]));
    seed(&project, &[]).exits(2).says("No slip fits");
    project.commit("Lock", &[("Cargo.lock", "1\n")]);
    seed(&project, &[]).exits(2).says("left out: Cargo.lock");
    project.assert_set_is_untouched();
}

#[test]
fn a_set_full_of_missed_cases_takes_no_seeded_one() {
    let project = shop();
    project.git(&["rm", "-q", "strict-reviewer/seeded-b.md", "strict-reviewer/seeded-c.md"]);
    seed(&project, &["--cap", "1", "--verify", CHECK]).exits(2).says("never displaces");
    assert!(!project.path("home/runs").exists());
}

#[test]
fn verify_keeps_what_the_command_catches_and_runs_no_further_than_the_pick() {
    let project = shop();
    project.write("work/shop/fee.py", "uncommitted");
    let before = project.contents();
    let (all, caught) = (
        column(&list(&project, &[]), "after"),
        column(&list(&project, &["--verify", CHECK]), "after"),
    );
    let expected: Vec<_> = all
        .iter()
        .filter(|after| after.contains("max(total") || after.contains("min(1"))
        .cloned()
        .collect();
    assert_eq!((&caught, caught.len()), (&expected, 2));
    assert_eq!(runs(&project), all.len() + 2);

    for (pick, after) in ["1", "2"].into_iter().zip(&caught) {
        let ran = seed(&project, &["--verify", CHECK, "--pick", pick, "--topic", pick]).ok();
        assert!(!ran.stderr.contains("--verify CMD"));
        assert!(project.pushed_case(&format!("seeded-{pick}")).diff.contains(after));
        assert_eq!(runs(&project), all.iter().position(|slip| slip == after).unwrap() + 3);
    }
    assert_eq!(project.contents(), before);
    assert_eq!(fs::read_dir(project.path("tmp")).unwrap().count(), 0);
}

#[test]
fn verify_is_not_fooled_by_a_cache_or_by_a_command_that_works_once() {
    let project = shop();
    let cached = "[ -f built ] || cp fee.py built; grep -q 'min(' built";
    assert_eq!(
        column(&list(&project, &["--repo", "shop", "--verify", cached]), "after"),
        ["    return max(total, 5)"]
    );
    seed(&project, &["--verify", "mkdir \"$HOME/once\""]).exits(2).says("make it repeatable");
    seed(&project, &["--verify", "echo no such module; false"])
        .exits(2)
        .says("fails on the shipped code")
        .says("no such module");
    seed(&project, &["--verify", "true"]).exits(2).says("passes with every slip");
    project.assert_set_is_untouched();
}

#[test]
fn the_checkout_has_modes_links_and_submodule_folders_also_from_a_bare_repository() {
    let project = shop();
    let make = "echo \"grep -q 'min(' link\" > check; chmod +x check; ln -s shop/fee.py link; git \
                add -A; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module; \
                git commit -q --amend --no-edit; git clone -q --bare . ../bare.git";
    Ran::from(project.command("sh", &["-ec", make]).output().unwrap()).ok();
    let caught =
        list(&project, &["--repo", "../bare.git", "--verify", "test -d module && ./check"]);
    assert_eq!(column(&caught, "line"), ["4"]);
}

#[test]
fn verify_leaves_no_process_after_a_hang_or_an_interrupt() {
    let project = shop();
    let hang = "grep -q 'min(' shop/fee.py || { sleep 300 & echo $! > \"$HOME/pid\"; wait; }";
    let pid =
        || fs::read_to_string(project.path("home/pid")).ok().filter(|pid| pid.ends_with('\n'));
    let is_alive = || {
        project
            .command("sh", &["-c", &format!("kill -0 {}", pid().unwrap())])
            .output()
            .unwrap()
            .status
            .success()
    };
    assert_eq!(column(&list(&project, &["--verify", hang, "--timeout", "2"]), "line"), ["4"]);
    wait_until("the sleeper is gone", || !is_alive());

    fs::remove_file(project.path("home/pid")).unwrap();
    let child = project
        .command(EVALS, &["case", "seed", "--range", "HEAD", "--list", "--verify", hang])
        .spawn()
        .unwrap();
    wait_until("the command hangs", || pid().is_some());
    signal(child.id(), "INT");
    Ran::from(child.wait_with_output().unwrap()).exits(130);
    wait_until("the sleeper is gone", || !is_alive());
    assert_eq!(fs::read_dir(project.path("tmp")).unwrap().count(), 0);
}

#[test]
fn on_a_terminal_the_person_picks_a_slip_and_confirms_the_context() {
    let mut project = shop();
    let second = list(&project, &[])[1].clone();
    project.edit_with("exit 1");
    project.0.environment.push(("VISUAL".into(), "echo For members. >>".into()));
    let mut pty = Pty::start(&project, &["case", "seed", "--topic", "fee"]);
    pty.expect("BASE..HEAD").type_line("HEAD").expect("Which slip").type_line("0");
    pty.expect("no slip's number").type_line("2").expect("Add this case?");
    pty.expect(second["after"].as_str().unwrap()).type_line("y").expect("Pushed").exits(0);
    let case = project.pushed_case("seeded-fee");
    assert_eq!(case.context, "Ship large orders free\nFor members.");
    assert!(case.diff.contains(second["after"].as_str().unwrap()));
}
