//! What is on disk, looked up once for a whole pass.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use foldhash::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Absent,
    /// Absent, because a file stands where one of its folders should be.
    BelowFile,
    File,
    Folder,
    Link,
    /// A pipe, socket or device.
    Special,
}

impl Kind {
    /// A link as the last name is not followed.
    pub fn of(path: &Path) -> io::Result<Self> {
        match fs::symlink_metadata(path) {
            Ok(metadata) if metadata.is_symlink() => Ok(Self::Link),
            Ok(metadata) if metadata.is_dir() => Ok(Self::Folder),
            Ok(metadata) if metadata.is_file() => Ok(Self::File),
            Ok(_) => Ok(Self::Special),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::Absent),
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => Ok(Self::BelowFile),
            Err(error) => Err(error),
        }
    }

    pub fn exists(self) -> bool {
        !matches!(self, Self::Absent | Self::BelowFile)
    }
}

/// Remembers one answer for each path. Errors are not remembered.
pub struct PathCache<T>(RefCell<HashMap<OsString, T>>);

impl<T> Default for PathCache<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> PathCache<T> {
    pub fn get_or_load<E>(&self, path: &Path, load: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if let Some(known) = self.0.borrow().get(path.as_os_str()) {
            return Ok(known.clone());
        }
        let loaded = load()?;
        self.0.borrow_mut().insert(path.as_os_str().to_owned(), loaded.clone());
        Ok(loaded)
    }
}

#[derive(Default)]
pub struct Disk {
    kinds: PathCache<Kind>,
}

impl Disk {
    pub fn kind(&self, path: &Path) -> io::Result<Kind> {
        self.kinds.get_or_load(path, || Kind::of(path))
    }

    /// Whether it is a folder, or a link to one.
    pub fn is_folder(&self, path: &Path) -> bool {
        match self.kind(path) {
            Ok(Kind::Folder) => true,
            Ok(Kind::Link) => path.is_dir(),
            _ => false,
        }
    }

    pub fn is_git_checkout(&self, folder: &Path) -> bool {
        self.kind(&folder.join(".git")).is_ok_and(Kind::exists)
    }
}
