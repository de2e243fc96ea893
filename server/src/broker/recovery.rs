//! Clears up after a process that was killed: settles its entries by what is on disk, and puts back a
//! hard-linked file that it left half written.

use std::fmt::Display;
use std::io;
use std::sync::Arc;

use super::ending::Ending;
use super::{Gate, undo};
use crate::approval::Approved;
use crate::guard::Scope;
use crate::history::{Entry, History, Part, Stage, WriteLock};
use crate::outcome::{Reason, Refusal, Status, WarningCode};
use crate::store::{self, Change};
use crate::{presence, text};

impl Gate {
    /// For a process that keeps running, and may not use history for a long time.
    pub fn recover_in_background(self: &Arc<Self>) {
        let gate = self.clone();
        tokio::task::spawn_blocking(move || {
            // Listing the living removes the sockets of the dead.
            presence::living(&gate.places);
            if let Some(Err(refusal)) = gate.places.history_file().exists().then(|| gate.history()) {
                tracing::warn!("{}", refusal.cause);
            }
        });
    }

    pub(super) fn recover(&self, history: &History) -> Result<(), Refusal> {
        for entry in history.at_stage(&Stage::Reviewing(String::new()))? {
            // Read again once its process is known to be gone, since that may have settled it on the way out.
            if matches!(&entry.stage, Stage::Reviewing(process) if !presence::is_alive(&self.places, process))
                && history.entry(&entry.id)?.is_some_and(|now| now.stage == entry.stage)
            {
                settle(history, entry, Ending::Withdrawn)?;
            }
        }
        self.recover_writes(history)
    }

    /// It never waits: whoever holds the write lock has recovered on taking it, and may be this very thread.
    pub(super) fn recover_writes(&self, history: &History) -> Result<(), Refusal> {
        if !history.at_stage(&Stage::Writing)?.is_empty()
            && let Some(lock) = WriteLock::try_acquire(&self.places).map_err(no_lock)?
        {
            self.settle_writes(&lock, history)?;
        }
        Ok(())
    }

    pub(super) fn lock(&self, history: &History) -> Result<WriteLock, Refusal> {
        let lock = WriteLock::acquire(&self.places).map_err(no_lock)?;
        self.settle_writes(&lock, history)?;
        Ok(lock)
    }

    /// Any write that is marked as under way when the lock is taken has lost its process, or failed half way.
    fn settle_writes(&self, _lock: &WriteLock, history: &History) -> Result<(), Refusal> {
        for entry in history.at_stage(&Stage::Writing)? {
            match self.inspect(history, &entry) {
                Ok(ending) => settle(history, entry, ending)?,
                // It is tried again with the next write.
                Err(refusal) => tracing::warn!("the interrupted write {} is not settled: {}", entry.id, refusal.cause),
            }
        }
        Ok(())
    }

    fn inspect(&self, history: &History, entry: &Entry) -> Result<Ending, Refusal> {
        let path = match self.guard.pass(&Scope::of(entry), &*self.config()?).check(&entry.path) {
            Ok(path) => path,
            Err(refusal) if refusal.reason == Reason::Io && !is_gone(entry) => return Err(refusal),
            Err(_) => return Ok(Ending::Uncertain),
        };
        let failed = |error: &dyn Display| Refusal::io(format!("restore {}", entry.path.display()), error);
        let approved = Approved::earlier(entry.decided_by.as_deref().unwrap_or_default());
        let (before, after) = (history.part(&entry.id, Part::Before)?, history.part(&entry.id, Part::After)?);
        // An undo that removes a file also removes the folders made for it.
        let undone = entry.undoes.as_ref().filter(|_| after.is_none()).map(|id| history.entry(id)).transpose()?;
        let folders = undone.flatten().map_or(entry.made_folders, |undone| undone.made_folders);
        store::clear_leftovers(&path, &approved, &entry.id, folders).map_err(|error| failed(&error))?;

        let stored = store::read(&path, u64::MAX)?;
        let now = stored.as_ref().map(|stored| &stored.bytes);
        // Its caller was told that it failed, and that the old text would come back.
        let has_failed = entry.outcome.status == Status::Refused;
        let unwritten = || {
            let restored = Refusal::io(format!("write {}", path.target().name), "it failed half way, and is restored");
            if has_failed { restored.into() } else { Ending::Interrupted }
        };
        let is_in_place = entry.outcome.warnings.iter().any(|warning| warning.code == WarningCode::HardLinked);
        Ok(match (now, &before, &after) {
            _ if now == after.as_ref() && !has_failed => Ending::Written,
            _ if now == before.as_ref() => unwritten(),
            (Some(now), Some(before), Some(after)) if is_in_place && is_mixture(now, before, after) => {
                let change = Change { id: &entry.id, before: stored.as_ref(), after: Some(before), remove_folders: 0 };
                store::write(&path, &approved, &change).map_err(|error| failed(&error))?;
                unwritten()
            }
            // Somebody has worked on the file since, on top of one version or the other.
            (Some(now), _, Some(after)) => {
                let [now, before, after] = [now, before.as_deref().unwrap_or_default(), after]
                    .map(|bytes| text::normalize(text::decode_lossy(bytes, undo::encoding(entry)).into_owned()));
                match (text::has_change(&now, &before, &after), text::has_change(&now, &after, &before)) {
                    (true, false) => Ending::Written,
                    (false, true) => unwritten(),
                    _ => Ending::Uncertain,
                }
            }
            _ => Ending::Uncertain,
        })
    }
}

fn no_lock(error: io::Error) -> Refusal {
    Refusal::io("take the write lock", error)
}

fn is_gone(entry: &Entry) -> bool {
    entry.path.try_exists().is_ok_and(|exists| !exists)
}

/// Whether every byte is the old or the new one at its place. Anything else is somebody's later work. After a
/// power cut, room that was added but not filled reads as zeros.
fn is_mixture(now: &[u8], before: &[u8], after: &[u8]) -> bool {
    let is_added = |at| (before.len()..after.len()).contains(&at);
    let is_expected =
        |(at, byte)| before.get(at) == Some(byte) || after.get(at) == Some(byte) || (*byte == 0 && is_added(at));
    now.len() >= before.len().min(after.len()) && now.iter().enumerate().all(is_expected)
}

fn settle(history: &History, mut entry: Entry, ending: Ending) -> Result<(), Refusal> {
    ending.apply(&mut entry.outcome);
    undo::reword(&mut entry);
    entry.stage = Stage::Settled;
    Ok(history.save(&entry, &[])?)
}
