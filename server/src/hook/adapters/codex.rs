//! Codex's hooks. Its write tool is `apply_patch`.

use std::env;
use std::path::Path;

use serde_json::{Value, json};

use super::claude_events::{accepts_edits, is_after_call, read_event, write_reply};
use super::{Adapter, Fields, Traits, Unreadable, may_name};
use crate::hook::call::ToolCall;
use crate::hook::event::{Event, Moment, Project, Reply};
use crate::hook::transcript;

pub struct Codex;

impl Adapter for Codex {
    fn traits(&self, _: &Path) -> Traits {
        Traits { title: "Codex", ..Traits::default() }
    }

    fn read(&self, input: &Fields, _: &Path) -> Result<Option<Event>, Unreadable> {
        // A recorded review runs nothing, so there is nothing to gate.
        if input.flag("review_only")? {
            return Ok(None);
        }
        let Some(mut event) = read_event(input, read_call)? else { return Ok(None) };
        if input.flag("tool_target_is_remote")? {
            return Err(input.wrong("tool_input", "for files on this machine"));
        }
        // A sub-agent's turns have ids of their own.
        event.prompt = input.label("turn_id").filter(|_| event.sub_agent.is_none());
        if let Ok(workspace) = input.folder("workspace_cwd") {
            event.project = Project::Stated(workspace);
        } else if let Moment::Command { .. } = event.moment {
            // `cwd` is where the command runs, but Codex starts a hook in the project.
            event.project = Project::Guessed(env::current_dir().unwrap_or_else(|_| event.cwd.clone()));
        }
        if let Moment::Write(write) = &mut event.moment {
            write.replaces_command = input.label("parent_tool_use_id");
        }
        Ok(Some(event))
    }

    fn may_be_write(&self, input: &Value) -> bool {
        may_name(&input["tool_name"], &["apply_patch"])
    }

    fn is_after_call(&self, input: &Value) -> bool {
        is_after_call(input)
    }

    /// A hook is not told of the sandbox, in which Codex edits without asking. The conversation's log has it.
    fn accepts_edits(&self, input: &Fields) -> bool {
        let log = input.label("transcript_path");
        let Some(turn) = log.and_then(|log| transcript::last_of_type(log.as_ref(), "turn_context")) else {
            return accepts_edits(input);
        };
        let sandbox = turn["payload"]["sandbox_policy"]["type"].as_str();
        matches!(sandbox, Some("workspace-write" | "danger-full-access" | "external-sandbox"))
            && turn["payload"]["approval_policy"] != "untrusted"
    }

    fn reply(&self, input: &Value, reply: Reply) -> Value {
        write_reply(input, reply, write_call)
    }
}

fn read_call(tool: &str, input: &Fields) -> Result<Option<ToolCall>, Unreadable> {
    if tool != "apply_patch" {
        return Ok(None);
    }
    Ok(Some(ToolCall::Patch(input.object("tool_input")?.text("command")?)))
}

fn write_call(call: ToolCall) -> Value {
    let ToolCall::Patch(patch) = call else { unreachable!("a call keeps its kind, and Codex has only patches") };
    json!({"command": patch})
}
