//! What a proposal makes of the file as it is now: the text to show, in the form in which it would be stored.

use std::sync::Arc;

use super::edit;
use super::proposal::{Edit, Intent};
use crate::content::{self, Evidence};
use crate::notebook;
use crate::outcome::{Cleanup, Note, Operation, Reason, Refusal, Warning};
use crate::patch::{self, FilePatch, Miss};
use crate::text::{self, Charset, Encoding, FileText, Text};

const BOM: char = '\u{feff}';
const UNCHANGED: DraftError = DraftError::Unchanged { cleanups: Vec::new(), remarks: Vec::new() };

pub struct Current<'a> {
    pub name: &'a str,
    pub file: Option<&'a FileText>,
    /// The file with any unsaved text.
    pub base: &'a Arc<String>,
    pub encoding: Option<Encoding>,
    pub size_limit: u64,
}

#[derive(Debug)]
pub struct Draft {
    pub operation: Operation,
    pub file: FileText,
    /// Whether the line ends and the BOM are the caller's choice, rather than the file's.
    pub has_own_line_ends: bool,
    pub replaces_unsaved_text: bool,
    pub cleanups: Vec<Note<Cleanup>>,
    /// Those that come from the call itself, rather than from the diff.
    pub warnings: Vec<Warning>,
    /// Sentences for the agent. They never quote the file.
    pub remarks: Vec<String>,
    /// The proposal without its clean-ups, if there were any, with `\n` line ends.
    pub as_sent: Option<String>,
}

/// Why a proposal gives no new text for a file.
#[derive(Debug)]
pub enum DraftError {
    /// If an edit or a hunk has no one place in the file, `quote` may follow the refusal's advice. The file's text is
    /// only ever there, so that it can be withheld.
    Refused { refusal: Refusal, quote: Option<String> },
    /// The file is as the proposal wants it. The remarks say what that hides, if anything.
    Unchanged { cleanups: Vec<Note<Cleanup>>, remarks: Vec<String> },
}

impl From<Refusal> for DraftError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused { refusal, quote: None }
    }
}

impl From<Miss> for DraftError {
    fn from(miss: Miss) -> Self {
        Self::Refused { refusal: miss.refusal, quote: miss.quote }
    }
}

pub fn draft(intent: &Intent, current: &Current) -> Result<Draft, DraftError> {
    match intent {
        Intent::Write { content, line_count, model, verbatim } => {
            current.check_size(content)?;
            if *verbatim {
                let sent = current.as_it_stands(content);
                let warnings = Vec::from_iter(content::truncation(&sent.text.lf, *line_count));
                return Ok(Draft { warnings, has_own_line_ends: true, ..current.replace(sent)? });
            }
            current.clean_and_write(content, *line_count, model.as_deref())
        }
        Intent::Overwrite { content, .. } => {
            current.check_size(content)?;
            current.overwrite(Text::new(without_bom(content).to_owned()), content.starts_with(BOM))
        }
        Intent::Append { content } => {
            current.check_size(content)?;
            let text = Text::new([current.base.as_str(), without_bom(content)].concat());
            let draft = current.revise(text, content.starts_with(BOM))?;
            Ok(if current.file.is_some() { Draft { operation: Operation::Appended, ..draft } } else { draft })
        }
        Intent::Edit(edits) => current.edit(edits),
        Intent::Cell(edit) => current.revise(Text::new(notebook::edit(current.name, current.base, edit)?), false),
        Intent::Patch(patch) => current.patch(patch),
    }
}

