//! The bytes of the files that git can't give back, by their hash. Only the holder of the workspace's lock uses them.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use blake3::Hash;
use rusqlite::{Connection, ErrorCode, params};

/// The most that one workspace's copies hold, before they are compressed.
pub const BUDGET: u64 = 100 << 20;

pub struct Copies {
    file: PathBuf,
    /// Opened on first use.
    connection: Mutex<Option<Connection>>,
}

/// A file's bytes, ready to be stored.
pub struct Packed {
    pub hash: Hash,
    compressed: Vec<u8>,
}

impl Packed {
    pub fn of(bytes: &[u8]) -> Self {
        Self { hash: blake3::hash(bytes), compressed: lz4_flex::block::compress_prepend_size(bytes) }
    }
}

impl Copies {
    pub fn at(file: PathBuf) -> Self {
        Self { file, connection: Mutex::default() }
    }

    pub fn add<'a>(&self, copies: impl Iterator<Item = &'a Packed>) -> io::Result<()> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            let mut insert = transaction.prepare("INSERT OR IGNORE INTO copies VALUES (?, ?)")?;
            for copy in copies {
                insert.execute(params![copy.hash.as_bytes(), copy.compressed])?;
            }
            drop(insert);
            transaction.commit()
        })
    }

    /// `None` if the copy is gone or damaged.
    pub fn read(&self, hash: &Hash) -> Option<Vec<u8>> {
        let stored = self.with(|connection| {
            let mut select = connection.prepare_cached("SELECT bytes FROM copies WHERE hash = ?")?;
            select.query_one([hash.as_bytes()], |row| row.get::<_, Vec<u8>>(0))
        });
        lz4_flex::block::decompress_size_prepended(&stored.ok()?).ok().filter(|bytes| blake3::hash(bytes) == *hash)
    }

    /// Removes all others, and gives their room back.
    pub(crate) fn keep_only(&self, needed: &HashSet<Hash>) -> io::Result<()> {
        if !self.file.exists() {
            return Ok(());
        }
        self.with(|connection| {
            let transaction = connection.transaction()?;
            let mut select = transaction.prepare("SELECT hash FROM copies")?;
            let stored = select.query_map([], |row| row.get(0))?.collect::<Result<Vec<[u8; 32]>, _>>()?;
            let mut delete = transaction.prepare("DELETE FROM copies WHERE hash = ?")?;
            for hash in stored.into_iter().filter(|hash| !needed.contains(&Hash::from_bytes(*hash))) {
                delete.execute([hash])?;
            }
            drop((select, delete));
            transaction.commit()
        })
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        let mut slot = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let result = slot.take().map_or_else(|| self.open(), Ok).and_then(|connection| work(slot.insert(connection)));
        result.map_err(|error| {
            // A power cut can damage the file, which is never synced. The next look starts a new one.
            if matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) {
                *slot = None;
                let _ = fs::remove_file(&self.file);
            }
            io::Error::other(error)
        })
    }

    fn open(&self) -> rusqlite::Result<Connection> {
        let connection = Connection::open(&self.file)?;
        // Each page that is written or moved costs some system calls, so the pages are large.
        connection.execute_batch(
            "PRAGMA page_size = 16384; PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;
             PRAGMA auto_vacuum = FULL;
             CREATE TABLE IF NOT EXISTS copies (hash BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL);",
        )?;
        Ok(connection)
    }
}
