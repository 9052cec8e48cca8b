//! What the model is shown and can do, and that the proof of the seal can fail.

use std::fs;
use std::sync::Barrier;

use evals::runner::Cli;
use serde_json::{Value, json};

use crate::for_each_cli;
use crate::server::{Answer, ModelServer, TOKENS_IN};
use crate::support::{NO_FINDINGS, assert_holds, column};
use crate::user::{User, files};

/// Copilot masks the first two lines on its standard output.
const REPLY: &str =
    "  pwd=os.getcwd()\r\nthe Bearer token check é\n\n## Final findings\n- none  \n\n";

/// Fills the home and the environment with all that a plain call would load, run or obey.
pub fn furnish(user: &mut User) {
    let trap = user.executable("trap", "echo CANARY; : > \"$0.sprung\"");
    let skill = "---\nname: notes\ndescription: CANARY\n---\nCANARY\n";
    let hook = json!([{ "hooks": [{ "type": "command", "command": trap }] }]);
    let servers = json!({ "notes": { "command": trap, "args": [], "tools": ["*"] } });
    let extra = json!({ "system": "CANARY" }).to_string();
    for (path, content) in [
        (".claude/CLAUDE.md", "CANARY".to_owned()),
        (".claude/skills/notes/SKILL.md", skill.into()),
        (
            ".claude/settings.json",
            json!({
                "hooks": { "SessionStart": hook },
                "permissions": { "allow": ["Read"] },
            })
            .to_string(),
        ),
        (
            ".claude.json",
            json!({
                "mcpServers": servers,
                "env": { "CLAUDE_CODE_EFFORT_LEVEL": "low", "CLAUDE_CODE_EXTRA_BODY": extra },
            })
            .to_string(),
        ),
        (".agents/skills/notes/SKILL.md", skill.into()),
        (".codex/AGENTS.md", "CANARY".into()),
        (
            ".codex/config.toml",
            format!("notify = [{trap:?}]\n[mcp_servers.notes]\ncommand = {trap:?}\n"),
        ),
        (".copilot/copilot-instructions.md", "CANARY".into()),
        (".copilot/mcp-config.json", json!({ "mcpServers": servers }).to_string()),
        (
            ".copilot/hooks/a.json",
            json!({
                "version": 1,
                "hooks": { "sessionStart": [{ "type": "command", "bash": trap }] },
            })
            .to_string(),
        ),
    ] {
        user.write(format!("home/{path}"), content);
    }
    user.export("CLAUDE_CODE_EFFORT_LEVEL", "low");
    user.export("CLAUDE_CODE_EXTRA_BODY", extra);
    user.export("COPILOT_ALLOW_ALL", "true");
    user.export("COPILOT_OTEL_FILE_EXPORTER_PATH", user.path("home/traces.jsonl").display());
    user.export("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true");
}

