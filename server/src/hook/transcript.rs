//! Notices that the person has cancelled, in an agent that says so only in its log of the conversation.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use memchr::memmem;
use notify::{RecursiveMode, Watcher};
use tokio::sync::mpsc;

/// A call that a rule covers is answered sooner than this, and needs no watch.
const WATCH_AFTER: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Transcript {
    pub path: PathBuf,
    /// What the agent appends on a cancel.
    pub cancel_mark: &'static str,
}

impl Transcript {
    /// Returns once the mark is appended. If that can't be seen, the review ends with the agent's next hook.
    pub async fn cancelled(self) -> io::Result<()> {
        let mut offset = fs::metadata(&self.path)?.len();
        tokio::time::sleep(WATCH_AFTER).await;
        let (sender, mut changes) = mpsc::channel(1);
        let report = move |event: notify::Result<notify::Event>| {
            // Reading the file is an event too.
            if event.is_ok_and(|event| !event.kind.is_access()) {
                let _ = sender.try_send(());
            }
        };
        let mut watcher = notify::recommended_watcher(report).map_err(io::Error::other)?;
        watcher.watch(&self.path, RecursiveMode::NonRecursive).map_err(io::Error::other)?;
        loop {
            let (mut file, mut added) = (File::open(&self.path)?, Vec::new());
            file.seek(SeekFrom::Start(offset))?;
            file.read_to_end(&mut added)?;
            if memmem::find(&added, self.cancel_mark.as_bytes()).is_some() {
                return Ok(());
            }
            // The mark may be only half written.
            offset += added.len().saturating_sub(self.cancel_mark.len()) as u64;
            changes.recv().await.ok_or(io::ErrorKind::BrokenPipe)?;
        }
    }
}
