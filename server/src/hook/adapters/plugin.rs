//! writegate's own plugin for Kilo and opencode, `setup/plugin.ts`, on `edit`, `write` and `apply_patch`.

use std::path::Path;

use serde_json::{Value, json};

use super::adapter::{Adapter, Traits, path_variable};
use super::fields::{Fields, Unreadable};
use crate::hook::call::ToolCall;
use crate::hook::event::{Event, Mode, Moment, Reply, Stage};

pub const KILO: Plugin = Plugin { title: "Kilo Code", folder: "kilo" };
pub const OPENCODE: Plugin = Plugin { title: "opencode", folder: "opencode" };

pub struct Plugin {
    title: &'static str,
    folder: &'static str,
}

impl Adapter for Plugin {
    fn traits(&self, home: &Path) -> Traits {
        let data = path_variable("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local").join("share"));
        Traits { title: self.title, folder: data.join(self.folder), notes: &["plans/**"], ..Traits::default() }
    }

    fn read(&self, input: &Fields, _: &Path) -> Result<Option<Event>, Unreadable> {
        let stage = match input.text("event")?.as_str() {
            "locate" => Stage::Locate,
            "write" => Stage::Write,
            _ => return Err(input.wrong("event", "locate or write")),
        };
        let name = input.text("tool")?;
        let call = read_call(&name, input)?;
        let cwd = input.folder("cwd")?;
        Ok(Some(Event {
            conversation: input.text("session_id")?,
            prompt: input.label("prompt_id"),
            project: cwd.clone(),
            cwd,
            mode: Mode::Ask,
            transcript: None,
            moment: Moment::Tool { stage, name, call },
        }))
    }

    fn reply(&self, _: &Value, reply: Reply) -> Value {
        match reply {
            Reply::Deny(error) => json!({"error": error}),
            Reply::Tell(output) => json!({"output": output}),
            Reply::Located { paths, are_notes } => {
                let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
                json!({"paths": paths, "are_notes": are_notes})
            }
            Reply::Pass | Reply::Allow(_) | Reply::SkipPrompt => unreachable!("the plugin never writes by itself"),
        }
    }
}

fn read_call(tool: &str, input: &Fields) -> Result<ToolCall, Unreadable> {
    let args = input.object("args")?;
    Ok(match tool {
        "write" => ToolCall::Write { path: args.text("filePath")?, content: args.text("content")?, must_be_new: false },
        "edit" => ToolCall::Edit {
            path: args.text("filePath")?,
            old: args.text("oldString")?,
            new: args.text("newString")?,
            replace_all: args.flag("replaceAll")?,
        },
        "apply_patch" => ToolCall::Patch(args.text("patchText")?),
        _ => return Err(input.wrong("tool", "write, edit or apply_patch")),
    })
}
