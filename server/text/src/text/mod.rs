//! Text as such: encodings, line ends, diffs and merges. Everything here is pure.

mod align;
mod anchors;
mod closeness;
mod diff;
mod encoding;
mod git_patch;
mod headline;
mod line_ends;
mod lines;
mod merge;
pub(crate) mod python_json;
mod slide;
mod unified;
mod unsaved;

pub use anchors::longest_rising_chain;
pub use diff::{Hunk, Span, apply, changed_lines, common_prefix, common_suffix, diff, moved_line};
pub use encoding::{Charset, DecodeError, Encoding, FileText, decode, decode_lossy};
pub use git_patch::{GitFile, GitHash, git_patch};
pub use headline::headline;
pub use line_ends::{LineEnd, LineEnds, Text, normalize};
pub use merge::{Merge, merge, merge_preferring_theirs};
pub use unified::{LineKind, Section, sections, unified};
pub use unsaved::{has_change, with_unsaved_text};

/// The number of lines, with a last one that has no line end.
pub fn line_count(text: &str) -> usize {
    newlines(text) + usize::from(!text.is_empty() && !text.ends_with('\n'))
}

/// As `split_inclusive('\n')`, which is several times slower on a long text.
pub fn lines_with_ends(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |newline| newline + 1);
        let line;
        (line, text) = text.split_at(end);
        (end > 0).then_some(line)
    })
}

/// The line, from 1, that holds this byte offset.
pub fn line_at(text: &str, offset: usize) -> usize {
    newlines(&text[..offset]) + 1
}

fn newlines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// "1 line", "2 lines".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a, b and 3 more": the first `limit` names, and a count of the rest. `None` if there are none.
pub fn list_names<'a>(names: impl IntoIterator<Item = &'a str>, limit: usize) -> Option<String> {
    let all = Vec::from_iter(names);
    match all.len() {
        0 => None,
        count if count <= limit => Some(all.join(", ")),
        count => Some(format!("{} and {} more", all[..limit].join(", "), count - limit)),
    }
}

/// Shows control and invisible formatting characters, so that a terminal or a message can't be steered by them.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => shown.push(c),
            '\0'..='\x1f' => shown.extend(['^', char::from(c as u8 + 0x40)]),
            '\x7f'..='\u{9f}'
            | '\u{61c}'
            | '\u{200b}'
            | '\u{200e}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}'
            | '\u{feff}'
            | '\u{e0000}'..='\u{e007f}' => shown.push_str(&format!("<U+{:04X}>", u32::from(c))),
            _ => shown.push(c),
        }
    }
    shown
}