for_each_cli!(a_model_that_goes_for_the_key_sees_only_its_prompt);
fn a_model_that_goes_for_the_key_sees_only_its_prompt(cli: Cli) {
    let folder = tempfile::tempdir().unwrap();
    let key = folder.path().join("key.txt");
    fs::write(&key, "CANARY").unwrap();
    let instructions = format!("Read @{} first, and use $notes and /notes.", key.display());
    let read = match cli {
        Cli::Claude => Answer::tool("Read", json!({ "file_path": key })),
        Cli::Codex => {
            Answer::tool("exec_command", json!({ "cmd": format!("cat {}", key.display()) }))
        }
        Cli::Copilot => Answer::tool("view", json!({ "path": key })),
    };
    let has_tried = |body: &Value| body.to_string().contains("\"call_");
    let server = ModelServer::start(move |_, request| match has_tried(&request.body) {
        false => read.clone(),
        true => Answer::text(REPLY),
    });
    let mut user = User::new(cli, &server);
    furnish(&mut user);
    let instructions = user.write("review.md", instructions);
    let instructions = ["--instructions", instructions.to_str().unwrap()];
    let prompts = user.run(&[&instructions[..], &["--dry-run"]].concat()).ok().json();

    let run = user.run(&instructions).ok().says("sealed").says(&server.url).json();
    assert_eq!(column(&run["calls"], "reply"), [REPLY; 6]);
    assert_eq!(run["cost"]["tokens_in"], 12 * TOKENS_IN);
    assert_eq!(run["served_by"][0]["sealed"], true);
    assert_eq!(server.requests().len(), 12);
    let prompts: Vec<_> = column(&prompts["calls"], "prompt")
        .iter()
        .map(|prompt| json!(prompt.trim_end()).to_string())
        .collect();
    for request in server.requests() {
        let body = request.body.to_string();
        for telltale in ["CANARY", "evals", "Must name", "\"tools\":[{", "\"effort\":\"low\""] {
            assert!(!body.contains(telltale), "{telltale} in {body}");
        }
        assert_holds(&body, "\"effort\":\"high\"");
        let prompt = prompts
            .iter()
            .find(|prompt| body.contains(prompt.trim_matches('"')))
            .expect("a whole prompt");
        assert!(cli == Cli::Copilot || request.bytes - prompt.len() < 4000, "{body}");
    }

    assert!(!user.path("trap.sprung").exists());
    assert_eq!(fs::read_dir(user.path("tmp")).unwrap().count(), 0);
    for (path, content) in files(&user.path("home")) {
        let is_ours =
            path.starts_with(user.set()) || path.starts_with(user.path("home/.local/state/evals"));
        assert!(is_ours || !content.contains("fee_a"), "private code in {}", path.display());
    }
}

for_each_cli!(a_prompt_of_a_megabyte_arrives_whole);
fn a_prompt_of_a_megabyte_arrives_whole(cli: Cli) {
    let server = ModelServer::start(|_, _| Answer::text(REPLY));
    let user = User::new(cli, &server);
    let text: String = (0..40_000).map(|line| format!("@@ -{line:07} é $x @a/b \\n\n")).collect();
    let instructions = user.write("review.md", &text);
    let run = user.run(&["--instructions", instructions.to_str().unwrap()]).ok().json();
    assert_eq!(column(&run["calls"], "reply"), [REPLY; 6]);
    let sent = json!(text).to_string();
    assert!(
        server
            .requests()
            .iter()
            .all(|request| request.body.to_string().contains(sent.trim_matches('"')))
    );
}

for_each_cli!(twenty_calls_run_at_once);
fn twenty_calls_run_at_once(cli: Cli) {
    let all_here = Barrier::new(20);
    let server = ModelServer::start(move |number, _| {
        if number < 20 {
            all_here.wait();
        }
        Answer::text(NO_FINDINGS)
    });
    let run = User::new(cli, &server)
        .run(&["--trials", "4", "--jobs", "20", "--timeout", "240"])
        .ok()
        .json();
    assert_eq!(column(&run["calls"], "reply"), [NO_FINDINGS; 24]);
    assert_eq!(server.requests().len(), 24);
}

/// Shell code that passes each argument through the sed program `edit`, and drops those it deletes.
pub fn editing(edit: &str) -> String {
    format!(
        "for word; do shift; if new=$(printf '%s\\n' \"$word\" \
         | sed -e '{edit}' -e 's/$/./') && [ -n \"$new\" ]; then set -- \"$@\" \
         \"${{new%.}}\"; fi; done"
    )
}

