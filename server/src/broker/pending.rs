//! The proposals whose caller has not had the outcome yet. They outlive the call that made them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::Caller;
use crate::outcome::Outcome;
use crate::presence::random_id;

pub const MOST_PENDING_REVIEWS: usize = 500;
/// After this, a repeat of a call whose outcome nobody collected is a new write.
const OUTCOME_WAITS_FOR: Duration = Duration::from_secs(60 * 60);

/// How long a call waits for the person.
#[derive(Clone, Debug, Default)]
pub struct Patience {
    /// After this the call ends as `pending`, and the review stays open.
    pub timeout: Option<Duration>,
    /// Withdraws the review, unless another call is waiting for it too.
    pub cancel: CancellationToken,
}

type Slots = Arc<Mutex<HashMap<String, Arc<Slot>>>>;

#[derive(Default)]
pub struct Pending {
    slots: Slots,
    closing: CancellationToken,
}

pub struct Slot {
    pub id: String,
    pub withdrawn: CancellationToken,
    call_key: u64,
    caller_id: String,
    workspace: Vec<PathBuf>,
    waiters: AtomicUsize,
    state: watch::Sender<State>,
}

#[derive(Clone)]
enum State {
    /// Being prepared or written: not the moment to say that nothing is written yet.
    Working,
    /// It holds the `pending` outcome.
    InReview(Arc<Outcome>),
    Settled(Arc<Outcome>, Instant),
}

/// One call that waits for a proposal's outcome. Dropping it leaves the review open.
pub struct Waiter {
    slot: Arc<Slot>,
    slots: Slots,
}

fn lock(slots: &Slots) -> MutexGuard<'_, HashMap<String, Arc<Slot>>> {
    slots.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pending {
    pub fn open(&self, call_key: u64, caller: &Caller) -> (Arc<Slot>, Waiter) {
        let slot = Arc::new(Slot {
            id: random_id(),
            withdrawn: self.closing.child_token(),
            call_key,
            caller_id: caller.id.clone(),
            workspace: caller.scope.folders.clone(),
            waiters: AtomicUsize::new(0),
            state: watch::Sender::new(State::Working),
        });
        lock(&self.slots).insert(slot.id.clone(), slot.clone());
        (slot.clone(), self.waiter(&slot))
    }

    /// The earlier proposal that this call repeats, if its caller has given up waiting for it.
    pub fn join(&self, call_key: u64, caller: &Caller) -> Option<Waiter> {
        let mut slots = lock(&self.slots);
        slots.retain(
            |_, slot| !matches!(*slot.state.borrow(), State::Settled(_, at) if at.elapsed() > OUTCOME_WAITS_FOR),
        );
        let is_abandoned = |slot: &Slot| {
            slot.waiters.load(Ordering::SeqCst) == 0 || (caller.times_out_silently && slot.is_in_review())
        };
        let mut repeated = slots.values().filter(|slot| slot.call_key == call_key && !slot.withdrawn.is_cancelled());
        repeated.find(|slot| is_abandoned(slot)).map(|slot| self.waiter(slot))
    }

    pub fn by_id(&self, id: &str, caller: &Caller) -> Option<Waiter> {
        let slot = lock(&self.slots).get(id).cloned()?;
        (slot.caller_id == caller.id || caller.may_see(&slot.workspace)).then(|| self.waiter(&slot))
    }

    pub fn holds(&self, call_key: u64, id: Option<&str>) -> bool {
        lock(&self.slots)
            .values()
            .any(|slot| slot.call_key == call_key || id.is_some_and(|id| id.trim().eq_ignore_ascii_case(&slot.id)))
    }

    /// False if too many reviews are open.
    pub fn enter_review(&self, slot: &Slot, pending: Outcome) -> bool {
        let slots = lock(&self.slots);
        let has_room = slots.values().filter(|slot| slot.is_in_review()).count() < MOST_PENDING_REVIEWS;
        if has_room {
            slot.state.send_replace(State::InReview(pending.into()));
        }
        has_room
    }

    pub fn withdraw_all(&self) {
        self.closing.cancel();
    }

    fn waiter(&self, slot: &Arc<Slot>) -> Waiter {
        slot.waiters.fetch_add(1, Ordering::SeqCst);
        Waiter { slot: slot.clone(), slots: self.slots.clone() }
    }
}

impl Slot {
    fn is_in_review(&self) -> bool {
        matches!(*self.state.borrow(), State::InReview(_))
    }

    pub fn leave_review(&self) {
        self.state.send_replace(State::Working);
    }

    pub fn settle(&self, outcome: Outcome) {
        self.state.send_replace(State::Settled(outcome.into(), Instant::now()));
    }
}

impl Waiter {
    pub fn review_id(&self) -> &str {
        &self.slot.id
    }

    pub async fn outcome(self, patience: &Patience) -> Outcome {
        let mut states = self.slot.state.subscribe();
        let timer = tokio::time::sleep(patience.timeout.unwrap_or_default());
        tokio::pin!(timer);
        let (mut is_out_of_time, mut is_cancelled) = (false, false);
        loop {
            let state = states.borrow_and_update().clone();
            match state {
                State::Settled(outcome, _) => {
                    lock(&self.slots).remove(&self.slot.id);
                    return Outcome::clone(&outcome);
                }
                State::InReview(pending) if is_out_of_time && !self.slot.withdrawn.is_cancelled() => {
                    return Outcome::clone(&pending);
                }
                _ => {}
            }
            tokio::select! {
                biased;
                () = patience.cancel.cancelled(), if !is_cancelled => {
                    (is_cancelled, is_out_of_time) = (true, true);
                    if self.slot.waiters.load(Ordering::SeqCst) == 1 {
                        self.slot.withdrawn.cancel();
                    }
                }
                _ = states.changed() => {}
                () = &mut timer, if patience.timeout.is_some() && !is_out_of_time => is_out_of_time = true,
            }
        }
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.slot.waiters.fetch_sub(1, Ordering::SeqCst);
    }
}
