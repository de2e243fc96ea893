//! The event loop behind this process's reviewer. It owns what is on show, and handles one event at a time, so a draft
//! is saved before the answer that follows it. `refresh` follows the ledger and the files, and `answer` acts on the
//! person's answer.

mod answer;
mod file_watch;
mod folder_watch;
mod refresh;
mod unread_watch;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use answer::Next;
use file_watch::FileWatch;
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use writegate_core::apply::warn_if_failed;
use writegate_core::approval::without_form;
use writegate_core::buffers::NoBuffers;
use writegate_core::change::{ChangeSet, Fate, split_id};
use writegate_core::ids::{ProcessId, ReviewId, TaskId};
use writegate_core::ledger::{Entry, MAX_PENDING_REVIEWS, Revision};
use writegate_core::review::{Notices, ReviewerKind, WorkspaceStatus};
use writegate_core::unread::Unread;
use writegate_core::{grants, report};
use writegate_text::outcome::Refusal;
use writegate_text::text::printable;

use super::activity::Activity;
use super::bus::Bus;
use crate::blocking::blocking;
use crate::reviewer::{Responder, Reviewer, ReviewerRequest, ReviewerRequests, Showing, Update};

/// A save is often several changes to a file, and they are looked at together.
const FILE_CHANGES_SETTLE: Duration = Duration::from_millis(100);

/// A reviewer, as it is handed to the broker.
pub struct ReviewerSetup {
    pub reviewer: Arc<dyn Reviewer>,
    pub kind: ReviewerKind,
    /// Whether a set comes back when one of its files can't be written, for the person to mend or leave that out.
    pub can_mend_sets: bool,
    /// `None` for a command's own terminal, which shows that command's review and no other.
    pub activity: Option<Arc<Activity>>,
    /// Both ends of the channel that the reviewer sends on.
    pub requests: (ReviewerRequests, mpsc::UnboundedReceiver<ReviewerRequest>),
}

/// This process's reviewer, and the way to its loop.
pub struct LocalReviewer {
    pub bus: Arc<Bus>,
    pub process: ProcessId,
    pub reviewer: Arc<dyn Reviewer>,
    pub activity: Option<Arc<Activity>>,
    events: mpsc::UnboundedSender<Event>,
    /// The releases of waiting reviews that follow from a new grant.
    releases: TaskTracker,
    unread_may_have_changed: Notify,
}

pub enum Event {
    Request(ReviewerRequest),
    /// The reviewer is ready for what waits in the ledger.
    Start,
    /// A call in this process needs a person. The review is shown while the call saves it, to save time.
    Proposed(Arc<ChangeSet>, OwnCall),
    /// That call has saved it, or says why it could not.
    Saved(ReviewId, Result<Revision, String>),
    /// The ledger has news, or a process that it names has ended.
    LedgerChanged,
    FileChanged(PathBuf),
    RefreshDue,
    /// The reviewer's response has been acted on.
    Answered(ReviewId, Next),
    GetStatus(oneshot::Sender<Result<WorkspaceStatus, Refusal>>),
    IsShown(ReviewId, oneshot::Sender<bool>),
    /// Closes every showing, finishes the writes that are under way, and leaves what waits to the next reviewer.
    ShutDown(oneshot::Sender<()>),
}

/// The call that made a review, where that is in this process. An editor may send a cancel and an answer back to
/// back, and the cancel has to count first.
#[derive(Clone)]
pub struct OwnCall {
    pub cancel: CancellationToken,
    pub has_returned: CancellationToken,
}

/// A review that has been handed to the reviewer.
struct ShownReview {
    set: Arc<ChangeSet>,
    /// The positions of the files that are shown.
    positions: Vec<usize>,
    revision: Revision,
    notices: Notices,
    /// The editor's folders when it was shown.
    editor_folders: Vec<PathBuf>,
    call: Option<OwnCall>,
    stage: Stage,
}

