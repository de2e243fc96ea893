//! Splits text into lines that remember their ends.

use crate::text::LineEnd;

pub const BOM: char = '\u{feff}';

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    /// `None` for a last line with no newline.
    pub end: Option<LineEnd>,
}

/// What a CR is that has no LF after it. Git takes it for data, and Codex for a line end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoneCr {
    IsData,
    EndsLine,
}

impl<'a> Line<'a> {
    /// Reads one item of `split_inclusive('\n')`.
    pub fn new(raw: &'a str) -> Self {
        if let Some(text) = raw.strip_suffix("\r\n") {
            Self { text, end: Some(LineEnd::CrLf) }
        } else if let Some(text) = raw.strip_suffix('\n') {
            Self { text, end: Some(LineEnd::Lf) }
        } else {
            Self { text: raw, end: None }
        }
    }
}

pub fn split(text: &str, lone_cr: LoneCr) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    for raw in text.split_inclusive('\n') {
        let mut line = Line::new(raw);
        while lone_cr == LoneCr::EndsLine
            && let Some((text, rest)) = line.text.split_once('\r')
        {
            lines.push(Line { text, end: Some(LineEnd::Cr) });
            line.text = rest;
        }
        if !line.text.is_empty() || line.end.is_some() {
            lines.push(line);
        }
    }
    lines
}
