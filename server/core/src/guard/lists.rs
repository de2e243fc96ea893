//! The built-in lists of protected and sensitive paths. `docs/paths.md` shows them.
//!
//! An entry covers everything below it. `~/` starts at the home folder and `/` at the root of any drive; any
//! other entry holds in every folder. A name may have one `*`.

use std::path::Path;
use std::sync::LazyLock;

use super::spelling::fold_loosely;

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

pub(crate) const CONTROLS_WRITEGATE: &str = "controls writegate";

/// Each of these forbids what it matches.
const IGNORE_FILES: &str = "
    .kilocodeignore, .rooignore, .clineignore, .cursorignore, .geminiignore, .aiderignore, .aiignore, .aiexclude,
    .codeiumignore, .windsurfignore, .continueignore, .qwenignore, .gooseignore, .augmentignore, .kiroignore,
    .claudeignore, .codexignore, .copilotignore, .agentignore";

pub const LISTS: &[List] = &[
    List {
        kind: "runs by itself",
        level: Level::Protected,
        has_exceptions: false,
        entries: "
            .git, .husky, .hg/hgrc, .jj/repo/config.toml, .clinerules/hooks, .github/hooks, .windsurf/hooks.json,
            ~/.profile, ~/.shrc, ~/.kshrc, ~/.xprofile, ~/.pam_environment, ~/.config/environment.d,
            ~/.bashrc, ~/.bashrc.d, ~/.bash_profile, ~/.bash_login, ~/.bash_logout, ~/.bash_aliases,
            ~/.zshrc, ~/.zshenv, ~/.zprofile, ~/.zlogin, ~/.zlogout, ~/.config/zsh,
            ~/.oh-my-zsh, ~/.zprezto, ~/.zpreztorc, ~/.p10k.zsh, ~/.bash_completion, ~/.local/share/bash-completion,
            ~/.cshrc, ~/.tcshrc, ~/.login, ~/.logout, ~/.mkshrc, ~/.inputrc, ~/.xonshrc, ~/.config/xonsh,
            ~/.config/nushell, ~/Library/Application Support/nushell, ~/AppData/Roaming/nushell, ~/.config/elvish,
            ~/.config/starship.toml, ~/.direnvrc, ~/.config/direnv, ~/.local/share/direnv, ~/.config/mise,
            ~/.tmux.conf, ~/.config/tmux, ~/.screenrc, ~/.wezterm.lua, ~/.config/wezterm, ~/.config/kitty,
            ~/.config/alacritty, ~/.config/ghostty, ~/.hammerspoon,
            ~/.xinitrc, ~/.xsession, ~/.xsessionrc, ~/.xserverrc, ~/.config/i3, ~/.config/sway, ~/.config/hypr,
            ~/.config/plasma-workspace, ~/.local/share/applications, ~/.local/share/dbus-1,
            ~/.forward, ~/.procmailrc, ~/.gdbinit, ~/.lldbinit, ~/.Rprofile, ~/.irbrc, ~/.pythonrc, ~/.psqlrc,
            ~/.ipython, ~/.jupyter, ~/.cargo/env, ~/.cargo/config, ~/.cargo/config.toml,
            ~/.gradle/init.d, ~/.gradle/init.gradle, ~/.gradle/init.gradle.kts,
            ~/.config/fish, ~/.config/powershell,
            ~/Documents/PowerShell, ~/Documents/WindowsPowerShell,
            ~/OneDrive/Documents/PowerShell, ~/OneDrive/Documents/WindowsPowerShell,
            Library/LaunchAgents, Library/LaunchDaemons, Start Menu/Programs/Startup,
            ~/.config/autostart, ~/.config/systemd, ~/.local/share/systemd,
            /etc/xdg/autostart, /etc/systemd, /lib/systemd, /usr/lib/systemd, /usr/local/lib/systemd, /run/systemd,
            /etc/cron*, /etc/anacrontab, /var/spool/cron, /var/at, /usr/lib/cron,
            /etc/profile, /etc/profile.d, /etc/bashrc, /etc/bash.bashrc, /etc/zshrc, /etc/zshenv, /etc/zprofile,
            /etc/zsh, /etc/fish, /etc/csh.*, /etc/environment, /etc/environment.d, /etc/rc.local, /etc/init.d,
            /etc/ld.so.*, /etc/udev, /etc/periodic, /etc/gitconfig",
    },
    List {
        kind: CONTROLS_WRITEGATE,
        level: Level::Protected,
        has_exceptions: false,
        entries: "
            bin/writegate, bin/writegate.exe, node_modules/writegate, node_modules/writegate-*,
            node_modules/.bin/writegate*, ~/AppData/Roaming/npm/writegate*",
    },
    List { kind: "hides files from agents", level: Level::Protected, has_exceptions: false, entries: IGNORE_FILES },
    List {
        kind: "AI client configuration",
        level: Level::Protected,
        has_exceptions: false,
        entries: "
            .mcp.json, .vscode/mcp.json, .claude.json, kilo.json, kilo.jsonc, opencode.json, opencode.jsonc,
            crush.json, .crush.json, cline_mcp_settings.json, .github/mcp.json, .github/copilot/settings*.json,
            .continue/mcpServers, .junie/mcp, .amp/settings.json, .amp/plugins, ~/.aider.conf.yml,
            globalStorage/saoudrizwan.claude-dev, globalStorage/kilocode.kilo-code,
            globalStorage/rooveterinaryinc.roo-cline, globalStorage/zoocodeorganization.zoo-code,
            /etc/claude-code, /etc/codex, /etc/gemini-cli, /etc/opencode,
            /Library/Application Support/ClaudeCode, /Library/Application Support/GeminiCli,
            /Program Files/ClaudeCode, /ProgramData/ClaudeCode, /ProgramData/gemini-cli",
    },
    List {
        kind: "AI client folder",
        level: Level::Protected,
        has_exceptions: true,
        entries: "
            .claude, .cursor, .roo, .kilo, .kilocode, .opencode, .codex, .gemini, .cline,
            .qwen, .kiro, .amazonq, .augment, .factory, .trae, ~/.continue, ~/.junie,
            ~/.config/goose, ~/AppData/Roaming/Block/goose, ~/.config/amp, ~/.config/crush,
            ~/.config/github-copilot, ~/AppData/Local/github-copilot,
            ~/.cache/kilo, ~/.cache/opencode,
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
            ~/.vscode/extensions, ~/.vscode/argv.json, ~/.vscode-insiders, ~/.vscode-oss, ~/.windsurf/extensions,
            ~/.vscode-server, ~/.vscode-server-insiders, ~/.cursor-server, ~/.config/code-server,
            ~/.config/sublime-text, ~/.ideavimrc, ~/.gvimrc, ~/_vimrc, ~/vimfiles, ~/.config/vim,
            ~/.local/share/nvim, ~/AppData/Local/nvim-data, ~/.spacemacs, ~/.doom.d, ~/.config/doom,
            ~/.local/share/code-server,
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
            ~/.git-credential-cache, ~/.hgrc, ~/.subversion, ~/.config/hub, ~/.config/glab-cli, ~/.config/jj,
            ~/.npmrc, ~/.yarnrc, ~/.yarnrc.yml, ~/.bunfig.toml, ~/.config/pnpm, ~/.cargo/credentials*,
            ~/.gem/credentials, ~/.local/share/gem/credentials, ~/.bundle/config, ~/.m2/settings*.xml,
            ~/.gradle/gradle.properties, ~/.ivy2/.credentials, ~/.sbt/.credentials, ~/.nuget/NuGet,
            ~/AppData/Roaming/NuGet, ~/.composer/auth.json, ~/.config/composer, ~/.pip, ~/.config/pip,
            ~/.config/pypoetry, ~/.config/uv, ~/.condarc, ~/.hex/hex.config, ~/.pub-cache/credentials.json,
            ~/.vault-token, ~/.terraformrc, ~/.terraform.d, ~/.pulumi/credentials.json, ~/.config/helm,
            ~/.config/containers, ~/.config/argocd, ~/.minikube, ~/.oci, ~/.aliyun, ~/.boto, ~/.s3cfg, ~/.gsutil,
            ~/.config/doctl, ~/.config/hcloud, ~/.config/openstack, ~/.config/rclone, ~/.fly, ~/.cloudflared,
            ~/.wrangler, ~/.config/.wrangler, ~/.config/netlify, ~/.local/share/com.vercel.cli,
            ~/.config/configstore, ~/.config/stripe, ~/.sentryclirc, ~/.databrickscfg, ~/.snowflake, ~/.dbt,
            ~/.kaggle, ~/.huggingface, ~/.cache/huggingface/token, ~/.cache/huggingface/stored_tokens,
            ~/.my.cnf, ~/.mylogin.cnf, ~/.pg_service.conf, ~/.curlrc, ~/.wgetrc, ~/.authinfo*, ~/.msmtprc,
            ~/.password-store, ~/.local/share/gopass, ~/.config/sops, ~/.config/age, ~/.config/op,
            ~/.config/1Password, ~/.config/Bitwarden*, ~/.pki, ~/.rhosts, ~/.shosts, ~/.k5login,
            ~/.mozilla, ~/.thunderbird, ~/.config/google-chrome, ~/.config/chromium, ~/.config/BraveSoftware,
            ~/.config/microsoft-edge, ~/Library/Cookies, ~/Library/Application Support/Firefox,
            ~/Library/Application Support/Google/Chrome, ~/AppData/Roaming/Mozilla, ~/AppData/Local/Google/Chrome,
            ~/AppData/Local/Microsoft/Edge,
            /etc/passwd, /etc/shadow, /etc/group, /etc/gshadow, /etc/sudoers, /etc/sudoers.d, /etc/pam.d, /etc/ssh,
            /etc/ssl/private,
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
            .pre-commit-config.yaml, lefthook.yml, .lefthook.yml, .gitlab-ci.yml, .circleci, mise.toml, .mise.toml,
            .cargo, .npmrc, .yarnrc, .yarnrc.yml, .pnpmfile.cjs, .env, .env*",
    },
    List {
        kind: "steers an agent",
        level: Level::Sensitive,
        has_exceptions: false,
        entries: "
            AGENTS.md, AGENT.md, AGENTS.override.md, CLAUDE.md, CLAUDE.local.md, GEMINI.md, QWEN.md, .goosehints, .junie,
            .agents, .rules,
            .cursorrules, .windsurfrules, .windsurf, .clinerules,
            .roorules, .roorules-*, .roomodes, .kilocoderules, .kilocoderules-*, .kilocodemodes,
            .continue, .aider.conf.yml, .github/copilot-instructions.md, .github/instructions,
            .github/prompts, .github/agents, .github/skills, .cursorindexingignore",
    },
];

