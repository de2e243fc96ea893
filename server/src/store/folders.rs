//! Handles on the folders from the root down to the file. No link is followed, so one that is swapped in after
//! the guard's check fails the write.

use std::ffi::OsStr;
use std::io;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;

use crate::guard::CheckedPath;

pub struct Folders<'a> {
    root: &'a Dir,
    names: Vec<&'a OsStr>,
    /// Those of `names` that exist.
    opened: Vec<Dir>,
    pub file_name: &'a OsStr,
}

impl<'a> Folders<'a> {
    pub fn open(path: &'a CheckedPath) -> io::Result<Self> {
        let (root, relative) = path.handle();
        let mut names: Vec<_> = relative.iter().collect();
        let file_name = names.pop().ok_or(io::ErrorKind::IsADirectory)?;
        let mut folders = Self { root, names, opened: Vec::new(), file_name };
        while let Some(name) = folders.names.get(folders.opened.len()) {
            match folders.deepest().open_dir_nofollow(name) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => break,
                folder => folders.opened.push(folder?),
            }
        }
        Ok(folders)
    }

    fn deepest(&self) -> &Dir {
        self.opened.last().unwrap_or(self.root)
    }

    pub fn missing(&self) -> usize {
        self.names.len() - self.opened.len()
    }

    /// The file's own folder, if it exists.
    pub fn innermost(&self) -> Option<&Dir> {
        (self.missing() == 0).then(|| self.deepest())
    }

    pub fn existing(&self) -> io::Result<&Dir> {
        self.innermost().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    /// Gives the number of folders made, after a failure too.
    pub fn create_missing(&mut self) -> (usize, io::Result<()>) {
        let existing = self.opened.len();
        let result = (existing..self.names.len()).try_for_each(|depth| {
            let (parent, name) = (self.deepest(), self.names[depth]);
            parent.create_dir(name)?;
            let opened = sync(parent).and_then(|()| parent.open_dir_nofollow(name));
            let folder = opened.inspect_err(|_| drop(parent.remove_dir(name)))?;
            self.opened.push(folder);
            Ok(())
        });
        (self.opened.len() - existing, result)
    }

    /// Removes up to `count` of the deepest folders, stopping at one that is not empty.
    pub fn remove_empty(mut self, count: usize) {
        for _ in 0..count {
            // Windows can't remove a folder while it is open.
            if self.opened.pop().is_none() || self.deepest().remove_dir(self.names[self.opened.len()]).is_err() {
                break;
            }
        }
    }
}

/// Windows has no way to sync a folder, and some file systems decline to.
fn sync(folder: &Dir) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    match folder.open(".")?.sync_all() {
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}

/// The change is already visible, so a failure here can't be reported as "nothing was written".
pub fn sync_after_commit(folder: &Dir) {
    if let Err(error) = sync(folder) {
        tracing::warn!("the file is written, but its folder could not be synced: {error}");
    }
}
