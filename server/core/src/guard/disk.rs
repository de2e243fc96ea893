//! What is on disk, looked up once for a whole pass.

use std::cell::{OnceCell, RefCell};
use std::convert::Infallible;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;
use std::{fs, io};

use foldhash::{HashMap, HashSet};

use super::checkouts::is_checkout;
use super::spelling::key_of;

/// The coarsest clock of a file system in use, FAT's. What changed within it may change again unnoticed.
pub const LONGEST_TICK: Duration = Duration::from_secs(2);
/// Listing this many entries takes about as long as looking up one name.
const ENTRIES_PER_LOOK_UP: usize = 10;
/// On most file systems, a folder's size says roughly how many entries it has.
const BYTES_PER_ENTRY: u64 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiskKind {
    Absent,
    /// Absent, because a file stands where one of its folders should be.
    BelowFile,
    File,
    Folder,
    Link,
    /// A pipe, socket or device.
    Special,
}

impl DiskKind {
    /// A link as the last name is not followed.
    pub fn of(path: &Path) -> io::Result<Self> {
        Ok(Self::with_size(path)?.0)
    }

    fn with_size(path: &Path) -> io::Result<(Self, u64)> {
        match fs::symlink_metadata(path) {
            Ok(metadata) if metadata.is_symlink() => Ok((Self::Link, metadata.len())),
            Ok(metadata) if metadata.is_dir() => Ok((Self::Folder, metadata.len())),
            Ok(metadata) if metadata.is_file() => Ok((Self::File, metadata.len())),
            Ok(metadata) => Ok((Self::Special, metadata.len())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok((Self::Absent, 0)),
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => Ok((Self::BelowFile, 0)),
            Err(error) => Err(error),
        }
    }

    pub fn exists(self) -> bool {
        !matches!(self, Self::Absent | Self::BelowFile)
    }
}

pub struct FolderListing {
    pub entries: Vec<FolderEntry>,
    /// Beyond ASCII, only the file system knows which spellings are one name.
    pub is_ascii: bool,
    keys: OnceCell<HashSet<u32>>,
}

pub struct FolderEntry {
    pub name: OsString,
    pub is_link: bool,
}

impl FolderListing {
    /// It stops after `max_entries`.
    fn read(folder: &Path, max_entries: usize) -> io::Result<Self> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)?.take(max_entries) {
            let entry = entry?;
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            entries.push(FolderEntry { name: entry.file_name(), is_link });
        }
        let is_ascii = entries.iter().all(|entry| entry.name.is_ascii());
        Ok(Self { entries, is_ascii, keys: OnceCell::new() })
    }

    /// False only if no name in it has this `key_of`.
    pub fn may_hold(&self, key: u32) -> bool {
        self.keys.get_or_init(|| self.entries.iter().map(|entry| key_of(&entry.name)).collect()).contains(&key)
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
    fn get(&self, path: &Path) -> Option<T> {
        self.0.borrow().get(path.as_os_str()).cloned()
    }

    pub fn get_or_load<E>(&self, path: &Path, load: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if let Some(known) = self.get(path) {
            return Ok(known);
        }
        let loaded = load()?;
        self.0.borrow_mut().insert(path.as_os_str().to_owned(), loaded.clone());
        Ok(loaded)
    }

    pub fn get_or_make(&self, path: &Path, make: impl FnOnce() -> T) -> T {
        let Ok(made) = self.get_or_load(path, || Ok::<_, Infallible>(make()));
        made
    }
}

#[derive(Default)]
pub struct Disk {
    /// Each with its size.
    entries: PathCache<(DiskKind, u64)>,
    listings: PathCache<Rc<FolderListing>>,
    checkouts: PathCache<bool>,
    /// Links that count as files, so that nothing lies below them.
    dead_ends: RefCell<HashSet<PathBuf>>,
}

impl Disk {
    pub fn kind(&self, path: &Path) -> io::Result<DiskKind> {
        let dead_ends = self.dead_ends.borrow();
        if !dead_ends.is_empty()
            && let Some(link) = path.ancestors().find(|above| dead_ends.contains(*above))
        {
            return Ok(if link == path { DiskKind::File } else { DiskKind::BelowFile });
        }
        self.kind_on_disk(path)
    }

    /// As `kind`, but a link that a set is about to remove still counts as a link.
    pub fn kind_on_disk(&self, path: &Path) -> io::Result<DiskKind> {
        Ok(self.entry(path)?.0)
    }

    fn entry(&self, path: &Path) -> io::Result<(DiskKind, u64)> {
        self.entries.get_or_load(path, || DiskKind::with_size(path))
    }

    /// All of a folder's entries.
    pub fn list(&self, folder: &Path) -> io::Result<Rc<FolderListing>> {
        self.listings.get_or_load(folder, || FolderListing::read(folder, usize::MAX).map(Rc::new))
    }

    /// All of a folder's entries, unless it is quicker to look up this many names in it, or it can't be listed.
    pub fn list_if_quicker(&self, folder: &Path, look_ups: usize) -> Option<Rc<FolderListing>> {
        let max_entries = look_ups * ENTRIES_PER_LOOK_UP;
        let read = || {
            let (_, size) = self.entry(folder).map_err(drop)?;
            if size > max_entries as u64 * BYTES_PER_ENTRY {
                return Err(());
            }
            let listing = FolderListing::read(folder, max_entries).map_err(drop)?;
            if listing.entries.len() < max_entries { Ok(Rc::new(listing)) } else { Err(()) }
        };
        self.listings.get_or_load(folder, read).ok()
    }

    /// False if a listing that this pass has made shows that the name is not in the folder.
    pub fn may_hold(&self, folder: &Path, name: &str) -> bool {
        self.listings.get(folder).is_none_or(|listing| !listing.is_ascii || listing.may_hold(key_of(name)))
    }

    pub fn stop_at_link(&self, real: &Path) {
        if self.kind(real).is_ok_and(|kind| kind == DiskKind::Link) {
            self.dead_ends.borrow_mut().insert(real.to_owned());
        }
    }

    /// Whether it is a folder, or a link to one.
    pub fn is_folder(&self, path: &Path) -> bool {
        match self.kind(path) {
            Ok(DiskKind::Folder) => true,
            Ok(DiskKind::Link) => path.is_dir(),
            _ => false,
        }
    }

    pub fn is_git_checkout(&self, folder: &Path) -> bool {
        self.checkouts.get_or_make(folder, || self.may_hold(folder, ".git") && is_checkout(folder))
    }
}
