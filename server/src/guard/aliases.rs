//! The other files that a path would name on another platform: by an 8.3 short name, or by a folder's name in
//! another spelling. Folders get shared, so the rules must hold for those too.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::spelling::{ShortName, fold_loosely};

const MOST_ALIASES: usize = 256;

/// `known_names` gives the names that rules mention for a folder, which count whether or not they exist.
pub fn of(path: &Path, known_names: impl Fn(&Path) -> Vec<String>) -> io::Result<Vec<PathBuf>> {
    let has_new_folder = path.parent().is_some_and(|folder| !folder.exists());
    let mut found = vec![PathBuf::new()];
    let mut components = path.components().peekable();
    while let Some(component) = components.next() {
        let name = component.as_os_str().to_string_lossy();
        let short = ShortName::parse(&name);
        let may_be_new_folder =
            has_new_folder && components.peek().is_some() && matches!(component, Component::Normal(_));
        let mut next = Vec::new();
        for folder in &found {
            next.push(folder.join(component));
            let mut others = Vec::new();
            if let Some(short) = &short {
                others = [names_in(folder)?, known_names(folder)].concat();
                others.retain(|long| short.may_stand_for(long));
            } else if may_be_new_folder && !folder.join(component).exists() {
                let folded = fold_loosely(&name);
                others = names_in(folder)?;
                others.retain(|other| fold_loosely(other) == folded);
            }
            others.sort();
            others.dedup();
            next.extend(others.iter().map(|other| folder.join(other)));
        }
        if next.len() > MOST_ALIASES {
            return Err(io::Error::other("its short names could stand for too many files"));
        }
        found = next;
    }
    Ok(found.split_off(1))
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}
