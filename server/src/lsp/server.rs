//! The standard LSP methods: the handshake, workspace folders and open documents.

use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use tower_lsp::LanguageServer;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;
use writegate_core::change::{Caller, Way};
use writegate_core::guard::Scope;
use writegate_core::host::Host;
use writegate_core::review::ReviewerKind;
use writegate_text::text::printable;

use super::channel::Channel;
use super::client::ReviewClient;
use super::documents::Documents;
use super::plain::{self, PlainEditor};
use super::positions::Units;
use super::saves::Saves;
use super::unread::{self, UnreadCommand};
use super::{file_path, protocol};
use crate::broker::{Activity, Broker, ReviewerSetup, UnreadChanges};
use crate::reviewer::{Reviewer, ReviewerRequest, ReviewerRequests};

pub struct Server {
    channel: Arc<Channel>,
    pub(super) host: Arc<Host>,
    pub(super) session: OnceLock<Arc<Session>>,
    /// Fires when the process that `initialize` named has ended.
    pub(super) editor_ended: CancellationToken,
}

/// What exists once the editor has said who it is.
pub struct Session {
    pub channel: Arc<Channel>,
    pub broker: Arc<Broker>,
    pub documents: Arc<Documents>,
    saves: Saves,
    pub activity: Arc<Activity>,
    pub requests: ReviewerRequests,
    /// A client that reports its focus also opens and reloads files by itself, so those are no sign of the person.
    reports_focus: bool,
    plain: Option<Arc<PlainEditor>>,
    /// To show once the handshake is over.
    complaints: Vec<String>,
}

impl Server {
    pub fn new(channel: Arc<Channel>, host: Arc<Host>) -> Self {
        Self { channel, host, session: OnceLock::new(), editor_ended: CancellationToken::new() }
    }

    pub fn session(&self) -> &Arc<Session> {
        self.session.get().expect("tower-lsp calls no other method before `initialize`")
    }

    /// Finishes the writes that are under way, and leaves the open reviews to the next reviewer.
    pub async fn close(&self) {
        if let Some(session) = self.session.get() {
            session.broker.shut_down().await;
        }
    }

    fn start_session(&self, params: &InitializeParams, units: Units) -> Session {
        let uris: Vec<_> = match &params.workspace_folders {
            Some(folders) if !folders.is_empty() => folders.iter().map(|folder| &folder.uri).collect(),
            _ => params.root_uri.iter().collect(),
        };
        let mut folders: Vec<_> = uris.into_iter().filter_map(file_path).collect();
        if folders.is_empty() {
            folders.extend(plain::starting_folder(params, &self.host.places));
        }
        let abilities = params.capabilities.experimental.as_ref().map_or(&Value::Null, |all| &all["writegate"]);
        let (announced, reports_focus) = (&abilities["review"], abilities["reportsFocus"] == true);
        let kind = if *announced == protocol::VERSION { ReviewerKind::Editor } else { ReviewerKind::PlainEditor };
        let name = params.client_info.as_ref().map_or("The editor", |info| &info.name);
        let activity = Activity::new(self.host.clone(), name, kind, folders);

        let (channel, broker) = (self.channel.clone(), Broker::new(self.host.clone()));
        let documents = Arc::new(Documents::new(units, self.host.clone()));
        let saves = Saves::new(self.host.clone(), documents.clone());
        let (requests, receiver) = tokio::sync::mpsc::unbounded_channel();
        let (plain, complaints) = (None, Vec::new());
        let mut session =
            Session { channel, broker, documents, saves, activity, requests, reports_focus, plain, complaints };
        session.note_use();
        let reviewer: Arc<dyn Reviewer> = if kind == ReviewerKind::Editor {
            Arc::new(ReviewClient::new(&session))
        } else {
            session.plain.insert(Arc::new(PlainEditor::start(&session, params))).clone()
        };

        if kind == ReviewerKind::PlainEditor && !announced.is_null() {
            let (version, announced) = (env!("CARGO_PKG_VERSION"), printable(&announced.to_string()));
            session.complaints.push(format!(
                "writegate {version} speaks review protocol {}, but this editor's client speaks {announced}. Update the older one.",
                protocol::VERSION
            ));
        }
        let (activity, requests) = (Some(session.activity.clone()), (session.requests.clone(), receiver));
        let can_mend_sets = kind == ReviewerKind::PlainEditor || abilities["mendsConflicts"] == true;
        let setup = ReviewerSetup { reviewer, kind, can_mend_sets, activity, requests };
        if let Err(error) = session.broker.attach_reviewer(setup) {
            let complaint = format!("writegate could not open its socket, so agents can't reach this editor: {error}");
            session.complaints.push(complaint);
        }
        session
    }

    /// An editor that is killed may leave this process's input open, in a child of its own. One that can't be
    /// found, as from inside a container, is not watched.
    fn watch_editor(&self, process: u32) {
        let Ok(Ok(mut editor)) = i32::try_from(process).map(waitpid_any::WaitHandle::open) else { return };
        let ended = self.editor_ended.clone();
        let _ = std::thread::Builder::new().spawn(move || editor.wait().map(|()| ended.cancel()));
    }
}

