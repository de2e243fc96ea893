//! Codex's hooks. Its write tool is `apply_patch`.

use std::env;
use std::path::Path;

use writegate_core::notes::NoteFolders;

use super::claude_events::{self, is_after_call, read_event, reply};
use super::{Adapter, Agent, Fields, Unreadable};
use crate::hook::event::{Event, Moment, Project};
use crate::hook::transcript;

pub const CODEX: Adapter = Adapter {
    agent: Agent::Codex,
    tool_field: "tool_name",
    write_tools: &["apply_patch"],
    quirks: &[],
    notes: |_| NoteFolders::default(),
    read,
    is_after_call,
    accepts_edits,
    reply,
};

fn read(input: &Fields, _: &Path) -> Result<Option<Event>, Unreadable> {
    // A recorded review runs nothing, so there is nothing to gate.
    if input.flag("review_only")? {
        return Ok(None);
    }
    let Some(mut event) = read_event(input, CODEX.write_tools)? else { return Ok(None) };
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

/// A hook is not told of the sandbox, in which Codex edits without asking. The conversation's log has it.
fn accepts_edits(input: &Fields) -> bool {
    let log = input.label("transcript_path");
    let Some(turn) = log.and_then(|log| transcript::last_of_type(log.as_ref(), "turn_context")) else {
        return claude_events::accepts_edits(input);
    };
    let sandbox = turn["payload"]["sandbox_policy"]["type"].as_str();
    matches!(sandbox, Some("workspace-write" | "danger-full-access" | "external-sandbox"))
        && turn["payload"]["approval_policy"] != "untrusted"
}
