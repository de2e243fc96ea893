//! The socket's messages: one line of JSON each.

use std::io;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::broker::Caller;
use crate::outcome::{Outcome, Refusal};
use crate::review::ReviewerKind;
use crate::tools::Call;

/// Raised when a message changes so that an older process would misread it.
pub const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Describe(Probe),
    /// The refusal of a call that could not be read is sent too, to be counted.
    Call {
        call: Result<Call, Refusal>,
        caller: Caller,
        timeout_ms: Option<u64>,
    },
    /// While a call waits: withdraw its review. Merely hanging up leaves it open.
    Cancel,
    /// Could the file's unsaved text be kept if the file became `text`?
    KeepsUnsavedText {
        file: PathBuf,
        text: String,
    },
    /// The write with this id was made by another process: update its buffer.
    Refresh {
        id: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Description(Description),
    /// The call's review has this id. The outcome follows.
    Started(String),
    Outcome(Box<Outcome>),
    Done(bool),
}

/// What a caller wants to know of each broker, to choose among them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Probe {
    /// The target's real path.
    pub file: Option<PathBuf>,
    pub call_key: u64,
    pub review_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub protocol: u32,
    pub version: String,
    pub pid: u32,
    /// The editor's name for itself.
    pub name: String,
    pub kind: ReviewerKind,
    /// Real paths.
    pub folders: Vec<PathBuf>,
    /// When the person last did something there, in microseconds since 1970.
    pub last_used: i64,
    pub has_unsaved_text: bool,
    pub has_review: bool,
}

pub async fn send(writer: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    writer.write_all(&line).await
}

/// Fails with `UnexpectedEof` at the end, `FileTooLarge` past `limit`, and `InvalidData` for anything unreadable.
pub async fn receive<T: DeserializeOwned>(reader: &mut (impl AsyncBufRead + Unpin), limit: u64) -> io::Result<T> {
    let mut line = Vec::new();
    match reader.take(limit).read_until(b'\n', &mut line).await? as u64 {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        size if size == limit && !line.ends_with(b"\n") => Err(io::ErrorKind::FileTooLarge.into()),
        _ => serde_json::from_slice(&line).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error)),
    }
}
