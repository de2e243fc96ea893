//! One call's wait for its review, which any process may end.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast::Receiver;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use writegate_core::change::{Cancellation, Resolution};
use writegate_core::host::Host;
use writegate_core::ids::ReviewId;
use writegate_core::ledger::{Entry, Record, State, WaiterId};
use writegate_core::{apply, presence};
use writegate_text::outcome::{Reason, Refusal};

use super::Broker;
use super::bus::News;
use crate::blocking::blocking;

/// How soon a write that another process has not finished is looked at again.
const WRITE_RECHECK: Duration = Duration::from_millis(200);

/// How long a call waits for the person.
#[derive(Clone, Debug, Default)]
pub struct WaitLimits {
    /// After this the call ends as `pending`, and the review stays open.
    pub timeout: Option<Duration>,
    /// Withdraws the review, unless another call is waiting for it too.
    pub cancel: CancellationToken,
}

impl WaitLimits {
    /// Counted from now.
    pub(super) fn deadline(&self) -> Option<Instant> {
        Instant::now().checked_add(self.timeout?)
    }
}

pub struct Wait<'a> {
    pub broker: &'a Broker,
    /// Subscribed to before the waiter was added, so that nothing is missed.
    pub news: Receiver<News>,
    pub id: ReviewId,
    pub waiter: Option<WaiterId>,
    pub deadline: Option<Instant>,
    pub cancel: CancellationToken,
    /// Whether the review is withdrawn if this call ends first.
    pub ends_review: bool,
}

impl Wait<'_> {
    /// The entry once it has ended, or as it is when this call stops waiting.
    pub async fn run(mut self) -> Result<Arc<Entry>, Refusal> {
        let entry = self.until_ended().await;
        let has_outcome = entry
            .as_ref()
            .is_ok_and(|entry| !matches!(entry.record.state(), State::Pending { .. } | State::Applying { .. }));
        let Self { broker, id, waiter, .. } = self;
        if let Err(refusal) = broker.bus.with_ledger(move |ledger| ledger.remove_waiter(waiter, &id, has_outcome)).await
        {
            tracing::debug!("{}", refusal.cause);
        }
        entry
    }

    async fn until_ended(&mut self) -> Result<Arc<Entry>, Refusal> {
        let Broker { bus, closing, .. } = self.broker;
        let mut dead_holder = None;
        loop {
            let is_over = self.cancel.is_cancelled()
                || closing.is_cancelled()
                || self.deadline.is_some_and(|it| it <= Instant::now());
            let is_withdrawing = self.cancel.is_cancelled() || (is_over && self.ends_review);
            let (host, id) = (bus.host.clone(), self.id.clone());
            let (record, has_ended_it) = blocking(move || look(&host, &id, is_withdrawing)).await?;
            if has_ended_it {
                bus.publish(&record).await;
            }
            if is_over || matches!(record.state(), State::Done(_) | State::AwaitingAgent) {
                return bus.with_ledger(move |ledger| ledger.with_files(record)).await.map(Arc::new);
            }

            let holder = record.holder().filter(|holder| Some(*holder) != dead_holder.as_ref());
            let holder = holder.filter(|holder| Some(*holder) != bus.host.process().as_ref());
            let holder_ended = holder.map(|holder| bus.end_of(holder)).unwrap_or_default();
            let deadline = self.deadline;
            tokio::select! {
                biased;
                entry = news_of(&mut self.news, &self.id) => if let Some(entry) = entry { return Ok(entry) },
                () = holder_ended.cancelled() => dead_holder = holder.cloned(),
                () = self.cancel.cancelled() => {}
                () = closing.cancelled() => {}
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {}
                () = sleep(WRITE_RECHECK), if !record.is_pending() => {}
            }
        }
    }
}

/// Returns when there may be news of this review, with its end if that is known.
async fn news_of(news: &mut Receiver<News>, id: &ReviewId) -> Option<Arc<Entry>> {
    while let Ok(news) = news.recv().await {
        if news.id.as_ref() == Some(id) {
            return news.entry;
        }
    }
    // It has fallen behind, and has missed some news.
    None
}

/// The review as it is now, and whether this call has just ended it.
fn look(host: &Host, id: &ReviewId, is_withdrawing: bool) -> Result<(Record, bool), Refusal> {
    let ledger = host.ledger()?;
    let read = || {
        let cause = format!("History no longer has review {id}.");
        ledger.record(id)?.ok_or_else(|| {
            Refusal::new(Reason::Io, cause, "Read the file, and propose the change again if it lacks it.")
        })
    };
    loop {
        let mut record = read()?;
        if matches!(record.state(), State::Applying { .. }) {
            // Its process may have died, and only the files can say how far it got.
            let ended = apply::recover(host, Some(id))?;
            return Ok((read()?, ended.iter().any(|record| record.id() == id)));
        }
        let waiting =
            || ledger.waiters(id).map(|all| all.iter().filter(|it| presence::is_alive(&host.places, it)).count());
        if !is_withdrawing || !record.is_pending() || (waiting()? > 1 && !record.origin.ends_with_caller) {
            return Ok((record, false));
        }
        record.end(Resolution::Cancelled(Cancellation::Withdrawn));
        if ledger.try_save_state(&mut record)? {
            return Ok((record, true));
        }
    }
}
