//! The database's format, and connecting to it.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::error::Error;
use super::lock;
use crate::places::{Places, create_private_folder};

/// Kept in `PRAGMA user_version`.
pub const VERSION: i32 = 3;

/// A new database gets these and then `ADDED_IN_FORMAT_3`, just as a migrated one does. They are released, so they
/// never change.
pub const TABLES_OF_FORMAT_2: &str = "
    CREATE TABLE reviews (
        seq              INTEGER PRIMARY KEY,
        id               TEXT NOT NULL UNIQUE,
        revision         INTEGER NOT NULL,
        time             INTEGER NOT NULL,  -- microseconds since 1970
        state            TEXT,              -- NULL once done
        is_written       INTEGER NOT NULL,
        is_precious      INTEGER NOT NULL,  -- it can be undone, or holds a person's work
        is_undo          INTEGER NOT NULL,
        ends_with_caller INTEGER NOT NULL,
        task             TEXT NOT NULL,
        task_key         TEXT NOT NULL,
        grant_id         TEXT,
        workspace        TEXT NOT NULL,     -- JSON: real paths
        caller_process   TEXT,
        retry_key        TEXT,              -- NULL once the caller has had the outcome
        listing          TEXT,              -- JSON, while it is pending
        record           TEXT NOT NULL      -- JSON
    );
    CREATE INDEX reviews_by_time ON reviews (time);
    CREATE INDEX reviews_by_task ON reviews (task);
    CREATE INDEX reviews_open ON reviews (state, ends_with_caller, time) WHERE state IS NOT NULL;
    CREATE INDEX reviews_listed ON reviews (time, listing) WHERE listing IS NOT NULL;
    CREATE INDEX reviews_cheap ON reviews (time) WHERE NOT is_precious;
    CREATE INDEX reviews_retried ON reviews (retry_key) WHERE retry_key IS NOT NULL;
    CREATE TABLE files (
        review      INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
        position    INTEGER NOT NULL,
        path        TEXT NOT NULL,
        from_path   TEXT,
        is_accepted INTEGER NOT NULL,
        is_undone   INTEGER NOT NULL DEFAULT 0,
        record      TEXT NOT NULL,  -- JSON
        PRIMARY KEY (review, position)
    ) WITHOUT ROWID;
    CREATE INDEX files_by_path ON files (path);
    CREATE INDEX files_by_old_path ON files (from_path) WHERE from_path IS NOT NULL;
    CREATE TABLE texts (
        review   INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
        position INTEGER NOT NULL,
        part     TEXT NOT NULL,
        blob     INTEGER NOT NULL,
        PRIMARY KEY (review, position, part)
    ) WITHOUT ROWID;
    CREATE INDEX texts_by_blob ON texts (blob);
    CREATE TABLE blobs (
        seq   INTEGER PRIMARY KEY,
        hash  BLOB NOT NULL UNIQUE,  -- BLAKE3 of the content
        base  INTEGER,               -- if set, the pieces hold the difference from that blob
        depth INTEGER NOT NULL       -- how many differences lead here from a whole blob
    );
    CREATE INDEX blobs_by_base ON blobs (base) WHERE base IS NOT NULL;
    CREATE TABLE pieces (
        seq   INTEGER PRIMARY KEY,  -- the blob's seq times 2^20, plus the piece's number
        bytes BLOB NOT NULL         -- an LZ4 block, after its size
    );
    CREATE TABLE waiters (
        seq     INTEGER PRIMARY KEY AUTOINCREMENT,
        review  INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
        process TEXT NOT NULL
    );
    CREATE INDEX waiters_by_review ON waiters (review);
    CREATE TABLE grants (
        id       TEXT PRIMARY KEY,
        task_key TEXT,
        expires  INTEGER,
        record   TEXT NOT NULL  -- JSON
    );
    CREATE TABLE mistakes (
        caller TEXT PRIMARY KEY,
        count  INTEGER NOT NULL,
        time   INTEGER NOT NULL
    );";

