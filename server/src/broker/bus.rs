//! How news of the ledger gets around, in this process and to the others. Nobody polls.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;
use writegate_core::apply::{self, Settled};
use writegate_core::host::Host;
use writegate_core::ids::{ProcessId, ReviewId};
use writegate_core::ledger::{self, Entry, Excerpt, FileRecord, Ledger, Part, Record};
use writegate_core::presence;
use writegate_core::roster::Roster;
use writegate_text::outcome::{Operation, Refusal};

use crate::blocking::blocking;
use crate::socket::{Connection, Request};

/// A listener that falls further behind than this reads the ledger instead.
const MAX_UNREAD_NEWS: usize = 256;

pub struct Bus {
    pub host: Arc<Host>,
    news: broadcast::Sender<News>,
    /// Each fires when its process has ended.
    watched: Mutex<HashMap<ProcessId, CancellationToken>>,
}

#[derive(Clone, Default)]
pub struct News {
    /// The review that has changed. Without one, only reviewers need to look.
    pub id: Option<ReviewId>,
    /// How it ended, if that was in this process. It stands even if the ledger could not record it.
    pub entry: Option<Arc<Entry>>,
}

impl Bus {
    pub fn new(host: Arc<Host>) -> Arc<Self> {
        Arc::new(Self { host, news: broadcast::Sender::new(MAX_UNREAD_NEWS), watched: Mutex::default() })
    }

    pub fn subscribe(&self) -> broadcast::Receiver<News> {
        self.news.subscribe()
    }

    pub fn tell_this_process(&self, news: News) {
        let _ = self.news.send(news);
    }

    /// Runs `work` off the thread that answers messages.
    pub async fn with_ledger<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Ledger) -> Result<T, ledger::Error> + Send + 'static,
    ) -> Result<T, Refusal> {
        let host = self.host.clone();
        blocking(move || Ok(work(&*host.ledger()?)?)).await
    }

    /// Tells the calls that wait for the review, and the reviewers of its workspace.
    pub async fn publish(&self, record: &Record) {
        let news = News { id: Some(record.id().to_owned()), entry: None };
        self.send(news, record.origin.caller.scope.folders.clone()).await;
    }

    pub async fn publish_end(&self, entry: Arc<Entry>) {
        let (id, workspace) = (entry.record.id().to_owned(), entry.record.origin.caller.scope.folders.clone());
        self.send(News { id: Some(id), entry: Some(entry) }, workspace).await;
    }

    /// Tells the reviewers of a workspace that its grants or its queue have changed.
    pub async fn publish_to(&self, workspace: Vec<PathBuf>) {
        self.send(News::default(), workspace).await;
    }

    async fn send(&self, news: News, workspace: Vec<PathBuf>) {
        let (host, id) = (self.host.clone(), news.id.clone());
        let others = blocking(move || {
            let roster = Roster::read(&host.places);
            let waiters = id.and_then(|id| host.ledger().ok()?.waiters(&id).ok()).unwrap_or_default();
            let (all, own) = (roster.near(&workspace).map(|it| it.process.clone()).chain(waiters), host.process());
            all.filter(|process| Some(process) != own.as_ref()).collect::<BTreeSet<_>>()
        });
        // A process that can't be reached has ended, or has been woken already.
        let request = Request::Changed { id: news.id.clone() };
        let wake = async |process: ProcessId| drop(Connection::send(&self.host.places, &process, &request).await);
        // The others come first, since a command exits as soon as its own call has its outcome.
        futures::future::join_all(others.await.into_iter().map(wake)).await;
        self.tell_this_process(news);
    }

    /// Lets the editors finish with a write, and records what they found.
    pub async fn conclude(&self, settled: Settled) -> Arc<Entry> {
        let Settled { mut entry, updates, .. } = settled;
        let found = updates.problems().await;
        if found.is_empty() {
            return entry.into();
        }
        let is_checked = |position| found.binary_search_by_key(&position, |(position, _)| *position).is_ok();
        let needs_no_check = |file: &FileRecord| file.facts.operation == Some(Operation::Removed);
        let is_all_checked = entry.accepted().all(|(position, file)| needs_no_check(file) || is_checked(position));
        entry.record.is_checked = is_all_checked;
        let mut excerpts = Vec::new();
        for (position, problems) in found.iter().filter(|(_, problems)| !problems.is_empty()) {
            excerpts.extend(serde_json::to_string(problems).map(|json| Excerpt::new(*position, Part::Problems, json)));
        }
        entry.record.has_problems = !excerpts.is_empty();
        let record = entry.record.clone();
        apply::warn_if_failed(self.with_ledger(move |ledger| ledger.save_problems(&record, &excerpts)).await);
        entry.into()
    }

    /// Ends abandoned proposals, and tells those who wait for them.
    pub async fn recover(&self) {
        let host = self.host.clone();
        match blocking(move || apply::recover(&host, None)).await {
            Ok(ended) => self.publish_all(&ended).await,
            Err(refusal) => tracing::debug!("{}", refusal.cause),
        }
    }

    pub async fn publish_all(&self, records: &[Record]) {
        for record in records {
            self.publish(record).await;
        }
    }

    /// Fires when the process has ended, however it did.
    pub fn end_of(&self, process: &ProcessId) -> CancellationToken {
        let mut watched = self.watched.lock().unwrap_or_else(PoisonError::into_inner);
        watched.retain(|_, ended| !ended.is_cancelled());
        let ended = watched.entry(process.to_owned()).or_insert_with(|| {
            let (ended, places, process) = (CancellationToken::new(), self.host.places.clone(), process.to_owned());
            let firing = ended.clone();
            let watch = move || presence::wait_until_gone(&places, &process).map(|()| firing.cancel());
            if let Err(error) = std::thread::Builder::new().spawn(watch) {
                tracing::warn!("could not watch another process: {error}");
            }
            ended
        });
        ended.clone()
    }
}
