//! Tasks: what each is called, and which one a conversation is at.
//!
//! A task's row is made by its prompt or, if no hook reports that, by its first entry.

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, params};

use super::error::Error;
use super::record::Record;
use super::sql::Sql;
use super::{Durability, Ledger, grants};
use crate::change::{Caller, Origin, Place, Title, Way};
use crate::checkout::Checkout;
use crate::guard::real_path;
use crate::ids::TaskId;
use crate::policy::{Covers, Grant};

/// A task with no entry is kept this long after its end, since its sub-agents and commands may still change files.
const EMPTY_ENDED_TASK_KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);
/// Any other task with no entry is kept this long.
const EMPTY_TASK_KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The title of a row of `reviews`, or NULL.
pub(super) const TITLE_OF_REVIEW: &str = "(SELECT coalesce(title, fallback_title) FROM tasks
    WHERE tasks.id = reviews.task AND scope IN ('', reviews.workspace) ORDER BY scope)";

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub title: Title,
    /// The git branch that was checked out at its first entry.
    pub branch: Option<String>,
    /// It went on after history had dropped it, so its earlier writes can't be shown or undone.
    pub has_lost_writes: bool,
}

impl Ledger {
    /// Starts the task that `caller.task` names, unless it has started already. That ends the conversation's earlier
    /// tasks, and their grants, which it gives.
    pub fn begin_task(&self, caller: &Caller, title: Option<Title>) -> Result<Vec<Grant>, Error> {
        let Some(id) = caller.task_id() else { return Ok(Vec::new()) };
        self.write(Durability::Buffered, |transaction| {
            delete_empty(transaction, Timestamp::now())?;
            let row = Row::of(&id, caller)?;
            let ended = row.insert(transaction, caller, Timestamp::now())?;
            if let Some(title) = title {
                row.offer_title(transaction, &title)?;
            }
            Ok(ended)
        })
    }

    /// What `caller.task` was for the conversation's newest task. `None` before its first, and after its end.
    pub fn current_task(&self, caller: &Caller) -> Result<Option<String>, Error> {
        let sql = "SELECT name FROM tasks WHERE conversation = ? AND state = 'open' ORDER BY time DESC LIMIT 1";
        self.reader().value(sql, [caller.conversation()])
    }

    /// Ends the conversation's tasks, and every grant that was made for them or for it. It gives those grants.
    pub fn end_conversation(&self, caller: &Caller) -> Result<Vec<Grant>, Error> {
        self.write(Durability::Buffered, |transaction| {
            end_tasks(transaction, caller)?;
            grants::end_those(transaction, |grant| grant.covers.caller_id() == Some(&caller.id))
        })
    }

    /// The task of a proposal that has been saved.
    pub fn task(&self, origin: &Origin) -> Result<Option<Task>, Error> {
        Row::of(&origin.task, &origin.caller)?.read(&self.reader())
    }

    /// The title that a proposal's task will have once the proposal is saved. `first` is its first file.
    pub fn title_with(&self, origin: &Origin, first: &Place) -> Result<Title, Error> {
        let (row, connection) = (Row::of(&origin.task, &origin.caller)?, self.reader());
        let stored = connection
            .row("SELECT title, fallback_title FROM tasks WHERE id = ? AND scope = ?", params![row.id, row.scope])?;
        let (title, fallback): (Option<String>, Option<String>) = stored.unwrap_or_default();
        let title = title.map(Title).or_else(|| summary_title(origin));
        Ok(title.or(fallback.map(Title)).unwrap_or_else(|| fallback_title(origin, first)))
    }
}

/// Picks a task's row.
struct Row<'a> {
    id: &'a TaskId,
    /// A script chooses its task's id, so that task is one for each workspace. Any other id is unique.
    scope: String,
}

