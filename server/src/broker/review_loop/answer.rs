//! Acts on a reviewer's response. That may write files, so it runs beside the loop and reports back.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use writegate_core::apply::Applied;
use writegate_core::change::{Cancellation, ChangeSet, Resolution};
use writegate_core::decide::{Consequences, Decided};
use writegate_core::guard::real_path;
use writegate_core::ids::ReviewId;
use writegate_core::ledger::{Entry, Revision, State};
use writegate_core::report;
use writegate_core::review::{Notices, Response};
use writegate_core::roster::Roster;

use super::refresh::with_file_notices;
use super::{Event, LocalReviewer, Phase, ReviewLoop, Stage};
use crate::blocking::blocking;
use crate::broker::release::release_covered;
use crate::editors::Editors;
use crate::reviewer::Update;

/// What becomes of a review after its response.
pub enum Next {
    /// If it still waits, it is not shown here again unasked.
    LeaveAlone,
    /// It has moved on elsewhere, and the ledger says whether to show it.
    FollowLedger,
    /// Some of its files need another look.
    ShowAgain(Box<ChangeSet>, Revision, Notices),
}

impl ReviewLoop {
    pub(super) fn act_on_response(&mut self, id: ReviewId, response: Response) {
        let Some(review) = self.shown.get_mut(&id) else { return };
        let (local, revision) = (self.local.clone(), review.revision);
        let folders = local.folders_for(&review.set);
        let answering = Answering { local: local.clone(), id: id.clone(), revision, folders: folders.clone() };
        let acting = match (std::mem::replace(&mut review.stage, Stage::Answered), response) {
            (Stage::Closing, _) => answering.report_end_elsewhere().boxed(),
            (_, Response::Decided { answers, rest }) if answers.len() == review.positions.len() => {
                local.activity.iter().for_each(|activity| activity.touch());
                let decided = Decided {
                    set: in_current_folders(&review.set, &review.editor_folders, local.editor_folders()),
                    revision,
                    answers: review.positions.iter().copied().zip(answers).collect(),
                    rest,
                    reviewer: self.kind,
                    folders,
                    process: local.process.clone(),
                    can_mend_sets: self.can_mend_sets,
                    earlier_obstacle: review.notices.obstacle.clone(),
                };
                answering.decide(decided).boxed()
            }
            (_, Response::Later) if local.activity.is_some() => return self.move_on(id, Next::LeaveAlone),
            // A review on a command's own terminal has nowhere to wait.
            (_, Response::Later) => answering.cancel(Cancellation::Withdrawn).boxed(),
            (_, Response::Decided { .. } | Response::Cancelled) => answering.cancel(Cancellation::NoDecision).boxed(),
        };
        let cancelled_call = review.call.clone().filter(|call| call.cancel.is_cancelled());
        tokio::spawn(async move {
            if let Some(call) = cancelled_call {
                call.has_returned.cancelled().await;
            }
            // A review whose answer has caused a panic is not shown again unasked, since it would only do so again.
            let next = tokio::spawn(acting).await.unwrap_or(Next::LeaveAlone);
            local.send(Event::Answered(id, next));
        });
    }

    pub(super) fn move_on(&mut self, id: ReviewId, next: Next) {
        let call = self.shown.remove(&id).and_then(|review| review.call);
        match next {
            Next::LeaveAlone => drop(self.left_for_later.insert(id)),
            Next::ShowAgain(set, revision, notices) if self.phase != Phase::ShutDown => {
                self.show(set.into(), revision, notices, call);
            }
            Next::ShowAgain(..) | Next::FollowLedger => {}
        }
        self.refresh_within(Duration::ZERO);
    }
}

/// If the set took its workspace from the editor, and the editor's folders changed during the review, it gets the new
/// ones.
fn in_current_folders(set: &ChangeSet, then: &[PathBuf], now: Vec<PathBuf>) -> ChangeSet {
    let mut set = set.clone();
    let real = |folders: &[PathBuf]| folders.iter().map(|folder| real_path(folder)).collect::<Vec<_>>();
    let caller = &mut set.origin.caller;
    if caller.has_editors_workspace && then != now && real(then) == real(&caller.scope.folders) {
        caller.scope.folders = now;
    }
    set
}

struct Answering {
    local: Arc<LocalReviewer>,
    id: ReviewId,
    revision: Revision,
    /// File names are shown relative to these folders.
    folders: Vec<PathBuf>,
}

impl Answering {
    async fn decide(self, decided: Decided) -> Next {
        let LocalReviewer { bus, reviewer, releases, .. } = &*self.local;
        let (host, own) = (bus.host.clone(), reviewer.clone());
        let deciding = blocking(move || {
            let workspace = &decided.set.origin.caller.scope.folders;
            let editors = Editors::new(&host, Roster::read(&host.places), workspace, Some(own));
            decided.carry_out(&host, &editors)
        });
        let Consequences { applied, obstacle, grant, rejected } = deciding.await;
        bus.publish_all(&rejected).await;
        if let Some(grant) = grant {
            let (bus, own) = (bus.clone(), reviewer.clone());
            releases.spawn(async move {
                bus.publish_to(grant.workspace.clone()).await;
                release_covered(&bus, Some(own), grant).await
            });
        }
        match applied {
            Applied::Settled(settled) => self.report_end(bus.conclude(*settled).await).await,
            Applied::Superseded | Applied::Outdated => self.report_end_elsewhere().await,
            Applied::ShowAgain(set, revision) => {
                let (local, notices) = (self.local.clone(), Notices { obstacle, ..Notices::default() });
                blocking(move || {
                    let notices = with_file_notices(notices, &local, &set, None);
                    Next::ShowAgain(set, revision, notices)
                })
                .await
            }
        }
    }

    async fn cancel(self, cancellation: Cancellation) -> Next {
        let (id, revision) = (self.id.clone(), self.revision);
        let cancelled = self.local.bus.with_ledger(move |ledger| {
            let Some(mut entry) = ledger.entry(&id)?.filter(|entry| entry.record.revision == revision) else {
                return Ok(None);
            };
            entry.record.end(Resolution::Cancelled(cancellation));
            Ok(ledger.save_state(&mut entry.record).is_ok().then_some(entry))
        });
        match cancelled.await {
            Ok(Some(entry)) => self.report_end(entry.into()).await,
            _ => self.report_end_elsewhere().await,
        }
    }

    async fn report_end(&self, entry: Arc<Entry>) -> Next {
        self.tell_reviewer(&entry);
        self.local.bus.publish_end(entry).await;
        Next::LeaveAlone
    }

    /// It was decided, withdrawn or taken over by another, or has a new text.
    async fn report_end_elsewhere(self) -> Next {
        let id = self.id.clone();
        if let Ok(Some(entry)) = self.local.bus.with_ledger(move |ledger| ledger.entry(&id)).await
            && matches!(entry.record.state(), State::Done(_) | State::AwaitingAgent)
        {
            self.tell_reviewer(&entry);
        }
        Next::FollowLedger
    }

    fn tell_reviewer(&self, entry: &Entry) {
        self.local.reviewer.notify(Update::Settled(report::settled(entry, &self.folders, true)));
    }
}
