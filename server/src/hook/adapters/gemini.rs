//! Gemini CLI's hooks. Its write tools are `write_file` and `replace`.

use std::env;
use std::path::Path;

use memchr::memmem;
use serde_json::{Value, json};
use writegate_core::guard::real_path;
use writegate_core::notes::NoteFolders;
use writegate_core::presence::{id_from, random_id};

use super::claude_events::tool_input_for;
use super::{Adapter, Agent, Fields, OtherTool, Quirk, Unreadable, path_variable};
use crate::hook::call::ToolCall;
use crate::hook::event::{Event, Moment, Reply, Side, Stage};
use crate::hook::transcript::{self, Transcript};

const CANCEL_MARK: &str = r#""type":"info","content":"Request cancelled.""#;

pub const GEMINI: Adapter = Adapter {
    agent: Agent::Gemini,
    tool_field: "tool_name",
    write_tools: &["write_file", "replace"],
    quirks: &[Quirk::LeavesHooksRunning, Quirk::HidesSubAgents],
    notes: |home| NoteFolders {
        own: path_variable("GEMINI_CLI_HOME").unwrap_or_else(|| home.to_owned()).join(".gemini"),
        globs: &["tmp/*/memory/**", "tmp/*/plans/**", "tmp/*/*/plans/**"],
        scratch: None,
    },
    read,
    is_after_call: |input| input["hook_event_name"] == "AfterTool",
    accepts_edits: |_| false,
    reply,
};

fn read(input: &Fields, _: &Path) -> Result<Option<Event>, Unreadable> {
    let Some(moment) = read_moment(input)? else { return Ok(None) };
    // It tells a hook neither its mode nor which prompt it works on.
    let mut event = Event::new(input.text("session_id")?, input.folder("cwd")?, moment);
    event.transcript =
        input.label("transcript_path").map(|path| Transcript { path: path.into(), cancel_mark: CANCEL_MARK });
    if let Moment::Write(write) = &mut event.moment
        && let ToolCall::Write { path, .. } | ToolCall::Edit { path, .. } = &mut write.call
        && let Some(plan) = plan_path(path, &event.cwd, input)
    {
        (*path, write.is_redirected) = (plan, true);
    }
    Ok(Some(event))
}

fn reply(input: &Value, reply: Reply) -> Value {
    match (input["hook_event_name"].as_str().unwrap_or("BeforeTool"), reply) {
        ("BeforeTool", Reply::Deny(reason)) => json!({"decision": "deny", "reason": reason}),
        (event, Reply::Allow(call)) => json!({"decision": "allow", "hookSpecificOutput": {
            "hookEventName": event, "tool_input": allowed_input(input, call),
        }}),
        (event, Reply::Tell(text)) => {
            json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
        }
        _ => json!({}),
    }
}

fn read_moment(input: &Fields) -> Result<Option<Moment>, Unreadable> {
    let (arguments, response) = (&input.value["tool_input"], &input.value["tool_response"]);
    let stage = match input.text("hook_event_name")?.as_str() {
        // The hooks of one call share its time.
        "BeforeTool" => Stage::Before {
            batch: input.label("timestamp").map_or_else(random_id, |time| id_from(&(time, &arguments["file_path"]))),
        },
        "AfterTool" => Stage::After { call_id: None, has_failed: !response["error"].is_null() },
        "BeforeAgent" => return Ok(Some(Moment::Prompt(input.label("prompt").unwrap_or_default()))),
        "AfterAgent" => return Ok(Some(Moment::Stop)),
        "SessionEnd" => return Ok(Some(Moment::ConversationEnd)),
        _ => return Ok(None),
    };
    let name = input.text("tool_name")?;
    if GEMINI.write_tools.contains(&name.as_str()) {
        let fields = input.object("tool_input")?;
        let call = match name.as_str() {
            "write_file" => fields.as_write("file_path", "content")?,
            _ => fields.as_edit("file_path", "old_string", "new_string", "allow_multiple")?,
        };
        return Ok(Some(Moment::write(stage, name, call)));
    }
    let tool = match (name.as_str(), name.strip_prefix("mcp_")) {
        ("run_shell_command", _) => OtherTool::Shell,
        (_, Some(of_server)) => OtherTool::of_server(of_server, "_"),
        _ => return Ok(None),
    };
    // The person can move a command to the background too.
    let is_moved = response["returnDisplay"].as_str().is_some_and(|it| it.starts_with("Command moved to background"));
    let side = match stage {
        Stage::Before { .. } => Side::Before,
        Stage::After { has_failed: false, .. } if is_moved || arguments["is_background"] == true => {
            Side::InBackground(None)
        }
        _ => Side::After,
    };
    Ok(tool.moment(&name, arguments, None, side))
}

/// In plan mode, a relative path starts in the folder of plans. This gives that path if there are signs of it: the
/// tool has written there, the plan exists, or the model has entered plan mode and not left it.
fn plan_path(path: &str, cwd: &Path, input: &Fields) -> Option<String> {
    if !may_be_plan(path) {
        return None;
    }
    let (plan, written) = (path_variable("GEMINI_PLANS_DIR")?.join(path), &input.value["tool_response"]);
    let has_entered_plan_mode = || {
        let log = transcript::read_end(input.label("transcript_path").unwrap_or_default().as_ref()).unwrap_or_default();
        memmem::rfind(&log, br#""name":"enter_plan_mode""#) > memmem::rfind(&log, br#""name":"exit_plan_mode""#)
    };
    let is_plan = match written["returnDisplay"]["filePath"].as_str() {
        Some(written) => real_path(written.as_ref()) == real_path(&plan),
        None => !cwd.join(path).exists() && (plan.exists() || has_entered_plan_mode()),
    };
    plan.into_os_string().into_string().ok().filter(|_| is_plan)
}

fn may_be_plan(path: &str) -> bool {
    Path::new(path).file_name().is_some_and(|name| name == path) && path.ends_with(".md")
}

fn allowed_input(input: &Value, call: ToolCall) -> Value {
    let mut allowed = tool_input_for(call, input, "allow_multiple");
    // With no sign of plan mode, a plan is reviewed as a file of the project. Its bare name still puts it right.
    if let Some(name) = input["tool_input"]["file_path"].as_str().filter(|name| may_be_plan(name))
        && let Some((cwd, path)) = input["cwd"].as_str().zip(allowed["file_path"].as_str())
        && Path::new(cwd).join(name) == Path::new(path)
    {
        allowed["file_path"] = name.into();
    }
    // Set-up's policy lets only a call that has this go ahead with no question.
    if let Ok(approval) = env::var("WRITEGATE_APPROVAL") {
        allowed["writegate_approval"] = approval.into();
    }
    allowed
}
