//! Ends abandoned proposals: those that have expired, and those whose process has gone.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use writegate_text::outcome::Refusal;

use super::handover;
use super::recovery::recover_write;
use crate::change::{Cancellation, Resolution};
use crate::host::Host;
use crate::ids::ReviewId;
use crate::ledger::{Record, State};
use crate::presence;

/// A review that nobody decides in this time is cancelled.
const MAX_WAIT: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Without it, one thread could take another's recovery for a live write, and then read a half-written file.
static RECOVERING: Mutex<()> = Mutex::new(());

/// Returns the proposals that it ended. It waits for another process only if that may still be writing `awaited`.
pub fn recover(host: &Host, awaited: Option<&ReviewId>) -> Result<Vec<Record>, Refusal> {
    host.drop_outdated_ledger();
    let Some(ledger) = host.existing_ledger()? else { return Ok(Vec::new()) };
    let oldest = Timestamp::now() - MAX_WAIT;
    let mut ended = Vec::new();
    for mut record in ledger.unfinished(oldest)? {
        let is_expired = record.origin.time < oldest;
        let has_caller = || record.caller_process.as_ref().is_some_and(|it| presence::is_alive(&host.places, it));
        match record.state() {
            State::Pending { .. } if is_expired || !has_caller() => {
                let cancellation = if is_expired { Cancellation::Expired } else { Cancellation::Withdrawn };
                record.end(Resolution::Cancelled(cancellation));
                ended.extend(ledger.try_save_state(&mut record)?.then_some(record));
            }
            State::Applying { .. } if awaited == Some(record.id()) => {
                ended.extend(recover_write(host, &record, host.peer_timeout)?);
            }
            State::Applying { .. } => {
                let _turn = RECOVERING.lock().unwrap_or_else(PoisonError::into_inner);
                ended.extend(recover_write(host, &record, Duration::ZERO)?);
            }
            State::AwaitingAgent => ended.extend(handover::settle_if_abandoned(host, record)?),
            State::Pending { .. } | State::Done(_) => {}
        }
    }
    Ok(ended)
}
