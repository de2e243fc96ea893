//! The built-in lists of protected and sensitive paths. `docs/safety.md` shows them.
//!
//! An entry covers everything below it. `~/` starts at the home folder and `/` at the root of any drive; any
//! other entry holds in every folder.

use std::path::Path;

use super::spelling::{fold_loosely, fold_names};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Always put to a person.
    Sensitive,
    /// Never written.
    Protected,
}

#[derive(Debug)]
pub struct List {
    pub kind: &'static str,
    pub level: Level,
    /// Markdown below these entries is only sensitive, and a git checkout below them is ordinary inside.
    pub has_exceptions: bool,
    /// Separated by commas.
    entries: &'static str,
}

pub const CONTROLS_WRITEGATE: &str = "controls writegate";

/// Each of these forbids what it matches.
const IGNORE_FILES: &str = ".kilocodeignore, .rooignore, .clineignore, .cursorignore, .geminiignore, .aiderignore";

pub const LISTS: &[List] = &[
    List {
        kind: "runs by itself",
        level: Level::Protected,
        has_exceptions: false,
        entries: "
            .git, .husky, .clinerules/hooks,
            ~/.profile, ~/.shrc, ~/.kshrc, ~/.xprofile, ~/.pam_environment, ~/.config/environment.d,
            ~/.bashrc, ~/.bashrc.d, ~/.bash_profile, ~/.bash_login, ~/.bash_logout, ~/.bash_aliases,
            ~/.zshrc, ~/.zshenv, ~/.zprofile, ~/.zlogin, ~/.zlogout, ~/.config/zsh,
            ~/.config/fish, ~/.config/powershell,
            ~/Documents/PowerShell, ~/Documents/WindowsPowerShell,
            ~/OneDrive/Documents/PowerShell, ~/OneDrive/Documents/WindowsPowerShell,
            Library/LaunchAgents, Library/LaunchDaemons, Start Menu/Programs/Startup,
            ~/.config/autostart, ~/.config/systemd, ~/.local/share/systemd,
            /etc/xdg/autostart, /etc/systemd, /lib/systemd, /usr/lib/systemd, /usr/local/lib/systemd, /run/systemd,
            /etc/cron*, /etc/anacrontab, /var/spool/cron, /var/at, /usr/lib/cron,
            /etc/profile, /etc/profile.d, /etc/bashrc, /etc/bash.bashrc, /etc/zshrc, /etc/zshenv, /etc/zprofile,
            /etc/zsh, /etc/fish",
    },
    List {
        kind: CONTROLS_WRITEGATE,
        level: Level::Protected,
        has_exceptions: false,
        entries: "bin/writegate, bin/writegate.exe",
    },
    List { kind: "hides files from agents", level: Level::Protected, has_exceptions: false, entries: IGNORE_FILES },
    List {
        kind: "AI client configuration",
        level: Level::Protected,
        has_exceptions: false,
        entries: ".mcp.json, .vscode/mcp.json, .claude.json, kilo.json, kilo.jsonc, opencode.json, opencode.jsonc,
            cline_mcp_settings.json",
    },
    List {
        kind: "AI client folder",
        level: Level::Protected,
        has_exceptions: true,
        entries: "
            .claude, .cursor, .roo, .kilo, .kilocode, .opencode, .codex, .gemini, .cline,
            ~/.cline/data, ~/Documents/Cline, ~/.codeium, ~/.copilot, ~/.config/kilo, ~/.config/opencode, ~/.config/claude,
            ~/.local/share/kilo/auth.json, ~/.local/share/opencode/auth.json,
            ~/Library/Application Support/Claude, ~/AppData/Roaming/Claude",
    },
    List {
        kind: "editor's user settings",
        level: Level::Protected,
        has_exceptions: false,
        entries: "
            Code/User/settings.json, Code/User/mcp.json,
            ~/.config/Code, ~/.config/Code - Insiders, ~/.config/Code - OSS, ~/.config/VSCodium,
            ~/.config/Cursor, ~/.config/Windsurf, ~/.config/JetBrains,
            ~/Library/Application Support/Code, ~/Library/Application Support/Code - Insiders,
            ~/Library/Application Support/VSCodium, ~/Library/Application Support/Cursor,
            ~/Library/Application Support/Windsurf, ~/Library/Application Support/JetBrains,
            ~/AppData/Roaming/Code, ~/AppData/Roaming/Code - Insiders, ~/AppData/Roaming/VSCodium,
            ~/AppData/Roaming/Cursor, ~/AppData/Roaming/Windsurf, ~/AppData/Roaming/JetBrains,
            ~/.vscode/extensions, ~/.vscode/argv.json, ~/.vscode-server, ~/.local/share/code-server,
            ~/.config/nvim, ~/AppData/Local/nvim, ~/.vimrc, ~/.vim,
            ~/.config/helix, ~/AppData/Roaming/helix, ~/.config/zed, ~/AppData/Roaming/Zed,
            ~/.emacs, ~/.emacs.el, ~/.emacs.d, ~/.config/emacs",
    },
    List {
        kind: "credentials",
        level: Level::Protected,
        has_exceptions: false,
        entries: "
            ~/.ssh, ~/.aws, ~/.azure, ~/.gnupg, ~/.kube, ~/.docker, ~/.config/gh, ~/.config/gcloud,
            ~/.netrc, ~/_netrc, ~/.pgpass, ~/.pypirc, ~/.git-credentials, ~/.gitconfig, ~/.config/git,
            Library/Keychains, ~/.local/share/keyrings, ~/.local/share/kwalletd,
            ~/AppData/Roaming/GitHub CLI, ~/AppData/Roaming/gcloud, ~/AppData/Roaming/gnupg,
            ~/AppData/Roaming/Microsoft/Credentials, ~/AppData/Local/Microsoft/Credentials,
            ~/AppData/Roaming/Microsoft/Protect, ~/AppData/Local/Microsoft/Vault",
    },
    List {
        kind: "can run code",
        level: Level::Sensitive,
        has_exceptions: false,
        entries: "
            .vscode, *.code-workspace, .zed, .idea, .helix, .nvim.lua, .nvimrc, .exrc, .dir-locals.el,
            .dir-locals-2.el, .devcontainer, .devcontainer.json, .github/workflows, .githooks,
            .pre-commit-config.yaml, .cargo, .npmrc, .env, .env*",
    },
    List {
        kind: "steers an agent",
        level: Level::Sensitive,
        has_exceptions: false,
        entries: "
            AGENTS.md, AGENT.md, AGENTS.override.md, CLAUDE.md, CLAUDE.local.md, GEMINI.md, .agents, .rules,
            .cursorrules, .windsurfrules, .windsurf, .clinerules,
            .roorules, .roorules-*, .roomodes, .kilocoderules, .kilocoderules-*, .kilocodemodes,
            .continue, .aider.conf.yml, .github/copilot-instructions.md, .github/instructions,
            .github/prompts, .github/agents, .github/hooks",
    },
];

