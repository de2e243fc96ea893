//! The hooks, as each agent's config spells them.

use serde_json::{Value, json};

use super::agents::Agent;
use super::json::Json;
use super::launcher::Shell;

/// A day longer than a review can wait, so that writegate always answers first. In milliseconds it must fit 31 bits.
const REVIEW_SECONDS: u64 = 8 * 24 * 60 * 60;
/// For a hook that asks nobody.
const CHECK_SECONDS: u64 = 120;
/// The most that Codex gives a hook once the person has stopped it.
const CODEX_LEAVING_SECONDS: u64 = 3;
const WAITING: &str = "Waiting for your review in writegate";

/// An agent's hooks, and the script that they run.
#[derive(Clone, Debug)]
pub struct Hooks {
    pub agent: Agent,
    pub script: String,
    /// Handlers of version 0.2 that start this program stay as they are.
    pub kept_program: Option<String>,
}

/// One entry in the agent's config.
struct Hook {
    event: &'static str,
    matcher: Option<&'static str>,
    /// It holds the write until the person has decided, and stops it on a failure. No other hook stops anything.
    is_gate: bool,
}

/// How a handler of writegate's starts it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// Through the script or the plugin, in the listed projects.
    Listed,
    /// This program, wherever the agent reads the file. Version 0.2 wrote these.
    Direct(String),
}

/// Where one of writegate's handlers is in a config of Claude Code's shape.
pub struct InstalledHook {
    pub event: String,
    pub group: usize,
    pub position: usize,
    pub start: Start,
}

/// The gate comes first. Each row is a matcher, and the events that it is for.
fn hooks(agent: Agent) -> Vec<Hook> {
    let rows = match agent {
        Agent::Claude => [
            (Some("Write|Edit|NotebookEdit"), "PreToolUse PermissionRequest PostToolUse PostToolUseFailure"),
            (Some("^(Bash|PowerShell|mcp__.*)$"), "PreToolUse PostToolUse PostToolUseFailure"),
            (None, "Stop UserPromptSubmit PostToolBatch SubagentStart SubagentStop SessionEnd"),
        ],
        Agent::Codex => [
            (Some("apply_patch"), "PreToolUse PermissionRequest PostToolUse"),
            (Some("^(Bash|mcp__.*)$"), "PreToolUse PostToolUse"),
            (None, "Stop UserPromptSubmit SubagentStart SubagentStop Interrupt SessionEnd"),
        ],
        Agent::Gemini => [
            (Some("^(write_file|replace)$"), "BeforeTool AfterTool"),
            (Some("^(run_shell_command|mcp_.*)$"), "BeforeTool AfterTool"),
            (None, "BeforeAgent AfterAgent SessionEnd"),
        ],
        _ => [
            (Some("create|edit|str_replace_editor|apply_patch"), "preToolUse postToolUse postToolUseFailure"),
            (Some("bash|powershell|.+-.+"), "preToolUse postToolUse postToolUseFailure"),
            (None, "userPromptSubmitted agentStop notification sessionEnd"),
        ],
    };
    let entries = rows.into_iter().flat_map(|(matcher, events)| events.split(' ').map(move |event| (event, matcher)));
    entries.enumerate().map(|(index, (event, matcher))| Hook { event, matcher, is_gate: index == 0 }).collect()
}

impl Hooks {
    fn handler(&self, hook: &Hook, shell: Shell) -> Value {
        let agent = self.agent;
        let seconds = match hook.event {
            _ if hook.is_gate => REVIEW_SECONDS,
            "Interrupt" | "SessionEnd" if agent == Agent::Codex => CODEX_LEAVING_SECONDS,
            _ => CHECK_SECONDS,
        };
        let arguments = format!("{} hook {agent}", if hook.is_gate { "gate" } else { "note" });
        let command = shell.command(&self.script, &arguments);
        let mut handler = match agent {
            Agent::Copilot => {
                // Copilot's input does not name the event.
                let command = shell.command(&self.script, &format!("{arguments} {}", hook.event));
                json!({if shell == Shell::Posix { "bash" } else { "powershell" }: command, "timeoutSec": seconds})
            }
            // Gemini shows the name while the hook runs.
            Agent::Gemini => json!({"name": "writegate", "command": command, "timeout": seconds * 1000}),
            // Copilot runs Claude's hooks too, in PowerShell and with only their `command`.
            Agent::Claude if shell == Shell::PowerShell => {
                json!({"command": command, "shell": "powershell", "timeout": seconds})
            }
            _ => json!({"command": command, "timeout": seconds}),
        };
        handler["type"] = "command".into();
        if hook.is_gate && matches!(agent, Agent::Claude | Agent::Codex) {
            (handler["onFailure"], handler["statusMessage"]) = ("block".into(), WAITING.into());
        }
        handler
    }

