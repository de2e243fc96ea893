//! The hooks and the plugin, as each agent's config spells them.

use serde_json::{Value, json};

use super::agents::Agent;
use super::json::Json;

/// A day longer than a review can wait, so that writegate always answers first. In milliseconds it must fit 31 bits.
const REVIEW_SECONDS: u64 = 8 * 24 * 60 * 60;
/// For a hook that asks nobody.
const CHECK_SECONDS: u64 = 120;
const FAILED: &str = "writegate failed, so nothing was written. Ask the user to run writegate doctor.";

const PLUGIN: &str = include_str!("plugin.ts");
const PLUGIN_COMMAND: &str = "const COMMAND: string[] = ";

struct Hook {
    event: &'static str,
    is_for_tools: bool,
    /// It holds the write until the person has decided.
    is_gate: bool,
}

fn hooks(agent: Agent) -> Vec<Hook> {
    let (gate, for_tools, for_turns): (_, &[_], &[_]) = match agent {
        Agent::Claude => ("PreToolUse", &["PermissionRequest", "PostToolUse", "PostToolUseFailure"], &["Stop"]),
        Agent::Codex => ("PreToolUse", &["PermissionRequest", "PostToolUse"], &["Stop"]),
        Agent::Gemini => ("BeforeTool", &["AfterTool"], &["BeforeAgent", "AfterAgent"]),
        _ => ("preToolUse", &["postToolUse", "postToolUseFailure"], &["userPromptSubmitted", "agentStop"]),
    };
    let mut hooks = vec![Hook { event: gate, is_for_tools: true, is_gate: true }];
    hooks.extend(for_tools.iter().map(|event| Hook { event, is_for_tools: true, is_gate: false }));
    hooks.extend(for_turns.iter().map(|event| Hook { event, is_for_tools: false, is_gate: false }));
    hooks
}

fn matcher(agent: Agent) -> &'static str {
    match agent {
        Agent::Claude => "Write|Edit|NotebookEdit",
        Agent::Codex => "apply_patch",
        Agent::Gemini => "^(write_file|replace)$",
        _ => "create|edit|str_replace_editor|apply_patch",
    }
}

/// For a POSIX shell, or on Windows for PowerShell. With `must_block`, any failure ends as a denial with a reason.
fn command_line(program: &str, arguments: &str, must_block: bool, is_windows: bool) -> String {
    let line = if is_windows {
        // PowerShell takes curly quotes for straight ones.
        let doubled = |c| if matches!(c, '\'' | '\u{2018}'..='\u{201b}') { format!("{c}{c}") } else { format!("{c}") };
        format!("& '{}' hook {arguments}", program.chars().map(doubled).collect::<String>())
    } else {
        format!("{} hook {arguments}", shell_words::quote(program))
    };
    match (must_block, is_windows) {
        (false, _) => line,
        (true, false) => format!("{line} || {{ echo '{FAILED}' >&2; exit 2; }}"),
        (true, true) => {
            format!(
                "try {{ {line} }} catch {{}}; if ($LASTEXITCODE -ne 0) {{ [Console]::Error.Write('{FAILED}'); exit 2 }}"
            )
        }
    }
}

fn handler(agent: Agent, hook: &Hook, program: &str, is_windows: bool) -> Value {
    let seconds = if hook.is_gate { REVIEW_SECONDS } else { CHECK_SECONDS };
    let mut handler = match agent {
        Agent::Copilot => {
            // Its input does not name the event.
            let line = command_line(program, &format!("copilot {}", hook.event), hook.is_gate, is_windows);
            json!({if is_windows { "powershell" } else { "bash" }: line, "timeoutSec": seconds})
        }
        Agent::Gemini => {
            json!({"command": command_line(program, "gemini", hook.is_gate, is_windows), "timeout": seconds * 1000})
        }
        // With `args` it needs no shell, of which it may have either kind there.
        Agent::Claude if is_windows => json!({"command": program, "args": ["hook", "claude"], "timeout": seconds}),
        _ => json!({"command": command_line(program, &agent.to_string(), false, is_windows), "timeout": seconds}),
    };
    handler["type"] = "command".into();
    if hook.is_gate && matches!(agent, Agent::Claude | Agent::Codex) {
        handler["onFailure"] = "block".into();
    }
    handler
}

