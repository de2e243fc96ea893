//! writegate's own plugin for Kilo and opencode, `setup/plugin.ts`. It replaces `edit`, `write` and
//! `apply_patch`, and reports prompts and commands.

use std::path::Path;

use serde_json::{Value, json};
use writegate_core::notes::NoteFolders;

use super::{Adapter, Agent, Fields, OtherTool, Unreadable, path_variable};
use crate::hook::call::ToolCall;
use crate::hook::event::{Event, Moment, Reply, Side, Stage};

pub const KILO: Adapter = Adapter {
    agent: Agent::Kilo,
    tool_field: "event",
    write_tools: &["locate", "write"],
    quirks: &[],
    notes: |home| notes(home, "kilo"),
    read,
    is_after_call: |_| false,
    accepts_edits: |_| false,
    reply,
};
pub const OPENCODE: Adapter = Adapter { agent: Agent::Opencode, notes: |home| notes(home, "opencode"), ..KILO };

fn notes(home: &Path, folder: &str) -> NoteFolders {
    let data = path_variable("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local").join("share"));
    NoteFolders { own: data.join(folder), globs: &["plans/**"], scratch: None }
}

fn read(input: &Fields, _: &Path) -> Result<Option<Event>, Unreadable> {
    let Some(moment) = read_moment(input)? else { return Ok(None) };
    let (session, parent) = (input.text("session_id")?, input.label("parent_id"));
    // A sub-agent has a session of its own, and its prompts are not the person's.
    let sub_agent = parent.is_some().then(|| session.clone());
    let prompt = input.label("prompt_id").filter(|_| sub_agent.is_none());
    Ok(Some(Event { parent, sub_agent, prompt, ..Event::new(session, input.folder("cwd")?, moment) }))
}

fn reply(_: &Value, reply: Reply) -> Value {
    match reply {
        Reply::Deny(error) => json!({"error": error}),
        Reply::Tell(output) => json!({"output": output}),
        Reply::Located { paths, are_notes } => {
            let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
            json!({"paths": paths, "are_notes": are_notes})
        }
        Reply::Pass => json!({}),
        Reply::Allow(_) | Reply::SkipPrompt => unreachable!("the plugin never writes by itself"),
    }
}

fn read_moment(input: &Fields) -> Result<Option<Moment>, Unreadable> {
    let write = |stage| {
        let name = input.text("tool")?;
        let call = read_call(&name, input)?;
        Ok(Some(Moment::write(stage, name, call)))
    };
    let command = |side| {
        let name = input.text("tool")?;
        let tool = if input.flag("is_mcp")? { OtherTool::of_server(&name, "_") } else { OtherTool::Shell };
        Ok(tool.moment(&name, &input.value["args"], input.label("call_id"), side))
    };
    match input.text("event")?.as_str() {
        "locate" => write(Stage::Locate),
        "write" => write(Stage::Write),
        "command_start" => command(Side::Before),
        "command_end" => command(Side::After),
        "command_runs_on" => command(Side::InBackground(None)),
        // Nothing can be added to its result.
        "command_failed" => Ok(Some(Moment::BatchEnd(vec![input.text("call_id")?]))),
        "prompt" if input.label("parent_id").is_some() => Ok(Some(Moment::SubAgentStart)),
        "prompt" => Ok(Some(Moment::Prompt(input.label("text").unwrap_or_default()))),
        "stop" => Ok(Some(Moment::Stop)),
        "end" => Ok(Some(Moment::ConversationEnd)),
        _ => Ok(None),
    }
}

fn read_call(tool: &str, input: &Fields) -> Result<ToolCall, Unreadable> {
    let args = input.object("args")?;
    match tool {
        "write" => args.as_write("filePath", "content"),
        "edit" => args.as_edit("filePath", "oldString", "newString", "replaceAll"),
        "apply_patch" => Ok(ToolCall::Patch(args.text("patchText")?)),
        _ => Err(input.wrong("tool", "write, edit or apply_patch")),
    }
}
