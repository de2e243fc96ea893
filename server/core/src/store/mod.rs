//! Reads and durable writes of checked paths. One file is wholly old or wholly new after any failure; for a set,
//! `WriteError::Torn` or `Overtaken` says that some of it has to be put back.

#[cfg(unix)]
mod attributes;
mod entries;
mod folders;
mod in_place;
mod late_save;
mod plan;
mod read;
mod stage;
mod stamp;
#[cfg(windows)]
mod windows_attributes;
mod write;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::PathBuf;

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, OpenOptions};
pub(crate) use plan::temporary_name;
pub use plan::{NewFile, Plan, Step};
pub(crate) use read::{folder_state, missing_folders, mode_at};
pub use read::{list, read};
use stamp::Stamp;
#[cfg(windows)]
use windows_attributes as attributes;
pub(crate) use write::remove_temporary;
pub use write::write;

use crate::change::{Attributes, Content, FileState, Kind, Mode};

/// What a path held when it was read.
#[derive(Debug, Default)]
pub struct Stored {
    pub kind: Kind,
    /// A file's bytes, or where a link leads.
    pub bytes: Vec<u8>,
    pub mode: Mode,
    pub attributes: Option<Attributes>,
    pub is_hard_linked: bool,
    /// A new file in its place could not be given to its owner.
    pub is_another_users: bool,
    /// It is bind-mounted, as in a container, so nothing can be renamed over it.
    pub is_mount_point: bool,
    pub is_read_only: bool,
    stamp: Stamp,
}

impl Stored {
    #[cfg(test)]
    pub(crate) fn of_text(text: &str) -> Self {
        Self { bytes: text.into(), ..Self::default() }
    }

    /// Its state, given what its bytes decode to.
    pub fn state(&self, content: Content) -> FileState {
        FileState { content, mode: self.mode, attributes: self.attributes.clone() }
    }

    /// Whether the two are hard links of one file. Only Unix tells.
    pub(crate) fn is_other_name_of(&self, other: &Self) -> bool {
        let is_on_same_device = self.stamp.device == other.stamp.device;
        cfg!(unix) && self.is_hard_linked && is_on_same_device && self.stamp.is_of_same_file(&other.stamp)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// Nothing was changed.
    #[error("another program changed it")]
    ChangedMeanwhile,
    /// Nothing was changed.
    #[error(transparent)]
    Failed(#[from] io::Error),
    /// Some of the change was made.
    #[error(transparent)]
    Torn(io::Error),
    /// Some of the change was made, and then another program changed a file.
    #[error("another program changed it")]
    Overtaken(Overtaken),
}

#[derive(Debug, Default)]
pub struct Overtaken {
    /// The real paths of the files that had been written or removed by then.
    pub changed: BTreeSet<PathBuf>,
    /// What was saved to one of them just before it was replaced or removed. These bytes are nowhere else.
    pub late_save: Option<(PathBuf, Vec<u8>)>,
}

/// On macOS `sync_all` is `F_FULLFSYNC`, which SMB volumes refuse. A plain fsync is the most that they offer.
fn sync(file: &File) -> io::Result<()> {
    let result = file.sync_all();
    #[cfg(unix)]
    if let Err(error) = &result {
        use rustix::io::Errno;
        let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL];
        if Errno::from_io_error(error).is_some_and(|errno| refusals.contains(&errno)) {
            return Ok(rustix::fs::fsync(file)?);
        }
    }
    result
}

/// Never through a link, and without waiting on a pipe.
fn open(folder: &Dir, name: &OsStr, options: &mut OpenOptions) -> io::Result<File> {
    Ok(folder.open_with(name, options.follow(FollowSymlinks::No).nonblock(true))?.into_std())
}

/// That of a link itself. `None` if nothing has this name.
fn metadata_of(folder: &Dir, name: &OsStr) -> io::Result<Option<Metadata>> {
    match folder.symlink_metadata(name) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        metadata => metadata.map(Some),
    }
}
