//! Finding proposals.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Connection, Params, params_from_iter};
use writegate_text::outcome::Operation;

use super::Ledger;
use super::error::Error;
use super::record::{Entry, FileRecord, Record, Revision};
use super::sql::Sql;
use super::state::State;
use super::stored::Json;
use super::tasks::{TITLE_OF_REVIEW, stored_title};
use crate::change::{Facts, Resolution};
use crate::ids::{GrantId, ReviewId, TaskId, TaskKey};

/// Where to look.
#[derive(Clone, Debug)]
pub enum Filter {
    All,
    /// The real path of a file, or of a folder with all below it.
    Path(PathBuf),
    /// The files in these real folders, and those outside that were proposed from them.
    Workspace(Vec<PathBuf>),
}

/// Which proposals to take there. The default takes all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    pub task: Option<&'a TaskId>,
    /// Those that the grant with this id let through.
    pub grant: Option<&'a GrantId>,
    /// Only writes, and no undos.
    pub is_write: bool,
}

impl Ledger {
    pub fn record(&self, id: &ReviewId) -> Result<Option<Record>, Error> {
        Ok(select(&self.reader(), "WHERE id = ?", [id], 1)?.pop())
    }

    pub fn entry(&self, id: &ReviewId) -> Result<Option<Entry>, Error> {
        let mut connection = self.reader();
        // One transaction, so that the record and its files are of the same revision.
        let transaction = connection.transaction()?;
        select(&transaction, "WHERE id = ?", [id], 1)?.pop().map(|record| with_files(&transaction, record)).transpose()
    }

    pub fn with_files(&self, record: Record) -> Result<Entry, Error> {
        with_files(&self.reader(), record)
    }

    /// The newest first.
    pub fn list(&self, filter: &Filter, selection: Selection, limit: usize) -> Result<Vec<Record>, Error> {
        let (place, mut values) = place_clause(filter)?;
        let mut clauses = format!("WHERE {place}");
        for (column, value) in
            [("task", selection.task.map(TaskId::as_str)), ("grant_id", selection.grant.map(GrantId::as_str))]
        {
            if let Some(value) = value {
                values.push(value.to_owned());
                clauses.push_str(&format!(" AND {column} = ?{}", values.len()));
            }
        }
        if selection.is_write {
            clauses.push_str(" AND is_written AND NOT is_undo");
        }
        select(&self.reader(), &format!("{clauses} ORDER BY time DESC"), params_from_iter(values), limit)
    }

    /// The writes that no person saw, and that may still have unread changes.
    pub(crate) fn unread(&self, filter: &Filter) -> Result<Vec<Record>, Error> {
        let (place, values) = place_clause(filter)?;
        select(&self.reader(), &format!("WHERE seq IN unread AND {place}"), params_from_iter(values), usize::MAX)
    }

    /// The written entries of any workspace that undo another or move a file, oldest first.
    pub(crate) fn undos_and_moves_since(&self, time: Timestamp) -> Result<Vec<Record>, Error> {
        let clauses = "WHERE time >= ? AND is_written
            AND (is_undo OR seq IN (SELECT review FROM files WHERE from_path IS NOT NULL)) ORDER BY time";
        select(&self.reader(), clauses, [time.as_microsecond()], usize::MAX)
    }

    /// The undos of any workspace that wrote nothing, since they found nothing that they could take back.
    pub(crate) fn empty_undos_since(&self, time: Timestamp) -> Result<Vec<Record>, Error> {
        let clauses = "WHERE time >= ? AND is_undo AND NOT is_written";
        let mut undos = select(&self.reader(), clauses, [time.as_microsecond()], usize::MAX)?;
        undos.retain(|undo| undo.resolution() == Some(&Resolution::Unchanged) && !undo.is_partial);
        Ok(undos)
    }

    /// Every review that waits for a person, in any workspace, oldest first.
    pub fn pending(&self) -> Result<Vec<Record>, Error> {
        let mut records = select(&self.reader(), "WHERE state = 'pending'", [], usize::MAX)?;
        records.sort_by_key(|record| record.origin.time);
        Ok(records)
    }

    /// The approved writes that this caller's own tool is to make, oldest first.
    pub(crate) fn awaiting_agent(&self, caller_id: &str) -> Result<Vec<Record>, Error> {
        let mut records = self.unfinished(Timestamp::UNIX_EPOCH)?;
        records.retain(|record| *record.state() == State::AwaitingAgent && record.origin.caller.id == caller_id);
        records.sort_by_key(|record| record.origin.time);
        Ok(records)
    }

