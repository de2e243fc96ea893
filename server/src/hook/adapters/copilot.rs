//! Copilot CLI's hooks. Its write tools are `create`, `edit` and `apply_patch`. Its input names no event, so the
//! command line does.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use writegate_core::notes::NoteFolders;
use writegate_core::presence::random_id;

use super::{Adapter, Agent, Fields, OtherTool, Quirk, Unreadable, path_variable, with_fields};
use crate::hook::call::ToolCall;
use crate::hook::event::{Event, Mode, Moment, Reply, Side, Stage};
use crate::hook::transcript::{self, Transcript};

const CANCEL_MARK: &str = r#"{"type":"abort","#;

pub const COPILOT: Adapter = Adapter {
    agent: Agent::Copilot,
    tool_field: "toolName",
    write_tools: &["create", "edit", "str_replace", "str_replace_editor", "apply_patch"],
    quirks: &[Quirk::NeedsFolders, Quirk::WritesLate, Quirk::LeavesHooksRunning],
    notes: |home| NoteFolders { own: own_folder(home), globs: &["session-state/*/**"], scratch: None },
    read,
    is_after_call: |input| matches!(event_name(input), "postToolUse" | "postToolUseFailure"),
    accepts_edits: |_| false,
    reply,
};

fn read(input: &Fields, home: &Path) -> Result<Option<Event>, Unreadable> {
    let Some(moment) = read_moment(input)? else { return Ok(None) };
    let mut event = Event::new(input.text("sessionId")?, input.folder("cwd")?, moment);
    // A sub-agent has a session of its own, but writes to its parent's log.
    event.sub_agent = input.label("agentId");
    event.parent = input.label("parentAgentId").filter(|parent| *parent != event.session);
    let session = event.parent.as_ref().unwrap_or(&event.session);
    let log = own_folder(home).join("session-state").join(session).join("events.jsonl");
    if matches!(&event.moment, Moment::Write(write) if matches!(write.stage, Stage::Before { .. })) && is_planning(&log)
    {
        event.mode = Mode::Plan { plans: None };
    }
    event.transcript = Some(Transcript { path: log, cancel_mark: CANCEL_MARK });
    Ok(Some(event))
}

fn reply(input: &Value, reply: Reply) -> Value {
    match (event_name(input), reply) {
        ("preToolUse", Reply::Deny(reason)) => {
            json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
        }
        (_, Reply::Allow(call)) => json!({"permissionDecision": "allow", "modifiedArgs": write_call(input, call)}),
        (_, Reply::Tell(text)) => json!({"additionalContext": text}),
        _ => json!({}),
    }
}

fn own_folder(home: &Path) -> PathBuf {
    path_variable("COPILOT_HOME").unwrap_or_else(|| home.join(".copilot"))
}

/// Where the command line names no event, the fields tell which it is.
fn event_name(input: &Value) -> &str {
    match input["hook_event_name"].as_str() {
        Some(event) => event,
        None if !input["toolResult"].is_null() => "postToolUse",
        None => "preToolUse",
    }
}

/// Only its log of the conversation has its mode. Copilot enforces that itself, but only after the review.
fn is_planning(log: &Path) -> bool {
    transcript::last_of_type(log, "session.mode_changed").is_some_and(|change| change["data"]["newMode"] == "plan")
}

fn read_moment(input: &Fields) -> Result<Option<Moment>, Unreadable> {
    // VS Code's agent reads the same file of hooks, and sends its own tools in Claude Code's form.
    if input.value["toolName"].is_null() && !input.value["tool_name"].is_null() {
        return Ok(None);
    }
    let stage = match event_name(input.value) {
        // Parallel calls share their time.
        "preToolUse" => Stage::Before { batch: input.label("timestamp").unwrap_or_else(random_id) },
        "postToolUse" => Stage::After { call_id: None, has_failed: false },
        "postToolUseFailure" => Stage::After { call_id: None, has_failed: true },
        event => return Ok(read_turn(event, input)),
    };
    let name = input.text("toolName")?;
    let arguments = arguments(input.value);
    if let Some(call) = read_call(&name, &Fields::new(&arguments, "toolArgs."))? {
        return Ok(Some(Moment::write(stage, name, call)));
    }
    let tool = match name.as_str() {
        "bash" | "powershell" => OtherTool::Shell,
        _ if name.contains('-') => OtherTool::of_server(&name, "-"),
        _ => return Ok(None),
    };
    let side = match (stage, running_shell(&input.value["toolResult"]).filter(|_| tool == OtherTool::Shell)) {
        (Stage::Before { .. }, _) => Side::Before,
        (_, Some(shell)) => Side::InBackground(Some(shell)),
        (_, None) => Side::After,
    };
    Ok(tool.moment(&name, &arguments, None, side))
}

fn read_turn(event: &str, input: &Fields) -> Option<Moment> {
    Some(match event {
        "userPromptSubmitted" if input.label("agentId").is_some() => Moment::SubAgentStart,
        "userPromptSubmitted" => Moment::Prompt(input.label("prompt").unwrap_or_default()),
        "agentStop" => Moment::Stop,
        "sessionEnd" => Moment::ConversationEnd,
        "notification" if input.label("notification_type")?.ends_with("completed") => {
            Moment::BackgroundResult(Vec::from_iter(shell_id(&input.label("message")?)))
        }
        _ => return None,
    })
}

/// The shell of a command that has not ended. Only the last line of its result, for the model, says so.
fn running_shell(result: &Value) -> Option<String> {
    let notice = result["textResultForLlm"].as_str()?.rsplit_once('<')?.1;
    shell_id(notice).filter(|_| !notice.contains("exit code"))
}

fn shell_id(notice: &str) -> Option<String> {
    let id = notice.rsplit_once("shellId: ")?.1.split([' ', ')', '>']).next()?;
    Some(format!("shell {id}"))
}

/// They may come as JSON in a string, and a patch comes bare.
fn arguments(input: &Value) -> Value {
    let Some(text) = input["toolArgs"].as_str() else { return input["toolArgs"].clone() };
    serde_json::from_str(text).ok().filter(Value::is_object).unwrap_or_else(|| json!({"input": text}))
}

fn read_call(tool: &str, arguments: &Fields) -> Result<Option<ToolCall>, Unreadable> {
    let command = if tool == "str_replace_editor" { arguments.text("command")? } else { tool.to_owned() };
    Ok(Some(match command.as_str() {
        "create" => {
            ToolCall::Write { path: arguments.text("path")?, content: arguments.text("file_text")?, must_be_new: true }
        }
        "edit" | "str_replace" => ToolCall::Edit {
            path: arguments.text("path")?,
            old: arguments.text("old_str")?,
            new: arguments.optional_text("new_str")?.unwrap_or_default(),
            replace_all: false,
        },
        "apply_patch" => ToolCall::Patch(arguments.text("input")?),
        _ if tool == "str_replace_editor" && command != "view" => {
            return Err(arguments.wrong("command", "view, create or str_replace"));
        }
        _ => return Ok(None),
    }))
}

fn write_call(input: &Value, call: ToolCall) -> Value {
    let changed = match call {
        ToolCall::Write { path, content, .. } => json!({"path": path, "file_text": content}),
        ToolCall::Edit { path, old, new, .. } => json!({"path": path, "old_str": old, "new_str": new}),
        ToolCall::Patch(patch) if input["toolArgs"].is_string() => return patch.into(),
        ToolCall::Patch(patch) => json!({"input": patch}),
        ToolCall::Cell { .. } => unreachable!("a call keeps its kind, and Copilot CLI has no tool for cells"),
    };
    with_fields(&arguments(input), changed)
}
