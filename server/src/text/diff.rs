//! A line diff in near-linear time, with no clock in it.
//!
//! Small stretches get an exact Myers diff. Large ones are cut where the two texts fall back into step, and
//! each gap is diffed in turn. Once the allowance is spent, a gap becomes one hunk: coarser, but still exact.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::line_count;
use super::resync::Resync;

/// How many equal lines in a row count as being back in step, at each depth.
const RUNS: [usize; 3] = [16, 3, 1];
/// The most lines, of both sides together, that one Myers diff is given.
const EXACT_LINES: usize = 1200;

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
/// On a large, heavily changed text a hunk may include lines that both sides have.
pub fn diff(old: &str, new: &str) -> Vec<Hunk> {
    let size = old.len() + new.len();
    let mut differ = Differ {
        old,
        new,
        changes: Vec::new(),
        resync: Resync::default(),
        hunk_allowance: 600 + size / 16_000,
        myers_allowance: EXACT_LINES * EXACT_LINES + size,
    };
    differ.compare(0..old.len(), 0..new.len(), &RUNS);
    let (mut old_cursor, mut new_cursor) = (LineCursor::new(old), LineCursor::new(new));
    differ.changes.into_iter().map(|(old, new)| Hunk { old: old_cursor.span(old), new: new_cursor.span(new) }).collect()
}

/// `old` with some of the hunks of `diff(old, new)` applied.
pub fn apply<'a>(old: &str, new: &str, hunks: impl IntoIterator<Item = &'a Hunk>) -> String {
    let mut result = String::with_capacity(new.len());
    let mut done = 0;
    for hunk in hunks {
        result.push_str(&old[done..hunk.old.bytes.start]);
        result.push_str(&new[hunk.new.bytes.clone()]);
        done = hunk.old.bytes.end;
    }
    result + &old[done..]
}

/// How many lines the hunks remove, and how many they add.
pub fn changed_lines(hunks: &[Hunk]) -> (usize, usize) {
    hunks.iter().fold((0, 0), |(removed, added), hunk| (removed + hunk.old.lines.len(), added + hunk.new.lines.len()))
}

struct Differ<'a> {
    old: &'a str,
    new: &'a str,
    changes: Vec<(Range<usize>, Range<usize>)>,
    resync: Resync,
    hunk_allowance: usize,
    myers_allowance: usize,
}

impl Differ<'_> {
    fn compare(&mut self, mut old: Range<usize>, mut new: Range<usize>, runs: &[usize]) {
        self.skip_common_start(&mut old, &mut new);
        let common = common_end(&self.old.as_bytes()[old.clone()], &self.new.as_bytes()[new.clone()]);
        (old.end, new.end) = (old.end - common, new.end - common);

        let depth = RUNS.len() - runs.len();
        let has_hunks_to_spare = |differ: &Self| differ.changes.len() < differ.hunk_allowance;
        if !old.is_empty() && !new.is_empty() && (depth <= 1 || has_hunks_to_spare(self)) && self.try_myers(&old, &new)
        {
            return;
        }
        if let Some((&run, shorter_runs)) = runs.split_first() {
            while !old.is_empty() && !new.is_empty() && (depth == 0 || has_hunks_to_spare(self)) {
                let found = self.resync.find(&self.old[old.clone()], &self.new[new.clone()], run);
                let (old_gap, new_gap) = found.unwrap_or((old.len(), new.len()));
                self.compare(old.start..old.start + old_gap, new.start..new.start + new_gap, shorter_runs);
                (old.start, new.start) = (old.start + old_gap, new.start + new_gap);
                self.skip_common_start(&mut old, &mut new);
            }
        }
        self.push(old, new);
    }

    fn skip_common_start(&self, old: &mut Range<usize>, new: &mut Range<usize>) {
        let common = common_start(&self.old.as_bytes()[old.clone()], &self.new.as_bytes()[new.clone()]);
        (old.start, new.start) = (old.start + common, new.start + common);
    }

    fn try_myers(&mut self, old: &Range<usize>, new: &Range<usize>) -> bool {
        let (old_text, new_text) = (&self.old[old.clone()], &self.new[new.clone()]);
        let count = |text: &str| line_ends(text).take(EXACT_LINES).count();
        let lines = count(old_text) + count(new_text);
        if lines > EXACT_LINES || lines * lines > self.myers_allowance {
            return false;
        }
        if lines == 2 {
            self.push(old.clone(), new.clone());
            return true;
        }
        self.myers_allowance -= lines * lines;
        let (old_lines, new_lines) = (split(old_text), split(new_text));
        let size = |lines: &[&str]| lines.iter().map(|line| line.len()).sum::<usize>();
        let (mut old_at, mut new_at) = (old.start, new.start);
        for op in similar::capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
            let old_end = old_at + size(&old_lines[op.old_range()]);
            let new_end = new_at + size(&new_lines[op.new_range()]);
            if op.tag() != DiffTag::Equal {
                self.push(old_at..old_end, new_at..new_end);
            }
            (old_at, new_at) = (old_end, new_end);
        }
        true
    }

    fn push(&mut self, old: Range<usize>, new: Range<usize>) {
        match self.changes.last_mut() {
            _ if old.is_empty() && new.is_empty() => {}
            Some((last_old, last_new)) if last_old.end == old.start => {
                (last_old.end, last_new.end) = (old.end, new.end)
            }
            _ => self.changes.push((old, new)),
        }
    }
}

/// The offset after each line.
fn line_ends(text: &str) -> impl Iterator<Item = usize> {
    let unended = (!text.ends_with('\n')).then_some(text.len());
    memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1).chain(unended)
}

fn split(text: &str) -> Vec<&str> {
    let mut start = 0;
    line_ends(text).map(|end| &text[std::mem::replace(&mut start, end)..end]).collect()
}

/// Slices compare by `memcmp`, which is far quicker than a loop over bytes.
const CHUNK: usize = 256;

/// The size of the whole lines that both texts start with.
fn common_start(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.chunks_exact(CHUNK).zip(b.chunks_exact(CHUNK)).take_while(|(a, b)| a == b).count() * CHUNK;
    let same = chunks + a[chunks..].iter().zip(&b[chunks..]).take_while(|(a, b)| a == b).count();
    if same == a.len() && same == b.len() {
        return same;
    }
    memchr::memrchr(b'\n', &a[..same]).map_or(0, |newline| newline + 1)
}

/// The size of the whole lines that both texts end with.
fn common_end(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.rchunks_exact(CHUNK).zip(b.rchunks_exact(CHUNK)).take_while(|(a, b)| a == b).count() * CHUNK;
    let (a_rest, b_rest) = (&a[..a.len() - chunks], &b[..b.len() - chunks]);
    let same = chunks + a_rest.iter().rev().zip(b_rest.iter().rev()).take_while(|(a, b)| a == b).count();
    let starts_a_line = |text: &[u8]| text.len() == same || text[text.len() - same - 1] == b'\n';
    if starts_a_line(a) && starts_a_line(b) {
        return same;
    }
    memchr::memchr(b'\n', &a[a.len() - same..]).map_or(0, |newline| same - newline - 1)
}

/// Gives line numbers to byte ranges that come in order.
struct LineCursor<'a> {
    text: &'a str,
    byte: usize,
    line: usize,
}

impl<'a> LineCursor<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, byte: 0, line: 0 }
    }

    fn span(&mut self, bytes: Range<usize>) -> Span {
        let start = self.line + line_count(&self.text[self.byte..bytes.start]);
        (self.byte, self.line) = (bytes.end, start + line_count(&self.text[bytes.clone()]));
        Span { bytes, lines: start..self.line }
    }
}