/// Each statement also runs on a database of format 2 that is full of entries.
pub const ADDED_IN_FORMAT_3: &str = "
    CREATE TABLE tasks (
        id              TEXT NOT NULL,
        scope           TEXT NOT NULL,  -- the workspace of a task that a script named; else empty
        title           TEXT,           -- from its prompt, else from its first summary
        fallback_title  TEXT,           -- from its first entry
        caller          TEXT NOT NULL,
        conversation    TEXT NOT NULL,
        name            TEXT,           -- what its caller calls it; NULL for a task of one call
        workspace       TEXT,           -- JSON: the real paths of its first entry
        branch          TEXT,
        state           TEXT NOT NULL,  -- 'open' or 'ended'
        time            INTEGER NOT NULL,
        has_entries     INTEGER NOT NULL DEFAULT 0,
        has_lost_writes INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (id, scope)
    ) WITHOUT ROWID;
    CREATE INDEX tasks_by_time ON tasks (has_entries, time);
    CREATE INDEX tasks_open ON tasks (conversation) WHERE state = 'open';
    CREATE TABLE declined (
        key  BLOB PRIMARY KEY,  -- BLAKE3 of the task's key and the file's path
        time INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX declined_by_time ON declined (time);
    CREATE TABLE unread (
        review INTEGER PRIMARY KEY REFERENCES reviews ON DELETE CASCADE
    );
    CREATE TABLE kept (
        review   INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
        position INTEGER NOT NULL,
        parts    TEXT  -- JSON: what was kept while this was the file's last write. NULL once all of it is read
    );
    CREATE INDEX kept_by_file ON kept (review, position);
    CREATE TABLE feedback (
        seq     INTEGER PRIMARY KEY,
        caller  TEXT NOT NULL,
        review  INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
        comment TEXT  -- JSON. NULL if the review is an undo of the caller's change
    );
    CREATE INDEX feedback_by_review ON feedback (review);
    ALTER TABLE files DROP COLUMN is_undone;
    ALTER TABLE blobs ADD COLUMN checksum INTEGER;  -- of the blob as it is stored; NULL in older ones
    ";

pub fn connect(places: &Places, timeout: Duration) -> Result<Connection, Error> {
    create_private_folder(&places.state)?;
    let file = places.history_file();
    if !file.try_exists()? {
        let _lock = lock::for_format(places, timeout)?;
        create(&file)?;
    }
    // SQLite would open it read-only, and make its journal files read-only for good.
    #[cfg(unix)]
    rustix::fs::access(&file, rustix::fs::Access::WRITE_OK).map_err(io::Error::from)?;
    let connection = Connection::open_with_flags(&file, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
    connection.busy_timeout(timeout)?;
    connection.set_prepared_statement_cache_capacity(64);
    // SQLite would otherwise plan many statements afresh for each new value of a parameter.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection
        .execute_batch("PRAGMA foreign_keys = ON; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 4194304;")?;
    Ok(connection)
}

/// Makes an empty, private file, unless another process just has.
fn create(file: &Path) -> io::Result<()> {
    if file.try_exists()? {
        return Ok(());
    }
    // Remove stale WAL files: they would corrupt the new database, and hold text that was meant to be erased.
    for journal in ["db-wal", "db-shm"] {
        match fs::remove_file(file.with_extension(journal)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    let mut options = fs::File::options();
    // SQLite gives its journal files the database's mode.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(file).map(drop)
}

/// The format, which is 0 for an empty database.
pub fn known_version(connection: &Connection) -> Result<i32, Error> {
    let version = connection.prepare_cached("PRAGMA user_version")?.query_one([], |row| row.get(0))?;
    if (0..=VERSION).contains(&version) {
        return Ok(version);
    }
    // Closing would otherwise move the newer writegate's journal into the file.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    Err(Error::Newer(version))
}

#[cfg(unix)]
pub fn identity(file: &Path) -> io::Result<u64> {
    Ok(std::os::unix::fs::MetadataExt::ino(&fs::metadata(file)?))
}

#[cfg(windows)]
pub fn identity(file: &Path) -> io::Result<u64> {
    Ok(std::os::windows::fs::MetadataExt::creation_time(&fs::metadata(file)?))
}
