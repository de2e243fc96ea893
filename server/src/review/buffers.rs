//! An editor's open files: their unsaved text before a write, and bringing them up to date after one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::outcome::Problem;
use crate::text;

#[async_trait]
pub trait Buffers: Send + Sync {
    fn open_files(&self) -> Vec<OpenFile>;

    /// The open buffer of this real path.
    fn buffer(&self, file: &Path) -> Option<Buffer>;

    /// Called while the write lock is held, so that the next write knows which of the buffer's text is saved.
    fn note_write(&self, written: &Written);

    /// Updates the file's buffer, and returns the errors that are new in it. `None` if it could not check.
    async fn did_write(&self, written: Written) -> Option<Vec<Problem>>;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenFile {
    /// The real path.
    pub file: PathBuf,
    /// The name of the encoding that the editor reads it in, if it has said.
    pub encoding: Option<String>,
    pub has_unsaved_text: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Buffer {
    pub text: Arc<String>,
    /// The text when it last matched the file. It tells unsaved text from a buffer that is only out of date.
    pub saved: Arc<String>,
}

/// One file of a finished write.
#[derive(Clone, Debug)]
pub struct Written {
    pub id: String,
    pub file: PathBuf,
    /// Where it was before a rename.
    pub from: Option<PathBuf>,
    pub removed: bool,
    /// The buffer's text that the write took into account, if the file was open.
    pub buffer: Option<Arc<String>>,
    pub had_unsaved_text: bool,
    /// The file's text now, if it was open.
    pub text: Arc<String>,
}

impl Buffer {
    pub fn has_unsaved_text(&self) -> bool {
        self.text != self.saved
    }

    /// `file` with what the person has typed since the buffer last matched it, or `None` if the two clash.
    pub fn laid_over(&self, file: &Arc<String>) -> Option<Arc<String>> {
        text::with_unsaved_text(file, &self.saved, &self.text)
    }
}
