//! Edits to the editor's buffers. One of the person's files gets an edit only once it has been written.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tower_lsp::lsp_types::{
    ApplyWorkspaceEditParams, ApplyWorkspaceEditResponse, DocumentChanges, OneOf,
    OptionalVersionedTextDocumentIdentifier, TextDocumentEdit, TextEdit, WorkspaceEdit,
};
use writegate_core::review::Written;
use writegate_text::text::{self, normalize};

use super::editor_quirks::{EditorKind, EditorQuirks};
use crate::blocking::blocking;
use crate::lsp::channel::Channel;
use crate::lsp::documents::{Document, Documents};
use crate::lsp::positions::Units;
use crate::reviewer::Buffers;

/// How long an editor gets to reload by itself, or to report the keys that outdated an edit.
const EDITOR_DELAY: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);
const MAX_ATTEMPTS: usize = 3;

pub const OUTDATED: &str = "Its buffer is out of date: reload it before you save.";
const CLASH: &str = "What you just typed there clashes with it, so the buffer is left alone, out of date.";
const REMOVED: &str = "Close its buffer, since saving would bring the file back.";
const RENAMED: &str = "Close the buffer that has its old name, since saving would bring that file back.";
pub const REVERT: &str = "Unless Auto Revert mode is on, use M-x revert-buffer.";

#[derive(Clone)]
pub struct BufferEditor {
    pub channel: Arc<Channel>,
    pub documents: Arc<Documents>,
    pub quirks: EditorQuirks,
}

impl BufferEditor {
    /// Brings a written file's buffer up to date. Returns what the person should know about it, if anything.
    pub async fn take_in(&self, written: &Written) -> Option<&'static str> {
        let Some(document) = self.documents.find(&written.file) else {
            // LSP's own rename would have the editor move files too.
            self.documents.find(written.from.as_ref()?)?;
            return Some(RENAMED);
        };
        if written.removed {
            return Some(REMOVED);
        }
        let Some(before) = &written.buffer else { return Some(OUTDATED) };

        // A reload is better than an edit, which leaves the buffer marked as changed.
        if !written.had_unsaved_text && self.quirks.kind != EditorKind::Helix {
            if self.documents.buffer(&written.file)?.text == written.text {
                return None;
            }
            let has_changed = self.changes_soon(&written.file, &document).await;
            if self.quirks.kind == EditorKind::Eglot {
                return if has_changed { None } else { Some(REVERT) };
            }
        }
        for _ in 0..MAX_ATTEMPTS {
            let document = self.documents.find(&written.file)?;
            let units = self.documents.units;
            let (held, base, after) = (document.clone(), before.clone(), written.text.clone());
            let Some(edits) = blocking(move || edits(&held, &base, &after, units)).await else { return Some(CLASH) };
            if edits.is_empty() {
                return None;
            }
            if self.apply(&document, edits, "Show the file as written").await {
                return Some(self.quirks.after_edit());
            }
            // Without a newer version, the same edit would fail again.
            if !self.changes_soon(&written.file, &document).await {
                break;
            }
        }
        Some(OUTDATED)
    }

    /// Gives one of writegate's own documents a new text, if it is open.
    pub async fn replace(&self, file: &Path, wanted: Arc<String>) {
        for _ in 0..MAX_ATTEMPTS {
            let Some(document) = self.documents.find(file) else { return };
            let (held, wanted, units) = (document.text.clone(), wanted.clone(), self.documents.units);
            let edits = blocking(move || {
                let held = held.to_string();
                units.edits(&held, &wanted, &text::diff(&held, &wanted))
            });
            let edits = edits.await;
            if edits.is_empty() {
                return;
            }
            let is_applied = self.apply(&document, edits, "Show the review").await;
            // The next edit must start from this one's result.
            if !self.changes_soon(file, &document).await || is_applied {
                return;
            }
        }
    }

    async fn changes_soon(&self, file: &Path, old: &Document) -> bool {
        let is_same = |new: Document| new.version == old.version && new.text.is_instance(&old.text);
        let changed = async {
            while self.documents.find(file).is_some_and(is_same) {
                tokio::time::sleep(POLL).await;
            }
        };
        tokio::time::timeout(EDITOR_DELAY, changed).await.is_ok()
    }

    /// The version makes the editor refuse the edit if the person has typed since.
    async fn apply(&self, document: &Document, edits: Vec<TextEdit>, label: &str) -> bool {
        let edit = TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier::new(document.uri.clone(), document.version),
            edits: edits.into_iter().map(OneOf::Left).collect(),
        };
        let edit = WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(vec![edit])), ..Default::default() };
        let params = ApplyWorkspaceEditParams { label: Some(label.to_owned()), edit };
        let answer = self.channel.request("workspace/applyEdit", params).await;
        matches!(answer, Some(ApplyWorkspaceEditResponse { applied: true, .. }))
    }
}

/// The edits that carry the change from `before` to `after` into the buffer, or `None` if newer typing overlaps it.
fn edits(document: &Document, before: &str, after: &str, units: Units) -> Option<Vec<TextEdit>> {
    let raw = document.text.to_string();
    let is_crlf = raw.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let bom = if raw.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let held = normalize(raw);
    let wanted = bom.to_owned() + &text::merge(before, &held[bom.len()..], after).text()?;
    let mut edits = units.edits(&held, &wanted, &text::diff(&held, &wanted));
    if is_crlf {
        for edit in &mut edits {
            edit.new_text = edit.new_text.replace('\n', "\r\n");
        }
    }
    Some(edits)
}
