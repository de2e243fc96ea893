//! A file's texts, on their way into the ledger and out of it.

use std::borrow::Cow;
use std::sync::Arc;

use rusqlite::{Connection, params};
use writegate_text::outcome::Refusal;
use writegate_text::text::Hunk;

use super::Ledger;
use super::blobs::{self, Base, Blob};
use super::error::Error;
use super::record::{Entry, FileRecord, Part};
use super::sql::Sql;
use crate::change::{ChangeSet, Fate, FileChange, FileState, Form, Place, ProposedFile, Version};
use crate::clearance::Clearance;
use crate::guard::Pass;
use crate::ids::ReviewId;
use crate::parallel::in_parallel;

impl Ledger {
    /// The one way in which a file's text leaves the ledger.
    pub fn texts<const N: usize>(
        &self,
        id: &ReviewId,
        position: usize,
        parts: [Part; N],
        clearance: &Clearance,
    ) -> Result<[Option<Vec<u8>>; N], Error> {
        let connection = self.reader();
        // In this order, `before` is read just ahead of `after`, which mostly rests on it.
        let mut statement = connection.prepare_cached(
            "SELECT part, blob FROM reviews JOIN files ON files.review = seq JOIN texts USING (review, position)
             WHERE id = ? AND position = ? AND path = ? ORDER BY part DESC",
        )?;
        let mut rows = statement.query(params![id, position as i64, clearance.file().to_string_lossy()])?;
        let mut texts = [const { None::<Vec<u8>> }; N];
        let mut last_read = None::<(i64, usize)>;
        // The open query holds one transaction, so that pruning can't take a base away half way.
        while let Some(row) = rows.next()? {
            let stored = row.get_ref(0)?.as_str().ok().and_then(|part| part.parse().ok());
            if let Some(index) = parts.iter().position(|&part| Some(part) == stored) {
                let seq = row.get(1)?;
                let known = last_read.and_then(|(seq, index)| Some((seq, texts[index].as_deref()?)));
                texts[index] = Some(blobs::read_after(&connection, seq, known)?);
                last_read = Some((seq, index));
            }
        }
        Ok(texts)
    }

    /// A part that is always UTF-8.
    pub fn string(
        &self,
        id: &ReviewId,
        position: usize,
        part: Part,
        clearance: &Clearance,
    ) -> Result<Option<String>, Error> {
        let [bytes] = self.texts(id, position, [part], clearance)?;
        bytes.map(|bytes| String::from_utf8(bytes).map_err(|error| Error::Damaged(error.to_string()))).transpose()
    }

    pub(crate) fn has_text(&self, id: &ReviewId, position: usize, part: Part) -> Result<bool, Error> {
        let sql = "SELECT 1 FROM reviews JOIN texts ON review = seq WHERE id = ? AND position = ? AND part = ?";
        self.reader().has_row(sql, params![id, position as i64, part.to_string()])
    }

    /// The entries that have a damaged text, newest first. It reads all of history.
    pub fn damaged_entries(&self) -> Result<Vec<ReviewId>, Error> {
        let mut connection = self.reader();
        let transaction = connection.transaction()?;
        let damaged = serde_json::to_string(&blobs::damaged(&transaction)?)?;
        let sql =
            "SELECT id FROM reviews WHERE seq IN (SELECT review FROM texts WHERE blob IN (SELECT value FROM json_each(?)))
             ORDER BY time DESC";
        transaction.values(sql, [damaged])
    }

    /// Which texts an entry has, each with its file's position.
    pub fn parts(&self, id: &ReviewId) -> Result<Vec<(usize, Part)>, Error> {
        let sql = "SELECT position, part FROM reviews JOIN texts ON review = seq WHERE id = ?";
        let rows: Vec<(u32, String)> = self.reader().rows(sql, [id])?;
        Ok(rows.iter().filter_map(|(position, part)| Some((*position as usize, part.parse().ok()?))).collect())
    }

    /// One file's change: as it was written, or else as it was last on offer.
    pub fn change(&self, entry: &Entry, position: usize, clearance: &Clearance) -> Result<Option<FileChange>, Error> {
        let (id, file) = (entry.record.id(), &entry.files[position]);
        let [before, after, offered] =
            self.texts(id, position, [Part::Before, Part::After, Part::Offered], clearance)?;
        let version = |place: &Place, form: &Option<Form>, part: Part, bytes: Option<Vec<u8>>| {
            let Some(form) = form else { return Ok(None) };
            let bytes = bytes.ok_or_else(|| Error::Damaged(format!("entry {id} lacks its {part} text")))?;
            Ok::<_, Error>(Some(Version { place: place.clone(), state: FileState::restore(form, &bytes) }))
        };
        let old = version(file.old_place(), &file.old, Part::Before, before)?;
        let new = version(&file.facts.place, &file.new, Part::After, after.or(offered))?;
        Ok(FileChange::between(old, new))
    }

