//! A script's count of malformed calls in a row.

use jiff::{SignedDuration, Timestamp};
use rusqlite::params;

use super::error::Error;
use super::sql::Sql;
use super::{Durability, Ledger};

/// After this, a caller that has not called again is forgotten.
const MISTAKES_KEPT_FOR: SignedDuration = SignedDuration::from_hours(1);

impl Ledger {
    /// How many calls in a row of this caller had bad parameters.
    pub fn mistakes(&self, caller: &str) -> Result<u32, Error> {
        let sql = "SELECT count FROM mistakes WHERE caller = ? AND time > ?";
        let since = (Timestamp::now() - MISTAKES_KEPT_FOR).as_microsecond();
        Ok(self.reader().value(sql, params![caller, since])?.unwrap_or(0))
    }

    pub fn set_mistakes(&self, caller: &str, count: u32) -> Result<(), Error> {
        let now = Timestamp::now();
        self.write(Durability::Buffered, |transaction| {
            transaction.run("DELETE FROM mistakes WHERE time <= ?", [(now - MISTAKES_KEPT_FOR).as_microsecond()])?;
            let row = params![caller, count, now.as_microsecond()];
            transaction.run("INSERT OR REPLACE INTO mistakes VALUES (?, ?, ?)", row)
        })
    }
}
