//! A checked file as it is at one moment, on disk and in the editor.

use std::ops::Range;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::ending::Ending;
use crate::config::Config;
use crate::guard::CheckedPath;
use crate::outcome::{Reason, Refusal};
use crate::review::Buffer;
use crate::store::{self, Stored};
use crate::text::{self, DecodeError};
use crate::tools::FileText;

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub file: Option<FileText>,
    /// The editor's text, if the file is open.
    pub buffer: Option<Arc<String>>,
    /// The file with any unsaved text.
    pub base: Arc<String>,
    pub has_unsaved_text: bool,
    pub is_hard_linked: bool,
    /// The encoding that the call or the editor states.
    pub encoding: Option<&'static Encoding>,
}

pub fn read_writable(path: &CheckedPath, config: &Config) -> Result<Option<Stored>, Refusal> {
    let stored = store::read(path, config.max_file_size)?;
    if stored.as_ref().is_some_and(|stored| stored.is_read_only) {
        let cause = format!("{} is read-only.", path.target().name);
        return Err(Refusal::new(
            Reason::ReadOnly,
            cause,
            "Ask the user to make it writable, if it is meant to change.",
        ));
    }
    Ok(stored)
}

impl Snapshot {
    pub fn new(
        name: &str,
        stored: Option<&Stored>,
        buffer: Option<Buffer>,
        stated: Option<&'static Encoding>,
    ) -> Result<Self, Ending> {
        let encoding = stated.or(buffer.as_ref().and_then(|buffer| buffer.encoding));
        let file = stored
            .map(|stored| FileText::decode(&stored.bytes, encoding))
            .transpose()
            .map_err(|error| undecodable(name, error))?;
        let saved = file.as_ref().map(|file| file.text.lf.clone()).unwrap_or_default();
        let base = match &buffer {
            Some(buffer) => with_unsaved_text(&saved, buffer).ok_or(Ending::BufferClashes)?,
            None => saved.clone(),
        };
        Ok(Self {
            has_unsaved_text: base != saved,
            is_hard_linked: stored.is_some_and(|stored| stored.is_hard_linked),
            buffer: buffer.map(|buffer| buffer.text),
            file,
            base,
            encoding,
        })
    }

    /// The buffer, if it holds anything that the file lacks.
    pub fn unsaved(&self) -> Option<&[u8]> {
        self.has_unsaved_text.then(|| self.base.as_bytes())
    }
}

/// `file` with what the person has typed since the buffer last matched it, or `None` if the two clash.
pub fn with_unsaved_text(file: &Arc<String>, buffer: &Buffer) -> Option<Arc<String>> {
    if !buffer.has_unsaved_text() || buffer.text == *file {
        Some(file.clone())
    } else if buffer.saved == *file {
        Some(buffer.text.clone())
    } else if has_change(&buffer.text, &buffer.saved, file) {
        // The buffer was reloaded, and typed in since.
        Some(buffer.text.clone())
    } else if has_change(file, &buffer.saved, &buffer.text) {
        // A write took the unsaved text, and the buffer is not reloaded yet.
        Some(file.clone())
    } else {
        text::merge(&buffer.saved, &buffer.text, file).map(Arc::new)
    }
}

/// Whether `text` has the change from `old` to `new`: all the lines that it added, and none that it removed.
pub fn has_change(text: &str, old: &str, new: &str) -> bool {
    let missing_from_text = |version| {
        text::diff(version, text).into_iter().map(|hunk| hunk.old.lines).filter(|lines| !lines.is_empty()).collect()
    };
    let (gone_from_old, gone_from_new): (Vec<_>, Vec<_>) = (missing_from_text(old), missing_from_text(new));
    let first_reaching =
        |gone: &[Range<usize>], line| gone.get(gone.partition_point(|lines| lines.end <= line)).cloned();
    text::diff(old, new).into_iter().all(|hunk| {
        let (removed, added) = (hunk.old.lines, hunk.new.lines);
        let covers_removed = |gone: Range<usize>| gone.start <= removed.start && removed.end <= gone.end;
        (removed.is_empty() || first_reaching(&gone_from_old, removed.start).is_some_and(covers_removed))
            && (added.is_empty()
                || first_reaching(&gone_from_new, added.start).is_none_or(|gone| gone.start >= added.end))
    })
}

pub fn undecodable(name: &str, error: DecodeError) -> Refusal {
    match error {
        DecodeError::Binary => Refusal::new(
            Reason::NotText,
            format!("{name} is a binary file."),
            "These tools write text only. If it is UTF-16 without a BOM, pass encoding: \"utf-16le\".",
        ),
        DecodeError::Malformed(encoding) => Refusal::new(
            Reason::Encoding,
            format!("{name} is not valid {}.", encoding.name()),
            "Pass its encoding, such as encoding: \"windows-1252\", \"gbk\" or \"shift_jis\".",
        ),
        DecodeError::NotReversible(encoding) => Refusal::new(
            Reason::Encoding,
            format!("{name} has bytes that would change if it were written back as {}.", encoding.name()),
            "Pass another encoding, or ask the user to convert the file to UTF-8.",
        ),
    }
}
