//! Runs one SQL statement, which stays prepared for the next time.

use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row};

use super::error::Error;

/// A row is read as a tuple of its columns. A value is the one column of a row.
pub(super) trait Sql {
    fn run(&self, sql: &str, params: impl Params) -> Result<(), Error>;
    fn has_row(&self, sql: &str, params: impl Params) -> Result<bool, Error>;
    fn row<T: Columns>(&self, sql: &str, params: impl Params) -> Result<Option<T>, Error>;
    fn rows<T: Columns>(&self, sql: &str, params: impl Params) -> Result<Vec<T>, Error>;

    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>, Error> {
        Ok(self.row(sql, params)?.map(|(value,)| value))
    }

    fn values<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>, Error> {
        Ok(self.rows(sql, params)?.into_iter().map(|(value,)| value).collect())
    }
}

pub(super) trait Columns: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error> {}
impl<T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>> Columns for T {}

impl Sql for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<(), Error> {
        Ok(self.prepare_cached(sql)?.execute(params).map(drop)?)
    }

    fn has_row(&self, sql: &str, params: impl Params) -> Result<bool, Error> {
        Ok(self.prepare_cached(sql)?.exists(params)?)
    }

    fn row<T: Columns>(&self, sql: &str, params: impl Params) -> Result<Option<T>, Error> {
        Ok(self.prepare_cached(sql)?.query_one(params, |row| row.try_into()).optional()?)
    }

    fn rows<T: Columns>(&self, sql: &str, params: impl Params) -> Result<Vec<T>, Error> {
        Ok(self.prepare_cached(sql)?.query_map(params, |row| row.try_into())?.collect::<Result<_, _>>()?)
    }
}
