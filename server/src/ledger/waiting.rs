//! What surrounds a review while it waits: the calls that wait for it, their repeats, and the person's draft.

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, OptionalExtension, params};

use super::error::Error;
use super::query::select;
use super::record::{FileRecord, Part, Record, State};
use super::save::{save_file, seq_of};
use super::texts::TextWriter;
use super::{Durability, Ledger};
use crate::change::{Fate, split_id};
use crate::review::Draft;

/// After this, a caller that has not called again is forgotten.
const MISTAKES_KEPT_FOR: SignedDuration = SignedDuration::from_hours(1);

/// One call that waits.
#[derive(Clone, Copy, Debug)]
pub struct WaiterId(i64);

/// An earlier proposal that a call may be a repeat of.
pub struct Retry {
    pub record: Record,
    /// The processes of the calls that wait for it. They may have died.
    pub waiters: Vec<String>,
}

impl Ledger {
    /// Has `process` wait for the first proposal with this key that `is_repeated` accepts.
    pub fn join_retry(
        &self,
        key: &str,
        process: impl FnOnce() -> Result<String, Error>,
        is_repeated: impl Fn(&Retry) -> bool,
    ) -> Result<Option<(Record, WaiterId)>, Error> {
        const CLAUSES: &str = "WHERE retry_key = ? ORDER BY time";
        // Nearly every call is new, and finding that out needs no write.
        if select(&self.reader(), CLAUSES, [key], 1)?.is_empty() {
            return Ok(None);
        }
        let process = process()?;
        self.write(Durability::Buffered, |transaction| {
            for record in select(transaction, CLAUSES, [key], usize::MAX)? {
                let retry = Retry { waiters: waiters(transaction, record.id())?, record };
                if is_repeated(&retry)
                    && let Some(seq) = seq_of(transaction, retry.record.id())?
                {
                    return Ok(Some((retry.record, add_waiter(transaction, seq, &process)?)));
                }
            }
            Ok(None)
        })
    }

    pub fn add_waiter(&self, id: &str, process: &str) -> Result<Option<WaiterId>, Error> {
        self.write(Durability::Buffered, |transaction| {
            seq_of(transaction, id)?.map(|seq| add_waiter(transaction, seq, process)).transpose()
        })
    }

    /// Once the caller has had the final outcome, the same call again is a new write.
    pub fn remove_waiter(&self, waiter: Option<WaiterId>, id: &str, has_outcome: bool) -> Result<(), Error> {
        self.write(Durability::Buffered, |transaction| {
            transaction
                .prepare_cached("DELETE FROM waiters WHERE seq = ?")?
                .execute([waiter.map(|waiter| waiter.0)])?;
            if has_outcome {
                transaction.prepare_cached("UPDATE reviews SET retry_key = NULL WHERE id = ?")?.execute([id])?;
            }
            Ok(())
        })
    }

    /// The process of each call that waits for it.
    pub fn waiters(&self, id: &str) -> Result<Vec<String>, Error> {
        waiters(&self.reader(), id)
    }

    /// Keeps the person's work on one file. `process` is their reviewer's.
    pub fn save_draft(&self, file_id: &str, draft: &Draft, process: &str) -> Result<(), Error> {
        let (id, position) = split_id(file_id);
        let position = position.unwrap_or(0);
        self.write(Durability::Buffered, |transaction| {
            let Some(record) = select(transaction, "WHERE id = ?", [&id], 1)?.pop() else { return Ok(()) };
            let Some((seq, mut file)) = file_record(transaction, &id, position)? else { return Ok(()) };
            let text = draft.text.as_ref().map(|text| text.as_bytes().into());
            let mut texts = TextWriter::new(transaction, seq, position);
            texts.start_from(Part::Proposed)?;
            let is_the_draft = match &record.state {
                State::Pending { holder } => holder.as_ref().is_none_or(|holder| holder == process),
                State::Done(_) => !record.is_written() || file.facts.fate == Fate::Rejected,
                State::Applying { .. } | State::AwaitingAgent => false,
            };
            if is_the_draft {
                // Once a review has ended, what it holds is only ever replaced, never cleared.
                if text.is_some() || record.is_pending() {
                    file.has_draft = text.is_some();
                    texts.set(Part::Typed, text)?;
                }
                let comment = draft.comment.clone().filter(|comment| !comment.trim().is_empty());
                if comment.is_some() || !draft.line_comments.is_empty() || record.is_pending() {
                    (file.facts.comment, file.facts.line_comments) = (comment, draft.line_comments.clone());
                }
                save_file(transaction, seq, position, &file)?;
            } else if text.is_some() {
                texts.set(Part::LateDraft, text)?;
            }
            transaction.prepare_cached("UPDATE reviews SET is_precious = 1 WHERE seq = ?")?.execute([seq])?;
            Ok(())
        })
    }

    /// How many calls in a row of this caller had bad parameters.
    pub fn mistakes(&self, caller: &str) -> Result<u32, Error> {
        let connection = self.reader();
        let mut statement = connection.prepare_cached("SELECT count FROM mistakes WHERE caller = ? AND time > ?")?;
        let since = (Timestamp::now() - MISTAKES_KEPT_FOR).as_microsecond();
        Ok(statement.query_one(params![caller, since], |row| row.get(0)).optional()?.unwrap_or(0))
    }

    pub fn set_mistakes(&self, caller: &str, count: u32) -> Result<(), Error> {
        let now = Timestamp::now();
        self.write(Durability::Buffered, |transaction| {
            transaction
                .execute("DELETE FROM mistakes WHERE time <= ?", [(now - MISTAKES_KEPT_FOR).as_microsecond()])?;
            let row = params![caller, count, now.as_microsecond()];
            transaction.execute("INSERT OR REPLACE INTO mistakes VALUES (?, ?, ?)", row)?;
            Ok(())
        })
    }
}

pub(super) fn add_waiter(connection: &Connection, review: i64, process: &str) -> Result<WaiterId, Error> {
    // A review that ends with its caller stays tied to the process that proposed it.
    connection
        .prepare_cached(
            "UPDATE reviews SET caller_process = ? WHERE seq = ? AND (caller_process IS NULL OR NOT ends_with_caller)",
        )?
        .execute(params![process, review])?;
    connection
        .prepare_cached("INSERT INTO waiters (review, process) VALUES (?, ?)")?
        .execute(params![review, process])?;
    Ok(WaiterId(connection.last_insert_rowid()))
}

fn waiters(connection: &Connection, id: &str) -> Result<Vec<String>, Error> {
    let mut statement =
        connection.prepare_cached("SELECT process FROM reviews JOIN waiters ON review = reviews.seq WHERE id = ?")?;
    Ok(statement.query_map([id], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

fn file_record(connection: &Connection, id: &str, position: usize) -> Result<Option<(i64, FileRecord)>, Error> {
    let mut statement = connection.prepare_cached(
        "SELECT seq, files.record FROM reviews JOIN files ON review = seq WHERE id = ? AND position = ?",
    )?;
    let found = statement.query_one(params![id, position as i64], |row| Ok((row.get(0)?, row.get::<_, String>(1)?)));
    let Some((seq, json)) = found.optional()? else { return Ok(None) };
    Ok(Some((seq, serde_json::from_str(&json)?)))
}
