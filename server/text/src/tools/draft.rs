//! What a proposal makes of the file as it is now: the text to show, in the form in which it would be stored.

use std::sync::Arc;

use super::edit;
use crate::content::{self, Evidence};
use crate::notebook;
use crate::outcome::{Cleanup, Note, Reason, Refusal, Warning};
use crate::patch::{self, Miss};
use crate::proposal::patch::FilePatch;
use crate::proposal::{Edit, Intent};
use crate::text::{self, Charset, Encoding, FileText, Text};

const BOM: char = '\u{feff}';

pub struct Current<'a> {
    pub name: &'a str,
    pub file: Option<&'a FileText>,
    /// The file with any unsaved text.
    pub base: &'a Arc<String>,
    pub encoding: Option<Encoding>,
    pub size_limit: u64,
}

#[derive(Debug, Default)]
pub struct Draft {
    /// `None` if the file is as the proposal wants it. The remarks then say what that hides, if anything.
    pub file: Option<FileText>,
    /// Whether the line ends and the BOM are the caller's choice, rather than the file's.
    pub has_own_line_ends: bool,
    pub replaces_unsaved_text: bool,
    pub cleanups: Vec<Note<Cleanup>>,
    /// Those that come from the call itself, rather than from the diff.
    pub warnings: Vec<Warning>,
    /// Sentences for the agent. They never quote the file.
    pub remarks: Vec<String>,
    /// The proposal without its clean-ups, if there were any, with `\n` line ends.
    pub as_sent: Option<Arc<String>>,
}

impl From<FileText> for Draft {
    fn from(file: FileText) -> Self {
        Self { file: Some(file), ..Self::default() }
    }
}

pub fn draft(intent: &Intent, current: &Current) -> Result<Draft, Miss> {
    if let Intent::Write { content, .. } | Intent::Overwrite { content, .. } | Intent::Append { content } = intent {
        current.check_size(content)?;
    }
    Ok(match intent {
        Intent::Write { content, line_count, verbatim: true, .. } => {
            let sent = current.as_it_stands(content);
            let warnings = Vec::from_iter(content::truncation(&sent.text.lf, *line_count));
            Draft { warnings, has_own_line_ends: true, ..current.replace(sent) }
        }
        Intent::Write { content, line_count, model, .. } => {
            current.clean_and_write(content, *line_count, model.as_deref())
        }
        Intent::Overwrite { content, .. } => {
            current.overwrite(Text::new(without_bom(content).to_owned()), content.starts_with(BOM))
        }
        Intent::Append { content } => {
            let text = Text::new([current.base.as_str(), without_bom(content)].concat());
            current.revise(text, content.starts_with(BOM))
        }
        Intent::Edit(edits) => current.edit(edits)?,
        Intent::Cell(edit) => current.revise(Text::new(notebook::edit(current.name, current.base, edit)?), false),
        Intent::Patch(patch) => current.patch(patch)?,
    })
}

