//! Checks, right before a file is replaced, that no other program has changed it. Those don't take writegate's lock.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::time::SystemTime;

#[cfg(unix)]
use cap_std::fs::MetadataExt;
use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::{Stored, WriteError, metadata_of, open};
use crate::change::Kind;
use crate::guard::LONGEST_TICK;

/// What the system says of a file, which changes when the file does.
#[derive(Debug, Default)]
pub struct Stamp {
    marks: Marks,
    /// It gives away a new mode or link, and a program that sets the old time again. Windows has none.
    change_time: Option<(i64, i64)>,
    /// The file system, within which an inode is unique. It is no mark, as an overlay may change it on a first write.
    pub device: Option<u64>,
    /// The file had only just changed, so a further change may fall in the same tick and leave the marks alone.
    is_fresh: bool,
}

#[derive(Debug, Default, PartialEq)]
struct Marks {
    is_file: bool,
    size: u64,
    modified: Option<SystemTime>,
    /// Windows has none.
    inode: Option<u64>,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (device, inode, change_time) =
            (Some(metadata.dev()), Some(metadata.ino()), Some((metadata.ctime(), metadata.ctime_nsec())));
        #[cfg(windows)]
        let (device, inode, change_time) = (None, None, None);
        let modified = metadata.modified().ok().map(|time| time.into_std());
        let marks = Marks { is_file: metadata.is_file(), size: metadata.len(), modified, inode };
        let is_fresh = modified.and_then(|time| time.elapsed().ok()).is_none_or(|age| age <= LONGEST_TICK);
        Self { marks, change_time, device, is_fresh }
    }

    /// Whether two stamps from one file system are of the same file, whatever has been written to it since.
    pub(crate) fn is_of_same_file(&self, other: &Self) -> bool {
        if cfg!(unix) { self.marks.inode == other.marks.inode } else { self.marks.is_file == other.marks.is_file }
    }
}

/// One system call, so it can come right before the change.
pub fn ensure_same_stamp(folder: &Dir, name: &OsStr, before: &Stored) -> Result<(), WriteError> {
    match metadata_of(folder, name)?.map(|now| Stamp::of(&now)) {
        Some(now) if now.marks == before.stamp.marks && now.change_time == before.stamp.change_time => Ok(()),
        _ => Err(WriteError::ChangedMeanwhile),
    }
}

/// For the middle of a set, whose own links and renames alter the change time.
pub fn ensure_same_marks(folder: &Dir, name: &OsStr, before: Option<&Stored>) -> Result<(), WriteError> {
    let now = metadata_of(folder, name)?.map(|now| Stamp::of(&now).marks);
    if now.as_ref() == before.map(|before| &before.stamp.marks) { Ok(()) } else { Err(WriteError::ChangedMeanwhile) }
}

/// Reads the file again if its stamp can't vouch for it.
pub fn ensure_same_bytes(folder: &Dir, name: &OsStr, before: &Stored) -> Result<(), WriteError> {
    if !before.stamp.is_fresh || before.kind != Kind::File {
        return Ok(());
    }
    let file = reopen(folder, name, before, OpenOptions::new().read(true))?;
    if has_bytes(&file, &before.bytes)? { Ok(()) } else { Err(WriteError::ChangedMeanwhile) }
}

/// Whether the rest of the file is exactly these bytes.
pub fn has_bytes(mut file: &File, bytes: &[u8]) -> io::Result<bool> {
    let mut buffer = vec![0; bytes.len().min(1 << 16)];
    for expected in bytes.chunks(1 << 16) {
        let found = &mut buffer[..expected.len()];
        match file.read_exact(found) {
            Ok(()) if found == expected => {}
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
            _ => return Ok(false),
        }
    }
    Ok(file.read(&mut [0])? == 0)
}

/// Opens the file that was read. If that fails because it has gone, it has changed.
pub fn reopen(folder: &Dir, name: &OsStr, before: &Stored, options: &mut OpenOptions) -> Result<File, WriteError> {
    open(folder, name, options).map_err(|error| match ensure_same_stamp(folder, name, before) {
        Err(WriteError::ChangedMeanwhile) => WriteError::ChangedMeanwhile,
        _ => error.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_within_one_tick_of_the_clock_is_noticed() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = Dir::open_ambient_dir(temporary.path(), cap_std::ambient_authority()).unwrap();
        folder.write("a", "new").unwrap();
        for (read, is_same) in [("new", true), ("old", false)] {
            let stamp = Stamp::of(&folder.metadata("a").unwrap());
            let before = Stored { stamp, ..Stored::of_text(read) };
            assert!(ensure_same_stamp(&folder, "a".as_ref(), &before).is_ok());
            assert_eq!(ensure_same_bytes(&folder, "a".as_ref(), &before).is_ok(), is_same);
        }
    }

    #[cfg(unix)]
    #[test]
    fn the_same_inode_on_another_file_system_is_another_file() {
        let on = |device| {
            let marks = Marks { inode: Some(7), ..Marks::default() };
            let stamp = Stamp { marks, device: Some(device), ..Stamp::default() };
            Stored { is_hard_linked: true, stamp, ..Stored::default() }
        };
        assert!(on(1).is_other_name_of(&on(1)));
        assert!(!on(1).is_other_name_of(&on(2)));
    }
}
