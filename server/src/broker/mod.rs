//! Pending reviews, and the order of the steps. It knows nothing of LSP, MCP or terminals.
//!
//! request ▶ guard ▶ read ▶ prepare ▶ diff ▶ review ▶ guard again ▶ merge ▶ history ▶ write

mod activity;
mod caller;
mod commit;
mod ending;
mod gate;
mod job;
mod pending;
mod prepare;
mod recovery;
mod snapshot;
mod undo;
mod withholding;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::TaskTracker;

use crate::outcome::{Outcome, Reason, Refusal, Status};
use crate::review::{Decision, Reviewer};
use crate::tools::{Call, Proposal, Request};
pub use activity::Activity;
pub use caller::{Caller, Mistakes};
use ending::Ending;
pub use gate::{Gate, Verdict};
use job::{Job, Progress, Settled};
pub use pending::{MOST_PENDING_REVIEWS, Patience};
use pending::{Pending, Slot, Waiter};
pub use undo::Texts;

/// How long an editor gets to update its buffer and report problems.
const LONGEST_EDITOR_UPDATE: Duration = Duration::from_secs(5);

pub struct Broker {
    gate: Arc<Gate>,
    reviewer: Option<Arc<dyn Reviewer>>,
    activity: Option<Arc<Activity>>,
    pending: Pending,
    mistakes: Mistakes,
    jobs: TaskTracker,
}

impl Broker {
    /// For this process's own calls.
    pub fn new(gate: Arc<Gate>, reviewer: Option<Arc<dyn Reviewer>>) -> Arc<Self> {
        Self::with(gate, reviewer, None)
    }

    /// For a reviewer that has a workspace open, and takes other processes' calls.
    pub fn serving(gate: Arc<Gate>, reviewer: Arc<dyn Reviewer>, activity: Arc<Activity>) -> Arc<Self> {
        Self::with(gate, Some(reviewer), Some(activity))
    }

    fn with(gate: Arc<Gate>, reviewer: Option<Arc<dyn Reviewer>>, activity: Option<Arc<Activity>>) -> Arc<Self> {
        let (pending, mistakes, jobs) = Default::default();
        Arc::new(Self { gate, reviewer, activity, pending, mistakes, jobs })
    }

    pub fn gate(&self) -> &Arc<Gate> {
        &self.gate
    }

    pub fn attendance(&self) -> Option<(Arc<dyn Reviewer>, Arc<Activity>)> {
        self.reviewer.clone().zip(self.activity.clone())
    }

    /// Runs a call, or takes the refusal of one that could not be read. `on_start` gets the review's id.
    pub async fn call(
        self: &Arc<Self>,
        call: Result<Call, Refusal>,
        caller: &Caller,
        patience: &Patience,
        on_start: impl FnOnce(&str),
    ) -> Outcome {
        let key = call.as_ref().map_or(0, |call| caller.key_of(call));
        let waiter = match call.and_then(Call::validate) {
            Ok(Request::Propose(proposal)) => {
                Ok(self.pending.join(key, caller).unwrap_or_else(|| self.start(proposal, key, caller)))
            }
            Ok(Request::Await { review_id }) => match self.pending.by_id(&review_id, caller) {
                Some(waiter) => Ok(waiter),
                None => Err(self.recorded_outcome(review_id, caller.clone()).await),
            },
            Err(refusal) => Err(refusal.into()),
        };
        let outcome = match waiter {
            Ok(waiter) => {
                on_start(waiter.review_id());
                waiter.outcome(patience).await
            }
            Err(outcome) => outcome,
        };
        self.mistakes.tally(&caller.id, outcome)
    }

    /// Proposes to take back a write. That is always put to the reviewer.
    pub async fn undo(self: &Arc<Self>, id: String, caller: &Caller, patience: &Patience) -> Outcome {
        let gate = self.gate.clone();
        match blocking(move || gate.undo_proposal(&id)).await {
            Ok((proposal, scope)) => {
                self.start(proposal, fastrand::u64(..), &Caller { scope, ..caller.clone() }).outcome(patience).await
            }
            Err(refusal) => refusal.into(),
        }
    }

