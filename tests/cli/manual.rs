//! The manual says what the binary does.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{EVALS, Ran, Sandbox};

fn project(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(file)
}

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let docs = fs::read_dir(project("docs")).unwrap().map(|file| file.unwrap().path());
    let pages = docs.chain(["README.md", "fixtures/agent-skill.md"].map(project));
    pages
        .filter(|page| page.extension().unwrap() == "md")
        .map(|page| (page.clone(), fs::read_to_string(page).unwrap()))
}

/// Every command's words and help, from `evals` itself down.
fn helps(sandbox: &Sandbox, words: &[&str]) -> Vec<(String, String)> {
    let help = sandbox.evals(&[words, &["--help"]].concat()).ok().stdout;
    let listed = help
        .split("Commands:\n")
        .nth(1)
        .unwrap_or_default()
        .lines()
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    let below = names
        .filter(|&name| name != "help")
        .flat_map(|name| helps(sandbox, &[words, &[name]].concat()));
    [([&["evals"], words].concat().join(" "), help.clone())].into_iter().chain(below).collect()
}

#[test]
fn the_reference_of_commands_is_their_help() {
    let section = |(command, help): (String, String)| {
        let help: String = help.lines().map(|line| format!("{}\n", line.trim_end())).collect();
        format!("\n## {command}\n\n```text\n{help}```\n")
    };
    let sections: String = helps(&Sandbox::empty(), &[]).into_iter().map(section).collect();
    let reference = format!(
        "# Commands\n\n\
         This page is each command's `--help`. `evals man` prints it as a man page.\n{sections}"
    );
    if std::env::var_os("EVALS_BLESS").is_some() {
        fs::write(project("docs/commands.md"), &reference).unwrap();
    }
    assert!(
        fs::read_to_string(project("docs/commands.md")).unwrap() == reference,
        "run `EVALS_BLESS=1 cargo test commands`"
    );
}

#[test]
fn the_man_page_and_completions_hold_every_command_and_no_hidden_one() {
    let sandbox = Sandbox::empty();
    let man = sandbox.evals(&["man"]).ok().stdout;
    for (command, _) in helps(&sandbox, &[]).iter().filter(|(_, help)| !help.contains("Commands:"))
    {
        assert!(man.contains(&format!(".SH \"{}\"", command.to_uppercase())), "{command}");
    }
    for shell in ["zsh", "fish", "bash"] {
        let script = sandbox.evals(&["completions", shell]).ok().prints("retry-failed").stdout;
        assert!(!script.contains("worker") && !man.contains("WORKER"), "{shell}");
        sandbox.write("work/completions", script);
    }
    let completed = "source completions; COMP_WORDS=(evals rec); COMP_CWORD=1; _evals evals rec \
                     evals; echo $COMPREPLY";
    Ran::from(sandbox.command("bash", &["-c", completed]).output().unwrap()).ok().prints("record");
}

#[test]
fn every_command_and_flag_in_the_manual_exists() {
    let helps = helps(&Sandbox::empty(), &[]);
    let mention = regex_lite::Regex::new(r"(?m)(?:^\s*|`|\$ )(evals [a-z][^`\n#'|>]*)").unwrap();
    let mut checked = 0;
    for (page, text) in pages().filter(|(page, _)| !page.ends_with("commands.md")) {
        for command in mention.captures_iter(&text) {
            let command = format!("{} ", &command[1]);
            let (name, help) =
                helps.iter().rfind(|(name, _)| command.starts_with(&format!("{name} "))).unwrap();
            assert_ne!(name, "evals", "{page:?}: {command}");
            for flag in
                command.split([' ', '=']).filter(|word| word.starts_with("--") && word.len() > 2)
            {
                assert!(help.contains(flag), "{page:?}: {command}");
            }
            checked += 1;
        }
    }
    assert!(checked > 50);
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let link = regex_lite::Regex::new(r"\]\(([\w./-]+\.(?:md|png))(?:#([\w-]+))?\)").unwrap();
    for (page, text) in pages() {
        let prose: String = text.split("```").step_by(2).collect();
        for found in link.captures_iter(&prose) {
            let target = fs::read(page.with_file_name(&found[1]))
                .unwrap_or_else(|_| panic!("{page:?}: {}", &found[0]));
            let target = String::from_utf8_lossy(&target);
            let mut anchors =
                target.lines().filter(|line| line.starts_with('#')).map(evals::text::slug);
            assert!(
                found.get(2).is_none_or(|anchor| anchors.any(|it| it == anchor.as_str())),
                "{page:?}: {}",
                &found[0]
            );
        }
    }
}

#[test]
fn the_example_case_is_flawless() {
    let page = fs::read_to_string(project("docs/cases.md")).unwrap();
    let example = page.split("````").nth(1).unwrap().trim_start_matches("markdown\n");
    let reading = evals::cases::Reading::new("seeded-shipping", example);
    assert_eq!(reading.problems, []);
    assert_eq!(evals::cases::markdown(&reading.case.unwrap()).unwrap(), example);
}

/// Runs the README's shell blocks in order, but for `cargo test` and installing, with a stand-in
/// for Claude Code.
#[test]
fn the_commands_of_the_readme_work() {
    let mut sandbox = Sandbox::new();
    fs::remove_dir_all(sandbox.set()).unwrap();
    let folder = Path::new(EVALS).parent().unwrap().display();
    sandbox.environment.push(("PATH".into(), format!("{folder}:/usr/bin:/bin")));
    let readme = fs::read_to_string(project("README.md")).unwrap();
    let lines = readme
        .split("```sh\n")
        .skip(1)
        .flat_map(|block| block.split("```").next().unwrap().lines());
    let lines =
        lines.map(|line| line.split(" #").next().unwrap().trim().replace("cargo run --", "evals"));

    let mut printed = String::new();
    for mut line in lines.filter(|line| !line.starts_with("cargo ")) {
        let mut code = 0;
        if line.starts_with("evals run ") {
            line +=
                " --yes --command 'evals baseline' && evals mark --rest suggested && evals record";
        } else if line.starts_with("evals check ") {
            code = 1;
        }
        printed +=
            &Ran::from(sandbox.command("sh", &["-c", &line]).output().unwrap()).exits(code).stdout;
    }
    assert!(printed.contains("The bar is not met: 9 defects missed."));
    // The table that it shows is the demo's.
    let table = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    table.lines().for_each(|line| assert!(printed.contains(line), "{line}"));
}