    /// Each accepted file's change, read only when it is asked for. The flag says whether it is an append, or the undo
    /// of one.
    pub(crate) fn accepted_changes(
        &self,
        entry: &Entry,
        pass: &Pass,
    ) -> impl Iterator<Item = Result<(FileChange, bool), Refusal>> {
        entry.stop_at_links(pass);
        let read = |(position, file): (usize, &FileRecord)| {
            let change = self.change(entry, position, &Clearance::ask(pass, &file.facts)?)?;
            Ok(change.map(|change| (change, file.facts.writing.is_at_tail)))
        };
        entry.accepted().map(read).filter_map(Result::transpose)
    }

    /// The entry with its texts, as a value again.
    pub fn change_set(&self, entry: &Entry, pass: &Pass) -> Result<ChangeSet, Refusal> {
        let mut set = ChangeSet::empty(entry.record.origin.clone());
        set.folders.clone_from(&entry.record.folders);
        entry.stop_at_links(pass);
        for (position, FileRecord { facts, old, new, has_draft }) in entry.files.iter().enumerate() {
            if old.is_none() && new.is_none() {
                set.untouched.push(facts.clone());
                continue;
            }
            let (id, clearance) = (entry.record.id(), Clearance::ask(pass, facts)?);
            let Some(change) = self.change(entry, position, &clearance)? else { continue };
            let string = |part| self.string(id, position, part, &clearance).map(|text| text.map(Arc::new));
            let saved = change.old_version().map(|old| old.state.content.shown_text()).unwrap_or_default();
            let mut file = ProposedFile::new(change, facts.clone(), string(Part::Unsaved)?.unwrap_or(saved));
            file.buffer = string(Part::Buffer)?;
            file.agents_text = string(Part::Proposed)?.filter(|text| *text != file.proposed());
            file.as_sent = string(Part::AsSent)?;
            file.typed = if *has_draft { string(Part::Typed)? } else { None };
            set.files.push(file);
        }
        Ok(set)
    }
}

/// Stores the texts of a set's files. `is_approved` says whether the set is being written, or only on offer.
pub fn write_texts(connection: &Connection, review: i64, set: &ChangeSet, is_approved: bool) -> Result<(), Error> {
    // Only one thread can store, but all can hash.
    let files: Vec<_> = set.files.iter().collect();
    let sides = in_parallel(
        &files,
        64,
        || (),
        |(), &file| {
            [file.change.old_version(), file.change.new_version()]
                .map(|side| Some(Hashed::of(side?.state.content.bytes())))
        },
    );
    for (position, (file, sides)) in files.into_iter().zip(sides).enumerate() {
        TextWriter::new(connection, review, position).write_file(file, sides, is_approved)?;
    }
    Ok(())
}

pub struct Hashed<'a> {
    hash: blake3::Hash,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Hashed<'a> {
    pub fn of(bytes: Cow<'a, [u8]>) -> Self {
        Self { hash: blake3::hash(&bytes), bytes }
    }
}

