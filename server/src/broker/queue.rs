//! Keeps what a reviewer shows in step with the ledger, and carries out the person's requests.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::bus::Bus;
use super::desk::{Desk, OnShow, Seat};
use super::file_watch::{self, FileWatch};
use super::{grants, showing};
use crate::change::{Way, split_id};
use crate::editors::Roster;
use crate::host::blocking;
use crate::ledger::{self, Record, Revision, State};
use crate::outcome::{Reason, Refusal};
use crate::policy::Grant;
use crate::review::{Notices, ReviewerKind, ReviewerRequest, WorkspaceStatus};
use crate::{presence, report};

/// A save is often several changes to a file, and they are looked at together.
const FILE_CHANGES_SETTLE: Duration = Duration::from_millis(100);
/// Each comparison reads the whole queue, so a longer one is compared less often.
const PAUSE_PER_REVIEW: Duration = Duration::from_micros(300);
/// An answer that came just before its editor quit is still on its way here, through other tasks.
const LAST_ANSWERS: Duration = Duration::from_millis(30);
const AGENT_HAS_LEFT: &str =
    "The agent has left. You can still accept this, but it won't hear of it unless it asks again.";

/// Starts to carry out the reviewer's requests. `follow` starts the rest.
pub fn open(bus: Arc<Bus>, process: String, seat: Seat) -> Arc<Desk> {
    let Seat { reviewer, buffers, activity, requests } = seat;
    let (flushes, flush_requests) = mpsc::unbounded_channel();
    let (resync, closing, tasks, state) = Default::default();
    let desk = Arc::new(Desk { bus, process, reviewer, buffers, activity, resync, flushes, closing, tasks, state });
    tokio::spawn(serve_requests(Arc::downgrade(&desk), requests, flush_requests));
    desk
}

/// Until the desk closes.
pub fn follow(desk: &Arc<Desk>) {
    let (desk, closing) = (desk.clone(), desk.closing.clone());
    desk.tasks.clone().spawn(async move { closing.run_until_cancelled(Follower::run(desk)).await });
}

/// Closes every showing, finishes the writes that are under way, and leaves what waits to the next reviewer.
pub async fn close(desk: &Arc<Desk>) {
    if !desk.state().on_show.is_empty() {
        sleep(LAST_ANSWERS).await;
    }
    desk.closing.cancel();
    desk.tasks.close();
    desk.tasks.wait().await;
    desk.flush_requests().await;
    desk.activity.iter().for_each(|activity| activity.note_attendance());
    let (host, process) = (desk.bus.host.clone(), desk.process.clone());
    let let_go = blocking(move || {
        let ledger = host.existing_ledger().ok()??;
        let mut held = ledger.pending().ok()?;
        held.retain_mut(|record| {
            let is_held = record.holder() == Some(&process);
            record.state = State::Pending { holder: None };
            is_held && ledger.save_state(record).is_ok()
        });
        Some(held)
    });
    // Waking each waiter would take long, and they see this process end anyway.
    if let_go.await.is_some_and(|held| !held.is_empty())
        && let Some(activity) = &desk.activity
    {
        desk.bus.publish_to(activity.real_folders()).await;
    }
}

async fn serve_requests(
    desk: std::sync::Weak<Desk>,
    mut requests: mpsc::UnboundedReceiver<ReviewerRequest>,
    mut flushes: mpsc::UnboundedReceiver<oneshot::Sender<()>>,
) {
    loop {
        tokio::select! {
            biased;
            Some(request) = requests.recv() => {
                let Some(desk) = desk.upgrade() else { return };
                if let Err(refusal) = carry_out(&desk, request).await {
                    tracing::warn!("{}", refusal.cause);
                }
            }
            flush = flushes.recv() => match flush {
                Some(flushed) => drop(flushed.send(())),
                None => return,
            },
        }
    }
}

