//! Keeps history within its age and size, at a cost that does not grow with it.

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, params};

use super::error::Error;
use super::record::Record;
use super::sql::Sql;
use super::{Durability, Ledger, blobs, tasks};
use crate::config::Config;
use crate::ids::{ReviewId, TaskId};

/// What is dropped in one go.
enum Dropped {
    Task(TaskId),
    /// It holds neither a write nor a person's work, so its task's changes stay whole without it.
    CheapEntry(i64),
}

impl Ledger {
    /// Drops entries until history is within its limits again after `newest`. Previews, refusals and rejections go
    /// first. Writes and drafts go with their whole task, and only when they are too old or a newer write needs room.
    pub fn prune(&self, config: &Config, newest: &Record) -> Result<(), Error> {
        if next_to_drop(&*self.writer().transaction()?, config, newest)?.is_none() {
            return Ok(());
        }
        self.write(Durability::Buffered, |transaction| {
            while let Some(dropped) = next_to_drop(transaction, config, newest)? {
                match dropped {
                    Dropped::Task(task) => drop_task(transaction, &task)?,
                    Dropped::CheapEntry(seq) => drop_entry(transaction, seq)?,
                }
            }
            tasks::delete_empty(transaction, Timestamp::now())?;
            // Free pages are soon used again, so the file is only shrunk when it is well over the limit.
            let file_size = pragma(transaction, "page_count")? * pragma(transaction, "page_size")?;
            if file_size > config.history_max_size.saturating_add(config.history_max_size / 8) {
                return_free_pages(transaction)?;
            }
            Ok(())
        })
    }

    /// Removes the entry of a write that was never begun, and is about to be made afresh.
    pub(crate) fn discard(&self, id: &ReviewId) -> Result<(), Error> {
        self.write(Durability::Buffered, |transaction| match super::query::seq_of(transaction, id)? {
            Some(seq) => drop_entry(transaction, seq),
            None => Ok(()),
        })
    }

    /// Removes every entry that is done and every title, and overwrites the room that they took.
    pub fn erase(&self) -> Result<(), Error> {
        self.writer().execute_batch("PRAGMA secure_delete = ON")?;
        self.write(Durability::Synced, |transaction| {
            tasks::erase(transaction)?;
            transaction.execute_batch("DELETE FROM reviews WHERE state IS NULL; DELETE FROM mistakes;")?;
            // An open review's text may be stored as its difference from one that is to be erased.
            let with_base = "SELECT seq FROM blobs WHERE base IS NOT NULL AND seq IN (SELECT blob FROM texts)";
            for seq in transaction.values(with_base, [])? {
                blobs::detach(transaction, seq)?;
            }
            let delete_unused = "DELETE FROM blobs WHERE seq NOT IN (SELECT blob FROM texts) RETURNING seq";
            for seq in transaction.values(delete_unused, [])? {
                blobs::delete_pieces(transaction, seq)?;
            }
            Ok(())
        })?;
        let connection = self.writer();
        connection.execute_batch("VACUUM")?;
        let is_blocked: bool = connection.query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if is_blocked { Err(Error::InUse) } else { Ok(()) }
    }
}

/// `newest` is the entry that was just made. It always stays, and so do its task's writes.
fn next_to_drop(connection: &Connection, config: &Config, newest: &Record) -> Result<Option<Dropped>, Error> {
    let oldest_task = |before: i64| {
        let sql = "SELECT id FROM tasks WHERE has_entries = 1 AND time < ? AND id != ?
                 AND id NOT IN (SELECT task FROM reviews INDEXED BY reviews_open WHERE state IS NOT NULL)
             ORDER BY time LIMIT 1";
        connection.value(sql, params![before, newest.origin.task])
    };
    let max_age = SignedDuration::from_hours(24 * i64::from(config.history_max_days));
    let oldest = Timestamp::now().checked_sub(max_age).unwrap_or(Timestamp::MIN);
    if let Some(task) = oldest_task(oldest.as_microsecond())? {
        return Ok(Some(Dropped::Task(task)));
    }
    let pages = pragma(connection, "page_count")?.saturating_sub(pragma(connection, "freelist_count")?);
    if pages * pragma(connection, "page_size")? <= config.history_max_size {
        return Ok(None);
    }
    let cheap = "SELECT seq FROM reviews WHERE NOT is_precious AND state IS NULL AND id != ? ORDER BY time LIMIT 1";
    match connection.value(cheap, [newest.id()])? {
        None if newest.is_written() => Ok(oldest_task(i64::MAX)?.map(Dropped::Task)),
        cheap => Ok(cheap.map(Dropped::CheapEntry)),
    }
}

fn drop_task(connection: &Connection, task: &TaskId) -> Result<(), Error> {
    let entries: Vec<(i64, bool)> = connection.rows("SELECT seq, is_written FROM reviews WHERE task = ?", [task])?;
    entries.iter().try_for_each(|&(seq, _)| drop_review(connection, seq))?;
    tasks::note_pruned(connection, task, entries.iter().any(|&(_, is_written)| is_written))
}

/// A task of one call goes with its entry.
fn drop_entry(connection: &Connection, seq: i64) -> Result<(), Error> {
    connection.run("DELETE FROM tasks WHERE name IS NULL AND id = (SELECT id FROM reviews WHERE seq = ?)", [seq])?;
    drop_review(connection, seq)
}

fn drop_review(connection: &Connection, seq: i64) -> Result<(), Error> {
    let used = connection.values("SELECT DISTINCT blob FROM texts WHERE review = ?", [seq])?;
    connection.run("DELETE FROM reviews WHERE seq = ?", [seq])?;
    used.into_iter().try_for_each(|blob| blobs::release(connection, blob))
}

pub(super) fn return_free_pages(connection: &Connection) -> Result<(), Error> {
    let mut vacuum = connection.prepare("PRAGMA incremental_vacuum")?;
    let mut freed = vacuum.query([])?;
    while freed.next()?.is_some() {}
    Ok(())
}

fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<u64> {
    let value: i64 = connection.prepare_cached(&format!("PRAGMA {name}"))?.query_one([], |row| row.get(0))?;
    Ok(value.unsigned_abs())
}
