//! One adapter for each agent, and the shape that they all have. An adapter only translates.

mod claude;
mod claude_events;
mod codex;
mod copilot;
mod fields;
mod gemini;
mod plugin;

use std::env;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValue;
pub use fields::{Fields, Unreadable};
use serde_json::Value;
use writegate_core::notes::NoteFolders;
use writegate_core::presence::id_from;
use writegate_text::tools::Tool;

use crate::hook::event::{Event, Moment, Reply, Side};
use crate::setup::Agent;

/// `writegate hook` takes an adapter by its agent's name.
impl clap::ValueEnum for &'static Adapter {
    fn value_variants<'a>() -> &'a [Self] {
        &[&claude::CLAUDE, &codex::CODEX, &gemini::GEMINI, &copilot::COPILOT, &plugin::KILO, &plugin::OPENCODE]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(<&str>::from(self.agent)))
    }
}

#[derive(Debug)]
pub struct Adapter {
    pub agent: Agent,
    /// The field of the input that has one of `write_tools` when the input is about a write.
    tool_field: &'static str,
    write_tools: &'static [&'static str],
    pub quirks: &'static [Quirk],
    pub notes: fn(home: &Path) -> NoteFolders,
    /// `None` for an event or a tool that is not writegate's concern.
    pub read: fn(input: &Fields, home: &Path) -> Result<Option<Event>, Unreadable>,
    /// Whether the agent's tool has run already, even if `read` could not read the input.
    pub is_after_call: fn(input: &Value) -> bool,
    /// Whether the agent would make an edit without asking the person. It may have to read the agent's log.
    pub accepts_edits: fn(input: &Fields) -> bool,
    /// It must give a reply for any input, even one that `read` could not read.
    pub reply: fn(input: &Value, reply: Reply) -> Value,
}

impl Adapter {
    /// Whether input that can't be read might be about a write tool, and so has to be denied.
    pub fn may_be_write(&self, input: &Value) -> bool {
        input[self.tool_field].as_str().is_none_or(|tool| self.write_tools.contains(&tool))
    }
}

/// How an agent differs from the others.
#[derive(Debug, PartialEq, Eq)]
pub enum Quirk {
    /// It won't write a whole file, or a cell, that has changed since the model read it.
    RefusesStaleFiles,
    /// Its tool for a new file makes no folders.
    NeedsFolders,
    /// It asks for all of a batch before it writes any, so a write may come a whole review after its yes.
    WritesLate,
    /// It does not end a hook that it has stopped waiting for.
    LeavesHooksRunning,
    /// Its events don't say which sub-agent they come from.
    HidesSubAgents,
}

/// What a tool that is not a write tool is to writegate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OtherTool {
    Shell,
    /// Another MCP server's, which may change files as a command does.
    Mcp,
    /// One of writegate's own MCP server.
    Own,
}

impl OtherTool {
    /// `name` has the server's name first, and then `separator`.
    pub fn of_server(name: &str, separator: &str) -> Self {
        let is_own = name.strip_prefix("writegate").and_then(|rest| rest.strip_prefix(separator));
        if is_own.is_some_and(|tool| tool.parse::<Tool>().is_ok()) { Self::Own } else { Self::Mcp }
    }

    /// The moment of a hook around such a tool. With no `call_id`, the hooks of a call are paired by its command.
    pub fn moment(self, name: &str, arguments: &Value, call_id: Option<String>, side: Side) -> Option<Moment> {
        if self == Self::Own {
            return (side != Side::Before).then_some(Moment::OwnTool);
        }
        let command = arguments["command"].as_str().filter(|_| self == Self::Shell).unwrap_or(name);
        let call = call_id.unwrap_or_else(|| id_from(&command));
        Some(Moment::Command { call, command: command.to_owned(), side })
    }
}

pub fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// The agent's input with these fields changed. Those that writegate does not know stay.
pub fn with_fields(input: &Value, changed: Value) -> Value {
    let mut fields = input.as_object().cloned().unwrap_or_default();
    fields.extend(changed.as_object().cloned().unwrap_or_default());
    fields.into()
}
