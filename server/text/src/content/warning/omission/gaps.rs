//! Lines the changed parts of two texts up again, on lines that each side has only once.
//!
//! Hunks alone would mislead: a diff splits a deleted stretch at any `}` that it can match, and on a large rewrite
//! it joins changes that are far apart.

use std::cell::LazyCell;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::file::{depth_of, unbalances_brackets};
use super::remark::Remark;
use crate::content::evidence::change::Change;
use crate::content::evidence::kind::FileType;
use crate::text::{lines_with_ends, longest_rising_chain};

/// Hunks with no more kept lines than this between them are lined up together.
const NEAR: usize = 8;

pub struct Line<'a> {
    /// Without the white space around it.
    pub text: &'a str,
    pub indent: u16,
    /// Whether the other side has fewer of this line, or none. Never so for a blank line.
    pub is_changed: bool,
    /// The index of the first old line with this text.
    twin: Option<u32>,
}

/// What stood between two kept lines, and what stands there now.
pub struct Gap<'a> {
    pub old: &'a [Line<'a>],
    pub new: &'a [Line<'a>],
    /// From 0.
    pub first_new_line: usize,
    /// The changed old lines of this gap and of those near it.
    pub lost_nearby: usize,
    /// The changed new lines of the same gaps.
    pub written_nearby: usize,
    /// The most that any one part of the change has lost. Scattered edits add up to no stretch.
    pub largest_loss: usize,
    /// Whether the change as a whole leaves brackets open or closes too many.
    pub is_unbalanced: &'a dyn Fn() -> bool,
}

/// How often a line occurs in the changed parts of the old text, and of the new.
#[derive(Clone, Copy, Default)]
struct Tally {
    old: u32,
    new: u32,
}

pub fn for_each(change: &Change, mut visit: impl FnMut(Gap)) {
    let &Change { old, new, hunks, .. } = change;
    let (mut old_lines, mut new_lines, mut regions) = (Vec::new(), Vec::new(), Vec::new());
    for near in hunks.chunk_by(|a, b| b.old.lines.start - a.old.lines.end <= NEAR) {
        let (first, last) = (&near[0], &near[near.len() - 1]);
        let old_range = add_lines(&mut old_lines, &old[first.old.bytes.start..last.old.bytes.end]);
        let new_range = add_lines(&mut new_lines, &new[first.new.bytes.start..last.new.bytes.end]);
        regions.push((old_range, new_range, first.new.lines.start));
    }
    let tallies = compare(&mut old_lines, &mut new_lines);
    let largest_loss = regions.iter().map(|(old, ..)| count_changed(&old_lines[old.clone()])).max().unwrap_or(0);
    let imbalance = LazyCell::new(|| unbalances_brackets(change));
    let is_unbalanced = &|| *imbalance;

    for (old, new, first_line) in regions {
        let shared = new.clone().filter_map(|index| {
            let twin = new_lines[index].twin? as usize;
            let is_unique = matches!(tallies[twin], Tally { old: 1, new: 1 }) && old.contains(&twin);
            (is_unique && new_lines[index].text.contains(char::is_alphanumeric)).then_some((index, twin))
        });
        let lost_nearby = count_changed(&old_lines[old.clone()]);
        let written_nearby = count_changed(&new_lines[new.clone()]);
        let (mut old_at, mut new_at) = (old.start, new.start);
        let in_order = longest_rising_chain(&shared.collect::<Vec<_>>());
        for (new_end, old_end) in in_order.into_iter().chain([(new.end, old.end)]) {
            let first_new_line = first_line + new_at - new.start;
            let (old, new) = (&old_lines[old_at..old_end], &new_lines[new_at..new_end]);
            visit(Gap { old, new, first_new_line, lost_nearby, written_nearby, largest_loss, is_unbalanced }.trimmed());
            (old_at, new_at) = (old_end + 1, new_end + 1);
        }
    }
}

pub fn count_changed(lines: &[Line]) -> usize {
    lines.iter().filter(|line| line.is_changed).count()
}

/// How many more brackets the lines open than they close.
pub fn net_depth<'a>(lines: impl IntoIterator<Item = &'a Line<'a>>) -> isize {
    lines.into_iter().map(|line| depth_of(line.text.as_bytes())).sum()
}

fn add_lines<'a>(lines: &mut Vec<Line<'a>>, text: &'a str) -> Range<usize> {
    let start = lines.len();
    lines.extend(lines_with_ends(text).map(|line| {
        let line = line.trim_end_matches(['\r', '\n']);
        let text = line.trim_ascii_start();
        let indent = u16::try_from(line.len() - text.len()).unwrap_or(u16::MAX);
        Line { text: text.trim_ascii_end(), indent, is_changed: false, twin: None }
    }));
    start..lines.len()
}

/// Marks the changed lines, and returns the tallies by twin.
fn compare(old: &mut [Line], new: &mut [Line]) -> Vec<Tally> {
    // Keyed by hash, so that a look-up in a large table does not also fetch the line.
    let hasher = foldhash::quality::RandomState::default();
    let mut twins: HashMap<u64, u32> = HashMap::with_capacity(old.len().min(1 << 20));
    let mut tallies = vec![Tally::default(); old.len()];
    for (index, line) in (0..).zip(old.iter_mut()) {
        let twin = *twins.entry(hasher.hash_one(line.text)).or_insert(index);
        line.twin = Some(twin);
        tallies[twin as usize].old += 1;
    }
    for line in new.iter_mut() {
        line.twin = twins.get(&hasher.hash_one(line.text)).copied();
        line.twin.inspect(|&twin| tallies[twin as usize].new += 1);
    }
    let tally = |line: &Line| line.twin.map_or(Tally { old: 0, new: 1 }, |twin| tallies[twin as usize]);
    old.iter_mut().for_each(|line| line.is_changed = !line.text.is_empty() && tally(line).old > tally(line).new);
    new.iter_mut().for_each(|line| line.is_changed = !line.text.is_empty() && tally(line).new > tally(line).old);
    tallies
}

impl Line<'_> {
    pub fn is_code(&self, kind: FileType) -> bool {
        !Remark::of(self.text, kind).is_some_and(|remark| remark.is_whole_line(kind))
    }
}

impl Gap<'_> {
    /// Without the lines that both sides start or end with.
    fn trimmed(self) -> Self {
        let start = self.old.iter().zip(self.new).take_while(|(old, new)| old.twin == new.twin).count();
        let (old, new) = (&self.old[start..], &self.new[start..]);
        let end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old.twin == new.twin).count();
        Self {
            old: &old[..old.len() - end],
            new: &new[..new.len() - end],
            first_new_line: self.first_new_line + start,
            ..self
        }
    }
}
