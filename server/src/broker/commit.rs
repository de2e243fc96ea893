//! From an approved text to the file: merge, history, write.

use std::borrow::Cow;
use std::sync::Arc;

use jiff::Timestamp;

use super::ending::Ending;
use super::job::{Job, Look};
use super::prepare::Prepared;
use super::snapshot::Snapshot;
use super::withholding;
use crate::approval::Approved;
use crate::history::{History, Part, Stage, WriteLock};
use crate::outcome::{Operation, Reason, Refusal};
use crate::review::Written;
use crate::store::{self, Change, WriteError};
use crate::text::{self, Charset, FileText};

pub enum Committed {
    Done,
    /// Another program changed the file at the last moment. Nothing was written.
    FileChanged,
}

impl Job {
    /// The accepted text, with whatever happened to the file and its buffer during the review.
    pub fn reconcile(&mut self, prepared: &Prepared, now: &Snapshot) -> Result<FileText, Ending> {
        let (then, draft, name) = (&prepared.snapshot, &prepared.draft, &prepared.review.name);
        if now.is_hard_linked && !then.is_hard_linked {
            let cause = "it has gained a hard link, so another file that the review did not show would change too";
            return Err(Refusal::io(format!("write {name}"), cause).into());
        }
        let accepted = self.typed.as_ref().unwrap_or(&draft.file.text.lf);
        let changes = || withholding::diff(name, &then.base, &now.base, self.is_private);
        let appended = accepted.strip_prefix(then.base.as_str()).filter(|_| prepared.is_append);
        let is_changed = now.base != then.base;

        let merged = match (&then.file, &now.file, appended) {
            (Some(_), None, _) => return Err(Ending::Vanished(changes())),
            // Two appends can't be merged, so each is applied to the end as it is by then.
            (.., Some(appended)) => Arc::new([&now.base, appended].concat()),
            (None, Some(_), _) => {
                return Err(Ending::Appeared(withholding::diff(name, &now.base, accepted, self.is_private)));
            }
            _ if !is_changed => accepted.clone(),
            _ if draft.operation == Operation::Removed => return Err(Ending::Overlap(changes())),
            _ => {
                Arc::new(text::merge(&then.base, &now.base, accepted).text().ok_or_else(|| Ending::Overlap(changes()))?)
            }
        };
        let outcome = &mut self.entry.outcome;
        outcome.merged = is_changed;
        if now.file.is_some() && (appended.is_some() || self.typed.is_some()) {
            outcome.operation = Some(if appended.is_some() { Operation::Appended } else { Operation::Modified });
        }

        let mut file = FileText { text: draft.file.text.revised(merged), charset: draft.file.charset };
        if let Some(current) = now.file.as_ref().filter(|_| now.file != then.file) {
            file.charset = current.charset;
            if !draft.has_own_line_ends {
                file.text = file.text.in_the_form_of(&current.text);
            }
        }
        let is_removal = outcome.operation == Some(Operation::Removed);
        if now.file.as_ref() == Some(&file) && !is_removal && !now.has_unsaved_text {
            Err(Ending::Unchanged)
        } else {
            Ok(file)
        }
    }

    /// The old bytes are durable in history before the file is touched.
    pub fn commit(
        &mut self,
        _lock: &WriteLock,
        history: &History,
        look: &Look,
        prepared: &Prepared,
        file: &FileText,
        approved: &Approved,
    ) -> Result<Committed, Ending> {
        let target = look.path.target();
        let failed = |error: &dyn std::fmt::Display| Refusal::io(format!("write {}", target.name), error);
        let raw = file.text.raw();
        let bytes = encode(&target.name, &raw, file.charset, look.config.max_file_size)?;
        let removed = self.entry.outcome.operation == Some(Operation::Removed);
        let change = Change {
            id: &prepared.review.id,
            before: look.stored.as_ref(),
            after: (!removed).then_some(&bytes),
            remove_folders: prepared.made_folders,
        };

        let is_as_proposed = file.text.lf == prepared.review.proposed;
        if !is_as_proposed {
            let hunks = text::diff(&look.snapshot.base, &file.text.lf);
            (self.entry.removed, self.entry.added) = text::changed_lines(&hunks);
        }
        self.entry.time = Timestamp::now();
        self.entry.decided_by = Some(approved.by().to_owned());
        self.entry.made_folders = store::missing_folders(&look.path).map_err(|error| failed(&error))?;
        self.entry.encoding = Some(file.charset.encoding.name().to_owned());
        let parts = [
            (Part::Before, change.before.map(|before| &before.bytes[..])),
            (Part::After, change.after),
            (Part::Unsaved, look.snapshot.unsaved()),
            (Part::Proposed, (!is_as_proposed).then(|| prepared.review.proposed.as_bytes())),
            (Part::Typed, self.typed.as_ref().map(|typed| typed.as_bytes())),
        ];
        self.entry.stage = Stage::Writing;
        let recorded = history.save(&self.entry, &parts);
        self.entry.stage = Stage::Settled;
        recorded?;

        match store::write(&look.path, approved, &change) {
            Ok(()) => {
                let written = Written {
                    id: self.entry.id.clone(),
                    file: target.real.clone(),
                    removed,
                    buffer: look.snapshot.buffer.clone(),
                    had_unsaved_text: look.snapshot.has_unsaved_text,
                    text: file.text.lf.clone(),
                };
                self.reviewer.iter().for_each(|reviewer| reviewer.note_write(&written));
                self.written = Some(written);
                Ok(Committed::Done)
            }
            Err(WriteError::ChangedMeanwhile) => Ok(Committed::FileChanged),
            Err(WriteError::Failed(error)) => Err(failed(&error).into()),
            Err(WriteError::Torn(error)) => {
                self.entry.stage = Stage::Writing;
                Err(Ending::Torn(error.to_string()))
            }
        }
    }
}

pub fn encode<'a>(name: &str, raw: &'a str, charset: Charset, limit: u64) -> Result<Cow<'a, [u8]>, Refusal> {
    // The file would be binary from then on, and the write could not even be undone.
    if let Some(offset) = memchr::memchr(0, raw.as_bytes()) {
        let cause = format!("The new text of {name} has a NUL character (line {}).", text::line_at(raw, offset));
        return Err(Refusal::new(Reason::NotText, cause, "These tools write text only. Leave it out, or escape it."));
    }
    let bytes = charset.encode(raw).map_err(|offset| {
        let missing = raw[offset..].chars().next().map_or(0, u32::from);
        let cause = format!(
            "{name} is in {}, which lacks U+{missing:04X} (line {}).",
            charset.encoding.name(),
            text::line_at(raw, offset)
        );
        Refusal::new(
            Reason::Encoding,
            cause,
            "Leave that character out, or pass the right encoding, or ask the user to convert the file to UTF-8.",
        )
    })?;
    if bytes.len() as u64 > limit {
        Err(Refusal::too_large(format!("The new text of {name}"), limit))
    } else {
        Ok(bytes)
    }
}
