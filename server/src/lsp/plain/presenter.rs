//! Puts reviews on the editor's screen, keeps them current there, and takes them off. It never waits for the editor,
//! which may be suspended.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tower_lsp::lsp_types::{MessageType, Position, Range, ShowDocumentParams, ShowDocumentResult, Url};
use writegate_core::guard::real_path;
use writegate_core::host::Host;

use super::buffer::BufferEditor;
use super::diff_file::DiffFile;
use super::editor_quirks::EditorKind;
use super::page::Page;
use crate::blocking::blocking;
use crate::broker::Activity;
use crate::lsp::{file_path, file_uri};
use crate::reviewer::OpenReview;

pub const GONE: &str = "That proposal is no longer waiting here. Nothing was decided.";

/// A key or click that comes this soon after a diff appeared was meant for the one before.
pub const REACTION_TIME: Duration = Duration::from_millis(700);

/// Where the cursor goes in a diff.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cursor {
    /// To the top, unless the diff is on show already.
    Start,
    /// The same, and the person has asked to go there.
    Asked,
    /// To the top in any case, where the person has asked to go.
    Top,
    AtFile {
        index: usize,
        in_list: bool,
    },
}

pub struct ShownDiff {
    pub file: Arc<DiffFile>,
    pub page: Page,
    since: Instant,
}

pub struct Presenter {
    pub editor: BufferEditor,
    /// Whether the editor gives our diffs to this server, and so offers our code actions in them.
    pub are_actions_in_diffs: bool,
    host: Arc<Host>,
    activity: Arc<Activity>,
    /// By the review's id.
    pub diffs: HashMap<String, ShownDiff>,
    /// The document that was shown last, in an editor that reuses it.
    document: Option<Arc<DiffFile>>,
    /// Held during an edit to that document. What is sent after it waits for it, in order.
    editing: Arc<tokio::sync::Mutex<()>>,
}

impl Presenter {
    pub fn new(editor: BufferEditor, host: Arc<Host>, activity: Arc<Activity>) -> Self {
        let (are_actions_in_diffs, diffs, document, editing) = Default::default();
        Self { editor, are_actions_in_diffs, host, activity, diffs, document, editing }
    }

    /// The editor's first workspace folder.
    pub fn folder(&self) -> Option<PathBuf> {
        self.activity.folders().into_iter().next()
    }

    /// Whether the document is, or once was, a diff of any writegate process.
    pub fn is_diff(&self, uri: &Url) -> bool {
        let path = file_path(uri).filter(|path| path.file_stem().is_some_and(|stem| stem == "writegate"));
        path.is_some_and(|path| real_path(&path).starts_with(real_path(&self.host.places.run)))
    }

    /// The diff, if the review can be decided. A reused document may lag behind, and still show the review before it.
    pub fn current_diff_of(&self, id: &str) -> Option<&ShownDiff> {
        let diff = self.diffs.get(id)?;
        let document = self.editor.documents.find(&diff.file.path).filter(|_| self.editor.quirks.reuses_document());
        document.is_none_or(|document| document.text == diff.page.text.as_str()).then_some(diff)
    }

    pub fn has_been_seen(&self, id: &str) -> bool {
        self.diffs.get(id).is_some_and(|diff| diff.since.elapsed() >= REACTION_TIME)
    }

    /// Whether the review is not on show, and showing it would take no other's place.
    pub fn has_room_for(&self, id: &str) -> bool {
        if self.editor.quirks.reuses_document() { self.diffs.is_empty() } else { !self.diffs.contains_key(id) }
    }

