//! Unread changes in a plain editor: marks and actions in the real file, and one page with all of them.

mod marks;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use marks::code_lenses;
use serde_json::Value;
use tokio::sync::Notify;
use tower_lsp::lsp_types::{Command, Diagnostic, MessageType, PublishDiagnosticsParams, Url};
use writegate_core::guard::real_path;
use writegate_core::review::Written;
use writegate_core::unread::{UnreadFile, UnreadHunk};
use writegate_text::text::counted;

use super::buffer::{BufferEditor, REVERT};
use super::page::Page;
use super::presenter::{Cursor, Presenter};
use crate::blocking::blocking;
use crate::broker::UnreadChanges;
use crate::lsp::unread::{self, UnreadCommand, action, missed_change, offer};
use crate::lsp::{file_path, file_uri};

/// What the presenter knows the page by.
const PAGE: &str = "unread";
/// The marks are drawn again once typing in a marked file has paused for this long.
const TYPING_PAUSE: Duration = Duration::from_millis(500);

pub struct UnreadView {
    editor: BufferEditor,
    pub changed: Notify,
    typed: Notify,
    state: Mutex<State>,
    page: tokio::sync::Mutex<UnreadPage>,
}

#[derive(Default)]
struct State {
    /// The documents that have marks.
    marked: HashSet<Url>,
    /// The id, file and line of the hunk on which a comment was last offered.
    offered_comment: Option<(String, PathBuf, usize)>,
    /// The file and line that the person's next comment is about.
    comment_target: Option<(PathBuf, usize)>,
}

/// It changes only when the person acts, so "Keep all" can't take in what has come since.
struct UnreadPage {
    presenter: Presenter,
    files: Vec<UnreadFile>,
    /// If they last asked for code actions on this page: at which hunk, counted through all the files.
    cursor: Option<usize>,
}