    /// A handler that is there already is corrected where it stands, since Codex trusts each hook by its place.
    pub fn add(&self, json: &mut Json) -> Result<(), String> {
        let mut existing = find(json);
        for hook in hooks(self.agent) {
            let handler = self.handler(&hook, Shell::NATIVE);
            let mut group = json!({"hooks": [handler]});
            if let Some(matcher) = hook.matcher {
                group["matcher"] = matcher.into();
            }
            let Some(found) = existing.extract_if(.., |found| found.event == hook.event).next() else {
                json.append_item(&["hooks", hook.event], &group)?;
                continue;
            };
            let index = found.group.to_string();
            let old = json.get(&["hooks", hook.event, &index]).unwrap_or_default();
            let is_kept = self.kept_program.clone().map(Start::Direct).as_ref() == Some(&found.start)
                && old["matcher"] == group["matcher"]
                && ["onFailure", "timeout"].iter().all(|key| old["hooks"][found.position][key] == handler[key]);
            if is_kept {
                continue;
            }
            if is_alone(json, &found) {
                json.replace_item(&["hooks", hook.event], found.group, &group);
            } else {
                json.replace_item(&["hooks", hook.event, &index, "hooks"], found.position, &handler);
            }
        }
        Ok(())
    }

    /// Copilot reads a folder of files, so writegate has one of its own.
    pub fn copilot_file(&self) -> String {
        let mut events = std::collections::BTreeMap::<_, Vec<_>>::new();
        for hook in hooks(Agent::Copilot) {
            let mut handler = self.handler(&hook, Shell::NATIVE);
            if let Some(matcher) = hook.matcher {
                handler["matcher"] = matcher.into();
            }
            events.entry(hook.event).or_default().push(handler);
        }
        format!("{:#}\n", json!({"version": 1, "hooks": events}))
    }
}

/// How a handler starts writegate, if it does.
pub fn start_of(handler: &Value) -> Option<Start> {
    let line = ["command", "bash", "powershell"].into_iter().find_map(|key| handler[key].as_str())?;
    if line.contains("writegate/launch.") || line.contains(r"writegate\launch.") {
        return Some(Start::Listed);
    }
    let program = if handler["args"][0] == "hook" {
        line.to_owned()
    } else if let Some(quoted) = line.trim_start_matches("try { ").strip_prefix("& '") {
        quoted.split_once("' hook ")?.0.replace("''", "'")
    } else {
        match shell_words::split(line).ok()?.as_slice() {
            [program, command, ..] if command == "hook" => program.clone(),
            _ => return None,
        }
    };
    program.rsplit(['/', '\\']).next()?.starts_with("writegate").then_some(Start::Direct(program))
}

/// The gate comes first.
pub fn find(json: &Json) -> Vec<InstalledHook> {
    let mut events = json.keys(&["hooks"]);
    events.sort_by_key(|event| (!matches!(event.as_str(), "PreToolUse" | "BeforeTool"), event.clone()));
    events.dedup();
    let mut found = Vec::new();
    for event in events {
        let groups = json.get(&["hooks", &event]).unwrap_or_default();
        for (group, handlers) in groups.as_array().into_iter().flatten().enumerate() {
            for (position, handler) in handlers["hooks"].as_array().into_iter().flatten().enumerate() {
                if let Some(start) = start_of(handler) {
                    found.push(InstalledHook { event: event.clone(), group, position, start });
                }
            }
        }
    }
    found
}

pub fn remove(json: &mut Json) {
    for found in find(json).iter().rev() {
        if is_alone(json, found) {
            json.remove_item(&["hooks", &found.event], found.group);
        } else {
            json.remove_item(&["hooks", &found.event, &found.group.to_string(), "hooks"], found.position);
        }
    }
}

fn is_alone(json: &Json, found: &InstalledHook) -> bool {
    json.get(&["hooks", &found.event, &found.group.to_string(), "hooks", "1"]).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_handler_is_known_again_and_so_are_those_of_version_0_2() {
        for (script, shell) in
            [("/it's $x/writegate/launch.sh", Shell::Posix), (r"C:\it's $x\writegate\launch.ps1", Shell::PowerShell)]
        {
            for agent in [Agent::Claude, Agent::Codex, Agent::Gemini, Agent::Copilot] {
                let all = Hooks { agent, script: script.to_owned(), kept_program: None };
                for hook in hooks(agent) {
                    let handler = all.handler(&hook, shell);
                    assert_eq!(start_of(&handler), Some(Start::Listed));
                    assert!(handler["args"].is_null(), "Copilot would run it without them");
                }
            }
        }
        for (handler, program) in [
            (json!({"command": "'/a b/writegate' hook gemini || exit 2"}), "/a b/writegate"),
            (json!({"command": r"C:\a b\writegate.exe", "args": ["hook", "claude"]}), r"C:\a b\writegate.exe"),
            (json!({"powershell": r"try { & 'C:\it''s\writegate.exe' hook copilot }"}), r"C:\it's\writegate.exe"),
        ] {
            assert_eq!(start_of(&handler), Some(Start::Direct(program.to_owned())));
        }
        assert_eq!(start_of(&json!({"command": "/bin/other hook claude"})), None);
    }
}
