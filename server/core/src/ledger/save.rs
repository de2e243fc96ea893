//! Saving a proposal, and moving it from one state to the next.

use rusqlite::{Connection, params};

use super::error::{Error, MAX_PENDING_REVIEWS};
use super::listing::Listing;
use super::query::{seq_of, with_files};
use super::record::{Entry, Excerpt, FileRecord, Record, Revision};
use super::sql::Sql;
use super::state::State;
use super::stored::Json;
use super::texts::{TextWriter, write_texts};
use super::waiting::{self, WaiterId};
use super::{Durability, Ledger, declined, grants, tasks, unread};
use crate::change::{ChangeSet, Fate, Resolution};
use crate::ids::ProcessId;

/// What is saved along with an entry.
#[derive(Default)]
pub struct Extras<'a> {
    pub excerpts: &'a [Excerpt],
    /// The key by which a repeat of the call finds this entry.
    pub retry_key: Option<&'a str>,
    /// The process that waits for it from now on. Without that, an equal call would take it for abandoned.
    pub waiter: Option<&'a ProcessId>,
}

impl Ledger {
    /// Saves the entry with the set's texts, unless it has moved on since `entry.record.revision`. One that is about
    /// to be written, or that holds the person's own text, is on disk when this returns.
    pub fn save(&self, entry: &mut Entry, set: &ChangeSet, extras: &Extras) -> Result<Option<WaiterId>, Error> {
        let is_approved = matches!(
            entry.record.state,
            State::Applying { .. } | State::AwaitingAgent | State::Done(Resolution::WrittenDifferently)
        );
        let has_persons_work = entry.files.iter().any(FileRecord::has_typed_text);
        let durability = if is_approved || has_persons_work { Durability::Synced } else { Durability::Buffered };
        let (revision, waiter) = self.write(durability, |transaction| {
            let (seq, revision) = save_record(transaction, &entry.record, has_persons_work)?;
            if entry.record.is_pending() && entry.record.revision == Revision::UNSAVED {
                ensure_room_to_wait(transaction, seq)?;
            }
            for (position, file) in entry.files.iter().enumerate() {
                save_file(transaction, seq, position, file)?;
            }
            declined::note_answers(transaction, &entry.record, &entry.files)?;
            write_texts(transaction, seq, set, is_approved)?;
            save_excerpts(transaction, seq, extras.excerpts)?;
            if let Some(key) = extras.retry_key {
                transaction.run("UPDATE reviews SET retry_key = ? WHERE seq = ?", params![key, seq])?;
            }
            let waiter = extras.waiter.map(|process| waiting::add_waiter(transaction, seq, process)).transpose()?;
            Ok((revision, waiter))
        })?;
        entry.record.revision = revision;
        Ok(waiter)
    }

    /// Saves a change of the record alone, unless it has moved on since `record.revision`.
    pub fn save_state(&self, record: &mut Record) -> Result<(), Error> {
        record.revision = self.write(Durability::Buffered, |transaction| {
            let (_, revision) = save_record(transaction, record, false)?;
            if record.resolution() == Some(&Resolution::RejectedWithTask) {
                declined::note_answers(transaction, record, &with_files(transaction, record.clone())?.files)?;
            }
            Ok(revision)
        })?;
        Ok(())
    }

    /// The same, but gives false if another process has moved the review on first.
    pub fn try_save_state(&self, record: &mut Record) -> Result<bool, Error> {
        match self.save_state(record) {
            Err(Error::Superseded) => Ok(false),
            saved => saved.map(|()| true),
        }
    }

    /// Adds what an editor found after a write. It changes no state, so it needs no revision.
    pub fn save_problems(&self, record: &Record, problems: &[Excerpt]) -> Result<(), Error> {
        self.write(Durability::Buffered, |transaction| {
            let Some(seq) = seq_of(transaction, record.id())? else { return Ok(()) };
            let sql = "UPDATE reviews SET record = ? WHERE seq = ? AND state IS NULL";
            transaction.run(sql, params![record.to_json()?, seq])?;
            save_excerpts(transaction, seq, problems)
        })
    }
}