/// Variables that move a listed folder, or a file of it, elsewhere.
pub(crate) const MOVED_BY: &[(&str, &str)] = &[
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_DATA_HOME", "~/.local/share"),
    ("XDG_CACHE_HOME", "~/.cache"),
    ("LOCALAPPDATA", "~/AppData/Local"),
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
    ("GEMINI_CLI_HOME", "~"),
    ("COPILOT_HOME", "~/.copilot"),
    ("GNUPGHOME", "~/.gnupg"),
    ("CARGO_HOME", "~/.cargo"),
    ("GRADLE_USER_HOME", "~/.gradle"),
    ("DOCKER_CONFIG", "~/.docker"),
    ("KUBECONFIG", "~/.kube"),
    ("AWS_CONFIG_FILE", "~/.aws"),
    ("AWS_SHARED_CREDENTIALS_FILE", "~/.aws"),
    ("AZURE_CONFIG_DIR", "~/.azure"),
    ("CLOUDSDK_CONFIG", "~/.config/gcloud"),
    ("GH_CONFIG_DIR", "~/.config/gh"),
    ("GIT_CONFIG_GLOBAL", "~/.gitconfig"),
    ("NPM_CONFIG_USERCONFIG", "~/.npmrc"),
    ("PASSWORD_STORE_DIR", "~/.password-store"),
    ("BASH_ENV", "~/.bashrc"),
    ("PYTHONSTARTUP", "~/.pythonrc"),
];

