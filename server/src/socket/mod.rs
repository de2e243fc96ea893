//! A local socket that only this user can open. It wakes another process, and asks an editor about its buffers.
//! Nothing sent over it proposes, decides or grants anything.

mod connection;
#[cfg(windows)]
mod pipe_access;

use std::path::PathBuf;

pub use connection::{Connection, listen};
use serde::{Deserialize, Serialize};
use writegate_core::ids::{ReviewId, TaskId};
use writegate_core::review::{Buffer, OpenFile};
use writegate_text::outcome::Problem;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// The ledger has news: of the review with this id, or else of a grant. There is no reply.
    Changed {
        id: Option<ReviewId>,
    },
    /// The ledger has a command's entry with this id, which raises an alarm. There is no reply.
    Alarm {
        id: ReviewId,
    },
    /// An agent has ended its turn in this task. There is no reply.
    TurnEnded {
        task: TaskId,
        /// The worktree that it worked in, if no reviewer is open there.
        worktree: Option<PathBuf>,
    },
    Describe,
    Buffer {
        file: PathBuf,
    },
    /// The ledger has a write with this id: update the buffers. `Noted` comes back, and then `Problems`.
    Wrote {
        id: ReviewId,
        checks_closed_files: bool,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Description(Description),
    Buffer(Option<Buffer>),
    Noted,
    /// The new errors of each file that was checked, by its position.
    Problems(Vec<(usize, Vec<Problem>)>),
    Error(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Description {
    /// When the person last did something there, in microseconds since 1970.
    pub last_used: i64,
    /// The processes that its window runs, such as the shells of its terminals.
    pub terminals: Vec<u32>,
    pub open_files: Vec<OpenFile>,
}
