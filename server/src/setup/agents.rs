//! Each agent's config: which files, and what goes in them. `docs/agents.md` says how each was checked.

use std::path::{Path, PathBuf};

use serde::Serialize;
use strum::{Display, EnumIter};

use super::machine::{Machine, folder_variable};
use super::part::{Dialect, Part};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Agent {
    #[value(aliases = ["kilocode", "kilo-code"])]
    Kilo,
    Opencode,
    #[value(alias = "claude-code")]
    Claude,
    #[value(alias = "gemini-cli")]
    Gemini,
    Codex,
    #[value(aliases = ["roocode", "roo-code"])]
    Roo,
    Cline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    Project,
    User,
}

/// One config of an agent's, and what set-up puts there.
pub(super) struct Target {
    /// The names that it may have. Where several exist, the first has the last word.
    pub files: Vec<PathBuf>,
    /// Its name if none exists.
    pub new_file: PathBuf,
    /// Other agents' files that this one reads too, after `new_file`. They are never edited.
    pub borrowed: Vec<PathBuf>,
    pub parts: Vec<Part>,
}

const GEMINI_POLICY: &str = r#"# Sends Gemini's writes through writegate.
[[rule]]
toolName = ["write_file", "replace"]
decision = "deny"
priority = 999
"#;

impl Agent {
    pub fn title(self) -> &'static str {
        match self {
            Self::Kilo => "Kilo Code",
            Self::Opencode => "opencode",
            Self::Claude => "Claude Code",
            Self::Gemini => "Gemini CLI",
            Self::Codex => "Codex",
            Self::Roo => "Roo Code",
            Self::Cline => "Cline",
        }
    }

    pub fn has_project_settings(self) -> bool {
        self != Self::Cline
    }

    /// Whether a file can turn off the agent's own write tools.
    pub fn has_switch(self) -> bool {
        !matches!(self, Self::Codex | Self::Roo)
    }

    /// What the agent can write without review, once set up.
    pub fn other_means(self) -> &'static str {
        match self {
            Self::Codex => {
                "Codex has no switch for its own apply_patch tool, so it can still write with that, its shell and other \
                 MCP servers. Tell it in AGENTS.md to write with writegate's tools; with sandbox_mode = \"read-only\" \
                 it must ask before it writes any other way."
            }
            Self::Roo => {
                "Roo Code keeps its tool switches inside VS Code, so its own edit tools are still on. Use a custom mode \
                 without the \"Edit Files\" group. It can also write with its shell and other MCP servers."
            }
            _ => "Its shell commands and other MCP servers can still write without review.",
        }
    }

    /// What the person must do before the agent uses the new settings. A removal has no `added_for`.
    pub fn next_step(self, added_for: Option<Scope>) -> String {
        let title = self.title();
        match (self, added_for) {
            (Self::Gemini, Some(_)) | (Self::Codex, Some(Scope::Project)) => {
                format!("Restart {title}, and trust the folder when it asks.")
            }
            (Self::Roo | Self::Cline, _) => format!("Start a new task in {title}."),
            _ => format!("Restart {title}."),
        }
    }

    /// Names one set-up among all those on this machine.
    pub(super) fn receipt_key(self, scope: Scope, machine: &Machine) -> String {
        let repository = machine.repository().filter(|_| self == Self::Claude);
        match scope {
            Scope::User => self.to_string(),
            Scope::Project => {
                format!("{self} in {}", repository.map_or(machine.project.clone(), |it| it.root).display())
            }
        }
    }

    /// The config that registers the server comes first.
    pub(super) fn targets(self, scope: Scope, machine: &Machine) -> Vec<Target> {
        let project = &machine.project;
        let xdg = |name| machine.folder("XDG_CONFIG_HOME", ".config").join(name);
        let opencode_parts = || vec![Part::server(&["mcp"], Dialect::Opencode), Part::DenyEdit];
        let common_server = || Part::server(&["mcpServers"], Dialect::Common);
        match (self, scope) {
            (Self::Kilo, Scope::Project) => {
                let in_folders = [".kilo/kilo.json", ".kilo/kilo.jsonc", ".kilocode/kilo.json", ".kilocode/kilo.jsonc"];
                let names = [in_folders.as_slice(), &["kilo.jsonc", "kilo.json"]].concat();
                vec![Target::among(project, &names, opencode_parts()).borrowing_opencode(project)]
            }
            (Self::Kilo, Scope::User) => {
                let folder = xdg("kilo");
                vec![Target::among(&folder, &["kilo.jsonc", "kilo.json"], opencode_parts()).borrowing_opencode(&folder)]
            }
            (Self::Opencode, Scope::Project) => {
                let names = [".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.jsonc", "opencode.json"];
                vec![Target::among(project, &names, opencode_parts())]
            }
            (Self::Opencode, Scope::User) => {
                vec![Target::among(&xdg("opencode"), &["opencode.jsonc", "opencode.json"], opencode_parts())]
            }
            (Self::Claude, _) => claude(scope, machine),
            // Gemini ignores a project's policies, and is phasing out `tools.exclude`: each scope has one way.
            (Self::Gemini, Scope::Project) => {
                let switch = Part::Deny { list: &["tools", "exclude"], tools: &["write_file", "replace"] };
                vec![Target::among(project, &[".gemini/settings.json"], vec![common_server(), switch])]
            }
            (Self::Gemini, Scope::User) => {
                let folder = machine.folder("GEMINI_CLI_HOME", "").join(".gemini");
                let policy =
                    Target::among(&folder, &["policies/writegate.toml"], vec![Part::DenyPolicy(GEMINI_POLICY)]);
                let listed = Part::PolicyPath(policy.new_file.to_string_lossy().into_owned());
                vec![Target::among(&folder, &["settings.json"], vec![common_server(), listed]), policy]
            }
            (Self::Codex, Scope::Project) => {
                vec![Target::among(project, &[".codex/config.toml"], vec![Part::TomlServer])]
            }
            (Self::Codex, Scope::User) => {
                vec![Target::among(&machine.folder("CODEX_HOME", ".codex"), &["config.toml"], vec![Part::TomlServer])]
            }
            (Self::Roo, Scope::Project) => vec![Target::among(project, &[".roo/mcp.json"], vec![common_server()])],
            (Self::Roo, Scope::User) => {
                let files = roo_user_files(machine);
                vec![Target { new_file: files[0].clone(), files, borrowed: Vec::new(), parts: vec![common_server()] }]
            }
            (Self::Cline, Scope::Project) => Vec::new(),
            (Self::Cline, Scope::User) => {
                let data = folder_variable("CLINE_DATA_DIR");
                let data = data.unwrap_or_else(|| machine.folder("CLINE_DIR", ".cline").join("data"));
                let switch = Part::Deny { list: &["disabledTools"], tools: &["editor", "apply_patch"] };
                vec![
                    Target::among(&data, &["settings/cline_mcp_settings.json"], vec![common_server()]),
                    Target::among(&data, &["settings/global-settings.json"], vec![switch]),
                ]
            }
        }
    }
}

