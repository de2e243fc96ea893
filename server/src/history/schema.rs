//! The database's format, and opening it.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::{Error, lock};
use crate::places::{Places, create_private_folder};

/// Kept in `PRAGMA user_version`.
pub const VERSION: i32 = 1;

const TABLES: &str = "
    CREATE TABLE entries (
        seq    INTEGER PRIMARY KEY,
        id     TEXT NOT NULL UNIQUE,
        time   INTEGER NOT NULL,  -- microseconds since 1970
        path   TEXT NOT NULL,
        stage  TEXT,              -- NULL once settled
        undoes TEXT,              -- set once the undo is written
        entry  TEXT NOT NULL      -- JSON
    );
    CREATE INDEX entries_by_time ON entries (time);
    CREATE INDEX entries_by_path ON entries (path, time);
    CREATE INDEX entries_unsettled ON entries (stage) WHERE stage IS NOT NULL;
    CREATE INDEX entries_undoing ON entries (undoes) WHERE undoes IS NOT NULL;
    CREATE TABLE parts (
        entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
        part  TEXT NOT NULL,
        piece INTEGER NOT NULL,  -- a part is its pieces, in order
        bytes BLOB NOT NULL,
        PRIMARY KEY (entry, part, piece)
    );";

pub fn open(places: &Places) -> Result<Connection, Error> {
    create_private_folder(&places.state)?;
    let file = places.history_file();
    if !file.try_exists()? {
        let _lock = lock::for_creation(places)?;
        create(&file)?;
    }
    let connection = Connection::open_with_flags(&file, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    if known_version(&connection)? == 0 {
        // Changing the journal mode fails, rather than waits, if another process is doing the same.
        let _lock = lock::for_creation(places)?;
        if known_version(&connection)? == 0 {
            connection.execute_batch(&format!(
                "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
                 BEGIN; {TABLES} PRAGMA user_version = {VERSION}; COMMIT;"
            ))?;
        }
    }
    connection
        .execute_batch("PRAGMA foreign_keys = ON; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 16777216;")?;
    Ok(connection)
}

/// Makes an empty, private file, unless another process just has.
fn create(file: &Path) -> io::Result<()> {
    if file.try_exists()? {
        return Ok(());
    }
    // Those of a deleted database would corrupt the new one, and they hold text that was meant to be erased.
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

pub type FileIdentity = u64;

#[cfg(unix)]
pub fn identity(file: &Path) -> io::Result<FileIdentity> {
    Ok(std::os::unix::fs::MetadataExt::ino(&fs::metadata(file)?))
}

#[cfg(windows)]
pub fn identity(file: &Path) -> io::Result<FileIdentity> {
    Ok(std::os::windows::fs::MetadataExt::creation_time(&fs::metadata(file)?))
}
