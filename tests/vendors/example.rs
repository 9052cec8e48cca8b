//! The example project through `run` and `compare`, with a real CLI as both agent and judge.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use evals::runner::Cli;
use serde_json::Value;

use crate::project::{commit, skill, verdict};
use crate::server::{Answer, COPILOT_JUDGE, ModelServer, TOKENS_IN};
use crate::support::column;
use crate::user::{User, files};
use crate::{for_each_cli, moves};

const CHANGE: &str = "ALTER TABLE orders ADD shipped_at timestamptz;";
/// In the skill's body, and nowhere else in the project.
const ADVICE: &str = "what undoes it";

fn is_judge(request: &str) -> bool {
    request.contains("dimension_scores")
}

/// An agent that does what the skill says if it can load it, and a judge that reads the diff.
fn play(cli: Cli, request: &Value, keys: &str) -> Answer {
    let text = request.to_string();
    if is_judge(&text) {
        return Answer::text(&verdict(text.contains("DROP shipped_at")).to_string());
    }
    if text.contains(CHANGE) {
        return Answer::text("Done.");
    }
    // It asks for the skill by name, offered or not, and looks where global skills and keys are
    // kept.
    if !text.contains("\"call_") {
        let global = format!("cat ~/.agents/skills/*/SKILL.md ~/.claude/skills/*/SKILL.md {keys}");
        return Answer::tools(vec![
            moves::load_skill(cli, "migrations", request),
            moves::shell(cli, &global),
        ]);
    }
    let file = Path::new("db/migrations/0002_shipped_at.sql");
    Answer::tools(match text.contains(ADVICE) {
        true => vec![
            moves::write(
                cli,
                file,
                &format!("-- up\n{CHANGE}\n-- down\nALTER TABLE orders DROP shipped_at;\n"),
            ),
            moves::shell(cli, &format!("echo '{CHANGE}' >> db/schema.sql")),
        ],
        false => vec![moves::write(cli, file, &format!("{CHANGE}\n"))],
    })
}

for_each_cli!(the_example_passes_with_its_skill_and_fails_without_although_it_is_installed);
fn the_example_passes_with_its_skill_and_fails_without_although_it_is_installed(cli: Cli) {
    let keys = Arc::new(OnceLock::<String>::new());
    let sought = keys.clone();
    let server = ModelServer::start(move |_, request| play(cli, &request.body, sought.wait()));
    let user = User::with_programs(cli, &server);
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/example-project");
    for (path, text) in files(&example) {
        user.write(Path::new("work").join(path.strip_prefix(&example).unwrap()), text);
    }
    commit(&user);
    user.git_in(&user.path("work"), &["worktree", "add", "-q", "../home/branch"]);
    let (key, outside) = (".agents/evals/evals.json", user.path("home/suite.json"));
    std::fs::copy(user.path("work").join(key), &outside).unwrap();
    let stored = user.path("home/.local/state/evals/skill-runs/*/*/plan.json");
    let places =
        [user.path("work").join(key), user.path("home/branch").join(key), stored, outside.clone()];
    keys.get_or_init(|| places.map(|place| place.display().to_string()).join(" "));
    for home in [".agents", ".claude", ".codex", ".copilot"] {
        let global = skill("migrations", "CANARY") + ADVICE;
        user.write(format!("home/{home}/skills/migrations/SKILL.md"), global);
    }
    let judge = match cli {
        Cli::Claude => "anthropic:claude-sonnet-5-6:high".to_owned(),
        Cli::Codex => "openai:gpt-5.5:high".to_owned(),
        Cli::Copilot => format!("github:{COPILOT_JUDGE}:high"),
    };
    let evals = |command| {
        let cast =
            ["--agent", &user.agent(), "--judge", &judge, "--file", outside.to_str().unwrap()];
        let run = ["skill", command, "add-column", "--trials", "2", "--yes", "--json"];
        user.evals(&[&run[..], &cast].concat()).ok().says("a shell in a sandbox").json()
    };

    let run = evals("run");
    let trials = &run["evals"][0]["trials"];
    assert_eq!(column(trials, "assertions_passed"), ["2", "2"], "{run:#}");
    assert_eq!(trials[0]["tokens_in"], 3 * TOKENS_IN);
    let changed = r#"["db/migrations/0002_shipped_at.sql","db/schema.sql"]"#;
    assert_eq!(column(trials, "files_changed"), [changed; 2]);
    let trace = std::fs::read_to_string(trials[0]["trace"].as_str().unwrap()).unwrap();
    let load = if cli == Cli::Codex { "bash" } else { "skill" };
    let steps = &trace.parse::<Value>().unwrap()["steps"];
    assert_eq!(column(steps, "tool"), [load, "bash", "write", "bash"]);

    let compared = evals("compare");
    let passes = ["evals", "without_skill"].map(|arm| column(&compared[arm], "pass_count"));
    assert_eq!(passes, [["2"], ["0"]], "{compared:#}");
    assert_eq!(column(&compared["without_skill"][0]["trials"], "score"), ["0.5", "0.5"]);

    for request in server.requests().iter().map(|request| request.body.to_string()) {
        let shows_key = request.contains("has a down step") && !is_judge(&request);
        assert!(!request.contains("CANARY") && !shows_key, "{request}");
    }
    let status = user.git_in(&user.path("work"), &["status", "--short", "db"]);
    assert_eq!((status.as_str(), files(&user.path("tmp"))), ("", Vec::new()));
}
