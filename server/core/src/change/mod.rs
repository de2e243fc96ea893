//! A change as a value. Every way in makes one, and every later step takes one.

mod caller;
mod facts;
mod file;
mod folder;
mod not_kept;
mod resolution;
mod title;
mod undone;

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use caller::{Caller, Way};
pub use facts::{Access, Concern, ContentNotes, Facts, Fate, PersonsWork, WriteResult, Writing};
pub use file::{Attributes, Content, FileChange, FileState, Form, Kind, Mode, Place, Version};
pub use folder::{FolderChange, FolderState};
use jiff::Timestamp;
pub use not_kept::NotKept;
pub use resolution::{Cancellation, Conflict, Resolution};
use serde::{Deserialize, Serialize};
pub use title::Title;
pub use undone::{LeftFile, Undone};
use writegate_text::notebook;
use writegate_text::text::Hunk;

use crate::ids::{ConversationKey, ReviewId, TaskId, TaskKey};
use crate::presence::random_id;
use crate::review::Draft;

pub(crate) const MAX_FILES: usize = 10_000;

/// Files that are reviewed together, and written all or nothing. A single write is a set of one.
#[derive(Clone, Debug)]
pub struct ChangeSet {
    pub origin: Origin,
    pub files: Vec<ProposedFile>,
    /// Files that the call names, but does not change: they are as it wants them, or it was refused for them.
    pub untouched: Vec<Facts>,
    pub folders: Vec<FolderChange>,
}

/// Who asked for a change, and how.
#[derive(Clone, Debug)]
pub struct Origin {
    pub id: ReviewId,
    /// When it was proposed or, once it is decided, when that was.
    pub time: Timestamp,
    pub caller: Caller,
    pub tool: String,
    pub task: TaskId,
    /// Filled in by the ledger, and for a proposal that is put to a person.
    pub task_title: Title,
    pub summary: Option<String>,
    /// If a command made the change, its first line, shortened and with likely keys masked. Like a task's title, it
    /// never goes into an outcome or a hook's reply.
    pub command: Option<String>,
    /// Whether the tool takes many files. Each file then has an id of its own.
    pub is_set: bool,
    pub undoes: Option<Undone>,
    pub writer: Writer,
    /// Whether the review is withdrawn when the caller's process ends.
    pub ends_with_caller: bool,
}

/// Who puts the approved bytes on disk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Writer {
    Writegate,
    /// The agent's own tool. It runs the calls of one batch in order, once all of them are allowed.
    Agent {
        batch: String,
        /// A digest of the call.
        call: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sub_agent: Option<String>,
        /// Whether its hook after the write has come.
        #[serde(default)]
        has_reported: bool,
    },
}

impl Writer {
    /// Whether it is the tool of this sub-agent or, with `None`, of the main agent.
    pub fn is_agent(&self, name: Option<&str>) -> bool {
        matches!(self, Self::Agent { sub_agent, .. } if sub_agent.as_deref() == name)
    }

    pub fn batch(&self) -> Option<&str> {
        match self {
            Self::Writegate => None,
            Self::Agent { batch, .. } => Some(batch),
        }
    }
}

/// One file of a set, with all that a review of it needs.
#[derive(Clone, Debug)]
pub struct ProposedFile {
    pub change: FileChange,
    pub facts: Facts,
    /// The old text, with any unsaved text.
    pub base: Arc<String>,
    /// From `base` to the new text.
    pub hunks: Vec<Hunk>,
    /// The editor's buffer, if its unsaved text is part of the change.
    pub buffer: Option<Arc<String>>,
    /// The agent's own text, if the person's edits or a merge have changed the new text.
    pub agents_text: Option<Arc<String>>,
    /// The agent's text without its clean-ups.
    pub as_sent: Option<Arc<String>>,
    /// The person's version. Their comments are in `facts`.
    pub typed: Option<Arc<String>>,
}

impl Origin {
    pub fn new(caller: Caller, tool: &str) -> Self {
        let id = random_id();
        Self {
            task: caller.task_id().unwrap_or_else(|| TaskId::new(&id)),
            id: ReviewId::new(id),
            time: Timestamp::now(),
            caller,
            tool: tool.to_owned(),
            task_title: Title::default(),
            summary: None,
            command: None,
            is_set: false,
            undoes: None,
            writer: Writer::Writegate,
            ends_with_caller: false,
        }
    }

    /// The id of the file at this position, which counts from 0.
    pub fn file_id(&self, position: usize) -> String {
        if self.is_set { format!("{}-{}", self.id, position + 1) } else { self.id.to_string() }
    }

    /// Equal only for the same task of the same caller, by the same way in, in the same workspace.
    pub fn task_key(&self) -> TaskKey {
        TaskKey::new(self.caller.key_with(&self.task))
    }

