//! Which write lock a set needs, and taking it.

use std::path::PathBuf;

use jiff::Timestamp;
use writegate_text::outcome::Refusal;

use super::recovery;
use crate::change::{Concern, Facts, Origin, Place};
use crate::guard::nest;
use crate::host::Host;
use crate::ledger::{State, WriteLock};

/// The workspace folder of each file, or for a file outside the workspace its own folder.
pub fn folders_to_lock<'a>(origin: &Origin, files: impl Iterator<Item = &'a Facts>) -> Vec<PathBuf> {
    let workspace = origin.caller.scope.real_folders();
    let mut folders = Vec::new();
    for facts in files {
        for Place { path, .. } in facts.places() {
            let holding = workspace.iter().find(|folder| path.starts_with(folder)).map(PathBuf::as_path);
            folders.extend(holding.or(path.parent()));
        }
        if facts.access.concerns.contains(&Concern::HardLinked) {
            folders.push(WriteLock::HARD_LINKS.as_ref());
        }
    }
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders.into_iter().map(PathBuf::from).collect()
}

/// The process that held the lock before may have died half way, so that is cleared up first.
pub fn lock(host: &Host, folders: Vec<PathBuf>) -> Result<WriteLock, Refusal> {
    let lock = WriteLock::acquire(&host.places, folders.clone(), host.peer_timeout)?;
    // A write that is under way where this lock is held has lost its process.
    let mut interrupted = host.ledger()?.unfinished(Timestamp::UNIX_EPOCH)?;
    interrupted.retain(|record| matches!(record.state(), State::Applying { locked, .. } if nest(&folders, locked)));
    if interrupted.is_empty() {
        return Ok(lock);
    }
    // The interrupted write may need other folders' locks too.
    drop(lock);
    for record in &interrupted {
        recovery::recover_write(host, record, host.peer_timeout)?;
    }
    Ok(WriteLock::acquire(&host.places, folders, host.peer_timeout)?)
}
