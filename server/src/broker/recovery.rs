//! Clears up after a process that was killed: settles its entries by what is on disk, and puts back a
//! hard-linked file that it left half written.

use std::sync::Arc;

use super::Gate;
use super::ending::Ending;
use crate::approval::Approved;
use crate::guard::Scope;
use crate::history::{Entry, History, Part, Stage, WriteLock};
use crate::outcome::Refusal;
use crate::presence;
use crate::store::{self, Change};

impl Gate {
    /// For a process that keeps running, and may not use history for a long time.
    pub fn recover_in_background(self: &Arc<Self>) {
        if self.places.history_file().exists() {
            let gate = self.clone();
            tokio::task::spawn_blocking(move || gate.history().map_err(|refusal| tracing::warn!("{}", refusal.cause)));
        }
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
        if !history.at_stage(&Stage::Writing)?.is_empty() {
            self.lock(history)?;
        }
        Ok(())
    }

    /// Takes the write lock. Any write that is still marked as under way then has lost its process.
    pub(super) fn lock(&self, history: &History) -> Result<WriteLock, Refusal> {
        let lock = WriteLock::acquire(&self.places).map_err(|error| Refusal::io("take the write lock", error))?;
        for entry in history.at_stage(&Stage::Writing)? {
            match self.inspect(history, &entry) {
                Ok(ending) => settle(history, entry, ending)?,
                // It is tried again with the next write.
                Err(refusal) => tracing::warn!("the interrupted write {} is not settled: {}", entry.id, refusal.cause),
            }
        }
        Ok(lock)
    }

    fn inspect(&self, history: &History, entry: &Entry) -> Result<Ending, Refusal> {
        let config = self.config()?;
        let Ok(path) = self.guard.check(&entry.path, &Scope::of(entry), &config) else { return Ok(Ending::Uncertain) };
        let failed = |error: &dyn std::fmt::Display| Refusal::io(format!("restore {}", entry.path.display()), error);
        let approved = Approved::earlier(entry.decided_by.as_deref().unwrap_or_default());
        store::clear_leftovers(&path, &approved, &entry.id, entry.made_folders).map_err(|error| failed(&error))?;

        let (before, after) = (history.part(&entry.id, Part::Before)?, history.part(&entry.id, Part::After)?);
        let stored = store::read(&path, u64::MAX)?;
        let now = stored.as_ref().map(|stored| &stored.bytes);
        Ok(match (&stored, &before, &after) {
            _ if now == after.as_ref() => Ending::Written,
            _ if now == before.as_ref() => Ending::Interrupted,
            (Some(torn), Some(before), Some(after))
                if torn.is_hard_linked && is_mixture(&torn.bytes, before, after) =>
            {
                let change = Change { id: &entry.id, before: Some(torn), after: Some(before), remove_folders: 0 };
                store::write(&path, &approved, &change).map_err(|error| failed(&error))?;
                Ending::Interrupted
            }
            _ => Ending::Uncertain,
        })
    }
}

/// Whether every byte is the old or the new one at its place. Anything else is somebody's later work.
fn is_mixture(now: &[u8], before: &[u8], after: &[u8]) -> bool {
    now.len() >= before.len().min(after.len())
        && now.iter().enumerate().all(|(at, byte)| before.get(at) == Some(byte) || after.get(at) == Some(byte))
}

fn settle(history: &History, mut entry: Entry, ending: Ending) -> Result<(), Refusal> {
    ending.apply(&mut entry.outcome);
    entry.stage = Stage::Settled;
    Ok(history.save(&entry, &[])?)
}
