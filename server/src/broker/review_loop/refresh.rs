//! Keeps what a reviewer shows in step with the ledger and the files.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;
use writegate_core::change::{ChangeSet, Way};
use writegate_core::checkout::worktree_around;
use writegate_core::ids::{ProcessId, ReviewId};
use writegate_core::ledger::{Listing, Record, State};
use writegate_core::policy::Grant;
use writegate_core::review::{Notices, PendingReview, ReviewerKind, WorkspaceStatus};
use writegate_core::roster::Roster;
use writegate_core::{decide, grants, presence, report, stale};
use writegate_text::outcome::Refusal;

use super::{Event, LocalReviewer, Phase, ReviewLoop, Stage, unread_watch};
use crate::blocking::blocking;
use crate::editors::Editors;
use crate::reviewer::Update;

/// Each refresh reads the whole queue, so a longer one is refreshed less often.
const PAUSE_PER_REVIEW: Duration = Duration::from_micros(300);

/// What waits in the reviewer's workspace, and which grants hold there.
pub struct Queue {
    pending: Vec<Record>,
    grants: Vec<Grant>,
    roster: Roster,
}

impl ReviewLoop {
    pub(super) async fn start(&mut self) -> Result<(), Refusal> {
        self.phase = Phase::Running;
        self.refresh_within(Duration::ZERO);
        if self.local.activity.is_some() {
            self.local.unread_may_have_changed.notify_one();
            tokio::spawn(unread_watch::run(self.local.clone()));
            // `writegate review` takes over all that waits.
            if self.kind == ReviewerKind::Terminal {
                self.asked_for = self.read_queue().await?.pending.iter().map(|record| record.id().clone()).collect();
            }
        }
        Ok(())
    }

    pub(super) async fn refresh(&mut self) {
        self.refresh_at = None;
        if let Err(refusal) = self.follow_ledger().await {
            tracing::debug!("{}", refusal.cause);
        }
        self.follow_files().await;
        self.earliest_refresh = Instant::now() + PAUSE_PER_REVIEW * self.status.pending.len() as u32;
        if let Some(expiry) = self.status.grants.iter().filter_map(|grant| grant.expires).min() {
            self.refresh_within(Timestamp::now().duration_until(expiry).try_into().unwrap_or_default());
        }
    }

    pub(super) async fn read_queue(&self) -> Result<Queue, Refusal> {
        let local = self.local.clone();
        blocking(move || {
            let (host, folders) = (&local.bus.host, local.own_folders());
            let mut pending = host.existing_ledger()?.map(|ledger| ledger.pending()).transpose()?.unwrap_or_default();
            let is_own_worktree =
                |folder: &PathBuf| worktree_around(folder).is_some_and(|it| it.is_related_to(&folders));
            pending.retain(|record| {
                record.holder() == Some(&local.process)
                    || record.is_within(&folders)
                    || record.origin.caller.scope.folders.iter().any(is_own_worktree)
            });
            Ok(Queue { pending, grants: grants::within(host, &folders)?, roster: Roster::read(&host.places) })
        })
        .await
    }

    pub(super) fn status_of(&self, queue: &Queue) -> WorkspaceStatus {
        let folders = self.local.own_folders();
        let listed = |record: &Record| PendingReview {
            is_shown_here: self.shown.contains_key(record.id()),
            ..report::pending_review(Listing::of(record), &folders, &queue.roster, Some(&self.local.process))
        };
        let grants = queue.grants.iter().map(report::shown_grant).collect();
        WorkspaceStatus { pending: queue.pending.iter().map(listed).collect(), grants }
    }

    async fn follow_ledger(&mut self) -> Result<(), Refusal> {
        self.local.bus.recover().await;
        let mut queue = self.read_queue().await?;
        let alive = self.watch_processes(&queue);
        let pending: HashMap<_, _> = queue.pending.iter().map(|record| (record.id(), record)).collect();

        let mut moved_on = Vec::new();
        for (id, review) in self.shown.iter_mut().filter(|(_, review)| matches!(review.stage, Stage::Open)) {
            match pending.get(id).filter(|record| record.revision <= review.revision) {
                Some(record) if review.notices.has_agent_left == has_agent_left(record, &alive) => {}
                Some(record) => {
                    review.notices.has_agent_left = has_agent_left(record, &alive);
                    self.local.reviewer.notify(Update::Notices(id.clone(), review.notices.clone()));
                }
                None => moved_on.push(id.clone()),
            }
        }
        for id in moved_on {
            self.close_as_moved_on(id, &queue.roster).await?;
        }
        let process = &self.local.process;
        self.left_for_later.retain(|id| pending.get(id).is_some_and(|record| record.holder() == Some(process)));

        if self.local.activity.is_some() {
            self.show_due(&mut queue.pending, &alive).await;
            let status = self.status_of(&queue);
            if status != self.status {
                self.local.reviewer.notify(Update::Status(status.clone()));
                self.status = status;
            }
        }
        Ok(())
    }