    /// The reviews that may need someone to end them: all that are being written, and the waiting ones that end with
    /// their caller or were proposed before `oldest`.
    pub(crate) fn unfinished(&self, oldest: Timestamp) -> Result<Vec<Record>, Error> {
        let clauses = "INDEXED BY reviews_open
            WHERE state IS NOT NULL AND (state != 'pending' OR ends_with_caller OR time < ?)";
        select(&self.reader(), clauses, [oldest.as_microsecond()], usize::MAX)
    }

    /// Whether this task made the file, and it holds nothing but what the task wrote.
    pub(crate) fn is_made_by_task(&self, task_key: &TaskKey, file: &Path, bytes: &[u8]) -> Result<bool, Error> {
        let sql = "WITH hashes AS (SELECT review, position, part, hash FROM texts JOIN blobs ON blobs.seq = blob)
             SELECT task_key, files.record,
                 (SELECT hash FROM hashes WHERE (review, position, part) = (files.review, files.position, 'after')),
                 (SELECT hash FROM hashes WHERE (review, position, part) = (files.review, files.position, 'before'))
             FROM files JOIN reviews ON seq = review WHERE path = ? AND is_written AND is_accepted ORDER BY time DESC";
        let writes: Vec<(TaskKey, String, Option<[u8; 32]>, _)> = self.reader().rows(sql, [file.to_string_lossy()])?;
        let mut expected = Some(*blake3::hash(bytes).as_bytes());
        for (task, json, after, before) in writes {
            let Facts { operation, work, result, writing, .. } = FileRecord::from_json(&json)?.facts;
            let has_others_work = work.is_edited || result.is_merged || writing.unsaved_from.is_some();
            if task != *task_key || after != expected || has_others_work {
                return Ok(false);
            }
            match operation {
                Some(Operation::Created) => return Ok(true),
                Some(Operation::Modified | Operation::Appended) => expected = before,
                _ => return Ok(false),
            }
        }
        Ok(false)
    }
}

/// A condition on `reviews`, and the values of its parameters.
fn place_clause(filter: &Filter) -> Result<(String, Vec<String>), Error> {
    let is_below = |column: &str| format!("instr({column} || ?2, rtrim(folder.value, ?2) || ?2) = 1");
    let has_file_below = format!(
        "EXISTS (SELECT 1 FROM files WHERE review = seq AND ({} OR {}))",
        is_below("files.path"),
        is_below("from_path")
    );
    let within = |folders: &[PathBuf], test: &str| {
        let clause = format!("EXISTS (SELECT 1 FROM json_each(?1) AS folder WHERE {test})");
        Ok((clause, vec![serde_json::to_string(folders)?, MAIN_SEPARATOR_STR.to_owned()]))
    };
    match filter {
        Filter::All => Ok(("1".to_owned(), Vec::new())),
        Filter::Path(path) if path.is_file() => {
            let clause = "seq IN (SELECT review FROM files WHERE path = ?1 OR from_path = ?1)";
            Ok((clause.to_owned(), vec![path.to_string_lossy().into_owned()]))
        }
        Filter::Path(path) => within(std::slice::from_ref(path), &has_file_below),
        Filter::Workspace(folders) => {
            within(folders, &format!("folder.value IN (SELECT value FROM json_each(workspace)) OR {has_file_below}"))
        }
    }
}

pub(super) fn select(
    connection: &Connection,
    clauses: &str,
    values: impl Params,
    limit: usize,
) -> Result<Vec<Record>, Error> {
    let mut statement = connection.prepare_cached(&format!(
        "SELECT record, revision, caller_process, {TITLE_OF_REVIEW} FROM reviews {clauses}"
    ))?;
    let mut rows = statement.query(values)?;
    let mut records = Vec::new();
    while records.len() < limit
        && let Some(row) = rows.next()?
    {
        let mut record = Record::from_json(&row.get::<_, String>(0)?)?;
        record.origin.task_title = stored_title(row.get(3)?);
        records.push(Record { revision: Revision(row.get(1)?), caller_process: row.get(2)?, ..record });
    }
    Ok(records)
}

pub(super) fn with_files(connection: &Connection, record: Record) -> Result<Entry, Error> {
    let sql = "SELECT files.record FROM reviews JOIN files ON review = seq WHERE id = ? ORDER BY position";
    let rows = connection.values::<String>(sql, [record.id()])?;
    Ok(Entry { record, files: rows.iter().map(|json| FileRecord::from_json(json)).collect::<Result<_, _>>()? })
}

pub(super) fn seq_of(connection: &Connection, id: &ReviewId) -> Result<Option<i64>, Error> {
    connection.value("SELECT seq FROM reviews WHERE id = ?", [id])
}