/// Variables that move a listed folder, or a file of it, elsewhere.
pub const MOVED_BY: &[(&str, &str)] = &[
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_DATA_HOME", "~/.local/share"),
    ("APPDATA", "~/AppData/Roaming"),
    ("ZDOTDIR", "~"),
    ("CLAUDE_CONFIG_DIR", "~/.claude"),
    ("CODEX_HOME", "~/.codex"),
    ("CLINE_DIR", "~/.cline"),
    ("CLINE_DATA_DIR", "~/.cline/data"),
    ("CLINE_MCP_SETTINGS_PATH", "~/.cline"),
    ("CLINE_GLOBAL_SETTINGS_PATH", "~/.cline"),
    ("KILO_CONFIG", "~/.config/kilo"),
    ("OPENCODE_CONFIG", "~/.config/opencode"),
    ("KILO_CONFIG_DIR", "~/.config/kilo"),
    ("OPENCODE_CONFIG_DIR", "~/.config/opencode"),
    ("GNUPGHOME", "~/.gnupg"),
];

/// On macOS, `/System/Volumes/Data/Users` is `/Users` with no link between them, and `/etc` leads to `/private/etc`.
pub const SYSTEM_ROOTS: &[&[&str]] = &[&["system", "volumes", "data"], &["private"]];

const OFFICE_EXTENSIONS: &str =
    "doc docx docm dotx dotm xls xlsx xlsm xlsb xltx xltm ppt pptx pptm potx potm ppsx ppsm";

pub fn is_office_file(path: &Path) -> bool {
    let name = fold_loosely(&path.file_name().unwrap_or_default().to_string_lossy());
    name.rsplit_once('.').is_some_and(|(_, extension)| OFFICE_EXTENSIONS.split(' ').any(|office| office == extension))
}

/// Whether people type secrets into this file.
pub fn holds_secrets(path: &Path) -> bool {
    fold_names(path, fold_loosely).iter().any(|name| name.starts_with(".env") || name == ".npmrc")
}

impl List {
    pub fn entries(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.entries.split(',').map(str::trim)
    }
}

pub fn entries() -> impl Iterator<Item = &'static str> {
    LISTS.iter().flat_map(List::entries)
}

pub fn ignore_file_names() -> impl Iterator<Item = &'static str> {
    IGNORE_FILES.split(',').map(str::trim)
}

/// Every file and folder name that the lists mention.
pub fn names() -> impl Iterator<Item = String> {
    entries().flat_map(|entry| entry.split('/')).map(str::to_owned)
}
