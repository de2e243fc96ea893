//! A diff as coloured rows, made only as they are asked for.

mod changed_words;
mod enclosing;
mod line;
mod palette;
mod syntax;
#[cfg(test)]
mod tests;

use anstyle::Style;
use writegate_text::text::{self, Hunk, LineKind, Section};

pub use self::changed_words::are_alike;
use self::changed_words::{Emphasis, emphasis_by_line};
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
            diff: self,
            remarks,
            columns,
            palette,
            syntax: if palette.has_syntax_colour() { SyntaxColours::for_file(self.name, self.texts) } else { None },
            digits: last_line.to_string().len(),
            lines: [0, 0],
            offsets: [0, 0],
        };
        let [old, new] = self.texts;
        let in_hunk = |hunk: &Hunk| emphasis_by_line(&old[hunk.old.bytes.clone()], &new[hunk.new.bytes.clone()]);
        let mut emphases = self.hunks.iter().flat_map(in_hunk);
        let lines = self.sections.iter().flat_map(|section| section.lines().enumerate().map(move |it| (section, it)));
        lines.flat_map(move |(section, (index, (kind, line)))| {
            let header = if index == 0 { painter.open(section) } else { Vec::new() };
            let emphasis = if kind == LineKind::Context { None } else { emphases.next() };
            header.into_iter().chain(painter.paint(kind, line, emphasis.unwrap_or_default()))
        })
    }
}

/// Walks down a diff.
struct Painter<'a> {
    diff: &'a Diff<'a>,
    remarks: Vec<Remark>,
    columns: usize,
    palette: Palette,
    syntax: Option<SyntaxColours<'a>>,
    digits: usize,
    /// The numbers of the last lines painted.
    lines: [usize; 2],
    /// Where the next lines start.
    offsets: [usize; 2],
}

impl<'a> Painter<'a> {
    /// Moves to the top of the section, and returns its header.
    fn open(&mut self, section: &Section) -> Vec<Row> {
        let Diff { name, texts: [old, new], hunks, .. } = *self.diff;
        let hunks_above = hunks.partition_point(|hunk| hunk.old.lines.start < section.old_lines.start);
        let hunk = &hunks[hunks_above];
        let context = section.lines().take_while(|&(kind, _)| kind == LineKind::Context);
        let context_bytes: usize = context.map(|(_, line)| line.len()).sum();
        self.lines = [section.old_lines.start, section.new_lines.start];
        self.offsets = [hunk.old.bytes.start - context_bytes, hunk.new.bytes.start - context_bytes];

        let (text, span) = if hunk.new.lines.is_empty() { (old, &hunk.old) } else { (new, &hunk.new) };
        let numbers = section.header();
        let mut header = styled(INFO, &numbers);
        let room = self.columns.min(MAX_HEADER_COLUMNS).saturating_sub(numbers.len() + 1);
        if let Some(function) = enclosing_line(name, &text[..span.bytes.start], &text[span.bytes.start..])
            && room > 0
        {
            header = format!("{header} {}", styled(BOLD, &shortened(function, room)));
        }
        let rows = if hunks_above == 0 { vec![header] } else { vec![String::new(), header] };
        rows.into_iter().map(|text| Row { text, ends_item: false }).collect()
    }

    fn paint(&mut self, kind: LineKind, line: &'a str, emphasis: Emphasis) -> impl Iterator<Item = Row> + use<'a> {
        let (sides, sign, style, number_style): (&[usize], _, _, _) = match kind {
            LineKind::Context => (&[NEW, OLD], ' ', self.palette.context, DIM),
            LineKind::Removed => (&[OLD], '-', self.palette.removed, REMOVED),
            LineKind::Added => (&[NEW], '+', self.palette.added, ADDED),
        };
        let side = sides[0];
        let text = line.strip_suffix('\n').unwrap_or(line);
        let bytes = self.offsets[side]..self.offsets[side] + line.len();
        let tokens = self.syntax.as_mut().map(|syntax| syntax.of_line(side, bytes)).unwrap_or_default();

        let mut numbers = [String::new(), String::new()];
        for &side in sides {
            self.lines[side] += 1;
            self.offsets[side] += line.len();
            numbers[side] = self.lines[side].to_string();
        }
        let numbers = format!("{:>2$} {:>2$} ", numbers[OLD], numbers[NEW], self.digits);

        let mut below = Vec::new();
        if text == line {
            below.extend(paragraph(DIM, "\\ No newline at end of file", self.columns));
        }
        let indent = numbers.len() + 1;
        for remark in self.remarks.iter().filter(|remark| side == NEW && remark.line == Some(self.lines[NEW])) {
            let rows = paragraph(remark.style, &format!("^ {}", remark.text), self.columns.saturating_sub(indent));
            below.extend(rows.into_iter().map(|row| Row { text: " ".repeat(indent) + &row.text, ..row }));
        }
        let line = Line { text, numbers, number_style, sign, style, tokens, emphasis };
        line.rows(self.columns).chain(below)
    }
}
