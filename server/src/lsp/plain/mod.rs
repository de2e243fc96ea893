//! The reviewer for an LSP editor without a writegate client. It never gets an edit before approval.

mod actions;
mod buffer;
mod document;
mod habits;
mod queue;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tower_lsp::Client;
use tower_lsp::lsp_types::request::ShowDocument;
use tower_lsp::lsp_types::{InitializeParams, MessageType, ShowDocumentParams, Url};

pub use self::actions::COMMANDS;
use self::document::DiffFile;
use self::habits::Habits;
pub use self::habits::starting_folder;
use self::queue::{Queue, REACTION_TIME};
use super::documents::Documents;
use super::messages::request;
use super::{file_path, file_uri};
use crate::broker::Activity;
use crate::guard::real_path;
use crate::host::{Host, blocking};
use crate::outcome::{Problem, Status};
use crate::review::{
    Answer, Buffer, Buffers, Decision, OpenFile, Response, Review, Reviewer, ReviewerKind, ReviewerRequests, Settled,
    Showing, Written,
};
use crate::text::printable;

/// How long typing must have paused before a diff or a question may take the keys.
const PAUSE: Duration = Duration::from_secs(2);

const GONE: &str = "That proposal is no longer waiting. Nothing was decided.";

pub struct PlainEditor {
    client: Client,
    documents: Arc<Documents>,
    activity: Arc<Activity>,
    host: Arc<Host>,
    habits: Habits,
    /// Held by the one review that is put to the person unasked. It is handed on in order of arrival.
    turn: tokio::sync::Mutex<()>,
    /// Held while a diff's file is made, so that two requests to show it don't both make it.
    making_diff: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    queue: Queue,
    last_typing: Option<Instant>,
    last_decision: Option<Instant>,
    /// The document, other than a diff, that the person last worked in.
    last_file: Option<Url>,
    /// The review in whose diff the person last asked for code actions.
    acting_in: Option<String>,
    /// What to add when announcing each write, by review.
    advice: HashMap<String, &'static str>,
}

impl PlainEditor {
    pub fn new(
        client: Client,
        documents: Arc<Documents>,
        activity: Arc<Activity>,
        host: Arc<Host>,
        _requests: ReviewerRequests,
        editor: &InitializeParams,
    ) -> Self {
        let (turn, making_diff, state) = Default::default();
        Self { client, documents, activity, host, habits: Habits::of(editor), turn, making_diff, state }
    }

    pub fn note_open(&self, uri: &Url) {
        if self.review_of(uri).is_none() {
            self.state().last_file = Some(uri.clone());
        }
    }

