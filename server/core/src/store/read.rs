//! Reads what a checked path holds.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;

use cap_std::fs::{Metadata, OpenOptions};
use writegate_text::outcome::Refusal;

use super::folders::Folders;
use super::stamp::Stamp;
use super::{Stored, attributes, metadata_of, open};
use crate::change::{FolderState, Kind, Mode};
use crate::guard::{CheckedPath, not_a_file};

/// A link is not followed, and a folder has no bytes.
pub fn read(path: &CheckedPath, limit: u64) -> Result<Option<Stored>, Refusal> {
    let name = &path.target().name;
    let failed = |error| Refusal::io(format!("read {name}"), error);
    let folders = Folders::open(path).map_err(failed)?;
    let Some(folder) = folders.innermost() else { return Ok(None) };
    let Some(metadata) = metadata_of(folder, folders.file_name).map_err(failed)? else { return Ok(None) };
    let other =
        |kind, bytes, mode| Ok(Some(Stored { kind, bytes, mode, stamp: Stamp::of(&metadata), ..Stored::default() }));
    if metadata.is_symlink() {
        let target = folder.read_link_contents(folders.file_name).map_err(failed)?;
        return other(Kind::Link, target.into_os_string().into_encoded_bytes(), Mode::Default);
    }
    if metadata.is_dir() {
        return other(Kind::Folder, Vec::new(), attributes::mode_of(&metadata));
    }
    if !metadata.is_file() {
        return Err(not_a_file(name));
    }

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
    let is_mount_point = attributes::is_mount_point(&file);
    let attributes = attributes::to_record(&file).map_err(failed)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    // It may be growing.
    if file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(failed)? as u64 > limit {
        return Err(Refusal::too_large(name, limit));
    }
    Ok(Some(Stored {
        kind: Kind::File,
        bytes,
        mode: attributes::mode_of(&metadata),
        attributes,
        is_hard_linked: cap_fs_ext::MetadataExt::nlink(&metadata) > 1,
        is_another_users: attributes::is_another_users(&metadata),
        is_mount_point,
        is_read_only: metadata.permissions().readonly() || !attributes::may_write(folder, folders.file_name),
        stamp,
    }))
}

/// `None` unless the path is a folder.
pub fn folder_state(path: &CheckedPath) -> Result<Option<FolderState>, Refusal> {
    let state = Folders::open(path).and_then(|folders| folders.state_of_folder());
    state.map_err(|error| Refusal::io(format!("read {}", path.target().name), error))
}

/// The mode that the system gave a file or a folder which has just been written, if it is still of this kind.
pub fn mode_at(real: &Path, kind: Kind) -> Option<Mode> {
    let metadata = Metadata::from_just_metadata(real.symlink_metadata().ok()?);
    let is_such = (kind == Kind::File && metadata.is_file()) || (kind == Kind::Folder && metadata.is_dir());
    is_such.then(|| attributes::mode_of(&metadata))
}

/// The names in a folder, in order, and no more than `limit` of them.
pub fn list(path: &CheckedPath, limit: usize) -> io::Result<Vec<OsString>> {
    let folders = Folders::open(path)?;
    let mut names = folders.existing()?.open_child(folders.file_name)?.names(limit)?;
    names.sort();
    Ok(names)
}

/// How many folders a write would have to make.
pub fn missing_folders(path: &CheckedPath) -> Result<usize, Refusal> {
    let folders = Folders::open(path).map_err(|error| Refusal::io(format!("check {}", path.target().name), error))?;
    Ok(folders.missing)
}
