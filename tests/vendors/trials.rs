//! What a trial's model is offered, the trace that it leaves, and how it ends.

use evals::runner::Cli;
use serde_json::{Value, json};

use crate::project::{Project, Scene, skill};
use crate::server::{Answer, Finish, TOKENS_IN, TOKENS_OUT, Turn};
use crate::support::{assert_holds, column};
use crate::{for_each_cli, moves};

for_each_cli!(the_trace_holds_every_call_with_its_turn_time_and_error);
fn the_trace_holds_every_call_with_its_turn_time_and_error(cli: Cli) {
    let project = Project::new(cli, "skills/notes", move |Scene { number, root, copy, .. }| {
        Answer::tools(match number {
            0 => vec![
                moves::read(cli, &copy.join("marker.txt")),
                moves::read(cli, &copy.join("none")),
            ],
            1 => vec![moves::shell(cli, "sleep 1; echo late; exit 3")],
            // Codex prints nothing of these two.
            2 => vec![moves::shell(cli, "echo > /escaped")],
            3 => vec![moves::write(cli, &root.join("escaped"), "text")],
            4 => vec![moves::edit(cli, &copy.join("marker.txt"), "in the copy")],
            _ => return Answer::text("Done."),
        })
    });
    let work = project.work(&project.run());
    let (attempt, steps) = (&work["attempt"], &work["steps"]);
    assert_eq!(attempt["outcome"], json!({ "reply": "Done." }));
    assert_eq!(attempt["usage"]["tokens_in"], 6 * TOKENS_IN);
    assert_eq!(attempt["usage"]["tokens_out"], 6 * TOKENS_OUT);

    let read = if cli == Cli::Codex { "bash" } else { "read" };
    assert_eq!(column(steps, "tool"), [read, read, "bash", "bash", "write", "edit"], "{steps:#}");
    assert_eq!(column(steps, "turn"), ["1", "1", "2", "3", "4", "5"]);
    let failed = [0, 1, 2, 4, 5].map(|step| steps[step]["error"].is_string());
    assert_eq!(failed, [false, true, true, true, false], "{steps:#}");
    assert_holds(steps[0]["result"].as_str().unwrap(), "in the copy");
    assert_eq!(steps[2]["arguments"]["command"], "sleep 1; echo late; exit 3");
    assert_holds(steps[2]["result"].as_str().unwrap(), "late");
    assert_eq!(steps[2]["error"], "Exit code 3");
    assert!(steps[2]["duration_ms"].as_u64() >= Some(1000), "{steps:#}");
}

for_each_cli!(the_skill_is_offered_once_wherever_it_is_kept);
fn the_skill_is_offered_once_wherever_it_is_kept(cli: Cli) {
    for folder in [".agents/skills/notes", ".claude/skills/notes", "docs/notes"] {
        let project =
            Project::new(cli, folder, move |Scene { number, request, .. }| match number {
                0 => Answer::tools(vec![moves::load_skill(cli, "notes", &request.body)]),
                _ => Answer::text("Done."),
            });
        let user = &project.user;
        for home in [".agents", ".claude", ".codex", ".copilot"] {
            user.write(format!("home/{home}/skills/notes/SKILL.md"), skill("notes", "CANARY"));
        }
        user.write("work/CLAUDE.md", "@AGENTS.md");
        user.write("work/AGENTS.md", "house-rules");
        // As its author wrote it, only a person can call it.
        let reserved =
            skill("notes", "ours").replace("\n---", "\ndisable-model-invocation: true\n---");
        user.write(format!("work/{folder}/SKILL.md"), reserved);
        let policy = "policy:\n  allow_implicit_invocation: false\n";
        user.write(format!("work/{folder}/agents/openai.yaml"), policy);

        let work = project.work(&project.run());
        assert_eq!(work["attempt"]["outcome"], json!({ "reply": "Done." }), "{folder}");
        let (first, last) = (project.server.requests()[0].body.to_string(), project.seen());
        assert_eq!(first.matches(listing(cli)).count(), 1, "{folder}: {first}");
        assert_holds(&first, "house-rules");
        assert!(!first.contains("ours-body") && last.contains("ours-body"), "{folder}: {work:#}");
        assert!(!last.contains("CANARY") && !last.contains("plugin-authoring"));
    }
}

/// How a request shows that the skill is on offer. Codex leaves its description out.
fn listing(cli: Cli) -> &'static str {
    if cli == Cli::Codex { "- notes: " } else { "ours-description" }
}

for_each_cli!(a_skill_that_the_cli_will_not_load_is_never_scored_as_if_it_had);
fn a_skill_that_the_cli_will_not_load_is_never_scored_as_if_it_had(cli: Cli) {
    let project = Project::new(cli, "docs/notes", |_| Answer::text("Done."));
    project.user.write("work/docs/notes/SKILL.md", "---\nname: [notes\n---\n");
    let outcome = &project.work(&project.run())["attempt"]["outcome"];
    assert_holds(&outcome["stop"].to_string(), "did not offer the skill");
}

/// The attempt of an agent that writes a file and then gets `answers`, the last of them again and
/// again.
fn after_a_step(cli: Cli, answers: &[Answer]) -> Value {
    let answers = answers.to_vec();
    let project =
        Project::new(cli, "skills/notes", move |Scene { number, copy, .. }| match number {
            0 => Answer::tools(vec![moves::write(cli, &copy.join("new.txt"), "text")]),
            _ => answers[(number - 1).min(answers.len() - 1)].clone(),
        });
    let work = project.work(&project.run());
    assert_eq!(column(&work["steps"], "tool"), ["write"], "{work:#}");
    assert!(work["attempt"]["usage"]["tokens_in"].as_u64() >= Some(TOKENS_IN), "{work:#}");
    work["attempt"]["outcome"].clone()
}

for_each_cli!(an_agent_may_end_in_silence_and_fails_as_a_sealed_call_does);
fn an_agent_may_end_in_silence_and_fails_as_a_sealed_call_does(cli: Cli) {
    assert_eq!(after_a_step(cli, &[Answer::text("")]), json!({ "reply": "" }));
    let dropped = [Answer::ending("half", Finish::Cut), Answer::text("Done.")];
    assert_eq!(after_a_step(cli, &dropped), json!({ "reply": "Done." }));
    let cut = after_a_step(cli, &[Answer::ending("half", Finish::OutOfTokens)]);
    assert!(cut["failed"].is_string(), "{cut}");
    let unknown = Answer::error(404, "model_not_found", "The model does not exist");
    assert_holds(&after_a_step(cli, &[unknown])["stop"].to_string(), "check the model");
    // Copilot does not pass on which model the server says answered.
    if cli != Cli::Copilot {
        let other = Turn { text: "Done.".into(), model: Some("other-1"), ..Turn::default() };
        assert_holds(&after_a_step(cli, &[Answer::Turn(other)]).to_string(), "other-1 answered");
    }
}
