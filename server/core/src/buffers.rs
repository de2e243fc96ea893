//! What a write needs of the editors that are running: their unsaved text before it, and their attention after it.

use std::path::Path;
use std::pin::Pin;

use writegate_text::outcome::{Problem, Refusal};
use writegate_text::text::Encoding;

use crate::change::ChangeSet;
use crate::ids::ProcessId;
use crate::ledger::Entry;
use crate::review::Buffer;

/// Answers are remembered, so make a new value, or call `forget`, for each look at the files.
pub trait OpenBuffers {
    fn opened(&self, file: &Path) -> Result<Opened, Refusal>;

    /// Asks the editors afresh from now on, except those that did not answer.
    fn forget(&self);

    /// Called under the write lock, so that the next write knows which of a buffer's text is saved. `set` has the texts
    /// for this process's own editor, so a hook, which has none, need not load them.
    fn note_write(&self, entry: &Entry, set: Option<&ChangeSet>) -> Updates;
}

/// What the editors have of one file.
#[derive(Default)]
pub struct Opened {
    pub encoding: Option<Encoding>,
    pub unsaved: Option<Unsaved>,
}

#[derive(Clone, Debug)]
pub struct Unsaved {
    pub buffer: Buffer,
    /// The process of the editor that has it.
    pub process: ProcessId,
}

/// The new errors of each file that was checked, by its position.
pub type Problems = Vec<(usize, Vec<Problem>)>;

/// The editors' work on a write, which goes on once the write lock is released.
#[derive(Default)]
pub struct Updates(Option<Pin<Box<dyn Future<Output = Problems> + Send>>>);

impl Updates {
    pub fn new(work: impl Future<Output = Problems> + Send + 'static) -> Self {
        Self(Some(Box::pin(work)))
    }

    pub async fn problems(self) -> Problems {
        match self.0 {
            Some(work) => work.await,
            None => Vec::new(),
        }
    }
}

/// For work that goes by the disk alone.
pub struct NoBuffers;

impl OpenBuffers for NoBuffers {
    fn opened(&self, _: &Path) -> Result<Opened, Refusal> {
        Ok(Opened::default())
    }

    fn forget(&self) {}

    fn note_write(&self, _: &Entry, _: Option<&ChangeSet>) -> Updates {
        Updates::default()
    }
}
