//! Warns of text that is far shorter than announced, or than it was.

use crate::content::evidence::change::Change;
use crate::outcome::{Warning, WarningCode};
use crate::text::{self, counted};

const SIZEABLE_LINES: usize = 30;
const SIZEABLE_BYTES: usize = 4096;

/// Warns if `text` has far fewer lines than the call announced.
pub fn truncation(text: &str, line_count: Option<usize>) -> Option<Warning> {
    let line_count = line_count?;
    let sent = text::line_count(text);
    let missing = line_count.saturating_sub(sent);
    let is_far_fewer = missing >= 10 && missing > line_count / 5 || missing >= 7 && missing > sent;
    is_far_fewer.then(|| Warning {
        code: WarningCode::Truncated,
        message: format!(
            "The text may be cut off: it has {}, but line_count says {line_count}.",
            counted(sent, "line")
        ),
        line: (sent > 0).then_some(sent),
    })
}

/// Warns if a file is emptied, or a sizeable one shrinks to less than half.
pub fn large_deletion(change: &Change) -> Option<Warning> {
    let &Change { old, new, hunks, .. } = change;
    let warning = |message, line| Some(Warning { code: WarningCode::LargeDeletion, message, line });
    if new.trim_start().is_empty() && !old.trim_start().is_empty() {
        return warning(format!("This empties the file, which has {}.", counted(text::line_count(old), "line")), None);
    }
    if is_lfs_pointer(old) && !is_lfs_pointer(new) {
        let message = "The file is a Git LFS pointer. Its real content is not checked out, and this text replaces it.";
        return warning(message.to_owned(), None);
    }
    if new.len() * 2 >= old.len() {
        return None;
    }
    let (before, after) = (text::line_count(old), text::line_count(new));
    // White space does not count, so that compacting a file is not taken for deleting it.
    let ink = |text: &str| text.bytes().filter(|&byte| byte > b' ').count();
    let (ink_before, ink_after) = (ink(old), ink(new));
    let shrinks = if before >= SIZEABLE_LINES && after * 2 < before && ink_after * 2 < ink_before {
        format!("{before} lines to {after}")
    } else if ink_before >= SIZEABLE_BYTES && ink_after * 4 < ink_before {
        format!("{} bytes to {}", old.len(), new.len())
    } else {
        return None;
    };
    let largest = hunks.iter().max_by_key(|hunk| hunk.old.bytes.len().saturating_sub(hunk.new.bytes.len()))?;
    let line = (largest.new.lines.start + 1).min(after);
    warning(format!("Most of the file is deleted: it goes from {shrinks}."), Some(line))
}

fn is_lfs_pointer(text: &str) -> bool {
    let is_field = |line: &str| ["version ", "oid ", "size ", "ext-"].iter().any(|key| line.starts_with(key));
    text.starts_with("version https://git-lfs.") && text.contains("\noid ") && text.lines().all(is_field)
}
