//! The kinds of thing that set-up puts in a config: how to add each to a text, find it, and take it out.

use serde_json::json;

use super::agents::Agent;
use super::json::Json;
use super::machine::Launch;
use super::receipt::Receipt;
use super::server::{Entry, Server};
use super::{codex, hooks, permission};

const POLICY_PATHS: &[&str] = &["policyPaths"];

/// A path of keys, or the names of tools.
type Names = &'static [&'static str];

#[derive(Clone, Debug)]
pub enum Part {
    Server(Server),
    Hooks(Agent),
    /// The whole file.
    CopilotHooks,
    /// The whole file.
    Plugin(Agent),
    DenyWithoutPlugin,
    CodexPatience,
    /// The agent's write tools, in a JSON list of tools that it may not use.
    Denied {
        list: Names,
        tools: Names,
    },
    /// The agent's write tools, in a JSON list of tools that it need not ask about.
    Allowed {
        list: Names,
        tools: Names,
    },
    /// A line of plain text.
    Line(String),
}

/// What version 0.1 added, when it turned an agent's own write tools off.
#[derive(Clone, Debug)]
pub enum Retired {
    /// `permission.edit = "deny"`, in Kilo and opencode.
    DenyEdit,
    Denied {
        list: Names,
        tools: Names,
    },
    /// Lines of TOML that deny Gemini's write tools.
    Policy(&'static str),
    /// That policy's path, in Gemini's `policyPaths`.
    PolicyPath(String),
    CodexServer,
}

impl Part {
    /// The text with this part in it. What `remove` will need goes on the receipt.
    pub fn add(&self, text: &str, launch: &Launch, receipt: &mut Receipt) -> Result<String, String> {
        let mut edit = |edit: &dyn Fn(&mut Json) -> Result<(), String>| {
            let mut json = Json::parse(text)?;
            edit(&mut json)?;
            receipt.undo.append(&mut json.undo);
            Ok(json.text())
        };
        match self {
            Self::Server(server) => edit(&|json| server.register(json, launch)),
            Self::Hooks(agent) => edit(&|json| hooks::add(*agent, json, &launch.command)),
            Self::CopilotHooks => Ok(hooks::copilot_file(&launch.command)),
            Self::Plugin(agent) => Ok(hooks::plugin(*agent, &launch.command)),
            Self::DenyWithoutPlugin => edit(&permission::add),
            Self::CodexPatience => codex::add_patience(text),
            Self::Denied { list, tools } | Self::Allowed { list, tools } => {
                edit(&|json| tools.iter().try_for_each(|tool| json.push(list, tool)))
            }
            Self::Line(_) if self.is_in(text)? => Ok(text.to_owned()),
            Self::Line(line) => {
                receipt.lines = Some(line.clone());
                let line_end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
                Ok(format!("{text}{line_end}{line}"))
            }
        }
    }

    pub fn is_in(&self, text: &str) -> Result<bool, String> {
        Ok(match self {
            Self::Server(_) => self.entry(text)?.is_some(),
            Self::Hooks(_) | Self::CopilotHooks | Self::Plugin(_) => self.program(text)?.is_some(),
            Self::DenyWithoutPlugin => permission::denies_edits(&Json::parse(text)?, &[]) == Some(true),
            Self::CodexPatience => codex::has_patience(text)?,
            Self::Denied { list, tools } | Self::Allowed { list, tools } => {
                listed(&Json::parse(text)?, list, tools) == tools.len()
            }
            Self::Line(line) => find_lines(text, line).is_some(),
        })
    }

    pub fn entry(&self, text: &str) -> Result<Option<Entry>, String> {
        let Self::Server(server) = self else { return Ok(None) };
        Ok(server.entry(&Json::parse(text)?))
    }

    /// The program that these hooks, or this plugin, start.
    pub fn program(&self, text: &str) -> Result<Option<String>, String> {
        Ok(match self {
            Self::Hooks(agent) => hooks::find(*agent, &Json::parse(text)?).into_iter().next().map(|hook| hook.program),
            Self::CopilotHooks => hooks::copilot_program(&Json::parse(text)?),
            Self::Plugin(_) => hooks::plugin_program(text),
            _ => None,
        })
    }

