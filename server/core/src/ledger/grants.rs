//! Storing grants, renewing them and ending them.

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::error::Error;
use super::record::Record;
use super::sql::Sql;
use super::stored::Json;
use super::{Durability, Ledger};
use crate::change::{Title, split_id};
use crate::policy::{CONVERSATION_IDLE, Covers, Grant, TASK_IDLE};

impl Ledger {
    /// Those that have not expired, oldest first.
    pub fn grants(&self) -> Result<Vec<Grant>, Error> {
        unexpired(&self.reader())
    }

    /// It takes the place of one that covers the same.
    pub fn add_grant(&self, grant: &Grant) -> Result<(), Error> {
        self.write(Durability::Buffered, |transaction| {
            transaction.execute("DELETE FROM grants WHERE expires <= ?", [Timestamp::now().as_microsecond()])?;
            end_those(transaction, |other| other.covers == grant.covers && other.workspace == grant.workspace)?;
            save(transaction, grant)
        })
    }

    pub fn revoke(&self, grants: &[Grant]) -> Result<(), Error> {
        if grants.is_empty() {
            return Ok(());
        }
        self.write(Durability::Synced, |transaction| {
            end_those(transaction, |grant| grants.iter().any(|revoked| revoked.id == grant.id)).map(drop)
        })
    }
}

fn unexpired(connection: &Connection) -> Result<Vec<Grant>, Error> {
    let sql = "SELECT record, expires, (SELECT coalesce(title, fallback_title) FROM tasks
             WHERE tasks.id = record ->> '$.covers.task.task' AND scope IN ('', record -> '$.workspace') ORDER BY scope)
         FROM grants WHERE expires IS NULL OR expires > ? ORDER BY rowid";
    let grant = |(json, expires, title): (String, Option<i64>, Option<String>)| {
        let expires = expires.and_then(|time| Timestamp::from_microsecond(time).ok());
        Ok(Grant { expires, task_title: title.map(Title), ..Grant::from_json(&json)? })
    };
    connection.rows(sql, [Timestamp::now().as_microsecond()])?.into_iter().map(grant).collect()
}

pub(super) fn save(connection: &Connection, grant: &Grant) -> Result<(), Error> {
    let key = match &grant.covers {
        Covers::Task { key, .. } => Some(key.as_str()),
        Covers::Conversation { key, .. } => Some(key.as_str()),
        Covers::Glob(_) => None,
    };
    let row = params![grant.id, key, grant.expires.map(|time| time.as_microsecond()), grant.to_json()?];
    connection.run("INSERT INTO grants VALUES (?, ?, ?, ?)", row)
}

/// Gives those that it ended.
pub(super) fn end_those(connection: &Connection, is_ended: impl Fn(&Grant) -> bool) -> Result<Vec<Grant>, Error> {
    let mut ended = unexpired(connection)?;
    ended.retain(is_ended);
    for grant in &ended {
        connection.run("DELETE FROM grants WHERE id = ?", [&grant.id])?;
    }
    Ok(ended)
}

/// A write keeps the grants of its task and its conversation alive. An undo of a whole write or task ends the task's.
pub(super) fn follow_write(connection: &Connection, record: &Record) -> Result<(), Error> {
    let (origin, now) = (&record.origin, Timestamp::now());
    if origin.has_lasting_task() {
        let renew = "UPDATE grants SET expires = ? WHERE task_key = ? AND expires > ?";
        for (key, idle) in [(&*origin.task_key(), TASK_IDLE), (&*origin.conversation_key(), CONVERSATION_IDLE)] {
            connection.run(renew, params![(now + idle).as_microsecond(), key, now.as_microsecond()])?;
        }
    }
    let Some(undone) = origin.undoes.as_ref().filter(|it| it.ends_grant && !record.is_partial) else { return Ok(()) };
    let end = "DELETE FROM grants WHERE task_key = (SELECT task_key FROM reviews WHERE id = ?)";
    undone.ids.iter().try_for_each(|id| connection.run(end, [split_id(id).0]))
}
