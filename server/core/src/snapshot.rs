//! A checked path as it is at one moment, on disk and in the editors.

use std::sync::Arc;
use std::time::Duration;

use writegate_text::outcome::{Reason, Refusal};
use writegate_text::text::{self, DecodeError, Encoding, FileText};

use crate::buffers::{OpenBuffers, Unsaved};
use crate::change::{Conflict, Content, FileChange, FileState, Kind, Origin, Resolution};
use crate::clearance::Clearance;
use crate::config::Config;
use crate::guard::CheckedPath;
use crate::host::Host;
use crate::store::{self, Stored};

/// The file and the buffer are read at different moments, and an editor may be saving in between.
const READS_BEFORE_A_CLASH: usize = 3;
const TIME_TO_SAVE: Duration = Duration::from_millis(50);

/// What reading a call's files needs: who asks, under which config, and the editors around them.
pub struct Context<'a> {
    pub host: &'a Host,
    pub config: &'a Config,
    pub editors: &'a dyn OpenBuffers,
    pub origin: &'a Origin,
}

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// `None` if nothing is there.
    pub state: Option<FileState>,
    /// The file's text, with any unsaved text that is taken in.
    pub base: Arc<String>,
    pub unsaved: Option<Unsaved>,
    pub is_hard_linked: bool,
    pub is_read_only: bool,
    /// The encoding that the call or the editor states.
    pub encoding: Option<Encoding>,
}

impl Context<'_> {
    /// `known` is what the path is likely to hold, which spares decoding it again.
    pub fn read(
        &self,
        path: &CheckedPath,
        stated: Option<Encoding>,
        known: Option<&Content>,
    ) -> Result<(Snapshot, Option<Stored>), Resolution> {
        for earlier_reads in 0..READS_BEFORE_A_CLASH {
            if earlier_reads > 0 {
                std::thread::sleep(TIME_TO_SAVE);
                self.editors.forget();
            }
            let stored = store::read(path, self.config.max_file_size)?;
            let opened = self.editors.opened(&path.target().real)?;
            let encoding = stated.or(opened.encoding);
            let on_disk = stored.as_ref().map(|stored| {
                let known =
                    known.filter(|known| known.kind() == stored.kind && *known.bytes() == stored.bytes).cloned();
                stored.state(known.unwrap_or_else(|| Content::of(stored.kind, &stored.bytes, encoding)))
            });
            let state = self.after_earlier_calls(path, on_disk)?;

            let saved = state.as_ref().map(|state| state.content.shown_text()).unwrap_or_default();
            let mut unsaved =
                opened.unsaved.filter(|_| state.as_ref().is_none_or(|state| state.content.kind() == Kind::File));
            let mut base = saved.clone();
            if let Some(Unsaved { buffer, .. }) = &unsaved
                && state.as_ref().is_none_or(|state| state.content.text().is_some())
            {
                let Some(with_unsaved) = buffer.laid_over(&saved) else { continue };
                if with_unsaved == saved {
                    unsaved = None;
                } else if self.origin.takes_in_unsaved_text() {
                    base = with_unsaved;
                }
            }
            let is_hard_linked = stored.as_ref().is_some_and(|stored| stored.is_hard_linked);
            let is_read_only = stored.as_ref().is_some_and(|stored| stored.is_read_only);
            return Ok((Snapshot { state, base, unsaved, is_hard_linked, is_read_only, encoding }, stored));
        }
        Err(Resolution::Conflict { name: path.target().name.clone(), conflict: Conflict::UnsavedText })
    }

    /// An agent may ask for a whole batch of calls before it makes any. Each then starts from what those before it
    /// will have left.
    fn after_earlier_calls(
        &self,
        path: &CheckedPath,
        mut state: Option<FileState>,
    ) -> Result<Option<FileState>, Refusal> {
        let (host, real) = (self.host, &path.target().real);
        if self.origin.writer.batch().is_none() {
            return Ok(state);
        }
        let (ledger, config) = (host.ledger()?, host.config()?);
        for record in ledger.awaiting_agent(&self.origin.caller.id)? {
            if !record.origin.is_in_batch_of(self.origin) {
                continue;
            }
            let entry = ledger.with_files(record)?;
            for (position, file) in entry.accepted().filter(|(_, it)| it.facts.places().any(|at| at.path == *real)) {
                let clearance = Clearance::ask(&host.guard.pass(&self.origin.caller.scope, &config), &file.facts)?;
                let change = ledger.change(&entry, position, &clearance)?;
                let new = change.as_ref().and_then(FileChange::new_version).filter(|new| new.place.path == *real);
                state = new.map(|new| new.state.clone());
            }
        }
        Ok(state)
    }
}

