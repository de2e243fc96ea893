//! The editors and terminals around a call: which has unsaved text in a file, which reviews, and telling them of
//! a write. It blocks, so it runs off the thread that answers messages.

mod choice;
mod updates;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

pub use choice::ancestors;
use tokio::runtime::Handle;
pub use updates::update_buffers;
use writegate_core::buffers::{OpenBuffers, Opened, Unsaved, Updates};
use writegate_core::change::ChangeSet;
use writegate_core::host::Host;
use writegate_core::ids::ProcessId;
use writegate_core::ledger::Entry;
use writegate_core::review::{Buffer, OpenFile, ReviewerKind};
use writegate_core::roster::{Roster, Running};
use writegate_text::outcome::Refusal;
use writegate_text::text::Encoding;

use crate::reviewer::{Buffers, Reviewer};
use crate::socket::{Connection, Description, Reply, Request};

/// A process that takes longer than this over a question is suspended, and is passed over.
const MAX_ANSWER_TIME: Duration = Duration::from_secs(8);

/// Each editor's answer is remembered, so make a new one for each look at the files.
pub struct Editors<'a> {
    pub host: &'a Host,
    pub roster: Roster,
    /// The processes near the caller's workspace, apart from this one.
    near: Vec<ProcessId>,
    /// This process's own editor.
    own: Option<Arc<dyn Reviewer>>,
    own_process: Option<ProcessId>,
    /// `None` for one that did not answer.
    views: RefCell<HashMap<ProcessId, Option<Rc<View>>>>,
}

/// What an editor says of itself, with its open files by path.
struct View {
    last_used: i64,
    terminals: Vec<u32>,
    open_files: HashMap<PathBuf, OpenFile>,
}

impl<'a> Editors<'a> {
    pub fn new(host: &'a Host, roster: Roster, workspace: &[PathBuf], own: Option<Arc<dyn Reviewer>>) -> Self {
        let (own, own_process) = (own.filter(|own| own.buffers().is_some()), host.process());
        let others = roster.near(workspace).filter(|it| Some(&it.process) != own_process.as_ref());
        let near = others.map(|it| it.process.clone()).collect();
        Self { host, roster, near, own, own_process, views: RefCell::default() }
    }

    /// Whether it answers, as a suspended one does not.
    pub fn is_answering(&self, process: &ProcessId) -> bool {
        self.view(process).is_some()
    }

    /// The other reviewers that are near the workspace, or hold one of the files.
    fn others_concerned(&self, files: &[&Path]) -> Vec<&Running> {
        let others = self.roster.reviewers.iter().filter(|it| !self.is_own(&it.process));
        others
            .filter(|it| self.near.contains(&it.process) || files.iter().any(|file| it.depth(file).is_some()))
            .collect()
    }

    fn view(&self, process: &ProcessId) -> Option<Rc<View>> {
        if let Some(known) = self.views.borrow().get(process) {
            return known.clone();
        }
        let description = match self.own_buffers(process) {
            Some(own) => Some(Description { open_files: own.open_files(), ..Description::default() }),
            None => match self.ask(process, &Request::Describe) {
                Ok((Reply::Description(description), _)) => Some(description),
                _ => None,
            },
        };
        let view = description.map(|Description { last_used, terminals, open_files }| {
            let open_files = open_files.into_iter().map(|open| (open.file.clone(), open)).collect();
            Rc::new(View { last_used, terminals, open_files })
        });
        self.views.borrow_mut().insert(process.to_owned(), view.clone());
        view
    }

    fn buffer(&self, process: &ProcessId, file: &Path) -> Result<Option<Buffer>, Refusal> {
        if let Some(own) = self.own_buffers(process) {
            return Ok(own.buffer(file));
        }
        let failed = |cause: &dyn std::fmt::Display| {
            Refusal::io(format!("get the unsaved text of {} from the editor", file.display()), cause)
        };
        match self.ask(process, &Request::Buffer { file: file.to_owned() }).map_err(|error| failed(&error))?.0 {
            Reply::Buffer(buffer) => Ok(buffer),
            Reply::Error(cause) => Err(failed(&cause)),
            _ => Err(failed(&"it gave another answer")),
        }
    }

    fn ask(&self, process: &ProcessId, request: &Request) -> std::io::Result<(Reply, Connection)> {
        Handle::current().block_on(async {
            let mut connection = Connection::send(&self.host.places, process, request).await?;
            Ok((connection.reply(self.answer_timeout()).await?, connection))
        })
    }

    fn is_own(&self, process: &ProcessId) -> bool {
        self.own_process.as_ref() == Some(process)
    }

    /// `None` unless the process is this one, and has an editor.
    fn own_buffers(&self, process: &ProcessId) -> Option<&dyn Buffers> {
        self.own.as_ref().filter(|_| self.is_own(process))?.buffers()
    }

    fn answer_timeout(&self) -> Duration {
        self.host.peer_timeout.min(MAX_ANSWER_TIME)
    }
}

impl OpenBuffers for Editors<'_> {
    fn forget(&self) {
        self.views.borrow_mut().retain(|_, view| view.is_none());
    }

    /// If several have unsaved text, this process's own editor wins, and then the one last used.
    fn opened(&self, file: &Path) -> Result<Opened, Refusal> {
        let own = self.own.as_ref().and(self.own_process.as_ref());
        let others = self.others_concerned(&[file]).into_iter().filter(|it| it.about.kind != ReviewerKind::Terminal);
        let having = own.into_iter().chain(others.map(|it| &it.process)).filter_map(|process| {
            let view = self.view(process)?;
            Some((process, view.open_files.get(file)?.clone(), view.last_used))
        });
        let best = having.max_by_key(|(process, open, used)| (open.has_unsaved_text, self.is_own(process), *used));
        let Some((process, open, _)) = best else { return Ok(Opened::default()) };
        let encoding = open.encoding.as_deref().and_then(Encoding::for_label);
        let buffer = if open.has_unsaved_text { self.buffer(process, file)? } else { None };
        let unsaved =
            buffer.filter(Buffer::has_unsaved_text).map(|buffer| Unsaved { buffer, process: process.to_owned() });
        Ok(Opened { encoding, unsaved })
    }

    fn note_write(&self, entry: &Entry, set: Option<&ChangeSet>) -> Updates {
        let (Some(own), Some(process), Some(set)) = (&self.own, &self.own_process, set) else {
            return self.tell_others_of_write(entry, Updates::default());
        };
        let files = set.accepted().map(|(position, file)| (position, &file.facts));
        let texts = |position: usize| Some((set.files[position].proposed(), set.files[position].buffer.clone()));
        self.tell_others_of_write(entry, update_buffers(own.clone(), process, &set.origin, files, true, texts))
    }
}