    /// Gives those of the queue's holders and callers that are alive, and has the queue refreshed when one ends.
    fn watch_processes(&mut self, queue: &Queue) -> HashSet<ProcessId> {
        let local = &self.local;
        let of_reviews = queue.pending.iter().flat_map(|record| [record.holder(), record.caller_process.as_ref()]);
        let processes: HashSet<_> = of_reviews.chain(queue.grants.iter().map(Grant::process)).flatten().collect();
        let is_alive = |process: &&ProcessId| presence::is_alive(&local.bus.host.places, process);
        let alive: HashSet<_> = processes.into_iter().filter(is_alive).cloned().collect();
        self.watched_processes.retain(|process, _| alive.contains(process));
        for process in alive.iter().filter(|process| **process != local.process) {
            self.watched_processes.entry(process.clone()).or_insert_with(|| {
                let (ended, local) = (local.bus.end_of(process), local.clone());
                AbortOnDropHandle::new(tokio::spawn(async move {
                    ended.cancelled().await;
                    local.send(Event::LedgerChanged);
                }))
            });
        }
        alive
    }

    async fn close_as_moved_on(&mut self, id: ReviewId, roster: &Roster) -> Result<(), Refusal> {
        let ledger_id = id.clone();
        // If history has been deleted under it, the answer records it anew.
        let Some(entry) = self.local.bus.with_ledger(move |ledger| ledger.entry(&ledger_id)).await? else {
            return Ok(());
        };
        let holder = roster.reviewers.iter().find(|it| Some(&it.process) == entry.record.holder());
        let reason = match (entry.record.state(), holder) {
            (State::Pending { .. }, Some(it)) if it.process == self.local.process => "It has a new text.".to_owned(),
            (State::Pending { .. }, Some(it)) => format!("It was taken over by {}.", it.about.name),
            (State::Pending { .. }, None) => "It was taken over by another reviewer.".to_owned(),
            _ => report::news(&entry, &self.local.folders_for(&self.shown[&id].set)),
        };
        self.close(&id, reason);
        Ok(())
    }

    /// Shows those that this reviewer holds, those that nobody does, and those that the person asked for.
    async fn show_due(&mut self, pending: &mut [Record], alive: &HashSet<ProcessId>) {
        // A review that is still closing stays in the list, and opens once it has closed.
        let is_leaving = |id: &ReviewId| {
            self.shown.get(id).is_some_and(|review| matches!(review.stage, Stage::Closing | Stage::Answered))
        };
        let asked_for: HashSet<_> = self.asked_for.extract_if(|id| !is_leaving(id)).collect();
        for record in pending {
            let id = record.id();
            let is_free = record.holder().is_none_or(|holder| *holder == self.local.process || !alive.contains(holder));
            let is_due = asked_for.contains(id) || (is_free && !self.left_for_later.contains(id));
            if is_due
                && !self.shown.contains_key(id)
                && let Err(refusal) = self.take(record, alive).await
            {
                tracing::warn!("{} can't be shown: {}", record.id(), refusal.cause);
                self.left_for_later.insert(record.id().clone());
            }
        }
    }

    async fn take(&mut self, record: &mut Record, alive: &HashSet<ProcessId>) -> Result<(), Refusal> {
        let (local, listed) = (self.local.clone(), record.clone());
        let revision = record.revision;
        match blocking(move || take_over(&local, listed)).await? {
            Taken::Superseded => self.local.send(Event::LedgerChanged),
            Taken::Ended(ended) => *record = ended,
            Taken::Loaded(held, set, mut notices) => {
                *record = held;
                notices.has_agent_left = has_agent_left(record, alive);
                self.show(set, record.revision, notices, None);
            }
        }
        if record.revision != revision {
            self.local.bus.publish(record).await;
        }
        Ok(())
    }