async fn carry_out(desk: &Arc<Desk>, request: ReviewerRequest) -> Result<(), Refusal> {
    let (host, process) = (desk.bus.host.clone(), desk.process.clone());
    let folders = desk.activity.as_ref().map(|activity| activity.real_folders()).unwrap_or_default();
    match request {
        ReviewerRequest::SaveDraft { id, mut draft } => {
            let on_show = desk.state().on_show.get(&split_id(&id).0).cloned();
            if let Some(on_show) = on_show {
                on_show.saved().await;
            }
            draft.text = draft.text.map(crate::approval::without_form);
            blocking(move || Ok(host.ledger()?.save_draft(&id, &draft, &process)?)).await
        }
        ReviewerRequest::Open { id } => {
            let id = split_id(&id).0;
            desk.state().wanted.insert(id);
            desk.resync.notify_one();
            Ok(())
        }
        ReviewerRequest::Revoke { id } => {
            let workspace = folders.clone();
            blocking(move || {
                let mut revoked = grants::within(&host, &workspace)?;
                revoked.retain(|grant| id.as_ref().is_none_or(|id| *id == grant.id));
                Ok::<_, Refusal>(host.ledger()?.revoke(&revoked)?)
            })
            .await?;
            desk.bus.publish_to(folders).await;
            Ok(())
        }
    }
}

/// What waits in a workspace, and which grants hold there.
pub struct Survey {
    pub pending: Vec<Record>,
    pub grants: Vec<Grant>,
    pub roster: Roster,
}

impl Survey {
    pub fn of(desk: &Desk) -> Result<Self, Refusal> {
        let host = &desk.bus.host;
        let folders = desk.activity.as_ref().map(|activity| activity.real_folders()).unwrap_or_default();
        let mut pending = host.existing_ledger()?.map(|ledger| ledger.pending()).transpose()?.unwrap_or_default();
        pending.retain(|record| record.holder() == Some(&desk.process) || record.is_within(&folders));
        Ok(Self { pending, grants: grants::within(host, &folders)?, roster: Roster::read(&host.places) })
    }

    pub fn status(&self, desk: &Desk) -> WorkspaceStatus {
        let folders = desk.activity.as_ref().map(|activity| activity.real_folders()).unwrap_or_default();
        let mut status =
            report::workspace_status(&self.pending, &self.grants, &folders, &self.roster, Some(&desk.process));
        let state = desk.state();
        for review in &mut status.pending {
            review.is_shown_here = state.on_show.contains_key(&review.id);
        }
        status
    }
}

struct Follower {
    desk: Arc<Desk>,
    /// It is handed to a blocking thread and back.
    files: Option<FileWatch>,
    status: WorkspaceStatus,
    /// A task for each process whose end would change the queue.
    watched: HashMap<String, AbortOnDropHandle<()>>,
    /// `writegate review` takes over all that waits when it starts.
    takes_all: bool,
}

impl Follower {
    async fn run(desk: Arc<Desk>) {
        let (changed, mut changed_files) = mpsc::unbounded_channel();
        let (mut news, mut folders) = (desk.bus.subscribe(), desk.activity.as_ref().map(|it| it.folder_changes()));
        let takes_all = desk.activity.is_some() && desk.reviewer.kind() == ReviewerKind::Terminal;
        let (files, status, watched) = (Some(FileWatch::new(changed)), WorkspaceStatus::default(), HashMap::new());
        let mut follower = Self { desk: desk.clone(), files, status, watched, takes_all };
        loop {
            news = news.resubscribe();
            if let Err(refusal) = follower.compare().await {
                tracing::debug!("{}", refusal.cause);
            }
            sleep(PAUSE_PER_REVIEW * follower.status.pending.len() as u32).await;
            let expires = follower.status.grants.iter().filter_map(|grant| grant.expires).min();
            let until_expiry =
                expires.map(|time| jiff::Timestamp::now().duration_until(time).try_into().unwrap_or_default());
            tokio::select! {
                _ = news.recv() => {}
                () = desk.resync.notified() => {}
                Some(Ok(())) = async { Some(folders.as_mut()?.changed().await) } => {}
                () = sleep(until_expiry.unwrap_or_default()), if until_expiry.is_some() => {}
                Some(first) = changed_files.recv() => {
                    sleep(FILE_CHANGES_SETTLE).await;
                    let changed = std::iter::once(first).chain(std::iter::from_fn(|| changed_files.try_recv().ok()));
                    follower.notice_files(changed.collect()).await;
                }
            }
        }
    }

