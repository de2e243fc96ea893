//! The lines that a change adds and removes. Warnings read these, so that their cost follows the size of the change.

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

pub struct AddedLine<'a> {
    /// From 1.
    pub number: usize,
    /// Where `text` starts in the new text.
    pub offset: usize,
    /// Without the white space around it.
    pub text: &'a str,
    pub hunk: &'a Hunk,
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

    /// The new lines that pass `test`, in order, but for those that were only moved or indented.
    pub(crate) fn added_lines(&self, test: impl Fn(&str) -> bool) -> Vec<AddedLine<'a>> {
        self.choose_added_lines(|line| test(line.trim_ascii()))
    }

    /// The same, among the lines that have one of these lower-case phrases, in any case. One search of all the new
    /// lines for each phrase is much quicker than building a matcher for a small change, or running it on a large one.
    pub(crate) fn added_lines_with(&self, phrases: &[&str], test: impl Fn(&str) -> bool) -> Vec<AddedLine<'a>> {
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
            phrase_count > 0 && test(line.trim_ascii())
        })
    }

    /// `is_chosen` is given every new line in order, with its line end.
    fn choose_added_lines(&self, mut is_chosen: impl FnMut(&str) -> bool) -> Vec<AddedLine<'a>> {
        let mut lines = Vec::new();
        for hunk in self.hunks {
            let mut line_start = hunk.new.bytes.start;
            for (index, line) in lines_with_ends(self.added(hunk)).enumerate() {
                if is_chosen(line) {
                    let text = line.trim_ascii();
                    let offset = line_start + line.len() - line.trim_ascii_start().len();
                    lines.push(AddedLine { number: hunk.new.lines.start + index + 1, offset, text, hunk });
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

    fn drop_moved(&self, lines: &mut Vec<AddedLine>) {
        let mut removals: HashMap<&str, usize> = lines.iter().map(|line| (line.text, 0)).collect();
        for line in self.hunks.iter().flat_map(|hunk| lines_with_ends(self.removed(hunk))) {
            if let Some(count) = removals.get_mut(line.trim_ascii()) {
                *count += 1;
            }
        }
        lines.retain(|line| match removals.get_mut(line.text) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => true,
        });
    }
}
