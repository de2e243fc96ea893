//! Finds `old_string` whatever its blanks, the shape of its quotes and the way that its accents are stored.

use std::cmp::Reverse;
use std::ops::Range;

use memchr::memmem::{self, Finder};
use unicode_normalization::UnicodeNormalization;

use super::tokens::{first_character, is_blank, joins_previous, leading_blanks, straight_quote};

/// How many of the longest words are tried, to narrow the search.
const MAX_KEY_WORDS: usize = 6;
const MAX_KEY_WORD_HITS: usize = 1000;
/// Overlapping near-matches could take quadratic time, so the search gives up after this many times the text.
const MAX_PASSES: usize = 8;

/// The bytes of the first two places that match, without the blanks around them.
pub fn find(text: &str, old: &str) -> Vec<Range<usize>> {
    let wanted = fold(old);
    if wanted.trim_ascii().is_empty() {
        return Vec::new();
    }
    let stretch = stretch_to_search(text, old);
    let (offset, text) = (stretch.start, &text[stretch]);
    let folded = fold(text);
    // Folding drops the blanks at the ends of `old`, but " x = 1 " must not match in "max = 10".
    let needs_blank_before = old.starts_with(is_blank) && !wanted.starts_with('\n');
    let needs_blank_after = old.ends_with(is_blank) && !wanted.ends_with('\n');

    let finder = Finder::new(&wanted);
    let mut starts = Vec::new();
    let (mut from, mut allowance) = (0, MAX_PASSES * folded.len());
    while starts.len() < 2
        && let Some(distance) = finder.find(&folded.as_bytes()[from..])
    {
        let start = from + distance;
        let (before, after) = (&folded[..start], &folded[start + wanted.len()..]);
        let starts_well = !needs_blank_before || before.is_empty() || before.ends_with([' ', '\n']);
        let ends_well = !needs_blank_after || after.is_empty() || after.starts_with([' ', '\n']);
        if starts_well && ends_well && !after.starts_with(joins_previous) {
            starts.push(start);
        }
        let Some(left) = allowance.checked_sub(wanted.len()) else { return Vec::new() };
        (from, allowance) = (start + 1, left);
    }
    let mut places = Vec::new();
    for &start in &starts {
        match unfolded(text, start..start + wanted.len()) {
            Some(place) => places.push(offset + place.start..offset + place.end),
            // It can't be edited, but it still makes the other place ambiguous.
            None if starts.len() > 1 => places.push(offset..offset),
            None => {}
        }
    }
    places
}

/// Whole lines that hold every possible match. Folding is slow beside a plain search, and a call may have a thousand
/// edits, so this looks for the words of `old` that have only one spelling.
fn stretch_to_search(text: &str, old: &str) -> Range<usize> {
    let mut words: Vec<_> =
        old.split([' ', '\t', '\n', '"', '\'']).filter(|word| !word.is_empty() && word.is_ascii()).collect();
    words.sort_by_key(|word| Reverse(word.len()));
    let lines = old.split('\n').count();
    let mut shortest = 0..text.len();
    for word in words.into_iter().take(MAX_KEY_WORDS) {
        let hits: Vec<_> = memmem::find_iter(text.as_bytes(), word).take(MAX_KEY_WORD_HITS + 1).collect();
        let (Some(&first), Some(&last)) = (hits.first(), hits.last()) else { return 0..0 };
        if hits.len() > MAX_KEY_WORD_HITS {
            continue;
        }
        // Matches that overlap the last one end within its line.
        let start = memchr::memrchr_iter(b'\n', &text.as_bytes()[..first]).nth(lines - 1).map_or(0, |at| at + 1);
        let end =
            memchr::memchr_iter(b'\n', &text.as_bytes()[last..]).nth(lines - 1).map_or(text.len(), |at| last + at + 1);
        if end - start < shortest.len() {
            shortest = start..end;
        }
        if first == last {
            break;
        }
    }
    shortest
}

/// The text with no blanks at the ends of lines, one space for others, straight quotes and decomposed accents.
fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    let mut at = 0;
    while at < text.len() {
        at = fold_next(text, at, &mut folded);
    }
    folded
}

/// Folds the character or the blanks at this offset, and gives the next offset.
fn fold_next(text: &str, at: usize, folded: &mut String) -> usize {
    let rest = &text[at..];
    let blanks = leading_blanks(rest).len();
    if blanks > 0 {
        let is_at_line_start = at == 0 || text[..at].ends_with('\n');
        let is_at_line_end = blanks == rest.len() || rest[blanks..].starts_with('\n');
        if !is_at_line_start && !is_at_line_end {
            folded.push(' ');
        }
        return at + blanks;
    }
    let character = if rest.starts_with('\n') { "\n" } else { first_character(rest) };
    if character.len() == 1 {
        folded.push_str(character);
    } else {
        folded.extend(character.nfd().map(straight_quote));
    }
    at + character.len()
}

/// The bytes of `text` that became this part of its folded form, unless that starts or ends within a character.
fn unfolded(text: &str, part: Range<usize>) -> Option<Range<usize>> {
    let mut folded = String::new();
    let (mut at, mut start) = (0, None);
    while folded.len() < part.end {
        if folded.len() == part.start {
            start = Some(at);
        }
        at = fold_next(text, at, &mut folded);
    }
    if folded.len() == part.end { Some(start?..at) } else { None }
}
