//! A waiting review, with what the person has made of it so far.

use std::sync::Arc;

use tokio::sync::oneshot;

use super::draft::Draft;
use super::style::{WARNING, styled};
use crate::review::Review;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Accepted,
    Rejected,
    Undecided,
}

pub struct Answer {
    pub decision: Decision,
    pub text: Option<String>,
    pub comment: Option<String>,
}

pub struct Ticket {
    pub review: Arc<Review>,
    /// What Accept would write.
    pub text: Arc<String>,
    /// The text before the last edit or choice of hunks.
    pub previous: Option<Arc<String>>,
    pub comment: String,
    pub draft: Option<Draft>,
    reply: Option<oneshot::Sender<Answer>>,
}

impl Ticket {
    pub fn new(review: Arc<Review>) -> (Self, oneshot::Receiver<Answer>) {
        let (reply, answer) = oneshot::channel();
        let text = review.proposed.clone();
        (Self { review, text, previous: None, comment: String::new(), draft: None, reply: Some(reply) }, answer)
    }

    pub fn is_edited(&self) -> bool {
        self.text != self.review.proposed
    }

    /// Returns whether the text differs from what it was.
    pub fn revise(&mut self, text: String) -> bool {
        let differs = text != *self.text;
        if differs {
            self.previous = Some(std::mem::replace(&mut self.text, text.into()));
        }
        differs
    }

    /// Undoing again brings the edit back, so a stray key loses nothing.
    pub fn undo(&mut self) {
        if let Some(previous) = &mut self.previous {
            std::mem::swap(&mut self.text, previous);
        }
    }

    /// Only the first answer counts.
    pub fn answer(&mut self, decision: Decision) {
        if let Some(reply) = self.reply.take() {
            let text = self.is_edited().then(|| self.text.to_string());
            let comment = Some(self.comment.trim().to_owned()).filter(|comment| !comment.is_empty());
            let _ = reply.send(Answer { decision, text, comment });
        }
    }

    /// Removes the draft, unless it holds text that the answer lacks. Says where any unwritten work is kept.
    pub fn put_away(&mut self, decision: Decision) -> Option<String> {
        let notice = match self.draft.take().and_then(Draft::keep_if_unread) {
            Some(file) => format!("Your draft is kept at {}", file.display()),
            None if decision == Decision::Undecided && self.is_edited() => {
                format!("Your changes to {} are kept: writegate show {}", self.review.name, self.review.id)
            }
            None => return None,
        };
        Some(styled(WARNING, &notice))
    }
}
