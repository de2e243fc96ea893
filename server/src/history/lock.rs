//! The lock that puts the writes of all a user's writegate processes in order.

use std::fs::{File, TryLockError};
use std::io;
use std::sync::mpsc;
use std::time::Duration;

use crate::places::Places;

const WRITING: &str = "write.lock";
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Held from the last read of a file until history has the outcome. One lock serves all files, since hard links
/// give a file many names. The system releases it if the process dies.
#[derive(Debug)]
pub struct WriteLock {
    _file: File,
}

impl WriteLock {
    pub fn acquire(places: &Places) -> io::Result<Self> {
        wait_for(open(places, WRITING)?).map(|file| Self { _file: file })
    }

    /// `None` if it is taken.
    pub fn try_acquire(places: &Places) -> io::Result<Option<Self>> {
        let file = open(places, WRITING)?;
        Ok(try_lock(&file)?.then_some(Self { _file: file }))
    }
}

/// For making the database. It is a lock of its own, since a writer may find that the database has gone.
pub(super) fn for_creation(places: &Places) -> io::Result<File> {
    wait_for(open(places, "create.lock")?)
}

fn open(places: &Places, name: &str) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(places.state.join(name))
}

fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn wait_for(file: File) -> io::Result<File> {
    if try_lock(&file)? {
        return Ok(file);
    }
    // The holder may be suspended, and a lock has no time limit of its own.
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(file.lock().map(|()| file)))?;
    let stuck = |_| io::Error::new(io::ErrorKind::TimedOut, "another writegate process has been writing for a minute");
    receiver.recv_timeout(LONGEST_WAIT).map_err(stuck)?
}
