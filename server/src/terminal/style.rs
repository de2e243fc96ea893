//! Styles, and styled text broken into rows that fit the screen.

use anstyle::{Ansi256Color, AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use writegate_text::text::printable;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const NOTICE: Style = Style::new().invert();
// Middle tones, which can be read on a dark background and on a light one.
pub const ADDED: Style = Ansi256Color(29).on_default();
pub const REMOVED: Style = Ansi256Color(167).on_default();
pub const INFO: Style = Ansi256Color(32).on_default();
pub const WARNING: Style = Ansi256Color(166).on_default().bold();
/// Tells an escape character from a typed `^[`.
pub const CONTROL: Style = AnsiColor::Magenta.on_default().invert();

/// One row of the screen.
pub struct Row {
    pub text: String,
    /// Whether it is the last row of something that the pager counts, such as a line of a diff.
    pub ends_item: bool,
}

/// Anyone's text, made safe and styled.
pub fn styled(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", printable(text))
}

/// "Accept? [y/n]  e edit, c comment: ", broken between choices.
pub fn offer(question: &str, choices: &[(char, &str)], columns: usize) -> String {
    let mut prompt = format!("{BOLD}{question} [y/n]{BOLD:#}  ");
    let mut used = question.width() + " [y/n]  ".len();
    for (index, (key, action)) in choices.iter().enumerate() {
        let size = "k , ".len() + action.width();
        if used + size >= columns {
            prompt = format!("{}\n  ", prompt.trim_end());
            used = 2;
        }
        let end = if index + 1 == choices.len() { ':' } else { ',' };
        prompt += &format!("{BOLD}{key}{BOLD:#} {action}{end} ");
        used += size;
    }
    prompt
}

/// Anyone's text, made safe and broken between words.
pub fn paragraph(style: Style, text: &str, columns: usize) -> Vec<Row> {
    let finish = |row: &str| Row { text: styled(style, row.trim_end()), ends_item: false };
    let mut rows = Vec::new();
    let (mut row, mut used) = (String::new(), 0);
    for word in printable(text).replace('\t', " ").split_inclusive(' ') {
        let mut needed: usize = word.trim_end().chars().map(width).sum();
        for c in word.chars() {
            if c != ' ' && used > 0 && used + needed.max(width(c)) > columns {
                rows.push(finish(&std::mem::take(&mut row)));
                used = 0;
            }
            needed = 0;
            row.push(c);
            used += width(c);
        }
    }
    rows.push(finish(&row));
    rows
}

/// Anyone's text, made safe and cut to fit so many columns.
pub fn shortened(text: &str, columns: usize) -> String {
    let mut kept = String::new();
    let mut used = 0;
    for (index, c) in printable(text).replace('\t', " ").chars().enumerate() {
        used += width(c);
        // Characters without width must not make it endless.
        if used >= columns || index / 4 > columns {
            return kept + "…";
        }
        kept.push(c);
    }
    kept
}

pub fn width(c: char) -> usize {
    c.width().unwrap_or(0)
}
