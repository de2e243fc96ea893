//! The states of a review, and every way into them. Nothing outside the ledger can set one.
//!
//! ```text
//! Pending ─┬─▶ Applying ──────┬─▶ Done
//!          ├─▶ AwaitingAgent ─┤
//!          └──────────────────┘
//! ```
//!
//! A review can begin in any state. A transition counts once it is saved, and that fails if another process has moved
//! the review on first. The one way back from `Done` is an agent's late report of a write that had been given up.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::record::{Entry, Record, Revision};
use crate::change::{ChangeSet, Resolution, Writer};
use crate::ids::ProcessId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    /// It waits for a person, in the reviewer of this process if there is one.
    Pending {
        holder: Option<ProcessId>,
    },
    /// Approved, and its files are about to change. Its process holds the write lock of these folders, so if
    /// another can take that lock, the write was cut short.
    Applying {
        locked: Vec<PathBuf>,
        failure: Option<String>,
    },
    /// Approved, and handed to the agent to write.
    AwaitingAgent,
    Done(Resolution),
}

/// Each of these takes the revision of the review that it replaces, or `Revision::UNSAVED`.
impl Entry {
    /// The set is put to a person.
    pub fn waiting(set: &ChangeSet, holder: Option<ProcessId>, revision: Revision) -> Self {
        Self::of(set, State::Pending { holder }, revision)
    }

    /// The set is approved. Unless the agent's own tool is to write it, this process is about to, under the lock of
    /// these folders.
    pub(crate) fn approved(set: &ChangeSet, locked: Vec<PathBuf>, revision: Revision) -> Self {
        let is_ours = set.origin.writer == Writer::Writegate;
        Self::of(set, if is_ours { State::Applying { locked, failure: None } } else { State::AwaitingAgent }, revision)
    }

    /// The set ends without being written by writegate.
    pub fn ended(set: &ChangeSet, resolution: Resolution, revision: Revision) -> Self {
        Self::of(set, State::Done(resolution), revision)
    }

    /// The agent wrote something other than what was approved. `left` is what is on disk.
    pub(crate) fn written_differently(mut self, left: &ChangeSet) -> Self {
        self.record.finish_write(Resolution::WrittenDifferently);
        Self { record: self.record, files: Self::of(left, State::AwaitingAgent, Revision::UNSAVED).files }
    }
}

impl Record {
    pub fn state(&self) -> &State {
        &self.state
    }

    /// How it ended, if it has.
    pub(crate) fn resolution(&self) -> Option<&Resolution> {
        match &self.state {
            State::Done(resolution) => Some(resolution),
            _ => None,
        }
    }

    pub fn is_pending(&self) -> bool {
        matches!(self.state, State::Pending { .. })
    }

    pub fn is_written(&self) -> bool {
        matches!(self.state, State::Done(Resolution::Written | Resolution::WrittenDifferently))
    }

    /// Whether it is approved, and its write has not ended.
    pub fn is_under_way(&self) -> bool {
        matches!(self.state, State::Applying { .. } | State::AwaitingAgent)
    }

    pub fn holder(&self) -> Option<&ProcessId> {
        match &self.state {
            State::Pending { holder } => holder.as_ref(),
            _ => None,
        }
    }

    /// Gives a waiting review to this reviewer or, with `None`, to the next that opens.
    pub fn pass_to(&mut self, reviewer: Option<ProcessId>) {
        debug_assert!(self.is_pending());
        if let State::Pending { holder } = &mut self.state {
            *holder = reviewer;
        }
    }

    /// Ends a waiting review now, with nothing written.
    pub fn end(&mut self, resolution: Resolution) {
        debug_assert!(resolution != Resolution::Written);
        (self.state, self.origin.time) = (State::Done(resolution), Timestamp::now());
    }

    /// Notes that the write failed half way, so that recovery puts it back rather than finishing it.
    pub(crate) fn note_torn_write(&mut self, cause: String) {
        debug_assert!(self.is_under_way());
        if let State::Applying { failure, .. } = &mut self.state {
            *failure = Some(cause);
        }
    }

    /// Ends a write that was under way. It keeps the time of its approval, which is its place in history.
    pub(crate) fn finish_write(&mut self, resolution: Resolution) {
        debug_assert!(self.is_under_way());
        self.state = State::Done(resolution);
    }

    /// The agent reports a write that had been given up. It takes its place in history now.
    pub(crate) fn await_agent_again(&mut self) {
        debug_assert!(matches!(self.state, State::Done(Resolution::Cancelled(_))));
        (self.state, self.origin.time) = (State::AwaitingAgent, Timestamp::now());
    }

    /// Notes that the rest of its task was rejected along with it. False unless it was rejected.
    pub(crate) fn extend_rejection_to_task(&mut self) -> bool {
        let is_rejected = self.state == State::Done(Resolution::Rejected);
        if is_rejected {
            self.state = State::Done(Resolution::RejectedWithTask);
        }
        is_rejected
    }
}
