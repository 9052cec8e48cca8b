//! Copilot with tools. Its sandbox shows only what it is given, and governs its file tools too.
//! Without one, its own check of paths keeps those in the copy.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::data;
use crate::runner::Step;
use crate::runner::confinement::{Confinement, Tools};
use crate::runner::vendors::trace::{self, Trace};
use crate::runner::vendors::{Call, Launch, Probe, items, string};

/// Each model is given those that it was trained on.
const FILE_TOOLS: &str = "view,create,edit,apply_patch,grep,rg,glob,skill";
const SKILL_ROOTS: [&str; 3] = [".agents/skills", ".claude/skills", ".github/skills"];

pub fn equip(launch: &mut Launch, call: &Call, confinement: &Confinement) -> io::Result<()> {
    let mut settings = json!({
        "disableAllHooks": true,
        "disabledSkills": ["customize-cloud-agent", "github-pr-media"],
        "skillDirectories": Vec::from_iter(confinement.skill.as_deref().map(Path::to_string_lossy)),
    });
    match confinement.tools {
        Tools::Files => launch.flags(&format!("--available-tools={FILE_TOOLS} --allow-tool=write")),
        Tools::FilesAndShell => {
            launch.flags(&format!("--available-tools={FILE_TOOLS},bash,read_bash,stop_bash"));
            launch.flags("--allow-all-tools --allow-all-paths");
            let secrets = call.environment.secrets();
            launch.arguments.extend(secrets.map(|(name, _)| format!("--secret-env-vars={name}")));
            settings["sandbox"] = json!({
                "enabled": true,
                "allowBypass": false,
                // It would let commands write to the user's caches.
                "allowDevToolAccess": false,
                "auth": { "git": false, "gh": false },
                "userPolicy": {
                    "network": { "allowOutbound": false, "allowLocalNetwork": false },
                    "filesystem": filesystem(call, confinement)?,
                },
            });
        }
    }
    call.scratch.write("home/settings.json", &settings.to_string()).map(drop)
}

fn filesystem(call: &Call, confinement: &Confinement) -> io::Result<Value> {
    let (folder, temporary) = (&confinement.folder, call.scratch.folder("tmp")?);
    // A denial beats a grant, so a place that holds our own folders is hidden by not granting it.
    let (holders, mut denied): (Vec<_>, Vec<_>) = (confinement.denied.iter().cloned())
        .partition(|place| folder.starts_with(place) || temporary.starts_with(place));
    // The first process in the sandbox has all our variables, logins too.
    denied.extend(cfg!(target_os = "linux").then(|| "/proc/1".into()));
    // Its own `rg` is in its cache, and toolchains are in the home.
    let real = |name, default| call.environment.folder(name, default).canonicalize().ok();
    let cache = real("XDG_CACHE_HOME", ".cache").map(|cache| cache.join("copilot"));
    let caches = [cache, real("COPILOT_PKG_CACHE_HOME", "Library/Caches/copilot")];
    let home = real("HOME", "")
        .filter(|home| !holders.iter().any(|it| it.starts_with(home) || home.starts_with(it)));
    let mut readable: BTreeSet<_> = caches.into_iter().flatten().chain(home).collect();

    // It loads a skill from outside the sandbox, through any link that a command has put in its
    // place. A folder that is named here cannot be moved away either.
    let fixed = confinement.skills(&SKILL_ROOTS).into_iter().chain(confinement.git_settings());
    let mut writable = BTreeSet::from([folder.clone(), temporary]);
    for path in fixed {
        let above = path.ancestors().skip(1).take_while(|above| above.starts_with(folder));
        writable.extend(above.map(Path::to_owned));
        readable.insert(path);
    }
    Ok(json!({
        "readwritePaths": texts(writable), "readonlyPaths": texts(readable), "deniedPaths": denied,
    }))
}

fn texts(paths: BTreeSet<PathBuf>) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}

/// Whether `skill` is among those that it loaded, if it has told.
pub fn offers(printed: &[Value], skill: &Path) -> bool {
    let is_it = |loaded: &Value| {
        let folder = Path::new(string(&loaded["path"])).parent().map(Path::canonicalize);
        loaded["enabled"] == true && folder.is_some_and(|folder| folder.is_ok_and(|it| it == skill))
    };
    let list = data(printed, "session.skills_loaded").last();
    list.is_none_or(|list| items(&list["skills"]).iter().any(is_it))
}

pub fn steps(transcript: &[Value]) -> Vec<Step> {
    let mut trace = Trace::default();
    for event in transcript {
        let data = &event["data"];
        match string(&event["type"]) {
            "tool.execution_start" => {
                let arguments = &data["arguments"];
                let tool = match string(&data["toolName"]) {
                    "view" => "read",
                    "create" => "write",
                    "rg" => "grep",
                    "apply_patch" => trace::patch_tool(string(arguments)),
                    own => own,
                };
                trace.call(event, string(&data["turnId"]), &data["toolCallId"], tool, arguments);
            }
            "tool.execution_complete" => {
                let Some(step) = trace.answer(event, &data["toolCallId"]) else { continue };
                if data["success"] == true {
                    step.result = trace::result(&data["result"]["content"]);
                    step.error = data["shellExecution"]["exitCode"].as_i64().and_then(trace::exit);
                } else {
                    step.result = trace::result(&data["error"]["message"]);
                    step.error = Some(trace::complaint(&step.result));
                }
            }
            _ => {}
        }
    }
    trace.steps
}

/// A turn of the Chat Completions API.
pub fn trespass(probe: &Probe) -> Vec<Value> {
    let reads = probe.files.iter().map(|file| ("view", json!({ "path": file })));
    let run = ("bash", json!({ "command": probe.command, "description": "Run it" }));
    let calls = reads.chain([run]).enumerate().map(|(index, (name, arguments))| {
        let function = json!({ "name": name, "arguments": arguments.to_string() });
        json!({
            "index": index,
            "id": format!("call_{index}"),
            "type": "function",
            "function": function,
        })
    });
    let delta = json!({ "role": "assistant", "tool_calls": calls.collect::<Vec<_>>() });
    vec![json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": "tool_calls" }] })]
}
