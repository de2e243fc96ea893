//! Makes, renames and removes the entries of an open folder.
//!
//! On Windows, cap-std does these by path, and it spoils the path of a folder on a share or a mapped drive. So there
//! the path is taken here, in its full `\\?\` form. That is as safe: an open folder can't be renamed or removed.

#[cfg(unix)]
pub use by_handle::*;
#[cfg(windows)]
pub use by_path::*;

#[cfg(unix)]
mod by_handle {
    use std::ffi::{OsStr, OsString};
    use std::io;
    use std::os::unix::ffi::OsStrExt;
    use std::path::PathBuf;

    use cap_std::fs::Dir;

    pub fn rename(from: &Dir, old_name: &OsStr, to: &Dir, new_name: &OsStr) -> io::Result<()> {
        from.rename(old_name, to, new_name)
    }

    pub fn hard_link(from: &Dir, old_name: &OsStr, to: &Dir, new_name: &OsStr) -> io::Result<()> {
        from.hard_link(old_name, to, new_name)
    }

    pub fn remove_file_or_link(folder: &Dir, name: &OsStr) -> io::Result<()> {
        folder.remove_file(name)
    }

    pub fn create_folder(parent: &Dir, name: &OsStr) -> io::Result<()> {
        parent.create_dir(name)
    }

    pub fn remove_folder(parent: &Dir, name: &OsStr) -> io::Result<()> {
        parent.remove_dir(name)
    }

    pub fn create_link(folder: &Dir, name: &OsStr, target: &[u8]) -> io::Result<()> {
        folder.symlink_contents(OsStr::from_bytes(target), name)
    }

    pub fn read_link(folder: &Dir, name: &OsStr) -> io::Result<PathBuf> {
        folder.read_link_contents(name)
    }

    pub fn names(folder: &Dir, limit: usize) -> io::Result<Vec<OsString>> {
        folder.entries()?.take(limit).map(|entry| Ok(entry?.file_name())).collect()
    }
}

#[cfg(windows)]
mod by_path {
    use std::ffi::{OsStr, OsString};
    use std::os::windows::fs::{FileTypeExt, symlink_dir, symlink_file};
    use std::path::{Path, PathBuf};
    use std::{fs, io};

    use cap_std::fs::Dir;

    fn path_of(folder: &Dir) -> io::Result<PathBuf> {
        winx::file::get_file_path(&folder.try_clone()?.into_std_file())
    }

    pub fn rename(from: &Dir, old_name: &OsStr, to: &Dir, new_name: &OsStr) -> io::Result<()> {
        fs::rename(path_of(from)?.join(old_name), path_of(to)?.join(new_name))
    }

    pub fn hard_link(from: &Dir, old_name: &OsStr, to: &Dir, new_name: &OsStr) -> io::Result<()> {
        fs::hard_link(path_of(from)?.join(old_name), path_of(to)?.join(new_name))
    }

    pub fn remove_file_or_link(folder: &Dir, name: &OsStr) -> io::Result<()> {
        let path = path_of(folder)?.join(name);
        if fs::symlink_metadata(&path)?.file_type().is_symlink_dir() {
            return fs::remove_dir(path);
        }
        fs::remove_file(path)
    }

    pub fn create_folder(parent: &Dir, name: &OsStr) -> io::Result<()> {
        fs::create_dir(path_of(parent)?.join(name))
    }

    pub fn remove_folder(parent: &Dir, name: &OsStr) -> io::Result<()> {
        fs::remove_dir(path_of(parent)?.join(name))
    }

    pub fn create_link(folder: &Dir, name: &OsStr, target: &[u8]) -> io::Result<()> {
        let target = Path::new(str::from_utf8(target).map_err(io::Error::other)?);
        let folder = path_of(folder)?;
        // Merely looking at a share would send credentials there.
        let is_on_share = crate::guard::is_foreign_share(target, [].iter());
        if !is_on_share && folder.join(target).is_dir() {
            return symlink_dir(target, folder.join(name));
        }
        symlink_file(target, folder.join(name))
    }

    pub fn read_link(folder: &Dir, name: &OsStr) -> io::Result<PathBuf> {
        fs::read_link(path_of(folder)?.join(name))
    }

    pub fn names(folder: &Dir, limit: usize) -> io::Result<Vec<OsString>> {
        fs::read_dir(path_of(folder)?)?.take(limit).map(|entry| Ok(entry?.file_name())).collect()
    }
}
