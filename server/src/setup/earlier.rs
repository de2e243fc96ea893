//! The files in a project that versions 0.1 and 0.2 wrote. They keep working, until `setup` takes them out.

use std::fs;
use std::path::Path;

use super::agents::Agent;
use super::machine::Machine;
use super::part::{Part, Retired, ToolList};
use super::targets::{CLAUDE_DENIAL, Target, hooks, plugin_config, server};

const KILO_CONFIGS: &[&str] =
    &[".kilo/kilo.json", ".kilo/kilo.jsonc", ".kilocode/kilo.json", ".kilocode/kilo.jsonc", "kilo.jsonc", "kilo.json"];
const OPENCODE_CONFIGS: &[&str] =
    &[".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.jsonc", "opencode.json"];
const GEMINI_TOOLS: &[&str] = &["write_file", "replace"];

/// What an earlier `setup` wrote if it was run in the machine's folder.
pub fn targets(agent: Agent, machine: &Machine) -> Vec<Target> {
    let (folder, hooks, own_file) = (&machine.folder, Part::Hooks(hooks(agent, machine)), Part::OwnFile(String::new()));
    let mut targets = match agent {
        Agent::Kilo | Agent::Opencode => vec![
            Target::at(folder, &format!(".{agent}/plugins/writegate.ts"), own_file),
            plugin_config(folder, if agent == Agent::Kilo { KILO_CONFIGS } else { OPENCODE_CONFIGS }),
        ],
        Agent::Claude => vec![Target::at(folder, ".claude/settings.local.json", hooks).retiring(CLAUDE_DENIAL)],
        Agent::Codex => vec![
            Target::at(folder, ".codex/hooks.json", hooks),
            Target::at(folder, ".codex/config.toml", Part::CodexYieldTime).retiring(Retired::CodexServer),
        ],
        Agent::Gemini => vec![
            Target::among(folder, &[".gemini/settings.json"], vec![hooks, server(agent)])
                .retiring(Retired::Allowed(ToolList { list: &["tools", "allowed"], tools: GEMINI_TOOLS }))
                .retiring(Retired::Denied(ToolList { list: &["tools", "exclude"], tools: GEMINI_TOOLS })),
        ],
        Agent::Copilot => vec![
            Target::at(machine.top(), ".github/hooks/writegate.json", own_file),
            Target::at(machine.top(), ".github/mcp.json", server(agent)),
        ],
        Agent::Roo | Agent::Cline => Vec::new(),
    };
    // A variable may have moved the user's config into the project.
    targets.retain(|target| !target.new_file.starts_with(machine.user_folder(agent)) || agent == Agent::Claude);
    targets
}

/// Whether any of the files mentions writegate. If none does, they are left alone, even if they are broken.
pub fn has_trace(targets: &[Target]) -> bool {
    let has_trace = |text: String| text.contains("writegate") || text.contains(r#""***""#);
    targets.iter().flat_map(|target| &target.files).any(|file| fs::read_to_string(file).is_ok_and(has_trace))
}

/// The folders whose files the agent reads when it is started in the machine's folder, the innermost first.
pub fn folders_read(agent: Agent, machine: &Machine) -> Vec<&Path> {
    let checkout = machine.checkout.as_ref();
    let folders = match agent {
        Agent::Gemini | Agent::Copilot => vec![machine.folder.as_path()],
        // Claude Code also reads the main checkout's files, except on Windows and where another user owns it.
        Agent::Claude => {
            let main = machine.project();
            let is_read = main.join(".git").exists() && main != machine.folder && is_own(main);
            [machine.folder.as_path()].into_iter().chain(is_read.then_some(main)).collect()
        }
        // Codex never takes hooks from a worktree.
        Agent::Codex if checkout.is_some_and(|checkout| checkout.is_linked()) => Vec::new(),
        Agent::Codex if checkout.is_none() => vec![machine.folder.as_path()],
        _ => machine.enclosing().collect(),
    };
    if machine.has_project() { folders } else { Vec::new() }
}

fn is_own(folder: &Path) -> bool {
    cfg!(unix) && writegate_core::places::own_folder(folder).is_ok()
}