/// A project's `.mcp.json` is shared, so the server goes where `claude mcp add` puts a personal one: in the user's
/// own file, under the repository's main checkout.
fn claude(scope: Scope, machine: &Machine) -> Vec<Target> {
    const PERSONAL: &str = ".claude/settings.local.json";
    let switch = vec![Part::Deny { list: &["permissions", "deny"], tools: &["Write", "Edit", "NotebookEdit"] }];
    let servers = |at: &[&str]| {
        let server = Part::server(at, Dialect::Common);
        Target::among(&machine.folder("CLAUDE_CONFIG_DIR", ""), &[".claude.json"], vec![server])
    };
    if scope == Scope::User {
        let folder = machine.folder("CLAUDE_CONFIG_DIR", ".claude");
        return vec![servers(&["mcpServers"]), Target::among(&folder, &["settings.json"], switch)];
    }
    let repository = machine.repository();
    let root = repository.as_ref().map_or(&machine.project, |repository| &repository.root);
    let key = root.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let mut targets = vec![servers(&["projects", &key, "mcpServers"]), Target::among(root, &[PERSONAL], switch)];
    // Claude Code hides that file from git only if it made the file itself.
    targets.extend(repository.map(|repository| {
        Target::among(&repository.git_folder, &["info/exclude"], vec![Part::Line(".claude/settings.local.json\n")])
    }));
    targets
}

/// Roo Code's list of servers, in each editor that may host it.
fn roo_user_files(machine: &Machine) -> Vec<PathBuf> {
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
    let file = "User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json";
    desktop.iter().chain(&remote).map(|editor| join(editor, file)).collect()
}

impl Target {
    /// The last name is the one for a new file.
    fn among(folder: &Path, names: &[&str], parts: Vec<Part>) -> Self {
        let files: Vec<_> = names.iter().map(|name| join(folder, name)).collect();
        Self { new_file: files[files.len() - 1].clone(), files, borrowed: Vec::new(), parts }
    }

    fn borrowing_opencode(self, folder: &Path) -> Self {
        Self { borrowed: vec![folder.join("opencode.jsonc"), folder.join("opencode.json")], ..self }
    }
}

/// Joins with the platform's own separator, since these paths are shown.
fn join(folder: &Path, relative: &str) -> PathBuf {
    folder.join(relative).components().collect()
}
