//! What a reviewer is told besides proposals: what waits, which grants hold, and how a review ended.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use writegate_text::outcome::Status;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct WorkspaceStatus {
    /// Oldest first.
    pub pending: Vec<PendingReview>,
    pub grants: Vec<ShownGrant>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct PendingReview {
    pub id: String,
    pub caller: String,
    pub task: String,
    pub task_title: String,
    pub summary: Option<String>,
    /// "kilo wants to modify src/a.rs"
    pub title: String,
    /// The first file's name.
    pub path: String,
    pub files: usize,
    #[cfg_attr(feature = "typescript", ts(as = "String"))]
    pub time: Timestamp,
    pub is_shown_here: bool,
    /// The name of the other reviewer that holds it.
    pub held_by: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields, rename = "Grant"))]
pub struct ShownGrant {
    pub id: String,
    /// `Accepting the rest of kilo's task "Round the totals"`
    pub description: String,
    pub task: Option<String>,
    pub glob: Option<String>,
    #[cfg_attr(feature = "typescript", ts(as = "Option<String>"))]
    pub expires: Option<Timestamp>,
}

/// A final outcome, worded for the person.
#[derive(Clone, Debug)]
pub struct Settled {
    pub id: String,
    pub status: Status,
    pub message: String,
    pub is_set: bool,
    /// The files that were shown here; for a write that nobody reviewed, its file if it has only one.
    pub files: Vec<SettledFile>,
}

#[derive(Clone, Debug)]
pub struct SettledFile {
    pub id: String,
    pub name: String,
    pub status: Status,
    pub message: String,
}
