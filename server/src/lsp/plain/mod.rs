//! The reviewer for an LSP editor without a writegate client. It never gets an edit before approval.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::request::ShowDocument;
use tower_lsp::lsp_types::*;

use super::documents::Documents;
use super::file_uri;
use super::messages::request;
use crate::broker::Gate;
use crate::outcome::Problem;
use crate::review::{Answer, Buffer, Decision, Review, Reviewer, ReviewerKind, Written};
use crate::text;

pub const COMMANDS: [&str; 2] = ["writegate.reject", "writegate.accept"];

pub struct PlainEditor {
    client: Client,
    documents: Arc<Documents>,
    gate: Arc<Gate>,
    waiting: Mutex<Vec<(Arc<Review>, oneshot::Sender<Decision>)>>,
}

impl PlainEditor {
    pub fn new(client: Client, documents: Arc<Documents>, gate: Arc<Gate>, _editor: &InitializeParams) -> Self {
        Self { client, documents, gate, waiting: Mutex::default() }
    }

    pub fn code_actions(&self, _params: &CodeActionParams) -> CodeActionResponse {
        let waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let open = waiting.iter().filter(|(_, decide)| !decide.is_closed());
        let actions = open.flat_map(|(review, _)| {
            COMMANDS.map(|name| {
                Command::new(format!("{name}: {}", review.name), name.to_owned(), Some(vec![review.id.clone().into()]))
                    .into()
            })
        });
        actions.collect()
    }

    pub async fn execute(&self, params: ExecuteCommandParams) -> Result<()> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let named = waiting.iter().position(|(review, _)| params.arguments.first().is_some_and(|id| *id == review.id));
        let (_, decide) = waiting.remove(named.ok_or_else(|| Error::invalid_params("No such review"))?);
        let _ = decide.send(if params.command == COMMANDS[1] { Decision::Accepted } else { Decision::Rejected });
        Ok(())
    }
}

#[async_trait]
impl Reviewer for PlainEditor {
    fn kind(&self) -> ReviewerKind {
        ReviewerKind::PlainEditor
    }

    async fn review(&self, review: Arc<Review>, withdrawn: CancellationToken) -> Answer {
        let Ok(presence) = self.gate.presence() else { return Decision::Undecided.into() };
        let document = self.gate.places.run.join(format!("{}.{}.diff", presence.id, review.id));
        let sections = text::sections(&review.base, &review.proposed, &review.hunks, 3);
        if std::fs::write(&document, text::unified(&review.name, &sections)).is_err() {
            return Decision::Undecided.into();
        }
        let (decide, decided) = oneshot::channel();
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).push((review, decide));
        let show =
            ShowDocumentParams { uri: file_uri(&document), external: None, take_focus: Some(true), selection: None };
        let shown_and_decided = async {
            request::<ShowDocument>(&self.client, show).await.ok()?;
            decided.await.ok()
        };
        let decision = withdrawn.run_until_cancelled(shown_and_decided).await.flatten();
        let _ = std::fs::remove_file(document);
        decision.unwrap_or(Decision::Undecided).into()
    }

    fn buffer(&self, file: &Path) -> Option<Buffer> {
        self.documents.buffer(file)
    }

    async fn did_write(&self, written: Written) -> Vec<Problem> {
        self.documents.note_write(&written);
        Vec::new()
    }
}
