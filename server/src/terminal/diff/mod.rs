//! A diff as coloured rows, made only as they are asked for.

mod changed_words;
mod enclosing;
mod line;
mod palette;
mod syntax;
#[cfg(test)]
mod tests;

use std::ops::Range;

use anstyle::Style;
use writegate_text::text::{self, Hunk, LineKind, Section};

pub use self::changed_words::are_alike;
use self::changed_words::{Marks, changed_words, differ_only_in_whitespace};
use self::enclosing::enclosing_line;
use self::line::Line;
pub use self::palette::Palette;
use self::syntax::SyntaxColours;
use super::style::{ADDED, BOLD, DIM, INFO, REMOVED, Row, paragraph, shortened, styled};

/// Unchanged lines around a hunk, until the person asks for more.
pub const CONTEXT: usize = 3;
const MAX_HEADER_COLUMNS: usize = 160;

/// Indices into the pairs that hold one value for each side of a diff.
const OLD: usize = 0;
const NEW: usize = 1;

/// The lines of context after the person asks for more, or for less.
pub fn changed_context(context: usize, wants_more: bool) -> usize {
    const MAX_CONTEXT: usize = 1 << 28;
    let changed = if wants_more { context * 4 } else { context / 4 };
    changed.clamp(CONTEXT, MAX_CONTEXT)
}

/// A whole diff, with no line broken.
pub fn paint(name: &str, palette: Palette, old: &str, new: &str) -> String {
    let hunks = text::diff(old, new);
    let diff = Diff::new(name, [old, new], &hunks, CONTEXT);
    diff.rows(usize::MAX, palette, Vec::new()).map(|row| row.text + "\n").collect()
}

/// Something to know about a proposal, or about one of its lines.
#[derive(Clone)]
pub struct Remark {
    pub style: Style,
    pub text: String,
    /// In the new text, from 1.
    pub line: Option<usize>,
}

impl Remark {
    /// For the top of the review, since its line may be pages away or outside the diff.
    pub fn summary(&self, columns: usize) -> Vec<Row> {
        let place = self.line.map(|line| format!(" (line {line})")).unwrap_or_default();
        paragraph(self.style, &format!("{}{place}", self.text), columns)
    }
}

pub struct Diff<'a> {
    name: &'a str,
    texts: [&'a str; 2],
    hunks: &'a [Hunk],
    sections: Vec<Section<'a>>,
}

impl<'a> Diff<'a> {
    /// The file's `name` tells its language.
    pub fn new(name: &'a str, [old, new]: [&'a str; 2], hunks: &'a [Hunk], context: usize) -> Self {
        Self { name, texts: [old, new], hunks, sections: text::sections(old, new, hunks, context) }
    }

    /// The lines on show, changed or not.
    pub fn lines(&self) -> usize {
        let old: usize = self.sections.iter().map(|section| section.old_lines.len()).sum();
        old + text::changed_lines(self.hunks).1
    }

    pub fn rows(&self, columns: usize, palette: Palette, remarks: Vec<Remark>) -> impl Iterator<Item = Row> {
        let last_line = self.sections.last().map_or(0, |last| last.old_lines.end.max(last.new_lines.end));
        let mut painter = Painter {
            name: self.name,
            texts: self.texts,
            hunks: self.hunks,
            remarks,
            columns,
            palette,
            syntax: if palette.has_syntax_colour() { SyntaxColours::for_file(self.name, self.texts) } else { None },
            digits: last_line.to_string().len(),
            lines: [0, 0],
            offsets: [0, 0],
            hunk: HunkInProgress::default(),
        };
        let lines = self.sections.iter().flat_map(|section| section.rows().enumerate().map(move |row| (section, row)));
        lines.flat_map(move |(section, (index, line))| {
            let header = if index == 0 { painter.open(section) } else { Vec::new() };
            header.into_iter().chain(painter.paint(line))
        })
    }
}

/// Walks down a diff.
struct Painter<'a> {
    name: &'a str,
    texts: [&'a str; 2],
    /// The hunks that are still to be painted.
    hunks: &'a [Hunk],
    remarks: Vec<Remark>,
    columns: usize,
    palette: Palette,
    syntax: Option<SyntaxColours<'a>>,
    digits: usize,
    /// The numbers of the last lines painted.
    lines: [usize; 2],
    /// Where the next lines start.
    offsets: [usize; 2],
    hunk: HunkInProgress,
}

#[derive(Default)]
struct HunkInProgress {
    lines_left: usize,
    starts: [usize; 2],
    /// Counted from `starts`.
    marks: [Marks; 2],
    /// Whether it changes only whitespace, and is too large for marks to say where.
    shows_all_blanks: bool,
}

