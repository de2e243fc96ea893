//! What a reviewer is working on, and when it last did. Callers choose a reviewer by this.

use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use jiff::{SignedDuration, Timestamp};
use writegate_core::guard::real_path;
use writegate_core::host::Host;
use writegate_core::ledger::attendance;
use writegate_core::review::ReviewerKind;
use writegate_core::roster::Announcement;

use crate::socket::Description;

/// How often a reviewer notes that it is in use. One that is killed has no chance to note when it left.
const ATTENDANCE_INTERVAL: SignedDuration = SignedDuration::from_mins(10);

pub struct Activity {
    host: Arc<Host>,
    /// The reviewer's name for itself.
    pub name: String,
    kind: ReviewerKind,
    folders: Mutex<Vec<PathBuf>>,
    terminals: Mutex<Vec<u32>>,
    /// Both in microseconds since 1970.
    last_used: AtomicI64,
    last_attendance: AtomicI64,
}

impl Activity {
    /// It counts as unused until the first `touch`.
    pub fn new(host: Arc<Host>, name: &str, kind: ReviewerKind, folders: Vec<PathBuf>) -> Arc<Self> {
        Arc::new(Self {
            host,
            name: name.to_owned(),
            kind,
            folders: Mutex::new(folders),
            terminals: Mutex::default(),
            last_used: 0.into(),
            last_attendance: Timestamp::now().as_microsecond().into(),
        })
    }

    /// The workspace folders, as the editor spells them.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.folders.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn real_folders(&self) -> Vec<PathBuf> {
        self.folders().iter().map(|folder| real_path(folder)).collect()
    }

    pub fn change_folders(&self, change: impl FnOnce(&mut Vec<PathBuf>)) {
        change(&mut self.folders.lock().unwrap_or_else(PoisonError::into_inner));
        if let Err(error) = self.announce() {
            tracing::warn!("could not announce the workspace folders: {error}");
        }
    }

    /// All that another process is told, except the open files.
    pub(super) fn describe(&self) -> Description {
        let terminals = self.terminals.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Description { last_used: self.last_used.load(Ordering::Relaxed), terminals, open_files: Vec::new() }
    }

    pub fn set_terminals(&self, processes: Vec<u32>) {
        *self.terminals.lock().unwrap_or_else(PoisonError::into_inner) = processes;
    }

    pub fn touch(&self) {
        let now = Timestamp::now().as_microsecond();
        self.last_used.store(now, Ordering::Relaxed);
        if SignedDuration::from_micros(now - self.last_attendance.load(Ordering::Relaxed)) > ATTENDANCE_INTERVAL {
            self.note_attendance();
        }
    }

    pub(super) fn announce(&self) -> std::io::Result<()> {
        self.note_attendance();
        self.host.presence()?.announce(&Announcement {
            protocol: writegate_core::roster::SOCKET_VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            pid: std::process::id(),
            name: writegate_text::text::printable(&self.name),
            kind: self.kind,
            folders: self.real_folders(),
        })
    }

    pub(super) fn note_attendance(&self) {
        self.last_attendance.store(Timestamp::now().as_microsecond(), Ordering::Relaxed);
        if let Err(error) = attendance::note_reviewer(&self.host.places, &self.real_folders()) {
            tracing::warn!("could not note that this workspace has a reviewer: {error}");
        }
    }
}
