//! Finds the notices that reading tools print where they cut a file or a line short.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::content::evidence::change::Change;
use crate::content::evidence::places::Place;

const PHRASES: [&str; 10] = [
    "truncated",
    "clipped",
    "showing lines",
    "showing first",
    "more lines",
    "lines omitted",
    "characters omitted",
    "use offset",
    "output capped",
    "end of file - ",
];
static MATCHER: LazyLock<AhoCorasick> = LazyLock::new(|| super::matcher(PHRASES));

const BRACKETS: [(char, char); 4] = [('[', ']'), ('(', ')'), ('<', '>'), ('…', '…')];
/// No notice is longer, in bytes.
const MAX_LENGTH: usize = 200;
/// How many bytes before a notice are looked for in the old lines, to tell that one of them was cut there.
const CONTEXT_LENGTH: usize = 24;
/// How many notices are looked up in the old lines, so that the time stays linear.
const MAX_LOOKUPS: usize = 40;

/// A notice in brackets, and the rest of its line.
struct Notice<'a> {
    before: &'a str,
    words: &'a str,
    after: &'a str,
    has_dots: bool,
    /// Whether it, or its dots, follow a letter with no space between.
    is_attached: bool,
}

/// The numbers of the added lines that hold a notice, in order.
pub fn lines(change: &Change) -> Vec<usize> {
    let mut places = change.places();
    let mut numbers = Vec::new();
    for (index, line) in change.added_lines_with(&PHRASES, Notice::of).iter().enumerate() {
        let notice = &line.found;
        let is_damage = if notice.before.is_empty() && notice.after.is_empty() {
            // In a string or a code sample it may be an example of a tool's output.
            let replaces_lines = line.hunk.old.lines.len() > line.hunk.new.lines.len();
            let ends_the_file = || change.new[line.offset + line.text.len()..].trim_start().is_empty();
            notice.reads_as_a_tools() && (replaces_lines || places.at(line.offset) == Place::Bare || ends_the_file())
        } else {
            let is_in_running_text = notice.is_attached && places.at(line.offset + notice.before.len()) == Place::Bare;
            notice.ends_the_line() && (is_in_running_text || notice.is_in_an_open_string())
                || index < MAX_LOOKUPS && notice.cuts_a_line_of(change.removed(line.hunk))
        };
        if is_damage {
            numbers.push(line.number);
        }
    }
    numbers
}

impl<'a> Notice<'a> {
    /// The last notice of the line.
    fn of(line: &'a str) -> Option<Self> {
        let phrase = MATCHER.find_iter(line).last()?;
        let (before, open) = line[..phrase.start()].char_indices().rfind(|&(_, c)| closer_of(c).is_some())?;
        let (words, after) = line[before + open.len_utf8()..].split_once(closer_of(open)?)?;
        let is_plain = words.len() <= MAX_LENGTH && !words.contains(['"', '{', '%', '$']);
        if !is_plain || !MATCHER.is_match(words) {
            return None;
        }
        let is_attached = line[..before].trim_end_matches(['.', '…']).ends_with(char::is_alphanumeric);
        let before = line[..before].trim_end();
        let has_dots = open == '…' || before.ends_with("...") || before.ends_with('…') || words.contains("...");
        let is_filler = |c: char| matches!(c, '.' | '…' | ' ');
        // One tool follows its notice with a note in tags.
        let after = if after.starts_with("<NOTE>") { "" } else { after.trim_matches(is_filler) };
        Some(Self { before: before.trim_end_matches(is_filler), words, after, has_dots, is_attached })
    }

    /// Whether it reads as a tool's notice, and not as a list, a tuple or a section with such a word for a name.
    fn reads_as_a_tools(&self) -> bool {
        let words = self.words.to_ascii_lowercase();
        let names_what_was_cut =
            ["output ", "file ", "content ", "response "].iter().any(|start| words.starts_with(start));
        let has_a_count = words.contains(" line") && words.contains(|c: char| c.is_ascii_digit());
        self.has_dots || names_what_was_cut || has_a_count
    }

    /// Code that prints such a notice closes its string after it.
    fn ends_the_line(&self) -> bool {
        self.has_dots && self.after.is_empty()
    }

    fn is_in_an_open_string(&self) -> bool {
        let opens = |quote: &str| self.before.matches(quote).count() % 2 == 1;
        opens("\"") || opens(" '") && opens("'")
    }

    /// Whether an old line went on where the notice stands.
    fn cuts_a_line_of(&self, removed: &str) -> bool {
        let context = &self.before[self.before.ceil_char_boundary(self.before.len().saturating_sub(CONTEXT_LENGTH))..];
        let Some((_, rest)) = removed.split_once(context).filter(|_| !context.ends_with(['"', '\'', '`'])) else {
            return false;
        };
        let rest = rest.lines().next().unwrap_or_default();
        let is_marked = self.has_dots
            || self.reads_as_a_tools()
            || self.words.starts_with("line ")
            || !self.is_attached && self.words == "truncated";
        is_marked && rest.len() > self.after.len() + 3 && !MATCHER.is_match(rest)
    }
}

fn closer_of(opener: char) -> Option<char> {
    BRACKETS.iter().find(|&&(open, _)| open == opener).map(|&(_, close)| close)
}
