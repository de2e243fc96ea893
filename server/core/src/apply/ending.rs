//! Records how a proposal ended.

use writegate_text::outcome::{Reason, Refusal};

use super::folders;
use crate::change::{ChangeSet, Fate, Mode, Resolution};
use crate::host::Host;
use crate::ledger::{self, Entry, Excerpt, Extras, Revision};
use crate::store;

/// Records a proposal that ends with nothing written, and gives false if it has moved on meanwhile. The caller is
/// told the outcome even if the ledger fails.
pub fn end(host: &Host, entry: &mut Entry, set: &ChangeSet, excerpts: &[Excerpt]) -> bool {
    // Saving it could mean waiting for the busy process a second time.
    let is_busy = matches!(entry.record.resolution(), Some(Resolution::Refused(it)) if it.reason == Reason::Busy);
    if is_busy && entry.record.revision == Revision::UNSAVED {
        return true;
    }
    let mut has_ended = true;
    warn_if_failed(host.ledger().and_then(|ledger| {
        match ledger.save(entry, set, &Extras { excerpts, ..Extras::default() }) {
            Err(ledger::Error::Superseded) => has_ended = entry.record.revision == Revision::UNSAVED,
            Err(error) => return Err(error.into()),
            Ok(_) => ledger.prune(&*host.config()?, &entry.record)?,
        }
        Ok(())
    }));
    has_ended
}

/// If the ledger fails now, it still has the write as under way, and the next writegate finds out how that ended.
pub(super) fn finish(host: &Host, entry: &mut Entry, resolution: Resolution) {
    let saved = save_ending(host, entry, resolution);
    warn_if_failed(saved.and_then(|()| Ok(host.ledger()?.prune(&*host.config()?, &entry.record)?)));
}

/// Ends a write that was under way. A written entry gets the folders that really changed, and its new files' real modes.
pub(super) fn save_ending(host: &Host, entry: &mut Entry, resolution: Resolution) -> Result<(), Refusal> {
    entry.record.finish_write(resolution);
    let mut has_new_modes = false;
    if entry.record.is_written() {
        folders::keep_those_made(&mut entry.record.folders);
        for file in entry.files.iter_mut().filter(|file| file.facts.fate == Fate::Accepted) {
            if let Some(new) = file.new.as_mut().filter(|new| !matches!(new.mode, Mode::Exactly(_)))
                && let Some(mode @ Mode::Exactly(_)) = store::mode_at(&file.facts.place.path, new.kind)
            {
                (new.mode, has_new_modes) = (mode, true);
            }
        }
    }
    let ledger = host.ledger()?;
    if has_new_modes {
        // The texts are stored already.
        ledger.save(entry, &ChangeSet::empty(entry.record.origin.clone()), &Extras::default())?;
    } else {
        ledger.save_state(&mut entry.record)?;
    }
    Ok(())
}

pub fn warn_if_failed(result: Result<(), Refusal>) {
    if let Err(refusal) = result {
        tracing::warn!("{}", refusal.cause);
    }
}
