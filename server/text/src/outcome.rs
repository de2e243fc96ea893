//! What every call returns, and the fixed vocabulary that it uses.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use strum::{Display, EnumIter, EnumString};

pub const UNWRITTEN: &str = "Nothing was written.";

/// Declares an enum that is spelled in snake case on the wire, in history and on screen.
macro_rules! vocabulary {
    ($(#[$attribute:meta])* $name:ident { $($variants:tt)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumIter, EnumString)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        pub enum $name { $($variants)* }
    };
}

vocabulary!(
    #[derive(Default)]
    Status {
        Written,
        Partial,
        Unchanged,
        Rejected,
        Conflict,
        Preview,
        Pending,
        Cancelled,
        #[default]
        Refused
    }
);

vocabulary!(Reason {
    MissingParameter,
    InvalidParameter,
    MalformedCall,
    OutsideWorkspace,
    Ignored,
    Protected,
    NotAFile,
    NotText,
    Encoding,
    ReadOnly,
    TooLarge,
    NoMatch,
    AmbiguousMatch,
    NotFound,
    AlreadyExists,
    NoReviewer,
    Busy,
    Io,
    Internal,
});

impl Reason {
    /// Whether it is a verdict on the path, as against a failure that may pass.
    pub fn forbids_path(self) -> bool {
        matches!(
            self,
            Self::OutsideWorkspace | Self::Ignored | Self::Protected | Self::NotAFile | Self::InvalidParameter
        )
    }
}

vocabulary!(Operation { Created, Modified, Appended, Removed, Renamed });

impl Operation {
    /// Completes "kilo wants to …".
    pub fn verb(self) -> &'static str {
        match self {
            Self::Created => "create",
            Self::Modified => "modify",
            Self::Appended => "append to",
            Self::Removed => "remove",
            Self::Renamed => "rename",
        }
    }
}

vocabulary!(WarningCode {
    Truncated,
    Omission,
    LargeDeletion,
    HiddenCharacters,
    ConflictMarkers,
    Redacted,
    Escaped,
    InvalidSyntax,
    SensitivePath,
    OutsideWorkspace,
    UnsavedChanges,
    HardLinked,
});

vocabulary!(Cleanup { CodeFence, HtmlEntities, LineNumbers, Escapes, CallTags, Cdata });

/// A remark on a proposal. Its message never quotes the old file, which the caller may not read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Note<Code> {
    pub code: Code,
    pub message: String,
    /// A line of the proposal, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub line: Option<usize>,
}

pub type Warning = Note<WarningCode>;

/// An error that the editor reports after a write.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub message: String,
}

/// The person's words on one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlacedComment {
    pub path: String,
    /// In the file if it was written, or else in the agent's proposal. From 1.
    pub line: usize,
    /// The line as the person saw it, unless the file is private.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line_text: Option<String>,
    pub text: String,
}

/// What happened to one file of a set.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileOutcome {
    pub path: String,
    pub status: Status,
    pub operation: Option<Operation>,
    /// A renamed file's old name.
    pub from: Option<String>,
    #[serde(default)]
    pub warnings: Vec<Warning>,
    #[serde(default)]
    pub cleanups: Vec<Cleanup>,
    pub user_edits: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
}

/// What happened to a call.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    /// What happened, whether the file changed, and what to do next.
    pub message: String,
    /// Why the call was refused.
    pub reason: Option<Reason>,
    pub path: Option<String>,
    pub is_outside_workspace: Option<bool>,
    pub review_id: Option<String>,
    pub task: Option<String>,
    /// Each file of a set.
    pub files: Option<Vec<FileOutcome>>,
    /// How many more files there are than `files` has room for.
    pub files_omitted: Option<usize>,
    pub operation: Option<Operation>,
    /// Whether changes made during the review were merged in.
    #[serde(default)]
    pub merged: bool,
    #[serde(default)]
    pub warnings: Vec<Warning>,
    #[serde(default)]
    pub cleanups: Vec<Cleanup>,
    /// A unified diff: the change of a preview, or what changed under a conflict.
    pub diff: Option<String>,
    /// A unified diff from the proposal to the text that the user accepted.
    pub user_edits: Option<String>,
    /// The user's words.
    pub comment: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub line_comments: Vec<PlacedComment>,
    /// New errors that the editor reports after the write.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
    /// After a write: whether an editor looked for new errors in each file.
    pub problems_checked: Option<bool>,
    /// Calls in a row with bad parameters.
    #[serde(default)]
    pub consecutive_mistakes: u32,
}

impl Outcome {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), ..Self::default() }
    }
}

/// Why nothing was written: the cause, which names the file, and the next step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{cause} {UNWRITTEN} {advice}")]
pub struct Refusal {
    pub reason: Reason,
    pub cause: String,
    pub advice: String,
}

impl Refusal {
    pub fn new(reason: Reason, cause: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { reason, cause: cause.into(), advice: advice.into() }
    }

    /// A failure of the system. `action` completes "Could not …".
    pub fn io(action: impl std::fmt::Display, error: impl std::fmt::Display) -> Self {
        Self::failure(format!("Could not {action}: {error}."))
    }

    /// A failure of the system, whose cause is a whole sentence.
    pub fn failure(cause: impl Into<String>) -> Self {
        Self::new(Reason::Io, cause, "Tell the user, and try again once it is fixed.")
    }

    /// `subject` is over the configured limit.
    pub fn too_large(subject: impl std::fmt::Display, limit: u64) -> Self {
        let advice = "Write a smaller file, or ask the user to raise max_file_size.";
        Self::new(Reason::TooLarge, format!("{subject} is over the limit of {limit} bytes."), advice)
    }
}

impl From<Refusal> for Outcome {
    fn from(refusal: Refusal) -> Self {
        let is_outside_workspace = (refusal.reason == Reason::OutsideWorkspace).then_some(true);
        Self { reason: Some(refusal.reason), is_outside_workspace, ..Self::new(Status::Refused, refusal.to_string()) }
    }
}
