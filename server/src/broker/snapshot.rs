//! A checked file as it is at one moment, on disk and in the editor.

use std::sync::Arc;

use super::ending::Ending;
use crate::config::Config;
use crate::guard::CheckedPath;
use crate::outcome::{Reason, Refusal};
use crate::review::Buffer;
use crate::store::{self, Stored};
use crate::text::{self, DecodeError, Encoding, FileText};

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
    pub encoding: Option<Encoding>,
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
        stated: Option<Encoding>,
    ) -> Result<Self, Ending> {
        let encoding = stated.or(buffer.as_ref().and_then(|buffer| buffer.encoding));
        let file = stored
            .map(|stored| FileText::decode(&stored.bytes, encoding))
            .transpose()
            .map_err(|error| undecodable(name, error))?;
        let saved = file.as_ref().map(|file| file.text.lf.clone()).unwrap_or_default();
        let base = match &buffer {
            Some(buffer) => {
                text::with_unsaved_text(&saved, &buffer.saved, &buffer.text).ok_or(Ending::BufferClashes)?
            }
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
