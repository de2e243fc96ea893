//! Reads a file's stored texts for a report. It asks the guard first, and gives nothing on any error.

use std::sync::Arc;

use writegate_text::outcome::{Reason, Refusal};
use writegate_text::text::{self, printable};

use crate::change::FileState;
use crate::clearance::Clearance;
use crate::config::Config;
use crate::guard::Scope;
use crate::host::Host;
use crate::ledger::{Entry, Ledger, Part};

#[derive(Clone, Copy)]
pub enum Audience<'a> {
    /// `show`, `diff` and an editor's history. They print a private file's text, since that is how to recover it.
    Person,
    /// Whoever gets an outcome, from this workspace.
    Caller(&'a Scope),
}

/// What the ledger keeps of files.
pub struct Archive<'a> {
    host: &'a Host,
    pub(super) ledger: Arc<Ledger>,
    config: Arc<Config>,
}

/// One file's parts for display, with `\n` line ends.
#[derive(Debug, Default, serde::Serialize)]
pub struct Texts {
    pub before: Option<String>,
    pub after: Option<String>,
    pub proposed: Option<String>,
    pub typed: Option<String>,
    pub unsaved: Option<String>,
}

impl<'a> Archive<'a> {
    pub fn open(host: &'a Host) -> Result<Self, Refusal> {
        Ok(Self { host, ledger: host.ledger()?, config: host.config()? })
    }

    /// The entry of a set's id or a file's, and for a file's its position.
    pub fn find(&self, id: &str) -> Result<(Entry, Option<usize>), Refusal> {
        let (set, position) = crate::change::split_id(id);
        let entry =
            self.ledger.entry(&set)?.filter(|entry| position.is_none_or(|position| position < entry.files.len()));
        let missing = || format!("History has no entry {}.", printable(&id.chars().take(40).collect::<String>()));
        let entry =
            entry.ok_or_else(|| Refusal::new(Reason::InvalidParameter, missing(), "`writegate log` lists them."))?;
        Ok((entry, position))
    }

    /// One part, byte for byte.
    pub fn part(&self, entry: &Entry, position: usize, part: Part) -> Result<Option<Vec<u8>>, Refusal> {
        self.disclose(entry, position, part, Audience::Person)
    }

    pub fn texts(&self, entry: &Entry, position: usize) -> Result<Texts, Refusal> {
        let file = &entry.files[position];
        let read = |part, form: Option<&crate::change::Form>| {
            let decode = |bytes: Vec<u8>| match form.map(|form| (form.kind, form.encoding())) {
                Some((crate::change::Kind::File, None)) => format!("({} bytes that are not text)\n", bytes.len()),
                form => {
                    text::normalize(text::decode_lossy(&bytes, form.and_then(|(_, encoding)| encoding)).into_owned())
                }
            };
            Ok::<_, Refusal>(self.part(entry, position, part)?.map(decode))
        };
        Ok(Texts {
            before: read(Part::Before, file.old.as_ref())?,
            after: read(Part::After, file.new.as_ref())?,
            proposed: read(Part::Proposed, None)?,
            typed: read(Part::Typed, None)?,
            unsaved: read(Part::Unsaved, None)?,
        })
    }

    /// For the buffer of a file that was written: the file's new text, and the buffer's text that went into it.
    pub fn for_buffer(&self, entry: &Entry, position: usize) -> Result<(Arc<String>, Option<Arc<String>>), Refusal> {
        let after = entry.files[position].new.as_ref().zip(self.part(entry, position, Part::After)?);
        let text = after.map(|(form, bytes)| FileState::restore(form, &bytes).content.shown_text());
        let buffer = self.part(entry, position, Part::Buffer)?;
        Ok((text.unwrap_or_default(), buffer.map(|bytes| String::from_utf8_lossy(&bytes).into_owned().into())))
    }

    /// Every text that `report` gives out comes through here. `None` if the file has no such part.
    /// A caller is refused the text of a file that was private when it was proposed, or is now.
    pub(super) fn disclose(
        &self,
        entry: &Entry,
        position: usize,
        part: Part,
        audience: Audience,
    ) -> Result<Option<Vec<u8>>, Refusal> {
        let (id, Some(file)) = (entry.record.id(), entry.files.get(position)) else { return Ok(None) };
        if !self.ledger.has_text(id, position, part)? {
            return Ok(None);
        }
        let (scope, withholds_private) = match audience {
            Audience::Person => (&entry.record.origin.caller.scope, false),
            Audience::Caller(scope) => (scope, true),
        };
        let (pass, facts) = (self.host.guard.pass(scope, &self.config), &file.facts);
        let clearance = Clearance::for_protected(&pass, facts).map_or_else(|| Clearance::ask(&pass, facts), Ok)?;
        if withholds_private && (facts.access.is_private || clearance.is_private(&pass)) {
            return Err(Refusal::new(Reason::Ignored, format!("{} is private.", facts.place.name), "Ask the user."));
        }
        let [text] = self.ledger.texts(id, position, [part], &clearance)?;
        Ok(text)
    }
}

impl Texts {
    /// The two sides of a file's diff: what was written, or else what was last on offer.
    pub fn sides(&self, is_written: bool) -> (&str, &str) {
        let before = self.unsaved.as_ref().or(self.before.as_ref());
        let offered = self.typed.as_ref().or(self.proposed.as_ref()).filter(|_| !is_written);
        (before.map_or("", String::as_str), offered.or(self.after.as_ref()).map_or("", String::as_str))
    }
}
