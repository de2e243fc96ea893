//! Brings an open buffer up to date once its file is written. This is the only edit that a plain editor gets.

use std::time::Duration;

use tower_lsp::lsp_types::request::ApplyWorkspaceEdit;
use tower_lsp::lsp_types::{
    ApplyWorkspaceEditParams, DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, TextDocumentEdit,
    TextEdit, WorkspaceEdit,
};

use super::PlainEditor;
use super::habits::Habits;
use crate::host::blocking;
use crate::lsp::documents::Document;
use crate::lsp::messages::request;
use crate::lsp::positions::Units;
use crate::review::Written;
use crate::text::{self, normalize};

/// How long an editor gets to reload by itself, or to report the keys that outdated an edit.
const EDITOR_DELAY: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);
const ATTEMPTS: usize = 3;

pub const OUTDATED: &str = "Its buffer is out of date: reload it before you save.";
const CLASH: &str = "What you just typed there clashes with it, so the buffer is left alone, out of date.";

impl PlainEditor {
    /// Returns what the person should know about the buffer, if anything.
    pub(super) async fn update_buffer(&self, written: &Written) -> Option<&'static str> {
        self.documents.find(&written.file)?;
        if written.removed {
            return Some("Close its buffer, since saving would bring the file back.");
        }
        let Some(before) = &written.buffer else { return Some(OUTDATED) };

        // A reload is better than an edit, which leaves the buffer marked as changed.
        let is_eglot = self.habits == Habits::Eglot;
        if !written.had_unsaved_text && self.habits != Habits::Helix {
            let is_current = self.documents.buffer(&written.file)?.text == written.text;
            if is_current || (self.changes_soon(written, &self.documents.find(&written.file)?).await && is_eglot) {
                return None;
            } else if is_eglot {
                return Some("Unless Auto Revert mode is on, use M-x revert-buffer.");
            }
        }
        for _ in 0..ATTEMPTS {
            let document = self.documents.find(&written.file)?;
            let units = self.documents.units;
            let (held, base, after) = (document.clone(), before.clone(), written.text.clone());
            let Some(edits) = blocking(move || edits(&held, &base, &after, units)).await else { return Some(CLASH) };
            if edits.is_empty() {
                return None;
            }
            if self.apply(&document, edits).await {
                return Some(self.habits.after_edit());
            }
            // Without a newer version, the same edit would fail again.
            if !self.changes_soon(written, &document).await {
                break;
            }
        }
        Some(OUTDATED)
    }

    async fn changes_soon(&self, written: &Written, old: &Document) -> bool {
        let is_same = |new: Document| new.version == old.version && new.text.is_instance(&old.text);
        let changed = async {
            while self.documents.find(&written.file).is_some_and(is_same) {
                tokio::time::sleep(POLL).await;
            }
        };
        tokio::time::timeout(EDITOR_DELAY, changed).await.is_ok()
    }

    /// The version makes the editor refuse the edit if the person has typed since.
    async fn apply(&self, document: &Document, edits: Vec<TextEdit>) -> bool {
        let edit = TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier::new(document.uri.clone(), document.version),
            edits: edits.into_iter().map(OneOf::Left).collect(),
        };
        let edit = WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(vec![edit])), ..Default::default() };
        let params = ApplyWorkspaceEditParams { label: Some("Show the file as written".to_owned()), edit };
        request::<ApplyWorkspaceEdit>(&self.client, params).await.is_ok_and(|answer| answer.applied)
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
    for edit in edits.iter_mut().filter(|_| is_crlf) {
        edit.new_text = edit.new_text.replace('\n', "\r\n");
    }
    Some(edits)
}
