//! Lines the changed parts of two texts up again, on lines that each side has only once.
//!
//! Hunks alone would mislead: a diff splits a deleted stretch at any `}` that it can match, and on a large rewrite
//! it joins changes that are far apart.

use std::ops::Range;

use foldhash::HashMap;

use crate::text::Hunk;

/// Hunks with no more kept lines than this between them are lined up together.
const NEAR: usize = 8;

pub struct Line<'a> {
    /// Without the white space around it.
    pub text: &'a str,
    /// From 0.
    pub number: usize,
    /// Whether the other side has fewer of this line, or none. Never so for a blank line.
    pub is_changed: bool,
    tally: usize,
}

/// What stood between two kept lines, and what stands there now.
pub struct Gap<'a> {
    pub old: &'a [Line<'a>],
    pub new: &'a [Line<'a>],
}

/// How often a line occurs in the changed parts of the old text and of the new, and where it last did in the old.
#[derive(Default)]
struct Tally {
    old: u32,
    new: u32,
    old_index: usize,
}

pub fn for_each(old: &str, new: &str, hunks: &[Hunk], mut visit: impl FnMut(Gap)) {
    let mut ids: HashMap<&str, usize> = HashMap::default();
    let (mut old_lines, mut new_lines, mut regions) = (Vec::new(), Vec::new(), Vec::new());
    for near in hunks.chunk_by(|a, b| b.old.lines.start - a.old.lines.end <= NEAR) {
        let (first, last) = (&near[0], &near[near.len() - 1]);
        let old_text = &old[first.old.bytes.start..last.old.bytes.end];
        let new_text = &new[first.new.bytes.start..last.new.bytes.end];
        regions.push((
            add_lines(&mut old_lines, old_text, first.old.lines.start, &mut ids),
            add_lines(&mut new_lines, new_text, first.new.lines.start, &mut ids),
        ));
    }

    let mut tallies = Vec::new();
    tallies.resize_with(ids.len(), Tally::default);
    for (index, line) in old_lines.iter().enumerate() {
        tallies[line.tally].old += 1;
        tallies[line.tally].old_index = index;
    }
    new_lines.iter().for_each(|line| tallies[line.tally].new += 1);
    for line in &mut old_lines {
        line.is_changed = !line.text.is_empty() && tallies[line.tally].old > tallies[line.tally].new;
    }
    for line in &mut new_lines {
        line.is_changed = !line.text.is_empty() && tallies[line.tally].new > tallies[line.tally].old;
    }

    for (old, new) in regions {
        let shared = new.clone().filter_map(|index| {
            let (line, tally) = (&new_lines[index], &tallies[new_lines[index].tally]);
            let is_unique = tally.old == 1 && tally.new == 1 && line.text.contains(char::is_alphanumeric);
            (is_unique && old.contains(&tally.old_index)).then_some((tally.old_index, index))
        });
        let (mut old_at, mut new_at) = (old.start, new.start);
        for (old_end, new_end) in longest_in_order(shared.collect()).into_iter().chain([(old.end, new.end)]) {
            visit(Gap::between(&old_lines[old_at..old_end], &new_lines[new_at..new_end]));
            (old_at, new_at) = (old_end + 1, new_end + 1);
        }
    }
}

fn add_lines<'a>(
    lines: &mut Vec<Line<'a>>,
    text: &'a str,
    first_number: usize,
    ids: &mut HashMap<&'a str, usize>,
) -> Range<usize> {
    let start = lines.len();
    lines.extend((first_number..).zip(text.lines()).map(|(number, line)| {
        let (text, next_id) = (line.trim_ascii(), ids.len());
        Line { text, number, is_changed: false, tally: *ids.entry(text).or_insert(next_id) }
    }));
    start..lines.len()
}

/// The longest selection of pairs whose first members rise.
fn longest_in_order(pairs: Vec<(usize, usize)>) -> Vec<(usize, usize)> {
    if pairs.is_sorted() {
        return pairs;
    }
    let mut tails: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (index, pair) in pairs.iter().enumerate() {
        let length = tails.partition_point(|&tail| pairs[tail].0 < pair.0);
        previous.push(length.checked_sub(1).map(|shorter| tails[shorter]));
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let chain = std::iter::successors(tails.last().copied(), |&index| previous[index]);
    let mut longest: Vec<_> = chain.map(|index| pairs[index]).collect();
    longest.reverse();
    longest
}

impl<'a> Gap<'a> {
    /// Leaves out the lines that both sides start or end with.
    fn between(old: &'a [Line<'a>], new: &'a [Line<'a>]) -> Self {
        let start = old.iter().zip(new).take_while(|(old, new)| old.tally == new.tally).count();
        let (old, new) = (&old[start..], &new[start..]);
        let end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old.tally == new.tally).count();
        Self { old: &old[..old.len() - end], new: &new[..new.len() - end] }
    }
}
