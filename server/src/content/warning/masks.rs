//! Warns of a mask where the file had a real value, as when a model writes back what a tool hid from it.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::messages::at_lines;
use crate::content::evidence::change::Change;
use crate::content::evidence::kind::Kind;
use crate::outcome::{Warning, WarningCode};

const MASKS: [&str; 12] = [
    "redacted",
    "***",
    "xxxx",
    "•••",
    "███",
    "[masked",
    "<masked",
    "[hidden]",
    "<hidden>",
    "[filtered]",
    "<secret>",
    "[secret]",
];
static MATCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder().ascii_case_insensitive(true).build(MASKS).expect("a dozen words fit an automaton")
});

/// How many bytes before a mask are looked for in the old lines, to find the value that it replaces.
const KEY_LENGTH: usize = 24;
/// How many masks of one hunk are looked up, so that the time stays linear.
const MAX_LOOKUPS: usize = 40;

pub fn find(change: &Change) -> Vec<Warning> {
    let mut numbers = Vec::new();
    for hunk in change.hunks {
        let (removed, added) = (change.removed(hunk), change.added(hunk));
        if removed.is_empty() || !MATCHER.is_match(added) {
            continue;
        }
        let mut lookups = 0;
        for (index, line) in added.lines().map(str::trim_ascii).enumerate() {
            for (key, masked) in masked_values(line, change.kind).take(MAX_LOOKUPS - lookups) {
                lookups += 1;
                if had_a_real_value(removed, key, masked) {
                    numbers.push(hunk.new.lines.start + index + 1);
                    break;
                }
            }
        }
    }
    at_lines(numbers, WarningCode::Redacted, "A mask replaces a real value here, which would be lost.")
}

/// Each value of the line that is masked in whole or in part, and the text that leads up to it.
fn masked_values(line: &str, kind: Kind) -> impl Iterator<Item = (&str, &str)> {
    let mut done = 0;
    MATCHER.find_iter(line).filter_map(move |found| {
        if found.start() < done {
            return None;
        }
        let value = value_around(line, found.range());
        done = value.end;
        let (before, masked, after) = (&line[..value.start], &line[value.clone()], &line[value.end..]);
        let key = &before[before.ceil_char_boundary(before.len().saturating_sub(KEY_LENGTH))..];
        let follows_a_key = key.contains(char::is_alphanumeric) && key.contains(['=', ':', '"', '\'', '>']);
        // Stars before more words are emphasis or a banner, and in code a bare word is a name or an operator.
        let is_emphasis = masked.starts_with('*') && after.trim_start().starts_with(char::is_alphanumeric);
        let is_a_name = kind == Kind::Code && !before.contains(['"', '\'', '`']) && key.contains(' ');
        (follows_a_key && !is_emphasis && !is_a_name).then_some((key, masked))
    })
}

fn value_around(line: &str, mask: Range<usize>) -> Range<usize> {
    let start = line[..mask.start].trim_end_matches(is_in_a_value).len();
    start..line.len() - line[mask.end..].trim_start_matches(is_in_a_value).len()
}

fn is_in_a_value(character: char) -> bool {
    character.is_alphanumeric() || "-_.*•█[]<".contains(character)
}

/// Whether the old lines had a value after the key, and never this mask.
fn had_a_real_value(removed: &str, key: &str, masked: &str) -> bool {
    let mut has_real_value = false;
    for (at, _) in removed.match_indices(key).take(MAX_LOOKUPS) {
        let rest = &removed[at + key.len()..];
        if rest.starts_with(masked) {
            return false;
        }
        let value = rest.split(['"', '\'', '\n', ' ', ',']).next().unwrap_or_default();
        has_real_value |= value.len() >= 3 && value.contains(char::is_alphanumeric) && !MATCHER.is_match(value);
    }
    has_real_value
}
