//! Which of the many kinds of ignore file a folder has. Asking for each, in every folder up to the root, would be
//! most of a small write's system calls.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io};

use cap_std::fs::Dir;

use super::disk::{Kind, LONGEST_TICK};
use super::lists;

/// Not every file system gives a folder a new time when a file appears in it.
const KEPT_FOR: Duration = Duration::from_secs(1);
const MAX_FOLDERS: usize = 4096;

#[derive(Default)]
pub struct IgnoreNames(Mutex<HashMap<PathBuf, Answer>>);

struct Answer {
    names: Vec<&'static str>,
    folder_modified: SystemTime,
    asked: Instant,
}

impl IgnoreNames {
    /// A name that can't be looked up is among them.
    pub fn in_folder(&self, folder: &Path) -> Vec<&'static str> {
        let answers = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let modified = fs::metadata(folder).and_then(|metadata| metadata.modified()).ok();
        if let Some(answer) = answers().get(folder)
            && Some(answer.folder_modified) == modified
            && answer.asked.elapsed() < KEPT_FOR
        {
            return answer.names.clone();
        }

        let asked = Instant::now();
        let at_rest_since = modified.filter(|time| time.elapsed().is_ok_and(|age| age > LONGEST_TICK));
        let names = look_up(folder);
        if let Some(folder_modified) = at_rest_since {
            let mut answers = answers();
            if answers.len() == MAX_FOLDERS {
                answers.clear();
            }
            answers.insert(folder.to_owned(), Answer { names: names.clone(), folder_modified, asked });
        }
        names
    }
}

fn look_up(folder: &Path) -> Vec<&'static str> {
    // From a handle, the system need not walk the whole path for each name. On Windows, it would pin the folder.
    let handle = if cfg!(unix) { Dir::open_ambient_dir(folder, cap_std::ambient_authority()).ok() } else { None };
    let may_exist = |name: &&str| match &handle {
        Some(handle) => handle.symlink_metadata(name).err().is_none_or(|error| error.kind() != io::ErrorKind::NotFound),
        None => Kind::of(&folder.join(name)).map_or(true, Kind::exists),
    };
    lists::ignore_file_names().filter(may_exist).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_new_ignore_file_in_a_folder_at_rest_is_seen_at_once() {
        let (folder, names) = (tempfile::tempdir().unwrap(), IgnoreNames::default());
        fs::File::open(&folder).unwrap().set_modified(SystemTime::now() - 10 * LONGEST_TICK).unwrap();
        assert!(names.in_folder(folder.path()).is_empty());
        fs::write(folder.path().join(".rooignore"), "").unwrap();
        assert_eq!(names.in_folder(folder.path()), [".rooignore"]);
    }
}