impl<'a> Painter<'a> {
    /// Moves to the top of the section, and returns its header.
    fn open(&mut self, section: &Section) -> Vec<Row> {
        let is_first = self.offsets == [0, 0];
        let hunk = &self.hunks[0];
        let context = section.rows().take_while(|line| line.kind == LineKind::Context);
        let context_bytes: usize = context.map(|line| line.text.len()).sum();
        self.lines = [section.old_lines.start, section.new_lines.start];
        self.offsets = [hunk.old.bytes.start - context_bytes, hunk.new.bytes.start - context_bytes];

        let (text, span) =
            if hunk.new.lines.is_empty() { (self.texts[OLD], &hunk.old) } else { (self.texts[NEW], &hunk.new) };
        let numbers = section.header();
        let mut header = styled(INFO, &numbers);
        let room = self.columns.min(MAX_HEADER_COLUMNS).saturating_sub(numbers.len() + 1);
        if let Some(function) = enclosing_line(self.name, &text[..span.bytes.start], &text[span.bytes.start..])
            && room > 0
        {
            header = format!("{header} {}", styled(BOLD, &shortened(function, room)));
        }
        let rows = if is_first { vec![header] } else { vec![String::new(), header] };
        rows.into_iter().map(|text| Row { text, ends_item: false }).collect()
    }

    fn paint(&mut self, line: text::Row<'a>) -> impl Iterator<Item = Row> + use<'a> {
        let (sides, sign, style, number_style): (&[usize], _, _, _) = match line.kind {
            LineKind::Context => (&[NEW, OLD], ' ', self.palette.context, DIM),
            LineKind::Removed => (&[OLD], '-', self.palette.removed, REMOVED),
            LineKind::Added => (&[NEW], '+', self.palette.added, ADDED),
        };
        let side = sides[0];
        let text = line.text.strip_suffix('\n').unwrap_or(line.text);
        let bytes = self.offsets[side]..self.offsets[side] + line.text.len();
        let tokens = self.syntax.as_mut().map(|syntax| syntax.of_line(side, bytes)).unwrap_or_default();
        let (changed_words, shown_blanks) =
            if line.kind == LineKind::Context { Default::default() } else { self.emphasis(side, text) };

        let mut numbers = [String::new(), String::new()];
        for &side in sides {
            self.lines[side] += 1;
            self.offsets[side] += line.text.len();
            numbers[side] = self.lines[side].to_string();
        }
        let numbers = format!("{:>2$} {:>2$} ", numbers[OLD], numbers[NEW], self.digits);

        let mut below = Vec::new();
        if text == line.text {
            below.extend(paragraph(DIM, "\\ No newline at end of file", self.columns));
        }
        if side == NEW {
            below.extend(self.remarks_at(self.lines[NEW], numbers.len() + 1));
        }
        let line = Line { text, numbers, number_style, sign, style, tokens, changed_words, shown_blanks };
        line.rows(self.columns).chain(below)
    }

    fn remarks_at(&self, line: usize, indent: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        for remark in self.remarks.iter().filter(|remark| remark.line == Some(line)) {
            for row in paragraph(remark.style, &format!("^ {}", remark.text), self.columns.saturating_sub(indent)) {
                rows.push(Row { text: " ".repeat(indent) + &row.text, ..row });
            }
        }
        rows
    }

    /// The changed words of the next line of this side, and the parts whose whitespace is to be shown.
    fn emphasis(&mut self, side: usize, line: &str) -> (Marks, Marks) {
        if self.hunk.lines_left == 0 {
            self.begin_hunk();
        }
        self.hunk.lines_left -= 1;
        let start = self.offsets[side] - self.hunk.starts[side];
        let in_line = |offset: usize| offset.saturating_sub(start).min(line.len());
        let marks = self.hunk.marks[side].iter().map(|mark| in_line(mark.start)..in_line(mark.end));
        let marks: Marks = marks.filter(|mark| !mark.is_empty()).collect();

        let trailing = if self.hunk.shows_all_blanks { 0 } else { line.trim_end().len() };
        let mut blanks: Marks = marks.iter().flat_map(|mark| blanks_at_ends(line, mark)).collect();
        blanks.push(trailing..line.len());
        (marks, blanks)
    }

    fn begin_hunk(&mut self) {
        let hunk = &self.hunks[0];
        self.hunks = &self.hunks[1..];
        let (old, new) = (&self.texts[OLD][hunk.old.bytes.clone()], &self.texts[NEW][hunk.new.bytes.clone()]);
        let marks = changed_words(old, new);
        let marks_words = |text: &str, marks: &Marks| marks.iter().any(|mark| !text[mark.clone()].trim().is_empty());
        let has_marks = marks.iter().any(|marks| !marks.is_empty());
        let marks_only_blanks = has_marks && !marks_words(old, &marks[OLD]) && !marks_words(new, &marks[NEW]);
        self.hunk = HunkInProgress {
            lines_left: hunk.old.lines.len() + hunk.new.lines.len(),
            starts: self.offsets,
            marks,
            shows_all_blanks: !marks_only_blanks && differ_only_in_whitespace(old, new),
        };
    }
}

/// The whitespace at either end of a change, but for the one space that comes with an added word.
fn blanks_at_ends(line: &str, mark: &Range<usize>) -> Marks {
    let text = &line[mark.clone()];
    let mut blanks = vec![mark.start..mark.end - text.trim_start().len(), mark.start + text.trim_end().len()..mark.end];
    blanks.retain(|blank| blank.start == 0 || blank == mark || line[blank.clone()] != *" ");
    blanks
}
