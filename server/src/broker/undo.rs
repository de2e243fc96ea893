//! Reading an entry back: as texts to show, or as a proposal that undoes it.

use super::Gate;
use super::snapshot::undecodable;
use crate::guard::Scope;
use crate::history::{Entry, Part};
use crate::outcome::{Operation, Reason, Refusal, Status};
use crate::text::{self, Encoding, FileText, printable};
use crate::tools::{Intent, Proposal, ProposalKind, Step, Undo};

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
        self.history()?.part(&entry.id, part)?.map(|bytes| self.ensure_readable(entry).map(|()| bytes)).transpose()
    }

    fn ensure_readable(&self, entry: &Entry) -> Result<(), Refusal> {
        match self.guard.pass(&Scope::of(entry), &*self.config()?).check(&entry.path) {
            Err(refusal) if matches!(refusal.reason, Reason::Ignored | Reason::Protected) => Err(refusal),
            _ => Ok(()),
        }
    }

    /// Once this has succeeded, the diffs in the entry's outcome may be shown too.
    pub fn texts(&self, entry: &Entry) -> Result<Texts, Refusal> {
        if entry.outcome.diff.is_some() || entry.outcome.user_edits.is_some() {
            self.ensure_readable(entry)?;
        }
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
        let path = entry.path.to_string_lossy().into_owned();
        let steps = vec![Step { path, encoding: encoding(&entry), intent: Some(intent), ..Step::default() }];
        Ok((Proposal { tool: "undo".to_owned(), summary: None, kind: ProposalKind::OneFile, steps }, Scope::of(&entry)))
    }
}

/// An undo's outcome is read by the person who asked for it, not by a model.
pub(super) fn reword(entry: &mut Entry) {
    let (Some(undone), Some(name)) = (&entry.undoes, &entry.outcome.path) else { return };
    entry.outcome.message = match entry.outcome.status {
        Status::Written if entry.outcome.operation == Some(Operation::Removed) => {
            format!("Undid {undone}: removed {name}. `writegate undo {}` brings it back.", entry.id)
        }
        Status::Written => format!("Undid {undone} in {name}. `writegate undo {}` redoes it.", entry.id),
        Status::Unchanged => format!("{name} has nothing left of {undone} to undo. Nothing was written."),
        Status::Rejected => format!("{undone} was not undone, and {name} stays as it is."),
        Status::Conflict => format!(
            "{undone} can't be undone: {name} has later changes that would be lost. Nothing was written. `writegate show {undone}` has the old text."
        ),
        _ => return,
    };
}

pub(super) fn encoding(entry: &Entry) -> Option<Encoding> {
    Encoding::for_label(entry.encoding.as_ref()?)
}
