//! The ways in which a proposal ends, each worded here for the model: what happened, whether the file changed,
//! and what to do next.

use super::MOST_PENDING_REVIEWS;
use crate::outcome::{Operation, Outcome, Reason, Refusal, Status};

#[derive(Debug)]
pub enum Ending {
    Written,
    Unchanged,
    Rejected,
    /// Each `String` is a diff, or a note that stands for one.
    Preview(String),
    Overlap(String),
    Appeared(String),
    Vanished(String),
    Overtaken(String),
    BufferClashes,
    Pending,
    Withdrawn,
    /// The process died before the file changed.
    Interrupted,
    /// The process died, and the file is now neither the old one nor the new.
    Uncertain,
    /// A hard-linked file could be neither written nor put back. It holds the cause.
    Torn(String),
    NoReviewer,
    Busy,
    Refused(Refusal),
}

impl From<Refusal> for Ending {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<crate::history::Error> for Ending {
    fn from(error: crate::history::Error) -> Self {
        Self::Refused(error.into())
    }
}

impl Ending {
    /// Completes an outcome that holds the facts so far.
    pub fn apply(self, outcome: &mut Outcome) {
        let name = outcome.path.clone().unwrap_or_else(|| "the file".to_owned());
        let id = outcome.review_id.clone().unwrap_or_default();
        let start_again = "Nothing was written. Read the file again, and make a new proposal.";
        let refused = |refusal: Refusal| (Status::Refused, refusal.to_string(), Some(refusal.reason), None);
        let plain = |status, message| (status, message, None, None);
        let conflict = |message, diff| (Status::Conflict, message, None, Some(diff));

        (outcome.status, outcome.message, outcome.reason, outcome.diff) = match self {
            Self::Written => plain(Status::Written, written(&name, outcome)),
            Self::Unchanged if outcome.user_edits.is_some() => {
                plain(Status::Unchanged, format!("The user took back all of your changes, so {name} stays as it was."))
            }
            Self::Unchanged => plain(Status::Unchanged, format!("{name} already has this text. Nothing was written.")),
            Self::Rejected => {
                let next =
                    if outcome.comment.is_some() { "Follow their comment" } else { "Ask what they want instead" };
                plain(
                    Status::Rejected,
                    format!(
                        "The user rejected the change to {name}. Nothing was written. {next}; do not make the change another way."
                    ),
                )
            }
            Self::Preview(diff) => {
                let message = format!(
                    "{name} exists, so this is a preview. Nothing was written. To overwrite it, call again with confirm: true."
                );
                (Status::Preview, message, None, Some(diff))
            }
            Self::Overlap(diff) => conflict(
                format!("{name} changed during the review, in the lines that you changed. {start_again}"),
                diff,
            ),
            Self::Appeared(diff) => {
                conflict(format!("Someone else created {name} during the review. {start_again}"), diff)
            }
            Self::Vanished(diff) => conflict(
                format!(
                    "{name} was removed during the review. Nothing was written. Ask the user whether it should exist."
                ),
                diff,
            ),
            Self::Overtaken(diff) => conflict(
                format!(
                    "{name} has changed since that write, in the same lines, so it can't be undone. Nothing was written."
                ),
                diff,
            ),
            Self::BufferClashes => plain(
                Status::Conflict,
                format!(
                    "{name} has unsaved text in the editor that clashes with a change on disk. Nothing was written. Ask the user to save or reload it."
                ),
            ),
            Self::Pending => plain(
                Status::Pending,
                format!(
                    "The user has not decided on {name} yet. Nothing is written yet, and the review stays open. Call await_review with review_id \"{id}\" to get the outcome."
                ),
            ),
            Self::Withdrawn => plain(
                Status::Cancelled,
                format!("The review of {name} was withdrawn, or the reviewer left. Nothing was written."),
            ),
            Self::Interrupted => plain(
                Status::Cancelled,
                format!("writegate was stopped before it changed {name}. Nothing was written."),
            ),
            Self::Uncertain => plain(
                Status::Cancelled,
                format!(
                    "writegate was stopped while writing {name}, and the file has changed since. Read it before you go on."
                ),
            ),
            Self::Torn(error) => {
                let message = format!(
                    "Could not write {name}: {error}. It may be half written; writegate restores it from history as soon as it can. Tell the user."
                );
                (Status::Refused, message, Some(Reason::Io), None)
            }
            Self::NoReviewer => refused(Refusal::new(
                Reason::NoReviewer,
                format!(
                    "Nobody is there to review {name}{}.",
                    if outcome.warnings.is_empty() { "" } else { ", and its warnings need a person" }
                ),
                "Ask the user to open this folder in an editor with writegate, to run `writegate review` in it, or to add the path to auto_approve.",
            )),
            Self::Busy => refused(Refusal::new(
                Reason::Busy,
                format!("{MOST_PENDING_REVIEWS} reviews are waiting already, so {name} can't be shown."),
                "Wait for some to be decided, and try again.",
            )),
            Self::Refused(refusal) => refused(refusal),
        };
        if outcome.reason == Some(Reason::OutsideWorkspace) {
            outcome.is_outside_workspace = Some(true);
        }
        outcome.merged &= outcome.status == Status::Written;
    }
}

fn written(name: &str, outcome: &Outcome) -> String {
    let verb = match outcome.operation {
        Some(Operation::Created) => "Created",
        Some(Operation::Appended) => "Appended to",
        Some(Operation::Removed) => "Removed",
        Some(Operation::Modified) | None => "Modified",
    };
    let mut message = format!("{verb} {name}.");
    if outcome.user_edits.is_some() {
        message.push_str(" The user edited the proposal first: their version is the one written, so keep their edits.");
    }
    if outcome.merged {
        message
            .push_str(" Changes made to the file during the review were merged in; read it again before changing it.");
    }
    message
}
