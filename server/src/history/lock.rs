//! The lock that puts the writes of all a user's writegate processes in order.

use std::fs::{File, TryLockError};
use std::io;
use std::sync::mpsc;
use std::time::Duration;

use crate::places::Places;

const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Held from the last read of a file until history has the outcome. One lock serves all files, since hard links
/// give a file many names. The system releases it if the process dies.
#[derive(Debug)]
pub struct WriteLock {
    _file: File,
}

impl WriteLock {
    pub fn acquire(places: &Places) -> io::Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(places.state.join("write.lock"))?;
        match file.try_lock() {
            Ok(()) => return Ok(Self { _file: file }),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {}
        }
        // The holder may be suspended, and a lock has no time limit of its own.
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || sender.send(file.lock().map(|()| Self { _file: file })))?;
        let stuck =
            |_| io::Error::new(io::ErrorKind::TimedOut, "another writegate process has been writing for a minute");
        receiver.recv_timeout(LONGEST_WAIT).map_err(stuck)?
    }
}
