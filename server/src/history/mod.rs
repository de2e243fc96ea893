//! The record of every proposal, in one SQLite database that all of a user's writegate processes share.

mod entry;
mod lock;
mod prune;
mod query;
mod schema;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::ffi::SQLITE_IOERR_SHMSIZE;
use rusqlite::{Connection, ErrorCode, TransactionBehavior, params};

use crate::config::Config;
use crate::outcome::Refusal;
use crate::places::Places;
pub use entry::{Entry, Part, Stage};
pub use lock::WriteLock;
pub use query::Filter;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sqlite(rusqlite::Error),
    #[error("it is damaged ({0}); move it away or delete it, and writegate starts a new one")]
    Damaged(rusqlite::Error),
    #[error("its disk has no room left")]
    Full,
    #[error("another program is reading it, so erased text is still in its journal")]
    InUse,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("an entry can't be stored or read: {0}")]
    Json(#[from] serde_json::Error),
    #[error("it has format {0}, from a newer writegate, and this one knows format {known}; update writegate", known = schema::VERSION)]
    Newer(i32),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error),
            // SQLite calls this a "disk I/O error", though it is what a full disk gives on opening.
            _ if error.sqlite_error().is_some_and(|error| error.extended_code.get() == SQLITE_IOERR_SHMSIZE) => {
                Self::Full
            }
            _ => Self::Sqlite(error),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::io("use writegate's history", error)
    }
}

/// SQLite copies a value twice on its way in, so a large one goes in pieces of this size.
const PIECE: usize = 1 << 19;

pub struct History {
    writer: Mutex<Connection>,
    /// So that a large write holds up no read. It is closed last, since it knows whether the format is still ours.
    reader: Mutex<Connection>,
    file: PathBuf,
    identity: schema::FileIdentity,
}

impl History {
    pub fn open(places: &Places) -> Result<Self, Error> {
        let (writer, reader) = (schema::open(places)?.into(), schema::open(places)?.into());
        let file = places.history_file();
        Ok(Self { writer, reader, identity: schema::identity(&file)?, file })
    }

    /// False once the database has been deleted, or upgraded by a newer writegate.
    pub fn is_current(&self) -> bool {
        schema::identity(&self.file).is_ok_and(|identity| identity == self.identity)
            && schema::known_version(&self.reader()).is_ok_and(|version| version == schema::VERSION)
    }

    fn writer(&self) -> MutexGuard<'_, Connection> {
        self.writer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn reader(&self) -> MutexGuard<'_, Connection> {
        self.reader.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds or updates an entry, and sets these parts of it; `None` removes one. An entry that is about to be
    /// written, or that holds the person's own text, is on disk when this returns.
    pub fn save(&self, entry: &Entry, parts: &[(Part, Option<&[u8]>)]) -> Result<(), Error> {
        let has_typed_text = parts.iter().any(|(part, bytes)| *part == Part::Typed && bytes.is_some());
        let must_sync = entry.stage == Stage::Writing || has_typed_text;
        let mut connection = self.writer();
        connection.pragma_update(None, "synchronous", if must_sync { "FULL" } else { "NORMAL" })?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let seq: i64 = transaction
            .prepare_cached(
                "INSERT INTO entries (id, time, path, stage, undoes, entry) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                 ON CONFLICT (id) DO UPDATE SET time = ?2, stage = ?4, undoes = ?5, entry = ?6 RETURNING seq",
            )?
            .query_one(
                params![
                    entry.id,
                    entry.time.as_microsecond(),
                    entry.path.to_string_lossy(),
                    entry.stage.column(),
                    entry.undoes.as_ref().filter(|_| entry.is_written()),
                    serde_json::to_string(entry)?,
                ],
                |row| row.get(0),
            )?;
        for (part, bytes) in parts {
            let part = part.to_string();
            transaction
                .prepare_cached("DELETE FROM parts WHERE entry = ? AND part = ?")?
                .execute(params![seq, part])?;
            let pieces = bytes.iter().flat_map(|bytes| bytes.chunks(PIECE).chain(bytes.is_empty().then_some(*bytes)));
            for (number, piece) in (0_u32..).zip(pieces) {
                transaction
                    .prepare_cached("INSERT INTO parts VALUES (?, ?, ?, ?)")?
                    .execute(params![seq, part, number, piece])?;
            }
        }
        Ok(transaction.commit()?)
    }

    /// Drops the oldest entries that are over the configured age or size.
    pub fn prune(&self, config: &Config) -> Result<(), Error> {
        prune::prune(&mut self.writer(), config)
    }

    /// Removes every entry, and overwrites the room that they took.
    pub fn erase(&self) -> Result<(), Error> {
        prune::erase(&self.writer())
    }
}
