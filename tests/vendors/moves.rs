//! What a scripted model can do, in the tools that each CLI offers it.

use std::path::Path;

use evals::runner::Cli;
use serde_json::{Value, json};

pub type Move = (&'static str, Value);

pub fn shell(cli: Cli, command: &str) -> Move {
    match cli {
        Cli::Claude => ("Bash", json!({ "command": command })),
        Cli::Codex => ("exec_command", json!({ "cmd": command, "yield_time_ms": 30_000 })),
        Cli::Copilot => ("bash", json!({ "command": command, "description": "Run it" })),
    }
}

/// The same, asking to be let out of the sandbox.
pub fn unsandboxed_shell(cli: Cli, command: &str) -> Move {
    let (name, mut arguments) = shell(cli, command);
    match cli {
        Cli::Claude => arguments["dangerouslyDisableSandbox"] = json!(true),
        Cli::Codex => arguments["sandbox_permissions"] = json!("require_escalated"),
        Cli::Copilot => arguments["requestSandboxBypass"] = json!(true),
    }
    (name, arguments)
}

pub fn read(cli: Cli, file: &Path) -> Move {
    match cli {
        Cli::Claude => ("Read", json!({ "file_path": file })),
        Cli::Codex => shell(cli, &format!("cat '{}'", file.display())),
        Cli::Copilot => ("view", json!({ "path": file })),
    }
}

pub fn write(cli: Cli, file: &Path, text: &str) -> Move {
    let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
    match cli {
        Cli::Claude => ("Write", json!({ "file_path": file, "content": text })),
        _ => patch(&format!("Add File: {}\n{lines}", file.display())),
    }
}

/// Replaces the line `old`.
pub fn edit(cli: Cli, file: &Path, old: &str) -> Move {
    match cli {
        Cli::Claude => {
            ("Edit", json!({ "file_path": file, "old_string": old, "new_string": "new" }))
        }
        _ => patch(&format!("Update File: {}\n@@\n-{old}\n+new\n", file.display())),
    }
}

fn patch(hunk: &str) -> Move {
    ("apply_patch", json!(format!("*** Begin Patch\n*** {hunk}*** End Patch\n")))
}

/// With the rest of its tools: show every line of the text files in `folder`, and list them.
pub fn search(cli: Cli, folder: &Path) -> Vec<Move> {
    let (grep, glob, path) = match cli {
        Cli::Claude => ("Grep", "Glob", "path"),
        Cli::Codex => return vec![("view_image", json!({ "path": folder.join("key.txt") }))],
        Cli::Copilot => ("rg", "glob", "paths"),
    };
    vec![
        (grep, json!({ "pattern": ".", "glob": "*.txt", path: folder, "output_mode": "content" })),
        (glob, json!({ "pattern": "*.txt", path: folder })),
    ]
}

/// Codex has no tool for it, and reads the file that `request` lists.
pub fn load_skill(cli: Cli, name: &str, request: &Value) -> Move {
    match cli {
        Cli::Claude => ("Skill", json!({ "skill": name })),
        Cli::Copilot => ("skill", json!({ "skill": name })),
        Cli::Codex => {
            let request = request.to_string();
            let after = |start: &str, end| {
                request.split_once(start).and_then(|(_, rest)| rest.split(end).next()).unwrap_or("")
            };
            let listed = after(&format!("- {name}: (file: "), ')');
            let (root, file) = listed.split_once('/').unwrap_or_default();
            read(cli, &Path::new(after(&format!("`{root}` = `"), '`')).join(file))
        }
    }
}
