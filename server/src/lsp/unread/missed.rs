//! Finds the changes that an open document has missed.
//!
//! No editor hears of a command's change as it does of a write. One that never reloads, or that has unsaved text, would
//! then mark the hunks on other lines than theirs.

use writegate_core::buffers::NoBuffers;
use writegate_core::review::Written;
use writegate_core::unread::{Unread, UnreadFile};

use crate::lsp::documents::Documents;
use crate::reviewer::Buffers;

/// What has changed in the file since its document last matched it, as a write for the editor to take in.
pub fn missed_change(unread: &Unread, documents: &Documents, file: &UnreadFile) -> Option<Written> {
    let path = &file.place.path;
    let listed = &file.now.as_ref()?.state.content.text()?.text.lf;
    let buffer = documents.buffer(path).filter(|buffer| buffer.text != *listed)?;
    let saved_file = Unread { buffers: &NoBuffers, ..*unread }.file(path).ok()??;
    let text = saved_file.now?.state.content.text()?.text.lf.clone();
    if text == buffer.saved {
        return None;
    }
    Some(Written {
        id: file.hunks[0].id.clone(),
        file: path.clone(),
        from: None,
        removed: false,
        had_unsaved_text: buffer.has_unsaved_text(),
        buffer: Some(buffer.saved),
        text,
    })
}
