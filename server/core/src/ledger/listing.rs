//! The reviews that wait, in brief. `writegate status` runs in a prompt, so it reads these from an index, and no
//! whole record.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Ledger;
use super::error::Error;
use super::record::{Headline, Record};
use crate::change::Title;
use crate::ids::{ProcessId, ReviewId, TaskId};

/// Stored as JSON, so a new field needs a default.
#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
pub struct Listing {
    pub id: ReviewId,
    #[serde(skip)]
    pub time: Timestamp,
    pub caller: String,
    pub task: TaskId,
    #[serde(default)]
    pub task_title: Title,
    pub summary: Option<String>,
    pub holder: Option<ProcessId>,
    pub headline: Headline,
    /// The outermost of its anchors.
    pub workspace: Vec<PathBuf>,
}

impl Listing {
    pub fn of(record: &Record) -> Self {
        let is_outermost =
            |anchor: &&PathBuf| !record.anchors.iter().any(|other| other != *anchor && anchor.starts_with(other));
        Self {
            id: record.id().to_owned(),
            time: record.origin.time,
            caller: record.origin.caller.name.clone(),
            task: record.origin.task.clone(),
            task_title: record.origin.task_title.clone(),
            summary: record.origin.summary.clone(),
            holder: record.holder().cloned(),
            headline: record.headline.clone(),
            workspace: record.anchors.iter().filter(is_outermost).cloned().collect(),
        }
    }
}

impl Ledger {
    /// Visits every review that waits for a person, in any workspace, oldest first.
    pub fn for_each_listing(&self, mut visit: impl FnMut(Listing)) -> Result<(), Error> {
        let connection = self.reader();
        let mut statement = connection.prepare_cached(
            "SELECT time, listing FROM reviews INDEXED BY reviews_listed WHERE listing IS NOT NULL ORDER BY time",
        )?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let time = Timestamp::from_microsecond(row.get(0)?).map_err(|error| Error::Damaged(error.to_string()))?;
            visit(Listing { time, ..serde_json::from_str(&row.get::<_, String>(1)?)? });
        }
        Ok(())
    }
}
