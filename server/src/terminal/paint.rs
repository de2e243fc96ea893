//! A diff as coloured rows, made only as they are asked for.

use std::ops::Range;

use anstyle::Style;

use super::rows::{ADDED, CONTROL, DIM, INFO, REMOVED, Row, paragraph, width, wrap};
use super::words::{Marks, changed_words, differ_only_in_whitespace};
use crate::text::{self, Hunk, RowKind, Section, printable};

/// Unchanged lines around a hunk.
pub const CONTEXT: usize = 3;
const TAB_STOP: usize = 4;

/// Something to know about a proposal, or about one of its lines.
#[derive(Clone)]
pub struct Remark {
    pub style: Style,
    pub text: String,
    pub line: Option<usize>,
}

impl Remark {
    /// For the top of the review, since its line may be pages away or outside the diff.
    pub fn summary(&self, columns: usize) -> impl Iterator<Item = Row> + use<> {
        let place = self.line.map(|line| format!(" (line {line})")).unwrap_or_default();
        paragraph(self.style, format!("{}{place}", self.text), columns)
    }
}

pub struct Diff<'a> {
    texts: [&'a str; 2],
    hunks: &'a [Hunk],
    sections: Vec<Section<'a>>,
}

impl<'a> Diff<'a> {
    pub fn new(old: &'a str, new: &'a str, hunks: &'a [Hunk], context: usize) -> Self {
        Self { texts: [old, new], hunks, sections: text::sections(old, new, hunks, context) }
    }

    /// The lines on show, changed or not.
    pub fn lines(&self) -> usize {
        let old: usize = self.sections.iter().map(|section| section.old_lines.len()).sum();
        old + self.hunks.iter().map(|hunk| hunk.new.lines.len()).sum::<usize>()
    }

    pub fn rows(&self, columns: usize, remarks: Vec<Remark>) -> impl Iterator<Item = Row> {
        let last_line = self.sections.last().map_or(0, |last| last.old_lines.end.max(last.new_lines.end));
        let mut painter = Painter {
            texts: self.texts,
            hunks: self.hunks,
            remarks,
            columns,
            digits: last_line.to_string().len(),
            lines: [0, 0],
            hunk: HunkInProgress::default(),
        };
        let lines = self.sections.iter().flat_map(|section| {
            section.rows().enumerate().map(move |(index, line)| ((index == 0).then_some(section), line))
        });
        lines.flat_map(move |(opened, line)| {
            let header = opened.map(|section| painter.open(section));
            header.into_iter().flatten().chain(painter.paint(line))
        })
    }
}

/// Walks down a diff. Each pair is for the old side, then the new.
struct Painter<'a> {
    texts: [&'a str; 2],
    /// Those not yet begun.
    hunks: &'a [Hunk],
    remarks: Vec<Remark>,
    columns: usize,
    digits: usize,
    /// The numbers of the last lines painted.
    lines: [usize; 2],
    hunk: HunkInProgress,
}

#[derive(Default)]
struct HunkInProgress {
    lines_left: usize,
    bytes_done: [usize; 2],
    marks: [Marks; 2],
    /// Whether it changes only whitespace, and is too large for marks to say where.
    shows_all_blanks: bool,
}

impl<'a> Painter<'a> {
    fn open(&mut self, section: &Section) -> impl Iterator<Item = Row> + use<> {
        self.lines = [section.old_lines.start, section.new_lines.start];
        paragraph(INFO, section.header(), self.columns)
    }

