//! What a reviewer is shown and what it answers, apart from any editor or terminal.

mod answer;
mod buffers;
mod shown;
mod status;

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

pub use answer::{Answer, Decision, Draft, LineComment, Response, Rest, join_comments};
pub use buffers::{Buffer, Buffers, OpenFile, Written};
pub use shown::{Notices, Review, ReviewSet};
pub use status::{PendingReview, Settled, SettledFile, ShownGrant, WorkspaceStatus};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReviewerKind {
    /// An editor with a writegate client.
    Editor,
    /// Any other LSP editor.
    PlainEditor,
    Terminal,
}

/// One time that a review is put to a person. The same review may be shown again, here or elsewhere.
#[derive(Clone, Debug)]
pub struct Showing {
    pub set: Arc<ReviewSet>,
    /// Fires if the review is decided elsewhere, taken over or withdrawn.
    pub closed: CancellationToken,
    /// What has happened since it was proposed.
    pub notices: watch::Receiver<Notices>,
}

/// The person's side of the gate: an editor or a terminal.
#[async_trait]
pub trait Reviewer: Send + Sync {
    fn kind(&self) -> ReviewerKind;

    /// Shows the proposal and waits for the person. Many may wait at once. When `showing.closed` fires, it saves
    /// any draft, takes the proposal off the screen and promptly returns `Later`.
    async fn review(&self, showing: Showing) -> Response;

    /// Reports the final outcome of a proposal that was reviewed here, or written in this workspace.
    async fn did_settle(&self, _settled: &Settled) {}

    /// Reports what waits in this workspace and which grants hold, whenever that changes.
    async fn did_change_status(&self, _status: &WorkspaceStatus) {}
}

/// What a person can ask for, apart from answering a review.
#[derive(Debug)]
pub enum ReviewerRequest {
    /// Keep their work on the file with this id.
    SaveDraft { id: String, draft: Draft },
    /// Show the review with this id here: one that was left for later, or that another reviewer holds.
    Open { id: String },
    /// End the grant with this id, or all of this workspace's.
    Revoke { id: Option<String> },
}

/// Requests are carried out in the order in which they are sent.
pub type ReviewerRequests = mpsc::UnboundedSender<ReviewerRequest>;
