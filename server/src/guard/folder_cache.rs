//! Remembers what was found among a folder's entries, from one pass to the next, while the folder stays as it is.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use super::disk::{Disk, LONGEST_TICK, Stamp};

/// Not every file system gives a folder a new time when a file appears in it.
const KEPT_FOR: Duration = Duration::from_secs(1);
/// The clocks that count parts of a second tick at least every 16 ms.
const LONGEST_FINE_TICK: Duration = Duration::from_millis(100);
const MAX_FOLDERS: usize = 4096;

#[derive(Default)]
pub struct FolderCache<T>(Mutex<HashMap<PathBuf, Answer<T>>>);

struct Answer<T> {
    found: T,
    stamp: Stamp,
    asked: Instant,
}

impl<T: Clone> FolderCache<T> {
    pub fn get_or_find(&self, folder: &Path, disk: &Disk, find: impl FnOnce() -> T) -> T {
        let answers = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(stamp) = disk.stamp(folder) else { return find() };
        if let Some(answer) = answers().get(folder)
            && answer.stamp == stamp
            && answer.asked.elapsed() < KEPT_FOR
        {
            return answer.found.clone();
        }

        let asked = Instant::now();
        let is_at_rest = is_tick_over(stamp.modified, SystemTime::now());
        let found = find();
        if is_at_rest {
            let mut answers = answers();
            if answers.len() == MAX_FOLDERS {
                answers.clear();
            }
            answers.insert(folder.to_owned(), Answer { found: found.clone(), stamp, asked });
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
