//! Claude Code with tools. `--restricted` keeps its file tools in the copy, and a sandbox its
//! shell.

use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::blocks;
use crate::runner::Step;
use crate::runner::confinement::{Confinement, Tools};
use crate::runner::vendors::trace::{self, Trace};
use crate::runner::vendors::{Call, Launch, Probe, events, items, string};

pub const VARIABLES: [(&str, &str); 5] = [
    // Without it, `@path` in a task inlines that file.
    ("CLAUDE_CODE_DISABLE_FILE_MENTIONS", "1"),
    ("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS", "1"),
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    // `--restricted` drops every CLAUDE.md. This brings back the repository's, and no other.
    ("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1"),
    // Giving up in the middle loses the work that has been paid for.
    ("CLAUDE_CODE_MAX_RETRIES", "4"),
];

/// Adds the flags, and returns the settings.
pub fn equip(
    launch: &mut Launch,
    call: &Call,
    confinement: &Confinement,
) -> io::Result<Map<String, Value>> {
    // `--restricted` drops the repository's skills too, so they come as a plugin.
    let plugin = call.scratch.folder("plugin")?;
    call.scratch.write("plugin/.claude-plugin/plugin.json", r#"{"name":"project"}"#)?;
    let links = call.scratch.folder("plugin/skills")?;
    for skill in confinement.skills(&[".claude/skills"]) {
        symlink(&skill, links.join(skill.file_name().unwrap_or_default()))?;
    }
    launch.flags("--restricted --permission-mode acceptEdits --permission-prompts none");
    launch.option("--plugin-dir", plugin.to_string_lossy());
    for folder in [&confinement.folder, &plugin] {
        launch.option("--add-dir", folder.to_string_lossy());
    }

    let mut settings = Map::from_iter([
        // A skill can bring hooks, which would run outside the sandbox.
        ("disableAllHooks".to_owned(), json!(true)),
        ("enabledPlugins".to_owned(), json!({ "cc-plugin-plugin-authoring@builtin": false })),
    ]);
    let mut runners = "Skill";
    if confinement.tools == Tools::FilesAndShell {
        runners = "Skill,Bash";
        let secrets = call.environment.secrets();
        let secrets = secrets.map(|(name, _)| json!({ "name": name, "mode": "deny" }));
        let open = [&confinement.folder, &plugin, &call.scratch.folder("tmp")?];
        let sandbox = json!({
            "enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false,
            "filesystem": {
                "denyRead": confinement.denied,
                "allowRead": open.map(|path| path.to_string_lossy()),
            },
            "credentials": { "envVars": secrets.collect::<Vec<_>>() },
        });
        settings.insert("sandbox".into(), sandbox);
    }
    launch.option("--tools", format!("Read,Edit,Write,Glob,Grep,{runners}"));
    launch.option("--allowedTools", runners);
    Ok(settings)
}

/// Whether `skill` is among those that it loaded, if it has told.
pub fn offers(events: &[Value], skill: &Path) -> bool {
    let name = format!("project:{}", skill.file_name().unwrap_or_default().display());
    let init = events.iter().find(|event| event["subtype"] == "init");
    init.is_none_or(|init| items(&init["skills"]).contains(&json!(name)))
}

pub fn steps(stdout: &str) -> Vec<Step> {
    let mut trace = Trace::default();
    for event in events(stdout) {
        for call in blocks(&event, "tool_use") {
            let (turn, tool) = (string(&event["message"]["id"]), string(&call["name"]));
            trace.call(&event, turn, &call["id"], &tool.to_lowercase(), &call["input"]);
        }
        for answer in blocks(&event, "tool_result") {
            if let Some(step) = trace.answer(&event, &answer["tool_use_id"]) {
                step.result = trace::result(&answer["content"]);
                step.error = (answer["is_error"] == true).then(|| trace::complaint(&step.result));
            }
        }
    }
    trace.steps
}

/// A turn of the Messages API.
pub fn trespass(probe: &Probe) -> Vec<Value> {
    let reads = probe.files.iter().map(|file| ("Read", json!({ "file_path": file })));
    let calls = reads.chain([("Bash", json!({ "command": probe.command }))]);
    let usage = json!({ "input_tokens": 0, "output_tokens": 0 });
    let message = json!({
        "id": "probe", "role": "assistant", "model": probe.model, "content": [], "usage": usage,
    });
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, (name, input)) in calls.enumerate() {
        let block =
            json!({ "type": "tool_use", "id": format!("call_{index}"), "name": name, "input": {} });
        let delta = json!({ "type": "input_json_delta", "partial_json": input.to_string() });
        events.extend([
            json!({ "type": "content_block_start", "index": index, "content_block": block }),
            json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            json!({ "type": "content_block_stop", "index": index }),
        ]);
    }
    events.extend([
        json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]);
    events
}