impl Snapshot {
    pub fn saved_text(&self) -> Arc<String> {
        self.state.as_ref().map(|state| state.content.shown_text()).unwrap_or_default()
    }

    /// The unsaved text that is part of `base`.
    pub(crate) fn taken_in(&self) -> Option<&Unsaved> {
        self.unsaved.as_ref().filter(|_| self.base != self.saved_text())
    }

    /// Whether unsaved text that is not taken in would be lost if the file became `new`, or went.
    pub(crate) fn would_strand_unsaved_text(&self, new: Option<&Content>) -> bool {
        let Some(Unsaved { buffer, .. }) = self.unsaved.as_ref().filter(|_| self.taken_in().is_none()) else {
            return false;
        };
        new.and_then(Content::text).is_none_or(|new| buffer.laid_over(&new.text.lf).is_none())
    }

    pub(crate) fn ensure_writable(&self, name: &str) -> Result<(), Refusal> {
        if self.is_read_only {
            let advice = "Ask the user to make it writable, if it is meant to change.";
            return Err(Refusal::new(Reason::ReadOnly, format!("{name} is read-only."), advice));
        }
        Ok(())
    }
}

/// The content as text that can be edited, or why it is not.
pub(crate) fn as_text<'a>(
    name: &str,
    content: &'a Content,
    encoding: Option<Encoding>,
) -> Result<&'a FileText, Refusal> {
    let bytes = match content {
        Content::Text(file) => return Ok(file),
        Content::Binary(bytes) => bytes,
        Content::Folder => return Err(crate::guard::not_a_file(name)),
        Content::Link(_) => {
            let cause = format!("{name} is a link that this call moves or makes.");
            let advice = "Change the file that it leads to, in a call of its own.";
            return Err(Refusal::new(Reason::NotAFile, cause, advice));
        }
    };
    Err(match FileText::decode(bytes, encoding) {
        Ok(_) | Err(DecodeError::Binary) => Refusal::new(
            Reason::NotText,
            format!("{name} is a binary file."),
            "These tools write text only. If it is UTF-16 without a BOM, pass encoding: \"utf-16le\".",
        ),
        Err(DecodeError::Malformed(encoding)) => Refusal::new(
            Reason::Encoding,
            format!("{name} is not valid {}.", encoding.name()),
            "Pass its encoding, such as encoding: \"windows-1252\", \"gbk\" or \"shift_jis\".",
        ),
        Err(DecodeError::NotReversible(encoding)) => Refusal::new(
            Reason::Encoding,
            format!("{name} has bytes that would change if it were written back as {}.", encoding.name()),
            "Pass another encoding, or ask the user to convert the file to UTF-8.",
        ),
    })
}

/// A new text as content, if it can be stored.
pub(crate) fn storable(name: &str, file: FileText, size_limit: u64) -> Result<Content, Refusal> {
    let raw = file.text.raw();
    // The file would be binary from then on.
    if let Some(offset) = memchr::memchr(0, raw.as_bytes()) {
        let cause = format!("The new text of {name} has a NUL character (line {}).", text::line_at(&raw, offset));
        return Err(Refusal::new(Reason::NotText, cause, "These tools write text only. Leave it out, or escape it."));
    }
    let size = file.charset.encode(&raw).map(|bytes| bytes.len()).map_err(|offset| {
        let missing = raw[offset..].chars().next().map_or(0, u32::from);
        let (encoding, line) = (file.charset.encoding.name(), text::line_at(&raw, offset));
        Refusal::new(
            Reason::Encoding,
            format!("{name} is in {encoding}, which lacks U+{missing:04X} (line {line})."),
            "Leave that character out, or pass the right encoding, or ask the user to convert the file to UTF-8.",
        )
    })?;
    if size as u64 > size_limit {
        return Err(Refusal::too_large(format!("The new text of {name}"), size_limit));
    }
    Ok(Content::Text(file))
}

/// A unified diff, for an excerpt.
pub(crate) fn unified_diff(name: &str, old: &str, new: &str) -> String {
    const CONTEXT_LINES: usize = 3;
    text::unified(name, &text::sections(old, new, &text::diff(old, new), CONTEXT_LINES))
}