impl<'a> Row<'a> {
    fn of(id: &'a TaskId, caller: &Caller) -> Result<Self, Error> {
        let is_named_by_script = caller.way == Way::Command && caller.task.is_some();
        Ok(Self { id, scope: if is_named_by_script { workspace_column(caller)? } else { String::new() } })
    }

    fn read(&self, connection: &Connection) -> Result<Option<Task>, Error> {
        let sql =
            "SELECT coalesce(title, fallback_title), branch, has_lost_writes FROM tasks WHERE id = ? AND scope = ?";
        let row = connection.row(sql, params![self.id, self.scope])?;
        Ok(row.map(|(title, branch, has_lost_writes)| Task { title: stored_title(title), branch, has_lost_writes }))
    }

    /// Makes the row if there is none. A new task of an agent with hooks ends its earlier ones, and their grants.
    fn insert(&self, connection: &Connection, caller: &Caller, time: Timestamp) -> Result<Vec<Grant>, Error> {
        if connection.has_row("SELECT 1 FROM tasks WHERE id = ? AND scope = ?", params![self.id, self.scope])? {
            return Ok(Vec::new());
        }
        let mut ended = Vec::new();
        if caller.way == Way::Hook {
            end_tasks(connection, caller)?;
            ended = grants::end_those(
                connection,
                |grant| matches!(&grant.covers, Covers::Task { caller_id, task, .. } if *caller_id == caller.id && task != self.id),
            )?;
        }
        let state = if caller.task.is_some() { "open" } else { "ended" };
        let row =
            params![self.id, self.scope, caller.name, caller.conversation(), caller.task, state, time.as_microsecond()];
        connection.run(
            "INSERT INTO tasks (id, scope, caller, conversation, name, state, time) VALUES (?, ?, ?, ?, ?, ?, ?)",
            row,
        )?;
        Ok(ended)
    }

    /// A task keeps the first title that it gets.
    fn offer_title(&self, connection: &Connection, title: &Title) -> Result<(), Error> {
        let sql = "UPDATE tasks SET title = ? WHERE id = ? AND scope = ? AND title IS NULL";
        connection.run(sql, params![title.as_str(), self.id, self.scope])?;
        if connection.changes() > 0 {
            copy_title_to_listings(connection, self.id)?;
        }
        Ok(())
    }
}

/// Files a new entry under its task.
pub(super) fn add_entry(connection: &Connection, record: &Record, branch: Option<String>) -> Result<(), Error> {
    let origin = &record.origin;
    let row = Row::of(&origin.task, &origin.caller)?;
    row.insert(connection, &origin.caller, origin.time)?;
    let fallback = fallback_title(origin, &record.headline.first);
    connection.run(
        "UPDATE tasks SET has_entries = 1, fallback_title = ?, workspace = ?, branch = ?
             WHERE id = ? AND scope = ? AND fallback_title IS NULL",
        params![fallback.as_str(), workspace_column(&origin.caller)?, branch, row.id, row.scope],
    )?;
    summary_title(origin).map_or(Ok(()), |title| row.offer_title(connection, &title))
}

/// Pruning goes by the time of a task's last entry. Tasks that share an id are undone together, so they age together.
pub(super) fn note_activity(connection: &Connection, origin: &Origin) -> Result<(), Error> {
    let sql = "UPDATE tasks SET time = ?1 WHERE id = ?2 AND time < ?1";
    connection.run(sql, params![origin.time.as_microsecond(), origin.task])
}

/// Notes that the task's entries are gone. One that may yet go on keeps its row for a time, without its title.
pub(super) fn note_pruned(connection: &Connection, id: &TaskId, had_writes: bool) -> Result<(), Error> {
    connection.run("DELETE FROM tasks WHERE id = ? AND name IS NULL", [id])?;
    connection.run(
        "UPDATE tasks SET has_entries = 0, has_lost_writes = has_lost_writes OR ?, time = ?, title = NULL,
                 fallback_title = NULL, workspace = NULL, branch = NULL WHERE id = ?",
        params![had_writes, Timestamp::now().as_microsecond(), id],
    )
}

