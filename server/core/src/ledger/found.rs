//! Changes that were found on disk after a command, as against those that were proposed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rusqlite::params;

use super::error::Error;
use super::query::seq_of;
use super::record::{Entry, Excerpt, Revision};
use super::save::{save_excerpts, save_file, save_record};
use super::sql::Sql;
use super::state::State;
use super::texts::write_texts;
use super::{Durability, Ledger};
use crate::change::{ChangeSet, Resolution};
use crate::ids::ReviewId;

/// An entry that has changed a path, or is approved to.
pub struct WriteOfPath {
    pub id: ReviewId,
    /// Nanoseconds since 1970.
    pub time: i64,
    /// Of its files that have the path, before or after.
    pub positions: Vec<usize>,
}

impl Ledger {
    /// Saves a set that is on disk already. `set.untouched` has the files that can only be named. It is synced, since
    /// the copies of the old bytes are dropped next.
    pub(crate) fn save_found(&self, set: &ChangeSet, excerpts: &[Excerpt]) -> Result<Entry, Error> {
        let mut entry = Entry::of(set, State::Done(Resolution::Written), Revision::UNSAVED);
        entry.record.headline.files = entry.files.len();
        entry.record.revision = self.write(Durability::Synced, |transaction| {
            let (seq, revision) = save_record(transaction, &entry.record, false)?;
            for (position, file) in entry.files.iter().enumerate() {
                save_file(transaction, seq, position, file)?;
            }
            write_texts(transaction, seq, set, true)?;
            save_excerpts(transaction, seq, excerpts)?;
            Ok(revision)
        })?;
        Ok(entry)
    }

    /// These entries' changes have turned out to be the command's.
    pub(crate) fn make_sure(&self, ids: &[ReviewId]) -> Result<(), Error> {
        self.write(Durability::Buffered, |transaction| {
            for id in ids {
                transaction.run(
                    "UPDATE files SET record = json_remove(record, '$.facts.is_unsure') WHERE review = ?",
                    [seq_of(transaction, id)?],
                )?;
            }
            Ok(())
        })
    }

    /// The paths of all entries after `since`, and of those after `earliest` that are no command's. It spares a look at
    /// many files a query for each.
    pub(crate) fn recent_paths(&self, earliest: i64, since: i64) -> Result<HashSet<PathBuf>, Error> {
        let connection = self.reader();
        let mut statement = connection.prepare_cached(
            "SELECT path, from_path FROM reviews CROSS JOIN files ON review = seq
             WHERE time > ?1 AND (time > ?2 OR reviews.record ->> '$.origin.command' IS NULL)",
        )?;
        let (mut rows, mut paths) = (statement.query([earliest / 1000, since / 1000])?, HashSet::new());
        while let Some(row) = rows.next()? {
            paths.extend([row.get::<_, Option<String>>(0)?, row.get(1)?].into_iter().flatten().map(PathBuf::from));
        }
        Ok(paths)
    }

    /// Those after `since`, in nanoseconds, oldest first.
    pub(crate) fn writes_of(&self, path: &Path, since: i64) -> Result<Vec<WriteOfPath>, Error> {
        let connection = self.reader();
        let mut statement = connection.prepare_cached(
            "SELECT id, time, position FROM files CROSS JOIN reviews ON seq = review
             WHERE (path = ?1 OR from_path = ?1) AND is_accepted AND time > ?2
                 AND (is_written OR state IN ('applying', 'awaiting_agent')) ORDER BY time, seq",
        )?;
        let mut rows = statement.query(params![path.to_string_lossy(), since / 1000])?;
        let mut writes = Vec::<WriteOfPath>::new();
        while let Some(row) = rows.next()? {
            let (id, position) = (row.get(0)?, row.get::<_, u32>(2)? as usize);
            match writes.last_mut() {
                Some(last) if last.id == id => last.positions.push(position),
                _ => writes.push(WriteOfPath { id, time: row.get::<_, i64>(1)? * 1000, positions: vec![position] }),
            }
        }
        Ok(writes)
    }
}
