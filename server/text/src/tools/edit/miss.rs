//! Works out why `old_string` has no one place in the file, and words the refusal.

use memchr::memmem::{self, Finder};

use super::tokens::straight_quote;
use super::{loose_search, nearest};
use crate::outcome::{Reason, Refusal};
use crate::patch::{Miss, list_numbers};
use crate::proposal::Edit;
use crate::text::{line_at, line_count};

pub const COPY_EXACTLY: &str = "Copy the file's text exactly.";
/// A shorter `new_string` could be in the file by chance.
const MIN_TELLING_LENGTH: usize = 4;

/// One edit of a call, on the text that the edits before it have left.
pub struct Attempt<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub edit: &'a Edit,
    /// What messages call its `old_string`.
    pub which: String,
}

impl Attempt<'_> {
    /// `old_string` occurs more than once, and the second time at `second`.
    pub fn ambiguous(&self, finder: &Finder, second: usize) -> Miss {
        let Self { name, text, which, .. } = self;
        let count = finder.find_iter(text.as_bytes()).count();
        // Matches may overlap, as "aa" does in "aaa".
        let starts = finder.find_iter(text.as_bytes()).chain((count == 1).then_some(second));
        let count = count.max(2);
        let lines = list_numbers(starts.map(|start| line_at(text, start)), count);
        let cause = format!("{which} occurs {count} times in {name}, at lines {lines}.");
        let advice = "Add surrounding lines until it is unique, or set replace_all.";
        Refusal::new(Reason::AmbiguousMatch, cause, advice).into()
    }

    pub fn loosely_ambiguous(&self, starts: [usize; 2]) -> Miss {
        let Self { name, text, edit, which } = self;
        let [first, second] = starts.map(|start| line_at(text, start));
        let cause = format!(
            "{which} is not in {name} as sent. Apart from spacing, quotes or accents it fits more than one place, \
             first at lines {first} and {second}."
        );
        let refusal = if edit.replace_all {
            Refusal::new(Reason::NoMatch, cause, "For replace_all, copy the file's characters exactly.")
        } else {
            Refusal::new(Reason::AmbiguousMatch, cause, "Add surrounding lines until it is unique.")
        };
        Miss { refusal, quote: Some(nearest::quote(text, first - 1, &edit.old)) }
    }

    /// Why `old_string` is not there. `original` is the file before the call's first edit.
    pub fn explain(&self, original: &str) -> Miss {
        let (text, old, new) = (self.text, self.edit.old.as_str(), self.edit.new.as_str());
        let near = |wanted, cause, advice| self.no_match(wanted, nearest::line(text, wanted), cause, advice);

        if memmem::find(original.as_bytes(), old.as_bytes()).is_some() {
            let advice = "Each edit must match the text that the ones before it leave.";
            return near(old, " An earlier edit in this call changed it.", advice);
        }
        // If `new_string` is part of `old_string`, the file has it whether or not the edit was made.
        let is_telling = new.trim().len() >= MIN_TELLING_LENGTH && !old.contains(new.trim());
        if is_telling && let [place] = &loose_search::find(text, new)[..] {
            let cause = "the file has new_string, so this edit may be already applied";
            return self.miss_at(place.start, cause, "If so, leave it out.");
        }
        let bare = without_line_numbers(old);
        if let Some(bare) = &bare
            && (old.trim().contains('\n') || find_ignoring(text, bare, Some).is_some())
        {
            let cause = " Its lines start with line numbers, which a reading tool adds and the file does not have.";
            return near(bare, cause, "Leave them out of old_string and new_string.");
        }
        if let Some(offset) = find_ignoring(text, old, Some) {
            return self.miss_at(offset, "it differs only in spaces, indentation or line breaks", COPY_EXACTLY);
        }
        if let Some(offset) = find_ignoring(text, old, |c| c.to_lowercase().next()) {
            return self.miss_at(offset, "it differs only in letter case", COPY_EXACTLY);
        }
        let find_without_backslashes = |wanted: &str| find_ignoring(text, wanted, |c| (c != '\\').then_some(c));
        if let Some(offset) = find_without_backslashes(&unescaped(old)).or_else(|| find_without_backslashes(old)) {
            let cause = "it differs only in escapes, such as \\n, \\\" or &lt;";
            return self.miss_at(offset, cause, "Escape the text once, for the call.");
        }
        if let Some(offset) = find_ignoring(text, old, plain_look_alike) {
            return self.miss_at(offset, "it differs only in dashes or invisible characters", COPY_EXACTLY);
        }
        near(old, "", "Read the file, and copy its text exactly.")
    }

    /// A miss whose cause lies at this offset.
    pub fn miss_at(&self, offset: usize, cause: &str, advice: &str) -> Miss {
        let line = line_at(self.text, offset);
        self.no_match(&self.edit.old, Some(line - 1), &format!(" At line {line}, {cause}."), advice)
    }

    /// Quotes the lines where `wanted` would be if it started at line `start`, from 0. `cause` is a sentence with a
    /// space before it, or nothing. It never quotes the file.
    fn no_match(&self, wanted: &str, start: Option<usize>, cause: &str, advice: &str) -> Miss {
        let cause = format!("{} is not in {} ({} lines).{cause}", self.which, self.name, line_count(self.text));
        let advice = format!("{advice} No edit was made, so send all that are needed again.");
        let quote = start.map(|start| nearest::quote(self.text, start, wanted));
        Miss { refusal: Refusal::new(Reason::NoMatch, cause, advice), quote }
    }
}

/// Where `wanted` starts if both texts lose their white space, and their other characters go through `simplify`.
fn find_ignoring(text: &str, wanted: &str, simplify: impl Fn(char) -> Option<char>) -> Option<usize> {
    let simplify = |c: char| if c.is_whitespace() { None } else { simplify(straight_quote(c)) };
    let [simple_text, simple_wanted] = [text, wanted].map(|text| text.chars().filter_map(simplify).collect::<String>());
    if simple_wanted.is_empty() {
        return None;
    }
    let found = memmem::find(simple_text.as_bytes(), simple_wanted.as_bytes())?;
    let characters_before = simple_text[..found].chars().count();
    let (offset, _) = text.char_indices().filter(|&(_, c)| simplify(c).is_some()).nth(characters_before)?;
    Some(offset)
}

/// The text without the `12 | `, `12: `, `12→` or `12<tab>` before each line, if every line has one.
fn without_line_numbers(text: &str) -> Option<String> {
    let mut bare = String::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let numbered = line.trim_start().trim_start_matches('L');
        let rest = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
        if rest.len() == numbered.len() {
            return None;
        }
        bare.extend([rest.trim_start_matches(' ').strip_prefix(['|', ':', '\t', '→', '│'])?, "\n"]);
    }
    Some(bare)
}

fn unescaped(text: &str) -> String {
    const ESCAPES: [(&str, &str); 9] = [
        ("\\n", "\n"),
        ("\\r", ""),
        ("\\t", "\t"),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&apos;", "'"),
        ("&#39;", "'"),
        ("&amp;", "&"),
    ];
    let mut text = text.to_owned();
    for (escape, meaning) in ESCAPES {
        text = text.replace(escape, meaning);
    }
    text
}

fn plain_look_alike(c: char) -> Option<char> {
    match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}' => None,
        _ => Some(c),
    }
}