    /// Opens the page in the editor, or says why not.
    pub async fn show_page(&mut self, id: &str, title: String, page: Page, cursor: Cursor) {
        let earlier = self.diffs.remove(id);
        let file = match self.put_in_file(&page, earlier.as_ref()).await {
            Ok(file) => file,
            Err(error) => {
                let news = format!("{title}, but its diff could not be prepared: {error}.");
                return self.editor.channel.tell(MessageType::WARNING, &news);
            }
        };
        let line = match cursor {
            Cursor::Start | Cursor::Asked => earlier.is_none().then_some(0),
            Cursor::Top => Some(0),
            Cursor::AtFile { index, in_list } => page.line_of(index, in_list),
        };
        let (path, since) = (file.path.clone(), earlier.map_or_else(Instant::now, |earlier| earlier.since));
        self.diffs.insert(id.to_owned(), ShownDiff { file, page, since });

        let opening = self.open(file_uri(&path), line, matches!(cursor, Cursor::Asked | Cursor::Top));
        let BufferEditor { channel, quirks, .. } = self.editor.clone();
        tokio::spawn(async move {
            if opening.await {
                channel.tell(MessageType::INFO, &format!("{title}. Decide with {}.", quirks.code_actions()));
            } else {
                channel.tell(MessageType::WARNING, &format!("{title}. To see the diff, open {}", path.display()));
            }
        });
    }

    /// Brings the review's diff up to date, if it is on show, and moves nothing.
    pub async fn redraw(&mut self, review: &OpenReview) {
        let Some(diff) = self.diffs.get(review.id()) else { return };
        let page = self.render(review).await;
        if page.text != diff.page.text
            && self.rewrite(&diff.file, &page).await.is_ok()
            && let Some(diff) = self.diffs.get_mut(review.id())
        {
            diff.page = page;
        }
    }

    /// Empties the reused document, so that it does not look live.
    pub async fn clear(&self) {
        if let Some(file) = &self.document {
            let _ = self.rewrite(file, &Page::vacant(self.editor.quirks, self.folder().as_ref())).await;
        }
    }

    pub fn go_to(&self, uri: Url) {
        tokio::spawn(self.open(uri, None, true));
    }

    pub async fn render(&self, review: &OpenReview) -> Page {
        let (review, quirks, folder) = (review.clone(), self.editor.quirks, self.folder());
        blocking(move || Page::of(&review, quirks, folder.as_ref())).await
    }

    /// Uses a new file unless the editor is sure to show the new text in an old one.
    async fn put_in_file(&mut self, page: &Page, earlier: Option<&ShownDiff>) -> io::Result<Arc<DiffFile>> {
        let reuses_document = self.editor.quirks.reuses_document();
        if reuses_document {
            self.diffs.clear();
        }
        if let Some(file) = self.document.as_ref().filter(|file| self.editor.documents.find(&file.path).is_some()) {
            self.rewrite(file, page).await?;
            return Ok(file.clone());
        }
        if let Some(earlier) = earlier.filter(|earlier| earlier.page.text == page.text) {
            return Ok(earlier.file.clone());
        }
        let (host, kind, text) = (self.host.clone(), self.editor.quirks.kind, page.text.clone());
        let file = Arc::new(blocking(move || DiffFile::create(&host, kind, &text)).await?);
        self.document = reuses_document.then(|| file.clone());
        Ok(file)
    }

    async fn rewrite(&self, file: &Arc<DiffFile>, page: &Page) -> io::Result<()> {
        let (written, text) = (file.clone(), page.text.clone());
        blocking(move || written.write(&text)).await?;
        if self.editor.quirks.kind == EditorKind::Helix {
            let (editor, editing) = (self.editor.clone(), self.editing.clone());
            let (path, text) = (file.path.clone(), page.text.clone());
            tokio::spawn(async move {
                let _turn = editing.lock().await;
                editor.replace(&path, text).await;
            });
        }
        Ok(())
    }

    /// Says whether the editor has opened it.
    fn open(&self, uri: Url, line: Option<u32>, is_asked_for: bool) -> impl Future<Output = bool> + use<> {
        let (BufferEditor { channel, quirks, .. }, editing) = (self.editor.clone(), self.editing.clone());
        let selection = line.map(|line| Range::new(Position::new(line, 0), Position::new(line, 0)));
        let params = ShowDocumentParams { uri, external: None, take_focus: quirks.take_focus(is_asked_for), selection };
        async move {
            drop(editing.lock().await);
            quirks.can_show_documents
                && channel.request("window/showDocument", params).await == Some(ShowDocumentResult { success: true })
        }
    }
}
