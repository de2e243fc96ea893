//! One side of a diff in the making: its lines, and which of them the other side lacks.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;

use super::diff::common_start;
use super::line_count;

/// One old line in this many is indexed, so a stretch that both texts have is noticed within about as many lines.
const INDEX_SPACING: usize = 4;

pub struct Lines<'a> {
    text: &'a str,
    /// Where each line starts, and then where the text ends.
    pub starts: Vec<usize>,
    pub is_changed: Vec<bool>,
    /// The hash of each line, until `mark_kept_lines` uses them up.
    pub hashes: Vec<u32>,
}

impl<'a> Lines<'a> {
    /// All are marked as changed.
    pub fn of(text: &'a str) -> Self {
        let mut all = Self::with_room_for(text);
        // One pass for each job lets the processor work on several lines at once.
        all.starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1));
        all.starts.resize(all.len() + 1, text.len());
        all.hashes.extend(all.starts.array_windows().map(|&[start, end]| hash_of(&text.as_bytes()[start..end])));
        all
    }

    /// The same as `of`, but quicker: a stretch that `old` has too is copied, and not split and hashed again.
    pub fn of_revision(text: &'a str, old: &Self) -> Self {
        // From a hash to an old line that may have it. A lost entry costs only time.
        let mut index = vec![0; (2 * old.hashes.len() / INDEX_SPACING).next_power_of_two()];
        let mask = index.len() - 1;
        for (line, &hash) in old.hashes.iter().enumerate().step_by(INDEX_SPACING) {
            index[hash as usize & mask] = line as u32;
        }
        let mut all = Self::with_room_for(text);
        while let Some(hash) = all.read_line() {
            let line = index[hash as usize & mask] as usize;
            if old.hashes.get(line) == Some(&hash) {
                all.copy_equal_lines(old, line + 1);
            }
        }
        all
    }

    fn with_room_for(text: &'a str) -> Self {
        let count = line_count(text);
        let mut starts = Vec::with_capacity(count + 1);
        starts.push(0);
        Self { text, starts, is_changed: vec![true; count], hashes: Vec::with_capacity(count) }
    }

    /// Where the next line starts, and the text from there on.
    #[inline]
    fn unread(&self) -> (usize, &'a [u8]) {
        let start = self.starts[self.hashes.len()];
        (start, &self.text.as_bytes()[start..])
    }

    /// Takes in the next line, and gives its hash.
    #[inline]
    fn read_line(&mut self) -> Option<u32> {
        let (start, rest) = self.unread();
        if rest.is_empty() {
            return None;
        }
        let length = memchr::memchr(b'\n', rest).map_or(rest.len(), |newline| newline + 1);
        let hash = hash_of(&rest[..length]);
        self.starts.push(start + length);
        self.hashes.push(hash);
        Some(hash)
    }

    /// Takes in the next lines for as long as they equal those of `old` from `first` on.
    fn copy_equal_lines(&mut self, old: &Self, first: usize) {
        let (start, rest) = self.unread();
        let old_start = old.starts[first];
        let old_end = old_start + common_start(&old.text.as_bytes()[old_start..], rest);
        let ends = &old.starts[first + 1..];
        let count = ends.iter().take_while(|&&end| end <= old_end).count();
        self.starts.extend(ends[..count].iter().map(|end| end - old_start + start));
        self.hashes.extend(&old.hashes[first..first + count]);
    }

    pub fn len(&self) -> usize {
        self.is_changed.len()
    }

    /// With its line end.
    #[inline]
    pub fn line(&self, index: usize) -> &'a [u8] {
        &self.text.as_bytes()[self.starts[index]..self.starts[index + 1]]
    }

    pub fn bytes_of(&self, lines: &Range<usize>) -> &'a [u8] {
        &self.text.as_bytes()[self.starts[lines.start]..self.starts[lines.end]]
    }

    /// How many lines in a row are kept, from `start` here and from `other_start` on the other side.
    pub(crate) fn kept_with(&self, start: usize, other: &Self, other_start: usize) -> usize {
        let pairs = self.is_changed[start..].iter().zip(&other.is_changed[other_start..]);
        pairs.take_while(|&(here, there)| !(here | there)).count()
    }

    /// The changed lines from `start` to the next kept one. There may be none.
    #[inline]
    pub(crate) fn changed_from(&self, start: usize) -> Range<usize> {
        start..start + self.is_changed[start..].iter().take_while(|&&is_changed| is_changed).count()
    }

    /// The changed lines between the last kept one and `end`. There may be none.
    pub(crate) fn changed_until(&self, end: usize) -> Range<usize> {
        let count = self.is_changed[..end].iter().rev().take_while(|&&is_changed| is_changed).count();
        end - count..end
    }
}

#[inline]
fn hash_of(line: &[u8]) -> u32 {
    FixedState::default().hash_one(line) as u32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn copying_gives_the_same_lines_as_reading(old in "[ab\n\n]{0,80}", new in "[ab\n\n]{0,80}") {
            let (copied, read) = (Lines::of_revision(&new, &Lines::of(&old)), Lines::of(&new));
            prop_assert_eq!((copied.starts, copied.hashes), (read.starts, read.hashes));
        }
    }
}
