//! One proposal as history keeps it. Its JSON is the stored format: a new field needs a default.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::outcome::{Outcome, Status};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    /// When it was proposed or, once it is written, when that was.
    pub time: Timestamp,
    pub caller: String,
    pub tool: String,
    /// The real path, or the one asked for if the guard refused it.
    pub path: PathBuf,
    /// The caller's workspace.
    pub workspace: Vec<PathBuf>,
    pub decided_by: Option<String>,
    pub added: usize,
    pub removed: usize,
    /// The name of the encoding of the parts before and after.
    pub encoding: Option<String>,
    /// How many folders were made for the file.
    pub made_folders: usize,
    /// The entry that this one undoes.
    pub undoes: Option<String>,
    pub stage: Stage,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// With a person, in the process of this id.
    Reviewing(String),
    /// Approved, and the file is about to change. Only the holder of the write lock has an entry at this stage,
    /// so one that the next holder finds was cut short.
    Writing,
    Settled,
}

/// The texts kept with an entry. `Before` and `After` are the file's exact bytes, absent for no file; the others
/// are UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Part {
    Before,
    After,
    /// The agent's proposal, unless it was written as it stood.
    Proposed,
    /// The proposal as the person edited it.
    Typed,
    /// The editor's buffer, if it had unsaved text.
    Unsaved,
}

impl Entry {
    pub fn is_written(&self) -> bool {
        self.stage == Stage::Settled && self.outcome.status == Status::Written
    }
}

impl Stage {
    pub(super) fn column(&self) -> Option<&'static str> {
        match self {
            Self::Reviewing(_) => Some("reviewing"),
            Self::Writing => Some("writing"),
            Self::Settled => None,
        }
    }
}
