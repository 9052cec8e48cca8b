//! Tool rules: which tools suit which tasks, and whether an agent kept to them.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use regex_lite::RegexBuilder;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

use super::spelling::{ensure_spelled, is_slip_for};
use super::{Project, Skill, TOOL_RULES, label, listed};
use crate::runner::Step;
use crate::text;

/// Other names for the generic tools, in rules and in traces.
const ALIASES: [(&str, &[&str]); 5] = [
    ("read", &["view", "read_file"]),
    ("grep", &["rg", "ripgrep"]),
    ("bash", &["shell", "exec_command"]),
    ("write", &["create", "write_file"]),
    ("edit", &["apply_patch", "multiedit", "str_replace"]),
];
/// The programs that stand for a tool, for an agent that has only a shell.
const PROGRAMS: [(&str, &[&str]); 3] = [
    ("read", &["cat", "head", "nl", "sed", "tail"]),
    ("grep", &["grep", "rg"]),
    ("glob", &["fd", "find", "ls"]),
];
/// The lines past which output is large.
const LARGE: usize = 200;

/// The file, in either of its shapes.
#[derive(Default)]
pub struct RuleBook {
    documents: Vec<Value>,
    pub warning: Option<String>,
}

/// The rules that match one task. Journals store them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rules {
    matching: Vec<Rule>,
    order: Vec<String>,
    avoid_for_large_output: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Rule {
    preferred: Vec<String>,
    avoid: Vec<String>,
    /// What to look at first.
    context: Vec<String>,
    needs_context: bool,
}

impl RuleBook {
    /// A project need not have one.
    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(TOOL_RULES);
        let read = || {
            let text = text::read(&path, text::FILE_LIMIT)?;
            let parse = |duplicate_keys| {
                let options = serde_saphyr::options! {
                    duplicate_keys: duplicate_keys, strict_booleans: true, with_snippet: false,
                };
                serde_saphyr::from_multiple_with_options::<Value>(&text, options)
            };
            let documents = parse(DuplicateKeyPolicy::FirstWins)
                .map_err(|error| anyhow!("it is not YAML ({error}); mend it there"))?;
            let has_shape = |it: &Value| {
                ["tool_rules", "skills", "defaults"].iter().any(|key| it.get(key).is_some())
            };
            ensure!(
                documents.iter().all(|it| it.is_null() || has_shape(it)),
                "it has neither `tool_rules` nor `skills`; put its rules under one of them"
            );
            let warning = parse(DuplicateKeyPolicy::Error).err().map(|error| {
                let line =
                    error.location().map_or(String::new(), |at| format!(" on line {}", at.line()));
                format!("{TOOL_RULES} repeats a key{line}; the first of each is kept")
            });
            Ok(Self { documents, warning })
        };
        if !path.exists() {
            return Ok(Self::default());
        }
        read().with_context(|| format!("cannot use {}", path.display()))
    }

    /// A warning for each name in it that is no skill's, and nearly one's.
    pub fn strays(&self, project: &Project) -> Vec<String> {
        let names = self.documents.iter().flat_map(|document| {
            let by_skill = document["skills"].as_object().into_iter().flatten();
            by_skill.map(|(name, _)| name.clone()).chain(label(&document["skill"]))
        });
        let stray = |name: String| {
            let mut skills = project.skills.iter().map(|listing| &listing.skill.name);
            let meant = skills.find(|skill| is_slip_for(&name, skill))?;
            Some(format!("{TOOL_RULES} has rules for {name:?}, which {meant} does not get"))
        };
        names.filter(|name| project.listing(name).is_none()).filter_map(stray).collect()
    }

    pub fn matching(&self, skill: &Skill, task: &str) -> Result<Rules> {
        let mut rules = Rules::default();
        for document in &self.documents {
            let is_for_it = label(&document["skill"]).is_none_or(|name| skill.is_called(&name));
            let by_skill = document["skills"].as_object().into_iter().flatten();
            let own = by_skill.filter(|(name, _)| skill.is_called(name)).map(|(_, own)| own);
            for holder in own.chain(is_for_it.then_some(document)) {
                let list = holder.get("rules").or(holder.get("tool_rules"));
                for rule in list.or(holder.is_array().then_some(holder)).map_or(&[][..], listed) {
                    let pattern = label(&rule["pattern"]).with_context(|| {
                        format!(
                            "a rule in {TOOL_RULES} has no pattern; give it the words of the \
                             tasks that it is for"
                        )
                    })?;
                    ensure_spelled(rule, &["preferred_tool", "avoid", "context_needed"])
                        .with_context(|| {
                            format!("cannot use the rule {pattern:?} in {TOOL_RULES}")
                        })?;
                    rules.matching.extend(matches(&pattern, task).then(|| Rule::read(rule)));
                }
            }
            let defaults = &document["defaults"];
            rules.order.extend(tools(&defaults["preferred_tool_order"]));
            rules.avoid_for_large_output.extend(tools(&defaults["avoid_for_large_output"]));
        }
        Ok(if rules.matching.is_empty() { Rules::default() } else { rules })
    }
}

