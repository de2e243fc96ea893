//! Who is asking.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use writegate_text::text::printable;

use crate::guard::Scope;
use crate::ids::TaskId;
use crate::presence::id_from;

const MAX_NAME_CHARS: usize = 40;

/// How a call came in. The variants' names are stored, and are hashed into keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    Mcp,
    Hook,
    /// An editor's own request.
    Lsp,
    Command,
}

#[derive(Clone, Debug)]
pub struct Caller {
    pub way: Way,
    /// The same for all calls of one caller.
    pub id: String,
    /// What it calls itself, made safe to show.
    pub name: String,
    pub scope: Scope,
    /// The caller's own folders, if `scope` has been widened to their checkouts to record a command.
    pub widened_from: Option<Vec<PathBuf>>,
    /// The caller's own name for its task. `None` if this call is a task by itself.
    pub task: Option<String>,
    /// The caller named no workspace, so `scope` has an editor's folders.
    pub has_editors_workspace: bool,
    /// The caller has no workspace, so `scope` has a reviewer's. Its writes are always put to a person.
    pub is_guest: bool,
    /// The agent says that it accepts its own edits.
    pub is_in_auto_mode: bool,
}

impl Caller {
    pub fn new(way: Way, id: impl Into<String>, name: &str, scope: Scope) -> Self {
        let name = printable(&name.trim().chars().take(MAX_NAME_CHARS).collect::<String>());
        Self {
            way,
            id: id.into(),
            name: if name.is_empty() { "An agent".to_owned() } else { name },
            scope,
            widened_from: None,
            task: None,
            has_editors_workspace: false,
            is_guest: false,
            is_in_auto_mode: false,
        }
    }

    /// The folders that it may write in, and that its tasks belong to.
    pub fn workspace(&self) -> &[PathBuf] {
        self.widened_from.as_ref().unwrap_or(&self.scope.folders)
    }

    /// A name given on the command line is the id. An agent's own names are long, and not unique.
    pub fn task_id(&self) -> Option<TaskId> {
        let task = self.task.as_ref()?;
        Some(TaskId::new(if self.way == Way::Command { task.clone() } else { id_from(&(&self.id, task)) }))
    }

    /// The same for all tasks of one agent's conversation, in whatever workspace.
    pub(crate) fn conversation(&self) -> String {
        id_from(&(self.way, &self.id))
    }

    /// A key that only this caller has, in this workspace and by this way in. Keys are stored, so the text that is
    /// hashed here must never change.
    pub fn key_with(&self, more: &str) -> String {
        let folders: Vec<_> = self.workspace().iter().map(|folder| quoted(&folder.to_string_lossy())).collect();
        let identity = format!("({}, {}, [{}], {})", self.way, quoted(&self.id), folders.join(", "), quoted(more));
        blake3::hash(identity.as_bytes()).to_hex()[..32].to_owned()
    }

    /// The key by which a repeat of a call finds the first. An agent that restarts has a new MCP server, so there its
    /// name and its folder stand for it.
    pub fn retry_key(&self, call: &str) -> String {
        if self.way != Way::Mcp {
            return self.key_with(call);
        }
        let id = format!("{} {}", self.name, quoted(&self.scope.base.to_string_lossy()));
        Self { id, ..self.clone() }.key_with(call)
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_the_one_that_history_of_format_2_holds() {
        let scope = Scope { base: "/ws".into(), folders: vec!["/ws".into(), "/café".into()] };
        let hashed = r#"(Hook, "Codex \"1\"", ["/ws", "/café"], "t")"#;
        let key = Caller::new(Way::Hook, r#"Codex "1""#, "Codex", scope).key_with("t");
        assert_eq!(key, blake3::hash(hashed.as_bytes()).to_hex()[..32]);
    }
}
