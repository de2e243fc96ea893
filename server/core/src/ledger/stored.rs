//! The JSON in the rows of entries and grants. These types are the format, so the working types can change freely,
//! and the compiler points here when one does. A field keeps its name for good, and a new one needs a default.
//!
//! The small types inside them, such as `Resolution` and `Concern`, are stored as they are.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};
use writegate_text::outcome::{Cleanup, Note, Operation, Warning};

use super::error::Error;
use super::record::{FileRecord, Headline, Record, Revision};
use super::state::State;
use crate::change::{
    Access, Caller, Concern, ContentNotes, Facts, Fate, FolderChange, Form, NotKept, Origin, PersonsWork, Place, Title,
    Undone, Way, WriteResult, Writer, Writing,
};
use crate::guard::Scope;
use crate::ids::{GrantId, ProcessId, ReviewId, TaskId};
use crate::policy::{Covers, Grant};
use crate::review::LineComment;

/// A value that has a row in the ledger.
pub(super) trait Json: Sized {
    fn to_json(&self) -> Result<String, Error>;
    fn from_json(json: &str) -> Result<Self, Error>;
}

macro_rules! stored_as {
    ($working:ty, $stored:ty) => {
        impl Json for $working {
            fn to_json(&self) -> Result<String, Error> {
                let mut json = Vec::new();
                <$stored>::serialize(self, &mut serde_json::Serializer::new(&mut json))?;
                Ok(String::from_utf8(json).expect("serde_json writes UTF-8"))
            }

            fn from_json(json: &str) -> Result<Self, Error> {
                Ok(<$stored>::deserialize(&mut serde_json::Deserializer::from_str(json))?)
            }
        }
    };
}

stored_as!(Record, StoredRecord);
stored_as!(FileRecord, StoredFileRecord);
stored_as!(Grant, StoredGrant);

#[skip_serializing_none]
#[apply(bool => #[serde(default)], Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")])]
#[derive(Serialize, Deserialize)]
#[serde(remote = "Record")]
struct StoredRecord {
    #[serde(with = "StoredOrigin")]
    origin: Origin,
    state: State,
    headline: Headline,
    decided_by: Option<String>,
    grant: Option<GrantId>,
    has_persons_yes: bool,
    is_partial: bool,
    is_checked: bool,
    has_problems: bool,
    folders: Vec<FolderChange>,
    anchors: Vec<PathBuf>,
    message: Option<String>,
    #[serde(skip)]
    revision: Revision,
    #[serde(skip)]
    caller_process: Option<ProcessId>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Origin")]
struct StoredOrigin {
    id: ReviewId,
    time: Timestamp,
    #[serde(with = "StoredCaller")]
    caller: Caller,
    tool: String,
    task: TaskId,
    #[serde(skip)]
    task_title: Title,
    summary: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    is_set: bool,
    undoes: Option<Undone>,
    writer: Writer,
    ends_with_caller: bool,
}

#[skip_serializing_none]
#[apply(bool => #[serde(default)])]
#[derive(Serialize, Deserialize)]
#[serde(remote = "Caller")]
pub(crate) struct StoredCaller {
    way: Way,
    id: String,
    name: String,
    scope: Scope,
    widened_from: Option<Vec<PathBuf>>,
    task: Option<String>,
    has_editors_workspace: bool,
    is_guest: bool,
    is_in_auto_mode: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Grant")]
struct StoredGrant {
    id: GrantId,
    workspace: Vec<PathBuf>,
    covers: Covers,
    expires: Option<Timestamp>,
    #[serde(skip)]
    task_title: Option<Title>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "FileRecord")]
struct StoredFileRecord {
    #[serde(with = "StoredFacts")]
    facts: Facts,
    old: Option<Form>,
    new: Option<Form>,
    #[serde(default)]
    has_draft: bool,
}

/// The parts of a file's facts share one JSON object.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Facts", default = "Facts::default")]
struct StoredFacts {
    place: Place,
    #[serde(skip_serializing_if = "is_default")]
    from: Option<Place>,
    #[serde(skip_serializing_if = "is_default")]
    requested: Option<PathBuf>,
    operation: Option<Operation>,
    added: usize,
    removed: usize,
    fate: Fate,
    #[serde(flatten, with = "StoredAccess")]
    access: Access,
    #[serde(flatten, with = "StoredNotes")]
    notes: ContentNotes,
    #[serde(flatten, with = "StoredWriting")]
    writing: Writing,
    #[serde(flatten, with = "StoredWork")]
    work: PersonsWork,
    #[serde(flatten, with = "StoredResult")]
    result: WriteResult,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Access", default = "Access::default")]
struct StoredAccess {
    is_outside_workspace: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    is_private: bool,
    #[serde(skip_serializing_if = "is_default")]
    concerns: Vec<Concern>,
    #[serde(skip_serializing_if = "is_default")]
    rule: Option<String>,
}

#[apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Serialize, Deserialize)]
#[serde(remote = "ContentNotes", default = "ContentNotes::default")]
struct StoredNotes {
    warnings: Vec<Warning>,
    cleanups: Vec<Note<Cleanup>>,
    remarks: Vec<String>,
}

#[apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Serialize, Deserialize)]
#[serde(remote = "Writing", default = "Writing::default")]
struct StoredWriting {
    stated_encoding: Option<String>,
    has_own_line_ends: bool,
    is_at_tail: bool,
    missing_folders: usize,
    unsaved_from: Option<ProcessId>,
}

#[apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Serialize, Deserialize)]
#[serde(remote = "PersonsWork", default = "PersonsWork::default")]
struct StoredWork {
    is_edited: bool,
    comment: Option<String>,
    line_comments: Vec<LineComment>,
    is_left_out: bool,
}

#[apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Serialize, Deserialize)]
#[serde(remote = "WriteResult", default = "WriteResult::default")]
struct StoredResult {
    is_merged: bool,
    is_unsure: bool,
    not_kept: Option<NotKept>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
