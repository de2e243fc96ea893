//! Notices when a file changes under its review.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use notify::RecursiveMode;
use tokio::sync::mpsc;
use writegate_core::change::ChangeSet;
use writegate_core::ids::ReviewId;

use super::Event;
use super::folder_watch::FolderWatch;

/// A file's time lags the clock by up to this.
const KERNEL_TICK: Duration = Duration::from_millis(16);

pub struct FileWatch {
    folders: FolderWatch,
    /// The ids of the sets that are followed.
    sets: HashSet<ReviewId>,
}

impl FileWatch {
    pub fn new(changed: mpsc::UnboundedSender<Event>) -> Self {
        let folders = FolderWatch::new(move |path| drop(changed.send(Event::FileChanged(path))));
        Self { folders, sets: HashSet::new() }
    }

    /// A folder that can't be watched costs only the notice: every file is read again before it is written.
    pub fn follow(&mut self, sets: &[Arc<ChangeSet>]) {
        let mut parents: BTreeSet<_> =
            sets.iter().flat_map(|set| set.paths()).filter_map(|path| path.parent()).collect();
        // On Windows a watch holds its folder open, which would keep a set from removing it.
        if cfg!(windows) {
            for folder in sets.iter().flat_map(|set| &set.folders) {
                parents.remove(folder.path().as_path());
            }
        }
        self.folders.watch(parents, RecursiveMode::NonRecursive);
        let ids = sets.iter().map(|set| set.origin.id.clone()).collect();
        let known = std::mem::replace(&mut self.sets, ids);
        for set in sets.iter().filter(|set| !known.contains(&set.origin.id)) {
            self.report_earlier_changes(set);
        }
    }

    /// A review is shown before its files are watched, so this reports the changes in between.
    fn report_earlier_changes(&self, set: &ChangeSet) {
        let since = UNIX_EPOCH + set.origin.time.as_duration().unsigned_abs() - KERNEL_TICK;
        for file in &set.files {
            let old = file.change.old_version();
            let path = &old.map_or(&file.facts.place, |old| &old.place).path;
            let may_have_changed = match path.symlink_metadata().and_then(|metadata| metadata.modified()) {
                Ok(modified) => modified >= since,
                Err(_) => old.is_some(),
            };
            if may_have_changed {
                (self.folders.on_change)(path.clone());
            }
        }
    }
}
