//! Remembers what was found among a folder's entries, from one pass to the next, while the folder stays as it is.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use super::disk::LONGEST_TICK;

/// Not every file system gives a folder a new time when a file appears in it.
const KEPT_FOR: Duration = Duration::from_secs(1);
/// The clocks that count parts of a second tick at least every 16 ms.
const LONGEST_FINE_TICK: Duration = Duration::from_millis(100);
const MAX_FOLDERS: usize = 4096;

#[derive(Default)]
pub struct FolderCache<T>(Mutex<HashMap<PathBuf, Answer<T>>>);

struct Answer<T> {
    found: T,
    folder_modified: SystemTime,
    asked: Instant,
}

impl<T: Clone> FolderCache<T> {
    /// `find` gets the folder's metadata, if there is any.
    pub fn get_or_find(&self, folder: &Path, find: impl FnOnce(Option<fs::Metadata>) -> T) -> T {
        let answers = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let metadata = fs::metadata(folder).ok();
        let modified = metadata.as_ref().and_then(|metadata| metadata.modified().ok());
        if let Some(answer) = answers().get(folder)
            && Some(answer.folder_modified) == modified
            && answer.asked.elapsed() < KEPT_FOR
        {
            return answer.found.clone();
        }

        let asked = Instant::now();
        let at_rest_since = modified.filter(|&time| is_tick_over(time, SystemTime::now()));
        let found = find(metadata);
        if let Some(folder_modified) = at_rest_since {
            let mut answers = answers();
            if answers.len() == MAX_FOLDERS {
                answers.clear();
            }
            answers.insert(folder.to_owned(), Answer { found: found.clone(), folder_modified, asked });
        }
        found
    }
}

/// Whether another change would give the folder another time.
fn is_tick_over(modified: SystemTime, now: SystemTime) -> bool {
    let is_fine = modified.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() != 0);
    now.duration_since(modified).is_ok_and(|age| age > if is_fine { LONGEST_FINE_TICK } else { LONGEST_TICK })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_in_whole_seconds_may_come_from_a_coarse_clock() {
        let at = |millis| SystemTime::UNIX_EPOCH + Duration::from_millis(millis);
        assert!(!is_tick_over(at(10_000), at(11_900)));
        assert!(is_tick_over(at(10_000), at(12_100)));
        assert!(!is_tick_over(at(10_010), at(10_050)));
        assert!(is_tick_over(at(10_010), at(10_200)));
        assert!(!is_tick_over(at(20_010), at(10_000)));
    }
}
