//! Signs that a loose match would not give what the edit means. Each is a cause to refuse it.

use std::ops::Range;

use foldhash::HashSet;

use super::tokens::{Token, TokenKind, joins_previous, straight_quote};

/// Opening and closing quotes, as English, German, Polish and Swedish have them.
const QUOTE_PAIRS: [&str; 10] = ["\"\"", "''", "“”", "‘’", "„“", "‚‘", "„”", "‚’", "””", "’’"];

// Each completes "At line 3, …".
const SPLITS_A_WORD: &str = "it fits only loosely, and would start or end inside a word";
const QUOTES: &str = "the file has other quotes, straight or curly, and those of new_string might not pair up";
const SEPARATOR: &str = "it differs in tabs and spaces within a line, so it is not clear which new_string should have";

/// An edit, token by token.
pub struct Rewrite<'a> {
    pub sent: &'a [Token<'a>],
    /// The file's text for each token of `sent`.
    pub own: &'a [&'a str],
    pub new: &'a [Token<'a>],
    /// For each token of `new`, the one of `sent` that it is.
    pub origins: &'a [Option<usize>],
}

fn is_inside_a_word(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || joins_previous(c);
    let is_digit = |c: char| c.is_ascii_digit();
    let is_before_decimals =
        before.ends_with(is_digit) && after.strip_prefix('.').is_some_and(|rest| rest.starts_with(is_digit));
    let is_after_point =
        after.starts_with(is_digit) && before.strip_suffix('.').is_some_and(|rest| rest.ends_with(is_digit));
    (before.ends_with(is_in_word) && after.starts_with(is_in_word)) || is_before_decimals || is_after_point
}

impl Rewrite<'_> {
    /// `result` is the text that would stand in the file's `text` at the `place` that matched.
    pub fn doubt(&self, text: &str, place: &Range<usize>, result: &str) -> Option<&'static str> {
        if is_inside_a_word(text, place.start) || is_inside_a_word(text, place.end) {
            return Some(SPLITS_A_WORD);
        }
        if self.has_unclear_separator() {
            return Some(SEPARATOR);
        }
        let is_unclear = |family| self.adds_curly_for_straight(family) || self.unpairs(family, result);
        (is_unclear('"') || is_unclear('\'')).then_some(QUOTES)
    }

    fn added(&self) -> impl Iterator<Item = &Token<'_>> {
        self.new.iter().zip(self.origins).filter(|(_, origin)| origin.is_none()).map(|(token, _)| token)
    }

    /// Where the model took a tab for spaces or the reverse, a gap that it adds or drops could be either.
    fn has_unclear_separator(&self) -> bool {
        let (mut mistaken, mut right) = (HashSet::default(), HashSet::default());
        let mut gap_count = 0;
        for (sent, own) in self.sent.iter().zip(self.own).filter(|(sent, _)| sent.kind == TokenKind::Gap) {
            let is_mistaken = sent.text != *own && (sent.text.contains('\t') || own.contains('\t'));
            if is_mistaken { &mut mistaken } else { &mut right }.insert(sent.text);
            gap_count += 1;
        }
        if mistaken.is_empty() {
            return false;
        }
        let could_be_either = |gap: &str| gap != " " || mistaken.contains(gap);
        let drops_a_gap = self.new.iter().filter(|token| token.kind == TokenKind::Gap).count() < gap_count;
        self.added().any(|token| token.kind == TokenKind::Gap && could_be_either(token.text))
            || (drops_a_gap && !mistaken.is_disjoint(&right))
    }

    /// A model that curls the file's straight quotes may not mean its new curly ones either.
    fn adds_curly_for_straight(&self, family: char) -> bool {
        let is_curly = |text: &str| text.starts_with(|c| c != family && straight_quote(c) == family);
        self.sent.iter().zip(self.own).any(|(sent, own)| is_curly(sent.text) && own.starts_with(family))
            && self.added().any(|token| is_curly(token.text))
    }

    /// Whether mixing the file's quotes with the model's changes which quotes lack a partner.
    fn unpairs(&self, family: char, result: &str) -> bool {
        let joined = |tokens: &[Token]| tokens.iter().map(|token| token.text).collect::<String>();
        let (sent, own) = (quotes(&joined(self.sent), family), quotes(&self.own.concat(), family));
        let (new, result) = (quotes(&joined(self.new), family), quotes(result, family));
        let is_as_sent = sent == own && new == result;
        !is_as_sent && !result.is_empty() && unpaired(&result) != unpaired(&own)
    }
}

/// The single or the double quotes of a text, without the apostrophes within words.
fn quotes(text: &str, family: char) -> String {
    let mut quotes = String::new();
    for (at, quote) in text.match_indices(|c| straight_quote(c) == family) {
        let is_within_word =
            text[..at].ends_with(char::is_alphanumeric) && text[at + quote.len()..].starts_with(char::is_alphanumeric);
        if family == '"' || !is_within_word {
            quotes += quote;
        }
    }
    quotes
}

fn unpaired(mut quotes: &str) -> String {
    let mut unpaired = String::new();
    while let Some(first) = quotes.chars().next() {
        if let Some(rest) = QUOTE_PAIRS.iter().find_map(|pair| quotes.strip_prefix(pair)) {
            quotes = rest;
        } else {
            unpaired.push(first);
            quotes = &quotes[first.len_utf8()..];
        }
    }
    unpaired
}
