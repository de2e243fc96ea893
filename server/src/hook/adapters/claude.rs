//! Claude Code's hooks. Its write tools are `Write`, `Edit` and `NotebookEdit`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;
use writegate_core::checkout;
use writegate_core::notes::NoteFolders;

use super::claude_events::{accepts_edits, is_after_call, read_event, reply};
use super::{Adapter, Agent, Fields, Quirk, Unreadable, path_variable};
use crate::hook::event::{Event, Mode, Project};

pub const CLAUDE: Adapter = Adapter {
    agent: Agent::Claude,
    tool_field: "tool_name",
    write_tools: &["Write", "Edit", "NotebookEdit"],
    quirks: &[Quirk::RefusesStaleFiles],
    notes: |home| NoteFolders {
        own: own_folder(home),
        globs: &["plans/**", "projects/*/memory/**"],
        scratch: path_variable("CLAUDE_CODE_TMPDIR"),
    },
    read,
    is_after_call,
    accepts_edits,
    reply,
};

fn read(input: &Fields, home: &Path) -> Result<Option<Event>, Unreadable> {
    if is_from_copilot(input.value) {
        return Ok(None);
    }
    let Some(mut event) = read_event(input, CLAUDE.write_tools)? else { return Ok(None) };
    let project = path_variable("CLAUDE_PROJECT_DIR");
    if let Mode::Plan { plans } = &mut event.mode {
        *plans = plans_folder(project.as_ref().unwrap_or(&event.cwd), home);
    }
    event.project = match project {
        Some(project) => Project::Stated(checkout::entered(&project, &event.cwd)),
        None => Project::Guessed(event.cwd.clone()),
    };
    Ok(Some(event))
}

fn own_folder(home: &Path) -> PathBuf {
    path_variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude"))
}

/// The folder that the setting `plansDirectory` names.
fn plans_folder(project: &Path, home: &Path) -> Option<PathBuf> {
    let of_project = ["settings.local.json", "settings.json"].map(|name| project.join(".claude").join(name));
    of_project.into_iter().chain([own_folder(home).join("settings.json")]).find_map(|file| {
        let text = fs::read_to_string(file).ok()?;
        let settings: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        Some(project.join(settings["plansDirectory"].as_str()?))
    })
}

/// Copilot runs Claude's hooks too, with Claude's tool names but its own fields. It has its own hooks for that.
fn is_from_copilot(input: &Value) -> bool {
    let has_claudes_path = ["file_path", "notebook_path"].iter().any(|key| !input["tool_input"][key].is_null());
    env::var_os("COPILOT_CLI").is_some() && !has_claudes_path && input["permission_mode"].is_null()
}
