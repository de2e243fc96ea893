//! The messages that go to a writegate client. `lsp_types` has no room for their extra fields.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::request::Request;
use tower_lsp::lsp_types::{TextEdit, Url};

use super::positions::Units;
use crate::outcome::{Cleanup, Note, Operation, Warning};
use crate::review::Review;

const ANNOTATION: &str = "writegate";

macro_rules! messages {
    (requests { $($request:ident($params:ty) = $method:literal,)* } notifications { $($notification:ident = $name:literal,)* }) => {
        $(pub enum $request {}
        impl Request for $request {
            type Params = $params;
            type Result = Value;
            const METHOD: &'static str = $method;
        })*
        $(pub enum $notification {}
        impl Notification for $notification {
            type Params = Value;
            const METHOD: &'static str = $name;
        })*
    };
}

messages! {
    requests {
        ApplyEdit(ReviewParams) = "workspace/applyEdit",
        DidWrite(Value) = "writegate/didWrite",
    }
    notifications {
        CloseReview = "writegate/closeReview",
        DidSettle = "writegate/didSettle",
    }
}

/// Sends a request whose answer may never be awaited. tower-lsp panics when an answer comes for a future that was
/// dropped, so it waits in a task of its own.
pub async fn request<R>(client: &Client, params: R::Params) -> Result<R::Result>
where
    R: Request + 'static,
    R::Params: Send,
    R::Result: Send,
{
    let client = client.clone();
    tokio::spawn(async move { client.send_request::<R>(params).await })
        .await
        .unwrap_or_else(|_| Err(Error::internal_error()))
}

#[derive(Serialize, Deserialize)]
pub struct ReviewParams {
    label: String,
    edit: Edit,
    review: Details,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Edit {
    document_changes: Vec<DocumentChange>,
    change_annotations: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum DocumentChange {
    Create { kind: String, uri: Url, annotation_id: String },
    Edit { text_document: Value, edits: Vec<AnnotatedEdit> },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct AnnotatedEdit {
    #[serde(flatten)]
    edit: TextEdit,
    annotation_id: String,
}

#[derive(Serialize, Deserialize)]
struct Details {
    id: String,
    path: String,
    uri: Url,
    base: Arc<String>,
    caller: String,
    operation: Operation,
    added: usize,
    removed: usize,
    first_line: usize,
    warnings: Vec<Warning>,
    cleanups: Vec<Cleanup>,
    cleanup_notes: Vec<Note<Cleanup>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    form_change: Option<String>,
    is_outside_workspace: bool,
}

impl ReviewParams {
    pub fn new(review: &Review, uri: Url, units: Units) -> Self {
        let annotated = |edit| AnnotatedEdit { edit, annotation_id: ANNOTATION.to_owned() };
        let edits = units.edits(&review.base, &review.proposed, &review.hunks).into_iter().map(annotated).collect();
        let create = DocumentChange::Create {
            kind: "create".to_owned(),
            uri: uri.clone(),
            annotation_id: ANNOTATION.to_owned(),
        };
        let create = (review.operation == Operation::Created).then_some(create);
        let edit = DocumentChange::Edit { text_document: json!({"uri": uri, "version": null}), edits };
        Self {
            label: review.title(),
            edit: Edit {
                document_changes: create.into_iter().chain([edit]).collect(),
                change_annotations: json!({ANNOTATION: {"label": review.title(), "needsConfirmation": true}}),
            },
            review: Details {
                id: review.id.clone(),
                path: review.name.clone(),
                uri,
                base: review.base.clone(),
                caller: review.caller.clone(),
                operation: review.operation,
                added: review.lines_added(),
                removed: review.lines_removed(),
                first_line: review.hunks.first().map_or(0, |hunk| hunk.new.lines.start) + 1,
                warnings: review.warnings.clone(),
                cleanups: review.cleanups.iter().map(|cleanup| cleanup.code).collect(),
                cleanup_notes: review.cleanups.clone(),
                form_change: review.form_change.clone(),
                is_outside_workspace: review.is_outside_workspace,
            },
        }
    }
}
