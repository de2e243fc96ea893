//! What the person has typed into a review.

use rusqlite::params;

use super::error::Error;
use super::query::select;
use super::record::{FileRecord, Part};
use super::save::save_file;
use super::sql::Sql;
use super::state::State;
use super::stored::Json;
use super::texts::TextWriter;
use super::{Durability, Ledger, declined};
use crate::change::{Fate, split_id};
use crate::ids::ProcessId;
use crate::review::{Draft, join_comments};

impl Ledger {
    /// Keeps the person's work on one file. `process` is their reviewer's.
    pub fn save_draft(&self, file_id: &str, draft: &Draft, process: &ProcessId) -> Result<(), Error> {
        let (id, position) = split_id(file_id);
        let position = position.unwrap_or(0);
        self.write(Durability::Buffered, |transaction| {
            let Some(record) = select(transaction, "WHERE id = ?", [&id], 1)?.pop() else { return Ok(()) };
            let sql = "SELECT seq, files.record FROM reviews JOIN files ON review = seq WHERE id = ? AND position = ?";
            let row: Option<(_, String)> = transaction.row(sql, params![id, position as i64])?;
            let Some((seq, json)) = row else { return Ok(()) };
            let mut file = FileRecord::from_json(&json)?;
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
                    (file.facts.work.comment, file.facts.work.line_comments) = (comment, draft.line_comments.clone());
                }
                file.facts.work.is_left_out = draft.is_left_out && record.is_pending();
                save_file(transaction, seq, position, &file)?;
                if record.is_pending() {
                    declined::note_answers(transaction, &record, &[file])?;
                }
            } else {
                if text.is_some() {
                    texts.set(Part::LateDraft, text)?;
                }
                let comments = join_comments(draft.comment.as_deref(), &draft.line_comments);
                if comments.is_some() && comments != file.facts.comments() {
                    texts.set(Part::LateComment, comments.map(|comments| comments.into_bytes().into()))?;
                }
            }
            transaction.run("UPDATE reviews SET is_precious = 1 WHERE seq = ?", [seq])
        })
    }
}