    /// Tells the reviewer of the files that have changed, and watches those that are on show now.
    async fn follow_files(&mut self) {
        let changed = Arc::new(std::mem::take(&mut self.changed_files));
        for (id, review) in self.shown.iter_mut().filter(|_| !changed.is_empty()) {
            if matches!(review.stage, Stage::Answered) || !review.set.paths().any(|path| changed.contains(path)) {
                continue;
            }
            let (local, set, changed) = (self.local.clone(), review.set.clone(), changed.clone());
            let earlier = review.notices.clone();
            let notices = blocking(move || with_file_notices(earlier, &local, &set, Some(&changed))).await;
            if notices != review.notices {
                self.local.reviewer.notify(Update::Notices(id.clone(), notices.clone()));
                review.notices = notices;
            }
        }
        let sets: Vec<_> = self.shown.values().map(|review| review.set.clone()).collect();
        let watch = self.file_watch.clone();
        blocking(move || watch.lock().unwrap_or_else(PoisonError::into_inner).follow(&sets)).await;
    }

    pub(super) async fn leave_reviews_to_others(&mut self) {
        let local = self.local.clone();
        local.releases.close();
        local.releases.wait().await;
        local.activity.iter().for_each(|activity| activity.note_attendance());
        let passing = blocking(move || {
            let Some(ledger) = local.bus.host.existing_ledger()? else { return Ok::<_, Refusal>(false) };
            let mut has_passed_any = false;
            for mut record in ledger.pending()?.into_iter().filter(|record| record.holder() == Some(&local.process)) {
                record.pass_to(None);
                // Another process may have taken it over just now.
                has_passed_any |= ledger.save_state(&mut record).is_ok();
            }
            Ok(has_passed_any)
        });
        // Waking each waiter would take long, and they see this process end anyway.
        if passing.await.unwrap_or(false) && self.local.activity.is_some() {
            self.local.bus.publish_to(self.local.own_folders()).await;
        }
    }
}

enum Taken {
    /// Another process moved it on first.
    Superseded,
    Ended(Record),
    Loaded(Record, Arc<ChangeSet>, Notices),
}

/// Becomes the review's holder, and loads it.
fn take_over(local: &LocalReviewer, mut record: Record) -> Result<Taken, Refusal> {
    let host = &local.bus.host;
    let (ledger, config) = (host.ledger()?, host.config()?);
    if record.holder() != Some(&local.process) {
        record.pass_to(Some(local.process.clone()));
        if !ledger.try_save_state(&mut record)? {
            return Ok(Taken::Superseded);
        }
    }
    let entry = match ledger.entry(record.id())? {
        Some(entry) if entry.record.revision == record.revision => entry,
        _ => return Ok(Taken::Superseded),
    };
    let mut set = match ledger.change_set(&entry, &host.guard.pass(&record.origin.caller.scope, &config)) {
        Ok(set) => set,
        Err(refusal) if !refusal.reason.forbids_path() => return Err(refusal),
        // A file that has come to be forbidden is not read out, even to the person.
        Err(refusal) => {
            record.end(refusal.into());
            ledger.save_state(&mut record)?;
            return Ok(Taken::Ended(record));
        }
    };
    decide::undecide(&mut set);
    let notices = with_file_notices(Notices::default(), local, &set, None);
    Ok(Taken::Loaded(record, set.into(), notices))
}

/// The notices, brought up to date for the files among `changed`, or for all.
pub(super) fn with_file_notices(
    mut notices: Notices,
    local: &LocalReviewer,
    set: &ChangeSet,
    changed: Option<&HashSet<PathBuf>>,
) -> Notices {
    // Only this process's own editor is asked, since another may be suspended.
    let editors = Editors::new(&local.bus.host, Roster::default(), &[], Some(local.reviewer.clone()));
    stale::update(&mut notices.of_files, &local.bus.host, &editors, set, changed);
    notices
}

fn has_agent_left(record: &Record, alive: &HashSet<ProcessId>) -> bool {
    let is_the_persons_own = record.origin.undoes.is_some() && record.origin.caller.way == Way::Lsp;
    !is_the_persons_own && record.caller_process.as_ref().is_none_or(|process| !alive.contains(process))
}
