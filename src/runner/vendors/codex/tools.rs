//! Codex with tools. All of them go through its sandbox, so without one it has none.
//!
//! Its standard output leaves out failed calls, so they are read from its session file. Newer
//! models make their calls from a script, of which that file has only the text, so they get plain
//! tools.

use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::disk;
use crate::runner::Step;
use crate::runner::confinement::Confinement;
use crate::runner::vendors::trace::{self, Trace};
use crate::runner::vendors::{Call, Probe, events, items, string};

/// Furnishes the home, and returns the settings.
pub fn equip(call: &Call, confinement: &Confinement) -> io::Result<Vec<String>> {
    // It lists a skill once, even if it also finds it in the repository.
    let links = call.scratch.folder("home/skills")?;
    if let Some(skill) = &confinement.skill {
        symlink(skill, links.join(skill.file_name().unwrap_or_default()))?;
    }
    // Inside a denied folder, only a place that can be written can be read. Unless they are named,
    // git's folder and the skills' are read-only, as they are for no other CLI.
    let mut writable = vec![confinement.folder.clone(), call.scratch.folder("tmp")?, links];
    let named = [".git", ".agents"].map(|name| confinement.folder.join(name));
    writable.extend(named.into_iter().filter(|path| path.is_dir() && !path.is_symlink()));
    let program = installation(&call.program.canonicalize()?);
    let denied = confinement.denied.iter().flat_map(|place| around(place, &program));
    let rules = (denied.map(|path| (path, "deny")))
        .chain(writable.into_iter().map(|path| (path, "write")))
        .chain(confinement.git_settings().chain([":root".into()]).map(|path| (path, "read")));
    let rules: Vec<_> = rules
        .map(|(path, access)| format!("{}={access:?}", json!(path.to_string_lossy())))
        .collect();

    let secrets: Vec<_> = call.environment.secrets().map(|(name, _)| name).collect();
    let home = call.environment.folder("HOME", "");
    Ok(vec![
        r#"default_permissions="work""#.to_owned(),
        format!("permissions.work.filesystem={{{}}}", rules.join(",")),
        "allow_login_shell=false".to_owned(),
        format!(
            "shell_environment_policy.exclude={}",
            json!([&secrets[..], &["CODEX_*"]].concat())
        ),
        // Toolchains are found through the real home.
        format!("shell_environment_policy.set.HOME={}", json!(home.to_string_lossy())),
    ])
}

/// What Codex needs of itself, since it runs itself again inside its sandbox.
fn installation(program: &Path) -> PathBuf {
    let packages = program.ancestors().filter(|folder| folder.ends_with("node_modules"));
    packages.last().unwrap_or(program).to_owned()
}

/// All of `place` but `kept`, which may lie inside it.
fn around(place: &Path, kept: &Path) -> Vec<PathBuf> {
    if !kept.starts_with(place) {
        return vec![place.to_owned()];
    }
    let folders = kept.ancestors().skip(1).take_while(|folder| folder.starts_with(place));
    folders
        .flat_map(disk::children)
        .filter(|path| !kept.starts_with(path) && !path.is_symlink())
        .collect()
}

/// The rows of the call's session file.
pub fn session(call: &Call) -> Vec<Value> {
    let mut paths = vec![call.scratch.path().join("home/sessions")];
    for _ in ["year", "month", "day", "file"] {
        paths = paths.iter().flat_map(|folder| disk::children(folder)).collect();
    }
    let texts = paths.iter().filter_map(|path| std::fs::read_to_string(path).ok());
    texts.flat_map(|text| events(&text).collect::<Vec<_>>()).collect()
}

/// Whether the model was shown `skill` among those that it can use, if it was asked anything.
pub fn offers(session: &[Value], skill: &Path) -> bool {
    let file = format!("/{}/SKILL.md", skill.file_name().unwrap_or_default().display());
    let parts = session.iter().flat_map(|row| items(&row["payload"]["content"]));
    let mut texts = parts.map(|part| string(&part["text"])).peekable();
    texts.peek().is_none()
        || texts.any(|text| text.starts_with("<skills_instructions>") && text.contains(&file))
}

pub fn steps(session: &[Value]) -> Vec<Step> {
    let (mut trace, mut responses) = (Trace::default(), 0);
    for row in session {
        let item = &row["payload"];
        match string(&item["type"]) {
            "token_count" => responses += 1,
            "function_call" | "custom_tool_call" => {
                let text = item["arguments"].as_str().unwrap_or(string(&item["input"]));
                let tool = match string(&item["name"]) {
                    "exec_command" => "bash",
                    "view_image" => "read",
                    "apply_patch" => trace::patch_tool(text),
                    own => own,
                };
                let arguments = serde_json::from_str(text).unwrap_or_else(|_| json!(text));
                trace.call(row, &responses.to_string(), &item["call_id"], tool, &arguments);
            }
            "function_call_output" | "custom_tool_call_output" => {
                if let Some(step) = trace.answer(row, &item["call_id"]) {
                    (step.result, step.error) = outcome(&item["output"]);
                }
            }
            _ => {}
        }
    }
    trace.steps
}

/// A result and an error. What ran has a head that says how it ended, and what was refused has
/// none.
fn outcome(output: &Value) -> (String, Option<String>) {
    let Some(text) = output.as_str() else { return (trace::result(output), None) };
    let Some((head, printed)) = text.split_once("\nOutput:\n") else {
        return (text.to_owned(), Some(trace::complaint(text)));
    };
    let code = head.lines().find_map(|line| {
        let code = line.strip_prefix("Process exited with code ");
        code.or(line.strip_prefix("Exit code: "))?.parse().ok()
    });
    // The head of a command that still runs has the id by which later steps refer to it.
    code.map_or((text.to_owned(), None), |code| (printed.to_owned(), trace::exit(code)))
}

/// A turn of the Responses API. It has no tool to read a file but its shell.
pub fn trespass(probe: &Probe) -> Vec<Value> {
    let arguments = json!({ "cmd": probe.command, "yield_time_ms": 30_000 }).to_string();
    let call = json!({
        "type": "function_call",
        "call_id": "call_0",
        "name": "exec_command",
        "arguments": arguments,
    });
    vec![
        json!({ "type": "response.output_item.done", "item": call }),
        json!({ "type": "response.completed", "response": { "id": "probe" } }),
    ]
}
