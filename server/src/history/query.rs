//! Reading history.

use std::path::{MAIN_SEPARATOR_STR, PathBuf};

use rusqlite::{Params, ToSql, params};

use super::{Entry, Error, History, Part, Stage};

/// Which entries to list.
#[derive(Clone, Debug)]
pub enum Filter {
    All,
    /// The real path of a file, or of a folder with all below it.
    Path(PathBuf),
    /// The files in these real folders, and those outside that were proposed from them.
    Workspace(Vec<PathBuf>),
}

impl History {
    pub fn entry(&self, id: &str) -> Result<Option<Entry>, Error> {
        Ok(self.select("WHERE id = ?", [id.trim().to_lowercase()], 1, |_| true)?.pop())
    }

    pub fn part(&self, id: &str, part: Part) -> Result<Option<Vec<u8>>, Error> {
        let connection = self.reader();
        let mut statement = connection.prepare_cached(
            "SELECT bytes FROM parts JOIN entries ON parts.entry = seq WHERE id = ? AND part = ? ORDER BY piece",
        )?;
        let pieces = statement.query_map(params![id, part.to_string()], |row| row.get::<_, Vec<u8>>(0))?;
        let pieces = pieces.collect::<Result<Vec<_>, _>>()?;
        Ok((!pieces.is_empty()).then(|| pieces.concat()))
    }

    /// The newest entries first.
    pub fn list(&self, filter: &Filter, limit: usize) -> Result<Vec<Entry>, Error> {
        self.list_where(filter, limit, "1", |_| true)
    }

    /// The latest write that is not an undo and has not been undone, so that undoing again goes further back.
    pub fn last_undoable(&self, filter: &Filter) -> Result<Option<Entry>, Error> {
        // An undo can itself be undone: a write stands if its chain of undos has an even length.
        let stands = "undoes IS NULL AND (
            WITH RECURSIVE chain (id, length) AS (
                SELECT entries.id, 0 UNION ALL SELECT undo.id, length + 1 FROM entries AS undo JOIN chain ON undo.undoes = chain.id
            ) SELECT length FROM chain JOIN entries AS last USING (id) ORDER BY last.time DESC LIMIT 1
        ) % 2 = 0";
        Ok(self.list_where(filter, 1, stands, Entry::is_written)?.pop())
    }

    /// The entries at the same stage as this one.
    pub fn at_stage(&self, stage: &Stage) -> Result<Vec<Entry>, Error> {
        self.select("WHERE stage = ?", [stage.column()], usize::MAX, |_| true)
    }

    fn list_where(
        &self,
        filter: &Filter,
        limit: usize,
        condition: &str,
        keep: fn(&Entry) -> bool,
    ) -> Result<Vec<Entry>, Error> {
        const IS_BELOW: &str = "instr(entries.path, rtrim(folder.value, ?2) || ?2) = 1";
        let select = |place: &str, values: &[&dyn ToSql]| {
            self.select(&format!("WHERE {place} AND {condition} ORDER BY time DESC"), values, limit, keep)
        };
        let within = |folders: &[PathBuf], test: &str| {
            let folders = serde_json::to_string(folders)?;
            select(
                &format!("EXISTS (SELECT 1 FROM json_each(?1) AS folder WHERE {test})"),
                &[&folders, &MAIN_SEPARATOR_STR],
            )
        };
        match filter {
            Filter::All => select("1", &[]),
            Filter::Path(path) if path.is_file() => select("path = ?", &[&path.to_string_lossy()]),
            Filter::Path(path) => {
                within(std::slice::from_ref(path), &format!("entries.path = folder.value OR {IS_BELOW}"))
            }
            Filter::Workspace(folders) => within(
                folders,
                &format!("{IS_BELOW} OR folder.value IN (SELECT value FROM json_each(entry, '$.workspace'))"),
            ),
        }
    }

    fn select(
        &self,
        clauses: &str,
        values: impl Params,
        limit: usize,
        keep: fn(&Entry) -> bool,
    ) -> Result<Vec<Entry>, Error> {
        let connection = self.reader();
        let mut statement = connection.prepare_cached(&format!("SELECT entry FROM entries {clauses}"))?;
        let rows = statement.query_map(values, |row| row.get::<_, String>(0))?;
        let entries = rows.map(|json| Ok(serde_json::from_str(&json?)?));
        entries.filter(|entry| entry.as_ref().map_or(true, keep)).take(limit).collect()
    }
}