    /// Whether this broker has the review that a call would join or wait for.
    pub fn holds(&self, call_key: u64, review_id: Option<&str>) -> bool {
        self.pending.holds(call_key, review_id)
    }

    /// Withdraws every review, and waits for the writes that are under way.
    pub async fn shut_down(&self) {
        self.pending.withdraw_all();
        self.jobs.close();
        self.jobs.wait().await;
        self.gate.leave();
    }

    fn start(self: &Arc<Self>, proposal: Proposal, key: u64, caller: &Caller) -> Waiter {
        let (slot, waiter) = self.pending.open(key, caller);
        let job = Job::new(self.gate.clone(), self.reviewer.clone(), caller.clone(), &slot.id, &proposal);
        let broker = self.clone();
        self.jobs.spawn(async move {
            let running = tokio::spawn(broker.run(job, proposal, slot.clone()));
            slot.settle(running.await.unwrap_or_else(|panic| {
                let cause = format!(
                    "writegate failed with an internal error: {panic}. `writegate log` says whether the file changed."
                );
                Outcome { reason: Some(Reason::Io), ..Outcome::new(Status::Refused, cause) }
            }));
        });
        waiter
    }

    async fn run(self: Arc<Self>, job: Job, proposal: Proposal, slot: Arc<Slot>) -> Outcome {
        let withdrawn = slot.withdrawn.clone();
        let (job, prepared) = match blocking(move || job.begin(proposal, &withdrawn)).await {
            Progress::Settled(settled) => return self.announce(*settled, false).await,
            Progress::NeedsPerson(job, prepared) => (job, prepared),
        };
        let unreviewed = |job: Box<Job>, ending| blocking(move || job.end(ending, &[]).outcome);
        let Some(reviewer) = &self.reviewer else { return unreviewed(job, Ending::NoReviewer).await };
        if !self.pending.enter_review(&slot, job.pending_outcome()) {
            return unreviewed(job, Ending::Busy).await;
        }

        let folders_then = self.folders();
        // History is written while the diff is on its way, so that it does not hold the diff up.
        let answer = reviewer.review(prepared.review.clone(), slot.withdrawn.clone());
        let (mut answer, mut job) = tokio::join!(biased; answer, blocking(move || job.record_review()));
        slot.leave_review();
        if slot.withdrawn.is_cancelled() {
            answer.decision = Decision::Undecided;
        }
        job.caller.follow_editor(&folders_then, &self.folders());
        let kind = reviewer.kind();
        self.announce(blocking(move || job.finish(&prepared, answer, kind)).await, true).await
    }

    fn folders(&self) -> Vec<PathBuf> {
        self.activity.as_ref().map(|activity| activity.folders()).unwrap_or_default()
    }

    /// Tells the reviewer what became of a proposal, and adds what it reports after a write.
    async fn announce(&self, settled: Settled, was_reviewed: bool) -> Outcome {
        let Settled { mut outcome, written, is_private } = settled;
        let Some(reviewer) = self.reviewer.as_ref().filter(|_| was_reviewed || written.is_some()) else {
            return outcome;
        };
        if let Some(written) = written {
            let problems =
                tokio::time::timeout(LONGEST_EDITOR_UPDATE, reviewer.did_write(written)).await.unwrap_or_default();
            outcome.problems = withholding::problems(outcome.path.as_deref().unwrap_or_default(), problems, is_private);
        }
        reviewer.did_settle(&outcome).await;
        outcome
    }

    async fn recorded_outcome(&self, review_id: String, caller: Caller) -> Outcome {
        let gate = self.gate.clone();
        blocking(move || gate.recorded_outcome(&review_id, &caller).unwrap_or_else(Outcome::from)).await
    }
}

/// Runs file work and diffs off the thread that answers messages.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
