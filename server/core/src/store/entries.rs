//! Makes, renames and removes the entries of an open folder.
//!
//! On Windows, cap-std does these by a path that it works out from the handle, and gets that wrong on a share or a
//! mapped drive. So there the guard's path is used. That is as safe: an open folder can't be renamed or removed.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;

/// An open folder, and its real path. A method of `Dir` that goes by path on Windows needs a replacement below.
#[derive(derive_more::Deref)]
pub struct Folder {
    #[deref(forward)]
    pub handle: Arc<Dir>,
    pub path: PathBuf,
}

impl Folder {
    /// It does not follow a link.
    pub(crate) fn open_child(&self, name: &OsStr) -> io::Result<Self> {
        Ok(Self { handle: Arc::new(self.handle.open_dir_nofollow(name)?), path: self.path.join(name) })
    }
}

#[cfg(unix)]
impl Folder {
    /// Fails with `AlreadyExists` if the new name is taken, on a file system that can tell.
    pub fn rename_to_free_name(&self, old_name: &OsStr, to: &Self, new_name: &OsStr) -> io::Result<()> {
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        {
            use rustix::fs::{RenameFlags, renameat_with};
            use rustix::io::Errno;
            match renameat_with(&*self.handle, old_name, &*to.handle, new_name, RenameFlags::NOREPLACE) {
                Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP | Errno::PERM) => {}
                result => return Ok(result?),
            }
        }
        self.rename(old_name, to, new_name)
    }

    pub fn create_link(&self, name: &OsStr, target: &[u8]) -> io::Result<()> {
        use std::os::unix::ffi::OsStrExt;
        self.symlink_contents(OsStr::from_bytes(target), name)
    }

    pub fn names(&self, limit: usize) -> io::Result<Vec<OsString>> {
        self.entries()?.take(limit).map(|entry| Ok(entry?.file_name())).collect()
    }
}

/// Each method that `Dir` has too takes the place of that one.
#[cfg(windows)]
impl Folder {
    pub fn rename(&self, old_name: &OsStr, to: &Self, new_name: &OsStr) -> io::Result<()> {
        std::fs::rename(self.path.join(old_name), to.path.join(new_name))
    }

    pub fn rename_to_free_name(&self, old_name: &OsStr, to: &Self, new_name: &OsStr) -> io::Result<()> {
        self.rename(old_name, to, new_name)
    }

    pub fn hard_link(&self, old_name: &OsStr, to: &Self, new_name: &OsStr) -> io::Result<()> {
        std::fs::hard_link(self.path.join(old_name), to.path.join(new_name))
    }

    /// As on Unix, it also removes a link to a folder.
    pub fn remove_file(&self, name: &OsStr) -> io::Result<()> {
        use std::os::windows::fs::FileTypeExt;
        let path = self.path.join(name);
        if std::fs::symlink_metadata(&path)?.file_type().is_symlink_dir() {
            return std::fs::remove_dir(path);
        }
        std::fs::remove_file(path)
    }

    pub fn create_dir(&self, name: &OsStr) -> io::Result<()> {
        std::fs::create_dir(self.path.join(name))
    }

    pub fn remove_dir(&self, name: &OsStr) -> io::Result<()> {
        std::fs::remove_dir(self.path.join(name))
    }

    pub fn create_link(&self, name: &OsStr, target: &[u8]) -> io::Result<()> {
        use std::os::windows::fs::{symlink_dir, symlink_file};
        let target = std::path::Path::new(str::from_utf8(target).map_err(io::Error::other)?);
        // Merely looking at a share would send credentials there.
        let is_on_share = crate::guard::is_foreign_share(target, [].iter());
        if !is_on_share && self.path.join(target).is_dir() {
            return symlink_dir(target, self.path.join(name));
        }
        symlink_file(target, self.path.join(name))
    }

    pub fn read_link_contents(&self, name: &OsStr) -> io::Result<PathBuf> {
        std::fs::read_link(self.path.join(name))
    }

    pub fn names(&self, limit: usize) -> io::Result<Vec<OsString>> {
        std::fs::read_dir(&self.path)?.take(limit).map(|entry| Ok(entry?.file_name())).collect()
    }
}
