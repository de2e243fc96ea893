//! Warns of a mask where the file had a real value, as when a model writes back what a tool hid from it.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::messages::at_lines;
use crate::content::evidence::change::Change;
use crate::content::evidence::kind::FileType;
use crate::outcome::{Warning, WarningCode};

const MASKS: &str =
    "redacted *** xxxx ••• ███ [masked <masked [hidden] <hidden> [filtered] <secret> [secret] <your your_";
static MATCHER: LazyLock<AhoCorasick> = LazyLock::new(|| super::matcher(MASKS.split(' ')));

/// What may stand between a key and its value.
const SEPARATORS: [char; 8] = [' ', '\t', '=', ':', '>', '"', '\'', '`'];
const QUOTES: [char; 3] = ['"', '\'', '`'];
/// How many masks are looked up in the old lines, so that the time stays linear.
const MAX_LOOKUPS: usize = 100;

/// A value that is masked in whole or in part.
struct Masked<'a> {
    key: &'a str,
    is_quoted: bool,
    value: &'a str,
}

pub fn find(change: &Change) -> Vec<Warning> {
    let mut lines = change.added_lines_with(&Vec::from_iter(MASKS.split(' ')), |_| Some(()));
    if lines.is_empty() {
        return Vec::new();
    }
    let removed: String = change.hunks.iter().map(|hunk| change.removed(hunk)).collect();
    let mut lookups = 0;
    lines.retain(|line| {
        masked_values(line.text, change.kind).take(MAX_LOOKUPS - lookups).any(|masked| {
            lookups += 1;
            masked.had_a_real_value(&removed, change.kind)
        })
    });
    at_lines(&lines, WarningCode::Redacted, "A mask replaces a real value here, which would be lost.")
}

fn masked_values(line: &str, kind: FileType) -> impl Iterator<Item = Masked<'_>> {
    let first_quote = line.find(QUOTES);
    let mut done = 0;
    MATCHER.find_iter(line).filter_map(move |found| {
        if found.start() < done {
            return None;
        }
        let before = line[..found.start()].trim_end_matches(is_in_a_value);
        let after = line[found.end()..].trim_start_matches(is_in_a_value);
        done = line.len() - after.len();
        let value = &line[before.len()..done];
        let up_to_key = before.trim_end_matches(SEPARATORS);
        let key = &up_to_key[up_to_key.trim_end_matches(is_in_a_key).len()..];

        // Stars around words are emphasis or a banner, and in code a bare word is a name or an operator.
        let heads_words = after.trim_start().starts_with(char::is_alphanumeric);
        let wraps_words = kind.is_prose() && value.contains(char::is_lowercase);
        let is_emphasis = value.starts_with('*') && (heads_words || wraps_words);
        let is_a_name =
            kind == FileType::Code && first_quote.is_none_or(|at| at >= before.len()) && before.ends_with(' ');
        let is_in_a_sentence = before[up_to_key.len()..].trim().is_empty() && !value.starts_with(['[', '<']);
        let masked = Masked { key, is_quoted: before.ends_with(QUOTES), value };
        (!key.is_empty() && !is_emphasis && !is_a_name && !is_in_a_sentence).then_some(masked)
    })
}

fn is_in_a_key(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_in_a_value(character: char) -> bool {
    character.is_alphanumeric() || "-_.*•█[]<".contains(character)
}

impl Masked<'_> {
    /// Whether the old lines had a value for the key, and never this mask.
    fn had_a_real_value(&self, removed: &str, kind: FileType) -> bool {
        let mut has_real_value = false;
        for (at, _) in removed.match_indices(self.key).take(MAX_LOOKUPS) {
            let after_key = &removed[at + self.key.len()..];
            let rest = after_key.trim_start_matches(SEPARATORS);
            let separator = &after_key[..after_key.len() - rest.len()];
            // Code that masks what a variable holds does so on purpose.
            let was_a_variable = kind == FileType::Code && self.is_quoted && !separator.ends_with(QUOTES);
            if separator.is_empty() || removed[..at].ends_with(is_in_a_key) || was_a_variable {
                continue;
            }
            if rest.starts_with(self.value) {
                return false;
            }
            let value = rest.split(['"', '\'', '\n', ' ', ',']).next().unwrap_or_default();
            has_real_value |= value.len() >= 3 && value.contains(char::is_alphanumeric) && !MATCHER.is_match(value);
        }
        has_real_value
    }
}
