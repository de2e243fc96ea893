//! Which writegate processes are alive. Each holds a lock on a file of its own, which the system releases however
//! the process ends.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::ids::ProcessId;
use crate::places::{Places, create_private_folder, own_folder};

#[derive(Debug)]
pub struct Presence {
    pub id: ProcessId,
    run: PathBuf,
    _lock: File,
}

/// Easy to read out, and safe in a file name.
const ALPHABET: &[u8] = b"23456789abcdefghjkmnpqrstuvwxyz";
const ID_LENGTH: usize = 10;

pub fn random_id() -> String {
    (0..ID_LENGTH).map(|_| char::from(ALPHABET[fastrand::usize(..ALPHABET.len())])).collect()
}

/// An id that is the same for the same value, in every process and version.
pub fn id_from(value: &impl Serialize) -> String {
    let hash = blake3::hash(&serde_json::to_vec(value).unwrap_or_default());
    hash.as_bytes()[..ID_LENGTH].iter().map(|&byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()])).collect()
}

impl Presence {
    pub fn start(places: &Places) -> io::Result<Self> {
        create_private_folder(&places.run)?;
        let id = ProcessId::new(random_id());
        // Locked before it gets its name, so that nobody takes it for a dead process's.
        let unnamed = places.run.join(format!("new-{id}"));
        let lock = File::create_new(&unnamed)?;
        lock.lock()?;
        fs::rename(unnamed, lock_file(&places.run, &id))?;
        Ok(Self { id, run: places.run.clone(), _lock: lock })
    }

    /// Says what it reviews, so that others can tell without asking it, even while it is suspended.
    pub fn announce(&self, announcement: &impl Serialize) -> io::Result<()> {
        let unfinished = self.run.join(format!("{}.new", self.id));
        fs::write(&unfinished, serde_json::to_vec(announcement)?)?;
        fs::rename(unfinished, announcement_file(&self.run, &self.id))
    }

    /// Removes this process's files. The lock itself lasts until the process ends.
    pub fn end(&self) {
        remove_files_of(&self.run, |id| id == self.id.as_str());
    }
}

/// What each living process has announced, if it reviews anything. The files of dead processes are removed.
pub(crate) fn announcements<T: DeserializeOwned>(places: &Places) -> Vec<(ProcessId, T)> {
    if own_folder(&places.run).is_err() {
        return Vec::new();
    }
    let mut alive = BTreeSet::new();
    remove_files_of(&places.run, |id| {
        if !alive.contains(id) && is_alive(places, &ProcessId::new(id)) {
            alive.insert(ProcessId::new(id));
        }
        !alive.contains(id)
    });
    let read = |id: &ProcessId| serde_json::from_slice(&fs::read(announcement_file(&places.run, id)).ok()?).ok();
    alive.into_iter().filter_map(|id| read(&id).map(|announcement| (id, announcement))).collect()
}

pub fn is_alive(places: &Places, id: &ProcessId) -> bool {
    match File::open(lock_file(&places.run, id)) {
        Ok(file) => matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock | TryLockError::Error(_))),
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}

/// Blocks until the process has ended, and never wakes before that.
pub fn wait_until_gone(places: &Places, id: &ProcessId) -> io::Result<()> {
    match File::open(lock_file(&places.run, id)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        file => file?.lock_shared(),
    }
}

fn announcement_file(run: &Path, id: &str) -> PathBuf {
    run.join(format!("{id}.folders"))
}

fn lock_file(run: &Path, id: &str) -> PathBuf {
    run.join(format!("{id}.lock"))
}

/// A process's files and folders are named `ID.something`.
fn remove_files_of(run: &Path, mut has_ended: impl FnMut(&str) -> bool) {
    for entry in fs::read_dir(run).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_id = |id: &str| id.len() == ID_LENGTH && id.bytes().all(|byte| ALPHABET.contains(&byte));
        if name.to_str().and_then(|name| name.split_once('.')).is_some_and(|(id, _)| is_id(id) && has_ended(id)) {
            let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
        }
    }
}
