//! What stands between an agent and writegate: a script for hooks, or the plugin. Each starts writegate only in the
//! projects that are set up, so other projects never depend on the program.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use writegate_core::presence::random_id;

use super::agents::Agent;
use super::hooks::Start;
use super::machine::Machine;
use super::projects;

const PLUGIN: &str = include_str!("plugin.ts");
const PLUGIN_COMMAND: &str = "const COMMAND: string[] = ";
const PLUGIN_SET_UP: &str = "const SET_UP = ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Posix,
    PowerShell,
}

impl Shell {
    pub const NATIVE: Self = if cfg!(windows) { Self::PowerShell } else { Self::Posix };

    pub fn quote(self, word: &str) -> String {
        if self == Self::Posix {
            return shell_words::quote(word).into_owned();
        }
        // PowerShell takes curly quotes for straight ones.
        let doubled = |c| if matches!(c, '\'' | '\u{2018}'..='\u{201b}') { format!("{c}{c}") } else { format!("{c}") };
        format!("'{}'", word.chars().map(doubled).collect::<String>())
    }

    /// A command that runs the script. With the script gone, it reads its input and succeeds.
    pub fn command(self, script: &str, arguments: &str) -> String {
        let script = self.quote(script);
        match self {
            Self::Posix => format!("test -f {script} && exec /bin/sh {script} {arguments}; cat >/dev/null"),
            // Windows refuses to run a script as a file, by default.
            Self::PowerShell => format!(
                "if ([IO.File]::Exists({script})) {{ & ([scriptblock]::Create([IO.File]::ReadAllText({script}))) \
                 {arguments} }} else {{ [void][Console]::In.ReadToEnd() }}"
            ),
        }
    }
}

pub fn path(agent: Agent, machine: &Machine) -> PathBuf {
    machine.own_folder(agent).join(if cfg!(windows) { "launch.ps1" } else { "launch.sh" })
}

/// `approval` is what the hook adds to a call that it has let through, for Gemini's policy to know it by.
pub fn script(shell: Shell, agent: Agent, machine: &Machine, approval: &str) -> String {
    let template = if shell == Shell::Posix { include_str!("launch.sh") } else { include_str!("launch.ps1") };
    let values = [
        ("@PROGRAM@", machine.launch.command.clone()),
        ("@PROJECTS@", projects::path(agent, machine).to_string_lossy().into_owned()),
        ("@MARK@", projects::mark_name(agent)),
        ("@FAILED@", format!("writegate failed, so nothing was written. {}", advice(agent, machine))),
        ("@APPROVAL@", approval.to_owned()),
        ("@BOM@", "\u{feff}".to_owned()),
    ];
    let fill = |line: &str| match values.iter().find(|(name, _)| line.ends_with(name)) {
        Some((name, value)) => format!("{}{}\n", line.trim_end_matches(name), shell.quote(value)),
        None => format!("{line}\n"),
    };
    template.lines().map(fill).collect()
}

/// The approval that the agent's script has now, or else a new one.
pub fn approval(agent: Agent, machine: &Machine) -> String {
    let script = fs::read_to_string(path(agent, machine)).unwrap_or_default();
    let known =
        variable(&script, "approval").filter(|known| known.len() > 16 && known.chars().all(char::is_alphanumeric));
    known.unwrap_or_else(|| (0..4).map(|_| random_id()).collect())
}

pub fn plugin(agent: Agent, machine: &Machine) -> String {
    let command = json!([machine.launch.command, "hook", agent.to_string()]);
    let set_up = json!({
        "projects": projects::path(agent, machine).to_string_lossy(),
        "mark": projects::mark_name(agent),
        "advice": advice(agent, machine),
    });
    let fill = |line: &str| match line {
        _ if line.starts_with(PLUGIN_COMMAND) => format!("{PLUGIN_COMMAND}{command};\n"),
        _ if line.starts_with(PLUGIN_SET_UP) => format!("{PLUGIN_SET_UP}{set_up};\n"),
        _ => format!("{line}\n"),
    };
    PLUGIN.lines().map(fill).collect()
}

/// How the text starts writegate, if it is the plugin.
pub fn plugin_start(text: &str) -> Option<Start> {
    let program = program(text).filter(|_| text.contains(PLUGIN_COMMAND))?;
    Some(if text.contains(PLUGIN_SET_UP) { Start::Listed } else { Start::Direct(program) })
}

/// The copy of writegate that a script or a plugin starts.
pub fn program(text: &str) -> Option<String> {
    match text.lines().find_map(|line| line.strip_prefix(PLUGIN_COMMAND)) {
        Some(command) => serde_json::from_str::<Vec<String>>(command.trim_end_matches(';')).ok()?.into_iter().next(),
        None => variable(text, "program"),
    }
}

fn variable(script: &str, name: &str) -> Option<String> {
    let value = |prefix: String| script.lines().find_map(|line| line.strip_prefix(&prefix));
    if let Some(quoted) = value(format!("${name}='")) {
        return Some(quoted.strip_suffix('\'')?.replace("''", "'"));
    }
    shell_words::split(value(format!("{name}="))?).ok()?.pop()
}

fn advice(agent: Agent, machine: &Machine) -> String {
    format!(
        "Ask the user to run `writegate doctor`. If writegate is gone, they can install it and run `writegate setup \
         {agent}`, or turn it off by deleting {} and restarting {}.",
        machine.own_folder(agent).display(),
        agent.title()
    )
}
