//! A review in a terminal or a plain editor, with what the person has made of each file so far.

use std::sync::Arc;

use writegate_core::review::{Answer, Decision, Draft, LineComment, Notices, Response, Rest, Review, ReviewSet};
use writegate_text::text::{self, Hunk};

use super::{Responder, ReviewerRequest, ReviewerRequests, Showing};

/// Dropping every copy leaves it for later. Its drafts are saved already.
#[derive(Clone)]
pub struct OpenReview {
    pub set: Arc<ReviewSet>,
    pub notices: Notices,
    pub files: Vec<FileInReview>,
    pub responder: Arc<Responder>,
}

/// Every change to it is saved as a draft.
#[derive(Clone)]
pub struct FileInReview {
    pub review: Arc<Review>,
    pub is_left_out: bool,
    /// What is shown, and what Accept would write.
    text: Arc<String>,
    /// From the file to `text`, once that is not the proposal.
    edited_hunks: Option<Arc<[Hunk]>>,
    /// The person's own text. It is `text`, unless they are looking at another `Version`.
    draft: Arc<String>,
    /// The text before the last edit or choice of hunks.
    previous: Option<Arc<String>>,
    comment: String,
    requests: ReviewerRequests,
}

/// The texts of a file that can be chosen without editing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Version {
    Proposed,
    /// Without its clean-ups.
    AsSent,
    Edited,
}

impl OpenReview {
    pub(super) fn new(Showing { set, notices, responder }: Showing, requests: &ReviewerRequests) -> Self {
        let files = set.files.iter().map(|review| FileInReview::new(review.clone(), requests.clone())).collect();
        let mut review = Self { set, notices, files, responder };
        // Only a list of files can show that one is left out.
        if let [only] = &mut review.files[..] {
            only.is_left_out = false;
        }
        review
    }

    pub fn id(&self) -> &str {
        &self.set.id
    }

    pub fn has_several_files(&self) -> bool {
        self.files.len() > 1
    }

    /// The files that Accept would write.
    pub fn kept(&self) -> impl Iterator<Item = &FileInReview> {
        self.files.iter().filter(|file| !file.is_left_out)
    }

    /// "src/a.rs", "12 files" or "11 of 12 files"
    pub fn subject(&self) -> String {
        match (&self.files[..], self.kept().count()) {
            ([only], _) => only.review.name.clone(),
            (all, kept) if kept == all.len() => format!("{kept} files"),
            (all, kept) => format!("{kept} of {} files", all.len()),
        }
    }

    /// "+3 -1", of what Accept would write.
    pub fn counts(&self) -> String {
        let (mut removed, mut added) = (0, 0);
        for (removed_here, added_here) in self.kept().map(|file| text::changed_lines(file.hunks())) {
            removed += removed_here;
            added += added_here;
        }
        format!("+{added} -{removed}")
    }

    pub fn has_draft(&self) -> bool {
        self.files.iter().any(|file| file.version() != Version::Proposed || !file.comment.is_empty())
    }

    /// Files that are left out are rejected, whatever the decision.
    pub fn decide(&self, decision: Decision, rest: Option<Rest>) {
        let answer = |file: &FileInReview| match decision {
            Decision::Accepted if !file.is_left_out => Answer { decision, draft: file.draft_with(&file.text) },
            _ => Answer { decision: Decision::Rejected, draft: file.draft_with(&file.draft) },
        };
        self.responder.send(Response::Decided { answers: self.files.iter().map(answer).collect(), rest });
    }
}

impl FileInReview {
    fn new(review: Arc<Review>, requests: ReviewerRequests) -> Self {
        let mut file = Self {
            is_left_out: review.draft.is_left_out,
            text: review.proposed.clone(),
            edited_hunks: None,
            draft: review.draft.text.clone().unwrap_or_else(|| review.proposed.clone()),
            previous: None,
            comment: review.draft.comment.clone().unwrap_or_default(),
            requests,
            review,
        };
        file.show(file.draft.clone());
        file
    }

    pub fn text(&self) -> &Arc<String> {
        &self.text
    }

    pub fn hunks(&self) -> &[Hunk] {
        self.edited_hunks.as_deref().unwrap_or(&self.review.hunks)
    }

    pub fn comment(&self) -> &str {
        &self.comment
    }

    /// The one that is shown.
    pub fn version(&self) -> Version {
        self.version_of(&self.text)
    }

    /// `None` if the file has no such version.
    pub fn text_of(&self, version: Version) -> Option<&Arc<String>> {
        match version {
            Version::Proposed => Some(&self.review.proposed),
            Version::AsSent => self.review.as_sent.as_ref(),
            Version::Edited => (self.version_of(&self.draft) == version).then_some(&self.draft),
        }
    }

    /// Shows another text, and leaves the person's draft as it is. Returns whether it differs from the one before.
    pub fn show(&mut self, text: Arc<String>) -> bool {
        let differs = text != self.text;
        if differs {
            self.edited_hunks = (text != self.review.proposed).then(|| text::diff(&self.review.base, &text).into());
            self.previous = Some(std::mem::replace(&mut self.text, text));
        }
        differs
    }

    /// Makes this text the person's draft. Returns whether it differs from the one before.
    pub fn revise(&mut self, text: Arc<String>) -> bool {
        self.draft = text.clone();
        let differs = self.show(text);
        if differs {
            self.save_draft(&self.draft);
        }
        differs
    }

    pub fn can_undo(&self) -> bool {
        self.previous.is_some()
    }

    /// Undoing again brings the edit back, so a stray key loses nothing.
    pub fn undo(&mut self) {
        if let Some(previous) = self.previous.clone() {
            self.revise(previous);
        }
    }

    pub fn set_comment(&mut self, comment: &str) {
        if comment.trim() != self.comment {
            comment.trim().clone_into(&mut self.comment);
            self.save_draft(&self.draft);
        }
    }

    pub fn set_left_out(&mut self, is_left_out: bool) {
        if is_left_out != self.is_left_out {
            self.is_left_out = is_left_out;
            self.save_draft(&self.draft);
        }
    }

    pub fn save_draft(&self, text: &Arc<String>) {
        let (id, draft) = (self.review.id.clone(), self.draft_with(text));
        let _ = self.requests.send(ReviewerRequest::SaveDraft { id, draft });
    }

    /// The comments that the person made in an editor, at the places that their lines have in `text`.
    pub fn line_comments(&self, text: &str) -> Vec<LineComment> {
        let mut comments = self.review.draft.line_comments.clone();
        if !comments.is_empty() {
            let hunks = text::diff(self.review.draft.text.as_ref().unwrap_or(&self.review.proposed), text);
            for comment in &mut comments {
                comment.line = text::moved_line(&hunks, comment.line.saturating_sub(1)) + 1;
            }
        }
        comments
    }

    fn version_of(&self, text: &Arc<String>) -> Version {
        if *text == self.review.proposed {
            Version::Proposed
        } else if self.review.as_sent.as_ref() == Some(text) {
            Version::AsSent
        } else {
            Version::Edited
        }
    }

    fn draft_with(&self, text: &Arc<String>) -> Draft {
        Draft {
            text: Some(text.clone()).filter(|text| *text != self.review.proposed),
            comment: Some(self.comment.clone()).filter(|comment| !comment.is_empty()),
            line_comments: self.line_comments(text),
            is_left_out: self.is_left_out,
        }
    }
}