    pub fn note_typing(&self, uri: &Url) {
        self.note_open(uri);
        self.state().last_typing = Some(Instant::now());
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn review_of(&self, uri: &Url) -> Option<String> {
        document::review_id(&self.host, &file_path(uri)?).map(str::to_owned)
    }

    async fn tell(&self, kind: MessageType, news: &str) {
        self.client.show_message(kind, inert(&format!("writegate: {news}"))).await;
    }

    /// Puts the review to the person when its turn comes, and keeps the turn until it is dropped.
    async fn present(&self, review: &Review) -> std::convert::Infallible {
        let waiting = self.state().queue.all().len();
        if waiting > 1 || self.typing_until().is_some() {
            self.tell(MessageType::INFO, &format!("{} ({waiting} waiting).", review.title())).await;
        }
        let _turn = self.turn.lock().await;
        while let Some(end) = self.typing_until() {
            sleep_until(end).await;
        }
        if let Err(why) = self.show(&review.id).await {
            self.tell(MessageType::WARNING, &why).await;
        }
        // The second of two clicks would land on this message's button.
        let last_decision = self.state().last_decision;
        sleep_until(last_decision.map_or_else(Instant::now, |time| time + REACTION_TIME)).await;
        let is_shown = self.state().queue.get(&review.id).is_some_and(|waiting| waiting.is_shown());
        if is_shown && let Some(decision) = self.ask(review).await {
            let _ = self.decide(&review.id, decision.into());
        }
        std::future::pending().await
    }

    /// When the pause will be long enough, if it isn't yet. Someone who has just decided has stopped typing.
    fn typing_until(&self) -> Option<Instant> {
        let state = self.state();
        let typed = state.last_typing.filter(|&typed| Some(typed) > state.last_decision)?;
        Some(typed + PAUSE).filter(|&end| end > Instant::now())
    }

    /// Opens the review's diff, or says why not.
    async fn show(&self, id: &str) -> Result<(), String> {
        let making_diff = self.making_diff.lock().await;
        let found = self.state().queue.get(id).map(|waiting| (waiting.review.clone(), waiting.document()));
        let (review, existing) = found.ok_or(GONE)?;
        let path = match existing {
            Some(path) => path,
            None => {
                let file = self.make_diff(review.clone()).await?;
                let path = file.path().to_owned();
                self.state().queue.get(id).ok_or(GONE)?.set_shown(file);
                path
            }
        };
        drop(making_diff);
        if self.open(file_uri(&path)).await {
            self.tell(MessageType::INFO, &format!("{}. Decide with {}.", review.title(), self.habits.code_actions()))
                .await;
            return Ok(());
        }
        Err(format!("{}. To see the diff, open {}", review.title(), path.display()))
    }

    async fn make_diff(&self, review: Arc<Review>) -> Result<DiffFile, String> {
        let (host, habits, folders) = (self.host.clone(), self.habits, self.activity.folders());
        blocking(move || {
            let folder = folders.iter().find(|folder| review.file.starts_with(real_path(folder))).or(folders.first());
            DiffFile::create(&host, &review, habits, folder.map(AsRef::as_ref))
                .map_err(|error| format!("Could not prepare the diff of {}: {error}.", review.name))
        })
        .await
    }

    async fn open(&self, uri: Url) -> bool {
        let params = ShowDocumentParams { uri, external: None, take_focus: self.habits.take_focus(), selection: None };
        request::<ShowDocument>(&self.client, params).await.is_ok_and(|answer| answer.success)
    }

    fn decide(&self, id: &str, answer: Answer) -> Result<(), String> {
        let mut state = self.state();
        state.last_decision = Some(Instant::now());
        if state.queue.decide(id, answer) { Ok(()) } else { Err(GONE.to_owned()) }
    }

    /// Where to take someone who decided inside a diff that stands in their file's place, if no other diff follows.
    fn way_back(&self, review: &Review) -> Option<Url> {
        let state = self.state();
        let is_stranded = self.habits.shows_in_place()
            && state.acting_in.as_ref() == Some(&review.id)
            && state.queue.all().is_empty();
        state.last_file.clone().filter(|_| is_stranded)
    }
}

impl PlainEditor {
    async fn review_file(&self, review: Arc<Review>, closed: &CancellationToken) -> Option<Answer> {
        let decided = self.state().queue.push(review.clone());
        let answer = tokio::select! {
            biased;
            () = closed.cancelled() => None,
            answer = decided => answer.ok(),
            never = self.present(&review) => match never {},
        };
        if answer.is_none() {
            self.state().queue.decide(&review.id, Decision::Rejected.into());
        } else if let Some(uri) = self.way_back(&review) {
            closed.run_until_cancelled(self.open(uri)).await;
        }
        answer
    }
}

#[async_trait]
impl Reviewer for PlainEditor {
    fn kind(&self) -> ReviewerKind {
        ReviewerKind::PlainEditor
    }

    async fn review(&self, showing: Showing) -> Response {
        let mut answers = Vec::new();
        for file in &showing.set.files {
            let Some(answer) = self.review_file(file.clone(), &showing.closed).await else { return Response::Later };
            answers.push(answer);
        }
        Response::Decided { answers, rest: None }
    }

    async fn did_settle(&self, settled: &Settled) {
        let advice = self.state().advice.remove(&settled.id).unwrap_or_default();
        let has_failed = matches!(settled.status, Status::Conflict | Status::Refused);
        let kind = if has_failed { MessageType::ERROR } else { MessageType::INFO };
        self.tell(kind, format!("{} {advice}", settled.message).trim_end()).await;
    }
}

#[async_trait]
impl Buffers for PlainEditor {
    fn open_files(&self) -> Vec<OpenFile> {
        self.documents.open_files()
    }

    fn buffer(&self, file: &Path) -> Option<Buffer> {
        self.documents.buffer(file)
    }

    fn note_write(&self, written: &Written) {
        self.documents.note_write(written);
    }

    async fn did_write(&self, written: Written) -> Option<Vec<Problem>> {
        // This stands if the editor takes too long and the update is cut off.
        self.state().advice.insert(written.id.clone(), buffer::OUTDATED);
        let advice = self.update_buffer(&written).await;
        self.state().advice.insert(written.id, advice.unwrap_or_default());
        None
    }
}

/// An agent's words, made unable to steer a message. Some editors turn `[text](command:…)` into a link.
fn inert(text: &str) -> String {
    printable(text).replace("](", "] (")
}