pub(super) fn delete_empty(connection: &Connection, now: Timestamp) -> Result<(), Error> {
    let sql = "DELETE FROM tasks WHERE has_entries = 0 AND time < ?1
         AND (time < ?2 OR state = 'ended' AND NOT has_lost_writes)";
    connection.run(sql, [EMPTY_ENDED_TASK_KEPT_FOR, EMPTY_TASK_KEPT_FOR].map(|age| (now - age).as_microsecond()))
}

/// Erases every title, and every task that is not needed. Call it before the entries that are done are deleted.
pub(super) fn erase(connection: &Connection) -> Result<(), Error> {
    // A conversation's current task stays, so that its grant goes on matching. A script's needs no row for that.
    Ok(connection.execute_batch(
        "UPDATE tasks SET title = NULL, fallback_title = NULL, workspace = NULL, branch = NULL,
             has_entries = id IN (SELECT task FROM reviews WHERE state IS NOT NULL),
             has_lost_writes = has_lost_writes OR id IN (SELECT task FROM reviews WHERE is_written);
         DELETE FROM tasks WHERE NOT has_entries AND (state = 'ended' OR scope != '');
         UPDATE reviews SET listing = json_remove(listing, '$.task_title') WHERE listing IS NOT NULL;",
    )?)
}

pub(super) fn title_of(connection: &Connection, origin: &Origin) -> Result<Title, Error> {
    Ok(Row::of(&origin.task, &origin.caller)?.read(connection)?.unwrap_or_default().title)
}

pub(super) fn stored_title(column: Option<String>) -> Title {
    column.map(Title).unwrap_or_default()
}

/// The caller's real folders, as JSON.
pub(super) fn workspace_column(caller: &Caller) -> Result<String, Error> {
    let folders: Vec<_> = caller.workspace().iter().map(|folder| real_path(folder)).collect();
    Ok(serde_json::to_string(&folders)?)
}

/// `None` for a task of one call, whose write should not wait for this.
pub(super) fn current_branch(origin: &Origin) -> Option<String> {
    let folder = origin.caller.scope.folders.first().filter(|_| origin.has_lasting_task())?;
    Checkout::around(folder)?.branch()
}

/// A listing holds its task's title, so that `status` reads nothing else.
pub(super) fn copy_title_to_listings(connection: &Connection, id: &TaskId) -> Result<(), Error> {
    let update = format!(
        "UPDATE reviews SET listing = json_set(listing, '$.task_title', {TITLE_OF_REVIEW})
         WHERE task = ? AND listing IS NOT NULL AND {TITLE_OF_REVIEW} IS NOT NULL"
    );
    connection.run(&update, [id])
}

fn end_tasks(connection: &Connection, caller: &Caller) -> Result<(), Error> {
    connection.run(
        "UPDATE tasks SET state = 'ended', time = iif(has_entries, time, ?) WHERE conversation = ? AND state = 'open'",
        params![Timestamp::now().as_microsecond(), caller.conversation()],
    )
}

fn summary_title(origin: &Origin) -> Option<Title> {
    Title::of(origin.summary.as_ref()?)
}

/// For a task with no prompt and no summary.
fn fallback_title(origin: &Origin, first: &Place) -> Title {
    let title = match (&origin.caller.task, &origin.undoes) {
        (Some(name), _) if origin.caller.way == Way::Command => name.clone(),
        (_, Some(undone)) => format!("Undo {}", undone.name),
        _ if first.name.is_empty() => String::new(),
        // In a workspace of several folders, a file's name is its whole path.
        _ if origin.caller.scope.folders.len() > 1 => {
            format!("Work on {}", first.name.rsplit('/').next().unwrap_or_default())
        }
        _ => format!("Work on {}", first.name),
    };
    Title::of(&title).unwrap_or_default()
}