/// The copy of writegate that a handler starts, if it starts one.
fn program_of(handler: &Value) -> Option<String> {
    let line = ["command", "bash", "powershell"].into_iter().find_map(|key| handler[key].as_str())?;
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
    program.rsplit(['/', '\\']).next()?.starts_with("writegate").then_some(program)
}

/// Where one of writegate's handlers is in a config of Claude Code's shape.
pub struct Found {
    pub event: &'static str,
    pub group: usize,
    pub position: usize,
    pub program: String,
}

/// The gate comes first.
pub fn find(agent: Agent, json: &Json) -> Vec<Found> {
    let mut found = Vec::new();
    for Hook { event, .. } in hooks(agent) {
        let groups = json.get(&["hooks", event]).unwrap_or_default();
        for (group, handlers) in groups.as_array().into_iter().flatten().enumerate() {
            for (position, handler) in handlers["hooks"].as_array().into_iter().flatten().enumerate() {
                found.extend(program_of(handler).map(|program| Found { event, group, position, program }));
            }
        }
    }
    found
}

/// A handler that is there already is corrected where it stands, since Codex trusts each hook by its place.
pub fn add(agent: Agent, json: &mut Json, program: &str) -> Result<(), String> {
    for hook in hooks(agent) {
        let handler = handler(agent, &hook, program, cfg!(windows));
        let mut group = json!({"hooks": [handler]});
        if hook.is_for_tools {
            group["matcher"] = matcher(agent).into();
        }
        match find(agent, json).into_iter().find(|found| found.event == hook.event) {
            Some(found) if is_alone(json, &found) => json.replace_item(&["hooks", hook.event], found.group, &group),
            Some(found) => {
                json.replace_item(&["hooks", hook.event, &found.group.to_string(), "hooks"], found.position, &handler);
            }
            None => json.append_item(&["hooks", hook.event], &group)?,
        }
    }
    Ok(())
}

pub fn remove(agent: Agent, json: &mut Json) {
    for found in find(agent, json).iter().rev() {
        if is_alone(json, found) {
            json.remove_item(&["hooks", found.event], found.group);
        } else {
            json.remove_item(&["hooks", found.event, &found.group.to_string(), "hooks"], found.position);
        }
    }
}

fn is_alone(json: &Json, found: &Found) -> bool {
    json.get(&["hooks", found.event, &found.group.to_string(), "hooks", "1"]).is_none()
}

/// Copilot reads a folder of files, so writegate has one of its own.
pub fn copilot_file(program: &str) -> String {
    let mut file = json!({"version": 1});
    for hook in hooks(Agent::Copilot) {
        let mut handler = handler(Agent::Copilot, &hook, program, cfg!(windows));
        if hook.is_for_tools {
            handler["matcher"] = matcher(Agent::Copilot).into();
        }
        file["hooks"][hook.event] = json!([handler]);
    }
    format!("{file:#}\n")
}

pub fn copilot_program(json: &Json) -> Option<String> {
    program_of(&json.get(&["hooks", "preToolUse", "0"])?)
}

pub fn plugin(agent: Agent, program: &str) -> String {
    let command = json!([program, "hook", agent.to_string()]);
    PLUGIN.replace(&format!("{PLUGIN_COMMAND}[]"), &format!("{PLUGIN_COMMAND}{command}"))
}

pub fn plugin_program(text: &str) -> Option<String> {
    let command = text.lines().find_map(|line| line.strip_prefix(PLUGIN_COMMAND))?;
    serde_json::from_str::<Vec<String>>(command.trim_end_matches(';')).ok()?.into_iter().next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_with_quotes_and_spaces_is_read_back_from_each_handler() {
        for (program, is_windows) in [("/a b/it's $x/writegate", false), (r"C:\a b\it's $x\writegate.exe", true)] {
            for agent in [Agent::Claude, Agent::Codex, Agent::Gemini, Agent::Copilot] {
                for hook in hooks(agent) {
                    assert_eq!(program_of(&handler(agent, &hook, program, is_windows)).as_deref(), Some(program));
                }
            }
            assert_eq!(plugin_program(&plugin(Agent::Kilo, program)).as_deref(), Some(program));
        }
        assert_eq!(program_of(&json!({"command": "/bin/other hook claude"})), None);
    }
}
