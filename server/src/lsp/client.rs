//! The reviewer for an editor with a writegate client: `workspace/applyEdit` carries the review, one for each file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use tower_lsp::lsp_types::*;
use writegate_core::guard::real_path;
use writegate_core::review::{self, Notices, ReviewSet, Settled, Written};
use writegate_text::outcome::{Operation, Problem};
use writegate_text::text::changed_lines;

use super::answers::Answers;
use super::channel::Channel;
use super::documents::Documents;
use super::positions::Units;
use super::protocol::*;
use super::server::Session;
use super::{file_uri, new_errors};
use crate::broker::Activity;
use crate::reviewer::{Buffers, Reviewer, Showing, Update};

const ANNOTATION: &str = "writegate";

pub struct ReviewClient {
    channel: Arc<Channel>,
    documents: Arc<Documents>,
    activity: Arc<Activity>,
    answers: Arc<Answers>,
}

#[async_trait]
impl Reviewer for ReviewClient {
    fn notify(&self, update: Update) {
        match update {
            Update::Show(showing) => self.show(showing),
            Update::Notices(id, notices) => self.answers.update_notes(&id, notices),
            Update::Close(id, reason) => self.answers.close(&id, reason),
            Update::Settled(settled) => self.report_outcome(&settled),
            Update::Alarm(alarm) => self.channel.tell(MessageType::WARNING, &alarm),
            Update::UnreadChanged => self.channel.notify("writegate/didChangeUnread", json!({})),
            Update::TurnEnded(message) => self.channel.notify("writegate/didEndTurn", json!({"message": message})),
            Update::TurnEndedInWorktree(news) => self.channel.tell(MessageType::INFO, &news),
            Update::Status(status) => self.channel.notify("writegate/didChangeStatus", status),
        }
    }

    fn buffers(&self) -> Option<&dyn Buffers> {
        Some(&*self.documents)
    }

    async fn did_write(&self, written: Written) -> Option<Vec<Problem>> {
        let folders = self.folders();
        let params = DidWriteParams {
            id: written.id,
            uri: self.uri(&written.file, &folders),
            from_uri: written.from.map(|from| self.uri(&from, &folders)),
            removed: written.removed,
            buffer: written.buffer.map(|before| BufferTexts { before, after: written.text }),
        };
        new_errors::from_answer(self.channel.request("writegate/didWrite", params).await?)
    }
}

impl ReviewClient {
    pub fn new(Session { channel, documents, activity, requests, .. }: &Session) -> Self {
        let answers = Arc::new(Answers::new(channel.clone(), requests.clone()));
        Self { channel: channel.clone(), documents: documents.clone(), activity: activity.clone(), answers }
    }

    /// Each workspace folder as the editor spells it, and its real path.
    fn folders(&self) -> Vec<(PathBuf, PathBuf)> {
        self.activity.folders().into_iter().map(|folder| (folder.clone(), real_path(&folder))).collect()
    }

    /// The file as the editor knows it, which differs from the real path in a workspace opened through a link.
    fn uri(&self, file: &Path, folders: &[(PathBuf, PathBuf)]) -> Url {
        if let Some(document) = self.documents.find(file) {
            return document.uri;
        }
        let spelled = folders.iter().find_map(|(spelled, real)| Some(spelled.join(file.strip_prefix(real).ok()?)));
        file_uri(spelled.as_deref().unwrap_or(file))
    }

    fn show(&self, showing: Showing) {
        let (set, notices, folders) = (showing.set.clone(), showing.notices.clone(), self.folders());
        let set_notes = set.notes(&notices);
        self.answers.expect(showing);
        for (index, file) in set.files.iter().enumerate() {
            let uri = self.uri(&file.file, &folders);
            let edit = edit_for(file, &uri, self.documents.units);
            let params =
                ReviewParams { label: file.title(), edit, review: review_of(&set, index, uri, &notices, &set_notes) };
            let (answers, set) = (self.answers.clone(), set.clone());
            self.channel.request_then("workspace/applyEdit", params, move |answer| answers.take(&set, index, answer));
        }
    }

    fn report_outcome(&self, settled: &Settled) {
        let report = |id: &str, path: &str, status, message: &str| {
            let set = settled.is_set.then(|| SettledSet { id: settled.id.clone(), message: settled.message.clone() });
            let (id, path, message) = (id.to_owned(), path.to_owned(), message.to_owned());
            self.channel.notify("writegate/didSettle", DidSettleParams { id, path, status, message, set });
        };
        for file in &settled.files {
            report(&file.id, &file.name, file.status, &file.message);
        }
        if settled.files.is_empty() {
            report(&settled.id, "", settled.status, &settled.message);
        }
    }
}

fn edit_for(file: &review::Review, uri: &Url, units: Units) -> WorkspaceEdit {
    let mut changes = Vec::new();
    if file.operation == Operation::Created {
        let create = CreateFile { uri: uri.clone(), options: None, annotation_id: Some(ANNOTATION.to_owned()) };
        changes.push(DocumentChangeOperation::Op(ResourceOp::Create(create)));
    }
    let annotate = |text_edit| OneOf::Right(AnnotatedTextEdit { text_edit, annotation_id: ANNOTATION.to_owned() });
    changes.push(DocumentChangeOperation::Edit(TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier { uri: uri.clone(), version: None },
        edits: units.edits(&file.base, &file.proposed, &file.hunks).into_iter().map(annotate).collect(),
    }));
    let annotation = ChangeAnnotation { label: file.title(), needs_confirmation: Some(true), description: None };
    WorkspaceEdit {
        changes: None,
        document_changes: Some(DocumentChanges::Operations(changes)),
        change_annotations: Some([(ANNOTATION.to_owned(), annotation)].into()),
    }
}

fn review_of(set: &ReviewSet, index: usize, uri: Url, notices: &Notices, set_notes: &[String]) -> Review {
    let file = &set.files[index];
    let (removed, added) = changed_lines(&file.hunks);
    Review {
        id: file.id.clone(),
        set: set.is_set.then(|| PlaceInSet { id: set.id.clone(), index, count: set.files.len(), title: set.title() }),
        path: file.name.clone(),
        from: file.from.clone(),
        uri,
        base: file.base.clone(),
        extension: file.extension().map(str::to_owned),
        caller: file.caller.clone(),
        task: set.task.clone(),
        task_title: set.task_title.clone(),
        summary: set.summary.clone(),
        operation: file.operation,
        added,
        removed,
        first_line: file.hunks.first().map_or(0, |hunk| hunk.new.lines.start) + 1,
        is_editable: file.is_editable,
        draft: file.draft.text.clone(),
        draft_comment: file.draft.comment.clone(),
        draft_line_comments: Some(file.draft.line_comments.clone()).filter(|comments| !comments.is_empty()),
        draft_left_out: file.draft.is_left_out,
        as_sent: file.as_sent.clone(),
        warnings: file.warnings.clone(),
        cleanups: file.cleanups.iter().map(|cleanup| cleanup.code).collect(),
        cleanup_notes: file.cleanups.clone(),
        form_change: file.form_change.clone(),
        notes: [&file.notes(notices), set_notes].concat(),
        set_notes: set_notes.to_vec(),
        is_outside_workspace: file.is_outside_workspace,
        folder_glob: set.folder_glob.clone(),
        can_allow_task: set.can_allow_task,
        can_allow_conversation: set.can_allow_conversation,
    }
}
