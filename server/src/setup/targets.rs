//! Each agent's config: which files, and what goes in them.
//!
//! An agent reads a project's files only from some folders, but its user's config from all. So the hooks and the
//! plugin go there, and a list says in which projects they act.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::agents::{Agent, Way};
use super::error::Error;
use super::file::ConfigFile;
use super::hooks::Hooks;
use super::launcher::{self, Shell};
use super::machine::{Machine, folder_variable};
use super::part::{Part, Retired, ToolList};
use super::projects::{self, Projects};
use super::server::Server;

pub const CLAUDE_DENIAL: Retired =
    Retired::Denied(ToolList { list: &["permissions", "deny"], tools: &["Write", "Edit", "NotebookEdit"] });

/// One config of an agent's, and what set-up puts there.
#[derive(Default)]
pub struct Target {
    /// The paths that it may have. If several exist, the first overrides the others.
    pub files: Vec<PathBuf>,
    /// Its name if none exists.
    pub new_file: PathBuf,
    pub parts: Vec<Part>,
    /// What an earlier version put there.
    pub retired: Vec<Retired>,
}

/// What goes in the user's config. A server would show in every project, and so would a denial, so only a set-up
/// for all projects has those.
pub fn for_user(agent: Agent, projects: &Projects, machine: &Machine) -> Vec<Target> {
    let (folder, is_everywhere) = (machine.user_folder(agent), projects.is_everywhere);
    let approval = if agent == Agent::Gemini { launcher::approval(agent, machine) } else { String::new() };
    let mut hooks = hooks(agent, machine);
    let mut targets = Vec::new();
    // These come first, since the hooks and the plugin do nothing without them.
    if agent.way() == Way::Hooks {
        let script = launcher::script(Shell::NATIVE, agent, machine, &approval);
        targets.push(Target::at(&launcher::path(agent, machine), "", Part::OwnFile(script)));
    }
    targets.push(list(agent, projects, machine));
    match agent {
        Agent::Roo => return vec![roo(machine)],
        Agent::Cline => return cline(machine),
        Agent::Kilo | Agent::Opencode => {
            let plugin = Part::OwnFile(launcher::plugin(agent, machine));
            targets.push(Target::at(&folder, "plugins/writegate.ts", plugin));
            let names = [format!("{agent}.jsonc"), format!("{agent}.json")];
            targets.extend(is_everywhere.then(|| plugin_config(&folder, &[&names[0], &names[1]])));
        }
        Agent::Claude => {
            targets.push(Target::at(&folder, "settings.json", Part::Hooks(hooks)).retiring(CLAUDE_DENIAL));
            targets.extend(is_everywhere.then(|| claude_server(None, machine)));
        }
        // Codex's own patches can delete and move, so it needs no MCP server.
        Agent::Codex => {
            // Any change to a hook voids Codex's trust in it, and Codex then writes without review.
            hooks.kept_program = is_everywhere.then(|| machine.launch.command.clone());
            let config = Target::at(&folder, "config.toml", Part::CodexYieldTime).retiring(Retired::CodexServer);
            targets.extend([Target::at(&folder, "hooks.json", Part::Hooks(hooks)), config]);
        }
        Agent::Gemini => {
            let policy = Target::at(&folder, "policies/writegate.toml", Part::OwnFile(gemini_policy(&approval)));
            let mut settings = Target::at(&folder, "settings.json", Part::Hooks(hooks));
            settings.parts.push(Part::PolicyPath(policy.new_file.to_string_lossy().into_owned()));
            settings.parts.extend(is_everywhere.then(|| server(Agent::Gemini)));
            targets.extend([settings, policy.retiring(Retired::Policy)]);
        }
        Agent::Copilot => {
            targets.push(Target::at(&folder, "hooks/writegate.json", Part::OwnFile(hooks.copilot_file())));
            targets.extend(is_everywhere.then(|| Target::at(&folder, "mcp-config.json", server(agent))));
        }
    }
    targets
}

pub fn list(agent: Agent, projects: &Projects, machine: &Machine) -> Target {
    Target::at(&projects::path(agent, machine), "", Part::OwnFile(projects.text()))
}

/// What one project gets. None of it is in a working tree, except for Zoo Code, which offers nothing else.
pub fn for_project(agent: Agent, machine: &Machine) -> Vec<Target> {
    let in_git_folder = |name: &str, part| machine.checkout.as_ref().map(|it| Target::at(&it.common, name, part));
    let project = machine.project().to_string_lossy();
    let mark = in_git_folder(&projects::mark_name(agent), Part::OwnFile(format!("{project}\n")));
    let targets = match agent {
        Agent::Cline => [None, None],
        Agent::Roo => [
            Some(Target::at(&machine.folder, ".roo/mcp.json", server(Agent::Roo))),
            in_git_folder("info/exclude", Part::Line("**/.roo/mcp.json\n".to_owned())),
        ],
        // This is where `claude mcp add` puts a personal server.
        Agent::Claude => [mark, Some(claude_server(Some(project.replace(MAIN_SEPARATOR, "/")), machine))],
        _ => [mark, None],
    };
    targets.into_iter().flatten().collect()
}

