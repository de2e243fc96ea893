//! A folder's entries.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use foldhash::HashSet;

use super::spelling::key_of;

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
    pub fn read(folder: &Path, max_entries: usize) -> io::Result<Self> {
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
