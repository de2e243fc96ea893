//! Styles, and styled text broken into rows that fit the screen.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthChar;

use crate::text::printable;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const NOTICE: Style = Style::new().invert();
pub const ADDED: Style = AnsiColor::Green.on_default();
pub const REMOVED: Style = AnsiColor::Red.on_default();
pub const INFO: Style = AnsiColor::Cyan.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
/// Tells an escape character from a typed `^[`.
pub const CONTROL: Style = AnsiColor::Magenta.on_default().invert();

/// One row of the screen.
pub struct Row {
    pub text: String,
    pub ends_diff_line: bool,
}

/// Anyone's text, made safe and styled.
pub fn styled(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", printable(text))
}

/// "Accept? [y/n]  e edit, c comment: "
pub fn offer(question: &str, choices: &[(char, &str)]) -> String {
    let choices: Vec<_> = choices.iter().map(|(key, action)| format!("{BOLD}{key}{BOLD:#} {action}")).collect();
    format!("{BOLD}{question} [y/n]{BOLD:#}  {}: ", choices.join(", "))
}

/// Anyone's text, made safe and broken between words.
pub fn paragraph(style: Style, text: String, columns: usize) -> impl Iterator<Item = Row> {
    let mut rows = vec![(String::new(), 0)];
    for word in printable(&text).replace('\t', " ").split_inclusive(' ') {
        let mut needed = word.trim_end().chars().map(width).sum::<usize>();
        for c in word.chars() {
            if c != ' ' && rows.last().is_some_and(|&(_, used)| used > 0 && used + needed.max(width(c)) > columns) {
                rows.push((String::new(), 0));
            }
            needed = 0;
            if let Some((row, used)) = rows.last_mut() {
                row.push(c);
                *used += width(c);
            }
        }
    }
    rows.into_iter().map(move |(row, _)| Row { text: styled(style, row.trim_end()), ends_diff_line: false })
}

/// A line of a diff as rows. Each has a margin, so that no text can pose as a line of its own.
pub fn wrap(
    numbers: String,
    (sign_style, sign): (Style, char),
    cells: impl Iterator<Item = (Style, char)>,
    columns: usize,
) -> impl Iterator<Item = Row> {
    let margin = numbers.len();
    let room = columns.saturating_sub(margin + 1).max(2);
    let (mut numbers, mut cells) = (Some(numbers), cells.peekable());
    std::iter::from_fn(move || {
        let numbers = numbers.take().or_else(|| cells.peek().map(|_| " ".repeat(margin)))?;
        let mut text = format!("{DIM}{numbers}{DIM:#}{sign_style}{sign}");
        let (mut current, mut used) = (sign_style, 0);
        // Characters without width must not make a row endless.
        let longest = room.saturating_mul(64);
        while let Some((style, c)) = cells.next_if(|&(_, c)| used + width(c) <= room && text.len() < longest) {
            if style != current {
                let _ = write!(text, "{current:#}{style}");
            }
            text.push(c);
            (current, used) = (style, used + width(c));
        }
        Some(Row { text: format!("{text}{current:#}"), ends_diff_line: cells.peek().is_none() })
    })
}

pub fn width(c: char) -> usize {
    c.width().unwrap_or(0)
}