impl UnreadView {
    pub fn new(presenter: Presenter) -> Self {
        let (editor, (changed, typed, state)) = (presenter.editor.clone(), Default::default());
        Self { editor, changed, typed, state, page: UnreadPage { presenter, files: Vec::new(), cursor: None }.into() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The document was opened, or typed in.
    pub fn note_change(&self, uri: &Url) {
        if self.state().marked.contains(uri) {
            self.typed.notify_one();
        }
    }

    /// Keeps the marks up to date, for as long as the server runs.
    pub async fn follow(&self, source: impl Fn() -> UnreadChanges) {
        loop {
            tokio::select! {
                () = self.changed.notified() => {}
                () = self.typed.notified() => {
                    while tokio::time::timeout(TYPING_PAUSE, self.typed.notified()).await.is_ok() {}
                }
            }
            let (list, documents, editor) = (source(), self.editor.documents.clone(), self.editor.quirks.kind);
            let listing = list.read(move |unread| {
                let (mut files, mut missed) = (Vec::new(), Vec::new());
                for file in unread.files()? {
                    let change = missed_change(unread, &documents, &file);
                    let diagnostics =
                        if change.is_some() { marks::out_of_date() } else { marks::diagnostics(&file, editor) };
                    files.push((diagnostics, file.place.path));
                    missed.extend(change);
                }
                Ok((files, missed))
            });
            if let Ok((files, missed)) = listing.await {
                self.publish(files);
                missed.into_iter().for_each(|change| self.take_in(change));
            }
        }
    }

    /// The edit comes back as typing, which has the marks drawn again.
    fn take_in(&self, change: Written) {
        if !self.editor.documents.note_missed(&change) {
            return;
        }
        let editor = self.editor.clone();
        tokio::spawn(async move {
            let advice = editor.take_in(&change).await;
            // Auto Revert mode may take longer than the wait for it, and the mark stays until it is done.
            if let Some(advice) = advice.filter(|&advice| advice != REVERT) {
                let name = change.file.file_name().unwrap_or_default().to_string_lossy();
                editor.channel.tell(MessageType::INFO, &format!("{name} has changed on disk. {advice}"));
            }
        });
    }

    fn publish(&self, files: Vec<(Vec<Diagnostic>, PathBuf)>) {
        let send = |uri, diagnostics| {
            let params = PublishDiagnosticsParams::new(uri, diagnostics, None);
            self.editor.channel.notify("textDocument/publishDiagnostics", params);
        };
        let mut state = self.state();
        let mut unmarked = std::mem::take(&mut state.marked);
        for (diagnostics, path) in files {
            let uri = self.editor.documents.find(&path).map_or_else(|| file_uri(&path), |document| document.uri);
            unmarked.remove(&uri);
            state.marked.insert(uri.clone());
            send(uri, diagnostics);
        }
        unmarked.into_iter().for_each(|uri| send(uri, Vec::new()));
        if self.editor.quirks.can_refresh_lenses {
            self.editor.channel.request_then::<()>("workspace/codeLens/refresh", (), drop);
        }
    }

    /// A menu starts at its first item, so that one decides nothing.
    pub async fn actions(&self, unread: &UnreadChanges, uri: &Url, line: u32) -> Vec<Command> {
        let page = &mut *self.page.lock().await;
        let path = file_path(uri).map(|path| real_path(&path));
        if let Some(diff) = page.presenter.current_diff_of(PAGE).filter(|diff| Some(&diff.file.path) == path.as_ref()) {
            let index = diff.page.file_at(line);
            page.cursor = index.or(Some(0));
            let mut actions = vec![action("Refresh this list", UnreadCommand::Show, [])];
            if let Some((file, hunk)) = index.and_then(|index| hunks_of(&page.files).nth(index)) {
                actions.extend(self.actions_on(file, hunk, hunk.line));
            }
            if !page.files.is_empty() {
                let all: Vec<_> = hunks_of(&page.files).map(|(_, hunk)| hunk).collect();
                actions.extend(offer(
                    "all changes in this list",
                    all,
                    page.files.iter().any(|it| it.obstacle.is_none()),
                ));
            }
            return actions;
        }
        page.cursor = None;
        let (file, marked) = (unread::file_of(unread, &self.editor.documents, uri).await, self.state().marked.len());
        let mut actions = Vec::new();
        if marked > 0 || file.is_some() {
            actions.push(action("Show all unread changes", UnreadCommand::Show, []));
        }
        if let Some((file, hunk)) = file.as_ref().and_then(|file| Some((file, unread::hunk_at(file, line)?))) {
            actions.extend(self.actions_on(file, hunk, line as usize + 1));
        }
        actions
    }

    /// `line` is the file's, from 1.
    fn actions_on(&self, file: &UnreadFile, hunk: &UnreadHunk, line: usize) -> Vec<Command> {
        let mut actions = offer("this change", [hunk], file.obstacle.is_none());
        actions.push(action("Comment on this change", UnreadCommand::Comment, [hunk]));
        self.state().offered_comment = Some((hunk.id.clone(), file.place.path.clone(), line));
        if file.hunks.len() > 1 {
            let subject = format!("all {} changes to {}", file.hunks.len(), file.place.name);
            actions.extend(offer(&subject, &file.hunks, file.obstacle.is_none()));
        }
        actions
    }

    pub async fn execute(
        &self,
        unread: &UnreadChanges,
        command: UnreadCommand,
        ids: &[Value],
    ) -> Result<Option<Redraw>, String> {
        self.state().comment_target = None;
        match command {
            UnreadCommand::Show => Ok(Some(Redraw::All)),
            UnreadCommand::Keep | UnreadCommand::Undo => {
                unread::run(unread, command, ids).await?;
                let is_on_page = self.page.lock().await.cursor.is_some();
                // An undo is announced as the write that it is.
                if command == UnreadCommand::Keep && !is_on_page {
                    self.editor.channel.tell(MessageType::INFO, &format!("Kept {}.", counted(ids.len(), "change")));
                }
                Ok(is_on_page.then_some(Redraw::WhatIsLeft))
            }
            UnreadCommand::Comment => {
                let mut state = self.state();
                let offered = state.offered_comment.clone().filter(|(id, ..)| ids == [id.as_str()]);
                let (_, path, line) = offered.ok_or("Choose this from the code actions on an unread change.")?;
                state.comment_target = Some((path, line));
                let news = format!("Give your comment with {}", self.editor.quirks.comment_command());
                self.editor.channel.tell(MessageType::INFO, &news);
                Ok(None)
            }
        }
    }

    /// Sends the words if the person has chosen a change to comment on, and else gives `None`.
    pub async fn comment(&self, unread: &UnreadChanges, words: &str) -> Option<Result<(), String>> {
        let (path, line) = self.state().comment_target.take()?;
        let sent = unread.comment(path, line, words.to_owned()).await;
        if sent.is_ok() {
            self.editor.channel.tell(MessageType::INFO, "The agent will hear your comment.");
        }
        // The words are repeated, so that they are not lost.
        Some(sent.map_err(|refusal| format!("{} Not sent: {words}", refusal.cause)))
    }

    pub async fn show(&self, unread: &UnreadChanges, redraw: Redraw) {
        let page = &mut *self.page.lock().await;
        let mut files = match unread.read_afresh(|unread| unread.files()).await {
            Ok(files) => files,
            Err(refusal) => return self.editor.channel.tell(MessageType::WARNING, &refusal.cause),
        };
        let (mut cursor, in_all) = (Cursor::Top, hunks_of(&files).count());
        if redraw == Redraw::WhatIsLeft {
            let shown: HashSet<_> = hunks_of(&page.files).map(|(_, hunk)| hunk.id.as_str()).collect();
            files.iter_mut().for_each(|file| file.hunks.retain(|hunk| shown.contains(hunk.id.as_str())));
            files.retain(|file| !file.hunks.is_empty());
            let last = hunks_of(&files).count().saturating_sub(1);
            cursor = Cursor::AtFile { index: page.cursor.unwrap_or(0).min(last), in_list: false };
        }
        let (unlisted, quirks, folder) =
            (in_all - hunks_of(&files).count(), self.editor.quirks, page.presenter.folder());
        let title = format!("{} listed", counted(in_all - unlisted, "change"));
        let rendering = blocking(move || (Page::of_unread(&files, unlisted, quirks, folder.as_ref()), files));
        let text;
        (text, page.files) = rendering.await;
        page.presenter.show_page(PAGE, title, text, cursor).await;
    }
}

/// What the page lists next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Redraw {
    All,
    WhatIsLeft,
}

fn hunks_of(files: &[UnreadFile]) -> impl Iterator<Item = (&UnreadFile, &UnreadHunk)> {
    files.iter().flat_map(|file| file.hunks.iter().map(move |hunk| (file, hunk)))
}
