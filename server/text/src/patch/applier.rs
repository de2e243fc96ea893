//! Builds the new text from hunks that have been placed. Context lines keep the file's own bytes.

use std::ops::Range;

use super::lines::Line;
use crate::proposal::patch::HunkLine;
use crate::text::{LineEnd, LineKind};

/// One run of changed lines.
pub struct Replacement<'a> {
    /// Which hunk it comes from, counting from 1.
    pub hunk_number: usize,
    pub removed: Range<usize>,
    pub added: Vec<Line<'a>>,
}

/// The runs of changed lines, in the file's order. `starts` has the line at which each hunk's old side starts.
pub fn replacements<'a>(hunks: impl Iterator<Item = &'a [HunkLine]>, starts: &[usize]) -> Vec<Replacement<'a>> {
    let is_context = |line: &HunkLine| line.kind == LineKind::Context;
    let mut replacements = Vec::new();
    for (index, lines) in hunks.enumerate() {
        let mut position = starts[index];
        for run in lines.chunk_by(|one, next| is_context(one) == is_context(next)) {
            let removed = position..position + run.iter().filter(|line| line.is_old()).count();
            position = removed.end;
            if !is_context(&run[0]) {
                let added = run.iter().filter(|it| it.is_new()).map(|line| Line { text: &line.text, end: line.end });
                replacements.push(Replacement { hunk_number: index + 1, removed, added: added.collect() });
            }
        }
    }
    replacements.sort_by_key(|replacement| (replacement.removed.start, replacement.removed.end));
    replacements
}

/// The replacements must be in order, and must not overlap. A line with no end gets the first one of the old `file`,
/// except for the last line if there is to be no final newline.
pub fn new_text(file: &[Line], replacements: &[Replacement], has_final_newline: bool) -> String {
    let mut lines: Vec<&Line> = Vec::with_capacity(file.len());
    let mut done = 0;
    for replacement in replacements {
        lines.extend(&file[done..replacement.removed.start]);
        lines.extend(&replacement.added);
        done = replacement.removed.end;
    }
    lines.extend(&file[done..]);

    let first_end = file.first().and_then(|line| line.end).unwrap_or(LineEnd::Lf);
    let mut text = String::new();
    for (number, line) in lines.iter().enumerate() {
        text.push_str(line.text);
        if has_final_newline || number + 1 < lines.len() {
            text.push_str(line.end.unwrap_or(first_end).as_str());
        }
    }
    text
}