    async fn compare(&mut self) -> Result<(), Refusal> {
        let desk = self.desk.clone();
        desk.bus.recover().await;
        // Taken before the ledger is read, so that a review which is saved meanwhile is not taken for gone.
        let on_show: Vec<_> =
            desk.state().on_show.iter().map(|(id, it)| (id.clone(), it.clone(), *it.revision.borrow())).collect();
        let surveying = desk.clone();
        let mut survey = blocking(move || Survey::of(&surveying)).await?;
        let alive = self.watch_processes(&survey);
        let by_id: HashMap<_, _> = survey.pending.iter().map(|record| (record.id(), record)).collect();

        for (id, on_show, revision) in on_show.iter().filter(|(.., revision)| *revision != Revision::UNSAVED) {
            match by_id.get(id.as_str()).filter(|record| record.revision <= *revision) {
                Some(record) => {
                    let notice = agent_notice(record, &alive);
                    on_show
                        .notices
                        .send_if_modified(|notices| std::mem::replace(&mut notices.of_set, notice.clone()) != notice);
                }
                None => self.close(id, on_show, *revision, &survey.roster).await,
            }
        }
        let wanted = {
            let mut state = desk.state();
            state
                .left_for_later
                .retain(|id| by_id.get(id.as_str()).is_some_and(|it| it.holder() == Some(&desk.process)));
            let is_closing: HashSet<_> = state
                .on_show
                .iter()
                .filter(|(_, it)| it.is_answered.load(Ordering::SeqCst))
                .map(|(id, _)| id.clone())
                .collect();
            // One that is just closing is opened again once it has.
            let (closing, wanted) =
                std::mem::take(&mut state.wanted).into_iter().partition(|id| is_closing.contains(id));
            state.wanted = closing;
            wanted
        };
        if desk.activity.is_some() {
            self.show_due(&mut survey.pending, &wanted, &alive).await;
        }

        let sets: Vec<_> = desk.state().on_show.values().map(|it| it.set.borrow().clone()).collect();
        if let Some(mut files) = self.files.take() {
            self.files = Some(
                blocking(move || {
                    files.follow(&sets);
                    files
                })
                .await,
            );
        }
        let status = survey.status(&desk);
        if status != self.status && desk.activity.is_some() {
            desk.reviewer.did_change_status(&status).await;
            self.status = status;
        }
        Ok(())
    }

    /// Gives those of the queue's holders and callers that are alive, and has the queue compared when one ends.
    fn watch_processes(&mut self, survey: &Survey) -> HashSet<String> {
        let desk = &self.desk;
        let of_reviews = survey.pending.iter().flat_map(|record| [record.holder(), record.caller_process.as_deref()]);
        let processes: HashSet<_> = of_reviews.chain(survey.grants.iter().map(Grant::process)).flatten().collect();
        let is_alive = |process: &&str| presence::is_alive(&desk.bus.host.places, process);
        let alive: HashSet<_> = processes.into_iter().filter(is_alive).map(str::to_owned).collect();
        self.watched.retain(|process, _| alive.contains(process));
        for process in alive.iter().filter(|process| **process != desk.process) {
            self.watched.entry(process.clone()).or_insert_with(|| {
                let (ended, desk) = (desk.bus.end_of(process), desk.clone());
                AbortOnDropHandle::new(tokio::spawn(async move {
                    ended.cancelled().await;
                    desk.resync.notify_one();
                }))
            });
        }
        alive
    }

    async fn close(&self, id: &str, on_show: &OnShow, revision: Revision, roster: &Roster) {
        let (host, id) = (self.desk.bus.host.clone(), id.to_owned());
        let Ok(entry) = blocking(move || Ok::<_, Refusal>(host.ledger()?.entry(&id)?)).await else { return };
        if on_show.is_answered.load(Ordering::SeqCst) || *on_show.revision.borrow() != revision {
            return;
        }
        // If history has been deleted under it, the answer records it anew.
        let Some(entry) = entry else { return };
        let holder = roster.reviewers.iter().find(|it| Some(it.process.as_str()) == entry.record.holder());
        on_show.close(match (&entry.record.state, holder) {
            (State::Pending { .. }, Some(holder)) if holder.process == self.desk.process => {
                "It has a new text.".to_owned()
            }
            (State::Pending { .. }, Some(holder)) => format!("It was taken over by {}.", holder.about.name),
            (State::Pending { .. }, None) => "It was taken over by another reviewer.".to_owned(),
            _ => report::news(&entry, &self.desk.folders(&on_show.set.borrow())),
        });
    }