/// Stores one file's texts in turn, each as its difference from the one before.
pub struct TextWriter<'a> {
    connection: &'a Connection,
    review: i64,
    position: usize,
    /// Whether the file has no texts yet, so that there are none to replace.
    is_new: bool,
    previous: Option<(Blob, Cow<'a, [u8]>)>,
    /// Two texts whose hunks are known already.
    diffed: Option<(&'a [u8], &'a [u8], &'a [Hunk])>,
}

impl<'a> TextWriter<'a> {
    pub fn new(connection: &'a Connection, review: i64, position: usize) -> Self {
        Self { connection, review, position, is_new: false, previous: None, diffed: None }
    }

    fn write_file(
        mut self,
        file: &'a ProposedFile,
        [before, after]: [Option<Hashed<'a>>; 2],
        is_approved: bool,
    ) -> Result<(), Error> {
        let stored = "SELECT 1 FROM texts WHERE review = ? AND position = ?";
        self.is_new = !self.connection.has_row(stored, [self.review, self.position as i64])?;
        let (old, new) = (file.change.old_version(), file.change.new_version());
        let new_text = new.and_then(|new| new.state.content.text()).map(|new| new.text.lf.as_bytes());
        self.diffed = new_text.map(|new_text| (file.base.as_bytes(), new_text, &file.hunks[..]));
        let is_written = is_approved && file.facts.fate == Fate::Accepted;
        let saved = old.map(|old| old.state.content.shown_text()).unwrap_or_default();
        let text = |text: &'a Option<Arc<String>>| text.as_ref().map(|text| Cow::Borrowed(text.as_bytes()));

        if let Some((old, before)) = old.zip(before) {
            self.start_from_last_write(&old.place.path.to_string_lossy(), before)?;
        } else {
            self.set(Part::Before, None)?;
        }
        self.set(Part::Unsaved, (file.base != saved).then(|| file.base.as_bytes().into()))?;
        self.set(Part::Buffer, text(&file.buffer))?;
        let (used, unused) = if is_written { (Part::After, Part::Offered) } else { (Part::Offered, Part::After) };
        self.set_hashed(used, after)?;
        self.set(unused, None)?;
        let unwritten_text = new_text.filter(|_| !is_written).map(Cow::Borrowed);
        self.set(Part::Proposed, text(&file.agents_text).or(unwritten_text))?;
        self.set(Part::AsSent, text(&file.as_sent))?;
        // A draft that the answer did not carry is still the person's work, so it is never removed here.
        if file.typed.is_some() {
            self.set(Part::Typed, text(&file.typed))?;
        }
        Ok(())
    }

    /// Sets `Part::Before`. If the file has changed since writegate last wrote it, it still resembles that.
    pub fn start_from_last_write(&mut self, path: &str, before: Hashed<'a>) -> Result<(), Error> {
        let last_write = "SELECT blob FROM files JOIN texts USING (review, position) WHERE path = ? AND part = 'after'
             ORDER BY review DESC LIMIT 1";
        if before.bytes.len() >= 8 * blobs::MIN_SIZE_FOR_DELTA
            && blobs::by_hash(self.connection, &before.hash)?.is_none()
            && let Some(seq) = self.connection.value(last_write, [path])?
            && let blob = blobs::by_seq(self.connection, seq)?
            && blob.has_room_below(before.bytes.len())
            && let Some(bytes) = blobs::unless_damaged(blobs::read(self.connection, seq))?
        {
            self.previous = Some((blob, bytes.into()));
        }
        self.set_hashed(Part::Before, Some(before))
    }

    /// Takes a stored part as the text that the next one resembles.
    pub fn start_from(&mut self, part: Part) -> Result<(), Error> {
        if let Some(seq) = self.current(part)?
            && let Some(bytes) = blobs::unless_damaged(blobs::read(self.connection, seq))?
        {
            self.previous = Some((blobs::by_seq(self.connection, seq)?, bytes.into()));
        }
        Ok(())
    }

    /// `None` removes the part.
    pub fn set(&mut self, part: Part, bytes: Option<Cow<'a, [u8]>>) -> Result<(), Error> {
        match (&bytes, &self.previous) {
            (Some(bytes), Some((blob, previous))) if std::ptr::eq(&previous[..], &bytes[..]) => {
                self.point_at(part, Some(*blob))
            }
            _ => self.set_hashed(part, bytes.map(Hashed::of)),
        }
    }

    fn set_hashed(&mut self, part: Part, text: Option<Hashed<'a>>) -> Result<(), Error> {
        let Some(Hashed { hash, bytes }) = text else { return self.point_at(part, None) };
        let base = self.previous.as_ref().map(|(blob, previous)| {
            let is_this_pair =
                |(old, new, _): &(&[u8], &[u8], _)| std::ptr::eq(*old, &previous[..]) && std::ptr::eq(*new, &bytes[..]);
            Base { blob: *blob, bytes: previous, hunks: self.diffed.filter(is_this_pair).map(|(.., hunks)| hunks) }
        });
        let blob = blobs::store(self.connection, &hash, &bytes, base)?;
        self.previous = Some((blob, bytes));
        self.point_at(part, Some(blob))
    }

    fn current(&self, part: Part) -> Result<Option<i64>, Error> {
        let sql = "SELECT blob FROM texts WHERE review = ? AND position = ? AND part = ?";
        self.connection.value(sql, params![self.review, self.position as i64, part.to_string()])
    }

    fn point_at(&self, part: Part, blob: Option<Blob>) -> Result<(), Error> {
        let replaced = if self.is_new { None } else { self.current(part)? };
        let (review, position, part) = (self.review, self.position as i64, part.to_string());
        if replaced == blob.map(|blob| blob.seq) {
            return Ok(());
        }
        if let Some(blob) = blob {
            let sql = "INSERT OR REPLACE INTO texts VALUES (?, ?, ?, ?)";
            self.connection.run(sql, params![review, position, part, blob.seq])?;
        } else {
            let sql = "DELETE FROM texts WHERE review = ? AND position = ? AND part = ?";
            self.connection.run(sql, params![review, position, part])?;
        }
        replaced.map_or(Ok(()), |replaced| blobs::release(self.connection, replaced))
    }
}
