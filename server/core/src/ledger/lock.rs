//! The locks that put writes in order across all of a user's writegate processes. The system releases them if a
//! process dies.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::error::Error;
use crate::places::Places;

/// Held from the last read of a set's files until the ledger has the outcome.
///
/// It has its own folders to itself and shares those above them. So writers in one workspace, or in one inside
/// another, take turns, and a writer that is suspended holds up no other workspace.
#[derive(Debug)]
pub struct WriteLock {
    pub folders: Vec<PathBuf>,
    _files: Vec<File>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Shared,
    Exclusive,
}

impl WriteLock {
    /// Among the folders, it stands for all hard-linked files, whose other names may be anywhere.
    pub(crate) const HARD_LINKS: &str = "hard links";

    /// `folders` are real paths. Fails with `Error::Busy` after `timeout`, which may be zero.
    pub fn acquire(places: &Places, folders: Vec<PathBuf>, timeout: Duration) -> Result<Self, Error> {
        // Every process takes them in this order, so none waits for another in a circle.
        let mut wanted: BTreeMap<&Path, Access> = BTreeMap::new();
        for folder in &folders {
            for above in folder.ancestors().skip(1) {
                wanted.entry(above).or_insert(Access::Shared);
            }
            wanted.insert(folder, Access::Exclusive);
        }
        let deadline = Instant::now() + timeout;
        let mut files = Vec::new();
        for (folder, access) in wanted {
            let name = blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex();
            files.push(lock(open(&places.state.join("locks").join(&name[..32]))?, access, deadline)?);
        }
        Ok(Self { folders, _files: files })
    }
}

/// For making the database or changing its format.
pub(super) fn for_format(places: &Places, timeout: Duration) -> Result<File, Error> {
    lock(open(&places.state.join("create.lock"))?, Access::Exclusive, Instant::now() + timeout)
}

pub(super) fn open(path: &Path) -> io::Result<File> {
    // An open that may create is slower, and nearly always the file is there.
    let open = |may_create| File::options().read(true).write(true).create(may_create).truncate(false).open(path);
    match open(false) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(path.with_file_name(""))?;
            open(true)
        }
        file => file,
    }
}

fn lock(file: File, access: Access, deadline: Instant) -> Result<File, Error> {
    match if access == Access::Shared { file.try_lock_shared() } else { file.try_lock() } {
        Ok(()) => return Ok(file),
        Err(TryLockError::Error(error)) => return Err(error.into()),
        Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Err(Error::Busy),
        Err(TryLockError::WouldBlock) => {}
    }
    // The holder may be suspended, and a lock has no time limit of its own.
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let locked = if access == Access::Shared { file.lock_shared() } else { file.lock() };
        sender.send(locked.map(|()| file))
    })?;
    let locked = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())).map_err(|_| Error::Busy)?;
    Ok(locked?)
}
