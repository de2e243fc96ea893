//! Tells whether a file is as an entry left it, without the entry's texts.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Ledger;
use super::error::Error;
use super::record::Entry;
use super::sql::Sql;
use crate::change::{Kind, Mode};

/// A file that an entry has written, with enough to tell whether it is still so.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrittenFile {
    pub path: PathBuf,
    /// With the hash of its bytes. `None` if there is nothing to compare with.
    as_left: Option<(Kind, Mode, [u8; 32])>,
}

impl WrittenFile {
    pub(crate) fn is_still(&self, kind: Kind, mode: Mode, bytes: &[u8]) -> bool {
        self.as_left.is_some_and(|(_, left, _)| left == mode) && self.has_content(kind, bytes)
    }

    pub(crate) fn has_content(&self, kind: Kind, bytes: &[u8]) -> bool {
        self.as_left.is_some_and(|(left, _, hash)| left == kind && blake3::hash(bytes) == hash)
    }

    /// For when a later entry may have the file.
    pub(crate) fn forget_state(&mut self) {
        self.as_left = None;
    }
}

impl Ledger {
    /// From the stored hashes, so it reads no text.
    pub fn written_files(&self, entry: &Entry) -> Result<Vec<WrittenFile>, Error> {
        let sql = "SELECT position, hash FROM reviews JOIN texts ON review = reviews.seq JOIN blobs ON blobs.seq = blob
             WHERE id = ? AND part = 'after'";
        let hashes = HashMap::<u32, _>::from_iter(self.reader().rows(sql, [entry.record.id()])?);
        let written = entry.accepted().map(|(position, file)| {
            let (form, hash) = (file.new.as_ref(), hashes.get(&(position as u32)));
            let as_left = form.zip(hash).map(|(form, &hash)| (form.kind, form.mode, hash));
            WrittenFile { path: file.facts.place.path.clone(), as_left }
        });
        Ok(written.collect())
    }
}
