//! What an editor's buffer holds that its file lacks.

use std::ops::Range;
use std::sync::Arc;

use super::{diff, merge};

/// `file` with what the person has typed since the buffer last matched it, or `None` if the two clash.
pub fn with_unsaved_text(file: &Arc<String>, saved: &Arc<String>, buffer: &Arc<String>) -> Option<Arc<String>> {
    if buffer == saved || buffer == file {
        Some(file.clone())
    } else if saved == file {
        Some(buffer.clone())
    } else if has_change(buffer, saved, file) {
        // The buffer was reloaded, and typed in since.
        Some(buffer.clone())
    } else if has_change(file, saved, buffer) {
        // A write took the unsaved text, and the buffer is not reloaded yet.
        Some(file.clone())
    } else {
        merge(saved, buffer, file).text().map(Arc::new)
    }
}

/// Whether `text` has the change from `old` to `new`: all the lines that it added, and none that it removed.
pub fn has_change(text: &str, old: &str, new: &str) -> bool {
    let missing_from_text = |version| {
        diff(version, text).into_iter().map(|hunk| hunk.old.lines).filter(|lines| !lines.is_empty()).collect()
    };
    let (gone_from_old, gone_from_new): (Vec<_>, Vec<_>) = (missing_from_text(old), missing_from_text(new));
    let first_reaching =
        |gone: &[Range<usize>], line| gone.get(gone.partition_point(|lines| lines.end <= line)).cloned();
    diff(old, new).into_iter().all(|hunk| {
        let (removed, added) = (hunk.old.lines, hunk.new.lines);
        let covers_removed = |gone: Range<usize>| gone.start <= removed.start && removed.end <= gone.end;
        (removed.is_empty() || first_reaching(&gone_from_old, removed.start).is_some_and(covers_removed))
            && (added.is_empty()
                || first_reaching(&gone_from_new, added.start).is_none_or(|gone| gone.start >= added.end))
    })
}
