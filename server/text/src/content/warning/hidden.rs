//! Warns of invisible characters that a change adds, other than those that emoji and scripts need.

use foldhash::HashMap;

use super::messages::capped;
use crate::content::evidence::change::{Change, take_one};
use crate::content::evidence::kind::FileType;
use crate::outcome::{Warning, WarningCode};
use crate::text::Span;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Override,
    Embedding,
    Mark,
    Tag,
    Joiner,
    Selector,
    WordBreak,
    SoftHyphen,
    Other,
}

/// A hidden character between its neighbours, by which it is known again on a line that was edited or moved.
type Sighting = (Option<char>, char, Option<char>);

pub fn find(change: &Change) -> Vec<Warning> {
    let &Change { kind, old, new, hunks, .. } = change;
    let mut suspects = hunks.iter().flat_map(|hunk| suspect_lines(new, &hunk.new)).peekable();
    if suspects.peek().is_none() {
        return Vec::new();
    }
    let mut known: HashMap<Sighting, usize> = HashMap::default();
    for (_, line) in hunks.iter().flat_map(|hunk| suspect_lines(old, &hunk.old)) {
        sightings(line, kind).for_each(|sighting| *known.entry(sighting).or_default() += 1);
    }
    let findings = suspects.filter_map(|(number, line)| {
        let line = if number == 1 { line.strip_prefix('\u{feff}').unwrap_or(line) } else { line };
        let mut added = sightings(line, kind).filter(|sighting| !take_one(&mut known, sighting));
        Some((number, added.next()?.1, added.count()))
    });
    capped(findings, |(line, character, more)| {
        let what = match class(character) {
            Some(Class::Override | Class::Embedding | Class::Mark) => "which changes the order in which text is shown",
            Some(Class::Tag | Class::Selector) => "which can carry hidden text",
            _ => "which makes text differ from how it looks",
        };
        let more = if more > 0 { format!(", and {more} more") } else { String::new() };
        let message = format!("Adds the invisible character U+{:04X}, {what}{more}.", u32::from(character));
        Warning { code: WarningCode::HiddenCharacters, message, line: Some(line) }
    })
}

/// The lines that have any invisible character, with their numbers.
fn suspect_lines<'a>(text: &'a str, span: &Span) -> impl Iterator<Item = (usize, &'a str)> {
    let text = Some(&text[span.bytes.clone()]).filter(|text| !text.is_ascii()).unwrap_or_default();
    let is_suspect = |line: &str| !line.is_ascii() && line.chars().any(|c| class(c).is_some());
    (span.lines.start + 1..).zip(text.lines()).filter(move |(_, line)| is_suspect(line))
}

/// The invisible characters of a line that nothing around them calls for.
fn sightings(line: &str, kind: FileType) -> impl Iterator<Item = Sighting> {
    let has_right_to_left = line.chars().any(is_right_to_left);
    let mut flag_end = 0;
    line.char_indices().filter_map(move |(at, character)| {
        let class = class(character)?;
        let (before, after) = (line[..at].chars().next_back(), line[at + character.len_utf8()..].chars().next());
        let either = |test: fn(char) -> bool| before.is_some_and(test) || after.is_some_and(test);
        let both = |test: fn(char) -> bool| before.is_some_and(test) && after.is_some_and(test);
        if before == Some('🏴') {
            flag_end = at + flag_length(&line[at..]);
        }
        let is_needed = match class {
            Class::Tag => at < flag_end,
            Class::Mark => has_right_to_left,
            Class::Embedding => has_right_to_left && kind != FileType::Code,
            Class::Joiner => either(joins) || character == '\u{200d}' && both(is_emoji),
            Class::Selector => before.is_some_and(|base| has_variants(base, character, after)),
            Class::WordBreak => either(has_no_spaces),
            Class::SoftHyphen => kind.is_prose() && both(char::is_alphabetic),
            Class::Override | Class::Other => false,
        };
        (!is_needed).then_some((before, character, after))
    })
}

fn class(character: char) -> Option<Class> {
    Some(match u32::from(character) {
        0x202d | 0x202e => Class::Override,
        0x202a..=0x202c | 0x2066..=0x2069 => Class::Embedding,
        0x61c | 0x200e | 0x200f => Class::Mark,
        0xe0000..=0xe007f => Class::Tag,
        0x200c | 0x200d | 0x34f | 0x180e => Class::Joiner,
        0xfe00..=0xfe0f | 0xe0100..=0xe01ef => Class::Selector,
        0x200b | 0x2060 => Class::WordBreak,
        0xad => Class::SoftHyphen,
        0x115f | 0x1160 | 0x3164 | 0xffa0 | 0x17b4 | 0x17b5 | 0xfeff => Class::Other,
        0x2061..=0x2065 | 0x206a..=0x206f | 0xfff9..=0xfffb | 0x1d173..=0x1d17a => Class::Other,
        _ => return None,
    })
}

/// The length of the tags that make a black flag England's, Scotland's or Wales's. No other such flag is in use.
fn flag_length(text: &str) -> usize {
    let spells = |region: &str| {
        region.chars().map(|c| u32::from(c) + 0xe0000).eq(text.chars().take(region.len()).map(u32::from))
    };
    ["gbeng\x7f", "gbsct\x7f", "gbwls\x7f"].into_iter().find(|region| spells(region)).map_or(0, |tags| tags.len() * 4)
}

fn has_variants(base: char, selector: char, after: Option<char>) -> bool {
    match selector {
        '\u{fe0e}' | '\u{fe0f}' if base.is_ascii() => after == Some('\u{20e3}'),
        '\u{e0100}'.. => matches!(u32::from(base), 0x3400..=0x9fff | 0xf900..=0xfaff | 0x20000..=0x3ffff),
        _ => !base.is_ascii() && class(base).is_none(),
    }
}

fn is_emoji(character: char) -> bool {
    matches!(u32::from(character), 0x2190..=0x2bff | 0xfe0f | 0x1f000..=0x1faff)
}

fn is_right_to_left(character: char) -> bool {
    matches!(u32::from(character), 0x590..=0x61b | 0x61d..=0x8ff | 0xfb1d..=0xfdff | 0xfe70..=0xfefc | 0x1e900..=0x1e95f)
}

/// Arabic, the scripts of India, and others whose letters join.
fn joins(character: char) -> bool {
    is_right_to_left(character)
        || matches!(u32::from(character), 0x900..=0x109f | 0x1780..=0x17b3 | 0x17b6..=0x17ff | 0x1820..=0x18af)
}

/// Thai, Lao, Tibetan, Burmese and Khmer, where an invisible space marks the end of a word.
fn has_no_spaces(character: char) -> bool {
    matches!(u32::from(character), 0xe00..=0x109f | 0x1780..=0x17ff)
}
