//! What a person can do with the unread changes, in any reviewer.

use std::path::PathBuf;
use std::sync::Arc;

use writegate_core::change::Caller;
use writegate_core::policy::Grant;
use writegate_core::review::{ReviewerKind, Written};
use writegate_core::roster::Roster;
use writegate_core::submit::Undo;
use writegate_core::unread::Unread;
use writegate_text::outcome::{Outcome, Reason, Refusal};

use super::{Broker, WaitLimits};
use crate::blocking::blocking;
use crate::editors::Editors;

/// The unread changes of one person's workspace.
#[derive(Clone)]
pub struct UnreadChanges {
    pub broker: Arc<Broker>,
    /// Stands for the person.
    pub caller: Caller,
    pub reviewer: ReviewerKind,
}

impl UnreadChanges {
    /// Records first what commands that still run have changed. That is a look at the whole tree, so it is for when the
    /// person asks.
    pub async fn read_afresh<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Unread) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        self.broker.look_again(self.workspace()).await;
        self.read(work).await
    }

    /// Files count with the unsaved text of this process's editor. No other is asked, since one may be suspended.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Unread) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (host, workspace, own) = (self.broker.host().clone(), self.workspace(), self.broker.own_reviewer());
        blocking(move || {
            let buffers = Editors::new(&host, Roster::default(), &[], own);
            work(&Unread { host: &host, workspace: &workspace, buffers: &buffers })
        })
        .await
    }

    /// Gives how many of the hunks were still as shown.
    pub async fn keep(&self, hunks: Vec<String>) -> Result<usize, Refusal> {
        let kept = self.read_afresh(move |unread| unread.keep(&hunks)).await?;
        self.broker.bus.publish_to(self.workspace()).await;
        Ok(kept)
    }

    pub async fn undo(&self, hunks: Vec<String>) -> Outcome {
        self.broker.look_again(self.workspace()).await;
        let caller = Caller { name: "Undo".to_owned(), ..self.caller.clone() };
        self.broker.undo(Undo::Hunks(hunks, self.reviewer), &caller, &WaitLimits::default()).await
    }

    /// `line` counts from 1.
    pub async fn comment(&self, file: PathBuf, line: usize, text: String) -> Result<(), Refusal> {
        self.read_afresh(move |unread| unread.comment(&file, line, &text)).await
    }

    /// The switch, for when no proposal waits.
    pub async fn review_afterwards(&self) -> Result<(), Refusal> {
        let folders = self.workspace();
        if folders.is_empty() {
            let cause = "No folder is open, and a grant holds for one project.";
            return Err(Refusal::new(Reason::InvalidParameter, cause, "Open a folder first."));
        }
        self.broker.grant(Grant::for_glob("**", folders, None)).await.map(drop)
    }

    /// Has this process's editor take in a change, and does not wait for that.
    pub fn update_buffer(&self, change: Written) {
        if let Some(reviewer) = self.broker.own_reviewer() {
            tokio::spawn(async move { reviewer.did_write(change).await });
        }
    }

    fn workspace(&self) -> Vec<PathBuf> {
        self.caller.scope.real_folders()
    }
}