impl Current<'_> {
    fn clean_and_write(
        &self,
        content: &str,
        line_count: Option<usize>,
        model: Option<&str>,
    ) -> Result<Draft, DraftError> {
        let old = self.file.map(|file| file.text.lf.as_str());
        let sent = without_bom(content);
        let (cleaned, cleanups) =
            content::clean(sent.to_owned(), &Evidence { name: self.name, old, model, line_count });
        let cleaned = Text::new(cleaned);
        let warnings = Vec::from_iter(content::truncation(&cleaned.lf, line_count));
        let draft = match self.overwrite(cleaned, content.starts_with(BOM)) {
            Err(DraftError::Unchanged { .. }) if !cleanups.is_empty() => {
                let remark = "The content differed from the file only by what was cleaned up. If that was meant, send \
                    it to write_to_file with verbatim: true.";
                return Err(DraftError::Unchanged { cleanups, remarks: vec![remark.to_owned()] });
            }
            result => result?,
        };
        let mut as_sent = None;
        if !cleanups.is_empty() {
            // It goes the same way as the cleaned text, so that taking it keeps the unsaved text too.
            as_sent = Some(match self.overwrite(Text::new(sent.to_owned()), false) {
                Ok(uncleaned) => Arc::unwrap_or_clone(uncleaned.file.text.lf),
                Err(_) => self.base.to_string(),
            });
        }
        Ok(Draft { cleanups, warnings, as_sent, ..draft })
    }

    /// A whole new text, which takes on the file's line ends, final newline and BOM.
    fn overwrite(&self, sent: Text, has_bom: bool) -> Result<Draft, DraftError> {
        let Some(file) = self.file else {
            return self.replace(FileText { text: sent, charset: self.charset(has_bom) });
        };
        let mut text = sent.clone();
        if file.text.lf.ends_with('\n') && !text.lf.is_empty() && !text.lf.ends_with('\n') {
            text = text.revised([&text.lf, "\n"].concat().into());
        }
        let text = text.in_the_form_of(&file.text);
        if text == file.text {
            let remarks = Vec::from_iter(hidden_change_of_form(file, &sent, has_bom));
            return Err(DraftError::Unchanged { cleanups: Vec::new(), remarks });
        }
        self.replace(FileText { text, charset: file.charset })
    }

    fn edit(&self, edits: &[Edit]) -> Result<Draft, DraftError> {
        let Some(file) = self.file else { return Err(self.no_file("write_to_file")) };
        let apply_to = |text: &str| edit::apply(self.name, edits, text, self.size_limit);
        let (draft, remarks) = match apply_to(self.base) {
            Ok(edited) => (self.revise(Text::new(edited.text), false)?, edited.remarks),
            Err(miss) if *self.base == file.text.lf => return Err(miss.into()),
            // The agent read the saved file, so unsaved text may be what keeps its edits from matching.
            Err(_) => {
                let edited = apply_to(&file.text.lf)?;
                let sent = FileText { text: file.text.revised(edited.text.into()), charset: file.charset };
                (self.replace(sent)?, edited.remarks)
            }
        };
        Ok(Draft { remarks, ..draft })
    }

    /// A patch is made against the saved file, so it is tried there first.
    fn patch(&self, patch: &FilePatch) -> Result<Draft, DraftError> {
        let Some(file) = self.file else {
            if !patch.can_create() {
                return Err(self.no_file("a patch that adds it"));
            }
            let created = patch::apply(self.name, patch, "")?;
            self.check_size(&created.text)?;
            return self.replace(self.as_it_stands(&created.text));
        };
        let apply_to = |text: &Text| {
            let bom = if file.charset.has_bom { "\u{feff}" } else { "" };
            patch::apply(self.name, patch, &[bom, &text.raw()].concat())
        };
        let (draft, remarks) = match apply_to(&file.text) {
            Ok(patched) => (self.replace(self.as_it_stands(&patched.text))?, patched.remarks),
            Err(miss) if *self.base == file.text.lf => return Err(miss.into()),
            Err(miss) => {
                let patched = apply_to(&file.text.revised(self.base.clone())).map_err(|_| miss)?;
                (self.draft_of(self.as_it_stands(&patched.text)), patched.remarks)
            }
        };
        let new = &draft.file;
        let has_own_line_ends = new.charset != file.charset || file.text.revised(new.text.lf.clone()) != new.text;
        Ok(Draft { has_own_line_ends, remarks, ..draft })
    }

    /// A new version of the saved file, into which any unsaved text is merged.
    fn replace(&self, mut sent: FileText) -> Result<Draft, DraftError> {
        if self.file == Some(&sent) {
            return Err(UNCHANGED);
        }
        let saved = self.file.map_or("", |file| &file.text.lf);
        let mut replaces_unsaved_text = false;
        if **self.base != saved {
            let merged;
            (merged, replaces_unsaved_text) = text::merge_preferring_theirs(saved, self.base, &sent.text.lf);
            sent.text = sent.text.revised(merged.into());
        }
        Ok(Draft { replaces_unsaved_text, ..self.draft_of(sent) })
    }

    /// A new version of the file with its unsaved text. `has_bom` counts only if there is no file yet.
    fn revise(&self, text: Text, has_bom: bool) -> Result<Draft, DraftError> {
        match self.file {
            Some(_) if text.lf == *self.base => Err(UNCHANGED),
            Some(file) => Ok(self.draft_of(FileText { text: text.in_the_form_of(&file.text), charset: file.charset })),
            None => Ok(self.draft_of(FileText { text, charset: self.charset(has_bom) })),
        }
    }

    /// The content with its own line ends, final newline and BOM.
    fn as_it_stands(&self, content: &str) -> FileText {
        let text = Text::new(content.strip_prefix(BOM).unwrap_or(content).to_owned());
        FileText { text, charset: self.charset(content.starts_with(BOM)) }
    }

    /// The file's encoding, with a BOM or none where that is a free choice. UTF-16 is known only by its BOM, so an
    /// existing file keeps it, and the legacy encodings have none.
    fn charset(&self, has_bom: bool) -> Charset {
        let encoding = self.file.map(|file| file.charset.encoding).or(self.encoding).unwrap_or(Encoding::UTF_8);
        match self.file {
            Some(file) if encoding != Encoding::UTF_8 => file.charset,
            _ => Charset { encoding, has_bom: has_bom && encoding.is_unicode() },
        }
    }

    fn check_size(&self, content: &str) -> Result<(), Refusal> {
        if content.len() as u64 > self.size_limit {
            return Err(Refusal::too_large(format!("The content for {}", self.name), self.size_limit));
        }
        Ok(())
    }

    fn no_file(&self, way_to_create: &str) -> DraftError {
        let advice = format!("Check the path, or create it with {way_to_create}.");
        Refusal::new(Reason::NoMatch, format!("{} does not exist.", self.name), advice).into()
    }

    fn draft_of(&self, file: FileText) -> Draft {
        Draft {
            operation: if self.file.is_some() { Operation::Modified } else { Operation::Created },
            file,
            has_own_line_ends: false,
            replaces_unsaved_text: false,
            cleanups: Vec::new(),
            warnings: Vec::new(),
            remarks: Vec::new(),
            as_sent: None,
        }
    }
}

fn without_bom(content: &str) -> &str {
    content.trim_start_matches(BOM)
}

/// Tells the caller how to change only the line ends or the BOM, since such a call otherwise has no effect.
fn hidden_change_of_form(file: &FileText, sent: &Text, has_bom: bool) -> Option<String> {
    let mut kept = Vec::new();
    if sent.has_line_end() && sent.ends != file.text.revised(sent.lf.clone()).ends {
        kept.push(format!("its {} line ends", file.text.ends.describe()));
    }
    if sent.lf.len() != file.text.lf.len() {
        kept.push("its final newline".to_owned());
    }
    if has_bom != file.charset.has_bom && file.charset.encoding == Encoding::UTF_8 {
        kept.push(if has_bom { "its lack of a BOM" } else { "its BOM" }.to_owned());
    }
    if kept.is_empty() {
        return None;
    }
    let kept = kept.join(" and ");
    Some(format!("The file keeps {kept}. To change that, send the content to write_to_file with verbatim: true."))
}