impl Session {
    pub fn caller(&self) -> Caller {
        let folders = self.activity.folders();
        let scope = Scope { base: folders.first().cloned().unwrap_or_default(), folders };
        Caller { has_editors_workspace: true, ..Caller::new(Way::Lsp, "lsp", &self.activity.name, scope) }
    }

    pub fn unread(&self) -> UnreadChanges {
        let reviewer = if self.plain.is_some() { ReviewerKind::PlainEditor } else { ReviewerKind::Editor };
        UnreadChanges { broker: self.broker.clone(), caller: self.caller(), reviewer }
    }

    /// The person has done something in the editor.
    fn note_use(&self) {
        if !self.reports_focus {
            self.activity.touch();
        }
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        params.process_id.into_iter().for_each(|process| self.watch_editor(process));
        let units = Units::negotiate(&params.capabilities);
        let is_plain = self.session.get_or_init(|| Arc::new(self.start_session(&params, units))).plain.is_some();
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..Default::default()
        };
        let folders =
            WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
        let mut commands = if is_plain { plain::command_names() } else { Vec::new() };
        commands.extend(UnreadCommand::names());
        let capabilities = ServerCapabilities {
            position_encoding: Some(units.to_string().into()),
            text_document_sync: Some(sync.into()),
            workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
            code_action_provider: Some(true.into()),
            code_lens_provider: is_plain.then_some(CodeLensOptions { resolve_provider: None }),
            execute_command_provider: Some(ExecuteCommandOptions { commands, ..Default::default() }),
            experimental: Some(json!({"writegate": {"review": protocol::VERSION}})),
            ..Default::default()
        };
        let server_info =
            ServerInfo { name: "writegate".to_owned(), version: Some(env!("CARGO_PKG_VERSION").to_owned()) };
        Ok(InitializeResult { capabilities, server_info: Some(server_info) })
    }

    async fn initialized(&self, _: InitializedParams) {
        let session = self.session().clone();
        session.broker.start_showing();
        for message in session.complaints.clone() {
            self.channel.notify("window/showMessage", ShowMessageParams { typ: MessageType::ERROR, message });
        }
        if let Some(plain) = session.plain.clone() {
            tokio::spawn(async move { plain.unread.follow(|| session.unread()).await });
        }
    }

    async fn shutdown(&self) -> Result<()> {
        self.close().await;
        Ok(())
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let paths = |folders: &[WorkspaceFolder]| {
            folders.iter().filter_map(|folder| file_path(&folder.uri)).collect::<Vec<_>>()
        };
        let (session, added, removed) = (self.session(), paths(&params.event.added), paths(&params.event.removed));
        session.activity.change_folders(|folders| {
            folders.retain(|folder| !removed.contains(folder) && !added.contains(folder));
            folders.extend(added);
        });
        let _ = session.requests.send(ReviewerRequest::FoldersChanged);
        session.note_use();
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let (session, uri) = (self.session(), params.text_document.uri.clone());
        session.plain.iter().for_each(|plain| plain.note_open(&uri));
        session.documents.open(params.text_document);
        session.saves.note_text(&uri);
        session.note_use();
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let (session, uri) = (self.session(), params.text_document.uri.clone());
        session.plain.iter().for_each(|plain| plain.note_typing(&uri));
        if let Err(message) = session.documents.change(params) {
            self.channel.notify("window/logMessage", LogMessageParams { typ: MessageType::ERROR, message });
        }
        session.saves.note_text(&uri);
        session.note_use();
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.session().documents.save(&params.text_document.uri);
        self.session().saves.note_save(&params.text_document.uri);
        self.session().note_use();
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.session().documents.close(&params.text_document.uri);
        self.session().saves.note_close(&params.text_document.uri);
        self.session().note_use();
    }

    async fn did_change_configuration(&self, _: DidChangeConfigurationParams) {}

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let (session, uri, line) = (self.session(), params.text_document.uri, params.range.start.line);
        // A request for certain kinds comes from a script, such as "fix all on save".
        if params.context.only.is_some_and(|kinds| !kinds.is_empty()) {
            return Ok(Some(Vec::new()));
        }
        let actions = match &session.plain {
            Some(plain) => plain.code_actions(&session.unread(), uri, line).await,
            None => {
                let file = unread::file_of(&session.unread(), &session.documents, &uri).await;
                file.and_then(|file| unread::actions_at(&file, line)).unwrap_or_default()
            }
        };
        Ok(Some(actions.into_iter().map(Into::into).collect()))
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let session = self.session();
        let file = unread::file_of(&session.unread(), &session.documents, &params.text_document.uri).await;
        Ok(Some(file.map(|file| plain::code_lenses(&file)).unwrap_or_default()))
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let session = self.session();
        session.activity.touch();
        let warn = |why: &String| self.channel.tell(MessageType::WARNING, why);
        let done = match (&session.plain, UnreadCommand::named(&params.command)) {
            // Helix only logs a command's error.
            (Some(plain), _) => plain.execute(&session.unread(), params).await.inspect_err(warn),
            (None, Some(command)) => unread::run(&session.unread(), command, &params.arguments).await,
            (None, None) => return Err(Error::method_not_found()),
        };
        done.map(|()| None).map_err(Error::invalid_params)
    }
}