/// On macOS, `/System/Volumes/Data/Users` is `/Users` with no link between them, and `/etc` leads to `/private/etc`.
pub(crate) const SYSTEM_ROOTS: &[&[&str]] = &[&["system", "volumes", "data"], &["private"]];

const OFFICE_EXTENSIONS: &str =
    "doc docx docm dotx dotm xls xlsx xlsm xlsb xltx xltm ppt pptx pptm potx potm ppsx ppsm";

pub(crate) fn is_office_file(path: &Path) -> bool {
    let name = fold_loosely(&path.file_name().unwrap_or_default().to_string_lossy());
    name.rsplit_once('.').is_some_and(|(_, extension)| OFFICE_EXTENSIONS.split(' ').any(|office| office == extension))
}

impl List {
    pub fn entries(&self) -> impl Iterator<Item = &'static str> + use<> {
        // Each hook reads all the lists, and this is much quicker than `split` and `trim`.
        let (entries, mut start) = (self.entries, 0);
        let ends = memchr::memchr_iter(b',', entries.as_bytes()).chain([entries.len()]);
        ends.map(move |end| entries[std::mem::replace(&mut start, end + 1)..end].trim_ascii())
    }
}

pub fn entries() -> impl Iterator<Item = &'static str> {
    LISTS.iter().flat_map(List::entries)
}

pub fn ignore_file_names() -> impl Iterator<Item = &'static str> {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| IGNORE_FILES.split(',').map(str::trim).collect());
    NAMES.iter().copied()
}
