//! The events and replies of Claude Code's hooks, which Codex has taken over, and the write tools of both.

use serde_json::{Value, json};
use writegate_core::presence::random_id;
use writegate_text::notebook::{CellChange, CellEdit};

use super::{Fields, OtherTool, Unreadable, with_fields};
use crate::hook::call::ToolCall;
use crate::hook::event::{Event, Mode, Moment, Reply, Side, Stage};

pub fn read_event(input: &Fields, write_tools: &[&str]) -> Result<Option<Event>, Unreadable> {
    let Some(moment) = read_moment(input, write_tools)? else { return Ok(None) };
    let is_planning = input.value["permission_mode"] == "plan";
    Ok(Some(Event {
        sub_agent: input.label("agent_id"),
        prompt: input.label("prompt_id"),
        mode: if is_planning { Mode::Plan { plans: None } } else { Mode::Work },
        ..Event::new(input.text("session_id")?, input.folder("cwd")?, moment)
    }))
}

fn read_moment(input: &Fields, write_tools: &[&str]) -> Result<Option<Moment>, Unreadable> {
    let call_id = input.label("tool_use_id");
    let stage = match input.text("hook_event_name")?.as_str() {
        "PreToolUse" => Stage::Before { batch: call_id.clone().unwrap_or_else(random_id) },
        "PermissionRequest" => Stage::Permission,
        "PostToolUse" => Stage::After { call_id: call_id.clone(), has_failed: false },
        "PostToolUseFailure" => Stage::After { call_id: call_id.clone(), has_failed: true },
        event => return Ok(read_turn(event, input)),
    };
    let name = input.text("tool_name")?;
    if write_tools.contains(&name.as_str()) {
        let call = read_call(&name, &input.object("tool_input")?)?;
        return Ok(Some(Moment::write(stage, name, call)));
    }
    let tool = match (name.as_str(), name.strip_prefix("mcp__")) {
        ("Bash" | "PowerShell", _) => OtherTool::Shell,
        (_, Some(of_server)) => OtherTool::of_server(of_server, "__"),
        _ => return Ok(None),
    };
    let arguments = &input.value["tool_input"];
    // A command that runs out of time is moved to the background too.
    let runs_on =
        arguments["run_in_background"] == true || input.value["tool_response"]["backgroundTaskId"].is_string();
    let side = match stage {
        Stage::Before { .. } => Side::Before,
        Stage::After { has_failed: false, .. } if runs_on => Side::InBackground(None),
        Stage::After { .. } => Side::After,
        _ => return Ok(None),
    };
    Ok(tool.moment(&name, arguments, call_id, side))
}

fn read_turn(event: &str, input: &Fields) -> Option<Moment> {
    Some(match event {
        "UserPromptSubmit" => match input.label("prompt").unwrap_or_default() {
            text if text.trim_start().starts_with("<task-notification>") => Moment::BackgroundResult(ids_in(&text)),
            _ if input.label("agent_id").is_some() => Moment::SubAgentStart,
            text => Moment::Prompt(text),
        },
        "SubagentStart" => Moment::SubAgentStart,
        "Stop" | "SubagentStop" | "Interrupt" => Moment::Stop,
        "SessionEnd" => Moment::ConversationEnd,
        "PostToolBatch" => {
            let calls = input.value["tool_calls"].as_array()?.iter();
            Moment::BatchEnd(calls.filter_map(|call| Fields::new(call, "").label("tool_use_id")).collect())
        }
        _ => return None,
    })
}

/// The ids of the calls and the sub-agents that Claude Code's notice of background results names.
fn ids_in(notice: &str) -> Vec<String> {
    let after_tags = ["<tool-use-id>", "<task-id>"].into_iter().flat_map(|tag| notice.split(tag).skip(1));
    after_tags.filter_map(|rest| Some(rest.split_once('<')?.0.to_owned())).collect()
}

pub fn accepts_edits(input: &Fields) -> bool {
    matches!(input.label("permission_mode").as_deref(), Some("acceptEdits" | "auto" | "bypassPermissions"))
}

pub fn reply(input: &Value, reply: Reply) -> Value {
    let event = input["hook_event_name"].as_str().unwrap_or("PreToolUse");
    let mut output = match (event, reply) {
        ("PreToolUse", Reply::Deny(reason)) => {
            json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
        }
        (_, Reply::Allow(call)) => {
            json!({"permissionDecision": "allow", "updatedInput": tool_input_for(call, input, "replace_all")})
        }
        (_, Reply::SkipPrompt) => json!({"decision": {"behavior": "allow"}}),
        (_, Reply::Tell(text)) => json!({"additionalContext": text}),
        _ => return json!({}),
    };
    output["hookEventName"] = event.into();
    json!({"hookSpecificOutput": output})
}

pub fn is_after_call(input: &Value) -> bool {
    matches!(input["hook_event_name"].as_str(), Some("PostToolUse" | "PostToolUseFailure"))
}

fn read_call(tool: &str, input: &Fields) -> Result<ToolCall, Unreadable> {
    match tool {
        "Write" => input.as_write("file_path", "content"),
        "Edit" => input.as_edit("file_path", "old_string", "new_string", "replace_all"),
        "apply_patch" => Ok(ToolCall::Patch(input.text("command")?)),
        _ => Ok(ToolCall::Cell { path: input.text("notebook_path")?, edit: read_cell_edit(input)? }),
    }
}

fn read_cell_edit(input: &Fields) -> Result<CellEdit, Unreadable> {
    let wrong_kind = || input.wrong("cell_type", "code or markdown");
    let kind = input.optional_text("cell_type")?.map(|kind| kind.parse()).transpose().map_err(|_| wrong_kind())?;
    let change = match input.optional_text("edit_mode")?.as_deref() {
        None | Some("replace") => CellChange::Replace { source: input.text("new_source")?, kind },
        Some("insert") => CellChange::Insert { source: input.text("new_source")?, kind: kind.ok_or_else(wrong_kind)? },
        Some("delete") => CellChange::Delete,
        Some(_) => return Err(input.wrong("edit_mode", "replace, insert or delete")),
    };
    Ok(CellEdit { cell: input.optional_text("cell_id")?.filter(|id| !id.is_empty()), change })
}

/// The event's `tool_input`, changed to make this call. Gemini CLI's is the same, but for its name for `replace_all`.
pub fn tool_input_for(call: ToolCall, input: &Value, replace_all_name: &str) -> Value {
    let changed = match call {
        ToolCall::Write { path, content, .. } => json!({"file_path": path, "content": content}),
        ToolCall::Edit { path, old, new, replace_all } => {
            json!({"file_path": path, "old_string": old, "new_string": new, replace_all_name: replace_all})
        }
        ToolCall::Cell { path, edit } => match edit.change {
            CellChange::Replace { source, .. } | CellChange::Insert { source, .. } => {
                json!({"notebook_path": path, "new_source": source})
            }
            CellChange::Delete => json!({"notebook_path": path}),
        },
        ToolCall::Patch(patch) => json!({"command": patch}),
    };
    with_fields(&input["tool_input"], changed)
}
