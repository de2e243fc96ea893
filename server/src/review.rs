//! What a reviewer is shown and what it answers, apart from any editor or terminal.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::outcome::{Cleanup, Note, Operation, Outcome, Problem, Warning};
use crate::text::{Encoding, Hunk, changed_lines};

/// One proposal as the person sees it. Texts have `\n` line ends and no BOM.
#[derive(Clone, Debug)]
pub struct Review {
    pub id: String,
    /// The name that the caller gave itself.
    pub caller: String,
    /// The name to show: relative to the workspace where the file is inside it.
    pub name: String,
    /// The real, absolute path.
    pub file: PathBuf,
    pub operation: Operation,
    /// The file, with any unsaved text.
    pub base: Arc<String>,
    pub proposed: Arc<String>,
    /// From `base` to `proposed`.
    pub hunks: Vec<Hunk>,
    pub warnings: Vec<Warning>,
    pub cleanups: Vec<Note<Cleanup>>,
    /// A change that the diff can't show, such as "CRLF to LF".
    pub form_change: Option<String>,
    pub is_outside_workspace: bool,
}

impl Review {
    /// "kilo wants to modify src/a.rs"
    pub fn title(&self) -> String {
        let verb = match self.operation {
            Operation::Created => "create",
            Operation::Modified => "modify",
            Operation::Appended => "append to",
            Operation::Removed => "remove",
        };
        format!("{} wants to {verb} {}", self.caller, self.name)
    }

    pub fn lines_added(&self) -> usize {
        changed_lines(&self.hunks).1
    }

    pub fn lines_removed(&self) -> usize {
        changed_lines(&self.hunks).0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Accepted,
    Rejected,
    /// The review was withdrawn, or the reviewer left.
    Undecided,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub decision: Decision,
    /// The proposal as the person edited it. History keeps it whatever the decision.
    pub text: Option<String>,
    pub comment: Option<String>,
}

impl From<Decision> for Answer {
    fn from(decision: Decision) -> Self {
        Self { decision, text: None, comment: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReviewerKind {
    /// An editor with a writegate client.
    Editor,
    /// Any other LSP editor.
    PlainEditor,
    Terminal,
}

/// A file that is open in the reviewer's editor.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub text: Arc<String>,
    /// The text when it last matched the file. It tells unsaved text from a buffer that is only out of date.
    pub saved: Arc<String>,
    pub encoding: Option<Encoding>,
}

impl Buffer {
    pub fn has_unsaved_text(&self) -> bool {
        self.text != self.saved
    }
}

/// A finished write, for bringing an open buffer up to date.
#[derive(Clone, Debug)]
pub struct Written {
    pub id: String,
    pub file: PathBuf,
    pub removed: bool,
    /// The buffer's text that the write took into account, if the file was open.
    pub buffer: Option<Arc<String>>,
    pub had_unsaved_text: bool,
    /// The file's text now.
    pub text: Arc<String>,
}

/// The person's side of the gate: an editor or a terminal.
#[async_trait]
pub trait Reviewer: Send + Sync {
    fn kind(&self) -> ReviewerKind;

    /// Shows the proposal and waits for the person. Many reviews may wait at once. When `withdrawn` fires, it
    /// closes the review and promptly returns `Undecided`.
    async fn review(&self, review: Arc<Review>, withdrawn: CancellationToken) -> Answer;

    /// The open buffer of this real path.
    fn buffer(&self, _file: &Path) -> Option<Buffer> {
        None
    }

    /// Called while the write lock is held, so that the next write knows which of the buffer's text is saved.
    fn note_write(&self, _written: &Written) {}

    /// Updates the file's buffer, and returns the errors that are new in it.
    async fn did_write(&self, _written: Written) -> Vec<Problem> {
        Vec::new()
    }

    /// Reports the final outcome of a proposal that was reviewed or written.
    async fn did_settle(&self, _outcome: &Outcome) {}
}
