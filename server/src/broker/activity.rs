//! What a reviewer is working on, and when it last did. Callers choose a broker by this.

use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use super::Gate;

pub struct Activity {
    gate: Arc<Gate>,
    folders: RwLock<Vec<PathBuf>>,
    last_used: AtomicI64,
}

impl Activity {
    pub fn new(gate: Arc<Gate>) -> Arc<Self> {
        Arc::new(Self { gate, folders: RwLock::default(), last_used: AtomicI64::default() })
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        self.folders.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn change_folders(&self, change: impl FnOnce(&mut Vec<PathBuf>)) {
        change(&mut self.folders.write().unwrap_or_else(PoisonError::into_inner));
        self.touch();
        if let Err(error) = self.gate.presence().and_then(|presence| presence.announce(&self.folders())) {
            tracing::warn!("could not announce the workspace folders: {error}");
        }
    }

    /// In microseconds since 1970.
    pub fn last_used(&self) -> i64 {
        self.last_used.load(Ordering::Relaxed)
    }

    pub fn touch(&self) {
        self.last_used.store(jiff::Timestamp::now().as_microsecond(), Ordering::Relaxed);
    }
}
