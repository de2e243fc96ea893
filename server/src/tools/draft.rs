//! What a proposal makes of the file as it is now: the text to show, in the form in which it would be stored.

use std::sync::Arc;

use super::edit::Editing;
use super::{Intent, Undo};
use crate::content::{self, Evidence};
use crate::outcome::{Cleanup, Note, Operation, Reason, Refusal, Warning};
use crate::text::{self, Charset, Encoding, FileText, Text};

const BOM: char = '\u{feff}';

pub struct Current<'a> {
    pub name: &'a str,
    pub file: Option<&'a FileText>,
    /// The file with any unsaved text.
    pub base: &'a Arc<String>,
    pub encoding: Option<Encoding>,
    /// Whether refusals must not quote the file.
    pub is_private: bool,
    pub size_limit: u64,
}

#[derive(Debug)]
pub struct Draft {
    pub operation: Operation,
    pub file: FileText,
    /// Whether the line ends are the caller's choice, rather than the file's.
    pub has_own_line_ends: bool,
    pub replaces_unsaved_text: bool,
    pub cleanups: Vec<Note<Cleanup>>,
    pub truncation: Option<Warning>,
}

#[derive(Debug)]
pub enum DraftError {
    Refused(Refusal),
    /// The file is as the proposal wants it.
    Unchanged,
    /// The lines that an undo would restore have changed since. It holds the text that the write left.
    Overtaken(Arc<String>),
}

impl From<Refusal> for DraftError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

pub fn draft(intent: &Intent, current: &Current) -> Result<Draft, DraftError> {
    match intent {
        Intent::Write { content, line_count, model, verbatim } => {
            let old = current.file.map(|file| file.text.lf.as_str());
            let sent = current.without_bom(content)?.to_owned();
            let evidence = Evidence { name: current.name, old, model: model.as_deref() };
            let (cleaned, cleanups) = if *verbatim { (sent, Vec::new()) } else { content::clean(sent, &evidence) };
            let sent = Text::new(cleaned);
            let truncation = content::truncation(&sent.lf, *line_count);
            Ok(Draft { cleanups, truncation, ..current.replace(sent, content, *verbatim)? })
        }
        Intent::Overwrite { content, .. } => {
            current.replace(Text::new(current.without_bom(content)?.to_owned()), content, false)
        }
        Intent::Append { content } => {
            let text = Text::new([current.base.as_str(), current.without_bom(content)?].concat());
            let draft = current.revise(text, content)?;
            Ok(if current.file.is_some() { Draft { operation: Operation::Appended, ..draft } } else { draft })
        }
        Intent::Edit(edits) => {
            let Some(file) = current.file else {
                let cause = format!("{} does not exist.", current.name);
                return Err(
                    Refusal::new(Reason::NoMatch, cause, "Check the path, or create it with write_to_file.").into()
                );
            };
            let editing =
                Editing { name: current.name, is_private: current.is_private, size_limit: current.size_limit };
            // The agent read the saved file, so unsaved text may be what keeps its edits from matching.
            match editing.apply(current.base, edits) {
                Ok(edited) => current.revise(Text::new(edited), ""),
                Err(refusal) if *current.base == file.text.lf => Err(refusal.into()),
                Err(_) => {
                    let edited = file.text.revised(editing.apply(&file.text.lf, edits)?.into());
                    current.replace(edited, "", true)
                }
            }
        }
        Intent::Undo(undo) => current.undo(undo),
    }
}