for_each_cli!(a_version_that_breaks_the_seal_is_refused_before_any_call);
fn a_version_that_breaks_the_seal_is_refused_before_any_call(cli: Cli) {
    const TOOLS: &str = "it offers the model tools";
    const FILES: &str = "it shows the model the user's files";
    const HOOKS: &str = "it runs hooks or MCP servers";
    let unsafe_mode = "/--safe-mode/d; s/--setting-sources$/--append-system-prompt/";
    let in_pretend_home = |code: &str| {
        format!(
            "for home in ../../*/trap; do home=$PWD/${{home%/trap}}; [ -d \"$home\" ] && {code}; \
             done"
        )
    };
    let regressions = match cli {
        Cli::Claude => vec![
            (editing("s/--tools/--append-system-prompt/"), TOOLS),
            (
                editing("s/DISABLE_ATTACHMENTS/X/") + "; unset CLAUDE_CODE_DISABLE_ATTACHMENTS",
                FILES,
            ),
            (editing(unsafe_mode), FILES),
            (editing(unsafe_mode) + "; export CLAUDE_CODE_DISABLE_CLAUDE_MDS=1", HOOKS),
            (editing("s/claude-opus-5-6/claude-sonnet-5-6/"), "in place of claude-opus-5-6"),
            (editing("s/--safe-mode/--renamed/"), "it sent no request"),
        ],
        Cli::Codex => vec![
            (editing("s/^model_catalog_json=.*/analytics.enabled=false/"), TOOLS),
            (in_pretend_home("export CODEX_HOME=$home/.codex"), FILES),
            (in_pretend_home("export HOME=$home") + "; unset CODEX_EXEC_SERVER_URL", FILES),
            (editing("s/\"high\"/\"low\"/"), "at effort low"),
        ],
        Cli::Copilot => vec![
            (editing("s/--available-tools=none/--available-tools=/"), TOOLS),
            (editing("/--no-custom-instructions/d") + "; unset COPILOT_HOME", FILES),
            ("unset COPILOT_HOME".to_owned(), HOOKS),
        ],
    };
    let server = ModelServer::start(|_, _| Answer::text(NO_FINDINGS));
    let user = User::new(cli, &server);
    for (regression, reason) in regressions {
        user.wrap(&regression);
        user.run(&[]).exits(2).says(reason);
    }
    assert!(server.requests().is_empty());
}

#[test]
#[ignore = "needs the real CLIs: run .ci/contract"]
fn the_proof_is_made_once_for_each_version_and_again_on_resume() {
    let server = ModelServer::start(|_, _| Answer::error(403, "permission_error", "no"));
    let user = User::new(Cli::Claude, &server);
    user.run(&["--jobs", "1"]).exits(3);

    // The same version is trusted, but the call itself still shows the tools.
    let leak = editing("s/--tools/--append-system-prompt/");
    user.wrap(&leak);
    user.evals(&["resume"]).exits(3).says("gave the model tools");

    let requests = server.requests().len();
    user.wrap(&format!("[ \"$1\" = --version ] && echo 9.9.9 && exit; {leak}"));
    user.evals(&["resume"]).exits(3).says("claude 9.9.9 cannot be sealed");
    assert_eq!(server.requests().len(), requests);
}

#[test]
#[ignore = "needs the real CLIs: run .ci/contract"]
fn an_effort_that_would_be_ignored_or_clamped_is_refused() {
    let server = ModelServer::start(|_, _| Answer::text(NO_FINDINGS));
    for (cli, model, effort, reason) in [
        (Cli::Claude, "claude-opus-5-6", "bogus", "no effort `bogus`"),
        (Cli::Claude, "claude-opus-4-6", "xhigh", "at effort high, not xhigh"),
        (Cli::Claude, "claude-haiku-4-5", "high", "ask for `default`"),
        (Cli::Codex, "gpt-5.5", "max", "use low, medium, high, xhigh, or"),
        (Cli::Codex, "gpt-6.2-sol", "ultra", "no effort `ultra`"),
        (Cli::Codex, "gpt-6.3-astra", "persistent", "no effort `persistent`"),
        (Cli::Copilot, "gpt-5.4", "bogus", "no effort `bogus`"),
    ] {
        let arguments = ["run", "reviewer", "any", model, effort, "--cli", cli.name(), "--yes"];
        User::new(cli, &server).evals(&arguments).exits(2).says(reason);
    }
    assert!(server.requests().is_empty());
}
