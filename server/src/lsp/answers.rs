//! Gathers a writegate client's answers, one for each file of a review, into one response.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use writegate_core::review::{self, Answer, Draft, Notices, Response, Rest, ReviewSet};

use super::channel::Channel;
use super::protocol::*;
use crate::reviewer::{ReviewerRequest, ReviewerRequests, Showing};

pub struct Answers {
    channel: Arc<Channel>,
    requests: ReviewerRequests,
    /// By the review's id.
    open: Mutex<HashMap<String, OpenSet>>,
}

struct OpenSet {
    showing: Showing,
    /// One for each file, once it has come.
    answers: Vec<Option<Answer>>,
    missing: usize,
    rest: Option<Rest>,
    has_left_one_out: bool,
}

impl Answers {
    pub fn new(channel: Arc<Channel>, requests: ReviewerRequests) -> Self {
        Self { channel, requests, open: Mutex::default() }
    }

    fn open(&self) -> MutexGuard<'_, HashMap<String, OpenSet>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn expect(&self, showing: Showing) {
        let (id, missing) = (showing.set.id.clone(), showing.set.files.len());
        let answers = vec![None; missing];
        self.open().insert(id, OpenSet { showing, answers, missing, rest: None, has_left_one_out: false });
    }

    /// Takes the answer on the file at this index. Once its showing has ended, only the draft in it counts.
    pub fn take(&self, set: &Arc<ReviewSet>, index: usize, answer: Option<Value>) {
        let (file, answer, mut all) = (&set.files[index], answer.and_then(read_answer), self.open());
        let Some(open) = all.get_mut(&set.id).filter(|open| Arc::ptr_eq(&open.showing.set, set)) else {
            return self.keep_draft(file, answer.map(|(_, draft, _)| draft).unwrap_or_default());
        };
        let response = match answer {
            None => Response::Cancelled,
            Some((None, draft, _)) => {
                self.keep_draft(file, draft);
                Response::Later
            }
            Some((Some(decision), draft, rest)) => {
                // The other files may be answered much later, or never. A whole set that is rejected comes as one
                // answer for each file, and those need not all be saved.
                let only_adds_a_no = open.has_left_one_out && draft == Draft { is_left_out: true, ..Draft::default() };
                open.has_left_one_out |= draft.is_left_out;
                if set.files.len() > 1 && !only_adds_a_no {
                    self.keep_draft(file, draft.clone());
                }
                open.answers[index] = Some(Answer { decision, draft });
                open.rest = open.rest.take().or(rest);
                open.missing -= 1;
                if open.missing > 0 {
                    return;
                }
                Response::Decided { answers: open.answers.drain(..).flatten().collect(), rest: open.rest.take() }
            }
        };
        self.close_files(open, Some(index), None);
        open.showing.responder.send(response);
        all.remove(&set.id);
    }

    pub fn close(&self, id: &str, reason: Option<String>) {
        if let Some(mut open) = self.open().remove(id) {
            self.close_files(&mut open, None, reason);
        }
    }

    pub fn update_notes(&self, id: &str, notices: Notices) {
        let mut all = self.open();
        let Some(OpenSet { showing, answers, .. }) = all.get_mut(id) else { return };
        let set_notes = showing.set.notes(&notices);
        let has_set_changed = set_notes != showing.set.notes(&showing.notices);
        for (file, _) in showing.set.files.iter().zip(answers).filter(|(_, answer)| answer.is_none()) {
            let own_notes = file.notes(&notices);
            if has_set_changed || own_notes != file.notes(&showing.notices) {
                let notes = [own_notes, set_notes.clone()].concat();
                let params = DidChangeReviewParams { id: file.id.clone(), notes, set_notes: set_notes.clone() };
                self.channel.notify("writegate/didChangeReview", params);
            }
        }
        showing.notices = notices;
    }

    /// Keeps the answers that are left over as drafts, and closes the files that the client still shows.
    fn close_files(&self, open: &mut OpenSet, just_answered: Option<usize>, reason: Option<String>) {
        let message = reason.unwrap_or_else(|| "It waits for the next reviewer.".to_owned());
        for (index, (file, answer)) in open.showing.set.files.iter().zip(open.answers.drain(..)).enumerate() {
            if let Some(answer) = answer {
                self.keep_draft(file, answer.draft);
            } else if just_answered != Some(index) {
                let params = CloseReviewParams { id: file.id.clone(), message: message.clone() };
                self.channel.notify("writegate/closeReview", params);
            }
        }
    }

    fn keep_draft(&self, file: &review::Review, draft: Draft) {
        if !draft.is_empty() {
            let _ = self.requests.send(ReviewerRequest::SaveDraft { id: file.id.clone(), draft });
        }
    }
}

/// `None` if it holds no decision that can be read, and no decision in it for "later". `applied` means nothing:
/// editors send `true` after "No".
fn read_answer(mut answer: Value) -> Option<(Option<review::Decision>, Draft, Option<Rest>)> {
    let answer: ReviewAnswer = serde_json::from_value(answer.get_mut("review")?.take()).ok()?;
    let draft = Draft {
        text: answer.text,
        comment: answer.comment,
        line_comments: answer.line_comments.unwrap_or_default(),
        is_left_out: answer.left_out == Some(true) || answer.decision == Decision::Rejected,
    };
    Some(match answer.decision {
        Decision::Later => (None, draft, None),
        Decision::Rejected => {
            (Some(review::Decision::Rejected), draft, answer.reject.map(|Task::Task| Rest::RejectTask))
        }
        Decision::Accepted => {
            let rest = answer.allow.map(|allow| match allow {
                Allow::Task(Task::Task) => Rest::AllowTask,
                Allow::Conversation(_) => Rest::AllowConversation,
                Allow::Glob { glob } => Rest::AllowGlob(glob),
            });
            (Some(review::Decision::Accepted), draft, rest)
        }
    })
}