    /// Shows those that this reviewer holds, those that nobody does, and those that the person asked for.
    async fn show_due(&mut self, pending: &mut [Record], wanted: &HashSet<String>, alive: &HashSet<String>) {
        let takes_all = std::mem::take(&mut self.takes_all);
        for record in pending {
            let is_due = {
                let (state, id) = (self.desk.state(), record.id());
                let is_free =
                    record.holder().is_none_or(|holder| holder == self.desk.process || !alive.contains(holder));
                !state.on_show.contains_key(id)
                    && (wanted.contains(id) || takes_all || (is_free && !state.left_for_later.contains(id)))
            };
            if is_due && let Err(refusal) = self.take(record, alive).await {
                tracing::warn!("{} can't be shown: {}", record.id(), refusal.cause);
                self.desk.state().left_for_later.insert(record.id().to_owned());
            }
        }
    }

    async fn take(&self, record: &mut Record, alive: &HashSet<String>) -> Result<(), Refusal> {
        let (desk, mut taken) = (self.desk.clone(), record.clone());
        let loaded = blocking(move || {
            let host = &desk.bus.host;
            let (ledger, config) = (host.ledger()?, host.config()?);
            if taken.holder() != Some(&desk.process) {
                taken.state = State::Pending { holder: Some(desk.process.clone()) };
                match ledger.save_state(&mut taken) {
                    Err(ledger::Error::Superseded) => return Ok(None),
                    saved => saved?,
                }
            }
            let Some(entry) = ledger.entry(taken.id())?.filter(|entry| entry.record.revision == taken.revision) else {
                return Ok(None);
            };
            match ledger.change_set(&entry, &host.guard.pass(&taken.origin.caller.scope, &config)) {
                Ok(set) => {
                    let of_files = file_watch::notices(host, desk.buffers.clone(), &set, None);
                    Ok(Some((taken, Some((set, of_files)))))
                }
                Err(refusal) if refusal.reason == Reason::Io => Err(refusal),
                // A file that has come to be forbidden is not read out, even to the person.
                Err(refusal) => {
                    taken.end(refusal.into());
                    ledger.save_state(&mut taken)?;
                    Ok(Some((taken, None)))
                }
            }
        });
        let Some((taken, loaded)) = loaded.await? else {
            self.desk.resync.notify_one();
            return Ok(());
        };
        let has_changed = std::mem::replace(record, taken).revision != record.revision;
        if let Some((set, of_files)) = loaded {
            let of_files = of_files.into_iter().filter_map(|(id, notice)| Some((id, notice?))).collect();
            let notices = Notices { of_set: agent_notice(record, alive), of_files, closed_because: None };
            showing::show(&self.desk, set.into(), record.revision, notices, None);
        }
        if has_changed {
            self.desk.bus.publish(record).await;
        }
        Ok(())
    }

    async fn notice_files(&self, changed: HashSet<PathBuf>) {
        let (changed, on_show): (_, Vec<_>) =
            (Arc::new(changed), self.desk.state().on_show.values().cloned().collect());
        for on_show in on_show {
            let set = on_show.set.borrow().clone();
            if on_show.is_answered.load(Ordering::SeqCst) || !set.paths().any(|path| changed.contains(path)) {
                continue;
            }
            let (desk, changed) = (self.desk.clone(), changed.clone());
            let found =
                blocking(move || file_watch::notices(&desk.bus.host, desk.buffers.clone(), &set, Some(&changed))).await;
            on_show.notices.send_if_modified(|notices| {
                let before = notices.of_files.clone();
                for (id, notice) in found {
                    match notice {
                        Some(notice) => notices.of_files.insert(id, notice),
                        None => notices.of_files.remove(&id),
                    };
                }
                notices.of_files != before
            });
        }
    }
}

fn agent_notice(record: &Record, alive: &HashSet<String>) -> Option<String> {
    let has_left = record.caller_process.as_ref().is_none_or(|process| !alive.contains(process));
    let is_the_persons_own = record.origin.undoes.is_some() && record.origin.caller.way == Way::Lsp;
    (has_left && !is_the_persons_own).then(|| AGENT_HAS_LEFT.to_owned())
}
