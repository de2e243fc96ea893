//! A line diff, with no clock in it: the same texts always give the same hunks.

use std::ops::Range;

use super::align::mark_kept_lines;
use super::lines::Lines;
use super::newlines;
use super::slide::slide_hunks;

/// How many of the lines that both texts start or end with are looked at, so that a hunk can slide into them.
const MARGIN_LINES: usize = 128;

/// Whole lines of a text. Lines count from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub bytes: Range<usize>,
    pub lines: Range<usize>,
}

/// Lines of the old text, and those of the new text that take their place. Either may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Span,
    pub new: Span,
}

/// The hunks that turn `old` into `new`, in order, with at least one kept line between them.
/// A hunk that could lie in several places lies where git puts it.
pub fn diff(old: &str, new: &str) -> Vec<Hunk> {
    if old == new {
        return Vec::new();
    }
    let (head, tail) = skippable_ends(old, new);
    let mut old_lines = Lines::of(&old[head..old.len() - tail]);
    let mut new_lines = Lines::of_revision(&new[head..new.len() - tail], &old_lines);
    mark_kept_lines(&mut old_lines, &mut new_lines);
    slide_hunks(&mut old_lines, &new_lines);
    slide_hunks(&mut new_lines, &old_lines);

    let head_lines = newlines(&old[..head]);
    let span = |lines: &Lines, run: &Range<usize>| Span {
        bytes: head + lines.starts[run.start]..head + lines.starts[run.end],
        lines: head_lines + run.start..head_lines + run.end,
    };
    let mut hunks = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    loop {
        let kept = old_lines.kept_with(old_at, &new_lines, new_at);
        let (removed, added) = (old_lines.changed_from(old_at + kept), new_lines.changed_from(new_at + kept));
        if removed.is_empty() && added.is_empty() {
            return hunks;
        }
        hunks.push(Hunk { old: span(&old_lines, &removed), new: span(&new_lines, &added) });
        (old_at, new_at) = (removed.end, added.end);
    }
}

/// `old` with some of the hunks of `diff(old, new)` applied, or some pieces of them.
pub fn apply<'a>(old: &str, new: &str, hunks: impl IntoIterator<Item = &'a Hunk>) -> String {
    let mut result = String::with_capacity(new.len());
    let mut push_lines = |lines: &str| {
        // A last line with no line end may no longer be the last.
        if !lines.is_empty() && !result.is_empty() && !result.ends_with('\n') {
            result.push('\n');
        }
        result.push_str(lines);
    };
    let mut done = 0;
    for hunk in hunks {
        push_lines(&old[done..hunk.old.bytes.start]);
        push_lines(&new[hunk.new.bytes.clone()]);
        done = hunk.old.bytes.end;
    }
    push_lines(&old[done..]);
    result
}

/// How many lines the hunks remove, and how many they add.
pub fn changed_lines(hunks: &[Hunk]) -> (usize, usize) {
    hunks.iter().fold((0, 0), |(removed, added), hunk| (removed + hunk.old.lines.len(), added + hunk.new.lines.len()))
}

/// Where a line of the old text is in the new, or where its replacement starts. Lines count from 0.
pub fn moved_line(hunks: &[Hunk], line: usize) -> usize {
    match hunks.iter().rfind(|hunk| hunk.old.lines.start <= line) {
        None => line,
        Some(hunk) if line < hunk.old.lines.end => hunk.new.lines.start,
        Some(hunk) => line - hunk.old.lines.end + hunk.new.lines.end,
    }
}

/// How many bytes at the start and at the end are the same in both texts, and beyond the margin.
fn skippable_ends(old: &str, new: &str) -> (usize, usize) {
    let head = common_start(old.as_bytes(), new.as_bytes());
    let tail = common_end(&old.as_bytes()[head..], &new.as_bytes()[head..]);
    let above: usize = old[..head].split_inclusive('\n').rev().take(MARGIN_LINES).map(str::len).sum();
    let below: usize = old[old.len() - tail..].split_inclusive('\n').take(MARGIN_LINES).map(str::len).sum();
    (head - above, tail - below)
}

/// Slices compare by `memcmp`, which is far quicker than a loop over bytes.
const CHUNK: usize = 256;

/// How many bytes both texts start with.
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.chunks_exact(CHUNK).zip(b.chunks_exact(CHUNK)).take_while(|(a, b)| a == b).count() * CHUNK;
    chunks + a[chunks..].iter().zip(&b[chunks..]).take_while(|(a, b)| a == b).count()
}

/// How many bytes both texts end with.
pub fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.rchunks_exact(CHUNK).zip(b.rchunks_exact(CHUNK)).take_while(|(a, b)| a == b).count() * CHUNK;
    let (a_rest, b_rest) = (&a[..a.len() - chunks], &b[..b.len() - chunks]);
    chunks + a_rest.iter().rev().zip(b_rest.iter().rev()).take_while(|(a, b)| a == b).count()
}

/// The size of the whole lines that both texts start with.
pub(super) fn common_start(a: &[u8], b: &[u8]) -> usize {
    let same = common_prefix(a, b);
    if same == a.len() && same == b.len() {
        return same;
    }
    memchr::memrchr(b'\n', &a[..same]).map_or(0, |newline| newline + 1)
}

/// The size of the whole lines that both texts end with.
fn common_end(a: &[u8], b: &[u8]) -> usize {
    let same = common_suffix(a, b);
    let starts_a_line = |text: &[u8]| text.len() == same || text[text.len() - same - 1] == b'\n';
    if starts_a_line(a) && starts_a_line(b) {
        return same;
    }
    memchr::memchr(b'\n', &a[a.len() - same..]).map_or(0, |newline| same - newline - 1)
}
