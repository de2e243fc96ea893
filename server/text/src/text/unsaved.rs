//! What an editor's buffer holds that its file lacks.

use std::ops::Range;
use std::sync::Arc;

use super::{Hunk, Merge, changed_lines, diff, merge};

/// `file` with what the person has typed since the buffer last matched it (`saved`), or `None` if the two clash.
pub fn with_unsaved_text(file: &Arc<String>, saved: &Arc<String>, buffer: &Arc<String>) -> Option<Arc<String>> {
    if buffer == saved || buffer == file {
        return Some(file.clone());
    }
    if saved == file {
        return Some(buffer.clone());
    }
    match merge(saved, buffer, file) {
        Merge::Clean(text) => Some(text.into()),
        // The buffer was reloaded, and typed in since.
        _ if has_change(buffer, saved, file) => Some(buffer.clone()),
        // A write took the unsaved text, and the buffer is not reloaded yet.
        _ if has_change(file, saved, buffer) => Some(file.clone()),
        merged => merged.text().map(Arc::new),
    }
}

/// Whether `text` has the change from `old` to `new`: all the lines that it added, and none that it removed.
pub fn has_change(text: &str, old: &str, new: &str) -> bool {
    if old == new {
        return true;
    }
    let (from_old, from_new) = (diff(old, text), diff(new, text));
    // Among repeated lines the hunks' places can mislead, but their sizes can't.
    if size(&from_new) >= size(&from_old) {
        return false;
    }
    diff(old, new).iter().all(|change| has_removal(&from_old, change) && !loses_any(&from_new, &change.new.lines))
}

fn size(hunks: &[Hunk]) -> usize {
    let (removed, added) = changed_lines(hunks);
    removed + added
}

/// Whether `hunks` remove the lines that `change` does. A line that they only edit is not removed.
fn has_removal(hunks: &[Hunk], change: &Hunk) -> bool {
    let removed = &change.old.lines;
    if removed.is_empty() {
        return true;
    }
    let Some(hunk) = hunks_after(hunks, removed.start).first() else { return false };
    let shrinks_by = |hunk: &Hunk| hunk.old.lines.len().saturating_sub(hunk.new.lines.len());
    hunk.old.lines.start <= removed.start && removed.end <= hunk.old.lines.end && shrinks_by(hunk) >= shrinks_by(change)
}

/// Whether `hunks` remove any of these lines.
fn loses_any(hunks: &[Hunk], lines: &Range<usize>) -> bool {
    let mut within = hunks_after(hunks, lines.start).iter().take_while(|hunk| hunk.old.lines.start < lines.end);
    !lines.is_empty() && within.any(|hunk| !hunk.old.lines.is_empty())
}

/// The hunks that hold this old line or come after it.
fn hunks_after(hunks: &[Hunk], line: usize) -> &[Hunk] {
    &hunks[hunks.partition_point(|hunk| hunk.old.lines.end <= line)..]
}