/// As plain text or as a regular expression, in any letter case.
fn matches(pattern: &str, task: &str) -> bool {
    let expression = RegexBuilder::new(pattern).case_insensitive(true).build();
    task.to_lowercase().contains(&pattern.to_lowercase())
        || expression.is_ok_and(|expression| expression.is_match(task))
}

impl Rule {
    fn read(rule: &Value) -> Self {
        let context = ["files", "context_needed"].iter().flat_map(|&key| listed(&rule[key]));
        Self {
            preferred: tools(&rule["preferred_tool"]),
            avoid: tools(&rule["avoid"]),
            context: context.filter_map(label).collect(),
            needs_context: rule["context_needed"] == true,
        }
    }
}

/// The tools in a list, or in a phrase such as `grep + read`.
fn tools(named: &Value) -> Vec<String> {
    let phrases: Vec<String> = listed(named).iter().filter_map(label).collect();
    let words = phrases.iter().flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.filter(|word| !["", "and", "or", "then"].contains(word)).map(generic).collect()
}

fn generic(tool: &str) -> String {
    let tool = tool.to_lowercase();
    look_up(&ALIASES, &tool).map_or(tool, String::from)
}

fn look_up(table: &[(&'static str, &[&str])], name: &str) -> Option<&'static str> {
    table.iter().find(|(_, names)| names.contains(&name)).map(|&(tool, _)| tool)
}

impl Rules {
    pub fn count(&self) -> usize {
        self.matching.len()
    }

    /// For the agent's prompt. Empty when no rule matches.
    pub fn briefing(&self) -> String {
        let say = |opening: &str, names: &[String]| {
            (!names.is_empty()).then(|| format!("{opening} {}.", text::one_line(&names.join(", "))))
        };
        let rules = self.matching.iter().map(|rule| {
            let context =
                rule.needs_context.then(|| "Read the code around a change first.".to_owned());
            vec![
                say("Prefer", &rule.preferred),
                say("Avoid", &rule.avoid),
                say("Look first at", &rule.context),
                context,
            ]
        });
        let defaults = vec![
            say("Otherwise reach for tools in the order", &self.order),
            say("Where output may be large, avoid", &self.avoid_for_large_output),
        ];
        let lines = rules
            .chain([defaults])
            .filter_map(|it| it.into_iter().flatten().reduce(|a, b| format!("{a} {b}")));
        let lines: String = lines.map(|line| format!("- {line}\n")).collect();
        if lines.is_empty() { lines } else { format!("\nThe tool rules for this task:\n{lines}") }
    }

    /// `true` for a step with a preferred tool, `false` for one with a tool or a program to avoid,
    /// and `None` for a step that no rule speaks of.
    pub fn is_hit(&self, step: &Step, has_only_a_shell: bool) -> Option<bool> {
        let command = ["command", "cmd"].iter().find_map(|&key| step.arguments.get(key)?.as_str());
        let parts = command.unwrap_or_default().split(['|', ';', '&', '\n']);
        let programs: Vec<&str> = parts.filter_map(|part| part.split_whitespace().next()).collect();
        let stands_for =
            programs.first().filter(|_| has_only_a_shell).and_then(|it| look_up(&PROGRAMS, it));
        let tool = stands_for.map_or_else(|| generic(&step.tool), String::from);

        let is_avoided = |name: &String| *name == tool || programs.contains(&name.as_str());
        let is_large = step.result.lines().nth(LARGE).is_some();
        let is_miss = self.matching.iter().flat_map(|rule| &rule.avoid).any(is_avoided)
            || is_large && self.avoid_for_large_output.contains(&tool);
        let is_preferred = self.matching.iter().any(|rule| rule.preferred.contains(&tool));
        (is_miss || is_preferred).then_some(!is_miss)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_shell_command_stands_for_a_tool_only_where_there_is_no_other() {
        let rule =
            Rule::read(&json!({ "preferred_tool": "Grep + view", "avoid": ["bash", "find"] }));
        let rules = Rules { matching: vec![rule], ..Rules::default() };
        for (tool, command, with_tools, with_a_shell) in [
            ("Read", "", Some(true), Some(true)),
            ("write", "", None, None),
            ("bash", "rg -n orders db", Some(false), Some(true)),
            ("bash", "cat a && find db", Some(false), Some(false)),
            ("bash", "ls db", Some(false), None),
            ("bash", "make", Some(false), Some(false)),
        ] {
            let arguments = serde_json::Map::from_iter([("command".into(), json!(command))]);
            let step = Step { tool: tool.into(), arguments, ..Step::default() };
            let found = [false, true].map(|shell| rules.is_hit(&step, shell));
            assert_eq!(found, [with_tools, with_a_shell], "{tool} {command}");
        }
    }
}
