//! The kinds of thing that set-up puts in a config: how to add each to a text, find it, and take it out.

use serde_json::{Value, json};

use super::json::Json;
use super::machine::{Launch, PASSED_ON};
use super::receipt::Receipt;
use super::{SERVER, toml};

const POLICY_PATHS: &[&str] = &["policyPaths"];

#[derive(Clone, Debug)]
pub enum Part {
    /// The server's entry, at this path of keys in a JSON file.
    Server {
        path: Vec<String>,
        dialect: Dialect,
    },
    TomlServer,
    /// `permission.edit = "deny"`, in Kilo and opencode.
    DenyEdit,
    /// The agent's write tools, in a JSON list of tools that it may not use.
    Deny {
        list: &'static [&'static str],
        tools: &'static [&'static str],
    },
    /// Lines of TOML that deny the agent's write tools.
    DenyPolicy(&'static str),
    /// The policy's path in Gemini's `policyPaths`, which, unless empty, takes the place of its own policy folder.
    PolicyPath(String),
    /// A line of plain text.
    Line(&'static str),
}

/// How a JSON config describes a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `command`, `args` and `env`.
    Common,
    /// `type`, `command` with its arguments, and `environment`.
    Opencode,
}

/// The server as a config describes it.
pub struct Entry {
    pub launch: Launch,
    pub is_enabled: bool,
}

impl Part {
    pub fn server(servers: &[&str], dialect: Dialect) -> Self {
        Self::Server { path: servers.iter().chain(&[SERVER]).map(|&key| key.to_owned()).collect(), dialect }
    }

    /// Whether the agent's own write tools are off only with this.
    pub fn is_switch(&self) -> bool {
        matches!(self, Self::DenyEdit | Self::Deny { .. } | Self::DenyPolicy(_) | Self::PolicyPath(_))
    }

    /// The text with this part in it. What `remove` will need goes on the receipt.
    pub fn add(&self, text: &str, launch: &Launch, receipt: &mut Receipt) -> Result<String, String> {
        let mut edit_json = |edit: &dyn Fn(&mut Json) -> Result<(), String>| {
            let mut json = Json::parse(text)?;
            edit(&mut json)?;
            receipt.undo.append(&mut json.undo);
            Ok(json.text())
        };
        match self {
            Self::Server { path, dialect } => edit_json(&|json| register(json, &keys(path), *dialect, launch)),
            Self::TomlServer => toml::register(text, launch),
            Self::DenyEdit => edit_json(&deny_edit),
            Self::Deny { list, tools } => edit_json(&|json| tools.iter().try_for_each(|tool| json.push(list, tool))),
            Self::DenyPolicy(_) | Self::PolicyPath(_) | Self::Line(_) if self.is_in(text)? => Ok(text.to_owned()),
            Self::PolicyPath(path) => edit_json(&|json| json.push(POLICY_PATHS, path)),
            Self::DenyPolicy(lines) | Self::Line(lines) => {
                receipt.lines = Some((*lines).to_owned());
                let line_end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
                Ok(format!("{text}{line_end}{lines}"))
            }
        }
    }

    pub fn is_in(&self, text: &str) -> Result<bool, String> {
        Ok(match self {
            Self::Server { .. } | Self::TomlServer => self.entry(text)?.is_some(),
            Self::DenyEdit => edit_rule(&Json::parse(text)?, &[]) == Some(json!("deny")),
            Self::Deny { list, tools } => {
                let denied = Json::parse(text)?.get(list).unwrap_or_default();
                tools.iter().all(|&tool| denied.as_array().is_some_and(|denied| denied.contains(&tool.into())))
            }
            Self::DenyPolicy(lines) => toml::parse(text).map(|_| find_lines(text, lines).is_some())?,
            Self::PolicyPath(path) => {
                let listed = Json::parse(text)?.get(POLICY_PATHS).unwrap_or_default();
                listed.as_array().is_none_or(|listed| listed.is_empty() || listed.contains(&json!(path)))
            }
            Self::Line(line) => find_lines(text, line).is_some(),
        })
    }

