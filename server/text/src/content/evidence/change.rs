//! The lines that a change adds and removes. Warnings read these, so that their cost follows the size of the change.

use std::hash::Hash;
use std::iter;

use foldhash::HashMap;
use memchr::memmem;

use super::kind::FileType;
use super::places::Places;
use crate::text::{Hunk, lines_with_ends};

pub struct Change<'a> {
    pub name: &'a str,
    pub kind: FileType,
    pub old: &'a str,
    pub new: &'a str,
    pub hunks: &'a [Hunk],
    /// The new lines of all hunks, joined.
    added_in_lower_case: String,
}

pub struct AddedLine<'a, T> {
    /// From 1.
    pub number: usize,
    /// Where `text` starts in the new text.
    pub offset: usize,
    /// Without the white space around it.
    pub text: &'a str,
    pub hunk: &'a Hunk,
    /// What the rule found in `text`.
    pub found: T,
}

impl<'a> Change<'a> {
    pub fn new(name: &'a str, old: &'a str, new: &'a str, hunks: &'a [Hunk]) -> Self {
        let mut added_in_lower_case: String = hunks.iter().map(|hunk| &new[hunk.new.bytes.clone()]).collect();
        added_in_lower_case.make_ascii_lowercase();
        Self { name, kind: FileType::of(name), old, new, hunks, added_in_lower_case }
    }

    /// Of the new lines, in bytes.
    pub fn added_size(&self) -> usize {
        self.added_in_lower_case.len()
    }

    pub fn removed(&self, hunk: &Hunk) -> &'a str {
        &self.old[hunk.old.bytes.clone()]
    }

    pub fn added(&self, hunk: &Hunk) -> &'a str {
        &self.new[hunk.new.bytes.clone()]
    }

    /// The new lines in which `find` finds something, in order, but for those that were only moved or indented.
    pub fn added_lines<T>(&self, find: impl Fn(&'a str) -> Option<T>) -> Vec<AddedLine<'a, T>> {
        self.choose_added_lines(|line| find(line.trim_ascii()))
    }

    /// The same, among the lines that have one of these lower-case phrases, in any case. One search of all the new
    /// lines for each phrase is much quicker than building a matcher for a small change, or running it on a large one.
    pub fn added_lines_with<T>(&self, phrases: &[&str], find: impl Fn(&'a str) -> Option<T>) -> Vec<AddedLine<'a, T>> {
        let added = self.added_in_lower_case.as_bytes();
        let mut starts: Vec<_> = phrases.iter().flat_map(|it| memmem::find_iter(added, it)).collect();
        if starts.is_empty() {
            return Vec::new();
        }
        starts.sort_unstable();
        let (mut starts, mut line_end) = (starts.into_iter().peekable(), 0);
        self.choose_added_lines(|line| {
            line_end += line.len();
            let phrase_count = iter::from_fn(|| starts.next_if(|&start| start < line_end)).count();
            if phrase_count > 0 { find(line.trim_ascii()) } else { None }
        })
    }

    /// `find` is given every new line in order, with its line end.
    fn choose_added_lines<T>(&self, mut find: impl FnMut(&'a str) -> Option<T>) -> Vec<AddedLine<'a, T>> {
        let mut lines = Vec::new();
        for hunk in self.hunks {
            let mut line_start = hunk.new.bytes.start;
            for (index, line) in lines_with_ends(self.added(hunk)).enumerate() {
                if let Some(found) = find(line) {
                    let text = line.trim_ascii();
                    let offset = line_start + line.len() - line.trim_ascii_start().len();
                    lines.push(AddedLine { number: hunk.new.lines.start + index + 1, offset, text, hunk, found });
                }
                line_start += line.len();
            }
        }
        if !lines.is_empty() {
            self.drop_moved(&mut lines);
        }
        lines
    }

    /// Reads the new text from its start, so ask it only about lines that are already suspect.
    pub fn places(&self) -> Places<'a> {
        Places::new(self.new, self.kind)
    }

    fn drop_moved<T>(&self, lines: &mut Vec<AddedLine<T>>) {
        let mut removals: HashMap<&str, usize> = lines.iter().map(|line| (line.text, 0)).collect();
        for line in self.hunks.iter().flat_map(|hunk| lines_with_ends(self.removed(hunk))) {
            if let Some(count) = removals.get_mut(line.trim_ascii()) {
                *count += 1;
            }
        }
        lines.retain(|line| !take_one(&mut removals, &line.text));
    }
}

/// Takes one off the count of `key`. False if none is left.
pub fn take_one<K: Eq + Hash>(counts: &mut HashMap<K, usize>, key: &K) -> bool {
    let Some(count @ 1..) = counts.get_mut(key) else { return false };
    *count -= 1;
    true
}
