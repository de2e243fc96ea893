//! Handles on the folders from the root down to the file. No link is followed, so one that is swapped in after
//! the guard's check fails the write.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::Path;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;

use super::entries::Folder;
use super::{attributes, metadata_of};
use crate::change::{FolderState, Mode};
use crate::guard::CheckedPath;

pub struct Folders<'a> {
    /// Each one that exists, from the root down. It always has the root.
    pub opened: Vec<Folder>,
    /// How many more a write would have to make.
    pub missing: usize,
    pub file_name: &'a OsStr,
}

impl<'a> Folders<'a> {
    pub fn open(path: &'a CheckedPath) -> io::Result<Self> {
        Self::open_above(path, &path.target().real)
    }

    /// The folders above `real`, which is the checked path or a folder on the way to it.
    pub(crate) fn open_above(path: &'a CheckedPath, real: &Path) -> io::Result<Self> {
        let (root, relative) = path.handle();
        let mut names: Vec<_> = relative.iter().collect();
        let root_path = path.target().real.ancestors().nth(names.len()).ok_or(io::ErrorKind::NotFound)?;
        let left_out = path.target().real.components().count() - real.components().count();
        names.truncate(names.len().saturating_sub(left_out));
        let file_name = names.pop().ok_or(io::ErrorKind::IsADirectory)?;
        let root = Folder { handle: root.clone(), path: root_path.to_owned() };
        let mut folders = Self { opened: vec![root], missing: names.len(), file_name };
        for name in names {
            let parent = folders.deepest();
            match parent.open_child(name) {
                Ok(folder) => folders.opened.push(folder),
                Err(error) if error.kind() == io::ErrorKind::NotFound => break,
                // A set may remove a file or a link to make room for a folder.
                Err(_) if parent.symlink_metadata(name).is_ok_and(|metadata| !metadata.is_dir()) => break,
                Err(error) => return Err(error),
            }
            folders.missing -= 1;
        }
        Ok(folders)
    }

    /// The deepest one that exists.
    pub(crate) fn deepest(&self) -> &Folder {
        &self.opened[self.opened.len() - 1]
    }

    /// The file's own folder, if it exists.
    pub fn innermost(&self) -> Option<&Folder> {
        (self.missing == 0).then(|| self.deepest())
    }

    pub fn existing(&self) -> io::Result<&Folder> {
        self.innermost().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    /// The folder that lies this many levels below the root.
    pub fn at_depth(&self, depth: usize) -> io::Result<&Folder> {
        self.opened.get(depth).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    /// `None` unless the last name is a folder.
    pub(crate) fn state_of_folder(&self) -> io::Result<Option<FolderState>> {
        let Some(parent) = self.innermost() else { return Ok(None) };
        let Some(metadata) = metadata_of(parent, self.file_name)?.filter(|it| it.is_dir()) else { return Ok(None) };
        if cfg!(windows) {
            return Ok(Some(FolderState::default()));
        }
        let attributes = match self.open_folder() {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => None,
            folder => attributes::to_record(&folder?)?,
        };
        Ok(Some(FolderState { mode: attributes::mode_of(&metadata), attributes }))
    }

    /// Makes the last name a folder, unless it is one.
    pub(crate) fn create_folder(&self, state: &FolderState) -> io::Result<()> {
        let parent = self.existing()?;
        match parent.create_dir(self.file_name) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                parent.open_dir_nofollow(self.file_name).map(drop)
            }
            made => made.and_then(|()| self.set_state_of_folder(state)),
        }
    }

    pub(crate) fn set_state_of_folder(&self, state: &FolderState) -> io::Result<()> {
        match &state.attributes {
            _ if cfg!(windows) => Ok(()),
            Some(wanted) => attributes::give(&self.open_folder()?, wanted, state.mode),
            None if state.mode == Mode::Default => Ok(()),
            None => attributes::set_mode(&self.open_folder()?, state.mode),
        }
    }

    fn open_folder(&self) -> io::Result<File> {
        Ok(self.existing()?.open_dir_nofollow(self.file_name)?.open(".")?.into_std())
    }

    pub(crate) fn remove_empty_folder(&self) -> io::Result<()> {
        self.existing()?.remove_dir(self.file_name)
    }
}

/// Windows has no way to sync a folder, and some file systems decline to.
pub fn sync(folder: &Dir) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    match super::sync(&folder.open(".")?.into_std()) {
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}