impl Current<'_> {
    fn without_bom<'c>(&self, content: &'c str) -> Result<&'c str, Refusal> {
        if content.len() as u64 > self.size_limit {
            return Err(Refusal::too_large(format!("The content for {}", self.name), self.size_limit));
        }
        Ok(content.trim_start_matches(BOM))
    }

    /// A new text for the saved file, into which any unsaved text is merged.
    fn replace(&self, mut sent: Text, content: &str, verbatim: bool) -> Result<Draft, DraftError> {
        if let Some(file) = self.file {
            if !verbatim {
                if file.text.lf.ends_with('\n') && !sent.lf.is_empty() && !sent.lf.ends_with('\n') {
                    sent = sent.revised([&sent.lf, "\n"].concat().into());
                }
                sent = sent.in_the_form_of(&file.text);
            }
            if sent == file.text {
                return Err(DraftError::Unchanged);
            }
        }
        let saved = self.file.map_or("", |file| &file.text.lf);
        let mut replaces_unsaved_text = false;
        if **self.base != saved {
            let merged;
            (merged, replaces_unsaved_text) = text::merge_preferring_theirs(saved, self.base, &sent.lf);
            sent = sent.revised(merged.into());
        }
        Ok(Draft { replaces_unsaved_text, has_own_line_ends: verbatim, ..self.plain_draft(sent, content) })
    }

    /// A new text for the file with its unsaved text.
    fn revise(&self, text: Text, content: &str) -> Result<Draft, DraftError> {
        match self.file {
            Some(_) if text.lf == *self.base => Err(DraftError::Unchanged),
            Some(file) => Ok(self.plain_draft(text.in_the_form_of(&file.text), content)),
            None => Ok(self.plain_draft(text, content)),
        }
    }

    fn undo(&self, undo: &Undo) -> Result<Draft, DraftError> {
        let overtaken =
            || DraftError::Overtaken(undo.after.as_ref().map(|after| after.text.lf.clone()).unwrap_or_default());
        let (operation, file) = match (&undo.before, &undo.after, self.file) {
            (before, _, now) if before.as_ref() == now => return Err(DraftError::Unchanged),
            (Some(before), None, None) if self.base.is_empty() => (Operation::Created, before.clone()),
            (None, Some(after), Some(now)) if after.text.lf == *self.base && after == now => {
                (Operation::Removed, FileText { text: now.text.revised(Arc::default()), charset: now.charset })
            }
            (Some(before), Some(after), Some(now)) if after == now && after.text.lf == *self.base => {
                (Operation::Modified, before.clone())
            }
            (Some(before), Some(after), Some(now)) => {
                let merged = text::merge(&after.text.lf, self.base, &before.text.lf).text().ok_or_else(overtaken)?;
                let changed_line_ends = before.text.ends.describe() != after.text.ends.describe();
                let form = if changed_line_ends { &before.text } else { &now.text };
                // Where line ends are mixed, the restored lines get their own again.
                let exact = text::merge(&after.text.raw(), &now.text.raw(), &before.text.raw()).text().map(Text::new);
                let is_in_same_form = now.text.ends.describe() == after.text.ends.describe();
                let exact = exact.filter(|exact| is_in_same_form && *exact.lf == merged);
                let file =
                    FileText { text: exact.unwrap_or_else(|| form.revised(merged.into())), charset: now.charset };
                if file == *now {
                    return Err(DraftError::Unchanged);
                }
                (Operation::Modified, file)
            }
            _ => return Err(overtaken()),
        };
        Ok(Draft { operation, has_own_line_ends: true, ..self.draft_of(file) })
    }

    /// An existing file keeps its encoding and BOM. A new one has a BOM if `content` has.
    fn plain_draft(&self, text: Text, content: &str) -> Draft {
        let encoding = self.encoding.unwrap_or(Encoding::UTF_8);
        let new = Charset { encoding, has_bom: content.starts_with(BOM) && encoding.is_unicode() };
        self.draft_of(FileText { text, charset: self.file.map_or(new, |file| file.charset) })
    }

    fn draft_of(&self, file: FileText) -> Draft {
        Draft {
            operation: if self.file.is_some() { Operation::Modified } else { Operation::Created },
            file,
            has_own_line_ends: false,
            replaces_unsaved_text: false,
            cleanups: Vec::new(),
            truncation: None,
        }
    }
}
