//! The agents that can be set up, and what the person is told of each.

use serde::Serialize;
use strum::{Display, EnumIter, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, IntoStaticStr, Serialize, clap::ValueEnum)]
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
    #[value(alias = "copilot-cli")]
    Copilot,
    #[value(aliases = ["roocode", "roo-code", "zoo", "zoocode", "zoo-code"])]
    Roo,
    Cline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Project,
    User,
}

/// How an agent's writes reach writegate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Way {
    Hooks,
    Plugin,
    Mcp,
}

impl Agent {
    /// History keeps it in the ids of a hook's callers, so a new wording would end their tasks and grants.
    pub fn title(self) -> &'static str {
        match self {
            Self::Kilo => "Kilo Code",
            Self::Opencode => "opencode",
            Self::Claude => "Claude Code",
            Self::Gemini => "Gemini CLI",
            Self::Codex => "Codex",
            Self::Copilot => "Copilot CLI",
            Self::Roo => "Zoo Code (Roo Code)",
            Self::Cline => "Cline",
        }
    }

    pub fn way(self) -> Way {
        match self {
            Self::Claude | Self::Gemini | Self::Codex | Self::Copilot => Way::Hooks,
            Self::Kilo | Self::Opencode => Way::Plugin,
            Self::Roo | Self::Cline => Way::Mcp,
        }
    }

    pub fn has_project_settings(self) -> bool {
        self != Self::Cline
    }

    /// What becomes of a write if writegate is missing, crashes or hangs.
    pub fn on_failure(self) -> &'static str {
        match self {
            Self::Kilo | Self::Opencode | Self::Claude | Self::Cline => "If writegate fails, the write is blocked.",
            Self::Codex => {
                "If writegate fails, the write is blocked, but Codex skips a hook that you have not trusted."
            }
            Self::Gemini | Self::Copilot => {
                "If writegate fails, the write is blocked, unless it hangs for 8 days: then the write goes ahead."
            }
            Self::Roo => "Its own edit tools are not gated, whether or not writegate works.",
        }
    }

    /// What the agent can write without review, once set up.
    pub fn other_means(self) -> &'static str {
        match self {
            Self::Roo => {
                "It keeps its tool switches inside VS Code, so use a custom mode without the \"Edit Files\" group. It \
                 can also write with its shell and other MCP servers."
            }
            Self::Cline => "Its shell commands and other MCP servers can still write without review.",
            _ => "What its commands and other MCP servers change is not held back, but is recorded and can be undone.",
        }
    }

    /// What the person must do before the agent uses the new settings.
    pub fn next_step(self) -> String {
        match self.way() {
            Way::Mcp => format!("Start a new task in {}.", self.title()),
            Way::Hooks | Way::Plugin => format!("Restart {}.", self.title()),
        }
    }
}