enum Stage {
    /// It is not in the ledger yet, so the reviewer's requests about it wait here.
    Saving(Vec<ReviewerRequest>),
    Open,
    /// It has ended or moved on elsewhere, so the reviewer's response won't count.
    Closing,
    /// The response is being acted on.
    Answered,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    NotStarted,
    Running,
    ShutDown,
}

struct ReviewLoop {
    local: Arc<LocalReviewer>,
    kind: ReviewerKind,
    can_mend_sets: bool,
    requests: ReviewerRequests,
    phase: Phase,
    shown: HashMap<ReviewId, ShownReview>,
    /// The reviews that the person has closed undecided.
    left_for_later: HashSet<ReviewId>,
    /// The reviews that the person has asked to open.
    asked_for: HashSet<ReviewId>,
    /// The status that was last sent to the reviewer.
    status: WorkspaceStatus,
    refresh_at: Option<Instant>,
    earliest_refresh: Instant,
    changed_files: HashSet<PathBuf>,
    file_watch: Arc<Mutex<FileWatch>>,
    /// A task for each process whose end would change the queue.
    watched_processes: HashMap<ProcessId, AbortOnDropHandle<()>>,
    awaiting_shutdown: Vec<oneshot::Sender<()>>,
}

impl LocalReviewer {
    pub fn start(bus: Arc<Bus>, process: ProcessId, setup: ReviewerSetup) -> Arc<Self> {
        let ReviewerSetup { reviewer, kind, can_mend_sets, activity, requests: (requests, requested) } = setup;
        let (events, received) = mpsc::unbounded_channel();
        let (releases, unread_may_have_changed) = Default::default();
        let local = Arc::new(Self { bus, process, reviewer, activity, events, releases, unread_may_have_changed });
        let review_loop = ReviewLoop {
            local: local.clone(),
            kind,
            can_mend_sets,
            requests,
            phase: Phase::NotStarted,
            shown: HashMap::new(),
            left_for_later: HashSet::new(),
            asked_for: HashSet::new(),
            status: WorkspaceStatus::default(),
            refresh_at: None,
            earliest_refresh: Instant::now(),
            changed_files: HashSet::new(),
            file_watch: Arc::new(FileWatch::new(local.events.clone()).into()),
            watched_processes: HashMap::new(),
            awaiting_shutdown: Vec::new(),
        };
        tokio::spawn(review_loop.run(requested, received));
        local
    }

    pub fn send(&self, event: Event) {
        let _ = self.events.send(event);
    }

    /// The reply comes after every request that the reviewer has sent so far.
    pub fn ask<T>(&self, event: impl FnOnce(oneshot::Sender<T>) -> Event) -> oneshot::Receiver<T> {
        let (reply, replied) = oneshot::channel();
        self.send(event(reply));
        replied
    }

    /// Tells the person of a write that was not reviewed here.
    pub fn report_write(&self, entry: &Entry) {
        if self.activity.is_some() {
            self.reviewer.notify(Update::Settled(report::settled(entry, &self.own_folders(), false)));
            self.unread_may_have_changed.notify_one();
        }
    }

    /// The words come from the ledger, so a message can't put its own before the person. It blocks.
    pub fn report_alarm(&self, id: &ReviewId) {
        let entry = self.bus.host.ledger().ok().and_then(|ledger| ledger.entry(id).ok()?);
        if let Some(alarm) = entry.as_ref().and_then(report::alarm_for_person) {
            self.reviewer.notify(Update::Alarm(alarm));
        }
    }

