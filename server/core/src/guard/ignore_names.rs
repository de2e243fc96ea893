//! Which of the many kinds of ignore file a folder has. Asking for each, in every folder up to the root, would be
//! most of a small write's system calls.

use std::io;
use std::path::Path;

use cap_std::fs::Dir;

use super::disk::{Disk, DiskKind};
use super::lists;
use super::spelling::key_of;

/// The names that may be there. One that can't be looked up is among them.
pub fn in_folder(folder: &Path, disk: &Disk) -> Vec<&'static str> {
    match disk.list_if_quicker(folder, lists::ignore_file_names().count()) {
        Some(listing) if listing.is_ascii => {
            lists::ignore_file_names().filter(|name| listing.may_hold(key_of(name))).collect()
        }
        _ => look_up(folder),
    }
}

fn look_up(folder: &Path) -> Vec<&'static str> {
    // From a handle, the system need not walk the whole path for each name. On Windows, it would pin the folder.
    let handle = if cfg!(unix) { Dir::open_ambient_dir(folder, cap_std::ambient_authority()).ok() } else { None };
    let may_exist = |name: &&str| match &handle {
        Some(handle) => handle.symlink_metadata(name).err().is_none_or(|error| error.kind() != io::ErrorKind::NotFound),
        None => DiskKind::of(&folder.join(name)).map_or(true, DiskKind::exists),
    };
    lists::ignore_file_names().filter(may_exist).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_is_found_whatever_else_the_folder_holds() {
        let crowd = (0..400).map(|number| number.to_string()).collect();
        for others in [vec![], vec!["é.txt".to_owned()], crowd] {
            let folder = tempfile::tempdir().unwrap();
            for name in others.into_iter().chain(lists::ignore_file_names().map(str::to_owned)) {
                std::fs::write(folder.path().join(name), "").unwrap();
            }
            assert_eq!(in_folder(folder.path(), &Disk::default()), Vec::from_iter(lists::ignore_file_names()));
        }
    }
}
