//! Makes an edit at a place that matched loosely. What the edit leaves unchanged keeps the file's own characters.

use std::collections::BTreeSet;
use std::ops::Range;

use super::doubts::Rewrite;
use super::indentation::Indentation;
use super::origins::origins;
use super::tokens::{Token, TokenKind, is_blank, is_no_break_space, leading_blanks, straight_quote, take, tokenize};
use crate::proposal::Edit;

/// A difference that a model can't see.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Slip {
    #[strum(to_string = "tabs for spaces")]
    Tabs,
    #[strum(to_string = "a constant indent")]
    Indent,
    #[strum(to_string = "trailing blanks")]
    TrailingBlanks,
    #[strum(to_string = "curly quotes")]
    Quotes,
    #[strum(to_string = "no-break spaces")]
    NoBreakSpaces,
    #[strum(to_string = "Unicode composition")]
    Composition,
}

pub struct Replacement {
    pub range: Range<usize>,
    pub text: String,
    pub slips: BTreeSet<Slip>,
    /// Why it must not be made.
    pub doubt: Option<&'static str>,
}

/// `None` if the spacing at `place` differs by more than a slip, or the edit has been made there.
pub fn replacement(text: &str, place: Range<usize>, edit: &Edit, size_limit: u64) -> Option<Replacement> {
    if is_applied(text, &place, &edit.new) {
        return None;
    }
    let line_start = text[..place.start].rfind('\n').map_or(0, |newline| newline + 1);
    let line_indent = leading_blanks(&text[line_start..]);
    let is_first_on_line = line_start + line_indent.len() == place.start;
    let has_leading_blanks = edit.old.starts_with(is_blank);

    let start = if has_leading_blanks { text[..place.start].trim_end_matches(is_blank).len() } else { place.start };
    let end = place.end + if edit.old.ends_with(is_blank) { leading_blanks(&text[place.end..]).len() } else { 0 };
    let mut matched = Matched::new(text, start..end, edit, is_first_on_line && has_leading_blanks)?;
    // An edit that starts within a line has no indent there. If its other lines are shifted, it is by that line's.
    let starts_within_line = !matched.starts_line && !edit.old.trim_start_matches(is_blank).starts_with('\n');
    let unsent_indent = if starts_within_line { Some(line_indent) } else { None };
    let mut indentation = Indentation::fit(&matched.indents(), unsent_indent, &edit.new, &text[line_start..])?;
    if starts_within_line && is_first_on_line && indentation.shift != 0 {
        matched = Matched::new(text, line_start..end, edit, true)?;
        indentation = Indentation::fit(&matched.indents(), None, &edit.new, &text[line_start..])?;
    }
    let slips = matched.slips(&indentation)?;
    let new = tokenize(&edit.new, matched.starts_line);
    let origins = origins(&matched.sent, &new);
    let rewrite = Rewrite { sent: &matched.sent, own: &matched.own, new: &new, origins: &origins };
    let result = rewritten(&rewrite, &indentation, size_limit)?;
    let doubt = rewrite.doubt(text, &place, &result);
    Some(Replacement { text: result, range: matched.range, slips, doubt })
}

/// Whether the text at `place` is `new` already. Without this, an edit that only indents would match again on a retry.
fn is_applied(text: &str, place: &Range<usize>, new: &str) -> bool {
    let (start, end) = (place.end.saturating_sub(new.len()), text.len().min(place.start + new.len()));
    let around = text.as_bytes().get(start..end).unwrap_or_default();
    new.len() >= place.len() && memchr::memmem::find(around, new.as_bytes()).is_some()
}

/// The tokens of `old_string`, and the file's text for each.
struct Matched<'a> {
    range: Range<usize>,
    starts_line: bool,
    sent: Vec<Token<'a>>,
    own: Vec<&'a str>,
}

impl<'a> Matched<'a> {
    fn new(text: &'a str, range: Range<usize>, edit: &'a Edit, starts_line: bool) -> Option<Self> {
        let sent = tokenize(&edit.old, starts_line);
        let mut rest = &text[range.clone()];
        let own = sent.iter().map(|token| take(&mut rest, token.kind)).collect();
        if rest.is_empty() { Some(Self { range, starts_line, sent, own }) } else { None }
    }

    fn indents(&self) -> Vec<(&'a str, &'a str)> {
        let pairs = self.sent.iter().zip(&self.own);
        pairs.filter(|(sent, _)| sent.kind == TokenKind::Indent).map(|(sent, &own)| (sent.text, own)).collect()
    }

    /// `None` if a gap within a line has another number of spaces, which a model can see.
    fn slips(&self, indentation: &Indentation) -> Option<BTreeSet<Slip>> {
        let mut slips = BTreeSet::new();
        for (index, (sent, &own)) in self.sent.iter().zip(&self.own).enumerate() {
            if sent.text == own {
                continue;
            }
            let either_has = |test: fn(char) -> bool| sent.text.contains(test) || own.contains(test);
            let is_same_length = sent.text.chars().count() == own.chars().count();
            slips.insert(match sent.kind {
                TokenKind::LineEnd => Slip::TrailingBlanks,
                TokenKind::Indent if indentation.shift != 0 => Slip::Indent,
                TokenKind::Indent | TokenKind::Gap if either_has(|c| c == '\t') => Slip::Tabs,
                TokenKind::Indent | TokenKind::Gap if is_same_length && either_has(is_no_break_space) => {
                    Slip::NoBreakSpaces
                }
                // The file may have more blanks just beyond either end of the edit.
                TokenKind::Gap if index == 0 || index == self.sent.len() - 1 => Slip::TrailingBlanks,
                TokenKind::Indent | TokenKind::Gap => return None,
                TokenKind::Symbol if either_has(|c| straight_quote(c) != c) => Slip::Quotes,
                TokenKind::Symbol | TokenKind::Word => Slip::Composition,
            });
        }
        Some(slips)
    }
}

fn rewritten(rewrite: &Rewrite, indentation: &Indentation, size_limit: u64) -> Option<String> {
    let keeps_indents = indentation.is_as_sent();
    let mut text = String::new();
    for (position, (token, &origin)) in rewrite.new.iter().zip(rewrite.origins).enumerate() {
        let is_inner_gap = token.kind == TokenKind::Gap && position + 1 < rewrite.new.len();
        match origin {
            // A trailing blank that the file lacks is needed once text follows it.
            Some(index) if is_inner_gap && rewrite.own[index].is_empty() => text += token.text,
            Some(index) => text += rewrite.own[index],
            None if token.kind == TokenKind::Indent && !keeps_indents => text += &indentation.convert(token.text)?,
            None => text += token.text,
        }
        // A deep indent on each of many lines could fill the memory.
        if text.len() as u64 > size_limit {
            return None;
        }
    }
    Some(text)
}