    /// Tells the person if the task has left anything unread here, or in a worktree that has no reviewer. It blocks.
    pub fn report_turn_end(&self, task: &TaskId, worktree: Option<PathBuf>) {
        let unread = Unread { host: &self.bus.host, workspace: &self.own_folders(), buffers: &NoBuffers };
        if let Ok(Some(news)) = unread.news_of_task(task) {
            self.reviewer.notify(Update::TurnEnded(news));
        } else if let Some(top) = worktree
            && let Ok(Some(news)) = (Unread { workspace: std::slice::from_ref(&top), ..unread }).news_of_task(task)
        {
            let top = printable(&top.to_string_lossy());
            let news = format!("{news} To read them, open the worktree {top}, or run `writegate review` there.");
            self.reviewer.notify(Update::TurnEndedInWorktree(news));
        }
    }

    /// The reviewer's workspace, as real paths. A command's own terminal has none.
    fn own_folders(&self) -> Vec<PathBuf> {
        self.activity.as_ref().map(|activity| activity.real_folders()).unwrap_or_default()
    }

    /// The real folders that file names are shown relative to. A command's own terminal uses its caller's.
    fn folders_for(&self, set: &ChangeSet) -> Vec<PathBuf> {
        match &self.activity {
            Some(activity) => activity.real_folders(),
            None => set.origin.caller.scope.real_folders(),
        }
    }

    fn editor_folders(&self) -> Vec<PathBuf> {
        self.activity.as_ref().map(|activity| activity.folders()).unwrap_or_default()
    }
}

impl ReviewLoop {
    async fn run(
        mut self,
        mut requests: mpsc::UnboundedReceiver<ReviewerRequest>,
        mut events: mpsc::UnboundedReceiver<Event>,
    ) {
        let mut news = self.local.bus.subscribe();
        loop {
            let refresh_at = self.refresh_at.filter(|_| self.phase == Phase::Running);
            let event = tokio::select! {
                biased;
                Some(request) = requests.recv() => Event::Request(request),
                Some(event) = events.recv() => event,
                _ = news.recv() => Event::LedgerChanged,
                () = reach(refresh_at) => Event::RefreshDue,
            };
            warn_if_failed(self.handle_event(event).await);
            if self.shown.is_empty() && !self.awaiting_shutdown.is_empty() {
                self.leave_reviews_to_others().await;
                self.awaiting_shutdown.drain(..).for_each(|done| _ = done.send(()));
            }
        }
    }

    async fn handle_event(&mut self, event: Event) -> Result<(), Refusal> {
        match event {
            Event::Request(request) => self.handle_request(request).await?,
            Event::Start => self.start().await?,
            Event::Proposed(set, call) => {
                if let Some(review) = self.shown.get_mut(&set.origin.id) {
                    // A refresh has found it in the ledger first.
                    review.call = Some(call);
                } else if self.shown.len() < MAX_PENDING_REVIEWS {
                    self.show(set, Revision::UNSAVED, Notices::default(), Some(call));
                }
            }
            Event::Saved(id, saved) => self.finish_saving(id, saved).await?,
            Event::LedgerChanged => {
                self.refresh_within(Duration::ZERO);
                self.local.unread_may_have_changed.notify_one();
            }
            Event::FileChanged(path) => {
                self.changed_files.insert(path);
                self.refresh_within(FILE_CHANGES_SETTLE);
            }
            Event::RefreshDue => self.refresh().await,
            Event::Answered(id, next) => self.move_on(id, next),
            Event::GetStatus(reply) => {
                let _ = reply.send(self.read_queue().await.map(|queue| self.status_of(&queue)));
            }
            Event::IsShown(id, reply) => {
                let _ = reply.send(self.shown.contains_key(&id));
            }
            Event::ShutDown(done) => {
                self.phase = Phase::ShutDown;
                self.awaiting_shutdown.push(done);
                for id in self.shown.keys() {
                    self.local.reviewer.notify(Update::Close(id.clone(), None));
                }
            }
        }
        Ok(())
    }

