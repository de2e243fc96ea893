//! Puts a temporary file in a path's place. Where the system can, that can't overwrite what another program saved in
//! the instant since the last look: the two files are exchanged, and the one that comes out is checked.

use std::ffi::OsStr;

use super::entries::{self, Folder};
use super::{Stored, WriteError};

/// A name in an open folder.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub folder: &'a Folder,
    pub name: &'a OsStr,
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
pub fn put(temporary: Name, target: Name, before: Option<&Stored>) -> Result<(), WriteError> {
    use rustix::fs::{RenameFlags, renameat_with};
    use rustix::io::Errno;

    let flags = if before.is_some() { RenameFlags::EXCHANGE } else { RenameFlags::NOREPLACE };
    let rename = || renameat_with(&temporary.folder.handle, temporary.name, &target.folder.handle, target.name, flags);
    match rename() {
        Ok(()) if before.is_none() => return Ok(()),
        Ok(()) => {}
        Err(Errno::EXIST | Errno::NOENT) => return Err(WriteError::ChangedMeanwhile),
        Err(error) if [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP].contains(&error) => {
            return Ok(entries::rename(temporary.folder, temporary.name, target.folder, target.name)?);
        }
        Err(error) => return Err(WriteError::Failed(error.into())),
    }
    if let Err(error) = super::stamp::ensure_same_marks(temporary.folder, temporary.name, before) {
        rename().map_err(|error| WriteError::Torn(error.into()))?;
        return Err(error);
    }
    temporary.folder.remove_file(temporary.name).map_err(WriteError::Torn)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn put(temporary: Name, target: Name, _before: Option<&Stored>) -> Result<(), WriteError> {
    Ok(entries::rename(temporary.folder, temporary.name, target.folder, target.name)?)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::super::stamp::Stamp;
    use super::*;
    use crate::change::{Kind, Mode};

    #[test]
    fn a_save_after_the_last_look_is_not_overwritten() {
        let root = tempfile::tempdir().unwrap();
        let handle = cap_std::fs::Dir::open_ambient_dir(root.path(), cap_std::ambient_authority()).unwrap();
        let folder = &Folder { handle: handle.into(), path: root.path().to_owned() };
        let [temporary, target] = ["temporary", "a"].map(|name| Name { folder, name: name.as_ref() });
        folder.write("a", "old").unwrap();
        let read = Stored {
            kind: Kind::File,
            mode: Mode::Default,
            bytes: "old".into(),
            is_hard_linked: false,
            is_another_users: false,
            is_mount_point: false,
            is_read_only: false,
            stamp: Stamp::of(&folder.metadata("a").unwrap()),
        };
        folder.write("temporary", "approved").unwrap();
        folder.write("a", "the person's").unwrap();

        for before in [Some(&read), None] {
            assert!(matches!(put(temporary, target, before), Err(WriteError::ChangedMeanwhile)));
            assert_eq!(folder.read_to_string("a").unwrap(), "the person's");
        }
    }
}