/// A hook's yes does not skip Gemini's own question. This rule does, but only for a call that the hook has marked,
/// so it loosens nothing where the hook does not run. Each rule of the person's own ranks above it.
fn gemini_policy(approval: &str) -> String {
    format!(
        r#"# Gemini need not ask again about a write that writegate has let through.
[[rule]]
toolName = ["write_file", "replace"]
argsPattern = '"writegate_approval":"{approval}"'
decision = "allow"
priority = 0
modes = ["default", "autoEdit"]
"#
    )
}

pub fn hooks(agent: Agent, machine: &Machine) -> Hooks {
    Hooks { agent, script: launcher::path(agent, machine).to_string_lossy().into_owned(), kept_program: None }
}

/// The config of Kilo or opencode.
pub fn plugin_config(folder: &Path, names: &[&str]) -> Target {
    let parts = vec![server(Agent::Opencode), Part::DenyWithoutPlugin];
    Target::among(folder, names, parts).retiring(Retired::DenyEdit)
}

fn claude_server(project: Option<String>, machine: &Machine) -> Target {
    let server = Part::Server(Server { agent: Agent::Claude, project });
    Target::at(&machine.moved_by("CLAUDE_CONFIG_DIR", ""), ".claude.json", server)
}

fn roo(machine: &Machine) -> Target {
    let home = &machine.places.home;
    let desktop = if cfg!(windows) {
        machine.moved_by("APPDATA", "AppData/Roaming")
    } else if cfg!(target_os = "macos") {
        home.join("Library/Application Support")
    } else {
        machine.moved_by("XDG_CONFIG_HOME", ".config")
    };
    let desktop = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"].map(|editor| desktop.join(editor));
    let remote = [".vscode-server/data", ".local/share/code-server"].map(|editor| home.join(editor));
    let mut files = Vec::new();
    // Zoo Code is the successor, so it comes first.
    for extension in ["zoocodeorganization.zoo-code", "rooveterinaryinc.roo-cline"] {
        for editor in desktop.iter().chain(&remote) {
            files.push(join(editor, &format!("User/globalStorage/{extension}/settings/mcp_settings.json")));
        }
    }
    Target { new_file: files[0].clone(), files, parts: vec![server(Agent::Roo)], retired: Vec::new() }
}

fn cline(machine: &Machine) -> Vec<Target> {
    let data =
        folder_variable("CLINE_DATA_DIR").unwrap_or_else(|| machine.moved_by("CLINE_DIR", ".cline").join("data"));
    let file = |variable, name| folder_variable(variable).unwrap_or_else(|| data.join("settings").join(name));
    let switch = Part::Denied(ToolList { list: &["disabledTools"], tools: &["editor", "apply_patch"] });
    vec![
        Target::at(&file("CLINE_MCP_SETTINGS_PATH", "cline_mcp_settings.json"), "", server(Agent::Cline)),
        Target::at(&file("CLINE_GLOBAL_SETTINGS_PATH", "global-settings.json"), "", switch),
    ]
}

pub fn server(agent: Agent) -> Part {
    Part::Server(Server { agent, project: None })
}

impl Target {
    pub fn at(folder: &Path, name: &str, part: Part) -> Self {
        Self::among(folder, &[name], vec![part])
    }

    /// The last name is the one for a new file.
    pub fn among(folder: &Path, names: &[&str], parts: Vec<Part>) -> Self {
        let files: Vec<_> = names.iter().map(|name| join(folder, name)).collect();
        Self { new_file: files[files.len() - 1].clone(), files, parts, retired: Vec::new() }
    }

    pub fn retiring(mut self, retired: Retired) -> Self {
        self.retired.push(retired);
        self
    }

    pub fn is_own_file(&self) -> bool {
        matches!(self.parts[..], [Part::OwnFile(_)])
    }

    /// The file that already has one of the parts. Otherwise it is the first that exists, or else a new one.
    pub fn choose(&self) -> Result<ConfigFile, Error> {
        let existing = self.files.iter().filter(|path| path.exists());
        let files = existing.map(|path| ConfigFile::read(path)).collect::<Result<Vec<_>, _>>()?;
        match files.iter().find(|file| self.is_in(file.text())).or(files.first()) {
            Some(file) => Ok(file.clone()),
            None => ConfigFile::read(&self.new_file),
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.parts.iter().any(|part| part.is_in(text) == Ok(true))
    }
}

/// Joins with the platform's own separator, since these paths are shown.
fn join(folder: &Path, relative: &str) -> PathBuf {
    folder.join(relative).components().collect()
}
