//! Keeps history within its age and size, at a cost that does not grow with it.

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};

use super::Error;
use crate::config::Config;

pub fn prune(connection: &mut Connection, config: &Config) -> Result<(), Error> {
    let age = SignedDuration::from_hours(24 * i64::from(config.history_max_days));
    let cutoff = Timestamp::now().checked_sub(age).unwrap_or(Timestamp::MIN).as_microsecond();
    if next_to_drop(connection, cutoff, config)?.is_none() {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    while let Some(seq) = next_to_drop(&transaction, cutoff, config)? {
        transaction.prepare_cached("DELETE FROM entries WHERE seq = ?")?.execute([seq])?;
    }
    // Free pages are soon used again, so the file is only shrunk when it is well over the limit.
    if pragma(&transaction, "page_count")? * pragma(&transaction, "page_size")?
        > config.history_max_size.saturating_add(config.history_max_size / 8)
    {
        let mut vacuum = transaction.prepare("PRAGMA incremental_vacuum")?;
        let mut freed = vacuum.query([])?;
        while freed.next()?.is_some() {}
    }
    Ok(transaction.commit()?)
}

/// The oldest settled entry, if history is over a limit. The newest always stays, so that it can be undone.
fn next_to_drop(connection: &Connection, cutoff: i64, config: &Config) -> Result<Option<i64>, Error> {
    let oldest: Option<(i64, i64)> = connection
        .prepare_cached(
            "SELECT seq, time FROM entries WHERE stage IS NULL AND time < (SELECT max(time) FROM entries)
             ORDER BY time LIMIT 1",
        )?
        .query_one([], |row| Ok((row.get(0)?, row.get(1)?)))
        .optional()?;
    let pages = pragma(connection, "page_count")?.saturating_sub(pragma(connection, "freelist_count")?);
    let is_too_large = pages * pragma(connection, "page_size")? > config.history_max_size;
    Ok(oldest.filter(|&(_, time)| is_too_large || time < cutoff).map(|(seq, _)| seq))
}

fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<u64> {
    let value: i64 = connection.prepare_cached(&format!("PRAGMA {name}"))?.query_one([], |row| row.get(0))?;
    Ok(value.unsigned_abs())
}

/// An entry that is being written stays, since its file may need it.
pub fn erase(connection: &Connection) -> Result<(), Error> {
    connection.execute_batch("PRAGMA secure_delete = ON; DELETE FROM entries WHERE stage IS NOT 'writing'; VACUUM;")?;
    let is_blocked: bool = connection.query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
    if is_blocked { Err(Error::InUse) } else { Ok(()) }
}
