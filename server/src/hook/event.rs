//! What a hook is told and what it answers, in terms that all agents share.

use std::path::PathBuf;

use super::call::ToolCall;
use super::transcript::Transcript;

pub struct Event {
    pub conversation: String,
    /// The person's prompt that led here, if the agent says which.
    pub prompt: Option<String>,
    /// Where a relative path starts. The model may have chosen it.
    pub cwd: PathBuf,
    /// Where the person started the agent.
    pub project: PathBuf,
    pub mode: Mode,
    /// For an agent that does not tell a hook of a cancel.
    pub transcript: Option<Transcript>,
    pub moment: Moment,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Ask,
    AcceptEdits,
    Plan,
}

pub enum Moment {
    /// The person has sent a prompt, to an agent that neither names its prompts nor ends the hooks that it gives up on.
    Prompt,
    /// The agent has ended its turn.
    Stop {
        leaves_hooks_running: bool,
    },
    Tool {
        stage: Stage,
        name: String,
        call: ToolCall,
    },
}

pub enum Stage {
    /// The agent is about to write. The calls of one batch all come here before any of them writes.
    Before { batch: String },
    /// The agent is about to ask the person about the write.
    Permission,
    /// The agent has written, or has failed to.
    After { has_failed: bool },
    /// The plugin asks which paths the call has, to hold them against the agent's own rules.
    Locate,
    /// The plugin has writegate make the write.
    Write,
}

pub enum Reply {
    /// The agent goes on by its own rules.
    Pass,
    /// The call does not run, and the model is told this.
    Deny(String),
    /// The agent runs this in place of its own call.
    Allow(ToolCall),
    /// The person has said yes already.
    SkipPrompt,
    /// The model is told this, with the call's result.
    Tell(String),
    Located {
        paths: Vec<PathBuf>,
        are_notes: bool,
    },
}
