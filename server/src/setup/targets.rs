//! Each agent's config: which files, and what goes in them. `docs/agents.md` says how each was checked.

use std::path::{Path, PathBuf};

use super::agents::{Agent, Scope};
use super::error::Error;
use super::file::ConfigFile;
use super::machine::{Machine, folder_variable};
use super::part::{Part, Retired};
use super::server::{Dialect, Server};

const GEMINI_TOOLS: &[&str] = &["write_file", "replace"];
const GEMINI_POLICY: &str = r#"# Sends Gemini's writes through writegate.
[[rule]]
toolName = ["write_file", "replace"]
decision = "deny"
priority = 999
"#;

/// One config of an agent's, and what set-up puts there.
pub struct Target {
    /// The names that it may have. Where several exist, the first has the last word.
    pub files: Vec<PathBuf>,
    /// Its name if none exists.
    pub new_file: PathBuf,
    /// Other agents' files that this one reads too, after `new_file`. They are never edited.
    pub borrowed: Vec<PathBuf>,
    pub parts: Vec<Part>,
    /// What version 0.1 put there, and an upgrade takes out.
    pub retired: Vec<Retired>,
}

/// The hooks or the plugin come before whatever lets the agent use its own tools.
pub fn targets(agent: Agent, scope: Scope, machine: &Machine) -> Vec<Target> {
    match (agent, scope) {
        (Agent::Kilo | Agent::Opencode, _) => kilo_or_opencode(agent, scope, machine),
        (Agent::Claude, _) => claude(scope, machine),
        (Agent::Gemini, _) => gemini(scope, machine),
        (Agent::Codex, _) => codex(scope, machine),
        (Agent::Copilot, _) => copilot(scope, machine),
        (Agent::Roo, _) => roo(scope, machine),
        (Agent::Cline, Scope::Project) => Vec::new(),
        (Agent::Cline, Scope::User) => cline(machine),
    }
}

/// Names one set-up among all those on this machine.
pub fn receipt_key(agent: Agent, scope: Scope, machine: &Machine) -> String {
    match scope {
        Scope::User => agent.to_string(),
        Scope::Project if agent == Agent::Claude => format!("{agent} in {}", machine.main_checkout().display()),
        Scope::Project => format!("{agent} in {}", machine.project.display()),
    }
}

fn kilo_or_opencode(agent: Agent, scope: Scope, machine: &Machine) -> Vec<Target> {
    let user = machine.folder("XDG_CONFIG_HOME", ".config").join(agent.to_string());
    let (folder, plugin) = match scope {
        Scope::Project => (&machine.project, format!(".{agent}/plugins/writegate.ts")),
        Scope::User => (&user, "plugins/writegate.ts".to_owned()),
    };
    let names: &[_] = match (agent, scope) {
        (Agent::Kilo, Scope::Project) => &[
            ".kilo/kilo.json",
            ".kilo/kilo.jsonc",
            ".kilocode/kilo.json",
            ".kilocode/kilo.jsonc",
            "kilo.jsonc",
            "kilo.json",
        ],
        (Agent::Kilo, Scope::User) => &["kilo.jsonc", "kilo.json"],
        (_, Scope::Project) => {
            &[".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.jsonc", "opencode.json"]
        }
        (_, Scope::User) => &["opencode.jsonc", "opencode.json"],
    };
    let mut config = Target::among(folder, names, vec![server(&["mcp"], Dialect::Opencode), Part::DenyWithoutPlugin]);
    config.retired.push(Retired::DenyEdit);
    if agent == Agent::Kilo {
        config.borrowed = vec![folder.join("opencode.jsonc"), folder.join("opencode.json")];
    }
    let mut targets = vec![Target::at(folder, &plugin, Part::Plugin(agent)), config];
    targets.extend(hidden_from_git(scope, &format!("**/{plugin}"), machine));
    targets
}

