//! Moves each hunk that could lie in several places to the one that git chooses: beside a change on the other
//! side if there is one, else where the indentation says that a block starts and ends.

use std::ops::Range;

use super::lines::Lines;

// The limits and penalties are those of git's indent heuristic.
const MAX_SLIDE_LINES: usize = 100;
const MAX_BLANK_LINES: i32 = 20;
const MAX_INDENT: i32 = 200;
const INDENT_WEIGHT: i32 = 60;

pub fn slide_hunks(lines: &mut Lines, other: &Lines) {
    let mut hunk = Slider { run: lines.changed_from(0), other_run: other.changed_from(0), lines, other };
    loop {
        if !hunk.run.is_empty() {
            hunk.settle();
        }
        if hunk.run.end == hunk.lines.len() {
            return;
        }
        let kept = hunk.lines.kept_with(hunk.run.end, other, hunk.other_run.end);
        hunk.run = hunk.lines.changed_from(hunk.run.end + kept);
        hunk.other_run = other.changed_from(hunk.other_run.end + kept);
    }
}

/// The changed lines between two kept ones, on both sides. Only `run` moves.
struct Slider<'a, 'text> {
    lines: &'a mut Lines<'text>,
    other: &'a Lines<'a>,
    run: Range<usize>,
    other_run: Range<usize>,
}

impl Slider<'_, '_> {
    fn settle(&mut self) {
        let (first_end, can_join_other) = self.explore();
        if can_join_other {
            while self.other_run.is_empty() && self.slide_up() {}
        } else if first_end < self.run.end {
            let best_end = self.best_end(first_end);
            while self.run.end > best_end && self.slide_up() {}
        }
    }

    /// Slides all the way up and then down, taking in the runs that it meets. Gives its end when at the top, and
    /// whether it passed a change on the other side.
    fn explore(&mut self) -> (usize, bool) {
        loop {
            let size = self.run.len();
            while self.slide_up() {}
            let first_end = self.run.end;
            let mut can_join_other = !self.other_run.is_empty();
            while self.slide_down() {
                can_join_other |= !self.other_run.is_empty();
            }
            if self.run.len() == size {
                return (first_end, can_join_other);
            }
        }
    }

    fn slide_up(&mut self) -> bool {
        let Range { start, end } = self.run;
        if start == 0 || self.lines.line(start - 1) != self.lines.line(end - 1) {
            return false;
        }
        self.lines.is_changed.swap(start - 1, end - 1);
        self.run = self.lines.changed_until(start - 1).start..end - 1;
        self.other_run = self.other.changed_until(self.other_run.start - 1);
        true
    }

    fn slide_down(&mut self) -> bool {
        let Range { start, end } = self.run;
        if end == self.lines.len() || self.lines.line(start) != self.lines.line(end) {
            return false;
        }
        self.lines.is_changed.swap(start, end);
        self.run = start + 1..self.lines.changed_from(end + 1).end;
        self.other_run = self.other.changed_from(self.other_run.end + 1);
        true
    }

    fn best_end(&self, first_end: usize) -> usize {
        let size = self.run.len();
        let first_end = first_end.max(self.run.end.saturating_sub(MAX_SLIDE_LINES.min(size + 1)));
        let score_at = |end: usize| {
            let (top, bottom) = (score_split(self.lines, end - size), score_split(self.lines, end));
            Score { indent: top.indent + bottom.indent, penalty: top.penalty + bottom.penalty }
        };
        let (mut best_end, mut best) = (first_end, score_at(first_end));
        for end in first_end + 1..=self.run.end {
            let score = score_at(end);
            if INDENT_WEIGHT * (score.indent - best.indent).signum() + score.penalty <= best.penalty {
                (best_end, best) = (end, score);
            }
        }
        best_end
    }
}

/// Lower is better in both.
struct Score {
    indent: i32,
    penalty: i32,
}

/// How bad a place just above this line is for a hunk's edge.
fn score_split(lines: &Lines, split: usize) -> Score {
    let (blanks_above, indent_above) = nearest_indent(lines, (0..split).rev());
    let is_at_end = split == lines.len();
    let (blanks_below, indent_below) = match (!is_at_end).then(|| indent_of(lines.line(split))).flatten() {
        Some(indent) => (0, Some(indent)),
        None => {
            let (blanks, indent) = nearest_indent(lines, split + 1..lines.len());
            (blanks + 1, indent)
        }
    };
    let blanks = blanks_above + blanks_below;
    let mut penalty = i32::from(split == 0) + 21 * i32::from(is_at_end) - 30 * blanks + 6 * blanks_below;
    if let (Some(above), Some(below)) = (indent_above, indent_below) {
        let starts_block = || nearest_indent(lines, split + 1..lines.len()).1.is_some_and(|next| next > below);
        penalty += match (below - above).signum() {
            0 => 0,
            1 if blanks > 0 => 10,
            1 => -4,
            _ if blanks > 0 => 17,
            _ if starts_block() => 24,
            _ => 23,
        };
    }
    Score { indent: indent_below.unwrap_or(-1), penalty }
}

/// How many of these lines are blank before one is not, and that one's indent.
fn nearest_indent(lines: &Lines, numbers: impl Iterator<Item = usize>) -> (i32, Option<i32>) {
    let mut blanks = 0;
    for number in numbers {
        if let Some(indent) = indent_of(lines.line(number)) {
            return (blanks, Some(indent));
        }
        blanks += 1;
        if blanks == MAX_BLANK_LINES {
            return (blanks, Some(0));
        }
    }
    (blanks, None)
}

/// `None` for a blank line.
fn indent_of(line: &[u8]) -> Option<i32> {
    let mut indent = 0;
    for byte in line {
        match byte {
            b' ' => indent += 1,
            b'\t' => indent += 8 - indent % 8,
            _ if byte.is_ascii_whitespace() => {}
            _ => return Some(indent),
        }
        if indent >= MAX_INDENT {
            return Some(MAX_INDENT);
        }
    }
    None
}
