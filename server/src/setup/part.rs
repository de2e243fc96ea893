//! The kinds of thing that set-up puts in a config: how to add each to a text, find it, and take it out.

use serde_json::json;

use super::hooks::{self, Hooks};
use super::json::Json;
use super::machine::Launch;
use super::receipt::Receipt;
use super::server::Server;
use super::{codex, permission};

const POLICY_PATHS: &[&str] = &["policyPaths"];

/// An agent's write tools, and the keys that lead to a JSON list of tools.
#[derive(Clone, Debug)]
pub struct ToolList {
    pub list: &'static [&'static str],
    pub tools: &'static [&'static str],
}

#[derive(Clone, Debug)]
pub enum Part {
    Server(Server),
    Hooks(Hooks),
    /// The whole text of a file that is writegate's alone.
    OwnFile(String),
    DenyWithoutPlugin,
    CodexYieldTime,
    /// The agent's write tools, in a JSON list of tools that it may not use.
    Denied(ToolList),
    /// A policy's path, for a Gemini that has been told where its policies are.
    PolicyPath(String),
    /// A line of plain text.
    Line(String),
}

/// What an earlier version added, and this one only takes out.
#[derive(Clone, Debug)]
pub enum Retired {
    /// `permission.edit = "deny"`, in Kilo and opencode.
    DenyEdit,
    /// The agent's write tools, in a JSON list of tools that it may not use.
    Denied(ToolList),
    /// The same in a list of tools that it need not ask about.
    Allowed(ToolList),
    /// A policy of writegate's own that denies Gemini's write tools.
    Policy,
    CodexServer,
}

impl ToolList {
    /// How many of the tools are in the list.
    fn count_in(&self, json: &Json) -> usize {
        self.tools.iter().filter_map(|tool| json.position(self.list, tool)).count()
    }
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
            Self::Hooks(hooks) => edit(&|json| hooks.add(json)),
            Self::OwnFile(whole) => Ok(whole.clone()),
            Self::DenyWithoutPlugin => edit(&permission::add),
            Self::CodexYieldTime => codex::add_yield_time(text),
            Self::Denied(denied) => edit(&|json| denied.tools.iter().try_for_each(|tool| json.push(denied.list, tool))),
            Self::PolicyPath(path) if Json::parse(text)?.get(&[POLICY_PATHS[0], "0"]).is_some() => {
                edit(&|json| json.push(POLICY_PATHS, path))
            }
            Self::Line(line) if !self.is_in(text)? => {
                receipt.lines = Some(line.clone());
                let line_end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
                Ok(format!("{text}{line_end}{line}"))
            }
            Self::PolicyPath(_) | Self::Line(_) => Ok(text.to_owned()),
        }
    }

    pub fn is_in(&self, text: &str) -> Result<bool, String> {
        Ok(match self {
            Self::Server(server) => server.entry(&Json::parse(text)?).is_some(),
            Self::Hooks(_) => !hooks::find(&Json::parse(text)?).is_empty(),
            Self::OwnFile(_) => !text.is_empty(),
            Self::DenyWithoutPlugin => Json::parse(text)?.get(permission::RULE).is_some(),
            Self::CodexYieldTime => codex::has_yield_time(text)?,
            Self::Denied(denied) => denied.count_in(&Json::parse(text)?) == denied.tools.len(),
            Self::PolicyPath(path) => Json::parse(text)?.position(POLICY_PATHS, path).is_some(),
            Self::Line(line) => find_lines(text, line).is_some(),
        })
    }

    /// The text without what is plainly set-up's. The rest is left to the receipt.
    fn remove(&self, text: &str) -> Result<String, String> {
        match self {
            Self::Server(server) => edit_json(text, |json| json.remove(&server.path())),
            Self::Hooks(_) => edit_json(text, hooks::remove),
            Self::OwnFile(_) => Ok(String::new()),
            Self::DenyWithoutPlugin => edit_json(text, |json| json.remove(permission::RULE)),
            Self::CodexYieldTime => codex::remove_yield_time(text),
            Self::PolicyPath(path) => edit_json(text, |json| json.pull(POLICY_PATHS, path)),
            Self::Denied(_) | Self::Line(_) => Ok(text.to_owned()),
        }
    }
}

impl Retired {
    /// Whether the text turns off any of the agent's own write tools in this way.
    pub fn is_switch_in(&self, text: &str) -> Result<bool, String> {
        Ok(match self {
            Self::DenyEdit => permission::denies_edits_anyway(&Json::parse(text)?),
            Self::Denied(denied) => denied.count_in(&Json::parse(text)?) > 0,
            Self::Policy => find_lines(text, "decision = \"deny\"\n").is_some(),
            Self::Allowed(_) | Self::CodexServer => false,
        })
    }

    /// The text without this, whoever put it there.
    pub fn remove(&self, text: &str) -> Result<String, String> {
        match self {
            Self::CodexServer => codex::remove_server(text),
            Self::Policy => Ok(String::new()),
            Self::DenyEdit => edit_json(text, |json| {
                if json.get(&["permission", "edit"]) == Some(json!("deny")) {
                    json.remove(&["permission", "edit"]);
                }
            }),
            Self::Denied(ToolList { list, tools }) | Self::Allowed(ToolList { list, tools }) => {
                edit_json(text, |json| tools.iter().for_each(|tool| json.pull(list, tool)))
            }
        }
    }
}

/// The text without these parts, and without whatever else the receipt says that set-up added.
pub fn remove(parts: &[Part], text: &str, receipt: Option<&Receipt>) -> Result<String, String> {
    let mut text = text.to_owned();
    for part in parts {
        text = part.remove(&text)?;
    }
    let Some(receipt) = receipt else { return Ok(text) };
    for undo in receipt.undo.iter().rev() {
        text = edit_json(&text, |json| json.take_back(undo))?;
    }
    if let Some((start, lines)) = receipt.lines.as_ref().and_then(|lines| Some((find_lines(&text, lines)?, lines))) {
        text.replace_range(start..text.len().min(start + lines.len()), "");
    }
    Ok(text)
}

fn edit_json(text: &str, edit: impl FnOnce(&mut Json)) -> Result<String, String> {
    let mut json = Json::parse(text)?;
    edit(&mut json);
    Ok(json.text())
}

/// The offset at which the text has these whole lines.
fn find_lines(text: &str, lines: &str) -> Option<usize> {
    format!("\n{text}\n").find(&format!("\n{lines}"))
}