    pub fn entry(&self, text: &str) -> Result<Option<Entry>, String> {
        let (entry, dialect) = match self {
            Self::Server { path, dialect } => (Json::parse(text)?.get(&keys(path)), *dialect),
            Self::TomlServer => (toml::entry(text)?, Dialect::Common),
            _ => return Ok(None),
        };
        Ok(entry.map(|entry| {
            let command = entry["command"].get(0).unwrap_or(&entry["command"]).as_str().unwrap_or_default().to_owned();
            let variable = |name| Some((name, entry[dialect.env_key()][name].as_str()?.to_owned()));
            Entry {
                launch: Launch { command, env: PASSED_ON.into_iter().filter_map(variable).collect() },
                is_enabled: entry["enabled"] != false && entry["disabled"] != true,
            }
        }))
    }
}

impl Dialect {
    fn env_key(self) -> &'static str {
        match self {
            Self::Common => "env",
            Self::Opencode => "environment",
        }
    }
}

/// The text without the server, and without whatever else the receipt says that set-up added.
pub fn remove(parts: &[Part], text: &str, receipt: &Receipt) -> Result<String, String> {
    let mut text = text.to_owned();
    for part in parts {
        match part {
            Part::Server { path, .. } => {
                let mut json = Json::parse(&text)?;
                json.remove(&keys(path));
                text = json.text();
            }
            Part::TomlServer => text = toml::unregister(&text)?,
            _ => {}
        }
    }
    for undo in receipt.undo.iter().rev() {
        let mut json = Json::parse(&text)?;
        json.take_back(undo);
        text = json.text();
    }
    if let Some(lines) = &receipt.lines
        && let Some(start) = find_lines(&text, lines)
    {
        text.replace_range(start..text.len().min(start + lines.len()), "");
    }
    Ok(text)
}

/// Sets only the fields that start the server, so that the person's others, such as a time-out, stay.
fn register(json: &mut Json, entry: &[&str], dialect: Dialect, launch: &Launch) -> Result<(), String> {
    let field = |key| [entry, &[key]].concat();
    // The person may have added options after `mcp`.
    let arguments = |key, skip| {
        let old = json.get(&field(key)).and_then(|list| Some(list.as_array()?.get(skip..)?.to_vec()));
        old.filter(|old| old.first() == Some(&json!("mcp"))).unwrap_or_else(|| vec![json!("mcp")])
    };
    let fields = match dialect {
        Dialect::Common => [("command", json!(launch.command)), ("args", arguments("args", 0).into())],
        Dialect::Opencode => {
            let command = [vec![json!(launch.command)], arguments("command", 1)].concat();
            [("type", json!("local")), ("command", command.into())]
        }
    };
    for (key, value) in fields {
        json.set(&field(key), value)?;
    }
    for (key, off) in [("enabled", false), ("disabled", true)] {
        if json.get(&field(key)) == Some(off.into()) {
            json.remove(&field(key));
        }
    }
    for name in PASSED_ON {
        let variable = [entry, &[dialect.env_key(), name]].concat();
        match launch.variable(name) {
            Some(folder) => json.set(&variable, folder.into())?,
            None => json.remove(&variable),
        }
    }
    Ok(())
}

fn deny_edit(json: &mut Json) -> Result<(), String> {
    if edit_rule(json, &[]) == Some(json!("deny")) {
        return Ok(());
    }
    if let Some(for_all @ Value::String(_)) = json.get(&["permission"]) {
        json.set(&["permission"], json!({ "*": for_all }))?;
    }
    json.set(&["permission", "edit"], json!("deny"))?;
    if edit_rule(json, &[]) != Some(json!("deny")) {
        json.move_last(&["permission", "edit"]);
    }
    Ok(())
}

/// The rule that decides on Kilo's or opencode's own writes, under these keys: the last one that matches `edit`.
pub fn edit_rule(json: &Json, under: &[&str]) -> Option<Value> {
    let rules = [under, &["permission"]].concat();
    let matches = |key: &String| globset::Glob::new(key).is_ok_and(|glob| glob.compile_matcher().is_match("edit"));
    match json.keys(&rules).into_iter().rfind(matches) {
        Some(key) => json.get(&[rules.as_slice(), &[&key]].concat()),
        None => json.get(&rules).filter(Value::is_string),
    }
}

fn keys(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}

/// The offset at which the text has these whole lines.
fn find_lines(text: &str, lines: &str) -> Option<usize> {
    format!("\n{text}\n").find(&format!("\n{lines}"))
}
