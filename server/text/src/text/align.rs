//! Finds the lines that two texts keep, by `similar`'s Myers diff of their hashes.

use std::convert::Infallible;
use std::ops::Range;

use similar::algorithms::{DiffHook, myers};

use super::anchors::{anchors, run_hashes};
use super::lines::Lines;

/// Lines are counted on both sides together. Up to this many, one Myers diff is quick and finds the best match.
const MAX_SMALL_LINES: usize = 1_000;
/// Beyond this many, a scrambled stretch is diffed a window at a time.
const MIN_LARGE_LINES: usize = 20_000;
const WINDOW_LINES: usize = 64;
/// Up to this many lines are compared one by one.
const FEW_LINES: usize = 8;

pub fn mark_kept_lines(old: &mut Lines, new: &mut Lines) {
    let (mut old_hashes, mut new_hashes) = (std::mem::take(&mut old.hashes), std::mem::take(&mut new.hashes));
    // Most changed lines are on one side only. Without them the diff has little left to search for.
    let old_numbers = keep_shared(&mut old_hashes, &new_hashes);
    let new_numbers = keep_shared(&mut new_hashes, &old_hashes);

    let size = old_hashes.len() + new_hashes.len();
    let mut cuts = if size > MAX_SMALL_LINES { anchors(&old_hashes, &new_hashes) } else { Vec::new() };
    cuts.push((old_hashes.len(), new_hashes.len()));
    let (mut old_at, mut new_at) = (0, 0);
    for (old_end, new_end) in cuts {
        let (old_part, new_part) = (&old_hashes[old_at..old_end], &new_hashes[new_at..new_end]);
        let (old_numbers, new_numbers) = (&old_numbers[old_at..old_end], &new_numbers[new_at..new_end]);
        let all_lines = lines_spanned(old_numbers).len().min(lines_spanned(new_numbers).len()).saturating_sub(1);
        let runs = if size > MIN_LARGE_LINES && is_scrambled(old_part, new_part, all_lines) {
            equal_runs_by_window(old_part, new_part)
        } else {
            equal_runs(old_part, new_part)
        };
        for run in runs {
            keep_equal_lines(old, &old_numbers[run.old..][..run.len], new, &new_numbers[run.new..][..run.len]);
        }
        (old_at, new_at) = (old_end, new_end);
    }
}

/// Keeps each pair of these lines that is really equal, as different lines can have the same hash.
fn keep_equal_lines(old: &mut Lines, old_numbers: &[u32], new: &mut Lines, new_numbers: &[u32]) {
    let count = old_numbers.len();
    if count <= FEW_LINES {
        for (&old_line, &new_line) in old_numbers.iter().zip(new_numbers) {
            if old.line(old_line as usize) == new.line(new_line as usize) {
                old.is_changed[old_line as usize] = false;
                new.is_changed[new_line as usize] = false;
            }
        }
        return;
    }
    // Lines that stand together on both sides take one comparison.
    let (old_lines, new_lines) = (lines_spanned(old_numbers), lines_spanned(new_numbers));
    let stand_together = old_lines.len() == count && new_lines.len() == count;
    if stand_together && old.bytes_of(&old_lines) == new.bytes_of(&new_lines) {
        old.is_changed[old_lines].fill(false);
        new.is_changed[new_lines].fill(false);
    } else {
        let half = count / 2;
        keep_equal_lines(old, &old_numbers[..half], new, &new_numbers[..half]);
        keep_equal_lines(old, &old_numbers[half..], new, &new_numbers[half..]);
    }
}

/// Drops the hashes that `other` lacks, and gives the line numbers of the rest.
fn keep_shared(hashes: &mut Vec<u32>, other: &[u32]) -> Vec<u32> {
    let in_other = BloomFilter::of(other.iter().copied());
    let mut numbers = Vec::with_capacity(hashes.len());
    for index in 0..hashes.len() {
        if in_other.may_hold(hashes[index]) {
            hashes[numbers.len()] = hashes[index];
            numbers.push(index as u32);
        }
    }
    hashes.truncate(numbers.len());
    numbers
}

fn lines_spanned(numbers: &[u32]) -> Range<usize> {
    match (numbers.first(), numbers.last()) {
        (Some(&first), Some(&last)) => first as usize..last as usize + 1,
        _ => 0..0,
    }
}

/// Whether under a fifth of a long stretch is in runs that the other side has too.
fn is_scrambled(old: &[u32], new: &[u32], all_lines: usize) -> bool {
    if old.len() + new.len() <= MAX_SMALL_LINES {
        return false;
    }
    let in_old = BloomFilter::of(run_hashes(old));
    run_hashes(new).filter(|&run| in_old.may_hold(run)).count() < all_lines / 5
}

/// `len` hashes that are the same on both sides, from these positions.
struct Run {
    old: usize,
    new: usize,
    len: usize,
}

fn equal_runs(old: &[u32], new: &[u32]) -> Vec<Run> {
    struct Runs(Vec<Run>);
    impl DiffHook for Runs {
        type Error = Infallible;

        fn equal(&mut self, old: usize, new: usize, len: usize) -> Result<(), Infallible> {
            self.0.push(Run { old, new, len });
            Ok(())
        }
    }
    if old == new {
        return vec![Run { old: 0, new: 0, len: old.len() }];
    }
    let mut runs = Runs(Vec::new());
    let Ok(()) = myers::diff(&mut runs, old, 0..old.len(), new, 0..new.len());
    runs.0
}

/// A scrambled text has no long match to find, and the search for one is where a whole diff spends its time.
fn equal_runs_by_window(old: &[u32], new: &[u32]) -> Vec<Run> {
    let mut runs = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    while old_at < old.len() && new_at < new.len() {
        let (old_rest, new_rest) = (&old[old_at..], &new[new_at..]);
        let share =
            |rest: &[u32]| (WINDOW_LINES * rest.len()).div_ceil(old_rest.len() + new_rest.len()).min(rest.len());
        let (mut old_step, mut new_step) = (share(old_rest), share(new_rest));
        for run in equal_runs(&old_rest[..old_step], &new_rest[..new_step]) {
            // Matches near the window's edge are unreliable, so the next window looks at them again.
            if run.old + run.new > WINDOW_LINES * 3 / 4 {
                (old_step, new_step) = (run.old, run.new);
                break;
            }
            runs.push(Run { old: old_at + run.old, new: new_at + run.new, len: run.len });
        }
        (old_at, new_at) = (old_at + old_step, new_at + new_step);
    }
    runs
}

/// A set of hashes in a few bytes each. About one lookup in 300 of an absent hash wrongly finds it.
struct BloomFilter(Vec<u64>);

impl BloomFilter {
    fn of(hashes: impl ExactSizeIterator<Item = u32>) -> Self {
        let mut filter = Self(vec![0; (hashes.len() / 2).next_power_of_two()]);
        for hash in hashes {
            let (word, bits) = filter.place_of(hash);
            filter.0[word] |= bits;
        }
        filter
    }

    #[inline]
    fn may_hold(&self, hash: u32) -> bool {
        let (word, bits) = self.place_of(hash);
        self.0[word] & bits == bits
    }

    #[inline]
    fn place_of(&self, hash: u32) -> (usize, u64) {
        (hash as usize & (self.0.len() - 1), 1 << (hash >> 26) | 1 << (hash >> 20 & 63))
    }
}
