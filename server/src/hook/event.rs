//! What a hook is told and what it answers, in terms that all agents share.

use std::path::PathBuf;

use super::call::ToolCall;
use super::transcript::Transcript;

pub struct Event {
    /// The agent's id for the conversation or, with `parent`, for a sub-agent's part in it.
    pub session: String,
    /// The session that started this one.
    pub parent: Option<String>,
    pub sub_agent: Option<String>,
    /// The agent's id for the prompt that it works on, if it gives one.
    pub prompt: Option<String>,
    /// Where a relative path starts. The model may have chosen it.
    pub cwd: PathBuf,
    pub project: Project,
    pub mode: Mode,
    /// For an agent that does not tell a hook of a cancel.
    pub transcript: Option<Transcript>,
    pub moment: Moment,
}

/// Where the person started the agent.
pub enum Project {
    Stated(PathBuf),
    /// The event does not say. This stands in if no prompt has said either.
    Guessed(PathBuf),
}

pub enum Mode {
    Work,
    /// The agent may write nothing but its plan, which may be in this folder of the project.
    Plan {
        plans: Option<PathBuf>,
    },
}

pub enum Moment {
    /// The person has sent this prompt.
    Prompt(String),
    /// Background work has ended. It holds the ids of those commands or sub-agents.
    BackgroundResult(Vec<String>),
    SubAgentStart,
    /// The agent, or the sub-agent, has ended its turn or was interrupted.
    Stop,
    ConversationEnd,
    /// The calls with these ids are over, even those that were refused and so had no hook after them.
    BatchEnd(Vec<String>),
    /// A shell command, or a tool of another MCP server.
    Command {
        call: String,
        /// The command's text, or the tool's name.
        command: String,
        side: Side,
    },
    /// A tool of writegate's own MCP server has returned.
    OwnTool,
    Write(WriteEvent),
}

/// Which of the hooks around a command this is.
#[derive(PartialEq, Eq)]
pub enum Side {
    Before,
    After,
    /// After the call, with the command still running. A background result names it by this id, or else by the call's.
    InBackground(Option<String>),
}

/// An event of one of the agent's own write tools.
pub struct WriteEvent {
    pub stage: Stage,
    pub tool: String,
    pub call: ToolCall,
    /// Whether the adapter has spelled out a path, so that the agent must be given `call` even if it is not gated.
    pub is_redirected: bool,
    /// The shell command that turned out to be this write, and has no hook after it.
    pub replaces_command: Option<String>,
}

pub enum Stage {
    /// The agent is about to write. The calls of one batch all come here before any of them writes. Where calls have
    /// ids, each is a batch, and that is its id.
    Before { batch: String },
    /// The agent is about to ask the person about the write.
    Permission,
    /// The agent has written, or has failed to.
    After { call_id: Option<String>, has_failed: bool },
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
    /// The model is told this, with the prompt or the call's result.
    Tell(String),
    Located {
        paths: Vec<PathBuf>,
        are_notes: bool,
    },
}

impl Event {
    /// An event of the main agent, which stands in its project.
    pub fn new(session: String, cwd: PathBuf, moment: Moment) -> Self {
        let project = Project::Stated(cwd.clone());
        let (parent, sub_agent, prompt, transcript) = Default::default();
        Self { session, parent, sub_agent, prompt, cwd, project, mode: Mode::Work, transcript, moment }
    }
}

impl WriteEvent {
    pub fn is_proposal(&self) -> bool {
        matches!(self.stage, Stage::Before { .. } | Stage::Write)
    }
}

impl Moment {
    pub fn write(stage: Stage, tool: String, call: ToolCall) -> Self {
        Self::Write(WriteEvent { stage, tool, call, is_redirected: false, replaces_command: None })
    }
}
