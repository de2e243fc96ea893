//! All lasting state: reviews, drafts, grants, retry keys and history. It is one SQLite database, which all of a
//! user's writegate processes share, and any of them can move a review on.

pub mod attendance;
mod blobs;
mod declined;
mod delta;
mod drafts;
mod error;
mod found;
mod grants;
mod listing;
mod lock;
mod migrate;
mod mistakes;
mod prune;
mod query;
mod record;
mod save;
mod schema;
mod sql;
mod state;
mod stored;
mod tasks;
#[cfg(test)]
mod tests;
mod texts;
pub mod turns;
mod unread;
mod unseen;
mod waiting;
mod written;

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

pub use error::{Error, MAX_PENDING_REVIEWS};
pub use found::WriteOfPath;
pub use listing::Listing;
pub use lock::WriteLock;
pub use query::{Filter, Selection};
pub use record::{Entry, Excerpt, FileRecord, Headline, Part, Record, Revision, anchors};
use rusqlite::{Connection, Transaction, TransactionBehavior};
pub use save::Extras;
pub use state::State;
pub(crate) use stored::StoredCaller;
pub use tasks::Task;
pub(crate) use unread::{Comment, Keep, KeptFiles, KeptLines, KeptParts};
pub use waiting::{Retry, WaiterId};
pub use written::WrittenFile;

use crate::places::Places;

pub struct Ledger {
    writer: Mutex<Connection>,
    /// So that a large write holds up no read. It is closed last, so it has to know if the format is no longer ours.
    spare: OnceLock<Option<Mutex<Connection>>>,
    places: Places,
    timeout: Duration,
    identity: u64,
}

/// Whether a transaction must survive a power cut. Every one survives the end of its process.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Durability {
    Synced,
    Buffered,
}

impl Ledger {
    /// `timeout` is how long it waits for another process's transaction.
    pub fn open(places: &Places, timeout: Duration) -> Result<Self, Error> {
        let mut writer = schema::connect(places, timeout)?;
        if schema::known_version(&writer)? < schema::VERSION {
            migrate::to_current_format(&mut writer, places, timeout)?;
        }
        let identity = schema::identity(&places.history_file())?;
        Ok(Self { writer: writer.into(), spare: OnceLock::new(), places: places.clone(), timeout, identity })
    }

    /// False once the database has been deleted.
    pub(crate) fn is_on_disk(&self) -> bool {
        schema::identity(&self.places.history_file()).is_ok_and(|identity| identity == self.identity)
    }

    /// False once a newer writegate has upgraded it. Every write checks that for itself.
    pub(crate) fn has_our_format(&self) -> bool {
        let is_ours = |connection: &Connection| schema::known_version(connection).is_ok_and(|it| it == schema::VERSION);
        let seems_ours = is_ours(&self.reader());
        seems_ours || is_ours(&locked(self.spare.get().and_then(Option::as_ref).unwrap_or(&self.writer)))
    }

    /// Closing the last connection moves SQLite's log into the file, at the cost of five syncs with the next log's start.
    /// A short log is better left for a later process, as an editor that stays open leaves it.
    pub(crate) fn has_short_log(&self) -> bool {
        // The next process to open the history reads all of the log.
        const MAX_LOG_BYTES: u64 = 1 << 19;
        std::fs::metadata(self.places.history_file().with_extension("db-wal"))
            .is_ok_and(|log| log.len() <= MAX_LOG_BYTES)
    }

    /// Makes a write that changes nothing, to find out whether a real one would work.
    pub fn check_writable(&self) -> Result<(), Error> {
        self.write(Durability::Synced, |transaction| {
            Ok(transaction.pragma_update(None, "user_version", schema::VERSION)?)
        })
    }

    /// The writer if it is free. The spare would first read the schema, and each write empties its cache.
    fn reader(&self) -> MutexGuard<'_, Connection> {
        let spare = || self.spare.get_or_init(|| self.open_spare()).as_ref().unwrap_or(&self.writer);
        self.writer.try_lock().ok().unwrap_or_else(|| locked(spare()))
    }

    /// Without it, a read waits for the writer.
    fn open_spare(&self) -> Option<Mutex<Connection>> {
        let spare = self.is_on_disk().then(|| schema::connect(&self.places, self.timeout))?.ok()?;
        // With the default cache, a long read leaves 2 MB of holes in its thread's heap.
        let _ = spare.pragma_update(None, "cache_size", -256);
        Some(spare.into())
    }

    fn writer(&self) -> MutexGuard<'_, Connection> {
        locked(&self.writer)
    }

    fn write<T>(
        &self,
        durability: Durability,
        work: impl FnOnce(&Transaction) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut connection = self.writer();
        let level = if durability == Durability::Synced { "FULL" } else { "NORMAL" };
        connection.pragma_update(None, "synchronous", level)?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        schema::known_version(&transaction)?;
        let result = work(&transaction)?;
        transaction.commit()?;
        Ok(result)
    }
}

fn locked(connection: &Mutex<Connection>) -> MutexGuard<'_, Connection> {
    connection.lock().unwrap_or_else(PoisonError::into_inner)
}
