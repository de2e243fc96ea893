//! The atomic write: a synced temporary file, renamed over the old one.

use std::io::{self, Write};
use std::time::Duration;

use cap_std::fs::OpenOptions;

use super::folders::{Folders, sync_after_commit};
use super::stamp::{ensure_same_bytes, ensure_same_stamp, reopen};
use super::{Stored, WriteError, attributes, open};

pub fn temporary_name(id: &str) -> String {
    format!(".writegate-{id}.tmp")
}

pub fn write(folders: &Folders, id: &str, before: Option<&Stored>, after: &[u8]) -> Result<(), WriteError> {
    let (folder, name) = (folders.existing()?, folders.file_name);
    let temporary = temporary_name(id);
    let mut options = OpenOptions::new();
    // The old file may be private, so the new one is until it has the old one's mode.
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::mode(&mut options, if before.is_some() { 0o600 } else { 0o666 });
    let mut file = open(folder, temporary.as_ref(), options.write(true).create_new(true))?;

    let fill_and_rename = || {
        file.write_all(after)?;
        if let Some(before) = before {
            attributes::copy(&reopen(folder, name, before, OpenOptions::new().read(true))?, &file)?;
        }
        file.sync_all()?;
        drop(file);
        ensure_same_bytes(folder, name, before)?;
        retry_while_blocked(cfg!(windows), || {
            ensure_same_stamp(folder, name, before)?;
            Ok(folder.rename(&temporary, folder, name)?)
        })
    };
    fill_and_rename().inspect_err(|_| drop(folder.remove_file(&temporary)))?;
    sync_after_commit(folder);
    Ok(())
}

/// On Windows, scanners and indexers open a new file for a moment, which blocks the rename.
fn retry_while_blocked(on_windows: bool, mut rename: impl FnMut() -> Result<(), WriteError>) -> Result<(), WriteError> {
    const SHARING_VIOLATION: i32 = 32;
    let is_blocked = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied || error.raw_os_error() == Some(SHARING_VIOLATION)
    };
    for pause in (0..11).map(|attempt| Duration::from_millis(1 << attempt)) {
        match rename() {
            Err(WriteError::Failed(error)) if on_windows && is_blocked(&error) => std::thread::sleep(pause),
            result => return result,
        }
    }
    rename()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_briefly_blocked_rename_is_retried_on_windows_only() {
        for on_windows in [true, false] {
            let mut results =
                vec![Ok(()), Err(io::ErrorKind::PermissionDenied.into()), Err(io::Error::from_raw_os_error(32))];
            let result = retry_while_blocked(on_windows, || Ok(results.pop().unwrap()?));
            assert_eq!((result.is_ok(), results.len()), if on_windows { (true, 0) } else { (false, 2) });
        }
    }
}
