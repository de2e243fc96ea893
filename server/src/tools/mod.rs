//! The tools: parameters in, a [`Proposal`] out, and the text that it makes of a file. Nothing here does I/O.

mod call_text;
mod draft;
mod edit;
mod parameters;
mod summary;
mod xml;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::{Encoding, FileText};
pub use call_text::read_call;
pub use draft::{Current, Draft, DraftError, draft};
pub use summary::summary;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter, strum::EnumString)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Tool {
    WriteToFile,
    FileWrite,
    EditFile,
    AwaitReview,
}

/// A call as it arrived, not yet validated.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Call {
    pub name: String,
    pub arguments: Value,
}

/// A call with good parameters.
#[derive(Debug)]
pub enum Request {
    Propose(Proposal),
    Await { review_id: String },
}

#[derive(Debug)]
pub struct Proposal {
    pub tool: String,
    pub path: Location,
    pub encoding: Option<Encoding>,
    pub intent: Intent,
}

#[derive(Debug)]
pub enum Location {
    /// As a caller wrote it.
    Spelled(String),
    /// As history has it.
    Recorded(PathBuf),
}

#[derive(Debug)]
pub enum Intent {
    /// `write_to_file`
    Write {
        content: String,
        line_count: usize,
        model: Option<String>,
        verbatim: bool,
    },
    /// `file_write`
    Overwrite {
        content: String,
        confirm: bool,
    },
    Append {
        content: String,
    },
    Edit(Vec<Edit>),
    Undo(Box<Undo>),
}

#[derive(Debug)]
pub struct Edit {
    pub old: String,
    pub new: String,
    pub replace_all: bool,
}

/// An earlier write to take back. `None` stands for no file.
#[derive(Debug)]
pub struct Undo {
    pub id: String,
    pub before: Option<FileText>,
    pub after: Option<FileText>,
    pub made_folders: usize,
}

impl Call {
    pub fn await_review(id: &str) -> Self {
        Self { name: Tool::AwaitReview.to_string(), arguments: serde_json::json!({"review_id": id}) }
    }

    /// A parameter, for finding the broker before the call is validated.
    pub fn text_argument(&self, name: &str) -> Option<&str> {
        self.arguments.get(name)?.as_str()
    }
}
