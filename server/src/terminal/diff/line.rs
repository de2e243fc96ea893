//! One line of a diff as rows of the screen. A long line is laid out only as far as it is read.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt::Write;
use std::iter;

use anstyle::Style;
use writegate_text::text::printable;

use super::changed_words::{Emphasis, Marks};
use super::palette::LineStyle;
use super::syntax::Tokens;
use crate::terminal::style::{CONTROL, Row, width};

const TAB_STOP: usize = 4;
/// Gives the rest of the row the current background.
const FILL_ROW: &str = "\x1b[K";

pub struct Line<'a> {
    /// Without its line end.
    pub text: &'a str,
    pub numbers: String,
    pub number_style: Style,
    pub sign: char,
    pub style: LineStyle,
    pub tokens: Tokens,
    pub emphasis: Emphasis,
}

impl<'a> Line<'a> {
    /// Each row has a margin, so that no text can pose as a line of its own.
    pub fn rows(self, columns: usize) -> impl Iterator<Item = Row> + use<'a> {
        let (indent, sign, line_style) = (self.numbers.len(), self.sign, self.style.text);
        let room = columns.saturating_sub(indent + 1).max(2);
        let mut numbers = Some(format!("{0}{1}{0:#}", self.number_style, self.numbers));
        let mut cells = self.cells().peekable();
        iter::from_fn(move || {
            let mut text = numbers.take().or_else(|| cells.peek().map(|_| " ".repeat(indent)))?;
            // Filling comes first: after a full row it would erase the last character.
            let fill = if line_style.get_bg_color().is_some() { FILL_ROW } else { "" };
            let _ = write!(text, "{line_style}{fill}{sign}");

            // Characters without width must not make a row endless.
            let max_bytes = room.saturating_mul(64).saturating_add(text.len());
            let (mut current, mut used) = (line_style, 0);
            while let Some((style, c)) = cells.next_if(|&(_, c)| used + width(c) <= room && text.len() <= max_bytes) {
                if style != current {
                    let _ = write!(text, "{current:#}{style}");
                    current = style;
                }
                text.push(c);
                used += width(c);
            }
            let _ = write!(text, "{current:#}");
            Some(Row { text, ends_item: cells.peek().is_none() })
        })
    }

    /// Each character that is shown, with its style.
    fn cells(self) -> impl Iterator<Item = (Style, char)> + use<'a> {
        let (mut chars, mut pending, mut column) = (self.text.char_indices(), VecDeque::new(), 0);
        iter::from_fn(move || {
            if pending.is_empty() {
                let (offset, c) = chars.next()?;
                let (style, shown) = self.shown(offset, c, column);
                pending.extend(shown.chars().map(|c| (style, c)));
            }
            pending.pop_front().inspect(|&(_, c)| column += width(c))
        })
    }

    /// The character, or what stands for it if it would be invisible or would steer the terminal.
    fn shown(&self, offset: usize, c: char, column: usize) -> (Style, Cow<'a, str>) {
        let (style, itself) = (self.style_at(offset), &self.text[offset..offset + c.len_utf8()]);
        let is_shown_blank = c.is_whitespace() && covers(&self.emphasis.shown_blanks, offset);
        match c {
            ' ' if is_shown_blank => (style, "·".into()),
            '\t' => {
                let size = TAB_STOP - column % TAB_STOP;
                (style, format!("{:size$}", if is_shown_blank { "→" } else { "" }).into())
            }
            _ if is_shown_blank && !c.is_control() => (CONTROL, format!("<U+{:04X}>", u32::from(c)).into()),
            ' '..='~' => (style, itself.into()),
            _ => {
                let shown = printable(itself);
                (if shown.starts_with(c) { style } else { CONTROL }, shown.into())
            }
        }
    }

    fn style_at(&self, offset: usize) -> Style {
        if covers(&self.emphasis.changed_words, offset) {
            return self.style.changed_word;
        }
        match self.tokens.get(self.tokens.partition_point(|(range, _)| range.end <= offset)) {
            Some((range, token)) if range.contains(&offset) => self.style.of_token(*token),
            _ => self.style.text,
        }
    }
}

fn covers(marks: &Marks, offset: usize) -> bool {
    marks.iter().any(|mark| mark.contains(&offset))
}
