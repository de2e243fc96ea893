//! What an undo takes back, and what it has to leave. It is stored as JSON, so a new field needs a default.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Undone {
    /// The id or the task, as the person knows it.
    pub name: String,
    /// The ids of the writes. An older history has those of single files too.
    pub ids: Vec<String>,
    /// It takes back an undo.
    pub is_redo: bool,
    /// The ids of the callers that made those writes, and are to hear of this.
    pub agents: Vec<String>,
    /// Their task has a grant, which ends unless the person leaves out some of this.
    pub ends_grant: bool,
    /// History has dropped the first writes of the task.
    pub has_lost_writes: bool,
    pub left: Vec<LeftFile>,
    /// A conflict has stopped it, but a review could take back its other files.
    pub has_other_files: bool,
    /// Sentences for the outcome, such as that the change stays committed.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeftFile {
    pub name: String,
    /// A sentence that names the file.
    pub why: String,
    pub is_conflict: bool,
}

impl Undone {
    /// Whether it can't take back all that it was asked to.
    pub(crate) fn leaves_some(&self) -> bool {
        self.has_lost_writes || !self.left.is_empty()
    }
}