pub(super) fn save_record(
    connection: &Connection,
    record: &Record,
    is_precious: bool,
) -> Result<(i64, Revision), Error> {
    let origin = &record.origin;
    let stored = seq_of(connection, &origin.id)?;
    if stored.is_none() {
        // History drops only reviews that have ended, and this one may have been rejected in another window.
        if record.revision != Revision::UNSAVED && record.resolution().is_none() {
            return Err(Error::Forgotten);
        }
        tasks::add_entry(connection, record, tasks::current_branch(origin))?;
    }
    tasks::note_activity(connection, origin)?;
    let mut listing = None;
    if record.is_pending() {
        let task_title = tasks::title_of(connection, origin)?;
        listing = Some(serde_json::to_string(&Listing { task_title, ..Listing::of(record) })?);
    }
    let next = Revision(record.revision.0 + 1);
    let changing = params![
        origin.id,
        next.0,
        origin.time.as_microsecond(),
        record.resolution().is_none().then(|| <&str>::from(&record.state)),
        record.is_written(),
        // After a failure, the old bytes may be needed.
        is_precious || record.is_under_way() || record.is_written(),
        record.grant,
        record.to_json()?,
        listing,
    ];
    let seq = match stored {
        Some(seq) => {
            let update = "UPDATE reviews SET revision = ?2, time = ?3, state = ?4, is_written = ?5,
                     is_precious = is_precious OR ?6, grant_id = ?7, record = ?8, listing = ?9
                 WHERE id = ?1 AND revision = ?2 - 1";
            connection.run(update, changing)?;
            if connection.changes() == 0 {
                return Err(Error::Superseded);
            }
            seq
        }
        None => {
            let lasting = params![
                origin.undoes.is_some(),
                origin.ends_with_caller,
                origin.task,
                origin.task_key(),
                tasks::workspace_column(&origin.caller)?,
            ];
            let mut insert = connection.prepare_cached(
                "INSERT INTO reviews (id, revision, time, state, is_written, is_precious, grant_id, record, listing,
                     is_undo, ends_with_caller, task, task_key, workspace)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?;
            insert.insert(&*[changing, lasting].concat())?
        }
    };
    if record.is_written() {
        grants::follow_write(connection, record)?;
        unread::follow_write(connection, seq, record)?;
    }
    Ok((seq, next))
}

fn ensure_room_to_wait(connection: &Connection, seq: i64) -> Result<(), Error> {
    let count = "SELECT count(*) FROM reviews WHERE state = 'pending'
         AND workspace = (SELECT workspace FROM reviews WHERE seq = ?)";
    let waiting: u32 = connection.value(count, [seq])?.unwrap_or(0);
    if waiting as usize > MAX_PENDING_REVIEWS { Err(Error::TooManyPending) } else { Ok(()) }
}

pub(super) fn save_file(connection: &Connection, review: i64, position: usize, file: &FileRecord) -> Result<(), Error> {
    let facts = &file.facts;
    let sql =
        "INSERT INTO files (review, position, path, from_path, is_accepted, record) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT DO UPDATE SET is_accepted = ?5, record = ?6";
    let (path, from) = (facts.place.path.to_string_lossy(), facts.from.as_ref().map(|it| it.path.to_string_lossy()));
    connection.run(sql, params![review, position as i64, path, from, facts.fate == Fate::Accepted, file.to_json()?])
}

pub(super) fn save_excerpts(connection: &Connection, review: i64, excerpts: &[Excerpt]) -> Result<(), Error> {
    for Excerpt { position, part, text } in excerpts {
        TextWriter::new(connection, review, *position).set(*part, Some(text.as_bytes().into()))?;
    }
    Ok(())
}
