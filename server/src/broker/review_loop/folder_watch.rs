//! Watches some folders for changes to their files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

/// The system has only so many watches for all of a user's programs.
const MAX_WATCHED_FOLDERS: usize = 256;

/// It holds no watch, and no thread, while it has no folders.
pub struct FolderWatch {
    pub on_change: Arc<dyn Fn(PathBuf) + Send + Sync>,
    watcher: Option<RecommendedWatcher>,
    folders: BTreeSet<PathBuf>,
}

impl FolderWatch {
    pub fn new(on_change: impl Fn(PathBuf) + Send + Sync + 'static) -> Self {
        Self { on_change: Arc::new(on_change), watcher: None, folders: BTreeSet::new() }
    }

    /// Watches the first of these, in place of those so far. One that can't be watched is tried again next time.
    pub fn watch<'a>(&mut self, folders: impl IntoIterator<Item = &'a Path>, mode: RecursiveMode) {
        let wanted: BTreeSet<_> = folders.into_iter().take(MAX_WATCHED_FOLDERS).map(PathBuf::from).collect();
        if wanted.is_empty() {
            (self.watcher, self.folders) = (None, BTreeSet::new());
        } else if self.watcher.is_none() {
            let on_change = self.on_change.clone();
            let report = move |event: notify::Result<notify::Event>| {
                for path in event.into_iter().flat_map(|event| event.paths) {
                    on_change(path);
                }
            };
            // By default, every program that opens a file there would wake this process.
            let only_changes = Config::default().with_event_kinds(EventKindMask::CORE);
            self.watcher = RecommendedWatcher::new(report, only_changes).ok();
        }
        let Some(watcher) = &mut self.watcher else { return };
        for folder in self.folders.extract_if(.., |folder| !wanted.contains(folder)) {
            let _ = watcher.unwatch(&folder);
        }
        for folder in wanted {
            if !self.folders.contains(&folder) && watcher.watch(&folder, mode).is_ok() {
                self.folders.insert(folder);
            }
        }
    }
}
