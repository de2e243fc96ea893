//! The reviewer for an editor with a writegate client: `workspace/applyEdit` carries the review.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use tower_lsp::Client;
use tower_lsp::lsp_types::Url;

use super::documents::Documents;
use super::file_uri;
use super::messages::{ApplyEdit, CloseReview, DidSettle, DidWrite, ReviewParams, request};
use crate::broker::Activity;
use crate::guard::real_path;
use crate::outcome::{Outcome, Problem};
use crate::review::{Answer, Buffer, Decision, Review, Reviewer, ReviewerKind, Written};

pub struct ReviewClient {
    pub client: Client,
    pub documents: Arc<Documents>,
    pub activity: Arc<Activity>,
}

impl ReviewClient {
    /// The file as the editor knows it, which differs from the real path in a workspace opened through a link.
    fn uri(&self, file: &Path) -> Url {
        self.documents.find(file).map(|document| document.uri).unwrap_or_else(|| {
            let within = |folder: &std::path::PathBuf| Some(folder.join(file.strip_prefix(real_path(folder)).ok()?));
            file_uri(self.activity.folders().iter().find_map(within).as_deref().unwrap_or(file))
        })
    }
}

#[async_trait]
impl Reviewer for ReviewClient {
    fn kind(&self) -> ReviewerKind {
        ReviewerKind::Editor
    }

    async fn review(&self, review: Arc<Review>, withdrawn: CancellationToken) -> Answer {
        let params = ReviewParams::new(&review, self.uri(&review.file), self.documents.units);
        match withdrawn.run_until_cancelled(request::<ApplyEdit>(&self.client, params)).await {
            Some(Ok(answer)) => {
                self.activity.touch();
                read_answer(answer)
            }
            Some(Err(_)) => Decision::Undecided.into(),
            None => {
                self.client.send_notification::<CloseReview>(json!({"id": review.id})).await;
                Decision::Undecided.into()
            }
        }
    }

    fn buffer(&self, file: &Path) -> Option<Buffer> {
        self.documents.buffer(file)
    }

    fn note_write(&self, written: &Written) {
        self.documents.note_write(written);
    }

    async fn did_write(&self, written: Written) -> Vec<Problem> {
        let mut params = json!({"id": written.id, "uri": self.uri(&written.file), "removed": written.removed});
        if let Some(before) = &written.buffer {
            params["buffer"] = json!({"before": before, "after": written.text});
        }
        let answer = request::<DidWrite>(&self.client, params).await.unwrap_or_default();
        let problem = |problem: &Value| {
            let message = problem.as_str().or(problem["message"].as_str())?.to_owned();
            Some(Problem { line: problem["line"].as_u64().map(|line| line as usize), message })
        };
        answer["problems"].as_array().into_iter().flatten().filter_map(problem).collect()
    }

    async fn did_settle(&self, outcome: &Outcome) {
        let params =
            json!({"id": outcome.review_id, "path": outcome.path, "status": outcome.status, "message": outcome.news()});
        self.client.send_notification::<DidSettle>(params).await;
    }
}

/// `applied` means nothing: editors send `true` after "No".
fn read_answer(mut answer: Value) -> Answer {
    let mut field =
        |name| answer.get_mut("review").and_then(|review| review.get_mut(name)).map(Value::take).unwrap_or_default();
    let (decision, text, comment) = (field("decision"), field("text"), field("comment"));
    // An edited text that can't be read must not let the unedited one through.
    let is_accepted = decision == "accepted" && (text.is_string() || text.is_null());
    let string = |value| if let Value::String(text) = value { Some(text) } else { None };
    Answer {
        decision: if is_accepted { Decision::Accepted } else { Decision::Rejected },
        text: string(text),
        comment: string(comment),
    }
}
