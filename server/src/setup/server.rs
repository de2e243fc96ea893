//! The MCP server's entry in an agent's JSON config.

use serde_json::{Value, json};

use super::agents::{Agent, Way};
use super::json::Json;
use super::machine::{Launch, PASSED_ON};

/// The server's name in every agent's config.
pub const NAME: &str = "writegate";
/// What an agent whose own tools are gated still lacks: deleting and moving.
const LACKING_TOOLS: &str = "change_files";
const DAY: u64 = 24 * 60 * 60;
/// The default of Cline and Zoo Code, which they write into an entry themselves, and the most that they accept.
const DEFAULT_SECONDS: u64 = 60;
const MAX_SECONDS: u64 = 3600;

#[derive(Clone, Debug)]
pub struct Server {
    pub agent: Agent,
    /// Claude Code keeps a project's servers in the user's file, under this key.
    pub project: Option<String>,
}

/// The server as a config describes it.
pub struct ServerEntry {
    pub launch: Launch,
    pub is_enabled: bool,
}

impl Server {
    /// The keys that lead to the entry.
    pub fn path(&self) -> Vec<&str> {
        match &self.project {
            Some(project) => vec!["projects", project, "mcpServers", NAME],
            None if self.agent.way() == Way::Plugin => vec!["mcp", NAME],
            None => vec!["mcpServers", NAME],
        }
    }

    pub fn entry(&self, json: &Json) -> Option<ServerEntry> {
        Some(ServerEntry::read(&json.get(&self.path())?, self.env_key()))
    }

    /// Sets only the fields that start the server, so that the person's others stay.
    pub fn register(&self, json: &mut Json, launch: &Launch) -> Result<(), String> {
        let entry = self.path();
        let field = |key| [entry.as_slice(), &[key]].concat();
        let old = json.get(&entry).unwrap_or_default();
        let (timeout, wait) = self.timeout(old["timeout"].as_u64());
        let arguments = self.arguments(&old, wait);
        if self.agent.way() == Way::Plugin {
            json.set(&field("type"), json!("local"))?;
            json.set(&field("command"), [vec![launch.command.clone()], arguments].concat().into())?;
        } else {
            json.set(&field("command"), self.spell(&launch.command, cfg!(windows)).into())?;
            json.set(&field("args"), arguments.into())?;
        }
        if self.agent == Agent::Copilot && old["tools"].is_null() {
            json.set(&field("tools"), json!(["*"]))?;
        }
        if let Some(timeout) = timeout {
            json.set(&field("timeout"), timeout.into())?;
        }
        for (key, off) in [("enabled", false), ("disabled", true)] {
            if old[key] == off {
                json.remove(&field(key));
            }
        }
        for name in PASSED_ON {
            let variable = [entry.as_slice(), &[self.env_key(), name]].concat();
            match launch.env.get(name) {
                Some(folder) => json.set(&variable, json!(folder))?,
                None => json.remove(&variable),
            }
        }
        Ok(())
    }

    /// The person may have added options after `mcp`, or given these two values of their own.
    fn arguments(&self, old: &Value, wait: u64) -> Vec<String> {
        let (key, skip) = if self.agent.way() == Way::Plugin { ("command", 1) } else { ("args", 0) };
        let mut arguments: Vec<String> = serde_json::from_value(old[key].clone()).unwrap_or_default();
        arguments.drain(..skip.min(arguments.len()));
        if arguments.first().is_none_or(|first| first != "mcp") {
            arguments = vec!["mcp".to_owned()];
        }
        let tools = (self.agent.way() != Way::Mcp).then(|| ("--tools", LACKING_TOOLS.to_owned()));
        for (option, value) in tools.into_iter().chain([("--timeout", wait.to_string())]) {
            if !arguments.iter().any(|argument| argument.split('=').next() == Some(option)) {
                arguments.extend([option.to_owned(), value]);
            }
        }
        arguments
    }

    fn env_key(&self) -> &'static str {
        if self.agent.way() == Way::Plugin { "environment" } else { "env" }
    }

    /// The entry's `timeout` in the agent's own unit, and the seconds that the server may then wait. A time-out
    /// that the person has chosen stays.
    fn timeout(&self, old: Option<u64>) -> (Option<u64>, u64) {
        let (per_second, longest) = match self.agent {
            Agent::Gemini | Agent::Copilot => (1000, DAY),
            Agent::Roo | Agent::Cline => (1, MAX_SECONDS),
            // The server's progress messages keep the others waiting.
            _ => return (None, DAY),
        };
        let timeout = old.filter(|&old| old != DEFAULT_SECONDS).unwrap_or(longest * per_second);
        let seconds = timeout / per_second;
        (Some(timeout), (seconds - seconds.div_ceil(4).min(60)).max(1))
    }

    /// Cline on Windows hands the command to `cmd.exe` as it is.
    pub fn spell(&self, command: &str, is_windows: bool) -> String {
        let needs_quotes = command.contains([' ', '&', '(', ')', '^', ',', ';', '=']);
        if self.agent == Agent::Cline && is_windows && needs_quotes {
            format!("\"{command}\"")
        } else {
            command.to_owned()
        }
    }
}

impl ServerEntry {
    pub fn read(entry: &Value, env_key: &str) -> Self {
        let command = entry["command"].get(0).unwrap_or(&entry["command"]).as_str().unwrap_or_default();
        let variable = |name| Some((name, entry[env_key][name].as_str()?.to_owned()));
        let env = PASSED_ON.into_iter().filter_map(variable).collect();
        Self {
            launch: Launch { command: command.trim_matches('"').to_owned(), env },
            is_enabled: entry["enabled"] != false && entry["disabled"] != true,
        }
    }
}