impl Current<'_> {
    fn clean_and_write(&self, content: &str, line_count: Option<usize>, model: Option<&str>) -> Draft {
        let old = self.file.map(|file| file.text.lf.as_str());
        let sent = without_bom(content);
        let (cleaned, cleanups) =
            content::clean(sent.to_owned(), &Evidence { name: self.name, old, model, line_count });
        let cleaned = Text::new(cleaned);
        let warnings = Vec::from_iter(content::truncation(&cleaned.lf, line_count));
        let draft = Draft { cleanups, warnings, ..self.overwrite(cleaned, content.starts_with(BOM)) };
        if draft.cleanups.is_empty() {
            return draft;
        }
        if draft.file.is_none() {
            let remark = "The content differed from the file only by what was cleaned up. If that was meant, send \
                it to write_to_file with verbatim: true.";
            return Draft { remarks: vec![remark.to_owned()], ..draft };
        }
        // It goes the same way as the cleaned text, so that taking it keeps the unsaved text too.
        let uncleaned = self.overwrite(Text::new(sent.to_owned()), false).file;
        Draft { as_sent: Some(uncleaned.map_or_else(|| self.base.clone(), |file| file.text.lf)), ..draft }
    }

    /// A whole new text, which takes on the file's line ends, final newline and BOM.
    fn overwrite(&self, sent: Text, has_bom: bool) -> Draft {
        let Some(file) = self.file else {
            return self.replace(FileText { text: sent, charset: self.charset(has_bom) });
        };
        let mut text = sent.clone();
        if file.text.lf.ends_with('\n') && !text.lf.is_empty() && !text.lf.ends_with('\n') {
            text = text.revised([&text.lf, "\n"].concat().into());
        }
        let text = text.in_the_form_of(&file.text);
        if text == file.text {
            return Draft { remarks: Vec::from_iter(hidden_change_of_form(file, &sent, has_bom)), ..Draft::default() };
        }
        self.replace(FileText { text, charset: file.charset })
    }

    fn edit(&self, edits: &[Edit]) -> Result<Draft, Miss> {
        let Some(file) = self.file else { return Err(self.no_file("write_to_file")) };
        let apply_to = |text: &str| edit::apply(self.name, edits, text, self.size_limit);
        let (draft, remarks) = match apply_to(self.base) {
            Ok(edited) => (self.revise(Text::new(edited.text), false), edited.remarks),
            Err(miss) if *self.base == file.text.lf => return Err(miss),
            // The agent read the saved file, so unsaved text may be what keeps its edits from matching.
            Err(_) => {
                let edited = apply_to(&file.text.lf)?;
                let sent = FileText { text: file.text.revised(edited.text.into()), charset: file.charset };
                (self.replace(sent), edited.remarks)
            }
        };
        Ok(if draft.file.is_some() { Draft { remarks, ..draft } } else { draft })
    }

    /// A patch is made against the saved file, so it is tried there first.
    fn patch(&self, patch: &FilePatch) -> Result<Draft, Miss> {
        let Some(file) = self.file else {
            if !patch.can_create() {
                return Err(self.no_file("a patch that adds it"));
            }
            let created = patch::apply(self.name, patch, "")?;
            self.check_size(&created.text)?;
            return Ok(self.replace(self.as_it_stands(&created.text)));
        };
        let apply_to = |text: &Text| {
            let bom = if file.charset.has_bom { "\u{feff}" } else { "" };
            patch::apply(self.name, patch, &[bom, &text.raw()].concat())
        };
        let (draft, remarks) = match apply_to(&file.text) {
            Ok(patched) => (self.replace(self.as_it_stands(&patched.text)), patched.remarks),
            Err(miss) if *self.base == file.text.lf => return Err(miss),
            Err(miss) => {
                let patched = apply_to(&file.text.revised(self.base.clone())).map_err(|_| miss)?;
                (self.as_it_stands(&patched.text).into(), patched.remarks)
            }
        };
        let Some(new) = &draft.file else { return Ok(draft) };
        let has_own_line_ends = new.charset != file.charset || file.text.revised(new.text.lf.clone()) != new.text;
        Ok(Draft { has_own_line_ends, remarks, ..draft })
    }

    /// A new version of the saved file, into which any unsaved text is merged.
    fn replace(&self, mut sent: FileText) -> Draft {
        if self.file == Some(&sent) {
            return Draft::default();
        }
        let saved = self.file.map_or("", |file| &file.text.lf);
        let mut replaces_unsaved_text = false;
        if **self.base != saved {
            let merged;
            (merged, replaces_unsaved_text) = text::merge_preferring_theirs(saved, self.base, &sent.text.lf);
            sent.text = sent.text.revised(merged.into());
        }
        Draft { replaces_unsaved_text, ..sent.into() }
    }

    /// A new version of the file with its unsaved text. `has_bom` counts only if there is no file yet.
    fn revise(&self, text: Text, has_bom: bool) -> Draft {
        match self.file {
            Some(_) if text.lf == *self.base => Draft::default(),
            Some(file) => FileText { text: text.in_the_form_of(&file.text), charset: file.charset }.into(),
            None => FileText { text, charset: self.charset(has_bom) }.into(),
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

    fn no_file(&self, way_to_create: &str) -> Miss {
        let advice = format!("Check the path, or create it with {way_to_create}.");
        Refusal::new(Reason::NoMatch, format!("{} does not exist.", self.name), advice).into()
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
