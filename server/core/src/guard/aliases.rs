//! The other files that a path would name on another platform: by an 8.3 short name, or by a folder's name in
//! another spelling. Folders get shared, so the rules must hold for those too.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;

use super::disk::{Disk, PathCache};
use super::short_name::{keys_of_long_name, keys_of_short_name};
use super::spelling::fold_loosely;

const MAX_ALIASES: usize = 256;

/// A folder's names, by a key that their other spellings share.
type NameIndex = HashMap<String, Vec<String>>;
type KeysOf = fn(&str) -> Vec<String>;

#[derive(Default)]
pub struct Aliases {
    by_folded_name: PathCache<Rc<NameIndex>>,
    by_short_name: PathCache<Rc<NameIndex>>,
}

impl Aliases {
    /// `ruled_names` gives the names that rules mention for a folder, which count whether or not they exist.
    pub fn of(&self, path: &Path, disk: &Disk, ruled_names: impl Fn(&Path) -> Vec<String>) -> io::Result<Vec<PathBuf>> {
        let has_new_folder = path.parent().is_some_and(|folder| !disk.is_folder(folder));
        if !has_new_folder && !path.as_os_str().as_encoded_bytes().contains(&b'~') {
            return Ok(Vec::new());
        }
        // The path itself stays first.
        let mut found = vec![PathBuf::new()];
        let mut components = path.components().peekable();
        while let Some(component) = components.next() {
            let name = component.as_os_str().to_string_lossy();
            let short_keys = keys_of_short_name(&name);
            let may_be_new_folder =
                has_new_folder && components.peek().is_some() && matches!(component, Component::Normal(_));
            let mut next = Vec::new();
            for folder in &found {
                let same = folder.join(component);
                let mut others = Vec::new();
                if let Some(keys) = &short_keys {
                    let make = || index_names(folder, ruled_names(folder), keys_of_long_name, disk);
                    let index = self.by_short_name.get_or_load(folder, make)?;
                    others.extend(keys.iter().filter_map(|key| index.get(key)).flatten().cloned());
                    others.sort();
                    others.dedup();
                } else if may_be_new_folder && !disk.is_folder(&same) {
                    let make = || index_names(folder, Vec::new(), |name| vec![fold_loosely(name)], disk);
                    let index = self.by_folded_name.get_or_load(folder, make)?;
                    others.extend(index.get(&fold_loosely(&name)).into_iter().flatten().cloned());
                }
                next.push(same);
                next.extend(others.iter().map(|other| folder.join(other)));
            }
            if next.len() > MAX_ALIASES {
                return Err(io::Error::other("its short names could stand for too many files"));
            }
            found = next;
        }
        Ok(found.split_off(1))
    }
}

/// Indexes these names, and the folder's entries.
fn index_names(folder: &Path, mut names: Vec<String>, keys_of: KeysOf, disk: &Disk) -> io::Result<Rc<NameIndex>> {
    if disk.is_folder(folder) {
        names.extend(disk.list(folder)?.entries.iter().map(|entry| entry.name.to_string_lossy().into_owned()));
    }
    let mut index = NameIndex::default();
    for name in names {
        for key in keys_of(&name) {
            index.entry(key).or_default().push(name.clone());
        }
    }
    Ok(Rc::new(index))
}
