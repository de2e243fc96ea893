//! Claude Code's hooks. Its write tools are `Write`, `Edit` and `NotebookEdit`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};
use writegate_core::checkout;
use writegate_core::notes::NoteFolders;
use writegate_text::notebook::{CellChange, CellEdit};

use super::claude_events::{accepts_edits, is_after_call, read_event, write_reply};
use super::{Adapter, Fields, Traits, Unreadable, may_name, path_variable};
use crate::hook::call::ToolCall;
use crate::hook::event::{Event, Mode, Project, Reply};

const WRITE_TOOLS: &[&str] = &["Write", "Edit", "NotebookEdit"];

pub struct Claude;

impl Adapter for Claude {
    fn traits(&self, home: &Path) -> Traits {
        Traits {
            title: "Claude Code",
            notes: NoteFolders {
                own: own_folder(home),
                globs: &["plans/**", "projects/*/memory/**"],
                scratch: path_variable("CLAUDE_CODE_TMPDIR"),
            },
            refuses_stale_files: true,
            ..Traits::default()
        }
    }

    fn read(&self, input: &Fields, home: &Path) -> Result<Option<Event>, Unreadable> {
        if is_from_copilot(input.value) {
            return Ok(None);
        }
        let Some(mut event) = read_event(input, read_call)? else { return Ok(None) };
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

    fn may_be_write(&self, input: &Value) -> bool {
        may_name(&input["tool_name"], WRITE_TOOLS)
    }

    fn is_after_call(&self, input: &Value) -> bool {
        is_after_call(input)
    }

    fn accepts_edits(&self, input: &Fields) -> bool {
        accepts_edits(input)
    }

    fn reply(&self, input: &Value, reply: Reply) -> Value {
        write_reply(input, reply, write_call)
    }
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

fn read_call(tool: &str, input: &Fields) -> Result<Option<ToolCall>, Unreadable> {
    if !WRITE_TOOLS.contains(&tool) {
        return Ok(None);
    }
    let input = input.object("tool_input")?;
    Ok(Some(match tool {
        "Write" => {
            ToolCall::Write { path: input.text("file_path")?, content: input.text("content")?, must_be_new: false }
        }
        "Edit" => ToolCall::Edit {
            path: input.text("file_path")?,
            old: input.text("old_string")?,
            new: input.text("new_string")?,
            replace_all: input.flag("replace_all")?,
        },
        _ => ToolCall::Cell { path: input.text("notebook_path")?, edit: read_cell_edit(&input)? },
    }))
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

fn write_call(call: ToolCall) -> Value {
    match call {
        ToolCall::Write { path, content, .. } => json!({"file_path": path, "content": content}),
        ToolCall::Edit { path, old, new, replace_all } => {
            json!({"file_path": path, "old_string": old, "new_string": new, "replace_all": replace_all})
        }
        ToolCall::Cell { path, edit } => match edit.change {
            CellChange::Replace { source, .. } | CellChange::Insert { source, .. } => {
                json!({"notebook_path": path, "new_source": source})
            }
            CellChange::Delete => json!({"notebook_path": path}),
        },
        ToolCall::Patch(_) => unreachable!("a call keeps its kind, and Claude Code has no patches"),
    }
}