    fn paint(&mut self, line: text::Row<'a>) -> impl Iterator<Item = Row> + use<'a> {
        let (style, sign, sides) = match line.kind {
            RowKind::Context => (Style::new(), ' ', [true, true]),
            RowKind::Removed => (REMOVED, '-', [true, false]),
            RowKind::Added => (ADDED, '+', [false, true]),
        };
        let [old, new] = [0, 1].map(|side| {
            self.lines[side] += usize::from(sides[side]);
            if sides[side] { self.lines[side].to_string() } else { String::new() }
        });
        let numbers = format!("{old:>0$} {new:>0$} ", self.digits);

        let content = line.text.strip_suffix('\n').unwrap_or(line.text);
        let (marks, blanks) = match line.kind {
            RowKind::Context => Default::default(),
            kind => self.emphasis(usize::from(kind == RowKind::Added), line.text),
        };
        let mut notes = Vec::new();
        if content == line.text {
            notes.extend(paragraph(DIM, "\\ No newline at end of file".into(), self.columns));
        }
        for remark in self.remarks.iter().filter(|remark| sides[1] && remark.line == Some(self.lines[1])) {
            let indent = " ".repeat(numbers.len() + 1);
            let rows = paragraph(remark.style, format!("^ {}", remark.text), self.columns.saturating_sub(indent.len()));
            notes.extend(rows.map(|row| Row { text: format!("{indent}{}", row.text), ..row }));
        }
        wrap(numbers, (style, sign), cells(content, style, marks, blanks), self.columns).chain(notes)
    }

    /// The changed words of the next line of this side, and the parts whose whitespace is to be shown.
    fn emphasis(&mut self, side: usize, line: &str) -> (Marks, Marks) {
        if self.hunk.lines_left == 0 {
            self.begin_hunk();
        }
        let start = self.hunk.bytes_done[side];
        self.hunk.bytes_done[side] += line.len();
        self.hunk.lines_left -= 1;

        let content = line.trim_end_matches('\n');
        let within =
            |mark: &Range<usize>| mark.start.saturating_sub(start)..mark.end.saturating_sub(start).min(content.len());
        let marks: Marks = self.hunk.marks[side].iter().map(within).filter(|mark| !mark.is_empty()).collect();
        // Blanks between changed words need no showing. Those at either end of a change do.
        let ends = marks.iter().flat_map(|mark| {
            let text = &content[mark.clone()];
            [mark.start..mark.end - text.trim_start().len(), mark.start + text.trim_end().len()..mark.end]
        });
        let is_indent = |blank: &Range<usize>| blank.start == 0;
        let ends = ends.filter(|blank| is_indent(blank) || content[blank.clone()] != *" " || marks.contains(blank));
        let trailing = if self.hunk.shows_all_blanks { 0 } else { content.trim_end().len() };
        let blanks = ends.chain(std::iter::once(trailing..content.len())).collect();
        (marks, blanks)
    }

    fn begin_hunk(&mut self) {
        let hunk = &self.hunks[0];
        self.hunks = &self.hunks[1..];
        let (old, new) = (&self.texts[0][hunk.old.bytes.clone()], &self.texts[1][hunk.new.bytes.clone()]);
        let marks = changed_words(old, new);
        let marks_words = |text: &str, marks: &Marks| marks.iter().any(|mark| !text[mark.clone()].trim().is_empty());
        let is_precise =
            marks.iter().any(|marks| !marks.is_empty()) && !marks_words(old, &marks[0]) && !marks_words(new, &marks[1]);
        let shows_all_blanks = !is_precise && differ_only_in_whitespace(old, new);
        let lines_left = hunk.old.lines.len() + hunk.new.lines.len();
        self.hunk = HunkInProgress { lines_left, bytes_done: [0, 0], marks, shows_all_blanks };
    }
}

/// The characters that show a line, each with its style.
fn cells(line: &str, style: Style, marks: Marks, blanks: Marks) -> impl Iterator<Item = (Style, char)> {
    let mut column = 0;
    line.char_indices().flat_map(move |(at, c)| {
        let is_in = |ranges: &Marks| ranges.iter().any(|range| range.contains(&at));
        let style = if is_in(&marks) { style.invert() } else { style };
        let (style, stand_in) = match c {
            '!'..='~' => (style, None),
            ' ' => (style, is_in(&blanks).then(|| "·".to_owned())),
            '\t' => {
                let size = TAB_STOP - column % TAB_STOP;
                (style, Some(format!("{:size$}", if is_in(&blanks) { "→" } else { "" })))
            }
            _ if c.is_whitespace() && !c.is_control() && is_in(&blanks) => {
                (CONTROL, Some(format!("<U+{:04X}>", u32::from(c))))
            }
            _ => match printable(c.encode_utf8(&mut [0; 4])) {
                shown if shown.starts_with(c) => (style, None),
                shown => (CONTROL, Some(shown)),
            },
        };
        let itself = stand_in.is_none().then_some(c);
        let stand_in: Vec<_> = stand_in.unwrap_or_default().chars().collect();
        column += itself.map_or(stand_in.len(), width);
        itself.into_iter().chain(stand_in).map(move |c| (style, c))
    })
}