    /// The key of the caller's conversation. It can't equal a task's key, since no task's id has a line end.
    pub(crate) fn conversation_key(&self) -> ConversationKey {
        ConversationKey::new(self.caller.key_with("conversation\n"))
    }

    /// Whether "and the rest of this task" can be offered.
    pub fn can_allow_task(&self) -> bool {
        self.has_lasting_task() && !self.caller.is_guest
    }

    /// Whether "and the rest of this conversation" can be offered. A script and an editor have no conversation.
    pub fn can_allow_conversation(&self) -> bool {
        self.can_allow_task() && matches!(self.caller.way, Way::Hook | Way::Mcp)
    }

    pub(crate) fn is_in_batch_of(&self, other: &Self) -> bool {
        self.writer.batch().is_some()
            && self.writer.batch() == other.writer.batch()
            && self.caller.id == other.caller.id
    }

    /// An undo from a shell leaves an editor's unsaved text unsaved. Any other change takes it in.
    pub(crate) fn takes_in_unsaved_text(&self) -> bool {
        self.undoes.is_none() || self.caller.way != Way::Command
    }

    /// Whether other calls can belong to its task.
    pub fn has_lasting_task(&self) -> bool {
        *self.task != *self.id
    }

    /// The ids of the callers that should hear what the person makes of this write.
    pub(crate) fn agents_to_tell(&self) -> Vec<String> {
        match (&self.undoes, self.caller.way) {
            (Some(undone), _) => undone.agents.clone(),
            (None, Way::Hook | Way::Mcp) => vec![self.caller.id.clone()],
            (None, _) => Vec::new(),
        }
    }
}

/// The set's id and, for the id of one of its files, that file's position. Case and stray spaces don't matter.
pub fn split_id(id: &str) -> (ReviewId, Option<usize>) {
    let id = id.trim().to_lowercase();
    if let Some((set, number)) = id.split_once('-')
        && let Ok(number @ 1..) = number.parse::<usize>()
    {
        return (ReviewId::new(set), Some(number - 1));
    }
    (ReviewId::new(id), None)
}

/// Whether one of these paths is `folder`, or lies below it.
pub(crate) fn has_below(paths: &BTreeSet<&Path>, folder: &Path) -> bool {
    let next = paths.range::<Path, _>((Bound::Included(folder), Bound::Unbounded)).next();
    next.is_some_and(|path| path.starts_with(folder))
}

impl ChangeSet {
    pub fn empty(origin: Origin) -> Self {
        Self { origin, files: Vec::new(), untouched: Vec::new(), folders: Vec::new() }
    }

    /// The accepted files, with their positions.
    pub fn accepted(&self) -> impl Iterator<Item = (usize, &ProposedFile)> {
        self.files.iter().enumerate().filter(|(_, file)| file.facts.fate == Fate::Accepted)
    }

    /// Every real path that it changes.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().flat_map(|file| file.change.versions()).map(|version| version.place.path.as_path())
    }

    /// The deepest path that holds, or is, each of its files.
    pub(crate) fn common_path(&self) -> Option<PathBuf> {
        let mut paths = self.paths();
        let first = paths.next()?;
        let common = paths.try_fold(first, |common, path| common.ancestors().find(|above| path.starts_with(above)))?;
        Some(common.to_owned())
    }
}

impl ProposedFile {
    pub fn new(change: FileChange, facts: Facts, base: Arc<String>) -> Self {
        let (buffer, agents_text, as_sent, typed) = Default::default();
        let mut file = Self { change, facts, base, hunks: Vec::new(), buffer, agents_text, as_sent, typed };
        file.update_diff();
        file
    }

    /// The new text, which is empty if the file goes or is not text.
    pub fn proposed(&self) -> Arc<String> {
        self.change.new_version().map(|new| new.state.content.shown_text()).unwrap_or_default()
    }

    pub(crate) fn update_diff(&mut self) {
        self.hunks = writegate_text::text::diff(&self.base, &self.proposed());
        (self.facts.removed, self.facts.added) = writegate_text::text::changed_lines(&self.hunks);
    }

    pub fn is_editable(&self) -> bool {
        self.change.new_version().is_some_and(|new| new.state.content.text().is_some())
    }

    /// A notebook's cells, which a person is shown in place of its JSON.
    pub(crate) fn notebook_view(&self) -> Option<notebook::View> {
        let is_notebook = notebook::is_notebook(&self.facts.place.path) && self.as_sent.is_none();
        is_notebook.then(|| notebook::View::of(&self.base, &self.proposed())).flatten()
    }

    pub fn draft(&self) -> Draft {
        let (comment, line_comments) = (self.facts.work.comment.clone(), self.facts.work.line_comments.clone());
        Draft { text: self.typed.clone(), comment, line_comments, is_left_out: self.facts.work.is_left_out }
    }
}