    async fn handle_request(&mut self, request: ReviewerRequest) -> Result<(), Refusal> {
        let about = match &request {
            ReviewerRequest::Respond { id, .. } => self.shown.get_mut(id),
            ReviewerRequest::SaveDraft { id, .. } => self.shown.get_mut(&split_id(id).0),
            _ => None,
        };
        if let Some(ShownReview { stage: Stage::Saving(waiting), .. }) = about {
            waiting.push(request);
            return Ok(());
        }
        let (host, process) = (self.local.bus.host.clone(), self.local.process.clone());
        match request {
            ReviewerRequest::Respond { id, response } => self.act_on_response(id, response),
            ReviewerRequest::SaveDraft { id, mut draft } => {
                draft.text = draft.text.map(without_form);
                self.local.bus.with_ledger(move |ledger| ledger.save_draft(&id, &draft, &process)).await?;
            }
            ReviewerRequest::Open { id } => {
                self.asked_for.insert(split_id(&id).0);
                self.refresh_within(Duration::ZERO);
            }
            ReviewerRequest::Revoke { id } => {
                let folders = self.local.own_folders();
                let revoking = blocking(move || {
                    let mut revoked = grants::within(&host, &folders)?;
                    revoked.retain(|grant| id.as_ref().is_none_or(|id| *id == *grant.id));
                    host.ledger()?.revoke(&revoked)?;
                    Ok::<_, Refusal>(folders)
                });
                self.local.bus.publish_to(revoking.await?).await;
            }
            ReviewerRequest::FoldersChanged => self.local.send(Event::LedgerChanged),
        }
        Ok(())
    }

    /// Hands the reviewer the set's undecided files. Only a second look leaves any out.
    fn show(&mut self, set: Arc<ChangeSet>, revision: Revision, notices: Notices, call: Option<OwnCall>) {
        let (local, id) = (&self.local, set.origin.id.clone());
        let positions: Vec<_> =
            (0..set.files.len()).filter(|&it| set.files[it].facts.fate == Fate::Undecided).collect();
        local.reviewer.notify(Update::Show(Showing {
            set: report::review_set(&set, &positions, &local.folders_for(&set)).into(),
            notices: notices.clone(),
            responder: Responder::new(id.clone(), self.requests.clone()),
        }));
        let stage = if revision == Revision::UNSAVED { Stage::Saving(Vec::new()) } else { Stage::Open };
        let editor_folders = local.editor_folders();
        self.left_for_later.remove(&id);
        self.shown.insert(id, ShownReview { set, positions, revision, notices, editor_folders, call, stage });
    }

    async fn finish_saving(&mut self, id: ReviewId, saved: Result<Revision, String>) -> Result<(), Refusal> {
        self.refresh_within(Duration::ZERO);
        let Some(review) = self.shown.get_mut(&id) else { return Ok(()) };
        let Stage::Saving(waiting) = &mut review.stage else { return Ok(()) };
        let waiting = std::mem::take(waiting);
        match saved {
            Ok(revision) => (review.revision, review.stage) = (revision, Stage::Open),
            Err(cause) => self.close(&id, cause),
        }
        let mut result = Ok(());
        for request in waiting {
            result = result.and(self.handle_request(request).await);
        }
        result
    }

    fn close(&mut self, id: &ReviewId, reason: String) {
        if let Some(review) = self.shown.get_mut(id) {
            review.stage = Stage::Closing;
            self.local.reviewer.notify(Update::Close(id.clone(), Some(reason)));
        }
    }

    fn refresh_within(&mut self, delay: Duration) {
        let latest = (Instant::now() + delay).max(self.earliest_refresh);
        self.refresh_at = Some(self.refresh_at.map_or(latest, |planned| planned.min(latest)));
    }
}

/// Waits until this time, or for ever with `None`. A time that has passed skips the timer, which would cost a
/// millisecond.
async fn reach(time: Option<Instant>) {
    match time {
        Some(time) if time <= Instant::now() => {}
        Some(time) => sleep_until(time).await,
        None => std::future::pending().await,
    }
}
