//! Catches a save that lands between the last look at a file and the rename or removal that follows it. The old file
//! is kept open, and read again afterwards.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use cap_std::fs::{Metadata, OpenOptions};

use super::folders::Folders;
use super::stamp::{has_bytes, reopen};
use super::{Stored, WriteError};
use crate::change::Kind;

/// A save empties the file first, and then writes it in pieces. It counts as done after a pause this long.
const PAUSE: Duration = Duration::from_millis(50);
const MAX_PAUSES: usize = 20;

/// For fewer files, a thread that closes them is not worth starting.
const MIN_FILES_FOR_THREAD: usize = 16;
const MAX_FILES_TO_CLOSE: usize = 32;

/// Gives `work` a way to close this many old files. The system frees each as it is closed, which would be a fifth of a
/// large set's time, so another thread does that. All are closed when this returns.
pub fn with_closer<T>(files: usize, work: impl FnOnce(&dyn Fn(File)) -> T) -> T {
    if files < MIN_FILES_FOR_THREAD {
        return work(&drop);
    }
    let (sender, receiver) = mpsc::sync_channel(MAX_FILES_TO_CLOSE);
    thread::scope(|scope| {
        // If the system has no thread to give, each file is closed as its sending fails.
        let _ = thread::Builder::new().spawn_scoped(scope, move || receiver.into_iter().for_each(drop));
        work(&move |file| drop(sender.send(file)))
    })
}

/// Runs `unlink`, which takes the file's name away. Gives the file's bytes if they were no longer those of `before`.
pub fn around(
    folders: &Folders,
    before: Option<&Stored>,
    close: &dyn Fn(File),
    unlink: impl Fn() -> Result<(), WriteError>,
) -> Result<Option<Vec<u8>>, WriteError> {
    // On Windows an open file may block its own replacement.
    let Some(before) = before.filter(|before| cfg!(unix) && before.kind == Kind::File) else {
        return unlink().map(|()| None);
    };
    let old = reopen(folders.existing()?, folders.file_name, before, OpenOptions::new().read(true))?;
    match unlink() {
        // An open file also blocks that in a folder that is shared from Windows.
        Err(WriteError::Failed(error))
            if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ExecutableFileBusy) =>
        {
            drop(old);
            return unlink().map(|()| None);
        }
        unlinked => unlinked?,
    }
    let saved = read_if_changed(&old, &before.bytes);
    close(old);
    Ok(saved.inspect_err(|error| tracing::warn!("a replaced file could not be read again: {error}")).unwrap_or(None))
}

fn read_if_changed(mut old: &File, expected: &[u8]) -> io::Result<Option<Vec<u8>>> {
    // A file that has been moved has taken the save with it.
    if has_bytes(old, expected)? || cap_fs_ext::MetadataExt::nlink(&Metadata::from_file(old)?) > 0 {
        return Ok(None);
    }
    let mut last = None;
    for _ in 0..MAX_PAUSES {
        let mut bytes = Vec::new();
        old.rewind()?;
        old.read_to_end(&mut bytes)?;
        if last.as_ref() == Some(&bytes) {
            break;
        }
        last = Some(bytes);
        thread::sleep(PAUSE);
    }
    Ok(last.filter(|bytes| bytes != expected))
}
