//! The reviewer for an LSP editor without a writegate client. It never gets an edit to a file before approval.
//!
//! The `session` is an event loop. It offers `actions`, and has the `presenter` put each review's `page` on screen.

mod actions;
mod buffer;
mod commands;
mod diff_file;
mod editor_quirks;
mod menu;
mod page;
mod presenter;
mod session;
mod unread;

use std::sync::Arc;

use async_trait::async_trait;
pub use commands::command_names;
pub use editor_quirks::starting_folder;
pub use menu::inert;
use tokio::sync::{mpsc, oneshot};
use tower_lsp::lsp_types::{Command, ExecuteCommandParams, InitializeParams, Url};
pub use unread::code_lenses;
use writegate_core::review::Written;
use writegate_text::outcome::Problem;

use self::buffer::BufferEditor;
use self::commands::Invocation;
use self::editor_quirks::EditorQuirks;
use self::presenter::Presenter;
use self::session::{Event, Session};
use self::unread::UnreadView;
use super::server;
use super::unread::UnreadCommand;
use crate::broker::UnreadChanges;
use crate::reviewer::{Buffers, Reviewer, Update};

pub struct PlainEditor {
    buffers: BufferEditor,
    events: mpsc::UnboundedSender<Event>,
    pub unread: Arc<UnreadView>,
}

impl PlainEditor {
    pub fn start(server: &server::Session, editor: &InitializeParams) -> Self {
        let (channel, documents) = (server.channel.clone(), server.documents.clone());
        let buffers = BufferEditor { channel, documents, quirks: EditorQuirks::of(editor) };
        let presenter = || Presenter::new(buffers.clone(), server.broker.host().clone(), server.activity.clone());
        let (events, received) = mpsc::unbounded_channel();
        let unread = Arc::new(UnreadView::new(presenter()));
        tokio::spawn(Session::new(presenter(), server.requests.clone(), events.clone()).run(received));
        Self { buffers, events, unread }
    }

    pub fn note_open(&self, uri: &Url) {
        self.unread.note_change(uri);
        self.send(Event::Opened(uri.clone()));
    }

    pub fn note_typing(&self, uri: &Url) {
        self.unread.note_change(uri);
        self.send(Event::Typed(uri.clone()));
    }

    pub async fn code_actions(&self, unread: &UnreadChanges, uri: Url, line: u32) -> Vec<Command> {
        let (reply, menu) = oneshot::channel();
        self.send(Event::MenuWanted { uri: uri.clone(), line, reply });
        let Ok(mut menu) = menu.await else { return Vec::new() };
        let of_unread = self.unread.actions(unread, &uri, line).await;
        // What waits comes first, and what ends a grant last.
        let revoke = commands::Command::Revoke.to_string();
        let place = menu.iter().position(|action| action.command == revoke).unwrap_or(menu.len());
        menu.splice(place..place, of_unread);
        menu
    }

    /// The error is for the person.
    pub async fn execute(&self, unread: &UnreadChanges, params: ExecuteCommandParams) -> Result<(), String> {
        if let Some(command) = UnreadCommand::named(&params.command) {
            if let Some(redraw) = self.unread.execute(unread, command, &params.arguments).await? {
                // The command is answered first, as in the session.
                let (view, unread) = (self.unread.clone(), unread.clone());
                tokio::spawn(async move { view.show(&unread, redraw).await });
            }
            return Ok(());
        }
        let invocation = Invocation::parse(&params.command, &params.arguments)?;
        if let Invocation { command: commands::Command::ReviewAfterwards, id: None, .. } = invocation {
            return unread.review_afterwards().await.map_err(|refusal| refusal.cause);
        }
        if let Invocation { command: commands::Command::Comment, id: None, words: Some(words) } = &invocation
            && let Some(sent) = self.unread.comment(unread, words).await
        {
            return sent;
        }
        let (reply, done) = oneshot::channel();
        self.send(Event::Command(invocation, reply));
        done.await.map_err(|_| "The server is shutting down.")?
    }

    fn send(&self, event: Event) {
        let _ = self.events.send(event);
    }
}

#[async_trait]
impl Reviewer for PlainEditor {
    fn notify(&self, update: Update) {
        match update {
            Update::UnreadChanged => self.unread.changed.notify_one(),
            update => self.send(Event::Update(update)),
        }
    }

    fn buffers(&self) -> Option<&dyn Buffers> {
        Some(&*self.buffers.documents)
    }

    async fn did_write(&self, written: Written) -> Option<Vec<Problem>> {
        let name = written.file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let advise = |advice| self.send(Event::Advice { id: written.id.clone(), name: name.clone(), advice });
        // This stands if the editor takes too long and the update is cut off.
        advise(Some(buffer::OUTDATED));
        advise(self.buffers.take_in(&written).await);
        None
    }
}
