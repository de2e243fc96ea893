//! Clears up after a process that was killed or a write that failed half way. By what is on disk, a set is either
//! found to be whole, or put back.

use std::time::Duration;

use writegate_text::outcome::Refusal;

use super::ending::save_ending;
use super::put_back::{UnfinishedWrite, is_whole};
use crate::change::{Cancellation, Resolution};
use crate::host::Host;
use crate::ledger::{self, Entry, Record, State, WriteLock};

/// Finishes the write or puts it back. `None` if its process still holds the lock after `timeout`, or has ended it.
pub(super) fn recover_write(host: &Host, record: &Record, timeout: Duration) -> Result<Option<Record>, Refusal> {
    let State::Applying { locked, .. } = record.state() else { return Ok(None) };
    let _lock = match WriteLock::acquire(&host.places, locked.clone(), timeout) {
        Err(ledger::Error::Busy) => return Ok(None),
        lock => lock?,
    };
    // Its process may have finished it just before letting go of the lock.
    let is_unfinished = |entry: &Entry| matches!(entry.record.state(), State::Applying { .. });
    let Some(mut entry) = host.ledger()?.entry(record.id())?.filter(is_unfinished) else {
        return Ok(None);
    };
    // If this fails, it is tried again with the next write.
    let warn = |it: &Refusal| tracing::warn!("the interrupted write {} is not settled: {}", record.id(), it.cause);
    let Ok(resolution) = settle_write(host, &entry).inspect_err(warn) else { return Ok(None) };
    save_ending(host, &mut entry, resolution)?;
    Ok(Some(entry.record))
}

/// The caller holds the write's lock.
pub(super) fn settle_write(host: &Host, entry: &Entry) -> Result<Resolution, Refusal> {
    let config = host.config()?;
    let pass = host.guard.pass(&entry.record.origin.caller.scope, &config);
    let changes = match host.ledger()?.accepted_changes(entry, &pass).collect::<Result<_, _>>() {
        Ok(changes) => changes,
        // What is forbidden or gone by now can be neither read nor put back.
        Err(refusal) if refusal.reason.forbids_path() || !entry.record.headline.first.path.exists() => {
            return Ok(Resolution::Cancelled(Cancellation::Uncertain));
        }
        Err(refusal) => return Err(refusal),
    };
    let failure = match entry.record.state() {
        State::Applying { failure, .. } => failure.as_ref(),
        _ => None,
    };
    let write = UnfinishedWrite { pass: &pass, entry, changes, reached: None };
    let paths = write.inspect()?;
    // A caller that was told of a failure was also told that the old files would come back.
    if failure.is_none() && is_whole(&paths) {
        write.finish(&paths)?;
        return Ok(Resolution::Written);
    }
    Ok(match (write.put_back(paths)?, failure) {
        (false, _) => Resolution::Cancelled(Cancellation::Uncertain),
        (true, Some(cause)) => Refusal::failure(cause).into(),
        (true, None) => Resolution::Cancelled(Cancellation::Interrupted),
    })
}