/// A project's `.mcp.json` is shared, so the server goes where `claude mcp add` puts a personal one: in the user's
/// own file, under the repository's main checkout.
fn claude(scope: Scope, machine: &Machine) -> Vec<Target> {
    const PERSONAL: &str = ".claude/settings.local.json";
    let root = machine.main_checkout();
    let key = root.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let hooks = Part::Hooks(Agent::Claude);
    let (mut settings, servers) = match scope {
        Scope::Project => (Target::at(&root, PERSONAL, hooks), vec!["projects", &key, "mcpServers"]),
        Scope::User => {
            (Target::at(&machine.folder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json", hooks), vec!["mcpServers"])
        }
    };
    settings
        .retired
        .push(Retired::Denied { list: &["permissions", "deny"], tools: &["Write", "Edit", "NotebookEdit"] });
    let state = Target::at(&machine.folder("CLAUDE_CONFIG_DIR", ""), ".claude.json", server(&servers, Dialect::Claude));
    let mut targets = vec![settings, state];
    // Claude Code hides that file from git only if it made the file itself.
    targets.extend(hidden_from_git(scope, PERSONAL, machine));
    targets
}

/// A hook's yes does not skip Gemini's own question, but `tools.allowed` does. It is set only for a project: in a
/// folder that is not trusted, Gemini would obey the user's `tools.allowed` and run none of the user's hooks.
fn gemini(scope: Scope, machine: &Machine) -> Vec<Target> {
    let folder = gemini_folder(scope, machine);
    let parts = vec![Part::Hooks(Agent::Gemini), server(&["mcpServers"], Dialect::Gemini)];
    let mut settings = Target::among(&folder, &["settings.json"], parts);
    if scope == Scope::Project {
        settings.parts.push(Part::Allowed { list: &["tools", "allowed"], tools: GEMINI_TOOLS });
        settings.retired.push(Retired::Denied { list: &["tools", "exclude"], tools: GEMINI_TOOLS });
        return vec![settings];
    }
    let mut policy = Target::among(&folder, &["policies/writegate.toml"], Vec::new());
    policy.retired.push(Retired::Policy(GEMINI_POLICY));
    settings.retired.push(Retired::PolicyPath(policy.new_file.to_string_lossy().into_owned()));
    vec![settings, policy]
}

pub fn gemini_folder(scope: Scope, machine: &Machine) -> PathBuf {
    match scope {
        Scope::Project => machine.project.join(".gemini"),
        Scope::User => machine.folder("GEMINI_CLI_HOME", "").join(".gemini"),
    }
}

/// Codex's own patches delete and move, so it needs no server.
fn codex(scope: Scope, machine: &Machine) -> Vec<Target> {
    let folder = codex_folder(scope, machine);
    let mut config = Target::at(&folder, "config.toml", Part::CodexPatience);
    config.retired.push(Retired::CodexServer);
    vec![Target::at(&folder, "hooks.json", Part::Hooks(Agent::Codex)), config]
}

pub fn codex_folder(scope: Scope, machine: &Machine) -> PathBuf {
    match scope {
        Scope::Project => machine.project.join(".codex"),
        Scope::User => machine.folder("CODEX_HOME", ".codex"),
    }
}

fn copilot(scope: Scope, machine: &Machine) -> Vec<Target> {
    let (folder, servers) = match scope {
        Scope::Project => (machine.checkout().join(".github"), "mcp.json"),
        Scope::User => (machine.folder("COPILOT_HOME", ".copilot"), "mcp-config.json"),
    };
    let mut targets = vec![
        Target::at(&folder, "hooks/writegate.json", Part::CopilotHooks),
        Target::at(&folder, servers, server(&["mcpServers"], Dialect::Copilot)),
    ];
    targets.extend(hidden_from_git(scope, ".github/hooks/writegate.json", machine));
    targets
}

fn roo(scope: Scope, machine: &Machine) -> Vec<Target> {
    let server = server(&["mcpServers"], Dialect::Roo);
    if scope == Scope::Project {
        return vec![Target::at(&machine.project, ".roo/mcp.json", server)];
    }
    let home = &machine.places.home;
    let desktop = if cfg!(windows) {
        machine.folder("APPDATA", "AppData/Roaming")
    } else if cfg!(target_os = "macos") {
        home.join("Library/Application Support")
    } else {
        machine.folder("XDG_CONFIG_HOME", ".config")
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
    vec![Target { new_file: files[0].clone(), files, borrowed: Vec::new(), parts: vec![server], retired: Vec::new() }]
}

fn cline(machine: &Machine) -> Vec<Target> {
    let data = folder_variable("CLINE_DATA_DIR").unwrap_or_else(|| machine.folder("CLINE_DIR", ".cline").join("data"));
    let file = |variable, name| folder_variable(variable).unwrap_or_else(|| data.join("settings").join(name));
    let switch = Part::Denied { list: &["disabledTools"], tools: &["editor", "apply_patch"] };
    vec![
        Target::at(
            &file("CLINE_MCP_SETTINGS_PATH", "cline_mcp_settings.json"),
            "",
            server(&["mcpServers"], Dialect::Cline),
        ),
        Target::at(&file("CLINE_GLOBAL_SETTINGS_PATH", "global-settings.json"), "", switch),
    ]
}

fn server(servers: &[&str], dialect: Dialect) -> Part {
    Part::Server(Server::new(servers, dialect))
}

/// For a project's file that names a path on this machine.
fn hidden_from_git(scope: Scope, pattern: &str, machine: &Machine) -> Option<Target> {
    let repository = machine.repository().filter(|_| scope == Scope::Project)?;
    Some(Target::at(&repository.git_folder, "info/exclude", Part::Line(format!("{pattern}\n"))))
}

impl Target {
    fn at(folder: &Path, name: &str, part: Part) -> Self {
        Self::among(folder, &[name], vec![part])
    }

    /// The last name is the one for a new file.
    fn among(folder: &Path, names: &[&str], parts: Vec<Part>) -> Self {
        let files: Vec<_> = names.iter().map(|name| join(folder, name)).collect();
        Self { new_file: files[files.len() - 1].clone(), files, borrowed: Vec::new(), parts, retired: Vec::new() }
    }

    /// The file that already has the first part, else the one with the last word, else a new one.
    pub fn choose(&self) -> Result<ConfigFile, Error> {
        let files = ConfigFile::read_existing(&self.files)?;
        let has_part = |file: &&ConfigFile| self.parts.first().is_some_and(|part| part.is_in(file.text()) == Ok(true));
        match files.iter().find(has_part).or(files.first()) {
            Some(file) => Ok(file.clone()),
            None => ConfigFile::read(&self.new_file),
        }
    }
}

/// Joins with the platform's own separator, since these paths are shown.
fn join(folder: &Path, relative: &str) -> PathBuf {
    folder.join(relative).components().collect()
}
