//! Codex's hooks, on `apply_patch`.

use std::path::Path;

use serde_json::{Value, json};

use super::adapter::{Adapter, Traits};
use super::claude::{read_mode, read_moment, write_reply};
use super::fields::{Fields, Unreadable};
use crate::hook::call::ToolCall;
use crate::hook::event::{Event, Reply};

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
        let Some(moment) = read_moment(input, read_call)? else { return Ok(None) };
        if input.flag("tool_target_is_remote")? {
            return Err(input.wrong("tool_input", "for files on this machine"));
        }
        let cwd = input.folder("cwd")?;
        Ok(Some(Event {
            conversation: input.text("session_id")?,
            prompt: input.label("turn_id"),
            project: input.folder("workspace_cwd").unwrap_or_else(|_| cwd.clone()),
            cwd,
            mode: read_mode(input),
            transcript: None,
            moment,
        }))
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
