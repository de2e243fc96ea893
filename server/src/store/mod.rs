//! Reads and durable writes of a checked path. After any failure the file is wholly old or wholly new.

mod attributes;
mod folders;
mod in_place;
mod replace;
mod stamp;

use std::fs::File;
use std::io::{self, Read};

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, OpenOptions};

use crate::approval::Approved;
use crate::guard::{CheckedPath, not_a_file};
use crate::outcome::Refusal;
use folders::Folders;
use stamp::{Stamp, ensure_same_bytes, ensure_same_stamp};

/// A file as it was when read.
#[derive(Debug)]
pub struct Stored {
    pub bytes: Vec<u8>,
    pub is_hard_linked: bool,
    pub is_read_only: bool,
    stamp: Stamp,
}

/// One write. `None` stands for no file.
pub struct Change<'a> {
    /// Names the temporary file, so that it can be found after a kill.
    pub id: &'a str,
    pub before: Option<&'a Stored>,
    pub after: Option<&'a [u8]>,
    /// With no file after: how many folders above it to remove too, if they are empty.
    pub remove_folders: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("another program changed it")]
    ChangedMeanwhile,
    /// The old file is intact.
    #[error(transparent)]
    Failed(#[from] io::Error),
    /// A hard-linked file could be neither written nor put back.
    #[error(transparent)]
    Torn(io::Error),
}

pub fn read(path: &CheckedPath, limit: u64) -> Result<Option<Stored>, Refusal> {
    let name = &path.target().name;
    let failed = |error| Refusal::io(format!("read {name}"), error);
    let folders = Folders::open(path).map_err(failed)?;
    let Some(folder) = folders.innermost() else { return Ok(None) };
    let file = match open(folder, folders.file_name, OpenOptions::new().read(true)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file.map_err(failed)?,
    };
    let metadata = Metadata::from_file(&file).map_err(failed)?;
    if !metadata.is_file() {
        return Err(not_a_file(name));
    }
    if metadata.len() > limit {
        return Err(Refusal::too_large(name, limit));
    }
    let stamp = Stamp::of(&metadata);
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    // It may be growing.
    if file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(failed)? as u64 > limit {
        return Err(Refusal::too_large(name, limit));
    }
    Ok(Some(Stored {
        bytes,
        is_hard_linked: cap_fs_ext::MetadataExt::nlink(&metadata) > 1,
        is_read_only: metadata.permissions().readonly() || !attributes::may_write(folder, folders.file_name),
        stamp,
    }))
}

/// How many folders a write would have to make.
pub fn missing_folders(path: &CheckedPath) -> io::Result<usize> {
    Ok(Folders::open(path)?.missing())
}

pub fn write(path: &CheckedPath, _approved: &Approved, change: &Change) -> Result<(), WriteError> {
    let mut folders = Folders::open(path)?;
    match (change.before, change.after) {
        (Some(before), Some(after)) if before.is_hard_linked => in_place::write(&folders, before, after),
        (before, Some(after)) => {
            let (made, created) = folders.create_missing();
            let result =
                created.map_err(WriteError::from).and_then(|()| replace::write(&folders, change.id, before, after));
            if result.is_err() {
                folders.remove_empty(made);
            }
            result
        }
        (before, None) => {
            let folder = folders.existing()?;
            ensure_same_bytes(folder, folders.file_name, before)?;
            ensure_same_stamp(folder, folders.file_name, before)?;
            folder.remove_file(folders.file_name)?;
            folders::sync_after_commit(folder);
            folders.remove_empty(change.remove_folders);
            Ok(())
        }
    }
}

/// Removes what a killed write left behind: its temporary file, and the folders made for it if they are empty.
pub fn clear_leftovers(path: &CheckedPath, _approved: &Approved, id: &str, made_folders: usize) -> io::Result<()> {
    let folders = Folders::open(path)?;
    match folders.innermost().map(|folder| folder.remove_file(replace::temporary_name(id))) {
        Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let existing = made_folders.saturating_sub(folders.missing());
    folders.remove_empty(existing);
    Ok(())
}

/// Never through a link, and without waiting on a pipe.
fn open(folder: &Dir, name: &std::ffi::OsStr, options: &mut OpenOptions) -> io::Result<File> {
    Ok(folder.open_with(name, options.follow(FollowSymlinks::No).nonblock(true))?.into_std())
}
