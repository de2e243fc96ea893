//! The review protocol's messages. `docs/protocol.md` describes them.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use tower_lsp::lsp_types::{Url, WorkspaceEdit};
use writegate_core::review::LineComment;
use writegate_text::outcome::{Cleanup, Note, Operation, Status, Warning};

/// The version, which both sides announce.
pub const VERSION: u64 = 1;

/// `workspace/applyEdit`, with a field that `lsp_types` has no room for.
#[derive(Serialize)]
pub struct ReviewParams {
    pub label: String,
    pub edit: WorkspaceEdit,
    pub review: Review,
}

#[skip_serializing_none]
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Review {
    pub id: String,
    pub set: Option<PlaceInSet>,
    pub path: String,
    pub from: Option<String>,
    pub uri: Url,
    #[serde(serialize_with = "crate::rpc::long_text")]
    pub base: Arc<String>,
    /// The file extension that suits the texts, where the path's own does not: `py` for a notebook's cells.
    pub extension: Option<String>,
    pub caller: String,
    pub task: String,
    pub task_title: String,
    pub summary: Option<String>,
    pub operation: Operation,
    pub added: usize,
    pub removed: usize,
    pub first_line: usize,
    pub is_editable: bool,
    pub draft: Option<Arc<String>>,
    pub draft_comment: Option<String>,
    pub draft_line_comments: Option<Vec<LineComment>>,
    pub draft_left_out: bool,
    pub as_sent: Option<Arc<String>>,
    pub warnings: Vec<Warning>,
    pub cleanups: Vec<Cleanup>,
    pub cleanup_notes: Vec<Note<Cleanup>>,
    pub form_change: Option<String>,
    pub notes: Vec<String>,
    /// Those of `notes` that are about the whole set.
    pub set_notes: Vec<String>,
    pub is_outside_workspace: bool,
    pub folder_glob: Option<String>,
    pub can_allow_task: bool,
    pub can_allow_conversation: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PlaceInSet {
    pub id: String,
    /// From 0.
    pub index: usize,
    pub count: usize,
    /// "kilo wants to change 12 files"
    pub title: String,
}

/// The `review` field of the answer to `workspace/applyEdit`.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ReviewAnswer {
    pub decision: Decision,
    pub text: Option<Arc<String>>,
    pub comment: Option<String>,
    pub line_comments: Option<Vec<LineComment>>,
    pub left_out: Option<bool>,
    pub allow: Option<Allow>,
    pub reject: Option<Task>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Decision {
    Accepted,
    Rejected,
    Later,
}

#[derive(Deserialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Allow {
    Task(Task),
    Conversation(Conversation),
    Glob { glob: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Task {
    Task,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Conversation {
    Conversation,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct CloseReviewParams {
    pub id: String,
    pub message: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct DidChangeReviewParams {
    pub id: String,
    pub notes: Vec<String>,
    /// Those of `notes` that are about the whole set.
    pub set_notes: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct DidSettleParams {
    pub id: String,
    pub path: String,
    pub status: Status,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<SettledSet>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SettledSet {
    pub id: String,
    pub message: String,
}

#[skip_serializing_none]
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct DidWriteParams {
    pub id: String,
    pub uri: Url,
    pub from_uri: Option<Url>,
    pub removed: bool,
    pub buffer: Option<BufferTexts>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct BufferTexts {
    pub before: Arc<String>,
    pub after: Arc<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct DidWriteResult {
    pub errors: Option<ErrorsAroundWrite>,
    /// The new errors, from a client that works them out itself.
    #[cfg_attr(test, ts(skip))]
    pub problems: Option<Vec<Value>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ErrorsAroundWrite {
    pub before: Vec<LineError>,
    pub after: Vec<LineError>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct LineError {
    pub line: usize,
    pub message: String,
    /// The text of its line.
    #[serde(default)]
    pub text: String,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct BufferStateParams {
    pub uri: Url,
    pub version: i32,
    pub modified: bool,
    pub encoding: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct TerminalsParams {
    pub pids: Vec<u32>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SaveDraftParams {
    pub id: String,
    pub text: Option<Arc<String>>,
    pub comment: Option<String>,
    pub line_comments: Option<Vec<LineComment>>,
    pub left_out: Option<bool>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct MergeParams {
    pub base: String,
    pub ours: String,
    pub theirs: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct MergeResult {
    pub text: String,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct IdParams {
    pub id: String,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct RevokeGrantParams {
    pub id: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct UndoParams {
    pub id: Option<String>,
    pub task: Option<String>,
    /// With an id or a task: only these files and folders, from the workspace's first folder.
    pub paths: Option<Vec<String>>,
    /// The ids of unread hunks, in place of an id or a task.
    pub hunks: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct HistoryParams {
    pub limit: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct HistoryRow {
    pub id: String,
    pub review_id: String,
    #[cfg_attr(test, ts(as = "String"))]
    pub time: Timestamp,
    pub caller: String,
    pub task: String,
    pub task_title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[cfg_attr(test, ts(optional = false))]
    pub uri: Option<Url>,
    pub status: Status,
    #[cfg_attr(test, ts(optional = false))]
    pub operation: Option<Operation>,
    pub description: String,
    #[cfg_attr(test, ts(optional = false))]
    pub decided_by: Option<String>,
    pub added: usize,
    pub removed: usize,
    pub task_totals: TaskTotals,
    /// False if it still waits, or if it changed nothing and the person never saw it.
    pub is_listed: bool,
    pub can_undo: bool,
    pub is_undone: bool,
    pub has_draft: bool,
}

/// The sums over a task's listed files, with those that have no row.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TaskTotals {
    /// A file that was written several times counts once.
    pub files: usize,
    pub added: usize,
    pub removed: usize,
}

#[skip_serializing_none]
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct HistoryEntry {
    pub before: String,
    pub after: String,
    /// Why there is no diff, if there is none.
    pub message: Option<String>,
    pub typed: Option<String>,
    pub comment: Option<String>,
}
