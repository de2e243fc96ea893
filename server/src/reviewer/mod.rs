//! What passes between the broker and an editor or a terminal. Each direction is one stream of messages, in order.

mod open_review;
mod queue;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
pub use open_review::{FileInReview, OpenReview, Version};
pub use queue::ReviewQueue;
use tokio::sync::mpsc;
use writegate_core::ids::ReviewId;
use writegate_core::review::{
    Buffer, Draft, Notices, OpenFile, Response, ReviewSet, Settled, WorkspaceStatus, Written,
};
use writegate_text::outcome::Problem;

/// The person's side of the gate: an editor or a terminal.
#[async_trait]
pub trait Reviewer: Send + Sync {
    /// It must not block.
    fn notify(&self, update: Update);

    /// Only an editor has open files.
    fn buffers(&self) -> Option<&dyn Buffers> {
        None
    }

    /// Updates the file's buffer, and returns the errors that are new in it. `None` if it could not check.
    async fn did_write(&self, _: Written) -> Option<Vec<Problem>> {
        None
    }
}

/// What the broker tells a reviewer.
pub enum Update {
    /// Put this review to the person. Many may wait at once, and one may come again after its response.
    Show(Showing),
    Notices(ReviewId, Notices),
    /// Save any draft, take the review off the screen, and drop its `Responder`. There is a reason unless this
    /// process is ending.
    Close(ReviewId, Option<String>),
    /// The final outcome of a proposal that was reviewed here, or written in this workspace.
    Settled(Settled),
    /// One line on a command that has changed what it should not have. Show it at once.
    Alarm(String),
    /// The unread changes may be other than they were.
    UnreadChanged,
    /// One line on an agent's turn that has left unread changes. Show it quietly.
    TurnEnded(String),
    /// The same for a worktree, whose changes are not in this reviewer's list. The line says where to read them.
    TurnEndedInWorktree(String),
    /// What waits in this workspace and which grants hold, whenever that changes.
    Status(WorkspaceStatus),
}

/// What a reviewer tells the broker.
#[derive(Debug)]
pub enum ReviewerRequest {
    /// Only a `Responder` sends this.
    Respond { id: ReviewId, response: Response },
    /// Keep the person's work on the file with this id.
    SaveDraft { id: String, draft: Draft },
    /// Show the review with this id here: one that was left for later, or that another reviewer holds.
    Open { id: String },
    /// End the grant with this id, or all of this workspace's.
    Revoke { id: Option<String> },
    /// The editor's workspace folders have changed.
    FoldersChanged,
}

pub type ReviewerRequests = mpsc::UnboundedSender<ReviewerRequest>;

/// One time that a review is put to a person.
pub struct Showing {
    pub set: Arc<ReviewSet>,
    pub notices: Notices,
    pub responder: Arc<Responder>,
}

/// Sends exactly one response to a showing, so an answer to an earlier text can never count for a later one. If it is
/// dropped first, the response is `Later`.
pub struct Responder {
    id: ReviewId,
    requests: Mutex<Option<ReviewerRequests>>,
}

impl Responder {
    pub fn new(id: ReviewId, requests: ReviewerRequests) -> Arc<Self> {
        Arc::new(Self { id, requests: Mutex::new(Some(requests)) })
    }

    pub fn send(&self, response: Response) {
        if let Some(requests) = self.requests.lock().unwrap_or_else(PoisonError::into_inner).take() {
            let _ = requests.send(ReviewerRequest::Respond { id: self.id.clone(), response });
        }
    }
}

impl Drop for Responder {
    fn drop(&mut self) {
        self.send(Response::Later);
    }
}

/// An editor's open files.
pub trait Buffers {
    fn open_files(&self) -> Vec<OpenFile>;

    /// The open buffer of this real path.
    fn buffer(&self, file: &Path) -> Option<Buffer>;

    /// Called while the write lock is held, so that the next write knows which of the buffer's text is saved.
    fn note_write(&self, written: &Written);
}