    /// The text without what is plainly set-up's. The rest is left to the receipt.
    fn remove(&self, text: &str, has_receipt: bool) -> Result<String, String> {
        match self {
            Self::Server(server) => edit_json(text, |json| json.remove(&server.path())),
            Self::Hooks(agent) => edit_json(text, |json| hooks::remove(*agent, json)),
            Self::CopilotHooks | Self::Plugin(_) if self.is_in(text)? => Ok(String::new()),
            Self::DenyWithoutPlugin => edit_json(text, permission::remove),
            Self::CodexPatience => codex::remove_patience(text),
            // With the hooks gone, this would let the agent write unasked.
            Self::Allowed { list, tools } if !has_receipt => edit_json(text, |json| pull_all(json, list, tools)),
            _ => Ok(text.to_owned()),
        }
    }
}

impl Retired {
    /// Whether it has writegate's name on it, so that no receipt is needed to tell it from the person's own.
    pub fn is_plainly_ours(&self) -> bool {
        matches!(self, Self::Policy(_) | Self::CodexServer)
    }

    /// Whether the text turns off any of the agent's own write tools in this way.
    pub fn is_switch_in(&self, text: &str) -> Result<bool, String> {
        Ok(match self {
            Self::DenyEdit => permission::denies_edits_anyway(&Json::parse(text)?),
            Self::Denied { list, tools } => listed(&Json::parse(text)?, list, tools) > 0,
            Self::Policy(lines) => find_lines(text, lines).is_some(),
            Self::PolicyPath(_) | Self::CodexServer => false,
        })
    }

    pub fn entry(&self, text: &str) -> Result<Option<Entry>, String> {
        if matches!(self, Self::CodexServer) { codex::server_entry(text) } else { Ok(None) }
    }

    /// The text without this. A receipt says which of it was the person's own; with none, all of it goes.
    pub fn remove(&self, text: &str, receipt: Option<&mut Receipt>) -> Result<String, String> {
        match (self, receipt) {
            (Self::CodexServer, _) => codex::remove_server(text),
            (Self::Policy(lines), _) => Ok(without_lines(text, lines)),
            (Self::DenyEdit, Some(receipt)) => take_back_under("permission", text, receipt),
            (Self::Denied { list, .. }, Some(receipt)) => take_back_under(list[0], text, receipt),
            (Self::PolicyPath(_), Some(receipt)) => take_back_under(POLICY_PATHS[0], text, receipt),
            (Self::DenyEdit, None) => edit_json(text, |json| {
                if json.get(&["permission", "edit"]) == Some(json!("deny")) {
                    json.remove(&["permission", "edit"]);
                }
            }),
            (Self::Denied { list, tools }, None) => edit_json(text, |json| pull_all(json, list, tools)),
            (Self::PolicyPath(path), None) => edit_json(text, |json| json.pull(POLICY_PATHS, path)),
        }
    }
}

/// The text without these parts, and without whatever else the receipt says that set-up added.
pub fn remove(parts: &[Part], text: &str, receipt: Option<&Receipt>) -> Result<String, String> {
    let mut text = text.to_owned();
    // The person's own `Allowed` is no concern of a set-up that isn't there.
    let is_set_up = parts.first().is_some_and(|part| part.is_in(&text) == Ok(true));
    for part in parts {
        text = part.remove(&text, receipt.is_some() || !is_set_up)?;
    }
    let Some(receipt) = receipt else { return Ok(text) };
    for undo in receipt.undo.iter().rev() {
        text = edit_json(&text, |json| json.take_back(undo))?;
    }
    Ok(match &receipt.lines {
        Some(lines) => without_lines(&text, lines),
        None => text,
    })
}

/// Takes back the receipt's edits under one key, and strikes them off it.
fn take_back_under(key: &str, text: &str, receipt: &mut Receipt) -> Result<String, String> {
    let edits: Vec<_> = receipt.undo.extract_if(.., |undo| undo.path().first().is_some_and(|top| top == key)).collect();
    let mut text = text.to_owned();
    for undo in edits.iter().rev() {
        text = edit_json(&text, |json| json.take_back(undo))?;
    }
    Ok(text)
}

fn edit_json(text: &str, edit: impl FnOnce(&mut Json)) -> Result<String, String> {
    let mut json = Json::parse(text)?;
    edit(&mut json);
    Ok(json.text())
}

/// How many of the tools are in the list.
fn listed(json: &Json, list: &[&str], tools: &[&str]) -> usize {
    let list = json.get(list).unwrap_or_default();
    tools.iter().filter(|&&tool| list.as_array().is_some_and(|list| list.contains(&tool.into()))).count()
}

fn pull_all(json: &mut Json, list: &[&str], tools: &[&str]) {
    for tool in tools {
        json.pull(list, tool);
    }
}

/// The offset at which the text has these whole lines.
fn find_lines(text: &str, lines: &str) -> Option<usize> {
    format!("\n{text}\n").find(&format!("\n{lines}"))
}

fn without_lines(text: &str, lines: &str) -> String {
    let mut text = text.to_owned();
    if let Some(start) = find_lines(&text, lines) {
        text.replace_range(start..text.len().min(start + lines.len()), "");
    }
    text
}
