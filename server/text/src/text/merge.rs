//! Three-way merge by lines. Only changes to the same lines, or different insertions at the same place, overlap.

use std::ops::Range;

use super::closeness::{Change, Side, needs_a_look};
use super::diff;

/// What two sets of changes to one text come to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Merge {
    /// The changes are well apart, or the same, so the text may be written unseen.
    Clean(String),
    /// The changes are close, or where one belongs is in doubt, so a person should see the text.
    Close(String),
    Overlap,
}

impl Merge {
    pub fn text(self) -> Option<String> {
        match self {
            Self::Clean(text) | Self::Close(text) => Some(text),
            Self::Overlap => None,
        }
    }
}

/// Both sides' changes to `base`.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Merge {
    if ours == base || ours == theirs {
        return Merge::Clean(theirs.to_owned());
    }
    if theirs == base {
        return Merge::Clean(ours.to_owned());
    }
    let changes = changes_in_order(base, ours, theirs);
    let (text, overlapped) = combine(base, &changes);
    if overlapped {
        Merge::Overlap
    } else if needs_a_look([base, ours, theirs], &changes) {
        Merge::Close(text)
    } else {
        Merge::Clean(text)
    }
}

/// Both sides' changes to `base`, with theirs where they overlap, and whether any did.
pub fn merge_preferring_theirs(base: &str, ours: &str, theirs: &str) -> (String, bool) {
    combine(base, &changes_in_order(base, ours, theirs))
}

fn changes_in_order<'a>(base: &str, ours: &'a str, theirs: &'a str) -> Vec<Change<'a>> {
    let mut changes = Vec::new();
    for (side, text) in [(Side::Ours, ours), (Side::Theirs, theirs)] {
        for hunk in diff(base, text) {
            changes.push(Change { side, replaced: hunk.old.bytes, text: &text[hunk.new.bytes] });
        }
    }
    changes.sort_by_key(|change| (change.replaced.start, change.replaced.end));
    changes.dedup_by(|second, first| {
        let is_same = first.replaced == second.replaced && first.text == second.text;
        if is_same {
            first.side = Side::Both;
        }
        is_same
    });
    changes
}

fn combine(base: &str, changes: &[Change]) -> (String, bool) {
    let mut merged = String::with_capacity(base.len());
    let (mut done, mut overlapped) = (0, false);
    let mut rest = changes;
    while !rest.is_empty() {
        let (cluster, range) = first_cluster(rest);
        let [ours, theirs] = [Side::Ours, Side::Theirs].map(|side| version(base, &range, cluster, side));
        overlapped |= ours.is_some() && theirs.is_some() && ours != theirs;
        merged.push_str(&base[done..range.start]);
        merged.extend(theirs.or(ours));
        (done, rest) = (range.end, &rest[cluster.len()..]);
    }
    (merged + &base[done..], overlapped)
}

/// The first change and all that overlap it, directly or through another, with the bytes that they cover.
fn first_cluster<'a>(changes: &'a [Change<'a>]) -> (&'a [Change<'a>], Range<usize>) {
    let mut range = changes[0].replaced.clone();
    let mut count = 1;
    let mut lacks_line_end = false;
    while let Some(next) = changes.get(count) {
        let last = &changes[count - 1];
        let same_insertion_point = range.is_empty() && next.replaced == range;
        // Text after a line that has lost its line end would run into that line.
        lacks_line_end |= !last.text.is_empty() && !last.text.ends_with('\n');
        if next.replaced.start >= range.end && !same_insertion_point && !lacks_line_end && !would_repeat(last, next) {
            break;
        }
        range.end = range.end.max(next.replaced.end);
        count += 1;
    }
    (&changes[..count], range)
}

/// Whether one side inserts, next to the other's change, lines that this change brings too.
fn would_repeat(first: &Change, second: &Change) -> bool {
    let ends_with_second =
        first.text.strip_suffix(second.text).is_some_and(|rest| rest.is_empty() || rest.ends_with('\n'));
    first.replaced.end == second.replaced.start
        && ((first.replaced.is_empty() && second.text.starts_with(first.text))
            || (second.replaced.is_empty() && ends_with_second))
}

/// What one side made of `range`, if it changed it.
fn version(base: &str, range: &Range<usize>, cluster: &[Change], side: Side) -> Option<String> {
    let mut text = None::<String>;
    let mut done = range.start;
    for change in cluster.iter().filter(|change| change.side == side || change.side == Side::Both) {
        text.get_or_insert_default().extend([&base[done..change.replaced.start], change.text]);
        done = change.replaced.end;
    }
    text.map(|text| text + &base[done..range.end])
}
