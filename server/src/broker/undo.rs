//! Reading an entry back: as texts to show, or as a proposal that undoes it.

use encoding_rs::Encoding;

use super::Gate;
use super::snapshot::undecodable;
use crate::guard::Scope;
use crate::history::{Entry, Part};
use crate::outcome::{Reason, Refusal};
use crate::text::{self, printable};
use crate::tools::{FileText, Intent, Location, Proposal, Undo};

/// An entry's parts for display, with `\n` line ends.
#[derive(Debug, serde::Serialize)]
pub struct Texts {
    pub before: Option<String>,
    pub after: Option<String>,
    pub proposed: Option<String>,
    pub typed: Option<String>,
    pub unsaved: Option<String>,
}

impl Texts {
    /// The two sides of the entry's diff: what was written, or else what was last on offer.
    pub fn sides(&self, entry: &Entry) -> (&str, &str) {
        let before = self.unsaved.as_ref().or(self.before.as_ref());
        let offered = self.typed.as_ref().or(self.proposed.as_ref()).filter(|_| !entry.is_written());
        (before.map_or("", String::as_str), offered.or(self.after.as_ref()).map_or("", String::as_str))
    }
}

impl Scope {
    pub(super) fn of(entry: &Entry) -> Self {
        Self { base: entry.workspace.first().cloned().unwrap_or_default(), folders: entry.workspace.clone() }
    }
}

impl Gate {
    pub fn entry(&self, id: &str) -> Result<Entry, Refusal> {
        self.history()?.entry(id)?.ok_or_else(|| {
            Refusal::new(
                Reason::InvalidParameter,
                format!("History has no entry {}.", printable(id)),
                "`writegate log` lists them.",
            )
        })
    }

    /// A part's bytes, unless a rule has come to forbid the path since.
    pub fn part(&self, entry: &Entry, part: Part) -> Result<Option<Vec<u8>>, Refusal> {
        let Some(bytes) = self.history()?.part(&entry.id, part)? else { return Ok(None) };
        match self.guard.check(&entry.path, &Scope::of(entry), &*self.config()?) {
            Err(refusal) if matches!(refusal.reason, Reason::Ignored | Reason::Protected) => Err(refusal),
            _ => Ok(Some(bytes)),
        }
    }

    pub fn texts(&self, entry: &Entry) -> Result<Texts, Refusal> {
        let read = |part, encoding| {
            let bytes = self.part(entry, part)?;
            Ok::<_, Refusal>(bytes.map(|bytes| text::normalize(text::decode_lossy(&bytes, encoding).into_owned())))
        };
        Ok(Texts {
            before: read(Part::Before, encoding(entry))?,
            after: read(Part::After, encoding(entry))?,
            proposed: read(Part::Proposed, None)?,
            typed: read(Part::Typed, None)?,
            unsaved: read(Part::Unsaved, None)?,
        })
    }

    /// The proposal, and the workspace that the write was checked against.
    pub(super) fn undo_proposal(&self, id: &str) -> Result<(Proposal, Scope), Refusal> {
        let entry = self.entry(id)?;
        if !entry.is_written() {
            let cause = format!("Entry {} is {}, so there is nothing to undo.", entry.id, entry.outcome.status);
            return Err(Refusal::new(Reason::InvalidParameter, cause, "`writegate log` lists the writes."));
        }
        let history = self.history()?;
        let file = |part| {
            let decode = |bytes: Vec<u8>| FileText::decode(&bytes, encoding(&entry));
            history
                .part(&entry.id, part)?
                .map(decode)
                .transpose()
                .map_err(|error| undecodable(&entry.path.to_string_lossy(), error))
        };
        let (mut before, after) = (file(Part::Before)?, file(Part::After)?);
        // Unsaved text that went into the write was the person's, so the undo returns to it.
        if let Some((unsaved, form)) = history.part(&entry.id, Part::Unsaved)?.zip(before.as_ref().or(after.as_ref())) {
            let unsaved = String::from_utf8_lossy(&unsaved).into_owned();
            before = Some(FileText { text: form.text.revised(unsaved.into()), charset: form.charset });
        }
        let intent =
            Intent::Undo(Box::new(Undo { id: entry.id.clone(), before, after, made_folders: entry.made_folders }));
        let path = Location::Recorded(entry.path.clone());
        Ok((Proposal { tool: "undo".to_owned(), path, encoding: encoding(&entry), intent }, Scope::of(&entry)))
    }
}

fn encoding(entry: &Entry) -> Option<&'static Encoding> {
    Encoding::for_label(entry.encoding.as_ref()?.as_bytes())
}
